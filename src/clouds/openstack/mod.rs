//! OpenStack: Nova's servers, Cinder's volumes, and the attachments between them.

mod attachment;
mod credentials;
mod endpoint;
mod login;
mod profiles;
mod server;
mod sign_in;
mod volume;

use endpoint::Versions;
use secrecy::SecretString;
use sign_in::{Catalog, Login, Role};

use super::prelude::*;

pub struct OpenStack {
    login: Login,
    versions: Versions,
}

impl Cloud for OpenStack {
    const INFO: CloudInfo = CloudInfo {
        name: "openstack",
        title: "OpenStack",
        budget: Budget { at_once: 8, per_second: None },
        secret_keys: &["adminPass", "admin_pass", "password", "secret", "OS-EXT-SRV-ATTR:user_data"],
        space: Some("region"),
    };

    type Main = attachment::Attachments;
    type Login = login::LoginArgs;
    type Session = Catalog;

    fn profiles(env: &Environment) -> Vec<Profile> {
        profiles::find(env)
    }

    fn offer(env: &Environment) -> Option<Offer> {
        profiles::offer(env)
    }

    fn identity(account: &Account) -> Option<String> {
        Login::new(account).ok()?.identity()
    }

    fn new(account: &Account) -> Result<Self> {
        Ok(Self { login: Login::new(account)?, versions: Versions::default() })
    }

    async fn sign_in(&self, http: &Http, secret: &SecretString) -> Result<Pass<Catalog>> {
        self.login.sign_in(http, secret).await
    }

    /// An error is an object under a key that varies. One that is not comes from a path that does not exist.
    fn explain(reply: &Reply) -> Fault {
        let body = reply.value();
        let words = body.as_object().into_iter().flatten().find_map(|(_, error)| error["message"].as_str());
        let mut fault = reply.fault(words.unwrap_or_default());
        if fault.cause == Cause::Gone && words.is_none() {
            fault.cause = Cause::Refused;
        }
        if let Some(request) = reply.header(endpoint::REQUEST_ID) {
            fault.message += &format!(" [{request:.60}]");
        }
        fault
    }

    async fn ping(api: &Api<Self>) -> Result<()> {
        let region = &regions_meant(api, Role::Compute, "").await?[0];
        let nova = Service::new(endpoint::Endpoint::nova(api, region).await?.url());
        api.send(nova.get(&["servers"]).query("limit", 1)).await.map(drop)
    }

    async fn scopes(api: &Api<Self>) -> Result<Vec<String>> {
        regions(api, Role::Compute).await
    }

    async fn spaces(api: &Api<Self>) -> Result<Vec<Choice>> {
        Ok(as_choices(api.pass().await?.session.regions(Role::Compute)))
    }

    fn switch(account: &mut Account, region: &str) {
        account.zones = vec![region.into()];
    }
}

/// The account's regions that offer `role`, the default first. One that the catalog lacks stays, and fails by name.
async fn regions(api: &Api<OpenStack>, role: Role) -> Result<Vec<String>> {
    let catalog = &api.pass().await?.session;
    let (offered, known) = (catalog.regions(role), catalog.regions(Role::Compute));
    Ok(match api.login.regions.as_slice() {
        [] => offered,
        chosen => chosen.iter().filter(|region| offered.contains(region) || !known.contains(region)).cloned().collect(),
    })
}

/// The regions that Args with this `region`, which may be empty, can mean.
async fn regions_meant(api: &Api<OpenStack>, role: Role, region: &str) -> Result<Vec<String>> {
    match regions(api, role).await? {
        all if all.is_empty() => Err(Fault::invalid(format!("this account has no region with {}", role.title()))),
        all if region.is_empty() => Ok(all),
        all if all.iter().any(|known| known == region) => Ok(vec![region.into()]),
        all => Err(Fault::field("region", format!("must be one of {}, not {region}", all.join(", ")))),
    }
}

fn as_choices(regions: Vec<String>) -> Vec<Choice> {
    regions.iter().map(|region| Choice::new(region, region, "")).collect()
}

/// Metadata as labels, less the passwords that some images read from it.
fn public(metadata: &BTreeMap<String, String>) -> impl Iterator<Item = (&String, &String)> {
    metadata.iter().filter(|(key, _)| !OpenStack::INFO.secret_keys.contains(&key.as_str()))
}
