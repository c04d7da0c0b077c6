//! One change to one resource, as it runs and as the history keeps it: intent and ids, never bodies or secrets.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Intent, Names, Proposal, Review, Tone, Verb, topic};
use crate::model::args::{Change, Path};
use crate::model::{Cell, Fault, Health, Locator, Origin, Resource, Result, Row, Sequel, unbound};

/// Of the files in the history. A later version reads every earlier one.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub format: u32,
    /// Sorts by time.
    pub id: String,
    /// Shared by the jobs of one confirmation.
    pub batch: String,
    /// The process that runs it.
    pub owner: String,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub title: String,
    pub intent: Intent,
    /// The names of the ids in its changes.
    pub names: Names,
    pub restores: Vec<Change>,
    /// It is an edit that makes another resource.
    pub replaces: bool,
    /// What it makes gets its id from the cloud, so a second try would make a second one.
    pub duplicable: bool,
    /// Its plan as separate changes, for when its target is gone or replaced.
    pub sequels: Vec<Intent>,
    /// What it has made.
    pub made: Option<Locator>,
    pub steps: Vec<(String, StepState)>,
    /// Only waits are left of its steps.
    pub sent_all: bool,
    pub outcome: Outcome,
    /// How far the running step has come, or why the job ended as it did.
    pub message: String,
    /// What exists, and is billed, because of the steps done.
    pub leaves: Vec<String>,
    #[serde(skip)]
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Queued,
    Running,
    Done,
    Failed,
    /// A write may or may not have had its effect.
    Unknown,
    Cancelled,
    /// Its process died.
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepState {
    Waiting,
    Running,
    Done,
    Skipped,
    Failed,
    Unknown,
}

impl Outcome {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }

    pub fn word(self) -> &'static str {
        ["queued", "running", "done", "failed", "unknown", "cancelled", "interrupted"][self as usize]
    }

    pub fn health(self) -> Health {
        match self {
            Self::Queued | Self::Running => Health::Busy,
            Self::Done => Health::Ok,
            Self::Failed => Health::Error,
            Self::Unknown | Self::Interrupted => Health::Warning,
            Self::Cancelled => Health::Off,
        }
    }
}

impl StepState {
    pub fn word(self) -> &'static str {
        ["not done", "running", "done", "skipped", "failed", "unknown"][self as usize]
    }
}

impl Job {
    pub fn queued(proposal: &Proposal, batch: &str, position: usize, owner: &str) -> Self {
        let changes: Vec<_> = proposal.intent.changes.iter().map(|change| change.masked(proposal.fields)).collect();
        let mentioned = serde_json::to_string(&changes).unwrap_or_default();
        let names = proposal.names.iter().filter(|(id, name)| id != name && mentioned.contains(*id));
        let mut job = Self {
            format: FORMAT,
            id: format!("{batch}-{position}"),
            batch: batch.into(),
            owner: owner.into(),
            started: Timestamp::now(),
            ended: None,
            title: proposal.title(),
            intent: Intent { changes, ..proposal.intent.clone() },
            names: names.map(|(id, name)| (id.clone(), name.clone())).collect(),
            restores: Vec::new(),
            replaces: false,
            duplicable: false,
            sequels: Vec::new(),
            made: None,
            steps: Vec::new(),
            sent_all: false,
            outcome: Outcome::Queued,
            message: String::new(),
            leaves: Vec::new(),
            fault: None,
        };
        job.adopt(proposal);
        job
    }

    pub(super) fn adopt(&mut self, Proposal { plan, kind, on, .. }: &Proposal) {
        self.steps = plan.steps.iter().map(|step| (unbound(&step.summary), StepState::Waiting)).collect();
        self.restores.clone_from(&plan.restores);
        self.replaces = plan.creates.is_some() && self.intent.verb != Verb::Create;
        self.duplicable = plan.creates.as_ref().is_some_and(|at| unbound(&at.id) != at.id);
        let intent = |sequel: &Sequel| match sequel {
            Sequel::Delete { kind: other, at } => {
                Intent { kind: other.to_string(), ..Intent::new(kind, on, Verb::delete(at.clone()), Vec::new()) }
            }
            Sequel::Create(args) => {
                let fields = kind.fields();
                Intent::new(kind, on, Verb::Create, fields.patch(&Path::default(), fields.masked(&fields.tidy(args))))
            }
        };
        self.sequels = plan.sequels.iter().map(intent).collect();
    }

    /// As it stands once its process is gone.
    pub(super) fn orphaned(mut self) -> Self {
        if self.outcome.is_open() {
            (self.outcome, self.message) = (Outcome::Interrupted, "fleetdeck ended before this job did".into());
            let running = self.steps.iter_mut().filter(|(_, state)| *state == StepState::Running);
            running.for_each(|(_, state)| *state = StepState::Unknown);
        }
        self
    }

    /// Nothing that it did, or may have done, reached the cloud.
    pub fn changed_nothing(&self) -> bool {
        self.outcome != Outcome::Unknown
            && self.steps.iter().all(|(_, state)| matches!(state, StepState::Waiting | StepState::Failed))
    }

    /// What it made, or else what it worked on.
    pub fn subject(&self) -> Option<&Locator> {
        self.made.as_ref().or(self.intent.target())
    }

    /// The id of the job that it resumes, or else its own.
    pub(super) fn first_try(&self) -> &str {
        self.intent.resumes.as_ref().unwrap_or(&self.id)
    }

    pub(super) fn may_have_made(&self) -> bool {
        self.duplicable && self.steps.iter().any(|(_, state)| *state == StepState::Unknown)
    }

    pub fn check_unfinished(&self) -> Result<()> {
        if self.outcome.is_open() || self.outcome == Outcome::Done {
            return Err(Fault::invalid(format!("this job is {}, so nothing is left of it", self.outcome.word())));
        }
        // An edit can be held against the live state, but an action would just be done twice.
        if self.sent_all && self.outcome != Outcome::Failed && matches!(self.intent.verb, Verb::Act { .. }) {
            return Err(Fault::invalid("all of this job was sent, and goes on at the cloud"));
        }
        Ok(())
    }

    /// Once it has begun, what it disturbs on the way is asked for too.
    pub(super) fn intent_with_restores(&self) -> Result<Intent> {
        let (mut intent, fields) = (self.intent.clone(), self.intent.fields()?);
        if !self.changed_nothing() {
            intent.changes.retain(|change| self.restores.iter().all(|restore| restore.path != change.path));
            intent.changes.extend(self.restores.iter().filter(|change| fields.at(&change.path).is_some()).cloned());
        }
        Ok(intent)
    }

    /// The edit that puts back what this one changed.
    pub fn undone(&self) -> Result<Intent> {
        if !matches!(self.intent.verb, Verb::Update(_)) || self.replaces {
            return Err(Fault::invalid("only an edit that kept its resource can be undone"));
        }
        if self.outcome.is_open() || self.changed_nothing() {
            return Err(Fault::invalid("this job has changed nothing, or is still running"));
        }
        self.intent.check_holds_no_mask()?;
        let changes = self.intent.changes.iter().rev().filter_map(Change::reversed).collect();
        Ok(Intent { changes, resumes: None, ..self.intent.clone() })
    }

    pub fn row(&self) -> Arc<Row> {
        let past = self.steps.iter().filter(|(_, state)| matches!(state, StepState::Done | StepState::Skipped));
        let running = self.steps.iter().find(|(_, state)| *state == StepState::Running).map(|(summary, _)| summary);
        let changes = self.changes().0.into_iter().map(|(_, path, change)| format!("{path} {change}"));
        let resource = Resource::new(&self.id, &self.title, self.outcome.word(), self.outcome.health())
            .cell("progress", Cell::Progress { ready: past.count() as u32, wanted: self.steps.len() as u32 })
            .cell("age", self.started)
            .cell("changes", changes.collect::<Vec<_>>().join(", "))
            .cell("result", running.filter(|_| self.message.is_empty()).unwrap_or(&self.message));
        let origin = Origin { kind: &topic::JOB, account: self.intent.account.clone(), scope: String::new() };
        Arc::new(Row::new(Arc::new(origin), resource))
    }

    fn changes(&self) -> Review {
        let mut review = Review::default();
        if let Ok(fields) = self.intent.fields() {
            review.changes(fields, &self.intent.changes, &self.names, false);
        }
        review
    }

    pub fn review(&self) -> Review {
        let mut review = Review::default();
        review.line(Tone::Plain, "outcome", self.outcome.word());
        review.line(Tone::Plain, "account", &self.intent.account);
        review.line(Tone::Plain, "started", self.started.strftime("%F %T UTC"));
        if let Some(subject) = self.subject() {
            review.line(Tone::Plain, "id", &subject.id);
        }
        review.gap();
        let tone = if self.outcome.health() >= Health::Warning { Tone::Danger } else { Tone::Plain };
        self.message.lines().for_each(|line| review.line(tone, "", line));
        self.leftovers()
            .for_each(|left| review.line(Tone::Warning, "", format!("$ Now exists, and is billed: {left}")));
        review.gap();
        review.0.extend(self.changes().0);
        review.gap();
        for (summary, state) in &self.steps {
            let tone = match state {
                StepState::Waiting | StepState::Skipped => Tone::Muted,
                StepState::Running => Tone::Plain,
                StepState::Done => Tone::Added,
                StepState::Failed | StepState::Unknown => Tone::Danger,
            };
            review.line(tone, state.word(), summary);
        }
        review
    }

    /// What a job that did not reach its end has left behind.
    pub fn leftovers(&self) -> impl Iterator<Item = &String> {
        self.leaves.iter().filter(|_| !self.outcome.is_open() && self.outcome != Outcome::Done)
    }
}
