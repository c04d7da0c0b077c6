//! A write is only accepted, as an operation. This sends one and follows it to its end.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Yandex, status};
use crate::clouds::prelude::*;

const ID: &str = "operation.id";
/// A new operation may not have reached every replica yet.
const FORGIVEN_MISSES: u32 = 3;
/// A change rolls through a large group slowly.
const ENDS_WITHIN: Duration = minutes(120);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Operation {
    id: String,
    description: String,
    created_by: String,
    #[serde(deserialize_with = "lenient::time")]
    pub created_at: Option<Timestamp>,
    done: bool,
    error: Option<Value>,
}

impl Operation {
    fn verdict(&self) -> Verdict {
        match (self.done, self.error.as_ref().map(status::words)) {
            (true, None) => Verdict::done(),
            (true, Some(why)) => Verdict::Failed(why),
            (false, None) => Verdict::Pending(String::new()),
            (false, Some(why)) => Verdict::Pending(format!("rolling back: {why}")),
        }
    }

    pub fn line(&self) -> String {
        let outcome = match self.verdict() {
            Verdict::Done(_) => "done".into(),
            Verdict::Failed(why) => format!("failed: {why}"),
            Verdict::Pending(progress) if progress.is_empty() => "running".into(),
            Verdict::Pending(progress) => progress,
        };
        dated(self.created_at, &format!("{}  {}  by {}  {outcome}", self.id, self.description, self.created_by))
    }
}

/// A line of a history.
pub fn dated(time: Option<Timestamp>, text: &str) -> String {
    format!("{:20}  {}", time.map(|time| format!("{time:.0}")).unwrap_or_default(), text::printable(text))
}

/// The key makes a repeat give the first call's operation, so a lost reply can be asked for again.
pub fn write(summary: impl ToString, request: Request) -> Write {
    let request = request.header("idempotency-key", uuid::Uuid::new_v4()).idempotent();
    Write::new(summary, request).bind(ID, Source::Body("/id"))
}

/// A plan that sends `write`, and waits until its operation has ended and `effect` is seen.
pub fn followed(api: &Api<Yandex>, write: Write, waiting: &str, effect: Check) -> Plan {
    let misses = Arc::new(AtomicU32::new(0));
    let ended = api.check(move |api, bindings| async move {
        // There is none for a target that was gone already, or a write that was seen rather than answered.
        let Some(id) = bindings.get(ID) else { return effect.0(bindings).await };
        let operation = match api.find(api.operations.get(&[id])).await? {
            Some(reply) => reply.json::<Operation>()?.verdict(),
            None if misses.fetch_add(1, Ordering::Relaxed) < FORGIVEN_MISSES => Verdict::Pending(String::new()),
            None => return Err(Fault::new(Cause::Gone, format!("operation {id} was accepted, but cannot be found"))),
        };
        match operation {
            Verdict::Done(_) => effect.0(bindings).await,
            // An operation says nothing of how far it has come, but its resource does.
            Verdict::Pending(progress) if progress.is_empty() => match effect.0(bindings).await {
                Ok(pending @ Verdict::Pending(_)) => Ok(pending),
                _ => Ok(Verdict::Pending("the operation is running".into())),
            },
            other => Ok(other),
        }
    });
    let mut plan = Plan::default();
    plan.step(write).wait(waiting, ENDS_WITHIN, ended);
    plan
}

/// A check on the bare resource, without the lists that its description needs. Its id may be a placeholder.
pub fn until<T: serde::de::DeserializeOwned>(
    api: &Api<Yandex>,
    resource: Request,
    judge: impl Fn(Option<T>) -> Verdict + Clone + Send + Sync + 'static,
) -> Check {
    api.check(move |api, bindings| async move {
        Ok(judge(api.find(resource.filled(&bindings)).await?.map(|reply| reply.json()).transpose()?))
    })
}

/// The effect of a write that the end of its operation is proof of.
pub fn enough(api: &Api<Yandex>) -> Check {
    api.check(|_, _| async { Ok(Verdict::done()) })
}
