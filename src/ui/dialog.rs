//! The one dialog. It owns what it will do, so no refresh can change that, and only a deliberate key confirms it.

use std::time::{Duration, Instant};

use indexmap::IndexMap;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use tui_input::Input;

use super::command::Command;
use super::widgets::{Canvas, Sheet, line_of, styled};
use crate::fleet::{Proposal, Review, Tone};
use crate::model::text::{capitalized, count};
use crate::model::{Fault, Severity, Tick, Totals};

/// No one has read a plan sooner, so a key that comes sooner was typed ahead.
const TIME_TO_SEE: Duration = Duration::from_millis(250);
/// Longer than a keyboard waits before it repeats a held key.
const HELD_KEY_GAP: Duration = Duration::from_millis(750);

pub struct Dialog {
    title: String,
    account: String,
    pub plans: Vec<Proposal>,
    /// The label of the key that confirms. A notice has none.
    verb: Option<&'static str>,
    review: Review,
    pub sheet: Sheet,
    /// What has to be typed, where a key is not enough.
    phrase: Option<String>,
    pub typed: Input,
    /// What was last entered in vain.
    pub mistyped: Option<String>,
    pub tick: usize,
    shown_at: Option<Instant>,
    requests: bool,
    reveal: bool,
}

/// A row of a bulk action, as it was planned.
pub struct Planned {
    pub name: String,
    pub hidden: bool,
    pub proposal: Result<Proposal, Fault>,
}

impl Dialog {
    pub fn question(title: impl ToString, account: &str, review: Review, verb: Option<&'static str>) -> Self {
        Self {
            title: title.to_string(),
            account: account.into(),
            plans: Vec::new(),
            verb,
            sheet: Sheet::new(review.clone()),
            review,
            phrase: None,
            typed: Input::default(),
            mistyped: None,
            tick: 0,
            shown_at: None,
            requests: false,
            reveal: false,
        }
    }

    pub fn notice(title: impl ToString, tone: Tone, text: &str) -> Self {
        let mut review = Review::default();
        review.text(tone, text);
        Self::question(title, "", review, None)
    }

    pub fn of_plan(proposal: Proposal) -> Self {
        let title = format!("{} · {}", proposal.title(), proposal.place());
        let dialog = Self::question(title, &proposal.intent.account, proposal.review(false), Some("apply"));
        Self { phrase: proposal.phrase(), plans: vec![proposal], ..dialog }
    }

    /// Marked rows that the filter hides are listed first.
    pub fn of_bulk(verb: &str, noun: &str, mut rows: Vec<Planned>) -> Self {
        rows.sort_by_key(|row| !row.hidden);
        let (mut list, mut plans, mut hidden) = (Review::default(), Vec::new(), 0);
        for Planned { name, hidden: is_hidden, proposal } in rows {
            match proposal {
                Err(fault) => list.line(Tone::Muted, name, format!("left out: {fault}")),
                Ok(proposal) if proposal.plan.steps.is_empty() => list.line(Tone::Muted, name, "nothing to do"),
                Ok(proposal) => {
                    let (tone, remark) =
                        if is_hidden { (Tone::Warning, " · hidden by the filter") } else { (Tone::Plain, "") };
                    list.line(tone, name, proposal.place() + remark);
                    hidden += usize::from(is_hidden);
                    plans.push(proposal);
                }
            }
        }
        let mut review = summary_of(&plans, hidden);
        review.0.extend(list.0);
        let accounts: indexmap::IndexSet<_> = plans.iter().map(|plan| plan.intent.account.as_str()).collect();
        let title = format!(
            "{} {} · {}",
            capitalized(verb),
            count(plans.len(), noun),
            Vec::from_iter(accounts.clone()).join(", ")
        );
        let accented =
            plans.iter().find(|plan| plan.on.account.accent.is_some()).map_or("", |plan| &plan.intent.account);
        let mut dialog = Self::question(title, accented, review, (!plans.is_empty()).then_some("apply"));
        dialog.phrase = plans.iter().any(|plan| plan.plan.has(Severity::Destroy)).then(|| plans.len().to_string());
        Self { plans, ..dialog }
    }

    pub fn is_typed(&self) -> bool {
        self.phrase.is_some()
    }

    pub fn is_notice(&self) -> bool {
        self.verb.is_none()
    }

    pub fn is_shown(&self) -> bool {
        self.shown_at.is_some()
    }

    pub fn ticks(&self) -> &[Tick] {
        if let [only] = self.plans.as_slice() { &only.plan.ticks } else { &[] }
    }

    /// How long until a key counts, given when the key that confirms was last pressed.
    fn guard(&self, last_press: Option<Instant>) -> Duration {
        let unseen = self.shown_at.map_or(TIME_TO_SEE, |shown| TIME_TO_SEE.saturating_sub(shown.elapsed()));
        let held = last_press.filter(|_| !self.is_typed()).map(|press| HELD_KEY_GAP.saturating_sub(press.elapsed()));
        unseen.max(held.unwrap_or_default())
    }

    pub fn is_confirmed_by(&self, command: Command, last_press: Option<Instant>) -> bool {
        let answered = match &self.phrase {
            Some(phrase) => command == Command::Open && self.typed.value().trim() == phrase,
            None => command == Command::Apply,
        };
        answered && !self.is_notice() && self.guard(last_press).is_zero()
    }

    /// Switches between the plan and its requests, or their secrets.
    pub fn toggle(&mut self, command: Command) {
        self.requests ^= command == Command::Requests && !self.plans.is_empty();
        self.reveal ^= command == Command::Reveal;
        self.sheet = Sheet::new(match self.plans.as_slice() {
            plans if self.requests => Review(plans.iter().flat_map(|plan| plan.requests(self.reveal).0).collect()),
            [only] if self.reveal => only.review(true),
            _ => self.review.clone(),
        });
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, last_press: Option<Instant>) {
        self.shown_at.get_or_insert_with(Instant::now);
        let (theme, guard) = (canvas.theme, self.guard(last_press));
        if !guard.is_zero() {
            canvas.expire_in(guard);
        }
        let width = Canvas::popup_width(area, if area.width > 110 { 96 } else { 76 });
        let text_height = self.sheet.height_at(width.saturating_sub(4));
        let spaced = |lines: usize| if lines == 0 { 0 } else { lines + 1 };
        let (ticks, prompt) = (spaced(self.ticks().len().min(6)), spaced(self.is_typed().into()));
        let overflows = text_height + ticks + prompt + 2 > area.height.into();

        let confirm = if self.is_typed() { Command::Open } else { Command::Apply };
        let commands = [
            (confirm, self.verb.unwrap_or(""), !self.is_notice() && guard.is_zero()),
            (Command::Tick, "", ticks > 0),
            (Command::Move(super::command::Motion::PageDown), "", overflows),
            (Command::Requests, if self.requests { "plan" } else { "" }, !self.plans.is_empty()),
            (Command::Copy, "copy as code", self.plans.len() == 1),
            (Command::Back, "", true),
        ];
        let hint = |(command, label, _): (Command, &str, bool)| {
            canvas.keymap.hints([(command, label)], self.is_typed() && command != Command::Tick)
        };
        let hints: Vec<_> = commands.into_iter().filter(|hint| hint.2).flat_map(hint).collect();
        let accent =
            canvas.account_style(&self.account).unwrap_or(if self.is_typed() { theme.error } else { theme.accent });
        let inside = canvas.popup(area, (width, text_height + ticks + prompt), &self.title, accent, &hints);
        let parts = [Constraint::Fill(1), Constraint::Length(ticks as u16), Constraint::Length(prompt as u16)];
        let [text, ticks, prompt] = Layout::vertical(parts).areas(inside);
        self.sheet.draw(canvas, text);

        for (position, (index, tick)) in self.ticks().iter().enumerate().skip(self.tick.saturating_sub(5)).enumerate() {
            let (cursor, mark) = (if index == self.tick { "▶" } else { " " }, if tick.on { "[x]" } else { "[ ]" });
            let style = if tick.on { theme.error } else { Style::new() };
            canvas.text(
                line_of(ticks, position + 1),
                [styled(cursor, theme.accent), styled(format!(" {mark} {}", tick.label), style)],
            );
        }
        if let Some(phrase) = &self.phrase {
            let ask = [
                styled("Type ", Style::new()),
                styled(phrase, theme.error.bold()),
                styled(" to confirm: ", Style::new()),
            ];
            let typed = self.typed.value().trim();
            let is_wrong = typed != phrase && self.mistyped.as_deref().map(str::trim) == Some(typed);
            let rest = canvas.text(line_of(prompt, 1), ask);
            let rest = canvas.right(rest, is_wrong.then(|| styled(" ✗ does not match", theme.error)));
            canvas.input(rest, &self.typed, false, Style::new().bold());
        }
    }
}

/// What many plans do together: each consequence once, and the change in cost.
fn summary_of(plans: &[Proposal], hidden: usize) -> Review {
    const MOST_CONSEQUENCES: usize = 6;
    let (mut review, mut consequences, mut change) =
        (Review::default(), IndexMap::<_, usize>::new(), Totals::default());
    for Proposal { plan, .. } in plans {
        plan.consequences.iter().for_each(|said| *consequences.entry((said.severity, &said.text)).or_default() += 1);
        if let Some((before, after)) = plan.cost.as_ref().and_then(|cost| cost.before.as_ref().zip(cost.after.as_ref()))
        {
            change.add(&before.times(-1));
            change.add(after);
        }
    }
    if hidden > 0 {
        review.consequence(Severity::Warning, &format!("The filter hides {} of these.", hidden));
    }
    consequences.sort_by(|(a, _), _, (b, _), _| b.cmp(a));
    for ((severity, text), times) in consequences.iter().take(MOST_CONSEQUENCES) {
        review.consequence(*severity, &if *times > 1 { format!("{text} ({times} times)") } else { text.to_string() });
    }
    if let Some(more @ 1..) = consequences.len().checked_sub(MOST_CONSEQUENCES) {
        review.line(Tone::Warning, "", format!("  and {more} more of the like"));
    }
    if !change.is_empty() {
        review.line(Tone::Plain, "", format!("Cost  changes by {change}, where prices are known"));
    }
    review.gap();
    review
}
