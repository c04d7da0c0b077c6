//! Tables, the palette, and what the console says of how things stand.

use std::process::Command;

use serde_json::json;

use super::snapshot;
use crate::support::{Console, Lab};

#[test]
fn with_no_account_the_first_screen_says_what_to_do() {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_fleetdeck"));
    command.env_clear().env("HOME", home.path()).current_dir(home.path());
    let console = Console::start(&command, 80, 24);
    snapshot(console.sees("fleetdeck --demo"), "welcome");
    snapshot(console.press("nvultr\r").sees("New Vultr account"), "login");
    Lab::finish(&mut command).exits(2, "fleetdeck list");
}

#[test]
fn the_cursor_stays_on_its_row_and_a_changed_cell_is_marked() {
    let lab = Lab::new();
    let console = lab.console("vultr.node-pool");
    console.sees("4 node pools").press("jj").sees("▶ ● system");
    lab.run(
        "create vultr.node-pool --set clusterId=prod --set label=aaa --set plan=vc2-1c-2gb --set nodeQuantity=1 --yes",
    )
    .ok();
    console.press("\x12").sees("● aaa").sees("▶ ● system");
    let is_marked = || console.screen().cell(3, 5).is_some_and(|cell| cell.underline());
    console.until("a mark", is_marked).until("the mark to fade", || !is_marked());
}

#[test]
fn a_slow_or_failing_cloud_costs_only_its_pane() {
    let lab = Lab::new();
    lab.inject("main", json!([{"effect": {"delay-ms": 25_000}}]));
    lab.inject(
        "prod",
        json!([{"target": "/nl-ams-1/servers", "effect": {"reply": {"status": 503, "body": "<html>"}}}]),
    );
    let console = lab.console("");
    console.sees("UpCloud main ─+ loading").sees("4 node pools").sees("✗ prod nl-ams-1: 503").sees("api-1");
    lab.inject("prod", json!([]));
    console.no_longer_sees("503").sees("12 servers");
}

#[test]
fn the_last_known_rows_show_at_once_and_say_so() {
    let lab = Lab::new();
    let cache = lab.home.path().join(".cache/fleetdeck");
    let is_saved = || Command::new("grep").arg("-rqs").arg("workers").arg(&cache).status().unwrap().success();
    lab.console("vultr.node-pool").until("a cache", is_saved);
    lab.inject("k8s", json!([{"effect": {"reply": {"status": 503, "body": ""}}}]));
    lab.console("vultr.node-pool").sees("cached, .* old").sees("workers").press("e").sees("Not done");
}

#[test]
fn a_filter_that_does_not_parse_keeps_the_last_result() {
    let lab = Lab::new();
    let console = lab.console("scaleway.server");
    console
        .sees("12 servers")
        .press("/web-")
        .sees("3 of 12")
        .press(" stauts=x")
        .sees("did you mean status")
        .sees("3 of 12");
    console.escape_to("╰ 12 servers").paste("cost>100\nq").sees("of 12 servers").press(":").sees("Go to");
}

#[test]
fn marked_rows_that_the_filter_hides_are_named_in_the_dialog() {
    let lab = Lab::new();
    let console = lab.console("scaleway.server");
    console.sees("12 servers").press("  /api-2\r\x04").sees("Delete 2 servers").sees("api-1 .* hidden by the filter");
    console
        .sees("Type 2 to confirm")
        .sees("enter apply")
        .press("y\r")
        .sees("y +✗ does not match")
        .escape_to("2 marked");
    assert_eq!(lab.writes("prod").len(), 0);
}

#[test]
fn relatives_history_and_the_breadcrumb() {
    let lab = Lab::new();
    let console = lab.console("");
    console.sees(r"\d machines").press(":workers\r").sees("home › workers").sees("→ nodes").press("\t\r");
    console.sees(r"home › workers › vultr.node\n").sees(r"\d of \d+ nodes").escape_to(r"home › workers\n").press("]");
    console.sees("› vultr.node").press("0?ssh").sees("▶ ssh +S ");
}

#[test]
fn fleet_counts_a_worker_once_and_sums_each_currency_apart() {
    let lab = Lab::new();
    let workers = lab.names("fleet --filter workers");
    assert_eq!(workers, lab.names("vultr.node --filter workers"));
    let console = Console::start(&lab.command("fleet"), 180, 30);
    console
        .sees(r"scaleway 12 €[\d.]+/mo.*vultr \d+ \$[\d.]+/mo")
        .press("ocost\r")
        .sees("COST↑")
        .press("ocost\r")
        .sees("COST↓");
}

#[test]
fn a_silenced_finding_stays_silenced() {
    let lab = Lab::new();
    let console = lab.console("attention");
    console.sees("restore-1").press("/restore-1\rm").sees("Silenced 1 finding").sees("Nothing matches");
    console.until("it to be stored", || lab.names("attention --filter restore-1").is_empty());
    console.press(":unsilence\r").sees("▶ ✗ restore-1");
}

#[test]
fn copying_exporting_and_fetching() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let lab = Lab::new();
    let id = lab.json("get vultr.node-pool batch")["id"].as_str().unwrap().to_owned();
    let console = lab.console("vultr.node-pool");
    console
        .sees("batch")
        .press("c\r")
        .until("OSC 52", || console.output().contains(&format!("]52;c;{}", BASE64_STANDARD.encode(&id))));
    console.press("Eterraform\r").sees("to = vultr_kubernetes_node_pools.batch");
    console.press(":vultr.cluster\r").sees("▶ ● prod").press("akubeconfig\r").sees("Saved as kubeconfig-prod.yaml");
    let saved = std::fs::metadata(lab.home.path().join("kubeconfig-prod.yaml")).unwrap();
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&saved) & 0o777, 0o600);
    console.press(":openstack.server\r").sees("▶ ● app-1").press("aconsole\r").sees("console-log of app-1");
}

#[test]
fn a_click_selects_and_a_folder_can_be_switched() {
    let lab = Lab::new();
    let console = lab.console("");
    console.sees(r"\d machines").press("\x1b[<0;10;13M\x1b[<0;10;13m").sees("▶ ● frontend");
    console.press(":folder of ya\r").sees("Switch ya to").press("staging\r").sees("ya: folder staging").sees("preview");
    console.no_longer_sees("frontend").press("@").sees(r"k8s · Vultr|prod · Scaleway").sees("state +works");
}

#[test]
fn the_jobs_view_opens_by_name() {
    Lab::new().console("-- jobs").sees("home › jobs").sees("0 jobs");
}

#[test]
fn any_size_draws() {
    let lab = Lab::new();
    let mut console = lab.console("");
    console.sees("4 node pools").press("5e").sees("Edit node pool");
    for (cols, rows) in [(1, 1), (2, 30), (200, 2), (20, 6), (250, 70)] {
        let written = console.output().len();
        console.resize(cols, rows).until("a frame", || console.output().len() > written);
    }
    console.sees(r"\d+ findings").press("\x03").no_longer_sees("Edit node pool").press("\x03");
    assert_eq!(console.ends(), 0);
}
