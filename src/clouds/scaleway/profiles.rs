//! The profiles of `scw`, and the account that its variables make.

use serde_json::Value;

use crate::clouds::profile::{DEFAULT, Profile, entries, flag, text};
use crate::settings::{Account, Environment, ToolFile, files};

/// Of the variables for one key, the first that is set counts.
const SECRET: [&str; 4] = ["SCW_SECRET_KEY", "SCW_TOKEN", "SCALEWAY_TOKEN", "SCALEWAY_ACCESS_KEY"];
const ORGANIZATION: &[&str] = &["SCW_DEFAULT_ORGANIZATION_ID", "SCW_ORGANIZATION", "SCALEWAY_ORGANIZATION"];
const REGION: &[&str] = &["SCW_DEFAULT_REGION", "SCW_REGION", "SCALEWAY_REGION"];

pub fn find(env: &Environment) -> Vec<Profile> {
    let usual = match env.path_in("SCW_CONFIG_PATH") {
        Some(path) => vec![path],
        None => ["yaml", "yml"].map(|ending| env.xdg_config_dir().join("scw/config").with_extension(ending)).into(),
    };
    let (file, fault) = match env.tool_file(usual.clone()).transpose() {
        Ok(file) => (file, None),
        Err(fault) => (None, Some(fault)),
    };
    let top = file.as_ref().map_or(&Value::Null, |file| &file.document);
    let active = env.variable("SCW_PROFILE").or(text(&top["active_profile"])).unwrap_or(DEFAULT);
    // The access key's old variable may hold just that.
    let is_secret = |name: &&str| env.variable(name).is_some_and(|value| !value.starts_with("SCW"));
    let own_secret = SECRET.into_iter().find(is_secret).and_then(|name| env.secret(name));

    let mut profiles = Vec::from_iter(fault.clone().map(Profile::unreadable));
    profiles.extend(file.iter().flat_map(|file| in_file(env, file, active, own_secret.is_none())));
    if own_secret.is_some() {
        let keys = Keys { env, profile: &top["profiles"][active], top, owner_from_variables: true };
        // A broken file matters here only if it may say where the key is to go.
        let names_address =
            || usual.iter().flat_map(|path| files::read_text(path)).any(|text| text.contains("api_url"));
        let fault = fault.filter(|_| env.variable("SCW_API_URL").is_none() && names_address());
        profiles.push(Profile { fault, ..Profile::of_variables(Account { secret: own_secret, ..keys.account() }) });
    }
    tell_projects_apart(&mut profiles);
    profiles
}

fn in_file(env: &Environment, file: &ToolFile, active: &str, owner_from_variables: bool) -> Vec<Profile> {
    let top = &file.document;
    let mut named = entries(&top["profiles"], None);
    if text(&top["secret_key"]).is_some() && top["profiles"][DEFAULT].is_null() {
        named.insert(0, (DEFAULT, top));
    }
    named.sort_by_key(|(name, _)| *name != active);
    let profile = |(name, profile)| {
        let keys = Keys { env, profile, top, owner_from_variables };
        let secret = keys.get("secret_key", &[]).map(|key| file.secret(key));
        Profile::new(name, file.source(), Account { secret, ..keys.account() })
    };
    named.into_iter().map(profile).collect()
}

struct Keys<'a> {
    env: &'a Environment,
    profile: &'a Value,
    top: &'a Value,
    /// A project or an organization in the variables belongs with the key that is there, if one is.
    owner_from_variables: bool,
}

impl Keys<'_> {
    fn get(&self, key: &str, variables: &[&str]) -> Option<&str> {
        let variable = variables.iter().find_map(|name| self.env.variable(name));
        variable.or(text(&self.profile[key])).or(text(&self.top[key]))
    }

    fn account(&self) -> Account {
        let owner = |key, variables| self.get(key, if self.owner_from_variables { variables } else { &[] });
        let zone_of_region = || {
            let region = self.get("default_region", REGION)?.replace("par1", "fr-par").replace("ams1", "nl-ams");
            Some(format!("{region}-1"))
        };
        let switch = |name| flag(self.env.variable(name)?);
        let insecure = switch("SCW_INSECURE").or(switch("SCW_TLSVERIFY").map(|verify| !verify));
        Account {
            endpoint: self.get("api_url", &["SCW_API_URL"]).map(Into::into),
            insecure: insecure.or_else(|| flag(self.get("insecure", &[])?)).unwrap_or(false),
            default_zone: self.get("default_zone", &["SCW_DEFAULT_ZONE"]).map(Into::into).or_else(zone_of_region),
            default_project: owner("default_project_id", &["SCW_DEFAULT_PROJECT_ID"]).map(Into::into),
            organization: owner("default_organization_id", ORGANIZATION).map(Into::into),
            ..Account::default()
        }
    }
}

/// A key sees all of its projects. Where several profiles use it for one each, each lists only its own.
fn tell_projects_apart(profiles: &mut [Profile]) {
    let all = Vec::from_iter(profiles.iter().map(|profile| profile.account.clone()));
    for Profile { account, .. } in profiles {
        let for_another = |other: &Account| {
            other.default_project.is_some()
                && other.default_project != account.default_project
                && other.secret_at_hand() == account.secret_at_hand()
        };
        if account.secret.is_some() && all.iter().any(for_another) {
            account.project = account.default_project.clone();
        }
    }
}
