//! A job that is cut off strands nothing, and every change is on record.

use std::fs;
use std::process::{Child, Stdio};

use fleetdeck::fleet::Outcome;
use serde_json::{Value, json};

use super::{POOL, SERVER, in_shell, reply, signal, until};
use crate::support::{Console, Lab, Stage, on_paused_time};

/// Returns while web-1 is off for a change of type.
fn begin_retyping(lab: &Lab) -> Child {
    lab.inject("prod", json!([{"method": "PATCH", "effect": {"delay-ms": 2_000}}]));
    let mut command = lab.command(&format!("update {SERVER} web-1 --set type=PRO2-XS --yes --allow downtime"));
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    until(|| lab.writes("prod").iter().any(|write| write["method"] == "PATCH"));
    child
}

fn web_1(lab: &Lab) -> Value {
    let server = lab.json(&format!("get {SERVER} web-1"));
    json!([server["status"], server["type"]])
}

fn outcomes(lab: &Lab) -> Vec<String> {
    lab.json("jobs").as_array().unwrap().iter().map(|job| job["outcome"].as_str().unwrap().into()).collect()
}

#[test]
fn a_signal_on_the_command_line_leaves_no_machine_off() {
    for name in ["INT", "HUP", "TERM", "QUIT"] {
        let lab = Lab::new();
        let mut child = begin_retyping(&lab);
        signal(name, child.id());
        assert!(child.wait().unwrap().success(), "{name}");
        assert_eq!(web_1(&lab), json!(["running", "PRO2-XS"]));
    }
}

#[test]
fn ctrl_c_ends_a_wait_and_leaves_the_outcome_open() {
    let lab = Lab::with(&["--still", "--speed", "0.01"]);
    let mut command = lab.command(&format!("update {POOL} batch --set nodeQuantity=5 --yes"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    until(|| !lab.writes("k8s").is_empty());
    signal("INT", child.id());
    assert_eq!(child.wait().unwrap().code(), Some(4));
    assert_eq!(outcomes(&lab), ["cancelled"]);
}

#[test]
fn after_kill_9_the_rest_is_planned_from_the_live_state() {
    let lab = Lab::new();
    let mut child = begin_retyping(&lab);
    // Another process sees it run, and will not take it over.
    signal("STOP", child.id());
    let job = lab.json("jobs")[0]["id"].take();
    lab.run(&format!("jobs {job} --resume --yes")).exits(2, "this job is running");
    child.kill().and_then(|()| child.wait()).unwrap();

    assert_eq!((outcomes(&lab), web_1(&lab)), (vec!["interrupted".into()], json!(["stopped", "PRO2-XS"])));
    assert!(lab.run(&format!("jobs {job}")).ok().out.contains("not done  power on"));
    lab.run(&format!("jobs {job} --resume --yes")).ok();
    assert_eq!(web_1(&lab), json!(["running", "PRO2-XS"]));
}

/// Runs a write whose first request of this method and target is refused, and gives its job's id.
fn cut_at(lab: &Lab, method: &str, target: &str, write: &str) -> Value {
    lab.inject("prod", json!([{"method": method, "target": target, "times": 1, "effect": reply(400, "{}")}]));
    lab.run(&format!("{write} --yes -o json")).exits(1, "400").json()["job"].take()
}

#[test]
fn a_delete_resumes_with_what_was_ticked_though_its_server_is_gone() {
    let lab = Lab::new();
    let root = lab.get(SERVER, "web-1")["outputs"]["volumes"][0]["volumeId"].take();
    let delete = format!("delete {SERVER} web-1 --set deleteIps=192.0.2.3 --set rootVolume.deleteOnTermination=true");
    let job = cut_at(&lab, "DELETE", "/volumes/", &delete);
    lab.run(&format!("jobs {job} --resume --yes")).exits(2, "--allow destroy");

    let console = lab.console("-- jobs");
    console.sees("Delete server web-1").press("/web-1 server\rr").sees("Delete volume").sees("one part of the job");
    lab.run(&format!("jobs {job} --resume --yes --allow destroy")).exits(0, "Nothing is left");
    lab.run(&format!("get scaleway.volume {root}")).exits(1, "no volume");
    lab.run("get scaleway.ip 192.0.2.3").exits(1, "no IP");
}

#[test]
fn a_replacement_resumes_with_the_user_data_that_it_has_delivered() {
    let lab = Lab::new();
    let old = lab.id(SERVER, "web-1");
    let replace = format!("update {SERVER} web-1 --set image=debian_bookworm --set cloudInit=hello --allow destroy");
    let job = cut_at(&lab, "POST", &format!("{old}/action"), &replace);
    lab.run(&format!("jobs {job} --resume --yes --allow destroy")).ok();
    let (server, args) = (lab.get(SERVER, "web-1"), lab.args(SERVER, "web-1"));
    assert_ne!(server["id"], old);
    assert_eq!((&server["status"], &server["addresses"][0]), (&json!("running"), &json!("192.0.2.3")));
    assert_eq!((&args["image"], &args["userData"]["cloud-init"]), (&json!("debian_bookworm"), &json!("hello")));
}

#[test]
fn a_create_that_is_resumed_twice_is_made_once() {
    let lab = Lab::new();
    let job = cut_at(&lab, "POST", "/volumes", "create scaleway.volume --set name=once --set sizeInGb=10");
    for _ in 0..2 {
        lab.run(&format!("jobs {job} --resume --yes")).ok();
    }
    assert_eq!(lab.names("scaleway.volume --filter once"), ["once"]);
}

#[test]
fn a_create_whose_reply_never_comes_is_unknown_and_is_not_resumed() {
    let lab = Lab::new();
    let create = "create upcloud.server-group --set title=new";
    lab.planned(create);
    // It is planned twice; the reads after those are the looks for what it made.
    let looks = json!({"method": "GET", "skip": 2 * lab.requests("main").len(), "effect": "revoke"});
    lab.inject("main", json!([{"method": "POST", "effect": "drop-after"}, looks]));
    lab.run(&format!("{create} --yes")).exits(4, "unknown whether it happened");
    lab.inject("main", json!([]));
    lab.run(&format!("jobs {} --resume --yes", lab.json("jobs")[0]["id"])).exits(2, "it may have been created");
    assert_eq!(lab.writes("main").len(), 1);
}

#[test]
fn a_write_that_is_not_seen_is_not_done_unless_a_gateway_timed_out() {
    for (status, outcome) in [(503, Outcome::Failed), (504, Outcome::Unknown)] {
        on_paused_time(async {
            let stage = Stage::of("scaleway").await;
            stage.inject(json!([{"method": "POST", "effect": reply(status, "")}]));
            let job = stage.carry_out(stage.plan("create scaleway.ip").await).await;
            assert_eq!((job.outcome, stage.writes()), (outcome, 1));
        });
    }
}

#[test]
fn on_hang_up_the_console_finishes_the_resource_in_hand_and_starts_no_other() {
    let lab = Lab::new();
    lab.inject("prod", json!([{"method": "POST", "effect": {"delay-ms": 2_000}}]));
    let mut console = lab.console(SERVER);
    console.sees("api-2").press("/api-\r\x01D").apply();
    until(|| !lab.writes("prod").is_empty());
    signal("HUP", console.child.process_id().unwrap());
    assert_eq!(console.ends(), 0);
    assert_eq!(outcomes(&lab), ["cancelled", "done"]);
    assert_eq!(lab.names(&format!("{SERVER} --filter 'api- status=stopped'")), ["api-1"]);
}

#[test]
fn quitting_with_a_job_running_asks_and_a_key_cancels_it() {
    let lab = Lab::with(&["--still", "--speed", "0.01"]);
    let mut console = lab.console(SERVER);
    console.sees("api-1").press("D").apply().sees("step 2 of 2").press("q").sees("Quit with 1 job running");
    console.escape_to("cancel job").press("\x18").sees("cancelled").press("q");
    assert_eq!((console.ends(), outcomes(&lab)), (0, vec!["cancelled".into()]));
}

#[test]
fn processes_side_by_side_lose_no_record() {
    let lab = Lab::new();
    std::thread::scope(|scope| {
        for number in 0..6 {
            let lab = &lab;
            scope.spawn(move || lab.run(&format!("update {POOL} batch --set labels.key{number}=a --yes")).ok());
        }
    });
    assert_eq!(outcomes(&lab), ["done"; 6]);
    let listed = lab.run("jobs").ok().out;
    assert!((0..6).all(|number| listed.contains(&format!("labels.key{number}"))) && listed.contains("k8s"), "{listed}");
}

#[test]
fn the_history_drops_its_oldest_jobs_and_passes_over_a_later_format() {
    let lab = Lab::new();
    lab.run(&format!("update {POOL} batch --set tag=first --yes")).ok();
    let mut job = lab.json("jobs")[0].take();
    job["format"] = json!(2);
    let path = |number| format!(".local/state/fleetdeck/jobs/20200101-{number}.json");
    let old = Vec::from_iter((0..2_000).map(|number| lab.file(&path(number), job.to_string())));
    lab.run(&format!("update {POOL} batch --set tag=second --yes")).ok();
    assert_eq!(old.iter().position(|path| path.exists()), Some(2));
    assert_eq!(outcomes(&lab), ["done"; 2]);
}

#[test]
fn a_damaged_file_costs_only_itself() {
    let lab = Lab::new();
    lab.run(&format!("update {POOL} batch --set tag=first --yes")).ok();
    let console = lab.console(POOL);
    console.until("the cache", || lab.kept_files().iter().any(|path| path.to_string_lossy().contains("rows-")));
    drop(console);
    let damaged = lab.kept_files();
    lab.run(&format!("update {POOL} batch --set tag=second --yes")).ok();
    for damage in [&b""[..], b"{\"format\": 1, \"id\": \"", b"\xff\0\0", &[b'['; 100_000]] {
        damaged.iter().for_each(|path| fs::write(path, damage).unwrap());
        assert_eq!(outcomes(&lab), ["done"]);
        lab.console(POOL).sees("workers").press("J").sees("Edit node pool batch");
    }
}

#[test]
fn a_full_disk_stops_neither_a_job_nor_the_console_and_costs_no_other_record() {
    let lab = Lab::new();
    lab.run(&format!("update {POOL} batch --set tag=first --yes")).ok();
    // A limit on the size of files makes each write fail, as a full disk does.
    let with_no_room = |line: &str| in_shell("trap '' XFSZ; ulimit -f 0; exec \"$@\"", &lab.command(line));
    Lab::finish(&mut with_no_room(&format!("update {POOL} batch --set tag=second --yes")))
        .exits(0, "not in the history");
    assert_eq!((outcomes(&lab), lab.args(POOL, "batch")["tag"].take()), (vec!["done".into()], json!("second")));
    Console::start(&with_no_room(POOL), 80, 24).sees("workers").press("J").sees("Edit node pool batch");
}
