//! Signing in at Keystone, and choosing endpoints from the catalog that it answers with.

use secrecy::{ExposeSecret, SecretString};
use url::{Position, Url};

use super::credentials::{Credentials, Method};
use crate::clouds::prelude::*;

pub struct Login {
    keystone: String,
    credentials: Credentials,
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
    #[serde(default)]
    project: Value,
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
        let auth_url = account.auth_url.as_ref().ok_or_else(|| Fault::field("auth_url", "is required"))?;
        let root = relocated(auth_url, account.endpoint.as_deref())
            .ok_or_else(|| Fault::field("auth_url", "must be a URL such as https://keystone.example.net/v3"))?;
        if root.ends_with("/v2.0") {
            return Err(Fault::field("auth_url", "names Keystone v2, which is not supported; end it in /v3"));
        }
        let login = Self {
            keystone: format!("{}/v3", root.strip_suffix("/v3").unwrap_or(&root)),
            credentials: Credentials::new(account)?,
            endpoint: account.endpoint.clone(),
            regions: account.zones.clone(),
        };
        match login.interface(Role::Compute) {
            "public" | "internal" | "admin" => Ok(login),
            _ => Err(Fault::field("interface", "must be public, internal or admin")),
        }
    }

    pub fn identity(&self) -> Option<String> {
        Some(format!("{} {}", self.keystone, self.credentials.identity()?))
    }

    pub async fn sign_in(&self, http: &Http, secret: &SecretString) -> Result<Pass<Catalog>> {
        let request = Service::new(&self.keystone).post(&["auth", "tokens"]).purpose(Purpose::SignIn).idempotent();
        let request = request.json(self.credentials.request(secret.expose_secret())?);
        let reply = http.send(&request, None).await.map_err(|fault| match fault.cause {
            // No resource is gone: Keystone does not know the credential.
            Cause::Gone => Fault { cause: Cause::Unauthorized, ..fault },
            _ => fault,
        })?;
        let id = reply.header("x-subject-token").ok_or_else(|| Fault::new(Cause::Garbled, "Keystone sent no token"))?;
        let token: Token = reply.at(&["token"])?;
        // A token that is traded for another keeps its expiry, so renewing early gains nothing.
        let expires = token.expires_at.filter(|_| self.credentials.method != Method::Token);
        Ok(Pass { credential: Credential::new("x-auth-token", id), expires, session: self.catalog(&token)? })
    }

    /// A key of `clouds.yaml` for one service, such as `volumev3_interface`.
    fn setting(&self, role: Role, key: &str) -> Option<&str> {
        role.types().iter().find_map(|service| self.credentials.get(&format!("{}_{key}", service.replace('-', "_"))))
    }

    fn interface(&self, role: Role) -> &str {
        let given = self.setting(role, "interface").or(self.credentials.get("interface"));
        given.unwrap_or("public").trim_end_matches("URL")
    }

    fn catalog(&self, token: &Token) -> Result<Catalog> {
        let mut places = Vec::new();
        for role in [Role::Compute, Role::Storage] {
            let entries =
                role.types().iter().flat_map(|name| token.catalog.read.iter().filter(|entry| entry.r#type == *name));
            let addresses = entries.flat_map(|entry| &entry.endpoints.read);
            let listed = addresses.filter(|address| address.interface == self.interface(role)).map(|address| {
                (address.region_id.clone().or_else(|| address.region.clone()).unwrap_or_default(), address.url.clone())
            });
            let mut listed = Vec::from_iter(listed);
            // An override is the service's only address, so that the token goes to none that the tool would not use.
            if let Some(url) = self.setting(role, "endpoint_override").or(self.setting(role, "endpoint")) {
                let known =
                    places.first().map(|nova: &Place| &nova.region).or(listed.first().map(|(region, _)| region));
                let region = self.regions.first().or(known).cloned().unwrap_or_default();
                let project = token.project["id"].as_str().unwrap_or_default();
                listed = vec![(region, url.replace("%(project_id)s", project).replace("%(tenant_id)s", project))];
            }
            places.extend(listed.into_iter().filter_map(|(region, url)| {
                Some(Place { role, region, url: relocated(&url, self.endpoint.as_deref())? })
            }));
        }
        if places.is_empty() {
            let interface = self.interface(Role::Compute);
            let message = format!("the catalog has no {interface} endpoint for compute or block storage");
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
    let url =
        Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.password().is_none())?;
    let origin = origin.unwrap_or(&url[..Position::BeforePath]);
    Some(format!("{}{}", origin.trim_end_matches('/'), url.path().trim_end_matches('/')))
}
