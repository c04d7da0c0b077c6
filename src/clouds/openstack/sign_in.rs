//! Signing in at Keystone, and choosing endpoints from the catalog that it answers with.

use secrecy::{ExposeSecret, SecretString};
use url::{Position, Url};

use crate::clouds::prelude::*;

pub struct Login {
    keystone: Service,
    username: String,
    project: String,
    interface: String,
    /// Replaces scheme, host and port of every URL.
    endpoint: Option<String>,
    /// The regions to list, the default first. Empty: all.
    pub regions: Vec<String>,
}

/// The services that fleetdeck uses.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Compute,
    Storage,
}

/// Where each service is. Of two places for a role and region, the first counts.
pub struct Catalog(Vec<Place>);

struct Place {
    role: Role,
    region: String,
    url: String,
}

#[derive(Deserialize)]
struct Token {
    #[serde(default, deserialize_with = "lenient::time")]
    expires_at: Option<Timestamp>,
    #[serde(default)]
    catalog: Items<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    r#type: String,
    endpoints: Items<Address>,
}

#[derive(Deserialize)]
struct Address {
    interface: String,
    region_id: Option<String>,
    region: Option<String>,
    url: String,
}

impl Login {
    pub fn new(account: &Account) -> Result<Self> {
        let required = |value: &Option<String>, key: &str| {
            value.clone().ok_or_else(|| Fault::invalid(format!("an OpenStack account needs `{key}`")))
        };
        let auth_url = required(&account.auth_url, "auth_url")?;
        let root = relocated(&auth_url, account.endpoint.as_deref())
            .ok_or_else(|| Fault::invalid(format!("auth_url: {auth_url:?} is not an http or https URL")))?;
        Ok(Self {
            keystone: Service::new(&format!("{}/v3", root.strip_suffix("/v3").unwrap_or(&root))),
            username: required(&account.username, "username")?,
            project: required(&account.project, "project")?,
            interface: "public".into(),
            endpoint: account.endpoint.clone(),
            regions: account.zones.clone(),
        })
    }

    pub async fn sign_in(&self, http: &Http, password: &SecretString) -> Result<Pass<Catalog>> {
        let domain = json!({"id": "default"});
        let user = json!({"name": self.username, "domain": domain, "password": password.expose_secret()});
        let body = json!({"auth": {
            "identity": {"methods": ["password"], "password": {"user": user}},
            "scope": {"project": {"name": self.project, "domain": domain}},
        }});
        let request = self.keystone.post(&["auth", "tokens"]).purpose(Purpose::SignIn).idempotent().json(body);
        let reply = http.send(&request, None).await.map_err(|fault| match fault.cause {
            // No resource is gone: Keystone does not know the credential.
            Cause::Gone => Fault { cause: Cause::Unauthorized, ..fault },
            _ => fault,
        })?;
        let id = reply.header("x-subject-token").ok_or_else(|| Fault::new(Cause::Garbled, "Keystone sent no token"))?;
        let token: Token = reply.at(&["token"])?;
        let session = self.catalog(&token.catalog.read)?;
        Ok(Pass { credential: Credential::new("x-auth-token", id), expires: token.expires_at, session })
    }

    fn catalog(&self, entries: &[Entry]) -> Result<Catalog> {
        let mut places = Vec::new();
        for role in [Role::Compute, Role::Storage] {
            let entries =
                role.types().iter().flat_map(|name| entries.iter().filter(move |entry| entry.r#type == *name));
            let addresses = entries.flat_map(|entry| &entry.endpoints.read);
            places.extend(addresses.filter(|address| address.interface == self.interface).filter_map(|address| {
                let region = address.region_id.clone().or_else(|| address.region.clone()).unwrap_or_default();
                Some(Place { role, region, url: relocated(&address.url, self.endpoint.as_deref())? })
            }));
        }
        if places.is_empty() {
            let message = format!("the catalog has no {} endpoint for compute or block storage", self.interface);
            return Err(Fault::new(Cause::Refused, message));
        }
        Ok(Catalog(places))
    }
}

impl Role {
    /// Its types in a catalog, the best first.
    fn types(self) -> &'static [&'static str] {
        match self {
            Self::Compute => &["compute"],
            Self::Storage => &["block-storage", "volumev3", "volumev2", "volume", "block-store"],
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Compute => "Nova",
            Self::Storage => "Cinder",
        }
    }
}

impl Catalog {
    pub fn url(&self, role: Role, region: &str) -> Option<&str> {
        self.0.iter().find(|place| place.role == role && place.region == region).map(|place| place.url.as_str())
    }

    pub fn regions(&self, role: Role) -> Vec<String> {
        let regions = self.0.iter().filter(|place| place.role == role).map(|place| place.region.clone());
        regions.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

/// `url` at `origin`, if there is one, and with no final slash. `None` unless it is an HTTP URL.
fn relocated(url: &str, origin: Option<&str>) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let origin = origin.unwrap_or(&url[..Position::BeforePath]);
    Some(format!("{}{}", origin.trim_end_matches('/'), url.path().trim_end_matches('/')))
}
