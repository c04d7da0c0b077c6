//! A resource as it was just read, in full.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::{Health, Resource, Row};

#[derive(Debug, Default)]
pub struct Description {
    pub resource: Resource,
    /// Pulumi's outputs that are not also Args, and whatever else is worth reading, as an object.
    pub outputs: Value,
    /// The cloud's own JSON.
    pub raw: Value,
    pub links: Vec<Link>,
    pub scaling: Option<Scaling>,
}

/// A description, placed in its account and with its secrets masked everywhere but in `args`.
#[derive(Debug)]
pub struct Snapshot {
    pub row: Arc<Row>,
    pub import_id: String,
    pub args: Value,
    pub outputs: Value,
    pub raw: Value,
    pub links: Vec<Link>,
    pub scaling: Option<Scaling>,
}

impl Snapshot {
    /// `None` while it is on its way; then whether it arrived well.
    pub fn settled(&self) -> Option<bool> {
        match self.row.health {
            Health::Busy => None,
            health => Some(health != Health::Error),
        }
    }
}

/// Relatives in the same account: the rows of `kind` whose `key` is one of `values`.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub title: String,
    pub kind: &'static str,
    pub key: &'static str,
    pub values: Vec<String>,
}

impl Link {
    /// A link with no ids is not shown.
    pub fn to(title: impl ToString, kind: &'static str, ids: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { title: title.to_string(), kind, key: "id", values: ids.into_iter().map(|id| id.to_string()).collect() }
    }

    pub fn by(title: impl ToString, kind: &'static str, key: &'static str, value: &str) -> Self {
        Self { key, ..Self::to(title, kind, [value]) }
    }
}

/// A pool or group. It is settled when its resource's health is no longer `Busy`.
#[derive(Clone, Debug, Default)]
pub struct Scaling {
    pub wanted: u32,
    pub ready: u32,
    /// The autoscaler's least and most, when it is on.
    pub bounds: Option<(u32, u32)>,
    /// What is going on, or why nothing is.
    pub headline: String,
    pub members: Vec<Member>,
    /// The cloud's own log, where it keeps one.
    pub log: Vec<Event>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub id: String,
    pub name: String,
    pub status: String,
    pub health: Health,
    /// When it entered this state, where the cloud says.
    pub since: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub at: Timestamp,
    pub text: String,
}
