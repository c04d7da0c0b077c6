//! How a table looks.

use std::sync::Arc;
use std::time::Duration;

use compact_str::{CompactString, ToCompactString, format_compact};
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::{Marked, Table};
use crate::model::{Cell, Health, Row};
use crate::ui::widgets::{Canvas, line_of, styled};

const CHANGE_SHOWS_FOR: Duration = Duration::from_secs(3);
/// The rows that are measured before they are seen.
const SAMPLE: usize = 200;
const GUTTER: u16 = 4;
const GAP: u16 = 2;
/// A text column is cut down to this before it is dropped.
const NARROWEST: u16 = 12;

/// A row, with the cell and the text of each column.
pub struct Line {
    row: Arc<Row>,
    cells: Vec<(Cell, CompactString)>,
}

/// A column that there is room for.
struct Placed {
    index: usize,
    key: &'static str,
    x: u16,
    width: u16,
}

impl Placed {
    fn on(&self, line: Rect) -> Rect {
        Rect { x: line.x + self.x, width: self.width, ..line }.intersection(line)
    }
}

impl Table {
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, header: bool, focused: bool) {
        self.body = if header { Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area } } else { area };
        let height = usize::from(self.body.height);
        self.top = self.top.min(self.shown.len().saturating_sub(height)).min(self.cursor);
        self.top = self.top.max((self.cursor + 1).saturating_sub(height.max(1)));
        if std::mem::replace(&mut self.header, header) != header {
            self.columns.iter_mut().for_each(|(_, width)| *width = 0);
            self.in_view.clear();
            self.measure_sample();
        }
        self.read_view(height);
        let columns = self.layout(area.width);
        for column in columns.iter().filter(|_| header) {
            let arrow = match self.sort.descending {
                _ if self.sort.key != column.key => "",
                false => "↑",
                true => "↓",
            };
            canvas.text(column.on(line_of(area, 0)), [styled(column.key.to_uppercase() + arrow, canvas.theme.muted)]);
        }
        for (at, line) in self.in_view.iter().enumerate() {
            let marked = !self.marks.is_empty() && self.marks.contains(&Marked(line.row.clone()));
            line.draw(canvas, line_of(self.body, at), &columns, focused && self.top + at == self.cursor, marked);
        }
    }

    pub(super) fn measure_sample(&mut self) {
        for row in self.shown.clone().iter().take(SAMPLE) {
            self.read(row);
        }
    }

    fn read_view(&mut self, height: usize) {
        let mut known = std::mem::take(&mut self.in_view);
        for row in self.shown.clone().iter().skip(self.top).take(height) {
            let line = match known.iter().position(|line| Arc::ptr_eq(&line.row, row)) {
                Some(at) => known.swap_remove(at),
                None => self.read(row),
            };
            self.in_view.push(line);
        }
        // Only an age changes while its row stays the same.
        for line in &mut self.in_view {
            for ((cell, text), (_, width)) in line.cells.iter_mut().zip(&mut self.columns) {
                if let Cell::Age(_) = cell {
                    *text = cell_text(cell);
                    *width = (*width).max(text.len() as u16);
                }
            }
        }
    }

    /// The columns grow to fit it.
    fn read(&mut self, row: &Arc<Row>) -> Line {
        let cells = self.columns.iter_mut().map(|(key, width)| {
            let cell = if self.header { row.cell(key) } else { row.cell(key).labelled(key) };
            let text = cell_text(&cell);
            *width = (*width).max(text.width().min(100) as u16);
            (cell, text)
        });
        Line { row: row.clone(), cells: cells.collect() }
    }

    /// The columns that fit, the most useful first. One that is empty in every row seen takes no room.
    fn layout(&self, width: u16) -> Vec<Placed> {
        let wanted = |(key, seen): (&str, u16)| {
            if self.header { seen.max(key.len() as u16 + u16::from(key == self.sort.key)) } else { seen }
        };
        let (mut x, mut placed) = (GUTTER, Vec::new());
        for (index, column @ (key, _)) in self.columns.iter().copied().enumerate().filter(|(_, (_, seen))| *seen > 0) {
            let room = width.saturating_sub(x);
            let most = if placed.is_empty() { (width * 2 / 5).max(NARROWEST) } else { u16::MAX };
            let most = if matches!(key, "reason" | "result" | "name") { most } else { most.min(40) };
            let is_text =
                self.in_view.first().is_some_and(|line| matches!(line.cells[index].0, Cell::Text(_) | Cell::Empty));
            if wanted(column).min(most) > room && !placed.is_empty() && !(is_text && room >= NARROWEST) {
                break;
            }
            let width = wanted(column).min(most).min(room);
            placed.push(Placed { index, key, x, width });
            x += width + GAP;
        }
        placed
    }
}

impl Line {
    fn draw(&self, canvas: &mut Canvas, line: Rect, columns: &[Placed], selected: bool, marked: bool) {
        let (Self { row, cells }, theme) = (self, canvas.theme);
        let troubled = !row.findings.is_empty() && row.health < Health::Busy;
        let gutter = [
            (if selected { "▶" } else { " " }, Style::new()),
            (if marked { "✓" } else { " " }, theme.accent),
            theme.health(if troubled { Health::Warning } else { row.health }),
        ];
        canvas.text(line, gutter.map(|(text, style)| styled(text, style)));

        let mut changed: &[&str] = &[];
        if let Some((at, keys)) = row.changed.as_deref()
            && let Some(left) = CHANGE_SHOWS_FOR.checked_sub(at.elapsed())
        {
            changed = keys;
            canvas.expire_in(left);
        }
        for column in columns {
            let (cell, text) = &cells[column.index];
            let style = match (column.key, cell) {
                (key, _) if changed.contains(&key) => theme.changed,
                ("name", _) if marked => theme.accent.bold(),
                ("status", _) | (_, Cell::Progress { .. }) => theme.health(row.health).1,
                ("account", _) => canvas.account_style(&row.origin.account).unwrap_or_default(),
                ("labels" | "id" | "age", _) => theme.muted,
                _ => Style::new(),
            };
            match cell {
                Cell::Money(_) | Cell::Size(_) => canvas.right(column.on(line), [styled(text.as_str(), style)]),
                _ => canvas.text(column.on(line), [styled(text.as_str(), style)]),
            };
        }
        if selected {
            canvas.tint(line, theme.selection);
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
