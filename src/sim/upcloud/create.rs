//! Creating a server, with its disks and interfaces.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::UpCloud;
use super::catalog::{Plan, Zone};
use super::labels::{Label, Labels};
use super::network::{Access, Family, Interface, USUAL_INTERFACES};
use super::server::{Server, Size, check_names};
use super::storage::{Storage, Tier};
use super::wire::{YesNo, error, one};
use crate::sim::{Answer, World};

const CREATE_SECONDS: f64 = 8.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "what only the guest would notice is accepted and ignored")]
pub struct NewServer {
    title: String,
    hostname: String,
    zone: String,
    plan: Option<String>,
    core_number: Option<Value>,
    memory_amount: Option<Value>,
    storage_devices: Disks,
    networking: Option<Networking>,
    server_group: Option<String>,
    avoid_host: Option<u64>,
    #[serde(default)]
    labels: Labels,
    #[serde(default)]
    metadata: YesNo,
    #[serde(default)]
    remote_access_enabled: YesNo,
    login_user: Option<IgnoredAny>,
    password_delivery: Option<String>,
    user_data: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Disks {
    storage_device: Vec<NewDisk>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewDisk {
    action: String,
    /// The template to clone.
    storage: Option<String>,
    title: String,
    size: u32,
    #[serde(default)]
    tier: Tier,
    #[serde(default)]
    encrypted: YesNo,
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Networking {
    interfaces: Interfaces,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Interfaces {
    interface: Vec<NewInterface>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewInterface {
    #[serde(rename = "type")]
    access: Access,
    ip_addresses: Addresses,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Addresses {
    ip_address: [NewAddress; 1],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewAddress {
    family: Family,
}

impl NewServer {
    fn check(&self) -> Answer<()> {
        check_names(&self.title, &self.hostname)?;
        self.labels.check()?;
        let disks = &self.storage_devices.storage_device;
        if disks.is_empty() {
            return Err(error(400, "STORAGE_DEVICE_MISSING", "A server needs a storage device."));
        }
        if !disks.iter().all(|disk| matches!((&*disk.action, &disk.storage), ("create", None) | ("clone", Some(_)))) {
            return Err(error(400, "ACTION_INVALID", "A storage device is created, or cloned from a storage."));
        }
        Ok(())
    }

    fn size(&self) -> Answer<Size> {
        match self.plan.as_deref() {
            None | Some("custom") => Ok(Size::Custom {
                cores: amount(&self.core_number, 1, "CORE_NUMBER_INVALID")?,
                memory_mib: amount(&self.memory_amount, 1024, "MEMORY_AMOUNT_INVALID")?,
            }),
            Some(name) => {
                Plan::named(name).map(Size::Plan).ok_or_else(|| error(400, "PLAN_INVALID", "The plan is invalid."))
            }
        }
    }

    fn interfaces(&self) -> Vec<(Access, Family)> {
        let Some(Networking { interfaces }) = &self.networking else { return USUAL_INTERFACES.into() };
        interfaces.interface.iter().map(|card| (card.access, card.ip_addresses.ip_address[0].family)).collect()
    }
}

/// A number, which may come as a string.
fn amount(value: &Option<Value>, default: u32, code: &str) -> Answer<u32> {
    let Some(value) = value else { return Ok(default) };
    value.to_string().trim_matches('"').parse().map_err(|_| error(400, code, format!("{value} is not a valid amount.")))
}

impl UpCloud {
    pub(super) fn create_server(&mut self, wanted: NewServer, world: &mut World) -> Answer {
        wanted.check()?;
        let zone = Zone::named(&wanted.zone).ok_or_else(|| error(404, "ZONE_NOT_FOUND", "The zone does not exist."))?;
        if let Some(group) = &wanted.server_group {
            self.group_index(group)?;
        }
        let (size, interfaces) = (wanted.size()?, wanted.interfaces());

        let mut server = Server::new(wanted.title, wanted.hostname, zone, size, world);
        server.group = wanted.server_group;
        server.boot(self.choose_host(&server, wanted.avoid_host)?, world.after(CREATE_SECONDS));
        server.labels = wanted.labels;
        server.metadata = wanted.metadata;
        server.remote_access_enabled = wanted.remote_access_enabled;
        server.interfaces = interfaces.into_iter().map(|kind| Interface::new(kind, world)).collect();
        for disk in wanted.storage_devices.storage_device {
            let mut storage = Storage::new(disk.title, disk.size, zone.id, world);
            (storage.tier, storage.encrypted, storage.labels) = (disk.tier, disk.encrypted, disk.labels);
            storage.server = Some(server.uuid.clone());
            self.storages.push(storage);
        }

        let mut details = self.details(&server);
        details["progress"] = json!("0");
        details["username"] = json!("root");
        details["password"] = json!(world.hex(16));
        self.servers.push(server);
        Ok(one(202, "server", details))
    }
}
