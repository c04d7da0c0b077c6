//! Compute instances, whether a group made them or not, and the site on which they stand.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::catalog::Catalog;
use super::listing::View;
use super::proto::{Read, new_id, sparse};
use crate::sim::World;
use crate::sim::json::{merged, without};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Power {
    Provisioning,
    Running,
    Stopping,
    Stopped,
    Starting,
    Restarting,
    Updating,
    Deleting,
}

pub struct Machine {
    pub power: Power,
    /// The `Instance` message, less its status.
    pub fields: Value,
}

impl Machine {
    /// Takes from an instance template all that can change without a new machine.
    pub fn refit(&mut self, template: &Value) {
        for field in ["name", "description", "labels", "platformId", "metadata", "serviceAccountId", "networkSettings"]
        {
            self.fields[field] = template[field].clone();
        }
        self.fields["resources"] = merged(json!({"coreFraction": "100"}), template["resourcesSpec"].clone());
        for (interface, spec) in interfaces(&mut self.fields).zip(template["networkInterfaceSpecs"].list()) {
            *interface = sparse(merged(interface.take(), json!({"securityGroupIds": spec["securityGroupIds"]})));
        }
        self.fields = sparse(self.fields.take());
    }

    pub fn json(&self, view: View) -> Value {
        let mut machine = merged(self.fields.clone(), json!({"status": self.power}));
        if self.power == Power::Stopped {
            // A stopped machine holds no dynamic public address.
            for nat in interfaces(&mut machine).filter_map(|each| each.pointer_mut("/primaryV4Address/oneToOneNat")) {
                *nat = without(nat.take(), "address");
            }
        }
        if view == View::Full { machine } else { without(machine, "metadata") }
    }
}

fn interfaces(machine: &mut Value) -> impl Iterator<Item = &mut Value> {
    machine["networkInterfaces"].as_array_mut().into_iter().flatten()
}

/// What groups act on.
pub struct Site {
    /// The time of the latest tick.
    pub now: Timestamp,
    pub catalog: Catalog,
    pub machines: IndexMap<String, Machine>,
    interfaces_made: usize,
}

impl Site {
    pub fn new(world: &World) -> Self {
        Self { now: world.now(), catalog: Catalog::new(world), machines: IndexMap::new(), interfaces_made: 0 }
    }

    /// Makes a machine from an instance template without placeholders, and gives its id.
    pub fn build(&mut self, folder: &str, zone: &str, template: &Value, power: Power, world: &mut World) -> String {
        let id = new_id("fhm", world);
        let specs = template["networkInterfaceSpecs"].list().iter().enumerate();
        let interfaces: Vec<_> = specs.map(|(index, spec)| self.interface(index, spec, zone, world)).collect();
        let disks: Vec<_> = template["secondaryDiskSpecs"].list().iter().map(|spec| disk(spec, world)).collect();
        let host = template.get("hostname").unwrap_or(&template["name"]).text();
        let fields = json!({
            "id": id, "folderId": folder, "createdAt": self.now, "zoneId": zone,
            "fqdn": format!("{host}.ru-central1.internal"),
            "bootDisk": disk(&template["bootDiskSpec"], world),
            "secondaryDisks": disks,
            "networkInterfaces": interfaces,
            "schedulingPolicy": merged(json!({}), template["schedulingPolicy"].clone()),
        });
        let mut machine = Machine { power, fields };
        machine.refit(template);
        self.machines.insert(id.clone(), machine);
        id
    }

    fn interface(&mut self, index: usize, spec: &Value, zone: &str, world: &mut World) -> Value {
        self.interfaces_made += 1;
        let (high, low) = (self.interfaces_made / 240 % 256, self.interfaces_made % 240 + 10);
        let subnet = self.catalog.subnet(spec, zone).unwrap_or(&Value::Null);
        let network = subnet["v4CidrBlocks"][0].text().strip_suffix(".0.0/16").unwrap_or("10.127");
        let v4 = spec.get("primaryV4AddressSpec").map(|v4| {
            let nat = v4.get("oneToOneNatSpec");
            let nat = nat.map(|nat| address(nat, || world.ipv4(), json!({"ipVersion": "IPV4"})));
            address(v4, || format!("{network}.{high}.{low}"), json!({"oneToOneNat": nat}))
        });
        let v6 = spec.get("primaryV6AddressSpec").map(|v6| address(v6, || world.ipv6_network() + "1", json!({})));
        sparse(json!({
            "index": index.to_string(),
            "macAddress": format!("d0:0d:00:00:{high:02x}:{low:02x}"),
            "subnetId": subnet["id"],
            "primaryV4Address": v4,
            "primaryV6Address": v6,
        }))
    }
}

fn address(spec: &Value, allocate: impl FnOnce() -> String, more: Value) -> Value {
    let address = spec["address"].as_str().map_or_else(allocate, Into::into);
    sparse(merged(json!({"address": address, "dnsRecords": spec["dnsRecordSpecs"]}), more))
}

fn disk(spec: &Value, world: &mut World) -> Value {
    let id = spec.get("diskId").cloned().unwrap_or_else(|| new_id("fhm", world).into());
    sparse(json!({
        "mode": spec["mode"],
        "deviceName": spec.get("deviceName").unwrap_or(&id),
        "autoDelete": spec["diskId"].is_null() && spec["diskSpec"]["preserveAfterInstanceDelete"] != true,
        "diskId": id,
    }))
}
