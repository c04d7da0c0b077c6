//! The menus: the palette, help, a row's actions, and the small choices.

use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use crossterm::event::Event;

use super::{App, Deed, Overlay};
use crate::fleet::{Query, Store, Topic, export};
use crate::model::text::{printable, printable_lines};
use crate::model::{Row, Snapshot};
use crate::ui::Effect;
use crate::ui::command::{COMMANDS, Command, CommandInfo};
use crate::ui::screens::{About, Page, Screen};
use crate::ui::theme::Theme;
use crate::ui::widgets::{Entry, Fuzzy, Menu, edit_text};

const MOST_RESOURCES: usize = 50;

type Search = Rc<dyn Fn(&Store, &str) -> Vec<(u32, Entry<Deed>)>>;

pub struct Chooser {
    pub menu: Menu<Deed>,
    /// Finds entries for the text, beside those that the menu holds.
    pub search: Option<Search>,
    /// The text, and the number of rows known, that it last ran on.
    searched: (String, usize),
}

pub fn entry(label: impl ToString, detail: impl ToString, deed: impl Fn(&mut App) + 'static) -> Entry<Deed> {
    Entry::new(label, detail, Rc::new(deed))
}

impl Chooser {
    pub fn new(title: impl ToString, entries: Vec<Entry<Deed>>) -> Self {
        Self { menu: Menu::new(title, entries), search: None, searched: Default::default() }
    }

    /// Catches up with the text and with the lists that have arrived.
    pub fn settle(&mut self, store: &Store) {
        let now = (self.menu.input.value().to_owned(), store.everything().map(|rows| rows.len()).sum());
        if let Some(search) = self.search.as_ref().filter(|_| now != self.searched) {
            self.menu.set_found(search(store, &now.0));
            self.searched = now;
        }
    }
}

impl App {
    pub(super) fn menu_input(&mut self, command: Option<Command>, event: &Event) {
        let Some(Overlay::Menu(chooser)) = self.overlays.last_mut() else { return };
        let Some(command) = command else {
            edit_text(&mut chooser.menu.input, event);
            return;
        };
        chooser.settle(&self.store);
        chooser.menu.steer(command);
        if let Some(deed) =
            chooser.menu.selected().filter(|_| command == Command::Open).map(|entry| entry.value.clone())
        {
            self.overlays.pop();
            deed(self);
        }
    }

    pub(super) fn open_menu(&mut self, title: impl ToString, entries: Vec<Entry<Deed>>) {
        self.overlays.push(Overlay::Menu(Box::new(Chooser::new(title, entries))));
    }

    /// A menu, unless there is just one thing to choose.
    pub(super) fn choose(&mut self, title: String, entries: Vec<Entry<Deed>>) {
        if let [only] = entries.as_slice() { (only.value.clone())(self) } else { self.open_menu(title, entries) }
    }

    fn command_entry(&self, command: Command, name: &str, help: &str) -> Entry<Deed> {
        let keys = self.keymap.keys(command, false).collect::<Vec<_>>().join(" ");
        entry(name, format!("{keys:8} {help}"), move |app| app.run(command))
    }

    fn commands(&self, wanted: impl Fn(&CommandInfo) -> bool) -> impl Iterator<Item = Entry<Deed>> {
        COMMANDS
            .iter()
            .filter(move |info| wanted(info))
            .map(|info| self.command_entry(info.command, info.name, info.help))
    }

    fn user_commands(&self) -> impl Iterator<Item = Entry<Deed>> {
        let applicable =
            self.settings.config.commands.iter().enumerate().filter(|(index, _)| self.offers(Command::User(*index)));
        applicable
            .map(|(index, (name, command))| self.command_entry(Command::User(index), name, &command.run.join(" ")))
    }

    /// Those of the selected row, or of any marked one.
    fn actions(&self) -> Vec<Entry<Deed>> {
        let rows = self.targets();
        let owners = rows.chunk_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin)).filter_map(|rows| self.owner(&rows[0]));
        let usable = owners
            .flat_map(|(kind, on)| kind.actions.iter().filter(move |action| !(action.writes && on.account.read_only)));
        let mut actions: indexmap::IndexMap<_, _> =
            usable.filter(|action| action.writes || rows.len() == 1).map(|action| (action.name, action.help)).collect();
        // What destroys is never the entry that enter would take unread.
        actions.sort_by_key(|name, _| *name == "delete");
        actions.into_iter().map(|(name, help)| self.command_entry(Command::Act(name), name, help)).collect()
    }

    pub(super) fn open_actions(&mut self) {
        if self.is_about_accounts() {
            return self.open_menu("Accounts", self.account_entries());
        }
        let (title, on_one) = match self.targets().as_slice() {
            [row] => (
                format!("{} · {}", row.name, row.origin.account),
                self.screen().row().is_some_and(|selected| selected.key() == row.key()),
            ),
            rows => (format!("{} marked rows", rows.len()), false),
        };
        use Command::{Copy, Edit, Export, Fix, Scale, Silence, Ssh, Watch};
        let general = |set: &[Command]| {
            Vec::from_iter(self.commands(|info| on_one && set.contains(&info.command) && self.offers(info.command)))
        };
        let own = self.user_commands().filter(|_| on_one).collect();
        let entries =
            [general(&[Fix, Edit, Scale, Watch, Ssh]), self.actions(), general(&[Copy, Export, Silence]), own];
        self.open_menu(title, entries.into_iter().flatten().collect());
    }

    pub(super) fn open_help(&mut self) {
        self.open_menu("Help: type to search", self.commands(|_| true).chain(self.user_commands()).collect());
    }

    pub(super) fn open_palette(&mut self) {
        let reachable =
            |topic: &Topic| !matches!(topic, Topic::Kind(kind) if self.accounts.having(kind).next().is_none());
        let topics =
            Topic::all().filter(reachable).map(|topic| (topic.name().to_owned(), format!("{}s", topic.noun())));
        let views = self
            .settings
            .config
            .views
            .iter()
            .map(|(name, view)| (name.clone(), format!("{} {}", view.kind, view.filter)));
        let mut entries = Vec::from_iter(
            topics.chain(views).map(|(name, detail)| entry(name.clone(), detail, move |app| app.go_to_view(&name))),
        );
        entries.extend(self.actions());
        let is_listed = |command| {
            !matches!(
                command,
                Command::Act(_) | Command::Go(_) | Command::Move(_) | Command::Pane(_) | Command::Palette
            )
        };
        entries.extend(self.commands(|info| is_listed(info.command) && self.offers(info.command)));
        entries.extend(self.user_commands().chain(self.account_entries()));
        for name in Theme::names(&self.settings.places.themes()) {
            entries.push(entry(format!("theme {name}"), "", move |app| app.set_theme(&name)));
        }
        if !self.store.silences.is_empty() {
            entries.push(entry("unsilence", "Bring back every silenced finding", App::unsilence));
        }
        self.overlays.push(Overlay::Menu(Box::new(Chooser {
            search: Some(Rc::new(resources)),
            ..Chooser::new("Go to", entries)
        })));
        self.poll_also(&[Topic::Fleet]);
    }

    pub(super) fn open_sorts(&mut self) {
        let Some(pane) = self.screen().pane() else { return };
        let sort_by = |key| {
            entry(key, "", move |app| {
                if let Some(pane) = app.screen_mut().pane_mut() {
                    pane.table.sort_by(key);
                }
            })
        };
        self.open_menu("Sort by", pane.table.column_keys().map(sort_by).collect());
    }

    pub(super) fn copy(&mut self, what: &str, text: &str) {
        self.effects.push(Effect::Copy(text.into()));
        self.say(format!("Sent the {what} to the terminal's clipboard."));
    }

    pub(super) fn open_copies(&mut self) {
        if let Screen::Page(page) = self.screen()
            && let About::Text(text) = &page.about
        {
            return self.copy("text", &printable_lines(text));
        }
        let Some(row) = self.screen().row().cloned() else { return };
        let keys = Topic::named(row.origin.kind.name).map(|topic| topic.columns(true)).unwrap_or_default();
        let cell = |key: &str| printable(&row.cell(key).to_string()).into_owned();
        let addresses = row.addresses.iter().map(|address| ("address", address.to_string()));
        let line = keys.into_iter().map(cell).collect::<Vec<_>>().join("\t");
        let texts = [("id", cell("id"))].into_iter().chain(addresses).chain([("name", cell("name")), ("row", line)]);
        let mut entries = Vec::from_iter(
            texts.map(|(what, text)| entry(what, text.replace('\t', "  "), move |app| app.copy(what, &text))),
        );
        if self.owner(&row).is_some() {
            let copy_json =
                |app: &mut App, snapshot: Snapshot| app.copy("JSON", &export::escaped(format!("{:#}", snapshot.raw)));
            entries.push(entry("JSON", "the cloud's own, with secrets masked", move |app| app.read(&row, copy_json)));
        }
        self.open_menu("Copy", entries);
    }

    pub(super) fn open_exports(&mut self, row: Arc<Row>) {
        let Some((kind, _)) = self.owner(&row) else { return };
        let formats = [
            ("args", export::Format::Args),
            ("pulumi", export::Format::Pulumi),
            ("terraform", export::Format::Terraform),
        ];
        let entries = formats.into_iter().take(if kind.info.import.is_some() { 3 } else { 1 }).map(|(name, format)| {
            let row = row.clone();
            entry(name, "", move |app| {
                app.read(&row, move |app, snapshot| match export::resource(kind, &snapshot, format, false) {
                    Ok(text) => {
                        app.go(Screen::Page(Box::new(Page::of_text(format!("{} as {name}", snapshot.row.name), text))))
                    }
                    Err(fault) => app.complain(fault),
                });
            })
        });
        self.choose("Export as".into(), entries.collect());
    }
}

/// The loaded resources with this address or id, or with a name like it. Of equal matches, machines come first.
fn resources(store: &Store, text: &str) -> Vec<(u32, Entry<Deed>)> {
    let text = text.trim();
    let by_address = text.parse::<std::net::IpAddr>().is_ok()
        || (text.contains('.') && text.bytes().all(|c| c == b'.' || c.is_ascii_digit()));
    let Some(query) = Query::parse(if by_address { text } else { "" }).ok().filter(|_| !text.is_empty()) else {
        return Vec::new();
    };
    let mut fuzzy = Fuzzy::new(text);
    let mut score = |row: &Row| match text.len() >= 6 && row.id.starts_with(text) {
        _ if by_address => query.matches(row).then_some(u32::MAX),
        true => Some(u32::MAX),
        false => fuzzy.score(&row.name),
    };
    let rows = store.everything().flat_map(|rows| rows.iter()).enumerate();
    let mut found: Vec<_> =
        rows.filter_map(|(at, row)| Some(((Reverse(score(row)? - 1), !row.origin.kind.machine, at), row))).collect();
    if found.len() > MOST_RESOURCES {
        found.select_nth_unstable_by_key(MOST_RESOURCES, |(rank, _)| *rank);
        found.truncate(MOST_RESOURCES);
    }
    found.sort_by_key(|(rank, _)| *rank);
    let open = |((Reverse(score), ..), row): ((Reverse<u32>, bool, usize), &Arc<Row>)| {
        let (row, detail) = (
            row.clone(),
            format!("{} · {} · {} {}", row.origin.kind.name, row.origin.account, row.status, row.cell("address")),
        );
        (score, entry(row.name.clone(), detail, move |app| app.open_detail(row.clone())))
    };
    found.into_iter().map(open).collect()
}
