//! Past a limit comes a clear refusal, under a cap on memory and on processor time.

use fleetdeck::clouds::kind_named;
use fleetdeck::fleet::Survey;
use serde_json::{Value, json};

use super::{POOL, SERVER, in_shell, reply};
use crate::support::{Lab, Ran, Stage, on_paused_time};

/// With 512 MiB of data, and 30 seconds of a processor.
fn capped(lab: &Lab, line: &str) -> Ran {
    Lab::finish(&mut in_shell("ulimit -d 524288; ulimit -t 30; exec \"$@\"", &lab.command(line)))
}

async fn refusal(cloud: &str, kind: &str, fault: Value) -> String {
    let stage = Stage::of(cloud).await;
    stage.inject(json!([fault]));
    Survey::of_account(kind_named(kind).unwrap(), stage.on(), None, None).await.gaps[0].fault.to_string()
}

#[test]
fn a_reply_that_never_ends_is_refused_in_every_zone_at_once() {
    let lab = Lab::new();
    lab.inject("prod", json!([{"effect": "flood"}]));
    capped(&lab, &format!("list {SERVER}")).exits(3, "larger than the limit of 16 MiB");
}

#[test]
fn a_reply_of_too_many_values_or_levels_is_refused() {
    let lab = Lab::new();
    let id = lab.json(&format!("get {SERVER} web-1"))["id"].as_str().unwrap().to_owned();
    for (levels, words) in [(100_000, "recursion limit"), (1_000_001, "limit of 1000000 values")] {
        let body = format!("{{\"server\": {}", "[".repeat(levels));
        lab.inject("prod", json!([{"target": format!("servers/{id}"), "effect": reply(200, body)}]));
        let ran = capped(&lab, &format!("get {SERVER} web-1"));
        assert!(
            ran.status == 1 && (ran.err.contains(words) || levels < 1_000_000 && ran.err.contains("cannot be read")),
            "{ran:?}"
        );
    }
}

#[test]
fn a_list_that_never_ends_is_refused() {
    let lab = Lab::new();
    let page = |next: &str| reply(200, json!({"instanceGroups": [], "nextPageToken": next}));
    for (next, words) in [("same", "its cursor repeats"), ("{n}", "limit of 500 pages")] {
        lab.inject("ya", json!([{"target": "instanceGroups", "effect": page(next)}]));
        capped(&lab, "list yandex.instance-group").exits(3, words);
    }
    let full_page = json!({"servers": vec![json!({}); 100]}).to_string();
    let vast = json!({"reply": {"status": 200, "body": full_page, "headers": {"x-total-count": "4000000000"}}});
    lab.inject("prod", json!([{"target": "/servers?", "effect": vast}]));
    capped(&lab, &format!("list {SERVER}")).exits(3, "limit of 5000 pages");
}

#[test]
fn a_reply_that_trickles_or_stalls_is_given_up() {
    for effect in [json!({"trickle-ms": 500}), json!({"delay-ms": 3_600_000})] {
        let message = on_paused_time(refusal("vultr", POOL, json!({"effect": effect})));
        assert!(message.contains("no whole reply from 127.0.0.1 in 30 s"), "{message}");
    }
}

#[test]
fn args_that_are_too_large_too_deep_or_swell_are_refused() {
    let lab = Lab::new();
    let aliases = format!("taints:\n- &a {{key: {}}}\n{}", "k".repeat(1 << 20), "- *a\n".repeat(50_000));
    for (text, words) in [
        ("#".repeat(5 << 20), "limit of 4 MiB"),
        (format!("taints: {}", "[".repeat(100_000)), "args.yaml"),
        (format!("taints: [{}]", "{},".repeat(200_000)), "args.yaml"),
        (aliases, "args.yaml"),
    ] {
        lab.file("args.yaml", text);
        let ran = capped(&lab, &format!("update {POOL} batch -f args.yaml --yes")).exits(2, words);
        assert!(ran.err.len() < 400, "{:.500}", ran.err);
    }
    capped(&lab, &format!("update {POOL} batch -f /dev/zero --yes")).exits(2, "limit of 4 MiB");
}
