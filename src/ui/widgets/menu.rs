//! The one fuzzy list: the palette, help, pickers and every small choice.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::Rect;
use ratatui::style::Style;
use tui_input::Input;
use unicode_width::UnicodeWidthStr;

use super::{Canvas, line_of, styled};
use crate::ui::command::{Command, Motion};

pub struct Entry<T> {
    pub label: String,
    pub detail: String,
    pub value: T,
}

impl<T> Entry<T> {
    pub fn new(label: impl ToString, detail: impl ToString, value: T) -> Self {
        Self { label: label.to_string(), detail: detail.to_string(), value }
    }
}

pub struct Fuzzy {
    text: String,
    pattern: Pattern,
    matcher: Matcher,
    scratch: Vec<char>,
}

impl Fuzzy {
    pub fn new(text: &str) -> Self {
        let pattern = Pattern::new(text, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        Self { text: text.trim().to_lowercase(), pattern, matcher: Matcher::new(Config::DEFAULT), scratch: Vec::new() }
    }

    /// The whole name comes first; then the better match; then the shorter name.
    pub fn score(&mut self, name: &str) -> Option<u32> {
        let score = self.pattern.score(Utf32Str::new(name, &mut self.scratch), &mut self.matcher)?;
        Some(match name.eq_ignore_ascii_case(&self.text) {
            _ if self.text.is_empty() => 0,
            true => u32::MAX,
            false => score * 256 + 255 - name.len().min(255) as u32,
        })
    }
}

pub struct Menu<T> {
    pub title: String,
    pub input: Input,
    /// Said in place of entries: that they are loading, or why they are not.
    pub note: String,
    entries: Vec<Entry<T>>,
    /// Entries that were matched elsewhere, with their scores.
    found: Vec<(u32, Entry<T>)>,
    /// The text that it was matched for, and the positions of the matches among `entries` and then `found`.
    matches: Option<(String, Vec<usize>)>,
    cursor: usize,
    top: usize,
}

const MOST_LINES: usize = 14;

impl<T> Menu<T> {
    pub fn new(title: impl ToString, entries: Vec<Entry<T>>) -> Self {
        let (input, note) = (Input::default(), "nothing matches".into());
        Self { title: title.to_string(), input, note, entries, found: Vec::new(), matches: None, cursor: 0, top: 0 }
    }

    pub fn set_found(&mut self, found: Vec<(u32, Entry<T>)>) {
        let retyped = self.matches.take().is_some_and(|(text, _)| text != self.input.value());
        (self.found, self.cursor) = (found, if retyped { 0 } else { self.cursor });
    }

    pub fn start_at(&mut self, index: usize) {
        self.cursor = index;
    }

    fn matches(&mut self) -> &[usize] {
        if self.matches.take_if(|(text, _)| text != self.input.value()).is_some() {
            self.cursor = 0;
        }
        let (_, matches) = self.matches.get_or_insert_with(|| {
            let mut fuzzy = Fuzzy::new(self.input.value());
            let text = fuzzy.text.clone();
            let own = self.entries.iter().map(|entry| {
                fuzzy.score(&entry.label).or_else(|| entry.detail.to_lowercase().contains(&text).then_some(1))
            });
            let scores = own.chain(self.found.iter().map(|(score, _)| Some(*score)));
            let mut scored: Vec<_> =
                scores.enumerate().filter_map(|(index, score)| Some((Reverse(score?), index))).collect();
            scored.sort();
            (self.input.value().into(), scored.into_iter().map(|(_, index)| index).collect())
        });
        self.cursor = self.cursor.min(matches.len().saturating_sub(1));
        matches
    }

    fn entry(&self, index: usize) -> &Entry<T> {
        self.entries.get(index).unwrap_or_else(|| &self.found[index - self.entries.len()].1)
    }

    pub fn selected(&mut self) -> Option<&Entry<T>> {
        self.matches();
        Some(self.entry(*self.matches.as_ref()?.1.get(self.cursor)?))
    }

    /// Takes the commands that move within it.
    pub fn steer(&mut self, command: Command) {
        let motion = match command {
            Command::Move(motion) => motion,
            Command::Next => Motion::Down,
            Command::Previous => Motion::Up,
            _ => return,
        };
        let count = self.matches().len();
        self.cursor = motion.from(self.cursor, count, MOST_LINES);
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let (theme, count) = (canvas.theme, self.matches().len());
        let hints = canvas.keymap.hints([(Command::Open, "choose"), (Command::Back, "")], true);
        let inside = canvas.popup(
            area,
            (76, (self.entries.len() + 1).clamp(3, MOST_LINES) + 2),
            &self.title,
            theme.accent,
            &hints,
        );
        let prompt = canvas.right(line_of(inside, 0), [styled(format!(" {count}"), theme.muted)]);
        let prompt = canvas.text(prompt, [styled("› ", theme.accent)]);
        canvas.input(prompt, &self.input, false, Style::new());
        canvas.fill(line_of(inside, 1), "─", theme.border);
        if count == 0 {
            canvas.text(line_of(inside, 2), [styled(&self.note, theme.muted)]);
        }

        let height = usize::from(inside.height).saturating_sub(2).max(1);
        self.top =
            self.top.min(self.cursor).max((self.cursor + 1).saturating_sub(height)).min(count.saturating_sub(height));
        let Some((_, matches)) = &self.matches else { return };
        let shown: Vec<_> = matches.iter().skip(self.top).take(height).map(|index| self.entry(*index)).collect();
        let labels = shown.iter().map(|entry| entry.label.width()).max().unwrap_or(0).min(36) as u16;
        for (position, entry) in shown.into_iter().enumerate() {
            let (line, selected) = (line_of(inside, position + 2), self.top + position == self.cursor);
            let rest = canvas.text(line, [styled(if selected { "▶ " } else { "  " }, theme.accent)]);
            let width = if entry.detail.is_empty() { rest.width } else { labels.min(rest.width) };
            canvas.text(Rect { width, ..rest }, [styled(&entry.label, Style::new())]);
            canvas
                .text(Rect { x: rest.x + labels + 2, ..rest }.intersection(rest), [styled(&entry.detail, theme.muted)]);
            if selected {
                canvas.tint(line, theme.selection);
            }
        }
    }
}
