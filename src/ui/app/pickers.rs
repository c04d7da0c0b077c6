//! A form's pickers, and the names that it shows for ids.

use std::rc::Rc;

use serde_json::json;

use super::editing::Editing;
use super::menus::{Chooser, entry};
use super::{App, Overlay};
use crate::clouds::kind_named;
use crate::fleet;
use crate::model::args::{Field, Path};
use crate::model::{Choice, Fault, Result};
use crate::ui::form::Need;

impl App {
    /// So that the form shows names for the ids in it.
    pub(super) fn learn_names(&mut self) {
        let Some(Editing { form, purpose, .. }) = self.top_form() else { return };
        let (ticket, mut draft, mut sources) = (form.ticket, form.draft(), indexmap::IndexSet::new());
        form.fields.walk(&Path::default(), &mut draft, &mut |field, _, _| sources.extend(field.pick.clone()));
        let Some((kind, on)) = purpose.owner() else { return };
        for source in sources {
            let (on, draft) = (on.clone(), draft.clone());
            self.later(async move { fleet::choices(kind, &on, &source, &draft).await }, move |app, choices| {
                let names = choices.into_iter().flatten().map(|choice| (choice.value, choice.name));
                if let Some(editing) = app.editing(ticket) {
                    editing.form.names.extend(names);
                }
            });
        }
    }

    pub(super) fn open_picker(&mut self, path: Path, field: &'static Field, typed: &str, choices: Result<Vec<Choice>>) {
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
}
