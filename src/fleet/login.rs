//! Adding an account, replacing its secret, and taking it away again.

use std::path::Path;
use std::sync::Arc;

use secrecy::ExposeSecret;
use serde_json::{Map, Value};

use super::Diagnosis;
use super::cache::Cache;
use crate::clouds::{self, AnyCloud, Connection};
use crate::model::{Cause, Fault, Result, Rules};
use crate::settings::{Account, ConfigFile, Kept, Secret, Settings, files};

pub struct LoggedIn {
    /// It takes the place of any connection of the same name.
    pub connection: Arc<Connection>,
    /// Where the secret is now, and for how long.
    pub note: String,
}

/// `answers` are the values of [`AnyCloud::login_fields`]. Nothing is stored unless the cloud accepts the secret.
pub async fn login(settings: &Settings, cloud: &'static AnyCloud, answers: &Value) -> Result<LoggedIn> {
    let (name, secret, keys) = read_answers(cloud, answers)?;
    let config_file = &settings.places.config_file;
    let mut account: Account = serde_json::from_value(keys.clone().into()).map_err(Fault::invalid)?;
    account.settle(&name, config_file);
    clouds::check(cloud, &account)?;

    if let Some(existing) = current(settings)?.iter().find(|on| on.account.name == name) {
        // The kernel's store is empty after a reboot, and the same login then fills it again.
        let bare = |account: &Account| (account.slot(), account.username.clone(), account.secret.is_none());
        if bare(&existing.account) == bare(&account) && account.slot().read().await?.is_none() {
            return store_secret(settings, existing, secret.expose()).await;
        }
        let replace = format!("fleetdeck login {} --account {name}", existing.account.cloud);
        return Err(Fault::field("name", format!("is taken; choose another, or replace its secret with `{replace}`")));
    }

    let mut file = ConfigFile::open(config_file)?;
    let on = Connection::new(cloud, Account { read_only: account.read_only || settings.read_only, ..account });
    let logged_in = store_secret(settings, &on, secret.expose()).await?;
    file.add_account(&name, &keys);
    if let Err(fault) = file.save() {
        on.account.slot().delete().await?;
        return Err(fault);
    }
    Ok(LoggedIn { note: format!("{name} is now in {}. {}", config_file.display(), logged_in.note), ..logged_in })
}

/// The name, the secret, and the keys for the config.
fn read_answers(cloud: &AnyCloud, answers: &Value) -> Result<(String, Secret, Map<String, Value>)> {
    let fields = cloud.login_fields();
    let mut keys = Map::from_iter([("cloud".into(), cloud.info.name.into()), ("name".into(), cloud.info.name.into())]);
    for (key, value) in fields.tidy(answers).as_object().into_iter().flatten().filter(|(_, value)| **value != false) {
        keys.insert(key.clone(), value.as_str().map_or_else(|| value.clone(), |text| text.trim().into()));
    }
    Rules(fields.shortfalls(&keys.clone().into())).finish()?;
    if let Some(Value::String(path)) = keys.get_mut("cacert") {
        let here = std::env::current_dir().unwrap_or_default();
        *path = files::resolve(Path::new(path), &here).display().to_string();
    }
    let mut take = |key| keys.shift_remove(key).unwrap_or_default().as_str().unwrap_or_default().to_owned();
    Ok((take("name"), take("secret").as_str().into(), keys))
}

/// Stores a secret that belongs in the keyring, if there is one. Any other lasts for this run.
pub async fn replace_secret(settings: &Settings, on: &Connection, secret: &str) -> Result<LoggedIn> {
    let connection = tried(settings, on, secret).await?;
    let note = match &on.account.secret {
        Some(source) => format!("The new secret lasts for this run. For good, put it in {source}."),
        None => store(&connection.account).await.unwrap_or_else(|fault| format!("It lasts for this run: {fault}.")),
    };
    Ok(LoggedIn { connection, note })
}

/// Like [`replace_secret`] for an account that uses the keyring, but fails unless the secret is stored.
pub async fn store_secret(settings: &Settings, on: &Connection, secret: &str) -> Result<LoggedIn> {
    let connection = tried(settings, on, secret).await?;
    Ok(LoggedIn { note: store(&connection.account).await?, connection })
}

/// The account with `secret` in place of its own, once the cloud has accepted it.
async fn tried(settings: &Settings, on: &Connection, secret: &str) -> Result<Arc<Connection>> {
    refuse_in_demo(settings)?;
    if secret.trim().is_empty() {
        return Err(Fault::field("secret", "cannot be empty"));
    }
    let connection = on.with(Account { typed_secret: Some(secret.trim().into()), ..on.account.clone() });
    connection.api()?.ping().await.map_err(|fault| for_the_form(&on.account, fault))?;
    Cache::forget(&settings.places.cache, &on.account.name);
    Ok(Arc::new(connection))
}

async fn store(account: &Account) -> Result<String> {
    Ok(match account.slot().write(&account.read_secret().await?.expose_secret().into()).await? {
        Kept::System => "Its secret is in the system keyring.".into(),
        Kept::Kernel { instead } => {
            format!("Its secret is in the kernel's key store, which does not outlive a reboot: {instead}.")
        }
    })
}

/// Puts a refusal beside the secret. It keeps its cause, and with that its exit status.
fn for_the_form(account: &Account, fault: Fault) -> Fault {
    let Diagnosis { state, advice, .. } = Diagnosis::of(account, &fault);
    let beside_secret = |message| Fault { cause: fault.cause, ..Fault::field("secret", message) };
    match fault.cause {
        Cause::Invalid => fault,
        // Keystone gives the same answer for an unknown user, project or domain.
        Cause::Unauthorized if account.username.is_some() => {
            beside_secret(format!("was refused, or a name given with it is wrong: {fault}"))
        }
        Cause::Unauthorized | Cause::Secret => beside_secret(format!("was refused: {fault}")),
        Cause::Address | Cause::Forbidden => beside_secret(format!("{state}: {advice}")),
        cause => Fault::new(cause, advice),
    }
}

/// Undoes [`login`], and says what it removed.
pub async fn logout(settings: &Settings, account: &Account) -> Result<String> {
    let Account { name, source, .. } = account;
    let fresh = reloaded(settings)?;
    if let Some(place) = &account.secret {
        let message = format!("{name} comes from {source} and its secret from {place}; logout changes neither");
        return Err(Fault::invalid(message));
    }
    let mut note = match account.slot().delete().await? {
        true => format!("The secret of {name} is deleted."),
        false => format!("The keyring held no secret for {name}."),
    };
    // An account that names a profile was not written by a login.
    if fresh.config.accounts.get(name).is_some_and(|written| written.profile.is_none()) {
        let mut file = ConfigFile::open(&settings.places.config_file)?;
        file.remove_account(name);
        file.save()?;
        note += &format!(" The account is no longer in {}.", settings.places.config_file.display());
    }
    Cache::forget(&settings.places.cache, name);
    Ok(note)
}

fn current(settings: &Settings) -> Result<Vec<Connection>> {
    clouds::connections(&reloaded(settings)?)
}

/// With the config as it is now, which an earlier login of this run may have changed.
fn reloaded(settings: &Settings) -> Result<Settings> {
    refuse_in_demo(settings)?;
    Ok(Settings { config: Settings::load(settings.places.clone())?.config, ..settings.clone() })
}

pub fn refuse_in_demo(settings: &Settings) -> Result<()> {
    if settings.demo { Err(Fault::invalid("the demo keeps no real account; run it without --demo")) } else { Ok(()) }
}
