//! The steps that stop and start a server, for its own actions and for a group's repair.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::TryFutureExt;

use super::{Server, Servers};
use crate::clouds::prelude::*;
use crate::clouds::upcloud::UpCloud;

/// How long a server gets to shut down by itself, unless the operator says.
pub const GRACE_SECONDS: u32 = 120;
const CHANGES_WITHIN: Duration = minutes(10);

pub struct Power<'a> {
    pub api: &'a Api<UpCloud>,
    pub server: &'a Server,
}

impl Power<'_> {
    fn until(&self, reached: impl Fn(&Server) -> bool + Clone + Send + Sync + 'static) -> Check {
        self.api.until::<Servers>(&Locator::new(&self.server.uuid, ""), move |live| match live.server.health() {
            Health::Error => Verdict::Failed(format!("{} is in error", live.server.title)),
            _ => Verdict::done_if(reached(&live.server), &live.server.state),
        })
    }

    fn call(&self, verb: &str, body: Value) -> Request {
        self.api.v1.post(&["server", &self.server.uuid, verb]).json(body)
    }

    fn write(&self, verb: &str, request: Request) -> Write {
        Write::new(format!("{verb} {}", self.server.title), request)
    }

    fn wait_until_started(&self) -> Step {
        Step::wait("wait until it is started", CHANGES_WITHIN, self.until(Server::is_started))
    }

    pub fn start(&self, avoid_host: Option<u64>) -> Vec<Step> {
        let wishes = avoid_host.map_or(json!({}), |host| json!({"avoid_host": host}));
        // The reply comes only when the server runs.
        let request = self.call("start", json!({"server": wishes})).timeout(minutes(3));
        let start = self.write("start", request).seen_by(self.until(|server| !server.is_stopped()));
        vec![start.into(), self.wait_until_started()]
    }

    /// A shutdown, which turns into a power-off after `grace_seconds`.
    pub fn stop(&self, grace_seconds: u32) -> Vec<Step> {
        let body = json!({"stop_server": {"stop_type": "soft", "timeout": grace_seconds.to_string()}});
        let grace = Duration::from_secs(grace_seconds.into());
        // It is still `started` while it shuts down, so only the end of its grace shows that a stop was lost.
        let stop = self.write("stop", self.call("stop", body)).shows_within(grace + minutes(1));
        let (stop, limit) = (stop.seen_by(self.until(|server| !server.is_started())), CHANGES_WITHIN + grace);
        vec![stop.into(), Step::wait("wait until it is stopped", limit, self.until(Server::is_stopped))]
    }

    /// The state is `started` before and after, so only having seen another proves a restart.
    pub fn restart(&self) -> Vec<Step> {
        let body = json!({"stop_type": "soft", "timeout": GRACE_SECONDS.to_string(), "timeout_action": "ignore"});
        let seen = Arc::new(AtomicBool::new(false));
        let went_down = self.until(move |server| {
            seen.fetch_or(!server.is_started(), Ordering::Relaxed);
            seen.load(Ordering::Relaxed)
        });
        let restart = self.write("restart", self.call("restart", json!({"restart_server": body})));
        let limit = minutes(1) + Duration::from_secs(GRACE_SECONDS.into());
        let restart = restart.seen_by(or_unknown(went_down.clone()));
        vec![restart.into(), Step::wait("wait until it goes down", limit, went_down), self.wait_until_started()]
    }

    /// A stop and then `steps`. If one of them fails, the server is started again.
    pub fn while_stopped(&self, grace_seconds: u32, steps: Vec<Step>) -> Vec<Step> {
        let mut recovery = Plan::default();
        recovery.wait("wait until it is at rest", CHANGES_WITHIN, self.until(|server| server.health() != Health::Busy));
        recovery.unless("check whether it runs", self.until(Server::is_started), self.start(None));
        Step::together([self.stop(grace_seconds), steps].concat(), &recovery.steps)
    }
}

/// A restart can pass between two looks, so not seeing one does not show that it was lost.
fn or_unknown(check: Check) -> Check {
    Check(Arc::new(move |bindings| {
        Box::pin(check.0(bindings).map_ok(|verdict| match verdict {
            Verdict::Pending(state) => Verdict::Failed(state),
            verdict => verdict,
        }))
    }))
}

pub fn forced_after(grace_seconds: u32) -> String {
    format!("A server that has not shut down after {grace_seconds} s is powered off.")
}
