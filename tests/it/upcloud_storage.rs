//! UpCloud's storages.

use fleetdeck::clouds::kind_named;
use fleetdeck::fleet::Accounts;
use fleetdeck::settings::{Places, Settings};
use serde_json::{Value, json};

use crate::support::Lab;

const ACCOUNT: &str = "main";
const UNATTACHED: &str = "attention --filter kind=upcloud.storage";

#[test]
fn only_unattached_storages_need_attention() {
    let lab = Lab::new();
    assert_eq!(lab.names(UNATTACHED), ["mail-migration", "old-uploads"]);
    assert_eq!(lab.names("upcloud.storage --filter server=db-1"), ["db-1-system"]);
    assert_eq!(lab.json("get upcloud.storage db-1-system")["server"], "db-1");
    lab.run("delete upcloud.server db-1 --yes").ok();
    assert_eq!(lab.names(UNATTACHED), ["db-1-system", "mail-migration", "old-uploads"]);
}

#[test]
fn a_storage_is_deleted_unless_it_is_attached() {
    let lab = Lab::new();
    lab.run("delete upcloud.storage db-1-system --yes").exits(2, "is attached to db-1");
    assert_eq!(lab.writes(ACCOUNT), Vec::<Value>::new());
    let plan = lab.json("delete upcloud.storage old-uploads --dry-run");
    assert_eq!(plan["consequences"][0]["severity"], "destroy");
    lab.run("delete upcloud.storage old-uploads --yes").ok();
    assert_eq!(lab.names(UNATTACHED), ["mail-migration"]);
}

#[test]
fn a_storage_whose_details_fail_is_listed_and_not_called_unattached() {
    let lab = Lab::new();
    let id = lab.json("get upcloud.storage db-1-system")["id"].take();
    lab.inject(ACCOUNT, json!([{"target": id, "effect": {"reply": {"status": 403, "body": ""}}}]));
    let listed = lab.run("list upcloud.storage");
    assert!(listed.out.contains("db-1-system") && listed.err.contains("the server of db-1-system"), "{listed:?}");
    assert!(!lab.run(&format!("list {UNATTACHED}")).out.contains("db-1-system"));
}

#[tokio::test]
async fn between_sweeps_only_unattached_storages_are_asked_about() {
    let lab = Lab::new();
    let accounts = Accounts::open(&Settings::load(Places::within(&lab.home.path().join("sim"))).unwrap()).unwrap();
    let (on, kind) = (accounts.named(ACCOUNT).unwrap(), kind_named("upcloud.storage").unwrap());
    let is_details = |seen: &&Value| seen["target"].as_str().unwrap().contains("/storage/01");
    let details = || lab.requests(ACCOUNT).iter().filter(is_details).count();
    let mut listing = kind.listing(on, "");
    kind.poll(on, &mut listing).await.unwrap();
    assert_eq!(details(), listing.known());
    kind.poll(on, &mut listing).await.unwrap();
    assert_eq!(details(), listing.known() + 2);
}
