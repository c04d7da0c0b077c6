//! The one form, over each main kind.

use serde_json::json;

use super::snapshot;
use crate::support::{Console, Lab};

#[test]
fn a_cancelled_form_sends_nothing_and_can_be_reopened() {
    let lab = Lab::new();
    let console = lab.console("upcloud.server-group");
    console.sees("3 server groups").press("nedge\x13").sees("y apply").press("\r").escape_to(r"title\* +edge");
    console.no_longer_sees("y apply").escape_to("u reopens the form").press("u").sees(r"title\* +edge");
    assert_eq!(lab.writes("main").len(), 0);
}

#[test]
fn a_refusal_by_the_cloud_reopens_the_form_with_its_input() {
    let lab = Lab::new();
    let refusal = json!({"error": {"error_code": "TITLE_INVALID", "error_message": "That title is not allowed."}});
    lab.inject(
        "main",
        json!([{"method": "POST", "times": 1, "effect": {"reply": {"status": 400, "body": refusal.to_string()}}}]),
    );
    let console = lab.console("upcloud.server-group");
    console
        .sees("3 server groups")
        .press("nedge\tstrict\r")
        .sees("antiAffinityPolicy +strict")
        .press("cache-1\r")
        .sees("0 +cache-1");
    console.press("\x13").apply().sees("That title is not allowed");
    snapshot(console.sees(r"title\* +edge"), "form_after_a_refusal");
    console.press("\x13").apply().sees("edge: done");
    let args = lab.args("upcloud.server-group", "edge");
    assert_eq!((&args["antiAffinityPolicy"], args["members"].as_array().unwrap().len()), (&json!("strict"), 1));
}

#[test]
fn maps_and_lists_are_edited_in_place() {
    let lab = Lab::new();
    let console = lab.console("vultr.node-pool");
    console.sees("batch").press("n").sees("New node pool").press("prod\redge\rvc2-1c-2gb\r1").sees(r"\$10.00 a month");
    console.press("\t\t\t\t\t\r").sees("key=value").press("team=a b\ryear\r2024\t\t\r\r").sees(r"key\*");
    console.press("gpu\rnoexec\ryes").sees("NoExecute").press("\x13").apply().sees("edge: done");
    let args = lab.args("vultr.node-pool", "edge");
    assert_eq!(args["labels"], json!({"team": "a b", "year": "2024"}));
    assert_eq!(args["taints"], json!([{"key": "gpu", "value": "yes", "effect": "NoExecute"}]));
}

#[test]
fn a_colleagues_change_to_the_same_field_is_shown_and_not_overwritten() {
    let lab = Lab::new();
    let console = lab.console("vultr.node-pool");
    console.sees("batch").press("s5\r").sees("y apply");
    lab.run("update vultr.node-pool batch --set nodeQuantity=3 --yes").ok();
    console.apply().sees("from 2 to 3").sees("was 3");
    assert_eq!(lab.args("vultr.node-pool", "batch")["nodeQuantity"], 3);
    console.press("\r").sees("3 → 5");
}

#[test]
fn a_new_resource_is_made_from_inside_a_picker() {
    let lab = Lab::new();
    let console = lab.console("openstack.volume-attachment");
    console.sees("5 attachments").press("n").sees("New attachment").press("app-1\r").sees(r"instanceId\* +app-1");
    console.press("new…\r").sees("New volume").press("7\tfresh\x13").sees("Create volume fresh").apply();
    console.sees(r"volumeId\* +fresh").sees(r"instanceId\* +app-1").press("\x13").apply().sees("fresh: done");
    assert_eq!(lab.json("get openstack.volume-attachment fresh")["server"], "app-1");
}

#[test]
fn a_form_starts_from_a_copy_of_the_row() {
    let lab = Lab::new();
    let console = lab.console("vultr.node-pool");
    console
        .sees("batch")
        .press("n")
        .sees("ctrl-r like the row")
        .press("\x12")
        .sees("batch-copy")
        .press("\x13")
        .apply()
        .sees("done");
    let mut copy = lab.args("vultr.node-pool", "batch-copy");
    copy["label"] = json!("batch");
    assert_eq!(copy, lab.args("vultr.node-pool", "batch"));
}

#[test]
fn the_editor_takes_all_the_args_and_keeps_the_secrets_that_it_is_not_shown() {
    let lab = Lab::new();
    let before = lab.args("yandex.instance-group", "frontend");
    lab.file("editor.sh", "cp \"$1\" seen.yaml; sed -i.old 's/^name: .*/name: renamed/' \"$1\"");
    let console = Console::start(
        lab.command("yandex.instance-group").env("EDITOR", "/bin/sh editor.sh").env("PATH", "/usr/bin:/bin"),
        80,
        24,
    );
    console
        .sees("frontend")
        .press("/frontend\re")
        .sees("Edit instance group")
        .sees("group-manager")
        .sees("folderId +production");
    snapshot(&console, "nested_form");
    console.press("\x0f").sees("renamed").press("\x13").apply().sees("done");
    assert!(!std::fs::read_to_string(lab.home.path().join("seen.yaml")).unwrap().contains("metadata"));
    assert_eq!(lab.args("yandex.instance-group", "renamed")["instanceTemplate"], before["instanceTemplate"]);
}

#[test]
fn disks_are_kept_unless_ticked() {
    let lab = Lab::new();
    let volumes = lab.names("scaleway.volume").len();
    let console = lab.console("scaleway.server");
    snapshot(
        console.sees(r"12 servers · €[\d.]+/mo ─").press("/batch-1\r\x04").sees("enter apply"),
        "delete_with_ticks",
    );
    console.press(" ").sees(r"\[x\]").sees("enter apply").press("batch-1\r").sees("batch-1: done");
    assert_eq!(lab.names("scaleway.volume").len(), volumes - 1);
}

#[test]
fn a_rolling_group_is_paused_and_resumed_from_watch() {
    let lab = Lab::new();
    let console = lab.console("yandex.instance-group");
    console
        .sees("frontend")
        .press("/frontend\rw")
        .sees("p pause")
        .press("p")
        .apply()
        .sees("(?i)│ paused")
        .sees("P resume");
    console.press("P").apply().sees("Resume instance group frontend: done");
    assert_eq!(lab.json("get yandex.instance-group frontend")["status"], "ACTIVE");
}
