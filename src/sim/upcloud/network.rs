//! A server's network interfaces, and the account's list of addresses.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::UpCloud;
use super::wire::new_uuid;
use crate::sim::World;

/// What a server gets unless it asks for something else.
pub const USUAL_INTERFACES: [(Access, Family); 3] =
    [(Access::Utility, Family::IPv4), (Access::Public, Family::IPv6), (Access::Public, Family::IPv4)];

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Public,
    Utility,
    Private,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub enum Family {
    IPv4,
    IPv6,
}

pub struct Interface {
    access: Access,
    family: Family,
    address: String,
    mac: String,
    network: String,
}

impl Interface {
    pub fn new((access, family): (Access, Family), world: &mut World) -> Self {
        let address = match family {
            Family::IPv4 => world.ipv4(),
            Family::IPv6 => world.ipv6_network() + "1",
        };
        let mac = world.mac_address("02:00:00");
        Self { access, family, address, mac, network: new_uuid("03", world) }
    }

    pub fn address_json(&self) -> Value {
        json!({"access": self.access, "address": self.address, "family": self.family})
    }

    pub fn to_json(&self, index: usize) -> Value {
        let address = json!({
            "address": self.address,
            "dhcp_provided": "yes",
            "family": self.family,
            "floating": "no",
            "release_policy": "release",
        });
        json!({
            "bootable": "no",
            "index": index,
            "ip_addresses": {"ip_address": [address]},
            "mac": self.mac,
            "network": self.network,
            "source_ip_filtering": "yes",
            "type": self.access,
        })
    }
}

impl UpCloud {
    pub(super) fn addresses(&self) -> impl Iterator<Item = Value> {
        let attached = self.servers.iter().flat_map(|server| {
            server.interfaces.iter().map(|interface| {
                let mut address = interface.address_json();
                address["mac"] = json!(interface.mac);
                address["ptr_record"] = match interface.access {
                    Access::Public => json!(reverse_name(&interface.address)),
                    Access::Utility | Access::Private => json!(""),
                };
                address["server"] = json!(server.uuid);
                address["zone"] = json!(server.zone.id);
                address
            })
        });
        attached.chain([json!({
            "access": Access::Public,
            "address": self.floating_address,
            "family": Family::IPv4,
            "floating": "yes",
            "ptr_record": reverse_name(&self.floating_address),
            "zone": "de-fra1",
        })])
    }
}

fn reverse_name(address: &str) -> String {
    format!("{}.hosts.example.com", address.replace(['.', ':'], "-"))
}
