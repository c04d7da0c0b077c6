//! The accounts to use: those of the config, each with its cloud.

use super::{Connection, cloud_named};
use crate::model::Result;
use crate::settings::{Account, Settings};

pub fn connections(settings: &Settings) -> Result<Vec<Connection>> {
    let connect = |account: &Account| {
        let place = format!("{}: accounts.{}.cloud", settings.places.config_file.display(), account.name);
        let cloud = cloud_named(&account.cloud).map_err(|fault| fault.within(place))?;
        Ok(Connection::new(cloud, Account { read_only: account.read_only || settings.read_only, ..account.clone() }))
    };
    settings.config.accounts.values().map(connect).collect()
}
