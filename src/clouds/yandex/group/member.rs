//! A group's managed instances.

use crate::clouds::prelude::*;
use crate::clouds::yandex::machine::Interface;
use crate::clouds::yandex::{Yandex, all};

/// Each stage of coming up or going takes a few minutes at most.
const STUCK_AFTER_SECONDS: i64 = 15 * 60;

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Managed {
    /// What the group's own calls take.
    pub id: String,
    /// The machine's id, once there is a machine.
    pub instance_id: String,
    pub name: String,
    pub status: String,
    status_message: String,
    #[serde(deserialize_with = "lenient::time")]
    status_changed_at: Option<Timestamp>,
    fqdn: String,
    zone_id: String,
    network_interfaces: Vec<Interface>,
}

impl Managed {
    pub async fn all(api: &Api<Yandex>, group: &str) -> Result<Vec<Self>> {
        let list = api.compute.get(&["instanceGroups", group, "instances"]);
        Ok(all::<Self>(api, list, "instances").await?.read.into_iter().filter(|it| it.status != "DELETED").collect())
    }

    pub fn goes_by(&self, name: &str) -> bool {
        !name.is_empty() && [&self.name, &self.id, &self.instance_id].iter().any(|known| *known == name)
    }

    pub fn health(&self) -> Health {
        match self.status.as_str() {
            "RUNNING_ACTUAL" if self.status_message.is_empty() => Health::Ok,
            "RUNNING_ACTUAL" | "RUNNING_OUTDATED" => Health::Warning,
            "STOPPED" => Health::Off,
            _ if self.stuck_for().is_some() && !self.status_message.is_empty() => Health::Error,
            _ => Health::Busy,
        }
    }

    fn is_running(&self) -> bool {
        self.status.starts_with("RUNNING_")
    }

    /// The `AWAITING_` stages last as long as the group's policies say.
    fn stuck_for(&self) -> Option<i64> {
        let resting = self.is_running() || self.status == "STOPPED" || self.status.starts_with("AWAITING_");
        let seconds = Timestamp::now().as_second() - self.status_changed_at?.as_second();
        (!resting && seconds > STUCK_AFTER_SECONDS).then_some(seconds)
    }

    /// A message alone is no trouble while it is on its way: it may only say what is awaited.
    pub fn trouble(&self) -> Option<String> {
        let Self { name, status, status_message: message, .. } = self;
        match self.stuck_for().map(text::span) {
            Some(time) if message.is_empty() => Some(format!("{name} has been {status} for {time}")),
            Some(time) => Some(format!("{name} has been {status} for {time}: {message}")),
            None => (self.is_running() && !message.is_empty()).then(|| format!("{name}: {message}")),
        }
    }

    pub fn member(&self) -> Member {
        let Self { id, name, status, .. } = self.clone();
        Member { id, name, status, health: self.health(), since: self.status_changed_at }
    }

    /// As Pulumi's outputs have it.
    pub fn output(&self) -> Value {
        json!({
            "name": self.name,
            "instanceId": self.instance_id,
            "status": self.status,
            "statusMessage": self.status_message,
            "statusChangedAt": self.status_changed_at,
            "zoneId": self.zone_id,
            "fqdn": self.fqdn,
            "networkInterfaces": Vec::from_iter(self.network_interfaces.iter().map(Interface::output)),
        })
    }
}
