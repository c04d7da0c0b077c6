//! An API token, or a user name and its password.

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretString};

use super::UpCloud;
use crate::clouds::prelude::*;

const TOKEN_PREFIX: &str = "ucat_";

pub async fn sign_in(cloud: &UpCloud, http: &Http, secret: &SecretString) -> Result<Pass<()>> {
    let secret = secret.expose_secret();
    let Some(user) = cloud.username.as_ref().filter(|_| !secret.starts_with(TOKEN_PREFIX)) else {
        return Ok(Pass::lasting(Credential::bearer(secret)));
    };
    let pair = BASE64_STANDARD.encode(format!("{user}:{secret}"));
    let credential = Credential::new("authorization", format!("Basic {pair}"));
    // One request tries the password, so that a wrong one is not sent by every list at once.
    let trial = cloud.v1.get(&["account"]).purpose(Purpose::SignIn).idempotent();
    match http.send(&trial, Some(&credential)).await {
        Ok(_) | Err(Fault { cause: Cause::Forbidden, .. }) => Ok(Pass::lasting(credential)),
        Err(fault) => Err(Fault { message: fault.message.replace(&pair, text::MASK), ..fault }),
    }
}
