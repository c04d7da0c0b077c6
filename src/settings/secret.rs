//! Where a secret comes from. It is read when a sign-in needs it, and again after a refusal.

use std::path::PathBuf;

use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;

use super::{Account, files};
use crate::model::{Cause, Fault, Result};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretSource {
    /// The variable that holds it.
    pub env: Option<String>,
    /// The file that holds it.
    pub file: Option<PathBuf>,
}

impl Account {
    pub async fn read_secret(&self) -> Result<SecretString> {
        let missing = |message: String| Fault::new(Cause::Secret, message);
        let text = match &self.secret {
            Some(SecretSource { env: Some(name), file: None }) => {
                std::env::var(name).map_err(|_| missing(format!("the variable {name} is not set")))?
            }
            Some(SecretSource { env: None, file: Some(path) }) => {
                files::read_text(path).map_err(|fault| missing(fault.message))?
            }
            _ => return Err(missing("give `secret` exactly one of env and file".into())),
        };
        match text.trim() {
            "" => Err(missing("the secret is empty".into())),
            secret => Ok(secret.into()),
        }
    }
}
