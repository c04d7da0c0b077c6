//! The findings that the operator has chosen not to see: an empty file for each, so that two consoles never clash.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::cache::file_name;
use crate::model::{Finding, Row};
use crate::settings::{Places, files};

#[derive(Clone, Default)]
pub struct Silences(HashSet<String>);

impl Silences {
    pub fn load(places: &Places) -> Self {
        let entries = std::fs::read_dir(Self::dir(places)).into_iter().flatten().flatten();
        Self(entries.filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }

    pub fn dir(places: &Places) -> PathBuf {
        places.state.join("silenced")
    }

    pub fn covers(&self, row: &Row, finding: &Finding) -> bool {
        !self.0.is_empty() && self.0.contains(&entry(row, finding))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, row: &Row) {
        self.0.extend(row.findings.iter().map(|finding| entry(row, finding)));
    }

    pub fn save(&self, dir: &Path) -> io::Result<()> {
        self.0.iter().try_for_each(|name| files::write_private(&dir.join(name), b""))
    }
}

fn entry(row: &Row, finding: &Finding) -> String {
    let (kind, account, id) = row.key();
    [account, kind, id, &finding.rule].map(file_name).join(",")
}
