//! The commands without a screen.

mod accounts;
mod arguments;
mod consent;
mod manual;
mod output;
mod read;
mod write;

use std::process::ExitCode;

pub use arguments::{Arguments, Command, Common, SimArguments, Task};
pub use manual::{completions, man_page};
pub use output::complain;

use crate::fleet::{Accounts, History};
use crate::model::{Cause, Fault, Result};
use crate::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Done = 0,
    Failed = 1,
    BadUsage = 2,
    /// A list that lacks an account or a zone.
    Partial = 3,
    /// A time-out or a lost reply: a script should not just try again.
    Unknown = 4,
}

impl From<&Fault> for Status {
    fn from(fault: &Fault) -> Self {
        if fault.cause == Cause::Invalid { Self::BadUsage } else { Self::Failed }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

struct Context<'a> {
    settings: &'a Settings,
    accounts: Accounts,
    common: &'a Common,
}

impl Context<'_> {
    fn history(&self) -> History {
        History::new(&self.settings.places)
    }
}

pub async fn run(task: Task, common: &Common, settings: &Settings) -> Result<Status> {
    if let Task::Login { cloud, set } = &task {
        return accounts::login(settings, cloud, set).await;
    }
    let context = Context { settings, accounts: Accounts::open(settings)?, common };
    match task {
        Task::List { kind, filter, sort, columns } => context.list(&kind, &filter, sort.as_deref(), &columns).await,
        Task::Get(target) => context.get(&target).await,
        Task::Create { kind, input, consent } => context.create(&kind, &input, &consent).await,
        Task::Update { target, input, consent } => context.update(&target, &input, &consent).await,
        Task::Delete { target, input, consent } => context.act("delete", &target, &input, &consent).await,
        Task::Run { action, target, input, consent } => context.act(&action, &target, &input, &consent).await,
        Task::Wait { target, timeout } => context.wait(&target, timeout).await,
        Task::Export { target, format } => context.export(&target, format).await,
        Task::Accounts => context.accounts().await,
        Task::Logout { name } => context.logout(&name).await,
        Task::Login { .. } => unreachable!("its --account need not exist yet"),
        Task::Jobs { id: None, .. } => context.jobs(),
        Task::Jobs { id: Some(id), resume: true, consent, .. } => context.resume(&context.job(&id)?, &consent).await,
        Task::Jobs { id: Some(id), undo: true, consent, .. } => context.undo(&context.job(&id)?, &consent).await,
        Task::Jobs { id: Some(id), .. } => context.show_job(&context.job(&id)?),
    }
}
