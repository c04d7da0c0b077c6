//! PATCH on a server. An absent field is untouched; a list or map replaces the whole set.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::create::check_routed;
use super::disks::{Slots, Template, check_fit};
use super::{BootType, Server};
use crate::sim::json::{assign, nullable};
use crate::sim::scaleway::id::Id;
use crate::sim::scaleway::refusal;
use crate::sim::scaleway::server_types::ServerType;
use crate::sim::scaleway::zone::Zone;
use crate::sim::{Answer, World};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Patch {
    name: Option<String>,
    tags: Option<Vec<String>>,
    commercial_type: Option<String>,
    volumes: Option<BTreeMap<u8, Template>>,
    public_ips: Option<Vec<Id>>,
    security_group: Option<GroupReference>,
    #[serde(default, deserialize_with = "nullable")]
    placement_group: Option<Option<Id>>,
    boot_type: Option<BootType>,
    dynamic_ip_required: Option<bool>,
    protected: Option<bool>,
    /// `""` clears it.
    admin_password_encryption_ssh_key_id: Option<String>,
    routed_ip_enabled: Option<bool>,
    enable_ipv6: Option<bool>,
}

/// A create takes the bare id instead.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GroupReference {
    id: Id,
    #[serde(rename = "name")]
    _name: Option<String>,
}

impl Zone {
    pub(super) fn patch_server(&mut self, id: Id, patch: Patch, world: &mut World) -> Answer<()> {
        let server = &self.servers[id];
        check_routed(patch.enable_ipv6, patch.routed_ip_enabled)?;
        refusal::constraint(patch.name.as_deref() != Some(""), "name", "must not be empty")?;
        let security_group = patch.security_group.map_or(server.security_group, |group| group.id);
        self.security_groups.get(security_group)?;
        let placement_group = patch.placement_group.unwrap_or(server.placement_group);
        if let Some(group) = placement_group
            && placement_group != server.placement_group
        {
            self.check_room_in_group(group)?;
            self.check_stopped(server, "join a placement group")?;
        }
        let kind = match patch.commercial_type.filter(|name| *name != server.kind.name) {
            Some(name) => self.new_type(server, &name)?,
            None => server.kind,
        };
        let volumes = patch.volumes.map(|templates| self.new_slots(server, kind, &templates)).transpose()?;
        if let Some(ips) = &patch.public_ips {
            self.check_ips(ips, Some(id), server.meta.project)?;
        }

        // A patch of IPs or volumes leaves the modification date alone, unless it does one of these too.
        let is_relabelled = patch.name.is_some() || patch.tags.is_some();
        let is_moved = security_group != server.security_group
            || placement_group != server.placement_group
            || kind.name != server.kind.name;
        let moves_date = is_relabelled || is_moved || (patch.public_ips.is_none() && volumes.is_none());
        let now = self.stamp();
        let server = if moves_date { self.servers.modify(id, now) } else { self.servers.edit(id) };
        (server.kind, server.security_group, server.placement_group) = (kind, security_group, placement_group);
        assign(&mut server.meta.name, patch.name);
        assign(&mut server.meta.tags, patch.tags);
        assign(&mut server.boot_type, patch.boot_type);
        assign(&mut server.dynamic_ip_required, patch.dynamic_ip_required);
        assign(&mut server.protected, patch.protected);
        if let Some(key) = patch.admin_password_encryption_ssh_key_id {
            server.admin_key = (!key.is_empty()).then_some(key);
        }
        if let Some(volumes) = volumes {
            self.set_volumes(id, volumes, world);
        }
        if let Some(ips) = patch.public_ips {
            self.set_ips(id, &ips, world);
        }
        self.settle_dynamic_ip(id, world);
        Ok(())
    }

    fn new_slots(&self, server: &Server, kind: &ServerType, templates: &BTreeMap<u8, Template>) -> Answer<Slots> {
        let slots = self.existing_slots(templates, Some(server))?;
        refusal::constraint(slots.len() == templates.len(), "volumes", "every entry needs an id")?;
        self.check_volumes(server, kind, &slots)?;
        Ok(slots)
    }

    fn new_type(&self, server: &Server, name: &str) -> Answer<&'static ServerType> {
        self.check_stopped(server, "change its type")?;
        refusal::rule(server.placement_group.is_none(), "a server in a placement group cannot change its type")?;
        let kind = self.type_in_stock(name)?;
        self.check_move_to(kind, server)?;
        Ok(kind)
    }

    pub(super) fn check_move_to(&self, kind: &ServerType, server: &Server) -> Answer<()> {
        let is_alike = (kind.arch, kind.is_windows()) == (server.kind.arch, server.kind.is_windows());
        refusal::constraint(is_alike, "commercial_type", "the architecture or the operating system differs")?;
        check_fit(kind, server.volumes.len(), self.local_size(&server.volumes))
    }
}
