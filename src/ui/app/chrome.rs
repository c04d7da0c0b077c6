//! A frame: the header, the screen, the status line, the hints, and the overlays over them.

use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use super::editing::Purpose;
use super::{App, Overlay};
use crate::fleet::Topic;
use crate::model::Health;
use crate::model::text::count;
use crate::ui::command::Command;
use crate::ui::keymap::Hint;
use crate::ui::screens::{Look, Screen};
use crate::ui::theme::to_ascii;
use crate::ui::widgets::{Canvas, line_of, styled};

impl App {
    /// Gives where the cursor goes, and when the frame goes out of date by itself.
    pub fn draw(&mut self, buffer: &mut Buffer) -> (Option<Position>, Option<Duration>) {
        self.sync();
        self.flash.take_if(|flash| flash.until.is_some_and(|until| until <= Instant::now()));
        let area = buffer.area;
        let height = usize::from(area.height);
        let body = Rect { y: area.y + 1, height: area.height.saturating_sub(3), ..area }.intersection(area);
        if self.theme.base != Style::new().fg(Default::default()).bg(Default::default()) {
            buffer.set_style(area, self.theme.base);
        }
        let (mut screens, mut overlays) = (std::mem::take(&mut self.screens), std::mem::take(&mut self.overlays));
        let mut canvas = self.canvas(buffer);
        match screens.last_mut().filter(|_| !body.is_empty()) {
            Some(Screen::Home(home)) => home.draw(&mut canvas, body),
            Some(Screen::List(pane)) => pane.draw(&mut canvas, body, Look { key: None, focused: true, boxed: true }),
            Some(Screen::Detail(detail)) => detail.draw(&mut canvas, body),
            Some(Screen::Watch(watch)) => watch.draw(&mut canvas, body),
            Some(Screen::Page(page)) => page.draw(&mut canvas, body),
            None => {}
        }
        let expires_in = canvas.expires_in;
        self.screens = screens;

        let mut canvas = Canvas { expires_in, ..self.canvas(buffer) };
        self.draw_header(&mut canvas, line_of(area, 0));
        if height >= 3 {
            self.draw_status(&mut canvas, line_of(area, height - 2));
            self.draw_overlays(&mut canvas, &mut overlays, body, line_of(area, height - 1));
        }
        let frame = (canvas.cursor, canvas.expires_in);
        self.overlays = overlays;
        if self.abilities.ascii || self.settings.config.ascii {
            to_ascii(buffer);
        }
        frame
    }

    fn canvas<'a>(&'a self, buffer: &'a mut Buffer) -> Canvas<'a> {
        Canvas {
            buffer,
            theme: &self.theme,
            keymap: &self.keymap,
            accounts: &self.known,
            cursor: None,
            expires_in: None,
        }
    }

    fn draw_overlays(&self, canvas: &mut Canvas, overlays: &mut [Overlay], body: Rect, hint_bar: Rect) {
        match overlays.last() {
            None => canvas.hints(hint_bar, &self.hints(), 2),
            Some(Overlay::Waiting { label, .. }) => {
                let rest = canvas.text(hint_bar, [styled(format!(" ◐ {label}… "), self.theme.busy)]);
                canvas.hints(rest, &self.keymap.hints([(Command::Back, "give up")], true), 0);
            }
            Some(_) => {}
        }
        for overlay in
            overlays.iter_mut().filter(|overlay| !matches!(overlay, Overlay::Waiting { .. }) && !body.is_empty())
        {
            // What is behind steps back.
            canvas
                .buffer
                .set_style(body, self.theme.base.patch(self.theme.border).not_bold().not_reversed().not_underlined());
            match overlay {
                Overlay::Form(editing) => {
                    let copies =
                        matches!(editing.purpose, Purpose::Create { like: Some(_), .. }) && !editing.form.is_touched();
                    let whole =
                        matches!(editing.purpose, Purpose::Create { .. } | Purpose::Edit { then_watch: false, .. });
                    let extra = [(Command::StartFromCopy, copies), (Command::Editor, whole)]
                        .into_iter()
                        .filter(|(_, applies)| *applies);
                    editing.form.draw(canvas, body, self.keymap.hints(extra.map(|(command, _)| (command, "")), true));
                }
                Overlay::Menu(chooser) => {
                    chooser.settle(&self.store);
                    chooser.menu.draw(canvas, body);
                }
                Overlay::Dialog(asked) => asked.dialog.draw(canvas, body, self.last_apply),
                Overlay::Waiting { .. } => {}
            }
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
        if home.is_some() {
            let machines: usize = self.store.lists(Topic::Fleet).map(|rows| rows.len()).sum();
            let among = if self.accounts.0.len() < self.known.0.len() {
                format!(" of {}", self.known.0.len())
            } else {
                String::new()
            };
            let machines = if self.store.standing(Topic::Fleet, &self.accounts).is_whole() {
                count(machines, "machine")
            } else {
                format!("{machines}+ machines")
            };
            canvas.text(
                line,
                [styled(format!(" {}{among} · {machines}", count(self.accounts.0.len(), "account")), theme.muted)],
            );
            return;
        }
        let mut crumbs: Vec<_> = self.screens.iter().map(Screen::crumb).collect();
        let here = crumbs.pop().unwrap_or_default();
        while !crumbs.is_empty()
            && crumbs.iter().chain([&here]).map(|crumb| crumb.chars().count() + 3).sum::<usize>() > line.width.into()
        {
            crumbs.remove(0);
        }
        let trail = crumbs.into_iter().map(|crumb| styled(format!(" {crumb} ›"), theme.muted));
        canvas.text(line, trail.chain([styled(format!(" {here}"), Style::new().bold())]));
    }

    fn draw_status(&self, canvas: &mut Canvas, line: Rect) {
        let theme = &self.theme;
        if let Some(filter) =
            self.screen().pane().map(|pane| &pane.table.filter).filter(|filter| filter.typing || filter.hint.is_some())
        {
            let hint = filter.hint.as_deref().unwrap_or(if filter.input.value().is_empty() {
                "web  status=running  tag=prod  cost>20  !word"
            } else {
                ""
            });
            let room = Rect { x: line.x + line.width / 3, width: line.width - line.width / 3, ..line };
            let width = line.width
                - (room.width
                    - canvas
                        .right(
                            room,
                            [styled(
                                format!(" {hint} "),
                                if filter.hint.is_some() { theme.warning } else { theme.muted },
                            )],
                        )
                        .width);
            let rest = canvas.text(Rect { width, ..line }, [styled(" /", theme.accent.bold())]);
            return canvas.input(rest, &filter.input, false, Style::new());
        }
        let finding = self.screen().pane().and_then(|pane| pane.table.selected()?.findings.first());
        let (text, style) = match (&self.flash, self.jobs.progress(), finding) {
            (Some(flash), ..) => {
                flash.until.iter().for_each(|until| canvas.expire_in(until.saturating_duration_since(Instant::now())));
                (flash.text.clone(), theme.tone(flash.tone))
            }
            (_, Some(progress), _) => (format!("◐ {progress}"), theme.busy),
            (_, _, Some(finding)) => (format!("! {}", finding.reason), theme.warning),
            _ => return,
        };
        canvas.text(line, [styled(format!(" {text}"), style)]);
    }

    /// What works right now, the most useful first.
    fn hints(&self) -> Vec<Hint> {
        use Command::*;
        let screen = self.screen();
        let table = screen.pane().map(|pane| &pane.table);
        if table.is_some_and(|table| table.filter.typing) {
            return self.keymap.hints([(MarkAll, ""), (Open, "keep the filter"), (Back, "clear")], true);
        }
        let (marked, filtered) =
            table.map_or((false, false), |table| (table.marked().len() > 0, !table.filter.applied.is_empty()));
        let row = screen.row();
        let fix = row.and_then(|row| row.findings.iter().find_map(|finding| finding.fix.as_deref()));
        let fix = format!("fix: {}", fix.unwrap_or_default());
        let power = if row.is_some_and(|row| row.health == Health::Off) {
            [Act("start"); 2]
        } else {
            [Act("reboot"), Act("stop")]
        };
        let paused = row.is_some_and(|row| row.status.eq_ignore_ascii_case("paused"));
        let mut commands = vec![CancelJob, ResumeJob, Undo];
        commands.extend(match screen {
            _ if marked => vec![Actions, Act("stop"), Act("start"), Act("delete"), Mark, Back],
            Screen::Home(_) if table.is_none() => vec![New, Quit],
            Screen::Detail(_) => {
                vec![Fix, power[0], Edit, Scale, Actions, Back, Open, Next, power[1], Ssh, Watch, Copy, Export, Reveal]
            }
            Screen::Watch(_) => vec![Scale, Act(if paused { "resume" } else { "pause" }), Edit, Actions, Back],
            Screen::Page(_) => vec![New, Actions, Copy, Refresh, Back],
            _ if matches!(table.map(|table| table.topic), Some(Topic::Attention)) => {
                vec![Fix, Open, Actions, Silence, Filter, Back]
            }
            _ if filtered => vec![Open, MarkAll, Scale, Actions, Back, Edit, Filter, New, Act("delete")],
            Screen::Home(_) => vec![
                Next,
                Open,
                Scale,
                Watch,
                New,
                Edit,
                Filter,
                Actions,
                Fix,
                Zoom,
                Go("attention"),
                Go("fleet"),
                Quit,
            ],
            Screen::List(_) => {
                vec![Open, Scale, Watch, New, Edit, Filter, Actions, Back, Fix, Mark, Sort, Ssh, Act("delete")]
            }
        });
        commands.dedup();
        let label = |command| match command {
            Fix => fix.as_str(),
            Undo if self.selected_job().is_none() => "reopen form",
            Next if matches!(screen, Screen::Home(_)) => "pane",
            Open if matches!(screen, Screen::Detail(_)) => "follow link",
            New if self.is_about_accounts() => "add an account",
            Back if marked => "unmark",
            _ => "",
        };
        let offered = commands.into_iter().filter(|command| self.offers(*command)).chain([Palette, Help]);
        self.keymap.hints(offered.map(|command| (command, label(command))), false)
    }
}
