//! The one table. Its cursor and marks follow resources, never positions, and it draws only the rows in view.

mod draw;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use draw::Line;
use indexmap::IndexSet;
use ratatui::layout::{Position, Rect};

use super::Filter;
use crate::clouds::Rows;
use crate::fleet::{Silences, Sort, Topic};
use crate::model::Row;
use crate::ui::command::Motion;

pub struct Table {
    pub topic: Topic,
    pub filter: Filter,
    pub sort: Sort,
    /// Each with the widest text seen, so that scrolling never makes one narrower.
    columns: Vec<(&'static str, u16)>,
    sources: (Vec<Rows>, usize),
    by_name: Rows,
    sorted: Rows,
    pub shown: Rows,
    cursor: usize,
    top: usize,
    /// Until the list is whole or a key is pressed, the cursor stays at the top.
    pub anchored: bool,
    marks: IndexSet<Marked>,
    /// The rows of the last frame, so that a key formats only those that it brings into view.
    in_view: Vec<Line>,
    body: Rect,
    header: bool,
}

struct Marked(Arc<Row>);

impl PartialEq for Marked {
    fn eq(&self, other: &Self) -> bool {
        self.0.key() == other.0.key()
    }
}

impl Eq for Marked {}

impl Hash for Marked {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

impl Table {
    pub fn new(topic: Topic, columns: Vec<&'static str>) -> Self {
        Self {
            topic,
            filter: Filter::default(),
            sort: Sort::BY_NAME,
            columns: columns.into_iter().map(|key| (key, 0)).collect(),
            sources: Default::default(),
            by_name: Rows::default(),
            sorted: Rows::default(),
            shown: Rows::default(),
            cursor: 0,
            top: 0,
            anchored: false,
            marks: IndexSet::new(),
            in_view: Vec::new(),
            body: Rect::ZERO,
            header: true,
        }
    }

    pub fn total(&self) -> usize {
        self.by_name.len()
    }

    pub fn column_keys(&self) -> impl Iterator<Item = &'static str> {
        self.columns.iter().map(|(key, _)| *key)
    }

    /// Takes the lists as they are now. It costs nothing unless one of them has changed.
    pub fn sync(&mut self, lists: Vec<Rows>, silences: &Silences) {
        let (known, silenced) = &self.sources;
        if *silenced != silences.len() || !known.iter().map(Arc::as_ptr).eq(lists.iter().map(Arc::as_ptr)) {
            self.by_name = self.topic.gather(lists.iter(), silences);
            self.sources = (lists, silences.len());
            if !self.marks.is_empty() {
                let current = self.by_name.iter().map(|row| Marked(row.clone()));
                self.marks = current.filter(|row| self.marks.contains(row)).collect();
            }
            self.sorted = self.sort.apply(&self.by_name);
            self.filter.settle(self.topic, &self.by_name);
            self.refilter();
            self.measure_sample();
        }
        self.settle();
    }

    /// Catches up with the filter's text. A burst of keys so costs one pass.
    pub fn settle(&mut self) {
        if self.filter.settle(self.topic, &self.by_name) {
            self.refilter();
        }
    }

    pub fn sort_by(&mut self, key: &'static str) {
        self.sort = Sort { key, descending: self.sort == Sort { key, descending: false } };
        self.sorted = self.sort.apply(&self.by_name);
        self.refilter();
    }

    fn refilter(&mut self) {
        let selected = self.selected().filter(|_| self.anchored).cloned();
        self.shown = self.filter.query.apply(&self.sorted);
        let found = selected.as_ref().and_then(|selected| {
            let same = |row: &Arc<Row>| row.id == selected.id && row.key() == selected.key();
            self.shown
                .get(self.cursor)
                .filter(|row| same(row))
                .map(|_| self.cursor)
                .or_else(|| self.shown.iter().position(same))
        });
        let lost_to_filter = selected.is_none_or(|row| !self.filter.query.matches(&row));
        let cursor =
            found.unwrap_or(if lost_to_filter { 0 } else { self.cursor.min(self.shown.len().saturating_sub(1)) });
        (self.top, self.cursor) = ((self.top + cursor).saturating_sub(self.cursor), cursor);
    }

    pub fn selected(&self) -> Option<&Arc<Row>> {
        self.shown.get(self.cursor)
    }

    pub fn step(&mut self, motion: Motion) {
        (self.cursor, self.anchored) = (motion.from(self.cursor, self.shown.len(), self.body.height.into()), true);
    }

    /// Says whether the click was on this table.
    pub fn click(&mut self, at: Position) -> bool {
        if self.body.contains(at) {
            self.cursor = (self.top + usize::from(at.y - self.body.y)).min(self.shown.len().saturating_sub(1));
            self.anchored = true;
        }
        self.body.contains(at)
    }

    pub fn toggle_mark(&mut self) {
        if let Some(row) = self.selected().cloned()
            && !self.marks.shift_remove(&Marked(row.clone()))
        {
            self.marks.insert(Marked(row));
        }
    }

    pub fn mark_all(&mut self) {
        self.marks.extend(self.shown.iter().cloned().map(Marked));
    }

    pub fn clear_marks(&mut self) {
        self.marks.clear();
    }

    pub fn marked(&self) -> impl ExactSizeIterator<Item = &Arc<Row>> {
        self.marks.iter().map(|marked| &marked.0)
    }
}
