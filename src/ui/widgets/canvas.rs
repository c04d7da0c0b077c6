//! Drawing that is safe at any size, and with any text.

use std::borrow::Cow;
use std::time::Duration;

use crossterm::event::Event;
use ratatui::layout::{Constraint, Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::symbols::border::ROUNDED;
use ratatui::text::Span;
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;
use unicode_width::UnicodeWidthStr;

use super::picture::{Ink, Picture};
use crate::fleet::Accounts;
use crate::model::text::{is_unprintable, printable};
use crate::ui::keymap::{Hint, Keymap};
use crate::ui::theme::Theme;

/// A line of text holds this much; more is a mistaken paste.
const LONGEST_LINE: usize = 16 << 10;

pub struct Canvas<'a> {
    pub picture: &'a mut Picture,
    pub theme: &'a Theme,
    pub keymap: &'a Keymap,
    pub accounts: &'a Accounts,
    /// When what is drawn goes out of date by itself.
    pub expires_in: Option<Duration>,
}

pub fn styled<'a>(text: impl Into<Cow<'a, str>>, style: Style) -> Span<'a> {
    let text = text.into();
    Span::styled(if text.contains(is_unprintable) { printable(&text).into_owned().into() } else { text }, style)
}

/// One line of an area; an empty one past its end.
pub fn line_of(area: Rect, index: usize) -> Rect {
    match u16::try_from(index) {
        Ok(index) if index < area.height => Rect { y: area.y + index, height: 1, ..area },
        _ => Rect { height: 0, ..area },
    }
}

/// Gives a key or a paste to a line of text, and says whether the text changed.
pub fn edit_text(input: &mut Input, event: &Event) -> bool {
    let Event::Paste(pasted) = event else { return input.handle_event(event).is_some_and(|change| change.value) };
    let pasted = pasted.trim().replace("\r\n", " ").replace(is_unprintable, " ");
    if input.value().len() + pasted.len() > LONGEST_LINE {
        return false;
    }
    let (before, after) = (input.value().chars().take(input.cursor()), input.value().chars().skip(input.cursor()));
    let text = before.chain(pasted.chars()).chain(after).collect();
    *input = Input::new(text).with_cursor(input.cursor() + pasted.chars().count());
    true
}

impl Canvas<'_> {
    pub fn expire_in(&mut self, time: Duration) {
        self.expires_in = Some(self.expires_in.map_or(time, |sooner| sooner.min(time)));
    }

    /// From the left, with an ellipsis if it does not fit. Gives what is left of the line.
    pub fn text<'s>(&mut self, area: Rect, spans: impl IntoIterator<Item = Span<'s>>) -> Rect {
        let mut left = area;
        for Span { content, style } in spans.into_iter().take_while(|_| !area.is_empty()) {
            let (ink, width) = Ink::fitting(&content, left.width);
            self.picture.stroke(Rect { width, height: 1, ..left }, ink, style);
            if left.width - width < 2 && content.width() > width.into() {
                self.fill(Rect::new(area.right() - 1, area.y, 1, 1), "…", Style::new());
                return Rect { width: 0, ..left };
            }
            (left.x, left.width) = (left.x + width, left.width - width);
        }
        left
    }

    /// Against the right edge. Gives what is left of the line.
    pub fn right<'s>(&mut self, area: Rect, spans: impl IntoIterator<Item = Span<'s>, IntoIter: Clone>) -> Rect {
        let spans = spans.into_iter();
        let width = spans.clone().map(|span| span.width()).sum::<usize>().min(area.width.into()) as u16;
        self.text(Rect { x: area.right() - width, width, ..area }, spans);
        Rect { width: area.width - width, ..area }
    }

    pub fn fill(&mut self, area: Rect, glyph: &'static str, style: Style) {
        self.picture.stroke(area, Ink::Fill(glyph), style);
    }

    /// Lays a style over what is drawn there.
    pub fn tint(&mut self, area: Rect, style: Style) {
        self.picture.stroke(area, Ink::Tint, style);
    }

    /// Gives the inside.
    pub fn frame(&mut self, area: Rect, style: Style) -> Rect {
        let [top, bottom] = [area.rows().next(), area.rows().next_back()].map(Option::unwrap_or_default);
        let [left, right] = [area.columns().next(), area.columns().next_back()].map(Option::unwrap_or_default);
        let parts = [
            (left, ROUNDED.vertical_left),
            (right, ROUNDED.vertical_right),
            (top, ROUNDED.horizontal_top),
            (bottom, ROUNDED.horizontal_bottom),
            (top.intersection(left), ROUNDED.top_left),
            (top.intersection(right), ROUNDED.top_right),
            (bottom.intersection(left), ROUNDED.bottom_left),
            (bottom.intersection(right), ROUNDED.bottom_right),
        ];
        for (part, glyph) in parts {
            self.fill(part, glyph, style);
        }
        area.inner(Margin::new(1, 1))
    }

    /// A titled box in the middle of `area`, with hints along its bottom. Gives the inside.
    pub fn popup(
        &mut self,
        area: Rect,
        (width, height): (u16, usize),
        title: &str,
        style: Style,
        hints: &[Hint],
    ) -> Rect {
        let height = u16::try_from(height + 2).unwrap_or(u16::MAX);
        let area = area.centered(Constraint::Length(Self::popup_width(area, width)), Constraint::Length(height));
        self.picture.stroke(area, Ink::Erase, Style::new());
        self.tint(area, self.theme.base);
        let inside = self.frame(area, style);
        self.text(Self::edge(area, 0), [styled(format!(" {title} "), style.bold())]);
        self.hints(Self::edge(area, usize::from(area.height).max(2) - 1), hints, 1);
        self.picture.cursor = None;
        inside.inner(Margin::new(1, 0))
    }

    /// A narrow margin would show only scraps of what is behind, so the box takes it.
    pub fn popup_width(area: Rect, wanted: u16) -> u16 {
        if area.width.saturating_sub(wanted) < 8 { area.width } else { wanted }
    }

    /// The part of a box's top or bottom line that is between its corners.
    pub fn edge(area: Rect, line: usize) -> Rect {
        line_of(area.inner(Margin::new(1, 0)), line)
    }

    /// As many as fit. The `last` few always stay.
    pub fn hints(&mut self, area: Rect, hints: &[Hint], last: usize) {
        let width = |(key, label): &Hint| key.width() + label.width() + 3;
        let (first, last) = hints.split_at(hints.len().saturating_sub(last));
        let mut room = usize::from(area.width).saturating_sub(last.iter().map(width).sum());
        let fitting = first.iter().take_while(|hint| room.checked_sub(width(hint)).map(|left| room = left).is_some());
        let plain = self.theme.base.not_dim().not_bold();
        let spans = fitting.chain(last).flat_map(|(key, label)| {
            [
                styled(format!(" {key}"), plain.patch(self.theme.accent)),
                styled(format!(" {label} "), plain.patch(self.theme.muted)),
            ]
        });
        self.text(area, Vec::from_iter(spans));
    }

    /// A line being typed, scrolled to its cursor.
    pub fn input(&mut self, area: Rect, input: &Input, masked: bool, style: Style) {
        if area.is_empty() {
            return;
        }
        let shown =
            if masked { "•".repeat(input.value().chars().count()) } else { printable(input.value()).into_owned() };
        let mut before = shown.char_indices().nth(input.cursor()).map_or(&*shown, |(at, _)| &shown[..at]);
        let end = before.len();
        before = &before[before.ceil_char_boundary(end.saturating_sub(4 * usize::from(area.width)))..];
        while before.width() >= area.width.into() {
            before = &before[before.ceil_char_boundary(1)..];
        }
        self.text(area, [styled(&shown[end - before.len()..], style)]);
        self.picture.cursor = Some(Position::new(area.x + before.width() as u16, area.y));
    }

    pub fn account_style(&self, name: &str) -> Option<Style> {
        self.theme.account(&self.accounts.0.iter().find(|on| on.account.name == name)?.account)
    }
}
