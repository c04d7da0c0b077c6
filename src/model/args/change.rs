//! An edit is a list of changes. The same list is its diff, its three-way merge, its record and its undo.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Field, Path, Shape};
use crate::model::{Cause, Fault, Problem, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: Path,
    #[serde(flatten)]
    pub op: Op,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    /// Whatever is there now. Null clears it.
    Put(Value),
    /// Only if `old` is still there.
    Swap {
        old: Value,
        new: Value,
    },
    /// An entry of the list at the path.
    Add(Value),
    Remove(Value),
}

impl Change {
    pub fn put(path: Path, value: Value) -> Self {
        Self { path, op: Op::Put(value) }
    }

    /// The same change, whatever is there now.
    pub fn insisted(self) -> Self {
        if let Op::Swap { new, .. } = self.op { Self::put(self.path, new) } else { self }
    }

    pub fn reversed(&self) -> Option<Self> {
        let op = match self.op.clone() {
            Op::Put(_) => return None,
            Op::Swap { old, new } => Op::Swap { old: new, new: old },
            Op::Add(entry) => Op::Remove(entry),
            Op::Remove(entry) => Op::Add(entry),
        };
        Some(Self { path: self.path.clone(), op })
    }

    /// Visits each value that the change holds, with the field that describes it.
    pub fn values(&mut self, root: &Field, mut visit: impl FnMut(&Field, &Path, &mut Value)) {
        let (path, values) = match &mut self.op {
            Op::Put(new) => (self.path.clone(), vec![new]),
            Op::Swap { old, new } => (self.path.clone(), vec![old, new]),
            Op::Add(entry) | Op::Remove(entry) => (self.path.join(0), vec![entry]),
        };
        if let Some(field) = root.at(&path) {
            values.into_iter().for_each(|value| visit(field, &path, value));
        }
    }

    pub fn masked(&self, root: &Field) -> Self {
        let mut masked = self.clone();
        masked.values(root, |field, _, value| *value = field.masked(value));
        masked
    }
}

/// What turns tidy `base` into tidy `wanted`. Client-side fields make no difference.
pub fn diff(root: &Field, base: &Value, wanted: &Value) -> Vec<Change> {
    let stored = |args| root.without(args, |field| field.client_side);
    let mut changes = Vec::new();
    compare(root, &Path::default(), &stored(base), &stored(wanted), &mut changes);
    changes
}

/// The client-side values in which `wanted` differs. They change nothing, but a plan needs them.
pub fn steering(root: &Field, base: &Value, wanted: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    root.walk(&Path::default(), &mut wanted.clone(), &mut |field, path, value| {
        if field.client_side && field.fields().is_empty() {
            let value = value.take();
            changes.extend((value != *path.get(base)).then(|| Change::put(path.clone(), value)));
        }
    });
    changes
}

/// Whether `args` already has `value` at `path`, or anywhere in the set that `path` is an entry of.
pub fn holds(root: &Field, args: &Value, path: &Path, value: &Value) -> bool {
    let set = path.split_last().filter(|(list, _)| root.at(list).is_some_and(|list| !list.ordered));
    path.get(args) == value || set.is_some_and(|(list, _)| entries(list.get(args)).contains(value))
}

fn compare(field: &Field, path: &Path, old: &Value, new: &Value, changes: &mut Vec<Change>) {
    let mut found = |op| changes.push(Change { path: path.clone(), op });
    match &field.shape {
        _ if old == new => {}
        Shape::Object(fields) if !new.is_null() && (!old.is_null() || *new != field.blank()) => {
            for child in fields {
                compare(child, &path.join(&child.name), &old[&child.name], &new[&child.name], changes);
            }
        }
        Shape::Map(entry) => {
            let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|entries| entries.keys());
            for key in keys.collect::<indexmap::IndexSet<_>>() {
                compare(entry, &path.join(key), &old[key], &new[key], changes);
            }
        }
        Shape::List(_) if !field.ordered => {
            let (had, has): (HashSet<_>, HashSet<_>) = (entries(old).iter().collect(), entries(new).iter().collect());
            entries(old).iter().filter(|entry| !has.contains(entry)).for_each(|e| found(Op::Remove(e.clone())));
            entries(new).iter().filter(|entry| !had.contains(entry)).for_each(|e| found(Op::Add(e.clone())));
        }
        // Positions are no identity: were another entry put in meanwhile, a change by position would hit the wrong one.
        _ => found(Op::Swap { old: old.clone(), new: new.clone() }),
    }
}

fn entries(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Makes the changes to `base`. What they do not name survives; a swap whose old value has moved is a conflict.
pub fn apply(root: &Field, base: &Value, changes: &[Change]) -> Result<Value> {
    let mut args = base.clone();
    let cleared = changes.iter().filter(|change| change.op == Op::Put(Value::Null));
    cleared.filter_map(|change| root.at(&change.path)?.stands_for.as_ref()).for_each(|path| path.remove(&mut args));
    for Change { path, op } in changes {
        let Some(field) = root.at(path) else { return Err(Fault::invalid("no such field").within(path)) };
        if let Op::Swap { old, new } = op {
            let stored = |value| field.without(value, |field| field.client_side);
            let now = stored(path.get(base));
            if now != stored(old) && now != stored(new) {
                let [old, now, new] = [old, &now, new].map(|value| field.masked(value));
                let message = format!("someone changed it from {old} to {now} meanwhile; you asked for {new}");
                return Err(Fault { cause: Cause::Conflict, ..vec![Problem::new(path.clone(), message)].into() });
            }
        }
        match op {
            Op::Put(Value::Null) | Op::Swap { new: Value::Null, .. } | Op::Remove(_) if path.get(&args).is_null() => {}
            Op::Put(new) if *new == field.blank() && !field.fields().is_empty() && !path.get(&args).is_null() => {}
            Op::Put(new) | Op::Swap { new, .. } => *root.slot(&mut args, path)? = new.clone(),
            Op::Add(entry) => {
                let end = path.join(entries(path.get(&args)).len());
                *root.slot(&mut args, &end)? = entry.clone();
            }
            Op::Remove(unwanted) => {
                if let Value::Array(items) = root.slot(&mut args, path)? {
                    let exact = items.contains(unwanted);
                    items.retain(|item| if exact { item != unwanted } else { !is_described_by(item, unwanted) });
                }
            }
        }
    }
    Ok(root.tidy(&args))
}

/// `taints-=key=gpu` removes the taint with that key, whatever else it says.
fn is_described_by(entry: &Value, description: &Value) -> bool {
    match description {
        Value::Object(fields) if !fields.is_empty() => fields.iter().all(|(key, value)| entry[key] == *value),
        _ => entry == description,
    }
}
