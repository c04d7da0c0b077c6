//! `config.toml`.

use std::path::Path;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Account, files};
use crate::model::args::{self, Field, Shape};
use crate::model::{Fault, Problem, Result};

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Also use the accounts of scw, upctl, yc, openstack and vultr-cli.
    pub discover: bool,
    /// `auto`, a built-in theme, or the name of a file in `themes/` beside this one.
    pub theme: String,
    /// Draw with ASCII characters only.
    pub ascii: bool,
    /// Take clicks and the wheel.
    pub mouse: bool,
    pub accounts: IndexMap<String, Account>,
    /// For a command, the keys that replace its own.
    pub keys: IndexMap<String, Vec<String>>,
    /// For a kind, `fleet` or `attention`, the columns to show.
    pub columns: IndexMap<String, Vec<String>>,
    pub views: IndexMap<String, SavedView>,
    pub commands: IndexMap<String, UserCommand>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            discover: true,
            theme: "auto".into(),
            ascii: false,
            mouse: true,
            accounts: IndexMap::new(),
            keys: IndexMap::new(),
            columns: IndexMap::new(),
            views: IndexMap::new(),
            commands: IndexMap::new(),
        }
    }
}

/// A table to open by name, from the palette or the command line.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SavedView {
    /// A kind, `fleet` or `attention`.
    pub kind: String,
    #[serde(default)]
    pub filter: String,
    /// A column; with `-` before it, descending.
    pub sort: Option<String>,
    pub columns: Option<Vec<String>>,
}

/// A program to run on the selected row.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserCommand {
    /// The program and its arguments. `{name}`, `{id}`, `{address}` and any other column stand for the row's.
    pub run: Vec<String>,
    pub key: Option<String>,
    /// The kinds that it applies to. Default: all.
    #[serde(default)]
    pub kinds: Vec<String>,
    /// It changes nothing, so it needs no confirmation and runs on read-only accounts.
    #[serde(default)]
    pub read_only: bool,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let mut config: Self = parse_toml(&files::read_text(path)?).map_err(|fault| fault.within(path.display()))?;
        for (name, account) in &mut config.accounts {
            account.settle(name, path);
        }
        Ok(config)
    }
}

/// No error quotes a line or a misplaced value, as either may be a secret.
pub fn parse_toml<T: DeserializeOwned + JsonSchema>(text: &str) -> Result<T> {
    if let Err(error) = toml_edit::Document::parse(text) {
        let line = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count();
        return Err(Fault::invalid(format!("line {}: {}", line + 1, error.message())));
    }
    let source = config::File::from_str(text, config::FileFormat::Toml);
    let config = config::Config::builder().add_source(source).build().map_err(Fault::invalid)?;
    let misfits = misfits(&Field::of::<T>(), config.clone().try_deserialize().map_err(Fault::invalid)?);
    if !misfits.is_empty() {
        return Err(misfits.into());
    }
    config.try_deserialize().map_err(Fault::invalid)
}

fn misfits(root: &Field, mut document: Value) -> Vec<Problem> {
    let mut problems = root.missing(&document);
    root.walk(&args::Path::default(), &mut document, &mut |field, path, value| match (&field.shape, value) {
        (Shape::Object(_), Value::Object(entries)) => {
            let unknown = entries.keys().filter_map(|key| Some((key, field.child(key).err()?)));
            problems.extend(unknown.map(|(key, cause)| Problem::new(path.join(key), cause.replace("field", "key"))));
        }
        (Shape::Map(_), Value::Object(_)) | (Shape::List(_), Value::Array(_)) => {}
        (Shape::List(_), _) => problems.push(Problem::new(path.clone(), "must be a list, in [brackets]")),
        (Shape::Object(_) | Shape::Map(_), _) => {
            problems.push(Problem::new(path.clone(), format!("must be a table. {}", field.help).trim_end()));
        }
        _ => {}
    });
    problems
}
