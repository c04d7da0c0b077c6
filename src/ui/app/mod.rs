//! The console's state: a stack of screens, and over it a stack of overlays. An update never waits.

mod accounts;
mod browse;
mod chrome;
mod confirming;
mod editing;
mod editor;
mod hints;
mod input;
mod jobs;
mod menus;
mod navigation;
mod pickers;

use std::rc::Rc;
use std::time::{Duration, Instant};

use confirming::Confirmation;
use crossterm::event::Event;
use editing::Editing;
use jobs::JobBoard;
use menus::Chooser;

use super::dialog::Dialog;
use super::keymap::Keymap;
use super::message::{Effect, Message, Ticket};
use super::screens::Screen;
use super::theme::{Abilities, Theme};
use crate::fleet::{Accounts, Silences, Store, Tone};
use crate::model::{Result, Snapshot};
use crate::settings::Settings;

const FLASH_LASTS: Duration = Duration::from_secs(6);

pub struct App {
    settings: Settings,
    abilities: Abilities,
    theme: Theme,
    keymap: Keymap,
    /// All that were found, and those of them that are shown.
    known: Accounts,
    accounts: Accounts,
    switches: indexmap::IndexMap<String, accounts::Switch>,
    store: Store,
    jobs: JobBoard,
    /// Never empty.
    screens: Vec<Screen>,
    ahead: Vec<Screen>,
    overlays: Vec<Overlay>,
    /// The last form that was closed with input in it.
    shelved: Option<Box<Editing>>,
    flash: Option<Flash>,
    /// When the key that confirms was last pressed, anywhere.
    last_apply: Option<Instant>,
    effects: Vec<Effect>,
}

enum Overlay {
    /// With the keys typed meanwhile, if they are to go to what opens next.
    Waiting {
        ticket: Ticket,
        label: &'static str,
        typed: Option<Vec<Event>>,
    },
    Form(Box<Editing>),
    Menu(Box<Chooser>),
    Dialog(Box<Confirmation>),
}

/// What becomes of the keys that are typed during a wait.
#[derive(PartialEq)]
enum TypedAhead {
    /// They go to the form or menu that opens next; never to a dialog.
    Kept,
    Dropped,
}

/// What a menu's entry or a dialog does.
type Deed = Rc<dyn Fn(&mut App)>;

struct Flash {
    tone: Tone,
    text: String,
    /// Bad news stays until a key is pressed.
    until: Option<Instant>,
}

impl App {
    /// Fails on any setting that is at fault, so that the screen is not taken over first.
    pub fn new(settings: Settings, accounts: Accounts, abilities: Abilities, view: Option<&str>) -> Result<Self> {
        let in_config = |fault: crate::model::Fault| fault.within(settings.places.config_file.display());
        navigation::check_settings(&settings.config).map_err(in_config)?;
        let mut store = Store::default();
        store.silences = Silences::load(&settings.places);
        let mut app = Self {
            theme: Theme::load(&settings.config.theme, &settings.places.themes(), abilities)?,
            keymap: Keymap::new(&settings.config).map_err(in_config)?,
            settings,
            abilities,
            known: accounts.clone(),
            accounts,
            switches: Default::default(),
            store,
            jobs: JobBoard::default(),
            screens: Vec::new(),
            ahead: Vec::new(),
            overlays: Vec::new(),
            shelved: None,
            flash: None,
            last_apply: None,
            effects: Vec::new(),
        };
        app.screens.push(app.home());
        match view {
            Some(view) => app.go(app.view(view)?),
            None => app.arrive(),
        }
        Ok(app)
    }

    /// Whether it is worth a round trip to ask the terminal for its background.
    pub fn theme_follows_background(&self) -> bool {
        self.theme.follows_background
    }

    /// Once the terminal has said.
    pub fn set_light_background(&mut self) {
        self.abilities.light = true;
        self.set_theme(&self.settings.config.theme.clone());
    }

    fn set_theme(&mut self, name: &str) {
        match Theme::load(name, &self.settings.places.themes(), self.abilities) {
            Ok(theme) => self.theme = theme,
            Err(fault) => self.complain(fault),
        }
    }

    pub fn update(&mut self, message: Message) {
        match message {
            Message::Input(event) => self.input(&event),
            Message::News(news) => self.store.take(news),
            Message::Job(job) => self.take_job(*job),
            Message::Followed(ticket, read) => self.take_followed(ticket, read),
            Message::Reply(then) => then(self),
        }
    }

    /// What the updates so far have asked for.
    pub fn effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn is_asking(&self) -> bool {
        matches!(self.overlays.last(), Some(Overlay::Dialog(_)))
    }

    fn screen(&self) -> &Screen {
        &self.screens[self.screens.len() - 1]
    }

    fn screen_mut(&mut self) -> &mut Screen {
        let top = self.screens.len() - 1;
        &mut self.screens[top]
    }

    fn take_followed(&mut self, ticket: Ticket, read: Result<Box<Snapshot>>) {
        let Some(subject) = self.screen_mut().subject_mut().filter(|subject| subject.ticket == ticket) else { return };
        subject.fault = read.as_ref().err().cloned();
        match (self.screen_mut(), read) {
            (Screen::Detail(detail), Ok(snapshot)) => detail.take(snapshot),
            (Screen::Watch(watch), Ok(snapshot)) => {
                let announcement = watch.take(*snapshot);
                self.effects.extend(announcement.map(Effect::Notify));
            }
            _ => {}
        }
    }

    /// Has `work` done off the screen's thread, and `then` run here with its result.
    fn later<T: Send + 'static>(
        &mut self,
        work: impl Future<Output = T> + Send + 'static,
        then: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        self.effects.push(Effect::Task(Box::pin(async {
            let result = work.await;
            Message::Reply(Box::new(|app| then(app, result)))
        })));
    }

    /// Like [`Self::later`], while the operator waits or gives up.
    fn wait_for<T: Send + 'static>(
        &mut self,
        label: &'static str,
        typed_ahead: TypedAhead,
        work: impl Future<Output = T> + Send + 'static,
        then: impl FnOnce(&mut App, T) + Send + 'static,
    ) {
        let ticket = Ticket::issue();
        self.overlays.push(Overlay::Waiting { ticket, label, typed: (typed_ahead == TypedAhead::Kept).then(Vec::new) });
        self.later(work, move |app, result| {
            let ours =
                |overlay: &mut Overlay| matches!(overlay, Overlay::Waiting { ticket: own, .. } if *own == ticket);
            let Some(Overlay::Waiting { typed, .. }) = app.overlays.pop_if(ours) else { return };
            then(app, result);
            for event in typed.unwrap_or_default() {
                if !app.overlays.is_empty() && !app.is_asking() {
                    app.input(&event);
                }
            }
        });
    }

    fn say(&mut self, text: impl ToString) {
        self.flash =
            Some(Flash { tone: Tone::Added, text: text.to_string(), until: Some(Instant::now() + FLASH_LASTS) });
    }

    /// In the status line, which takes no key away from what the operator is doing.
    fn warn(&mut self, text: impl ToString) {
        self.flash = Some(Flash { tone: Tone::Danger, text: text.to_string().replace('\n', " "), until: None });
    }

    /// In answer to a key: why it did nothing.
    fn complain(&mut self, text: impl ToString) {
        self.ask(Dialog::notice("Not done", Tone::Warning, &text.to_string()), None);
    }
}
