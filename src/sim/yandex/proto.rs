//! Protobuf's JSON mapping, as the gateway reads and prints it.

use serde_json::{Value, json};

use crate::sim::World;
use crate::sim::json::merged;

/// An object without its fields that hold a default. An empty message is not one.
pub fn sparse(mut message: Value) -> Value {
    if let Value::Object(fields) = &mut message {
        fields.retain(|_, value| {
            !(value.is_null() || *value == false || *value == "" || value.as_array().is_some_and(Vec::is_empty))
        });
    }
    message
}

/// A `google.protobuf.Any`.
pub fn packed(message: &str, fields: Value) -> Value {
    merged(json!({"@type": format!("type.googleapis.com/{message}")}), fields)
}

/// An int64 field, which [`sparse`] drops when it is 0.
pub fn int64(number: usize) -> Value {
    if number == 0 { Value::Null } else { number.to_string().into() }
}

pub fn new_id(prefix: &str, world: &mut World) -> String {
    prefix.chars().chain(std::iter::repeat_with(|| world.random.digit(32))).take(20).collect()
}

/// Reads a field of a message, or its default where it is absent.
pub trait Read {
    fn text(&self) -> &str;
    fn number(&self) -> usize;
    fn seconds(&self) -> Option<f64>;
    fn list(&self) -> &[Value];
}

impl Read for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn number(&self) -> usize {
        self.text().parse().unwrap_or_default()
    }

    fn seconds(&self) -> Option<f64> {
        let digits = self.text().strip_suffix('s')?;
        digits.parse().ok().filter(|_| digits.chars().all(|digit| digit.is_ascii_digit() || ".-".contains(digit)))
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}
