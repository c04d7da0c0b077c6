//! Scaleway: servers, and the addresses, volumes, groups and networks around them.

mod catalog;
mod endpoint;
mod image;
mod ip;
mod login;
mod part;
mod place;
mod placement_group;
mod private_network;
mod profiles;
mod refusal;
mod security_group;
mod server;
mod snapshot;
mod volume;
mod writes;

use secrecy::{ExposeSecret, SecretString};

use super::prelude::*;
use endpoint::SERVERS;

const PULUMI_PACKAGE: &str = "@lbrlabs/pulumi-scaleway";

pub struct Scaleway {
    root: Service,
    zones: Vec<String>,
    default_zone: String,
    /// Without one, lists cover all that the key sees.
    project: Option<String>,
    /// Where to create.
    default_project: Option<String>,
    organization: Option<String>,
    sides: server::SidesByZone,
}

impl Cloud for Scaleway {
    const INFO: CloudInfo = CloudInfo {
        name: "scaleway",
        title: "Scaleway",
        budget: Budget { at_once: 16, per_second: None },
        secret_keys: &["admin_password_encrypted_value"],
        space: Some("project"),
    };

    type Main = server::Servers;
    type Login = login::LoginArgs;
    type Session = ();

    fn profiles(env: &Environment) -> Vec<Profile> {
        profiles::find(env)
    }

    fn new(account: &Account) -> Result<Self> {
        let zones = place::zones(&account.zones)?;
        Ok(Self {
            root: Service::new(account.origin("https://api.scaleway.com")),
            default_zone: place::default_zone(account, &zones)?,
            zones,
            project: account.project.clone(),
            default_project: account.project.clone().or_else(|| account.default_project.clone()),
            organization: account.organization.clone(),
            sides: server::SidesByZone::default(),
        })
    }

    async fn sign_in(&self, _: &Http, key: &SecretString) -> Result<Pass<()>> {
        Ok(Pass::lasting(Credential::new("x-auth-token", key.expose_secret())))
    }

    fn explain(reply: &Reply) -> Fault {
        refusal::explain(reply)
    }

    async fn ping(api: &Api<Self>) -> Result<()> {
        let servers = SERVERS.at(api, &api.default_zone);
        servers.page::<Value>(&servers.list(), 1, 1).await.map(drop)
    }

    async fn scopes(api: &Api<Self>) -> Result<Vec<String>> {
        Ok(api.zones.clone())
    }

    async fn spaces(api: &Api<Self>) -> Result<Vec<Choice>> {
        place::projects(api).await
    }

    fn switch(account: &mut Account, project: &str) {
        account.project = Some(project.into());
    }
}
