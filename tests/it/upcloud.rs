//! UpCloud's server groups and servers.

use fleetdeck::clouds::kind_named;
use fleetdeck::fleet::{Accounts, choices};
use fleetdeck::settings::{Places, Settings};
use serde_json::{Value, json};

use crate::support::Lab;

const ACCOUNT: &str = "main";
const GROUP: &str = "upcloud.server-group";
const SERVER: &str = "upcloud.server";
const REPAIR: &str = "run repair upcloud.server-group db --set pauseSeconds=0 --yes";

fn server(lab: &Lab, name: &str) -> Value {
    lab.json(&format!("get {SERVER} {name}"))
}

fn id(lab: &Lab, name: &str) -> String {
    server(lab, name)["id"].as_str().unwrap().into()
}

/// The writes so far, as `VERB name`, for calls whose path ends in a server and a verb.
fn power_calls(lab: &Lab) -> Vec<String> {
    let servers = lab.json("list upcloud.server");
    let call = |write: &Value| {
        let (rest, verb) = write["target"].as_str()?.rsplit_once('/')?;
        let server = servers.as_array()?.iter().find(|server| rest.ends_with(server["id"].as_str().unwrap()))?;
        Some(format!("{verb} {}", server["name"].as_str()?))
    };
    lab.writes(ACCOUNT).iter().filter_map(call).collect()
}

fn refusal(method: &str, target: &str, status: u16, code: &str) -> Value {
    let body = json!({"error": {"error_code": code, "error_message": "No."}}).to_string();
    json!({"method": method, "target": target, "effect": {"reply": {"status": status, "body": body}}})
}

fn disk_titles(lab: &Lab) -> String {
    lab.call(ACCOUNT, "GET", "/1.3/storage", &Value::Null).to_string()
}

#[test]
fn the_examples_round_trip() {
    let lab = Lab::new();
    lab.round_trip(GROUP, "caches");
    lab.round_trip(GROUP, "untracked");
    assert_eq!(lab.names(SERVER).len(), 11, "deleting a group leaves its servers");
}

#[test]
fn a_user_name_makes_the_secret_a_password() {
    for (user, status, words) in [("demo", 0, ""), ("other", 3, "AUTHENTICATION_FAILED")] {
        let lab = Lab::new();
        lab.file("sim/main.secret", lab.secret(ACCOUNT).trim_start_matches("ucat_"));
        lab.configure(ACCOUNT, &format!("username = \"{user}\""));
        lab.run("list upcloud.server-group").exits(status, words);
    }
}

#[test]
fn a_group_shows_its_members_hosts_and_whether_they_are_met() {
    let lab = Lab::new();
    let rows = lab.json("list upcloud.server-group");
    let brief = |row: &Value| json!([row["name"], row["status"], row["policy"], row["members"]]);
    assert_eq!(
        Value::from_iter(rows.as_array().unwrap().iter().map(brief)),
        json!([["db", "unmet", "yes", 2], ["tools", "n/a", "no", 1], ["web", "met", "strict", 3]])
    );
    assert_eq!(rows[0]["findings"][0]["fix"], "repair");
    let members = &lab.json("get upcloud.server-group db")["outputs"]["placement"];
    assert_eq!(json!([members[0]["name"], members[0]["status"]]), json!(["db-1", "unmet"]));
    assert!(members[0]["host"].as_u64() > Some(u32::MAX.into()) && members[0]["host"] == members[1]["host"]);
}

#[tokio::test]
async fn the_picker_shows_each_servers_host_and_whether_it_is_met() {
    let lab = Lab::new();
    let places = Places { config_file: lab.config(), ..Places::within(lab.home.path()) };
    let accounts = Accounts::open(&Settings::load(places).unwrap()).unwrap();
    let offered =
        choices(kind_named(GROUP).unwrap(), accounts.named(ACCOUNT).unwrap(), "servers", &json!({})).await.unwrap();
    let detail = |name| &offered.iter().find(|choice| choice.name == name).unwrap().detail;
    assert_eq!(detail("db-1"), "host 5100420002  unmet  in db  de-fra1");
    assert_eq!(detail("staging-1"), "stopped  de-fra1");
}

#[test]
fn members_are_added_and_removed_one_call_each() {
    let lab = Lab::new();
    let planned =
        lab.planned("update upcloud.server-group web --set members-=web-3 --set members+=cache-1 --set title=w");
    let [remove, rename, add] = &planned[..] else { panic!("{planned:?}") };
    assert_eq!(remove["method"], "DELETE");
    assert!(remove["url"].as_str().unwrap().ends_with(&format!("/servers/{}", id(&lab, "web-3"))));
    assert_eq!(rename["body"], json!({"server_group": {"title": "w"}}));
    assert_eq!(add["body"], json!({"server": {"uuid": id(&lab, "cache-1")}}));
}

#[test]
fn untracked_members_are_never_sent() {
    let lab = Lab::new();
    let update = "update upcloud.server-group web --set trackMembers=false";
    let planned = lab.planned(&format!("{update} --set members=null --set title=w"));
    assert_eq!(
        Vec::from_iter(planned.iter().map(|request| &request["body"])),
        [&json!({"server_group": {"title": "w"}})]
    );
    lab.run(&format!("{update} --set members+=cache-1 --yes")).exits(2, "while trackMembers is false");
    let create = "create upcloud.server-group --set title=new --set trackMembers=false";
    assert_eq!(lab.planned(create)[0]["body"], json!({"server_group": {"title": "new", "anti_affinity": "no"}}));
    lab.run(&format!("{create} --set members+=cache-1 --yes")).exits(2, "while trackMembers is false");
}

#[test]
fn bad_members_and_labels_are_refused_before_any_write() {
    let lab = Lab::new();
    let update = |set: &str| lab.run(&format!("update upcloud.server-group web --set {set} --yes"));
    update("members+=db-1").exits(2, "db-1 is in the group db");
    update("members+=cahce-1").exits(2, "nothing is called \"cahce-1\"; did you mean cache-1?");
    update("labels.x=1").exits(2, "labels.x: a key must be 2 to 32");
    update("labels._own=1").exits(2, "cannot start with _");
    update(&format!("labels.long={}", "a".repeat(256))).exits(2, "at most 255");
    update("antiAffinityPolicy=strikt").exits(2, "did you mean strict?");
    assert!(lab.writes(ACCOUNT).is_empty());
}

#[test]
fn a_shared_host_is_foretold_and_the_clouds_refusal_is_passed_on() {
    let ran = Lab::new().run("update upcloud.server-group web --set members+=ci-1 --yes");
    ran.exits(1, "web-1 and ci-1 share the host").exits(1, "STRICT_ANTI_AFFINITY_NOT_MET");
}

#[test]
fn a_lost_create_is_not_mistaken_for_an_older_namesake() {
    let lab = Lab::new();
    let old = lab.json("get upcloud.server-group web")["id"].take();
    lab.inject(ACCOUNT, json!([{"method": "POST", "effect": "drop-after"}]));
    assert_ne!(lab.json("create upcloud.server-group --set title=web --yes")["id"], old);
    assert_eq!(lab.names(GROUP), ["db", "tools", "web", "web"]);
}

#[test]
fn a_repair_names_every_member_and_stops_only_as_many_as_it_must() {
    let lab = Lab::new();
    let plan = lab.run("run repair upcloud.server-group db --set stopTimeoutSeconds=45 --dry-run").ok().out;
    for words in ["db-1 may be", "db-2 may be", "strict group a start fails", "pause for 30 s", "\"timeout\": \"45\""] {
        assert!(plan.contains(words), "{words} in {plan}");
    }
    // With the default pause, which is passed over too.
    lab.run("run repair upcloud.server-group db --yes").ok();
    assert_eq!(power_calls(&lab), ["stop db-1", "start db-1"]);
    assert_eq!(lab.json("get upcloud.server-group db")["status"], "met");
    assert!(lab.planned("run repair upcloud.server-group db").is_empty());
}

#[test]
fn a_repair_goes_on_while_members_are_unmet() {
    let lab = Lab::new();
    lab.run("update upcloud.server-group web --set members-=web-2 --yes").ok();
    lab.run("update upcloud.server-group db --set members+=web-2 --yes").ok();
    lab.run(REPAIR).ok();
    assert_eq!(power_calls(&lab), ["stop db-1", "start db-1", "stop db-2", "start db-2"]);
}

#[test]
fn a_repair_ends_at_the_first_failed_start_and_resuming_brings_the_member_back() {
    let lab = Lab::new();
    lab.inject(ACCOUNT, json!([refusal("POST", "/start", 409, "STRICT_ANTI_AFFINITY_NOT_MET")]));
    let job = lab.run(&format!("{REPAIR} -o json")).exits(1, "STRICT_ANTI_AFFINITY_NOT_MET").json();
    assert!(power_calls(&lab).iter().all(|call| call.ends_with("db-1")));
    assert_eq!(server(&lab, "db-1")["status"], "stopped");
    lab.inject(ACCOUNT, json!([]));
    lab.run(&format!("jobs {} --resume --yes", job["job"])).ok();
    assert_eq!(server(&lab, "db-1")["status"], "started");
}

#[test]
fn a_repair_outlives_lost_replies() {
    let lab = Lab::new();
    lab.inject(ACCOUNT, json!([{"method": "POST", "effect": "drop-after"}]));
    lab.run(REPAIR).ok();
    assert_eq!(server(&lab, "db-1")["status"], "started");
}

#[test]
fn servers_are_joined_with_addresses_and_prices_and_outlive_both() {
    let lab = Lab::new();
    let list = "list upcloud.server --filter name=web-1";
    let row = lab.json(list)[0].take();
    assert_eq!(lab.requests(ACCOUNT).len(), 4, "servers, addresses, groups and prices");
    assert_eq!(row["cost"], json!({"amount": 26.0, "currency": "EUR"}));
    assert_eq!(row["addresses"].as_array().unwrap().len(), 3);
    assert_eq!(row["addresses"], server(&lab, "web-1")["addresses"]);
    assert_eq!(server(&lab, "web-1")["raw"]["remote_access_password"], "<hidden>");

    lab.inject(ACCOUNT, ["/price", "/ip_address", "/server-group"].map(|side| refusal("GET", side, 403, "NO")).into());
    let row = lab.json(list)[0].take();
    assert_eq!(json!([row["status"], row["cost"], row["addresses"]]), json!(["started", null, []]));
}

#[test]
fn power_actions_wait_for_their_effect() {
    let lab = Lab::new();
    let run = |action: &str| lab.run(&format!("run {action} upcloud.server cache-1 --yes"));
    let host = server(&lab, "cache-1")["host"].take();
    run("start").ok();
    run("reboot").ok();
    assert_eq!(server(&lab, "cache-1")["host"], host);
    run("rehost").ok();
    assert_ne!(server(&lab, "cache-1")["host"], host);
    run("stop").ok();
    assert_eq!(server(&lab, "cache-1")["status"], "stopped");
    run("stop").ok();
    run("reboot").exits(2, "this needs it started");
    run("start").ok();
    assert_eq!(power_calls(&lab), ["restart", "stop", "start", "stop", "start"].map(|verb| format!("{verb} cache-1")));
}

#[test]
fn disks_stay_unless_asked() {
    let lab = Lab::new();
    lab.run("delete upcloud.server cache-1 --yes").exits(0, "cache-1-system (50 GB) stays, and is billed");
    lab.run("delete upcloud.server staging-1 --set deleteDisks=true --yes").exits(0, "is destroyed, with its data");
    assert_eq!(lab.names(SERVER).len(), 9);
    assert!(disk_titles(&lab).contains("cache-1-system") && !disk_titles(&lab).contains("staging-1-system"));
}

#[test]
fn a_refused_delete_starts_the_server_again() {
    let lab = Lab::new();
    lab.inject(ACCOUNT, json!([refusal("DELETE", "/server/", 403, "SERVER_FORBIDDEN")]));
    lab.run("delete upcloud.server cache-1 --yes").exits(1, "SERVER_FORBIDDEN");
    assert_eq!(power_calls(&lab), ["stop cache-1", "start cache-1"]);
}

#[test]
fn system_labels_survive_an_edit() {
    let lab = Lab::new();
    lab.edit_reads_back(SERVER, "ci-1", &json!({"labels": null}));
    assert_eq!(server(&lab, "ci-1")["outputs"]["systemLabels"], json!({"_os_type": "debian"}));
}

#[test]
fn any_valid_edit_reads_back() {
    let (lab, mut random) = (Lab::new(), fastrand::Rng::with_seed(7));
    // On separate hosts, so that any policy admits them.
    let servers = ["bastion-1", "cache-1", "cache-2", "mail-1", "staging-1"].map(|name| id(&lab, name));
    let others = |kind| lab.json(&format!("list {kind} --filter name~^(web|db)"));
    let before = [others(GROUP), others(SERVER)];
    let (mut group, mut server) = ("tools".to_owned(), "ci-1".to_owned());
    for _ in 0..10 {
        let words = ["no", "2024", "a b/ü", "{x}"];
        let keys = ["env", "a.b", "42"].into_iter().filter(|_| random.bool()).collect::<Vec<_>>();
        let labels: Value = keys.into_iter().map(|key| (key, random.choice(["", "no", "ü"]))).collect();
        let shared = [("title", json!(random.choice(words))), ("labels", labels)];
        let own = [
            ("antiAffinityPolicy", json!(random.choice(["strict", "yes", "no"]))),
            ("members", servers.iter().filter(|_| random.bool()).cloned().collect()),
        ];
        let patch = shared.iter().chain(&own).filter(|_| random.bool()).cloned().chain([("trackMembers", json!(true))]);
        group = lab.edit_reads_back(GROUP, &group, &patch.collect());
        server = lab.edit_reads_back(SERVER, &server, &shared.into_iter().skip(random.usize(..2)).collect());
    }
    assert_eq!([others(GROUP), others(SERVER)], before);
}
