//! One resource in full: its findings, its relatives, its Args and outputs, and the cloud's own JSON.

use ratatui::layout::{Constraint, Layout, Rect};
use serde_json::Value;

use super::Subject;
use crate::fleet::{Names, Review, Tone, plain};
use crate::model::{Cell, Link, Snapshot};
use crate::ui::command::Motion;
use crate::ui::widgets::{Canvas, Sheet};

/// From here on the JSON stands beside the rest, not below it.
const SIDE_BY_SIDE_FROM: u16 = 150;

pub struct Detail {
    pub subject: Subject,
    pub reveal: bool,
    snapshot: Option<Box<Snapshot>>,
    fields: Sheet,
    json: Sheet,
    wide: bool,
    link: usize,
    first_link_line: usize,
}

impl Detail {
    pub fn new(subject: Subject) -> Self {
        let (fields, json) = Default::default();
        let mut detail =
            Self { subject, reveal: false, snapshot: None, fields, json, wide: false, link: 0, first_link_line: 0 };
        detail.compose();
        detail
    }

    pub fn take(&mut self, snapshot: Box<Snapshot>) {
        self.subject.row = snapshot.row.clone();
        self.snapshot = Some(snapshot);
        self.compose();
    }

    /// What was read with the other setting goes at once.
    pub fn toggle_secrets(&mut self) {
        (self.reveal, self.snapshot) = (!self.reveal, None);
        self.subject.ticket = crate::ui::message::Ticket::issue();
        self.compose();
    }

    pub fn links(&self) -> &[Link] {
        self.snapshot.as_ref().map_or(&[], |snapshot| &snapshot.links)
    }

    pub fn link(&self) -> Option<&Link> {
        self.links().get(self.link)
    }

    pub fn turn(&mut self, forward: bool) {
        let count = self.links().len().max(1);
        self.link = (self.link + if forward { 1 } else { count - 1 }) % count;
        self.scroll(Motion::Top);
    }

    pub fn scroll(&mut self, motion: Motion) {
        self.fields.scroll(motion);
        self.json.scroll(motion);
    }

    fn compose(&mut self) {
        let (row, mut review, mut json) = (&self.subject.row, Review::default(), Review::default());
        row.findings.iter().for_each(|finding| review.line(Tone::Warning, "", format!("! {}", finding.reason)));
        review.line(Tone::Plain, "status", &row.status);
        let own = row
            .cells
            .iter()
            .map(|(key, _)| key.as_str())
            .filter(|key| !matches!(*key, "what" | "reason" | "fix" | "id" | "cost"));
        for key in own.chain(["cost", "labels", "id"]).filter(|key| row.cell(key) != Cell::Empty) {
            review.line(Tone::Plain, key, row.cell(key));
        }
        if !row.addresses.is_empty() {
            review.line(
                Tone::Plain,
                "addresses",
                row.addresses.iter().map(ToString::to_string).collect::<Vec<_>>().join("  "),
            );
        }
        if let Some(snapshot) = &self.snapshot {
            if !snapshot.links.is_empty() {
                review.heading("Related");
            }
            self.first_link_line = review.0.len();
            for Link { title, key, values, .. } in &snapshot.links {
                let count =
                    if *key == "id" && values.len() > 1 { format!(" ({})", values.len()) } else { String::new() };
                review.line(Tone::Plain, "", format!("→ {title}{count}"));
            }
            let args =
                if self.reveal { snapshot.args.clone() } else { self.subject.kind.fields().masked(&snapshot.args) };
            for (title, value) in [("Args", &args), ("Outputs", &snapshot.outputs)] {
                if value.as_object().is_some_and(|entries| !entries.is_empty()) {
                    review.heading(title);
                    outline(&mut review, value, 0);
                }
            }
            let json = if self.wide { &mut json } else { &mut review };
            json.heading("JSON");
            json.text(Tone::Muted, &format!("{:#}", snapshot.raw));
        }
        self.link = self.link.min(self.links().len().saturating_sub(1));
        self.fields.replace(review);
        self.json.replace(json);
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        if self.wide != (area.width >= SIDE_BY_SIDE_FROM) {
            self.wide = !self.wide;
            self.compose();
        }
        let inside = self.subject.frame(canvas, area);
        self.fields.chosen = self.link().map(|_| self.first_link_line + self.link);
        if !self.wide {
            return self.fields.draw(canvas, inside);
        }
        let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).spacing(3).areas(inside);
        self.fields.draw(canvas, left);
        self.json.draw(canvas, right);
    }
}

/// An object's fields, one to a line and indented as they nest.
fn outline(review: &mut Review, object: &Value, depth: usize) {
    for (key, value) in object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        let label = format!("{}{key}", "  ".repeat(depth));
        match value {
            Value::Object(_) => {
                review.line(Tone::Plain, label, "");
                outline(review, value, depth + 1);
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                for (index, item) in items.iter().enumerate() {
                    review.line(
                        Tone::Plain,
                        if index == 0 { &label } else { " " },
                        format!("- {}", plain(item, &Names::new())),
                    );
                }
            }
            Value::String(text) if text.contains('\n') => {
                for (index, line) in text.lines().enumerate() {
                    review.line(Tone::Plain, if index == 0 { &label } else { " " }, line);
                }
            }
            _ => review.line(Tone::Plain, label, plain(value, &Names::new())),
        }
    }
}
