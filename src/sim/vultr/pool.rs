//! A node pool: its wanted size, the nodes that follow it, and the autoscaler that moves it.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::catalog::Plan;
use super::cluster::Cluster;
use super::instance::Instance;
use super::labels::{Label, Marks, Taint};
use super::wire::{body, date, error, no_route, page, wrong_method};
use crate::sim::json::assign;
use crate::sim::{Answer, Reply, Request, World};

const MOST_NODES: usize = 200;
const CLOSING_SECONDS: f64 = 3.0;
const AUTOSCALER_SECONDS: f64 = 20.0;
/// The nodes that a changing load asks for or frees, round and round.
const LOAD_SWINGS: [isize; 6] = [2, 1, -2, 3, -1, -3];

pub struct Pool {
    pub id: String,
    pub label: String,
    pub labels: Marks<Label>,
    /// When the load next changes. Without it the autoscaler has nothing to react to.
    pub next_swing: Option<Timestamp>,
    swings: usize,
    taints: Marks<Taint>,
    tag: String,
    size: Size,
    nodes: Vec<Node>,
    plan: &'static Plan,
    cluster_id: String,
    region: &'static str,
    vpc_only: bool,
    allow_forced_replacement: bool,
    created: Timestamp,
    updated: Timestamp,
    /// Until its first nodes are up. Later scaling does not bring it back.
    pending: bool,
}

#[derive(Clone, Copy)]
struct Size {
    quantity: usize,
    auto_scaler: bool,
    min: usize,
    max: usize,
}

/// What a create or a patch says about the size.
struct Resize {
    node_quantity: Option<isize>,
    auto_scaler: Option<bool>,
    min_nodes: Option<isize>,
    max_nodes: Option<isize>,
}

struct Node {
    label: String,
    worker: Instance,
    /// Set once it is closed.
    vanishes: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewPool {
    pub label: String,
    pub plan: String,
    pub node_quantity: Option<isize>,
    pub tag: Option<String>,
    pub auto_scaler: Option<bool>,
    pub min_nodes: Option<isize>,
    pub max_nodes: Option<isize>,
    #[expect(dead_code, reason = "the cloud is reported to ignore labels on create")]
    pub labels: Option<IndexMap<String, String>>,
    pub taints: Option<Vec<Taint>>,
    #[expect(dead_code, reason = "no reply shows it")]
    pub user_data: Option<String>,
    pub vpc_only: Option<bool>,
    pub allow_forced_replacement: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PoolPatch {
    node_quantity: Option<isize>,
    tag: Option<String>,
    auto_scaler: Option<bool>,
    min_nodes: Option<isize>,
    max_nodes: Option<isize>,
    labels: Option<IndexMap<String, String>>,
    taints: Option<Vec<Taint>>,
    #[expect(dead_code, reason = "no reply shows it")]
    user_data: Option<String>,
    allow_forced_replacement: Option<bool>,
}

impl Size {
    /// A new pool must name its quantity.
    const UNSET: Self = Self { quantity: 0, auto_scaler: false, min: 1, max: 1 };

    fn with(self, wanted: Resize) -> Answer<Self> {
        let size = Self {
            quantity: node_count("node_quantity", wanted.node_quantity, self.quantity)?,
            auto_scaler: wanted.auto_scaler.unwrap_or(self.auto_scaler),
            min: node_count("min_nodes", wanted.min_nodes, self.min)?,
            max: node_count("max_nodes", wanted.max_nodes, self.max)?,
        };
        if size.auto_scaler && size.min > size.max {
            return Err(error(422, "`min_nodes` cannot be greater than `max_nodes`."));
        }
        Ok(size)
    }
}

fn node_count(field: &str, wanted: Option<isize>, current: usize) -> Answer<usize> {
    match wanted.map_or(current, |wanted| wanted.try_into().unwrap_or(0)) {
        0 => Err(error(400, format!("`{field}` must be a positive integer."))),
        count @ ..=MOST_NODES => Ok(count),
        _ => Err(error(400, format!("`{field}` exceeds the limit of {MOST_NODES} nodes."))),
    }
}

impl Pool {
    pub fn new(wanted: NewPool, cluster: &Cluster, world: &mut World) -> Answer<Self> {
        if wanted.label.is_empty() {
            return Err(error(400, "`label` is required."));
        }
        let plan = Plan::named(&wanted.plan).ok_or_else(|| error(400, "Invalid plan chosen."))?;
        if plan.memory_gb < 2 {
            return Err(error(400, "A node needs a plan with at least 1 vCPU and 2 GB of memory."));
        }
        if !plan.is_sold_in(cluster.region) {
            return Err(error(400, "Plan is not available in the selected region."));
        }
        let NewPool { node_quantity, auto_scaler, min_nodes, max_nodes, .. } = wanted;
        let mut pool = Self {
            size: Size::UNSET.with(Resize { node_quantity, auto_scaler, min_nodes, max_nodes })?,
            id: world.uuid(),
            label: wanted.label,
            labels: Marks::new(),
            next_swing: None,
            swings: 0,
            taints: Marks::new(),
            tag: wanted.tag.unwrap_or_default(),
            nodes: Vec::new(),
            plan,
            cluster_id: cluster.id.clone(),
            region: cluster.region,
            vpc_only: wanted.vpc_only.unwrap_or(false),
            allow_forced_replacement: wanted.allow_forced_replacement.unwrap_or(false),
            created: world.now(),
            updated: world.now(),
            pending: true,
        };
        pool.taints.merge(wanted.taints.into_iter().flatten(), world);
        pool.reconcile(world);
        Ok(pool)
    }

    /// Makes it a pool that has stood since `time`.
    pub fn backdate(&mut self, time: Timestamp) {
        (self.created, self.updated) = (time, time);
        for worker in self.workers() {
            (worker.created, worker.installed) = (time, time);
        }
    }

    pub fn advance(&mut self, world: &mut World) {
        let now = world.now();
        self.nodes.retain(|node| node.vanishes.is_none_or(|time| time > now));
        self.pending = self.pending && self.workers().any(|worker| !worker.is_installed(world));
        if self.next_swing.is_some_and(|time| time <= now) {
            self.next_swing = Some(world.after(AUTOSCALER_SECONDS));
            self.autoscale(world);
        }
    }

    pub fn route(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        match (request.method.as_str(), path) {
            ("GET", []) => Ok(Reply::json(200, json!({"node_pool": self.to_json(world)}))),
            ("PATCH", []) => self.update(body(request)?, world),
            (_, ["labels", rest @ ..]) => self.labels.route(request, rest, world),
            (_, ["taints", rest @ ..]) => self.taints.route(request, rest, world),
            ("GET", ["nodes"]) => page(request, "worker_nodes", self.nodes.iter().map(|node| node.to_json(world))),
            (_, ["nodes", id, ..]) if !self.workers().any(|worker| worker.id == *id) => {
                Err(error(404, "Invalid Node ID"))
            }
            ("DELETE", ["nodes", _]) if self.size.quantity == 1 => {
                Err(error(400, "Unable to delete the last node of a node pool."))
            }
            ("DELETE", ["nodes", id]) => {
                self.size.quantity -= 1;
                self.replace_node(id, world);
                Ok(Reply::empty(204))
            }
            ("POST", ["nodes", id, "recycle"]) => {
                self.replace_node(id, world);
                Ok(Reply::empty(204))
            }
            (_, [] | ["nodes"] | ["nodes", _] | ["nodes", _, "recycle"]) => Err(wrong_method()),
            _ => Err(no_route()),
        }
    }

    pub fn workers(&mut self) -> impl Iterator<Item = &mut Instance> {
        self.open_nodes().map(|node| &mut node.worker)
    }

    /// Closes that node if it is this pool's, and starts another if the size still calls for one.
    pub fn replace_node(&mut self, id: &str, world: &mut World) {
        let Some(node) = self.open_nodes().find(|node| node.worker.id == id) else { return };
        node.close(world);
        self.reconcile(world);
    }

    fn open_nodes(&mut self) -> impl Iterator<Item = &mut Node> {
        self.nodes.iter_mut().filter(|node| node.vanishes.is_none())
    }

    fn update(&mut self, patch: PoolPatch, world: &mut World) -> Answer {
        let PoolPatch { node_quantity, auto_scaler, min_nodes, max_nodes, .. } = patch;
        let size = self.size.with(Resize { node_quantity, auto_scaler, min_nodes, max_nodes })?;
        if !size.auto_scaler && (min_nodes.is_some() || max_nodes.is_some()) {
            let text = "You cannot update auto scalar minimum or maximum nodes if `auto_scaler` is disabled.";
            return Err(error(422, text));
        }
        self.size = size;
        assign(&mut self.tag, patch.tag);
        assign(&mut self.allow_forced_replacement, patch.allow_forced_replacement);
        self.labels.merge(patch.labels.into_iter().flatten().map(|(key, value)| Label { key, value }), world);
        self.taints.merge(patch.taints.into_iter().flatten(), world);
        self.reconcile(world);

        // This reply cannot be trusted to hold the nodes.
        let mut pool = self.to_json(world);
        pool["nodes"] = json!([]);
        Ok(Reply::json(202, json!({"node_pool": pool})))
    }

    fn autoscale(&mut self, world: &mut World) {
        let Size { quantity, auto_scaler: true, min, max } = self.size else { return };
        let swing = LOAD_SWINGS[self.swings % LOAD_SWINGS.len()];
        self.swings += 1;
        self.size.quantity = quantity.saturating_add_signed(swing).clamp(min, max);
        self.reconcile(world);
    }

    /// Brings the nodes to the wanted number. The newest go first.
    fn reconcile(&mut self, world: &mut World) {
        let wanted = self.size.quantity;
        self.open_nodes().skip(wanted).for_each(|node| node.close(world));
        let missing = wanted - self.open_nodes().count();
        for place in 0..missing {
            let label = format!("{}-{}", self.label, world.hex(12));
            let mut worker = Instance::new(label.clone(), self.region, self.plan, world);
            worker.cluster_id.clone_from(&self.cluster_id);
            worker.internal_ip = world.ipv4();
            let turn = (place as f64 + world.random.f64()) / missing as f64;
            worker.installed = world.after(4.0 + 5.0 * turn);
            self.nodes.push(Node { label, worker, vanishes: None });
        }
        self.updated = world.now();
    }

    pub fn to_json(&self, world: &World) -> Value {
        let labels: Map<_, _> = self.labels.iter().map(|label| (label.key.clone(), json!(label.value))).collect();
        json!({
            "id": self.id,
            "date_created": date(self.created),
            "date_updated": date(self.updated),
            "label": self.label,
            "tag": self.tag,
            "plan": self.plan.id,
            "status": if self.pending { "pending" } else { "active" },
            "node_quantity": self.size.quantity,
            "min_nodes": self.size.min,
            "max_nodes": self.size.max,
            "auto_scaler": self.size.auto_scaler,
            "vpc_only": self.vpc_only,
            "allow_forced_replacement": self.allow_forced_replacement,
            "nodes": self.nodes.iter().map(|node| node.to_json(world)).collect::<Value>(),
            "labels": (!labels.is_empty()).then_some(labels),
            "taints": self.taints.iter().collect::<Vec<_>>(),
        })
    }
}

impl Node {
    fn close(&mut self, world: &World) {
        self.vanishes = Some(world.after(CLOSING_SECONDS));
    }

    fn to_json(&self, world: &World) -> Value {
        let Self { label, worker, vanishes } = self;
        let mut node =
            json!({"id": worker.id, "label": label, "date_created": date(worker.created), "status": "pending"});
        if worker.is_installed(world) {
            node["status"] = json!("active");
            node["private_ip"] = json!(worker.internal_ip);
        }
        if vanishes.is_some() {
            node["status"] = json!("closed");
        }
        node
    }
}
