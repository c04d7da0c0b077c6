//! Jobs as the console knows them: its own as they run, and the history's.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::editing::{Editing, Purpose};
use super::{App, Overlay};
use crate::clouds::Rows;
use crate::fleet::{
    Halt, Halting, History, Job, Outcome, Proposal, Rest, Review, Runner, StepState, Tone, Topic, Verb,
};
use crate::model::text::count;
use crate::model::{Fault, Row};
use crate::ui::Effect;
use crate::ui::command::Command;
use crate::ui::dialog::Dialog;
use crate::ui::screens::{About, Page, Screen};

#[derive(Default)]
pub struct JobBoard {
    all: HashMap<String, (Job, Arc<Row>)>,
    rows: Option<Rows>,
    /// This console's, while they run.
    batches: Vec<Batch>,
    /// The batches that this console has run, of which it knows better than the history.
    own: Vec<String>,
}

struct Batch {
    id: String,
    halt: Halt,
    size: usize,
    ended: usize,
    failed: usize,
    current: Option<String>,
    /// To reopen if the cloud refuses.
    form: Option<Box<Editing>>,
}

impl JobBoard {
    fn put(&mut self, job: Job) {
        let row = job.row();
        self.all.insert(job.id.clone(), (job, row));
        self.rows = None;
    }

    pub fn rows(&mut self) -> Rows {
        let sorted = || {
            let mut rows: Vec<_> = self.all.values().map(|(_, row)| row.clone()).collect();
            rows.sort_by(|a, b| a.by_name(b));
            rows.into()
        };
        self.rows.get_or_insert_with(sorted).clone()
    }

    pub fn running(&self) -> usize {
        self.batches.iter().map(|batch| batch.size - batch.ended).sum()
    }

    /// The newest job at work, in a line.
    pub fn progress(&self) -> Option<String> {
        let batch = self.batches.last()?;
        let (job, _) = self.all.get(batch.current.as_ref()?)?;
        let step = job.steps.iter().position(|(_, state)| *state == StepState::Running);
        let step = step.map(|at| format!("step {} of {}, {}", at + 1, job.steps.len(), job.steps[at].0));
        let among = (batch.size > 1).then(|| format!("{} of {}", batch.ended + 1, batch.size));
        let parts =
            [among, Some(job.title.clone()), step, Some(job.message.clone()).filter(|message| !message.is_empty())];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
    }
}

impl App {
    /// Only a confirmed dialog comes here.
    pub(super) fn start_jobs(&mut self, confirmed: Vec<Proposal>) {
        let form = match self.overlays.pop_if(|overlay| matches!(overlay, Overlay::Form(_))) {
            Some(Overlay::Form(editing)) => Some(editing),
            _ => None,
        };
        if let Some(pane) = self.screen_mut().pane_mut() {
            pane.table.clear_marks();
        }
        if let Some(Purpose::Edit { row, then_watch: true, .. }) = form.as_ref().map(|editing| &editing.purpose) {
            self.open_watch(row.clone());
        }
        let (batch, halt) = (Runner::batch(), Halt::default());
        self.jobs.own.push(batch.clone());
        self.jobs.batches.push(Batch {
            id: batch.clone(),
            halt: halt.clone(),
            size: confirmed.len(),
            ended: 0,
            failed: 0,
            current: None,
            form,
        });
        self.flash = None;
        self.effects.push(Effect::Run { batch, confirmed, halt });
    }

    pub(super) fn take_job(&mut self, job: Job) {
        let stepped = self
            .jobs
            .all
            .get(&job.id)
            .is_some_and(|(known, _)| known.steps != job.steps || known.outcome != job.outcome);
        if stepped && job.steps.iter().any(|(_, state)| *state == StepState::Done) {
            self.effects.push(Effect::Nudge(job.intent.account.clone()));
            if self.screen().subject().zip(job.subject()).is_some_and(|(subject, at)| subject.row.id == at.id) {
                self.effects.push(Effect::Follow(self.screen().following()));
            }
        }
        if let Screen::Page(page) = self.screen_mut()
            && matches!(&page.about, About::Job(id) if *id == job.id)
        {
            page.sheet.replace(job.review());
        }
        if let Some(at) = self.jobs.batches.iter().position(|batch| batch.id == job.batch) {
            let batch = &mut self.jobs.batches[at];
            batch.current = if job.outcome == Outcome::Running { Some(job.id.clone()) } else { batch.current.take() };
            batch.ended += usize::from(!job.outcome.is_open());
            batch.failed += usize::from(!job.outcome.is_open() && job.outcome != Outcome::Done);
            if batch.ended == batch.size {
                let batch = self.jobs.batches.remove(at);
                self.conclude(batch, &job);
            }
        }
        self.jobs.put(job);
    }

    fn conclude(&mut self, Batch { size, failed, form, .. }: Batch, last: &Job) {
        let jobs_key = self.keymap.key(Command::Go("jobs")).to_owned();
        match (size, failed) {
            (1, 0) if !last.message.is_empty() => self.warn(format!("✓ {}: done. {}", last.title, last.message)),
            (1, 0) if last.intent.resumes.is_some() => {
                let key = self.keymap.key(Command::ResumeJob);
                self.say(format!("✓ {}: done. {key} on the first job plans any further part.", last.title));
            }
            (1, 0) => self.say(format!("✓ {}: done", last.title)),
            (_, 0) => self.say(format!("✓ All {size} are done. {jobs_key} lists them.")),
            (1, _) => self.warn(format!(
                "✗ {}: {} ({jobs_key} shows more). {}",
                last.title,
                last.outcome.word(),
                last.message
            )),
            _ => self.warn(format!("✗ {failed} of {size} were not done. {jobs_key} gives each one's result.")),
        }
        let Some(editing) = form else { return };
        if let (Purpose::Create { fills: Some((ticket, path)), .. }, Some(made), 0) =
            (&editing.purpose, &last.made, failed)
            && let Some(below) = self.editing(*ticket)
        {
            let name = editing.form.draft()["name"].as_str().map(String::from);
            below.form.names.extend(name.map(|name| (made.id.clone(), name)));
            below.form.put(path, made.id.as_str().into());
        }
        if let (Outcome::Failed, Some(fault), 1) = (last.outcome, &last.fault, size) {
            self.shelved = Some(editing);
            // It takes the keys only if nothing else has them, and only where trying again cannot make a second one.
            let is_free = self
                .overlays
                .iter()
                .all(|overlay| matches!(overlay, Overlay::Form(_)) && last.intent.verb == Verb::Create);
            let typing = self.screen().pane().is_some_and(|pane| pane.table.filter.typing);
            if is_free && !typing && (last.made.is_none() || last.changed_nothing()) {
                self.reopen_form();
                self.refuse(fault.clone());
            }
        }
    }

    pub(super) fn load_history(&mut self) {
        let history = History::new(&self.settings.places);
        let load = async move {
            tokio::task::spawn_blocking(move || Vec::from_iter(history.load().into_iter().map(|job| (job.row(), job))))
                .await
        };
        self.later(load, |app, jobs| {
            let others = jobs.into_iter().flatten().filter(|(_, job)| !app.jobs.own.contains(&job.batch));
            app.jobs.all.extend(Vec::from_iter(others.map(|(row, job)| (job.id.clone(), (job, row)))));
            app.jobs.rows = None;
        });
    }

    pub(super) fn selected_job(&self) -> Option<&Job> {
        let id = match self.screen() {
            Screen::Page(page) if let About::Job(id) = &page.about => id.as_str(),
            Screen::List(pane) if matches!(pane.table.topic, Topic::Jobs) => &pane.table.selected()?.id,
            _ => return None,
        };
        self.jobs.all.get(id).map(|(job, _)| job)
    }

    pub(super) fn open_job(&mut self, id: String) {
        if let Some((job, _)) = self.jobs.all.get(&id) {
            self.go(Screen::Page(Box::new(Page::new(&job.title, job.review(), About::Job(id.clone())))));
        }
    }

    pub(super) fn undo_job(&mut self) {
        let Some(job) = self.selected_job() else { return };
        match self.known.named(&job.intent.account).and_then(|on| Ok((on.clone(), job.undone()?))) {
            Ok((on, intent)) => self.plan(on, intent),
            Err(fault) => self.complain(fault),
        }
    }

    pub(super) fn resume_job(&mut self) {
        let Some(job) = self.selected_job().cloned() else { return };
        let on = match self.known.named(&job.intent.account) {
            Ok(on) => on.clone(),
            Err(fault) => return self.complain(fault),
        };
        let (account, history) = (on.clone(), History::new(&self.settings.places));
        let next_part = async move {
            let part = Rest::of(&job, account, &history).await?.plan_next().await?;
            part.ok_or_else(|| Fault::invalid("Nothing is left of this job."))
        };
        self.confirm(on, next_part, 0);
    }

    /// The selected job's batch, or elsewhere the newest.
    pub(super) fn cancellable(&self) -> Option<&Halt> {
        let selected = self.selected_job().map(|job| &job.batch);
        self.jobs.batches.iter().rfind(|batch| selected.is_none_or(|id| *id == batch.id)).map(|batch| &batch.halt)
    }

    pub(super) fn cancel_job(&mut self) {
        if let Some(halt) = self.cancellable() {
            halt.ask(Halting::Soon);
        }
        self.say("Cancelling at the next point where no machine is left off.");
    }

    pub(super) fn quit(&mut self) {
        if self.jobs.running() == 0 {
            return self.effects.push(Effect::Quit);
        }
        let mut review = Review::default();
        review.text(Tone::Plain, &self.jobs.progress().unwrap_or_default());
        review.gap();
        review.text(
            Tone::Warning,
            "The resource in hand gets its remaining writes before fleetdeck exits. No further one is started.",
        );
        let title = format!("Quit with {} running?", count(self.jobs.running(), "job"));
        self.ask(
            Dialog::question(title, "", review, Some("quit")),
            Some(Rc::new(|app| app.effects.push(Effect::Quit))),
        );
    }
}
