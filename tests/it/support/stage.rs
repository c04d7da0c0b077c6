//! One simulated cloud and the library in one thread, on a clock that skips every wait.

use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use fleetdeck::cli::{Arguments, Command, Task};
use fleetdeck::clouds::{Connection, kind_named};
use fleetdeck::fleet::{self, Accounts, Halt, History, Intent, Job, Outcome, Proposal, Rest, Runner, Verb};
use fleetdeck::model::Result;
use fleetdeck::settings::{Places, Settings};
use fleetdeck::sim::{self, Switch};
use serde_json::Value;
use tempfile::TempDir;

use super::lab::is_write;

pub struct Stage {
    pub switch: Switch,
    pub settings: Settings,
    pub accounts: Accounts,
    _home: TempDir,
}

pub fn on_paused_time<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().start_paused(true).build().unwrap();
    // The clock leaps to the next timer even while bytes wait in a socket, so a near one keeps it from a time-out.
    runtime.spawn(async {
        loop {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    });
    runtime.block_on(work)
}

impl Stage {
    pub async fn of(cloud: &str) -> Self {
        let (home, switch) = (tempfile::tempdir().unwrap(), Switch::default());
        let options = sim::Options { still: true, speed: 5.0, ..sim::Options::default() };
        let config = sim::start_one(home.path(), &options, cloud, switch.clone()).await.unwrap();
        if cloud == "scaleway" {
            std::fs::write(&config, std::fs::read_to_string(&config).unwrap() + "zones = ['fr-par-1']\n").unwrap();
        }
        let settings = Settings::load(Places::within(home.path())).unwrap();
        Self { switch, accounts: Accounts::open(&settings).unwrap(), settings, _home: home }
    }

    pub fn on(&self) -> &Arc<Connection> {
        &self.accounts.0[0]
    }

    pub fn inject(&self, faults: Value) {
        self.switch.inject(faults).unwrap();
    }

    pub fn writes(&self) -> usize {
        self.switch.requests()["latest"].as_array().unwrap().iter().filter(|seen| is_write(seen)).count()
    }

    /// What a `create`, `update`, `delete` or `run` on the command line means.
    async fn intent(&self, line: &str) -> Intent {
        let words = shlex::split(&format!("fleetdeck {line}")).unwrap();
        let Some(Command::Task(task)) = Arguments::parse_from(words).command else { panic!("{line} is no task") };
        let (kind, name, action, input) = match task {
            Task::Create { kind, input, .. } => (kind, None, None, input),
            Task::Update { target, input, .. } => (target.kind, Some(target.target), None, input),
            Task::Delete { target, input, .. } => (target.kind, Some(target.target), Some("delete".into()), input),
            Task::Run { action, target, input, .. } => (target.kind, Some(target.target), Some(action), input),
            _ => panic!("{line} is no write"),
        };
        let (kind, mut verb) = (kind_named(&kind).unwrap(), Verb::Create);
        if let Some(name) = name {
            let target = fleet::find(kind, &self.accounts, &name).await.unwrap().0.locator();
            verb = action.map_or(Verb::Update(target.clone()), |action| Verb::Act { action, target });
        }
        let intent = Intent::new(kind, self.on(), verb, Vec::new());
        Intent { changes: input.changes(intent.fields().unwrap()).unwrap(), ..intent }
    }

    pub async fn plan(&self, line: &str) -> Proposal {
        let planned = fleet::propose(self.on().clone(), self.intent(line).await).await;
        planned.unwrap_or_else(|fault| panic!("{line}: {fault}"))
    }

    pub async fn run(&self, confirmed: Proposal, halt: &Halt, report: impl Fn(&Job) + Sync) -> Job {
        let runner = Runner::new(History::new(&self.settings.places));
        runner.run(&Runner::batch(), &[confirmed], halt, report).await.remove(0)
    }

    pub async fn carry_out(&self, confirmed: Proposal) -> Job {
        self.run(confirmed, &Halt::default(), |_| {}).await
    }

    /// Carries out each part that is left of a job.
    pub async fn resume(&self, job: &Job) -> Result<()> {
        let mut rest = Rest::of(job, self.on().clone(), &History::new(&self.settings.places)).await?;
        while let Some(part) = rest.plan_next().await? {
            self.carry_out(part).await.fault.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    pub async fn does(&self, line: &str) {
        let job = self.carry_out(self.plan(line).await).await;
        assert_eq!(job.outcome, Outcome::Done, "{line}: {}", job.message);
    }
}
