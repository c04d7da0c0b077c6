//! The terminal always comes back.

use std::process::Stdio;

use super::{POOL, SERVER, in_shell, signal};
use crate::support::{Console, Lab};

#[test]
#[cfg(debug_assertions)]
fn after_a_panic() {
    let lab = Lab::new();
    for words in ["panic on the screen's thread", "panic in a task"] {
        let mut console = lab.console(POOL);
        console.sees("workers").paste(words);
        assert_eq!(console.ends(), 1);
        console.sees("this is a bug in fleetdeck");
    }
}

#[test]
fn after_a_signal_to_end() {
    let lab = Lab::new();
    for name in ["TERM", "HUP", "INT", "QUIT"] {
        let mut console = lab.console(POOL);
        signal(name, console.sees("workers").child.process_id().unwrap());
        assert_eq!(console.ends(), 0, "{name}");
    }
}

#[test]
fn after_ctrl_z_and_again_after_fg() {
    let lab = Lab::new();
    let shell = in_shell("set -m; \"$@\"; echo at the shell; read line; fg", &lab.command(POOL));
    let mut console = Console::start(&shell, 80, 24);
    console.sees("workers").press("\x1a").sees("at the shell");
    assert!(console.is_given_back());
    console.press("\r").sees("workers").press("/batch\r").no_longer_sees("workers").press("q");
    assert_eq!(console.ends(), 0);
}

/// It dies with the terminal raw, on the other screen, with no cursor, and reporting every movement of the mouse.
const DIES: &str = r"/bin/stty raw -echo; printf '\033[?1049h\033[?25l\033[?1003h'; kill -9 $$";

#[test]
fn after_an_editor_that_dies() {
    let lab = Lab::new();
    lab.file("editor", DIES);
    let mut console = Console::start(lab.command(POOL).env("EDITOR", "/bin/sh editor"), 80, 24);
    console.sees("workers").press("e").sees("review").press("\x0f").sees("SIGKILL");
    signal("TERM", console.child.process_id().unwrap());
    assert_eq!(console.ends(), 0);
}

#[test]
fn after_a_program_that_dies_or_is_interrupted() {
    let lab = Lab::new();
    lab.file("dies", DIES);
    lab.file("waits", "echo waiting; exec /bin/sleep 60");
    for (name, key) in [("dies", 'X'), ("waits", 'Y')] {
        lab.append_to_config(&format!(
            "[commands.{name}]\nkey = '{key}'\nrun = ['/bin/sh', '{name}']\nread_only = true"
        ));
    }
    let mut console = lab.console(SERVER);
    console.sees("api-1").press("X").sees("SIGKILL");
    assert!(console.is_given_back());
    console.press("\r").sees("api-1").press("Y").sees("waiting").press("\x03").sees("SIGINT");
    console.press("\r").sees("api-1").press("q");
    assert_eq!(console.ends(), 0);
}

#[test]
fn a_closed_pipe_is_no_failure_and_stops_no_job() {
    let lab = Lab::new();
    for line in ["list fleet -o json", "completions bash", "update vultr.node-pool batch --set tag=piped --yes"] {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        assert!(lab.command(line).stdout(closed()).stderr(closed()).status().unwrap().success(), "{line}");
    }
    assert_eq!(lab.args(POOL, "batch")["tag"], "piped");
}
