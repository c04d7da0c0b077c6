//! `openstack.volume`.

mod plans;

use super::endpoint::Endpoint;
use super::sign_in::Role;
use super::{OpenStack, as_choices, attachment, public, regions, regions_meant};
use crate::clouds::prelude::*;

const HOUR: i64 = 3_600;

pub struct Volumes;

/// A Cinder block storage volume.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VolumeArgs {
    /// Its name, which need not be unique.
    #[serde(default)]
    #[schemars(length(max = 255), transform = common)]
    name: String,
    /// In GiB. It can grow, and never shrink.
    #[schemars(range(min = 1))]
    size: u32,
    /// What it is for.
    #[serde(default)]
    #[schemars(length(max = 255))]
    description: String,
    /// The class of storage, which also decides whether servers can share it. Default: the cloud's.
    #[serde(default)]
    #[schemars(transform = pick("types"), transform = fixed, transform = common)]
    volume_type: String,
    /// Some clouds attach a volume only within its availability zone. Default: the cloud's.
    #[serde(default)]
    #[schemars(transform = fixed)]
    availability_zone: String,
    /// Default: the account's first.
    #[serde(default)]
    #[schemars(transform = pick("regions"), transform = fixed, transform = common)]
    region: String,
}

#[derive(Clone, Deserialize)]
pub struct Volume {
    pub id: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    name: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    description: String,
    #[serde(default)]
    pub status: String,
    #[serde(default)]
    size: u32,
    #[serde(default, deserialize_with = "lenient::nullable")]
    volume_type: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    availability_zone: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub multiattach: bool,
    #[serde(default, deserialize_with = "lenient::nullable")]
    metadata: BTreeMap<String, String>,
    /// Only those that are complete.
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub attachments: Vec<Use>,
    #[serde(default, deserialize_with = "lenient::time")]
    created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "lenient::time")]
    updated_at: Option<Timestamp>,
}

/// An attachment as Cinder knows it.
#[derive(Clone, Deserialize)]
pub struct Use {
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub server_id: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub device: String,
    #[serde(default, deserialize_with = "lenient::time")]
    pub attached_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct VolumeType {
    id: String,
    name: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    description: String,
}

#[derive(Clone)]
pub struct LiveVolume {
    cinder: Endpoint,
    volume: Volume,
    /// Why it is in error.
    reason: Option<String>,
    raw: Value,
}

impl Volume {
    pub async fn find(cinder: &Endpoint, id: &str) -> Result<Option<Self>> {
        cinder.find(&["volumes", id], "volume").await
    }

    /// Also `None` if the region has no Cinder.
    pub async fn within(api: &Api<OpenStack>, region: &str, id: &str) -> Result<Option<Self>> {
        match Endpoint::offered(api, Role::Storage, region).await? {
            Some(cinder) => Self::find(&cinder, id).await,
            None => Ok(None),
        }
    }

    pub fn title(&self) -> &str {
        if self.name.is_empty() { &self.id } else { &self.name }
    }

    pub fn size(&self) -> Cell {
        Cell::Size(self.size.into())
    }

    pub fn use_by(&self, server: &str) -> Option<&Use> {
        self.attachments.iter().find(|used| used.server_id == server)
    }

    /// The seconds after which its state counts as stuck, if it is one that passes.
    fn patience(&self) -> Option<i64> {
        match self.status.as_str() {
            "reserved" | "attaching" | "detaching" | "extending" | "managing" => Some(HOUR / 2),
            "creating" | "deleting" => Some(2 * HOUR),
            "downloading" | "uploading" | "retyping" | "backing-up" | "restoring-backup" => Some(24 * HOUR),
            _ => None,
        }
    }

    pub fn unchanged_for(&self) -> i64 {
        self.updated_at.or(self.created_at).map_or(0, |since| Timestamp::now().as_second() - since.as_second())
    }

    fn stuck(&self) -> Option<String> {
        let seconds = self.unchanged_for();
        (seconds > self.patience()?).then(|| format!("has been {} for {}", self.status, text::span(seconds)))
    }

    pub fn health(&self) -> Health {
        match self.status.as_str() {
            "available" | "in-use" => Health::Ok,
            "maintenance" | "awaiting-transfer" => Health::Warning,
            // That is also how the volume of a shelved server rests.
            "reserved" if self.stuck().is_some() => Health::Warning,
            status if status.starts_with("error") || self.stuck().is_some() => Health::Error,
            _ if self.patience().is_some() => Health::Busy,
            _ => Health::Unknown,
        }
    }

    /// Cinder's last word on a volume in error. Old clouds and some policies give none.
    async fn reason(&self, cinder: &Endpoint) -> Option<String> {
        if !self.status.starts_with("error") {
            return None;
        }
        let reply = cinder.read(|cinder| cinder.get(&["messages"]).query("resource_uuid", &self.id)).await.ok()?;
        Some(reply.value()["messages"][0]["user_message"].as_str()?.into())
    }

    fn resource(&self, region: &str) -> Resource {
        let broken = self.status.starts_with("error").then(|| format!("its status is {}", self.status));
        let idle = self.status == "available" && self.unchanged_for() > HOUR;
        Resource::new(&self.id, &self.name, &self.status, self.health())
            .cell("size", self.size())
            .cell("type", &self.volume_type)
            .cell("servers", self.attachments.len())
            .cell("multiattach", self.multiattach.then_some("multiattach"))
            .cell("region", region)
            .cell("az", &self.availability_zone)
            .cell("age", self.created_at)
            .labels(public(&self.metadata))
            .finding("error", broken, None)
            .finding("stuck", self.stuck(), None)
            .finding("unattached", idle.then(|| format!("{} attached to no server", self.size())), None)
    }
}

impl VolumeType {
    async fn all(cinder: &Endpoint) -> Result<Vec<Self>> {
        Ok(cinder.get(&["types"]).await?.at::<Items<Self>>(&["volume_types"])?.read)
    }
}

/// Cinder in `region`, or in the default region if that is empty.
async fn cinder_for(api: &Api<OpenStack>, region: &str) -> Result<Endpoint> {
    Endpoint::cinder(api, &regions_meant(api, Role::Storage, region).await?[0]).await
}

register!(Volumes);

impl Kind for Volumes {
    const INFO: KindInfo = KindInfo {
        name: "openstack.volume",
        noun: "volume",
        columns: &["size", "type", "servers", "region", "age", "az", "labels"],
        audited: true,
        creates: true,
        edits: true,
        ..KindInfo::PLAIN
    };

    type Cloud = OpenStack;
    type Live = LiveVolume;
    type Args = VolumeArgs;

    async fn scopes(api: &Api<OpenStack>) -> Result<Vec<String>> {
        match regions(api, Role::Storage).await? {
            // So that the list says why it is empty.
            none if none.is_empty() => OpenStack::scopes(api).await,
            regions => Ok(regions),
        }
    }

    async fn list(api: &Api<OpenStack>, listing: &mut Listing) -> Result<()> {
        let region = listing.scope();
        let Some(cinder) = Endpoint::offered(api, Role::Storage, &region).await? else {
            Endpoint::nova(api, &region).await?;
            listing.lacks(Fault::new(Cause::Refused, "this region has no Cinder"));
            return Ok(());
        };
        let take = |page| listing.add(page, |volume: &Volume| volume.resource(&cinder.region));
        cinder.pages("volumes", None, take).await.map(drop)
    }

    async fn read(api: &Api<OpenStack>, at: &Locator) -> Result<LiveVolume> {
        let cinder = Endpoint::cinder(api, &at.scope).await?;
        let (volume, raw): (Volume, _) = cinder.get(&["volumes", &at.id]).await?.both(&["volume"])?;
        Ok(LiveVolume { reason: volume.reason(&cinder).await, cinder, volume, raw })
    }

    fn describe(LiveVolume { cinder, volume, reason, raw }: &LiveVolume) -> Description {
        let servers = || volume.attachments.iter().map(|used| &used.server_id);
        let output = |used: &Use| json!({"instanceId": used.server_id, "device": used.device});
        Description {
            resource: volume.resource(&cinder.region),
            outputs: json!({
                "attachments": Vec::from_iter(volume.attachments.iter().map(output)),
                "bootable": raw["bootable"] == "true",
                "encrypted": raw["encrypted"],
                "multiattach": volume.multiattach,
                "snapshotId": raw["snapshot_id"],
                "sourceVolId": raw["source_volid"],
                "error": reason,
            }),
            raw: raw.clone(),
            links: vec![
                attachment::link(servers().map(|server| (server, &volume.id))),
                Link::to("servers", "openstack.server", servers()),
            ],
            scaling: None,
        }
    }

    fn actions() -> Vec<Action<Self>> {
        vec![Action::plan("delete", "Delete the volume and its data", plans::delete)]
    }

    fn args(LiveVolume { cinder, volume, .. }: &LiveVolume) -> VolumeArgs {
        let Volume { name, size, description, volume_type, availability_zone, .. } = volume.clone();
        VolumeArgs { name, size, description, volume_type, availability_zone, region: cinder.region.clone() }
    }

    /// Cinder trims both.
    fn normalize(args: &mut VolumeArgs, _: Option<&LiveVolume>) {
        for text in [&mut args.name, &mut args.description] {
            *text = text.trim().into();
        }
    }

    async fn create(api: &Api<OpenStack>, args: &VolumeArgs) -> Result<Plan> {
        plans::create(&cinder_for(api, &args.region).await?, args).await
    }

    async fn update(_: &Api<OpenStack>, live: &LiveVolume, base: &VolumeArgs, wanted: &VolumeArgs) -> Result<Plan> {
        plans::update(live, base, wanted).await
    }

    async fn choices(api: &Api<OpenStack>, source: &str, draft: &Value) -> Result<Vec<Choice>> {
        if source == "regions" {
            return Ok(as_choices(regions(api, Role::Storage).await?));
        }
        let types = VolumeType::all(&cinder_for(api, draft["region"].as_str().unwrap_or_default()).await?).await?;
        let choice = |VolumeType { id, name, description }| Choice {
            aliases: vec![id],
            ..Choice::new(&name, &name, description)
        };
        Ok(types.into_iter().map(choice).collect())
    }

    fn copy(args: &mut VolumeArgs) {
        if !args.name.is_empty() {
            args.name += "-copy";
        }
    }
}
