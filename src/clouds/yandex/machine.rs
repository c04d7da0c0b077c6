//! What a machine, a group's member and a group's template have in common on the wire.

use std::fmt;

use crate::clouds::prelude::*;

/// Pulumi's gigabyte, in bytes.
pub const GB: f64 = (1u64 << 30) as f64;

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hardware {
    #[serde(deserialize_with = "lenient::number")]
    memory: f64,
    #[serde(deserialize_with = "lenient::number")]
    cores: u32,
    #[serde(deserialize_with = "lenient::number")]
    core_fraction: u32,
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let share =
            if (1..100).contains(&self.core_fraction) { format!("@{}%", self.core_fraction) } else { "".into() };
        write!(f, "{}c{share}-{}gb", self.cores, self.memory / GB)
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Interface {
    #[serde(deserialize_with = "lenient::number")]
    index: u32,
    mac_address: String,
    subnet_id: String,
    primary_v4_address: Address,
    primary_v6_address: Address,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Address {
    address: String,
    one_to_one_nat: Nat,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Nat {
    address: String,
    ip_version: String,
}

impl Interface {
    /// As Pulumi's outputs have it.
    pub fn output(&self) -> Value {
        let (v4, v6, nat) =
            (&self.primary_v4_address, &self.primary_v6_address, &self.primary_v4_address.one_to_one_nat);
        json!({
            "index": self.index,
            "macAddress": self.mac_address,
            "subnetId": self.subnet_id,
            "ipv4": !v4.address.is_empty(),
            "ipAddress": v4.address,
            "ipv6": !v6.address.is_empty(),
            "ipv6Address": v6.address,
            "nat": !nat.ip_version.is_empty(),
            "natIpAddress": nat.address,
            "natIpVersion": nat.ip_version,
        })
    }
}

/// The public ones first.
pub fn addresses(interfaces: &[Interface]) -> impl Iterator<Item = &String> {
    let public = interfaces.iter().map(|interface| &interface.primary_v4_address.one_to_one_nat.address);
    public.chain(interfaces.iter().flat_map(|it| [&it.primary_v4_address.address, &it.primary_v6_address.address]))
}
