//! A frame: the header, the screen, the status line, the hints, and the overlays over them.

use std::time::{Duration, Instant};

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{App, Overlay};
use crate::fleet::{Store, Topic};
use crate::model::text::count;
use crate::ui::command::Command;
use crate::ui::screens::Screen;
use crate::ui::widgets::{Canvas, Picture, line_of, styled};

impl App {
    /// On a blank picture. Gives when it goes out of date by itself.
    pub fn draw(&mut self, picture: &mut Picture) -> Option<Duration> {
        self.sync();
        self.flash.take_if(|flash| flash.until.is_some_and(|until| until <= Instant::now()));
        picture.ascii = self.abilities.ascii || self.settings.config.ascii;
        let (area, height) = (picture.area(), usize::from(picture.area().height));
        let body = Rect { y: area.y + 1, height: area.height.saturating_sub(3), ..area }.intersection(area);
        let mut canvas =
            Canvas { picture, theme: &self.theme, keymap: &self.keymap, accounts: &self.known, expires_in: None };
        if self.theme.base != Style::new().fg(Default::default()).bg(Default::default()) {
            canvas.tint(area, self.theme.base);
        }
        if let Some(screen) = self.screens.last_mut().filter(|_| !body.is_empty()) {
            screen.draw(&mut canvas, body);
        }
        self.draw_header(&mut canvas, line_of(area, 0));
        if height >= 3 {
            self.draw_status(&mut canvas, line_of(area, height - 2));
            self.draw_hint_bar(&mut canvas, line_of(area, height - 1));
        }
        for overlay in self.overlays.iter_mut().filter(|_| !body.is_empty()) {
            overlay.draw(&mut canvas, body, &self.store, self.last_apply);
        }
        canvas.expires_in
    }

    fn draw_hint_bar(&self, canvas: &mut Canvas, line: Rect) {
        match self.overlays.last() {
            None => canvas.hints(line, &self.hints(), 2),
            Some(Overlay::Waiting { label, .. }) => {
                let rest = canvas.text(line, [styled(format!(" ◐ {label}… "), self.theme.busy)]);
                canvas.hints(rest, &self.keymap.hints([(Command::Back, "give up")], true), 0);
            }
            Some(_) => {}
        }
    }

    fn draw_header(&self, canvas: &mut Canvas, line: Rect) {
        let theme = &self.theme;
        let home = if let Screen::Home(home) = self.screen() { Some(home) } else { None };
        let findings = home.map(|home| &home.findings).filter(|pane| pane.table.total() > 0).map(|pane| {
            let more = if pane.standing.is_whole() { "" } else { "+" };
            let verb = if pane.table.total() == 1 && more.is_empty() { "needs" } else { "need" };
            format!(" {} {}{more} {verb} attention ", self.keymap.key(Command::Go("attention")), pane.table.total())
        });
        let notices = [
            findings.map(|text| styled(text, theme.warning)),
            (self.jobs.running() > 0)
                .then(|| styled(format!(" ◐ {} running ", count(self.jobs.running(), "job")), theme.busy)),
        ];
        let switches =
            self.switches.iter().map(|(name, switch)| styled(format!(" {name}: {} ", switch.label), theme.accent));
        let line = canvas.right(line, switches.chain(notices.into_iter().flatten()));
        let badges = [(self.settings.demo, " DEMO "), (self.settings.read_only, " READ-ONLY ")]
            .into_iter()
            .filter(|(shown, _)| *shown);
        let badges = badges.flat_map(|(_, badge)| [styled(badge, theme.warning.reversed()), styled(" ", Style::new())]);
        let line = canvas.text(line, [styled(" fleetdeck ", theme.accent.bold())].into_iter().chain(badges));
        if home.is_some() { self.draw_counts(canvas, line) } else { self.draw_crumbs(canvas, line) }
    }

    fn draw_counts(&self, canvas: &mut Canvas, line: Rect) {
        let machines = match self.store.lists(Topic::Fleet).map(|rows| rows.len()).sum::<usize>() {
            all if self.store.standing(Topic::Fleet, &self.accounts).is_whole() => count(all, "machine"),
            some => format!("{some}+ machines"),
        };
        let (shown, known) = (self.accounts.0.len(), self.known.0.len());
        let among = if shown < known { format!(" of {known}") } else { String::new() };
        let both = format!(" {}{among} · {machines}", count(shown, "account"));
        let text = if both.chars().count() <= line.width.into() { both } else { format!(" {machines}") };
        canvas.text(line, [styled(text, self.theme.muted)]);
    }

    fn draw_crumbs(&self, canvas: &mut Canvas, line: Rect) {
        let mut crumbs: Vec<_> = self.screens.iter().map(Screen::crumb).collect();
        let here = crumbs.pop().unwrap_or_default();
        while !crumbs.is_empty()
            && crumbs.iter().chain([&here]).map(|crumb| crumb.chars().count() + 3).sum::<usize>() > line.width.into()
        {
            crumbs.remove(0);
        }
        let trail = crumbs.into_iter().map(|crumb| styled(format!(" {crumb} ›"), self.theme.muted));
        canvas.text(line, trail.chain([styled(format!(" {here}"), Style::new().bold())]));
    }

    fn draw_status(&self, canvas: &mut Canvas, line: Rect) {
        let theme = &self.theme;
        if let Some(filter) =
            self.screen().pane().map(|pane| &pane.table.filter).filter(|filter| filter.typing || filter.hint.is_some())
        {
            let (hint, style) = match &filter.hint {
                Some(hint) => (hint.as_str(), theme.warning),
                None if filter.input.value().is_empty() => {
                    ("web  status=running  tag=prod  cost>20  !word", theme.muted)
                }
                None => ("", theme.muted),
            };
            // The text keeps at least a third of the line.
            let room = Rect { x: line.x + line.width / 3, width: line.width - line.width / 3, ..line };
            let width = line.width / 3 + canvas.right(room, [styled(format!(" {hint} "), style)]).width;
            let rest = canvas.text(Rect { width, ..line }, [styled(" /", theme.accent.bold())]);
            return canvas.input(rest, &filter.input, false, Style::new());
        }
        let finding = self
            .screen()
            .pane()
            .filter(|_| self.overlays.is_empty())
            .and_then(|pane| pane.table.selected()?.findings.first());
        let (text, style) = match (&self.flash, self.jobs.progress(), finding) {
            (Some(flash), ..) => {
                if let Some(until) = flash.until {
                    canvas.expire_in(until.saturating_duration_since(Instant::now()));
                }
                (flash.text.clone(), theme.tone(flash.tone))
            }
            (_, Some(progress), _) => (format!("◐ {progress}"), theme.busy),
            (_, _, Some(finding)) => (format!("! {}", finding.reason), theme.warning),
            _ => return,
        };
        canvas.text(line, [styled(format!(" {text}"), style)]);
    }
}

impl Overlay {
    fn draw(&mut self, canvas: &mut Canvas, body: Rect, store: &Store, last_apply: Option<Instant>) {
        if !matches!(self, Self::Waiting { .. }) {
            // What is behind steps back.
            let faded = canvas.theme.base.patch(canvas.theme.border);
            canvas.tint(body, faded.not_bold().not_reversed().not_underlined());
        }
        match self {
            Self::Form(editing) => editing.draw(canvas, body),
            Self::Menu(chooser) => {
                chooser.settle(store);
                chooser.menu.draw(canvas, body);
            }
            Self::Dialog(asked) => asked.dialog.draw(canvas, body, last_apply),
            Self::Waiting { .. } => {}
        }
    }
}
