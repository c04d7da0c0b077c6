//! A server's interfaces on private networks. Only IPAM tells their addresses.

use serde::{Deserialize, Serialize};

use super::id::Id;
use super::listing::{Dialect, Page, id_filter, is_true};
use super::networks::Network;
use super::refusal;
use super::table::{Meta, Table, resource};
use super::wire::{EMPTY, body, instance_time, no_content, object, product_time, reply};
use super::zone::Zone;
use crate::sim::{Answer, Request, World};

const MOST_NICS: usize = 8;
const MAC_PREFIX: &str = "02:00:00";

pub struct Nic {
    meta: Meta,
    pub network: Id,
    server: Id,
    /// IPv4, then IPv6.
    addresses: [String; 2],
    state: &'static str,
}
resource!(Nic);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Create {
    private_network_id: Id,
    tags: Option<Vec<String>>,
    ipam_ip_ids: Option<Vec<Id>>,
}

impl Zone {
    pub fn answer_nics(
        &mut self,
        request: &Request,
        server: Id,
        path: &[&str],
        networks: &mut Table<Network>,
        world: &mut World,
    ) -> Answer {
        let own = &self.servers[server].nics;
        let find =
            |id| own.iter().copied().find(|nic| nic.is(id)).ok_or_else(|| refusal::not_found(self.nics.kind, id));
        let (status, id) = match (request.method.as_str(), path) {
            ("GET", []) => return Page::of(request, Dialect::Instance)?.cut("private_nics", &self.render_nics(own)),
            ("POST", []) => (201, self.create_nic(server, body(request)?, networks, world)?),
            ("GET", [id]) => (200, find(id)?),
            ("DELETE", [id]) => {
                let id = find(id)?;
                self.set_nic_state(id, "syncing");
                self.at(world.after(1.0), move |zone, _| zone.remove_nic(id));
                return no_content();
            }
            _ => return Err(refusal::no_route()),
        };
        reply(status, object! { private_nic: self.render_nic(id) })
    }

    fn create_nic(
        &mut self,
        server: Id,
        create: Create,
        networks: &mut Table<Network>,
        world: &mut World,
    ) -> Answer<Id> {
        let network = create.private_network_id;
        networks.get(network)?;
        // The simulated IPAM reserves no address ahead of a NIC.
        if let Some(reserved) = create.ipam_ip_ids.unwrap_or_default().first() {
            return Err(refusal::not_found("ip", reserved));
        }
        let own = &self.servers[server].nics;
        let is_new = own.iter().all(|nic| self.nics[*nic].network != network);
        refusal::constraint(is_new, "private_network_id", "the server is already on this private network")?;
        refusal::constraint(own.len() < MOST_NICS, "private_network_id", "a server has at most 8 private networks")?;

        let meta = self.meta(self.servers[server].meta.project, None, create.tags, world);
        let id =
            self.nics.insert(Nic { meta, network, server, addresses: networks[network].lease(), state: "syncing" });
        self.servers.edit(server).nics.push(id);
        self.at(world.after(2.0), move |zone, _| zone.set_nic_state(id, "available"));
        Ok(id)
    }

    fn set_nic_state(&mut self, id: Id, state: &'static str) {
        let now = self.stamp();
        if let Some(nic) = self.nics.rows.get_mut(&id) {
            (nic.state, nic.meta.modified) = (state, now);
            self.servers.redraw(Some(nic.server));
        }
    }

    pub fn remove_nic(&mut self, id: Id) {
        if let Some(nic) = self.nics.remove(id) {
            self.servers.edit(nic.server).nics.retain(|other| *other != id);
        }
    }

    pub fn render_nics(&self, ids: &[Id]) -> Vec<impl Serialize> {
        ids.iter().map(|id| self.render_nic(*id)).collect()
    }

    fn render_nic(&self, id: Id) -> impl Serialize {
        let Nic { meta, network, server, state, .. } = &self.nics[id];
        object! {
            id: id, private_network_id: network, server_id: server, mac_address: id.mac_address(MAC_PREFIX),
            state: state, creation_date: instance_time(meta.created), modification_date: instance_time(meta.modified),
            zone: self.name, tags: &meta.tags, ipam_ip_ids: [id.part(1), id.part(2)],
        }
    }
}

/// IPAM's list for a region, newest first.
pub fn list_addresses(request: &Request, zones: &[&Zone]) -> Answer {
    let (project, resource) = (id_filter(request, "project_id")?, id_filter(request, "resource_id")?);
    let network = id_filter(request, "private_network_id")?;
    let allows = |asked: Option<Id>, own| asked.is_none_or(|asked| asked == own);
    let is_wanted = |nic: &Nic| {
        allows(project, nic.meta.project)
            && allows(resource, nic.meta.id)
            && allows(network, nic.network)
            && request.query("resource_type").is_none_or(|kind| kind == "instance_private_nic")
    };
    let mut ips = Vec::new();
    let nics = zones.iter().flat_map(|zone| zone.nics.iter().map(move |nic| (zone, nic)));
    for (zone, nic) in nics.filter(|(_, nic)| is_wanted(nic)) {
        let meta = &nic.meta;
        for (address, part) in nic.addresses.iter().zip(1..) {
            ips.push(object! {
                id: meta.id.part(part), address: address, project_id: meta.project, is_ipv6: part == 2,
                created_at: product_time(meta.created), updated_at: product_time(meta.created),
                source: object! { subnet_id: nic.network.part(part) },
                resource: object! {
                    r#type: "instance_private_nic", id: meta.id, name: &zone.servers[nic.server].meta.name,
                    mac_address: meta.id.mac_address(MAC_PREFIX).to_uppercase(),
                },
                tags: EMPTY, reverses: EMPTY, region: zone.region(), zone: (),
            });
        }
    }
    ips.retain(|ip| request.query("is_ipv6").is_none_or(|asked| ip.is_ipv6 == is_true(asked)));
    ips.reverse();
    Page::of(request, Dialect::Product)?.cut("ips", &ips)
}
