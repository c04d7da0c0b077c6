//! The writes that every collection takes, each with the wait that proves it and a way to see it after a lost reply.

use std::collections::HashSet;
use std::sync::Arc;

use super::endpoint::{Endpoint, List, Named, Product};
use super::refusal::IN_TRANSIT;
use crate::clouds::prelude::*;

/// Powering off archives local volumes, which is the slowest thing here.
pub const SETTLES_WITHIN: Duration = minutes(30);
/// The reply to a PATCH of these still has the old value.
const LAGGING_FIELDS: [&str; 3] = ["size", "perf_iops", "server"];

/// A write that waits its turn if someone else has just set its target in motion.
pub fn patient_write(summary: impl ToString, request: Request) -> Write {
    Write::new(summary, request).crowded_out(&[IN_TRANSIT])
}

/// Of anything but a server.
pub fn health(status: &str) -> Health {
    match status {
        "available" | "in_use" | "attached" | "detached" => Health::Ok,
        "creating" | "updating" | "resizing" | "snapshotting" | "deleting" | "pending" | "syncing" | "attaching"
        | "detaching" | "saving" | "fetching" | "hotsyncing" | "importing" | "exporting" => Health::Busy,
        "error" | "locked" | "syncing_error" | "invalid_data" => Health::Error,
        _ => Health::Unknown,
    }
}

pub fn status(raw: &Value) -> &str {
    // A Block volume stays `in_use` while it is let go, even by a server that is gone.
    let leaving = raw["references"][0]["status"].as_str().filter(|status| *status == "detaching");
    leaving.or(raw["state"].as_str()).or(raw["status"].as_str()).unwrap_or_default()
}

pub fn settled(raw: &Value) -> Verdict {
    match health(status(raw)) {
        Health::Error => Verdict::Failed(format!("its state is {}", status(raw))),
        health => Verdict::done_if(health != Health::Busy, status(raw)),
    }
}

/// The fields of a create: those of both objects that are not null.
pub fn merged(some: Value, more: Value) -> Value {
    let entries = [&some, &more].into_iter().filter_map(Value::as_object).flatten();
    entries.filter(|(_, value)| !value.is_null()).map(|(key, value)| (key, value.clone())).collect()
}

/// Whether the object has the value that was sent for `key`. A reply has `{id, name}` where a request has an id.
fn holds(raw: &Value, key: &str, sent: &Value) -> bool {
    fn plain(value: &Value) -> Option<&Value> {
        Some(value.get("id").unwrap_or(value)).filter(|value| !value.is_null() && *value != "")
    }
    plain(raw.get(key).unwrap_or(&raw["specs"][key])) == plain(sent)
}

fn holds_all(raw: &Value, body: &Value, counts: impl Fn(&str) -> bool) -> bool {
    body.as_object().into_iter().flatten().all(|(key, sent)| !counts(key) || holds(raw, key, sent))
}

impl Endpoint {
    /// A check of one object, whose id may be a placeholder. `judge` gets `None` if it is gone.
    pub fn watch(&self, id: &str, judge: impl Fn(Option<&Value>) -> Verdict + Clone + Send + Sync + 'static) -> Check {
        let (endpoint, id) = (self.clone(), id.to_owned());
        self.api.check(move |_, bindings| async move { Ok(judge(endpoint.find(&bindings.fill(&id)).await?.as_ref())) })
    }

    pub fn until(&self, id: &str, judge: impl Fn(&Value) -> Verdict + Clone + Send + Sync + 'static) -> Check {
        self.watch(id, move |raw| raw.map_or_else(Verdict::vanished, &judge))
    }

    pub fn until_gone(&self, id: &str) -> Check {
        self.watch(id, |raw| match raw.map(status) {
            None | Some("deleted") => Verdict::done(),
            Some(status) => Verdict::Pending(status.into()),
        })
    }

    /// Those that a create with this body could be taken for.
    fn lookalikes(&self, body: &Value) -> List {
        let filters = ["name", "type", self.collection.project_key()];
        filters.into_iter().fold(self.whole_list(), |list, filter| list.by_any(filter, body[filter].as_str()))
    }

    /// A POST that binds each name to what its pointer finds in the reply.
    pub async fn creation(&self, what: &str, body: Value, binds: Vec<(&'static str, &'static str)>) -> Result<Write> {
        let (endpoint, lookalikes, name) = (self.clone(), self.lookalikes(&body), body["name"].clone());
        // Names are not unique, so only what is not there now can be ours.
        let before: Arc<HashSet<String>> =
            Arc::new(self.all::<Named>(&lookalikes).await?.into_iter().map(|other| other.id).collect());
        let write = patient_write(format!("create {what}"), self.request(Service::post, &[]).json(body));
        let write = binds.iter().fold(write, |write, (name, pointer)| write.bind(name, Source::Body(pointer)));
        Ok(write.seen_by(self.api.check(move |_, _| async move {
            let mut new: Vec<Value> = endpoint.all(&lookalikes).await?;
            new.retain(|raw| raw["name"] == name && raw["id"].as_str().is_some_and(|id| !before.contains(id)));
            let reply = match new.len() {
                0 => return Ok(Verdict::Pending(String::new())),
                1 => endpoint.collection.wrap(new.remove(0)),
                several => return Err(Fault::new(Cause::Lost, format!("{several} like it have appeared"))),
            };
            let value = |pointer| reply.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
            Ok(Verdict::Done(Bindings(binds.iter().map(|(name, at)| (name.to_string(), value(at))).collect())))
        })))
    }

    /// Two creates of one name at once could each take the other's for their own.
    pub fn creation_lock(&self, name: &str) -> String {
        format!("new {} {} {name}", self.collection.name, self.scope)
    }

    /// The plan that makes one object in `project`. Later steps have its id as `bound("id")`.
    pub async fn create(&self, what: &str, project: &str, fields: Value) -> Result<Plan> {
        let (id, lock) = (bound("id"), self.creation_lock(fields["name"].as_str().unwrap_or_default()));
        let body = merged(fields, json!({self.collection.project_key(): project}));
        let write = self.creation(what, body, vec![("id", self.collection.new_id)]).await?;
        let mut plan = Plan { creates: Some(Locator::new(&id, &self.scope)), locks: vec![lock], ..Plan::default() };
        plan.step(write.leaves(what)).wait("wait until it is ready", SETTLES_WITHIN, self.until(&id, settled));
        Ok(plan)
    }

    pub fn patch(&self, summary: impl ToString, id: &str, body: Value) -> Write {
        let request = self.request(Service::patch, &[id]).json(body.clone());
        let applied = self.until(id, move |raw| {
            let under_way = matches!(status(raw), "updating" | "resizing" | "pending");
            Verdict::done_if(holds_all(raw, &body, |key| !(under_way && LAGGING_FIELDS.contains(&key))), "")
        });
        patient_write(summary, request).seen_by(applied)
    }

    /// A PATCH and its wait; nothing for an empty `body`.
    pub fn change(&self, summary: impl ToString, what: &str, id: &str, body: Value) -> Vec<Step> {
        if body == json!({}) {
            return Vec::new();
        }
        let patch = self.patch(summary, id, body.clone());
        let applied = self.until(id, move |raw| match settled(raw) {
            Verdict::Done(_) => Verdict::done_if(holds_all(raw, &body, |key| LAGGING_FIELDS.contains(&key)), ""),
            other => other,
        });
        vec![patch.into(), Step::wait(format!("wait for {what}"), SETTLES_WITHIN, applied)]
    }

    pub fn remove(&self, what: &str, id: &str) -> [Step; 2] {
        // Block takes its time over a delete.
        let slow = self.collection.product == Product::Block;
        let going = self.watch(id, move |raw| {
            Verdict::done_if(raw.is_none_or(|raw| slow && matches!(status(raw), "deleting" | "deleted")), "")
        });
        let delete = patient_write(format!("delete {what}"), self.request(Service::delete, &[id])).seen_by(going);
        [delete.into(), Step::wait(format!("wait until {what} is gone"), SETTLES_WITHIN, self.until_gone(id))]
    }
}
