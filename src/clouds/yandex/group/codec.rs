//! Turns Args into protobuf's JSON and back, by one description of how the two correspond.

use serde_json::Map;

use crate::clouds::prelude::*;
use crate::clouds::yandex::machine::GB;

/// A dotted path in the Args, the one on the wire, and how the value differs. An empty path is the holder itself.
pub type Rule = (&'static str, &'static str, Codec);

pub enum Codec {
    /// The same on both sides.
    Same,
    /// The same, and required in the Args: the wire leaves out an empty one.
    Text,
    /// An int64, which travels as a string.
    Int,
    /// Bytes on the wire.
    Gigabytes,
    /// `"60s"` on the wire.
    Seconds,
    /// An enum that the Args spell in lower case.
    Lowercase,
    /// A map that is a list of `{key, value}` on the wire.
    Pairs,
    /// A flag that is a message's presence on the wire. The message starts with these fields.
    Presence(&'static [(&'static str, &'static str)]),
    /// A list of one that is a plain message on the wire.
    Single(&'static Codec),
    List(&'static Codec),
    /// A list whose order means nothing.
    Set(&'static Codec),
    Object(&'static [Rule]),
}

impl Codec {
    /// Null where the wire has nothing.
    pub fn read(&self, wire: &Value) -> Value {
        match self {
            Self::Text => json!(wire.as_str().unwrap_or_default()),
            Self::Int => json!(number(wire) as u64),
            Self::Presence(_) => json!(!wire.is_null()),
            _ if wire.is_null() => Value::Null,
            Self::Same => wire.clone(),
            Self::Gigabytes => json!(number(wire) / GB),
            Self::Seconds => json!(Some(number(wire).ceil() as u64).filter(|seconds| *seconds > 0)),
            Self::Lowercase => json!(wire.as_str().map(str::to_lowercase)),
            Self::Pairs => {
                let entry = |pair: &Value| Some((pair["key"].as_str()?.to_owned(), Self::Text.read(&pair["value"])));
                entries(wire).iter().filter_map(entry).collect()
            }
            Self::Single(codec) => json!([codec.read(wire)]),
            Self::List(codec) | Self::Set(codec) => entries(wire).iter().map(|entry| codec.read(entry)).collect(),
            Self::Object(rules) => rules.iter().fold(json!({}), |mut args, (in_args, on_wire, codec)| {
                put(&mut args, in_args, codec.read(at(wire, on_wire)));
                args
            }),
        }
    }

    /// `wire`, which reads as `base`, changed to read as `wanted`. What the Args do not cover, or do not change,
    /// stays as it is. Null stands for a zero value, which is left out.
    pub fn write(&self, base: &Value, wanted: &Value, wire: &Value) -> Value {
        match self {
            Self::Presence(fields) if *wanted == true => {
                let mut message = Map::from_iter(fields.iter().map(|(key, value)| (key.to_string(), json!(value))));
                message.extend(wire.as_object().cloned().unwrap_or_default());
                message.into()
            }
            Self::Presence(_) => Value::Null,
            _ if base == wanted => wire.clone(),
            Self::Object(_) if wanted.is_null() => Value::Null,
            Self::Object(rules) => {
                let mut message = wire.clone();
                for (in_args, on_wire, codec) in *rules {
                    let old = at(&message, on_wire);
                    let new = codec.write(at(base, in_args), at(wanted, in_args), old);
                    if new != *old {
                        put(&mut message, on_wire, new);
                    }
                }
                if message.is_null() { json!({}) } else { message }
            }
            _ if is_zero(wanted) => Value::Null,
            Self::Same | Self::Text => wanted.clone(),
            Self::Int => json!(wanted.to_string()),
            Self::Gigabytes => json!((number(wanted) * GB).round().to_string()),
            Self::Seconds => json!(format!("{wanted}s")),
            Self::Lowercase => json!(wanted.as_str().map(str::to_uppercase)),
            Self::Pairs => wanted
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, value)| json!({"key": key, "value": value}))
                .collect(),
            Self::Single(codec) => codec.write(&base[0], &wanted[0], wire),
            Self::Set(_) if same_entries(entries(base), entries(wanted)) => wire.clone(),
            Self::List(codec) | Self::Set(codec) => {
                let write = |(entry, origin): (&Value, Option<usize>)| match origin {
                    Some(index) => codec.write(&base[index], entry, &wire[index]),
                    None => codec.write(&Value::Null, entry, &Value::Null),
                };
                entries(wanted).iter().zip(origins(entries(base), entries(wanted))).map(write).collect()
            }
        }
    }
}

/// For each wanted entry, the old one that it continues: the same one, or else the one that it is most like.
/// So what the Args do not cover follows its entry when another is added or removed before it.
fn origins(base: &[Value], wanted: &[Value]) -> Vec<Option<usize>> {
    let likeness = |old: &Value, new: &Value| match new.as_object() {
        _ if old == new => usize::MAX,
        fields => fields.into_iter().flatten().filter(|(key, value)| !is_zero(value) && old[key] == **value).count(),
    };
    let every_pair = (0..wanted.len()).flat_map(|new| (0..base.len()).map(move |old| (new, old)));
    let mut pairs: Vec<_> = every_pair.map(|(new, old)| (likeness(&base[old], &wanted[new]), new, old)).collect();
    pairs.sort_by_key(|(likeness, new, old)| (std::cmp::Reverse(*likeness), new.abs_diff(*old)));
    let mut origins = vec![None; wanted.len()];
    for (_, new, old) in pairs.into_iter().filter(|(likeness, ..)| *likeness > 0) {
        if origins[new].is_none() && !origins.contains(&Some(old)) {
            origins[new] = Some(old);
        }
    }
    origins
}

fn same_entries(a: &[Value], b: &[Value]) -> bool {
    a.iter().all(|entry| b.contains(entry)) && b.iter().all(|entry| a.contains(entry))
}

fn entries(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Of a number, an int64 or a duration. Absent is 0.
fn number(value: &Value) -> f64 {
    value.as_f64().or_else(|| value.as_str()?.trim_end_matches('s').parse().ok()).unwrap_or_default()
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
    }
}

fn at<'a>(root: &'a Value, path: &str) -> &'a Value {
    path.split_terminator('.').fold(root, |value, key| &value[key])
}

/// Null takes the value out, and with it each message on the way that it leaves empty.
fn put(root: &mut Value, path: &str, value: Value) {
    if path.is_empty() {
        if !value.is_null() {
            *root = value;
        }
        return;
    }
    let (key, rest) = path.split_once('.').unwrap_or((path, ""));
    let mut fields = if let Value::Object(fields) = root.take() { fields } else { Map::new() };
    let inner = fields.entry(key).or_insert(Value::Null);
    let removes = value.is_null();
    put(inner, rest, value);
    if removes && (rest.is_empty() || is_zero(inner)) {
        fields.shift_remove(key);
    }
    *root = fields.into();
}
