//! `vultr.node`. A node is also an instance, with the same id, and counts as a machine there.

use std::collections::HashMap;
use std::sync::Arc;

use super::catalog::Catalog;
use super::cluster::{Cluster, Clusters, health};
use super::instance::Instance;
use super::node_pool::{COST_NOTE, Pool, SETTLES_WITHIN, pools_path};
use super::{Vultr, all};
use crate::clouds::prelude::*;

pub struct Nodes;

#[derive(Clone, Deserialize)]
pub struct Node {
    pub id: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub label: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub status: String,
    #[serde(default, alias = "ip", deserialize_with = "lenient::nullable")]
    private_ip: String,
    #[serde(default, deserialize_with = "lenient::time")]
    pub date_created: Option<Timestamp>,
}

#[derive(Clone)]
pub struct LiveNode {
    node: Node,
    pool: Pool,
    cluster: Cluster,
    instance: Option<Instance>,
    catalog: Arc<Catalog>,
    raw: Value,
}

impl Node {
    pub fn is_leaving(&self) -> bool {
        self.status == "closed"
    }

    fn resource(&self, pool: &Pool, cluster: &Cluster, instance: Option<&Instance>, catalog: &Catalog) -> Resource {
        let addresses = instance.into_iter().flat_map(Instance::addresses).filter(|ip| *ip != self.private_ip);
        Resource::new(&self.id, &self.label, &self.status, health(&self.status))
            .under(&cluster.id)
            .cell("pool", &pool.label)
            .cell("cluster", &cluster.label)
            .cell("power", instance.map(|instance| &instance.power_status))
            .cell("plan", &pool.plan)
            .cell("region", &cluster.region)
            .cell("age", self.date_created)
            .addresses(addresses.chain([&*self.private_ip]))
            .cost(catalog.price(&pool.plan, 1))
    }
}

register!(Nodes);

impl Kind for Nodes {
    const INFO: KindInfo = KindInfo {
        name: "vultr.node",
        noun: "node",
        columns: &["pool", "cluster", "address", "power", "age", "plan", "cost", "region"],
        reachable: true,
        ..KindInfo::PLAIN
    };

    type Cloud = Vultr;
    type Live = LiveNode;
    type Args = NoArgs;

    async fn list(api: &Api<Vultr>, listing: &mut Listing) -> Result<()> {
        let instances = all::<Instance>(api, api.v2.get(&["instances"]), "instances");
        let (clusters, instances) = tokio::join!(Cluster::all(api), instances);
        let ((clusters, catalog), instances) = (clusters?, instances.unwrap_or_default().read);
        let by_id: HashMap<_, _> = instances.iter().map(|instance| (&instance.id, instance)).collect();
        listing.skipped(clusters.unread);
        for cluster in &clusters.read {
            listing.skipped(cluster.node_pools.unread);
            for pool in &cluster.node_pools.read {
                let resource = |node: &Node| node.resource(pool, cluster, by_id.get(&node.id).copied(), &catalog);
                listing.add(pool.nodes.clone(), resource);
            }
        }
        Ok(())
    }

    async fn read(api: &Api<Vultr>, at: &Locator) -> Result<LiveNode> {
        let cluster = Locator::new(&at.parent, "");
        let (live, instance) = tokio::join!(Clusters::read(api, &cluster), Instance::fetch(api, &at.id));
        let (live, instance) = (live?, instance.ok().map(|(instance, _)| instance));
        let pools = &live.cluster.node_pools;
        let Some((node, pool)) = pools.read.iter().find_map(|pool| Some((pool.node(&at.id)?.clone(), pool.clone())))
        else {
            let complete = pools.unread == 0 && pools.read.iter().all(|pool| pool.nodes.unread == 0);
            let cause = if complete { Cause::Gone } else { Cause::Garbled };
            return Err(Fault::new(cause, format!("cluster {} shows no node {}", live.cluster.label, at.id)));
        };
        let raw_pools = live.raw["node_pools"].as_array().into_iter().flatten();
        let raw = raw_pools.filter_map(|pool| pool["nodes"].as_array()).flatten().find(|node| node["id"] == *at.id);
        let raw = raw.cloned().unwrap_or_default();
        Ok(LiveNode { node, pool, cluster: live.cluster, instance, catalog: live.catalog, raw })
    }

    fn describe(LiveNode { node, pool, cluster, instance, catalog, raw }: &LiveNode) -> Description {
        Description {
            resource: node.resource(pool, cluster, instance.as_ref(), catalog),
            outputs: json!({"providerId": format!("vultr://{}", node.id), "dateCreated": node.date_created}),
            raw: raw.clone(),
            links: vec![
                Link::to("node pool", "vultr.node-pool", [&pool.id]),
                Link::to("cluster", "vultr.cluster", [&cluster.id]),
                Link::to("instance", "vultr.instance", instance.iter().map(|instance| &instance.id)),
            ],
            scaling: None,
        }
    }

    fn actions() -> Vec<Action<Self>> {
        vec![
            Action::plan("recycle", "Destroy the node, and deploy another in its place", recycle),
            Action::plan("delete", "Delete the node, which shrinks its pool", delete),
        ]
    }
}

impl LiveNode {
    fn path(&self) -> Vec<&str> {
        [&pools_path(&self.cluster.id)[..], &[&self.pool.id, "nodes", &self.node.id]].concat()
    }

    /// A check on its pool, which the cluster embeds.
    fn until(&self, api: &Api<Vultr>, judge: impl Fn(&Pool) -> Verdict + Clone + Send + Sync + 'static) -> Check {
        let id = self.pool.id.clone();
        api.until::<Clusters>(&Locator::new(&self.cluster.id, ""), move |live| {
            let pool = live.cluster.node_pools.read.iter().find(|pool| pool.id == id);
            pool.map_or(Verdict::Failed("its pool no longer exists".into()), &judge)
        })
    }

    fn destroyed_by(&self, steps: Vec<Step>) -> Plan {
        let mut plan = Plan::of(steps);
        plan.says(Severity::Destroy, "The node is destroyed, with its local data. It may not be drained first.");
        // Two nodes that go at once could each count on the other staying.
        plan.locks.push(self.pool.id.clone());
        plan
    }
}

async fn delete(api: Api<Vultr>, live: LiveNode, _: NoArgs) -> Result<Plan> {
    let LiveNode { node, pool, cluster, catalog, .. } = &live;
    if node.is_leaving() {
        return Ok(Plan::default());
    }
    if pool.node_quantity <= 1 || pool.nodes.read.iter().all(|other| other.id == node.id || other.is_leaving()) {
        let (node, pool) = (&node.label, &pool.label);
        return Err(Fault::invalid(format!("{node} is the last node of {pool}; recycle it, or delete the pool")));
    }
    let id = node.id.clone();
    let leaving = live.until(&api, move |pool| Verdict::done_if(pool.node(&id).is_none_or(Node::is_leaving), ""));
    let gone = api.until_gone::<Nodes>(&Locator::new(&node.id, "").under(&cluster.id));
    let write = Write::new(format!("delete node {}", node.label), api.v2.delete(&live.path())).seen_by(leaving);
    let mut plan = live.destroyed_by(vec![write.into(), Step::wait("wait until it is gone", SETTLES_WITHIN, gone)]);
    plan.says(Severity::Shrink, format!("Pool {} shrinks by one node.", pool.label));
    if pool.bounds().is_some_and(|(least, _)| pool.node_quantity <= least) {
        plan.says(
            Severity::Warning,
            "That takes the pool below its autoscaler's minimum, so a node may be added again.",
        );
    }
    let price = |nodes| catalog.price(&pool.plan, nodes);
    plan.cost = Some(Cost::change(price(pool.node_quantity), price(pool.node_quantity - 1), COST_NOTE));
    Ok(plan)
}

async fn recycle(api: Api<Vultr>, live: LiveNode, _: NoArgs) -> Result<Plan> {
    let LiveNode { node, pool, .. } = &live;
    if node.is_leaving() {
        return Err(Fault::invalid(format!("{} is being deleted", node.label)));
    }
    // Whether the new node keeps the id is not documented.
    let old = node.clone();
    let begun = live.until(&api, move |pool| {
        let is_old =
            |now: &Node| now.date_created == old.date_created && (now.status == old.status || now.status == "active");
        Verdict::done_if(!pool.node(&old.id).is_some_and(is_old), &old.status)
    });
    // Another node's trouble is not this one's failure, and must not keep it waiting.
    let others: Vec<_> = pool.nodes.read.iter().map(|other| other.id.clone()).filter(|id| *id != node.id).collect();
    let replaced = live.until(&api, move |pool| {
        let mut new = pool.nodes.read.iter().filter(|node| !others.contains(&node.id)).map(|node| health(&node.status));
        match new.clone().any(|health| health == Health::Error) {
            true => Verdict::Failed(pool.headline()),
            false => Verdict::done_if(new.any(|health| health == Health::Ok), pool.headline()),
        }
    });
    let write = Write::new(format!("recycle node {}", node.label), api.v2.post(&live.path()).join(&["recycle"]));
    let mut plan = live.destroyed_by(write.awaited("wait until it goes", minutes(10), begun));
    plan.wait("wait for the new node", SETTLES_WITHIN, replaced);
    if pool.node_quantity <= 1 {
        plan.says(Severity::Downtime, format!("Pool {} has no other node meanwhile.", pool.label));
    }
    Ok(plan)
}
