//! Accounts in the console: how they stand, adding one, a new secret, and switching project, folder or region.

use std::sync::{Arc, LazyLock};

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde_json::Value;

use super::editing::Purpose;
use super::menus::entry;
use super::{App, Deed, TypedAhead};
use crate::clouds::{AnyCloud, Connection, clouds};
use crate::fleet::{self, Accounts, Diagnosis, LoggedIn, Review, Tone};
use crate::model::args::Field;
use crate::model::args::marks::secret;
use crate::model::{Choice, Result};
use crate::ui::dialog::Dialog;
use crate::ui::form::Form;
use crate::ui::screens::{About, Page, Screen};
use crate::ui::widgets::Entry;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only describes a form")]
struct NewSecret {
    /// The new key, token or password. It is checked before it is used.
    #[schemars(transform = secret)]
    secret: String,
}

/// An account that has been pointed at another project, folder or region.
pub struct Switch {
    pub configured: Arc<Connection>,
    pub label: String,
}

impl App {
    pub(super) fn is_about_accounts(&self) -> bool {
        match self.screen() {
            Screen::Home(home) => home.panes.is_empty(),
            Screen::Page(page) => matches!(page.about, About::Accounts),
            _ => false,
        }
    }

    /// What was found, and is only offered.
    pub(super) fn unused_accounts(&self) -> Vec<String> {
        fleet::offers(&self.settings).into_iter().map(|offer| offer.advice).collect()
    }

    pub(super) fn open_accounts(&mut self) {
        self.go(Screen::Page(Box::new(Page::new("accounts", self.account_review(&[]), About::Accounts))));
        self.diagnose_accounts();
    }

    pub(super) fn diagnose_accounts(&mut self) {
        let Screen::Page(page) = self.screen() else { return };
        let (ticket, accounts) = (page.ticket, self.known.clone());
        if self.is_about_accounts() {
            self.later(
                async move { join_all(accounts.0.iter().map(|on| fleet::diagnose(on))).await },
                move |app, found| {
                    let review = app.account_review(&found);
                    match app.screen_mut() {
                        Screen::Page(page) if page.ticket == ticket => page.sheet.replace(review),
                        _ => {}
                    }
                },
            );
        }
    }

    fn account_review(&self, diagnoses: &[Diagnosis]) -> Review {
        let mut review = Review::default();
        for (index, on) in self.known.0.iter().enumerate() {
            let access = if on.account.read_only { " · read-only" } else { "" };
            review.heading(&format!("{} · {}{access}", on.account.name, on.cloud.info.title));
            match diagnoses.get(index) {
                None => review.line(Tone::Muted, "state", "checking…"),
                Some(found) if found.works => review.line(Tone::Added, "state", &found.state),
                Some(found) => review.line(Tone::Danger, "state", format!("{}. {}", found.state, found.advice)),
            }
            review.line(Tone::Plain, "from", &on.account.source);
        }
        review.gap();
        self.unused_accounts().iter().for_each(|remark| review.text(Tone::Warning, remark));
        review
    }

    pub(super) fn account_entries(&self) -> Vec<Entry<Deed>> {
        let mut entries = Vec::new();
        for on in &self.known.0 {
            let (name, title) = (&on.account.name, on.cloud.info.title);
            let with = |deed: fn(&mut App, Arc<Connection>)| {
                let on = on.clone();
                move |app: &mut App| deed(app, on.clone())
            };
            entries.push(entry(
                format!("account {name}"),
                format!("Show only this {title} account"),
                with(|app, on| app.show_accounts(Accounts(vec![on]))),
            ));
            if let Some(space) = on.cloud.info.space {
                entries.push(entry(
                    format!("{space} of {name}"),
                    format!("Switch to another {space}"),
                    with(App::open_spaces),
                ));
            }
            if !self.settings.demo {
                entries.push(entry(
                    format!("secret of {name}"),
                    "Replace one that has expired",
                    with(App::ask_for_secret),
                ));
            }
        }
        if self.accounts.0.len() < self.known.0.len() {
            entries.push(entry("account all", "Show every account", |app| app.show_accounts(app.known.clone())));
        }
        entries.extend((!self.settings.demo).then(|| entry("login", "Add an account", App::open_logins)));
        entries
    }

    fn show_accounts(&mut self, accounts: Accounts) {
        self.accounts = accounts;
        self.start_over();
    }

    /// In place of the account of the same name, if there is one.
    fn adopt(&mut self, new: Arc<Connection>) {
        for Accounts(list) in [&mut self.known, &mut self.accounts] {
            match list.iter_mut().find(|on| on.account.name == new.account.name) {
                Some(old) => *old = new.clone(),
                None => list.push(new.clone()),
            }
        }
        self.start_over();
    }

    fn open_spaces(&mut self, on: Arc<Connection>) {
        let configured = self.switches.get(&on.account.name).map_or(&on, |switch| &switch.configured).clone();
        let asked = configured.clone();
        self.wait_for("Listing", TypedAhead::Kept, async move { asked.api()?.spaces().await }, move |app, spaces| {
            let spaces = match spaces {
                Ok(spaces) => spaces,
                Err(fault) => return app.complain(fault),
            };
            let (name, space) = (configured.account.name.clone(), configured.cloud.info.space.unwrap_or_default());
            let switch = |choice: Option<Choice>| {
                let (configured, name) = (configured.clone(), name.clone());
                let (label, detail) =
                    choice.as_ref().map_or(("as configured", ""), |choice| (&choice.name, &choice.detail));
                entry(label.to_owned(), detail.to_owned(), move |app| {
                    app.switches.shift_remove(&name);
                    let Some(choice) = &choice else { return app.adopt(configured.clone()) };
                    app.switches.insert(
                        name.clone(),
                        Switch { configured: configured.clone(), label: format!("{space} {}", choice.name) },
                    );
                    app.adopt(Arc::new(configured.switched(&choice.value)));
                })
            };
            app.open_menu(
                format!("Switch {name} to"),
                spaces.into_iter().map(Some).chain([None]).map(switch).collect(),
            );
        });
    }

    pub(super) fn open_logins(&mut self) {
        let login = |cloud: &'static AnyCloud| {
            entry(cloud.info.title, "", move |app| {
                let mut form =
                    Form::new(format!("New {} account", cloud.info.title), "", cloud.login_fields(), None, &[]);
                form.verb = "sign in";
                app.open_form(form, Purpose::Login(cloud));
            })
        };
        self.open_menu("Add an account on", clouds().iter().map(login).collect());
    }

    fn ask_for_secret(&mut self, on: Arc<Connection>) {
        static FIELDS: LazyLock<Field> = LazyLock::new(Field::of::<NewSecret>);
        let mut form =
            Form::new(format!("New secret for {}", on.account.name), &on.account.name, &FIELDS, None, &["secret"]);
        form.verb = "sign in";
        self.open_form(form, Purpose::Secret(on));
    }

    pub(super) fn log_in(&mut self, cloud: &'static AnyCloud, answers: Value) {
        let settings = self.settings.clone();
        self.wait_for(
            "Signing in",
            TypedAhead::Dropped,
            async move { fleet::login(&settings, cloud, &answers).await },
            App::signed_in,
        );
    }

    pub(super) fn replace_secret(&mut self, on: Arc<Connection>, answers: &Value) {
        let (settings, secret) = (self.settings.clone(), answers["secret"].as_str().unwrap_or_default().to_owned());
        self.wait_for(
            "Signing in",
            TypedAhead::Dropped,
            async move { fleet::replace_secret(&settings, &on, &secret).await },
            App::signed_in,
        );
    }

    fn signed_in(&mut self, outcome: Result<LoggedIn>) {
        match outcome {
            Ok(LoggedIn { connection, note }) => {
                self.overlays.clear();
                self.adopt(connection);
                self.ask(Dialog::notice("Signed in", Tone::Plain, &note), None);
            }
            Err(fault) => self.refuse(fault),
        }
    }
}
