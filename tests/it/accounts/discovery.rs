//! Which accounts some files and variables make. Nothing here signs in.

use fleetdeck::clouds::{Connection, connections_in};
use fleetdeck::settings::{Account, Environment, Places, SecretSource, Settings};
use tempfile::TempDir;

const SCW: &str = ".config/scw/config.yaml";
const CLOUDS: &str = ".config/openstack/clouds.yaml";
const SECURE: &str = ".config/openstack/secure.yaml";
const YC: &str = ".config/yandex-cloud/config.yaml";
const UPCTL: &str = ".config/upctl.yaml";
const CONFIG: &str = "config.toml";

const TWO_PROFILES: &str = "
secret_key: key-top
default_zone: nl-ams-1
api_url: http://127.0.0.1:1/
profiles:
  prod: {secret_key: key-prod, default_project_id: project-prod}
";
const ONE_CLOUD: &str = "
clouds:
  lab:
    auth: {auth_url: 'http://127.0.0.1:1', username: ops, project_name: db, user_domain_name: Default}
";
const OPENRC: [(&str, &str); 4] = [
    ("OS_AUTH_URL", "http://127.0.0.1:1/v3/"),
    ("OS_USERNAME", "ops"),
    ("OS_TENANT_NAME", "db"),
    ("OS_PASSWORD", "pw"),
];

struct Found {
    all: Vec<Connection>,
    _home: TempDir,
}

fn find(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Found {
    let home = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = home.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let env = Environment {
        variables: variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect(),
        home: home.path().into(),
        current_dir: home.path().join("here"),
        system_dir: home.path().join("etc"),
        named_file: None,
    };
    Found { all: connections_in(&Settings::load(Places::within(home.path())).unwrap(), &env).unwrap(), _home: home }
}

impl Found {
    /// `NAME=SECRET` for each account, or `NAME!` for a broken one.
    fn summary(&self) -> String {
        let entry = |on: &Connection| match (on.api(), on.account.secret_at_hand()) {
            (Err(_), _) => format!("{}!", on.account.name),
            (_, secret) => format!("{}={}", on.account.name, secret.as_ref().map_or("", |secret| secret.expose())),
        };
        Vec::from_iter(self.all.iter().map(entry)).join(" ")
    }

    fn on(&self, name: &str) -> &Connection {
        self.all.iter().find(|on| on.account.name == name).unwrap()
    }

    fn account(&self, name: &str) -> &Account {
        &self.on(name).account
    }

    fn fault(&self, name: &str) -> String {
        self.on(name).api().err().unwrap().message
    }
}

#[test]
fn a_scaleway_profile_inherits_and_a_variable_makes_an_account_of_its_own() {
    let variables = [("SCW_SECRET_KEY", "key-env"), ("SCW_DEFAULT_PROJECT_ID", "project-env"), ("SCW_PROFILE", "prod")];
    let found = find(&[(SCW, TWO_PROFILES)], &variables);
    assert_eq!(found.summary(), "prod=key-prod scaleway=key-top scaleway-env=key-env");
    assert_eq!(found.account("prod").default_zone.as_deref(), Some("nl-ams-1"));
    assert_eq!(found.account("prod").default_project.as_deref(), Some("project-prod"));
    assert_eq!(found.account("scaleway-env").default_project.as_deref(), Some("project-env"));
    assert_eq!(found.account("scaleway-env").origin(""), "http://127.0.0.1:1");
    assert!(!format!("{:?}", found.account("prod")).contains("key-prod"));
}

#[test]
fn a_tools_own_override_moves_every_secret_of_that_tool() {
    let moved = "http://127.0.0.1:2";
    let variables = [("SCW_API_URL", moved), ("UPCLOUD_DEBUG_API_BASE_URL", moved)];
    let found = find(&[(SCW, TWO_PROFILES), (UPCTL, "token: t")], &variables);
    assert_eq!(Vec::from_iter(found.all.iter().map(|on| on.account.origin(""))), [moved; 3]);
}

#[test]
fn profiles_that_share_a_key_list_a_project_each() {
    let file = "secret_key: key\ndefault_project_id: a\nprofiles:\n  b: {default_project_id: b}\n  same: {}\n";
    let found = find(&[(SCW, file)], &[]);
    assert_eq!(found.summary(), "scaleway=key b=key");
    assert_eq!(found.account("b").project.as_deref(), Some("b"));
}

#[test]
fn an_account_found_twice_shows_once_and_stays_read_only() {
    let config = "[accounts.safe]\ncloud = 'scaleway'\nprofile = 'prod'\nread_only = true\nzones = ['fr-par-1']\n\
                  [accounts.k8s]\ncloud = 'vultr'\nsecret = { file = 'key' }\nread_only = true";
    let files = [(SCW, TWO_PROFILES), (CONFIG, config), ("key", "v\n"), (".vultr-cli.yaml", "api-key: v")];
    let found = find(&files, &[("SCW_SECRET_KEY", "key-prod"), ("VULTR_API_KEY", "v")]);
    assert_eq!(found.summary(), "safe=key-prod k8s=v scaleway=key-top");
    assert!(found.account("safe").read_only && found.account("k8s").read_only);
}

#[test]
fn with_discovery_off_only_a_named_profile_is_read() {
    let config = "discover = false\n[accounts.a]\ncloud = 'scaleway'\nprofile = 'prod'\n\
                  [accounts.b]\ncloud = 'scaleway'\nprofile = 'prd'";
    let found = find(&[(SCW, TWO_PROFILES), (CONFIG, config)], &[("VULTR_API_KEY", "v")]);
    assert_eq!(found.summary(), "a=key-prod b!");
    assert!(found.fault("b").contains("did you mean prod?"));
}

#[test]
fn names_that_clash_get_their_cloud_before_them() {
    let found = find(&[(SCW, TWO_PROFILES), (YC, "profiles:\n  prod: {token: y}")], &[]);
    assert_eq!(found.summary(), "scaleway=key-top prod=key-prod yandex-prod=y");
}

#[test]
fn upcloud_merges_key_by_key_but_keeps_accounts_apart() {
    let pair = [("UPCLOUD_USERNAME", "eve"), ("UPCLOUD_PASSWORD", "new")];
    let ann = [(UPCTL, "username: ann\npassword: 007")];
    assert_eq!(find(&ann, &[]).summary(), "upcloud=007");
    assert_eq!(find(&ann, &pair[1..]).summary(), "upcloud=new");
    assert!(find(&[(UPCTL, "password: p")], &[]).fault("upcloud").contains("no username"));
    assert_eq!(find(&ann, &pair).summary(), "upcloud=007 upcloud-env=new");
    assert_eq!(find(&ann, &[("UPCLOUD_TOKEN", "t")]).summary(), "upcloud=007 upcloud-env=t");
    assert_eq!(find(&[(UPCTL, "token: t\nusername: ann\npassword: p")], &[]).account("upcloud").username, None);
}

#[test]
fn yandex_profiles_give_their_kind_of_secret_and_their_installation() {
    let file = "current: kz\nprofiles:\n  empty: {}\n  corp: {federation-id: f}\n  \
                kz: {token: y, folder-id: b1g, endpoint: 'api.yandexcloud.kz:443'}";
    let found =
        find(&[(YC, file), ("here/key.json", "{}")], &[("YC_TOKEN", "t"), ("YC_SERVICE_ACCOUNT_KEY_FILE", "key.json")]);
    assert_eq!(found.summary(), "kz=y corp= yandex-env={}");
    assert_eq!(found.account("kz").api_domain.as_deref(), Some("api.yandexcloud.kz"));
    let words = ["yc", "iam", "create-token", "--profile", "corp"].map(String::from);
    assert_eq!(found.account("corp").secret, Some(SecretSource::Command(words.into())));
}

#[test]
fn an_openrc_gives_its_password_only_to_the_same_user_at_the_same_keystone() {
    assert_eq!(find(&[(CLOUDS, ONE_CLOUD)], &OPENRC).summary(), "lab=pw");
    assert_eq!(find(&[(CLOUDS, ONE_CLOUD)], &[("OS_PASSWORD", "pw")]).summary(), "lab=");
    assert_eq!(find(&[(CLOUDS, ONE_CLOUD)], &[("OS_PASSWORD", "pw"), ("OS_CLOUD", "lab")]).summary(), "lab=pw");
    let elsewhere = [&OPENRC[..], &[("OS_CLOUD", "lab"), ("OS_AUTH_URL", "http://127.0.0.1:2")]].concat();
    assert_eq!(find(&[(CLOUDS, ONE_CLOUD)], &elsewhere).summary(), "lab= openstack-env=pw");
}

#[test]
fn files_in_the_current_directory_count_only_once_named() {
    let secure = "clouds: {lab: {auth: {password: 123}}}";
    let here = [("here/clouds.yaml", ONE_CLOUD), ("here/secure.yaml", secure)];
    assert_eq!(find(&here, &[]).summary(), "");
    assert_eq!(find(&[(CLOUDS, ONE_CLOUD), here[1]], &[]).summary(), "lab=");
    assert_eq!(find(&[(CLOUDS, ONE_CLOUD), (SECURE, secure)], &[]).summary(), "lab=123");
    assert_eq!(find(&here, &[("OS_CLIENT_CONFIG_FILE", "clouds.yaml")]).summary(), "lab=123");
    let config = "[accounts.a]\ncloud = 'openstack'\nprofile = 'lab'\nprofile_file = 'here/clouds.yaml'";
    assert_eq!(find(&[here[0], here[1], (CONFIG, config)], &[]).summary(), "a=123");
}

#[test]
fn regions_are_one_account_unless_they_differ() {
    let regions = |list: &str| find(&[(CLOUDS, &format!("{ONE_CLOUD}    regions: {list}"))], &[]);
    assert_eq!(regions("[b, {name: a}]").account("lab").zones, ["b", "a"]);
    let split = regions("[b, {name: a, values: {auth: {auth_url: 'http://127.0.0.1:2/{region_name}'}}}]");
    assert_eq!(split.account("lab").zones, ["b"]);
    assert_eq!(split.account("lab-a").auth_url.as_deref(), Some("http://127.0.0.1:2/a"));
}

#[test]
fn a_fault_costs_one_account_and_quotes_no_secret() {
    let clouds = format!(
        "{ONE_CLOUD}  sso: {{auth_type: v3oidcpassword, auth: {{auth_url: 'http://127.0.0.1:1'}}}}\n  v: {{profile: ovh}}"
    );
    let found = find(&[(SCW, "a: b\nsecret_key: hunter2: x"), (CLOUDS, &clouds)], &[("SCW_SECRET_KEY", "k")]);
    assert_eq!(found.summary(), "scaleway! scaleway-env=k lab= sso! v!");
    assert!(found.fault("scaleway").contains("config.yaml: not valid YAML at line 2"));
    assert!(!found.fault("scaleway").contains("hunter2"));
    assert!(found.fault("sso").contains("v3oidcpassword is not supported"));
    assert!(found.fault("v").contains("\"ovh\" is not in clouds-public.yaml"));
    assert_eq!(find(&[(SCW, "api_url: [")], &[("SCW_SECRET_KEY", "k")]).summary(), "scaleway! scaleway-env!");
}

#[test]
fn files_from_windows_read_as_clean_ones() {
    let windows =
        format!("\u{feff}unknown: &key key-prod{}", TWO_PROFILES.replace("key-prod", "*key ").replace('\n', "\r\n"));
    assert_eq!(find(&[(SCW, &windows)], &[]).summary(), "scaleway=key-top prod=key-prod");
}

#[test]
fn another_key_under_the_same_name_gets_another_cache() {
    let fingerprint = |key| find(&[], &[("VULTR_API_KEY", key)]).account("vultr-env").fingerprint();
    assert_eq!(fingerprint("one"), fingerprint("one"));
    assert_ne!(fingerprint("one"), fingerprint("two"));
    let config = "[accounts.a]\ncloud = 'vultr'\nsecret = { command = ['pass', 'vultr'] }";
    assert_eq!(find(&[(CONFIG, config)], &[]).account("a").fingerprint(), None);
}
