//! Reads a request by a description of its message: the shape first, then the update mask, then the rules.

use std::ops::RangeInclusive;

use regex::Regex;
use serde_json::{Map, Value, json};

use super::proto::Read;
use super::status::{Answer, Code, Status, require};
use crate::sim::Request;
use crate::sim::json::without;

#[derive(Clone)]
pub enum Kind {
    Bool,
    Text {
        longest: usize,
        pattern: Option<Regex>,
    },
    Int(RangeInclusive<i64>),
    IntAmong(Vec<i64>),
    Double(RangeInclusive<f64>),
    Seconds(RangeInclusive<f64>),
    /// The name of value 0 comes first.
    Enum(&'static [&'static str]),
    List {
        item: Box<Kind>,
        most: usize,
    },
    Map {
        key: Box<Kind>,
        value: Box<Kind>,
        most: usize,
    },
    Message(Vec<Field>),
}

#[derive(Clone)]
pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    /// Set for the members of the message's oneof; `required` then asks for any one of them.
    pub exclusive: bool,
}

impl Kind {
    /// The whole body, checked.
    pub fn read(&self, request: &Request) -> Answer {
        let message = self.decode(&body(request)?, "")?;
        self.check(&message, "")?;
        Ok(message)
    }

    /// `current` after a PATCH: a masked field that the body lacks is cleared, and no mask means every field.
    pub fn patch(&self, current: &Value, request: &Request) -> Answer {
        let body = body(request)?;
        let mask: Vec<String> = match &body["updateMask"] {
            Value::String(mask) if !mask.is_empty() => mask.split(',').map(Into::into).collect(),
            Value::String(_) | Value::Null => self.fields().iter().map(|field| field.name.into()).collect(),
            _ => return Err(Status::invalid("updateMask", "expected one comma-separated string")),
        };
        let given = self.decode(&without(body, "updateMask"), "")?;
        let mut patched = current.clone();
        for path in &mask {
            let known = path.split('.').try_fold(self, |kind, name| Some(&kind.field(name)?.kind));
            require(known.is_some(), "updateMask", format!("unknown path {path:?}"))?;
            copy_path(&given, &mut patched, path);
        }
        for field in self.fields() {
            if mask.iter().any(|path| path.split('.').next() == Some(field.name)) {
                field.check(&patched, "")?;
            }
        }
        Ok(patched)
    }

    fn fields(&self) -> &[Field] {
        if let Self::Message(fields) = self { fields } else { &[] }
    }

    fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }

    /// The value as the gateway would print it back.
    fn decode(&self, raw: &Value, path: &str) -> Answer {
        let decoded = match (self, raw) {
            (Self::Bool, Value::Bool(_)) | (Self::Text { .. }, Value::String(_)) => Some(raw.clone()),
            (Self::Int(_) | Self::IntAmong(_), _) => integer(raw).map(|number| number.to_string().into()),
            (Self::Double(_), _) => raw.as_f64().map(Value::from),
            (Self::Seconds(_), _) => raw.seconds().map(|seconds| format!("{seconds}s").into()),
            (Self::Enum(names), _) => names.contains(&raw.text()).then(|| raw.clone()),
            (Self::List { item, .. }, Value::Array(items)) => {
                let items = items.iter().enumerate().map(|(index, raw)| item.decode(raw, &format!("{path}[{index}]")));
                Some(items.collect::<Answer>()?)
            }
            (Self::Map { value, .. }, Value::Object(entries)) => {
                for entry in entries.values() {
                    value.decode(entry, path)?;
                }
                Some(raw.clone())
            }
            (Self::Message(_), Value::Object(given)) => Some(self.decode_fields(given, path)?),
            _ => None,
        };
        decoded.ok_or_else(|| Status::invalid(path, format!("expected {}", self.noun())))
    }

    fn decode_fields(&self, given: &Map<String, Value>, path: &str) -> Answer {
        let mut message = json!({});
        for (name, raw) in given {
            let field = self.field(name).ok_or_else(|| Status::invalid(path, format!("unknown field {name:?}")))?;
            if !raw.is_null() {
                let value = field.kind.decode(raw, &format!("{path}.{name}"))?;
                if value != field.kind.default() {
                    message[name] = value;
                }
            }
        }
        Ok(message)
    }

    /// What an absent field reads as. Messages and durations have no such value.
    fn default(&self) -> Value {
        match self {
            Self::Bool => json!(false),
            Self::Text { .. } => json!(""),
            Self::Int(_) | Self::IntAmong(_) => json!("0"),
            Self::Double(_) => json!(0.0),
            Self::Enum(names) => json!(names[0]),
            Self::List { .. } => json!([]),
            Self::Map { .. } => json!({}),
            Self::Seconds(_) | Self::Message(_) => Value::Null,
        }
    }

    fn noun(&self) -> String {
        match self {
            Self::Bool => "true or false".into(),
            Self::Text { .. } => "a string".into(),
            Self::Int(range) => format!("an integer in {}-{}", range.start(), range.end()),
            Self::IntAmong(numbers) => format!("one of {numbers:?}"),
            Self::Double(range) => format!("a number in {:?}-{:?}", range.start(), range.end()),
            Self::Seconds(range) => format!("a duration in {}s-{}s", range.start(), range.end()),
            Self::Enum(names) => format!("one of {}", names[1..].join(", ")),
            Self::List { .. } => "an array".into(),
            Self::Map { .. } | Self::Message(_) => "an object".into(),
        }
    }

    fn check(&self, value: &Value, path: &str) -> Answer<()> {
        let in_range = |holds: bool| require(holds, path, format!("expected {}", self.noun()));
        let at_most = |size: usize, most: &usize| require(size <= *most, path, format!("is longer than {most}"));
        match self {
            Self::Bool | Self::Enum(_) => Ok(()),
            Self::Int(range) => in_range(integer(value).is_some_and(|number| range.contains(&number))),
            Self::IntAmong(numbers) => in_range(integer(value).is_some_and(|number| numbers.contains(&number))),
            Self::Double(range) => in_range(value.as_f64().is_some_and(|number| range.contains(&number))),
            Self::Seconds(range) => in_range(value.seconds().is_none_or(|seconds| range.contains(&seconds))),
            Self::Text { longest, pattern } => {
                at_most(value.text().chars().count(), longest)?;
                let Some(pattern) = pattern else { return Ok(()) };
                require(pattern.is_match(value.text()), path, format!("does not match /{pattern}/"))
            }
            Self::List { item, most } => {
                at_most(value.list().len(), most)?;
                let mut items = value.list().iter().enumerate();
                items.try_for_each(|(index, value)| item.check(value, &format!("{path}[{index}]")))
            }
            Self::Map { key, value: entry, most } => {
                at_most(value.as_object().map_or(0, Map::len), most)?;
                value.as_object().into_iter().flatten().try_for_each(|(name, value)| {
                    key.check(&json!(name), &format!("{path}.key"))?;
                    entry.check(value, &format!("{path}[{name}]"))
                })
            }
            Self::Message(_) if value.is_null() => Ok(()),
            Self::Message(fields) => {
                let oneof: Vec<_> = fields.iter().filter(|field| field.exclusive).collect();
                let set = oneof.iter().filter(|field| value.get(field.name).is_some()).count();
                let fewest = usize::from(oneof.iter().any(|field| field.required));
                let names: Vec<_> = oneof.iter().map(|field| field.name).collect();
                require((fewest..=1).contains(&set), path, format!("set one of {}", names.join(", ")))?;
                fields.iter().try_for_each(|field| field.check(value, path))
            }
        }
    }
}

impl Field {
    fn check(&self, message: &Value, parent: &str) -> Answer<()> {
        let path = format!("{parent}.{}", self.name);
        match message.get(self.name) {
            Some(value) => self.kind.check(value, &path),
            None if self.exclusive => Ok(()),
            None if self.required => Err(Status::invalid(&path, "is required")),
            None => self.kind.check(&self.kind.default(), &path),
        }
    }
}

fn body(request: &Request) -> Answer {
    if request.body.is_empty() {
        return Ok(json!({}));
    }
    request.json().map(Value::Object).map_err(|cause| Code::InvalidArgument.because(cause))
}

fn integer(raw: &Value) -> Option<i64> {
    raw.as_i64().or_else(|| raw.text().parse().ok())
}

fn copy_path(from: &Value, to: &mut Value, path: &str) {
    match path.split_once('.') {
        Some((name, _)) if from[name].is_null() && to.get(name).is_none() => {}
        Some((name, rest)) => {
            if to[name].is_null() {
                to[name] = json!({});
            }
            copy_path(&from[name], &mut to[name], rest);
        }
        None if from[path].is_null() => *to = without(to.take(), path),
        None => to[path] = from[path].clone(),
    }
}
