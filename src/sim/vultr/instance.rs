//! A virtual machine: a plain one, or the worker behind a node.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::catalog::Plan;
use super::wire::{date, error, no_route};
use crate::sim::json::assign;
use crate::sim::{Answer, Reply, Request, World};

const BOOT_SECONDS: f64 = 4.0;
const HALT_SECONDS: f64 = 2.0;
const NO_ADDRESS: &str = "0.0.0.0";

pub struct Instance {
    pub id: String,
    pub label: String,
    pub tags: Vec<String>,
    /// Empty unless it is a worker.
    pub cluster_id: String,
    pub internal_ip: String,
    pub ipv6_network: Option<String>,
    pub created: Timestamp,
    pub installed: Timestamp,
    pub power: Power,
    /// The server is locked until its last power action is done.
    switched: Timestamp,
    hostname: String,
    region: &'static str,
    plan: &'static Plan,
    main_ip: String,
    console_token: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Power {
    On,
    Off,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InstancePatch {
    label: Option<String>,
    tags: Option<Vec<String>>,
}

impl Power {
    /// Starting a running instance restarts it, so `start` and `reboot` are one.
    pub fn named(action: &str) -> Answer<Self> {
        match action {
            "start" | "reboot" => Ok(Self::On),
            "halt" => Ok(Self::Off),
            _ => Err(no_route()),
        }
    }
}

impl Instance {
    pub fn new(label: String, region: &'static str, plan: &'static Plan, world: &mut World) -> Self {
        let now = world.now();
        Self {
            id: world.uuid(),
            hostname: label.clone(),
            label,
            tags: Vec::new(),
            cluster_id: String::new(),
            internal_ip: String::new(),
            ipv6_network: None,
            created: now,
            installed: now,
            power: Power::On,
            switched: now,
            region,
            plan,
            main_ip: world.ipv4(),
            console_token: world.hex(48),
        }
    }

    pub fn is_installed(&self, world: &World) -> bool {
        self.installed <= world.now()
    }

    pub fn matches(&self, request: &Request) -> bool {
        request.query_pairs().all(|(filter, value)| match filter {
            "label" => self.label == value,
            "main_ip" => self.main_ip == value,
            "region" => self.region == value,
            "tag" => self.tags.iter().any(|tag| tag == value),
            "firewall_group_id" => value.is_empty(),
            _ => true,
        })
    }

    pub fn require_unlocked(&self, failure: &str, world: &World) -> Answer<()> {
        if self.server_status(world) == "ok" {
            return Ok(());
        }
        Err(error(500, format!("{failure}: Server is currently locked")))
    }

    pub fn switch(&mut self, power: Power, world: &World) -> Answer {
        self.require_unlocked("Unable to change the power state", world)?;
        if (self.power, power) != (Power::Off, Power::Off) {
            self.switched = world.after(if power == Power::On { BOOT_SECONDS } else { HALT_SECONDS });
            self.power = power;
        }
        Ok(Reply::empty(204))
    }

    pub fn update(&mut self, patch: InstancePatch, world: &World) -> Answer {
        assign(&mut self.label, patch.label);
        assign(&mut self.tags, patch.tags);
        Ok(Reply::json(202, json!({"instance": self.to_json(world)})))
    }

    fn server_status(&self, world: &World) -> &'static str {
        match (self.is_installed(world), self.switched <= world.now()) {
            (false, _) => "none",
            (true, false) => "locked",
            (true, true) => "ok",
        }
    }

    pub fn to_json(&self, world: &World) -> Value {
        // The old state shows until the switch is done.
        let running = if self.switched <= world.now() { self.power == Power::On } else { self.power == Power::Off };
        let network = self.main_ip.trim_end_matches(|digit: char| digit.is_ascii_digit());
        let mut instance = json!({
            "id": self.id,
            "os": "Ubuntu 24.04 LTS x64",
            "ram": self.plan.memory_gb * 1024,
            "disk": self.plan.disk_gb(),
            "main_ip": self.main_ip,
            "vcpu_count": self.plan.cores,
            "region": self.region,
            "plan": self.plan.id,
            "date_created": date(self.created),
            "status": "active",
            "allowed_bandwidth": self.plan.bandwidth_gb(),
            "netmask_v4": "255.255.255.0",
            "gateway_v4": format!("{network}1"),
            "power_status": if running { "running" } else { "stopped" },
            "server_status": self.server_status(world),
            "v6_network": self.ipv6_network.as_deref().unwrap_or(""),
            "v6_main_ip": self.ipv6_network.as_ref().map(|network| format!("{network}1")).unwrap_or_default(),
            "v6_network_size": if self.ipv6_network.is_some() { 64 } else { 0 },
            "label": self.label,
            "internal_ip": self.internal_ip,
            "kvm": format!("https://console.example.com/novnc/api.php?data={}", self.console_token),
            "hostname": self.hostname,
            "tag": "",
            "tags": self.tags,
            "os_id": 2284,
            "app_id": 0,
            "image_id": "",
            "firewall_group_id": "",
            "features": if self.ipv6_network.is_some() { json!(["ipv6"]) } else { json!([]) },
            "user_scheme": "root",
            "vpc_only": false,
            "vke_cluster_id": self.cluster_id,
        });
        if !self.is_installed(world) {
            instance["status"] = json!("pending");
            instance["disk"] = json!(0);
            instance["main_ip"] = json!(NO_ADDRESS);
            instance["gateway_v4"] = json!(NO_ADDRESS);
            instance["netmask_v4"] = json!("");
            instance["kvm"] = json!("");
        }
        instance
    }
}
