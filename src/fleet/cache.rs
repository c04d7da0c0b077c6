//! The last known rows of each list, to show at start. They never feed a plan, and hold no secret.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::clouds::{AnyKind, Connection, Rows};
use crate::model::{Resource, Row};
use crate::settings::files;

/// One kind of one account: a file for each scope.
#[derive(Clone)]
pub struct Cache(PathBuf);

#[derive(Serialize, Deserialize)]
struct Saved<R> {
    scope: String,
    at: Timestamp,
    resources: Vec<R>,
}

pub fn file_name(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    utf8_percent_encode(text, ESCAPED).to_string()
}

impl Cache {
    /// An account whose settings have changed may be another account, so it starts afresh.
    pub fn new(root: &Path, kind: &AnyKind, on: &Connection) -> Self {
        let mut settings = DefaultHasher::new();
        format!("{:?}", crate::settings::Account { read_only: false, ..on.account.clone() }).hash(&mut settings);
        Self(root.join(format!("{}-{:016x}", file_name(&on.account.name), settings.finish())).join(kind.info.name))
    }

    /// What cannot be read is not there.
    pub fn load(&self, kind: &AnyKind, on: &Connection) -> Vec<(String, Timestamp, Rows)> {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let saved = files.filter_map(|file| serde_json::from_str(&fs::read_to_string(file.path()).ok()?).ok());
        let part = |Saved::<Resource> { scope, at, resources }| {
            let origin = Arc::new(kind.origin(on, &scope));
            (scope, at, resources.into_iter().map(|resource| Arc::new(Row::new(origin.clone(), resource))).collect())
        };
        saved.map(part).collect()
    }

    pub fn save(&self, scope: &str, at: Timestamp, rows: &Rows) {
        let path = self.0.join(format!("rows-{}.json", file_name(scope)));
        if rows.is_empty() {
            return drop(fs::remove_file(path));
        }
        let saved = Saved { scope: scope.into(), at, resources: rows.iter().map(|row| &row.resource).collect() };
        if let Err(error) = files::write_private_with(&path, |file| Ok(serde_json::to_writer(file, &saved)?)) {
            log::warn!("{} was not written: {error}", path.display());
        }
    }
}
