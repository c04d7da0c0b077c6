//! Forms: opening them, and sending what they yield to be planned.

use std::sync::Arc;

use crossterm::event::Event;
use ratatui::layout::Rect;
use serde_json::{Value, json};

use super::menus::entry;
use super::{App, Overlay, TypedAhead};
use crate::clouds::{self, AnyCloud, AnyKind, Connection};
use crate::fleet::{self, Intent, Verb, export};
use crate::model::args::{Field, Path, Shape};
use crate::model::text::capitalized;
use crate::model::{Cause, Fault, Result, Row, Snapshot};
use crate::ui::command::Command;
use crate::ui::form::{Form, Need};
use crate::ui::message::Ticket;
use crate::ui::screens::{Page, Screen};
use crate::ui::widgets::Canvas;

pub struct Editing {
    pub form: Form,
    pub purpose: Purpose,
    /// What came back from the editor and did not parse, to be edited again.
    pub rejected: Option<String>,
    estimating: Ticket,
}

#[derive(Clone)]
pub enum Purpose {
    /// With the row that it may start as a copy of, and the field of the form below that it is for.
    Create {
        kind: &'static AnyKind,
        on: Arc<Connection>,
        like: Option<Arc<Row>>,
        fills: Option<(Ticket, Path)>,
    },
    Edit {
        kind: &'static AnyKind,
        on: Arc<Connection>,
        row: Arc<Row>,
        then_watch: bool,
    },
    /// An action's options.
    Act {
        action: &'static str,
        rows: Vec<Arc<Row>>,
    },
    Login(&'static AnyCloud),
    Secret(Arc<Connection>),
}

impl Editing {
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let copies = matches!(self.purpose, Purpose::Create { like: Some(_), .. }) && !self.form.is_touched();
        let whole = matches!(self.purpose, Purpose::Create { .. } | Purpose::Edit { then_watch: false, .. });
        let commands = [copies.then_some(Command::StartFromCopy), whole.then_some(Command::Editor)];
        let hints = canvas.keymap.hints(commands.into_iter().flatten().map(|command| (command, "")), true);
        self.form.draw(canvas, area, hints);
    }
}

impl Purpose {
    pub fn owner(&self) -> Option<(&'static AnyKind, Arc<Connection>)> {
        match self {
            Self::Create { kind, on, .. } | Self::Edit { kind, on, .. } => Some((kind, on.clone())),
            _ => None,
        }
    }
}

impl App {
    /// Reads a row's resource afresh. No form or plan is made from a list.
    pub(super) fn read(&mut self, row: &Row, then: impl FnOnce(&mut App, Snapshot) + Send + 'static) {
        let Some((kind, on)) = self.owner(row) else { return };
        let at = row.locator();
        self.wait_for("Reading", TypedAhead::Kept, async move { kind.read(&on, &at, false).await }, |app, read| {
            match read {
                Ok(live) => then(app, live.snapshot),
                Err(fault) => app.complain(fault),
            }
        });
    }

    pub(super) fn edit(&mut self, row: Arc<Row>, size_only: bool) {
        let Some((kind, on)) = self.owner(&row) else { return };
        self.read(&row, move |app, Snapshot { row, args, .. }| {
            let only = if size_only { kind.size_fields(&args).unwrap_or_default() } else { Vec::new() };
            let title = format!(
                "{} {} {} · {}",
                if size_only { "Scale" } else { "Edit" },
                kind.info.noun,
                row.name,
                on.account.name
            );
            let form = Form::new(title, &on.account.name, kind.fields(), Some(args), &only);
            app.open_form(form, Purpose::Edit { kind, on, row, then_watch: size_only });
        });
    }

    pub(super) fn create(&mut self, kind: &'static AnyKind, like: Option<Arc<Row>>) {
        let entries = self.accounts.having(kind).filter(|on| !on.account.read_only).cloned().map(|on| {
            let like = like.clone().filter(|row| row.origin.account == on.account.name);
            entry(on.account.name.clone(), on.cloud.info.title, move |app| {
                app.create_in(kind, on.clone(), like.clone(), None)
            })
        });
        self.choose(format!("New {} in which account?", kind.info.noun), entries.collect());
    }

    pub(super) fn create_in(
        &mut self,
        kind: &'static AnyKind,
        on: Arc<Connection>,
        like: Option<Arc<Row>>,
        fills: Option<(Ticket, Path)>,
    ) {
        let title = format!("New {} · {} · {}", kind.info.noun, on.cloud.info.title, on.account.name);
        let mut form = Form::new(title, &on.account.name, kind.fields(), None, &[]);
        // What is made for another form belongs where that one's resource does.
        if let Some(below) =
            fills.as_ref().and_then(|(ticket, _)| self.editing(*ticket)).map(|below| below.form.draft())
        {
            for field in kind.fields().fields().iter().filter(|field| field.fixed && !below[&field.name].is_null()) {
                form.put(&Path::dotted(&field.name), below[&field.name].clone());
            }
        }
        self.open_form(form, Purpose::Create { kind, on, like, fills });
    }

    /// Plans an action on rows, by way of a form if it has options. One that only fetches is for one row.
    pub(super) fn act(&mut self, name: &'static str, rows: Vec<Arc<Row>>) {
        let able =
            rows.iter().find_map(|row| Some((row.clone(), self.owner(row)?.0.action(name).ok()?, self.owner(row)?)));
        let Some((row, action, (kind, on))) = able else { return self.warn(format!("There is no {name} here.")) };
        if !action.writes {
            let at = row.locator();
            let fetch = async move { kind.act(&on, &kind.read(&on, &at, false).await?, name, json!({})).await };
            return self.wait_for("Fetching", TypedAhead::Dropped, fetch, move |app, fetched| {
                app.show_fetched(format!("{name} of {}", row.name), fetched)
            });
        }
        let is_ticked = |field: &Field| !field.is_scalar() || matches!(field.shape, Shape::Flag);
        if name == "delete" || action.options().fields().iter().all(is_ticked) || on.account.read_only {
            return self.plan_action(name, rows, Vec::new());
        }
        let which = if rows.len() == 1 { row.name.to_string() } else { format!("{} rows", rows.len()) };
        let title = format!("{} {which} · {}", capitalized(name), on.account.name);
        let only: Vec<_> = action.options().fields().iter().map(|field| field.name.as_str()).collect();
        self.open_form(
            Form::new(title, &on.account.name, action.options(), None, &only),
            Purpose::Act { action: name, rows },
        );
    }

    fn show_fetched(&mut self, title: String, fetched: Result<clouds::Effect>) {
        match fetched {
            Ok(clouds::Effect::Show(text)) => self.go(Screen::Page(Box::new(Page::of_text(title, text)))),
            Ok(clouds::Effect::Save { file_name, text }) => {
                self.later(async move { export::save(&file_name, &text) }, |app, saved| match saved {
                    Ok(path) => app.say(format!("Saved as {}, for your eyes only (0600).", path.display())),
                    Err(fault) => app.warn(fault),
                })
            }
            Ok(clouds::Effect::Plan(_)) => {}
            Err(fault) => self.complain(fault),
        }
    }

    pub(super) fn open_form(&mut self, form: Form, purpose: Purpose) {
        self.flash = None;
        self.overlays.push(Overlay::Form(Box::new(Editing {
            form,
            purpose,
            rejected: None,
            estimating: Ticket::issue(),
        })));
        self.learn_names();
        self.meet(Need::Estimate);
    }

    pub(super) fn reopen_form(&mut self) {
        self.flash.take_if(|flash| flash.until.is_some());
        self.overlays.extend(self.shelved.take().map(Overlay::Form));
    }

    pub(super) fn top_form(&mut self) -> Option<&mut Editing> {
        if let Some(Overlay::Form(editing)) = self.overlays.last_mut() { Some(editing) } else { None }
    }

    /// A form, wherever it is now.
    pub(super) fn editing(&mut self, ticket: Ticket) -> Option<&mut Editing> {
        let open = self
            .overlays
            .iter_mut()
            .filter_map(|overlay| if let Overlay::Form(editing) = overlay { Some(editing) } else { None });
        open.chain(&mut self.shelved).map(|editing| &mut **editing).find(|editing| editing.form.ticket == ticket)
    }

    pub(super) fn form_input(&mut self, command: Option<Command>, event: &Event) {
        let Some(Editing { form, purpose, .. }) = self.top_form() else { return };
        let need = match (command, &purpose) {
            (Some(Command::StartFromCopy), Purpose::Create { kind, like: Some(row), .. }) if !form.is_touched() => {
                let (kind, row) = (*kind, row.clone());
                return self.read(&row, move |app, snapshot| {
                    if let Some((editing, Ok(args))) =
                        app.top_form().map(|editing| (editing, kind.copy(&snapshot.args)))
                    {
                        editing.form.fill(kind.fields().tidy(&args));
                    }
                    app.learn_names();
                    app.meet(Need::Estimate);
                });
            }
            (Some(command), _) => form.command(command),
            (None, _) => form.text(event),
        };
        self.meet(need);
    }

    pub(super) fn meet(&mut self, need: Need) {
        let Some(editing) = self.top_form() else { return };
        let (ticket, draft, owner) = (editing.form.ticket, editing.form.draft(), editing.purpose.owner());
        match (need, owner) {
            (Need::Estimate, Some((kind, on))) => {
                editing.estimating = Ticket::issue();
                let asked = editing.estimating;
                self.later(async move { kind.estimate(&on, &draft).await }, move |app, cost| {
                    if let Some(editing) = app.editing(ticket).filter(|editing| editing.estimating == asked) {
                        editing.form.cost = cost.ok().flatten();
                    }
                });
            }
            (Need::Choice(path, field @ Field { pick: Some(source), .. }, typed), Some((kind, on))) => {
                let choices = async move { fleet::choices(kind, &on, source, &draft).await };
                self.wait_for("Listing", TypedAhead::Kept, choices, move |app, choices| {
                    app.open_picker(path, field, &typed, choices)
                });
            }
            (Need::Choice(path, field, typed), _) => {
                let choices = if let Shape::OneOf(choices) = &field.shape { choices.clone() } else { Vec::new() };
                self.open_picker(path, field, &typed, Ok(choices));
            }
            (Need::Editor(path), Some(_)) => self.open_editor(path),
            (Need::Submit, _) => self.submit(),
            _ => {}
        }
    }

    fn submit(&mut self) {
        let Some(Editing { form, purpose, .. }) = self.top_form() else { return };
        let (changes, answers): (_, Value) = (form.changes(), form.draft());
        match purpose.clone() {
            Purpose::Create { kind, on, .. } => self.plan(on.clone(), Intent::new(kind, &on, Verb::Create, changes)),
            Purpose::Edit { kind, on, row, .. } => {
                self.plan(on.clone(), Intent::new(kind, &on, Verb::Update(row.locator()), changes))
            }
            Purpose::Act { action, rows } => self.plan_action(action, rows, changes),
            Purpose::Login(cloud) => self.log_in(cloud, answers),
            Purpose::Secret(on) => self.replace_secret(on, &answers),
        }
    }

    /// Shows a refusal in the form that led to it, whose input is intact.
    pub(super) fn refuse(&mut self, fault: Fault) {
        let Some(Editing { form, purpose, .. }) = self.top_form() else { return self.complain(fault) };
        let (ticket, conflict) = (form.ticket, fault.cause == Cause::Conflict);
        form.refuse(fault);
        if let (true, Purpose::Edit { kind, on, row, .. }) = (conflict, purpose.clone()) {
            self.later(async move { kind.read(&on, &row.locator(), false).await }, move |app, read| {
                if let (Some(editing), Ok(live)) = (app.editing(ticket), read) {
                    editing.form.rebase(live.snapshot.args);
                }
            });
        }
    }
}
