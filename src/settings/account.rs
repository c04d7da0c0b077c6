//! `[accounts.NAME]`.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{SecretSource, files};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Account {
    #[serde(skip)]
    pub name: String,
    /// scaleway, upcloud, yandex, openstack or vultr.
    pub cloud: String,
    /// A profile, or `clouds.yaml` entry, of that cloud's own tool.
    pub profile: Option<String>,
    /// One of `{ env = "NAME" }`, `{ file = "PATH" }` and `{ command = ["PROGRAM", ...] }`. Default: the keyring.
    pub secret: Option<SecretSource>,
    /// No write leaves the process.
    #[serde(default)]
    pub read_only: bool,
    /// Replaces scheme, host and port for every service of the cloud.
    pub endpoint: Option<String>,
    /// The Scaleway zones or OpenStack regions to list. Default: all.
    #[serde(default)]
    pub zones: Vec<String>,
    /// The Scaleway project's id, or the OpenStack project's name.
    pub project: Option<String>,
    /// The Yandex folder's id.
    pub folder: Option<String>,
    /// Keystone's URL.
    pub auth_url: Option<String>,
    /// The OpenStack or UpCloud user, whose password the secret then is.
    pub username: Option<String>,
    /// A file of certificates to trust besides the system's.
    pub cacert: Option<PathBuf>,
    /// Skip the check of the cloud's certificate.
    #[serde(default)]
    pub insecure: bool,
    /// The colour of its name and its dialogs: a name such as `red`, or `#rrggbb`.
    pub accent: Option<String>,
    /// A filter for the resources that Pulumi or Terraform owns.
    pub managed: Option<String>,
    #[serde(default)]
    pub ssh: Ssh,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ssh {
    pub user: Option<String>,
    pub port: Option<u16>,
    /// As for `ssh -J`.
    pub jump: Option<String>,
    #[serde(default)]
    pub address: AddressChoice,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AddressChoice {
    /// The first that the machine lists, which is public if it has one.
    #[default]
    Any,
    Public,
    Private,
    Ipv6,
}

impl Account {
    /// Names it, and makes its paths independent of the current directory.
    pub(super) fn settle(&mut self, name: &str, config_dir: &Path) {
        self.name = name.into();
        self.cloud.make_ascii_lowercase();
        let secret_file = self.secret.as_mut().and_then(|secret| secret.file.as_mut());
        for path in [secret_file, self.cacert.as_mut()].into_iter().flatten() {
            *path = files::resolve(path, config_dir);
        }
    }

    /// Where requests go: `endpoint`, or else the cloud's own `origin`.
    pub fn origin<'a>(&'a self, origin: &'a str) -> &'a str {
        self.endpoint.as_deref().unwrap_or(origin).trim_end_matches('/')
    }
}
