//! A form's way through `$EDITOR`: one long text, or all the Args as YAML.

use serde_json::json;

use super::App;
use super::editing::Editing;
use crate::fleet::export;
use crate::model::args::{self, Path};
use crate::model::{Fault, Result};
use crate::ui::form::Need;
use crate::ui::programs::Program;
use crate::ui::{Effect, Message};

impl App {
    pub(super) fn open_editor(&mut self, path: Path) {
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
}
