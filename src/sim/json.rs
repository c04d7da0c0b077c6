//! What the clouds have in common in how they read and write JSON.

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

/// A patch leaves a field alone unless it is given.
pub fn assign<T>(field: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *field = value;
    }
}

/// Tells `null`, which clears a field, from an absent key.
pub fn nullable<'de, T: Deserialize<'de>, D: Deserializer<'de>>(field: D) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(field).map(Some)
}

/// `object` with the fields of `more` added, or in place of its own.
pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}

pub fn without(mut object: Value, field: &str) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.shift_remove(field);
    }
    object
}

/// A whole amount goes as an integer, so a client meets both kinds of number in one field.
pub fn price(amount: f64) -> Value {
    if amount.fract() == 0.0 { json!(amount as u32) } else { json!(amount) }
}
