//! A change as data: the dialog shows it, `--dry-run` prints it, and one runner carries it out.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, try_join_all};
use serde::Serialize;
use serde_json::Value;

use super::args::{Change, Path};
use super::{Bindings, Cost, Locator, Request, Result};

#[derive(Clone, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub consequences: Vec<Consequence>,
    pub cost: Option<Cost>,
    /// Options that the dialog lets the operator switch, which plans again.
    pub ticks: Vec<Tick>,
    /// The resource that it makes, with a placeholder for the id.
    pub creates: Option<Locator>,
    /// Jobs that share a lock run one at a time. Each also locks its own target.
    pub locks: Vec<String>,
    /// Args that it disturbs and puts back. Resuming a cut job asks for them too.
    pub restores: Vec<Change>,
    /// The same plan as separate changes. A job that is cut once its target is gone, or replaced, resumes by these.
    pub sequels: Vec<Sequel>,
}

#[derive(Clone)]
pub enum Sequel {
    Delete {
        kind: &'static str,
        at: Locator,
    },
    /// With Args of the plan's own kind.
    Create(Value),
}

impl Plan {
    pub fn of(steps: Vec<Step>) -> Self {
        Self { steps, ..Self::default() }
    }

    pub fn step(&mut self, step: impl Into<Step>) -> &mut Self {
        self.steps.push(step.into());
        self
    }

    pub fn wait(&mut self, summary: impl ToString, limit: Duration, check: Check) -> &mut Self {
        self.step(Step::wait(summary, limit, check))
    }

    /// Waits until every write so far is seen, for writes that take effect at once.
    pub fn read_back(&mut self) -> &mut Self {
        let seen_by = |step: &Step| if let Work::Send(write) = &step.work { write.arrived.clone() } else { None };
        let checks: Vec<_> = self.steps.iter().filter_map(seen_by).collect();
        let all = Check(Arc::new(move |bindings| {
            let verdicts = try_join_all(checks.iter().map(|check| check.0(bindings.clone())));
            let unseen = |verdict: &Verdict| !matches!(verdict, Verdict::Done(_));
            Box::pin(async move { Ok(verdicts.await?.into_iter().find(unseen).unwrap_or_else(Verdict::done)) })
        }));
        self.wait("read it back", Duration::from_secs(60), all)
    }

    /// Steps that are passed over if `check` says `Done` when their turn comes.
    pub fn unless(&mut self, summary: impl ToString, check: Check, steps: Vec<Step>) -> &mut Self {
        self.step(Step::new(summary, Work::Skip { check, steps: steps.len() }));
        self.steps.extend(steps);
        self
    }

    pub fn says(&mut self, severity: Severity, text: impl ToString) -> &mut Self {
        self.consequences.push(Consequence { severity, text: text.to_string() });
        self
    }

    pub fn restores(&mut self, path: &str, value: impl Into<Value>) -> &mut Self {
        self.restores.push(Change::put(Path::dotted(path), value.into()));
        self
    }

    pub fn has(&self, severity: Severity) -> bool {
        self.consequences.iter().any(|consequence| consequence.severity == severity)
    }

    /// The first grave consequence that the `confirmed` plan did not have.
    pub fn beyond(&self, confirmed: &Self) -> Option<&Consequence> {
        self.consequences.iter().find(|new| new.severity >= Severity::Shrink && !confirmed.consequences.contains(new))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    /// Something stays, and is paid for.
    Billed,
    Warning,
    /// Machines go or stop, which is just what was asked for.
    Shrink,
    /// A machine is down on the way. An `update` needs `--allow downtime`.
    Downtime,
    /// An edit makes another resource. An `update` needs `--allow destroy`.
    Replace,
    /// Data or a machine is lost, or a disk is taken from one. The name is typed; an `update` needs `--allow destroy`.
    Destroy,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Consequence {
    pub severity: Severity,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Tick {
    pub label: String,
    pub on: bool,
    /// The change to the action's options that switches it.
    pub toggle: Change,
}

#[derive(Clone)]
pub struct Step {
    /// Lower case and imperative: `power off`. It goes into the history, so it holds no secret.
    pub summary: String,
    pub work: Work,
    /// A cancel waits until this step is past.
    pub held: bool,
    /// What to do if this step fails.
    pub recovery: Vec<Step>,
}

#[derive(Clone)]
pub enum Work {
    Send(Box<Write>),
    /// Polls until `Done` or `Failed`. At the limit the outcome is unknown.
    Wait {
        check: Check,
        limit: Duration,
    },
    Pause(Duration),
    Skip {
        check: Check,
        steps: usize,
    },
}

impl Step {
    fn new(summary: impl ToString, work: Work) -> Self {
        Self { summary: summary.to_string(), work, held: false, recovery: Vec::new() }
    }

    pub fn wait(summary: impl ToString, limit: Duration, check: Check) -> Self {
        Self::new(summary, Work::Wait { check, limit })
    }

    pub fn pause(summary: impl ToString, length: Duration) -> Self {
        Self::new(summary, Work::Pause(length))
    }

    /// Steps that a cancel does not part once the first is done, with what to do if one of them fails.
    /// For a machine that is off on the way.
    pub fn together(steps: Vec<Step>, recovery: &[Step]) -> Vec<Step> {
        let join = |(index, step)| Step { held: index > 0, recovery: recovery.to_vec(), ..step };
        steps.into_iter().enumerate().map(join).collect()
    }

    pub fn request(&self) -> Option<&Request> {
        match &self.work {
            Work::Send(write) => Some(&write.request),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Write {
    summary: String,
    pub request: Request,
    pub binds: Vec<(String, Source)>,
    /// After a lost reply: `Done`, with the same bindings, if the write is seen to have happened.
    pub arrived: Option<Check>,
    /// How long it can take to show, if that is more than a moment.
    pub shows_within: Duration,
    /// What exists and is billed from here on, said if the job then fails.
    pub leaves: Option<String>,
    /// A target that is gone already counts as success.
    pub gone_is_done: bool,
    /// Words of the refusals that mean that someone else's work is in the way. It is then sent again, for a while.
    pub crowded_out: &'static [&'static str],
}

#[derive(Clone)]
pub enum Source {
    /// A JSON pointer into the reply.
    Body(&'static str),
    Header(&'static str),
}

impl Write {
    pub fn new(summary: impl ToString, request: Request) -> Self {
        let gone_is_done = request.method == "DELETE";
        Self {
            summary: summary.to_string(),
            request,
            binds: Vec::new(),
            arrived: None,
            shows_within: Duration::ZERO,
            leaves: None,
            gone_is_done,
            crowded_out: &[],
        }
    }

    /// Later steps get the value as [`bound(name)`](super::bound).
    pub fn bind(mut self, name: &str, source: Source) -> Self {
        self.binds.push((name.into(), source));
        self
    }

    pub fn seen_by(self, check: Check) -> Self {
        Self { arrived: Some(check), ..self }
    }

    pub fn shows_within(self, time: Duration) -> Self {
        Self { shows_within: time, ..self }
    }

    /// The write, and a wait for the `check` that also tells that it happened.
    pub fn awaited(self, summary: impl ToString, limit: Duration, check: Check) -> Vec<Step> {
        vec![self.seen_by(check.clone()).into(), Step::wait(summary, limit, check)]
    }

    pub fn crowded_out(self, words: &'static [&'static str]) -> Self {
        Self { crowded_out: words, ..self }
    }

    pub fn leaves(self, what: impl ToString) -> Self {
        Self { leaves: Some(what.to_string()), ..self }
    }
}

impl From<Write> for Step {
    fn from(write: Write) -> Self {
        Self::new(write.summary.clone(), Work::Send(Box::new(write)))
    }
}

/// Reads the cloud, and never writes to it.
#[derive(Clone)]
pub struct Check(pub Arc<dyn Fn(Bindings) -> BoxFuture<'static, Result<Verdict>> + Send + Sync>);

#[derive(Debug)]
pub enum Verdict {
    Done(Bindings),
    /// Not yet; with how far it has come.
    Pending(String),
    Failed(String),
}

impl Verdict {
    pub fn done() -> Self {
        Self::Done(Bindings::default())
    }

    pub fn vanished() -> Self {
        Self::Failed("it no longer exists".into())
    }

    pub fn done_if(done: bool, progress: impl ToString) -> Self {
        if done { Self::done() } else { Self::Pending(progress.to_string()) }
    }
}
