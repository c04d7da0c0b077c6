//! Nova or Cinder in one region: its microversion, and its lists.
//!
//! A read asks for the newest version that fleetdeck knows. The cloud is asked for its own only when it refuses that,
//! or when a field depends on the answer, so a list costs no extra round trip.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use serde::de::DeserializeOwned;

use super::OpenStack;
use super::sign_in::Role;
use crate::clouds::prelude::*;

pub const REQUEST_ID: &str = "x-openstack-request-id";
/// For a change whose row was stamped before a list and committed after it, and for clocks that differ.
const OVERLAP: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub struct Version(pub u32, pub u32);

/// What was agreed with each URL.
#[derive(Default)]
pub struct Versions(Mutex<HashMap<String, Version>>);

#[derive(Clone)]
pub struct Endpoint {
    api: Api<OpenStack>,
    role: Role,
    url: String,
    pub region: String,
}

#[derive(Deserialize)]
struct Offered {
    id: String,
    /// Empty where there are no microversions.
    #[serde(default)]
    version: String,
}

#[derive(Deserialize)]
struct PageLink {
    rel: String,
    href: String,
}

impl Endpoint {
    pub async fn nova(api: &Api<OpenStack>, region: &str) -> Result<Self> {
        Self::required(api, Role::Compute, region).await
    }

    pub async fn cinder(api: &Api<OpenStack>, region: &str) -> Result<Self> {
        Self::required(api, Role::Storage, region).await
    }

    async fn required(api: &Api<OpenStack>, role: Role, region: &str) -> Result<Self> {
        let absent = || Fault::new(Cause::Refused, format!("the catalog has no {} in {region}", role.title()));
        Self::offered(api, role, region).await?.ok_or_else(absent)
    }

    pub async fn offered(api: &Api<OpenStack>, role: Role, region: &str) -> Result<Option<Self>> {
        let at = |url: &str| Self { api: api.clone(), role, url: url.into(), region: region.into() };
        Ok(api.pass().await?.session.url(role, region).map(at))
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Its name in the version header, and the newest version whose replies fleetdeck can read.
    fn dialect(&self) -> (&'static str, Version) {
        match self.role {
            Role::Compute => ("compute", Version(2, 79)),
            Role::Storage => ("volume", Version(3, 42)),
        }
    }

    fn agreed(&self) -> MutexGuard<'_, HashMap<String, Version>> {
        self.api.versions.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn version(&self) -> Version {
        self.agreed().get(&self.url).copied().unwrap_or(self.dialect().1)
    }

    /// For a plan's writes, which follow a read and so have a version that the cloud takes.
    pub fn service(&self) -> Service {
        let version = self.version();
        let service =
            Service::new(&self.url).header("openstack-api-version", format!("{} {version}", self.dialect().0));
        match self.role {
            // Nova reads only this one before 2.27.
            Role::Compute => service.header("x-openstack-nova-api-version", version),
            Role::Storage => service,
        }
    }

    async fn negotiate(&self) -> Result<Version> {
        let (root, major) = split_at_version(&self.url);
        let discover = async {
            let reply = self.api.send(Service::new(root).get(&[])).await;
            let offered: Vec<Offered> = reply.map_err(not_gone)?.at(&["versions"])?;
            let ours = offered.iter().filter(|api| major.is_empty() || api.id.trim_end_matches(".0") == major);
            let newest = self.dialect().1;
            Ok(ours.filter_map(|api| Version::parse(&api.version)).max().unwrap_or(Version(newest.0, 0)).min(newest))
        };
        let version = *self.api.remembered(&self.url, discover).await?;
        self.agreed().insert(self.url.clone(), version);
        Ok(version)
    }

    /// Refuses `field` by name if the cloud is too old for it.
    pub async fn require(&self, needed: Version, field: &str) -> Result<()> {
        let (offered, title) = (self.negotiate().await?, self.role.title());
        if offered >= needed {
            return Ok(());
        }
        Err(Fault::field(field, format!("needs microversion {needed} of {title}, and this cloud has {offered}")))
    }

    pub async fn read(&self, request: impl Fn(Service) -> Request) -> Result<Reply> {
        let tried = self.version();
        let outcome = self.api.send(request(self.service())).await;
        let refused = outcome.as_ref().is_err_and(|fault| fault.cause == Cause::Refused);
        if refused && self.negotiate().await.is_ok_and(|agreed| agreed < tried) {
            return self.api.send(request(self.service())).await;
        }
        outcome
    }

    pub async fn get(&self, path: &[&str]) -> Result<Reply> {
        self.read(|service| service.get(path)).await
    }

    /// What the reply holds under `key`, or `None` if the cloud says that it is gone.
    pub async fn find<T: DeserializeOwned>(&self, path: &[&str], key: &str) -> Result<Option<T>> {
        unless_gone(self.get(path).await)?.map(|reply| reply.at(&[key])).transpose()
    }

    /// Hands each page of `servers` or `volumes` to `take`. Gives a time, by the cloud's clock, before it began.
    pub async fn pages<T: DeserializeOwned>(
        &self,
        list: &str,
        filter: Option<(&str, &str)>,
        mut take: impl FnMut(Items<T>),
    ) -> Result<Option<Timestamp>> {
        let asked = Instant::now();
        let fetch = |next: Option<String>| async move {
            let query: Vec<_> = match next {
                Some(query) => form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
                None => filter.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
            };
            let request = |service: Service| {
                query.iter().fold(service.get(&[list, "detail"]), |request, (key, value)| request.query(key, value))
            };
            let reply = self.read(request).await?;
            let began = reply.time("date").and_then(|now| now.checked_sub(asked.elapsed() + OVERLAP).ok());
            let links: Vec<PageLink> = reply.maybe_at(&[&format!("{list}_links")])?.unwrap_or_default();
            // Only the query is taken, so that the token never goes to a host that a reply names.
            let next = links.iter().find(|link| link.rel == "next").and_then(|link| link.href.split_once('?'));
            Ok(((reply.items(&[list])?, began), next.map_or("", |(_, query)| query).to_owned()))
        };
        let mut earliest = None;
        paging::by_cursor(fetch, |(page, began)| {
            earliest = earliest.or(began);
            take(page);
        })
        .await?;
        Ok(earliest)
    }

    pub async fn all<T: DeserializeOwned>(&self, list: &str, filter: Option<(&str, &str)>) -> Result<Items<T>> {
        let mut items = Items::default();
        self.pages(list, filter, |page| items.append(page)).await?;
        Ok(items)
    }

    /// A check that runs `look` afresh each time.
    pub fn check<F>(&self, look: impl FnOnce(Self, Bindings) -> F + Clone + Send + Sync + 'static) -> Check
    where
        F: Future<Output = Result<Verdict>> + Send + 'static,
    {
        let endpoint = self.clone();
        self.api.check(move |_, bindings| look(endpoint, bindings))
    }
}

/// A missing version document says nothing about any resource.
fn not_gone(fault: Fault) -> Fault {
    let cause = if fault.cause == Cause::Gone { Cause::Refused } else { fault.cause };
    Fault { cause, ..fault }.within("version discovery")
}

/// The root of a service and its major version, without the project id that may follow.
fn split_at_version(url: &str) -> (&str, &str) {
    let is_version = |segment: &str| segment.strip_prefix('v').is_some_and(|number| number.parse::<f32>().is_ok());
    let segments = url.rmatch_indices('/').map(|(at, _)| (&url[..at], url[at + 1..].split('/').next().unwrap_or("")));
    segments.take(2).find(|(_, segment)| is_version(segment)).unwrap_or((url, ""))
}

impl Version {
    fn parse(text: &str) -> Option<Self> {
        let (major, minor) = text.split_once('.')?;
        Some(Self(major.parse().ok()?, minor.parse().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_two_integers() {
        assert!(Version::parse("2.100") > Version::parse("2.79"));
        assert_eq!(Version::parse(""), None);
    }

    #[test]
    fn discovery_leaves_out_the_version_and_the_project() {
        assert_eq!(split_at_version("https://x:8774/v2.1"), ("https://x:8774", "v2.1"));
        assert_eq!(split_at_version("https://x/volume/v3/c0fedb20"), ("https://x/volume", "v3"));
        assert_eq!(split_at_version("https://x/volume"), ("https://x/volume", ""));
    }
}
