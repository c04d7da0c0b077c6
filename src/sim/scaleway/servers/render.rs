//! A server as the API shows it.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{Server, Slot};
use crate::sim::scaleway::volumes::{Link, Storage};
use crate::sim::scaleway::wire::{EMPTY, Either, instance_time, object};
use crate::sim::scaleway::zone::Zone;

impl Zone {
    pub fn server_json<'a>(&self, server: &'a Server) -> &'a RawValue {
        server.json.get_or_init(|| self.render_server(server))
    }

    fn render_server(&self, server: &Server) -> Box<RawValue> {
        let meta = &server.meta;
        let (state, state_detail) = (server.state.word(), server.state.detail());
        let public_ips = self.render_public_ips(server);
        let image = server.image.and_then(|id| self.images.rows.get(&id));
        let volumes = server.volumes.iter().map(|(key, slot)| (key, self.render_slot(slot)));
        let location = server.state.has_host().then(|| {
            object! {
                zone_id: self.name, platform_id: "14", cluster_id: (1 + meta.id.pick(61)).to_string(),
                hypervisor_id: (101 + meta.id.pick(1901)).to_string(), node_id: (1 + meta.id.pick(59)).to_string(),
            }
        });
        let maintenance =
            server.maintenance.map(|start| object! { reason: "Hypervisor upgrade", start_date: instance_time(start) });
        to_raw_value(&object! {
            id: meta.id, name: &meta.name, arch: server.kind.arch, commercial_type: &server.kind.name,
            boot_type: server.boot_type, organization: self.organization.id, project: meta.project,
            hostname: &meta.name, image: image.map(|image| self.render_image(image)),
            volumes: volumes.collect::<IndexMap<_, _>>(), tags: &meta.tags, state: state, protected: server.protected,
            state_detail: state_detail, public_ip: public_ips.first(), public_ips: &public_ips,
            mac_address: meta.id.mac_address("de:00:00"), routed_ip_enabled: true, ipv6: (), extra_networks: EMPTY,
            dynamic_ip_required: server.dynamic_ip_required, enable_ipv6: false, private_ip: (),
            creation_date: instance_time(meta.created), modification_date: instance_time(meta.modified),
            bootscript: (), security_group: self.security_groups[server.security_group].meta.summary(),
            location: location, maintenances: maintenance.as_slice(), allowed_actions: self.allowed_actions(server),
            placement_group: server.placement_group.map(|group| self.render_placement_group(group, false)),
            private_nics: self.render_nics(&server.nics), zone: self.name, filesystems: EMPTY,
            end_of_service: server.kind.end_of_service(), dns: format!("{}.pub.instances.scw.cloud", meta.id),
            admin_password_encryption_ssh_key_id: &server.admin_key, admin_password_encrypted_value: (),
        })
        .expect("every key is a string or a number")
    }

    /// A Block entry is slim: its name and size are Block's to tell.
    fn render_slot(&self, slot: &Slot) -> impl Serialize {
        let volume = self.volume_in(slot);
        let is_attaching = matches!(volume.server, Some((_, Link::Attaching)));
        match slot.storage {
            Storage::Local => Either::Left(self.render_local_volume(volume, Some(slot.boot))),
            Storage::Block => Either::Right(object! {
                boot: slot.boot, volume_type: slot.storage, id: slot.volume,
                state: if is_attaching { "attaching" } else { "available" }, zone: self.name,
            }),
        }
    }
}
