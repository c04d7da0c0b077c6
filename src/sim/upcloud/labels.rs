//! The labels of a server or a group, and the filter on them.

use serde::{Deserialize, Serialize};

use super::wire::error;
use crate::sim::{Answer, Request};

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Labels {
    label: Vec<Label>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    key: String,
    value: String,
}

impl Labels {
    pub fn of(pairs: &[(&str, &str)]) -> Self {
        Self { label: pairs.iter().map(|&(key, value)| Label { key: key.into(), value: value.into() }).collect() }
    }

    /// Labels whose key starts with `_` are UpCloud's own: a client can neither set nor remove them.
    pub fn replace(&mut self, wanted: Self) {
        self.label.retain(|label| label.key.starts_with('_'));
        self.label.extend(wanted.label);
    }

    pub fn check(&self) -> Answer<()> {
        for (index, Label { key, value }) in self.label.iter().enumerate() {
            let printable = key.bytes().all(|byte| matches!(byte, b' '..=b'~'));
            if !printable || !(2..=32).contains(&key.len()) || key.starts_with('_') {
                return Err(error(400, "INVALID_LABEL_KEY", format!("The label key '{key}' is invalid.")));
            }
            if value.chars().count() > 255 {
                return Err(error(400, "INVALID_LABEL_VALUE", format!("The value of the label '{key}' is too long.")));
            }
            if self.label[..index].iter().any(|earlier| earlier.key == *key) {
                return Err(error(400, "DUPLICATE_LABEL_KEYS", format!("The label key '{key}' is given twice.")));
            }
        }
        Ok(())
    }

    /// Whether every `label=KEY` and `label=KEY=VALUE` of the query holds.
    pub fn matches(&self, request: &Request) -> bool {
        request.query_pairs().filter(|(name, _)| *name == "label").all(|(_, filter)| {
            self.label.iter().any(|Label { key, value }| filter == key || filter.split_once('=') == Some((key, value)))
        })
    }
}
