//! Vultr's node pools, clusters, nodes and instances.

use serde_json::{Value, json};

use crate::support::Lab;

const ACCOUNT: &str = "k8s";
const POOL: &str = "vultr.node-pool";
const INSTANCE: &str = "vultr.instance";

/// What an update of a pool would send, as `[method, body]`.
fn edits(lab: &Lab, target_and_sets: &str) -> Value {
    let requests = lab.planned(&format!("update {POOL} {target_and_sets}"));
    requests.iter().map(|request| json!([request["method"], request["body"]])).collect()
}

fn nodes(lab: &Lab, pool: &str) -> Vec<String> {
    lab.names(&format!("vultr.node --filter pool={pool}"))
}

/// The end of the path of each write so far.
fn last_segments(lab: &Lab) -> Vec<String> {
    let last = |write: &Value| write["target"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    lab.writes(ACCOUNT).iter().map(last).collect()
}

fn answer(target: &str, status: u16, body: Value) -> Value {
    json!({"method": "GET", "target": target, "effect": {"reply": {"status": status, "body": body.to_string()}}})
}

#[test]
fn the_example_round_trips() {
    Lab::new().round_trip(POOL, "reports");
}

#[test]
fn only_the_labels_and_taints_that_a_create_ignored_are_added_after_it() {
    let lab = Lab::new();
    let pool = "--set clusterId=prod --set label=new --set plan=vc2-1c-2gb --set nodeQuantity=1";
    lab.run(&format!("create {POOL} {pool} --set labels.role=x --set taints+=key=a,effect=NoSchedule --yes")).ok();
    assert_eq!(last_segments(&lab), ["node-pools", "labels"]);
    let args = lab.args(POOL, "new");
    assert_eq!(json!([args["labels"], args["taints"][0]["key"]]), json!([{"role": "x"}, "a"]));
}

#[test]
fn a_pool_is_found_by_its_import_id_and_shows_every_output() {
    let lab = Lab::new();
    let pool = lab.json("get vultr.node-pool prod/workers");
    assert_eq!(lab.json(&format!("get {POOL} {}", pool["importId"]))["id"], pool["id"]);
    assert_eq!(pool["cost"], json!({"amount": 120.0, "currency": "USD"}));
    for output in ["/status", "/dateCreated", "/dateUpdated", "/nodes/2/id", "/nodes/2/label", "/nodes/2/dateCreated"] {
        assert!(pool["outputs"].pointer(output).is_some_and(Value::is_string), "{output}");
    }
}

#[test]
fn only_what_changed_is_sent() {
    let lab = Lab::new();
    assert_eq!(edits(&lab, "workers --set tag=a"), json!([["PATCH", {"tag": "a"}]]));
    assert_eq!(edits(&lab, "workers --set maxNodes=9"), json!([["PATCH", {"max_nodes": 9}]]));
    assert_eq!(
        edits(&lab, "workers --set autoScaler=false --set minNodes=null --set maxNodes=null"),
        json!([["PATCH", {"auto_scaler": false}]])
    );
    assert_eq!(
        edits(&lab, "batch --set autoScaler=true --set maxNodes=4"),
        json!([["PATCH", {"auto_scaler": true, "min_nodes": 1, "max_nodes": 4}]])
    );
    assert_eq!(
        edits(&lab, "workers --set labels.role=api"),
        json!([["DELETE", null], ["POST", {"key": "role", "value": "api"}]])
    );
    assert_eq!(edits(&lab, "batch --set taints=null"), json!([["DELETE", null]]));
}

#[test]
fn what_vultr_would_refuse_is_refused_before_any_write() {
    let lab = Lab::new();
    let create = |sets: &str| lab.run(&format!("create {POOL} --set clusterId=prod --set nodeQuantity=1 {sets} --yes"));
    create("--set label=batch --set plan=vc2-1c-2gb").exits(2, "already has a pool batch");
    create("--set label=new --set plan=vc2-1c-1gb").exits(2, "a node needs 2048");
    create("--set label=new --set plan=vc2-1c-2g").exits(2, "did you mean vc2-1c-2gb?");
    create("--set label=new --set plan=vc2-1c-2gb --set maxNodes=3").exits(2, "only with autoScaler on");
    lab.run("update vultr.node-pool batch --set minNodes=2 --yes").exits(2, "only with autoScaler on");
    lab.run("update vultr.node-pool workers --set nodeQuantity=9 --yes").exits(2, "2 to 8");
    lab.run("update vultr.node-pool workers --set minNodes=9 --yes").exits(2, "at least minNodes");
    lab.run("delete vultr.node-pool staging/default --yes").exits(2, "last pool");
    assert!(lab.writes(ACCOUNT).is_empty());
}

#[test]
fn scaling_shows_its_cost_and_waits_for_the_nodes() {
    let lab = Lab::new();
    lab.run("update vultr.node-pool batch --set nodeQuantity=4 --yes").exits(0, "$40.00 → $80.00");
    assert_eq!(lab.json("get vultr.node-pool batch")["nodes"], json!({"ready": 4, "wanted": 4}));
    lab.run("update vultr.node-pool batch --set nodeQuantity=1 --yes").exits(0, "Removes 3 nodes");
    let [last] = &nodes(&lab, "batch")[..] else { panic!("one node is left") };
    lab.run(&format!("delete vultr.node {last} --yes")).exits(2, "last node");
}

#[test]
fn a_new_plan_makes_a_copy_and_leaves_the_old_pool() {
    let lab = Lab::new();
    let (before, update) = (lab.args(POOL, "system"), "update vultr.node-pool system --set plan=vc2-4c-8gb --yes");
    lab.run(update).exits(2, "--allow destroy");
    lab.run(&format!("{update} --allow destroy")).exits(0, "kubectl drain");
    assert_eq!(lab.args(POOL, "system"), before);
    let copy = lab.args(POOL, "system-vc2-4c-8gb");
    assert_eq!(json!([copy["plan"], copy["nodeQuantity"], copy["tag"]]), json!(["vc2-4c-8gb", 2, null]));
}

#[test]
fn terraforms_tag_is_not_changed_silently() {
    Lab::new().run("update vultr.node-pool system --set tag=mine --yes").exits(0, "Terraform finds");
}

#[test]
fn a_missing_list_of_labels_or_taints_is_not_a_missing_pool() {
    let lab = Lab::new();
    let before = ["workers", "batch"].map(|pool| lab.args(POOL, pool));
    for (status, body) in
        [(404, json!({"error": "Not found"})), (400, json!({"error": "Invalid NodePool ID"})), (200, json!({}))]
    {
        lab.inject(ACCOUNT, ["/labels", "/taints"].map(|list| answer(list, status, body.clone())).into());
        assert_eq!(["workers", "batch"].map(|pool| lab.args(POOL, pool)), before);
    }
    lab.run("update vultr.node-pool batch --set taints=null --yes").exits(2, "does not give the id");
    lab.run("update vultr.node-pool batch --set nodeQuantity=3 --yes").ok();
}

#[test]
fn null_in_any_field_costs_no_row() {
    fn nulled(value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(nulled).collect(),
            Value::Object(fields) => {
                let field = |(key, value): (&String, &Value)| match key.as_str() {
                    "id" | "vke_clusters" | "node_pools" | "nodes" | "instances" => (key.clone(), nulled(value)),
                    _ => (key.clone(), Value::Null),
                };
                fields.iter().map(field).collect()
            }
            _ => value.clone(),
        }
    }
    let lab = Lab::new();
    let counts = || [POOL, "vultr.cluster", "vultr.node", INSTANCE].map(|kind| lab.names(kind).len());
    assert_eq!(counts(), [4, 2, 9, 12]);
    let blank = |list| answer(list, 200, nulled(&lab.call(ACCOUNT, "GET", list, &Value::Null)));
    lab.inject(ACCOUNT, ["/v2/kubernetes/clusters", "/v2/instances"].map(blank).into());
    assert_eq!(counts(), [4, 2, 9, 12]);
}

#[test]
fn a_pool_at_its_maximum_needs_attention() {
    let lab = Lab::new();
    lab.run("update vultr.node-pool workers --set maxNodes=3 --yes").ok();
    let finding = lab.json("get vultr.node-pool workers")["findings"][0].take();
    assert_eq!(json!([finding["rule"], finding["fix"]]), json!(["at-maximum", "scale"]));
}

#[test]
fn a_worker_is_a_node_with_its_instances_address_and_one_machine() {
    let lab = Lab::new();
    let node = lab.json("list vultr.node")[0].take();
    let instance = lab.json(&format!("get {INSTANCE} {}", node["id"]));
    assert!(node["addresses"][0].is_string() && node["addresses"][0] == instance["addresses"][0]);
    assert_eq!(instance["raw"]["kvm"], "<hidden>");
    assert_eq!(lab.names("fleet --account k8s").iter().filter(|name| node["name"] == **name).count(), 1);
    lab.run(&format!("delete {INSTANCE} {} --yes", node["id"])).exits(2, "vultr.node");
}

#[test]
fn deleting_a_node_shrinks_its_pool_and_recycling_does_not() {
    let lab = Lab::new();
    let before = lab.json("get vultr.node-pool workers")["outputs"]["nodes"].take();
    lab.run(&format!("delete vultr.node {} --yes", before[0]["id"])).ok();
    lab.run(&format!("run recycle vultr.node {} --yes", before[1]["id"])).ok();
    let pool = lab.json("get vultr.node-pool workers");
    assert_eq!(pool["nodes"], json!({"ready": 2, "wanted": 2}));
    let kept = |index: usize| pool["outputs"]["nodes"].as_array().unwrap().contains(&before[index]);
    assert_eq!([0, 1, 2].map(kept), [false, false, true]);
}

#[test]
fn a_kubeconfig_goes_to_a_file_and_not_to_the_screen() {
    let lab = Lab::new();
    let path = lab.run("run kubeconfig vultr.cluster prod").ok().out;
    assert!(std::fs::read_to_string(lab.home.path().join(path.trim())).unwrap().contains("client-key-data"));
}

#[test]
fn an_instance_is_switched_and_never_restarted_by_a_start() {
    let lab = Lab::new();
    let steps =
        [("start", "running"), ("stop", "stopped"), ("stop", "stopped"), ("start", "running"), ("reboot", "running")];
    for (action, status) in steps {
        lab.run(&format!("run {action} {INSTANCE} vpn-1 --yes")).ok();
        assert_eq!(lab.json("get vultr.instance vpn-1")["status"], status, "after {action}");
    }
    assert_eq!(last_segments(&lab), ["halt", "start", "reboot"]);
    lab.run("run reboot vultr.instance loadtest-1 --yes").exits(2, "this needs it running");
    lab.run("delete vultr.instance loadtest-1 --yes").ok();
    assert!(!lab.names(INSTANCE).contains(&"loadtest-1".into()));
}

#[test]
fn any_valid_edit_reads_back() {
    let (lab, mut random) = (Lab::new(), fastrand::Rng::with_seed(7));
    let others = || (lab.args(POOL, "workers"), lab.args(INSTANCE, "registry-1"));
    let (before, mut instance) = (others(), "vpn-1".to_owned());
    for _ in 0..10 {
        let words: Vec<_> = ["no", "2024", "a.b"].into_iter().filter(|_| random.bool()).collect();
        let taint = |key| json!({"key": key, "value": random.choice(["x", "y"]), "effect": random.choice(["NoSchedule", "NoExecute"])});
        let taints = words.iter().map(taint).collect();
        let labels = words.iter().map(|key| (*key, random.choice(["", "x", "y"]))).collect();
        let mut patch = match random.u8(..3) {
            0 => json!({"autoScaler": false}),
            1 => json!({"nodeQuantity": random.u8(2..4), "autoScaler": false}),
            _ => json!({"autoScaler": true, "minNodes": random.u8(1..3), "maxNodes": random.u8(3..6)}),
        };
        for (field, value) in [("tag", json!(words.last())), ("labels", labels), ("taints", taints)] {
            if random.bool() {
                patch[field] = value;
            }
        }
        lab.edit_reads_back(POOL, "batch", &patch);
        let fields = [("label", json!(random.choice(["no", "a b/ü"]))), ("tags", json!(words))];
        instance = lab.edit_reads_back(INSTANCE, &instance, &fields.into_iter().skip(random.usize(..2)).collect());
    }
    assert_eq!(others(), before);
}
