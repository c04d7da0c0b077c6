//! The YAML of other tools, with every value as the text that was written: a password of `007` is not the number 7.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use crate::model::{Fault, Result};

/// An object, or null for an empty file.
pub fn parse(text: &str) -> Result<Value> {
    match read(text, None)? {
        Value::Null => Ok(Value::Null),
        shape @ Value::Object(_) => read(text, Some(&shape)),
        _ => Err(Fault::invalid(format!("expected lines of `key: value`; {}", hint(text)))),
    }
}

/// An error gives only a place, as the parser's words may quote a secret.
fn read(text: &str, shape: Option<&Value>) -> Result<Value> {
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
    };
    let outcome =
        serde_saphyr::with_deserializer_from_str_with_options(text, options, |yaml| Reader(shape).deserialize(yaml));
    outcome.map_err(|error| match error.location() {
        Some(at) => {
            Fault::invalid(format!("not valid YAML at line {}, column {}; {}", at.line(), at.column(), hint(text)))
        }
        None => Fault::invalid("not valid YAML"),
    })
}

fn hint(text: &str) -> &'static str {
    match text {
        _ if text.starts_with("```") => "remove the ``` lines",
        _ if text.contains(":\u{a0}") => "a colon is followed by a no-break space",
        _ if text.contains("\n\t") => "indent with spaces, not tabs",
        _ => "check the indentation, and quote a value that starts with a sign or holds a colon",
    }
}

/// The parser gives a value's text only if asked for text. So a first pass finds the shape, with each single value
/// blank, and a second asks for text at those places.
struct Reader<'a>(Option<&'a Value>);

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Value, D::Error> {
        match self.0 {
            Some(Value::String(_)) => String::deserialize(yaml).map(Value::String),
            _ => yaml.deserialize_any(self),
        }
    }
}

macro_rules! blank {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, _: $type) -> Result<Value, E> {
            Ok("".into())
        }
    )*};
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("YAML")
    }

    blank!(visit_str: &str, visit_bool: bool, visit_f64: f64, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(Reader(self.0.map(|shape| &shape[list.len()])))? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = entries.next_value_seed(Reader(self.0.map(|shape| &shape[&key])))?;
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
