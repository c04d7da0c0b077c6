//! Where a secret comes from. It is read when a sign-in needs it, and again after a refusal.

use std::fmt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use super::keyring::Slot;
use super::{Account, files};
use crate::model::text::MASK;
use crate::model::{Cause, Fault, Result};

/// Long enough to touch a security key, or to sign in through a browser.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenSource")]
#[schemars(with = "WrittenSource")]
pub enum SecretSource {
    Env(String),
    File(PathBuf),
    Command(Vec<String>),
    /// In a file or a variable of the cloud's own tool.
    Found {
        place: String,
        value: Secret,
    },
    /// In the keyring entries of a Go program, the first of which that exists counts.
    GoKeyring(Vec<Slot>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenSource {
    /// The variable that holds it.
    env: Option<String>,
    /// The file that holds it.
    file: Option<PathBuf>,
    /// The program that prints it, and its arguments.
    command: Option<Vec<String>>,
}

impl TryFrom<WrittenSource> for SecretSource {
    type Error = &'static str;

    fn try_from(WrittenSource { env, file, command }: WrittenSource) -> Result<Self, Self::Error> {
        match (env, file, command) {
            (Some(name), None, None) => Ok(Self::Env(name)),
            (None, Some(path), None) => Ok(Self::File(path)),
            (None, None, Some(words)) if !words.is_empty() => Ok(Self::Command(words)),
            _ => Err("expected exactly one of env, file and command"),
        }
    }
}

/// A secret that settings can hold: it compares, and does not print.
#[derive(Clone)]
pub struct Secret(SecretString);

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.expose() == other.expose()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl Secret {
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    fn trimmed(text: &str, source: &SecretSource) -> Result<Self> {
        match text.trim() {
            "" => Err(missing(format!("{source} gives an empty secret"))),
            secret => Ok(secret.into()),
        }
    }
}

impl SecretSource {
    pub fn found(place: impl ToString, value: &str) -> Self {
        Self::Found { place: place.to_string(), value: value.into() }
    }

    /// `None` where that takes a program or a keyring.
    fn at_hand(&self) -> Option<Result<Secret>> {
        let text = match self {
            Self::Found { value, .. } => return Some(Ok(value.clone())),
            Self::Env(name) => std::env::var(name).map_err(|_| missing(format!("{self} is not set"))),
            Self::File(path) => files::read_text(path).map_err(|fault| missing(fault.message)),
            Self::Command(_) | Self::GoKeyring(_) => return None,
        };
        Some(text.and_then(|text| Secret::trimmed(&text, self)))
    }

    async fn read(&self) -> Result<Secret> {
        match self {
            Self::Command(words) => Secret::trimmed(&output_of(words).await.map_err(|fault| fault.within(self))?, self),
            Self::GoKeyring(slots) => {
                for slot in slots {
                    if let Some(stored) = slot.read().await? {
                        return from_go_keyring(stored);
                    }
                }
                Err(missing(format!("there is no secret in {self}")))
            }
            _ => self.at_hand().expect("only commands and keyrings are not at hand"),
        }
    }
}

impl fmt::Display for SecretSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Env(name) => write!(f, "the variable {name}"),
            Self::File(path) => write!(f, "the file {}", path.display()),
            // An argument may be a secret.
            Self::Command(words) => write!(f, "the command {}", words[0]),
            Self::Found { place, .. } => f.write_str(place),
            Self::GoKeyring(slots) => write!(f, "the keyring's {} entry", slots[0].service),
        }
    }
}

impl Account {
    pub async fn read_secret(&self) -> Result<SecretString> {
        let secret = match (&self.typed_secret, &self.secret) {
            (Some(typed), _) => typed.clone(),
            (None, Some(source)) => source.read().await?,
            (None, None) => self.slot().read().await?.ok_or_else(|| missing("the keyring holds no secret for it"))?,
        };
        Ok(secret.0)
    }

    /// The secret, if it can be had without waiting: a named pipe, like a program, is left until a sign-in.
    pub fn secret_at_hand(&self) -> Option<Secret> {
        self.typed_secret.clone().or_else(|| match self.secret.as_ref()? {
            SecretSource::File(path) if !path.is_file() => None,
            source => source.at_hand()?.ok(),
        })
    }

    /// Its keyring entry, whose name holds the host: an account of the same name in another config gets nothing.
    pub fn slot(&self) -> Slot {
        let url = self.endpoint.as_ref().or(self.auth_url.as_ref()).and_then(|url| url::Url::parse(url).ok());
        let host = url.as_ref().map(url::Url::authority).or(self.api_domain.as_deref());
        let at = host.map(|host| format!("@{host}")).unwrap_or_default();
        Slot { service: "fleetdeck", user: format!("{}/{}{at}", self.cloud, self.name) }
    }
}

/// What the program says on failure is not shown, as it may hold the secret.
async fn output_of(words: &[String]) -> Result<String> {
    let mut command = tokio::process::Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(COMMAND_TIMEOUT, command.output())
        .await
        .map_err(|_| missing(format!("no answer in {} s", COMMAND_TIMEOUT.as_secs())))?
        .map_err(missing)?;
    if !output.status.success() {
        return Err(missing(format!("failed with {}; run it yourself to see why", output.status)));
    }
    let text = files::text_of(output.stdout.as_slice()).map_err(missing)?;
    // A password manager prints notes below the secret. Only a JSON key has several lines.
    Ok(if text.trim_start().starts_with('{') { text } else { text.lines().next().unwrap_or_default().into() })
}

fn from_go_keyring(stored: Secret) -> Result<Secret> {
    let Some(encoded) = stored.expose().strip_prefix("go-keyring-base64:") else { return Ok(stored) };
    let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| missing("the keyring's entry is not base64"))?;
    Ok(files::text_of(bytes.as_slice())?.as_str().into())
}

pub(super) fn missing(message: impl ToString) -> Fault {
    Fault::new(Cause::Secret, message)
}
