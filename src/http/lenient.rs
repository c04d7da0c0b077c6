//! For `#[serde(default, deserialize_with = "...")]` on the fields that clouds spell in more than one way.

use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;

/// Null counts as absent.
pub fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(json: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(json)?.unwrap_or_default())
}

/// A number, or one in a string.
pub fn number<'de, D: Deserializer<'de>, T: std::str::FromStr + Default>(json: D) -> Result<T, D::Error> {
    match Value::deserialize(json)? {
        Value::Null => Ok(T::default()),
        Value::String(text) if text.is_empty() => Ok(T::default()),
        Value::String(text) => text.parse().map_err(|_| Error::custom("expected a number")),
        other => other.to_string().parse().map_err(|_| Error::custom("expected a number")),
    }
}

/// RFC 3339, the same with no zone (UTC), or Unix seconds. Anything else is no time.
pub fn time<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(match Value::deserialize(json)? {
        Value::String(text) => {
            text.parse().ok().or_else(|| jiff::tz::Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
        }
        other => other.as_i64().and_then(|seconds| Timestamp::from_second(seconds).ok()),
    })
}
