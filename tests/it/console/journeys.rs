//! What operators come to do, each by the hints on the screen.

use std::process::Command;

use crate::support::{Console, Lab};

#[test]
fn a_pool_is_created_scaled_watched_and_deleted_in_the_demo() {
    let home = tempfile::tempdir().unwrap();
    let mut console =
        Console::start(Command::new(env!("CARGO_BIN_EXE_fleetdeck")).arg("--demo").env("HOME", home.path()), 80, 24);
    console.sees("DEMO").sees("5 Vultr.*4 node pools").press("5n").sees("New node pool");
    console
        .press("prod\redge\rvc2-4c-8gb\r2")
        .sees(r"\$80.00 a month")
        .press("\x13")
        .sees("Create node pool edge")
        .apply();
    console.sees("Create node pool edge: done").press("/edge\r").sees("edge.*2/2").press("s4\r").sees("2 → 4").apply();
    console.sees("watch edge").sees("Scaling up: . of 4 ready").sees("Settled at 4");
    console.until("the bell", || console.output().contains("\x07\x1b]9;fleetdeck: edge: settled at 4"));
    console
        .press("\x04")
        .sees("Type edge to confirm")
        .sees("enter apply")
        .press("edge\r")
        .sees("Delete node pool edge: done");
    console.escape_to("0 of 4 node pools").press("q");
    assert_eq!(console.ends(), 0);
    assert_eq!(std::fs::read_dir(home.path()).unwrap().count(), 0, "the demo leaves nothing in the home");
}

/// The same journey where nothing else moves, so that each screen can be compared.
#[test]
fn each_screen_of_a_pools_life() {
    let lab = Lab::new();
    let console = lab.console("");
    super::snapshot(console.sees(r"\d machines.*! \d+ need attention"), "home");
    super::snapshot(console.press("5n").sees("New node pool"), "form");
    super::snapshot(console.press("prod\redge\r\r").sees("vc2-1c-2gb"), "picker");
    super::snapshot(console.press("vc2-4c-8gb\r0\x13").sees("must be at least 1"), "form_with_a_bad_value");
    super::snapshot(console.press("2\x13").sees("y apply"), "confirmation");
    super::snapshot(console.press("r").sees("POST"), "requests");
    console.apply().sees("edge: done").press("/edge\rz").sees("vultr.node-pool").sees("edge.*2/2");
    super::snapshot(console.press("s4").sees(r"\$160.00"), "scale");
    console.press("\r").apply().sees("Settled at 4").sees("Edit node pool edge: done").escape_to("edge.*4/4");
    super::snapshot(console.press("w").sees("Settled at 4").no_longer_sees("✓"), "watch");
    super::snapshot(console.escape_to("edge.*4/4").press("\r").sees("Related"), "detail");
    super::snapshot(console.press("\x04").sees("enter apply"), "typed_confirmation");
    super::snapshot(console.press("edge\r").sees("Delete node pool edge: done").press("J").sees("3 jobs"), "jobs");
}
