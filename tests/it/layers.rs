//! The shape of the source: imports run one way, and only a cloud's own folder knows that cloud.

use std::path::{Path, PathBuf};

use fleetdeck::clouds::clouds;
use regex::Regex;

/// Each layer, and those that it may import.
const LAYERS: [(&str, &[&str]); 8] = [
    ("model", &[]),
    ("settings", &["model"]),
    ("http", &["model", "settings"]),
    ("clouds", &["model", "settings", "http"]),
    ("fleet", &["model", "settings", "http", "clouds"]),
    ("ui", &["model", "settings", "http", "clouds", "fleet"]),
    ("cli", &["model", "settings", "http", "clouds", "fleet"]),
    // Were it to share wire types with the clients, a wrong field name would pass every test.
    ("sim", &[]),
];

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The files of a folder of `src`, by their paths from there, less their unit tests.
fn sources(folder: &str) -> impl Iterator<Item = (PathBuf, String)> {
    files(&src().join(folder)).into_iter().map(|path| {
        let text = std::fs::read_to_string(&path).unwrap();
        (path.strip_prefix(src()).unwrap().into(), code(text.split("#[cfg(test)]\nmod ").next().unwrap()))
    })
}

/// Less comments, and texts with a space in them, which are for people.
fn code(source: &str) -> String {
    let token = Regex::new(r#"//.*|'(?:\\.|[^\\'])'|"(?:\\[\s\S]|[^\\"])*""#).unwrap();
    let kept = |found: &regex::Captures| if found[0].contains(' ') { String::new() } else { found[0].into() };
    token.replace_all(source, kept).into()
}

/// The layers that `code` reaches from the crate's root, which is `depth` modules up.
fn imports(code: &str, depth: usize) -> Vec<&'static str> {
    let rooted = Regex::new(&format!(r"(?:\bcrate::|(?:super::){{{depth}}})(\w+|\{{[^;]*)")).unwrap();
    let paths = Vec::from_iter(rooted.captures_iter(code).map(|found| found.extract::<1>().1[0]));
    let named = Vec::from_iter(paths.iter().flat_map(|path| path.split(|c: char| !c.is_alphanumeric())));
    LAYERS.into_iter().map(|(layer, _)| layer).filter(|layer| named.contains(layer)).collect()
}

fn clouds_named(code: &str) -> Vec<&'static str> {
    let code = code.to_lowercase();
    clouds().iter().map(|cloud| cloud.info.name).filter(|name| code.contains(name)).collect()
}

#[test]
fn the_reader_sees_through_each_spelling() {
    let source =
        "use crate::{cli::run, ui};\n// crate::sim\nsuper::super::fleet::x('\"', \"on Vultr\", \"yandex.instance\")";
    assert_eq!(imports(&code(source), 2), ["fleet", "ui", "cli"]);
    assert_eq!(clouds_named(&code(source)), ["yandex"]);
}

#[test]
fn imports_run_one_way() {
    let folders = src().read_dir().unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(folders.count(), LAYERS.len(), "a folder of src is not in LAYERS");
    for (layer, allowed) in LAYERS {
        for (path, code) in sources(layer) {
            let depth = path.components().count() - usize::from(path.ends_with("mod.rs"));
            for imported in imports(&code, depth) {
                assert!(imported == layer || allowed.contains(&imported), "{} imports {imported}", path.display());
            }
        }
    }
}

#[test]
fn only_a_clouds_own_folder_and_the_registry_name_it() {
    let registry = ["clouds/mod.rs", "clouds/registry.rs"].map(Path::new);
    for (path, code) in ["model", "settings", "http", "clouds", "fleet", "ui", "cli"].into_iter().flat_map(sources) {
        for cloud in clouds_named(&code) {
            let own = path.starts_with(Path::new("clouds").join(cloud));
            assert!(own || registry.contains(&path.as_path()), "{} names {cloud}", path.display());
        }
    }
}

#[test]
fn only_the_console_draws() {
    for (path, code) in LAYERS.into_iter().filter(|(layer, _)| *layer != "ui").flat_map(|(layer, _)| sources(layer)) {
        assert!(!code.contains("ratatui"), "{} uses ratatui", path.display());
    }
}
