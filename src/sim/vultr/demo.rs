//! What the demo's company runs on Vultr.

use serde_json::{Value, json};

use super::catalog::{Plan, VERSIONS};
use super::cluster::Cluster;
use super::instance::{Instance, Power};
use super::labels::{Effect, Label, Taint};
use super::pool::{NewPool, Pool};
use super::wire::date;
use crate::sim::World;

pub fn account(world: &World) -> Value {
    json!({
        "name": "Example Ltd",
        "email": "ops@example.com",
        "acls": ["subscriptions_view", "subscriptions", "provisioning", "billing"],
        "balance": -250,
        "pending_charges": 143.27,
        "last_payment_date": date(world.days_ago(17)),
        "last_payment_amount": -400,
    })
}

pub fn clusters(world: &mut World) -> Vec<Cluster> {
    let mut prod = cluster("prod", "ams", VERSIONS[1], 412, world);
    let system = NewPool { tag: Some("tf-vke-default".into()), ..sized("system", "vc2-2c-4gb", 2) };
    add_pool(&mut prod, system, 412, world);

    let workers = NewPool {
        auto_scaler: Some(true),
        min_nodes: Some(2),
        max_nodes: Some(8),
        ..sized("workers", "vc2-4c-8gb", 3)
    };
    let workers = add_pool(&mut prod, workers, 230, world);
    let labels = [("role", "web"), ("team", "shop")].map(|(key, value)| Label { key: key.into(), value: value.into() });
    workers.labels.merge(labels, world);
    workers.next_swing = (!world.still).then(|| world.after(3.0));

    let taint = Taint { key: "dedicated".into(), value: "batch".into(), effect: Effect::NoSchedule };
    add_pool(&mut prod, NewPool { taints: Some(vec![taint]), ..sized("batch", "vc2-2c-4gb", 2) }, 64, world);

    let mut staging = cluster("staging", "fra", VERSIONS[0], 96, world);
    add_pool(&mut staging, sized("default", "vc2-1c-2gb", 2), 96, world);
    vec![prod, staging]
}

pub fn instances(world: &mut World) -> Vec<Instance> {
    let instances = [
        ("vpn-1", "ams", "vc2-1c-1gb", "network", Power::On, 520),
        ("registry-1", "ams", "vc2-2c-4gb", "ci", Power::On, 301),
        ("loadtest-1", "fra", "vc2-1c-2gb", "staging", Power::Off, 38),
    ];
    let instances = instances.map(|(label, region, plan, tag, power, age_days)| {
        let plan = Plan::named(plan).expect("the demo's plans are in the catalogue");
        let mut instance = Instance::new(label.into(), region, plan, world);
        instance.tags = vec![tag.into()];
        instance.ipv6_network = Some(world.ipv6_network());
        instance.power = power;
        instance.created = world.days_ago(age_days);
        instance
    });
    instances.into()
}

fn cluster(label: &str, region: &'static str, version: &'static str, age_days: i64, world: &mut World) -> Cluster {
    let (id, ip, created) = (world.uuid(), world.ipv4(), world.days_ago(age_days));
    Cluster { id, label: label.into(), region, version, ip, created, pools: Vec::new() }
}

fn sized(label: &str, plan: &str, nodes: isize) -> NewPool {
    NewPool { label: label.into(), plan: plan.into(), node_quantity: Some(nodes), ..NewPool::default() }
}

fn add_pool<'a>(cluster: &'a mut Cluster, wanted: NewPool, age_days: i64, world: &mut World) -> &'a mut Pool {
    let Ok(mut pool) = Pool::new(wanted, cluster, world) else { unreachable!("the demo's pools are valid") };
    pool.backdate(world.days_ago(age_days));
    cluster.pools.push_mut(pool)
}
