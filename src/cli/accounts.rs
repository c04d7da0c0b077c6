//! `accounts`, `login` and `logout`.

use std::io::{IsTerminal, stdin};

use futures_util::future::join_all;
use serde::Serialize;

use super::arguments::Output;
use super::output::{self, print, tell};
use super::{Context, Status};
use crate::clouds::{AnyCloud, Connection, cloud_named};
use crate::fleet::{self, Accounts, Diagnosis, LoggedIn};
use crate::model::args::{self, Field};
use crate::model::text::printable;
use crate::model::{Fault, Result};
use crate::settings::{Settings, files};

#[derive(Serialize)]
struct Report<'a> {
    name: &'a str,
    cloud: &'a str,
    source: &'a str,
    profile: Option<&'a str>,
    read_only: bool,
    #[serde(flatten)]
    diagnosis: Diagnosis,
}

impl<'a> Report<'a> {
    const COLUMNS: [&'static str; 6] = ["name", "cloud", "access", "state", "source", "advice"];

    async fn of(on: &'a Connection) -> Self {
        let account = &on.account;
        Self {
            name: &account.name,
            cloud: on.cloud.info.name,
            source: &account.source,
            profile: account.profile.as_deref(),
            read_only: account.read_only,
            diagnosis: fleet::diagnose(on).await,
        }
    }

    fn cells(&self) -> [String; 6] {
        let access = if self.read_only { "read-only" } else { "read-write" };
        [self.name, self.cloud, access, &self.diagnosis.state, self.source, &self.diagnosis.advice].map(Into::into)
    }
}

impl Context<'_> {
    pub async fn accounts(&self) -> Result<Status> {
        let reports = join_all(self.accounts.0.iter().map(|on| Report::of(on))).await;
        let lines = |header: [String; 6]| [header].into_iter().chain(reports.iter().map(Report::cells));
        let failing = Vec::from_iter(reports.iter().filter(|report| !report.diagnosis.works));
        print(match self.common.output {
            format @ (Output::Json | Output::Yaml) => output::document(&reports, format),
            Output::Csv => output::csv(lines(Report::COLUMNS.map(Into::into)).map(Vec::from)),
            // Advice is too long for a column.
            Output::Table => failing.iter().fold(
                output::table(lines(Report::COLUMNS.map(str::to_uppercase)).map(|line| line[..5].into()).collect()),
                |text, report| {
                    text + &format!("\n{}\n", printable(&format!("{}: {}", report.name, report.diagnosis.advice)))
                },
            ),
        })?;
        fleet::offers(self.settings).iter().for_each(|offer| tell(&offer.advice));
        if reports.is_empty() {
            tell("There is no account. Add one with `fleetdeck login CLOUD`, or try `fleetdeck --demo`.");
        }
        Ok(if failing.is_empty() { Status::Done } else { Status::Failed })
    }

    pub async fn logout(&self, name: &str) -> Result<Status> {
        tell(fleet::logout(self.settings, &self.accounts.named(name)?.account).await?);
        Ok(Status::Done)
    }
}

/// With `--account`, of that account, whether it exists yet or not.
pub async fn login(settings: &Settings, cloud: &str, assignments: &[String]) -> Result<Status> {
    let cloud = cloud_named(cloud)?;
    fleet::refuse_in_demo(settings)?;
    let all = Accounts::open(&Settings { only_account: None, ..settings.clone() })?;
    let LoggedIn { note, .. } = match settings.only_account.as_ref().and_then(|name| all.named(name).ok()) {
        Some(on) => {
            check_replaceable(on, cloud, assignments)?;
            let logged_in = fleet::store_secret(settings, on, &ask_secret(cloud)?).await?;
            tell(format!("{} has its new secret.", on.account.name));
            logged_in
        }
        None => {
            let mut answers = answers(cloud.login_fields(), settings.only_account.as_deref(), assignments)?;
            answers["secret"] = ask_secret(cloud)?.into();
            fleet::login(settings, cloud, &answers).await?
        }
    };
    tell(note);
    Ok(Status::Done)
}

fn check_replaceable(on: &Connection, cloud: &AnyCloud, assignments: &[String]) -> Result<()> {
    let name = &on.account.name;
    Err(Fault::invalid(match &on.account.secret {
        _ if on.cloud.info.name != cloud.info.name => format!("{name} is an account on {}", on.cloud.info.title),
        _ if !assignments.is_empty() => format!("{name} exists; leave out --set to replace its secret"),
        Some(source) => format!("the secret of {name} comes from {source}; change it there"),
        None => return Ok(()),
    }))
}

/// All but the secret, checked before anyone types that.
fn answers(fields: &Field, name: Option<&str>, assignments: &[String]) -> Result<serde_json::Value> {
    let mut changes = Vec::new();
    for assignment in name.map(|name| format!("name={name}")).iter().chain(assignments) {
        changes.extend(fields.assignment(assignment)?);
    }
    let answers = args::apply(fields, &fields.defaults(), &changes)?;
    if answers.get("secret").is_some() {
        return Err(Fault::invalid("others can read a command line; type the secret, or give it on standard input"));
    }
    match fields.fields().iter().find(|field| field.required && !field.secret && answers.get(&field.name).is_none()) {
        Some(Field { name, help, .. }) => Err(Fault::invalid(format!("add --set {name}=...: {help}"))),
        None => Ok(answers),
    }
}

fn ask_secret(cloud: &AnyCloud) -> Result<String> {
    if !stdin().is_terminal() {
        return files::text_of(stdin());
    }
    let field = cloud.login_fields().child("secret").map_err(Fault::invalid)?;
    tell(&field.help);
    if field.long {
        tell(format!("For a key file: fleetdeck login {} < FILE", cloud.info.name));
    }
    rpassword::prompt_password("Secret (not shown): ").map_err(Fault::invalid)
}
