//! `create`, `update`, `delete` and `run`: the same plans and the same runner as the console's.

use std::io::{IsTerminal, Write, stderr, stdin};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::json;

use super::arguments::{Consent, Harm, Input, Output, Target};
use super::output::{self, complain, print, tell};
use super::{Context, Status};
use crate::clouds::{Connection, kind_named};
use crate::fleet::{
    self, HANG_UP_GRACE, Halt, Halting, History, Intent, Job, Outcome, Proposal, Runner, StepState, Verb,
};
use crate::fleet::{Signal, Signals};
use crate::model::args::{Change, Field, Path};
use crate::model::text::printable;
use crate::model::{Cause, Fault, Locator, Result, Severity};
use crate::settings::files;

impl Context<'_> {
    pub async fn create(&self, kind: &str, input: &Input, consent: &Consent) -> Result<Status> {
        let kind = kind_named(kind)?;
        if !kind.info.creates {
            return Err(Fault::invalid(format!("fleetdeck cannot create {}", kind.info.name)));
        }
        let changes = input.changes(kind.fields())?;
        match self.accounts.needed_for(kind)?.as_slice() {
            [on] => self.carry_out(on, Intent::new(kind, on, Verb::Create, changes), consent).await,
            several => {
                let names: Vec<_> = several.iter().map(|on| on.account.name.as_str()).collect();
                Err(Fault::invalid(format!("say where with --account: {}", names.join(", "))))
            }
        }
    }

    pub async fn change(
        &self,
        Target { kind, target }: &Target,
        verb: impl FnOnce(Locator) -> Verb,
        input: &Input,
        consent: &Consent,
    ) -> Result<Status> {
        let kind = kind_named(kind)?;
        // The input is read before the target is looked for, so that a slip in it costs no request.
        let mut intent = Intent {
            kind: kind.info.name.into(),
            account: String::new(),
            verb: verb(Locator::default()),
            changes: Vec::new(),
        };
        if matches!(intent.verb, Verb::Update(_)) && !kind.info.edits {
            return Err(Fault::invalid(format!("fleetdeck cannot edit {}", kind.info.name)));
        }
        intent.changes = input.changes(intent.fields()?)?;

        let (row, gaps) = fleet::find(kind, &self.accounts, target).await?;
        if let Some(gap) = gaps.first() {
            let message =
                format!("nothing was written, as another {target:?} could be in {gap}\nGive its id, or --account.");
            return Err(Fault::new(Cause::Refused, message));
        }
        if let Verb::Update(target) | Verb::Act { target, .. } = &mut intent.verb {
            *target = row.locator();
        }
        intent.account.clone_from(&row.origin.account);
        self.carry_out(self.accounts.named(&row.origin.account)?, intent, consent).await
    }

    pub async fn job(&self, id: &str, resume: bool, undo: bool, consent: &Consent) -> Result<Status> {
        let job = History::new(&self.settings.places).load().into_iter().find(|job| job.id == id);
        let job =
            job.ok_or_else(|| Fault::invalid(format!("no job has the id {id:?}; `fleetdeck jobs` lists them")))?;
        let intent = match (resume, undo, self.common.output) {
            (true, ..) => job.resumed()?,
            (_, true, _) => job.undone()?,
            (.., Output::Table) => {
                return print(format!("{}\n{}", printable(&job.title), output::review(&job.review())));
            }
            (.., format) => return print(output::document(&job, format)),
        };
        self.carry_out(self.accounts.named(&job.intent.account)?, intent, consent).await
    }

    async fn carry_out(&self, on: &Arc<Connection>, intent: Intent, consent: &Consent) -> Result<Status> {
        let proposal = fleet::propose(on.clone(), intent).await?;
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
                _ => output::document(&proposal.to_json(reveal), format),
            });
        }
        tell(plan);
        consent.obtain(&proposal)?;

        let mut runner = Runner::new(History::new(&self.settings.places));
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
        match std::mem::replace(message, job.message.clone()) == job.message || job.message.is_empty() {
            true => {}
            false if job.outcome.is_open() => tell(format_args!("  {}", job.message)),
            false => complain(&job.message),
        }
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

impl Consent {
    fn obtain(&self, proposal: &Proposal) -> Result<()> {
        let plan = &proposal.plan;
        if proposal.on.account.read_only {
            return Err(Fault::new(Cause::ReadOnly, format!("account {} is read-only", proposal.on.account.name)));
        }
        if self.yes {
            return if matches!(proposal.intent.verb, Verb::Update(_)) { self.covers(proposal) } else { Ok(()) };
        }
        if !stdin().is_terminal() {
            return Err(Fault::invalid("nothing was written: there is no terminal to ask on; give --yes"));
        }
        let name = printable(&proposal.name()).into_owned();
        let (question, answers) = match plan.has(Severity::Destroy) {
            true => (format!("Type {name} to go on: "), vec![name.as_str()]),
            false => ("Apply? [y/N] ".into(), vec!["y", "Y", "yes"]),
        };
        // What was typed ahead is no answer to a plan that had not been shown.
        #[cfg(unix)]
        let _ = rustix::termios::tcflush(stdin(), rustix::termios::QueueSelector::IFlush);
        let _ = write!(stderr(), "{question}");
        let answer = stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        if answers.contains(&answer.trim()) { Ok(()) } else { Err(Fault::new(Cause::Refused, "nothing was written")) }
    }

    /// `--yes` covers what the command plainly says, and an update does not say what it takes.
    fn covers(&self, Proposal { plan, .. }: &Proposal) -> Result<()> {
        let destroys = plan.has(Severity::Destroy) || plan.has(Severity::Replace);
        let needed = match (destroys, plan.has(Severity::Downtime)) {
            (true, _) if !self.allow.contains(&Harm::Destroy) => "destroy",
            (false, true) if self.allow.is_empty() => "downtime",
            _ => return Ok(()),
        };
        Err(Fault::invalid(format!("nothing was written: this plan needs --allow {needed} beside --yes")))
    }
}
