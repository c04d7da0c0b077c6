//! Disks, which outlive their servers unless told otherwise.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::UpCloud;
use super::labels::Label;
use super::wire::{YesNo, error, list, locate, new_uuid, no_route, one};
use crate::sim::{Answer, Reply, Request, World};

pub struct Storage {
    uuid: String,
    pub title: String,
    pub size_gib: u32,
    pub tier: Tier,
    pub encrypted: YesNo,
    /// A bare array, unlike a server's.
    pub labels: Vec<Label>,
    pub server: Option<String>,
    pub created: Timestamp,
    zone: &'static str,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    #[default]
    Maxiops,
    Standard,
    Hdd,
}

impl Storage {
    pub fn new(title: String, size_gib: u32, zone: &'static str, world: &mut World) -> Self {
        Self {
            uuid: new_uuid("01", world),
            title,
            size_gib,
            tier: Tier::default(),
            encrypted: YesNo::No,
            labels: Vec::new(),
            server: None,
            created: world.now(),
            zone,
        }
    }

    pub fn is_on(&self, server: &str) -> bool {
        self.server.as_deref() == Some(server)
    }

    /// As its server's details show it.
    pub fn device_json(&self, slot: usize) -> Value {
        json!({
            "address": format!("virtio:{slot}"),
            "boot_disk": "0",
            "labels": self.labels,
            "storage": self.uuid,
            "storage_encrypted": self.encrypted,
            "storage_size": self.size_gib,
            "storage_tier": self.tier,
            "storage_title": self.title,
            "type": "disk",
        })
    }

    /// Does not say whether it is attached: only the details do.
    fn summary(&self) -> Value {
        json!({
            "access": "private",
            "created": self.created.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            "encrypted": self.encrypted,
            "labels": self.labels,
            "license": 0,
            "size": self.size_gib,
            "state": "online",
            "tier": self.tier,
            "title": self.title,
            "type": "normal",
            "uuid": self.uuid,
            "zone": self.zone,
        })
    }

    fn details(&self) -> Value {
        let mut storage = self.summary();
        storage["backup_rule"] = json!({});
        storage["backups"] = json!({"backup": []});
        storage["servers"] = json!({"server": self.server.as_slice()});
        storage
    }
}

impl UpCloud {
    pub(super) fn route_storages(&mut self, request: &Request, path: &[&str]) -> Answer {
        match (request.method.as_str(), path) {
            ("GET", [] | ["private" | "normal"]) => {
                Ok(list("storages", "storage", self.storages.iter().map(Storage::summary)))
            }
            ("GET", [uuid]) => Ok(one(200, "storage", self.storages[self.storage_index(uuid)?].details())),
            ("DELETE", [uuid]) => {
                let index = self.storage_index(uuid)?;
                if self.storages[index].server.is_some() {
                    let message = format!("The storage {uuid} is attached to a server.");
                    return Err(error(409, "STORAGE_ATTACHED", message));
                }
                self.storages.remove(index);
                Ok(Reply::empty(204))
            }
            _ => Err(no_route()),
        }
    }

    fn storage_index(&self, uuid: &str) -> Answer<usize> {
        locate("storage", uuid, self.storages.iter().map(|storage| &storage.uuid))
    }
}
