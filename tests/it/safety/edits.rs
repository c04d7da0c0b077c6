//! No one's change is overwritten, the target cannot shift, and read-only holds.

use std::sync::Arc;

use fleetdeck::fleet::Outcome;
use fleetdeck::model::Cause;
use serde_json::{Value, json};

use super::{POOL, SERVER, reply};
use crate::support::{Lab, Stage, on_paused_time};

#[test]
fn a_colleagues_change_to_another_field_or_entry_survives() {
    for (cloud, target, ours, theirs) in [
        ("scaleway", "scaleway.server web-1", "tags+=ours", "tags+=theirs"),
        ("scaleway", "scaleway.server web-1", "tags=web,ours", "tags+=theirs"),
        ("scaleway", "scaleway.security-group web", "name=ours", "inboundRules+=action=accept,port=9"),
        ("upcloud", "upcloud.server-group web", "members-=web-3", "members+=cache-1"),
        ("upcloud", "upcloud.server cache-1", "labels.ours=a", "labels.theirs=b"),
        ("yandex", "yandex.instance-group frontend", "labels.ours=a", "labels.theirs=b"),
        ("yandex", "yandex.instance-group frontend", "instanceTemplate.labels.a=a", "instanceTemplate.metadata.b=b"),
        ("openstack", "openstack.server app-1", "tags+=ours", "tags+=theirs"),
        ("vultr", "vultr.node-pool batch", "tag=ours", "nodeQuantity=3"),
        ("vultr", "vultr.instance vpn-1", "tags+=ours", "tags+=theirs"),
    ] {
        on_paused_time(async {
            let stage = Stage::of(cloud).await;
            let confirmed = stage.plan(&format!("update {target} --set {ours}")).await;
            let colleagues = stage.plan(&format!("update {target} --set {theirs}")).await;
            for proposal in [&colleagues, &confirmed] {
                assert_eq!(stage.carry_out(proposal.clone()).await.outcome, Outcome::Done, "{target} {ours}");
            }
            for proposal in [colleagues, confirmed] {
                assert!(!proposal.diff.is_empty());
                assert_eq!(proposal.afresh().await.unwrap().diff, [], "{target}: {ours} beside {theirs}");
            }
        });
    }
}

#[test]
fn a_colleagues_change_to_the_same_field_stops_the_job_and_shows_both_values() {
    on_paused_time(async {
        let stage = Stage::of("vultr").await;
        let confirmed = stage.plan("update vultr.node-pool batch --set nodeQuantity=3").await;
        stage.does("update vultr.node-pool batch --set nodeQuantity=5").await;
        let job = stage.carry_out(confirmed).await;
        assert!(job.outcome == Outcome::Failed && job.changed_nothing());
        assert_eq!(job.message, "nodeQuantity: someone changed it from 2 to 5 meanwhile; you asked for 3");
    });
}

#[test]
fn a_plan_that_has_become_graver_is_not_carried_out() {
    on_paused_time(async {
        let stage = Stage::of("scaleway").await;
        let confirmed = stage.plan("update scaleway.server batch-1 --set type=DEV1-M").await;
        stage.does("run start scaleway.server batch-1").await;
        let job = stage.carry_out(confirmed).await;
        assert!(job.changed_nothing() && job.message.contains("The server is down"), "{}", job.message);
    });
}

#[test]
fn a_name_is_not_resolved_while_an_account_or_a_zone_does_not_answer() {
    let (lab, staging) = (Lab::new(), Lab::with(&["--still", "--seed", "2"]));
    let secret = lab.file("staging.secret", staging.secret("k8s"));
    let endpoint = staging.address("k8s");
    lab.append_to_config(&format!(
        "[accounts.staging]\ncloud = 'vultr'\nendpoint = 'http://{endpoint}'\nsecret = {{ file = {secret:?} }}"
    ));
    let delete = format!("delete {POOL} batch --yes");
    lab.run(&delete).exits(2, "could be any of these");
    for effect in [reply(503, ""), reply(403, "{}"), reply(404, "<html>"), reply(200, "{}"), json!("revoke")] {
        staging.inject("k8s", json!([{"effect": effect}]));
        lab.run(&delete).exits(1, "account staging");
    }
    lab.inject("prod", json!([{"target": "nl-ams-2", "effect": "drop-before"}]));
    lab.run(&format!("run stop {SERVER} web-1 --yes")).exits(1, "nl-ams-2");
    assert_eq!([lab.writes("k8s"), lab.writes("prod")].concat(), [] as [Value; 0]);
    lab.run(&format!("{delete} --account k8s")).ok();
}

#[test]
fn keys_that_were_typed_ahead_confirm_nothing() {
    let lab = Lab::new();
    let console = lab.console(SERVER);
    console.sees("api-1").press("Dyyy\r\ry").sees("y apply").paste("y").escape_to("enter open");
    assert_eq!(lab.writes("prod"), [] as [Value; 0]);
}

#[test]
fn a_dialog_keeps_its_target_when_the_list_changes_under_it() {
    let lab = Lab::new();
    let console = lab.console(SERVER);
    console.sees("api-1").press("D").sees("y apply");
    lab.run(&format!("update {SERVER} api-1 --set name=zz --yes")).ok();
    lab.run(&format!("update {SERVER} web-1 --set name=api-1 --yes")).ok();
    console.apply().sees("done");
    let status = |name| lab.json(&format!("get {SERVER} {name}"))["status"].take();
    assert_eq!([status("zz"), status("api-1")], ["stopped", "running"]);
}

#[test]
fn read_only_stops_a_write_in_the_http_layer() {
    on_paused_time(async {
        let stage = Stage::of("vultr").await;
        let plan = stage.plan("delete vultr.node-pool batch").await.plan;
        let mut account = stage.on().account.clone();
        account.read_only = true;
        let (on, sent) = (Arc::new(stage.on().with(account)), stage.switch.requests());
        let refusal = on.api().unwrap().send(plan.steps[0].request().unwrap().clone()).await.err().unwrap();
        assert_eq!((refusal.cause, stage.switch.requests()), (Cause::ReadOnly, sent));
    });
}

#[test]
fn read_only_bars_a_users_command_unless_it_is_marked() {
    let lab = Lab::new();
    lab.append_to_config("[commands.write]\nkey = 'X'\nrun = ['/bin/sh', '-c', ': >written']");
    lab.append_to_config("[commands.look]\nkey = 'Y'\nrun = ['/bin/echo', 'looked at {name}']\nread_only = true");
    let console = lab.console(&format!("{SERVER} --read-only"));
    console.sees("api-1").press("X").sees("is read-only").escape_to("enter open");
    console.press("Y").sees("looked at api-1");
    assert!(!lab.home.path().join("written").exists());
}
