//! An account as a cloud's own tool knows it.

use std::path::PathBuf;

use serde_json::Value;

use crate::model::Fault;
use crate::settings::Account;

/// The profile of a tool that has just one, or the unnamed one of a tool that has several.
pub const DEFAULT: &str = "default";
/// The profile that a tool's variables make.
pub const VARIABLES: &str = "env";

pub struct Profile {
    /// Its `profile` is its name, which a file that cannot be read does not give.
    pub account: Account,
    pub fault: Option<Fault>,
}

/// A file that was found, and is not used until the operator names it.
pub struct Offer {
    pub file: PathBuf,
    /// Names the file, and says how to use it.
    pub advice: String,
}

impl Profile {
    pub fn new(name: &str, source: String, account: Account) -> Self {
        Self { account: Account { profile: Some(name.into()), source, ..account }, fault: None }
    }

    pub fn of_variables(account: Account) -> Self {
        Self::new(VARIABLES, "variables".into(), account)
    }

    pub fn unreadable(fault: Fault) -> Self {
        Self {
            account: Account { source: "a file that cannot be read".into(), ..Account::default() },
            fault: Some(fault),
        }
    }
}

/// A value in a tool's file. An empty one counts as none.
pub fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// A flag as Go and Python programs spell it.
pub fn flag(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "t" | "yes" | "on" | "1" => Some(true),
        "false" | "f" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// The entries of a map, the one called `first` first.
pub fn entries<'a>(map: &'a Value, first: Option<&str>) -> Vec<(&'a str, &'a Value)> {
    let mut entries = Vec::from_iter(map.as_object().into_iter().flatten().map(|(name, entry)| (name.as_str(), entry)));
    entries.sort_by_key(|(name, _)| Some(*name) != first);
    entries
}
