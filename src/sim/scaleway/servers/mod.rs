//! Servers, and the calls on them.

mod create;
mod disks;
mod power;
mod render;
mod store;
mod update;

use std::cell::OnceCell;
use std::collections::BTreeMap;

use bytes::Bytes;
use disks::Slot;
use jiff::Timestamp;
pub use power::{Action, State};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
pub use store::Servers;

use super::id::Id;
use super::ips::Ip;
use super::listing::{Dialect, is_true};
use super::refusal;
use super::server_types::ServerType;
use super::table::{Meta, resource};
use super::wire::{body, no_content, object, reply};
use super::zone::Zone;
use crate::sim::{Answer, Reply, Request, World};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum BootType {
    Local,
    Rescue,
}

pub struct Server {
    pub meta: Meta,
    pub kind: &'static ServerType,
    pub state: State,
    pub image: Option<Id>,
    pub volumes: BTreeMap<u8, Slot>,
    pub ips: Vec<Id>,
    pub dynamic_ip_required: bool,
    pub dynamic_ip: Option<Box<Ip>>,
    pub nics: Vec<Id>,
    pub security_group: Id,
    pub placement_group: Option<Id>,
    pub maintenance: Option<Timestamp>,
    boot_type: BootType,
    protected: bool,
    admin_key: Option<String>,
    user_data: BTreeMap<String, Bytes>,
    json: OnceCell<Box<RawValue>>,
}
resource!(Server);

impl Server {
    pub fn new(meta: Meta, kind: &'static ServerType, image: Option<Id>, security_group: Id) -> Self {
        Self {
            meta,
            kind,
            state: State::Stopped,
            image,
            volumes: BTreeMap::new(),
            ips: Vec::new(),
            dynamic_ip_required: true,
            dynamic_ip: None,
            nics: Vec::new(),
            security_group,
            placement_group: None,
            maintenance: None,
            boot_type: BootType::Local,
            protected: false,
            admin_key: None,
            user_data: BTreeMap::new(),
            json: OnceCell::new(),
        }
    }

    fn answer_user_data(&mut self, request: &Request, path: &[&str]) -> Answer {
        let missing = || Reply::typed(404, "text/plain", "");
        match (request.method.as_str(), path) {
            ("GET", []) => reply(200, object! { user_data: self.user_data.keys().collect::<Vec<_>>() }),
            ("GET", [key]) => {
                let value = self.user_data.get(*key).ok_or_else(missing)?;
                Ok(Reply::typed(200, "text/plain", value.clone()))
            }
            ("PATCH", [key]) => {
                let is_text = request.header("content-type").is_some_and(|kind| kind.starts_with("text/plain"));
                refusal::rule(is_text, "Content-Type must be text/plain")?;
                self.user_data.insert(key.to_string(), request.body.clone());
                no_content()
            }
            ("DELETE", [key]) => {
                self.user_data.remove(*key).ok_or_else(missing)?;
                no_content()
            }
            _ => Err(refusal::no_route()),
        }
    }
}

impl Zone {
    pub fn answer_servers(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        let Some((id, path)) = path.split_first() else {
            return match request.method.as_str() {
                "GET" => self.list_servers(request),
                "POST" => self.create_server(body(request)?, world).and_then(|id| self.reply_server(201, id)),
                _ => Err(refusal::no_route()),
            };
        };
        let id = self.servers.find(id)?;
        match (request.method.as_str(), path) {
            ("GET", []) => {}
            ("PATCH", []) => self.patch_server(id, body(request)?, world)?,
            ("POST", ["attach-volume"]) => self.attach_volume(id, body(request)?, world)?,
            ("POST", ["detach-volume"]) => self.detach_volume(id, body(request)?, world)?,
            ("DELETE", []) => return self.delete_server(id, world),
            ("POST", ["action"]) => return self.act(id, body(request)?, world),
            ("GET", ["action"]) => return reply(200, object! { actions: self.allowed_actions(&self.servers[id]) }),
            ("GET", ["compatible-types"]) => {
                let server = &self.servers[id];
                let others = self.server_types().filter(|kind| kind.name != server.kind.name && !kind.end_of_service());
                let fitting = others.filter(|kind| self.check_move_to(kind, server).is_ok()).map(|kind| &kind.name);
                return reply(200, object! { compatible_types: fitting.collect::<Vec<_>>() });
            }
            (_, ["user_data", rest @ ..]) => return self.servers.edit(id).answer_user_data(request, rest),
            _ => return Err(refusal::no_route()),
        }
        self.reply_server(200, id)
    }

    fn reply_server(&self, status: u16, id: Id) -> Answer {
        reply(status, object! { server: self.server_json(&self.servers[id]) })
    }

    fn list_servers(&mut self, request: &Request) -> Answer {
        let order = request.query("order").unwrap_or("creation_date_desc");
        let Some((date @ ("creation" | "modification"), direction @ ("asc" | "desc"))) = order.split_once("_date_")
        else {
            return Err(refusal::invalid("order", "constraint", "not a valid value"));
        };
        let (by_change, descending) = (date == "modification", direction == "desc");
        if by_change {
            self.servers.close_gaps();
        }
        let servers = &self.servers;
        let is_on = |server: &Server, networks: &str| {
            networks.split(',').any(|network| server.nics.iter().any(|nic| self.nics[*nic].network.is(network)))
        };
        servers
            .list(request, Dialect::Instance)?
            .ordered(descending, move |place| if by_change { servers.nth_changed(place) } else { &servers.rows[place] })
            .filter("state", |server, state| server.state.word() == state)
            .filter("commercial_type", |server, kind| server.kind.name == kind)
            .filter("servers", |server, ids| ids.split(',').any(|id| server.meta.id.is(id)))
            .filter("private_network", is_on)
            .filter("private_networks", is_on)
            .filter("with_ip", |server, address| self.public_ips(server).any(|ip| ip.meta.name == address))
            .filter("without_ip", |server, asked| !is_true(asked) || self.public_ips(server).next().is_none())
            .reply("servers", |server| self.server_json(server))
    }
}
