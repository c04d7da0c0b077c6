//! What is made from the code: the reference pages, the schemas, completions and the man page.
//!
//! `FLEETDECK_GENERATE=1 cargo test generated` rewrites the files.

mod commands;
mod fields;
mod keys;
mod page;
mod sample_config;
mod schemas;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::CommandFactory;
use fleetdeck::cli::Arguments;
use fleetdeck::clouds::{clouds, kinds};

use crate::support::{BINARY, Lab, Ran};

const REWRITE: &str = "FLEETDECK_GENERATE=1 cargo test generated";
/// All that these hold is generated.
const FOLDERS: [&str; 2] = ["docs/fields", "assets/schemas"];

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs the binary in an empty home.
fn fleetdeck(words: &[&str]) -> Ran {
    let home = tempfile::tempdir().unwrap();
    Lab::finish(Command::new(BINARY).env_clear().env("HOME", home.path()).args(words))
}

fn wanted_files() -> BTreeMap<PathBuf, String> {
    let single = [("docs/keys.md", keys::page()), ("docs/commands.md", commands::page())];
    let single = single.map(|(path, text)| (path.to_owned(), text));
    let fields = clouds().iter().map(|cloud| (format!("docs/fields/{}.md", cloud.info.name), fields::page(cloud)));
    let schemas = schemas::all().map(|(name, text)| (format!("assets/schemas/{name}.json"), text));
    single.into_iter().chain(fields).chain(schemas).map(|(path, text)| (in_project(&path), text)).collect()
}

#[test]
fn generated_files_are_current() {
    let wanted = wanted_files();
    let present =
        || FOLDERS.iter().flat_map(|folder| in_project(folder).read_dir().unwrap()).map(|it| it.unwrap().path());
    if std::env::var_os("FLEETDECK_GENERATE").is_some() {
        FOLDERS.iter().for_each(|folder| fs::create_dir_all(in_project(folder)).unwrap());
        present().for_each(|path| fs::remove_file(path).unwrap());
        wanted.iter().for_each(|(path, text)| fs::write(path, text).unwrap());
    }
    let differs = |path: &PathBuf| fs::read_to_string(path).ok().as_ref() != wanted.get(path);
    let stale: BTreeSet<_> = present().chain(wanted.keys().cloned()).filter(differs).collect();
    assert!(stale.is_empty(), "out of date: {stale:#?}\nrun: {REWRITE}");
}

#[test]
fn completions_offer_every_command() {
    for shell in ["bash", "zsh", "fish"] {
        let script = fleetdeck(&["completions", shell]).ok().out;
        for command in Arguments::command().get_subcommands() {
            assert!(script.contains(command.get_name()), "{shell} lacks {}", command.get_name());
        }
        assert!(script.contains("dry-run"), "{shell} lacks the options");
        // clap's fish script has no positional values.
        assert!(shell == "fish" || kinds().all(|kind| script.contains(kind.info.name)), "{shell} lacks a kind");
    }
}

#[test]
fn the_man_page_covers_every_command_and_its_options() {
    let page = fleetdeck(&["man"]).ok().out.replace("\\-", "-");
    for command in Arguments::command().get_subcommands() {
        let name = command.get_name();
        let section = page.split("\n.SS ").find(|section| section.lines().next() == Some(name));
        let section = section.unwrap_or_else(|| panic!("no section for {name}"));
        for option in command.get_arguments().filter_map(clap::Arg::get_long) {
            assert!(section.contains(&format!("--{option}")), "{name} lacks --{option}");
        }
    }
}
