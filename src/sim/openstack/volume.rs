//! A volume. Its status follows from the work on it and from its attachments.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::attachment::{Attachment, Phase};
use super::call::Call;
use super::keystone::{PROJECT, USER};
use super::paging::Listed;
use super::server::IMAGE_ID;
use super::wire::{Metadata, ZONE, fault, zoneless_date};
use crate::sim::{Reply, World};

const WORK_SECONDS: f64 = 3.0;

pub static STANDARD: VolumeType =
    VolumeType { id: "6a0d3c84-19fb-4e27-a5d1-c83e7f42b906", name: "standard", multiattach: false };
pub static MULTIATTACH: VolumeType =
    VolumeType { id: "d2917e5b-46ac-4b03-a8f7-0b5c1e93a7d4", name: "multiattach", multiattach: true };
pub static DEFAULT: VolumeType =
    VolumeType { id: "81be4f09-c735-4d6a-a2e8-f9046d1c3b57", name: "__DEFAULT__", multiattach: false };

pub struct VolumeType {
    pub id: &'static str,
    pub name: &'static str,
    pub multiattach: bool,
}

pub struct Volume {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub size_gib: u32,
    pub kind: &'static VolumeType,
    pub bootable: bool,
    pub metadata: Metadata,
    pub attachments: Vec<Attachment>,
    /// Set if its creation ends in `error`.
    pub failure: Option<Failure>,
    pub created: Timestamp,
    pub updated: Option<Timestamp>,
    work: Option<(Timestamp, Work)>,
}

pub struct Failure {
    pub message_id: String,
    pub request_id: String,
}

#[derive(Clone, Copy)]
pub enum Work {
    Create,
    Extend { size_gib: u32 },
    Delete,
}

impl Listed for Volume {
    const KEY: &str = "volumes";
    const LINKS_KEY: &str = "volumes_links";

    fn marker(&self) -> &str {
        &self.id
    }

    fn unknown_marker(marker: &str) -> Reply {
        fault(404, format!("Volume {marker} could not be found."))
    }
}

impl Volume {
    pub fn new(name: Option<String>, size_gib: u32, kind: &'static VolumeType, world: &mut World) -> Self {
        Self {
            id: world.uuid(),
            name,
            description: None,
            size_gib,
            kind,
            bootable: false,
            metadata: Metadata::new(),
            attachments: Vec::new(),
            failure: None,
            created: world.now(),
            updated: None,
            work: None,
        }
    }

    pub fn status(&self) -> &'static str {
        let changing = self.attachments.iter().find(|attachment| attachment.phase != Phase::Attached);
        match (self.work, changing) {
            (Some((_, Work::Create)), _) => "creating",
            (Some((_, Work::Extend { .. })), _) => "extending",
            (Some((_, Work::Delete)), _) => "deleting",
            (None, Some(attachment)) => attachment.phase.word(),
            (None, None) if self.failure.is_some() => "error",
            (None, None) if self.attachments.is_empty() => "available",
            (None, None) => "in-use",
        }
    }

    pub fn begin(&mut self, work: Work, world: &World) {
        self.work = Some((world.after(WORK_SECONDS), work));
        if !matches!(work, Work::Create) {
            self.updated = Some(world.now());
        }
    }

    /// Whether it still exists.
    pub fn advance(&mut self, world: &World) -> bool {
        let now = world.now();
        for attachment in &mut self.attachments {
            while let Some((due, phase)) = attachment.upcoming.pop_due(now) {
                (attachment.phase, self.updated) = (phase, self.updated.max(Some(due)));
            }
        }
        self.attachments.retain(|attachment| attachment.phase != Phase::Gone);

        let Some((due, work)) = self.work.take_if(|(due, _)| *due <= now) else { return true };
        self.updated = self.updated.max(Some(due));
        if let Work::Extend { size_gib } = work {
            self.size_gib = size_gib;
        }
        !matches!(work, Work::Delete)
    }

    /// Lets go of a server that has been deleted.
    pub fn release(&mut self, server: &str, world: &World) {
        let Some(index) = self.attachments.iter().position(|attachment| attachment.server == server) else { return };
        self.updated = Some(world.now());
        if self.attachments.remove(index).delete_on_termination && self.attachments.is_empty() {
            self.begin(Work::Delete, world);
        }
    }

    pub fn summary(&self, call: &Call) -> Value {
        json!({"id": self.id, "name": self.name, "links": call.links("volumes", &self.id)})
    }

    /// As a create or an update answers.
    pub fn basics(&self, call: &Call) -> Value {
        // Cinder shows an attachment only once it is made.
        let made =
            self.attachments.iter().filter(|attachment| matches!(attachment.phase, Phase::Attached | Phase::Detaching));
        let attachments = made.map(|attachment| {
            json!({
                "id": self.id,
                "attachment_id": attachment.id,
                "volume_id": self.id,
                "server_id": attachment.server,
                "host_name": null,
                "device": attachment.device,
                "attached_at": zoneless_date(attachment.attached_at),
            })
        });
        let volume = json!({
            "id": self.id,
            "status": self.status(),
            "size": self.size_gib,
            "availability_zone": ZONE,
            "created_at": zoneless_date(self.created),
            "updated_at": self.updated.map(zoneless_date),
            "name": self.name,
            "description": self.description,
            "volume_type": self.kind.name,
            "snapshot_id": null,
            "source_volid": null,
            "metadata": self.metadata,
            "links": call.links("volumes", &self.id),
            "user_id": USER.id,
            "bootable": self.bootable.to_string(),
            "encrypted": false,
            "replication_status": null,
            "consistencygroup_id": null,
            "multiattach": self.kind.multiattach,
            "attachments": attachments.collect::<Value>(),
        });
        let later = [
            (13, "group_id", Value::Null),
            (48, "shared_targets", json!(false)),
            (48, "service_uuid", json!("47c0e8d3-5a1b-4f92-a6d0-3e7b9c25f184")),
            (63, "volume_type_id", json!(self.kind.id)),
            (65, "consumes_quota", json!(true)),
        ];
        call.extend(volume, later)
    }

    pub fn details(&self, call: &Call) -> Value {
        let mut volume = self.basics(call);
        volume["os-vol-tenant-attr:tenant_id"] = json!(PROJECT.id);
        if self.bootable {
            volume["volume_image_metadata"] = json!({
                "image_id": IMAGE_ID,
                "image_name": "debian-12",
                "checksum": IMAGE_ID.replace('-', ""),
                "container_format": "bare",
                "disk_format": "raw",
                "min_disk": "0",
                "min_ram": "0",
                "size": "2147483648",
            });
        }
        volume
    }
}

impl VolumeType {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        [&STANDARD, &MULTIATTACH, &DEFAULT].into_iter()
    }

    pub fn to_json(&self) -> Value {
        json!({
            "id": self.id,
            "name": self.name,
            "is_public": true,
            "description": null,
            "extra_specs": if self.multiattach { json!({"multiattach": "<is> True"}) } else { json!({}) },
            "os-volume-type-access:is_public": true,
        })
    }
}
