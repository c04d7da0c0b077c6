//! What every kind shares on the command line, tried on node pools.

use serde_json::{Value, json};

use crate::support::Lab;

const POOL: &str = "vultr.node-pool";

#[test]
fn a_list_gives_the_promised_fields() {
    let rows = Lab::new().json("list vultr.node-pool --filter 'cluster=prod plan~vc2'");
    for row in rows.as_array().unwrap() {
        for key in ["account", "kind", "id", "name", "status", "health"] {
            assert!(row[key].is_string(), "{key} of {row}");
        }
        assert!(row["addresses"].is_array());
    }
    assert_eq!(rows[0]["cluster"], "prod");
}

#[test]
fn nothing_is_written_without_consent() {
    let lab = Lab::new();
    lab.run("update vultr.node-pool batch --set nodeQuantity=7").exits(2, "--yes");
    lab.run("update vultr.node-pool batch --set nodeQuantity=7 --yes --read-only").exits(1, "read-only");
    lab.run("update vultr.node-pool batch --set label=other --yes").exits(2, "--allow destroy");
    assert_eq!(
        lab.planned("update vultr.node-pool batch --set nodeQuantity=7")[0]["body"],
        json!({"node_quantity": 7})
    );
    assert_eq!(lab.writes("k8s"), Vec::<Value>::new());
}

#[test]
fn a_field_reads_its_text_by_its_type() {
    let lab = Lab::new();
    lab.file("args.yaml", "\u{feff}tag: 007\r\nlabels:\r\n  answer: no\r\n  version: 1.10\r\n");
    lab.run("update vultr.node-pool batch -f args.yaml --set labels.example.com/year=2024 --yes").ok();
    let args = lab.args(POOL, "batch");
    assert_eq!(args["tag"], "007");
    assert_eq!(args["labels"], json!({"answer": "no", "example.com/year": "2024", "version": "1.10"}));
}

#[test]
fn bad_args_name_the_file_the_field_and_the_cause() {
    let lab = Lab::new();
    let update = |text: &str| {
        lab.file("args.yaml", text);
        lab.run("update vultr.node-pool batch -f args.yaml --yes")
    };
    update("tag: a\nnodeQuantiy: 3\n").exits(2, "args.yaml: nodeQuantiy: no such field; did you mean nodeQuantity?");
    update("nodeQuantity: many\n").exits(2, "nodeQuantity: \"many\" is not a whole number");
    update("nodeQuantity: 0\n").exits(2, "nodeQuantity: must be at least 1, not 0");
    update("taints: [{key: a, effect: NoSchedul}]").exits(2, "did you mean NoSchedule?");
    update("taints: [{key: a}]").exits(2, "taints.0.effect: is required");
    update("clusterId: staging").exits(2, "clusterId: cannot change after creation");
    update("tag: a\ntag: b\n").exits(2, "duplicate");
    update("").exits(2, "holds no Args");
    assert_eq!(lab.writes("k8s"), Vec::<Value>::new());
}

#[test]
fn an_edit_is_on_record_and_can_be_undone() {
    let lab = Lab::new();
    let before = lab.args(POOL, "batch");
    let job = lab.json("update vultr.node-pool batch --set tag=new --set taints+=key=a,effect=NoSchedule --yes");
    assert_ne!(lab.args(POOL, "batch"), before);
    assert!(lab.run("jobs").ok().out.contains("Edit node pool batch"));
    lab.run(&format!("jobs {} --undo --yes", job["job"])).ok();
    assert_eq!(lab.args(POOL, "batch"), before);
}

#[test]
fn a_slip_is_named_for_what_it_is() {
    let lab = Lab::new();
    for (line, words) in [
        ("lsit", "called \"lsit\"; did you mean list?"),
        ("lst fleet", "called \"lst\"; did you mean list?"),
        ("udpate vultr.node-pool batch --set tag=a", "did you mean update?"),
        ("qqq vultr.node-pool", "the commands are list, get"),
        ("fleet --bogus", "unexpected argument '--bogus'"),
        ("list node-pool", "did you mean vultr.node-pool?"),
        ("run scaleway.server web-1 reboot", "the action comes first"),
        ("list vultr.node --account prod", "prod is on Scaleway, and no vultr account is in use"),
    ] {
        lab.run(line).exits(2, words);
    }
}

#[test]
fn a_wrong_name_and_a_broken_rule_are_said_together() {
    let sets =
        "clusterId=nosuch label=a plan=vc2-2c-4gb nodeQuantity=2 autoScaler=true minNodes=5".replace(' ', " --set ");
    Lab::new()
        .run(&format!("create {POOL} --set {sets}"))
        .exits(2, "clusterId: nothing is called")
        .exits(2, "maxNodes");
}

#[test]
fn a_write_has_an_outcome_even_with_nothing_to_do() {
    let lab = Lab::new();
    for _ in 0..2 {
        assert_eq!(lab.json("update vultr.node-pool batch --set tag=again --yes")["outcome"], "done");
    }
}

#[test]
fn a_list_fits_a_terminal_and_is_whole_in_a_pipe() {
    let lab = Lab::new();
    let terminal = lab.console("list vultr.node-pool");
    assert!(!terminal.sees(r"NAME +STATUS.*\nbatch .*\n[\s\S]*workers").text().contains(" ID"));
    assert!(lab.run("list vultr.node-pool").ok().out.lines().next().unwrap().ends_with(" ID"));
}
