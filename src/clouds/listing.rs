//! One list of one kind in one scope, kept from poll to poll. A kind adds to it; it works out what changed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use compact_str::CompactString;

use crate::http::Items;
use crate::model::text::count;
use crate::model::{Cause, Fault, Origin, Resource, Row};

/// Sorted by name. A row that has not changed is the same `Arc` as before.
pub type Rows = Arc<[Arc<Row>]>;

type Viewer = Box<dyn Fn(Rows) + Send + Sync>;

pub struct Listing {
    origin: Arc<Origin>,
    /// The caller wants only what has this name, id or import id. A kind may have the cloud narrow the list to those.
    pub wanted: Option<String>,
    /// Left by a kind that can poll for changes, to say where it got to. `None` asks it for everything.
    pub mark: Option<String>,
    entries: HashMap<CompactString, Entry>,
    poll: Poll,
    polls_done: u32,
    sorted: Rows,
    unsorted: Vec<Arc<Row>>,
    /// The addresses of the rows in `sorted` and `unsorted` that were replaced or removed.
    outdated: HashSet<usize>,
    viewer: Option<Viewer>,
    next_showing: Instant,
}

struct Entry {
    row: Arc<Row>,
    seen_in: u32,
}

#[derive(Default)]
struct Poll {
    number: u32,
    keeps_unseen: bool,
    unread: usize,
    lack: Option<Fault>,
}

impl Listing {
    pub fn new(origin: Origin) -> Self {
        Self {
            origin: Arc::new(origin),
            wanted: None,
            mark: None,
            entries: HashMap::new(),
            poll: Poll::default(),
            polls_done: 0,
            sorted: Rows::default(),
            unsorted: Vec::new(),
            outdated: HashSet::new(),
            viewer: None,
            next_showing: Instant::now(),
        }
    }

    pub fn scope(&self) -> String {
        self.origin.scope.clone()
    }

    /// How many rows it holds, from earlier polls and this one.
    pub fn known(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, id: &str) -> Option<&Resource> {
        self.entries.get(id).map(|entry| &entry.row.resource)
    }

    /// Adds a page, and counts its items that could not be read.
    pub fn add<T>(&mut self, page: Items<T>, resource: impl FnMut(&T) -> Resource) {
        self.skipped(page.unread);
        self.extend(page.read.iter().map(resource));
    }

    pub fn extend(&mut self, resources: impl IntoIterator<Item = Resource>) {
        resources.into_iter().for_each(|resource| self.put(resource));
        if self.viewer.is_some() && !self.unsorted.is_empty() && Instant::now() >= self.next_showing {
            let began = Instant::now();
            let rows = self.rows();
            // Showing a long list takes a while, so it is done less often.
            self.next_showing = Instant::now() + (began.elapsed() * 20).max(Duration::from_millis(40));
            if let Some(show) = &self.viewer {
                show(rows);
            }
        }
    }

    fn put(&mut self, resource: Resource) {
        let old = self.entries.get_mut(&resource.id);
        let old = match old {
            Some(entry) if entry.row.resource == resource => {
                entry.seen_in = self.poll.number;
                return;
            }
            other => other.map(|entry| entry.row.clone()),
        };
        let mut row = Row::new(self.origin.clone(), resource);
        if self.polls_done > 0 {
            let keys = ["name", "status"].iter().chain(self.origin.kind.columns).copied();
            let differ = keys.filter(|key| old.as_ref().is_none_or(|old| old.cell(key) != row.cell(key)));
            row.changed = Some(Box::new((Instant::now(), differ.collect())));
        }
        self.outdated.extend(old.map(|old| Arc::as_ptr(&old).addr()));
        let row = Arc::new(row);
        self.unsorted.push(row.clone());
        self.entries.insert(row.id.clone(), Entry { row, seen_in: self.poll.number });
    }

    /// On the cloud's word that it is gone.
    pub fn remove(&mut self, id: &str) {
        self.outdated.extend(self.entries.remove(id).map(|entry| Arc::as_ptr(&entry.row).addr()));
    }

    /// Whether the rows that this poll does not add stay: it asked only for changes, or may have missed some.
    pub fn keep_unseen(&mut self, keep: bool) {
        self.poll.keeps_unseen = keep;
    }

    pub fn skipped(&mut self, items: usize) {
        self.poll.unread += items;
    }

    /// The list goes on, but is known to lack something.
    pub fn lacks(&mut self, fault: Fault) {
        self.poll.lack = Some(fault);
    }

    /// `viewer` gets the rows so far, while pages arrive.
    pub fn show_to(&mut self, viewer: impl Fn(Rows) + Send + Sync + 'static) {
        self.viewer = Some(Box::new(viewer));
    }

    pub(super) fn begin(&mut self) {
        self.poll = Poll { number: self.poll.number + 1, ..Poll::default() };
    }

    /// After a poll that went to its end. Gives what the list lacks all the same.
    pub(super) fn finish(&mut self) -> Option<Fault> {
        self.polls_done += 1;
        if !self.poll.keeps_unseen {
            let unseen = self.entries.extract_if(|_, entry| entry.seen_in != self.poll.number);
            self.outdated.extend(unseen.map(|(_, entry)| Arc::as_ptr(&entry.row).addr()));
        }
        let unread = Fault::new(Cause::Garbled, format!("{} could not be read", count(self.poll.unread, "item")));
        self.poll.lack.take().or((self.poll.unread > 0).then_some(unread))
    }

    pub fn rows(&mut self) -> Rows {
        if !self.unsorted.is_empty() || !self.outdated.is_empty() {
            let all = self.sorted.iter().cloned().chain(self.unsorted.drain(..));
            let mut rows: Vec<_> = all.filter(|row| !self.outdated.contains(&Arc::as_ptr(row).addr())).collect();
            // A stable sort finds the run that is in order already, so a few changes cost one pass.
            rows.sort_by(|a, b| a.by_name(b));
            self.outdated.clear();
            self.sorted = rows.into();
        }
        self.sorted.clone()
    }
}
