//! Scaleway's collections, and reading them. Instance speaks one dialect and the other products another.

use serde::de::DeserializeOwned;

use super::Scaleway;
use super::place::{is_id, region_of};
use crate::clouds::prelude::*;

pub const PER_PAGE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Product {
    Instance,
    Block,
    Vpc,
    Ipam,
    Marketplace,
    Account,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Collection {
    pub product: Product,
    /// The last part of its path. With underscores, also the key of its list.
    pub name: &'static str,
    /// Instance wraps one object under a key.
    wrapper: &'static [&'static str],
    /// Where the reply to a create has the id.
    pub new_id: &'static str,
}

macro_rules! instance {
    ($one:literal) => {
        Collection {
            product: Product::Instance,
            name: concat!($one, "s"),
            wrapper: &[$one],
            new_id: concat!("/", $one, "/id"),
        }
    };
}

const fn bare(product: Product, name: &'static str) -> Collection {
    Collection { product, name, wrapper: &[], new_id: "/id" }
}

pub const SERVERS: Collection = instance!("server");
pub const IPS: Collection = instance!("ip");
pub const IMAGES: Collection = instance!("image");
pub const LOCAL_VOLUMES: Collection = instance!("volume");
pub const LOCAL_SNAPSHOTS: Collection = instance!("snapshot");
pub const SECURITY_GROUPS: Collection = instance!("security_group");
pub const PLACEMENT_GROUPS: Collection = instance!("placement_group");
pub const PRODUCTS: Collection = instance!("product");
pub const BLOCK_VOLUMES: Collection = bare(Product::Block, "volumes");
pub const BLOCK_SNAPSHOTS: Collection = bare(Product::Block, "snapshots");
pub const PRIVATE_NETWORKS: Collection = bare(Product::Vpc, "private-networks");
pub const PRIVATE_IPS: Collection = bare(Product::Ipam, "ips");
pub const IMAGE_LABELS: Collection = bare(Product::Marketplace, "images");
pub const LOCAL_IMAGES: Collection = bare(Product::Marketplace, "local-images");
pub const PROJECTS: Collection = bare(Product::Account, "projects");

impl Collection {
    /// A zone also stands for its region.
    pub fn at(self, api: &Api<Scaleway>, scope: &str) -> Endpoint {
        Endpoint { api: api.clone(), collection: self, scope: scope.into() }
    }

    pub fn project_key(self) -> &'static str {
        if self.product == Product::Instance { "project" } else { "project_id" }
    }

    /// `item` as the reply to its create had it.
    pub fn wrap(self, item: Value) -> Value {
        self.wrapper.iter().fold(item, |item, key| json!({*key: item}))
    }
}

/// A collection in one zone or region of one account.
#[derive(Clone)]
pub struct Endpoint {
    pub api: Api<Scaleway>,
    pub collection: Collection,
    pub scope: String,
}

/// A list's request, and the key of its items in the reply.
#[derive(Clone)]
pub struct List {
    request: Request,
    key: String,
}

impl List {
    pub fn by(self, filter: &str, value: impl ToString) -> Self {
        self.by_any(filter, Some(value))
    }

    pub fn by_any(self, filter: &str, value: Option<impl ToString>) -> Self {
        Self { request: self.request.query_if(filter, value), ..self }
    }
}

pub struct Page<T> {
    pub items: Items<T>,
    /// Of the whole list.
    pub total: usize,
    /// By the cloud's clock.
    pub sent_at: Option<Timestamp>,
}

impl Endpoint {
    pub fn beside(&self, collection: Collection) -> Self {
        collection.at(&self.api, &self.scope)
    }

    pub fn request(&self, method: fn(&Service, &[&str]) -> Request, rest: &[&str]) -> Request {
        let prefix: &[&str] = match self.collection.product {
            Product::Instance => &["instance", "v1", "zones", &self.scope],
            Product::Block => &["block", "v1", "zones", &self.scope],
            Product::Vpc => &["vpc", "v2", "regions", region_of(&self.scope)],
            Product::Ipam => &["ipam", "v1", "regions", region_of(&self.scope)],
            Product::Marketplace => &["marketplace", "v2"],
            Product::Account => &["account", "v3"],
        };
        method(&self.api.root, prefix).join(&[self.collection.name]).join(rest)
    }

    pub async fn get(&self, rest: &[&str]) -> Result<Reply> {
        self.api.send(self.request(Service::get, rest)).await
    }

    /// One object, as the cloud sent it.
    pub async fn raw(&self, id: &str) -> Result<Value> {
        self.one(id).await
    }

    pub async fn one<T: DeserializeOwned>(&self, id: &str) -> Result<T> {
        self.get(&[id]).await?.at(self.collection.wrapper)
    }

    /// `None` if there is no such object.
    pub async fn find<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        let reply = self.api.find(self.request(Service::get, &[id])).await?;
        reply.map(|reply| reply.at(self.collection.wrapper)).transpose()
    }

    /// Of every project.
    pub fn whole_list(&self) -> List {
        self.list_under(&[], &self.collection.name.replace('-', "_"))
    }

    /// Of the account's project.
    pub fn list(&self) -> List {
        self.whole_list().by_any(self.collection.project_key(), self.api.project.as_ref())
    }

    pub fn list_under(&self, rest: &[&str], key: &str) -> List {
        List { request: self.request(Service::get, rest), key: key.into() }
    }

    /// The reply with one page, and the length of the whole list if the cloud gives it.
    pub async fn fetch(&self, list: &List, number: usize, size: usize) -> Result<(Reply, Option<usize>)> {
        let instance = self.collection.product == Product::Instance;
        let size_key = if instance { "per_page" } else { "page_size" };
        let reply = self.api.send(list.request.clone().query("page", number).query(size_key, size)).await?;
        let total = match instance {
            true => reply.header("x-total-count").and_then(|total| total.parse().ok()),
            false => reply.maybe_at(&["total_count"])?,
        };
        Ok((reply, total))
    }

    pub async fn page<T: DeserializeOwned>(&self, list: &List, number: usize, size: usize) -> Result<Page<T>> {
        let (reply, total) = self.fetch(list, number, size).await?;
        let items = reply.items(&[&list.key])?;
        let total = total.or((items.sent() < size).then_some(items.sent()));
        let total = total.ok_or_else(|| Fault::new(Cause::Garbled, "a full page came without the list's length"))?;
        Ok(Page { items, total, sent_at: reply.time("date") })
    }

    /// Hands `first` and then the other pages to `take`. False if they shifted meanwhile, and may have missed an item.
    pub async fn pages_from<T: DeserializeOwned>(
        &self,
        list: &List,
        first: Page<T>,
        mut take: impl FnMut(Items<T>),
    ) -> Result<bool> {
        // Not every product is known to grant the size that is asked for.
        let (size, total) = (Some(first.items.sent()).filter(|sent| *sent > 0).unwrap_or(PER_PAGE), first.total);
        take(first.items);
        let fetch = |number| async move {
            match number {
                1 => Ok((Items::default(), total)),
                _ => self.page(list, number, PER_PAGE).await.map(|page| (page.items, page.total)),
            }
        };
        Ok(paging::by_number(size, fetch, take).await?.is_some())
    }

    pub async fn pages<T: DeserializeOwned>(&self, list: &List, take: impl FnMut(Items<T>)) -> Result<bool> {
        self.pages_from(list, self.page(list, 1, PER_PAGE).await?, take).await
    }

    pub async fn all<T: DeserializeOwned>(&self, list: &List) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.pages(list, |page| all.extend(page.read)).await?;
        Ok(all)
    }

    /// The first page of `list`. For a `wanted` id or import id, just that object, if it is here and in the project.
    pub async fn first_page<T: DeserializeOwned>(&self, list: &List, wanted: Option<&str>) -> Result<Page<T>> {
        let Some((scope, id)) = wanted.and_then(|wanted| split_id(wanted, &self.scope)) else {
            return self.page(list, 1, PER_PAGE).await;
        };
        let here = scope == self.scope || region_of(scope) == self.scope;
        let found: Option<Value> = if here { self.find(id).await? } else { None };
        let ours = |raw: &Value| self.api.project.iter().all(|project| raw[self.collection.project_key()] == *project);
        let read = Vec::from_iter(found.filter(ours).as_ref().map(decode).transpose()?);
        Ok(Page { total: read.len(), items: Items { read, unread: 0 }, sent_at: None })
    }
}

/// The scope and id in `fr-par-1/ID`, or in a bare id that is looked for in `scope`.
pub fn split_id<'a>(text: &'a str, scope: &'a str) -> Option<(&'a str, &'a str)> {
    Some(text.split_once('/').unwrap_or((scope, text))).filter(|(_, id)| is_id(id))
}

pub fn decode<T: DeserializeOwned>(raw: &Value) -> Result<T> {
    T::deserialize(raw).map_err(|error| Fault::new(Cause::Garbled, format!("the reply cannot be read: {error}")))
}

/// `None` for a part that is not there, or that the key may not see.
pub fn if_visible<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Fault { cause: Cause::Gone | Cause::Forbidden, .. }) => Ok(None),
        other => other.map(Some),
    }
}

/// Another object, as one names it.
#[derive(Clone, Default, Deserialize)]
pub struct Named {
    pub id: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub name: String,
}
