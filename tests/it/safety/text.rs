//! A name from a cloud stays text, wherever it goes.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{SERVER, reply};
use crate::support::{Console, Lab};

const CONTROLS: &str = "-a\x1b]52;c;aGk=\x07\x1b[9;9H\u{9b}2J\u{202e}\u{2028}\r\n\x7fz";
const QUOTES: &str = "=\"); evil(`${x}`, '%{y}'); // \\";

/// Has a colleague rename and tag web-1, and gives its id.
fn rename(lab: &Lab, name: &str) -> String {
    let id = lab.json(&format!("get {SERVER} web-1"))["id"].as_str().unwrap().to_owned();
    let path = format!("/instance/v1/zones/fr-par-1/servers/{id}");
    lab.call("prod", "PATCH", &path, &json!({"name": name, "tags": [name]}));
    id
}

#[test]
fn no_command_prints_a_control_character() {
    let lab = Lab::new();
    let target = format!("{SERVER} {}", rename(&lab, CONTROLS));
    let mut lines = Vec::from(["args", "pulumi", "terraform"].map(|format| format!("export {target} --as {format}")));
    for line in [format!("run reboot {target} --yes"), format!("delete {target} --dry-run"), format!("wait {target}")]
        .into_iter()
        .chain([format!("list {SERVER}"), format!("get {target}"), "jobs".into()])
    {
        lines.extend(["table", "json", "yaml", "csv"].map(|format| format!("{line} -o {format}")));
    }
    let is_odd = |c: char| c != '\n' && fleetdeck::model::text::is_unprintable(c);
    for line in lines {
        let ran = lab.run(&line).ok();
        assert!(!ran.out.contains(is_odd) && !ran.err.contains(is_odd), "{line}: {ran:?}");
    }
    lab.inject("prod", json!([{"effect": reply(400, json!({"message": CONTROLS}))}]));
    assert!(!lab.run(&format!("list {SERVER}")).exits(3, "52;c").err.contains(is_odd));
}

#[test]
fn the_console_sends_no_control_sequence_of_a_names() {
    let lab = Lab::new();
    rename(&lab, CONTROLS);
    let console = Console::start(&lab.command(SERVER), 160, 48);
    console.sees("web-2").press("g\r").sees("rootVolume").press("e").sees("review").escape_to("edit");
    console.press("R").apply().sees("done").press("J").sees("Reboot.*52;c");
    for sequence in ["\x1b]52", "\u{9b}", "\u{202e}", "\u{2028}", "\x7f"] {
        assert!(!console.output().contains(sequence), "{sequence:?}");
    }
}

#[test]
fn json_and_yaml_give_a_name_back_as_it_is() {
    for name in [CONTROLS, QUOTES, "no", "- a: [b", "0x10", "&a *a #"] {
        let lab = Lab::new();
        let id = rename(&lab, name);
        assert_eq!(lab.json(&format!("get {SERVER} {id}"))["name"], name);
        let yaml = lab.run(&format!("export {SERVER} {id} --as args")).ok().out;
        assert_eq!(serde_saphyr::from_str::<Value>(&yaml).unwrap()["name"], name);
    }
}

#[test]
fn a_name_starts_no_formula_and_ends_no_string() {
    let lab = Lab::new();
    let id = rename(&lab, QUOTES);
    let csv = lab.run(&format!("list {SERVER} -o csv --columns name,labels --filter id={id}")).ok().out;
    let record = csv::Reader::from_reader(csv.as_bytes()).records().next().unwrap().unwrap();
    assert!(record.iter().all(|cell| cell.starts_with('\'') && cell.contains("evil")), "{csv}");

    let string = regex::Regex::new(r#""(\\.|[^"\\\n])*""#).unwrap();
    for format in ["pulumi", "terraform"] {
        let program = lab.run(&format!("export {SERVER} {id} --as {format}")).ok().out;
        assert!(!string.replace_all(&program, "").contains("evil("), "{program}");
    }
}

#[test]
fn a_key_or_an_id_stays_one_segment_of_a_path() {
    let lab = Lab::new();
    let planned = lab.planned(&format!("update {SERVER} web-1 --set 'userData.../../action?a#b=text'"));
    assert!(planned[0]["url"].as_str().unwrap().ends_with("/user_data/..%2F..%2Faction%3Fa%23b"), "{planned:?}");
    assert_ne!(lab.run(&format!("update {SERVER} web-1 --set userData...=text --yes")).status, 0);
    assert_eq!(lab.writes("prod"), [] as [Value; 0]);
}

#[test]
fn a_name_or_an_address_becomes_no_option_of_a_program() {
    let lab = Lab::new();
    let instances =
        json!({"instances": [{"id": "1", "label": "-oOption=1", "main_ip": "-oOption=2", "internal_ip": "127.0.0.1"}]});
    lab.inject("k8s", json!([{"target": "/v2/instances", "effect": reply(200, instances)}]));
    lab.append_to_config("[commands.greet]\nkey = 'X'\nrun = ['ssh', '{name}']\nread_only = true");
    let ssh = lab.file("bin/ssh", "#!/bin/sh\necho \"given: $*.\"; exit 1");
    std::fs::set_permissions(&ssh, PermissionsExt::from_mode(0o700)).unwrap();
    let console = Console::start(lab.command("vultr.instance").env("PATH", ssh.parent().unwrap()), 80, 24);
    console.sees("-oOption=1").press("X").sees("taken for an option").escape_to("enter open");
    console.press("S").sees(r"given: -- 127\.0\.0\.1\.");
}
