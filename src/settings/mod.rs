//! The config file, accounts, and where a secret comes from. Resolved once, at start.

mod account;
mod config;
mod edit;
mod environment;
pub mod files;
mod keyring;
mod secret;
mod yaml;

use std::path::{Path, PathBuf};

pub use self::keyring::{Kept, Slot};
pub use account::{Account, AddressChoice, Ssh};
pub use config::{Config, SavedView, UserCommand, parse_toml};
pub use edit::ConfigFile;
pub use environment::{Environment, ToolFile};
use etcetera::BaseStrategy;
pub use secret::{Secret, SecretSource};

use crate::model::{Fault, Result};

#[derive(Clone, Debug)]
pub struct Settings {
    pub config: Config,
    pub places: Places,
    /// `--read-only`.
    pub read_only: bool,
    /// `--account`.
    pub only_account: Option<String>,
    /// Nothing real may be reached: no keyring, no `ssh`, no user's command.
    pub demo: bool,
}

#[derive(Clone, Debug)]
pub struct Places {
    pub config_file: PathBuf,
    pub cache: PathBuf,
    pub state: PathBuf,
}

impl Places {
    pub fn of_user() -> Result<Self> {
        let base = etcetera::choose_base_strategy().map_err(|_| Fault::invalid("no home directory; set HOME"))?;
        Ok(Self {
            config_file: base.config_dir().join("fleetdeck/config.toml"),
            cache: base.cache_dir().join("fleetdeck"),
            state: base.state_dir().unwrap_or(base.data_dir()).join("fleetdeck"),
        })
    }

    pub fn within(dir: &Path) -> Self {
        Self { config_file: dir.join("config.toml"), cache: dir.join("cache"), state: dir.join("state") }
    }

    pub fn themes(&self) -> PathBuf {
        self.config_file.with_file_name("themes")
    }
}

impl Settings {
    /// With no file at `places.config_file`, the defaults.
    pub fn load(places: Places) -> Result<Self> {
        let config = if places.config_file.exists() { Config::load(&places.config_file)? } else { Config::default() };
        Ok(Self { config, places, read_only: false, only_account: None, demo: false })
    }
}
