//! A group as its list gives it, and what its counters say about it.

use super::member::Managed;
use crate::clouds::prelude::*;
use crate::clouds::yandex::machine::Hardware;
use crate::clouds::yandex::{Yandex, in_folder};

/// The limit on any group, and what a `maxSize` of 0 stands for.
pub const LARGEST_GROUP: u32 = 100;

/// Zero values are left out of a reply, so everything but the id has a default.
#[derive(Clone, Deserialize)]
pub struct Group {
    pub id: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub status: String,
    #[serde(default)]
    labels: BTreeMap<String, String>,
    #[serde(default, rename = "createdAt", deserialize_with = "lenient::time")]
    created_at: Option<Timestamp>,
    #[serde(default, rename = "managedInstancesState")]
    pub counters: Counters,
    #[serde(default, rename = "instanceTemplate")]
    template: Template,
    #[serde(default, rename = "scalePolicy")]
    scale: Scale,
    #[serde(default, rename = "deployPolicy")]
    deploy: Deploy,
    #[serde(default, rename = "allocationPolicy")]
    allocation: Allocation,
    /// From a list of their own, where it was read.
    #[serde(skip)]
    pub members: Vec<Managed>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Counters {
    #[serde(rename = "targetSize", deserialize_with = "lenient::number")]
    pub target: u32,
    #[serde(rename = "runningActualCount", deserialize_with = "lenient::number")]
    pub actual: u32,
    #[serde(rename = "runningOutdatedCount", deserialize_with = "lenient::number")]
    pub outdated: u32,
    #[serde(rename = "processingCount", deserialize_with = "lenient::number")]
    processing: u32,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Template {
    platform_id: String,
    resources_spec: Hardware,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Scale {
    auto_scale: Option<Auto>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Auto {
    #[serde(deserialize_with = "lenient::number")]
    min_zone_size: u32,
    #[serde(deserialize_with = "lenient::number")]
    max_size: u32,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Deploy {
    strategy: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Allocation {
    zones: Vec<Zone>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Zone {
    zone_id: String,
}

/// The least and most instances that an autoscaler keeps.
pub fn bounds(min_zone_size: u32, zones: usize, max_size: u32) -> (u32, u32) {
    (min_zone_size.saturating_mul(zones as u32), if max_size == 0 { LARGEST_GROUP } else { max_size })
}

impl Counters {
    fn running(self) -> u32 {
        self.actual.saturating_add(self.outdated)
    }

    fn settled(self) -> bool {
        self.actual == self.target && self.outdated == 0 && self.processing == 0
    }
}

impl Group {
    pub async fn all(api: &Api<Yandex>, folder: &str) -> Result<Items<Self>> {
        in_folder(api, &api.compute, "instanceGroups", folder).await
    }

    pub fn zones(&self) -> impl Iterator<Item = &str> {
        self.allocation.zones.iter().map(|zone| zone.zone_id.as_str())
    }

    pub fn bounds(&self) -> Option<(u32, u32)> {
        self.scale.auto_scale.as_ref().map(|auto| bounds(auto.min_zone_size, self.zones().count(), auto.max_size))
    }

    pub fn is_unsettled(&self) -> bool {
        self.status != "STOPPED" && !self.counters.settled()
    }

    fn is_paused(&self) -> bool {
        self.status == "PAUSED"
    }

    /// All run, and the outdated ones are left until they stop or fail.
    fn bides_its_time(&self) -> bool {
        let Counters { target, outdated, processing, .. } = self.counters;
        self.deploy.strategy == "OPPORTUNISTIC" && outdated > 0 && processing == 0 && self.counters.running() == target
    }

    fn at_maximum(&self) -> bool {
        self.status == "ACTIVE"
            && self.bounds().is_some_and(|(least, most)| least < most && self.counters.target >= most)
    }

    fn trouble(&self) -> Option<String> {
        self.members.iter().find_map(Managed::trouble)
    }

    /// Its status stays `ACTIVE` whatever happens to its instances.
    pub fn health(&self) -> Health {
        match self.status.as_str() {
            "STOPPED" => Health::Off,
            "PAUSED" => Health::Warning,
            "STOPPING" | "DELETING" => Health::Busy,
            _ if self.members.iter().any(|member| member.health() == Health::Error) => Health::Error,
            "ACTIVE" if self.counters.settled() => Health::Ok,
            "ACTIVE" if self.bides_its_time() => Health::Warning,
            "ACTIVE" | "STARTING" => Health::Busy,
            _ => Health::Unknown,
        }
    }

    pub fn headline(&self) -> String {
        let Counters { target, actual, outdated, processing } = self.counters;
        let ready = match outdated {
            0 => format!("{actual} of {target} ready"),
            _ => format!("{actual} of {target} up to date, {outdated} outdated"),
        };
        match (self.status.as_str(), self.trouble(), self.bounds()) {
            ("STOPPED", ..) => "stopped: nothing runs until the group is started".into(),
            ("PAUSED", ..) => format!("paused with {ready}: nothing scales, heals or rolls until it is resumed"),
            ("STOPPING" | "DELETING", ..) => {
                format!("{}: {} to go", self.status.to_lowercase(), self.counters.running().saturating_add(processing))
            }
            (_, Some(trouble), _) => format!("{ready}: {trouble}"),
            ("ACTIVE", ..) if self.bides_its_time() => {
                format!("{ready}: the strategy is opportunistic, so each waits until it stops or fails")
            }
            ("ACTIVE", ..) if outdated > 0 => format!("rolling: {ready}"),
            ("ACTIVE", ..) if actual < target => format!("coming up: {ready}"),
            ("ACTIVE", ..) if !self.counters.settled() => {
                format!(
                    "going down to {target}: {} leaving",
                    count((actual - target).saturating_add(processing), "instance")
                )
            }
            ("ACTIVE", ..) if self.at_maximum() => {
                format!("settled at {target}, its maximum: the autoscaler can add no more")
            }
            ("ACTIVE", _, Some((least, most))) => format!("settled at {target}; autoscaled from {least} to {most}"),
            ("ACTIVE", _, None) => format!("settled at {target}; its size is fixed"),
            (status, ..) => format!("{}: {ready}", status.to_lowercase()),
        }
    }

    pub fn resource(&self) -> Resource {
        let Counters { target, actual, outdated, .. } = self.counters;
        let (trouble, resume) = (self.trouble(), self.is_paused().then_some("resume"));
        let held_up = match self.is_paused() {
            true => Some("the group is paused"),
            false => self.bides_its_time().then_some("the strategy is opportunistic"),
        };
        let stale =
            held_up.filter(|_| outdated > 0).map(|why| format!("{}: {why}", count(outdated, "outdated instance")));
        let running = self.counters.running();
        let short = held_up.or(trouble.as_deref()).filter(|_| running < target);
        Resource::new(&self.id, &self.name, &self.status, self.health())
            .cell("instances", Cell::Progress { ready: actual, wanted: target })
            .cell("outdated", (outdated > 0).then_some(outdated as usize))
            .cell("auto", self.bounds().map(|(least, most)| format!("auto {least}-{most}")))
            .cell("type", self.template.resources_spec.to_string())
            .cell("platform", &self.template.platform_id)
            .cell("zones", Vec::from_iter(self.zones()).join(","))
            .cell("age", self.created_at)
            .labels(&self.labels)
            .finding("short", short.map(|why| format!("short of its size, {running} of {target}: {why}")), resume)
            .finding("failing", trouble.as_ref().filter(|_| short != trouble.as_deref()), None)
            .finding("outdated", stale, resume)
            .finding("at-maximum", self.at_maximum().then(|| format!("held at its maximum of {target}")), Some("scale"))
    }
}
