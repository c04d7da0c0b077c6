//! An API token, or a user name and its password.

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretString};

use crate::http::Credential;

pub fn credential(username: Option<&str>, secret: &SecretString) -> Credential {
    let secret = secret.expose_secret();
    match username {
        Some(user) => {
            Credential::new("authorization", format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{secret}"))))
        }
        None => Credential::bearer(secret),
    }
}
