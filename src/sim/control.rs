//! The switches under `/_sim/`, which every cloud's port serves: injected faults and a record of requests.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Reply, Request, World};

const RECORD_LENGTH: usize = 2_000;
pub const CREDENTIAL_HEADERS: [&str; 2] = ["authorization", "x-auth-token"];

/// One cloud's faults and record. A test in the same process can hold it too.
#[derive(Clone, Default)]
pub struct Switch(Arc<Mutex<Control>>);

#[derive(Default)]
struct Control {
    faults: Vec<Fault>,
    revoked: Vec<String>,
    record: VecDeque<Seen>,
    total: u64,
    faulted: u64,
}

struct Seen {
    method: String,
    target: String,
    body: bytes::Bytes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fault {
    method: Option<String>,
    /// Part of the path and query.
    #[serde(default)]
    target: String,
    /// Matching requests to let through first.
    #[serde(default)]
    skip: u32,
    /// Absent: until the faults are replaced.
    times: Option<u32>,
    /// The share of the matching requests that it strikes, from 0 to 1. Absent: all.
    rate: Option<f64>,
    effect: Effect,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    DropBefore,
    DropAfter,
    CutBody,
    /// The request has its effect, and a gateway's error page with this status comes back.
    FailAfter(u16),
    DelayMs(u64),
    /// The pause before each byte of the body.
    TrickleMs(u64),
    /// A body that never ends.
    Flood,
    /// The request's token is refused from here on, until the faults are replaced.
    Revoke,
    /// In place of the cloud's. `{n}` in the body counts the requests, which makes a cursor endless.
    Reply {
        status: u16,
        body: String,
        retry_after: Option<u32>,
        #[serde(default)]
        headers: HashMap<String, String>,
    },
}

impl Switch {
    /// Replaces the faults with a JSON list of them.
    pub fn inject(&self, faults: Value) -> Result<(), String> {
        let faults = serde_path_to_error::deserialize(faults).map_err(|error| error.to_string())?;
        let mut control = self.control();
        (control.faults, control.revoked) = (faults, Vec::new());
        Ok(())
    }

    /// How many requests have come, how many of them met a fault, and the `latest`, oldest first.
    pub fn requests(&self) -> Value {
        let control = self.control();
        let latest = control.record.iter().map(
            |seen| json!({"method": seen.method, "target": seen.target, "body": String::from_utf8_lossy(&seen.body)}),
        );
        json!({"total": control.total, "faulted": control.faulted, "latest": latest.collect::<Vec<_>>()})
    }

    pub(super) fn answer(&self, request: &Request, world: &mut World) -> Option<Reply> {
        let done = match (request.method.as_str(), request.path().as_slice()) {
            ("GET", ["_sim", "requests"]) => return Some(Reply::json(200, self.requests())),
            ("PUT", ["_sim", "faults"]) => request.json().and_then(|faults| self.inject(faults)),
            ("PUT", ["_sim", "still"]) => request.json().map(|still| world.still = still),
            _ => return None,
        };
        Some(done.map_or_else(|cause| Reply::typed(400, "text/plain", cause), |()| Reply::empty(204)))
    }

    /// Records a request, and gives the fault that it meets.
    pub(super) fn observe(&self, request: &Request, target: &str, world: &mut World) -> Option<Effect> {
        let mut control = self.control();
        control.total += 1;
        if control.record.len() == RECORD_LENGTH {
            control.record.pop_front();
        }
        // A copy, since the request's own bytes hold on to the whole buffer of its connection.
        let body = bytes::Bytes::copy_from_slice(&request.body);
        control.record.push_back(Seen { method: request.method.clone(), target: target.into(), body });

        let token = CREDENTIAL_HEADERS.iter().find_map(|name| request.header(name)).map(String::from);
        let is_revoked = token.as_ref().is_some_and(|token| control.revoked.contains(token));
        let mut effect = if is_revoked { Effect::Revoke } else { control.strike(request, target, world)? };
        control.faulted += 1;
        match &mut effect {
            Effect::Revoke => control.revoked.extend(token),
            Effect::Reply { body, .. } => *body = body.replace("{n}", &control.total.to_string()),
            _ => {}
        }
        Some(effect)
    }

    fn control(&self) -> MutexGuard<'_, Control> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Control {
    fn strike(&mut self, request: &Request, target: &str, world: &mut World) -> Option<Effect> {
        let fault = self.faults.iter_mut().find(|fault| {
            fault.times != Some(0)
                && fault.method.as_ref().is_none_or(|method| *method == request.method)
                && target.contains(&fault.target)
                && fault.rate.is_none_or(|rate| world.random.f64() < rate)
        })?;
        if fault.skip > 0 {
            fault.skip -= 1;
            return None;
        }
        fault.times = fault.times.map(|times| times - 1);
        Some(fault.effect.clone())
    }
}
