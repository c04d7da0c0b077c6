//! The account of `upctl`: in its file, in its variables, or in its keyring entries.

use url::Url;

use crate::clouds::profile::{DEFAULT, Profile, text};
use crate::model::Fault;
use crate::settings::{Account, Environment, SecretSource, Slot, ToolFile};

pub fn find(env: &Environment) -> Vec<Profile> {
    let dirs = [env.xdg_config_dir(), env.native_config_dir(), env.home.join(".config")];
    let (file, fault) = match env.tool_file(dirs.map(|dir| dir.join("upctl.yaml"))).transpose() {
        Ok(file) => (file, None),
        Err(fault) => (None, Some(fault)),
    };
    let mut profiles = Vec::from_iter(fault.map(Profile::unreadable));
    profiles.extend(sign_ins(env, file.as_ref()));
    if let Some(file) = file.filter(|file| profiles.is_empty() && text(&file.document["password"]).is_some()) {
        profiles.push(Profile::unreadable(Fault::invalid("it has a password but no username").within(file.source())));
    }
    // `upctl account login` leaves no trace but in the keyring, which is not asked until a sign-in.
    if profiles.is_empty() && is_installed(env) {
        profiles.push(Profile::new(DEFAULT, "upctl's keyring".into(), with_password(None, None)));
    }

    let base = env.variable("UPCLOUD_DEBUG_API_BASE_URL").filter(|url| Url::parse(url).is_ok_and(|url| url.has_host()));
    for Profile { account, .. } in &mut profiles {
        account.endpoint = base.map(Into::into);
        account.insecure = env.variable("UPCLOUD_DEBUG_SKIP_CERTIFICATE_VERIFY") == Some("1");
    }
    profiles
}

/// The variables override the file key by key, but where that gives another account, it gets another name.
fn sign_ins(env: &Environment, file: Option<&ToolFile>) -> Vec<Profile> {
    let written = |key: &str| text(&file?.document[key]);
    let secret = |key| Some(file?.secret(written(key)?));
    let (user, other_user) = (written("username"), env.variable("UPCLOUD_USERNAME"));
    let other_user = other_user.filter(|other| Some(*other) != user);
    let password = env.secret("UPCLOUD_PASSWORD");

    let in_file = match (secret("token"), user) {
        (Some(token), _) => Some(with_token(token)),
        (None, Some(_)) => {
            Some(with_password(user, password.clone().filter(|_| other_user.is_none()).or(secret("password"))))
        }
        (None, None) => None,
    };
    let in_variables = match (env.secret("UPCLOUD_TOKEN"), env.variable("UPCLOUD_USERNAME")) {
        (Some(token), _) => Some(with_token(token)),
        (None, user @ Some(_)) if password.is_some() => Some(with_password(user, password)),
        (None, _) if other_user.is_some() && written("token").is_none() => {
            Some(with_password(other_user, secret("password")))
        }
        (None, _) => None,
    };
    let in_file = file.zip(in_file).map(|(file, account)| Profile::new(DEFAULT, file.source(), account));
    in_file.into_iter().chain(in_variables.map(Profile::of_variables)).collect()
}

fn with_token(token: SecretSource) -> Account {
    Account { secret: Some(token), ..Account::default() }
}

/// Without a password, upctl looks in the keyring under the user's name, and then for a token under no name.
fn with_password(user: Option<&str>, password: Option<SecretSource>) -> Account {
    let slots = user.into_iter().chain([""]).map(|user| Slot { service: "UpCloud", user: user.into() });
    let secret = password.unwrap_or_else(|| SecretSource::GoKeyring(slots.collect()));
    Account { username: user.map(Into::into), ..with_token(secret) }
}

fn is_installed(env: &Environment) -> bool {
    let program = format!("upctl{}", std::env::consts::EXE_SUFFIX);
    env.variable("PATH").is_some_and(|path| std::env::split_paths(path).any(|dir| dir.join(&program).is_file()))
}
