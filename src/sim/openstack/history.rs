//! A server's `os-instance-actions`: the only trace of a step that was accepted and then failed.

use std::ops::Range;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::call::Call;
use super::keystone::{PROJECT, USER};
use super::paging::Listed;
use super::server::Server;
use super::wire::{fault, no_route, zoneless_date};
use crate::sim::{Answer, Reply, World};

pub struct Action {
    name: &'static str,
    request_id: String,
    time: Range<Timestamp>,
    fails: bool,
}

impl Listed for Action {
    const KEY: &str = "instanceActions";
    const LINKS_KEY: &str = "links";

    fn marker(&self) -> &str {
        &self.request_id
    }

    fn unknown_marker(marker: &str) -> Reply {
        fault(400, format!("Marker {marker} could not be found."))
    }
}

impl Action {
    pub fn new(name: &'static str, request_id: &str, time: Range<Timestamp>) -> Self {
        Self { name, request_id: request_id.into(), time, fails: false }
    }

    pub fn failing(self, fails: bool) -> Self {
        Self { fails, ..self }
    }

    fn finished(&self, world: &World) -> Option<Timestamp> {
        Some(self.time.end).filter(|end| *end <= world.now())
    }

    fn summary(&self, server: &Server, call: &Call, world: &World) -> Value {
        let finished = self.finished(world);
        let action = json!({
            "action": self.name,
            "instance_uuid": server.id,
            "request_id": self.request_id,
            "user_id": USER.id,
            "project_id": PROJECT.id,
            "start_time": zoneless_date(self.time.start),
            "message": (self.fails && finished.is_some()).then_some("Error"),
        });
        call.extend(action, [(58, "updated_at", json!(zoneless_date(finished.unwrap_or(self.time.start))))])
    }

    fn details(&self, server: &Server, call: &Call, world: &World) -> Value {
        let event = match self.name {
            "create" => "compute__do_build_and_run_instance".into(),
            "delete" => "compute_terminate_instance".into(),
            name @ ("attach_volume" | "detach_volume") => format!("compute_{name}"),
            name => format!("compute_{name}_instance"),
        };
        let finished = self.finished(world);
        let event = json!({
            "event": event,
            "start_time": zoneless_date(self.time.start),
            "finish_time": finished.map(zoneless_date),
            "result": finished.map(|_| if self.fails { "Error" } else { "Success" }),
        });
        let event = call.extend(event, [(62, "hostId", json!(server.host_id))]);
        call.extend(self.summary(server, call, world), [(51, "events", json!([event]))])
    }
}

impl Server {
    pub(super) fn route_history(&self, call: &Call, path: &[&str], world: &World) -> Answer {
        match path {
            [] if call.minor < 58 => {
                let all: Value = self.actions.iter().rev().map(|action| action.summary(self, call, world)).collect();
                Ok(Reply::json(200, json!({Action::KEY: all})))
            }
            [] => call.page(&self.actions, |action| Some(action.summary(self, call, world))),
            [id] => match self.actions.iter().find(|action| action.request_id == *id) {
                Some(action) => Ok(Reply::json(200, json!({"instanceAction": action.details(self, call, world)}))),
                None => Err(fault(404, format!("Action {id} not found"))),
            },
            _ => Err(no_route()),
        }
    }
}
