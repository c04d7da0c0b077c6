//! Starting, stopping and restarting. A host is chosen only by a start from the stopped state.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::json;

use super::UpCloud;
use super::group::{Policy, strict_policy_not_met};
use super::server::Server;
use super::wire::{body, error, one};
use crate::sim::{Answer, Reply, Request, World};

const START_SECONDS: f64 = 4.0;
const STOP_SECONDS: f64 = 4.0;
const RESTART_SECONDS: f64 = 7.0;
/// A restart leaves no trace, so at any speed it lasts long enough for a client to see it.
const SHORTEST_RESTART: SignedDuration = SignedDuration::from_millis(1_500);
/// How long a server still shows as started after it was told to go down.
const REACTION_SECONDS: f64 = 1.0;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Started,
    Stopped,
    Maintenance,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    avoid_host: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shutdown {
    stop_type: Option<String>,
    /// Seconds, as a string.
    timeout: Option<String>,
    /// For a restart only.
    timeout_action: Option<String>,
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Stopped => "stopped",
            Self::Maintenance => "maintenance",
        }
    }
}

impl Shutdown {
    fn check(&self, timeout_actions: &[&str]) -> Answer<()> {
        if !matches!(self.stop_type.as_deref(), None | Some("soft" | "hard")) {
            return Err(error(400, "STOP_TYPE_INVALID", "The stop type must be soft or hard."));
        }
        if self.timeout.as_ref().is_some_and(|seconds| !matches!(seconds.parse::<u32>(), Ok(1..))) {
            return Err(error(400, "TIMEOUT_INVALID", "The timeout must be a positive number of seconds."));
        }
        if self.timeout_action.as_deref().is_some_and(|action| !timeout_actions.contains(&action)) {
            return Err(error(400, "TIMEOUT_ACTION_INVALID", "The timeout action is invalid."));
        }
        Ok(())
    }
}

impl Server {
    pub fn advance(&mut self, world: &World) {
        while let Some((_, state)) = self.upcoming.pop_due(world.now()) {
            self.state = state;
        }
        if self.state == State::Stopped {
            self.host = None;
        }
    }

    pub fn require(&self, wanted: State) -> Answer<()> {
        let state = if self.upcoming.is_empty() { self.state } else { State::Maintenance };
        if state == wanted {
            return Ok(());
        }
        let (uuid, state) = (&self.uuid, state.word());
        let message = format!("The operation is not allowed while the server {uuid} is in state '{state}'.");
        Err(error(409, "SERVER_STATE_ILLEGAL", message))
    }

    pub fn boot(&mut self, host: u64, done: Timestamp) {
        self.host = Some(host);
        self.state = State::Maintenance;
        self.upcoming.add(done, State::Started);
    }

    pub fn stop(&mut self, shutdown: Shutdown, world: &World) -> Answer<()> {
        shutdown.check(&[])?;
        self.go_down(State::Stopped, world.duration(STOP_SECONDS), world)
    }

    pub fn restart(&mut self, shutdown: Shutdown, world: &World) -> Answer<()> {
        shutdown.check(&["destroy", "ignore"])?;
        self.go_down(State::Started, world.duration(RESTART_SECONDS).max(SHORTEST_RESTART), world)
    }

    fn go_down(&mut self, end: State, takes: SignedDuration, world: &World) -> Answer<()> {
        self.require(State::Started)?;
        self.upcoming.add(world.after(REACTION_SECONDS), State::Maintenance);
        self.upcoming.add(world.now() + takes, end);
        Ok(())
    }
}

impl UpCloud {
    /// Blocks until the server runs.
    pub(super) fn start_server(&mut self, index: usize, request: &Request, world: &World) -> Answer {
        // The maker's Python SDK sends no body.
        let start = if request.body.is_empty() { Start::default() } else { body(request, "server")? };
        self.servers[index].require(State::Stopped)?;
        let host = self.choose_host(&self.servers[index], start.avoid_host)?;
        let done = world.after(START_SECONDS);
        self.servers[index].boot(host, done);

        let mut details = self.details(&self.servers[index]);
        details["state"] = json!(State::Started.word());
        Ok(Reply { held_until: Some(done), ..one(200, "server", details) })
    }

    /// The least busy host of the zone, apart from the server's group if its policy asks for that.
    pub(super) fn choose_host(&self, server: &Server, avoid: Option<u64>) -> Answer<u64> {
        let group = self.groups.iter().find(|group| server.is_in(&group.uuid));
        let policy = group.map_or(Policy::No, |group| group.policy);
        let guests = |host| self.servers.iter().filter(move |guest| guest.host == Some(host));
        let has_peer = |host| policy != Policy::No && guests(host).any(|guest| guest.group == server.group);

        let allowed = server.zone.hosts().filter(|&host| Some(host) != avoid);
        let allowed = allowed.filter(|&host| policy != Policy::Strict || !has_peer(host));
        allowed.min_by_key(|&host| (has_peer(host), guests(host).count())).ok_or_else(strict_policy_not_met)
    }
}
