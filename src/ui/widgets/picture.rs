//! A frame as the strokes that make it. Only where two frames' strokes differ are cells painted and compared, so a
//! key costs what it changes and not the size of the screen.

use std::ops::Range;

use compact_str::CompactString;
use ratatui::buffer::{Buffer, Cell, CellWidth};
use ratatui::layout::{Position, Rect, Size};
use ratatui::style::Style;
use ratatui::text::Span;
use unicode_width::UnicodeWidthChar;

use crate::ui::theme::to_ascii;

#[derive(Default)]
pub struct Picture {
    width: u16,
    /// For each line, in the order in which they are painted.
    lines: Vec<Vec<Stroke>>,
    pub cursor: Option<Position>,
    /// Other characters give way to lookalikes.
    pub ascii: bool,
}

#[derive(PartialEq)]
struct Stroke {
    columns: Range<u16>,
    ink: Ink,
    style: Style,
}

#[derive(Clone, PartialEq)]
pub enum Ink {
    /// A character a cell.
    Narrow(CompactString),
    /// Text with wide or combining characters, which cannot be painted in part.
    Graphemes(CompactString),
    Fill(&'static str),
    /// Just the style, over what is there.
    Tint,
    Erase,
}

impl Stroke {
    fn has_graphemes(&self) -> bool {
        matches!(self.ink, Ink::Graphemes(_))
    }
}

impl Ink {
    /// As much of `text` as fits in `room` cells, and the cells that it takes.
    pub fn fitting(text: &str, room: u16) -> (Self, u16) {
        if text.is_ascii() {
            let width = text.len().min(room.into());
            return (Self::Narrow(text[..width].into()), width as u16);
        }
        if text.chars().all(|letter| letter.width() == Some(1)) {
            let fitting: CompactString = text.chars().take(room.into()).collect();
            let width = fitting.chars().count();
            return (Self::Narrow(fitting), width as u16);
        }
        let (span, mut fitting, mut width) = (Span::raw(text), CompactString::default(), 0);
        for symbol in span.styled_graphemes(Style::new()).map(|grapheme| grapheme.symbol) {
            if symbol.cell_width() > room - width {
                break;
            }
            width += symbol.cell_width();
            fitting.push_str(symbol);
        }
        (Self::Graphemes(fitting), width)
    }
}

impl Picture {
    /// Blanks it, and keeps its memory.
    pub fn reset(&mut self, Size { width, height }: Size) {
        self.lines.resize_with(height.into(), Vec::new);
        self.lines.iter_mut().for_each(Vec::clear);
        (self.width, self.cursor) = (width, None);
    }

    pub fn area(&self) -> Rect {
        Rect::new(0, 0, self.width, self.lines.len() as u16)
    }

    pub fn stroke(&mut self, area: Rect, ink: Ink, style: Style) {
        let area = area.intersection(self.area());
        if area.is_empty() {
            return;
        }
        let lines = &mut self.lines[area.top().into()..area.bottom().into()];
        for (line, ink) in lines.iter_mut().zip(std::iter::repeat_n(ink, area.height.into())) {
            line.push(Stroke { columns: area.left()..area.right(), ink, style });
        }
    }

    /// The cells that turn `shown`, which is of the same size, into this.
    pub fn changes_from(&self, shown: &Self) -> Vec<(u16, u16, Cell)> {
        let (mut changes, mut before, mut after) = (Vec::new(), Buffer::default(), Buffer::default());
        for (y, (old, new)) in (0..).zip(shown.lines.iter().zip(&self.lines)) {
            for columns in differing_columns(old, new, self.width) {
                let area = Rect::new(columns.start, y, columns.len() as u16, 1);
                shown.paint(area, &mut before);
                self.paint(area, &mut after);
                changes.extend(before.diff_iter(&after).map(|(x, y, cell)| (x, y, cell.clone())));
            }
        }
        changes
    }

    /// Makes `buffer` hold `area`, which is part of one line.
    fn paint(&self, area: Rect, buffer: &mut Buffer) {
        buffer.content.clear();
        buffer.resize(area);
        for Stroke { columns, ink, style } in &self.lines[usize::from(area.y)] {
            let (from, to) = (columns.start.max(area.left()), columns.end.min(area.right()));
            if from >= to {
                continue;
            }
            let cells = buffer.content[(from - area.x).into()..(to - area.x).into()].iter_mut();
            match ink {
                Ink::Narrow(text) => {
                    for (cell, letter) in cells.zip(text.chars().skip((from - columns.start).into())) {
                        cell.set_char(letter).set_style(*style);
                    }
                }
                Ink::Graphemes(text) => buffer.set_string(from, area.y, text, *style),
                Ink::Fill(glyph) => cells.for_each(|cell| _ = cell.set_symbol(glyph).set_style(*style)),
                Ink::Tint => cells.for_each(|cell| _ = cell.set_style(*style)),
                Ink::Erase => cells.for_each(Cell::reset),
            }
        }
        if self.lines[usize::from(area.y)].iter().any(Stroke::has_graphemes) {
            drop_halves(&mut buffer.content);
        }
        if self.ascii {
            to_ascii(buffer);
        }
    }
}

/// A wide character whose right half is painted over would hide what is there.
fn drop_halves(line: &mut [Cell]) {
    for at in 1..line.len() {
        if line[at - 1].cell_width() > 1 && line[at].symbol() != " " {
            line[at - 1].set_char(' ');
        }
    }
}

/// Where two versions of a line can differ, from left to right.
fn differing_columns(old: &[Stroke], new: &[Stroke], width: u16) -> Vec<Range<u16>> {
    if old == new {
        return Vec::new();
    }

    if old.iter().chain(new).any(Stroke::has_graphemes) {
        return std::iter::once(0..width).collect();
    }
    // Strokes are paired from both ends, so one that comes or goes does not shift all that follow.
    let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);
    let pairs = (0..old.len().max(new.len())).map(|at| [old.get(at), new.get(at)]);
    let differing = pairs.filter(|[old, new]| old != new).flatten().flatten();
    let mut spans: Vec<_> = differing.map(|stroke| stroke.columns.clone()).collect();
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picture(strokes: &[(u16, &str)]) -> Picture {
        let mut picture = Picture::default();
        picture.reset(Size::new(8, 1));
        for (x, text) in strokes {
            let (ink, width) = Ink::fitting(text, 8 - x);
            picture.stroke(Rect::new(*x, 0, width, 1), ink, Style::new());
        }
        picture
    }

    fn changes(from: &[(u16, &str)], to: &[(u16, &str)]) -> String {
        picture(to).changes_from(&picture(from)).iter().map(|(x, _, cell)| format!("{x}{}", cell.symbol())).collect()
    }

    #[test]
    fn only_the_cells_that_differ_are_sent() {
        assert_eq!(changes(&[(0, "web-1"), (6, "on")], &[(0, "web-2"), (6, "on")]), "42");
        assert_eq!(changes(&[(0, "abcdef"), (2, "|")], &[(0, "abcdef")]), "2c");
    }

    #[test]
    fn a_border_over_half_of_a_wide_character_shows() {
        assert_eq!(changes(&[], &[(0, "漢字"), (3, "|")]), "0漢3|");
    }
}
