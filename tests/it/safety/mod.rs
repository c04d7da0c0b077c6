//! The promises of docs/safety.md, one file for each group of them.

mod edits;
mod jobs;
mod limits;
mod lists;
mod secrets;
mod terminal;
mod text;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::Lab;
use crate::support::reply;

const POOL: &str = "vultr.node-pool";
const SERVER: &str = "scaleway.server";

#[track_caller]
fn until(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn signal(name: &str, pid: u32) {
    assert!(Command::new("kill").args(["-s", name, &pid.to_string()]).status().unwrap().success());
}

/// The same command, started by `sh -c script` as `"$@"`.
fn in_shell(script: &str, command: &Command) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script, "sh"]).arg(command.get_program()).args(command.get_args());
    shell.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.current_dir(command.get_current_dir().unwrap());
    shell
}

/// At any depth.
fn files_in(dir: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

impl Lab {
    /// The history's files and the cache's.
    fn kept_files(&self) -> Vec<PathBuf> {
        [".local", ".cache"].iter().flat_map(|dir| files_in(&self.home.path().join(dir))).collect()
    }

    fn append_to_config(&self, text: &str) {
        std::fs::write(self.config(), std::fs::read_to_string(self.config()).unwrap() + "\n" + text).unwrap();
    }
}
