//! Going from screen to screen, and keeping what is polled in step with what is seen.

use std::sync::Arc;

use super::App;
use crate::clouds::{AnyKind, Connection, clouds, kind_named};
use crate::fleet::{Query, Sort, Standing, Topic};
use crate::model::{Fault, Link, Result, Row};
use crate::settings::Config;
use crate::ui::Effect;
use crate::ui::screens::{Detail, Home, Pane, Screen, Subject, Watch};
use crate::ui::theme::colour_named;
use crate::ui::widgets::{Filter, Table};

const DEEPEST: usize = 30;
/// Up to this many rows on Home, the other lists are cheap enough to load just to count their findings.
const SMALL_FLEET: usize = 1_000;

/// What the config says about tables, accents and commands.
pub fn check_settings(config: &Config) -> Result<()> {
    for (name, keys) in &config.columns {
        columns(Topic::named(name), keys).map_err(|fault| fault.within(format!("columns.{name}")))?;
    }
    for (name, view) in &config.views {
        let check = || {
            let topic = Topic::named(&view.kind)?;
            view.columns.iter().try_for_each(|keys| columns(Ok(topic), keys).map(drop))?;
            view.sort.iter().try_for_each(|sort| Sort::parse(sort, topic).map(drop))?;
            Query::parse(&view.filter)
        };
        check().map_err(|fault| fault.within(format!("views.{name}")))?;
    }
    for (name, command) in &config.commands {
        let check = || match command.run.is_empty() {
            true => Err(Fault::invalid("run names no program")),
            false => command.kinds.iter().try_for_each(|kind| kind_named(kind).map(drop)),
        };
        check().map_err(|fault| fault.within(format!("commands.{name}")))?;
    }
    let accents = config.accounts.iter().filter_map(|(name, account)| Some((name, account.accent.as_ref()?)));
    for (name, accent) in accents {
        colour_named(accent).map_err(|fault| fault.within(format!("accounts.{name}.accent")))?;
    }
    Ok(())
}

fn columns(topic: Result<Topic>, keys: &[String]) -> Result<Vec<&'static str>> {
    let topic = topic?;
    if keys.is_empty() {
        Err(Fault::invalid("names no column"))
    } else {
        keys.iter().map(|key| topic.check_column(key)).collect()
    }
}

impl App {
    pub(super) fn home(&self) -> Screen {
        let main_kinds =
            clouds().iter().map(|cloud| &cloud.kinds[0]).filter(|kind| self.accounts.having(kind).next().is_some());
        let panes = main_kinds.map(|kind| self.pane(Topic::Kind(kind), "", None)).collect();
        let remarks = if self.accounts.0.is_empty() { self.unused_accounts() } else { Vec::new() };
        Screen::Home(Box::new(Home { panes, focus: 0, findings: self.pane(Topic::Attention, "", None), remarks }))
    }

    fn pane(&self, topic: Topic, filter: &str, own_columns: Option<&Vec<String>>) -> Pane {
        let configured = self.settings.config.columns.iter().find(|(name, _)| name.eq_ignore_ascii_case(topic.name()));
        let chosen = own_columns.or(configured.map(|(_, keys)| keys)).and_then(|keys| columns(Ok(topic), keys).ok());
        let several = topic.kinds().any(|kind| self.accounts.having(kind).count() > 1);
        let mut table = Table::new(topic, chosen.unwrap_or_else(|| topic.columns(several)));
        table.filter = Filter::new(filter);
        if let Topic::Jobs = topic {
            table.sort = Sort { key: "age", descending: false };
        }
        Pane::new(table)
    }

    pub(super) fn list(&self, topic: Topic, filter: &str) -> Screen {
        Screen::List(Box::new(self.pane(topic, filter, None)))
    }

    /// A saved view, or a topic.
    pub(super) fn view(&self, name: &str) -> Result<Screen> {
        let saved = self.settings.config.views.get(name);
        let topic = Topic::named(saved.map_or(name, |view| &view.kind))?;
        if let Topic::Kind(kind) = topic {
            self.accounts.needed_for(kind)?;
        }
        let Some(view) = saved else { return Ok(self.list(topic, "")) };
        let mut pane = self.pane(topic, &view.filter, view.columns.as_ref());
        pane.table.sort = view.sort.as_ref().map_or(Ok(pane.table.sort), |sort| Sort::parse(sort, topic))?;
        Ok(Screen::List(Box::new(pane)))
    }

    pub(super) fn go_to_view(&mut self, name: &str) {
        match self.view(name) {
            Ok(screen) => self.go(screen),
            Err(fault) => self.complain(fault),
        }
    }

    pub(super) fn follow_link(&mut self, link: &Link, account: &str) {
        let Ok(kind) = kind_named(link.kind) else { return };
        let mut filter = Query::any_of(link.key, &link.values);
        if self.accounts.having(kind).count() > 1 {
            filter = format!("{} {filter}", Query::any_of("account", &[account.into()]));
        }
        self.go(self.list(Topic::Kind(kind), &filter));
    }

    /// The kind and the account of a row that stands for a resource.
    pub(super) fn owner(&self, row: &Row) -> Option<(&'static AnyKind, Arc<Connection>)> {
        Some((kind_named(row.origin.kind.name).ok()?, self.known.named(&row.origin.account).ok()?.clone()))
    }

    pub(super) fn open_detail(&mut self, row: Arc<Row>) {
        if let Some((kind, on)) = self.owner(&row) {
            self.go(Screen::Detail(Box::new(Detail::new(Subject::new(kind, on, row)))));
        }
    }

    pub(super) fn open_watch(&mut self, row: Arc<Row>) {
        let watching = matches!(self.screen(), Screen::Watch(watch) if watch.subject.row.key() == row.key());
        if let Some((kind, on)) = self.owner(&row).filter(|_| !watching) {
            self.go(Screen::Watch(Box::new(Watch::new(Subject::new(kind, on, row)))));
        }
    }

    pub(super) fn go(&mut self, screen: Screen) {
        if self.screens.len() == DEEPEST {
            self.screens.remove(1);
        }
        self.screens.push(screen);
        self.ahead.clear();
        self.arrive();
    }

    /// Down to this many screens.
    pub(super) fn go_back(&mut self, depth: usize) {
        self.ahead.extend(self.screens.drain(depth.max(1)..).rev());
        self.arrive();
    }

    pub(super) fn go_forward(&mut self) {
        self.screens.extend(self.ahead.pop());
        self.arrive();
    }

    /// After the accounts in use have changed.
    pub(super) fn start_over(&mut self) {
        self.screens = vec![self.home()];
        self.ahead.clear();
        self.store.keep_only(&self.accounts);
        self.arrive();
    }

    pub(super) fn arrive(&mut self) {
        if self.screen_mut().topics().iter().any(|topic| matches!(topic, Topic::Jobs)) {
            self.load_history();
        }
        self.poll_also(&[]);
        self.effects.push(Effect::Follow(self.screen().following()));
        self.sync();
    }

    /// Polls what is in view, and loads `others` to keep at a slow pace.
    pub(super) fn poll_also(&mut self, others: &[Topic]) {
        let in_view = self.screen_mut().topics();
        in_view.iter().chain(others).for_each(|topic| self.store.hold(*topic, &self.accounts));
        self.effects.push(Effect::Poll(self.store.demand(&in_view)));
    }

    /// Brings the tables in view up to date. Only a new frame does this, so a key always acts on the row that was seen.
    pub(super) fn sync(&mut self) {
        let Self { screens, store, jobs, accounts, .. } = self;
        let mut sync = |pane: &mut Pane| match pane.table.topic {
            Topic::Jobs => pane.sync(vec![jobs.rows()], Standing::default(), &store.silences),
            topic => pane.sync(store.lists(topic).cloned().collect(), store.standing(topic, accounts), &store.silences),
        };
        screens.last_mut().into_iter().flat_map(Screen::panes).for_each(&mut sync);
        let Some(Screen::Home(home)) = screens.last_mut() else { return };
        sync(&mut home.findings);
        let rows: usize = home.panes.iter().map(|pane| pane.table.total()).sum();
        if home.findings.standing.partial && rows <= SMALL_FLEET && home.panes.iter().all(|pane| !pane.standing.loading)
        {
            self.poll_also(&[Topic::Attention, Topic::Fleet]);
        }
    }
}
