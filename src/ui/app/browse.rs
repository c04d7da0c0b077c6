//! The commands of the screens: when each applies, and what it does.

use std::rc::Rc;
use std::sync::Arc;

use super::{App, Deed};
use crate::clouds::{AnyKind, kind_named};
use crate::fleet::{Review, Silences, Tone, Topic};
use crate::model::text::count;
use crate::model::{Fault, Row};
use crate::ui::Effect;
use crate::ui::command::{Command, Mode, Motion};
use crate::ui::dialog::Dialog;
use crate::ui::programs::{self, Invocation, Program};
use crate::ui::screens::{About, Screen};

impl App {
    /// The marked rows, or else the selected one.
    pub(super) fn targets(&self) -> Vec<Arc<Row>> {
        let marked = self.screen().pane().into_iter().flat_map(|pane| pane.table.marked().cloned());
        Some(Vec::from_iter(marked))
            .filter(|rows| !rows.is_empty())
            .unwrap_or_else(|| Vec::from_iter(self.screen().row().cloned()))
    }

    /// The kind that `n` would create here.
    pub(super) fn kind_in_view(&self) -> Option<&'static AnyKind> {
        match self.screen().pane().map(|pane| pane.table.topic) {
            Some(Topic::Kind(kind)) => Some(kind),
            _ => self.screen().subject().map(|subject| subject.kind),
        }
    }

    /// Whether the command has something to act on here. Hints and the palette show only those that do.
    pub(super) fn offers(&self, command: Command) -> bool {
        let (screen, pane) = (self.screen(), self.screen().pane());
        let resource = screen.row().and_then(|row| Some((row, self.owner(row)?)));
        let has =
            |test: &dyn Fn(&Row, &AnyKind) -> bool| resource.as_ref().is_some_and(|(row, (kind, _))| test(row, kind));
        let writable = resource.as_ref().is_some_and(|(_, (_, on))| !on.account.read_only);
        match command {
            Command::Open => {
                pane.is_some_and(|pane| pane.table.selected().is_some())
                    || matches!(screen, Screen::Detail(detail) if detail.link().is_some())
            }
            Command::Back => {
                self.screens.len() > 1
                    || pane.is_some_and(|pane| pane.table.marked().len() > 0 || !pane.table.filter.applied.is_empty())
            }
            Command::Forward => !self.ahead.is_empty(),
            Command::Home => self.screens.len() > 1,
            Command::Next | Command::Previous => match screen {
                Screen::Home(home) => home.panes.len() > 1,
                Screen::Detail(detail) => detail.links().len() > 1,
                _ => false,
            },
            Command::Zoom => matches!(screen, Screen::Home(_)) && pane.is_some(),
            Command::Filter | Command::Sort => pane.is_some(),
            Command::Mark | Command::MarkAll => pane.is_some() && resource.is_some(),
            Command::New if self.is_about_accounts() => !self.settings.demo,
            Command::New => self
                .kind_in_view()
                .is_some_and(|kind| kind.info.creates && self.accounts.having(kind).any(|on| !on.account.read_only)),
            Command::Edit => writable && has(&|_, kind| kind.info.edits),
            Command::Scale => writable && has(&|_, kind| kind.info.scales),
            Command::Watch => has(&|_, kind| kind.info.scales) && !matches!(screen, Screen::Watch(_)),
            Command::Actions => resource.is_some() || self.is_about_accounts(),
            Command::Act(name) => writable && has(&|_, kind| kind.actions.iter().any(|action| action.name == name)),
            Command::Fix => writable && has(&|row, _| row.findings.iter().any(|finding| finding.fix.is_some())),
            Command::Silence => has(&|row, _| !row.findings.is_empty()),
            Command::Ssh => has(&|row, kind| !row.addresses.is_empty() && (kind.info.machine || kind.info.reachable)),
            Command::Copy => {
                screen.row().is_some() || matches!(screen, Screen::Page(page) if matches!(page.about, About::Text(_)))
            }
            Command::Export => has(&|_, kind| kind.info.edits || kind.info.creates),
            Command::Reveal => matches!(screen, Screen::Detail(_)),
            Command::Undo => self.selected_job().map_or(self.shelved.is_some(), |job| job.undone().is_ok()),
            Command::ResumeJob => self.selected_job().is_some_and(|job| job.check_unfinished().is_ok()),
            Command::CancelJob => self.cancellable().is_some(),
            Command::User(index) => {
                let command = &self.settings.config.commands[index];
                (writable || command.read_only)
                    && has(&|_, kind| {
                        command.kinds.is_empty()
                            || command.kinds.iter().any(|name| name.eq_ignore_ascii_case(kind.info.name))
                    })
            }
            other => other.info().is_some_and(|info| info.modes.contains(&Mode::Browse)),
        }
    }

    pub(super) fn run(&mut self, command: Command) {
        self.screen_mut().panes().iter_mut().for_each(|pane| pane.table.settle());
        let row = self.screen().row().cloned();
        match (command, row) {
            // They give their own reasons, and a bulk action does not depend on the selected row.
            (Command::Act(name), _) => self.act(name, self.targets()),
            (Command::Undo, _) if self.selected_job().is_some() => self.undo_job(),
            (Command::ResumeJob, _) => self.resume_job(),
            (Command::Edit | Command::Scale | Command::New | Command::Fix | Command::User(_), row)
                if !self.offers(command) =>
            {
                self.warn(self.why_not(command, row.as_deref()));
            }
            _ if !self.offers(command) => {}
            (Command::Open, Some(row)) if self.screen().pane().is_some() => match self.selected_job() {
                Some(job) => self.open_job(job.id.clone()),
                None => self.open_detail(row),
            },
            (Command::Edit | Command::Scale, Some(row)) => self.edit(row, command == Command::Scale),
            (Command::Watch, Some(row)) => self.open_watch(row),
            (Command::Fix, Some(row)) => self.fix(row),
            (Command::Ssh | Command::User(_), Some(row)) => self.launch(command, &row),
            (Command::Export, Some(row)) => self.open_exports(row),
            (Command::Silence, _) => self.silence(),
            (Command::New, _) if self.is_about_accounts() => self.open_logins(),
            (Command::New, row) if let Some(kind) = self.kind_in_view() => self.create(kind, row),
            (Command::Actions, _) => self.open_actions(),
            (Command::Copy, _) => self.open_copies(),
            (Command::Sort, _) => self.open_sorts(),
            (Command::Palette, _) => self.open_palette(),
            (Command::Help, _) => self.open_help(),
            (Command::Go(name), _) => self.go_to_view(name),
            (Command::Accounts, _) => self.open_accounts(),
            (Command::Home, _) => self.go_back(1),
            (Command::Forward, _) => self.go_forward(),
            (Command::Refresh, _) => self.refresh(),
            (Command::Undo, _) => self.reopen_form(),
            (Command::CancelJob, _) => self.cancel_job(),
            (Command::Quit, _) => self.quit(),
            (Command::Suspend, _) if self.jobs.running() > 0 => {
                self.warn("A job is running, and would be frozen halfway.")
            }
            (Command::Suspend, _) => self.effects.push(Effect::Suspend),
            (Command::Pane(index), _) => {
                self.go_back(1);
                if let Screen::Home(home) = self.screen_mut() {
                    home.focus = if index < home.panes.len() { index } else { home.focus };
                }
            }
            _ => self.steer(command),
        }
    }

    fn why_not(&self, command: Command, row: Option<&Row>) -> String {
        match (row.and_then(|row| self.owner(row)), command) {
            (Some((_, on)), _) if on.account.read_only => format!("Account {} is read-only.", on.account.name),
            (Some(_), Command::Scale) => "Only a node pool or an instance group can be scaled.".into(),
            (Some(_), Command::Fix) => "It has no finding with a fix.".into(),
            (Some((kind, _)), Command::Edit) => format!("fleetdeck cannot edit {}.", kind.info.name),
            _ => "That does not apply here.".into(),
        }
    }

    /// The commands that stay within the screen, or leave by it.
    fn steer(&mut self, command: Command) {
        let depth = self.screens.len();
        match (command, self.screen_mut()) {
            (Command::Next | Command::Previous, Screen::Home(home)) => home.turn(command == Command::Next),
            (Command::Next | Command::Previous, Screen::Detail(detail)) => detail.turn(command == Command::Next),
            (Command::Move(motion), Screen::Detail(detail)) => detail.scroll(motion),
            (Command::Move(motion), Screen::Watch(watch)) => watch.scroll(motion),
            (Command::Move(motion), Screen::Page(page)) => page.sheet.scroll(motion),
            (Command::Reveal, Screen::Detail(detail)) => {
                detail.toggle_secrets();
                self.arrive();
            }
            (Command::Open, Screen::Detail(detail)) if let Some(link) = detail.link().cloned() => {
                let account = detail.subject.on.account.name.clone();
                self.follow_link(&link, &account);
            }
            (_, screen) => match (command, screen.pane_mut().map(|pane| &mut pane.table)) {
                (Command::Move(motion), Some(table)) => table.step(motion),
                (Command::Filter, Some(table)) => table.filter.typing = true,
                (Command::MarkAll, Some(table)) => table.mark_all(),
                (Command::Mark, Some(table)) => {
                    table.toggle_mark();
                    table.step(Motion::Down);
                }
                (Command::Zoom, Some(table)) => {
                    let (topic, filter) = (table.topic, table.filter.applied.clone());
                    self.go(self.list(topic, &filter));
                }
                (Command::Back, Some(table)) if table.marked().len() > 0 => table.clear_marks(),
                (Command::Back, Some(table)) if table.filter.input.value() != table.filter.opening => {
                    table.filter.input = table.filter.opening.as_str().into();
                }
                (Command::Back, _) => self.go_back(depth - 1),
                _ => {}
            },
        }
    }

    fn fix(&mut self, row: Arc<Row>) {
        let fix = row.findings.iter().find_map(|finding| finding.fix.clone()).unwrap_or_default();
        let action = kind_named(row.origin.kind.name).and_then(|kind| kind.action(&fix));
        match action {
            Ok(action) => self.act(action.name, vec![row]),
            Err(_) => self.edit(row, fix == "scale"),
        }
    }

    fn silence(&mut self) {
        let (rows, mut added) = (self.targets(), Silences::default());
        for row in &rows {
            added.add(row);
            self.store.silences.add(row);
        }
        self.say(format!("Silenced {}. The palette's unsilence brings all back.", count(added.len(), "finding")));
        let dir = Silences::dir(&self.settings.places);
        self.later(async move { added.save(&dir) }, |app, saved| {
            saved.unwrap_or_else(|error| app.warn(format!("Silenced only until you quit: {error}")))
        });
    }

    pub(super) fn unsilence(&mut self) {
        self.store.silences = Silences::default();
        let dir = Silences::dir(&self.settings.places);
        self.later(async move { std::fs::remove_dir_all(dir) }, |app, _| app.say("No finding is silenced."));
    }

    fn refresh(&mut self) {
        let accounts = self.accounts.clone();
        let retry = async move {
            for api in accounts.0.iter().filter_map(|on| on.api().ok()) {
                api.retry_sign_in().await;
            }
        };
        self.later(retry, |app, ()| {
            app.effects.push(Effect::Sweep);
            app.arrive();
            app.diagnose_accounts();
        });
        self.say("Refreshing.");
    }

    fn launch(&mut self, command: Command, row: &Row) {
        let Some((_, on)) = self.owner(row) else { return };
        let own =
            if let Command::User(index) = command { self.settings.config.commands.get_index(index) } else { None };
        let invocation =
            own.map_or_else(|| programs::ssh(row, &on.account.ssh), |(_, own)| programs::user_command(row, own));
        let shown = |invocation: &Invocation| {
            shlex::try_join(invocation.words.iter().map(String::as_str)).map_err(Fault::invalid)
        };
        match invocation.and_then(|invocation| Ok((shown(&invocation)?, invocation))) {
            Err(fault) => self.complain(fault),
            Ok((line, _)) if self.settings.demo => {
                self.say(format!("The demo opens no connection. It would run: {line}"))
            }
            Ok((line, invocation)) => {
                let start: Deed =
                    Rc::new(move |app| app.effects.push(Effect::Program(Program::Run(invocation.clone()))));
                let Some((name, _)) = own.filter(|(_, own)| !own.read_only) else { return start(self) };
                let mut review = Review::default();
                review.text(Tone::Plain, &line);
                let title = format!("Run {name} on {} · {}", row.name, on.account.name);
                self.ask(Dialog::question(title, &on.account.name, review, Some("run")), Some(start));
            }
        }
    }
}
