//! Creating, changing and deleting a node pool.

use super::args::{NodePoolArgs, TERRAFORM_TAG};
use super::{COST_NOTE, LivePool, NodePools, SETTLES_WITHIN, marks, pools_path};
use crate::clouds::prelude::*;
use crate::clouds::vultr::catalog::{Catalog, Offer};
use crate::clouds::vultr::cluster::{Cluster, Clusters};
use crate::clouds::vultr::{Vultr, applied};

const BOUNDS_NEED_AUTOSCALER: &str = "can be set only with autoScaler on";

/// Why a pool in `region` cannot have this plan.
pub fn objection(offer: &Offer, region: Option<&str>) -> Option<String> {
    if offer.ram < 2048 {
        return Some(format!("{} has {} MB of memory, and a node needs 2048", offer.id, offer.ram));
    }
    let elsewhere = region.filter(|region| !offer.locations.iter().any(|location| location == region));
    elsewhere.map(|region| format!("{} is not offered in {region}", offer.id))
}

pub fn create(api: &Api<Vultr>, cluster: &Cluster, catalog: &Catalog, args: &NodePoolArgs) -> Result<Plan> {
    let NodePoolArgs { label, node_quantity, .. } = args;
    let mut rules = Rules::default();
    let taken = cluster.node_pools.read.iter().any(|pool| pool.label == *label);
    rules.require(!taken, &["label"], format!("cluster {} already has a pool {label}", cluster.label));
    let unfit = match catalog.offer(&args.plan) {
        Some(offer) => objection(offer, Some(&cluster.region)),
        None if catalog.0.is_empty() => None,
        None => {
            let fit = catalog.0.iter().filter(|offer| objection(offer, Some(&cluster.region)).is_none());
            Some(format!("no such plan{}", text::suggestion(&args.plan, fit.map(|offer| &*offer.id))))
        }
    };
    rules.heed(unfit, &["plan"]);
    for (field, bound) in [("minNodes", args.min_nodes), ("maxNodes", args.max_nodes)] {
        rules.require(args.auto_scaler || bound == 1, &[field], BOUNDS_NEED_AUTOSCALER);
    }
    rules.finish()?;

    let mut body = json!({"label": label, "plan": args.plan, "node_quantity": node_quantity});
    if !args.tag.is_empty() {
        body["tag"] = json!(args.tag);
    }
    if !args.labels.is_empty() {
        body["labels"] = json!(args.labels);
    }
    // Here, so that no node joins the cluster without them.
    if !args.taints.is_empty() {
        body["taints"] = json!(args.taints);
    }
    if args.auto_scaler {
        turn_on_autoscaler(&mut body, args);
    }
    let at = Locator::new(bound("pool.id"), "").under(&cluster.id);
    let wanted_label = label.clone();
    let exists = api.until::<Clusters>(&Locator::new(&cluster.id, ""), move |live| {
        match live.cluster.node_pools.read.iter().find(|pool| pool.label == wanted_label) {
            Some(pool) => Verdict::Done(Bindings::of("pool.id", &pool.id)),
            None => Verdict::Pending(String::new()),
        }
    });
    let mut plan = Plan::default();
    plan.step(
        Write::new(format!("create pool {label}"), api.v2.post(&pools_path(&cluster.id)).json(body))
            .bind("pool.id", Source::Body("/node_pool/id"))
            .seen_by(exists)
            .leaves(format!("node pool {label} with {}", count(*node_quantity, "node"))),
    );
    marks::add_if_ignored(api, &mut plan, &at, args);
    wait_until_settled(api, &mut plan, &at, *node_quantity);
    plan.cost = Some(Cost::added(catalog.price(&args.plan, *node_quantity), COST_NOTE));
    plan.creates = Some(at);
    Ok(plan)
}

pub fn update(api: &Api<Vultr>, live: &LivePool, base: &NodePoolArgs, wanted: &NodePoolArgs) -> Result<Plan> {
    if wanted.label != base.label || wanted.plan != base.plan {
        return copy(api, live, wanted);
    }
    let mut rules = Rules::default();
    rules.require(wanted.auto_scaler || wanted.min_nodes == base.min_nodes, &["minNodes"], BOUNDS_NEED_AUTOSCALER);
    rules.require(wanted.auto_scaler || wanted.max_nodes == base.max_nodes, &["maxNodes"], BOUNDS_NEED_AUTOSCALER);
    rules.finish()?;

    let at = Locator::new(&live.pool.id, "").under(&live.cluster.id);
    let mut plan = Plan::default();
    let changes = patch(base, wanted);
    if changes != json!({}) {
        let (sent, wanted) = (changes.clone(), wanted.clone());
        let shown = api.until::<NodePools>(&at, move |live| applied(&sent, &patch(&NodePools::args(live), &wanted)));
        let request = api.v2.patch(&pools_path(&at.parent)).join(&[&at.id]).json(changes);
        plan.step(Write::new("update the pool", request).seen_by(shown));
    }
    marks::remove(api, &mut plan, &at, live, wanted)?;
    marks::add(api, &mut plan, &at, base, wanted);

    let (before, after) = (base.node_quantity, wanted.node_quantity);
    if before != after {
        wait_until_settled(api, &mut plan, &at, after);
        let price = |nodes| live.catalog.price(&base.plan, nodes);
        plan.cost = Some(Cost::change(price(before), price(after), COST_NOTE));
        if wanted.auto_scaler {
            plan.says(Severity::Note, "The autoscaler is on, and may change the size again.");
        }
    } else {
        plan.read_back();
    }
    if after < before {
        let gone = count(before - after, "node");
        plan.says(Severity::Shrink, format!("Removes {gone}. Vultr chooses which, and may not drain them first."));
    }
    if base.tag == TERRAFORM_TAG && wanted.tag != base.tag {
        plan.says(
            Severity::Warning,
            format!("Terraform finds this cluster's default pool by the tag {TERRAFORM_TAG}."),
        );
    }
    if wanted.taints.iter().any(|taint| taint.effect == "NoExecute" && !base.taints.contains(taint)) {
        plan.says(Severity::Warning, "A NoExecute taint evicts the pods that do not tolerate it.");
    }
    Ok(plan)
}

/// Only what changed: a stale `node_quantity` would undo the autoscaler.
fn patch(base: &NodePoolArgs, wanted: &NodePoolArgs) -> Value {
    let mut body = json!({});
    if wanted.node_quantity != base.node_quantity {
        body["node_quantity"] = json!(wanted.node_quantity);
    }
    if wanted.tag != base.tag {
        body["tag"] = json!(wanted.tag);
    }
    match (base.auto_scaler, wanted.auto_scaler) {
        (false, true) => turn_on_autoscaler(&mut body, wanted),
        (true, false) => body["auto_scaler"] = json!(false),
        _ => {}
    }
    if wanted.min_nodes != base.min_nodes {
        body["min_nodes"] = json!(wanted.min_nodes);
    }
    if wanted.max_nodes != base.max_nodes {
        body["max_nodes"] = json!(wanted.max_nodes);
    }
    body
}

fn turn_on_autoscaler(body: &mut Value, args: &NodePoolArgs) {
    body["auto_scaler"] = json!(true);
    body["min_nodes"] = json!(args.min_nodes);
    body["max_nodes"] = json!(args.max_nodes);
}

/// A label cannot change, and the old pool is never deleted unasked: its workload has to move first.
fn copy(api: &Api<Vultr>, live: &LivePool, wanted: &NodePoolArgs) -> Result<Plan> {
    let (old, mut args) = (&live.pool.label, wanted.clone());
    if args.label == *old {
        args.label = format!("{old}-{}", args.plan);
    }
    args.fit_for_a_copy();
    let (new, mut plan) = (&args.label, create(api, &live.cluster, &live.catalog, &args)?);
    plan.says(
        Severity::Replace,
        format!("A pool's label and plan are fixed, so this makes a copy with the label {new}."),
    );
    let selector = format!("vke.vultr.com/node-pool={old}");
    let drain =
        format!("kubectl drain --ignore-daemonsets -l {}", shlex::try_quote(&selector).map_err(Fault::invalid)?);
    plan.says(Severity::Billed, format!("Pool {old} stays. When {new} is ready, run `{drain}`, then delete {old}."));
    plan.sequels.push(Sequel::Create(json!(args)));
    Ok(plan)
}

fn wait_until_settled(api: &Api<Vultr>, plan: &mut Plan, at: &Locator, nodes: u32) {
    let settled = api.until::<NodePools>(at, move |LivePool { pool, .. }| match pool.health() {
        Health::Error => Verdict::Failed(pool.headline()),
        Health::Busy => Verdict::Pending(pool.headline()),
        // A read may still show the old size, settled.
        _ => Verdict::done_if(pool.auto_scaler || pool.node_quantity == nodes, pool.headline()),
    });
    plan.wait(format!("wait for {}", count(nodes, "node")), SETTLES_WITHIN, settled);
}

pub async fn delete(api: Api<Vultr>, live: LivePool, _: NoArgs) -> Result<Plan> {
    let LivePool { pool, cluster, catalog, .. } = live;
    let pools = &cluster.node_pools;
    if pools.unread == 0 && pools.read.iter().all(|other| other.id == pool.id || other.status == "closed") {
        return Err(Fault::invalid(format!(
            "{} is the last pool of {}, and a cluster needs one",
            pool.label, cluster.label
        )));
    }
    let at = Locator::new(&pool.id, "").under(&cluster.id);
    let gone = api.until_gone::<NodePools>(&at);
    let request = api.v2.delete(&pools_path(&cluster.id)).join(&[&pool.id]);
    let write = Write::new(format!("delete pool {}", pool.label), request);
    let mut plan = Plan::of(write.awaited("wait until it is gone", SETTLES_WITHIN, gone));
    plan.says(Severity::Destroy, "Its nodes are destroyed, with their local data. They may not be drained first.");
    if pool.tag == TERRAFORM_TAG {
        plan.says(Severity::Warning, "Terraform manages this pool as part of its cluster.");
    }
    plan.cost = Some(Cost::saved(catalog.price(&pool.plan, pool.node_quantity), COST_NOTE));
    // Two pools deleted at once could each count on the other staying.
    plan.locks.push(cluster.id);
    Ok(plan)
}
