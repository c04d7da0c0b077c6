//! What the clouds' own tools look at to find their accounts: variables, and files under a few directories.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{SecretSource, files, yaml};
use crate::model::Result;

/// It holds secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Environment {
    pub variables: BTreeMap<String, String>,
    pub home: PathBuf,
    pub current_dir: PathBuf,
    /// `/etc`.
    pub system_dir: PathBuf,
    /// An account's `profile_file`, which stands in for the tool's own.
    pub named_file: Option<PathBuf>,
}

impl Environment {
    pub fn of_process() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self {
            variables: std::env::vars_os().filter_map(text).collect(),
            home: std::env::home_dir().unwrap_or_else(|| "/".into()),
            current_dir: std::env::current_dir().unwrap_or_default(),
            system_dir: "/etc".into(),
            named_file: None,
        }
    }

    /// An empty variable counts as none. One that was sourced from a Windows file ends in a carriage return.
    pub fn variable(&self, name: &str) -> Option<&str> {
        Some(self.variables.get(name)?.trim_end_matches(['\r', '\n'])).filter(|value| !value.is_empty())
    }

    pub fn secret(&self, name: &str) -> Option<SecretSource> {
        Some(SecretSource::found(format!("the variable {name}"), self.variable(name)?))
    }

    pub fn path(&self, text: &str) -> PathBuf {
        Path::new(text).strip_prefix("~").map_or_else(|_| self.current_dir.join(text), |rest| self.home.join(rest))
    }

    pub fn path_in(&self, variable: &str) -> Option<PathBuf> {
        self.variable(variable).map(|text| self.path(text))
    }

    pub fn xdg_config_dir(&self) -> PathBuf {
        self.path_in("XDG_CONFIG_HOME").unwrap_or_else(|| self.home.join(".config"))
    }

    /// Where the platform would have programs keep their config.
    pub fn native_config_dir(&self) -> PathBuf {
        match std::env::consts::OS {
            "macos" => self.home.join("Library/Application Support"),
            "windows" => self.path_in("APPDATA").unwrap_or_else(|| self.xdg_config_dir()),
            _ => self.xdg_config_dir(),
        }
    }

    /// The named file, or else the first of `usual` that exists.
    pub fn tool_file(&self, usual: impl IntoIterator<Item = PathBuf>) -> Option<Result<ToolFile>> {
        self.named_file.clone().map(ToolFile::read).or_else(|| ToolFile::first_of(usual))
    }
}

pub struct ToolFile {
    pub path: PathBuf,
    /// Every single value in it is a text.
    pub document: Value,
}

impl ToolFile {
    pub fn first_of(paths: impl IntoIterator<Item = PathBuf>) -> Option<Result<Self>> {
        paths.into_iter().find(|path| path.is_file()).map(Self::read)
    }

    fn read(path: PathBuf) -> Result<Self> {
        let document = yaml::parse(&files::read_text(&path)?).map_err(|fault| fault.within(path.display()))?;
        Ok(Self { path, document })
    }

    pub fn source(&self) -> String {
        self.path.display().to_string()
    }

    pub fn secret(&self, value: &str) -> SecretSource {
        SecretSource::found(format!("the file {}", self.source()), value)
    }
}
