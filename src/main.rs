//! Composes the settings, the simulator, and the console or a command.

use std::fs::OpenOptions;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use fleetdeck::cli::{self, Arguments, Command, Common, SimArguments, Status, Task};
use fleetdeck::model::{Cause, Fault, Result};
use fleetdeck::settings::{Places, Settings};
use fleetdeck::{sim, ui};
use tokio::runtime::{Builder, Runtime};

fn main() -> ExitCode {
    let status = Arguments::of_process().and_then(run).unwrap_or_else(|fault| {
        cli::complain(&fault);
        Status::from(&fault)
    });
    status.into()
}

fn run(Arguments { view, command, common }: Arguments) -> Result<Status> {
    let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build().map_err(failed)?;
    let task = match (command, &view) {
        (Some(_), Some(view)) => return Err(Fault::invalid(format!("{view:?} cannot stand before a command"))),
        (Some(Command::Completions { shell }), _) => return cli::completions(shell),
        (Some(Command::Man), _) => return cli::man_page(),
        (Some(Command::Sim(arguments)), _) => return runtime.block_on(simulate(arguments)),
        (Some(Command::Task(task)), _) => Some(task),
        (None, _) => None,
    };
    if let Some(path) = &common.log {
        start_log(path)?;
    }
    let demo_dir = common.demo.then(tempfile::tempdir).transpose().map_err(failed)?;
    // A login makes the file.
    if let Some(file) =
        common.config.as_ref().filter(|file| !file.exists() && !matches!(task, Some(Task::Login { .. })))
    {
        return Err(Fault::invalid("no such file").within(file.display()));
    }
    let settings = settings(&runtime, &common, demo_dir.as_ref().map(|dir| dir.path()))?;
    if let Some(view) = &view {
        Arguments::check_view(view, &settings.config)?;
    }
    let status = match task {
        Some(task) => runtime.block_on(cli::run(task, &common, &settings)),
        None => ui::run(runtime.handle(), settings, view.as_deref()).map(|()| Status::Done),
    };
    // A keyring that waits for an unlock must not hold up the exit.
    runtime.shutdown_background();
    status
}

fn settings(runtime: &Runtime, common: &Common, demo_dir: Option<&Path>) -> Result<Settings> {
    let places = match (demo_dir, &common.config) {
        (Some(dir), _) => {
            runtime.block_on(sim::start(dir, &sim::Options::default())).map_err(failed)?;
            Places::within(dir)
        }
        (None, Some(file)) => Places { config_file: file.clone(), ..Places::of_user()? },
        (None, None) => Places::of_user()?,
    };
    let Common { read_only, demo, .. } = *common;
    Ok(Settings { read_only, demo, only_account: common.account.clone(), ..Settings::load(places)? })
}

async fn simulate(SimArguments { dir, servers, latency, seed, still, speed }: SimArguments) -> Result<Status> {
    let (servers, latency) = (servers.map(|count| count as usize), Duration::from_millis(latency.into()));
    let options = sim::Options { servers, latency, seed, still, speed };
    let config = sim::start(&dir, &options).await.map_err(|error| failed(error).within(dir.display()))?;
    cli::complain(format!("the simulator is ready; try: fleetdeck --config {}", config.display()));
    std::future::pending().await
}

/// Only our own lines: a library's could hold a header.
fn start_log(path: &Path) -> Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file =
        options.create(true).append(true).open(path).map_err(|error| Fault::invalid(error).within(path.display()))?;
    let target = env_logger::Target::Pipe(Box::new(file));
    env_logger::Builder::new().filter_module("fleetdeck", log::LevelFilter::Trace).target(target).init();
    Ok(())
}

fn failed(error: std::io::Error) -> Fault {
    Fault::new(Cause::Refused, error)
}
