//! Where a value is within some Args.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Field names, list positions and map keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Path(pub Vec<String>);

impl Path {
    /// For paths written in code. What users type goes through `Field::locate`, as a map key may hold dots.
    pub fn dotted(text: &str) -> Self {
        Self(text.split('.').map(Into::into).collect())
    }

    pub fn join(&self, segment: impl ToString) -> Self {
        Self(self.0.iter().cloned().chain([segment.to_string()]).collect())
    }

    pub fn split_last(&self) -> Option<(Self, &str)> {
        self.0.split_last().map(|(last, parent)| (Self(parent.to_vec()), last.as_str()))
    }

    pub fn contains(&self, inner: &Self) -> bool {
        inner.0.starts_with(&self.0)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.contains(other) || other.contains(self)
    }

    /// Null where there is nothing.
    pub fn get<'a>(&self, root: &'a Value) -> &'a Value {
        self.0.iter().fold(root, |value, segment| match (value, segment.parse::<usize>()) {
            (Value::Array(_), Ok(index)) => &value[index],
            _ => &value[segment],
        })
    }

    /// Takes the value out of its object or list.
    pub fn remove(&self, root: &mut Value) {
        let Some((parent, last)) = self.split_last() else { return *root = Value::Object(Map::new()) };
        let holder = parent.0.iter().try_fold(root, |value, segment| match value {
            Value::Array(items) => items.get_mut(segment.parse::<usize>().ok()?),
            other => other.get_mut(segment),
        });
        match (holder, last.parse::<usize>()) {
            (Some(Value::Array(items)), Ok(index)) if index < items.len() => drop(items.remove(index)),
            (Some(Value::Object(entries)), _) => drop(entries.shift_remove(last)),
            _ => {}
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}
