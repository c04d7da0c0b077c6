//! How a form looks.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::{Form, Line, Role};
use crate::fleet::{Review, Tone, plain};
use crate::model::args::Shape;
use crate::model::text::capitalized;
use crate::ui::command::Command;
use crate::ui::keymap::Hint;
use crate::ui::widgets::{Canvas, Sheet, line_of, styled};

const WIDTH: u16 = 100;
/// So that it does not jump as sections unfold. It fills a screen of 24 lines.
const TALL_ENOUGH: usize = 19;
const HELP_LINES: usize = 2;

impl Form {
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, extra_hints: Vec<Hint>) {
        let theme = canvas.theme;
        let size = if self.only.is_empty() { WIDTH } else { 64 };
        let width = Canvas::popup_width(area, size).saturating_sub(4);
        let column =
            self.lines.iter().filter(|line| line.role != Role::Submit).map(|line| self.label(line).width() + 3).max();
        let column = (column.unwrap_or(0) as u16).min(width / 2);

        // Each line, and under it what is wrong with it.
        let mut rows: Vec<(usize, Option<String>)> = Vec::new();
        for index in 0..self.lines.len() {
            rows.push((index, None));
            for problem in self.problems.iter().filter(|problem| self.line_of(problem) == Some(index)) {
                let text = format!("✗ {}", problem.message);
                let options = textwrap::Options::new(usize::from(width - column).max(8)).subsequent_indent("  ");
                rows.extend(textwrap::wrap(&text, options).into_iter().map(|piece| (index, Some(piece.into_owned()))));
            }
        }
        let mut notice = Review::default();
        if let Some(message) = &self.message {
            notice.text(Tone::Danger, &format!("✗ {message}"));
        }
        let mut notice = Sheet::new(notice);
        let notice_height = notice.height_at(width).min(5);

        let height =
            (notice_height + rows.len() + 1 + HELP_LINES).max(if self.only.is_empty() { TALL_ENOUGH } else { 0 });
        let accent = canvas.account_style(&self.account).unwrap_or(theme.accent);
        let hints = self.hints(canvas, extra_hints);
        let inside = canvas.popup(area, (size, height), &self.title, accent, &hints);
        let parts = [
            Constraint::Length(notice_height as u16),
            Constraint::Fill(1),
            Constraint::Length(1),
            Constraint::Length(HELP_LINES as u16),
        ];
        let [top, body, rule, help] = Layout::vertical(parts).areas(inside);
        notice.draw(canvas, top);

        let own = |(index, _): &(usize, _)| *index == self.focus;
        let (first, last) = (rows.iter().position(own).unwrap_or(0), rows.iter().rposition(own).unwrap_or(0));
        let room = usize::from(body.height);
        self.top = self.top.min(rows.len().saturating_sub(room)).max((last + 1).saturating_sub(room)).min(first);
        for (position, (index, problem)) in rows.iter().skip(self.top).take(room).enumerate() {
            let [label, value] =
                Layout::horizontal([Constraint::Length(column), Constraint::Fill(1)]).areas(line_of(body, position));
            match problem {
                Some(text) => drop(canvas.text(value, [styled(text, theme.error)])),
                None => self.draw_line(canvas, *index, label, value),
            }
        }

        canvas.fill(rule, "─", theme.border);
        let below = rows.len().saturating_sub(self.top + room);
        let rule = canvas.right(rule, (below > 0).then(|| styled(format!(" ↓ {below} more"), theme.muted)));
        let cost = self.cost.as_ref().filter(|cost| cost.after.is_some() && self.problems.is_empty());
        canvas.text(rule, cost.map(|cost| styled(format!("{cost} "), theme.accent)));
        let mut text = Review::default();
        text.text(Tone::Muted, &self.help());
        Sheet::new(text).draw(canvas, help);
    }

    fn label(&self, line: &Line) -> String {
        let name = line.path.0.last().map_or("", String::as_str);
        let star = if line.field.required && !line.field.name.is_empty() && self.only.is_empty() { "*" } else { "" };
        let text = match line.role {
            Role::Value => format!("  {name}{star}"),
            Role::Group { open } => format!("{} {name}{star}", if open { "▾" } else { "▸" }),
            Role::Add => "  + add".into(),
            Role::More(count) => format!("▸ {count} more"),
            Role::Submit => format!("  [ {} ]", capitalized(self.verb)),
        };
        "  ".repeat(line.depth) + &text
    }

    fn draw_line(&self, canvas: &mut Canvas, index: usize, label: Rect, value: Rect) {
        let (theme, line, focused) = (canvas.theme, &self.lines[index], index == self.focus);
        let edited = self.base.as_ref().is_some_and(|base| line.path.get(base) != line.path.get(&self.value));
        let style = match line.role {
            Role::Submit => theme.accent.bold(),
            Role::Add | Role::More(_) => theme.muted,
            _ if edited => theme.changed.not_underlined().bold(),
            _ => Style::new(),
        };
        let label = if line.role == Role::Submit {
            label.union(value)
        } else {
            Rect { width: label.width.saturating_sub(1), ..label }
        };
        let rest = canvas
            .text(label, [styled(if focused { "▶" } else { " " }, theme.accent), styled(self.label(line), style)]);
        if focused {
            let width = if line.role == Role::Submit { label.width - rest.width } else { label.width };
            canvas.tint(Rect { width, ..label }, theme.selection);
        }
        let old = self.base.as_ref().map(|base| line.path.get(base)).filter(|old| !old.is_null());
        let old =
            old.filter(|_| edited && line.role == Role::Value && !line.field.secret && !line.field.name.is_empty());
        let value =
            canvas.right(value, old.map(|old| styled(format!(" was {:.20}", plain(old, &self.names)), theme.muted)));
        if focused && self.is_typed(line) {
            if self.input.value().is_empty() {
                canvas.text(value, [self.shown(canvas, line)]);
            }
            canvas.input(
                value,
                &self.input,
                line.field.secret && line.role == Role::Value && !self.reveal,
                Style::new(),
            );
        } else {
            canvas.text(value, [self.shown(canvas, line)]);
        }
    }

    fn shown(&self, canvas: &Canvas, line: &Line) -> Span<'static> {
        let (theme, field, value) = (canvas.theme, line.field, line.path.get(&self.value));
        let text = |value: &Value| plain(&if self.reveal { value.clone() } else { field.masked(value) }, &self.names);
        let tick = |on: &Value| if *on == true { "[x]" } else { "[ ]" };
        let style = if self.is_locked(line) { theme.muted } else { Style::new() };
        match (line.role, &field.shape, self.unparsed.get(&line.path)) {
            (Role::Value | Role::Add, _, Some(typed)) => styled(typed.clone(), theme.error),
            (Role::Add, Shape::Map(_), _) => styled("key=value", theme.muted),
            (Role::Value, Shape::Flag, _) => styled(tick(if value.is_null() { &field.default } else { value }), style),
            (Role::Value, ..) if value.is_null() && field.default.is_null() && line.is_chosen() => {
                styled("choose…", theme.muted)
            }
            (Role::Value, ..) if value.is_null() => styled(plain(&field.default, &self.names), theme.muted),
            (Role::Value, ..) => styled(text(value), style),
            (Role::Group { .. }, Shape::Object(_), _) if value.is_null() => styled("not set", theme.muted),
            (Role::Group { open: false }, ..) => styled(text(&field.tidy(value)), theme.muted),
            _ => Span::default(),
        }
    }

    fn help(&self) -> String {
        let line = self.line();
        let holder = line.path.split_last().and_then(|(holder, _)| self.fields.at(&holder));
        let described = if line.field.name.is_empty() { holder.unwrap_or(line.field) } else { line.field };
        match line.role {
            Role::Submit if self.verb == "review" => "Shows the plan. Nothing is sent until you confirm it.".into(),
            Role::More(_) => "The optional fields.".into(),
            _ if self.is_locked(line) => format!("Fixed at creation. {}", described.help),
            _ => described.help.clone(),
        }
    }

    fn hints(&self, canvas: &Canvas, extra: Vec<Hint>) -> Vec<Hint> {
        let line = self.line();
        let enter = match (line.role, &line.subject().shape) {
            (Role::Submit, _) => self.verb,
            (Role::Group { open: true }, _) => "fold",
            (Role::Group { .. } | Role::More(_), _) => "unfold",
            _ if self.is_locked(line) => "next",
            _ if line.is_chosen() => "choose",
            (Role::Add, _) => "add",
            (_, Shape::Flag) => "switch",
            _ if !self.is_typed(line) => "edit",
            _ if !self.only.is_empty() => self.verb,
            _ => "next",
        };
        let clears = matches!(line.role, Role::Value | Role::Group { .. }) && !line.path.get(&self.value).is_null();
        let whole = self.only.is_empty();
        let commands = [
            (Command::Open, enter, true),
            (Command::Submit, self.verb, enter != self.verb),
            (Command::Next, "", !whole && self.only.len() > 1),
            (Command::Reveal, "", line.field.secret),
            (
                Command::Clear,
                if line.field.name.is_empty() { "remove" } else { "" },
                whole && clears && !self.is_locked(line),
            ),
        ];
        let mut hints = canvas
            .keymap
            .hints(commands.into_iter().filter(|hint| hint.2).map(|(command, label, _)| (command, label)), true);
        hints.extend(extra);
        hints.extend(canvas.keymap.hints([(Command::Back, "cancel")], true));
        hints
    }
}
