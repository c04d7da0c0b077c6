//! What operators come to do, each by the hints on the screen.

use std::process::Command;

use crate::support::{Console, Lab};

#[test]
fn a_pool_is_created_scaled_watched_and_deleted_in_the_demo() {
    let home = tempfile::tempdir().unwrap();
    let mut console =
        Console::start(Command::new(env!("CARGO_BIN_EXE_fleetdeck")).arg("--demo").env("HOME", home.path()), 80, 24);
    console.sees("DEMO").sees("5 Vultr.*4 node pools").press("5n").sees("New node pool");
    console
        .press("prod\redge\rvc2-4c-8gb\r2")
        .sees(r"\$80.00 a month")
        .press("\x13")
        .sees("Create node pool edge")
        .apply();
    console.sees("Create node pool edge: done").press("/edge\r").sees("edge.*2/2").press("s4\r").sees("2 → 4").apply();
    console.sees("watch edge").sees("Scaling up: . of 4 ready").sees("Settled at 4");
    console.until("the bell", || console.output().contains("\x07\x1b]9;fleetdeck: edge: settled at 4"));
    console
        .press("\x04")
        .sees("Type edge to confirm")
        .sees("enter apply")
        .press("edge\r")
        .sees("Delete node pool edge: done");
    console.escape_to("0 of 4 node pools").press("q");
    assert_eq!(console.ends(), 0);
    assert_eq!(std::fs::read_dir(home.path()).unwrap().count(), 0, "the demo leaves nothing in the home");
}

/// The same journey where nothing else moves, so that each screen can be compared.
#[test]
fn each_screen_of_a_pools_life() {
    let lab = Lab::new();
    let console = lab.console("");
    super::snapshot(console.sees(r"\d machines.*! \d+ need attention"), "home");
    super::snapshot(console.press("5n").sees("New node pool"), "form");
    super::snapshot(console.press("prod\redge\r\r").sees("vc2-1c-2gb"), "picker");
    super::snapshot(console.press("vc2-4c-8gb\r0\x13").sees("must be at least 1"), "form_with_a_bad_value");
    super::snapshot(console.press("2").sees(r"\$80.00").press("\x13").sees("y apply"), "confirmation");
    super::snapshot(console.press("r").sees("POST"), "requests");
    console
        .apply()
        .sees("edge: done")
        .press("/edge\r")
        .sees("● edge +active.*2/2")
        .press("z")
        .sees("vultr.node-pool")
        .sees("edge.*2/2");
    super::snapshot(console.press("s4").sees(r"\$160.00"), "scale");
    console.press("\r").apply().sees("Settled at 4").sees("Edit node pool edge: done").escape_to("edge.*4/4");
    super::snapshot(console.press("w").sees("Settled at 4"), "watch");
    super::snapshot(console.escape_to("edge.*4/4").press("\r").sees("Related"), "detail");
    super::snapshot(console.press("\x04").sees("enter apply"), "typed_confirmation");
    super::snapshot(console.press("edge\r").sees("Delete node pool edge: done").press("J").sees("3 jobs"), "jobs");
}

#[test]
fn an_address_leads_to_its_machine_and_a_reboot_in_four_keys() {
    let lab = Lab::new();
    let machine = &lab.json("list upcloud.server --filter cache-2")[0];
    let console = lab.console("");
    console.sees(": go to").paste(machine["addresses"][0].as_str().unwrap()).sees("▶ cache-2 +upcloud.server");
    console.press("\r").sees("R reboot").press("R").sees("Reboot server cache-2").apply().sees("cache-2: done");
    let writes = lab.writes("main");
    assert_eq!(writes.len(), 1);
    assert_eq!(writes[0]["target"], format!("/1.3/server/{}/restart", machine["id"].as_str().unwrap()));
}

#[test]
fn a_pool_is_scaled_from_home_in_five_keys() {
    let lab = Lab::new();
    let console = lab.console("");
    console.sees("5 Vultr.*4 node pools").press("5").sees("s scale").press("s").sees("enter review").press("3\r");
    console.apply().sees("watch batch").sees("Settled at 3");
    assert_eq!(lab.args("vultr.node-pool", "batch")["nodeQuantity"], 3);
}

#[test]
fn a_correction_does_not_wait_for_the_pool_to_settle() {
    let lab = Lab::with(&["--still", "--speed", "0.01"]);
    let console = lab.console("vultr.node-pool");
    console
        .sees("batch")
        .press("s9\r")
        .apply()
        .sees("step 2 of 2, wait for 9 nodes")
        .press("s3\r")
        .apply()
        .sees("wanted 9 → 3");
    console.press("J").sees("Edit node pool batch +done").sees("Edit node pool batch +running");
}

#[test]
fn every_server_with_a_tag_is_stopped_under_one_confirmation() {
    let lab = Lab::new();
    let console = lab.console("");
    console
        .sees(r"\d machines")
        .sees("/ filter")
        .press("/")
        .sees("tag=")
        .press("tag=web")
        .sees("ctrl-a mark all")
        .press("\x01");
    console.sees("3 marked").sees("D stop").press("D");
    super::snapshot(console.sees("y apply"), "bulk_confirmation");
    console.apply().sees("All 3 are done");
    assert_eq!(lab.names("scaleway.server --filter 'status=stopped'"), ["batch-1", "web-1", "web-2", "web-3"]);
}

#[test]
fn attention_leads_to_a_repaired_group() {
    let lab = Lab::new();
    let console = lab.console("");
    super::snapshot(
        console
            .sees(r"! \d+ need attention")
            .press("!")
            .sees(r"\d+ findings")
            .press("/affinity\r")
            .sees("f fix: repair"),
        "attention",
    );
    console.press("f").sees("pauseSeconds").press("0\r").sees("Repair server group db").apply().sees("db: done");
    console.sees("Nothing matches");
    assert_eq!(lab.json("get upcloud.server-group db")["status"], "met");
}
