//! A table with what there is to say about it: whose it is, how old, what it costs and what it lacks.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::clouds::{Rows, cloud_named};
use crate::fleet::{Silences, Standing, Topic};
use crate::model::text::{capitalized, count, span};
use crate::model::{Row, Totals};
use crate::ui::command::Command;
use crate::ui::widgets::{Canvas, Table, line_of, styled};

/// The age moves in steps, so that a console at rest seldom draws.
const AGE_STEP: i64 = 5;

pub struct Pane {
    pub table: Table,
    pub standing: Standing,
    sums: Option<Sums>,
}

struct Sums {
    rows: Rows,
    cost: String,
    /// Only in Fleet.
    by_cloud: String,
}

#[derive(Clone, Copy)]
pub struct Look {
    /// What leads to it from Home.
    pub key: Option<Command>,
    pub focused: bool,
    /// A box, or just a line above it.
    pub boxed: bool,
}

impl Pane {
    pub fn new(table: Table) -> Self {
        Self { table, standing: Standing { loading: true, ..Standing::default() }, sums: None }
    }

    pub fn sync(&mut self, lists: Vec<Rows>, standing: Standing, silences: &Silences) {
        self.table.sync(lists, silences);
        self.table.anchored |= !standing.loading;
        self.standing = standing;
    }

    /// What it lacks, in a line.
    pub fn trouble(&self) -> Option<String> {
        let Standing { gaps, notes, .. } = &self.standing;
        let first = gaps.first().or(notes.first())?;
        let mut places: Vec<_> = gaps.iter().chain(notes).map(|gap| format!("{} {}", gap.account, gap.scope)).collect();
        places.dedup();
        let named = places.iter().take(3).map(|place| place.trim()).collect::<Vec<_>>().join(", ");
        let more = if places.len() > 3 { format!(" and {} more", places.len() - 3) } else { String::new() };
        Some(format!("{named}{more}: {}", first.fault))
    }

    fn sums(&mut self) -> &Sums {
        self.sums.take_if(|sums| !Arc::ptr_eq(&sums.rows, &self.table.shown));
        self.sums.get_or_insert_with(|| Sums::of(&self.table))
    }

    fn summary(&mut self) -> String {
        let cost = Some(self.sums().cost.clone()).filter(|cost| !cost.is_empty());
        let table = &self.table;
        let mut text = count(table.total(), table.topic.noun());
        if table.shown.len() != table.total() {
            text = format!("{} of {text}", table.shown.len());
        }
        if table.marked().len() > 0 {
            text += &format!(" · {} marked", table.marked().len());
        }
        text + &cost
            .filter(|_| !matches!(table.topic, Topic::Attention))
            .map_or(String::new(), |cost| format!(" · {cost}"))
    }

    fn title(&self, canvas: &Canvas, look: Look) -> Vec<Span<'static>> {
        let theme = canvas.theme;
        let strong = if look.focused { theme.accent.bold() } else { theme.base.not_dim().bold() };
        let number = look.key.map_or(String::new(), |command| format!("{} ", canvas.keymap.key(command)));
        let Topic::Kind(kind) = self.table.topic else {
            return vec![styled(format!(" {number}{} ", capitalized(self.table.topic.name())), strong)];
        };
        let cloud = cloud_named(kind.info.cloud()).map_or("", |cloud| cloud.info.title);
        let mut spans = vec![styled(format!(" {number}{cloud} "), strong)];
        match Vec::from_iter(canvas.accounts.having(kind)).as_slice() {
            [on] => {
                spans.push(styled(format!("{} ", on.account.name), theme.account(&on.account).unwrap_or(theme.muted)))
            }
            several => spans.push(styled(count(several.len(), "account") + " ", theme.muted)),
        }
        spans
    }

    fn age(&self, canvas: &mut Canvas) -> Span<'static> {
        let (theme, Standing { at, cached, loading, partial, gaps, .. }) = (canvas.theme, &self.standing);
        let seconds = at.map(|at| (Timestamp::now().as_millisecond() - at.as_millisecond()).max(0) / 1_000);
        if let Some(seconds) = seconds {
            canvas.expire_in(Duration::from_secs((AGE_STEP - seconds % AGE_STEP) as u64));
        }
        let age = seconds.map(|seconds| span(seconds - seconds % AGE_STEP));
        match (age, gaps.is_empty()) {
            (Some(age), _) if *cached => styled(format!(" cached, {age} old "), theme.warning),
            (Some(age), false) => styled(format!(" {age} old, incomplete "), theme.error),
            (None, false) => styled(" no answer ", theme.error),
            _ if *partial => styled(" in these panes only ", theme.muted),
            _ if *loading => styled(" loading ", theme.busy),
            (Some(age), _) => styled(if age == "0s" { " now ".into() } else { format!(" {age} ") }, theme.muted),
            (None, _) => Span::default(),
        }
    }

    /// The lines that it would fill.
    pub fn wanted_height(&self, boxed: bool) -> usize {
        (self.table.total() + usize::from(self.trouble().is_some())).max(1) + if boxed { 3 } else { 1 }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, look: Look) {
        let theme = canvas.theme;
        let border = if look.focused { theme.accent } else { theme.border };
        let mut inside = Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area };
        match look.boxed {
            true => inside = canvas.frame(area, border),
            false => canvas.fill(line_of(area, 0), "─", border),
        }
        let age = self.age(canvas);
        let top = canvas.right(Canvas::edge(area, 0), [age]);
        let mut top = canvas.text(top, self.title(canvas, look));
        if !self.table.filter.applied.is_empty() {
            let filter = &self.table.filter.applied;
            let text = format!("/{filter:.30}{} ", if filter.chars().count() > 30 { "…" } else { "" });
            top = canvas.text(top, [styled(text, theme.changed.not_underlined())]);
        }
        if self.table.total() > 0 || (!self.standing.loading && self.standing.gaps.is_empty()) {
            let place = if look.boxed { Canvas::edge(area, usize::from(area.height).max(2) - 1) } else { top };
            canvas.text(
                place,
                [styled(format!("{} {} ", if look.boxed { "" } else { "·" }, self.summary()), theme.muted)],
            );
        }

        if matches!(self.table.topic, Topic::Fleet) && inside.height > 8 {
            let lines = textwrap::wrap(&self.sums().by_cloud, usize::from(inside.width).max(20) - 2);
            for line in lines.iter().take(2).rev() {
                canvas.text(
                    line_of(inside, usize::from(inside.height) - 1),
                    [styled(format!(" {}", line.replace('\u{a0}', " ")), theme.accent)],
                );
                inside.height -= 1;
            }
        }
        if let Some(trouble) = self.trouble().filter(|_| inside.height > u16::from(self.table.total() > 0)) {
            let style = if self.standing.gaps.is_empty() { theme.warning } else { theme.error };
            let line = line_of(inside, self.table.total().min(1) * (usize::from(inside.height) - 1));
            canvas.text(line, [styled(format!("  ✗ {trouble}"), style)]);
            inside.height -= 1;
        } else if self.table.shown.is_empty() {
            canvas.text(
                line_of(inside, usize::from(look.boxed)),
                [styled(format!("    {}", self.emptiness(canvas)), theme.muted)],
            );
        }
        self.table.draw(canvas, inside, look.boxed && inside.height > 1 && !self.table.shown.is_empty(), look.focused);
    }

    fn emptiness(&self, canvas: &Canvas) -> String {
        match self.table.topic {
            _ if self.standing.loading || self.standing.partial => String::new(),
            _ if self.table.total() > 0 => {
                format!("Nothing matches. {} clears the filter.", canvas.keymap.key(Command::Back))
            }
            Topic::Attention => "Nothing needs attention.".into(),
            Topic::Kind(kind) if kind.info.creates => {
                format!("None yet. {} creates one.", canvas.keymap.key(Command::New))
            }
            _ => "None.".into(),
        }
    }
}

impl Sums {
    fn of(Table { shown: rows, topic, .. }: &Table) -> Self {
        let (mut all, mut clouds) = (Tally::default(), BTreeMap::<&str, Tally>::new());
        for run in rows.chunk_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin)) {
            all.add(run);
            if matches!(topic, Topic::Fleet) {
                clouds.entry(run[0].origin.kind.cloud()).or_default().add(run);
            }
        }
        // Joined by spaces that do not break, so that a cloud's figures wrap together.
        let part = |(cloud, tally): (&&str, &Tally)| {
            format!("{cloud} {} {}", tally.rows, tally.cost()).trim_end().replace(' ', "\u{a0}")
        };
        Self { rows: rows.clone(), cost: all.cost(), by_cloud: clouds.iter().map(part).collect::<Vec<_>>().join("   ") }
    }
}

#[derive(Default)]
struct Tally {
    rows: usize,
    priced: usize,
    totals: Totals,
}

impl Tally {
    fn add(&mut self, rows: &[Arc<Row>]) {
        self.rows += rows.len();
        for cost in rows.iter().filter_map(|row| row.cost.as_ref()) {
            self.priced += 1;
            self.totals.add(cost);
        }
    }

    fn cost(&self) -> String {
        match self.rows - self.priced {
            _ if self.priced == 0 => String::new(),
            0 => self.totals.to_string(),
            unknown => format!("{} + {unknown} unknown", self.totals),
        }
    }
}
