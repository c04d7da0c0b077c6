//! UpCloud: server groups, servers on a few hosts per zone, their storages and addresses, and the catalogue.

mod catalog;
mod create;
mod demo;
mod group;
mod labels;
mod network;
mod power;
mod server;
mod storage;
mod wire;

use base64::prelude::{BASE64_STANDARD, Engine};
use group::Group;
use jiff::Timestamp;
use serde_json::json;
use server::Server;
use storage::Storage;
use wire::{error, list, no_route};

use super::{Account, Answer, Cloud, Options, Request, World};

const USERNAME: &str = "demo";

pub struct UpCloud {
    token: String,
    groups: Vec<Group>,
    servers: Vec<Server>,
    storages: Vec<Storage>,
    /// Attached to no server.
    floating_address: String,
    /// When the demo's build server is next restarted.
    next_restart: Option<Timestamp>,
}

impl Cloud for UpCloud {
    fn new(_: &Options, world: &mut World) -> Self {
        demo::company(world)
    }

    fn account(&self, world: &World) -> Account {
        Account {
            name: "main",
            secret: self.token.clone(),
            keys: vec![("cloud", "upcloud".into()), ("endpoint", world.origin.clone())],
        }
    }

    fn advance(&mut self, world: &mut World) {
        for server in &mut self.servers {
            server.advance(world);
        }
        demo::keep_busy(self, world);
    }

    fn answer(&mut self, request: &Request, world: &mut World) -> Answer {
        if !self.admits(request) {
            let message = "Authentication failed using the given username and password.";
            return Err(error(401, "AUTHENTICATION_FAILED", message));
        }
        let path = request.path();
        let ["1.3", path @ ..] = path.as_slice() else { return Err(no_route()) };
        match (request.method.as_str(), path) {
            ("GET", ["account"]) => Ok(wire::one(200, "account", json!({"credits": 48_215.5, "username": USERNAME}))),
            ("GET", ["zone"]) => Ok(list("zones", "zone", catalog::zones())),
            ("GET", ["plan"]) => Ok(list("plans", "plan", catalog::plans())),
            ("GET", ["price"]) => Ok(wire::one(200, "prices", catalog::prices())),
            ("GET", ["ip_address"]) => Ok(list("ip_addresses", "ip_address", self.addresses())),
            (_, ["server-group", rest @ ..]) => self.route_groups(request, rest, world),
            (_, ["server", rest @ ..]) => self.route_servers(request, rest, world),
            (_, ["storage", rest @ ..]) => self.route_storages(request, rest),
            _ => Err(no_route()),
        }
    }
}

impl UpCloud {
    /// The user's password is the token, with or without its prefix.
    fn admits(&self, request: &Request) -> bool {
        let basic = |password| format!("Basic {}", BASE64_STANDARD.encode(format!("{USERNAME}:{password}")));
        let logins = [self.token.as_str(), self.token.trim_start_matches("ucat_")].map(basic);
        request.bearer() == Some(&self.token)
            || logins.iter().any(|login| request.header("authorization") == Some(login.as_str()))
    }
}
