//! Carries out plans: one step at a time, never a write twice, and always saying what is known of the outcome.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{OwnedMutexGuard, watch};
use tokio::time::{Instant, sleep};

use super::{Halt, Halting, History, Job, Outcome, Proposal, StepState};
use crate::clouds::Connection;
use crate::http::Reply;
use crate::model::text::span;
use crate::model::{Bindings, Cause, Check, Fault, Locator, Plan, Source, Step, Verdict, Work, Write, unbound};

/// The milliseconds before each look for a write whose reply was lost. One that is slow to show gets further looks.
const LOOKS: [u64; 5] = [100, 400, 1_000, 1_500, 3_000];
const FURTHER_LOOKS_EVERY: u64 = 2_000;
/// How long a look is tried while the cloud does not answer.
const LOOKS_FOR: Duration = Duration::from_secs(20);
/// How long a write is tried that is crowded out, or that cannot leave in the middle of a plan.
const QUEUES_FOR: Duration = Duration::from_secs(5 * 60);

pub struct Runner {
    pub history: History,
    /// `--no-wait`.
    pub skips_last_wait: bool,
    locks: Mutex<HashMap<String, Lock>>,
}

#[derive(Clone, Default)]
struct Lock {
    turn: Arc<tokio::sync::Mutex<()>>,
    /// Another job is waiting for it.
    wanted: watch::Sender<bool>,
}

/// Why a job ends early.
struct Stop(Outcome, Fault);

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self(Outcome::Failed, fault)
    }
}

impl Stop {
    fn cancelled(message: &str) -> Self {
        Self(Outcome::Cancelled, Fault::new(Cause::Refused, message))
    }
}

impl Runner {
    pub fn new(history: History) -> Self {
        Self { history, skips_last_wait: false, locks: Mutex::default() }
    }

    /// A name for the jobs of one confirmation.
    pub fn batch() -> String {
        format!("{}-{:04x}", Timestamp::now().strftime("%Y%m%d-%H%M%S%3f"), fastrand::u16(..))
    }

    /// Runs confirmed proposals one after another. A failure costs only its own job.
    pub async fn run(
        &self,
        batch: &str,
        confirmed: &[Proposal],
        halt: &Halt,
        report: impl Fn(&Job) + Sync,
    ) -> Vec<Job> {
        self.history.prune(confirmed.len());
        let queue = |(position, proposal): (usize, &Proposal)| {
            let job = Job::queued(proposal, batch, position + 1, &self.history.owner);
            let mut run =
                Run { runner: self, job, halt, report: &report, bindings: Bindings::default(), has_written: false };
            run.record();
            run
        };
        let runs: Vec<_> = confirmed.iter().enumerate().map(queue).collect();
        let mut jobs = Vec::new();
        for (mut run, proposal) in runs.into_iter().zip(confirmed) {
            let outcome = run.carry_out(proposal).await;
            jobs.push(run.end(outcome));
        }
        jobs
    }

    /// In one order for all, so that two jobs never wait for each other.
    async fn lock(&self, proposal: &Proposal) -> Vec<(OwnedMutexGuard<()>, watch::Receiver<bool>)> {
        let target = proposal.intent.target().map(|target| &target.id);
        let mut guards = Vec::new();
        for name in BTreeSet::from_iter(proposal.plan.locks.iter().chain(target)) {
            let lock =
                self.locks.lock().unwrap_or_else(PoisonError::into_inner).entry(name.clone()).or_default().clone();
            lock.wanted.send_replace(true);
            let guard = lock.turn.lock_owned().await;
            lock.wanted.send_replace(false);
            guards.push((guard, lock.wanted.subscribe()));
        }
        guards
    }
}

struct Run<'a> {
    runner: &'a Runner,
    job: Job,
    halt: &'a Halt,
    report: &'a (dyn Fn(&Job) + Sync),
    bindings: Bindings,
    has_written: bool,
}

impl Run<'_> {
    async fn carry_out(&mut self, confirmed: &Proposal) -> Result<(), Stop> {
        let mut locks = tokio::select! {
            biased;
            () = self.halt.reaches(Halting::AfterThis) => return Err(Stop::cancelled("it was not started")),
            locks = self.runner.lock(confirmed) => locks,
        };
        confirmed.on.check_writable()?;
        self.job.outcome = Outcome::Running;
        (self.report)(&self.job);
        let fresh = confirmed.afresh().await?;
        self.job.adopt(&fresh);
        let Proposal { plan, on, .. } = fresh;

        let mut index = 0;
        while let Some(step) = plan.steps.get(index) {
            let is_last_wait = index + 1 == plan.steps.len() && matches!(step.work, Work::Wait { .. }) && !step.held;
            if !step.held && self.halt.is(Halting::Soon) {
                return Err(Stop::cancelled(&format!("cancelled before: {}", unbound(&step.summary))));
            }
            let performed = match locks.as_mut_slice() {
                _ if is_last_wait && self.runner.skips_last_wait => None,
                // Nothing more is written, so a correction need not wait for a pool to settle.
                [(_, wanted)] if is_last_wait && confirmed.kind.info.scales && plan.locks.is_empty() => {
                    tokio::select! {
                        performed = self.perform(index, step, &on) => Some(performed),
                        _ = wanted.wait_for(|wanted| *wanted) => None,
                    }
                }
                _ => Some(self.perform(index, step, &on).await),
            };
            let Some(performed) = performed else {
                self.mark(index, StepState::Skipped);
                break;
            };
            self.take_stock(&plan);
            match performed {
                Ok(skipped) => {
                    (index + 1..=index + skipped).for_each(|later| self.mark(later, StepState::Skipped));
                    index += 1 + skipped;
                }
                Err(stop) => return Err(self.recover(step, &on, stop).await),
            }
        }
        Ok(())
    }

    /// Gives the number of steps to pass over.
    async fn perform(&mut self, index: usize, step: &Step, on: &Connection) -> Result<usize, Stop> {
        self.mark(index, StepState::Running);
        let halt = self.halt;
        // A cancel never cuts a write short, since its outcome would then be unknown.
        let cancellable = !step.held && !matches!(step.work, Work::Send(_));
        let ends_by = if index + 1 == self.job.steps.len() { Halting::AfterWrites } else { Halting::Soon };
        let outcome = tokio::select! {
            outcome = self.work(step, on) => outcome,
            () = halt.reaches(ends_by), if cancellable => {
                Err(Stop::cancelled("cancelled; what was sent goes on at the cloud"))
            }
        };
        self.job.steps[index].1 = match &outcome {
            Ok(_) => StepState::Done,
            Err(Stop(Outcome::Failed, _)) => StepState::Failed,
            Err(_) => StepState::Unknown,
        };
        outcome.map_err(|Stop(outcome, fault)| Stop(outcome, fault.within(unbound(&step.summary))))
    }

    async fn work(&mut self, step: &Step, on: &Connection) -> Result<usize, Stop> {
        match &step.work {
            Work::Send(write) => self.send(write, step.held, on).await?,
            Work::Wait { check, limit } => self.wait(check, *limit).await?,
            Work::Pause(length) => sleep(*length).await,
            Work::Skip { check, steps } => match self.look_until(check, Instant::now() + LOOKS_FOR).await? {
                Verdict::Done(_) => return Ok(*steps),
                Verdict::Pending(_) => {}
                Verdict::Failed(why) => return Err(Fault::new(Cause::Refused, why).into()),
            },
        }
        Ok(0)
    }

    async fn send(&mut self, write: &Write, held: bool, on: &Connection) -> Result<(), Stop> {
        let sent = self.send_in_turn(write, held, on).await.and_then(|reply| {
            let body = reply.value();
            let bind = |(name, source): &(String, Source)| {
                let value = match source {
                    Source::Body(pointer) => body.pointer(pointer).and_then(|value| value.as_str()),
                    Source::Header(header) => reply.header(header),
                };
                let lacking = || Fault::new(Cause::Garbled, format!("the reply does not give {name}"));
                Ok((name.clone(), value.ok_or_else(lacking)?.to_owned()))
            };
            write.binds.iter().map(bind).collect::<Result<_, Fault>>().map(Bindings)
        });
        let bindings = match sent {
            Ok(bindings) => bindings,
            Err(fault) if fault.cause == Cause::Gone && write.gone_is_done => Bindings::default(),
            Err(fault) if fault.cause.may_have_arrived() => self.investigate(write, fault).await?,
            Err(fault) => return Err(fault.into()),
        };
        self.has_written = true;
        self.bindings.0.extend(bindings.0);
        self.job.leaves.extend(write.leaves.iter().map(|what| unbound(&self.bindings.fill(what))));
        Ok(())
    }

    /// A write that was refused, or never left, was not carried out, so it can be sent again.
    async fn send_in_turn(&mut self, write: &Write, held: bool, on: &Connection) -> Result<Reply, Fault> {
        let (request, deadline) = (write.request.filled(&self.bindings), Instant::now() + QUEUES_FOR);
        loop {
            let fault = match on.api()?.send(request.clone()).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            let crowded =
                fault.cause == Cause::Refused && write.crowded_out.iter().any(|words| fault.message.contains(words));
            let cut_off = self.has_written && fault.cause.passes() && !fault.cause.may_have_arrived();
            let fault = Fault { message: request.unquoted(&fault.message, on.cloud.info.secret_keys), ..fault };
            if !(crowded || cut_off) || Instant::now() >= deadline || !held && self.halt.is(Halting::Soon) {
                return Err(fault);
            }
            self.progress(if crowded { "waiting for its turn".into() } else { format!("{fault}; trying again") });
            sleep(Duration::from_millis(fastrand::u64(1_000..2_000))).await;
        }
    }

    /// The reply was lost, so the write is looked for. It is never sent again.
    async fn investigate(&mut self, write: &Write, lost: Fault) -> Result<Bindings, Stop> {
        self.progress(format!("{lost}; looking whether it happened"));
        let (mut absent, deadline) = (false, Instant::now() + write.shows_within + LOOKS_FOR);
        let further = write.shows_within.as_millis() as usize / FURTHER_LOOKS_EVERY as usize;
        let pauses = LOOKS.into_iter().chain(std::iter::repeat_n(FURTHER_LOOKS_EVERY, further));
        for pause in pauses {
            let Some(check) = &write.arrived else { break };
            sleep(Duration::from_millis(pause)).await;
            match self.look_until(check, deadline).await {
                Ok(Verdict::Done(bindings)) => return Ok(bindings),
                Err(_) if Instant::now() >= deadline => {
                    absent = false;
                    break;
                }
                verdict => absent = matches!(verdict, Ok(Verdict::Pending(_))),
            }
        }
        // After a time-out, the cloud may still be at work on it.
        Err(match absent && lost.cause != Cause::TimedOut {
            true => Stop(Outcome::Failed, Fault::new(lost.cause, format!("not done: {lost}"))),
            false => {
                let made = write.leaves.iter().map(|what| format!("; {} may exist", unbound(what))).collect::<String>();
                Stop(Outcome::Unknown, Fault::new(lost.cause, format!("unknown whether it happened: {lost}{made}")))
            }
        })
    }

    async fn wait(&mut self, check: &Check, limit: Duration) -> Result<(), Stop> {
        let (deadline, mut pause) = (Instant::now() + limit, Duration::from_millis(100));
        loop {
            match self.look(check).await {
                Ok(Verdict::Done(bindings)) => {
                    self.bindings.0.extend(bindings.0);
                    return Ok(());
                }
                Ok(Verdict::Failed(why)) => return Err(Fault::new(Cause::Refused, why).into()),
                Ok(Verdict::Pending(progress)) => self.progress(progress),
                Err(fault) if fault.cause.passes() => self.progress(format!("{fault}; trying again")),
                Err(fault) => return Err(Stop(Outcome::Unknown, fault.within("cannot see how it goes on"))),
            }
            if Instant::now() >= deadline {
                let message = format!("not there after {}: {}", span(limit.as_secs() as i64), self.job.message);
                return Err(Stop(Outcome::Unknown, Fault::new(Cause::TimedOut, message)));
            }
            sleep(pause).await;
            pause = pause.mul_f32(1.5).min(Duration::from_secs(2));
        }
    }

    async fn look(&self, check: &Check) -> Result<Verdict, Fault> {
        check.0(self.bindings.clone()).await
    }

    /// Looks again while the cloud does not answer.
    async fn look_until(&self, check: &Check, deadline: Instant) -> Result<Verdict, Fault> {
        loop {
            match self.look(check).await {
                Err(fault) if fault.cause.passes() && Instant::now() < deadline => sleep(Duration::from_secs(1)).await,
                verdict => return verdict,
            }
        }
    }

    async fn recover(&mut self, failed: &Step, on: &Connection, Stop(outcome, mut fault): Stop) -> Stop {
        let mut steps = failed.recovery.iter();
        while let Some(step) = steps.next() {
            self.job.steps.push((format!("recover: {}", unbound(&step.summary)), StepState::Waiting));
            match self.perform(self.job.steps.len() - 1, &Step { held: true, ..step.clone() }, on).await {
                Ok(skipped) => steps.by_ref().take(skipped).for_each(drop),
                Err(Stop(_, second)) => {
                    fault.message += &format!("\nThe recovery failed too, so check what state it is left in: {second}");
                    break;
                }
            }
        }
        Stop(outcome, fault)
    }

    /// What the steps so far have brought about.
    fn take_stock(&mut self, plan: &Plan) {
        let mut writes = plan.steps.iter().zip(&self.job.steps).filter(|(step, _)| step.request().is_some());
        self.job.sent_all = writes.all(|(_, (_, state))| matches!(state, StepState::Done | StepState::Skipped));
        let Some(at) = &plan.creates else { return };
        let id = self.bindings.fill(&at.id);
        // An id that was known beforehand proves nothing until the last write is done.
        let exists = id != at.id || self.job.sent_all;
        self.job.made = (exists && unbound(&id) == id).then(|| Locator { id, ..at.clone() });
    }

    fn progress(&mut self, message: String) {
        if self.job.message != message {
            self.job.message = message;
            (self.report)(&self.job);
        }
    }

    fn mark(&mut self, index: usize, state: StepState) {
        self.job.steps[index].1 = state;
        self.job.message.clear();
        self.record();
    }

    /// A full disk does not stop a job halfway.
    fn record(&mut self) {
        drop(self.runner.history.save(&self.job));
        (self.report)(&self.job);
    }

    fn end(mut self, outcome: Result<(), Stop>) -> Job {
        (self.job.outcome, self.job.fault) = match outcome {
            Ok(()) => (Outcome::Done, None),
            Err(Stop(outcome, fault)) => (outcome, Some(fault)),
        };
        self.job.message = self.job.fault.iter().map(ToString::to_string).collect();
        self.job.ended = Some(Timestamp::now());
        if let Err(error) = self.runner.history.save(&self.job) {
            self.job.message = format!("{}\nIt is not in the history: {error}", self.job.message).trim_start().into();
        }
        log::info!("{:?}: {}", self.job.title, self.job.outcome.word());
        (self.report)(&self.job);
        self.job
    }
}
