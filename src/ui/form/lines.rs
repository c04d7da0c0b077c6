//! A form's lines: the field tree, flattened as far as it is unfolded.

use std::collections::HashMap;

use serde_json::Value;

use crate::model::args::{Field, Path, Shape};

/// Fewer optional fields than this are not worth a fold.
const FOLD_FROM: usize = 4;

#[derive(Clone)]
pub struct Line {
    pub role: Role,
    pub path: Path,
    pub field: &'static Field,
    pub depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Value,
    /// An object, a list or a map.
    Group {
        open: bool,
    },
    /// Adds to the list or map at its path.
    Add,
    /// Stands for this many optional fields of the object at its path.
    More(usize),
    Submit,
}

/// What the operator has folded and unfolded.
#[derive(Default)]
pub struct Folds {
    pub groups: HashMap<Path, bool>,
    pub more: Vec<Path>,
}

impl Folds {
    pub fn uncover(&mut self, root: &Field, path: &Path) {
        for length in 1..=path.0.len() {
            let (holder, inner) = (Path(path.0[..length - 1].to_vec()), Path(path.0[..length].to_vec()));
            if root.at(&inner).is_some_and(|field| !field.required && !field.common) {
                self.more.push(holder);
            }
            self.groups.insert(inner, true);
        }
    }
}

pub struct Outline<'a> {
    pub value: &'a Value,
    /// What the form opened with: a field that was set then is not folded away.
    pub opening: &'a Value,
    pub folds: &'a Folds,
    pub lines: Vec<Line>,
}

impl Outline<'_> {
    pub fn object(&mut self, object: &'static Field, path: &Path, depth: usize) {
        let is_set = |field: &Field| {
            ![&Value::Null, &field.default, &field.blank()].contains(&&path.get(self.opening)[&field.name])
        };
        let (mut first, rest): (Vec<_>, Vec<_>) =
            object.fields().iter().partition(|field| field.required || field.common || is_set(field));
        // A name stays in view above the required sections, which may be long.
        first.sort_by_key(|field| (!field.required && !field.common, !field.is_scalar(), !field.required));
        let folded = rest.len() >= FOLD_FROM && !first.is_empty() && !self.folds.more.contains(path);
        for field in first.into_iter().chain(rest.iter().copied().filter(|_| !folded)) {
            self.field(field, path.join(&field.name), depth);
        }
        if folded {
            self.lines.push(Line { role: Role::More(rest.len()), path: path.clone(), field: object, depth });
        }
    }

    pub fn field(&mut self, field: &'static Field, path: Path, depth: usize) {
        if field.is_scalar() {
            return self.lines.push(Line { role: Role::Value, path, field, depth });
        }
        // What must be filled in starts unfolded; what is filled in already is summed up in a line.
        let unfilled = path.get(self.opening).is_null() || *path.get(self.opening) == field.defaults();
        let open = self
            .folds
            .groups
            .get(&path)
            .copied()
            .unwrap_or(unfilled && (field.required || field.common && field.fields().is_empty()));
        self.lines.push(Line { role: Role::Group { open }, path: path.clone(), field, depth });
        match &field.shape {
            _ if !open => {}
            Shape::List(entry) | Shape::Map(entry) => {
                let keys: Vec<String> = match path.get(self.value) {
                    Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
                    other => other.as_object().into_iter().flat_map(|entries| entries.keys().cloned()).collect(),
                };
                keys.into_iter().for_each(|key| self.field(entry, path.join(key), depth + 1));
                self.lines.push(Line { role: Role::Add, path, field, depth: depth + 1 });
            }
            _ => self.object(field, &path, depth + 1),
        }
    }
}

impl Line {
    /// The field whose value is typed or chosen on this line.
    pub fn subject(&self) -> &'static Field {
        match (&self.field.shape, self.role) {
            (Shape::List(entry), Role::Add) => entry,
            _ => self.field,
        }
    }

    /// Its value comes from a list of choices.
    pub fn is_chosen(&self) -> bool {
        let field = self.subject();
        matches!(self.role, Role::Value | Role::Add)
            && field.is_scalar()
            && (field.pick.is_some() || matches!(field.shape, Shape::OneOf(_)))
    }

    pub fn is_typed(&self) -> bool {
        match (self.role, &self.subject().shape) {
            (Role::Add, Shape::Map(_)) => true,
            (Role::Value | Role::Add, Shape::Text | Shape::Integer | Shape::Number) => !self.is_chosen(),
            _ => false,
        }
    }
}
