//! A proposal in words, the same for the dialog and the command line.

use serde_json::{Value, json};

use super::{Names, Proposal, Verb};
use crate::model::args::{Change, Field, Op, Path, Shape};
use crate::model::text::{MASK, capitalized};
use crate::model::{Severity, Work, unbound};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Heading,
    Muted,
    Added,
    Removed,
    Warning,
    Danger,
}

/// Lines, each with a label for a column on its left.
#[derive(Clone, Default)]
pub struct Review(pub Vec<(Tone, String, String)>);

impl Review {
    pub fn line(&mut self, tone: Tone, label: impl ToString, text: impl ToString) {
        self.0.push((tone, label.to_string(), text.to_string()));
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.line(Tone::Heading, "", text);
    }

    pub fn text(&mut self, tone: Tone, text: &str) {
        text.lines().for_each(|line| self.line(tone, "", line.replace('\t', "    ")));
    }

    pub fn gap(&mut self) {
        if self.0.last().is_some_and(|(_, label, text)| !label.is_empty() || !text.is_empty()) {
            self.line(Tone::Plain, "", "");
        }
    }

    /// Secrets are masked unless `reveal`.
    pub fn changes(&mut self, fields: &Field, changes: &[Change], names: &Names, reveal: bool) {
        for change in changes {
            let Some(field) = fields.at(&change.path) else { continue };
            let mut writer = Writer { review: self, names, reveal };
            match (&change.op, &field.shape) {
                (Op::Put(new), _) => writer.swap(field, &change.path, &Value::Null, new),
                (Op::Swap { old, new }, _) => writer.swap(field, &change.path, old, new),
                (Op::Add(new), Shape::List(entry)) => writer.entry(Tone::Added, entry, &change.path, new),
                (Op::Remove(old), Shape::List(entry)) => writer.entry(Tone::Removed, entry, &change.path, old),
                _ => {}
            }
        }
    }

    pub fn consequence(&mut self, severity: Severity, text: &str) {
        let (tone, sign) = match severity {
            Severity::Note => (Tone::Muted, "i"),
            Severity::Billed => (Tone::Warning, "$"),
            Severity::Warning | Severity::Downtime | Severity::Replace => (Tone::Warning, "!"),
            Severity::Shrink | Severity::Destroy => (Tone::Danger, "!"),
        };
        self.line(tone, "", format!("{sign} {text}"));
    }
}

struct Writer<'a> {
    review: &'a mut Review,
    names: &'a Names,
    reveal: bool,
}

impl Writer<'_> {
    fn show(&self, field: &Field, value: &Value) -> String {
        plain(&if self.reveal { value.clone() } else { field.masked(value) }, self.names)
    }

    fn entry(&mut self, tone: Tone, field: &Field, path: &Path, value: &Value) {
        let sign = if tone == Tone::Added { '+' } else { '-' };
        self.review.line(tone, path, format!("{sign} {}", self.show(field, value)));
    }

    fn swap(&mut self, field: &Field, path: &Path, old: &Value, new: &Value) {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        match &field.shape {
            // The history holds only masks, which are all alike.
            _ if old == new && old != MASK => {}
            Shape::List(entry) if list(old).len() == list(new).len() && !entry.is_scalar() => {
                (0..list(old).len()).for_each(|at| self.swap(entry, &path.join(at), &old[at], &new[at]));
            }
            Shape::List(entry) if list(old).len() != list(new).len() => {
                for (tone, these, others) in
                    [(Tone::Removed, list(old), list(new)), (Tone::Added, list(new), list(old))]
                {
                    these
                        .iter()
                        .filter(|item| !others.contains(item))
                        .for_each(|item| self.entry(tone, entry, path, item));
                }
            }
            Shape::Object(fields) if !old.is_null() && !new.is_null() => {
                fields
                    .iter()
                    .for_each(|child| self.swap(child, &path.join(&child.name), &old[&child.name], &new[&child.name]));
            }
            _ if old.is_null() => self.entry(Tone::Added, field, path, new),
            _ if new.is_null() => self.entry(Tone::Removed, field, path, old),
            _ => self.review.line(Tone::Plain, path, format!("{} → {}", self.show(field, old), self.show(field, new))),
        }
    }
}

/// A value on one line, with names for ids.
pub fn plain(value: &Value, names: &Names) -> String {
    let nested = |value: &Value| match value {
        Value::Array(_) => format!("[{}]", plain(value, names)),
        Value::Object(_) => format!("{{{}}}", plain(value, names)),
        _ => plain(value, names),
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => match text.lines().count() {
            0 | 1 => names.get(text).unwrap_or(text).trim_end_matches('\n').into(),
            lines => format!("{} … ({lines} lines)", text.lines().next().unwrap_or_default()),
        },
        Value::Array(items) => items.iter().map(nested).collect::<Vec<_>>().join(", "),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| format!("{key}={}", nested(value))).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}

impl Proposal {
    /// The target's name, or the name that the new resource is given.
    pub fn name(&self) -> String {
        let given = &self.wanted[self.kind.info.named_by];
        self.row.as_ref().map_or_else(|| plain(given, &self.names), |row| row.name.to_string())
    }

    pub fn verb(&self) -> &str {
        match &self.intent.verb {
            Verb::Create => "create",
            Verb::Update(_) => "edit",
            Verb::Act { action, .. } => action,
        }
    }

    /// `Edit server web-1`.
    pub fn title(&self) -> String {
        format!("{} {} {}", capitalized(self.verb()), self.kind.info.noun, self.name()).trim_end().into()
    }

    /// `Scaleway · prod · fr-par-1`.
    pub fn place(&self) -> String {
        let scope = self.intent.target().or(self.plan.creates.as_ref()).map_or("", |at| &at.scope);
        let holder = self.row.as_ref().and_then(|row| Some(row.alias.rsplit_once('/')?.0)).unwrap_or_default();
        let parts = [self.on.cloud.info.title, &self.on.account.name, scope, holder];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
    }

    /// What matters most comes first, where a small screen shows it.
    pub fn review(&self, reveal: bool) -> Review {
        let mut review = Review::default();
        let mut consequences: Vec<_> = self.plan.consequences.iter().collect();
        consequences.sort_by_key(|consequence| std::cmp::Reverse(consequence.severity));
        consequences.iter().for_each(|consequence| review.consequence(consequence.severity, &consequence.text));
        if let Some(cost) = &self.plan.cost {
            review.line(Tone::Plain, "", format!("Cost  {cost}"));
        }
        review.gap();
        review.changes(self.fields, &self.diff, &self.names, reveal);
        review.gap();
        let mut optional_until = 0;
        for (number, step) in (1..).zip(&self.plan.steps) {
            let condition = if number <= optional_until { "  if need be, " } else { "" };
            review.line(Tone::Muted, "", format!("{number} {condition}{}", unbound(&step.summary)));
            if let Work::Skip { steps, .. } = step.work {
                optional_until = optional_until.max(number + steps);
            }
        }
        review
    }

    /// What `--dry-run -o json` prints.
    pub fn to_json(&self, reveal: bool) -> Value {
        let secret_keys = (!reveal).then_some(self.on.cloud.info.secret_keys);
        let steps = self.plan.steps.iter().map(|step| match &step.work {
            Work::Send(write) => {
                json!({"summary": unbound(&step.summary), "request": write.request.shown(secret_keys)})
            }
            _ => json!({"summary": unbound(&step.summary)}),
        });
        let changes = self.diff.iter().map(|change| if reveal { change.clone() } else { change.masked(self.fields) });
        json!({
            "title": self.title(),
            "account": self.intent.account,
            "kind": self.intent.kind,
            "id": self.intent.target().map(|target| &target.id),
            "changes": Vec::from_iter(changes),
            "consequences": self.plan.consequences,
            "cost": self.plan.cost,
            "steps": Vec::from_iter(steps),
        })
    }

    pub fn requests(&self, reveal: bool) -> Review {
        let mut review = Review::default();
        for request in self.plan.steps.iter().filter_map(|step| step.request()) {
            let shown = request.shown((!reveal).then_some(self.on.cloud.info.secret_keys));
            review.line(Tone::Plain, "", format!("{} {}", request.method, shown["url"].as_str().unwrap_or_default()));
            if !shown["body"].is_null() {
                format!("{:#}", shown["body"]).lines().for_each(|line| review.line(Tone::Muted, "", line));
            }
        }
        review
    }
}
