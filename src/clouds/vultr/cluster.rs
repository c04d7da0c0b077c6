//! `vultr.cluster`. A cluster embeds its pools and their nodes, so its list feeds all three kinds.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::catalog::Catalog;
use super::node_pool::Pool;
use super::{Vultr, all};
use crate::clouds::prelude::*;

pub struct Clusters;

#[derive(Clone, Deserialize)]
pub struct Cluster {
    pub id: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub label: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub region: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    version: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    status: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    ip: String,
    #[serde(default, deserialize_with = "lenient::time")]
    date_created: Option<Timestamp>,
    #[serde(default)]
    pub node_pools: Items<Pool>,
}

#[derive(Clone)]
pub struct LiveCluster {
    pub cluster: Cluster,
    pub catalog: Arc<Catalog>,
    pub raw: Value,
}

impl Cluster {
    pub async fn all(api: &Api<Vultr>) -> Result<(Items<Self>, Arc<Catalog>)> {
        let clusters = all(api, api.v2.get(&["kubernetes", "clusters"]), "vke_clusters");
        let (clusters, catalog) = tokio::join!(clusters, Catalog::or_empty(api));
        Ok((clusters?, catalog))
    }

    fn resource(&self, catalog: &Catalog) -> Resource {
        let pools = &self.node_pools.read;
        let monthly = pools.iter().map(|pool| Some(catalog.price(&pool.plan, pool.node_quantity)?.amount));
        Resource::new(&self.id, &self.label, &self.status, health(&self.status))
            .cell("region", &self.region)
            .cell("version", &self.version)
            .cell("pools", pools.len())
            .cell("nodes", pools.iter().map(|pool| pool.nodes.sent()).sum::<usize>())
            .cell("age", self.date_created)
            .addresses([&self.ip])
            .cost(monthly.sum::<Option<f64>>().map(|amount| Money::new(amount, "USD")))
    }
}

/// Of a cluster, a pool or a node.
pub fn health(status: &str) -> Health {
    match status {
        "active" => Health::Ok,
        "pending" | "upgrading" | "closed" | "unknown" | "" => Health::Busy,
        "suspended" => Health::Error,
        _ => Health::Unknown,
    }
}

register!(Clusters);

impl Kind for Clusters {
    const INFO: KindInfo = KindInfo {
        name: "vultr.cluster",
        noun: "cluster",
        columns: &["region", "version", "pools", "nodes", "cost", "address", "age"],
        ..KindInfo::PLAIN
    };

    type Cloud = Vultr;
    type Live = LiveCluster;
    type Args = NoArgs;

    async fn list(api: &Api<Vultr>, listing: &mut Listing) -> Result<()> {
        let (clusters, catalog) = Cluster::all(api).await?;
        listing.add(clusters, |cluster| cluster.resource(&catalog));
        Ok(())
    }

    async fn read(api: &Api<Vultr>, at: &Locator) -> Result<LiveCluster> {
        let cluster = api.send(api.v2.get(&["kubernetes", "clusters", &at.id]));
        let (reply, catalog) = tokio::join!(cluster, Catalog::or_empty(api));
        let (cluster, raw) = reply?.both(&["vke_cluster"])?;
        Ok(LiveCluster { cluster, catalog, raw })
    }

    fn describe(LiveCluster { cluster, catalog, raw }: &LiveCluster) -> Description {
        Description {
            resource: cluster.resource(catalog),
            outputs: json!({"endpoint": raw["endpoint"], "haControlplanes": raw["ha_controlplanes"]}),
            raw: raw.clone(),
            links: vec![
                Link::by("node pools", "vultr.node-pool", "parent", &cluster.id),
                Link::by("nodes", "vultr.node", "parent", &cluster.id),
            ],
            scaling: None,
        }
    }

    fn actions() -> Vec<Action<Self>> {
        vec![Action::fetch("kubeconfig", "Save its kubeconfig to a file", kubeconfig)]
    }
}

async fn kubeconfig(api: Api<Vultr>, LiveCluster { cluster, .. }: LiveCluster) -> Result<Effect> {
    let reply = api.send(api.v2.get(&["kubernetes", "clusters", &cluster.id, "config"])).await?;
    let decoded = BASE64_STANDARD.decode(reply.at::<String>(&["kube_config"])?).ok();
    let text = decoded.and_then(|bytes| String::from_utf8(bytes).ok());
    let text = text.ok_or_else(|| Fault::new(Cause::Garbled, "the kubeconfig is not base64 text"))?;
    let name = cluster.label.replace(|c: char| !c.is_alphanumeric(), "-");
    Ok(Effect::Save { file_name: format!("kubeconfig-{name}.yaml"), text })
}
