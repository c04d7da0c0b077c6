//! `upcloud.storage`: disks, which outlive their servers.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;

use super::labels::Labels;
use super::prices::Prices;
use super::server::Server;
use super::{UpCloud, all, deleting, one, wrapped};
use crate::clouds::prelude::*;

pub struct Storages;

#[derive(Clone, Deserialize)]
struct Storage {
    uuid: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    title: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    state: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    zone: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    tier: String,
    /// In GiB.
    #[serde(default, deserialize_with = "lenient::number")]
    size: u32,
    #[serde(default, deserialize_with = "lenient::time")]
    created: Option<Timestamp>,
    #[serde(default)]
    labels: Labels,
    /// Not in a list.
    #[serde(default, deserialize_with = "wrapped")]
    servers: Vec<String>,
    /// Not in a list.
    #[serde(default, deserialize_with = "wrapped")]
    backups: Vec<String>,
}

#[derive(Clone)]
pub struct LiveStorage {
    storage: Storage,
    context: Context,
    raw: Value,
}

/// The side lists, without which a row is still worth having.
#[derive(Clone)]
struct Context {
    server_titles: Option<HashMap<String, String>>,
    prices: Arc<Prices>,
}

impl Context {
    async fn read(api: &Api<UpCloud>) -> Self {
        let (servers, prices) = tokio::join!(Server::all(api), Prices::or_empty(api));
        let titles =
            |servers: Items<Server>| servers.read.into_iter().map(|server| (server.uuid, server.title)).collect();
        Self { server_titles: servers.ok().map(titles), prices }
    }

    fn title<'a>(&'a self, server: &'a String) -> &'a String {
        self.server_titles.as_ref().and_then(|titles| titles.get(server)).unwrap_or(server)
    }

    fn may_exist(&self, server: &str) -> bool {
        self.server_titles.as_ref().is_none_or(|titles| titles.contains_key(server))
    }
}

impl Storage {
    fn health(&self) -> Health {
        match self.state.as_str() {
            "online" => Health::Ok,
            "maintenance" | "cloning" | "backuping" | "syncing" => Health::Busy,
            "error" => Health::Error,
            _ => Health::Unknown,
        }
    }

    fn monthly(&self, prices: &Prices) -> Option<Money> {
        prices.monthly(&self.zone, &[(&format!("storage_{}", self.tier), self.size)])
    }

    /// All that a list tells.
    fn summary(&self) -> Resource {
        let broken = (self.health() == Health::Error).then_some("UpCloud reports it in error");
        Resource::new(&self.uuid, &self.title, &self.state, self.health())
            .cell("size", Cell::Size(self.size.into()))
            .cell("tier", &self.tier)
            .cell("zone", &self.zone)
            .cell("age", self.created)
            .labels(&self.labels.user)
            .finding("error", broken, None)
    }

    /// An attached disk shows no cost, since its server's plan may include it.
    fn resource(&self, server: Option<&String>, context: &Context) -> Resource {
        let idle = server.is_none() && self.health() == Health::Ok;
        self.summary()
            .cell("server", server.map(|server| context.title(server)))
            .cell("server_id", server)
            .cost(self.monthly(&context.prices).filter(|_| server.is_none()))
            .finding("unattached", idle.then(|| format!("{} GB attached to no server", self.size)), None)
    }

    /// Only a disk's details name its server. One that was seen is trusted until the next sweep, unless it is gone.
    async fn server(&self, api: &Api<UpCloud>, known: Option<&Resource>, context: &Context) -> Result<Option<String>> {
        let seen = known.and_then(|known| known.cells.iter().find(|(key, _)| key == "server_id"));
        match seen.map(|(_, server)| server.to_string()).filter(|server| context.may_exist(server)) {
            Some(server) => Ok(Some(server)),
            None => Ok(one::<Self>(api, &["storage", &self.uuid], "storage").await?.0.servers.pop()),
        }
    }
}

register!(Storages);

impl Kind for Storages {
    const INFO: KindInfo = KindInfo {
        name: "upcloud.storage",
        noun: "storage",
        columns: &["size", "server", "zone", "cost", "tier", "age", "labels"],
        audited: true,
        ..KindInfo::PLAIN
    };

    type Cloud = UpCloud;
    type Live = LiveStorage;
    type Args = NoArgs;

    async fn list(api: &Api<UpCloud>, listing: &mut Listing) -> Result<()> {
        let storages = all::<Storage>(api, &["storage", "normal"], ["storages", "storage"]);
        if listing.wanted.is_some() {
            listing.add(storages.await?, Storage::summary);
            return Ok(());
        }
        let (storages, context) = tokio::join!(storages, Context::read(api));
        let (storages, sweeping) = (storages?, listing.mark.replace(String::new()).is_none());
        let known = |storage: &Storage| listing.get(&storage.uuid).filter(|_| !sweeping);
        let servers = join_all(storages.read.iter().map(|storage| storage.server(api, known(storage), &context))).await;
        listing.skipped(storages.unread);
        for (storage, server) in storages.read.iter().zip(servers) {
            match server {
                Ok(server) => listing.extend([storage.resource(server.as_ref(), &context)]),
                Err(Fault { cause: Cause::Gone, .. }) => {}
                Err(fault) => {
                    listing.extend([storage.summary()]);
                    listing.lacks(fault.within(format!("the server of {}", storage.title)));
                }
            }
        }
        Ok(())
    }

    async fn read(api: &Api<UpCloud>, at: &Locator) -> Result<LiveStorage> {
        let path = ["storage", &at.id];
        let (storage, context) = tokio::join!(one(api, &path, "storage"), Context::read(api));
        let (storage, raw) = storage?;
        Ok(LiveStorage { storage, context, raw })
    }

    fn describe(LiveStorage { storage, context, raw }: &LiveStorage) -> Description {
        Description {
            resource: storage.resource(storage.servers.first(), context),
            outputs: json!({"encrypted": raw["encrypted"], "backups": storage.backups}),
            raw: raw.clone(),
            links: vec![Link::to("server", "upcloud.server", &storage.servers)],
            scaling: None,
        }
    }

    fn actions() -> Vec<Action<Self>> {
        vec![Action::plan("delete", "Delete the storage; its backups stay", delete)]
    }
}

async fn delete(api: Api<UpCloud>, LiveStorage { storage, context, .. }: LiveStorage, _: NoArgs) -> Result<Plan> {
    let Storage { uuid, title, .. } = &storage;
    if let Some(server) = storage.servers.first() {
        return Err(Fault::invalid(format!("{title} is attached to {}; detach it first", context.title(server))));
    }
    let mut plan = Plan::of(deleting::<Storages>(&api, uuid, title, api.v1.delete(&["storage", uuid])));
    plan.says(Severity::Destroy, format!("The storage ({} GB) is destroyed, with its data.", storage.size));
    if !storage.backups.is_empty() {
        plan.says(Severity::Billed, format!("Kept, and billed: {}.", count(storage.backups.len(), "backup")));
    }
    plan.cost = Some(Cost::saved(storage.monthly(&context.prices), "without backups"));
    Ok(plan)
}
