//! Secrets stay put.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{POOL, SERVER, files_in, reply};
use crate::support::{Console, Lab};

const ACCOUNTS: [&str; 5] = ["prod", "main", "ya", "private", "k8s"];
const MARKER: &str = "marker5ecret0f7he7est";
const GROUP: &str = "yandex.instance-group";

/// The accounts' keys, and the secrets that the clouds hand out.
fn planted(lab: &Lab) -> Vec<String> {
    let revealed = |target: &str, key: &str| {
        let raw = lab.json(&format!("get {target} --show-secrets"))["raw"].to_string();
        raw.split(&format!("\"{key}\":\"")).nth(1).unwrap().split('"').next().unwrap().to_owned()
    };
    let handed_out =
        [revealed("upcloud.server cache-1", "remote_access_password"), revealed("vultr.instance vpn-1", "kvm")];
    ACCOUNTS.map(|account| lab.secret(account)).into_iter().chain(handed_out).chain([MARKER.into()]).collect()
}

#[test]
fn marker_secrets_reach_no_file_and_no_output() {
    let lab = Lab::new();
    let (secrets, mut seen) = (planted(&lab), String::new());
    let mut run = |line: &str, status| {
        let ran = lab.run(&format!("{line} --log fleetdeck.log")).exits(status, "");
        seen += &format!("\n$ {}\n{}{}", line.replace(MARKER, ""), ran.out, ran.err);
    };
    let edits = [
        format!("create {SERVER} --set name=new --set type=DEV1-S --set image=ubuntu_jammy --set cloudInit={MARKER}"),
        format!("update {SERVER} web-1 --set userData.token={MARKER}"),
        format!("update {GROUP} frontend --set instanceTemplate.metadata.user-data={MARKER} --allow destroy"),
    ];
    for edit in &edits {
        for options in ["--dry-run", "--dry-run -o json", "--yes"] {
            run(&format!("{edit} {options}"), 0);
        }
    }
    for kind in fleetdeck::clouds::kinds().map(|kind| kind.info.name) {
        run(&format!("list {kind} -o json"), 0);
    }
    let mains = ["scaleway.server web-1", "yandex.instance-group frontend"];
    let others =
        ["yandex.instance frontend-1", "upcloud.server cache-1", "vultr.instance vpn-1", "openstack.server app-1"];
    mains.iter().chain(&others).for_each(|target| run(&format!("get {target} -o json"), 0));
    for format in ["args", "pulumi", "terraform"] {
        mains.iter().for_each(|target| run(&format!("export {target} --as {format}"), 0));
    }

    // A cloud, or a proxy before it, quotes what it was sent.
    for account in ACCOUNTS {
        let words = format!("cannot take {MARKER}-2 from {}", lab.secret(account));
        let refusal = reply(400, json!({"message": words, "error": words, "code": 3}));
        lab.inject(account, json!([{"method": "PATCH", "effect": refusal}]));
    }
    for edit in &edits[1..] {
        run(&format!("{} --yes", edit.replace(MARKER, &format!("{MARKER}-2"))), 1);
    }
    ["accounts", "jobs", "jobs -o json", "list attention"].iter().for_each(|line| run(line, 0));

    for (view, name, detail) in
        [(SERVER, "web-1", "userData"), (GROUP, "frontend", "scalePolicy"), ("vultr.instance", "vpn-1", "label")]
    {
        let console = Console::start(&lab.command(&format!("{view} --log fleetdeck.log")), 200, 300);
        console.sees(name).press(&format!("/{name}\r\r")).sees(detail).press("e").sees("review");
        seen += &(console.output() + &console.text());
    }

    let ours = Vec::from_iter(
        files_in(lab.home.path()).into_iter().filter(|path| !path.starts_with(lab.home.path().join("sim"))),
    );
    for kind in ["rows-", "jobs/", "fleetdeck.log"] {
        assert!(ours.iter().any(|path| path.to_string_lossy().contains(kind)), "there is no {kind} file");
    }
    for path in ours {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{}", path.display());
        seen += &format!("\n$ cat {}\n{}", path.display(), fs::read_to_string(&path).unwrap());
    }
    for secret in secrets {
        let leaks = Vec::from_iter(seen.split("\n$ ").filter(|part| part.contains(&secret)));
        assert!(leaks.is_empty(), "{secret} is in {:.2000}", leaks.join("\n"));
    }
    assert!(seen.contains("cannot take <hidden> from <hidden>"));
    assert_eq!(lab.args(SERVER, "web-1")["userData"]["token"], MARKER);
}

#[test]
fn no_key_follows_a_redirect_or_a_paging_link() {
    let (lab, elsewhere) = (Lab::new(), Lab::new());
    let address = format!("http://{}/list?marker=1", elsewhere.address("k8s"));
    for status in [301, 302, 307, 308] {
        let redirect = json!({"reply": {"status": status, "body": "", "headers": {"location": address}}});
        ACCOUNTS.iter().for_each(|account| lab.inject(account, json!([{"effect": redirect}])));
        lab.run("list fleet").exits(3, "redirects are not followed");
    }
    let page = json!({
        "servers": [], "servers_links": [{"rel": "next", "href": address}],
        "vke_clusters": [], "meta": {"links": {"next": address}},
    });
    for (account, target, kind) in [("private", "servers/detail", "openstack.server"), ("k8s", "clusters", POOL)] {
        lab.inject(account, json!([{"target": target, "effect": reply(200, &page)}]));
        lab.run(&format!("list {kind}")).exits(3, "its cursor repeats");
    }
    assert_eq!(elsewhere.requests("k8s"), [] as [Value; 0]);
}
