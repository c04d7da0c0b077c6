//! `create`, `update`, `delete`, `run`, and a job's undo and resume: the same plans and the same runner as the console's.

use std::io::stdin;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::json;

use super::arguments::{Consent, Input, Output, Target};
use super::output::{self, complain, print, tell};
use super::{Context, Status};
use crate::clouds::{AnyKind, Connection, kind_named};
use crate::fleet::{
    self, HANG_UP_GRACE, Halt, Halting, Intent, Job, Outcome, Proposal, Rest, Runner, Signal, Signals, StepState, Verb,
};
use crate::model::args::{Change, Field, Path};
use crate::model::text::printable;
use crate::model::{Cause, Fault, Locator, Result};
use crate::settings::files;

impl Context<'_> {
    pub async fn create(&self, kind: &str, input: &Input, consent: &Consent) -> Result<Status> {
        let kind = kind_named(kind)?;
        if !kind.info.creates {
            return Err(Fault::invalid(format!("fleetdeck cannot create {}", kind.info.name)));
        }
        let changes = input.changes(kind.fields())?;
        match self.accounts.needed_for(kind)?.as_slice() {
            [on] => self.plan(on, Intent::new(kind, on, Verb::Create, changes), consent).await,
            several => {
                let names: Vec<_> = several.iter().map(|on| on.account.name.as_str()).collect();
                Err(Fault::invalid(format!("say where with --account: {}", names.join(", "))))
            }
        }
    }

    pub async fn update(&self, target: &Target, input: &Input, consent: &Consent) -> Result<Status> {
        let kind = kind_named(&target.kind)?;
        if !kind.info.edits {
            return Err(Fault::invalid(format!("fleetdeck cannot edit {}", kind.info.name)));
        }
        let changes = input.changes(kind.fields())?;
        let (on, at) = self.locate_for_a_write(kind, &target.target).await?;
        self.plan(on, Intent::new(kind, on, Verb::Update(at), changes), consent).await
    }

    pub async fn act(&self, action: &str, target: &Target, input: &Input, consent: &Consent) -> Result<Status> {
        if kind_named(action).is_ok() {
            return Err(Fault::invalid(format!("the action comes first: fleetdeck run ACTION {action} TARGET")));
        }
        let kind = kind_named(&target.kind)?;
        let info = kind.action(action)?;
        if !info.writes {
            return self.fetch(target, action).await;
        }
        let options = input.changes(info.options())?;
        let (on, target) = self.locate_for_a_write(kind, &target.target).await?;
        self.plan(on, Intent::new(kind, on, Verb::Act { action: action.into(), target }, options), consent).await
    }

    async fn locate_for_a_write(&self, kind: &'static AnyKind, target: &str) -> Result<(&Arc<Connection>, Locator)> {
        let (row, gaps) = fleet::find(kind, &self.accounts, target).await?;
        if let Some(gap) = gaps.first() {
            let message =
                format!("nothing was written, as another {target:?} could be in {gap}\nGive its id, or --account.");
            return Err(Fault::new(Cause::Refused, message));
        }
        Ok((self.accounts.named(&row.origin.account)?, row.locator()))
    }

    pub async fn undo(&self, job: &Job, consent: &Consent) -> Result<Status> {
        self.plan(self.accounts.named(&job.intent.account)?, job.undone()?, consent).await
    }

    pub async fn resume(&self, job: &Job, consent: &Consent) -> Result<Status> {
        let on = self.accounts.named(&job.intent.account)?.clone();
        let mut rest = Rest::of(job, on, &self.history()).await?;
        while let Some(part) = rest.plan_next().await? {
            let status = self.carry_out(part, consent).await?;
            if status != Status::Done || consent.dry_run {
                return Ok(status);
            }
        }
        tell("Nothing is left of the job.");
        Ok(Status::Done)
    }

    async fn plan(&self, on: &Arc<Connection>, intent: Intent, consent: &Consent) -> Result<Status> {
        self.carry_out(fleet::propose(on.clone(), intent).await?, consent).await
    }

    async fn carry_out(&self, proposal: Proposal, consent: &Consent) -> Result<Status> {
        let (format, reveal) = (self.common.output, self.common.show_secrets);
        let heading = format!("{} · {}", proposal.title(), proposal.place());
        let plan = match proposal.plan.steps.is_empty() {
            true => {
                let reasons = proposal.plan.consequences.iter().map(|said| format!("{}\n", printable(&said.text)));
                format!("{}: nothing to do\n{}", printable(&heading), String::from_iter(reasons))
            }
            false => format!("{}\n{}", printable(&heading), output::review(&proposal.review(reveal))),
        };
        if consent.dry_run || proposal.plan.steps.is_empty() {
            return print(match format {
                Output::Table | Output::Csv if proposal.plan.steps.is_empty() => plan,
                Output::Table | Output::Csv => format!("{plan}\n{}", output::review(&proposal.requests(reveal))),
                _ if consent.dry_run => output::document(&proposal.to_json(reveal), format),
                // So that a script can check the outcome whether or not there was anything to do.
                _ => {
                    let mut report = proposal.to_json(reveal);
                    report["outcome"] = json!(Outcome::Done);
                    output::document(&report, format)
                }
            });
        }
        tell(plan);
        consent.obtain(&proposal)?;

        let mut runner = Runner::new(self.history());
        runner.skips_last_wait = consent.no_wait;
        let Some(job) = run(&runner, proposal).await else { return Ok(Status::Unknown) };
        let undone = job.steps.iter().filter(|(_, state)| *state == StepState::Waiting && !job.changed_nothing());
        undone.for_each(|(summary, state)| tell(format_args!("{}: {summary}", state.word())));
        job.leftovers().for_each(|left| complain(format!("now exists, and is billed: {left}")));
        let id = job.subject().map(|subject| subject.id.as_str());
        print(match format {
            Output::Table | Output::Csv => {
                format!("{}: {} {}\n", job.outcome.word(), printable(&job.title), printable(id.unwrap_or("")))
            }
            _ => {
                let steps = job.steps.iter().map(|(summary, state)| json!({"summary": summary, "state": state}));
                let report = json!({
                    "outcome": job.outcome, "account": job.intent.account, "kind": job.intent.kind, "id": id,
                    "job": job.id, "message": job.message, "leftovers": Vec::from_iter(job.leftovers()),
                    "steps": Vec::from_iter(steps),
                });
                output::document(&report, format)
            }
        })?;
        Ok(Status::from(&job))
    }
}

impl From<&Job> for Status {
    fn from(job: &Job) -> Self {
        match job.outcome {
            Outcome::Done => Self::Done,
            Outcome::Failed => Self::Failed,
            Outcome::Cancelled if job.changed_nothing() => Self::Failed,
            _ => Self::Unknown,
        }
    }
}

/// Runs the job, telling each step. `None` if it outlasts the grace after a hang-up.
async fn run(runner: &Runner, proposal: Proposal) -> Option<Job> {
    let told = Mutex::new((Vec::new(), String::new()));
    let report = |job: &Job| {
        let (states, message) = &mut *told.lock().unwrap_or_else(PoisonError::into_inner);
        states.resize(job.steps.len(), StepState::Waiting);
        for ((summary, state), told) in job.steps.iter().zip(states) {
            if std::mem::replace(told, *state) != *state && *state != StepState::Running {
                tell(format_args!("{}: {summary}", state.word()));
            }
        }
        if *message != job.message && !job.message.is_empty() {
            match job.outcome.is_open() {
                true => tell(format_args!("  {}", job.message)),
                false => complain(&job.message),
            }
        }
        message.clone_from(&job.message);
    };
    let (halt, mut signals) = (Halt::default(), Signals::listen());
    let overdue = async {
        while signals.next().await == Signal::Interrupt {
            tell("Cancelling at the next point where no machine is left off.");
            halt.ask(Halting::Soon);
        }
        tokio::time::sleep(HANG_UP_GRACE).await;
    };
    let (batch, confirmed) = (Runner::batch(), [proposal]);
    tokio::select! {
        mut jobs = runner.run(&batch, &confirmed, &halt, report) => jobs.pop(),
        () = overdue => None,
    }
}

impl Input {
    pub fn changes(&self, fields: &Field) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        if let Some(path) = &self.file {
            let text = if path.as_os_str() == "-" { files::text_of(stdin())? } else { files::read_text(path)? };
            let args = fields.parse_yaml(&text).map_err(|cause| Fault::invalid(cause).within(path.display()))?;
            if args.is_null() {
                return Err(Fault::invalid("it holds no Args").within(path.display()));
            }
            changes = fields.patch(&Path::default(), args);
        }
        for assignment in &self.set {
            changes.extend(fields.assignment(assignment)?);
        }
        Ok(changes)
    }
}
