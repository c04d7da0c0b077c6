//! The clouds of `clouds.yaml`, and the one that an openrc's variables make.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use super::credentials::{self, Method};
use crate::clouds::profile::{Offer, Profile, entries, flag, text};
use crate::model::{Fault, Result};
use crate::settings::{Account, Environment, SecretSource, ToolFile};

const ENDINGS: [&str; 3] = ["yaml", "yml", "json"];
const SECRET_KEYS: [&str; 3] = ["password", "application_credential_secret", "token"];

pub fn find(env: &Environment) -> Vec<Profile> {
    let mut profiles = match env.tool_file(places(env, "clouds", "OS_CLIENT_CONFIG_FILE")).transpose() {
        Ok(clouds) => in_files(env, clouds.as_ref()),
        Err(fault) => vec![Profile::unreadable(fault)],
    };
    profiles.extend(in_variables(env));
    profiles
}

/// We sign in unasked, so a file that merely lies in the current directory could send a secret anywhere.
pub fn offer(env: &Environment) -> Option<Offer> {
    let file = spellings(env.current_dir.clone(), "clouds").find(|file| file.is_file())?;
    let used = places(env, "clouds", "OS_CLIENT_CONFIG_FILE").into_iter().find(|file| file.is_file());
    let advice = format!("{} is not used until you name it in OS_CLIENT_CONFIG_FILE.", file.display());
    (used.and_then(|used| used.canonicalize().ok()) != file.canonicalize().ok()).then_some(Offer { file, advice })
}

/// Where the SDK looks for a file, but in the current directory only if the operator named a file there.
fn places(env: &Environment, stem: &str, variable: &str) -> Vec<PathBuf> {
    let named = env.named_file.clone().or_else(|| env.path_in("OS_CLIENT_CONFIG_FILE").filter(|file| file.is_file()));
    let named_dir = named.and_then(|file| Some(file.parent()?.to_owned()));
    let beside = named_dir
        .filter(|dir| env.named_file.is_some() || dir.canonicalize().ok() == env.current_dir.canonicalize().ok());
    let site = env.variable("XDG_CONFIG_DIRS").and_then(|dirs| std::env::split_paths(dirs).next());
    let site = site.unwrap_or_else(|| env.system_dir.join("xdg"));
    let usual = [env.native_config_dir(), env.home.join(".config"), site, env.system_dir.clone()];
    let dirs = beside.into_iter().chain(usual.map(|dir| dir.join("openstack")));
    env.path_in(variable).into_iter().chain(dirs.flat_map(|dir| spellings(dir, stem))).collect()
}

fn spellings(dir: PathBuf, stem: &str) -> impl Iterator<Item = PathBuf> {
    ENDINGS.into_iter().map(move |ending| dir.join(stem).with_extension(ending))
}

fn in_files(env: &Environment, clouds: Option<&ToolFile>) -> Vec<Profile> {
    let vendors = ToolFile::first_of(places(env, "clouds-public", "")).transpose();
    let (secure, mut profiles) = match ToolFile::first_of(places(env, "secure", "OS_CLIENT_SECURE_FILE")).transpose() {
        Ok(secure) => (secure, Vec::new()),
        Err(fault) => (None, vec![Profile::unreadable(fault)]),
    };
    let files = Vec::from_iter(clouds.into_iter().chain(&secure));
    let chosen = env.variable("OS_CLOUD");
    let names = files.iter().flat_map(|file| entries(&file.document["clouds"], chosen)).map(|(name, _)| name);
    for name in indexmap::IndexSet::<&str>::from_iter(names) {
        let mut entry = Entry::default();
        files.iter().for_each(|file| entry.lay(file, &file.document["clouds"][name]));
        let fault = entry.add_vendor(&vendors).err();
        // Beside an address of their own, the variables are another cloud's.
        if chosen == Some(name) && env.variable("OS_AUTH_URL").is_none() {
            entry.fill_from(env);
        }
        for (suffix, account) in entry.accounts(env) {
            let found = Profile::new(&format!("{name}{suffix}"), files[0].source(), account);
            profiles.push(Profile { fault: fault.clone(), ..found });
        }
    }
    profiles
}

fn in_variables(env: &Environment) -> Option<Profile> {
    env.variable("OS_AUTH_URL")?;
    let mut entry = Entry::default();
    for name in env.variables.keys() {
        if let (Some(key), Some(value)) = (name.strip_prefix("OS_"), env.variable(name)) {
            entry.set(&key.to_lowercase(), value, || SecretSource::found(format!("the variable {name}"), value));
        }
    }
    Some(Profile::of_variables(entry.accounts(env).pop()?.1))
}

/// One cloud's keys, with those of `auth` among them.
#[derive(Clone, Default)]
struct Entry {
    keys: BTreeMap<String, String>,
    secrets: BTreeMap<String, SecretSource>,
    /// Each with the keys that it has of its own.
    regions: Vec<(String, Entry)>,
}

impl Entry {
    fn set(&mut self, key: &str, value: &str, as_secret: impl FnOnce() -> SecretSource) {
        let key = key.replace('-', "_").replace("tenant_", "project_").replace("endpoint_type", "interface");
        let key = if key == "auth_token" { "token".into() } else { key };
        if SECRET_KEYS.contains(&key.as_str()) {
            self.secrets.insert(key, as_secret());
        } else if credentials::reads(&key) || OWN_KEYS.contains(&key.as_str()) {
            self.keys.insert(key, value.into());
        }
    }

    /// Lays the keys of `layer` over those that it has.
    fn lay(&mut self, file: &ToolFile, layer: &Value) {
        for (key, value) in entries(layer, None).into_iter().chain(entries(&layer["auth"], None)) {
            if let Some(value) = text(value) {
                self.set(key, value, || file.secret(value));
            }
        }
        if let Some(regions) = layer["regions"].as_array() {
            let region = |region: &Value| {
                let mut own = Self::default();
                own.lay(file, &region["values"]);
                Some((text(region).or(text(&region["name"]))?.to_owned(), own))
            };
            self.regions = regions.iter().filter_map(region).collect();
        }
    }

    fn under(mut self, over: &Self) -> Self {
        self.keys.extend(over.keys.clone());
        self.secrets.extend(over.secrets.clone());
        Self { regions: if over.regions.is_empty() { self.regions } else { over.regions.clone() }, ..self }
    }

    fn add_vendor(&mut self, vendors: &Result<Option<ToolFile>>) -> Result<()> {
        let Some(vendor) = self.keys.get("profile").or(self.keys.get("cloud")) else { return Ok(()) };
        let known = vendors.iter().flatten().map(|file| (file, &file.document["public-clouds"][vendor]));
        match known.into_iter().find(|(_, defaults)| defaults.is_object()) {
            Some((file, defaults)) => {
                let mut base = Self::default();
                base.lay(file, defaults);
                *self = base.under(self);
            }
            None if self.keys.contains_key("auth_url") => {}
            None => {
                vendors.as_ref().map_err(Clone::clone)?;
                return Err(Fault::invalid(format!(
                    "its profile {vendor:?} is not in clouds-public.yaml; add auth_url"
                )));
            }
        }
        Ok(())
    }

    /// The variables give the cloud that `OS_CLOUD` names a secret that it lacks, and its region.
    fn fill_from(&mut self, env: &Environment) {
        for key in SECRET_KEYS {
            if let Some(secret) = env.secret(&format!("OS_{}", key.to_uppercase())) {
                self.secrets.entry(key.into()).or_insert(secret);
            }
        }
        if let Some(region) = env.variable("OS_REGION_NAME") {
            self.keys.insert("region_name".into(), region.into());
            self.regions.retain(|(name, _)| name == region);
        }
    }

    /// One account for all of its regions. Where they differ in more than their name, one for each, with a suffix.
    fn accounts(&self, env: &Environment) -> Vec<(String, Account)> {
        let default = self.keys.get("region_name");
        let mut regions = self.regions.clone();
        regions.sort_by_key(|(name, _)| Some(name) != default);
        if regions.is_empty() {
            regions.extend(default.map(|name| (name.clone(), Self::default())));
        }
        let alike = regions.iter().all(|(_, own)| own.keys.is_empty() && own.secrets.is_empty());
        if regions.is_empty() || alike && !self.keys.values().any(|value| value.contains(REGION)) {
            return vec![(String::new(), self.account(env, regions.into_iter().map(|(name, _)| name).collect()))];
        }
        let of_region = |(index, (name, own)): (usize, (String, Self))| {
            let mut entry = self.clone().under(&own);
            entry.keys.values_mut().for_each(|value| *value = value.replace(REGION, &name));
            (if index == 0 { String::new() } else { format!("-{name}") }, entry.account(env, vec![name]))
        };
        regions.into_iter().enumerate().map(of_region).collect()
    }

    fn account(&self, env: &Environment, zones: Vec<String>) -> Account {
        let get = |key: &str| self.keys.get(key);
        let switch = |key| flag(get(key)?);
        let mut details = self.keys.clone();
        details.retain(|key, _| credentials::reads(key));
        if self.secrets.contains_key("token") && !self.secrets.contains_key("password") {
            details.entry("auth_type".into()).or_insert("token".into());
        }
        let secret_key = Method::of(&details).map(Method::secret_key).unwrap_or_default();
        Account {
            secret: self.secrets.get(secret_key).cloned(),
            auth_url: get("auth_url").cloned(),
            username: get("username").cloned(),
            project: get("project_name").cloned(),
            cacert: get("cacert").map(|path| env.path(path)),
            insecure: switch("insecure") == Some(true) || switch("verify") == Some(false),
            client_certificate: ["cert", "key"].into_iter().filter_map(get).map(|path| env.path(path)).collect(),
            zones,
            details,
            ..Account::default()
        }
    }
}

/// The keys that are read here, and not at sign-in.
const OWN_KEYS: [&str; 8] = ["profile", "cloud", "region_name", "cacert", "insecure", "verify", "cert", "key"];
const REGION: &str = "{region_name}";
