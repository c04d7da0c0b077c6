//! A request and a reply, as a simulated cloud sees them.

use axum::http::{HeaderMap, request::Parts};
use bytes::Bytes;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Both sides go on the wire. A refusal is the error, so that `?` ends the call with it.
pub type Answer<T = Reply> = Result<T, Reply>;

pub struct Request {
    pub method: String,
    pub body: Bytes,
    segments: Vec<String>,
    query: Vec<(String, String)>,
    headers: HeaderMap,
}

impl Request {
    pub fn new(head: Parts, body: Bytes) -> Self {
        let segments = head.uri.path().split('/').filter(|segment| !segment.is_empty());
        Self {
            method: head.method.to_string(),
            body,
            segments: segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned()).collect(),
            query: form_urlencoded::parse(head.uri.query().unwrap_or("").as_bytes()).into_owned().collect(),
            headers: head.headers,
        }
    }

    /// The decoded segments, to be routed with slice patterns.
    pub fn path(&self) -> Vec<&str> {
        self.segments.iter().map(String::as_str).collect()
    }

    pub fn query(&self, key: &str) -> Option<&str> {
        self.query_pairs().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    pub fn query_pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.query.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn drop_header(&mut self, name: &str) {
        self.headers.remove(name);
    }

    pub fn bearer(&self) -> Option<&str> {
        self.header("authorization")?.strip_prefix("Bearer ")
    }

    /// The body, or a text that names the field at fault.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(&self.body))
            .map_err(|error| error.to_string())
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Bytes,
    /// For a call that blocks until its work is done.
    pub held_until: Option<Timestamp>,
}

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Bytes::new(), held_until: None }
    }

    pub fn json(status: u16, body: impl Serialize) -> Self {
        Self::typed(status, "application/json", serde_json::to_vec(&body).expect("every key is a string"))
    }

    pub fn typed(status: u16, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.header("content-type", content_type)
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }
}
