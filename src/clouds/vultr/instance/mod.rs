//! `vultr.instance`.

mod plans;

use std::sync::Arc;

use super::catalog::Catalog;
use super::{Vultr, pages};
use crate::clouds::prelude::*;

pub struct Instances;

/// A cloud compute instance.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct InstanceArgs {
    /// The instance's name. Its hostname stays as it is.
    #[serde(default)]
    #[schemars(transform = common)]
    label: String,
    /// Its tags.
    #[serde(default)]
    #[schemars(transform = common)]
    tags: Vec<String>,
}

#[derive(Clone, Deserialize)]
pub struct Instance {
    pub id: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    label: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    region: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    plan: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    os: String,
    /// Of the subscription: it stays `active` while the instance is off.
    #[serde(default, deserialize_with = "lenient::nullable")]
    status: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub power_status: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    server_status: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    main_ip: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    v6_main_ip: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    internal_ip: String,
    tags: Option<Vec<String>>,
    /// What older replies have in place of `tags`.
    tag: Option<String>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    vke_cluster_id: String,
    #[serde(default, deserialize_with = "lenient::time")]
    date_created: Option<Timestamp>,
}

#[derive(Clone)]
pub struct LiveInstance {
    instance: Instance,
    catalog: Arc<Catalog>,
    raw: Value,
}

impl Instance {
    pub async fn fetch(api: &Api<Vultr>, id: &str) -> Result<(Self, Value)> {
        api.send(api.v2.get(&["instances", id])).await?.both(&["instance"])
    }

    pub fn addresses(&self) -> [&str; 3] {
        [&self.main_ip, &self.v6_main_ip, &self.internal_ip]
    }

    fn name(&self) -> &str {
        if self.label.is_empty() { &self.id } else { &self.label }
    }

    fn tags(&self) -> Vec<String> {
        self.tags.clone().unwrap_or_else(|| self.tag.iter().filter(|tag| !tag.is_empty()).cloned().collect())
    }

    fn is_worker(&self) -> bool {
        !self.vke_cluster_id.is_empty()
    }

    /// The most telling of its three status words, and what it means.
    fn state(&self) -> (&str, Health) {
        match (self.status.as_str(), self.power_status.as_str(), self.server_status.as_str()) {
            (word @ "suspended", ..) => (word, Health::Error),
            (word @ ("pending" | "resizing"), ..) | ("active", _, word @ "locked") => (word, Health::Busy),
            ("active", word @ "stopped", _) => (word, Health::Off),
            ("active", word @ "running", "none" | "installingbooting") => (word, Health::Busy),
            ("active", word @ "running", _) => (word, Health::Ok),
            ("active", word, _) | (word, ..) => (word, Health::Unknown),
        }
    }

    fn resource(&self, catalog: &Catalog) -> Resource {
        let (status, health) = self.state();
        Resource::new(&self.id, &self.label, status, health)
            .cell("type", &self.plan)
            .cell("zone", &self.region)
            .cell("role", self.is_worker().then_some("worker"))
            .cell("os", &self.os)
            .cell("age", self.date_created)
            .addresses(self.addresses())
            .tags(self.tags())
            .cost(catalog.price(&self.plan, 1))
            .finding("suspended", (health == Health::Error).then_some("Vultr has suspended it"), None)
            .finding("stopped", (health == Health::Off).then_some("stopped, and still billed in full"), None)
    }
}

register!(Instances);

impl Kind for Instances {
    const INFO: KindInfo = KindInfo {
        name: "vultr.instance",
        noun: "instance",
        columns: &["type", "zone", "address", "cost", "role", "age", "os", "labels"],
        machine: true,
        audited: true,
        edits: true,
        ..KindInfo::PLAIN
    };

    type Cloud = Vultr;
    type Live = LiveInstance;
    type Args = InstanceArgs;

    async fn list(api: &Api<Vultr>, listing: &mut Listing) -> Result<()> {
        let catalog = Catalog::or_empty(api).await;
        let add = |page| listing.add(page, |instance: &Instance| instance.resource(&catalog));
        pages(api, api.v2.get(&["instances"]), "instances", add).await
    }

    async fn read(api: &Api<Vultr>, at: &Locator) -> Result<LiveInstance> {
        let (instance, catalog) = tokio::join!(Instance::fetch(api, &at.id), Catalog::or_empty(api));
        let (instance, raw) = instance?;
        Ok(LiveInstance { instance, catalog, raw })
    }

    fn describe(LiveInstance { instance, catalog, raw }: &LiveInstance) -> Description {
        Description {
            resource: instance.resource(catalog),
            outputs: json!({
                "hostname": raw["hostname"],
                "subscriptionStatus": instance.status,
                "powerStatus": instance.power_status,
                "serverStatus": instance.server_status,
                "vcpus": raw["vcpu_count"],
                "memoryMb": raw["ram"],
                "diskGb": raw["disk"],
            }),
            raw: raw.clone(),
            links: vec![
                Link::to("node", "vultr.node", instance.is_worker().then_some(&instance.id)),
                Link::to("cluster", "vultr.cluster", [&instance.vke_cluster_id]),
            ],
            scaling: None,
        }
    }

    fn actions() -> Vec<Action<Self>> {
        vec![
            Action::plan("start", "Start the instance", plans::start),
            Action::plan("stop", "Halt the instance; it is still billed", plans::stop),
            Action::plan("reboot", "Restart the instance", plans::reboot),
            Action::plan("delete", "Delete the instance and its disk", plans::delete),
        ]
    }

    fn args(LiveInstance { instance, .. }: &LiveInstance) -> InstanceArgs {
        InstanceArgs { label: instance.label.clone(), tags: instance.tags() }
    }

    async fn update(api: &Api<Vultr>, live: &LiveInstance, base: &InstanceArgs, wanted: &InstanceArgs) -> Result<Plan> {
        Ok(plans::update(api, &live.instance, base, wanted))
    }
}
