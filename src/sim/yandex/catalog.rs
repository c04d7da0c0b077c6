//! What a group can refer to. It never changes, and its ids are the same under every seed.

use serde_json::{Value, json};

use super::listing::{page, parameter};
use super::proto::{Read, sparse};
use super::status::{Answer, Code, Status};
use crate::sim::json::merged;
use crate::sim::{Request, World};

pub const GIB: usize = 1 << 30;
pub const ZONES: [&str; 3] = ["ru-central1-a", "ru-central1-b", "ru-central1-d"];
const DISK_TYPES: [&str; 4] = ["network-hdd", "network-ssd", "network-ssd-nonreplicated", "network-ssd-io-m3"];
pub const PRODUCTION: Folder = Folder { name: "production", stem: "prod" };
pub const STAGING: Folder = Folder { name: "staging", stem: "stage" };
pub const UBUNTU: &str = "fd8ubuntu24040000002";

const CLOUD: &str = "b1gcloud000000000001";
const PUBLIC_IMAGES: &str = "standard-images";
/// Id, family and the smallest disk in GiB. A family's newest image comes last.
const IMAGES: [(&str, &str, usize); 5] = [
    ("fd8ubuntu22040000001", "ubuntu-2204-lts", 4),
    ("fd8ubuntu24040000001", "ubuntu-2404-lts", 4),
    (UBUNTU, "ubuntu-2404-lts", 4),
    ("fd8debian12000000001", "debian-12", 3),
    ("fd8container00000001", "container-optimized-image", 15),
];

pub struct Folder {
    pub name: &'static str,
    stem: &'static str,
}

impl Folder {
    pub fn id(&self) -> String {
        self.child("b1g", 1)
    }

    pub fn network(&self) -> String {
        self.child("enp", 1)
    }

    pub fn subnet(&self, zone: usize) -> String {
        self.child("e9b", zone + 1)
    }

    pub fn security_group(&self) -> String {
        self.child("enp", 2)
    }

    pub fn manager(&self) -> String {
        self.child("aje", 1)
    }

    fn child(&self, prefix: &str, number: usize) -> String {
        format!("{prefix}{:0<16}{number}", self.stem)
    }
}

pub struct Catalog {
    /// Each item, after the key of its list.
    items: Vec<(&'static str, Value)>,
}

impl Catalog {
    pub fn new(world: &World) -> Self {
        let mut items = Vec::new();
        let mut add = |list, id: &str, name: &str, fields| {
            let head = json!({"id": id, "createdAt": world.days_ago(400), "name": name});
            items.push((list, sparse(merged(head, fields))));
        };
        add("clouds", CLOUD, "company", json!({"organizationId": "bpfcompany0000000001"}));
        for folder in [PRODUCTION, STAGING] {
            let (id, network, default_group) = (folder.id(), folder.network(), folder.security_group());
            add("folders", &id, folder.name, json!({"cloudId": CLOUD, "status": "ACTIVE"}));
            add("networks", &network, "default", json!({"folderId": id, "defaultSecurityGroupId": default_group}));
            for (index, zone) in ZONES.iter().enumerate() {
                let blocks = [format!("10.{}.0.0/16", 128 + index)];
                let fields = json!({"folderId": id, "networkId": network, "zoneId": zone, "v4CidrBlocks": blocks});
                add("subnets", &folder.subnet(index), &format!("default-{zone}"), fields);
            }
            for (group, name) in [(&default_group, "default-sg"), (&folder.child("enp", 3), "web")] {
                let is_default = *group == default_group;
                let fields =
                    json!({"folderId": id, "networkId": network, "status": "ACTIVE", "defaultForNetwork": is_default});
                add("securityGroups", group, name, fields);
            }
            for (account, name) in [(folder.manager(), "group-manager"), (folder.child("aje", 2), "app-node")] {
                add("serviceAccounts", &account, name, json!({"folderId": id}));
            }
        }
        for (id, family, smallest) in IMAGES {
            let fields = json!({
                "folderId": PUBLIC_IMAGES, "family": family, "status": "READY", "os": {"type": "LINUX"},
                "storageSize": (2 * GIB).to_string(), "minDiskSize": (smallest * GIB).to_string(),
            });
            add("images", id, &format!("{family}-v{}", &id[19..]), fields);
        }
        for (zone, status) in ZONES.map(|zone| (zone, "UP")).into_iter().chain([("ru-central1-c", "DOWN")]) {
            items.push(("zones", json!({"id": zone, "regionId": "ru-central1", "status": status})));
        }
        items.extend(DISK_TYPES.map(|id| ("diskTypes", json!({"id": id, "zoneIds": ZONES}))));
        Self { items }
    }

    pub fn all(&self, list: &str) -> impl Iterator<Item = &Value> {
        self.items.iter().filter(move |(key, _)| *key == list).map(|(_, item)| item)
    }

    pub fn find(&self, list: &str, id: &str) -> Option<&Value> {
        self.all(list).find(|item| item["id"] == id)
    }

    /// The subnet in which an interface's specification puts a machine of `zone`.
    pub fn subnet(&self, interface: &Value, zone: &str) -> Option<&Value> {
        let named = interface["subnetIds"].list();
        self.all("subnets").filter(|subnet| subnet["zoneId"] == zone).find(|subnet| {
            named.contains(&subnet["id"]) || (named.is_empty() && subnet["networkId"] == interface["networkId"])
        })
    }

    /// A folder that does not exist looks like someone else's.
    pub fn enter<'a>(&self, folder: &'a str) -> Answer<&'a str> {
        self.find("folders", folder).map(|_| folder).ok_or_else(|| Code::PermissionDenied.because("Permission denied"))
    }

    pub fn folder<'a>(&self, request: &'a Request) -> Answer<&'a str> {
        self.enter(parameter(request, "folderId")?)
    }

    pub fn answer(&self, request: &Request, service: &str, list: &str, id: Option<&str>) -> Answer {
        let parent = match (service, list) {
            ("compute", "images:latestByFamily") => return self.latest_image(request),
            ("resource-manager", "clouds") | ("compute", "zones" | "diskTypes") => None,
            ("resource-manager", "folders") => Some("cloudId"),
            ("compute", "images") | ("vpc", "networks" | "subnets" | "securityGroups") | ("iam", "serviceAccounts") => {
                Some("folderId")
            }
            _ => return Err(Status::no_route()),
        };
        if let Some(id) = id {
            return self.find(list, id).cloned().ok_or_else(|| Status::not_found("Resource", id));
        }
        match parent {
            Some(parent) => page(request, list, self.children(request, list, parent)?.cloned()),
            None => page(request, list, self.all(list).cloned()),
        }
    }

    fn children(&self, request: &Request, list: &str, parent: &str) -> Answer<impl Iterator<Item = &Value>> {
        let id = parameter(request, parent)?;
        if ![CLOUD, PUBLIC_IMAGES].contains(&id) {
            self.enter(id)?;
        }
        Ok(self.all(list).filter(move |item| item[parent] == id))
    }

    fn latest_image(&self, request: &Request) -> Answer {
        let family = parameter(request, "family")?;
        let latest = self.children(request, "images", "folderId")?.filter(|image| image["family"] == family).last();
        latest.cloned().ok_or_else(|| Status::not_found("Image family", family))
    }
}
