//! `list`, `get`, `wait`, `export`, `jobs`, and the actions that only fetch.

use std::io::{IsTerminal, Write, stderr};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::arguments::{Output, Target};
use super::output::{self, Item, complain, print, tell};
use super::{Context, Status};
use crate::clouds::{AnyKind, Connection, Effect, Live, kind_named};
use crate::fleet::{self, Job, Pace, Query, Silences, Sort, Survey, Topic, export};
use crate::model::text::{printable, printable_lines, span};
use crate::model::{Fault, Locator, Result, Snapshot};

impl Context<'_> {
    pub async fn list(&self, name: &str, filter: &str, sort: Option<&str>, columns: &[String]) -> Result<Status> {
        let topic = match Topic::named(name)? {
            Topic::Jobs => return self.jobs(),
            Topic::Kind(kind) => self.accounts.needed_for(kind).map(|_| Topic::Kind(kind))?,
            _ if self.accounts.0.is_empty() => {
                return Err(Fault::invalid("there is no account; add one with `fleetdeck login CLOUD`, or try --demo"));
            }
            topic => topic,
        };
        let query = Query::parse(filter).map_err(|fault| fault.within("--filter"))?;
        let sort = sort.map_or(Ok(Sort::BY_NAME), |sort| Sort::parse(sort, topic))?;
        let mut columns = columns.iter().map(|key| topic.check_column(key)).collect::<Result<Vec<_>>>()?;
        let are_chosen = !columns.is_empty();
        if !are_chosen {
            columns = topic.columns(true);
            columns.push("id");
        }

        let survey = Survey::of(topic, &self.accounts, None).await;
        let rows = survey.rows(topic, &Silences::load(&self.settings.places));
        query.check(topic, &rows).map_err(|fault| fault.within("--filter"))?;
        let rows = sort.apply(&query.apply(&rows));
        if !are_chosen && self.common.output == Output::Table {
            columns.truncate(output::columns_that_fit(&rows, &columns));
        }
        print(output::rows(&rows, &columns, self.common.output))?;
        survey.notes.iter().for_each(complain);
        survey.gaps.iter().for_each(|gap| complain(format!("missing {gap}")));
        Ok(if survey.gaps.is_empty() { Status::Done } else { Status::Partial })
    }

    async fn locate(&self, target: &Target) -> Result<(&'static AnyKind, &Arc<Connection>, Locator)> {
        let kind = kind_named(&target.kind)?;
        let (row, gaps) = fleet::find(kind, &self.accounts, &target.target).await?;
        gaps.iter().for_each(|gap| complain(format!("another of this name could be in {gap}")));
        Ok((kind, self.accounts.named(&row.origin.account)?, row.locator()))
    }

    async fn read(&self, target: &Target) -> Result<(&'static AnyKind, &Arc<Connection>, Live)> {
        let (kind, on, at) = self.locate(target).await?;
        Ok((kind, on, kind.read(on, &at, self.common.show_secrets).await?))
    }

    pub async fn get(&self, target: &Target) -> Result<Status> {
        let (kind, _, Live { snapshot, .. }) = self.read(target).await?;
        let Snapshot { row, import_id, args, outputs, raw, .. } = snapshot;
        let mut whole = json!(Item(&row));
        whole["importId"] = json!(import_id);
        whole["args"] = if self.common.show_secrets { args } else { kind.fields().masked(&args) };
        whole["outputs"] = outputs;
        match self.common.output {
            Output::Csv => print(output::rows(&[row], &Topic::Kind(kind).keys(), Output::Csv)),
            Output::Table => print(output::document(&whole, Output::Yaml)),
            format => {
                whole["raw"] = raw;
                print(output::document(&whole, format))
            }
        }
    }

    pub async fn export(&self, target: &Target, format: export::Format) -> Result<Status> {
        let (kind, _, live) = self.read(target).await?;
        print(export::resource(kind, &live.snapshot, format, self.common.show_secrets)?)
    }

    pub async fn fetch(&self, target: &Target, action: &str) -> Result<Status> {
        let (kind, on, live) = self.read(target).await?;
        match kind.act(on, &live, action, json!({})).await? {
            Effect::Show(text) => print(printable_lines(&text) + "\n"),
            Effect::Save { file_name, text } => {
                let path = export::save(&file_name, &text)?;
                print(format!("{}\n", path.display()))
            }
            Effect::Plan(_) => Err(Fault::invalid(format!("{action} is a write"))),
        }
    }

    pub async fn wait(&self, target: &Target, seconds: u64) -> Result<Status> {
        let (kind, on, at) = self.locate(target).await?;
        let mut progress = Progress { on_terminal: stderr().is_terminal(), last: String::new() };
        let following = fleet::follow(kind, on, &at, Pace::Watched, false, |read| match read {
            Ok(snapshot) => {
                progress.show(&snapshot);
                snapshot.settled().map(|well| Ok((well, snapshot)))
            }
            Err(fault) if fault.cause.passes() => {
                progress.line(format!("{fault}; trying again"));
                None
            }
            Err(fault) => Some(Err(fault)),
        });
        let outcome = tokio::time::timeout(Duration::from_secs(seconds.max(1)), following).await;
        if progress.on_terminal {
            tell("");
        }
        let Ok(outcome) = outcome else {
            complain(format!("not settled after {}", span(seconds as i64)));
            return Ok(Status::Unknown);
        };
        let (well, snapshot) = outcome?;
        if matches!(self.common.output, Output::Json | Output::Yaml) {
            print(output::document(&Item(&snapshot.row), self.common.output))?;
        }
        Ok(if well { Status::Done } else { Status::Failed })
    }

    pub fn job(&self, id: &str) -> Result<Job> {
        let job = self.history().load().into_iter().find(|job| job.id == id);
        job.ok_or_else(|| Fault::invalid(format!("no job has the id {id:?}; `fleetdeck jobs` lists them")))
    }

    pub fn show_job(&self, job: &Job) -> Result<Status> {
        print(match self.common.output {
            Output::Table => format!("{}\n{}", printable(&job.title), output::review(&job.review())),
            format => output::document(job, format),
        })
    }

    pub fn jobs(&self) -> Result<Status> {
        let mut jobs = self.history().load();
        jobs.retain(|job| self.settings.only_account.as_ref().is_none_or(|name| *name == job.intent.account));
        if let format @ (Output::Json | Output::Yaml) = self.common.output {
            return print(output::document(&jobs, format));
        }
        let rows: Vec<_> = jobs.iter().map(Job::row).collect();
        let columns = ["id", "age", "account", "name", "status", "progress", "changes", "result"];
        print(output::rows(&rows, &columns, self.common.output))?;
        if jobs.iter().any(|job| job.check_unfinished().is_ok()) {
            tell("`fleetdeck jobs ID` shows what is left of a job, and --resume plans it again.");
        }
        Ok(Status::Done)
    }
}

/// A bar that redraws itself on a terminal, and a line for each change in a pipe.
struct Progress {
    on_terminal: bool,
    last: String,
}

impl Progress {
    fn show(&mut self, Snapshot { row, scaling, .. }: &Snapshot) {
        self.line(match scaling {
            Some(scaling) if self.on_terminal => {
                let filled = (20 * scaling.ready / scaling.wanted.max(1)).min(20) as usize;
                format!("[{:<20}] {}/{} {}", "#".repeat(filled), scaling.ready, scaling.wanted, scaling.headline)
            }
            Some(scaling) => format!("{}: {}/{} {}", row.name, scaling.ready, scaling.wanted, scaling.headline),
            None => format!("{}: {}", row.name, row.status),
        });
    }

    fn line(&mut self, text: String) {
        match self.on_terminal {
            _ if text == self.last => {}
            true => drop(write!(stderr(), "\r\x1b[K{}", printable(&text))),
            false => tell(&text),
        }
        self.last = text;
    }
}
