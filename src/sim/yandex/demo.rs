//! The demo's groups and machines, and what happens to them unasked.

use serde_json::{Value, json};

use super::Yandex;
use super::catalog::{Folder, GIB, PRODUCTION, STAGING, UBUNTU, ZONES};
use super::group::{Group, State};
use super::machine::Power;
use super::proto::Read;
use crate::sim::World;
use crate::sim::json::merged;

/// The sizes that `api`'s autoscaler asks for, in turn.
const LOAD: [usize; 8] = [5, 6, 4, 3, 5, 7, 6, 3];
const TICKS_BETWEEN_LOADS: usize = 40;
const TICKS_BETWEEN_RELEASES: usize = 180;

impl Yandex {
    pub(super) fn populate(&mut self, world: &mut World) {
        let api = json!({
            "description": "Public API, scaled by CPU load",
            "scalePolicy": {"autoScale": {
                "initialSize": "3", "minZoneSize": "1", "maxSize": "8", "autoScaleType": "REGIONAL",
                "measurementDuration": "60s", "warmupDuration": "30s", "stabilizationDuration": "120s",
                "cpuUtilizationRule": {"utilizationTarget": 70.0},
            }},
            "loadBalancerSpec": {"targetGroupSpec": {"name": "api-targets"}},
            "healthChecksSpec": {"healthCheckSpecs": [
                {"interval": "5s", "timeout": "2s", "tcpOptions": {"port": "8443"}},
            ]},
        });
        let frontend = json!({
            "description": "Web front end",
            "instanceTemplate": template(&PRODUCTION, "frontend-{instance.index}", 2, true),
            "deployPolicy": {"maxUnavailable": "1", "startupDuration": "10s", "strategy": "PROACTIVE"},
            "applicationLoadBalancerSpec": {"targetGroupSpec": {"name": "frontend-targets"}},
            "healthChecksSpec": {"healthCheckSpecs": [{"httpOptions": {"port": "80", "path": "/healthz"}}]},
        });
        let ingest = json!({"description": "Event ingestion", "deletionProtection": true});
        let reports = json!({"description": "Month-end reports"});
        self.settle(group(&PRODUCTION, "api", 3, api), State::Active, 210, world);
        self.settle(group(&PRODUCTION, "frontend", 4, frontend), State::Active, 180, world);
        self.settle(group(&PRODUCTION, "ingest", 2, ingest), State::Active, 95, world);
        self.settle(group(&PRODUCTION, "reports", 2, reports), State::Stopping, 40, world);
        self.settle(group(&STAGING, "preview", 1, json!({})), State::Active, 12, world);

        for (name, public, days) in [("bastion", true, 320), ("ci-runner", false, 60)] {
            self.site.now = world.days_ago(days);
            self.site.build(&PRODUCTION.id(), ZONES[0], &template(&PRODUCTION, name, 1, public), Power::Running, world);
        }
        self.site.now = world.now();
    }

    /// Adds a group that was made, and sent into `state`, some days ago.
    fn settle(&mut self, spec: Value, state: State, days: i64, world: &mut World) {
        self.site.now = world.days_ago(days);
        let mut group = Group::new(spec, self.site.now, world);
        while matches!(group.state, State::Starting | State::Stopping) {
            self.site.now += jiff::SignedDuration::from_secs(5);
            group.tick(&mut self.site, world);
            if group.state == State::Active && state != State::Active {
                group.enter(state, self.site.now);
            }
        }
        self.groups.insert(group.id().into(), group);
    }

    /// Load comes and goes on `api`, and `frontend` gets a release.
    pub(super) fn stir(&mut self) {
        let (ticks, now) = (self.ticks, self.site.now);
        for group in self.groups.values_mut().filter(|group| group.state == State::Active && group.converged()) {
            match group.spec["name"].text() {
                "api" if ticks % TICKS_BETWEEN_LOADS == 4 => {
                    group.aim_at(group.policy.allowed_size(LOAD[ticks / TICKS_BETWEEN_LOADS % LOAD.len()]), now);
                }
                "frontend" if ticks % TICKS_BETWEEN_RELEASES == 10 => {
                    let mut spec = group.spec.clone();
                    let release = format!("1.{}", ticks / TICKS_BETWEEN_RELEASES + 1);
                    spec["instanceTemplate"]["metadata"]["release"] = release.into();
                    group.update(spec, now);
                }
                _ => {}
            }
        }
    }
}

fn group(folder: &Folder, name: &str, size: usize, particulars: Value) -> Value {
    let zones = &ZONES[..size.min(2)];
    let common = json!({
        "folderId": folder.id(),
        "name": name,
        "labels": {"env": folder.name, "service": name},
        "instanceTemplate": template(folder, &format!("{name}-{{instance.index}}"), zones.len(), false),
        "scalePolicy": {"fixedScale": {"size": size.to_string()}},
        "deployPolicy": {"maxUnavailable": "1", "maxExpansion": "1", "strategy": "PROACTIVE"},
        "allocationPolicy": {"zones": zones.iter().map(|zone| json!({"zoneId": zone})).collect::<Value>()},
        "serviceAccountId": folder.manager(),
    });
    merged(common, particulars)
}

fn template(folder: &Folder, name: &str, zones: usize, public: bool) -> Value {
    json!({
        "name": name,
        "labels": {"env": folder.name},
        "platformId": "standard-v3",
        "resourcesSpec": {"memory": (4 * GIB).to_string(), "cores": "2", "coreFraction": "100"},
        "metadata": {
            "ssh-keys": "ubuntu:ssh-ed25519 AAAA-demo-key ops",
            "user-data": "#cloud-config\npackages: [nginx]\n",
        },
        "bootDiskSpec": {
            "mode": "READ_WRITE",
            "diskSpec": {"typeId": "network-ssd", "size": (20 * GIB).to_string(), "imageId": UBUNTU},
        },
        "networkInterfaceSpecs": [{
            "networkId": folder.network(),
            "subnetIds": (0..zones).map(|zone| folder.subnet(zone)).collect::<Value>(),
            "primaryV4AddressSpec": if public { json!({"oneToOneNatSpec": {"ipVersion": "IPV4"}}) } else { json!({}) },
            "securityGroupIds": [folder.security_group()],
        }],
        "networkSettings": {"type": "STANDARD"},
    })
}
