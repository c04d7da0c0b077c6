//! What an edit has to send.

use std::collections::BTreeSet;

use serde_json::Value;

/// The entries of the object `new` that `old` does not have.
pub fn changed(old: &Value, new: &Value) -> Value {
    let entries = new.as_object().into_iter().flatten();
    entries.filter(|(key, value)| old[*key] != **value).map(|(key, value)| (key, value.clone())).collect()
}

pub fn same_set(these: &[String], those: &[String]) -> bool {
    BTreeSet::from_iter(these) == BTreeSet::from_iter(those)
}
