//! Who signs in at Keystone, how, and for which project: the keys of `clouds.yaml`, with the config's laid over them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::model::{Fault, Result};
use crate::settings::Account;

pub struct Credentials {
    keys: BTreeMap<String, String>,
    pub method: Method,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Password,
    ApplicationCredential,
    Token,
}

/// Whether a sign-in reads this key of `clouds.yaml`. No other is kept, as it may hold another method's secret.
pub fn reads(key: &str) -> bool {
    let named = ["user", "project", "domain", "user_domain", "project_domain", "application_credential"];
    let names_one = key.rsplit_once('_').is_some_and(|(what, by)| named.contains(&what) && matches!(by, "id" | "name"));
    names_one
        || matches!(key, "auth_type" | "auth_url" | "username" | "default_domain")
        || ["interface", "_endpoint", "_endpoint_override"].iter().any(|ending| key.ends_with(ending))
}

impl Method {
    pub fn of(keys: &BTreeMap<String, String>) -> Result<Self> {
        let names_credential = keys.keys().any(|key| key.starts_with("application_credential"));
        match keys.get("auth_type").map(|name| name.strip_prefix("v3").unwrap_or(name)) {
            None if names_credential => Ok(Self::ApplicationCredential),
            None | Some("password") => Ok(Self::Password),
            Some("applicationcredential") => Ok(Self::ApplicationCredential),
            Some("token") => Ok(Self::Token),
            Some(_) => Err(Fault::invalid(format!(
                "auth_type {} is not supported; make an application credential, and use that",
                keys["auth_type"]
            ))),
        }
    }

    pub fn secret_key(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::ApplicationCredential => "application_credential_secret",
            Self::Token => "token",
        }
    }
}

impl Credentials {
    pub fn new(account: &Account) -> Result<Self> {
        let mut keys = account.details.clone();
        // What the config changes also drops what the profile says to the same end.
        for (value, key, outdated) in [
            (&account.username, "username", "user_id"),
            (&account.project, "project_name", "project_id"),
            (&account.user_domain, "user_domain_name", "user_domain_id"),
            (&account.project_domain, "project_domain_name", "project_domain_id"),
            (&account.application_credential, "application_credential_id", "auth_type"),
            (&account.interface, "interface", "compute_interface"),
        ] {
            if let Some(value) = value.as_ref().filter(|value| keys.get(key) != Some(value)) {
                keys.insert(key.into(), value.clone());
                keys.remove(outdated);
            }
        }
        let credentials = Self { method: Method::of(&keys)?, keys };
        credentials.request("")?;
        Ok(credentials)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.keys.get(key).map(String::as_str)
    }

    /// The body of a sign-in.
    pub fn request(&self, secret: &str) -> Result<Value> {
        let with = |mut holder: Value, key: &str| {
            holder[key] = secret.into();
            holder
        };
        let (method, proof) = match self.method {
            Method::Password => ("password", json!({"user": with(self.user()?, "password")})),
            Method::ApplicationCredential => ("application_credential", with(self.application_credential()?, "secret")),
            Method::Token => ("token", json!({"id": secret})),
        };
        let mut auth = json!({"identity": {"methods": [method], method: proof}});
        if self.method != Method::ApplicationCredential {
            auth["scope"] = json!({"project": self.named("project", "project_name", "project")?});
        }
        Ok(json!({"auth": auth}))
    }

    /// Who signs in for what, by name where there is one. Only its secret tells whose a token is.
    pub fn identity(&self) -> Option<String> {
        let spelled = |what: &str, name_key| match self.get(name_key) {
            Some(name) => json!([name, self.domain(what).1.to_lowercase()]),
            None => json!(self.get(&format!("{what}_id"))),
        };
        let (user, project) = (spelled("user", "username"), spelled("project", "project_name"));
        match self.method {
            Method::Password => Some(json!([user, project]).to_string()),
            Method::ApplicationCredential => self.application_credential().ok().map(|named| named.to_string()),
            Method::Token => None,
        }
    }

    fn user(&self) -> Result<Value> {
        self.named("user", "username", "username")
    }

    fn application_credential(&self) -> Result<Value> {
        match (self.get("application_credential_id"), self.get("application_credential_name")) {
            (Some(id), _) => Ok(json!({"id": id})),
            (None, Some(name)) => Ok(json!({"name": name, "user": self.user()?})),
            (None, None) => Err(Fault::invalid("application_credential_id is missing")),
        }
    }

    /// A user or a project: by its id, or by its name within a domain.
    fn named(&self, what: &str, name_key: &str, config_key: &str) -> Result<Value> {
        match (self.get(&format!("{what}_id")), self.get(name_key)) {
            (Some(id), _) => Ok(json!({"id": id})),
            (None, Some(name)) => {
                let (by, domain) = self.domain(what);
                Ok(json!({"name": name, "domain": {by: domain}}))
            }
            (None, None) => Err(Fault::field(config_key, "is required, except with an application credential")),
        }
    }

    /// `id` or `name`, and its value. As with the `openstack` command, there is a default.
    fn domain(&self, of: &str) -> (&'static str, &str) {
        let spelled =
            |prefix: &str| ["id", "name"].into_iter().find_map(|by| Some((by, self.get(&format!("{prefix}_{by}"))?)));
        let given = spelled(&format!("{of}_domain")).or_else(|| spelled("domain"));
        given.unwrap_or(("id", self.get("default_domain").unwrap_or("default")))
    }
}
