//! `assets/config.toml` is written by hand, and held to the code here.

use fleetdeck::fleet::Accounts;
use fleetdeck::model::args::{Field, Shape};
use fleetdeck::settings::{Config, Places, Settings, parse_toml};
use fleetdeck::ui::{Abilities, App};
use regex::Regex;

const SAMPLE: &str = include_str!("../../../assets/config.toml");

/// An example has no space after its `#`.
fn uncommented() -> String {
    Regex::new(r"(?m)^#(\S)").unwrap().replace_all(SAMPLE, "$1").into()
}

fn keys(field: &Field) -> Vec<&str> {
    match &field.shape {
        Shape::List(entry) | Shape::Map(entry) => keys(entry),
        _ => field.fields().iter().flat_map(|child| keys(child).into_iter().chain([child.name.as_str()])).collect(),
    }
}

#[test]
fn the_sample_says_the_defaults() {
    assert_eq!(parse_toml::<Config>(SAMPLE).unwrap(), Config::default());
}

#[test]
fn the_sample_shows_every_key() {
    let (text, root) = (uncommented(), Field::of::<Config>());
    for key in keys(&root) {
        assert!(Regex::new(&format!(r"\b{key} = |\[{key}[.\]]")).unwrap().is_match(&text), "the sample lacks {key}");
    }
}

#[test]
fn the_samples_examples_load() {
    let home = tempfile::tempdir().unwrap();
    let places = Places::within(home.path());
    std::fs::write(&places.config_file, uncommented()).unwrap();
    // This checks each account's keys against its cloud, and sends no request.
    super::fleetdeck(&["--config", places.config_file.to_str().unwrap(), "jobs"]).ok();

    let settings = Settings::load(places).unwrap();
    let Config { accounts, keys, columns, views, commands, .. } = &settings.config;
    assert!(![accounts.len(), keys.len(), columns.len(), views.len(), commands.len()].contains(&0));
    for view in views.keys() {
        App::new(settings.clone(), Accounts::default(), Abilities::of(|_| None), Some(view)).unwrap();
    }
}
