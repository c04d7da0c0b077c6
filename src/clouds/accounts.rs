//! The accounts to use: those of the config, then those that the clouds' own tools have. This reads files, no more.

use url::Url;

use super::profile::{DEFAULT, Offer, Profile, VARIABLES};
use super::{AnyCloud, Connection, cloud_named, clouds};
use crate::model::text::{printable, suggestion};
use crate::model::{Fault, Result, Rules};
use crate::settings::{Account, Environment, Settings};

pub fn connections(settings: &Settings) -> Result<Vec<Connection>> {
    connections_in(settings, &environment(settings))
}

pub fn offers(settings: &Settings) -> Vec<Offer> {
    let env = environment(settings);
    let named =
        settings.config.accounts.values().filter_map(|account| account.profile_file.as_ref()?.canonicalize().ok());
    let named = Vec::from_iter(named);
    let offers = clouds().iter().filter(|_| discovers(settings)).filter_map(|cloud| (cloud.offer)(&env));
    offers.filter(|offer| offer.file.canonicalize().is_ok_and(|file| !named.contains(&file))).collect()
}

fn environment(settings: &Settings) -> Environment {
    if settings.demo { Environment::default() } else { Environment::of_process() }
}

fn discovers(settings: &Settings) -> bool {
    settings.config.discover && !settings.demo
}

pub fn connections_in(settings: &Settings, env: &Environment) -> Result<Vec<Connection>> {
    let mut all = Vec::new();
    for account in settings.config.accounts.values() {
        let cloud = checked(account).map_err(|fault| fault.within(settings.places.config_file.display()))?;
        let Profile { account, fault } = configured(cloud, account, env);
        all.push(Known { cloud, account, fault, in_config: true });
    }
    for cloud in clouds().iter().filter(|_| discovers(settings)) {
        for Profile { account, fault } in (cloud.profiles)(env) {
            let account = Account { cloud: cloud.info.name.into(), ..account };
            add(&mut all, Known { cloud, account, fault, in_config: false });
        }
    }
    let locked = Vec::from_iter(all.iter().filter(|known| known.account.read_only).cloned());
    Ok(all.into_iter().map(|known| known.connect(settings.read_only, &locked)).collect())
}

/// An account of the config, over the profile that it names.
fn configured(cloud: &AnyCloud, account: &Account, env: &Environment) -> Profile {
    let Some(name) = &account.profile else { return Profile { account: account.clone(), fault: None } };
    let profiles = (cloud.profiles)(&Environment { named_file: account.profile_file.clone(), ..env.clone() });
    if let Some(found) = profiles.iter().find(|found| found.account.profile.as_ref() == Some(name)) {
        return Profile { account: account.clone().over(found.account.clone()), fault: found.fault.clone() };
    }
    let names = Vec::from_iter(profiles.iter().filter_map(|found| found.account.profile.as_deref()));
    let unreadable = profiles.iter().find(|found| found.account.profile.is_none()).and_then(|file| file.fault.clone());
    let fault = unreadable.unwrap_or_else(|| {
        let known = if names.is_empty() { "none was found".into() } else { format!("there are {}", names.join(", ")) };
        let offer = (cloud.offer)(env).map(|offer| format!(". {}", offer.advice)).unwrap_or_default();
        Fault::invalid(format!("no profile is called {name:?}; {known}{}{offer}", suggestion(name, names)))
    });
    Profile { account: account.clone(), fault: Some(fault) }
}

#[derive(Clone)]
struct Known {
    cloud: &'static AnyCloud,
    account: Account,
    fault: Option<Fault>,
    in_config: bool,
}

/// One that is there already stays, with its name and its `read_only`.
fn add(all: &mut Vec<Known>, mut found: Known) {
    if let Some(first) = all.iter_mut().find(|known| known.stands_for(&found)) {
        // A clouds.yaml from Horizon has no password, which the openrc beside it asks for.
        if !first.in_config && first.account.secret.is_none() {
            first.account.secret = found.account.secret;
        }
        return;
    }
    let cloud = found.cloud.info.name;
    let profile = printable(found.account.profile.as_deref().unwrap_or(DEFAULT)).into_owned();
    let (short, long) = (if profile == DEFAULT { cloud } else { &profile }.to_owned(), format!("{cloud}-{profile}"));
    let numbered = (2..).map(|number| format!("{long}-{number}"));
    let mut names = (profile != VARIABLES).then_some(short).into_iter().chain([long.clone()]).chain(numbered);
    found.account.name = names.find(|name| all.iter().all(|known| known.account.name != *name)).unwrap_or_default();
    all.push(found);
}

impl Known {
    /// What the config narrows or locks does not come back whole by discovery.
    fn stands_for(&self, found: &Self) -> bool {
        let (ours, theirs) = (&self.account, &found.account);
        let names_it = ours.profile.is_some() && ours.profile == theirs.profile && ours.profile_file.is_none();
        if self.in_config && ours.cloud == theirs.cloud && names_it {
            return true;
        }
        let covers = |ours: &[&String], theirs: &[&String]| match self.in_config {
            true => ours.is_empty() || theirs.is_empty() || theirs.iter().any(|space| ours.contains(space)),
            false => ours.is_empty() || !theirs.is_empty() && theirs.iter().all(|space| ours.contains(space)),
        };
        self.same_sign_in(found) == Some(true)
            && ours.spaces().iter().zip(&theirs.spaces()).all(|(ours, theirs)| covers(ours, theirs))
    }

    /// `None` if only a secret that is not at hand could tell.
    fn same_sign_in(&self, other: &Self) -> Option<bool> {
        let door = |Self { account, cloud, .. }: &Self| {
            let identity = (cloud.identity)(account);
            let keystone = account.auth_url.clone().filter(|_| identity.is_none());
            (cloud.info.name, account.origin("").to_owned(), account.api_domain.clone().or(keystone), identity)
        };
        let (ours, theirs) = (door(self), door(other));
        if ours != theirs || self.fault.is_some() || other.fault.is_some() {
            return Some(false);
        }
        Some(ours.3.is_some() || self.account.secret_at_hand()? == other.account.secret_at_hand()?)
    }

    fn connect(mut self, read_only: bool, locked: &[Self]) -> Connection {
        if !self.in_config {
            let twins = locked.iter().filter(|known| known.same_sign_in(&self).is_none());
            self.account.read_only_if_same_as = twins.map(|known| known.account.clone()).collect();
        }
        let Self { cloud, account, fault, .. } = self;
        let is_url = |text: &String| web_url(text).is_some();
        let address = (!account.endpoint.iter().all(is_url))
            .then(|| Fault::invalid("the API's address is not an http or https URL").within(&account.source));
        let account = Account { read_only: account.read_only || read_only, ..account };
        match fault.or(address) {
            Some(fault) => Connection::broken(cloud, account, fault),
            None => Connection::new(cloud, account),
        }
    }
}

fn checked(account: &Account) -> Result<&'static AnyCloud> {
    let table = format!("accounts.{}", account.name);
    let cloud = cloud_named(&account.cloud).map_err(|fault| fault.within(format!("{table}.cloud")))?;
    check(cloud, account).map_err(|fault| {
        Fault::invalid(Vec::from_iter(fault.message.lines().map(|line| format!("{table}.{line}"))).join("\n"))
    })?;
    Ok(cloud)
}

/// The rules for the keys of `[accounts.NAME]`.
pub fn check(cloud: &AnyCloud, account: &Account) -> Result<()> {
    let mut rules = Rules::default();
    for key in account.particular_keys() {
        let knows = |cloud: &AnyCloud| cloud.login_fields().child(key).is_ok();
        if !knows(cloud) {
            let others = Vec::from_iter(clouds().iter().filter(|cloud| knows(cloud)).map(|cloud| cloud.info.title));
            rules.require(
                false,
                &[key],
                format!("means nothing on {}; it is for {}", cloud.info.title, others.join(" and ")),
            );
        }
    }
    let is_origin = |text: &String| web_url(text).is_some_and(|url| url.path().trim_matches('/').is_empty());
    let origin = "must be just a scheme, a host and maybe a port, as in https://api.example.net:8443";
    rules.require(account.endpoint.iter().all(is_origin), &["endpoint"], origin);
    let is_host = |text: &String| is_origin(&format!("https://iam.{text}")) && !text.contains('/');
    rules.require(account.api_domain.iter().all(is_host), &["api_domain"], "must be a name such as api.yandexcloud.kz");
    rules.require(account.profile_file.is_none() || account.profile.is_some(), &["profile_file"], "needs `profile`");
    rules.finish()
}

/// One that a path can be appended to, and that a log can show.
fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && !text.contains(['@', '?', '#', ' ']))
}
