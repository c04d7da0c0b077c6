//! The resources of one kind in one zone or region, oldest first.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::id::Id;
use super::refusal;
use super::wire::object;
use crate::sim::Answer;
use crate::sim::json::assign;

/// What every resource has.
pub struct Meta {
    pub id: Id,
    pub project: Id,
    pub name: String,
    pub tags: Vec<String>,
    pub created: Timestamp,
    pub modified: Timestamp,
}

/// The body of a PATCH where nothing else can change.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rename {
    pub name: Option<String>,
    pub tags: Option<Vec<String>>,
}

impl Meta {
    pub fn new(id: Id, project: Id, name: String, tags: Option<Vec<String>>, now: Timestamp) -> Self {
        Self { id, project, name, tags: tags.unwrap_or_default(), created: now, modified: now }
    }

    pub fn patch(&mut self, name: Option<String>, tags: Option<Vec<String>>, now: Timestamp) {
        assign(&mut self.name, name);
        assign(&mut self.tags, tags);
        self.modified = now;
    }

    /// How another resource names this one.
    pub fn summary(&self) -> impl Serialize {
        object! { id: self.id, name: &self.name }
    }
}

pub trait Resource {
    fn meta(&self) -> &Meta;
}

macro_rules! resource {
    ($type:ty) => {
        impl $crate::sim::scaleway::table::Resource for $type {
            fn meta(&self) -> &Meta {
                &self.meta
            }
        }
    };
}
pub(super) use resource;

pub struct Table<T> {
    /// The `resource` of a 404.
    pub kind: &'static str,
    pub rows: IndexMap<Id, T>,
    per_project: HashMap<Id, usize>,
}

impl<T: Resource> Table<T> {
    pub fn new(kind: &'static str) -> Self {
        Self { kind, rows: IndexMap::new(), per_project: HashMap::new() }
    }

    pub fn insert(&mut self, row: T) -> Id {
        let Meta { id, project, .. } = *row.meta();
        *self.per_project.entry(project).or_default() += 1;
        self.rows.insert(id, row);
        id
    }

    pub fn remove(&mut self, id: Id) -> Option<T> {
        let row = self.rows.shift_remove(&id)?;
        *self.per_project.entry(row.meta().project).or_default() -= 1;
        Some(row)
    }

    pub fn get(&self, id: Id) -> Answer<&T> {
        self.rows.get(&id).ok_or_else(|| refusal::not_found(self.kind, id))
    }

    /// The id in a path, if it names a row.
    pub fn find(&self, text: &str) -> Answer<Id> {
        text.parse()
            .ok()
            .filter(|id: &Id| self.rows.contains_key(id))
            .ok_or_else(|| refusal::not_found(self.kind, text))
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.rows.values()
    }

    pub fn count_in(&self, project: Id) -> usize {
        self.per_project.get(&project).copied().unwrap_or(0)
    }
}

impl<T> Index<Id> for Table<T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.rows[&id]
    }
}

impl<T> IndexMut<Id> for Table<T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.rows[&id]
    }
}
