//! Watch: a pool or a group as it scales.

use std::time::Duration;

use jiff::Timestamp;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::Subject;
use crate::model::text::{capitalized, natural, span};
use crate::model::{Event, Health, Member, Scaling, Snapshot};
use crate::ui::command::Motion;
use crate::ui::widgets::chart::{self, Sample};
use crate::ui::widgets::{Canvas, line_of, styled};

const MOST_KEPT: usize = 500;

pub struct Watch {
    pub subject: Subject,
    scaling: Option<Scaling>,
    samples: Vec<Sample>,
    events: Vec<Event>,
    top: usize,
}

impl Watch {
    pub fn new(subject: Subject) -> Self {
        Self { subject, scaling: None, samples: Vec::new(), events: Vec::new(), top: 0 }
    }

    /// Gives what to announce, if it has just settled or failed.
    pub fn take(&mut self, snapshot: Snapshot) -> Option<String> {
        let (at, settled) = (Timestamp::now(), snapshot.settled());
        let was = std::mem::replace(&mut self.subject.row, snapshot.row).health;
        let mut now = snapshot.scaling?;
        now.members.sort_by(|a, b| natural(&a.name, &b.name));
        if self.samples.last().is_none_or(|last| (last.wanted, last.ready) != (now.wanted, now.ready)) {
            self.samples.push(Sample { at, wanted: now.wanted, ready: now.ready });
        }
        let mut seen = Vec::new();
        let mut announcement = None;
        if let Some(before) = &self.scaling {
            seen = differences(before, &mut now, at);
            let moved =
                was == Health::Busy || before.wanted != now.wanted || (settled == Some(false) && was != Health::Error);
            if settled.is_some() && moved {
                seen.push(now.headline.clone());
                announcement = Some(format!("{}: {}", self.subject.row.name, now.headline));
            }
        }
        self.events.extend(seen.into_iter().map(|text| Event { at, text }));
        self.events.drain(..self.events.len().saturating_sub(MOST_KEPT));
        self.samples.drain(..self.samples.len().saturating_sub(MOST_KEPT));
        self.scaling = Some(now);
        announcement
    }

    pub fn scroll(&mut self, motion: Motion) {
        self.top = motion.from(self.top, self.scaling.as_ref().map_or(0, |scaling| scaling.members.len()), 5);
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let (theme, inside) = (canvas.theme, self.subject.frame(canvas, area));
        let Some(scaling) = &self.scaling else {
            canvas.text(line_of(inside, 0), [styled("Reading…", theme.muted)]);
            return;
        };
        canvas.expire_in(Duration::from_secs(1));
        let parts = [Constraint::Length(1), Constraint::Length((inside.height / 2).min(18)), Constraint::Fill(1)];
        let [headline, picture, lists] = Layout::vertical(parts).areas(inside);
        canvas.text(headline, [styled(capitalized(&scaling.headline), theme.health(self.subject.row.health).1.bold())]);
        chart::draw(canvas, picture, &self.samples, scaling.bounds);

        let [members, events] = Layout::horizontal([Constraint::Fill(1); 2]).spacing(2).areas(lists);
        self.top = self.top.min(scaling.members.len().saturating_sub(usize::from(members.height).saturating_sub(1)));
        let counts = styled(format!("  {} of {} ready", scaling.ready, scaling.wanted), theme.muted);
        canvas.text(line_of(members, 0), [styled("Nodes", theme.accent.bold()), counts]);
        let states = scaling.members.iter().map(|member| member.status.width()).max().unwrap_or(0);
        for (index, Member { name, status, health, since, .. }) in scaling.members.iter().skip(self.top).enumerate() {
            let (glyph, style) = theme.health(*health);
            let time = since.map_or(String::new(), ago);
            let state = [styled(format!(" {status:states$}"), style), styled(format!(" {time:>4}"), theme.muted)];
            let line = canvas.right(Rect { width: members.width.min(64), ..line_of(members, index + 1) }, state);
            canvas.text(line, [styled(format!("{glyph} "), style), styled(name, Style::new())]);
        }

        canvas.text(line_of(events, 0), [styled("Events", theme.accent.bold())]);
        let mut all: Vec<_> = scaling.log.iter().chain(&self.events).collect();
        all.sort_by_key(|event| event.at);
        for (index, event) in all.iter().rev().take(events.height.into()).enumerate() {
            canvas.text(
                line_of(events, index + 1),
                [styled(format!("{:>4} ", ago(event.at)), theme.muted), styled(&event.text, Style::new())],
            );
        }
    }
}

fn ago(time: Timestamp) -> String {
    span(Timestamp::now().as_second() - time.as_second())
}

/// What happened between two reads. A member that changed state has been in it since `at`.
fn differences(before: &Scaling, now: &mut Scaling, at: Timestamp) -> Vec<String> {
    let mut seen =
        Vec::from_iter((before.wanted != now.wanted).then(|| format!("wanted {} → {}", before.wanted, now.wanted)));
    for member in &mut now.members {
        match before.members.iter().find(|known| known.id == member.id) {
            Some(known) if known.status == member.status => member.since = known.since,
            _ => {
                member.since = Some(at);
                seen.push(format!("{} {}", member.name, member.status));
            }
        }
    }
    let left = before.members.iter().filter(|known| now.members.iter().all(|member| member.id != known.id));
    seen.extend(left.map(|member| format!("{} is gone", member.name)));
    seen
}
