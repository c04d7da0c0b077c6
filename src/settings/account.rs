//! `[accounts.NAME]`.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Secret, SecretSource, files};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Account {
    #[serde(skip)]
    pub name: String,
    /// Where it came from, for people.
    #[serde(skip)]
    pub source: String,
    /// scaleway, upcloud, yandex, openstack or vultr.
    pub cloud: String,
    /// A profile, or `clouds.yaml` entry, of that cloud's own tool.
    pub profile: Option<String>,
    /// The file that holds `profile`, if it is not where that tool looks.
    pub profile_file: Option<PathBuf>,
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
    /// The id of the Scaleway project to create in while all are listed.
    pub default_project: Option<String>,
    /// The Scaleway zone to create in.
    pub default_zone: Option<String>,
    /// The Scaleway organization's id.
    pub organization: Option<String>,
    /// What Yandex's hosts end in. For Kazakhstan, `api.yandexcloud.kz`.
    pub api_domain: Option<String>,
    /// The Yandex folder's id.
    pub folder: Option<String>,
    /// Keystone's URL.
    pub auth_url: Option<String>,
    /// The OpenStack or UpCloud user, whose password the secret then is.
    pub username: Option<String>,
    /// The id of the OpenStack application credential that the secret belongs to.
    pub application_credential: Option<String>,
    /// The name of the OpenStack user's domain.
    pub user_domain: Option<String>,
    /// The name of the OpenStack project's domain.
    pub project_domain: Option<String>,
    /// Which of OpenStack's endpoints to use: public, internal or admin.
    pub interface: Option<String>,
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
    /// What else its profile says, under the keys of that tool. No secret.
    #[serde(skip)]
    pub details: BTreeMap<String, String>,
    /// The PEM files of a client certificate and its key.
    #[serde(skip)]
    pub client_certificate: Vec<PathBuf>,
    /// Typed during this run. It stands in for `secret`.
    #[serde(skip)]
    pub typed_secret: Option<Secret>,
    /// Read-only accounts that may turn out to be this one, once a program or a keyring has given their secrets.
    #[serde(skip)]
    pub read_only_if_same_as: Vec<Account>,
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
    pub fn settle(&mut self, name: &str, config_file: &Path) {
        self.name = name.into();
        self.cloud.make_ascii_lowercase();
        self.source = config_file.display().to_string();
        let secret_file = if let Some(SecretSource::File(path)) = &mut self.secret { Some(path) } else { None };
        for path in [secret_file, self.cacert.as_mut(), self.profile_file.as_mut()].into_iter().flatten() {
            *path = files::resolve(path, config_file.parent().unwrap_or(Path::new(".")));
        }
    }

    /// With what its profile says wherever it says nothing itself.
    pub fn over(self, profile: Self) -> Self {
        Self {
            source: format!("{}, {}", self.source, profile.source),
            secret: self.secret.or(profile.secret),
            endpoint: self.endpoint.or(profile.endpoint),
            zones: if self.zones.is_empty() { profile.zones } else { self.zones },
            project: self.project.or(profile.project),
            default_project: self.default_project.or(profile.default_project),
            default_zone: self.default_zone.or(profile.default_zone),
            organization: self.organization.or(profile.organization),
            api_domain: self.api_domain.or(profile.api_domain),
            folder: self.folder.or(profile.folder),
            auth_url: self.auth_url.or(profile.auth_url),
            username: self.username.or(profile.username),
            cacert: self.cacert.or(profile.cacert),
            insecure: self.insecure || profile.insecure,
            details: profile.details,
            client_certificate: profile.client_certificate,
            ..self
        }
    }

    /// The projects, folders and zones that it is narrowed to. None means all.
    pub fn spaces(&self) -> [Vec<&String>; 3] {
        [self.project.iter().collect(), self.folder.iter().collect(), self.zones.iter().collect()]
    }

    /// Changes with the settings, and with a secret that alone says whose account this is.
    /// `None` if a program gives that secret, as it may give another's next time.
    pub fn fingerprint(&self) -> Option<u64> {
        let settings = Self { read_only: false, typed_secret: None, read_only_if_same_as: Vec::new(), ..self.clone() };
        let mut hasher = DefaultHasher::new();
        format!("{settings:?}").hash(&mut hasher);
        // Our own keyring entry changes only by a login, which clears what was kept under the account's name.
        if self.username.is_none() && self.secret.is_some() {
            match self.secret_at_hand() {
                Some(secret) => secret.expose().hash(&mut hasher),
                None if self.project.is_some() || self.folder.is_some() => {}
                None => return None,
            }
        }
        Some(hasher.finish())
    }

    /// The keys that it sets of those that only some clouds have.
    pub fn particular_keys(&self) -> impl Iterator<Item = &'static str> {
        let texts = [
            ("project", &self.project),
            ("default_project", &self.default_project),
            ("default_zone", &self.default_zone),
            ("organization", &self.organization),
            ("api_domain", &self.api_domain),
            ("folder", &self.folder),
            ("auth_url", &self.auth_url),
            ("username", &self.username),
            ("application_credential", &self.application_credential),
            ("user_domain", &self.user_domain),
            ("project_domain", &self.project_domain),
            ("interface", &self.interface),
        ];
        let set = texts.into_iter().filter_map(|(key, value)| value.as_ref().and(Some(key)));
        set.chain((!self.zones.is_empty()).then_some("zones"))
    }

    /// Where requests go: `endpoint`, or else the cloud's own `origin`.
    pub fn origin<'a>(&'a self, origin: &'a str) -> &'a str {
        self.endpoint.as_deref().unwrap_or(origin).trim_end_matches('/')
    }
}
