//! From an intent to its plan, to the dialog, and on a deliberate key to a job.

use std::sync::Arc;

use crossterm::event::Event;

use super::menus::entry;
use super::{App, Deed, Overlay, TypedAhead};
use crate::clouds::Connection;
use crate::fleet::{self, Intent, Proposal, Verb};
use crate::model::args::Change;
use crate::model::{Fault, Result, Row};
use crate::ui::command::{Command, Motion};
use crate::ui::dialog::{Dialog, Planned};
use crate::ui::widgets::edit_text;

pub struct Confirmation {
    pub dialog: Dialog,
    /// What a dialog that holds no plan does.
    deed: Option<Deed>,
}

impl App {
    pub(super) fn ask(&mut self, dialog: Dialog, deed: Option<Deed>) {
        self.overlays.push(Overlay::Dialog(Box::new(Confirmation { dialog, deed })));
    }

    pub(super) fn plan(&mut self, on: Arc<Connection>, intent: Intent) {
        self.confirm(on.clone(), fleet::propose(on, intent), 0);
    }

    /// Once `planning` is done, the dialog opens with its cursor on the option at `tick`.
    pub(super) fn confirm(
        &mut self,
        on: Arc<Connection>,
        planning: impl Future<Output = Result<Proposal>> + Send + 'static,
        tick: usize,
    ) {
        if let Err(fault) = on.check_writable() {
            return self.refuse(fault);
        }
        self.wait_for("Planning", TypedAhead::Dropped, planning, move |app, planned| match planned {
            Ok(proposal) if proposal.plan.steps.is_empty() => {
                let reasons = proposal.plan.consequences.iter().map(|said| format!(" {}", said.text));
                app.refuse(Fault::invalid(format!("There is nothing to do.{}", String::from_iter(reasons))));
            }
            Ok(proposal) => {
                let mut dialog = Dialog::of_plan(proposal);
                dialog.tick = tick.min(dialog.ticks().len().saturating_sub(1));
                app.ask(dialog, None);
            }
            Err(fault) => app.refuse(fault),
        });
    }

    pub(super) fn plan_action(&mut self, action: &'static str, rows: Vec<Arc<Row>>, options: Vec<Change>) {
        let table = self.screen().pane().map(|pane| &pane.table);
        let noun = table.map_or("row", |table| {
            if matches!(table.topic, fleet::Topic::Attention) { "resource" } else { table.topic.noun() }
        });
        let (mut intents, mut listed, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for (row, (kind, on)) in rows.iter().filter_map(|row| Some((row, self.owner(row)?))) {
            let (name, hidden) = (row.name.to_string(), table.is_some_and(|table| !table.filter.query.matches(row)));
            let verb = Verb::Act { action: action.into(), target: row.locator() };
            match on.check_writable() {
                Ok(()) => {
                    intents.push((on.clone(), Intent::new(kind, &on, verb, options.clone())));
                    listed.push((name, hidden));
                }
                Err(fault) => left_out.push(Planned { name, hidden, proposal: Err(fault) }),
            }
        }
        // One marked row that the filter hides is still said to be hidden.
        if let ([(on, intent)], [(_, false)], []) = (intents.as_slice(), listed.as_slice(), left_out.as_slice()) {
            return self.plan(on.clone(), intent.clone());
        }
        self.wait_for("Planning", TypedAhead::Dropped, fleet::propose_all(intents), move |app, proposals| {
            let planned =
                listed.into_iter().zip(proposals).map(|((name, hidden), proposal)| Planned { name, hidden, proposal });
            app.ask(Dialog::of_bulk(action, noun, planned.chain(left_out).collect()), None);
        });
    }

    pub(super) fn dialog_input(&mut self, command: Option<Command>, event: &Event) {
        let Some(Overlay::Dialog(asked)) = self.overlays.last_mut() else { return };
        let dialog = &mut asked.dialog;
        let ticks = dialog.ticks().len();
        match command {
            _ if !dialog.is_shown() => {}
            Some(command) if dialog.is_confirmed_by(command, self.last_apply) => {
                let Some(Overlay::Dialog(asked)) = self.overlays.pop() else { return };
                match asked.deed {
                    Some(deed) => deed(self),
                    None => self.start_jobs(asked.dialog.plans),
                }
            }
            Some(Command::Open) if dialog.is_notice() => drop(self.overlays.pop()),
            Some(Command::Open) => dialog.mistyped = Some(dialog.typed.value().into()),
            Some(Command::Move(motion @ (Motion::Up | Motion::Down))) if ticks > 1 => {
                dialog.tick = motion.from(dialog.tick, ticks, 1)
            }
            Some(Command::Next) if ticks > 1 => dialog.tick = (dialog.tick + 1) % ticks,
            Some(Command::Move(motion)) => dialog.sheet.scroll(motion),
            Some(command @ (Command::Requests | Command::Reveal)) => dialog.toggle(command),
            Some(Command::Tick) if ticks > 0 => {
                let (on, mut intent, tick) = (dialog.plans[0].on.clone(), dialog.plans[0].intent.clone(), dialog.tick);
                intent.changes.push(dialog.ticks()[tick].toggle.clone());
                self.overlays.pop();
                self.confirm(on.clone(), fleet::propose(on, intent), tick);
            }
            Some(Command::Copy) if dialog.plans.len() == 1 => {
                let plan = &dialog.plans[0];
                let copies = [("command", plan.command()), ("Args", plan.changed_args())];
                let copies = copies.into_iter().filter(|(_, text)| text != "{}");
                let entries = copies.map(|(what, text)| {
                    entry(what, text.split_whitespace().collect::<Vec<_>>().join(" "), move |app| app.copy(what, &text))
                });
                self.choose("Copy the change as".into(), entries.collect());
            }
            None if dialog.is_typed() => _ = edit_text(&mut dialog.typed, event),
            _ => {}
        }
    }
}
