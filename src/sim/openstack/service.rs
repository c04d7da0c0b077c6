//! The front of Nova and Cinder: their URLs, version discovery, the token check and microversions.

use serde_json::{Value, json};

use super::call::Call;
use super::keystone::{Keystone, PROJECT};
use super::region::Region;
use super::wire::{fault, no_route};
use crate::sim::json::without;
use crate::sim::{Answer, Reply, Request, World};

#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    Nova,
    Cinder,
}

/// Major and minor.
type Version = (u32, u32);

impl Service {
    pub fn named(word: &str) -> Option<Self> {
        [Self::Nova, Self::Cinder].into_iter().find(|service| service.word() == word)
    }

    /// In its URL and in the microversion header.
    fn word(self) -> &'static str {
        match self {
            Self::Nova => "compute",
            Self::Cinder => "volume",
        }
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Nova => "v2.1",
            Self::Cinder => "v3",
        }
    }

    fn versions(self, region: &Region) -> [Version; 2] {
        match self {
            Self::Nova => [(2, 1), (2, region.release.nova)],
            Self::Cinder => [(3, 0), (3, region.release.cinder.unwrap_or_default())],
        }
    }

    fn root(self, region: &Region, world: &World) -> String {
        format!("{}/{}/{}", world.origin, region.name, self.word())
    }

    fn project_suffix(self, region: &Region) -> String {
        if self == Self::Cinder || region.project_in_compute_url { format!("/{}", PROJECT.id) } else { String::new() }
    }

    pub fn url(self, region: &Region, world: &World) -> String {
        format!("{}/{}{}", self.root(region, world), self.prefix(), self.project_suffix(region))
    }

    pub fn serve(
        self,
        request: &Request,
        path: &[&str],
        id: &str,
        keystone: &Keystone,
        region: &mut Region,
        world: &mut World,
    ) -> Answer {
        let root = self.root(region, world);
        let path = match path {
            [] if self == Self::Cinder => return Ok(self.echo(self.versions(region)[0], self.discovery(&root, region))),
            [] => return Ok(self.discovery(&root, region)),
            [prefix, path @ ..] if *prefix == self.prefix() => path,
            _ => return Err(no_route()),
        };
        if self == Self::Cinder || !path.is_empty() {
            keystone.admit(request, world)?;
        }
        let version = self.wanted_version(request, region)?;
        let call = Call {
            request,
            id,
            minor: version.1,
            origin: world.origin.clone(),
            url: self.url(region, world),
            bookmark_url: root.clone() + &self.project_suffix(region),
        };
        let in_project = path.strip_prefix(&[PROJECT.id]).unwrap_or(path);
        let answer = self.check_version(version, region).and_then(|()| match (self, path) {
            (Self::Nova, []) => Ok(Reply::json(200, json!({"version": self.document(&root, region)}))),
            (Self::Cinder, []) => Ok(Reply { status: 200, ..self.discovery(&root, region) }),
            (Self::Nova, _) => region.route_nova(&call, in_project, world),
            (Self::Cinder, _) => region.route_cinder(&call, in_project, world),
        });
        Ok(self.echo(version, answer.unwrap_or_else(|refusal| refusal)))
    }

    fn wanted_version(self, request: &Request, region: &Region) -> Answer<Version> {
        let named = request
            .header("openstack-api-version")
            .and_then(|header| header.split(',').find_map(|entry| entry.trim().strip_prefix(self.word())));
        let legacy = request.header("x-openstack-nova-api-version").filter(|_| self == Self::Nova);
        let [lowest, highest] = self.versions(region);
        match named.or(legacy).map(str::trim) {
            None => Ok(lowest),
            Some("latest") => Ok(highest),
            Some(text) => {
                let version =
                    text.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
                version.ok_or_else(|| {
                    let rule = "Must be of format MajorNum.MinorNum.";
                    fault(400, format!("API Version String {text} is of invalid format. {rule}"))
                })
            }
        }
    }

    fn check_version(self, version: Version, region: &Region) -> Answer<()> {
        let [lowest, highest] = self.versions(region);
        if (lowest..=highest).contains(&version) {
            return Ok(());
        }
        let [version, lowest, highest] = [version, lowest, highest].map(dotted);
        let range = format!("Minimum is {lowest} and maximum is {highest}.");
        Err(fault(406, format!("Version {version} is not supported by the API. {range}")))
    }

    fn echo(self, version: Version, reply: Reply) -> Reply {
        let reply = reply.header("openstack-api-version", format!("{} {}", self.word(), dotted(version)));
        if self == Self::Nova { reply.header("x-openstack-nova-api-version", dotted(version)) } else { reply }
    }

    fn discovery(self, root: &str, region: &Region) -> Reply {
        let current = self.document(root, region);
        if self == Self::Cinder {
            return Reply::json(300, json!({"versions": [current]}));
        }
        let mut current = without(current, "media-types");
        current["links"] = json!([current["links"][0]]);
        let legacy = json!({
            "id": "v2.0",
            "status": "SUPPORTED",
            "version": "",
            "min_version": "",
            "updated": "2011-01-21T11:33:21Z",
            "links": [{"rel": "self", "href": format!("{root}/v2/")}],
        });
        Reply::json(200, json!({"versions": [legacy, current]}))
    }

    fn document(self, root: &str, region: &Region) -> Value {
        let [lowest, highest] = self.versions(region).map(dotted);
        let media_type = format!("application/vnd.openstack.{}+json;version={}", self.word(), &self.prefix()[1..]);
        json!({
            "id": format!("v{lowest}"),
            "status": "CURRENT",
            "version": highest,
            "min_version": lowest,
            "updated": "2022-08-31T00:00:00Z",
            "links": [
                {"rel": "self", "href": format!("{root}/{}/", self.prefix())},
                {"rel": "describedby", "type": "text/html", "href": "https://docs.openstack.org/"},
            ],
            "media-types": [{"base": "application/json", "type": media_type}],
        })
    }
}

fn dotted((major, minor): Version) -> String {
    format!("{major}.{minor}")
}
