//! What can be done to an instance.

use super::{Instance, InstanceArgs, Instances, LiveInstance};
use crate::clouds::prelude::*;
use crate::clouds::vultr::{Vultr, applied};

const CHANGES_WITHIN: Duration = minutes(10);

impl Instance {
    fn at(&self) -> Locator {
        Locator::new(&self.id, "")
    }

    fn is(&self, power: &str) -> bool {
        self.state().0 == power
    }

    fn require(&self, power: &str) -> Result<()> {
        match self.state().0 {
            word if word == power => Ok(()),
            word => Err(Fault::invalid(format!("{} is {word}, and this needs it {power}", self.name()))),
        }
    }

    fn until(&self, api: &Api<Vultr>, reached: impl Fn(Health) -> bool + Clone + Send + Sync + 'static) -> Check {
        api.until::<Instances>(&self.at(), move |live| match live.instance.state() {
            (word, Health::Error) => Verdict::Failed(format!("it is {word}")),
            (word, health) => Verdict::done_if(reached(health), word),
        })
    }

    /// A power call, which has happened once the instance looks otherwise than now, and the wait for `end`.
    fn switch(&self, api: &Api<Vultr>, verb: &str, end: Health) -> Plan {
        let before = self.state().1;
        let write = Write::new(format!("{verb} {}", self.name()), api.v2.post(&["instances", &self.id, verb]));
        // A reboot can come and go unseen, and booting ends by itself: neither tells whether a call arrived.
        let write = match end {
            Health::Ok if before != Health::Off => write,
            Health::Ok => write.seen_by(self.until(api, |now| now != Health::Off)),
            _ => write.seen_by(self.until(api, move |now| now == end)),
        };
        let summary = if end == Health::Ok { "wait until it runs" } else { "wait until it is stopped" };
        Plan::of(vec![write.into(), Step::wait(summary, CHANGES_WITHIN, self.until(api, move |now| now == end))])
    }

    fn warn_if_worker(&self, plan: &mut Plan) {
        if self.is_worker() {
            plan.says(Severity::Warning, "It is a Kubernetes worker, and is not drained first.");
        }
    }
}

/// Vultr restarts a running instance that is told to start.
pub async fn start(api: Api<Vultr>, LiveInstance { instance, .. }: LiveInstance, _: NoArgs) -> Result<Plan> {
    if instance.is("running") {
        return Ok(Plan::default());
    }
    instance.require("stopped")?;
    Ok(instance.switch(&api, "start", Health::Ok))
}

pub async fn stop(api: Api<Vultr>, LiveInstance { instance, .. }: LiveInstance, _: NoArgs) -> Result<Plan> {
    if instance.is("stopped") {
        return Ok(Plan::default());
    }
    instance.require("running")?;
    let mut plan = instance.switch(&api, "halt", Health::Off);
    plan.says(Severity::Shrink, "The instance is down until it is started. It may not be shut down cleanly.");
    plan.says(Severity::Billed, "A stopped instance is still billed in full.");
    instance.warn_if_worker(&mut plan);
    Ok(plan)
}

pub async fn reboot(api: Api<Vultr>, LiveInstance { instance, .. }: LiveInstance, _: NoArgs) -> Result<Plan> {
    instance.require("running")?;
    let mut plan = instance.switch(&api, "reboot", Health::Ok);
    plan.says(Severity::Downtime, "The instance is down while it restarts.");
    instance.warn_if_worker(&mut plan);
    Ok(plan)
}

pub async fn delete(api: Api<Vultr>, LiveInstance { instance, catalog, .. }: LiveInstance, _: NoArgs) -> Result<Plan> {
    let (id, name) = (&instance.id, instance.name());
    if instance.is_worker() {
        return Err(Fault::invalid(format!(
            "{name} is a Kubernetes worker, which Vultr would replace; delete or recycle the vultr.node {id} instead"
        )));
    }
    let write = Write::new(format!("delete instance {name}"), api.v2.delete(&["instances", id]));
    let gone = api.until_gone::<Instances>(&instance.at());
    let mut plan = Plan::of(write.awaited("wait until it is gone", CHANGES_WITHIN, gone));
    plan.says(Severity::Destroy, "The instance is destroyed, with its disk and the data on it.");
    plan.cost = Some(Cost::saved(catalog.price(&instance.plan, 1), "the plan only"));
    Ok(plan)
}

pub fn update(api: &Api<Vultr>, instance: &Instance, base: &InstanceArgs, wanted: &InstanceArgs) -> Plan {
    let body = patch(base, wanted);
    let (sent, wanted) = (body.clone(), wanted.clone());
    let shown =
        api.until::<Instances>(&instance.at(), move |live| applied(&sent, &patch(&Instances::args(live), &wanted)));
    let request = api.v2.patch(&["instances", &instance.id]).json(body);
    let mut plan = Plan::default();
    plan.step(Write::new("update the instance", request).seen_by(shown)).read_back();
    plan
}

/// Only what changed: some fields of a fetched instance would reinstall it if they were sent back.
fn patch(base: &InstanceArgs, wanted: &InstanceArgs) -> Value {
    let mut body = json!({});
    if wanted.label != base.label {
        body["label"] = json!(wanted.label);
    }
    if !same_set(&wanted.tags, &base.tags) {
        body["tags"] = json!(wanted.tags);
    }
    body
}
