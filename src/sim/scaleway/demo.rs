//! A small company's fleet. It is built by replaying API calls in the past, so it obeys every rule of the cloud.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::id::Id;
use super::server_types::ServerType;
use super::servers::{Action, Server, State};
use super::wire::GB;
use super::zone::Zone;
use super::{Cloud, HOME_ZONE, Scaleway};
use crate::sim::json::merged;
use crate::sim::{Request, World};

const CI_SHIFT_SECONDS: f64 = 25.0;

pub fn fill(cloud: &mut Scaleway, world: &mut World) {
    let project = cloud.organization.production;
    let mut past = History { cloud, world, zone: HOME_ZONE, project };
    past.build_legacy();
    past.build_shop();
    past.build_back_office();
}

struct History<'a> {
    cloud: &'a mut Scaleway,
    world: &'a mut World,
    zone: &'static str,
    project: Id,
}

impl History<'_> {
    fn build_legacy(&mut self) {
        self.go(HOME_ZONE, 1100);
        let root = json!({"0": {"volume_type": "l_ssd", "size": 40 * GB}});
        let fields = json!({"image": "ubuntu_focal", "volumes": root, "public_ips": [self.ip("routed_ipv4")]});
        let legacy = self.running("legacy-1", "DEV1-M", &["legacy"], fields);
        self.edit(legacy).kind = ServerType::named("START1-M").expect("the catalog has this type");
    }

    fn build_shop(&mut self) {
        self.go(HOME_ZONE, 420);
        let backend = json!({"name": "backend", "project_id": self.project, "subnets": ["10.10.0.0/22"]});
        let backend = self.post("/vpc/v2/regions/fr-par/private-networks", backend);
        let internal =
            self.security_group("internal", &[(22, "10.10.0.0/22"), (5432, "10.10.0.0/22"), (8080, "10.10.0.0/22")]);
        let data = self.block_volume("db-1-data", 200, 15000);
        let volumes = json!({"1": {"id": data, "volume_type": "sbs_volume"}});
        let fields =
            json!({"image": "debian_bookworm", "volumes": volumes, "security_group": internal, "protected": true});
        let database = self.running("db-1", "PRO2-S", &["db", "prod"], fields);
        self.join(database, backend);

        let public = self.security_group("web", &[(80, "0.0.0.0/0"), (443, "0.0.0.0/0"), (22, "10.10.0.0/22")]);
        for (name, days) in [("web-1", 400), ("web-2", 399), ("web-3", 210)] {
            self.go(HOME_ZONE, days);
            let ips = [self.ip("routed_ipv4"), self.ip("routed_ipv6")];
            let web =
                self.running(name, "PRO2-XXS", &["web", "prod"], json!({"public_ips": ips, "security_group": public}));
            self.join(web, backend);
        }

        self.go(HOME_ZONE, 180);
        let spread = self.create("placement_groups", json!({"name": "api-spread", "policy_mode": "enforced"}));
        for name in ["api-1", "api-2"] {
            let fields = json!({"placement_group": spread, "security_group": internal});
            let api = self.running(name, "PRO2-XS", &["api", "prod"], fields);
            self.join(api, backend);
        }

        self.go(HOME_ZONE, 95);
        self.stopped("batch-1", "DEV1-S", &["batch"], json!({"image": "ubuntu_jammy"}));
        self.block_volume("old-uploads", 100, 5000);
        self.ip("routed_ipv4");
        for (name, days) in [("db-1-monthly", 30), ("db-1-weekly", 6)] {
            self.go(HOME_ZONE, days);
            self.block("snapshots", json!({"name": name, "volume_id": data}));
        }
    }

    fn build_back_office(&mut self) {
        self.go("fr-par-2", 150);
        let standby = self.running("standby-1", "DEV1-L", &["dr"], json!({}));
        self.act(standby, json!({"action": "stop_in_place"}));
        self.go("fr-par-2", 60);
        let runner =
            self.running("ci-runner-1", "GP1-XS", &["ci"], json!({"image": "docker", "dynamic_ip_required": true}));

        self.go("nl-ams-1", 300);
        let ssh = self.security_group("ssh-only", &[(22, "0.0.0.0/0")]);
        let root = json!({"0": {"volume_type": "l_ssd", "size": 20 * GB}});
        let fields = json!({"volumes": root, "public_ips": [self.ip("routed_ipv4")], "security_group": ssh});
        let bastion = self.running("bastion-1", "DEV1-S", &["ops"], fields);
        self.act(bastion, json!({"action": "backup", "name": "bastion-base"}));
        self.go("nl-ams-1", 45);
        let metrics = self.running("metrics-1", "COPARM1-2C-8G", &["ops", "prod"], json!({"image": "debian_trixie"}));
        self.edit(metrics).maintenance = Some(self.world.days_ago(-5));

        self.go("nl-ams-1", 12);
        self.project = self.cloud.organization.staging;
        self.running("staging-1", "PLAY2-NANO", &["web", "staging"], json!({"dynamic_ip_required": true}));

        if !self.world.still {
            work_in_shifts(&mut self.cloud.zones["fr-par-2"], runner, self.world);
        }
    }

    fn go(&mut self, zone: &'static str, days_ago: i64) {
        self.zone = zone;
        let then = self.world.days_ago(days_ago);
        self.cloud.zones[zone].set_clock(then);
        self.cloud.regions[self.cloud.zones[zone].region()].clock = then;
    }

    /// Makes a call, lets its work finish, and gives the id in its reply.
    fn post(&mut self, path: &str, body: Value) -> Id {
        let head = axum::http::Request::post(path).header("x-auth-token", &self.cloud.secret);
        let (head, ()) = head.body(()).expect("the demo's paths are valid").into_parts();
        let (Ok(reply) | Err(reply)) = self.cloud.answer(&Request::new(head, body.to_string().into()), self.world);
        self.cloud.zones[self.zone].complete_changes(Timestamp::MAX, self.world);
        let text = String::from_utf8_lossy(&reply.body);
        let id = text.split_once(r#""id":""#).and_then(|(_, rest)| rest.get(..36)?.parse().ok());
        id.unwrap_or_else(|| panic!("the demo's POST {path} was refused: {text}"))
    }

    fn instance(&mut self, path: &str, body: Value) -> Id {
        self.post(&format!("/instance/v1/zones/{}/{path}", self.zone), body)
    }

    fn create(&mut self, kind: &str, mut body: Value) -> Id {
        body["project"] = json!(self.project);
        self.instance(kind, body)
    }

    fn block(&mut self, kind: &str, mut body: Value) -> Id {
        body["project_id"] = json!(self.project);
        self.post(&format!("/block/v1/zones/{}/{kind}", self.zone), body)
    }

    fn block_volume(&mut self, name: &str, size_gb: u64, iops: u32) -> Id {
        self.block("volumes", json!({"name": name, "perf_iops": iops, "from_empty": {"size": size_gb * GB}}))
    }

    fn ip(&mut self, family: &str) -> Id {
        self.create("ips", json!({"type": family}))
    }

    fn security_group(&mut self, name: &str, open: &[(u16, &str)]) -> Id {
        let group = self.create("security_groups", json!({"name": name, "inbound_default_policy": "drop"}));
        for (port, range) in open {
            let rule = json!({
                "action": "accept", "direction": "inbound", "protocol": "TCP",
                "ip_range": range, "dest_port_from": port,
            });
            self.instance(&format!("security_groups/{group}/rules"), rule);
        }
        group
    }

    fn stopped(&mut self, name: &str, kind: &str, tags: &[&str], fields: Value) -> Id {
        let usual = json!({
            "name": name, "commercial_type": kind, "tags": tags, "image": "ubuntu_noble", "dynamic_ip_required": false,
        });
        self.create("servers", merged(usual, fields))
    }

    fn running(&mut self, name: &str, kind: &str, tags: &[&str], fields: Value) -> Id {
        let server = self.stopped(name, kind, tags, fields);
        self.act(server, json!({"action": "poweron"}));
        server
    }

    fn act(&mut self, server: Id, order: Value) {
        self.instance(&format!("servers/{server}/action"), order);
    }

    fn join(&mut self, server: Id, network: Id) {
        self.instance(&format!("servers/{server}/private_nics"), json!({"private_network_id": network}));
    }

    /// For what no call can bring about.
    fn edit(&mut self, server: Id) -> &mut Server {
        self.cloud.zones[self.zone].servers.edit(server)
    }
}

/// Stops and starts a server in turn, for as long as it exists.
fn work_in_shifts(zone: &mut Zone, id: Id, world: &World) {
    zone.at(world.after(CI_SHIFT_SECONDS), move |zone, world| {
        let Ok(server) = zone.servers.get(id) else { return };
        let action = if server.state == State::Running { Action::Poweroff } else { Action::Poweron };
        if zone.allowed_actions(server).contains(&action) {
            zone.begin(id, action, world);
        }
        work_in_shifts(zone, id, world);
    });
}
