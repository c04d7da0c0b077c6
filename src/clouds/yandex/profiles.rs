//! The profiles of `yc`, and the account that Terraform's variables make.

use serde_json::Value;
use url::{Host, Url};

use crate::clouds::profile::{Profile, entries, flag, text};
use crate::settings::{Account, Environment, SecretSource, ToolFile};

pub fn find(env: &Environment) -> Vec<Profile> {
    let mut profiles = match env.tool_file([env.home.join(".config/yandex-cloud/config.yaml")]) {
        Some(Ok(file)) => {
            let named = entries(&file.document["profiles"], text(&file.document["current"]));
            named.into_iter().filter_map(|(name, keys)| in_file(env, &file, name, keys)).collect()
        }
        Some(Err(fault)) => vec![Profile::unreadable(fault)],
        None => Vec::new(),
    };
    profiles.extend(in_variables(env));
    profiles
}

/// `None` for a profile that was made and never filled in.
fn in_file(env: &Environment, file: &ToolFile, name: &str, keys: &Value) -> Option<Profile> {
    keys.as_object().filter(|keys| !keys.is_empty())?;
    let secret = match (&keys["service-account-key"], text(&keys["token"])) {
        (key @ Value::Object(_), _) => file.secret(&key.to_string()),
        (_, Some(token)) => file.secret(token),
        _ => {
            let mut words = Vec::from(["yc", "iam", "create-token", "--profile", name].map(String::from));
            words.extend(env.named_file.iter().flat_map(|_| ["--config".into(), file.source()]));
            SecretSource::Command(words)
        }
    };
    let folder = text(&keys["folder-id"]).map(Into::into);
    let place = reached_at(text(&keys["endpoint"]), text(&keys["plaintext"]));
    Some(Profile::new(name, file.source(), Account { secret: Some(secret), folder, ..place }))
}

fn in_variables(env: &Environment) -> Option<Profile> {
    const KEY: &str = "YC_SERVICE_ACCOUNT_KEY_FILE";
    let secret = match env.variable(KEY) {
        // Whatever is not a path may be a mangled key, which a message about a missing file would quote.
        Some(path) if !path.contains(['{', '\n']) && path.len() < 500 => SecretSource::File(env.path(path)),
        Some(_) => env.secret(KEY)?,
        None => env.secret("YC_TOKEN")?,
    };
    Some(Profile::of_variables(Account {
        secret: Some(secret),
        folder: env.variable("YC_FOLDER_ID").map(Into::into),
        insecure: env.variable("YC_INSECURE").and_then(flag).unwrap_or(false),
        ..reached_at(env.variable("YC_ENDPOINT"), env.variable("YC_PLAINTEXT"))
    }))
}

/// `endpoint` is a host and a port. An installation has a host for each service under its name; an address serves all.
fn reached_at(endpoint: Option<&str>, plaintext: Option<&str>) -> Account {
    let Some(endpoint) = endpoint else { return Account::default() };
    let scheme = if plaintext.and_then(flag) == Some(true) { "http" } else { "https" };
    let origin = if endpoint.contains("://") { endpoint.into() } else { format!("{scheme}://{endpoint}") };
    let has_services = |url: &Url| matches!(url.host(), Some(Host::Domain(name)) if name.contains('.'));
    match Url::parse(&origin).ok().filter(|url| url.scheme() == "https" && has_services(url)) {
        Some(url) => {
            let api_domain = Some(url.authority()).filter(|domain| *domain != super::DOMAIN).map(Into::into);
            Account { api_domain, ..Account::default() }
        }
        None => Account { endpoint: Some(origin), ..Account::default() },
    }
}
