//! A server, and how each microversion shows it.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::call::Call;
use super::history::Action;
use super::keystone::{PROJECT, USER};
use super::paging::Listed;
use super::power::{State, Task};
use super::region::Region;
use super::wire::{Metadata, ZONE, date, fault, zoneless_date};
use crate::sim::json::merged;
use crate::sim::{Agenda, Reply};

pub const IMAGE_ID: &str = "3f6c1b52-7d0e-4a98-a1c4-52e9b07d6f13";

pub struct Server {
    pub id: String,
    pub name: String,
    pub hostname: String,
    pub description: Option<String>,
    pub flavor: Flavor,
    pub boots_from_volume: bool,
    pub host_id: String,
    pub mac: String,
    /// Each with its type, `fixed` or `floating`.
    pub addresses: Vec<(String, &'static str)>,
    pub metadata: Metadata,
    pub tags: Vec<String>,
    pub locked: bool,
    pub locked_reason: Option<String>,
    pub state: State,
    pub task: Option<Task>,
    pub upcoming: Agenda<(State, Option<Task>)>,
    /// Oldest first.
    pub actions: Vec<Action>,
    pub created: Timestamp,
    /// Neither an attachment nor a tag moves it.
    pub updated: Timestamp,
}

pub struct Flavor {
    pub id: &'static str,
    pub name: &'static str,
    pub vcpus: u32,
    pub ram_mib: u32,
    pub disk_gib: u32,
}

impl Listed for Server {
    const KEY: &str = "servers";
    const LINKS_KEY: &str = "servers_links";

    fn marker(&self) -> &str {
        &self.id
    }

    fn unknown_marker(marker: &str) -> Reply {
        fault(400, format!("marker [{marker}] not found"))
    }
}

impl Server {
    pub fn summary(&self, call: &Call) -> Value {
        json!({"id": self.id, "name": self.name, "links": call.links("servers", &self.id)})
    }

    /// All that an update answers before 2.75.
    pub fn basics(&self, call: &Call) -> Value {
        let image = json!({"id": IMAGE_ID, "links": [call.bookmark("images", IMAGE_ID)]});
        let mut server = json!({
            "id": self.id,
            "name": self.name,
            "status": self.status(),
            "tenant_id": PROJECT.id,
            "user_id": USER.id,
            "metadata": self.metadata,
            "hostId": self.host_id,
            "image": if self.boots_from_volume { json!("") } else { image },
            "flavor": self.flavor.to_json(call),
            "created": date(self.created),
            "updated": date(self.updated),
            "addresses": self.networks(),
            "accessIPv4": "",
            "accessIPv6": "",
            "links": call.links("servers", &self.id),
            "OS-DCF:diskConfig": "MANUAL",
        });
        if self.status() == "ACTIVE" {
            server["progress"] = json!(0);
        }
        let later = [
            (9, "locked", json!(self.locked)),
            (19, "description", json!(self.description)),
            (26, "tags", json!(self.tags)),
            (63, "trusted_image_certificates", Value::Null),
            (73, "locked_reason", json!(self.locked_reason)),
        ];
        call.extend(server, later)
    }

    /// As the list shows it.
    pub fn details(&self, region: &Region, call: &Call) -> Value {
        let deleted = self.state == State::Deleted;
        let volumes = region.attachments_of(&self.id).map(|attachment| {
            let later = [(3, "delete_on_termination", json!(attachment.delete_on_termination))];
            call.extend(json!({"id": attachment.volume}), later)
        });
        let mut server = self.basics(call);
        if !deleted {
            server["security_groups"] = json!([{"name": "default"}]);
        }
        let extended = json!({
            "OS-EXT-AZ:availability_zone": ZONE,
            "config_drive": "",
            "key_name": null,
            "OS-SRV-USG:launched_at": zoneless_date(self.created),
            "OS-SRV-USG:terminated_at": deleted.then(|| zoneless_date(self.updated)),
            "OS-EXT-STS:task_state": self.task.map(Task::word),
            "OS-EXT-STS:vm_state": self.state.word(),
            "OS-EXT-STS:power_state": self.state.power(),
            "os-extended-volumes:volumes_attached": volumes.collect::<Value>(),
        });
        call.extend(merged(server, extended), [(90, "OS-EXT-SRV-ATTR:hostname", json!(self.hostname))])
    }

    fn networks(&self) -> Value {
        if self.state == State::Deleted {
            return json!({});
        }
        let addresses = self.addresses.iter().map(|(address, kind)| {
            let version = if address.contains(':') { 6 } else { 4 };
            json!({"version": version, "addr": address, "OS-EXT-IPS:type": kind, "OS-EXT-IPS-MAC:mac_addr": self.mac})
        });
        json!({"backend": addresses.collect::<Value>()})
    }
}

impl Flavor {
    fn to_json(&self, call: &Call) -> Value {
        if call.minor < 47 {
            return json!({"id": self.id, "links": [call.bookmark("flavors", self.id)]});
        }
        json!({
            "vcpus": self.vcpus,
            "ram": self.ram_mib,
            "disk": self.disk_gib,
            "ephemeral": 0,
            "swap": 0,
            "original_name": self.name,
            "extra_specs": {},
        })
    }
}
