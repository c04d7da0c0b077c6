//! Public addresses: flexible ones, which are resources, and the dynamic one that a server borrows while it runs.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::id::Id;
use super::listing::Dialect;
use super::refusal;
use super::servers::Server;
use super::table::{Meta, resource};
use super::wire::{body, no_content, object, reply};
use super::zone::Zone;
use crate::sim::json::{assign, nullable};
use crate::sim::{Answer, Request, World};

const MOST_IPS: usize = 5;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Family {
    #[default]
    #[serde(rename = "routed_ipv4")]
    V4,
    #[serde(rename = "routed_ipv6")]
    V6,
}

pub struct Ip {
    /// Its name is the IPv4 address, or the IPv6 network.
    pub meta: Meta,
    pub family: Family,
    pub server: Option<Id>,
    pending: bool,
    reverse: Option<String>,
}
resource!(Ip);

impl Ip {
    fn state(&self) -> &'static str {
        match self.server {
            None => "detached",
            Some(_) if self.pending => "pending",
            Some(_) => "attached",
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Create {
    project: Option<Id>,
    #[serde(default)]
    r#type: Family,
    server: Option<Id>,
    tags: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Patch {
    #[serde(default, deserialize_with = "nullable")]
    server: Option<Option<Id>>,
    #[serde(default, deserialize_with = "nullable")]
    reverse: Option<Option<String>>,
    tags: Option<Vec<String>>,
}

impl Zone {
    pub fn answer_ips(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        let (status, id) = match (request.method.as_str(), path) {
            ("GET", []) => {
                let ips = self.ips.list(request, Dialect::Instance)?;
                return ips
                    .filter("type", |ip, family| json!(ip.family) == family)
                    .reply("ips", |ip| self.render_ip(ip));
            }
            ("POST", []) => {
                let Create { project, r#type, server, tags } = body(request)?;
                let project = self.organization.project(project)?;
                self.check_room_for_ip(server, project)?;
                let ip = self.new_ip(project, r#type, tags, world);
                let id = self.ips.insert(ip);
                self.move_ip(id, server, world);
                (201, id)
            }
            ("GET", [id]) => (200, self.ips.find(id)?),
            ("PATCH", [id]) => (200, self.patch_ip(self.ips.find(id)?, body(request)?, world)?),
            ("DELETE", [id]) => {
                let id = self.ips.find(id)?;
                self.move_ip(id, None, world);
                self.ips.remove(id);
                return no_content();
            }
            _ => return Err(refusal::no_route()),
        };
        reply(status, object! { ip: self.render_ip(&self.ips[id]) })
    }

    pub fn new_ip(&mut self, project: Id, family: Family, tags: Option<Vec<String>>, world: &mut World) -> Ip {
        let address = if family == Family::V4 { world.ipv4() } else { world.ipv6_network() };
        Ip { meta: self.meta(project, Some(address), tags, world), family, server: None, pending: false, reverse: None }
    }

    fn patch_ip(&mut self, id: Id, patch: Patch, world: &mut World) -> Answer<Id> {
        if let Some(server) = patch.server.filter(|server| *server != self.ips[id].server) {
            self.check_room_for_ip(server, self.ips[id].meta.project)?;
            self.move_ip(id, server, world);
        }
        let ip = &mut self.ips[id];
        assign(&mut ip.reverse, patch.reverse);
        assign(&mut ip.meta.tags, patch.tags);
        self.servers.redraw(ip.server);
        Ok(id)
    }

    fn check_room_for_ip(&self, server: Option<Id>, project: Id) -> Answer<()> {
        let Some(server) = server else { return Ok(()) };
        let server = self.servers.get(server)?;
        refusal::constraint(server.meta.project == project, "server", "the server is in another project")?;
        refusal::constraint(server.ips.len() < MOST_IPS, "server", "a server has at most 5 flexible IPs")
    }

    /// Checks the whole set of flexible IPs that a server is to have.
    pub fn check_ips(&self, ids: &[Id], server: Option<Id>, project: Id) -> Answer<()> {
        refusal::constraint(ids.len() <= MOST_IPS, "public_ips", "a server has at most 5 flexible IPs")?;
        ids.iter().try_for_each(|id| {
            let ip = self.ips.get(*id)?;
            refusal::constraint(ip.meta.project == project, "public_ips", "the IP is in another project")?;
            refusal::constraint(ip.server.is_none() || ip.server == server, "public_ips", "the IP is already attached")
        })
    }

    pub fn set_ips(&mut self, server: Id, wanted: &[Id], world: &mut World) {
        for id in [wanted, &self.servers[server].ips].concat() {
            self.move_ip(id, wanted.contains(&id).then_some(server), world);
        }
    }

    fn move_ip(&mut self, id: Id, to: Option<Id>, world: &mut World) {
        let from = std::mem::replace(&mut self.ips[id].server, to);
        if from == to {
            return;
        }
        if let Some(server) = from {
            self.servers.edit(server).ips.retain(|other| *other != id);
            self.settle_dynamic_ip(server, world);
        }
        let Some(server) = to else { return };
        self.servers.edit(server).ips.push(id);
        self.settle_dynamic_ip(server, world);
        self.ips[id].pending = self.servers[server].state.has_host();
        self.at(world.after(1.0), move |zone, _| {
            if let Some(ip) = zone.ips.rows.get_mut(&id) {
                ip.pending = false;
                zone.servers.redraw(ip.server);
            }
        });
    }

    /// Lends or takes back the dynamic address, which stands in for a flexible IPv4 while the server has a host.
    pub fn settle_dynamic_ip(&mut self, id: Id, world: &mut World) {
        let server = &self.servers[id];
        let has_flexible = server.ips.iter().any(|ip| self.ips[*ip].family == Family::V4);
        let is_due = server.dynamic_ip_required && server.state.has_host() && !has_flexible;
        if is_due != server.dynamic_ip.is_some() {
            let project = server.meta.project;
            let lent =
                is_due.then(|| Box::new(Ip { server: Some(id), ..self.new_ip(project, Family::V4, None, world) }));
            self.servers.edit(id).dynamic_ip = lent;
        }
    }

    fn render_ip(&self, ip: &Ip) -> impl Serialize {
        let Ip { meta, family, .. } = ip;
        object! {
            id: meta.id, address: (*family == Family::V4).then_some(&meta.name),
            prefix: (*family == Family::V6).then(|| format!("{}/64", meta.name)), reverse: &ip.reverse,
            server: ip.server.map(|server| self.servers[server].meta.summary()), organization: self.organization.id,
            project: meta.project, zone: self.name, r#type: family, state: ip.state(), tags: &meta.tags,
            ipam_id: meta.id.part(1),
        }
    }

    pub fn public_ips<'a>(&'a self, server: &'a Server) -> impl Iterator<Item = &'a Ip> {
        server.ips.iter().map(|id| &self.ips[*id]).chain(server.dynamic_ip.as_deref())
    }

    pub fn render_public_ips<'a>(&'a self, server: &'a Server) -> Vec<impl Serialize> {
        self.public_ips(server)
            .map(|ip| {
                let is_dynamic = !server.ips.contains(&ip.meta.id);
                let by_family = |v4: &'a str, v6: &'a str| if ip.family == Family::V4 { v4 } else { v6 };
                object! {
                    id: ip.meta.id, address: ip.meta.name.clone() + by_family("", "1"), dynamic: is_dynamic,
                    gateway: by_family(&self.gateway, "fe80::1"), netmask: by_family("32", "64"),
                    family: by_family("inet", "inet6"), provisioning_mode: by_family("dhcp", "slaac"),
                    tags: &ip.meta.tags, state: ip.state(), ipam_id: ip.meta.id.part(1),
                }
            })
            .collect()
    }
}
