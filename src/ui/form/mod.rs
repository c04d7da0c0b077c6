//! The one form. It is made from a [`Field`] tree, and yields the same changes as `-f` and `--set`.

mod draw;
mod keys;
mod lines;

use std::collections::HashMap;

use lines::{Folds, Line, Outline, Role};
use serde_json::Value;
use tui_input::Input;

use super::command::Motion;
use super::message::Ticket;
use crate::fleet::Names;
use crate::model::args::{self, Change, Field, Path, Shape};
use crate::model::{Cost, Fault, Problem};

pub struct Form {
    pub ticket: Ticket,
    pub title: String,
    pub account: String,
    /// The label of its button.
    pub verb: &'static str,
    pub fields: &'static Field,
    /// The live Args, on an edit.
    base: Option<Value>,
    opening: Value,
    value: Value,
    /// If any, the only fields shown.
    only: Vec<Path>,
    folds: Folds,
    lines: Vec<Line>,
    focus: usize,
    top: usize,
    input: Input,
    /// Nothing is typed on this line yet, so a digit replaces the number.
    untouched: bool,
    /// What was typed and does not parse.
    unparsed: HashMap<Path, String>,
    problems: Vec<Problem>,
    /// What is wrong that is about no field shown.
    pub message: Option<String>,
    pub cost: Option<Cost>,
    pub names: Names,
    pub reveal: bool,
}

/// What the form needs from the console after a key.
pub enum Need {
    Nothing,
    /// Its value has changed.
    Estimate,
    /// A choice for this field, starting from this text.
    Choice(Path, &'static Field, String),
    /// `$EDITOR` on the text at this path, or with the empty path on all the Args.
    Editor(Path),
    Submit,
}

impl Form {
    /// With a `base`, it edits those Args; without, it starts from the defaults.
    pub fn new(title: String, account: &str, fields: &'static Field, base: Option<Value>, only: &[&str]) -> Self {
        let value = base.clone().unwrap_or_else(|| fields.defaults());
        let mut form = Self {
            ticket: Ticket::issue(),
            title,
            account: account.into(),
            verb: "review",
            fields,
            base,
            opening: value.clone(),
            value,
            only: only.iter().map(|path| Path::dotted(path)).collect(),
            folds: Folds::default(),
            lines: Vec::new(),
            focus: 0,
            top: 0,
            input: Input::default(),
            untouched: true,
            unparsed: HashMap::new(),
            problems: Vec::new(),
            message: None,
            cost: None,
            names: Names::new(),
            reveal: false,
        };
        form.lay_out();
        form.focus_on(form.lines.iter().position(|line| !form.is_locked(line)).unwrap_or(0));
        form
    }

    pub fn draft(&self) -> Value {
        self.fields.tidy(&self.value)
    }

    pub fn is_touched(&self) -> bool {
        self.value != self.opening || !self.unparsed.is_empty()
    }

    pub fn changes(&self) -> Vec<Change> {
        let draft = self.draft();
        match &self.base {
            Some(base) => [args::diff(self.fields, base, &draft), args::steering(self.fields, base, &draft)].concat(),
            None => self.fields.patch(&Path::default(), draft),
        }
    }

    /// Replaces all its values, as from an editor or a copy.
    pub fn fill(&mut self, value: Value) {
        (self.value, self.message) = (value, None);
        self.unparsed.clear();
        self.problems.clear();
        if self.base.is_none() {
            self.folds.more.push(Path::default());
        }
        self.lay_out();
    }

    /// Carries the operator's changes over to Args that someone else has changed meanwhile.
    pub fn rebase(&mut self, fresh: Value) {
        if let Ok(value) =
            args::apply(self.fields, &fresh, &Vec::from_iter(self.changes().into_iter().map(Change::insisted)))
        {
            (self.value, self.base) = (value, Some(fresh));
            self.lay_out();
        }
    }

    /// Sets a field; for a list, adds the entry.
    pub fn put(&mut self, path: &Path, value: Value) {
        let appends = matches!(self.fields.at(path), Some(Field { shape: Shape::List(_), .. })) && !value.is_array();
        let place =
            if appends { path.join(path.get(&self.value).as_array().map_or(0, Vec::len)) } else { path.clone() };
        self.store(&place, value);
        self.lay_out();
    }

    /// Like [`Self::put`], and moves on.
    pub fn choose(&mut self, path: &Path, value: Value) {
        self.put(path, value);
        if self.line().role == Role::Value && self.line().path == *path {
            self.step(Motion::Down);
        }
    }

    /// Shows each problem beside its field, and goes to the first.
    pub fn refuse(&mut self, fault: Fault) {
        self.message = fault.problems.is_empty().then_some(fault.message);
        self.problems = fault.problems;
        self.problems.iter().for_each(|problem| self.folds.uncover(self.fields, &problem.path));
        self.lay_out();
        let lines = self.problems.iter().map(|problem| self.line_of(problem));
        let (placed, homeless): (Vec<_>, Vec<_>) = lines.zip(&self.problems).partition(|(line, _)| line.is_some());
        if !homeless.is_empty() {
            self.message =
                Some(Fault::from(Vec::from_iter(homeless.into_iter().map(|(_, problem)| problem.clone()))).message);
        }
        if let Some(first) = placed.into_iter().filter_map(|(line, _)| line).min() {
            self.focus_on(first);
        }
    }

    /// The innermost line that is, or holds, the problem's field.
    fn line_of(&self, problem: &Problem) -> Option<usize> {
        self.lines.iter().rposition(|line| {
            matches!(line.role, Role::Value | Role::Group { .. }) && line.path.contains(&problem.path)
        })
    }

    fn line(&self) -> &Line {
        &self.lines[self.focus]
    }

    fn is_locked(&self, line: &Line) -> bool {
        line.field.fixed && self.base.is_some()
    }

    /// A text of several lines goes to the editor.
    fn is_typed(&self, line: &Line) -> bool {
        line.is_typed()
            && !self.is_locked(line)
            && !line.path.get(&self.value).as_str().is_some_and(|text| text.contains('\n'))
    }

    /// Rebuilds the lines, and keeps the focus on its own.
    fn lay_out(&mut self) {
        let mut outline = Outline { value: &self.value, opening: &self.opening, folds: &self.folds, lines: Vec::new() };
        if self.only.is_empty() {
            outline.object(self.fields, &Path::default(), 0);
        }
        for path in &self.only {
            if let Some(field) = self.fields.at(path) {
                outline.field(field, path.clone(), 0);
            }
        }
        outline.lines.push(Line { role: Role::Submit, path: Path::default(), field: self.fields, depth: 0 });
        let old = std::mem::replace(&mut self.lines, outline.lines);
        let same = |old: &Line, new: &Line| {
            old.path == new.path && std::mem::discriminant(&old.role) == std::mem::discriminant(&new.role)
        };
        let found = old.get(self.focus).and_then(|old| self.lines.iter().position(|new| same(old, new)));
        self.focus_on(found.unwrap_or(self.focus.min(self.lines.len() - 1)));
    }

    fn focus_on(&mut self, index: usize) {
        (self.focus, self.untouched) = (index, true);
        let Line { role, path, .. } = self.line();
        self.input = Input::new(match (role, self.unparsed.get(path), path.get(&self.value)) {
            (_, Some(text), _) => text.clone(),
            (Role::Value, _, Value::String(text)) => text.clone(),
            (Role::Value, _, Value::Number(number)) => number.to_string(),
            _ => String::new(),
        });
    }

    fn step(&mut self, motion: Motion) {
        self.leave_line();
        self.focus_on(motion.from(self.focus, self.lines.len(), 10));
    }

    /// Takes in a half-typed entry, and judges the value that is left.
    fn leave_line(&mut self) {
        let Line { role, path, field, .. } = self.line().clone();
        if role == Role::Add && !self.input.value().is_empty() {
            self.add_typed(&path, field);
        }
        let value = path.get(&self.value);
        if role == Role::Value
            && value != path.get(&self.opening)
            && !self.problems.iter().any(|problem| problem.path == path)
        {
            self.problems.extend(field.objection(value).map(|message| Problem::new(path, message)));
        }
    }

    fn store(&mut self, path: &Path, value: Value) {
        self.problems.retain(|problem| !problem.touches(path));
        self.unparsed.remove(path);
        if let Ok(slot) = self.fields.slot(&mut self.value, path) {
            *slot = value;
        }
        // An optional section that was only made to hold this field goes with it.
        let mut inner = path.clone();
        while let Some((holder, _)) = inner.split_last().filter(|_| path.get(&self.value).is_null()) {
            let Some(field) = self.fields.at(&holder).filter(|field| !field.required && !field.fields().is_empty())
            else {
                break;
            };
            if holder.get(&self.opening).is_null() && field.tidy(holder.get(&self.value)) == field.blank() {
                holder.remove(&mut self.value);
            }
            inner = holder;
        }
    }

    fn keep_unparsed(&mut self, path: &Path, cause: String) {
        self.problems.retain(|problem| problem.path != *path);
        self.problems.push(Problem::new(path.clone(), cause));
        self.unparsed.insert(path.clone(), self.input.value().into());
    }

    fn add_typed(&mut self, path: &Path, field: &Field) {
        let text = self.input.value().to_owned();
        let (place, entry, text, goes_on) = match &field.shape {
            Shape::Map(entry) => {
                let (key, value) = text.split_once('=').map_or((&*text, None), |(key, value)| (key, Some(value)));
                (path.join(key.trim()), entry, value.unwrap_or(""), value.is_none())
            }
            Shape::List(entry) => {
                (path.join(path.get(&self.value).as_array().map_or(0, Vec::len)), entry, text.trim(), false)
            }
            _ => return,
        };
        match entry.parse(text) {
            Err(cause) => return self.keep_unparsed(path, cause),
            Ok(_) if goes_on && !place.get(&self.value).is_null() => {}
            Ok(value) => self.store(&place, value),
        }
        self.unparsed.remove(path);
        self.lay_out();
        if goes_on {
            self.focus_on(self.lines.iter().position(|line| line.path == place).unwrap_or(self.focus));
        }
    }
}
