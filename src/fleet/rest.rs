//! What is left of a job that was cut off, planned part by part from the live state.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;

use super::{History, Intent, Job, Proposal, Verb, propose};
use crate::clouds::{Connection, kind_named};
use crate::model::args::{Change, Field};
use crate::model::text::MASK;
use crate::model::{Fault, Locator, Result, Severity, unless_gone};

pub struct Rest {
    on: Arc<Connection>,
    parts: VecDeque<Intent>,
    made: Option<Locator>,
}

impl Rest {
    /// Every refusal that can be known comes here, before any part is carried out.
    pub async fn of(job: &Job, on: Arc<Connection>, history: &History) -> Result<Self> {
        job.check_unfinished()?;
        // What an earlier resume has made counts as the job's own.
        let mut tries = history.load();
        tries.retain(|other| other.first_try() == job.first_try() && other.id != job.id);
        tries.push(job.clone());
        if tries.iter().any(|other| other.outcome.is_open()) {
            return Err(Fault::invalid("this job is being resumed already"));
        }
        let made = tries.iter().find_map(|other| other.made.as_ref());
        let creates = job.replaces || job.intent.verb == Verb::Create;
        if creates && made.is_none() && tries.iter().any(Job::may_have_made) {
            return Err(Fault::invalid(
                "it may have been created; look at the list, and create it anew if it is not there",
            ));
        }

        let is_replaced = job.replaces && made.is_some();
        let in_parts = is_replaced || !job.sequels.is_empty() && is_gone(&on, &job.intent).await?;
        let mut parts = VecDeque::new();
        for mut part in if in_parts { job.sequels.clone() } else { vec![job.intent_with_restores()?] } {
            if let (Verb::Create, Some(made)) = (&part.verb, made) {
                finish_instead(&mut part, &on, made).await?;
            }
            part.check_holds_no_mask()?;
            parts.push_back(Intent { resumes: Some(job.first_try().into()), ..part });
        }
        Ok(Self { on, parts, made: made.cloned() })
    }

    /// The first part that is not done. A later one may depend on it, so it is planned only after this is carried out.
    pub async fn plan_next(&mut self) -> Result<Option<Proposal>> {
        while let Some(part) = self.parts.pop_front() {
            if part.verb.is_delete() && is_gone(&self.on, &part).await? {
                continue;
            }
            let mut proposal = propose(self.on.clone(), part).await?;
            if proposal.plan.steps.is_empty() {
                continue;
            }
            if self.made.is_some() && proposal.plan.creates.is_some() {
                return Err(Fault::invalid("what it has made differs from what was asked, and would be made again"));
            }
            if !self.parts.is_empty() {
                proposal.plan.says(Severity::Note, "This is one part of the job. The next is planned after it.");
            }
            return Ok(Some(proposal));
        }
        Ok(None)
    }
}

async fn is_gone(on: &Connection, intent: &Intent) -> Result<bool> {
    let Some(target) = intent.target() else { return Ok(false) };
    Ok(unless_gone(kind_named(&intent.kind)?.read(on, target, false).await)?.is_none())
}

/// Turns a create into the edit that completes what it has `made`.
async fn finish_instead(create: &mut Intent, on: &Connection, made: &Locator) -> Result<()> {
    let kind = kind_named(&create.kind)?;
    let live = kind.read(on, made, false).await.map_err(|fault| fault.within(format!("the new {}", kind.info.noun)))?;
    create.changes.retain(|change| !has_delivered_its_secrets(change, kind.fields(), &live.snapshot.args));
    create.verb = Verb::Update(made.clone());
    Ok(())
}

/// The history holds no secret, but one that the new resource has can only be the job's.
fn has_delivered_its_secrets(change: &Change, fields: &Field, live: &Value) -> bool {
    let mut places = Vec::new();
    change.clone().values(fields, |field, path, value| {
        field.walk(path, value, &mut |field, path, value| {
            if value == MASK {
                places.push(field.stands_for.as_ref().unwrap_or(path).clone());
            }
        });
    });
    !places.is_empty() && places.iter().all(|place| !place.get(live).is_null())
}
