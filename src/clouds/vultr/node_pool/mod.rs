//! `vultr.node-pool`.

mod args;
mod marks;
mod plans;

use std::sync::Arc;

use args::NodePoolArgs;
use marks::Mark;

use super::Vultr;
use super::catalog::Catalog;
use super::cluster::{Cluster, Clusters, health};
use super::node::Node;
use crate::clouds::prelude::*;

pub const COST_NOTE: &str = "nodes only";
pub const SETTLES_WITHIN: Duration = minutes(60);
/// A new node is ready in a few minutes.
const STUCK_AFTER_SECONDS: i64 = 20 * 60;

pub struct NodePools;

#[derive(Clone, Deserialize)]
pub struct Pool {
    pub id: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub label: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub plan: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    status: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub node_quantity: u32,
    #[serde(default, deserialize_with = "lenient::nullable")]
    auto_scaler: bool,
    #[serde(default, deserialize_with = "lenient::nullable")]
    min_nodes: u32,
    #[serde(default, deserialize_with = "lenient::nullable")]
    max_nodes: u32,
    #[serde(default, deserialize_with = "lenient::nullable")]
    tag: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    labels: BTreeMap<String, Option<String>>,
    #[serde(default)]
    taints: Items<Mark>,
    #[serde(default)]
    pub nodes: Items<Node>,
    #[serde(default, deserialize_with = "lenient::time")]
    date_updated: Option<Timestamp>,
    #[serde(default, deserialize_with = "lenient::time")]
    date_created: Option<Timestamp>,
}

#[derive(Clone)]
pub struct LivePool {
    pool: Pool,
    cluster: Cluster,
    labels: Vec<Mark>,
    taints: Vec<Mark>,
    catalog: Arc<Catalog>,
    raw: Value,
}

pub fn pools_path(cluster: &str) -> [&str; 4] {
    ["kubernetes", "clusters", cluster, "node-pools"]
}

impl Pool {
    fn ready(&self) -> u32 {
        self.nodes.read.iter().filter(|node| node.status == "active").count() as u32
    }

    pub fn node(&self, id: &str) -> Option<&Node> {
        self.nodes.read.iter().find(|node| node.id == id)
    }

    fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.labels.iter().map(|(key, value)| (key.as_str(), value.as_deref().unwrap_or_default()))
    }

    pub fn bounds(&self) -> Option<(u32, u32)> {
        self.auto_scaler.then_some((self.min_nodes, self.max_nodes))
    }

    /// Its own status may stay `active` while it scales.
    pub fn health(&self) -> Health {
        let settled = self.ready() == self.node_quantity && self.nodes.sent() == self.node_quantity as usize;
        match health(&self.status) {
            _ if self.faulty().is_some() => Health::Error,
            Health::Ok if !settled => Health::Busy,
            health => health,
        }
    }

    fn faulty(&self) -> Option<String> {
        let node = self.nodes.read.iter().find(|node| health(&node.status) == Health::Error)?;
        Some(format!("node {} is {}", node.label, node.status))
    }

    fn stuck(&self) -> Option<String> {
        let overdue = |since: Option<Timestamp>| {
            let seconds = Timestamp::now().as_second() - since?.as_second();
            (seconds > STUCK_AFTER_SECONDS).then(|| text::span(seconds))
        };
        let pending = self.nodes.read.iter().filter(|node| node.status == "pending");
        let longest = pending.min_by_key(|node| node.date_created.unwrap_or(Timestamp::MAX));
        match (longest, (self.node_quantity as usize).saturating_sub(self.nodes.sent())) {
            (Some(node), _) => {
                Some(format!("node {} has been pending for {}", node.label, overdue(node.date_created)?))
            }
            (None, 0) => None,
            (None, lacking) => {
                Some(format!("{} missing, with no change for {}", count(lacking, "node"), overdue(self.date_updated)?))
            }
        }
    }

    fn at_maximum(&self) -> bool {
        self.bounds().is_some_and(|(least, most)| least < most && self.node_quantity >= most)
    }

    pub fn headline(&self) -> String {
        let (wanted, ready) = (self.node_quantity, self.ready());
        let leaving = self.nodes.sent().saturating_sub(wanted as usize);
        match (self.faulty().or_else(|| self.stuck()), self.bounds()) {
            (Some(trouble), _) => format!("{ready} of {wanted} ready: {trouble}"),
            _ if leaving > 0 => format!("scaling down to {wanted}: {} leaving", count(leaving, "node")),
            _ if self.health() == Health::Busy => format!("scaling up: {ready} of {wanted} ready"),
            _ if self.at_maximum() => format!("settled at {wanted}, its maximum: the autoscaler can add no more"),
            (_, Some((least, most))) => format!("settled at {wanted}; the autoscaler keeps it from {least} to {most}"),
            (_, None) => format!("settled at {wanted}; the autoscaler is off"),
        }
    }

    fn resource(&self, cluster: &Cluster, catalog: &Catalog) -> Resource {
        let short = self.faulty().or_else(|| self.stuck()).map(|why| format!("short of its size: {why}"));
        let held = self.at_maximum().then(|| format!("held at its maximum of {}", count(self.max_nodes, "node")));
        Resource::new(&self.id, &self.label, &self.status, self.health())
            .under(&cluster.id)
            .alias(format!("{}/{}", cluster.label, self.label))
            .cell("cluster", &cluster.label)
            .cell("nodes", Cell::Progress { ready: self.ready(), wanted: self.node_quantity })
            .cell("auto", self.bounds().map(|(least, most)| format!("auto {least}-{most}")))
            .cell("plan", &self.plan)
            .cell("region", &cluster.region)
            .cell("age", self.date_created)
            .tags([&self.tag])
            .labels(self.labels())
            .cost(catalog.price(&self.plan, self.node_quantity))
            .finding("short", short, None)
            .finding("at-maximum", held, Some("scale"))
    }
}

register!(NodePools);

impl Kind for NodePools {
    const INFO: KindInfo = KindInfo {
        name: "vultr.node-pool",
        noun: "node pool",
        columns: &["cluster", "nodes", "auto", "plan", "cost", "region", "age", "labels"],
        audited: true,
        scales: true,
        named_by: "label",
        creates: true,
        edits: true,
        import: Some(Import {
            package: "@ediri/vultr",
            class: "KubernetesNodePools",
            token: "vultr:index/kubernetesNodePools:KubernetesNodePools",
            terraform: "vultr_kubernetes_node_pools",
        }),
        ..KindInfo::PLAIN
    };

    type Cloud = Vultr;
    type Live = LivePool;
    type Args = NodePoolArgs;

    async fn list(api: &Api<Vultr>, listing: &mut Listing) -> Result<()> {
        let (clusters, catalog) = Cluster::all(api).await?;
        listing.skipped(clusters.unread);
        for cluster in &clusters.read {
            listing.add(cluster.node_pools.clone(), |pool| pool.resource(cluster, &catalog));
        }
        Ok(())
    }

    async fn read(api: &Api<Vultr>, at: &Locator) -> Result<LivePool> {
        let pool = api.v2.get(&pools_path(&at.parent)).join(&[&at.id]);
        let marks = |name| marks::list(api, pool.clone(), name);
        let cluster = Locator::new(&at.parent, "");
        let (reply, cluster, labels, taints) =
            tokio::try_join!(api.send(pool.clone()), Clusters::read(api, &cluster), marks("labels"), marks("taints"))?;
        let (pool, raw) = reply.both::<Pool>(&["node_pool"])?;
        let labels = labels.unwrap_or_else(|| pool.labels().map(|(key, value)| Mark::label(key, value)).collect());
        let taints = taints.unwrap_or_else(|| pool.taints.read.clone());
        Ok(LivePool { pool, cluster: cluster.cluster, labels, taints, catalog: cluster.catalog, raw })
    }

    fn describe(LivePool { pool, cluster, catalog, raw, .. }: &LivePool) -> Description {
        let output = |node: &Node| json!({"id": node.id, "label": node.label, "status": node.status, "dateCreated": node.date_created});
        let member = |node: &Node| Member {
            id: node.id.clone(),
            name: node.label.clone(),
            status: node.status.clone(),
            health: health(&node.status),
            since: node.date_created.filter(|_| matches!(node.status.as_str(), "pending" | "active")),
        };
        Description {
            resource: pool.resource(cluster, catalog),
            outputs: json!({
                "status": pool.status,
                "dateCreated": raw["date_created"],
                "dateUpdated": raw["date_updated"],
                "nodes": Vec::from_iter(pool.nodes.read.iter().map(output)),
            }),
            raw: raw.clone(),
            links: vec![
                Link::to("cluster", "vultr.cluster", [&cluster.id]),
                Link::to("nodes", "vultr.node", pool.nodes.read.iter().map(|node| &node.id)),
            ],
            scaling: Some(Scaling {
                wanted: pool.node_quantity,
                ready: pool.ready(),
                bounds: pool.bounds(),
                headline: pool.headline(),
                members: pool.nodes.read.iter().map(member).collect(),
                log: Vec::new(),
            }),
        }
    }

    fn import_id(at: &Locator) -> String {
        format!("{} {}", at.parent, at.id)
    }

    fn actions() -> Vec<Action<Self>> {
        vec![Action::plan("delete", "Delete the pool and its nodes", plans::delete)]
    }

    fn args(LivePool { pool, cluster, labels, taints, .. }: &LivePool) -> NodePoolArgs {
        NodePoolArgs {
            cluster_id: cluster.id.clone(),
            label: pool.label.clone(),
            plan: pool.plan.clone(),
            node_quantity: pool.node_quantity,
            auto_scaler: pool.auto_scaler,
            min_nodes: pool.min_nodes.max(1),
            max_nodes: pool.max_nodes.max(1),
            tag: pool.tag.clone(),
            labels: labels.iter().map(Mark::pair).collect(),
            taints: taints.iter().map(Mark::taint).collect(),
        }
    }

    /// Vultr keeps the bounds of an autoscaler that is off and takes no others, so unset ones mean those.
    fn normalize(args: &mut NodePoolArgs, live: Option<&LivePool>) {
        if let Some(live) = live.filter(|_| !args.auto_scaler && (args.min_nodes, args.max_nodes) == (1, 1)) {
            NodePoolArgs { min_nodes: args.min_nodes, max_nodes: args.max_nodes, .. } = Self::args(live);
        }
    }

    fn check(args: &NodePoolArgs, rules: &mut Rules) {
        args.check(rules);
    }

    async fn create(api: &Api<Vultr>, args: &NodePoolArgs) -> Result<Plan> {
        let live = Clusters::read(api, &Locator::new(&args.cluster_id, "")).await?;
        plans::create(api, &live.cluster, &live.catalog, args)
    }

    async fn update(api: &Api<Vultr>, live: &LivePool, base: &NodePoolArgs, wanted: &NodePoolArgs) -> Result<Plan> {
        plans::update(api, live, base, wanted)
    }

    async fn choices(api: &Api<Vultr>, _plans: &str, draft: &Value) -> Result<Vec<Choice>> {
        let cluster = Locator::new(draft["clusterId"].as_str().unwrap_or_default(), "");
        let region = Clusters::read(api, &cluster).await.ok().map(|live| live.cluster.region);
        let catalog = Catalog::fetch(api).await?;
        let mut offers: Vec<_> =
            catalog.0.iter().filter(|offer| plans::objection(offer, region.as_deref()).is_none()).collect();
        offers.sort_by(|a, b| a.monthly_cost.unwrap_or(f64::MAX).total_cmp(&b.monthly_cost.unwrap_or(f64::MAX)));
        let choices = offers.into_iter().map(|offer| {
            let price = catalog.price(&offer.id, 1).map_or("price unknown".into(), |price| format!("{price}/mo"));
            Choice::new(&offer.id, &offer.id, format!("{} vCPU  {} GB  {price}", offer.vcpu_count, offer.ram / 1024))
        });
        Ok(choices.collect())
    }

    async fn estimate(api: &Api<Vultr>, draft: &Value) -> Result<Option<Cost>> {
        let Some((plan, nodes)) = draft["plan"].as_str().zip(draft["nodeQuantity"].as_u64()) else { return Ok(None) };
        Ok(Some(Cost::added(Catalog::fetch(api).await?.price(plan, nodes as u32), COST_NOTE)))
    }

    fn size_fields(args: &NodePoolArgs) -> Vec<&'static str> {
        if args.auto_scaler { vec!["nodeQuantity", "minNodes", "maxNodes"] } else { vec!["nodeQuantity"] }
    }

    fn copy(args: &mut NodePoolArgs) {
        args.label += "-copy";
        args.fit_for_a_copy();
    }
}
