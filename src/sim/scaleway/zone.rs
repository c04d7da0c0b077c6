//! One availability zone: its resources, its clock and the changes under way.

use jiff::{SignedDuration, Timestamp};

use super::id::Id;
use super::images::Image;
use super::ips::Ip;
use super::networks::Network;
use super::nics::Nic;
use super::organization::Organization;
use super::placement_groups::PlacementGroup;
use super::refusal;
use super::security_groups::SecurityGroup;
use super::servers::Servers;
use super::table::{Meta, Table};
use super::volumes::{Storage, Stores};
use crate::sim::{Agenda, Answer, Request, World};

type Change = Box<dyn FnOnce(&mut Zone, &mut World) + Send>;

pub struct Zone {
    pub name: &'static str,
    pub organization: Organization,
    pub gateway: String,
    pub servers: Servers,
    pub ips: Table<Ip>,
    pub security_groups: Table<SecurityGroup>,
    pub placement_groups: Table<PlacementGroup>,
    pub images: Table<Image>,
    pub nics: Table<Nic>,
    pub stores: Stores,
    clock: Timestamp,
    agenda: Agenda<Change>,
}

impl Zone {
    pub fn new(name: &'static str, organization: Organization, gateway: String, world: &mut World) -> Self {
        let mut zone = Self {
            name,
            organization,
            gateway,
            servers: Servers::new(),
            ips: Table::new("instance_ip"),
            security_groups: Table::new("instance_security_group"),
            placement_groups: Table::new("instance_placement_group"),
            images: Table::new("instance_image"),
            nics: Table::new("instance_private_nic"),
            stores: Stores::new(),
            clock: world.days_ago(1500),
            agenda: Agenda::new(),
        };
        zone.publish_images(world);
        zone
    }

    pub fn region(&self) -> &'static str {
        self.name.rsplit_once('-').map_or(self.name, |(region, _)| region)
    }

    /// The time of a change. No two are equal, so dates order changes.
    pub fn stamp(&mut self) -> Timestamp {
        self.clock += SignedDuration::from_micros(1);
        self.clock
    }

    pub fn set_clock(&mut self, now: Timestamp) {
        self.clock = self.clock.max(now);
    }

    /// The start of a new resource. The cloud makes up a name that is left out.
    pub fn meta(&mut self, project: Id, name: Option<String>, tags: Option<Vec<String>>, world: &mut World) -> Meta {
        let id = Id::new(world);
        let name = name.unwrap_or_else(|| format!("scw-{:06x}", id.pick(1 << 24)));
        Meta::new(id, project, name, tags, self.stamp())
    }

    pub fn at(&mut self, due: Timestamp, change: impl FnOnce(&mut Zone, &mut World) + Send + 'static) {
        self.agenda.add(due, Box::new(change));
    }

    pub fn complete_changes(&mut self, until: Timestamp, world: &mut World) {
        while let Some((_, change)) = self.agenda.pop_due(until) {
            change(self, world);
        }
    }

    pub fn answer_instance(
        &mut self,
        request: &Request,
        path: &[&str],
        networks: &mut Table<Network>,
        world: &mut World,
    ) -> Answer {
        match path {
            ["servers", server, "private_nics", rest @ ..] => {
                self.answer_nics(request, self.servers.find(server)?, rest, networks, world)
            }
            ["servers", rest @ ..] => self.answer_servers(request, rest, world),
            ["products", "servers", rest @ ..] => self.answer_server_types(request, rest),
            ["ips", rest @ ..] => self.answer_ips(request, rest, world),
            ["security_groups", rest @ ..] => self.answer_security_groups(request, rest, world),
            ["placement_groups", rest @ ..] => self.answer_placement_groups(request, rest, world),
            ["images", rest @ ..] => self.answer_images(request, rest, world),
            _ => self.answer_storage(Storage::Local, request, path, world),
        }
    }

    pub fn answer_storage(&mut self, storage: Storage, request: &Request, path: &[&str], world: &mut World) -> Answer {
        match path {
            ["volumes", rest @ ..] => self.answer_volumes(storage, request, rest, world),
            ["snapshots", rest @ ..] => self.answer_snapshots(storage, request, rest, world),
            _ => Err(refusal::no_route()),
        }
    }
}
