//! What is shown is true, and polling keeps within what the cloud allows.

use std::time::Duration;

use fleetdeck::clouds::kind_named;
use fleetdeck::fleet::{Outcome, Survey};
use fleetdeck::model::Cause;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{POOL, SERVER, reply};
use crate::support::{Lab, Stage, on_paused_time};

async fn pools(stage: &Stage) -> Survey {
    Survey::of_account(kind_named(POOL).unwrap(), stage.on(), None, None).await
}

fn throttled(seconds: u32) -> Value {
    json!({"reply": {"status": 429, "body": "{}", "retry_after": seconds}})
}

#[test]
fn a_failed_poll_keeps_its_rows_with_their_age_and_the_cause_and_recovers() {
    let lab = Lab::new();
    let console = lab.console(POOL);
    console.sees("workers");
    lab.inject("k8s", json!([{"effect": reply(503, "<html>")}]));
    console.press("\x12").sees(r"\ds old").sees("503").sees("workers");
    lab.inject("k8s", json!([]));
    console.no_longer_sees("503").sees("workers");
}

#[test]
fn a_missing_zone_or_account_is_named_and_costs_only_itself() {
    let lab = Lab::new();
    lab.inject("prod", json!([{"target": "nl-ams-1", "effect": "cut-body"}]));
    lab.inject("main", json!([{"effect": "revoke"}]));
    let ran = lab.run("list fleet").exits(3, "account prod, nl-ams-1").exits(3, "account main");
    assert!(ran.out.contains("legacy-1") && ran.out.contains("vpn-1") && !ran.out.contains("metrics-1"));
}

#[test]
fn a_page_that_is_cut_short_does_not_cost_a_long_list() {
    let lab = Lab::with(&["--still", "--servers", "450"]);
    lab.inject("prod", json!([{"target": "fr-par-1/servers?", "skip": 2, "times": 2, "effect": "cut-body"}]));
    assert_eq!(lab.names(SERVER).len(), 450);
}

#[test]
fn a_reply_that_is_no_list_is_never_shown_as_an_empty_one() {
    let lab = Lab::new();
    for kind in fleetdeck::clouds::clouds().iter().map(|cloud| cloud.kinds[0].info.name) {
        for effect in [reply(200, "<html>Sign in</html>"), reply(200, ""), reply(200, "[]"), reply(404, "<html>")] {
            for account in ["prod", "main", "ya", "private", "k8s"] {
                lab.inject(account, json!([{"method": "GET", "effect": effect}]));
            }
            assert_eq!(lab.run(&format!("list {kind}")).status, 3, "{kind} with {effect}");
        }
    }
}

#[test]
fn rights_that_cover_part_of_a_cloud_cost_only_the_rest() {
    let lab = Lab::new();
    let denied = |target| json!({"target": target, "effect": reply(403, "{}")});
    lab.inject("prod", ["/block/", "/vpc/", "/ipam/", "/account/", "/products/"].map(denied).into());
    assert_eq!(lab.names(SERVER).len(), 12);
    lab.run(&format!("run stop {SERVER} web-1 --yes")).ok();
    lab.run("list scaleway.private-network").exits(3, "403");
}

#[test]
fn a_retry_after_is_waited_out_and_a_long_one_silences_the_account() {
    on_paused_time(async {
        let (stage, start) = (Stage::of("vultr").await, Instant::now());
        stage.inject(json!([{"times": 1, "effect": throttled(20)}]));
        assert_eq!(pools(&stage).await.gaps, []);
        assert!(start.elapsed() >= Duration::from_secs(20));

        stage.inject(json!([{"times": 1, "effect": throttled(600)}]));
        assert_eq!(pools(&stage).await.gaps[0].fault.cause, Cause::Throttled);
        let sent = stage.switch.requests();
        tokio::time::advance(Duration::from_secs(500)).await;
        assert_eq!((pools(&stage).await.gaps.len(), stage.switch.requests()), (1, sent));
        tokio::time::advance(Duration::from_secs(100)).await;
        assert_eq!(pools(&stage).await.gaps, []);
    });
}

#[test]
fn reads_keep_to_the_budget_and_do_not_starve_a_job() {
    on_paused_time(async {
        let stage = Stage::of("vultr").await;
        let confirmed = stage.plan("update vultr.node-pool batch --set tag=urgent").await;
        let service = fleetdeck::model::Service::new(stage.on().account.endpoint.as_deref().unwrap());
        let (service, api, start) = (&service, stage.on().api().unwrap(), Instant::now());
        let poll = |number: u32| async move {
            while api.send(service.get(&["v2", "instances"]).query("per_page", 100 + number)).await.is_ok() {}
        };
        tokio::select! {
            job = stage.carry_out(confirmed) => assert_eq!(job.outcome, Outcome::Done),
            _ = futures_util::future::join_all((0..40).map(poll)) => panic!("the reads failed"),
        }
        let sent = stage.switch.requests()["total"].as_f64().unwrap();
        assert!(sent > 40.0 && sent < 16.0 * (start.elapsed().as_secs_f64() + 1.0), "{sent} in {:?}", start.elapsed());
    });
}

#[test]
fn a_write_in_the_middle_of_a_plan_waits_out_a_long_pause() {
    on_paused_time(async {
        let stage = Stage::of("scaleway").await;
        stage.inject(json!([{"method": "PATCH", "times": 1, "effect": throttled(120)}]));
        stage.does("update scaleway.server web-1 --set type=PRO2-XS").await;
    });
}
