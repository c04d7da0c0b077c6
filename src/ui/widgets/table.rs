//! The one table. Its cursor and marks follow resources, never positions, and it draws only the rows in view.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use compact_str::{CompactString, ToCompactString, format_compact};
use indexmap::IndexSet;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::{Canvas, Filter, line_of, styled};
use crate::clouds::Rows;
use crate::fleet::{Silences, Sort, Topic};
use crate::model::{Cell, Health, Row};
use crate::ui::command::Motion;

const MARKED_FOR: Duration = Duration::from_secs(3);
/// The rows that are measured before they are seen.
const SAMPLE: usize = 200;
const GUTTER: u16 = 4;
const GAP: u16 = 2;
/// A text column is cut down to this before it is dropped.
const NARROWEST: u16 = 12;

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
            self.read_rows(0, SAMPLE);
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

    /// The cells of these rows, row after row, each with its text. The columns grow to fit them.
    fn read_rows(&mut self, from: usize, rows: usize) -> Vec<(Cell, CompactString)> {
        let mut cells = Vec::with_capacity(rows * self.columns.len());
        for row in self.shown.iter().skip(from).take(rows) {
            for (key, width) in &mut self.columns {
                let cell = if self.header { row.cell(key) } else { row.cell(key).labelled(key) };
                let text = cell_text(&cell);
                *width = (*width).max(text.width().min(100) as u16);
                cells.push((cell, text));
            }
        }
        cells
    }

    /// The columns that fit, the most useful first. One that is empty in every row seen takes no room.
    fn layout(&self, width: u16) -> Vec<(usize, &'static str, Rect)> {
        let wanted = |(key, seen): (&str, u16)| {
            if self.header { seen.max(key.len() as u16 + u16::from(key == self.sort.key)) } else { seen }
        };
        let (mut x, mut placed) = (GUTTER, Vec::new());
        for (at, column @ (key, _)) in self.columns.iter().copied().enumerate().filter(|(_, (_, seen))| *seen > 0) {
            let room = width.saturating_sub(x);
            let most = if placed.is_empty() { (width * 2 / 5).max(NARROWEST) } else { u16::MAX };
            let most = if matches!(key, "reason" | "result" | "name") { most } else { most.min(40) };
            let is_text =
                matches!(self.shown.get(self.top).map(|row| row.cell(key)), Some(Cell::Text(_) | Cell::Empty));
            if wanted(column).min(most) > room && !placed.is_empty() && !(is_text && room >= NARROWEST) {
                break;
            }
            let width = wanted(column).min(most).min(room);
            placed.push((at, key, Rect::new(x, 0, width, 1)));
            x += width + GAP;
        }
        placed
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, header: bool, focused: bool) {
        self.body = if header { Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area } } else { area };
        let height = usize::from(self.body.height);
        self.top = self.top.min(self.shown.len().saturating_sub(height)).min(self.cursor);
        self.top = self.top.max((self.cursor + 1).saturating_sub(height.max(1)));
        if std::mem::replace(&mut self.header, header) != header {
            self.columns.iter_mut().for_each(|(_, width)| *width = 0);
            self.read_rows(0, SAMPLE);
        }
        let cells = self.read_rows(self.top, height);
        let columns = self.layout(area.width);
        let place =
            |column: Rect, line: Rect| Rect { x: line.x + column.x, width: column.width, ..line }.intersection(line);

        let theme = canvas.theme;
        for (_, key, column) in columns.iter().filter(|_| header) {
            let arrow = ["", "↑", "↓"][usize::from(self.sort.key == *key) * (1 + usize::from(self.sort.descending))];
            canvas.text(place(*column, line_of(area, 0)), [styled(key.to_uppercase() + arrow, theme.muted)]);
        }
        for (index, row) in self.shown.iter().enumerate().skip(self.top).take(height) {
            let line = line_of(self.body, index - self.top);
            let selected = focused && index == self.cursor;
            let marked = !self.marks.is_empty() && self.marks.contains(&Marked(row.clone()));
            let troubled = !row.findings.is_empty() && row.health < Health::Busy;
            let (glyph, health) = theme.health(if troubled { Health::Warning } else { row.health });
            let gutter = [
                (if selected { "▶" } else { " " }, Style::new()),
                (if marked { "✓" } else { " " }, theme.accent),
                (glyph, health),
            ];
            canvas.text(line, gutter.map(|(text, style)| styled(text, style)));

            let fresh = row
                .changed
                .as_ref()
                .and_then(|changed| Some((MARKED_FOR.checked_sub(changed.0.elapsed())?, &changed.1)));
            if let Some((left, _)) = fresh {
                canvas.expire_in(left);
            }
            for (at, key, column) in &columns {
                let (cell, text) = &cells[(index - self.top) * self.columns.len() + at];
                let style = match (*key, cell) {
                    _ if fresh.is_some_and(|(_, keys)| keys.contains(key)) => theme.changed,
                    ("name", _) if marked => theme.accent.bold(),
                    ("status", _) | (_, Cell::Progress { .. }) => theme.health(row.health).1,
                    ("account", _) => canvas.account_style(&row.origin.account).unwrap_or_default(),
                    ("labels" | "id" | "age", _) => theme.muted,
                    _ => Style::new(),
                };
                let area = place(*column, line);
                match cell {
                    Cell::Money(_) | Cell::Size(_) => canvas.right(area, [styled(text.as_str(), style)]),
                    _ => canvas.text(area, [styled(text.as_str(), style)]),
                };
            }
            if selected {
                canvas.tint(line, theme.selection);
            }
        }
    }
}

fn cell_text(cell: &Cell) -> CompactString {
    const BAR: u32 = 6;
    match cell {
        Cell::Text(text) => text.clone(),
        Cell::Progress { ready, wanted } => {
            let filled = (ready.saturating_mul(BAR) / (*wanted).max(1)).min(BAR);
            format_compact!("{}{} {cell}", "━".repeat(filled as usize), "┄".repeat((BAR - filled) as usize))
        }
        _ => cell.to_compact_string(),
    }
}
