//! Power states, and the way from each to the others.

use super::live::LiveServer;
use super::steps::Machine;
use super::{Scaleway, running_cost};
use crate::clouds::prelude::*;
use crate::clouds::scaleway::writes::{patient_write, status};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Power {
    /// Running.
    #[default]
    Started,
    /// Powered off: only its volumes and flexible IPv4 addresses are billed.
    Stopped,
    /// Halted on its hypervisor, and billed as if it ran.
    Standby,
}

impl Power {
    /// The state that a server is in, or on its way to.
    pub fn heading_for(state: &str) -> Self {
        match state {
            "running" | "starting" => Self::Started,
            "stopped in place" => Self::Standby,
            _ => Self::Stopped,
        }
    }

    /// The state on the wire, the action that leads there, and what people call that.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Started => ("running", "poweron", "power on"),
            Self::Stopped => ("stopped", "poweroff", "power off"),
            Self::Standby => ("stopped in place", "stop_in_place", "go to standby"),
        }
    }

    /// What a server of this price costs in this state.
    pub fn cost(self, price: Option<Money>) -> Option<Money> {
        price.map(|price| price.times(u32::from(self != Self::Stopped)))
    }
}

fn in_transit(raw: &Value) -> bool {
    matches!(status(raw), "starting" | "stopping")
}

/// No action is allowed while a volume is being attached or copied.
pub fn is_barred(raw: &Value) -> bool {
    raw["allowed_actions"].as_array().is_some_and(Vec::is_empty) && status(raw) != "locked"
}

fn progress(raw: &Value) -> String {
    match raw["state_detail"].as_str() {
        None | Some("") => status(raw).into(),
        Some(detail) => format!("{} ({detail})", status(raw)),
    }
}

impl Machine {
    /// A wait for the server to come to rest, which fails if it does so in another state.
    pub fn arrival(&self, power: Power) -> Step {
        let (wanted, ..) = power.words();
        self.wait(format!("wait until it is {wanted}"), move |raw| match status(raw) {
            _ if in_transit(raw) => Verdict::Pending(progress(raw)),
            state if state == wanted => Verdict::done(),
            _ => Verdict::Failed(format!("it is {}", progress(raw))),
        })
    }

    pub fn readiness(&self) -> Step {
        self.wait("wait for its volumes", |raw| Verdict::done_if(!is_barred(raw) && !in_transit(raw), progress(raw)))
    }

    /// `seen` tells from the server's object, or its absence, that the action was taken.
    pub fn action(
        &self,
        summary: &str,
        action: &str,
        seen: impl Fn(&Value) -> bool + Clone + Send + Sync + 'static,
    ) -> Step {
        let request = self.request(Service::post, &["action"]).json(json!({"action": action}));
        let ends_it = action == "terminate";
        let taken = self.home.watch(&self.id, move |raw| Verdict::done_if(raw.map_or(ends_it, &seen), ""));
        patient_write(summary, request).seen_by(taken).into()
    }

    pub fn route(&self, from: Power, to: Power) -> Vec<Step> {
        match (from, to) {
            _ if from == to => Vec::new(),
            (Power::Stopped, Power::Standby) => {
                [self.route(from, Power::Started), self.route(Power::Started, to)].concat()
            }
            _ => {
                let (_, action, summary) = to.words();
                vec![self.action(summary, action, move |raw| status(raw) != from.words().0), self.arrival(to)]
            }
        }
    }

    /// Brings it back to `power`, from wherever a failed step has left it.
    pub fn recovery(&self, power: Power) -> Vec<Step> {
        let is_not =
            |other: Power| self.home.until(&self.id, move |raw| Verdict::done_if(status(raw) != other.words().0, ""));
        let mut plan = Plan::default();
        if power != Power::Stopped {
            plan.step(self.readiness());
            plan.unless("see whether it is off", is_not(Power::Stopped), self.route(Power::Stopped, Power::Started));
        }
        if power == Power::Standby {
            plan.unless("see whether it runs", is_not(Power::Started), self.route(Power::Started, power));
        }
        plan.steps
    }
}

impl LiveServer {
    pub fn power(&self) -> Power {
        Power::heading_for(&self.server.state)
    }

    /// What any plan for it starts with.
    pub fn when_at_rest(&self) -> Result<Plan> {
        Ok(Plan::of(match self.server.health() {
            Health::Error => return Err(Fault::invalid("Scaleway has locked this server; ask its support")),
            Health::Busy => vec![self.machine().arrival(self.power())],
            _ if self.is_barred() => vec![self.machine().readiness()],
            _ => Vec::new(),
        }))
    }

    pub fn unprotected(&self) -> Result<()> {
        if self.setup.protected {
            Err(Fault::invalid("the server is protected; run unprotect on it first"))
        } else {
            Ok(())
        }
    }

    /// Says what a running server loses by a power-off, or refuses if it may not have one.
    pub fn warn_of_power_off(&self, plan: &mut Plan) -> Result<()> {
        self.unprotected()?;
        for ip in self.server.public_ips.iter().filter(|ip| ip.dynamic) {
            plan.says(Severity::Warning, format!("Its dynamic address {} is lost.", ip.address));
        }
        if self.setup.volumes.values().any(|volume| volume.is_scratch()) {
            plan.says(Severity::Destroy, "The data on its scratch volume is lost.");
        }
        Ok(())
    }

    /// Says what it means to be left in `power`, for a server that is not.
    pub fn warn_of_state(&self, power: Power, plan: &mut Plan) -> Result<()> {
        match power {
            _ if power == self.power() => {}
            Power::Started => {}
            Power::Stopped => {
                plan.says(Severity::Shrink, "The server is powered off.");
                plan.says(Severity::Billed, "Its volumes and flexible IPv4 addresses are still billed.");
                self.warn_of_power_off(plan)?;
            }
            Power::Standby => {
                self.unprotected()?;
                plan.says(Severity::Shrink, "The server is halted.");
                plan.says(Severity::Billed, "Standby is billed as if it ran.");
            }
        }
        Ok(())
    }

    pub fn price(&self) -> Option<Money> {
        self.sides.price(&self.server.commercial_type)
    }
}

pub fn go_to(live: &LiveServer, power: Power) -> Result<Plan> {
    let mut plan = live.when_at_rest()?;
    if live.power() == power {
        plan.steps.retain(|_| live.server.health() == Health::Busy);
        return Ok(plan);
    }
    live.warn_of_state(power, &mut plan)?;
    plan.steps.extend(live.machine().route(live.power(), power));
    plan.cost = Some(running_cost(Some(live), live.price(), power));
    Ok(plan)
}

pub async fn reboot(_: Api<Scaleway>, live: LiveServer, _: NoArgs) -> Result<Plan> {
    let (machine, mut plan) = (live.machine(), live.when_at_rest()?);
    live.unprotected()?;
    if live.power() == Power::Stopped {
        return Err(Fault::invalid("the server is stopped; start it instead"));
    }
    let modified = live.server.modification_date;
    let rebooted = move |raw: &Value| {
        in_transit(raw) || raw["modification_date"].as_str().and_then(|date| date.parse().ok()) != modified
    };
    plan.step(machine.action("reboot", "reboot", rebooted)).step(machine.arrival(Power::Started));
    plan.says(Severity::Downtime, "The server is down while it reboots.");
    Ok(plan)
}

pub fn protect(live: &LiveServer, protected: bool) -> Plan {
    let summary = if protected { "protect it" } else { "lift its protection" };
    let write =
        (live.setup.protected != protected).then(|| live.machine().patch(summary, json!({"protected": protected})));
    Plan::of(write.into_iter().collect())
}
