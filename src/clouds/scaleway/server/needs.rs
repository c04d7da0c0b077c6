//! What some Args refer to, looked up and found fit before anything is written.

use std::sync::Arc;

use super::args::ServerArgs;
use super::live::LiveServer;
use super::power::Power;
use super::steps::Machine;
use crate::clouds::prelude::*;
use crate::clouds::scaleway::Scaleway;
use crate::clouds::scaleway::catalog::{Catalog, sold_out};
use crate::clouds::scaleway::ip::Ip;
use crate::clouds::scaleway::part::{Found, Part};
use crate::clouds::scaleway::placement_group::{MOST_MEMBERS, PlacementGroup};
use crate::clouds::scaleway::private_network::PrivateNetwork;
use crate::clouds::scaleway::security_group::SecurityGroup;
use crate::clouds::scaleway::volume::{Volume, gigabytes};

const MOST_IPS: usize = 5;

/// What `wanted` has and `base` has not.
pub struct Needs {
    pub catalog: Arc<Catalog>,
    pub root: Option<Volume>,
    pub volumes: Vec<Volume>,
    pub ips: Vec<Found<Ip>>,
    networks: Vec<Found<PrivateNetwork>>,
    /// An IPv6 prefix has to be made for it.
    new_ipv6: bool,
}

fn added<'a>(base: impl IntoIterator<Item = &'a String>, wanted: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let base = Vec::from_iter(base);
    wanted.into_iter().filter(|id| !base.contains(id)).cloned().collect()
}

impl Needs {
    /// `wanted` has its zone and project. What `owner` holds is free to be used.
    pub async fn gather(
        api: &Api<Scaleway>,
        base: &ServerArgs,
        wanted: &ServerArgs,
        owner: Option<&LiveServer>,
    ) -> Result<Self> {
        let zone = &wanted.place.zone;
        let root = added(&base.root_volume.volume_id, &wanted.root_volume.volume_id);
        let volumes = added(&base.additional_volume_ids, &wanted.additional_volume_ids);
        let ips = added(&base.ip_ids, &wanted.ip_ids);
        let networks = added(&base.network_ids(), &wanted.network_ids());
        let firewall = added(&base.security_group_id, &wanted.security_group_id);
        let group = added(&base.placement_group_id, &wanted.placement_group_id);
        let (catalog, root, volumes, ips, networks, firewall, mut group) = tokio::try_join!(
            async { Ok(Catalog::fetch(api, zone).await.unwrap_or_default()) },
            Found::<Volume>::all_named_by(api, zone, "rootVolume.volumeId", &root),
            Found::<Volume>::all_named_by(api, zone, "additionalVolumeIds", &volumes),
            Found::<Ip>::all_named_by(api, zone, "ipIds", &ips),
            Found::<PrivateNetwork>::all_named_by(api, zone, "privateNetworks", &networks),
            Found::<SecurityGroup>::all_named_by(api, zone, "securityGroupId", &firewall),
            Found::<PlacementGroup>::all_named_by(api, zone, "placementGroupId", &group),
        )?;

        let mut rules = Rules::default();
        let mut free = |field, title: String, holder: Option<&str>| {
            if let Some(holder) = holder.filter(|holder| owner.is_none_or(|owner| owner.server.id != holder)) {
                rules.require(false, &[field], format!("{title} is attached to server {holder}; detach it first"));
            }
        };
        root.iter().for_each(|root| free("rootVolume.volumeId", root.title(), root.item.holder()));
        volumes.iter().for_each(|volume| free("additionalVolumeIds", volume.title(), volume.item.holder()));
        ips.iter().for_each(|ip| free("ipIds", ip.title(), ip.item.server.as_ref().map(|server| server.id.as_str())));
        for firewall in firewall.iter().filter(|firewall| firewall.project() != wanted.place.project_id) {
            rules.require(false, &["securityGroupId"], format!("{} is in another project", firewall.title()));
        }
        for Found { item: group, home, .. } in &mut group {
            let full = group.complete(home).await.is_ok() && group.servers.len() >= MOST_MEMBERS;
            rules.require(!full, &["placementGroupId"], format!("{} has its {MOST_MEMBERS} servers", group.name));
        }
        let has_ipv6 = ips.iter().any(|ip| ip.item.is_v6());
        rules.require(
            !has_ipv6 || wanted.enable_ipv6 != Some(false),
            &["enableIpv6"],
            "is false, yet ipIds has an IPv6",
        );
        let new_ipv6 = wanted.enable_ipv6 == Some(true) && !has_ipv6;
        let room = wanted.ip_ids.len() + usize::from(new_ipv6) <= MOST_IPS;
        rules.require(room, &["ipIds"], format!("a server has at most {MOST_IPS} flexible IPs, its IPv6 included"));
        rules.finish()?;

        let items = |found: Vec<Found<Volume>>| Vec::from_iter(found.into_iter().map(|volume| volume.item));
        Ok(Self { catalog, root: items(root).pop(), volumes: items(volumes), ips, networks, new_ipv6 })
    }

    /// Refuses what the `wanted` type cannot have. `local_bytes` is the size of all local volumes together.
    pub fn fit_type(&self, wanted: &ServerArgs, local_bytes: u64, arch: Option<&str>) -> Result<()> {
        let (name, types, mut rules) = (&wanted.server_type, &self.catalog.0, Rules::default());
        let Some(kind) = types.get(name) else {
            let near = text::suggestion(name, types.keys().map(String::as_str));
            rules.require(types.is_empty(), &["type"], format!("{} has no type {name}{near}", wanted.place.zone));
            return rules.finish();
        };
        let (least, most) = (kind.volumes_constraint.min_size, kind.volumes_constraint.max_size);
        let room = match most {
            0 => "no local volumes".into(),
            _ => format!("{} to {} of local volumes", gigabytes(least), gigabytes(most)),
        };
        let message = format!("{name} takes {room}, and the server would have {}", gigabytes(local_bytes));
        rules.require((least..=most).contains(&local_bytes), &["type"], message);
        if let Some(arch) = arch.filter(|arch| !arch.is_empty() && *arch != kind.arch) {
            rules.require(false, &["type"], format!("{name} is {}, and the system is for {arch}", kind.arch));
        }
        if let Some(most) = kind.capabilities.private_network.filter(|most| wanted.private_networks.len() > *most) {
            rules.require(false, &["privateNetworks"], format!("{name} takes {}", count(most, "private network")));
        }
        let groups = wanted.placement_group_id.is_none() || kind.capabilities.placement_groups != Some(false);
        rules.require(groups, &["placementGroupId"], format!("{name} cannot be in a placement group"));
        rules.finish()
    }

    pub fn attach_ips(&self, machine: &Machine) -> Vec<Step> {
        self.ips.iter().flat_map(|ip| machine.attach_ip(ip.id(), ip.item.name())).collect()
    }

    pub fn add_ipv6(&self, machine: &Machine, wanted: &ServerArgs) -> Vec<Step> {
        if self.new_ipv6 { machine.add_ipv6(&wanted.place.project_id) } else { Vec::new() }
    }

    pub fn join_networks(&self, machine: &Machine) -> Vec<Step> {
        self.networks.iter().flat_map(|network| machine.join_network(network.id(), &network.item.name)).collect()
    }
}

pub fn local_bytes<'a>(volumes: impl IntoIterator<Item = &'a Volume>) -> u64 {
    volumes.into_iter().filter(|volume| volume.is_local()).map(|volume| volume.size).sum()
}

/// Only a server that is to run needs a place.
pub async fn in_stock(api: &Api<Scaleway>, wanted: &ServerArgs) -> Result<()> {
    let ServerArgs { server_type, place, state, .. } = wanted;
    if *state != Power::Stopped && sold_out(api, &place.zone).await.contains(server_type) {
        return Err(Fault::field("type", format!("{server_type} is out of stock in {}", place.zone)));
    }
    Ok(())
}
