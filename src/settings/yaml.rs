//! The YAML of other tools, with every value as the text that was written: a password of `007` is not the number 7.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use crate::model::{Fault, Result};

/// An object, or null for an empty file. An error gives only a place, as the parser's words may quote a secret.
pub fn parse(text: &str) -> Result<Value> {
    let options = || {
        serde_saphyr::options! {
            with_snippet: false,
            duplicate_keys: DuplicateKeyPolicy::LastWins,
            non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        }
    };
    let invalid = |error: serde_saphyr::Error| match error.location() {
        Some(at) => Fault::invalid(format!("not valid YAML at line {}, column {}", at.line(), at.column())),
        None => Fault::invalid("not valid YAML"),
    };
    match serde_saphyr::from_str_with_options(text, options()).map_err(invalid)? {
        Value::Null => Ok(Value::Null),
        shape @ Value::Object(_) => serde_saphyr::with_deserializer_from_str_with_options(text, options(), |yaml| {
            AsText(&shape).deserialize(yaml)
        })
        .map_err(invalid),
        _ => Err(Fault::invalid("expected lines of `key: value`")),
    }
}

/// Reads a second time what has this shape, now that it is known where the single values are.
struct AsText<'a>(&'a Value);

impl<'de> DeserializeSeed<'de> for AsText<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Value, D::Error> {
        match self.0 {
            Value::Object(_) | Value::Array(_) => yaml.deserialize_any(self),
            Value::Bool(_) | Value::Number(_) | Value::String(_) => String::deserialize(yaml).map(Value::String),
            Value::Null => Value::deserialize(yaml),
        }
    }
}

impl<'de> Visitor<'de> for AsText<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(AsText(&self.0[list.len()]))? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = entries.next_value_seed(AsText(&self.0[&key]))?;
            map.insert(key, value);
        }
        Ok(map.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_keep_their_spelling() {
        for written in ["007", "0x1F", "1e3", "1.10", "1_000", "no", ".inf", "+1", "123456789012345678901234567890"] {
            let text =
                format!("base: &base\n  password: {written}\n2024:\n  <<: *base\n  list: [{written}]\n  none:\n");
            let wanted = json!({"password": written, "list": [written], "none": null});
            assert_eq!(parse(&text).unwrap()["2024"], wanted);
        }
    }

    #[test]
    fn a_repeated_key_takes_its_last_value() {
        assert_eq!(parse("a: 1\na: 02\n").unwrap(), json!({"a": "02"}));
    }

    #[test]
    fn an_error_gives_the_line_and_quotes_nothing() {
        for broken in ["a: b\npassword: *hunter2\n", "a: b\npassword: hunter2: x\n", "a: b\npassword: @hunter2\n"] {
            let message = parse(broken).unwrap_err().message;
            assert!(message.contains("line 2") && !message.contains("hunter2"), "{message}");
        }
    }
}
