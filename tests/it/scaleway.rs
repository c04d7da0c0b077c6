//! Scaleway's kinds, through the command line.

use std::path::Path;

use fleetdeck::clouds::{Connection, cloud_named, kind_named, kinds};
use fleetdeck::settings::{Account, SecretSource};
use serde_json::{Value, json};

use crate::support::{Lab, reply};

const SERVER: &str = "scaleway.server";
const CREATE: &str = "create scaleway.server --set name=new --set type=DEV1-S --set image=ubuntu_jammy";
const SERVERS: &str = "/instance/v1/zones/fr-par-1/servers";

fn lab() -> Lab {
    Lab::with(&["--still", "--speed", "200"])
}

fn get(lab: &Lab, kind: &str, target: &str) -> Value {
    lab.json(&format!("get scaleway.{kind} '{target}'"))
}

fn id_of(lab: &Lab, kind: &str, target: &str) -> String {
    get(lab, kind, target)["id"].as_str().unwrap().into()
}

fn exists(lab: &Lab, kind: &str, id: &Value) -> bool {
    lab.json(&format!("list scaleway.{kind}")).as_array().unwrap().iter().any(|row| row["id"] == *id)
}

fn root_of(lab: &Lab, server: &str) -> Value {
    get(lab, "server", server)["outputs"]["volumes"][0]["volumeId"].take()
}

/// What the writes so far did: an action's name, or else the method and the last part of the path that is no id.
fn writes(lab: &Lab) -> Vec<String> {
    let brief = |write: &Value| {
        let body: Value = serde_json::from_str(write["body"].as_str().unwrap()).unwrap_or_default();
        let noun = write["target"].as_str().unwrap().rsplit('/').find(|part| part.len() != 36).unwrap();
        body["action"].as_str().map_or_else(|| format!("{} {noun}", write["method"].as_str().unwrap()), Into::into)
    };
    lab.writes("prod").iter().map(brief).collect()
}

/// The texts of a dry run's consequences of one severity.
fn consequences(lab: &Lab, line: &str, severity: &str) -> String {
    let plan = lab.json(&format!("{line} --dry-run"));
    let chosen = plan["consequences"].as_array().unwrap().iter().filter(|said| said["severity"] == severity);
    chosen.map(|said| said["text"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

#[test]
fn every_example_round_trips() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/examples");
    let mut tried = 0;
    for kind in kinds().filter(|kind| kind.info.name.starts_with("scaleway.") && kind.info.creates) {
        for file in examples.join(kind.info.name).read_dir().unwrap() {
            lab().round_trip(kind.info.name, file.unwrap().path().file_stem().unwrap().to_str().unwrap());
            tried += 1;
        }
    }
    assert!(tried >= 16);
}

#[test]
fn servers_list_with_prices_private_addresses_and_findings() {
    let lab = lab();
    let rows = lab.json("list scaleway.server");
    let row = |name: &str| rows.as_array().unwrap().iter().find(|row| row["name"] == name).unwrap();
    assert_eq!(row("web-1")["addresses"], json!(["192.0.2.3", "2001:db8:100:2::1", "10.10.0.3", "2001:db8:100:1::3"]));
    assert_eq!([&row("web-1")["cost"]["amount"], &row("batch-1")["cost"]["amount"]], [40.95, 0.0]);
    for (name, rule) in [("standby-1", "standby"), ("metrics-1", "maintenance"), ("legacy-1", "end-of-service")] {
        assert_eq!(row(name)["findings"][0]["rule"], rule);
    }
    let asked = lab.requests("prod");
    assert_eq!(asked.iter().filter(|seen| seen["target"].as_str().unwrap().contains("pl-waw-1")).count(), 1);
    let attention = lab.names("attention");
    assert!(["old-uploads", "192.0.2.6"].iter().all(|idle| attention.contains(&idle.to_string())));
}

#[test]
fn a_side_list_that_fails_costs_only_what_it_tells() {
    let lab = lab();
    let denied = reply(403, json!({"type": "permissions_denied", "message": "insufficient permissions"}));
    lab.inject(
        "prod",
        ["/products/", "/ipam/", "/block/"].map(|target| json!({"target": target, "effect": denied})).into(),
    );
    let web = lab.json("list scaleway.server --filter web-1")[0].take();
    assert_eq!((&web["cost"], web["addresses"].as_array().unwrap().len()), (&Value::Null, 2));
    let volumes = lab.run("list scaleway.volume -o json").exits(0, "Block API are left out").json();
    assert_eq!(volumes.as_array().unwrap().len(), 2);
    lab.run("run stop scaleway.server web-1 --yes").ok();
    lab.inject("prod", json!([{"target": "/block/v1/zones/fr-par-1", "effect": reply(400, json!({}))}]));
    lab.run("list scaleway.volume").exits(3, "fr-par-1");
}

#[test]
fn a_target_is_a_name_an_id_or_an_import_id() {
    let lab = lab();
    let id = id_of(&lab, "server", "bastion-1");
    assert_eq!(get(&lab, "server", &id)["name"], "bastion-1");
    assert_eq!(get(&lab, "server", &format!("nl-ams-1/{id}"))["name"], "bastion-1");
    lab.run(&format!("get scaleway.server fr-par-1/{id}")).exits(1, "");
}

#[tokio::test]
async fn a_zone_of_many_pages_is_polled_for_its_changes() {
    let lab = Lab::with(&["--still", "--speed", "200", "--servers", "450"]);
    let account = Account {
        endpoint: Some(format!("http://{}", lab.address("prod"))),
        secret: Some(SecretSource::File(lab.home.path().join("sim/prod.secret"))),
        ..Account::default()
    };
    let (kind, on) = (kind_named(SERVER).unwrap(), Connection::new(cloud_named("scaleway").unwrap(), account));
    let mut listing = kind.listing(&on, "fr-par-1");
    let mut poll = async || {
        let before = lab.requests("prod").len();
        assert_eq!(kind.poll(&on, &mut listing).await.unwrap(), None);
        (listing.rows(), lab.requests("prod").len() - before)
    };
    let (rows, _) = poll().await;
    assert_eq!(rows.len(), 450);
    assert!(rows.iter().all(|row| row.cost.is_some()));
    assert_eq!(poll().await.1, 1);

    for row in &rows[..7] {
        lab.call("prod", "PATCH", &format!("{SERVERS}/{}", row.id), &json!({"tags": ["moved"]}));
    }
    let (now, requests) = poll().await;
    assert_eq!((now.iter().filter(|row| row.label_texts().eq(["moved"])).count(), requests), (7, 2));

    lab.run(&format!("delete scaleway.server {} --yes", rows[300].id)).ok();
    let (now, _) = poll().await;
    assert!(now.len() == 449 && now.iter().all(|row| row.id != rows[300].id));
}

#[test]
fn create_runs_the_whole_sequence() {
    let lab = lab();
    let all = "--set rootVolume.name=system --set rootVolume.sizeInGb=20 --set additionalVolumeIds=old-uploads \
        --set ipId=192.0.2.6 --set enableIpv6=true --set securityGroupId=web --set placementGroupId=api-spread \
        --set privateNetworks=pnId=backend --set cloudInit=hello --set state=standby --set routedIpEnabled=true";
    lab.run(&format!("{CREATE} {all} --yes")).ok();
    let steps = [
        "POST servers",
        "PATCH volumes",
        "PATCH cloud-init",
        "POST ips",
        "POST private_nics",
        "poweron",
        "stop_in_place",
    ];
    assert_eq!(writes(&lab), steps);
    let (server, args) = (get(&lab, "server", "new"), lab.args(SERVER, "new"));
    assert_eq!([&server["status"], &server["outputs"]["publicIp"]], ["stopped in place", "192.0.2.6"]);
    assert_eq!([&server["outputs"]["ipv6PrefixLength"], &args["rootVolume"]["sizeInGb"]], [64, 20]);
    assert_eq!([&args["userData"]["cloud-init"], &args["rootVolume"]["name"]], ["hello", "system"]);
    assert_eq!(server["outputs"]["placementGroupPolicyRespected"], true);
    assert!(!server.to_string().contains("hello"));
}

#[test]
fn a_new_server_gets_the_image_that_fits_and_no_public_address() {
    let lab = lab();
    lab.run("create scaleway.server --set type=coparm1-2c-8g --set image=ubuntu-jammy --yes").ok();
    let server = get(&lab, "server", "srv-1");
    assert_eq!((&server["status"], &server["addresses"]), (&json!("running"), &json!([])));
    let raw = lab.call("prod", "GET", &format!("{SERVERS}/{}", server["id"].as_str().unwrap()), &Value::Null);
    assert_eq!(raw["server"]["image"]["arch"], "arm64");
    let image = raw["server"]["image"]["id"].as_str().unwrap();
    assert_eq!(lab.planned(&format!("update scaleway.server srv-1 --set image={image}")), [] as [Value; 0]);
    lab.run(&format!("{CREATE} --set image={image} --yes")).exits(2, "the system is for arm64");

    lab.run(&format!("{CREATE} --set zone=nl-ams-1 --set image=bastion-base --yes")).ok();
    assert_eq!(lab.args(SERVER, "new")["rootVolume"]["volumeType"], "l_ssd");
}

#[test]
fn what_is_known_to_be_refused_is_caught_before_any_write() {
    let lab = lab();
    let creates = [
        ("type=DEV1-Z", "type: fr-par-1 has no type DEV1-Z; did you mean DEV1-"),
        ("image=ubuntu_jamy", "did you mean ubuntu_jammy?"),
        ("image=null", "image: is required"),
        ("rootVolume.volumeId=old-uploads", "cannot be set together with rootVolume.volumeId"),
        ("rootVolume={volumeType: l_ssd, sizeInGb: 30}", "DEV1-S takes 0 GB to 20 GB of local volumes"),
        ("rootVolume.sizeInGb=5", "must be at least 10"),
        ("bootscriptId=x", "use an image, and cloudInit"),
        ("bootType=bootscript", "use an image, and cloudInit"),
        ("routedIpEnabled=false", "routedIpEnabled: Scaleway no longer offers"),
        ("publicIps=address=192.0.2.6", "is an output only"),
        ("ipId=192.0.2.3", "is attached to server"),
        ("additionalVolumeIds=db-1-data", "is attached to server"),
        ("zone=fr-par-9", "zone: fr-par-9 is not among the account's"),
        ("projectId=nowhere", "no project is called nowhere"),
    ];
    for (set, words) in creates {
        lab.run(&format!("{CREATE} --set '{set}' --yes")).exits(2, words);
    }
    lab.run(&format!("{CREATE} --set ipId=192.0.2.6 --set ipIds=192.0.2.6 --yes")).exits(2, "together with ipIds");
    let updates = [
        ("api-1", "type=PRO2-S", "while the server is in placement group api-spread"),
        ("web-1", "type=COPARM1-2C-8G", "is arm64"),
        ("legacy-1", "type=PRO2-XS", "PRO2-XS takes no local volumes"),
        ("db-1", "type=PRO2-XS", "protected"),
        ("web-1", "zone=fr-par-2", "cannot change after creation"),
        ("web-1", "securityGroupId=null", "always in a security group"),
        ("web-1", "userData.a/b=c", "cannot be a key"),
    ];
    for (server, set, words) in updates {
        lab.run(&format!("update scaleway.server {server} --set {set} --yes --allow destroy,downtime")).exits(2, words);
    }
    let others = [
        ("delete scaleway.server db-1", "protected"),
        ("run reboot scaleway.server batch-1", "start it instead"),
        ("delete scaleway.server web-1 --set deleteVolumes=old-uploads", "the server has no old-uploads"),
        ("delete scaleway.volume db-1-data", "detach it first"),
        ("update scaleway.volume db-1-data --set sizeInGb=100", "can only grow, from 200"),
        ("update scaleway.volume db-1-data --set iops=7000", "5000 or 15000"),
        ("create scaleway.volume --set name=x", "sizeInGb: is required"),
        ("create scaleway.volume --set name=x --set type=l_ssd --set fromSnapshotId=db-1-weekly", "must be sbs_volume"),
        ("delete scaleway.security-group web", "in use by 3 servers"),
        ("update scaleway.security-group web --set inboundRules+=action=accept,portRange=9-1", "two ports in order"),
        ("update scaleway.security-group web --set inboundRules+=action=accept,ipRange=office", "must be a range"),
        ("delete scaleway.placement-group api-spread", "in use by 2 servers"),
        ("delete scaleway.private-network backend", "in use by 6 servers"),
        ("create scaleway.private-network --set name=x --set ipv4Subnet=10.0.0.1/22", "must be a range"),
    ];
    for (line, words) in others {
        lab.run(&format!("{line} --yes")).exits(2, words);
    }
    assert_eq!(writes(&lab), [] as [&str; 0]);
}

#[test]
fn with_no_project_lists_cover_all_and_a_create_needs_one() {
    let lab = lab();
    let project = lab.args(SERVER, "web-1")["projectId"].as_str().unwrap().to_owned();
    assert!(!lab.names(SERVER).contains(&"staging-1".into()));
    assert_ne!(lab.planned(&format!("{CREATE} --set projectId=staging"))[0]["body"]["project"], project);
    let config = std::fs::read_to_string(lab.config()).unwrap();
    std::fs::write(lab.config(), config.replace(&format!("project = \"{project}\""), "")).unwrap();
    assert!(lab.names(SERVER).contains(&"staging-1".into()));
    lab.run(&format!("{CREATE} --yes")).exits(2, "projectId: is required");
    lab.run(&format!("{CREATE} --set projectId={project} --yes")).ok();
}

#[test]
fn a_type_change_brings_the_server_back_to_its_earlier_state() {
    let lab = lab();
    lab.run("update scaleway.server web-1 --set type=PRO2-XS --yes").exits(2, "--allow downtime");
    let cost = lab.json("update scaleway.server web-1 --set type=PRO2-XS --dry-run")["cost"].take();
    assert_eq!([&cost["before"]["amount"], &cost["after"]["amount"]], [40.95, 81.91]);
    for (name, status) in [("web-1", "running"), ("standby-1", "stopped in place"), ("batch-1", "stopped")] {
        lab.run(&format!("update scaleway.server {name} --set type=PRO2-XS --yes --allow downtime")).ok();
        let server = get(&lab, "server", name);
        assert_eq!([&server["type"], &server["status"]], ["PRO2-XS", status]);
    }
    let patch = "PATCH servers";
    assert_eq!(writes(&lab), ["poweroff", patch, "poweron", "poweroff", patch, "poweron", "stop_in_place", patch]);
}

#[test]
fn a_refused_type_change_brings_it_back_too() {
    let lab = lab();
    let cores = json!({"resource": "cores", "quota": 8, "current": 8});
    let full = json!({"type": "quotas_exceeded", "message": "quota exceeded", "details": [cores]});
    lab.inject("prod", json!([{"method": "PATCH", "effect": reply(403, full)}]));
    for (name, kind, status) in [("web-1", "PRO2-XXS", "running"), ("standby-1", "DEV1-L", "stopped in place")] {
        lab.run(&format!("update scaleway.server {name} --set type=PRO2-XS --yes --allow downtime"))
            .exits(1, "cores is at 8 of 8");
        let server = get(&lab, "server", name);
        assert_eq!([&server["type"], &server["status"]], [kind, status]);
    }
}

#[test]
fn only_a_local_volume_stops_the_server() {
    let lab = lab();
    let block = "update scaleway.server ci-runner-1 --set additionalVolumeIds+=block";
    let local = "update scaleway.server ci-runner-1 --set additionalVolumeIds+=local";
    for (name, kind) in [("block", "sbs_volume"), ("local", "l_ssd")] {
        lab.run(&format!(
            "create scaleway.volume --set name={name} --set type={kind} --set sizeInGb=10 --set zone=fr-par-2 --yes"
        ))
        .ok();
    }
    assert!(consequences(&lab, block, "note").contains("does not stop the server"));
    assert!(consequences(&lab, local, "downtime").contains("down while its volumes change"));
    assert!(consequences(&lab, local, "warning").contains("dynamic address"));
    lab.run(&format!("{block} --yes")).ok();
    lab.run(&format!("{local} --yes --allow downtime")).ok();
    assert_eq!(writes(&lab)[2..], ["POST attach-volume", "poweroff", "POST attach-volume", "poweron"]);

    let detach = "update scaleway.server ci-runner-1 --set additionalVolumeIds=null --yes";
    lab.run(&format!("{detach} --allow downtime")).exits(2, "--allow destroy");
    lab.run(&format!("{detach} --allow downtime,destroy")).ok();
    assert_eq!([&get(&lab, "volume", "block")["health"], &get(&lab, "volume", "local")["health"]], ["off", "off"]);
}

#[test]
fn another_root_volume_takes_the_old_ones_place() {
    let lab = lab();
    let (old, new) = (root_of(&lab, "web-1"), id_of(&lab, "volume", "old-uploads"));
    let swap = "update scaleway.server web-1 --set rootVolume.volumeId=old-uploads";
    lab.run(&format!("{swap} --yes --allow downtime,destroy")).ok();
    assert!(root_of(&lab, "web-1") == new && exists(&lab, "volume", &old));
    assert_eq!(lab.planned(swap), [] as [Value; 0]);
}

#[test]
fn a_new_image_replaces_the_server_and_moves_what_it_had() {
    let lab = lab();
    lab.run("update scaleway.server web-1 --set additionalVolumeIds=old-uploads --set cloudInit=hello --yes").ok();
    let (old, root, args) = (id_of(&lab, "server", "web-1"), root_of(&lab, "web-1"), lab.args(SERVER, "web-1"));
    let replace = "update scaleway.server web-1 --set image=debian_bookworm";
    assert!(consequences(&lab, replace, "replace").contains("A change of image"));
    lab.run(&format!("{replace} --yes --allow downtime")).exits(2, "--allow destroy");

    lab.inject("prod", json!([{"method": "POST", "times": 1, "effect": reply(400, json!({"message": "no room"}))}]));
    lab.run(&format!("{replace} --yes --allow downtime,destroy")).exits(1, "no room");
    assert_eq!(get(&lab, "server", &old)["status"], "running");

    lab.run(&format!("{replace} --yes --allow downtime,destroy")).ok();
    let now = lab.args(SERVER, "web-1");
    assert!(
        id_of(&lab, "server", "web-1") != old && now["image"] == "debian_bookworm" && exists(&lab, "volume", &root)
    );
    for field in ["ipIds", "additionalVolumeIds", "privateNetworks", "securityGroupId", "userData", "tags", "state"] {
        assert_eq!(now[field], args[field], "{field}");
    }
}

#[test]
fn replace_on_type_change_makes_a_new_server() {
    let lab = lab();
    let retype = "--set type=PRO2-XS --set replaceOnTypeChange=true --yes --allow downtime,destroy";
    let (old, root) = (id_of(&lab, "server", "web-2"), root_of(&lab, "web-2"));
    lab.run(&format!("update scaleway.server web-2 {retype} --set rootVolume.deleteOnTermination=true")).ok();
    assert!(id_of(&lab, "server", "web-2") != old && !exists(&lab, "volume", &root));

    lab.run(&format!("{CREATE} --set image=null --set rootVolume.volumeId=old-uploads --yes")).ok();
    lab.run(&format!("update scaleway.server new {retype} --set rootVolume.deleteOnTermination=true")).ok();
    assert_eq!(root_of(&lab, "new"), id_of(&lab, "volume", "old-uploads"));
}

#[test]
fn the_fields_of_2023_keep_their_meaning() {
    let lab = lab();
    let edit = |sets: &str| {
        lab.run(&format!("update scaleway.server web-1 {sets} --yes")).ok();
        get(&lab, "server", "web-1")["outputs"].take()
    };
    for same in ["enableIpv6=true", "routedIpEnabled=true", "rootVolume.volumeType=b_ssd", "image=ubuntu-noble"] {
        assert_eq!(lab.planned(&format!("update scaleway.server web-1 --set {same}")), [] as [Value; 0], "{same}");
    }
    let moved = edit("--set ipId=192.0.2.6 --set enableIpv6=true");
    assert_eq!([&moved["publicIp"], &moved["ipv6Address"]], ["192.0.2.6", "2001:db8:100:2::1"]);
    assert_eq!(edit("--set enableIpv6=false")["ipv6Address"], Value::Null);
    assert_eq!(edit("--set ipId=null")["publicIps"], json!([]));
    assert_eq!(edit("--set enableIpv6=true")["ipv6PrefixLength"], 64);

    edit("--set userData.cloud-init=loses --set cloudInit=wins --set userData.other=stays");
    assert_eq!(lab.args(SERVER, "web-1")["userData"], json!({"cloud-init": "wins", "other": "stays"}));
    edit("--set cloudInit=null");
    assert_eq!(lab.args(SERVER, "web-1")["userData"], json!({"other": "stays"}));
}

#[test]
fn power_actions_reach_their_state_and_repeat_nothing() {
    let lab = lab();
    let run = |action: &str| lab.run(&format!("run {action} scaleway.server batch-1 --yes"));
    for (action, status) in [("standby", "stopped in place"), ("start", "running"), ("stop", "stopped")] {
        run(action).ok();
        run(action).ok();
        assert_eq!(get(&lab, "server", "batch-1")["status"], status);
    }
    for action in ["start", "reboot", "protect"] {
        run(action).ok();
    }
    run("stop").exits(2, "protected");
    run("unprotect").ok();
    let patch = "PATCH servers";
    assert_eq!(writes(&lab), ["poweron", "stop_in_place", "poweron", "poweroff", "poweron", "reboot", patch, patch]);
}

#[test]
fn delete_keeps_disks_and_ips_unless_told() {
    let lab = lab();
    let [block, local, ticked, stopped] = ["web-1", "legacy-1", "web-2", "batch-1"].map(|name| root_of(&lab, name));
    let billed = consequences(&lab, "delete scaleway.server web-1", "billed");
    assert!(billed.contains("root volume") && billed.contains("192.0.2.3"));
    lab.run("delete scaleway.server web-1 --yes").ok();
    lab.run("delete scaleway.server legacy-1 --yes").ok();
    assert_eq!(writes(&lab), ["terminate", "poweroff", "DELETE servers"]);
    assert!(exists(&lab, "volume", &block) && exists(&lab, "volume", &local));

    lab.run("update scaleway.server web-2 --set additionalVolumeIds=old-uploads --yes").ok();
    let root_too = "--set rootVolume.deleteOnTermination=true --yes";
    lab.run(&format!(
        "delete scaleway.server web-2 --set deleteVolumes=old-uploads --set deleteIps=192.0.2.4 {root_too}"
    ))
    .ok();
    lab.run(&format!("delete scaleway.server batch-1 {root_too}")).ok();
    lab.run(&format!("delete scaleway.server bastion-1 {root_too}")).ok();
    assert!(!exists(&lab, "volume", &ticked) && !exists(&lab, "volume", &stopped));
    assert!(!lab.names("scaleway.volume").contains(&"old-uploads".into()) && !writes(&lab).contains(&"poweron".into()));
    let ips = lab.names("scaleway.ip");
    assert!(ips.contains(&"192.0.2.3".into()) && !ips.contains(&"192.0.2.4".into()));
}

#[test]
fn a_create_whose_reply_is_lost_is_found_and_never_taken_for_an_older_namesake() {
    let lab = lab();
    let twin = format!("{CREATE} --set name=web-1 --set rootVolume.name=system --yes");
    let web_1s = || lab.names(SERVER).iter().filter(|name| *name == "web-1").count();
    lab.inject("prod", json!([{"method": "POST", "times": 1, "effect": "drop-before"}]));
    lab.run(&twin).exits(1, "not done");
    assert_eq!(web_1s(), 1);
    lab.inject(
        "prod",
        json!([{"method": "POST", "effect": "drop-after"}, {"method": "PATCH", "effect": "drop-after"}]),
    );
    let id = lab.json(&twin)["id"].take();
    let args = lab.args(SERVER, id.as_str().unwrap());
    assert_eq!((web_1s(), &args["state"], &args["rootVolume"]["name"]), (2, &json!("started"), &json!("system")));

    let ips = lab.names("scaleway.ip").len();
    lab.run("create scaleway.ip --yes").ok();
    assert_eq!(lab.names("scaleway.ip").len(), ips + 1);
}

#[test]
fn a_write_waits_for_what_is_in_transit() {
    let lab = lab();
    let busy = json!({"type": "transient_state", "resource": "volume", "current_state": "snapshotting"});
    lab.inject("prod", json!([{"method": "PATCH", "times": 1, "effect": reply(409, busy)}]));
    lab.edit_reads_back("scaleway.volume", "db-1-data", &json!({"sizeInGb": 250}));
    assert_eq!(writes(&lab), ["PATCH volumes"; 2]);
}

#[test]
fn a_create_that_fails_halfway_says_what_is_billed() {
    let lab = lab();
    lab.inject("prod", json!([{"target": "/action", "effect": reply(400, json!({"message": "no room"}))}]));
    let ran = lab.run(&format!("{CREATE} --yes")).exits(1, "no room");
    assert!((ran.out + &ran.err).contains("server new and its root volume"));
}

/// Applies `rounds` seeded patches, each of some of the fields in `values` with one of the values given for it.
fn edits_read_back(lab: &Lab, kind: &str, target: &str, rounds: usize, values: Value) {
    let (mut random, id) = (fastrand::Rng::with_seed(7), id_of(lab, kind, target));
    for _ in 0..rounds {
        let some = values.as_object().unwrap().iter().filter_map(|(field, values)| {
            let value = random.choice(values.as_array().unwrap())?.clone();
            random.bool().then_some((field, value))
        });
        assert_eq!(lab.edit_reads_back(&format!("scaleway.{kind}"), &id, &some.collect()), id);
    }
}

#[test]
fn any_edit_of_a_server_reads_back() {
    let lab = lab();
    let id = |kind, name| id_of(&lab, kind, name);
    let others = || lab.json("list scaleway.server --filter web");
    let before = others();
    let values = json!({
        "name": ["batch-2", "nightly run"],
        "type": ["DEV1-M", "PRO2-XXS", "GP1-XS"],
        "state": ["started", "stopped", "standby"],
        "tags": [null, ["a"], ["2024", "b c"]],
        "rootVolume": [{"name": "system"}, {"boot": true}, {"boot": false}, {"sizeInGb": 30}],
        "additionalVolumeIds": [null, [id("volume", "old-uploads")]],
        "ipIds": [null, [id("ip", "192.0.2.6")]],
        "enableDynamicIp": [true, false],
        "securityGroupId": [id("security-group", "web"), id("security-group", "internal")],
        "privateNetworks": [null, [{"pnId": id("private-network", "backend")}]],
        "userData": [null, {"a": "1"}, {"a": "2\n", "cloud-init": "#cloud-config\n"}],
        "bootType": ["local", "rescue"],
    });
    edits_read_back(&lab, "server", "batch-1", 10, values);
    assert_eq!(others(), before);

    let group = id("placement-group", "api-spread");
    lab.edit_reads_back(SERVER, "web-1", &json!({"placementGroupId": group, "type": "PRO2-XS"}));
    lab.edit_reads_back(SERVER, "web-1", &json!({"placementGroupId": null, "type": "PRO2-XXS"}));
}

#[test]
fn any_edit_of_the_other_kinds_reads_back() {
    let lab = lab();
    let rule = |port: u16| json!({"action": "accept", "protocol": "TCP", "port": port, "ipRange": "0.0.0.0/0"});
    let range = json!({"action": "drop", "protocol": "UDP", "portRange": "10-20", "ipRange": "2001:db8::/32"});
    let firewall = json!({
        "inboundRules": [null, [rule(22), range], [range, rule(443), rule(22)]],
        "outboundRules": [null, [range]],
        "inboundDefaultPolicy": ["accept", "drop"],
        "stateful": [true, false],
        "description": [null, "for the shop"],
    });
    let servers = [id_of(&lab, "server", "batch-1"), id_of(&lab, "server", "api-1")];
    let cases = [
        ("ip", "192.0.2.6", json!({"serverId": [null, servers[0], servers[1]], "reverse": [null, "a.example.com"]})),
        ("volume", "db-1-data", json!({"sizeInGb": [300], "iops": [5000, 15000]})),
        ("volume", "Ubuntu 20.04 Focal Fossa", json!({})),
        ("snapshot", "db-1-weekly", json!({})),
        ("snapshot", "bastion-base_snap_0", json!({})),
        ("security-group", "web", firewall),
        (
            "placement-group",
            "api-spread",
            json!({"policyMode": ["optional", "enforced"], "policyType": ["low_latency"]}),
        ),
        ("private-network", "backend", json!({})),
    ];
    for (kind, target, mut values) in cases {
        values["tags"] = json!([null, ["a"], ["no", "b"]]);
        if kind != "ip" {
            values["name"] = json!(["renamed", "ünï code"]);
        }
        edits_read_back(&lab, kind, target, 5, values);
    }
}
