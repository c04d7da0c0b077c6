//! What a cloud declares: how to sign in, how it words errors, and how it is divided.

use jiff::Timestamp;
use schemars::JsonSchema;
use secrecy::SecretString;

use super::{Api, Kind, Offer, Profile};
use crate::http::{Budget, Credential, Http, Reply};
use crate::model::{Choice, Fault, Result};
use crate::settings::{Account, Environment};

pub struct CloudInfo {
    /// As in the config, and before the dot of its kinds' names.
    pub name: &'static str,
    pub title: &'static str,
    pub budget: Budget,
    /// JSON keys whose values are masked wherever a request or a reply is shown.
    pub secret_keys: &'static [&'static str],
    /// What an account can be switched between in the console: `project`, `folder`, `region`.
    pub space: Option<&'static str>,
}

/// What a sign-in yields.
pub struct Pass<S> {
    pub credential: Credential,
    pub expires: Option<Timestamp>,
    pub session: S,
}

impl Pass<()> {
    /// For a key that is sent as it is.
    pub fn lasting(credential: Credential) -> Self {
        Self { credential, expires: None, session: () }
    }
}

pub trait Cloud: Sized + Send + Sync + 'static {
    const INFO: CloudInfo;

    /// The kind that gets the cloud's pane on Home.
    type Main: Kind<Cloud = Self>;

    /// Describes the secret, and the keys of `[accounts.NAME]` that mean something on this cloud.
    type Login: JsonSchema;

    /// What a sign-in tells besides the credential, such as a catalog of endpoints.
    type Session: Send + Sync;

    /// The accounts that the cloud's own tool would find. It reads files, but runs no program and sends no request.
    fn profiles(env: &Environment) -> Vec<Profile>;

    /// A file that the tool would read, and we do not until it is named.
    fn offer(_env: &Environment) -> Option<Offer> {
        None
    }

    /// Who signs in, where the settings say so without the secret.
    fn identity(account: &Account) -> Option<String> {
        account.username.clone()
    }

    /// Checks the account's settings. No I/O.
    fn new(account: &Account) -> Result<Self>;

    /// Runs once for all waiting requests, and again when the pass expires or is refused.
    fn sign_in(&self, http: &Http, secret: &SecretString) -> impl Future<Output = Result<Pass<Self::Session>>> + Send;

    /// Reads a reply with an error status.
    fn explain(reply: &Reply) -> Fault;

    /// One cheap call that needs a valid secret.
    fn ping(api: &Api<Self>) -> impl Future<Output = Result<()>> + Send;

    /// The zones or regions that are listed, and fail, each by itself.
    fn scopes(_api: &Api<Self>) -> impl Future<Output = Result<Vec<String>>> + Send {
        async { Ok(vec![String::new()]) }
    }

    /// What [`CloudInfo::space`] names.
    fn spaces(_api: &Api<Self>) -> impl Future<Output = Result<Vec<Choice>>> + Send {
        async { Ok(Vec::new()) }
    }

    /// Points the account at one of its `spaces`.
    fn switch(_account: &mut Account, _space: &str) {}
}
