//! UpCloud: server groups and servers.

mod group;
mod labels;
mod login;
mod prices;
mod profiles;
mod server;
mod sign_in;
mod storage;

use secrecy::SecretString;
use serde::de::DeserializeOwned;

use super::prelude::*;

pub struct UpCloud {
    v1: Service,
    /// With it, the secret is a password and not a token.
    username: Option<String>,
}

impl Cloud for UpCloud {
    const INFO: CloudInfo = CloudInfo {
        name: "upcloud",
        title: "UpCloud",
        budget: Budget { at_once: 8, per_second: None },
        secret_keys: &["remote_access_password", "password"],
        space: None,
    };

    type Main = group::Groups;
    type Login = login::LoginArgs;
    type Session = ();

    fn profiles(env: &Environment) -> Vec<Profile> {
        profiles::find(env)
    }

    fn new(account: &Account) -> Result<Self> {
        let v1 = Service::new(&format!("{}/1.3", account.origin("https://api.upcloud.com")));
        Ok(Self { v1, username: account.username.clone() })
    }

    async fn sign_in(&self, http: &Http, secret: &SecretString) -> Result<Pass<()>> {
        sign_in::sign_in(self, http, secret).await
    }

    /// Servers and groups answer with an `error` object, newer products with a problem document.
    fn explain(reply: &Reply) -> Fault {
        let body = reply.value();
        let reasons = body["invalid_params"].as_array().into_iter().flatten().map(|param| &param["reason"]);
        let parts = [&body["error"]["error_message"], &body["title"]].into_iter().chain(reasons);
        let words: Vec<_> = parts.chain([&body["error"]["error_code"]]).filter_map(Value::as_str).collect();
        reply.fault(&words.join(" "))
    }

    async fn ping(api: &Api<Self>) -> Result<()> {
        api.send(api.v1.get(&["account"])).await.map(drop)
    }
}

/// A whole list, which comes in one reply, wrapped in its plural and then its singular.
async fn all<T: DeserializeOwned>(api: &Api<UpCloud>, path: &[&str], wrappers: [&str; 2]) -> Result<Items<T>> {
    api.send(api.v1.get(path)).await?.items(&wrappers)
}

/// One resource, typed and as it was sent.
async fn one<T: DeserializeOwned>(api: &Api<UpCloud>, path: &[&str], wrapper: &str) -> Result<(T, Value)> {
    api.send(api.v1.get(path)).await?.both(&[wrapper])
}

/// The steps that send `request` and see the resource `uuid` go.
fn deleting<K: Kind<Cloud = UpCloud>>(api: &Api<UpCloud>, uuid: &str, name: &str, request: Request) -> Vec<Step> {
    let gone = api.until_gone::<K>(&Locator::new(uuid, ""));
    Write::new(format!("delete {} {name}", K::INFO.noun), request).awaited("wait until it is gone", minutes(10), gone)
}

/// For `deserialize_with`: a list inside an object, as in `{"tag": [...]}`. An empty one may come bare.
fn wrapped<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(json: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum List<T> {
        Wrapped(BTreeMap<String, Option<Vec<T>>>),
        Bare(Option<Vec<T>>),
    }
    Ok(match List::deserialize(json)? {
        List::Wrapped(wrapper) => wrapper.into_values().flatten().flatten().collect(),
        List::Bare(items) => items.unwrap_or_default(),
    })
}
