//! Forms: opening them, feeding their pickers, and sending what they yield to be planned.

use std::rc::Rc;
use std::sync::Arc;

use crossterm::event::Event;
use serde_json::{Value, json};

use super::menus::{Chooser, entry};
use super::{App, Overlay};
use crate::clouds::{self, AnyCloud, AnyKind, Connection, kind_named};
use crate::fleet::{self, Intent, Verb, export};
use crate::model::args::{self, Field, Path, Shape};
use crate::model::text::capitalized;
use crate::model::{Cause, Choice, Fault, Result, Row, Snapshot};
use crate::ui::command::Command;
use crate::ui::form::{Form, Need};
use crate::ui::message::Ticket;
use crate::ui::programs::Program;
use crate::ui::screens::{Page, Screen};
use crate::ui::{Effect, Message};

pub struct Editing {
    pub form: Form,
    pub purpose: Purpose,
    /// What came back from the editor and did not parse, to be edited again.
    rejected: Option<String>,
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

impl Purpose {
    fn owner(&self) -> Option<(&'static AnyKind, Arc<Connection>)> {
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
        self.wait_for(("Reading", true), async move { kind.read(&on, &at, false).await }, |app, read| match read {
            Ok(live) => then(app, live.snapshot),
            Err(fault) => app.complain(fault),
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

    fn create_in(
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
            return self.wait_for(("Fetching", false), fetch, move |app, fetched| {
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

    /// So that the form shows names for the ids in it.
    fn learn_names(&mut self) {
        let Some(Editing { form, purpose, .. }) = self.top_form() else { return };
        let (ticket, mut draft, mut sources) = (form.ticket, form.draft(), indexmap::IndexSet::new());
        form.fields.walk(&Path::default(), &mut draft, &mut |field, _, _| sources.extend(field.pick.clone()));
        let Some((kind, on)) = purpose.owner() else { return };
        for source in sources {
            let (on, draft) = (on.clone(), draft.clone());
            self.later(async move { fleet::choices(kind, &on, &source, &draft).await }, move |app, choices| {
                let names = choices.into_iter().flatten().map(|choice| (choice.value, choice.name));
                app.editing(ticket)
                    .into_iter()
                    .zip([names])
                    .for_each(|(editing, names)| editing.form.names.extend(names));
            });
        }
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

    fn meet(&mut self, need: Need) {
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
                self.wait_for(("Listing", true), choices, move |app, choices| {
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

    fn open_picker(&mut self, path: Path, field: &'static Field, typed: &str, choices: Result<Vec<Choice>>) {
        let Some(Editing { form, purpose, .. }) = self.top_form() else { return };
        let (ticket, current, owner) = (form.ticket, path.get(&form.draft()).clone(), purpose.owner());
        let (title, note) =
            (path.to_string(), choices.as_ref().err().map_or("There are none; type an id.".into(), Fault::to_string));
        let pick = Rc::new({
            let path = path.clone();
            move |app: &mut App, value: &str, name: &str| {
                if let Some(Editing { form, .. }) = app.editing(ticket) {
                    form.names.insert(value.into(), name.into());
                    form.choose(&path, field.parse(value).unwrap_or(value.into()));
                }
                app.meet(Need::Estimate);
            }
        });
        let taken = |choice: &Choice| current.as_array().is_some_and(|entries| entries.contains(&json!(choice.value)));
        let offered: Vec<_> = choices
            .into_iter()
            .flatten()
            .filter(|choice| (!choice.hidden || current == *choice.value) && !taken(choice))
            .collect();
        let at = offered.iter().position(|choice| current == *choice.value);
        let mut entries = Vec::from_iter(offered.into_iter().map(|Choice { value, name, detail, .. }| {
            let pick = pick.clone();
            entry(name.clone(), detail, move |app| pick(app, &value, &name))
        }));
        let creatable = field
            .pick
            .as_deref()
            .and_then(|source| kind_named(source).ok())
            .filter(|other| other.info.creates && !other.info.machine);
        if let Some((other, (_, on))) = creatable.zip(owner) {
            let create = move |app: &mut App| app.create_in(other, on.clone(), None, Some((ticket, path.clone())));
            entries.push(entry("new…", format!("create a {} for it", other.info.noun), create));
        }
        let mut chooser = Chooser::new(title, entries);
        chooser.menu.input = typed.into();
        chooser.menu.start_at(at.filter(|_| typed.is_empty()).unwrap_or(0));
        if field.pick.is_some() {
            chooser.menu.note = note;
            chooser.search = Some(Rc::new(move |_, text| {
                let (pick, text) = (pick.clone(), text.trim().to_owned());
                Vec::from_iter(
                    (!text.is_empty())
                        .then(|| (0, entry(text.clone(), "as typed", move |app| pick(app, &text, &text)))),
                )
            }));
        }
        self.overlays.push(Overlay::Menu(Box::new(chooser)));
    }

    fn open_editor(&mut self, path: Path) {
        let Some(Editing { form, rejected, .. }) = self.top_form() else { return };
        let (ticket, fields, draft, reveal) = (form.ticket, form.fields, form.draft(), form.reveal);
        let shown = fields.without(&draft, |field| field.secret && !reveal);
        let (text, extension) = match path.0.is_empty() {
            true => (rejected.clone().unwrap_or_else(|| export::yaml(&shown)), ".yaml"),
            false => (path.get(&draft).as_str().unwrap_or_default().into(), ".txt"),
        };
        let take = move |app: &mut App, edited: Result<String>| {
            let Some(editing) = app.editing(ticket) else { return };
            match edited {
                Err(fault) => editing.form.message = Some(fault.message),
                Ok(text) if !path.0.is_empty() => editing.form.put(&path, text.into()),
                // The editor's changes go onto the draft, so the secrets that it was not shown stay.
                Ok(text) => match fields.parse_yaml(&text).map_err(Fault::invalid).and_then(|edited| {
                    let edited = fields.tidy(&if edited.is_null() { json!({}) } else { edited });
                    let changes =
                        [args::diff(fields, &shown, &edited), args::steering(fields, &shown, &edited)].concat();
                    args::apply(fields, &draft, &Vec::from_iter(changes.into_iter().map(args::Change::insisted)))
                }) {
                    Ok(value) => {
                        editing.form.fill(value);
                        editing.rejected = None;
                    }
                    Err(fault) => {
                        (editing.rejected, editing.form.message) =
                            (Some(text), Some(format!("{fault}. The editor opens on your text again.")))
                    }
                },
            }
            app.meet(Need::Estimate);
        };
        let done = Box::new(move |edited| Message::Reply(Box::new(move |app: &mut App| take(app, edited))));
        self.effects.push(Effect::Program(Program::Edit { text, extension, done }));
    }

    fn submit(&mut self) {
        let Some(Editing { form, purpose, .. }) = self.top_form() else { return };
        let (changes, answers): (_, Value) = (form.changes(), form.draft());
        match purpose.clone() {
            Purpose::Create { kind, on, .. } => self.plan(on.clone(), Intent::new(kind, &on, Verb::Create, changes), 0),
            Purpose::Edit { kind, on, row, .. } => {
                self.plan(on.clone(), Intent::new(kind, &on, Verb::Update(row.locator()), changes), 0)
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
                app.editing(ticket)
                    .into_iter()
                    .zip(read)
                    .for_each(|(editing, live)| editing.form.rebase(live.snapshot.args));
            });
        }
    }
}
