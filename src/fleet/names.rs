//! Fields that name other things: what their pickers offer, and turning names into ids.

use std::collections::HashMap;

use serde_json::Value;

use super::Survey;
use crate::clouds::{AnyKind, Connection, kind_named};
use crate::model::args::{Change, Field, Op, Path, apply};
use crate::model::text::suggestion;
use crate::model::{Choice, Fault, Problem, Result};

/// For an id, the name to show.
pub type Names = HashMap<String, String>;

/// What a field can name.
struct Candidates {
    choices: Vec<Choice>,
    /// Nothing else can be meant.
    closed: bool,
    /// Why some may be missing.
    doubt: Option<Fault>,
}

/// What the picker of a field with this `source` shows.
pub async fn choices(kind: &AnyKind, on: &Connection, source: &str, draft: &Value) -> Result<Vec<Choice>> {
    match candidates(kind, on, source, draft).await {
        Candidates { choices, doubt: Some(fault), .. } if choices.is_empty() => Err(fault),
        found => Ok(found.choices),
    }
}

async fn candidates(kind: &AnyKind, on: &Connection, source: &str, draft: &Value) -> Candidates {
    let Ok(other) = kind_named(source) else {
        let listed = kind.choices(on, source, draft).await;
        return Candidates {
            doubt: listed.as_ref().err().cloned(),
            choices: listed.unwrap_or_default(),
            closed: false,
        };
    };
    let survey = Survey::of_account(other, on, kind.picks_within(on, source, draft).ok().flatten(), None).await;
    let choices = survey.all().map(|row| Choice {
        aliases: vec![(other.import_id)(&row.locator()), row.alias.to_string()],
        hidden: !(kind.offers)(row, draft),
        ..Choice::new(&row.id, &row.name, row.brief())
    });
    let doubt = survey.gaps.first().map(|gap| Fault::new(gap.fault.cause, gap));
    Candidates { choices: choices.collect(), closed: doubt.is_none() && survey.notes.is_empty(), doubt }
}

/// Puts ids in place of the names in `changes`, source by source, as a later one may depend on an earlier.
/// Gives the names of the ids, and what could not be told.
pub async fn resolve(
    kind: &AnyKind,
    on: &Connection,
    root: &Field,
    base: &Value,
    changes: &mut [Change],
) -> Result<(Names, Vec<Problem>)> {
    let (mut names, mut problems) = (Names::new(), Vec::new());
    let mut in_use = Vec::new();
    each_pick(root, &Path::default(), &mut base.clone(), &mut |_, _, id| in_use.push(id.clone()));
    for source in sources(root, changes) {
        let found = candidates(kind, on, &source, &apply(root, base, changes)?).await;
        for change in changes.iter_mut() {
            let at = matches!(change.op, Op::Add(_) | Op::Remove(_)).then(|| change.path.clone());
            change.values(root, |field, path, value| {
                each_pick(field, path, value, &mut |picked, path, text| {
                    if picked == source && !in_use.contains(text) {
                        match found.identify(text) {
                            Ok(id) => *text = id,
                            Err(message) => problems.push(Problem::new(at.as_ref().unwrap_or(path).clone(), message)),
                        }
                    }
                });
            });
        }
        names.extend(found.choices.into_iter().map(|choice| (choice.value, choice.name)));
    }
    Ok((names, problems))
}

/// In the order of the fields.
fn sources(root: &Field, changes: &mut [Change]) -> indexmap::IndexSet<String> {
    let mut found = Vec::new();
    for change in changes {
        let position = root.fields().iter().position(|field| Some(&field.name) == change.path.0.first());
        change.values(root, |field, path, value| {
            each_pick(field, path, value, &mut |source, _, _| found.push((position, source.to_owned())));
        });
    }
    found.sort_by_key(|(position, _)| *position);
    found.into_iter().map(|(_, source)| source).collect()
}

fn each_pick(field: &Field, path: &Path, value: &mut Value, visit: &mut impl FnMut(&str, &Path, &mut String)) {
    field.walk(path, value, &mut |field, path, value| match (&field.pick, value) {
        (Some(source), Value::String(text)) if !text.is_empty() => visit(source, path, text),
        _ => {}
    });
}

impl Candidates {
    fn identify(&self, text: &str) -> Result<String, String> {
        if self.choices.iter().any(|choice| choice.value == text) {
            return Ok(text.into());
        }
        let named = |choice: &&Choice| choice.name == text || choice.aliases.iter().any(|alias| alias == text);
        match (Vec::from_iter(self.choices.iter().filter(named)).as_slice(), &self.doubt) {
            ([], _) if self.closed => Err(format!(
                "nothing is called {text:?}{}",
                suggestion(text, self.choices.iter().map(|choice| &*choice.name))
            )),
            ([], _) => Ok(text.into()),
            ([choice], None) => Ok(choice.value.clone()),
            ([_], Some(doubt)) => Err(format!("give an id, since another {text:?} could be in {doubt}")),
            (several, _) => {
                let ids: Vec<_> = several.iter().map(|choice| choice.value.as_str()).collect();
                Err(format!("several are called {text:?}; give one of the ids {}", ids.join(", ")))
            }
        }
    }
}
