//! The last known rows of each list, to show at start. They never feed a plan, and hold no secret.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::clouds::{AnyKind, Connection, Rows};
use crate::model::{Resource, Row};
use crate::settings::files;

/// One kind of one account: a file for each scope. Nothing is kept of an account that cannot be recognised.
#[derive(Clone)]
pub struct Cache(Option<PathBuf>);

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
    /// Drops all that was kept under an account's name, which now has another secret or none.
    pub fn forget(root: &Path, account: &str) {
        let is_its = |folder: &str| folder.rsplit_once('-').is_some_and(|(name, _)| name == file_name(account));
        let folders = fs::read_dir(root).into_iter().flatten().flatten();
        for folder in folders.filter(|folder| is_its(&folder.file_name().to_string_lossy())) {
            let _ = fs::remove_dir_all(folder.path());
        }
    }

    /// An account whose settings or key have changed may be another account, so it starts afresh.
    pub fn new(root: &Path, kind: &AnyKind, on: &Connection) -> Self {
        let folder = |fingerprint| format!("{}-{fingerprint:016x}", file_name(&on.account.name));
        Self(on.account.fingerprint().map(|fingerprint| root.join(folder(fingerprint)).join(kind.info.name)))
    }

    /// What cannot be read is not there.
    pub fn load(&self, kind: &AnyKind, on: &Connection) -> Vec<(String, Timestamp, Rows)> {
        let files = self.0.iter().flat_map(fs::read_dir).flatten().flatten();
        let saved = files.filter_map(|file| serde_json::from_str(&fs::read_to_string(file.path()).ok()?).ok());
        let part = |Saved::<Resource> { scope, at, resources }| {
            let origin = Arc::new(kind.origin(on, &scope));
            (scope, at, resources.into_iter().map(|resource| Arc::new(Row::new(origin.clone(), resource))).collect())
        };
        saved.map(part).collect()
    }

    /// The writing goes on in the background. Most scopes are empty, and need no thread.
    pub fn save(&self, scope: &str, at: Timestamp, rows: &Rows) {
        let Some(folder) = &self.0 else { return };
        let path = folder.join(format!("rows-{}.json", file_name(scope)));
        if rows.is_empty() {
            return drop(fs::remove_file(path));
        }
        let (scope, rows) = (scope.to_owned(), rows.clone());
        tokio::task::spawn_blocking(move || {
            let saved = Saved { scope, at, resources: rows.iter().map(|row| &row.resource).collect() };
            if let Err(error) = files::write_private_with(&path, |file| Ok(serde_json::to_writer(file, &saved)?)) {
                log::warn!("{} was not written: {error}", path.display());
            }
        });
    }
}
