//! OpenStack's attachments, servers and volumes, through the command line.

use fleetdeck::clouds::{Connection, cloud_named, kind_named};
use fleetdeck::settings::{Account, SecretSource};
use serde_json::{Value, json};

use crate::support::{Lab, Ran};

const ACCOUNT: &str = "private";
const ATTACHMENT: &str = "openstack.volume-attachment";
const SERVER: &str = "openstack.server";
const VOLUME: &str = "openstack.volume";

fn attaching(server: &str, volume: &str, more: &str) -> String {
    format!("create {ATTACHMENT} --set instanceId={server} --set volumeId={volume} {more}")
}

fn attach(lab: &Lab, server: &str, volume: &str, more: &str) -> Ran {
    lab.run(&(attaching(server, volume, more) + " --yes"))
}

/// A colleague's request about a server.
fn post(lab: &Lab, server: &str, part: &str, body: Value) {
    lab.call(ACCOUNT, "POST", &format!("/RegionOne/compute/v2.1/servers/{}/{part}", lab.id(SERVER, server)), &body);
}

fn older(release: Value) -> Lab {
    let lab = Lab::new();
    lab.call(ACCOUNT, "PUT", "/_sim/release", &release);
    lab
}

fn targets(lab: &Lab) -> Vec<String> {
    lab.requests(ACCOUNT).iter().map(|seen| seen["target"].as_str().unwrap().into()).collect()
}

#[test]
fn attachments_are_a_join_of_two_lists_in_each_region() {
    let lab = Lab::new();
    let rows = lab.json(&format!("list {ATTACHMENT}"));
    assert_eq!(targets(&lab).len(), 1 + 2 * 2, "{:?}", targets(&lab));
    let line =
        |row: &Value| ["name", "server", "device", "status", "region"].map(|key| row[key].as_str().unwrap()).join(" ");
    assert_eq!(
        Vec::from_iter(rows.as_array().unwrap().iter().map(line)),
        [
            "data-1 db-1 /dev/vdb in-use RegionOne",
            "data-2 db-2 /dev/vdb in-use RegionOne",
            "db-1-root db-1 /dev/vda in-use RegionOne",
            "dr-data dr-1 /dev/vdb in-use RegionTwo",
            "wal-1 db-1 /dev/vdc in-use RegionOne",
        ]
    );
    let (server, volume) = (lab.id(SERVER, "db-1"), lab.id(VOLUME, "wal-1"));
    let wal = lab.get(ATTACHMENT, "db-1/wal-1");
    assert_eq!(wal["id"], format!("{server}/{volume}"));
    assert_eq!(
        lab.args(ATTACHMENT, wal["importId"].as_str().unwrap()),
        json!({
            "instanceId": server, "volumeId": volume, "device": "/dev/vdc", "tag": "wal", "multiattach": false,
            "region": "RegionOne",
        })
    );
}

#[test]
fn zones_narrow_the_regions_and_an_unknown_one_is_named() {
    let lab = Lab::new();
    lab.configure(ACCOUNT, "zones = ['RegionTwo', 'Atlantis']");
    for (kind, name) in [(SERVER, "dr-1"), (VOLUME, "dr-data")] {
        let rows = lab.run(&format!("list {kind} -o json")).exits(3, "Atlantis").json();
        assert_eq!((rows.as_array().unwrap().len(), &rows[0]["name"]), (1, &json!(name)));
    }
}

#[test]
fn the_examples_round_trip() {
    let lab = Lab::new();
    for name in ["basic", "tagged", "multiattach-first", "multiattach-second"] {
        lab.round_trip(ATTACHMENT, name);
    }
    for name in ["basic", "multiattach"] {
        lab.round_trip(VOLUME, name);
    }
}

#[test]
fn an_attach_sends_only_what_is_set_and_waits_for_the_volume() {
    let lab = Lab::new();
    let volume = lab.id(VOLUME, "scratch-1");
    let body = |more| lab.planned(&attaching("app-1", "scratch-1", more))[0]["body"]["volumeAttachment"].take();
    assert_eq!(body("--set multiattach=true"), json!({"volumeId": volume}));
    assert_eq!(
        body("--set tag=a --set device=/dev/vdx"),
        json!({"volumeId": volume, "tag": "a", "device": "/dev/vdx"})
    );
    attach(&lab, "app-1", "scratch-1", "").ok();
    assert_eq!(lab.get(VOLUME, "scratch-1")["status"], "in-use");
}

#[test]
fn what_the_cloud_would_refuse_is_refused_before_any_write() {
    let lab = Lab::new();
    post(&lab, "app-2", "action", json!({"lock": null}));
    for (server, volume, more, cause) in [
        ("app-1", "data-1", "", "is not a multiattach volume"),
        ("db-1", "data-1", "", "volumeId: data-1 is already attached to db-1"),
        ("app-1", "restore-1", "", "while its status is error"),
        ("dr-1", "scratch-1", "", "volumeId: RegionTwo, the server's region, has no such volume"),
        ("app-2", "scratch-1", "", "instanceId: server app-2 is locked"),
        ("app-1", "scrach-1", "", "did you mean scratch-1?"),
        ("app-1", "scratch-1", "--set tag=a/b", "tag: must be free of , and /"),
        ("app-1", "scratch-1", "--set device=vdb", "device: must be a path such as /dev/vdc"),
        ("app-1", "scratch-1", "--set region=Atlantis", "region: must be one of RegionOne, RegionTwo"),
    ] {
        attach(&lab, server, volume, more).exits(2, cause);
    }
    lab.run(&format!("delete {ATTACHMENT} db-1-root --yes")).exits(2, "boot volume of db-1");
    lab.run(&format!("update {ATTACHMENT} db-1-root --set tag=a --yes --allow destroy")).exits(2, "boot volume");
    lab.run(&format!("run stop {SERVER} app-2 --yes")).exits(2, "is locked");
    lab.run(&format!("delete {SERVER} app-2 --yes")).exits(2, "is locked");
    lab.run(&format!("update {SERVER} app-1 --set tags+=a/b --yes")).exits(2, "must be free of , and /");
    lab.run(&format!("delete {VOLUME} data-1 --yes")).exits(2, "detach it first");
    lab.run(&format!("update {VOLUME} data-1 --set size=1 --yes")).exits(2, "size: a volume cannot shrink");
    lab.run(&format!("create {VOLUME} --set size=1 --set volumeType=standrd --yes")).exits(2, "did you mean standard?");
    assert_eq!(lab.writes(ACCOUNT).len(), 1, "only the lock");
}

#[test]
fn an_attach_or_a_detach_that_fails_after_acceptance_fails_the_job() {
    let lab = Lab::new();
    attach(&lab, "legacy-1", "scratch-1", "").exits(1, "accepted the attach, which then failed");
    attach(&lab, "legacy-1", "scratch-2", "--set vendorOptions.ignoreVolumeConfirmation=true").exits(0, "unnoticed");
    post(&lab, "db-2", "metadata", json!({"metadata": {"sim_fail": "detach"}}));
    lab.run(&format!("delete {ATTACHMENT} data-2 --yes")).exits(1, "accepted the detach, which then failed");
    assert_eq!(lab.get(ATTACHMENT, "data-2")["status"], "in-use");
}

#[test]
fn a_shared_volume_takes_its_servers_one_at_a_time() {
    let lab = &Lab::with(&["--still", "--speed", "10"]);
    // Each process finds the volume idle before any of their attaches arrives.
    lab.inject(ACCOUNT, json!([{"method": "POST", "target": "attachments", "times": 3, "effect": {"delay-ms": 500}}]));
    std::thread::scope(|scope| {
        for server in ["app-1", "app-2", "db-2"] {
            scope.spawn(move || attach(lab, server, "shared-1", "--set multiattach=true").ok());
        }
    });
    assert_eq!(lab.get(VOLUME, "shared-1")["servers"], 3);
    attach(lab, "db-1", "shared-1", "").exits(2, "multiattach: must be on");
    lab.run(&format!("delete {ATTACHMENT} shared-1 --yes")).exits(2, "could be any of these");
    lab.run(&format!("delete {ATTACHMENT} app-1/shared-1 --yes --no-wait")).ok();
    lab.run(&format!("delete {ATTACHMENT} app-2/shared-1 --yes")).ok();
    assert_eq!(lab.get(VOLUME, "shared-1")["servers"], 1);
}

#[test]
fn an_edit_is_a_detach_and_an_attach_and_needs_leave_to_destroy() {
    let lab = Lab::new();
    let edit = format!("update {ATTACHMENT} wal-1 --set tag=journal");
    assert_eq!(Vec::from_iter(lab.planned(&edit).iter().map(|request| &request["method"])), ["DELETE", "POST"]);
    assert!(lab.consequences(&edit).contains("db-1 loses the disk wal-1"));
    lab.run(&format!("{edit} --yes")).exits(2, "--allow destroy");
    assert_eq!(lab.planned(&format!("update {ATTACHMENT} wal-1 --set multiattach=true")).len(), 0);
}

#[test]
fn a_move_that_fails_gives_the_disk_back() {
    let lab = Lab::new();
    let before = lab.args(ATTACHMENT, "wal-1");
    let edit = format!("update {ATTACHMENT} wal-1 --set instanceId=legacy-1 --yes --allow destroy");
    lab.run(&edit).exits(1, "recover: attach wal-1 to db-1");
    assert_eq!(lab.args(ATTACHMENT, "wal-1"), before);
}

#[test]
fn a_device_that_kvm_ignored_plans_no_detach() {
    let lab = Lab::new();
    attach(&lab, "app-1", "scratch-1", "--set device=/dev/vdx").ok();
    assert_eq!(lab.args(ATTACHMENT, "scratch-1")["device"], "/dev/vdb");
    let again = format!("update {ATTACHMENT} scratch-1 --set device=/dev/vdx");
    assert_eq!(lab.planned(&again).len(), 0);
    assert!(lab.run(&format!("{again} --yes")).ok().out.contains("KVM ignores a requested device"));
}

#[test]
fn an_old_cloud_is_listed_and_refuses_newer_fields_by_name() {
    let lab = older(json!({"nova": 42, "cinder": 27}));
    assert_eq!(lab.names(ATTACHMENT).len(), 5);
    let discoveries = targets(&lab).into_iter().filter(|target| target == "/RegionOne/compute");
    assert_eq!(discoveries.count(), 1);
    attach(&lab, "app-1", "scratch-1", "--set tag=a").exits(2, "tag: needs microversion 2.49").exits(2, "has 2.42");
    attach(&lab, "app-1", "shared-1", "").exits(2, "multiattach: needs microversion 2.60");
    lab.run(&format!("update {VOLUME} data-1 --set size=600 --yes")).exits(2, "size: needs microversion 3.42");
    attach(&lab, "app-1", "scratch-1", "").ok();
}

#[test]
fn a_tag_that_cannot_be_read_back_plans_no_detach() {
    older(json!({"nova": 60, "cinder": 50})).round_trip(ATTACHMENT, "tagged");
}

#[test]
fn attachments_work_without_cinder() {
    let lab = Lab::new();
    let volume = lab.id(VOLUME, "scratch-1");
    lab.call(ACCOUNT, "PUT", "/_sim/release", &json!({"nova": 93}));
    attach(&lab, "app-1", "scratch-1", "").exits(2, "volumeId: must be an id");
    attach(&lab, "app-1", &volume, "").exits(0, "no Cinder");
    assert!(lab.names(ATTACHMENT).contains(&volume));
    let data = lab.json(&format!("list {ATTACHMENT} --filter server=db-2"))[0]["id"].take();
    lab.run(&format!("delete {ATTACHMENT} {data} --yes")).ok();
    assert_eq!(lab.names(ATTACHMENT).len(), 5);
}

#[test]
fn a_cinder_that_fails_costs_the_names_and_stops_a_write_by_name() {
    let lab = Lab::new();
    lab.inject(ACCOUNT, json!([{"target": "/RegionTwo/volume/", "effect": {"reply": {"status": 403, "body": "{}"}}}]));
    let rows = lab.run(&format!("list {ATTACHMENT} -o json")).exits(0, "the volumes' names").json();
    assert_eq!(rows.as_array().unwrap().len(), 5);
    lab.run(&format!("delete {ATTACHMENT} data-2 --yes")).exits(1, "nothing was written");
}

#[test]
fn power_actions_reach_their_state_and_repeat_as_nothing() {
    let lab = Lab::new();
    let run = |action: &str| lab.run(&format!("run {action} {SERVER} app-1 --yes"));
    for (action, status) in [("stop", "SHUTOFF"), ("start", "ACTIVE"), ("reboot", "ACTIVE"), ("hard-reboot", "ACTIVE")]
    {
        run(action).ok();
        let server = lab.get(SERVER, "app-1");
        assert_eq!((&server["status"], &server["task"]), (&json!(status), &Value::Null));
    }
    assert!(run("start").ok().out.contains("nothing to do"));
    run("stop").ok();
    run("reboot").exits(2, "server app-1 is SHUTOFF, and must be ACTIVE");
}

#[test]
fn deleting_a_server_says_which_volumes_go_with_it() {
    let lab = Lab::new();
    let said = lab.consequences(&format!("delete {SERVER} db-1"));
    assert!(said.contains("db-1-root is deleted with it") && said.contains("wal-1 is detached, and stays"), "{said}");
    lab.run(&format!("delete {SERVER} db-1 --yes")).ok();
    assert_eq!(lab.names(ATTACHMENT), ["data-2", "dr-data"]);
}

#[test]
fn the_console_log_is_a_read() {
    let log = Lab::new().run(&format!("run console-log {SERVER} app-1 --read-only")).ok().out;
    assert!(log.contains("app-1"), "{log}");
}

#[test]
fn volumes_in_error_or_unattached_need_attention() {
    let lab = Lab::new();
    let names = lab.names(&format!("attention --account {ACCOUNT}"));
    assert_eq!(names, ["restore-1", "scratch-1", "scratch-2", "shared-1"]);
    assert!(lab.get(VOLUME, "restore-1")["outputs"]["error"].is_string());
}

#[test]
fn a_write_whose_reply_is_lost_is_found_and_not_sent_again() {
    let lab = Lab::new();
    for (method, target, line) in [
        ("POST", "os-volume_attachments", attaching("app-1", "scratch-1", "")),
        ("DELETE", "os-volume_attachments", format!("delete {ATTACHMENT} scratch-1")),
        ("POST", "/action", format!("run reboot {SERVER} app-1")),
        ("POST", "/volumes", format!("create {VOLUME} --set name=scratch-2 --set size=20")),
        ("POST", "/action", format!("update {VOLUME} data-1 --set size=501")),
        ("DELETE", "/volumes", format!("delete {VOLUME} scratch-1")),
        ("DELETE", "/servers", format!("delete {SERVER} app-2")),
    ] {
        let sent = || lab.writes(ACCOUNT).iter().filter(|seen| seen["method"] == method).count();
        lab.inject(ACCOUNT, json!([{"method": method, "target": target, "times": 1, "effect": "drop-after"}]));
        let before = sent();
        lab.run(&format!("{line} --yes")).ok();
        assert_eq!(sent(), before + 1, "{line}");
    }
}

#[tokio::test]
async fn a_long_list_of_servers_is_polled_for_what_changed() {
    let lab = Lab::new();
    let account = Account {
        auth_url: Some(format!("http://{}/identity/", lab.address(ACCOUNT))),
        username: Some("ops".into()),
        project: Some("db".into()),
        secret: Some(SecretSource::File(lab.file("secret", lab.secret(ACCOUNT)))),
        ..Account::default()
    };
    let (kind, on) = (kind_named(SERVER).unwrap(), Connection::new(cloud_named("openstack").unwrap(), account));
    let mut listing = kind.listing(&on, "RegionOne");
    kind.poll(&on, &mut listing).await.unwrap();
    assert_eq!(listing.mark, None, "a short list is read whole");

    listing.mark = Some(format!("{:.0}", jiff::Timestamp::now()));
    lab.run(&format!("run stop {SERVER} app-1 --yes")).ok();
    lab.run(&format!("delete {SERVER} app-2 --yes")).ok();
    for _ in 0..2 {
        kind.poll(&on, &mut listing).await.unwrap();
        assert!(targets(&lab).last().unwrap().contains("changes-since="));
        let rows = Vec::from_iter(listing.rows().iter().map(|row| format!("{} {}", row.name, row.status)));
        assert_eq!(rows, ["app-1 SHUTOFF", "db-1 ACTIVE", "db-2 ACTIVE", "legacy-1 ACTIVE"]);
    }
}

/// Applies seeded patches, each of some of the fields that `values` gives.
fn edits_read_back(lab: &Lab, kind: &str, target: &str, mut values: impl FnMut(&mut fastrand::Rng) -> Value) {
    let (mut random, mut id) = (fastrand::Rng::with_seed(7), lab.id(kind, target));
    for _ in 0..8 {
        let mut patch = values(&mut random);
        patch.as_object_mut().unwrap().retain(|_, _| random.u8(..3) > 0);
        id = lab.edit_reads_back(kind, &id, &patch);
    }
}

fn word(random: &mut fastrand::Rng) -> &'static str {
    random.choice(["logs", "2024", "no", "größe", "a b", "x&y=z?", "{id}"]).unwrap()
}

#[test]
fn any_edit_of_an_attachment_reads_back() {
    let lab = Lab::new();
    attach(&lab, "app-1", "scratch-1", "").ok();
    let servers = ["app-1", "app-2"].map(|name| lab.id(SERVER, name));
    let volumes = ["scratch-1", "scratch-2", "shared-1"].map(|name| lab.id(VOLUME, name));
    edits_read_back(&lab, ATTACHMENT, "scratch-1", |random| {
        let tag = random.bool().then(|| word(random));
        json!({"instanceId": random.choice(&servers), "volumeId": random.choice(&volumes), "tag": tag})
    });
}

#[test]
fn any_edit_of_a_server_reads_back() {
    edits_read_back(&Lab::new(), SERVER, "dr-1", |random| {
        let tags = Vec::from_iter((0..random.u8(..4)).map(|_| word(random)));
        json!({"name": word(random), "tags": tags})
    });
}

#[test]
fn any_edit_of_a_volume_reads_back() {
    let mut size = 500;
    edits_read_back(&Lab::new(), VOLUME, "data-1", |random| {
        size += random.u32(..3);
        let [name, description] = [(); 2].map(|()| random.bool().then(|| word(random)));
        json!({"name": name, "description": description, "size": size})
    });
}
