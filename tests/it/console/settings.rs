//! What the config changes in the console, and how it is refused when it is wrong.

use vt100::Color;

use crate::support::{Console, Lab};

fn append(lab: &Lab, text: &str) {
    let config = std::fs::read_to_string(lab.config()).unwrap();
    std::fs::write(lab.config(), config + text).unwrap();
}

#[test]
fn each_mistake_is_named_before_the_screen_is_taken() {
    let lab = Lab::new();
    let good = std::fs::read_to_string(lab.config()).unwrap();
    let mistakes = [
        ("[keys]\nscale = ['e']", "e is the key of both keys.edit and keys.scale"),
        ("[keys]\nscael = ['x']", "did you mean scale?"),
        ("[keys]\nscale = ['hyper-x']", "is not a key"),
        ("[keys]\nopen = ['ctrl-j']\napply = ['enter']", "enter alone never confirms"),
        ("[columns]\nfleet = ['name', 'prize']", "columns.fleet: fleet has no column \"prize\""),
        ("[views.x]\nkind = 'fleet'\nfilter = 'a=\"'", "views.x: a quote is not closed"),
        ("[commands.x]\nrun = ['true']\nkey = 'q'", "q is the key of both keys.quit and commands.x"),
        ("accent = 'reddish'", "accounts.k8s.accent: \"reddish\" is not a colour"),
        ("readonly = true", "accounts.k8s.readonly: no such key; did you mean read_only?"),
        ("[keys", "config.toml: line "),
    ];
    for (text, message) in mistakes {
        std::fs::write(lab.config(), format!("{good}{text}\n")).unwrap();
        lab.run("").exits(2, message);
    }
}

#[test]
fn keys_columns_and_views_are_the_configs() {
    let lab = Lab::new();
    append(&lab, "[keys]\nscale = ['+']\n[columns]\n'vultr.node-pool' = ['name', 'cost']\n");
    append(&lab, "[views.dear]\nkind = 'vultr.node-pool'\nfilter = 'cost>30'\nsort = '-cost'\n");
    lab.console("dear")
        .sees(r"NAME +COST↓ *│\n│▶ ● workers")
        .sees("3 of 4")
        .sees(r"\+ scale")
        .press("+")
        .sees("Scale node pool workers");
}

#[test]
fn a_users_command_gets_the_row_as_arguments_and_is_confirmed_unless_it_only_reads() {
    let lab = Lab::new();
    lab.run("update scaleway.server api-1 --set 'name=a; touch $HOME/x' --yes").ok();
    append(&lab, "[commands.say]\nkey = 'x'\nread_only = true\nrun = ['/bin/echo', 'name={name}']\n");
    append(&lab, "[commands.env]\nkey = 'X'\nrun = ['/usr/bin/printenv', 'FLEETDECK_ZONE']\n");
    let console = lab.console("scaleway.server");
    console.sees("12 servers").press("x").sees(r"name=a; touch \$HOME/x\n+Press enter").press("\r").sees("12 servers");
    console.press("X").sees("y run").press("y").sees("fr-par-1\n+Press enter");
    lab.console("scaleway.server --read-only").sees("12 servers").press("X").sees("Account prod is read-only");
}

#[test]
fn a_managed_resource_warns_and_an_account_has_its_accent() {
    let lab = Lab::new();
    lab.configure("k8s", "managed = 'cluster=prod'\naccent = '#ff0000'");
    let console = lab.console("vultr.node-pool");
    console.sees("batch").press("s3\r").sees("The next deployment may undo").sees("y apply");
    let row = console.text().lines().position(|line| line.contains("╭ Edit node pool")).unwrap();
    assert_eq!(console.screen().cell(row as u16, 2).unwrap().fgcolor(), Color::Rgb(255, 0, 0));
    console.press("c").sees("command +fleetdeck update vultr.node-pool").sees("Args +\\{ nodeQuantity: 3");
}

#[test]
fn themes_switch_live_and_a_users_theme_patches_one() {
    let lab = Lab::new();
    lab.file("sim/themes/mine.toml", "\u{feff}base = 'paper'\r\naccent = '200'\r\n");
    let console = Console::start(lab.command("").env("COLORTERM", "truecolor"), 80, 24);
    let logo = || console.screen().cell(0, 1).map(|cell| (cell.fgcolor(), cell.bgcolor()));
    console.sees("12 servers").press(":theme mine\r");
    console.until("the theme", || logo() == Some((Color::Idx(200), Color::Rgb(0xfa, 0xf6, 0xec))));
}

#[test]
fn it_stays_readable_with_no_colour_and_in_ascii() {
    let lab = Lab::new();
    let console = Console::start(lab.command("").env("NO_COLOR", "1").env("LANG", "C"), 80, 24);
    console.sees(r"> \* api-1 +running").sees(r"\d machines").press("5w").sees("Settled").sees("####");
    assert!(console.output().is_ascii());
    assert!(!console.output().contains("38;"));
}

#[test]
fn an_expired_secret_is_replaced_from_inside() {
    let lab = Lab::new();
    let secret = lab.secret("k8s");
    lab.file("sim/k8s.secret", "expired");
    let console = lab.console("vultr.node-pool");
    console.sees("✗ k8s: Invalid API token").press(":secret of k8s\r").sees("New secret for k8s");
    console.press("wrong\r").sees("✗ was refused").press("\x15").paste(&secret).sees("••••").press("\r");
    console.sees("Signed in").press("\r").sees("4 node pools");
    assert!(!console.output().contains(&secret));
}
