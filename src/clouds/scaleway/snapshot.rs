//! `scaleway.snapshot`, of Block volumes and of local ones.

use super::Scaleway;
use super::endpoint::{BLOCK_SNAPSHOTS, Collection, LOCAL_SNAPSHOTS, Named};
use super::part::{EDITABLE, Found, Part, Parts};
use super::place::Place;
use super::volume::{Volume, VolumeType, gigabytes};
use super::writes::{health, merged};
use crate::clouds::prelude::*;

#[derive(Clone, Deserialize)]
pub struct Snapshot {
    id: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    pub size: u64,
    /// Block's have none.
    volume_type: Option<String>,
    #[serde(default, alias = "status")]
    state: String,
    /// Null once the volume is deleted.
    #[serde(alias = "parent_volume")]
    base_volume: Option<Named>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    tags: Vec<String>,
    #[serde(default, alias = "created_at", deserialize_with = "lenient::time")]
    creation_date: Option<Timestamp>,
}

/// A copy of a volume as it was at one time.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotArgs {
    /// Its name.
    #[schemars(length(min = 1))]
    name: String,
    /// The volume to copy. Required for a new snapshot.
    #[schemars(transform = pick("scaleway.volume"), transform = fixed, transform = common)]
    volume_id: Option<String>,
    /// Its tags.
    #[serde(default)]
    tags: Vec<String>,
    #[serde(flatten)]
    place: Place,
}

impl Snapshot {
    fn volume_id(&self) -> Option<&str> {
        self.base_volume.as_ref().map(|volume| volume.id.as_str())
    }
}

register!(Parts<Snapshot>);

impl Part for Snapshot {
    const INFO: KindInfo = KindInfo {
        name: "scaleway.snapshot",
        noun: "snapshot",
        columns: &["volume", "size", "age", "zone", "type", "labels"],
        ..EDITABLE
    };
    const STORES: &'static [Collection] = &[BLOCK_SNAPSHOTS, LOCAL_SNAPSHOTS];

    type Args = SnapshotArgs;

    fn resource(&self, zone: &str) -> Resource {
        Resource::new(&self.id, &self.name, &self.state, health(&self.state))
            .under(self.volume_id().unwrap_or_default())
            .cell("volume", self.base_volume.as_ref().map(|volume| &volume.name))
            .cell("size", gigabytes(self.size))
            .cell("age", self.creation_date)
            .cell("zone", zone)
            .cell("type", self.volume_type.as_deref().unwrap_or("sbs_volume"))
            .tags(&self.tags)
    }

    fn outputs(Found { item, .. }: &Found<Self>) -> Value {
        json!({"sizeInGb": gigabytes(item.size).to_json(), "createdAt": item.creation_date})
    }

    fn links(&self) -> Vec<Link> {
        vec![Link::to("volume", "scaleway.volume", self.volume_id())]
    }

    fn args(found: &Found<Self>) -> SnapshotArgs {
        let Self { name, tags, .. } = found.item.clone();
        SnapshotArgs { name, volume_id: found.item.volume_id().map(Into::into), tags, place: found.place() }
    }

    fn fields(args: &SnapshotArgs) -> Value {
        json!({"name": args.name, "tags": args.tags})
    }

    async fn create(api: &Api<Scaleway>, args: &SnapshotArgs) -> Result<Plan> {
        let place = args.place.settled(api)?;
        let id = args.volume_id.as_ref().ok_or_else(|| Fault::field("volumeId", "is required"))?;
        let volume = Found::<Volume>::named_by(api, &place.zone, "volumeId", id).await?.item;
        let store = if volume.kind() == VolumeType::LSsd { LOCAL_SNAPSHOTS } else { BLOCK_SNAPSHOTS };
        let (what, fields) = (format!("snapshot {}", args.name), merged(Self::fields(args), json!({"volume_id": id})));
        let mut plan = store.at(api, &place.zone).create(&what, &place.project_id, fields).await?;
        plan.says(Severity::Billed, format!("The snapshot is billed by the size of {}.", volume.title()));
        // A volume takes one snapshot at a time.
        plan.locks.push(volume.id);
        Ok(plan)
    }

    fn loss(&self) -> Result<(Severity, String)> {
        Ok((Severity::Destroy, "The snapshot's data is destroyed. Volumes made from it stay.".into()))
    }

    fn copy(args: &mut SnapshotArgs) {
        args.name += "-copy";
    }
}
