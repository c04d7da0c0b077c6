//! What a group's specification asks of the reconciler.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::proto::Read;
use crate::sim::json::without;

/// What brings an instance up to date, mildest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    LiveUpdate,
    Restart,
    Recreate,
}

pub struct Policy {
    pub zones: Vec<String>,
    pub autoscaled: bool,
    /// A single size unless autoscaled.
    pub sizes: RangeInclusive<usize>,
    pub initial_size: usize,
    pub max_unavailable: usize,
    pub max_expansion: usize,
    pub max_creating: usize,
    pub max_deleting: usize,
    pub opportunistic: bool,
    pub awaits_startup: bool,
    pub checks_health: bool,
    pub balanced: bool,
    minimal_action: Action,
}

impl Policy {
    pub fn of(spec: &Value) -> Self {
        let (scale, deploy) = (&spec["scalePolicy"], &spec["deployPolicy"]);
        let zones = spec["allocationPolicy"]["zones"].list();
        let limit = |field: &Value| if field.is_null() { 100 } else { field.number() };
        let (sizes, initial_size) = if let Some(auto) = scale.get("autoScale") {
            (auto["minZoneSize"].number() * zones.len()..=limit(&auto["maxSize"]), auto["initialSize"].number())
        } else {
            let size = scale["fixedScale"]["size"].number();
            (size..=size, size)
        };
        Self {
            zones: zones.iter().map(|zone| zone["zoneId"].text().into()).collect(),
            autoscaled: scale.get("autoScale").is_some(),
            sizes,
            initial_size,
            max_unavailable: deploy["maxUnavailable"].number(),
            max_expansion: deploy["maxExpansion"].number(),
            max_creating: limit(&deploy["maxCreating"]),
            max_deleting: limit(&deploy["maxDeleting"]),
            opportunistic: deploy["strategy"] == "OPPORTUNISTIC",
            awaits_startup: deploy["startupDuration"].seconds() > Some(0.0),
            checks_health: spec.get("healthChecksSpec").is_some(),
            balanced: spec.get("loadBalancerSpec").or(spec.get("applicationLoadBalancerSpec")).is_some(),
            minimal_action: match deploy["minimalAction"].text() {
                "RESTART" => Action::Restart,
                "RECREATE" => Action::Recreate,
                _ => Action::LiveUpdate,
            },
        }
    }

    pub fn allowed_size(&self, size: usize) -> usize {
        size.max(*self.sizes.start()).min(*self.sizes.end())
    }

    /// What takes an instance from one template to another.
    pub fn action(&self, built: &Value, wanted: &Value) -> Option<Action> {
        let differs = |pointers: &[&str]| pointers.iter().any(|field| built.pointer(field) != wanted.pointer(field));
        let wiring = |template: &Value| -> Vec<Value> {
            let interfaces = template["networkInterfaceSpecs"].list().iter();
            interfaces.map(|interface| without(interface.clone(), "securityGroupIds")).collect()
        };
        let action = if built == wanted {
            return None;
        } else if wiring(built) != wiring(wanted) || differs(&RECREATES) {
            Action::Recreate
        } else if differs(&RESTARTS) {
            Action::Restart
        } else {
            Action::LiveUpdate
        };
        Some(action.max(self.minimal_action))
    }
}

// Yandex documents no effect for `hostname`, nor for the last three that restart.
const RECREATES: [&str; 3] = ["/secondaryDiskSpecs", "/schedulingPolicy/preemptible", "/hostname"];
const RESTARTS: [&str; 7] = [
    "/platformId",
    "/resourcesSpec",
    "/metadata",
    "/bootDiskSpec",
    "/placementPolicy",
    "/networkSettings",
    "/filesystemSpecs",
];
