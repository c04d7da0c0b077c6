//! Yandex Cloud: instance groups and their machines.

mod catalog;
mod folders;
mod group;
mod images;
mod instance;
mod login;
mod machine;
mod maps;
mod operation;
mod platforms;
mod profiles;
mod sign_in;
mod status;

use secrecy::SecretString;
use serde::de::DeserializeOwned;

use super::prelude::*;

/// Each service has a host of its own under this.
const DOMAIN: &str = "api.cloud.yandex.net";
const LARGEST_PAGE: usize = 1_000;

pub struct Yandex {
    compute: Service,
    iam: Service,
    operations: Service,
    resource_manager: Service,
    vpc: Service,
    domain: String,
    /// Without one, the account covers every folder that it can find.
    folder: Option<String>,
}

impl Cloud for Yandex {
    const INFO: CloudInfo = CloudInfo {
        name: "yandex",
        title: "Yandex",
        budget: Budget { at_once: 8, per_second: None },
        secret_keys: &["metadata"],
        space: Some("folder"),
    };

    type Main = group::Groups;
    type Login = login::LoginArgs;
    type Session = ();

    fn profiles(env: &Environment) -> Vec<Profile> {
        profiles::find(env)
    }

    fn new(account: &Account) -> Result<Self> {
        let domain = account.api_domain.as_deref().unwrap_or(DOMAIN);
        let service = |host, path| Service::new(&[account.origin(&format!("https://{host}.{domain}")), path].concat());
        Ok(Self {
            compute: service("compute", "/compute/v1"),
            iam: service("iam", "/iam/v1"),
            operations: service("operation", "/operations"),
            resource_manager: service("resource-manager", "/resource-manager/v1"),
            vpc: service("vpc", "/vpc/v1"),
            domain: domain.into(),
            folder: account.folder.clone(),
        })
    }

    async fn sign_in(&self, http: &Http, secret: &SecretString) -> Result<Pass<()>> {
        sign_in::sign_in(self, http, secret).await
    }

    fn explain(reply: &Reply) -> Fault {
        status::explain(reply)
    }

    async fn ping(api: &Api<Self>) -> Result<()> {
        let list = match &api.folder {
            Some(folder) => api.compute.get(&["instanceGroups"]).query("folderId", folder),
            None => api.resource_manager.get(&["clouds"]),
        };
        api.send(list.query("pageSize", 1)).await.map(drop)
    }

    async fn scopes(api: &Api<Self>) -> Result<Vec<String>> {
        folders::listed(api).await
    }

    async fn spaces(api: &Api<Self>) -> Result<Vec<Choice>> {
        folders::choices(api).await
    }

    fn switch(account: &mut Account, folder: &str) {
        account.folder = Some(folder.into());
    }
}

/// One page of the list under `key`, and the token of the next. An empty list has no key at all.
async fn page<T: DeserializeOwned>(api: &Api<Yandex>, list: Request, key: &str) -> Result<(Items<T>, String)> {
    let reply = api.send(list).await?;
    Ok((reply.maybe_at(&[key])?.unwrap_or_default(), reply.maybe_at(&["nextPageToken"])?.unwrap_or_default()))
}

/// Hands each page of the list under `key` to `take`.
async fn pages<T: DeserializeOwned>(
    api: &Api<Yandex>,
    list: Request,
    key: &str,
    take: impl FnMut(Items<T>),
) -> Result<()> {
    let list = list.query("pageSize", LARGEST_PAGE);
    paging::by_cursor(|token| page(api, list.clone().query_if("pageToken", token), key), take).await
}

async fn all<T: DeserializeOwned>(api: &Api<Yandex>, list: Request, key: &str) -> Result<Items<T>> {
    let mut found = Items::default();
    pages(api, list, key, |page| found.append(page)).await.map(|()| found)
}

/// A folder's collection, whose name is also the key of its list.
async fn in_folder<T: DeserializeOwned>(
    api: &Api<Yandex>,
    service: &Service,
    collection: &str,
    folder: &str,
) -> Result<Items<T>> {
    all(api, service.get(&[collection]).query("folderId", folder), collection).await
}

/// The last `most` records of a history, oldest first. The API does not say which end its lists begin at.
async fn latest<T: DeserializeOwned>(
    api: &Api<Yandex>,
    list: Request,
    key: &str,
    most: usize,
    time: fn(&T) -> Option<Timestamp>,
) -> Result<Vec<T>> {
    let fetch = |token| async {
        let request = list.clone().query("pageSize", most).query_if("pageToken", token);
        let (Items { mut read, .. }, mut next) = page(api, request, key).await?;
        if read.first().and_then(time) > read.last().and_then(time) {
            read.reverse();
            next.clear();
        }
        Ok((read, next))
    };
    let mut records = Vec::new();
    paging::by_cursor(fetch, |page| records.extend(page)).await?;
    records.sort_by_key(time);
    Ok(records.split_off(records.len().saturating_sub(most)))
}

/// Every id is twenty letters and digits.
fn is_id(text: &str) -> bool {
    text.len() == 20 && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}
