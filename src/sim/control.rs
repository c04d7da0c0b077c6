//! The switches under `/_sim/`, which every cloud's port serves: injected faults and a record of requests.

use std::collections::VecDeque;

use serde::Deserialize;
use serde_json::json;

use super::{Reply, Request};

const RECORD_LENGTH: usize = 2_000;

#[derive(Default)]
pub struct Control {
    faults: Vec<Fault>,
    record: VecDeque<Seen>,
    total: u64,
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
    effect: Effect,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    DropBefore,
    DropAfter,
    CutBody,
    DelayMs(u64),
    Reply { status: u16, body: String, retry_after: Option<u32> },
}

impl Control {
    pub fn answer(&mut self, request: &Request) -> Option<Reply> {
        Some(match (request.method.as_str(), request.path().as_slice()) {
            ("PUT", ["_sim", "faults"]) => match request.json() {
                Ok(faults) => {
                    self.faults = faults;
                    Reply::empty(204)
                }
                Err(cause) => Reply::typed(400, "text/plain", cause),
            },
            ("GET", ["_sim", "requests"]) => {
                let latest = self.record.iter().map(|seen| {
                    json!({"method": seen.method, "target": seen.target, "body": String::from_utf8_lossy(&seen.body)})
                });
                Reply::json(200, json!({"total": self.total, "latest": latest.collect::<Vec<_>>()}))
            }
            _ => return None,
        })
    }

    /// Records a request, and gives the fault that it meets.
    pub fn observe(&mut self, request: &Request, target: &str) -> Option<Effect> {
        self.total += 1;
        if self.record.len() == RECORD_LENGTH {
            self.record.pop_front();
        }
        self.record.push_back(Seen {
            method: request.method.clone(),
            target: target.into(),
            body: request.body.clone(),
        });

        let fault = self.faults.iter_mut().find(|fault| {
            fault.times != Some(0)
                && fault.method.as_ref().is_none_or(|method| *method == request.method)
                && target.contains(&fault.target)
        })?;
        if fault.skip > 0 {
            fault.skip -= 1;
            return None;
        }
        fault.times = fault.times.map(|times| times - 1);
        Some(fault.effect.clone())
    }
}
