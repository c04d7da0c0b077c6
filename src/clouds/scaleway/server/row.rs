//! What a table needs of a server. A list decodes nothing else of its 2.5 kB.

use compact_str::CompactString;

use super::sides::Sides;
use crate::clouds::prelude::*;

#[derive(Clone, Deserialize)]
pub struct Server {
    pub id: CompactString,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub name: CompactString,
    #[serde(default)]
    pub state: CompactString,
    #[serde(default)]
    pub commercial_type: CompactString,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub tags: Vec<CompactString>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub public_ips: Vec<PublicIp>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub private_nics: Vec<Nic>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    maintenances: Vec<Maintenance>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    end_of_service: bool,
    #[serde(default, deserialize_with = "lenient::time")]
    creation_date: Option<Timestamp>,
    #[serde(default, deserialize_with = "lenient::time")]
    pub modification_date: Option<Timestamp>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct PublicIp {
    pub id: String,
    #[serde(deserialize_with = "lenient::nullable")]
    pub address: CompactString,
    pub dynamic: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Nic {
    pub id: String,
    pub private_network_id: String,
    #[serde(deserialize_with = "lenient::nullable")]
    pub mac_address: CompactString,
    pub state: CompactString,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Maintenance {
    reason: Option<String>,
    #[serde(deserialize_with = "lenient::time")]
    start_date: Option<Timestamp>,
}

impl PublicIp {
    pub fn is_v6(&self) -> bool {
        self.address.contains(':')
    }
}

impl Maintenance {
    fn notice(&self) -> String {
        let when = self.start_date.map(|start| format!(" for {}", start.strftime("%F %R UTC"))).unwrap_or_default();
        let why = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!("maintenance is planned{when}{why}")
    }
}

impl Server {
    pub fn health(&self) -> Health {
        match self.state.as_str() {
            "running" => Health::Ok,
            "stopped" => Health::Off,
            "stopped in place" => Health::Warning,
            "starting" | "stopping" => Health::Busy,
            "locked" => Health::Error,
            _ => Health::Unknown,
        }
    }

    /// The addresses that outlive it.
    pub fn flexible_ips(&self) -> impl Iterator<Item = &PublicIp> {
        self.public_ips.iter().filter(|ip| !ip.dynamic)
    }

    pub fn resource(&self, zone: &str, sides: &Sides) -> Resource {
        let health = self.health();
        let public = |v6| self.public_ips.iter().filter(move |ip| ip.is_v6() == v6).map(|ip| &ip.address);
        let price = sides.price(&self.commercial_type);
        let standby = (health == Health::Warning).then_some("in standby, which is billed as if it ran");
        let retired = self.end_of_service.then(|| format!("{} is at its end of service", self.commercial_type));
        Resource::new(&self.id, &self.name, &self.state, health)
            .cell("type", self.commercial_type.as_str())
            .cell("zone", zone)
            .cell("age", self.creation_date)
            .addresses(public(false).chain(public(true)))
            .addresses(self.private_nics.iter().flat_map(|nic| sides.addresses(nic)))
            .tags(&self.tags)
            .cost(if health == Health::Off { price.map(|price| price.times(0)) } else { price })
            .finding("locked", (health == Health::Error).then_some("locked by Scaleway; ask its support"), None)
            .finding("standby", standby, Some("stop"))
            .finding("maintenance", self.maintenances.first().map(Maintenance::notice), None)
            .finding("end-of-service", retired, Some("edit"))
    }
}
