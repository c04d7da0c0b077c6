//! Every kind of plan meets each fault at each of its steps. What the job then says is held against the simulator.

mod state;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use fleetdeck::cli::Status;
use fleetdeck::clouds::{cloud_named, kinds};
use fleetdeck::fleet::{Halt, Halting, Job, Outcome, Proposal, StepState};
use fleetdeck::model::{Request, Work};
use serde_json::{Value, json};
use state::State;

use crate::support::{Stage, on_paused_time};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    DropBefore,
    DropAfter,
    CutBody,
    /// The reply comes after the time-out.
    Delay,
    Throttled,
    ErrorBefore,
    ErrorAfter,
    WebPage,
    Revoked,
    /// The reply is lost, and nothing answers for a while.
    Outage,
    Cancel,
}

use Fault::*;
const FAULTS: [Fault; 11] =
    [DropBefore, DropAfter, CutBody, Delay, Throttled, ErrorBefore, ErrorAfter, WebPage, Revoked, Outage, Cancel];

/// The reasons for which a job need not resume.
const EXCUSES: [&str; 2] = ["it may have been created", "is secret, so the history does not hold it"];

impl Fault {
    /// For the simulator, aimed at the next request with this method.
    fn switch(self, method: &str) -> Value {
        let page = |status| json!({"reply": {"status": status, "body": "<html><h1>Try later</h1></html>"}});
        let effect = match self {
            DropBefore => json!("drop-before"),
            DropAfter | Outage => json!("drop-after"),
            CutBody => json!("cut-body"),
            Delay => json!({"delay-ms": 600_000}),
            Throttled => json!({"reply": {"status": 429, "body": "{}", "retry_after": 2}}),
            ErrorBefore => page(503),
            ErrorAfter => json!({"fail-after": 502}),
            WebPage => page(200),
            Revoked => json!("revoke"),
            Cancel => return json!([]),
        };
        let afterwards = json!({"times": if self == Outage { 48 } else { 0 }, "effect": "drop-before"});
        json!([{"method": method, "times": 1, "effect": effect}, afterwards])
    }

    fn lets_a_write_through(self) -> bool {
        matches!(self, DropAfter | CutBody | Delay | ErrorAfter | Outage)
    }
}

/// A plan, and how it goes with no fault.
struct Baseline {
    line: &'static str,
    proposal: Proposal,
    job: Job,
    writes: usize,
    before: State,
    after: State,
}

struct Case<'a> {
    baseline: &'a Baseline,
    /// `None` is the fresh read before the first step.
    step: Option<usize>,
    fault: Fault,
}

fn lines() -> impl Iterator<Item = &'static str> {
    include_str!("plans.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Gives the last command of the line, whose turn it is.
async fn set_scene(cloud: &str, line: &'static str) -> (Stage, &'static str) {
    let (stage, mut commands) = (Stage::of(cloud).await, Vec::from_iter(line.split(" && ")));
    let last = commands.pop().unwrap();
    for command in commands {
        stage.does(command).await;
    }
    (stage, last)
}

impl Baseline {
    async fn of(cloud: &str, line: &'static str) -> Self {
        let (stage, command) = set_scene(cloud, line).await;
        let proposal = stage.plan(command).await;
        let before = State::of(&stage, &proposal.intent, None).await;
        let job = stage.carry_out(proposal.clone()).await;
        assert!(job.outcome == Outcome::Done && !job.steps.is_empty(), "{line}: {}", job.message);
        let (writes, after) = (stage.writes(), State::of(&stage, &proposal.intent, Some(&before)).await);
        Self { line, proposal, job, writes, before, after }
    }

    fn cases(&self) -> impl Iterator<Item = Case<'_>> {
        let asks_the_cloud = |step: &usize| {
            self.job.steps[*step].1 == StepState::Done
                && !matches!(self.proposal.plan.steps[*step].work, Work::Pause(_))
        };
        let steps = [None].into_iter().chain((0..self.job.steps.len()).filter(asks_the_cloud).map(Some));
        let cases = steps.flat_map(move |step| FAULTS.map(|fault| Case { baseline: self, step, fault }));
        // A read has no effect to come after.
        cases.filter(|case| case.write().is_some() || !matches!(case.fault, DropAfter | ErrorAfter))
    }
}

impl Case<'_> {
    fn write(&self) -> Option<&Request> {
        self.baseline.proposal.plan.steps[self.step?].request()
    }

    /// Gives what is wrong.
    async fn run(&self, cloud: &str) -> Option<String> {
        let Self { baseline, step, fault } = *self;
        let (stage, _) = set_scene(cloud, baseline.line).await;
        let proposal = Proposal { on: stage.on().clone(), ..baseline.proposal.clone() };
        let (halt, struck) = (Halt::default(), AtomicBool::new(false));
        let strike = |job: &Job| {
            let is_due = step.map_or(job.outcome == Outcome::Running, |step| job.steps[step].1 == StepState::Running);
            if is_due && !struck.swap(true, Ordering::Relaxed) {
                stage.inject(fault.switch(self.write().map_or("GET", |write| write.method)));
                halt.ask(if fault == Cancel { Halting::Soon } else { Halting::No });
            }
        };
        let job = stage.run(proposal, &halt, strike).await;
        let (writes, state) =
            (stage.writes(), State::of(&stage, &baseline.proposal.intent, Some(&baseline.before)).await);

        let mut wrong = self.judge(&job, &state, writes);
        wrong.extend((!struck.into_inner()).then_some("the fault was not injected".into()));
        wrong.extend(self.resume(&stage, &job).await);
        let (place, outcome) = (step.map_or("the fresh read", |step| &baseline.job.steps[step].0), job.outcome.word());
        let report = format!("{}\n  {fault:?} at {place}: {outcome}: {}\n  {wrong:?}", baseline.line, job.message);
        (!wrong.is_empty()).then_some(report)
    }

    fn judge(&self, job: &Job, state: &State, writes: usize) -> Vec<String> {
        let Baseline { before, after, proposal: Proposal { plan, .. }, .. } = self.baseline;
        let (to_first, to_last) = (state.differences(before), state.differences(after));
        let arrived = self.write().is_some() && self.fault.lets_a_write_through();
        let is_repeatable = self.write().is_some_and(|write| write.idempotent);
        let recovered = job.steps.len() > plan.steps.len();
        let reported = job.made.is_some() || job.leftovers().count() > 0 || job.message.contains("unknown whether");
        let left_off = state.has_one_left_off(before, after);
        // A new server whose handover fails is not booted, since it may lack a disk.
        let is_excused = job.replaces && self.fault != Cancel && job.leftovers().count() > 0
            || self.fault == Revoked && job.message.contains("recovery failed");
        let status = Status::from(job);
        let claims = [
            (!state.has_more_than(after), "something was made twice"),
            (!arrived || is_repeatable || recovered || writes <= self.baseline.writes, "a write was sent again"),
            (state.new.is_empty() || plan.creates.is_none() || reported, "a leftover is not reported"),
            (!left_off || is_excused, "a machine is left off"),
            (status != Status::Done || to_last.is_empty(), "it says done, and is not"),
            (status != Status::Failed || !arrived, "it says failed of a write that arrived"),
            (!job.changed_nothing() || to_first.is_empty(), "it says that nothing changed"),
            (status != Status::Failed || self.fault != Throttled, "it gave up at a 429"),
            ((status == Status::Done) == (job.outcome == Outcome::Done), "the exit status is wrong"),
        ];
        let mut wrong = Vec::from_iter(claims.into_iter().filter(|(holds, _)| !holds).map(|(_, what)| what.to_owned()));
        if !wrong.is_empty() {
            wrong.extend(to_last);
        }
        wrong
    }

    /// What is left must end where the plan would have, with nothing made twice.
    async fn resume(&self, stage: &Stage, job: &Job) -> Option<String> {
        if job.outcome == Outcome::Done {
            return None;
        }
        let refusal = stage.resume(job).await.err().map(|fault| fault.message).unwrap_or_default();
        if EXCUSES.iter().any(|words| refusal.contains(words)) {
            return None;
        }
        let Baseline { proposal: Proposal { intent, .. }, before, after, .. } = self.baseline;
        let wrong = State::of(stage, intent, Some(before)).await.differences(after);
        (!wrong.is_empty()).then(|| format!("resumed, it differs: {wrong:?} {refusal}"))
    }
}

fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(2, usize::from) {
            scope.spawn(|| {
                while let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed)) {
                    let result = work(item);
                    results.lock().unwrap().push(result);
                }
            });
        }
    });
    results.into_inner().unwrap()
}

fn withstands_every_fault(cloud: &str) {
    let lines = Vec::from_iter(lines().filter(|line| line.contains(&format!(" {cloud}."))));
    let baselines = side_by_side(&lines, |line| on_paused_time(Baseline::of(cloud, line)));
    let cases = Vec::from_iter(baselines.iter().flat_map(Baseline::cases));
    let wrong = Vec::from_iter(side_by_side(&cases, |case| on_paused_time(case.run(cloud))).into_iter().flatten());
    assert!(wrong.is_empty(), "{} of {} cases:\n{}", wrong.len(), cases.len(), wrong.join("\n"));

    let row = format!("| {} | {} | {} |", cloud_named(cloud).unwrap().info.title, lines.len(), cases.len());
    assert!(std::fs::read_to_string("docs/safety.md").unwrap().contains(&row), "docs/safety.md should say {row}");
}

#[test]
fn scaleway() {
    withstands_every_fault("scaleway");
}

#[test]
fn upcloud() {
    withstands_every_fault("upcloud");
}

#[test]
fn yandex() {
    withstands_every_fault("yandex");
}

#[test]
fn openstack() {
    withstands_every_fault("openstack");
}

#[test]
fn vultr() {
    withstands_every_fault("vultr");
}

#[test]
fn the_table_has_every_kind_of_plan() {
    let tried = Vec::from_iter(lines().filter_map(|line| line.rsplit(" && ").next()).map(|line| format!("{line} ")));
    for kind in kinds() {
        let actions = kind.actions.iter().filter(|action| action.writes);
        let mut verbs =
            Vec::from_iter(actions.map(|action| format!("run {}", action.name).replace("run delete", "delete")));
        verbs.extend(
            [("create", kind.info.creates), ("update", kind.info.edits)]
                .iter()
                .filter(|verb| verb.1)
                .map(|verb| verb.0.into()),
        );
        for start in verbs.iter().map(|verb| format!("{verb} {} ", kind.info.name)) {
            assert!(tried.iter().any(|line| line.starts_with(&start)), "plans.txt lacks {start}");
        }
    }
}
