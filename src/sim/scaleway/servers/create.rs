//! Creating a server, which always ends stopped.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::disks::{Template, check_fit};
use super::{BootType, Server};
use crate::sim::json::assign;
use crate::sim::scaleway::id::Id;
use crate::sim::scaleway::images::Image;
use crate::sim::scaleway::refusal;
use crate::sim::scaleway::server_types::ServerType;
use crate::sim::scaleway::volumes::{Storage, Volume};
use crate::sim::scaleway::zone::Zone;
use crate::sim::{Answer, World};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Create {
    name: Option<String>,
    commercial_type: Option<String>,
    project: Option<Id>,
    /// An id or a marketplace label.
    image: Option<String>,
    #[serde(default)]
    volumes: BTreeMap<u8, Template>,
    dynamic_ip_required: Option<bool>,
    public_ips: Option<Vec<Id>>,
    security_group: Option<Id>,
    placement_group: Option<Id>,
    tags: Option<Vec<String>>,
    boot_type: Option<BootType>,
    protected: Option<bool>,
    admin_password_encryption_ssh_key_id: Option<Id>,
    enable_ipv6: Option<bool>,
    routed_ip_enabled: Option<bool>,
}

/// A volume to make along with the server.
struct NewVolume {
    key: u8,
    storage: Storage,
    name: String,
    size: u64,
    snapshot: Option<Id>,
    boot: bool,
}

impl Create {
    fn check_required(&self) -> Answer<()> {
        let mut missing = Vec::new();
        if self.commercial_type.is_none() {
            missing.push("commercial_type");
        }
        if self.image.is_none() && self.volumes.is_empty() {
            missing.extend(["image", "volumes"]);
        }
        if missing.is_empty() { Ok(()) } else { Err(refusal::required(&missing)) }
    }
}

/// Both switches date from NAT addresses, and now have one value each.
pub(super) fn check_routed(enable_ipv6: Option<bool>, routed_ip_enabled: Option<bool>) -> Answer<()> {
    refusal::constraint(enable_ipv6 != Some(true), "enable_ipv6", "attach an IP of type routed_ipv6")?;
    refusal::constraint(routed_ip_enabled != Some(false), "routed_ip_enabled", "NAT IPs are no longer offered")
}

impl Zone {
    pub(super) fn create_server(&mut self, mut create: Create, world: &mut World) -> Answer<Id> {
        create.check_required()?;
        check_routed(create.enable_ipv6, create.routed_ip_enabled)?;
        let project = self.organization.project(create.project)?;
        let kind = self.type_in_stock(create.commercial_type.as_deref().unwrap_or_default())?;
        let admin_key = create.admin_password_encryption_ssh_key_id.map(|key| key.to_string());
        if kind.is_windows() && admin_key.is_none() {
            return Err(refusal::required(&["admin_password_encryption_ssh_key_id"]));
        }
        let ips = create.public_ips.unwrap_or_default();
        self.check_ips(&ips, None, project)?;
        if let Some(group) = create.security_group {
            self.security_groups.get(group)?;
        }
        if let Some(group) = create.placement_group {
            self.check_room_in_group(group)?;
        }

        let root = create.volumes.entry(0).or_default();
        let image = create.image.map(|image| self.boot_image(&image, kind, root)).transpose()?;
        let existing = self.existing_slots(&create.volumes, None)?;
        let count = create.volumes.len();
        let templates = create.volumes.into_iter().filter(|(_, template)| template.id.is_none());
        let new = templates.map(|(key, template)| match image {
            Some(image) if key == 0 => root_from(image, &template),
            _ => self.plan_volume(key, template),
        });
        let new: Vec<_> = new.collect::<Answer<_>>()?;
        let new_local_size: u64 = new.iter().map(|volume| volume.storage.either(volume.size, 0)).sum();
        check_fit(kind, count, self.local_size(&existing) + new_local_size)?;

        let image = image.map(|image| image.meta.id);
        let group = create.security_group.unwrap_or_else(|| self.default_security_group(project, world));
        let mut server = Server::new(self.meta(project, create.name, create.tags, world), kind, image, group);
        (server.placement_group, server.admin_key) = (create.placement_group, admin_key);
        assign(&mut server.dynamic_ip_required, create.dynamic_ip_required);
        assign(&mut server.boot_type, create.boot_type);
        assign(&mut server.protected, create.protected);
        let id = self.servers.insert(server);
        self.set_ips(id, &ips, world);
        self.set_volumes(id, existing, world);
        for NewVolume { key, storage, name, size, snapshot, boot } in new {
            let volume = Volume::new(self.meta(project, Some(name), None, world), size, snapshot);
            self.add_volume(id, key, storage, boot, volume);
        }
        Ok(id)
    }

    fn boot_image(&self, image: &str, kind: &ServerType, root: &Template) -> Answer<&Image> {
        let is_from_image = root.id.is_none() && root.base_snapshot.is_none();
        refusal::constraint(is_from_image, "image", "give an image or a root volume, not both")?;
        let image = match image.parse() {
            Ok(id) => self.images.get(id)?,
            Err(_) => self.labelled_image(image, kind, root.volume_type.unwrap_or(Storage::Block))?,
        };
        if image.label.is_none() {
            self.ready_snapshot(image.storage, image.root)?;
        }
        refusal::constraint(image.boots_on(kind), "image", &format!("the image does not boot on {}", kind.name))?;
        Ok(image)
    }

    fn plan_volume(&self, key: u8, template: Template) -> Answer<NewVolume> {
        let Template { volume_type, name, size, base_snapshot: snapshot, boot, .. } = template;
        refusal::constraint(key > 0 || snapshot.is_some(), "volumes.0", "needs an image, a volume or a snapshot")?;
        let storage = volume_type.unwrap_or(Storage::Local);
        let name = name.ok_or_else(|| refusal::required(&[&format!("volumes.{key}.name")]))?;
        Ok(NewVolume { key, storage, name, size: self.new_volume_size(storage, size, snapshot)?, snapshot, boot })
    }
}

fn root_from(image: &Image, template: &Template) -> Answer<NewVolume> {
    let (storage, size) = (image.storage, template.size.unwrap_or(image.size));
    refusal::constraint(template.name.is_none(), "volumes.0.name", "a volume made from an image takes no name")?;
    let is_same_storage = template.volume_type.is_none_or(|asked| asked == storage);
    refusal::constraint(is_same_storage, "volumes.0.volume_type", "the image is for another type of volume")?;
    refusal::constraint(size >= image.size, "volumes.0.size", "must not be below the size of the image")?;
    storage.check_size("volumes.0.size", size)?;
    Ok(NewVolume { key: 0, storage, name: image.root_name(), size, snapshot: Some(image.root), boot: template.boot })
}
