//! Text to values. The field's type reads its text, so `2024` can be a tag and `no` a policy.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{Change, Field, Op, Path, Shape};
use crate::model::text::suggestion;
use crate::model::{Fault, Result};

impl Field {
    /// A single value; `a,b` or `[a, b]` for a list; `k=v,k=v` or `{k: v}` for a map or an object.
    pub fn parse(&self, text: &str) -> Result<Value, String> {
        let word = text.trim();
        match &self.shape {
            Shape::Text => Ok(text.into()),
            _ if word.is_empty() => Ok(Value::Null),
            Shape::Integer => match word.parse::<i32>() {
                Ok(number) => Ok(number.into()),
                Err(_) if word.parse::<i128>().is_ok() => Err(format!("{word} is too large")),
                Err(_) => Err(format!("{word:?} is not a whole number")),
            },
            Shape::Number => {
                let number = word.parse().ok().and_then(serde_json::Number::from_f64);
                number.map(Value::Number).ok_or_else(|| format!("{word:?} is not a number"))
            }
            Shape::Flag => match word.to_lowercase().as_str() {
                "true" | "yes" | "on" => Ok(true.into()),
                "false" | "no" | "off" => Ok(false.into()),
                _ => Err(format!("{word:?} is neither true nor false")),
            },
            Shape::OneOf(choices) => {
                let values: Vec<_> = choices.iter().map(|choice| choice.value.as_str()).collect();
                let found = values.iter().find(|value| value.eq_ignore_ascii_case(word));
                found.map(|value| Value::from(*value)).ok_or_else(|| {
                    format!("{word:?} is not one of {}{}", values.join(", "), suggestion(word, values.clone()))
                })
            }
            Shape::List(_) if word.starts_with('[') => self.parse_yaml(word),
            Shape::List(entry) if entry.is_scalar() => word.split(',').map(|item| entry.parse(item.trim())).collect(),
            Shape::List(entry) => Ok(vec![entry.parse(word)?].into()),
            _ if word.starts_with('{') => self.parse_yaml(word),
            Shape::Map(_) | Shape::Object(_) => word.split(',').map(|pair| self.parse_pair(pair)).collect(),
        }
    }

    fn parse_pair<'a>(&self, pair: &'a str) -> Result<(&'a str, Value), String> {
        let (key, text) = pair.split_once('=').ok_or("expected key=value, or {key: value}")?;
        let key = key.trim();
        let value = self.child(key).and_then(|child| child.parse(text.trim()));
        Ok((key, value.map_err(|cause| format!("{key}: {cause}"))?))
    }

    /// YAML, and so JSON too. Nulls are kept: they clear fields.
    pub fn parse_yaml(&self, text: &str) -> Result<Value, String> {
        // A snippet would quote lines that may hold secrets.
        let options = serde_saphyr::options! {
            with_snippet: false,
            budget: serde_saphyr::budget! { max_depth: 32, max_nodes: 100_000 },
        };
        let seed = Reader { field: self, path: Path::default() };
        serde_saphyr::with_deserializer_from_str_with_options(text, options, |yaml| seed.deserialize(yaml))
            .map_err(|error| error.to_string())
    }

    /// The changes that a file asks for: objects merge, and everything else is replaced.
    pub fn patch(&self, path: &Path, value: Value) -> Vec<Change> {
        match (&self.shape, value) {
            (Shape::Object(_), Value::Object(entries)) if !entries.is_empty() || path.0.is_empty() => {
                let children = entries.into_iter().filter_map(|(key, value)| Some((self.child(&key).ok()?, value)));
                children.flat_map(|(child, value)| child.patch(&path.join(&child.name), value)).collect()
            }
            (_, value) => vec![Change::put(path.clone(), value)],
        }
    }

    /// The changes that `FIELD=VALUE`, `FIELD+=VALUE` or `FIELD-=VALUE` asks for.
    pub fn assignment(&self, text: &str) -> Result<Vec<Change>> {
        let (left, text) = text.split_once('=').ok_or_else(|| Fault::invalid("--set takes FIELD=VALUE"))?;
        let (name, sign) = left.strip_suffix(['+', '-']).map_or((left, ""), |name| (name, &left[name.len()..]));
        let (path, field) = self.locate(name.trim())?;
        let fault = |cause: &str| Fault::invalid(cause).within(&path);
        let parsed = || field.parse(text).map_err(|cause| fault(&cause));
        let each = |op: fn(Value) -> Op, value: Value| {
            let entries = value.as_array().into_iter().flatten();
            entries.map(|entry| Change { path: path.clone(), op: op(entry.clone()) }).collect()
        };
        Ok(match (sign, &field.shape) {
            ("", _) if text == "null" => vec![Change::put(path, Value::Null)],
            ("", _) => field.patch(&path, parsed()?),
            ("+", Shape::List(_)) => each(Op::Add, parsed()?),
            ("-", Shape::List(_)) => each(Op::Remove, parsed()?),
            ("+", Shape::Map(_)) => {
                let entries = parsed()?.as_object().cloned().unwrap_or_default();
                entries.into_iter().map(|(key, value)| Change::put(path.join(key), value)).collect()
            }
            ("-", Shape::Map(_)) if !text.contains('=') => {
                text.split(',').map(|key| Change::put(path.join(key.trim()), Value::Null)).collect()
            }
            ("-", Shape::Map(_)) => return Err(fault("-= takes just the keys to remove")),
            _ => return Err(fault(&format!("{sign}= needs a list or a map"))),
        })
    }
}

struct Reader<'a> {
    field: &'a Field,
    path: Path,
}

impl<'a> Reader<'a> {
    fn child<E: de::Error>(&self, segment: &str) -> Result<Reader<'a>, E> {
        let path = self.path.join(segment);
        let field = self.field.child(segment).map_err(|cause| E::custom(format!("{path}: {cause}")))?;
        Ok(Reader { field, path })
    }

    fn fault<E: de::Error>(&self, cause: impl fmt::Display) -> E {
        if self.path.0.is_empty() { E::custom(cause) } else { E::custom(format!("{}: {cause}", self.path)) }
    }

    fn expected(&self) -> &'static str {
        match self.field.shape {
            Shape::List(_) => "a list",
            Shape::Map(_) | Shape::Object(_) => "keys with values",
            _ => "a single value",
        }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Value, D::Error> {
        yaml.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} for {}",
            self.expected(),
            if self.path.0.is_empty() { &"the Args" } else { &self.path as &dyn fmt::Display }
        )
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, yaml: D) -> Result<Value, D::Error> {
        if !self.field.is_scalar() {
            return yaml.deserialize_any(self);
        }
        let text = String::deserialize(yaml).map_err(|error| self.fault(error))?;
        self.field.parse(&text).map_err(|cause| self.fault(cause))
    }

    /// serde's own message would quote the text, which may be a secret.
    fn visit_str<E: de::Error>(self, _: &str) -> Result<Value, E> {
        Err(self.fault(format!("expected {}, not a single value", self.expected())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        if !matches!(self.field.shape, Shape::List(_)) {
            return Err(self.fault(format!("expected {}, not a list", self.expected())));
        }
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(self.child(&list.len().to_string())?)? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        if matches!(self.field.shape, Shape::List(_)) {
            return Err(self.fault("expected a list; start each entry with a dash"));
        }
        let mut map = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = entries.next_value_seed(self.child(&key)?)?;
            map.insert(key, value);
        }
        Ok(map.into())
    }
}
