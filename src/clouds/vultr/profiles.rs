//! The key of `vultr-cli`, and the one in `VULTR_API_KEY`. Neither that tool nor Terraform can change the address.

use crate::clouds::profile::{DEFAULT, Profile, text};
use crate::settings::{Account, Environment};

pub fn find(env: &Environment) -> Vec<Profile> {
    let account = |secret| Account { secret: Some(secret), ..Account::default() };
    let file = env.tool_file([env.native_config_dir().join("vultr-cli.yaml"), env.home.join(".vultr-cli.yaml")]);
    let in_file = file.and_then(|file| match file {
        Ok(file) => Some(Profile::new(DEFAULT, file.source(), account(file.secret(text(&file.document["api-key"])?)))),
        Err(fault) => Some(Profile::unreadable(fault)),
    });
    in_file.into_iter().chain(env.secret("VULTR_API_KEY").map(account).map(Profile::of_variables)).collect()
}
