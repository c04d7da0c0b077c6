//! A reply, and reading it so that one odd item costs only itself.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use bytes::Bytes;
use jiff::Timestamp;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::model::{Cause, Fault, Result};

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// A header that holds an HTTP date, such as `date`.
    pub fn time(&self, name: &str) -> Option<Timestamp> {
        jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(self.header(name)?).ok()
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
        let seconds = self.header("retry-after")?.trim().parse().ok().map(Duration::from_secs);
        seconds.or_else(|| Timestamp::now().duration_until(self.time("retry-after")?).try_into().ok())
    }

    /// As a captive portal or a proxy's sign-in sends, with a status that claims success.
    pub(super) fn is_web_page(&self) -> bool {
        self.is_html() && self.body.trim_ascii_start().starts_with(b"<")
    }

    fn is_html(&self) -> bool {
        self.header("content-type").is_some_and(|kind| kind.contains("html"))
    }

    pub fn status_line(&self) -> String {
        let reason = StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason());
        format!("{} {}", self.status, reason.unwrap_or("")).trim_end().into()
    }

    /// The fault that the status alone implies, with the cloud's own words if it gave any.
    pub fn fault(&self, words: &str) -> Fault {
        let cause = match self.status {
            401 => Cause::Unauthorized,
            403 => Cause::Forbidden,
            // A proxy's or a wrong endpoint's page does not say that a resource is gone.
            404 | 410 if self.is_html() => Cause::Refused,
            404 | 410 => Cause::Gone,
            407 => Cause::Proxy,
            429 => Cause::Throttled,
            500.. => Cause::Server,
            _ => Cause::Refused,
        };
        match words.split_whitespace().collect::<Vec<_>>().join(" ") {
            words if words.is_empty() => Fault::new(cause, self.status_line()),
            words => Fault::new(cause, format!("{words:.600} ({})", self.status)),
        }
    }

    /// For error bodies, which may be anything: null unless it is JSON.
    pub fn value(&self) -> Value {
        self.json().unwrap_or_default()
    }

    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        self.at(&[])
    }

    /// What lies under these keys.
    pub fn at<'a, T: Deserialize<'a>>(&'a self, keys: &[&str]) -> Result<T> {
        self.maybe_at(keys)?.ok_or_else(|| garbled(format!("it lacks {}", keys.join("."))))
    }

    pub fn maybe_at<'a, T: Deserialize<'a>>(&'a self, keys: &[&str]) -> Result<Option<T>> {
        let text = std::str::from_utf8(&self.body).map_err(garbled)?;
        Under(keys, PhantomData).deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(undecodable)
    }

    /// The list under these keys. Reading item by item takes a second pass, which only a list with an odd one needs.
    pub fn items<'a, T: Deserialize<'a>>(&'a self, keys: &[&str]) -> Result<Items<T>> {
        self.at(keys).map(|read| Items { read, unread: 0 }).or_else(|_| self.at(keys))
    }

    /// What lies under these keys, both typed and as the cloud sent it.
    pub fn both<T: for<'a> Deserialize<'a>>(&self, keys: &[&str]) -> Result<(T, Value)> {
        Ok((self.at(keys)?, self.at(keys)?))
    }
}

fn garbled(why: impl fmt::Display) -> Fault {
    Fault::new(Cause::Garbled, format!("the reply cannot be read: {why}"))
}

/// serde quotes a value of the wrong type, which may be a secret.
fn undecodable(error: serde_json::Error) -> Fault {
    let text = error.to_string();
    garbled(text.rsplit_once(", expected ").map_or(text.clone(), |(_, wanted)| format!("expected {wanted}")))
}

struct Under<'k, T>(&'k [&'k str], PhantomData<T>);

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for Under<'_, T> {
    type Value = Option<T>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Option<T>, D::Error> {
        if self.0.is_empty() { Option::deserialize(json) } else { json.deserialize_map(self) }
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Under<'_, T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Option<T>, A::Error> {
        let mut found = None;
        while let Some(key) = entries.next_key::<String>()? {
            if key == self.0[0] {
                found = entries.next_value_seed(Under(&self.0[1..], PhantomData))?;
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }
}

/// A JSON array, less the items that could not be read.
#[derive(Clone, Debug)]
pub struct Items<T> {
    pub read: Vec<T>,
    pub unread: usize,
}

impl<T> Items<T> {
    /// How many the cloud sent.
    pub fn sent(&self) -> usize {
        self.read.len() + self.unread
    }

    pub fn append(&mut self, page: Self) {
        self.read.extend(page.read);
        self.unread += page.unread;
    }
}

impl<T> Default for Items<T> {
    fn default() -> Self {
        Self { read: Vec::new(), unread: 0 }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Items<T> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let sent = Option::<Vec<&RawValue>>::deserialize(json)?.unwrap_or_default();
        let read: Vec<T> = sent.iter().filter_map(|item| serde_json::from_str(item.get()).ok()).collect();
        Ok(Self { unread: sent.len() - read.len(), read })
    }
}
