//! From what is wanted to a plan, always over a fresh read. The console and the command line both come here.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Names, Query, names};
use crate::clouds::{AnyKind, Connection, Effect, Live, kind_named};
use crate::model::args::{self, Change, Field, Path};
use crate::model::text::{MASK, is_unprintable};
use crate::model::{Cause, Fault, Locator, Plan, Problem, Result, Row, Rules, Severity};

/// What someone wants. It is all that a job keeps, and all that planning again needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    pub kind: String,
    pub account: String,
    pub verb: Verb,
    /// To the live Args; for a create or an action, to empty Args or options.
    pub changes: Vec<Change>,
    /// The id of the job that it is the rest of.
    pub resumes: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Create,
    Update(Locator),
    Act { action: String, target: Locator },
}

impl Verb {
    pub fn delete(target: Locator) -> Self {
        Self::Act { action: "delete".into(), target }
    }

    pub fn is_delete(&self) -> bool {
        matches!(self, Self::Act { action, .. } if action == "delete")
    }
}

impl Intent {
    pub fn new(kind: &AnyKind, on: &Connection, verb: Verb, changes: Vec<Change>) -> Self {
        Self { kind: kind.info.name.into(), account: on.account.name.clone(), verb, changes, resumes: None }
    }

    pub fn target(&self) -> Option<&Locator> {
        match &self.verb {
            Verb::Create => None,
            Verb::Update(target) | Verb::Act { target, .. } => Some(target),
        }
    }

    /// What describes its changes.
    pub fn fields(&self) -> Result<&'static Field> {
        let kind = kind_named(&self.kind)?;
        match &self.verb {
            Verb::Act { action, .. } => Ok(kind.action(action)?.options()),
            _ => Ok(kind.fields()),
        }
    }

    /// For one that comes from the history.
    pub(super) fn check_holds_no_mask(&self) -> Result<()> {
        match self.changes.iter().find(|change| json!(change.op).to_string().contains(MASK)) {
            Some(change) => Err(Fault::invalid(format!("{} is secret, so the history does not hold it", change.path))),
            None => Ok(()),
        }
    }
}

/// A plan with its target and its account, which nothing can change from here on.
#[derive(Clone)]
pub struct Proposal {
    /// With ids for names, and each change holding the value that it was made over.
    pub intent: Intent,
    pub kind: &'static AnyKind,
    pub fields: &'static Field,
    pub on: Arc<Connection>,
    /// The target, as it was read for this plan.
    pub row: Option<Arc<Row>>,
    pub wanted: Value,
    pub diff: Vec<Change>,
    pub names: Names,
    pub plan: Plan,
}

pub async fn propose(on: Arc<Connection>, intent: Intent) -> Result<Proposal> {
    draw_up(on, intent, Naming::AsTyped).await
}

/// Side by side, and in order.
pub async fn propose_all(intents: Vec<(Arc<Connection>, Intent)>) -> Vec<Result<Proposal>> {
    stream::iter(intents).map(|(on, intent)| propose(on, intent)).buffered(8).collect().await
}

impl Proposal {
    /// What has to be typed to confirm it, if it destroys. A name that a keyboard cannot type gives way to the id.
    pub fn phrase(&self) -> Option<String> {
        let name =
            Some(self.name().trim().to_owned()).filter(|name| !name.is_empty() && !name.contains(is_unprintable));
        let phrase = name.or_else(|| Some(self.intent.target()?.id.clone())).unwrap_or("yes".into());
        self.plan.has(Severity::Destroy).then_some(phrase)
    }

    /// The same wish over what is there now. Others' changes to other fields survive; one to the same field stops it.
    pub async fn afresh(&self) -> Result<Self> {
        let fresh = draw_up(self.on.clone(), self.intent.clone(), Naming::ById).await?;
        match fresh.plan.beyond(&self.plan) {
            None => Ok(fresh),
            Some(new) => Err(Fault::new(
                Cause::Conflict,
                format!("it changed meanwhile, and the plan would now say: {}", new.text),
            )),
        }
    }
}

/// How an intent's changes name other resources.
enum Naming {
    AsTyped,
    ById,
}

async fn draw_up(on: Arc<Connection>, mut intent: Intent, naming: Naming) -> Result<Proposal> {
    let (kind, fields) = (kind_named(&intent.kind)?, intent.fields()?);
    let live = match intent.target() {
        Some(target) => Some(kind.read(&on, target, false).await?),
        None => None,
    };
    let base = match (&intent.verb, &live) {
        (Verb::Update(_), Some(live)) => live.snapshot.args.clone(),
        _ => json!({}),
    };
    let (names, unknown) = match naming {
        Naming::AsTyped => names::resolve(kind, &on, fields, &base, &mut intent.changes).await?,
        Naming::ById => Default::default(),
    };
    // All that is wrong is said at once, so that a form takes one round of corrections.
    let (wanted, diff) = match settle(kind, &mut intent, &base, live.as_ref()) {
        Err(fault) if !unknown.is_empty() => return Err([unknown, fault.problems].concat().into()),
        settled => Rules(unknown).finish().and(settled)?,
    };
    let mut plan = match (&intent.verb, &live) {
        (Verb::Act { action, .. }, Some(live)) => match kind.act(&on, live, action, wanted.clone()).await? {
            Effect::Plan(plan) => *plan,
            _ => return Err(Fault::invalid(format!("{action} changes nothing"))),
        },
        (_, Some(_)) if diff.is_empty() => Plan::default(),
        (_, Some(live)) => kind.update(&on, live, &wanted).await?,
        (_, None) => kind.create(&on, &wanted).await?,
    };

    let row = live.map(|live| live.snapshot.row);
    let managed = on.account.managed.as_deref().map(Query::parse).transpose()?;
    if row.as_ref().zip(managed).is_some_and(|(row, managed)| managed.matches(row)) && !plan.steps.is_empty() {
        plan.says(Severity::Warning, "Code manages this resource. The next deployment may undo the change.");
    }
    Ok(Proposal { intent, kind, fields, on, row, wanted, diff, names, plan })
}

/// The Args or options that are wanted, in their one spelling and within their rules, and how they differ from `base`.
fn settle(kind: &AnyKind, intent: &mut Intent, base: &Value, live: Option<&Live>) -> Result<(Value, Vec<Change>)> {
    let fields = intent.fields()?;
    let mut wanted = args::apply(fields, base, &intent.changes)?;
    if let (Verb::Update(_), Some(live)) = (&intent.verb, live) {
        Rules(fields.missing(&wanted)).finish()?;
        let (diff, steering) = settle_edit(kind, live, &mut wanted, &intent.changes)?;
        intent.changes = diff.iter().cloned().chain(steering).collect();
        return Ok((wanted, diff));
    }
    Rules(fields.shortfalls(&wanted)).finish()?;
    if intent.verb != Verb::Create {
        return Ok((wanted, Vec::new()));
    }
    let (settled, broken) = kind.settle(&wanted, None)?;
    Rules(broken).finish()?;
    let defaults = fields.defaults();
    let given = args::diff(fields, &defaults, &args::apply(fields, &defaults, &intent.changes)?);
    Ok((fields.tidy(&settled), given.into_iter().map(Change::insisted).collect()))
}

/// Gives what differs by meaning, and the client-side values that steer the plan. Only changed fields are judged.
fn settle_edit(
    kind: &AnyKind,
    live: &Live,
    wanted: &mut Value,
    asked: &[Change],
) -> Result<(Vec<Change>, Vec<Change>)> {
    let (fields, base) = (kind.fields(), &live.snapshot.args);
    let mut problems = fields.problems(wanted);
    problems.retain(|problem| !args::holds(fields, base, &problem.path, problem.path.get(wanted)));
    problems.retain(|problem| asked.iter().any(|change| problem.touches(&change.path)));
    Rules(problems).finish()?;

    let (settled, mut problems) = kind.settle(wanted, Some(live))?;
    *wanted = fields.tidy(&settled);
    let (diff, steering) = (args::diff(fields, base, wanted), args::steering(fields, base, wanted));
    let changed: Vec<&Path> = diff.iter().chain(&steering).map(|change| &change.path).collect();
    problems.retain(|problem| changed.iter().any(|path| problem.touches(path)));
    let fixed = diff.iter().filter(|change| fields.at(&change.path).is_some_and(|field| field.fixed));
    problems.extend(fixed.map(|change| Problem::new(change.path.clone(), "cannot change after creation")));
    Rules(problems).finish()?;
    Ok((diff, steering))
}
