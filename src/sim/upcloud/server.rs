//! A server, and the calls that read, edit and delete it.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::UpCloud;
use super::catalog::{Plan, Zone};
use super::labels::Labels;
use super::network::Interface;
use super::power::State;
use super::wire::{YesNo, body, check_title, error, list, locate, new_uuid, no_route, one};
use crate::sim::json::{assign, merged};
use crate::sim::{Agenda, Answer, Reply, Request, World};

pub struct Server {
    pub uuid: String,
    pub title: String,
    pub hostname: String,
    pub zone: &'static Zone,
    pub size: Size,
    pub labels: Labels,
    pub tags: Vec<&'static str>,
    pub group: Option<String>,
    pub interfaces: Vec<Interface>,
    pub metadata: YesNo,
    pub remote_access_enabled: YesNo,
    pub created: Timestamp,
    pub state: State,
    /// The states that it is about to pass through.
    pub upcoming: Agenda<State>,
    /// None while it is stopped.
    pub host: Option<u64>,
    remote_access_password: String,
}

pub enum Size {
    Plan(&'static Plan),
    Custom { cores: u32, memory_mib: u32 },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ServerPatch {
    title: Option<String>,
    hostname: Option<String>,
    labels: Option<Labels>,
    metadata: Option<YesNo>,
    remote_access_enabled: Option<YesNo>,
}

impl Server {
    pub fn new(title: String, hostname: String, zone: &'static Zone, size: Size, world: &mut World) -> Self {
        Self {
            uuid: new_uuid("00", world),
            title,
            hostname,
            zone,
            size,
            labels: Labels::default(),
            tags: Vec::new(),
            group: None,
            interfaces: Vec::new(),
            metadata: YesNo::No,
            remote_access_enabled: YesNo::No,
            created: world.now(),
            state: State::Stopped,
            upcoming: Agenda::new(),
            host: None,
            remote_access_password: world.hex(8),
        }
    }

    pub fn is_in(&self, group: &str) -> bool {
        self.group.as_deref() == Some(group)
    }

    pub fn shares_host_with(&self, other: &Self) -> bool {
        self.uuid != other.uuid && self.host.is_some() && self.host == other.host
    }

    fn update(&mut self, patch: ServerPatch) -> Answer<()> {
        let title = patch.title.unwrap_or_else(|| self.title.clone());
        let hostname = patch.hostname.unwrap_or_else(|| self.hostname.clone());
        check_names(&title, &hostname)?;
        if let Some(labels) = patch.labels {
            labels.check()?;
            self.labels.replace(labels);
        }
        (self.title, self.hostname) = (title, hostname);
        assign(&mut self.metadata, patch.metadata);
        assign(&mut self.remote_access_enabled, patch.remote_access_enabled);
        Ok(())
    }

    fn summary(&self) -> Value {
        let (plan, cores, memory_mib) = match self.size {
            Size::Plan(plan) => (plan.name(), plan.cores, plan.memory_mib),
            Size::Custom { cores, memory_mib } => ("custom".into(), cores, memory_mib),
        };
        let mut server = json!({
            "core_number": cores.to_string(),
            "created": self.created.as_second(),
            "hostname": self.hostname,
            "labels": self.labels,
            "license": 0,
            "memory_amount": memory_mib.to_string(),
            "plan": plan,
            "plan_ipv4_bytes": "0",
            "plan_ipv6_bytes": "0",
            "server_group": self.group,
            "simple_backup": "no",
            "state": self.state.word(),
            "tags": {"tag": self.tags},
            "title": self.title,
            "uuid": self.uuid,
            "zone": self.zone.id,
        });
        if let Some(host) = self.host {
            server["host"] = json!(host);
        }
        server
    }
}

impl UpCloud {
    pub(super) fn route_servers(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        match (request.method.as_str(), path) {
            ("GET", []) => self.list_servers(request),
            ("POST", []) => self.create_server(body(request, "server")?, world),
            (method, [uuid, rest @ ..]) => {
                let index = self.server_index(uuid)?;
                let server = &mut self.servers[index];
                match (method, rest) {
                    ("GET", []) => {}
                    ("PUT", []) => server.update(body(request, "server")?)?,
                    ("POST", ["stop"]) => server.stop(body(request, "stop_server")?, world)?,
                    ("POST", ["restart"]) => server.restart(body(request, "restart_server")?, world)?,
                    ("POST", ["start"]) => return self.start_server(index, request, world),
                    ("DELETE", []) => return self.delete_server(index, request),
                    _ => return Err(no_route()),
                }
                Ok(one(if method == "PUT" { 202 } else { 200 }, "server", self.details(&self.servers[index])))
            }
            _ => Err(no_route()),
        }
    }

    pub(super) fn server_index(&self, uuid: &str) -> Answer<usize> {
        locate("server", uuid, self.servers.iter().map(|server| &server.uuid))
    }

    fn list_servers(&self, request: &Request) -> Answer {
        let number = |name: &str, default: usize| {
            let number = request.query(name).map_or(Ok(default), str::parse);
            number.map_err(|_| error(400, "INVALID_QUERY", format!("The parameter {name} must be a number.")))
        };
        let wanted = self.servers.iter().filter(|server| server.labels.matches(request));
        let page = wanted.skip(number("offset", 0)?).take(number("limit", usize::MAX)?);
        Ok(list("servers", "server", page.map(Server::summary)))
    }

    fn delete_server(&mut self, index: usize, request: &Request) -> Answer {
        self.servers[index].require(State::Stopped)?;
        let server = self.servers.remove(index);
        if matches!(request.query("storages"), Some("1" | "true")) {
            self.storages.retain(|storage| !storage.is_on(&server.uuid));
        }
        for storage in self.storages.iter_mut().filter(|storage| storage.is_on(&server.uuid)) {
            storage.server = None;
        }
        Ok(Reply::empty(204))
    }

    pub(super) fn details(&self, server: &Server) -> Value {
        let addresses: Value = server.interfaces.iter().map(Interface::address_json).collect();
        let interfaces: Value = server.interfaces.iter().zip(1..).map(|(card, index)| card.to_json(index)).collect();
        let disks = self.storages.iter().filter(|storage| storage.is_on(&server.uuid));
        let disks: Value = disks.enumerate().map(|(slot, disk)| disk.device_json(slot)).collect();

        let details = json!({
            "boot_order": "disk",
            "firewall": "off",
            "ip_addresses": {"ip_address": addresses},
            "metadata": server.metadata,
            "networking": {"interfaces": {"interface": interfaces}},
            "nic_model": "virtio",
            "remote_access_enabled": server.remote_access_enabled,
            "remote_access_password": server.remote_access_password,
            "remote_access_type": "vnc",
            "storage_devices": {"storage_device": disks},
            "timezone": "UTC",
            "video_model": "cirrus",
        });
        merged(server.summary(), details)
    }
}

pub fn check_names(title: &str, hostname: &str) -> Answer<()> {
    let valid_part =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if hostname.len() > 128 || !hostname.split('.').all(valid_part) {
        return Err(error(400, "HOSTNAME_INVALID", "The hostname is not a valid domain name."));
    }
    check_title(title, "SERVER_TITLE_INVALID")
}
