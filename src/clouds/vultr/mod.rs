//! Vultr: Kubernetes clusters, their node pools, and instances.

mod catalog;
mod cluster;
mod instance;
mod login;
mod node;
mod node_pool;
mod profiles;

use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;

use super::prelude::*;

pub struct Vultr {
    v2: Service,
}

impl Cloud for Vultr {
    const INFO: CloudInfo = CloudInfo {
        name: "vultr",
        title: "Vultr",
        // Vultr allows 30 a second, which this leaves room under for bursts and writes.
        budget: Budget { at_once: 8, per_second: Some(16) },
        secret_keys: &["kvm", "default_password", "user_data", "kube_config"],
        space: None,
    };

    type Main = node_pool::NodePools;
    type Login = login::LoginArgs;
    type Session = ();

    fn profiles(env: &Environment) -> Vec<Profile> {
        profiles::find(env)
    }

    fn new(account: &Account) -> Result<Self> {
        Ok(Self { v2: Service::new(&format!("{}/v2", account.origin("https://api.vultr.com"))) })
    }

    async fn sign_in(&self, _: &Http, key: &SecretString) -> Result<Pass<()>> {
        Ok(Pass::lasting(Credential::bearer(key.expose_secret())))
    }

    /// Only the text tells Vultr's errors apart.
    fn explain(reply: &Reply) -> Fault {
        let body = reply.value();
        let words = body["error"].as_str().unwrap_or_default();
        let says = |part: &str| words.to_lowercase().contains(part);
        let gone = ["invalid nodepool id", "invalid resource id", "instance not found", "invalid instance id"];
        let fault = reply.fault(words);
        let cause = match fault.cause {
            _ if says("unauthorized ip address") => Cause::Address,
            Cause::Server if says("locked") => Cause::Refused,
            Cause::Refused if gone.into_iter().any(says) => Cause::Gone,
            cause => cause,
        };
        Fault { cause, ..fault }
    }

    async fn ping(api: &Api<Self>) -> Result<()> {
        api.send(api.v2.get(&["kubernetes", "clusters"]).query("per_page", 1)).await.map(drop)
    }
}

/// A PATCH is applied when none of the fields that it `sent` would have to be sent again.
fn applied(sent: &Value, remaining: &Value) -> Verdict {
    Verdict::done_if(remaining.as_object().into_iter().flatten().all(|(key, _)| sent.get(key).is_none()), "")
}

/// Hands each page of the list under `key` to `take`.
async fn pages<T: DeserializeOwned>(
    api: &Api<Vultr>,
    list: Request,
    key: &str,
    take: impl FnMut(Items<T>),
) -> Result<()> {
    let fetch = |cursor| async {
        let reply = api.send(list.clone().query("per_page", 500).query_if("cursor", cursor)).await?;
        let meta: Option<Value> = reply.maybe_at(&["meta"])?;
        Ok((reply.items(&[key])?, meta.unwrap_or_default()["links"]["next"].as_str().unwrap_or_default().into()))
    };
    paging::by_cursor(fetch, take).await
}

async fn all<T: DeserializeOwned>(api: &Api<Vultr>, list: Request, key: &str) -> Result<Items<T>> {
    let mut items = Items::default();
    pages(api, list, key, |page| items.append(page)).await?;
    Ok(items)
}
