//! A pool's Kubernetes labels and taints. Both can be removed only by an id that the pool itself does not show.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::wire::{error, no_route, wrong_method};
use crate::sim::{Answer, Reply, Request, World};

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub key: String,
    pub value: String,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Taint {
    pub key: String,
    #[serde(default)]
    pub value: String,
    pub effect: Effect,
}

#[derive(Deserialize, Serialize, PartialEq)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

pub trait Mark: DeserializeOwned + Serialize {
    const NOUN: &str;

    fn key(&self) -> &str;

    /// Whether a pool can hold only one of the two.
    fn collides_with(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Mark for Label {
    const NOUN: &str = "label";

    fn key(&self) -> &str {
        &self.key
    }
}

impl Mark for Taint {
    const NOUN: &str = "taint";

    fn key(&self) -> &str {
        &self.key
    }

    fn collides_with(&self, other: &Self) -> bool {
        self.key == other.key && self.effect == other.effect
    }
}

pub struct Marks<M>(Vec<Entry<M>>);

#[derive(Serialize)]
struct Entry<M> {
    id: String,
    #[serde(flatten)]
    mark: M,
}

impl<M: Mark> Marks<M> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn iter(&self) -> impl Iterator<Item = &M> {
        self.0.iter().map(|entry| &entry.mark)
    }

    /// Adds and updates, and never removes.
    pub fn merge(&mut self, marks: impl IntoIterator<Item = M>, world: &mut World) {
        for mark in marks {
            match self.0.iter_mut().find(|entry| entry.mark.collides_with(&mark)) {
                Some(entry) => entry.mark = mark,
                None => self.0.push(Entry { id: world.uuid(), mark }),
            }
        }
    }

    pub fn route(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        let noun = M::NOUN;
        match (request.method.as_str(), path) {
            ("GET", []) => Ok(Reply::json(200, json!({format!("{noun}s"): self.0}))),
            ("POST", []) => {
                let mark = request.json().map_err(|cause| error(422, format!("Invalid {noun}: {cause}")))?;
                Ok(Reply::json(201, json!({noun: self.add(mark, world)?})))
            }
            ("DELETE", [id]) => {
                let index = self.0.iter().position(|entry| entry.id == *id);
                self.0.remove(index.ok_or_else(|| error(404, format!("Invalid {noun} ID")))?);
                Ok(Reply::empty(204))
            }
            (_, [] | [_]) => Err(wrong_method()),
            _ => Err(no_route()),
        }
    }

    fn add(&mut self, mark: M, world: &mut World) -> Answer<Value> {
        if mark.key().is_empty() {
            return Err(error(422, format!("A {} needs a key.", M::NOUN)));
        }
        if self.iter().any(|other| other.collides_with(&mark)) {
            return Err(error(422, format!("The {} `{}` already exists on this node pool.", M::NOUN, mark.key())));
        }
        Ok(json!(self.0.push_mut(Entry { id: world.uuid(), mark })))
    }
}
