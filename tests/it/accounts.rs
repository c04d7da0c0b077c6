//! `accounts`, `login`, secrets and renewal. Every account here points at the simulator or at a closed loopback port.

mod discovery;

use std::process::Command;

use fleetdeck::fleet::{self, Accounts};
use fleetdeck::settings::{Places, Settings};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{BINARY, Lab, Ran};

const CONFIG: &str = ".config/fleetdeck/config.toml";

/// With the home's own config. Its OpenStack files keep those in `/etc` out, and its bus the developer's keyring.
fn at_home(lab: &Lab, line: &str) -> Command {
    for name in [".config/openstack/clouds.yaml", ".config/openstack/secure.yaml"] {
        if !lab.home.path().join(name).exists() {
            lab.file(name, "");
        }
    }
    let mut command = Command::new(BINARY);
    command.env_clear().env("HOME", lab.home.path()).current_dir(lab.home.path()).args(shlex::split(line).unwrap());
    command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", lab.home.path().display()));
    command
}

fn run(lab: &Lab, line: &str) -> Ran {
    Lab::finish(&mut at_home(lab, line))
}

fn typing(lab: &Lab, secret: &str, line: &str) -> Ran {
    Lab::finish(at_home(lab, line).stdin(std::fs::File::open(lab.file("typed", format!("{secret}\n"))).unwrap()))
}

fn origin(lab: &Lab, account: &str) -> String {
    format!("http://{}", lab.address(account))
}

/// `NAME: STATE` for each account.
fn states(ran: &Ran) -> Vec<String> {
    let line = |report: &Value| format!("{}: {}", report["name"].as_str().unwrap(), report["state"].as_str().unwrap());
    ran.json().as_array().unwrap().iter().map(line).collect()
}

fn reply(status: u16, body: Value) -> Value {
    json!([{"effect": {"reply": {"status": status, "body": body.to_string()}}}])
}

fn opened(lab: &Lab) -> (Settings, Accounts) {
    let settings = Settings::load(Places::within(lab.config().parent().unwrap())).unwrap();
    let accounts = Accounts::open(&settings).unwrap();
    (settings, accounts)
}

#[test]
fn the_tools_files_are_enough_to_list_machines() {
    let lab = Lab::new();
    let secret = |account| lab.secret(account);
    lab.file(".config/scw/config.yaml", format!("secret_key: {}\napi_url: {}", secret("prod"), origin(&lab, "prod")));
    lab.file(".config/upctl.yaml", format!("username: demo\npassword: {}", secret("main")));
    let yc =
        format!("profiles:\n  ya: {{token: {}, endpoint: '{}', plaintext: true}}", secret("ya"), lab.address("ya"));
    lab.file(".config/yandex-cloud/config.yaml", yc);
    let auth = json!({"auth_url": origin(&lab, "private") + "/identity", "username": "ops", "project_name": "db"});
    lab.file(".config/openstack/clouds.yaml", json!({"clouds": {"private": {"auth": auth}}}).to_string());
    lab.file(".config/openstack/secure.yaml", format!("clouds: {{private: {{password: {}}}}}", secret("private")));
    lab.file(".vultr-cli.yaml", format!("api-key: {}", secret("k8s")));
    lab.file(
        CONFIG,
        format!("[accounts.k8s]\ncloud = 'vultr'\nprofile = 'default'\nendpoint = '{}'", origin(&lab, "k8s")),
    );
    lab.file("clouds.yaml", "clouds: {}");

    let run = |line| Lab::finish(at_home(&lab, line).env("UPCLOUD_DEBUG_API_BASE_URL", origin(&lab, "main")));
    let names = ["k8s", "scaleway", "upcloud", "ya", "private"];
    let accounts = run("accounts -o json").exits(0, "clouds.yaml is not used until you name it");
    assert_eq!(states(&accounts), names.map(|name| format!("{name}: works")));
    let machines = run("list fleet -o json").ok().json();
    for name in names {
        assert!(machines.as_array().unwrap().iter().any(|machine| machine["account"] == name), "{name}");
    }
    let demo = states(&run("--demo accounts -o json").ok());
    assert_eq!(demo, ["prod", "main", "ya", "private", "k8s"].map(|name| format!("{name}: works")));
}

#[test]
fn faults_are_told_apart() {
    let lab = Lab::new();
    lab.file("sim/prod.secret", "11111111-1111-1111-1111-111111111111");
    lab.inject("k8s", reply(401, json!({"error": "Unauthorized IP address: 192.0.2.7"})));
    lab.inject("ya", reply(403, json!({"code": 7, "message": "Permission denied"})));
    std::fs::remove_file(lab.home.path().join("sim/private.secret")).unwrap();
    let mut config = std::fs::read_to_string(lab.config()).unwrap();
    for (name, endpoint) in
        [("tls", format!("https://{}", lab.address("main"))), ("closed", "http://127.0.0.1:1".into())]
    {
        config += &format!(
            "[accounts.{name}]\ncloud = 'vultr'\nsecret = {{ file = 'k8s.secret' }}\nendpoint = '{endpoint}'\n"
        );
    }
    lab.file("sim/config.toml", config);
    let wanted = [
        "prod: wrong secret",
        "main: works",
        "ya: missing rights",
        "private: no secret",
        "k8s: address not allowed",
        "tls: TLS",
        "closed: unreachable",
    ];
    assert_eq!(states(&lab.run("accounts -o json").exits(1, "")), wanted);
    assert!(lab.run("accounts").out.contains("Put a valid secret in the file "));
}

#[test]
fn keys_that_make_no_sense_are_errors() {
    let lab = Lab::new();
    for (line, words) in [
        ("folder = 'b1g'", "accounts.a.folder: means nothing on Vultr; it is for Yandex"),
        ("endpoint = '127.0.0.1:1'", "accounts.a.endpoint: must be just a scheme"),
        ("endpoint = 'http://me:hunter2@127.0.0.1:1'", "accounts.a.endpoint: must be just a scheme"),
        ("readonly = true", "did you mean read_only?"),
        ("secret = 'hunter2'", "accounts.a.secret: must be a table"),
        ("secret = { env = 'A', file = 'b' }", "exactly one of env, file and command"),
    ] {
        lab.file(CONFIG, format!("[accounts.a]\ncloud = 'vultr'\n{line}"));
        assert!(!run(&lab, "jobs").exits(2, words).err.contains("hunter2"));
    }
}

#[cfg(unix)]
#[test]
fn a_command_gives_the_secret_and_its_read_only_holds_for_a_twin() {
    let lab = Lab::new();
    let config = |script: &str| {
        let keys = format!("cloud = 'upcloud'\nread_only = true\nendpoint = '{}'", origin(&lab, "main"));
        lab.file(CONFIG, format!("[accounts.safe]\n{keys}\nsecret = {{ command = ['/bin/sh', '-c', '{script}'] }}"));
    };
    config("echo hunter2; echo hunter2 >&2; exit 3");
    let failed = run(&lab, "accounts").exits(1, "");
    assert!(failed.out.contains("the command /bin/sh: failed with exit status: 3"), "{}", failed.out);
    assert!(!(failed.out + &failed.err).contains("hunter2"));

    config(&format!("echo {}; echo a note", lab.secret("main")));
    assert_eq!(states(&run(&lab, "accounts -o json").ok()), ["safe: works"]);
    let mut twin = at_home(&lab, "--account upcloud-env create upcloud.server-group --set title=t --yes");
    twin.env("UPCLOUD_TOKEN", lab.secret("main")).env("UPCLOUD_DEBUG_API_BASE_URL", origin(&lab, "main"));
    Lab::finish(&mut twin).exits(1, "also the account safe, which is read-only");
    assert_eq!(lab.writes("main"), [] as [Value; 0]);
}

#[test]
fn a_login_that_is_refused_stores_nothing() {
    let lab = Lab::new();
    let login = format!("--config new/config.toml login vultr --set endpoint={}", origin(&lab, "k8s"));
    typing(&lab, "wrong-key", &login).exits(1, "secret: was refused: Invalid API token");
    typing(&lab, "", &login).exits(2, "secret: cannot be empty");
    typing(&lab, "", &format!("{login} --set secret=x")).exits(2, "others can read a command line");
    typing(&lab, "x", "login openstack").exits(2, "add --set auth_url=");
    typing(&lab, "x", "login openstack --set auth_url=http://127.0.0.1:1").exits(2, "username: is required");
    typing(&lab, "x", "--demo login vultr").exits(2, "the demo keeps no real account");
    assert!(!lab.home.path().join("new").exists());
    lab.run("logout k8s").exits(2, "logout changes neither");
}

#[test]
fn yandex_says_what_to_use_in_place_of_a_secret_that_it_cannot_take() {
    let lab = Lab::new();
    for (secret, words) in
        [("y0_oauth-token", "use a service account's key"), (r#"{"id": "hunter2"}"#, "expected JSON with id")]
    {
        lab.file("sim/ya.secret", secret);
        let out = lab.run("accounts --account ya").exits(1, "").out;
        assert!(out.contains(words) && !out.contains("hunter2"), "{out}");
    }
}

#[tokio::test]
async fn a_refused_password_is_sent_once_until_the_operator_asks() {
    let lab = Lab::new();
    lab.configure("main", "username = 'demo'");
    for name in ["main", "private"] {
        let right = lab.secret(name);
        lab.file(&format!("sim/{name}.secret"), "wrong");
        let (_, accounts) = opened(&lab);
        let on = accounts.named(name).unwrap();
        for _ in 0..3 {
            assert!(
                join_all((0..5).map(|_| fleet::diagnose(on))).await.iter().all(|said| said.state == "wrong secret")
            );
        }
        lab.file(&format!("sim/{name}.secret"), right);
        assert!(!fleet::diagnose(on).await.works);
        assert_eq!(lab.requests(name).len(), 1, "{name}");

        on.api().unwrap().retry_sign_in().await;
        assert!(fleet::diagnose(on).await.works);
    }
}

#[tokio::test]
async fn a_token_that_is_refused_is_renewed_once_for_all() {
    let lab = Lab::new();
    let (_, accounts) = opened(&lab);
    let on = accounts.named("private").unwrap();
    let sign_ins = || lab.requests("private").iter().filter(|seen| seen["method"] == "POST").count();
    let refusal =
        |times: Value| json!([{"method": "GET", "times": times, "effect": {"reply": {"status": 401, "body": ""}}}]);
    assert!(fleet::diagnose(on).await.works);

    lab.inject("private", refusal(json!(1)));
    assert!(join_all((0..5).map(|_| fleet::diagnose(on))).await.iter().all(|said| said.works));
    assert_eq!(sign_ins(), 2);

    lab.inject("private", refusal(Value::Null));
    for _ in 0..4 {
        assert!(!fleet::diagnose(on).await.works);
    }
    assert_eq!(sign_ins(), 3, "a service that refuses every token is no reason to keep signing in");
}

#[tokio::test]
async fn an_expired_secret_is_replaced_for_the_run_and_written_nowhere() {
    let lab = Lab::new();
    let right = lab.secret("k8s");
    lab.file("sim/k8s.secret", "expired");
    let (settings, accounts) = opened(&lab);
    let on = accounts.named("k8s").unwrap();
    let refused = fleet::replace_secret(&settings, on, "also-wrong").await.err().unwrap();
    assert_eq!(refused.problems[0].path.to_string(), "secret");

    let replaced = fleet::replace_secret(&settings, on, &right).await.unwrap();
    assert!(fleet::diagnose(&replaced.connection).await.works);
    assert!(replaced.note.contains("k8s.secret"), "{}", replaced.note);
    assert_eq!(lab.secret("k8s"), "expired");
}
