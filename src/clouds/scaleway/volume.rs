//! `scaleway.volume`: Block volumes, and the local volumes of the Instance API.

use super::Scaleway;
use super::endpoint::{BLOCK_VOLUMES, Collection, LOCAL_VOLUMES, Named, Product};
use super::part::{EDITABLE, Found, Part, Parts};
use super::place::Place;
use super::snapshot::Snapshot;
use super::writes::{health, merged};
use crate::clouds::prelude::*;

/// Disks count in powers of ten.
pub const GB: u64 = 1_000_000_000;
const LARGEST_LOCAL_GB: u64 = 800;
const USUAL_IOPS: u32 = 5_000;

/// From either store, or from within a server, which tells only the id and the type of a Block volume.
#[derive(Clone, Deserialize)]
pub struct Volume {
    pub id: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub name: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub size: u64,
    /// Block's own objects have none.
    volume_type: Option<String>,
    #[serde(default, alias = "status", deserialize_with = "lenient::nullable")]
    state: String,
    server: Option<Named>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    references: Vec<Reference>,
    specs: Option<Specs>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    tags: Vec<String>,
    #[serde(default, alias = "created_at", deserialize_with = "lenient::time")]
    creation_date: Option<Timestamp>,
    /// Only within a server.
    #[serde(default)]
    pub boot: bool,
}

#[derive(Clone, Deserialize)]
struct Reference {
    product_resource_id: String,
    status: Option<String>,
}

#[derive(Clone, Deserialize)]
struct Specs {
    perf_iops: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VolumeType {
    /// Block storage, on the network.
    #[default]
    SbsVolume,
    /// A local SSD, which only some server types have.
    LSsd,
    /// The former name of sbs_volume.
    BSsd,
}

impl VolumeType {
    pub fn current(self) -> Self {
        if self == Self::BSsd { Self::SbsVolume } else { self }
    }

    pub fn store(self) -> Collection {
        if self == Self::LSsd { LOCAL_VOLUMES } else { BLOCK_VOLUMES }
    }
}

/// A disk that can be attached to one server of its zone.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VolumeArgs {
    /// Its name.
    #[schemars(length(min = 1))]
    name: String,
    /// Its size. A Block volume can grow later. Default, from a snapshot: the snapshot's.
    #[schemars(range(min = 1, max = 10_000), transform = common)]
    size_in_gb: Option<u64>,
    /// Where its data is kept.
    #[serde(default, rename = "type")]
    #[schemars(transform = fixed, transform = common)]
    volume_type: VolumeType,
    /// A Block volume's operations a second: 5000, the default, or 15000.
    iops: Option<u32>,
    /// The snapshot that a new volume starts as a copy of.
    #[schemars(transform = pick("scaleway.snapshot"), transform = client_side)]
    from_snapshot_id: Option<String>,
    /// Its tags.
    #[serde(default)]
    tags: Vec<String>,
    #[serde(flatten)]
    place: Place,
}

impl Volume {
    pub fn kind(&self) -> VolumeType {
        match self.volume_type.as_deref() {
            None | Some("sbs_volume") => VolumeType::SbsVolume,
            Some(_) => VolumeType::LSsd,
        }
    }

    /// It comes and goes with a GPU server's power.
    pub fn is_scratch(&self) -> bool {
        self.volume_type.as_deref() == Some("scratch")
    }

    pub fn is_local(&self) -> bool {
        self.kind() == VolumeType::LSsd && !self.is_scratch()
    }

    /// The id of the server that has it.
    pub fn holder(&self) -> Option<&str> {
        let referrer = self.references.first().map(|reference| &reference.product_resource_id);
        self.server.as_ref().map(|server| &server.id).or(referrer).map(String::as_str)
    }

    /// `volume data-1 (20 GB)`.
    pub fn title(&self) -> String {
        match self.size {
            0 => format!("volume {}", self.id),
            size => format!("volume {} ({})", self.name, gigabytes(size)),
        }
    }

    fn iops(&self) -> Option<u32> {
        self.specs.as_ref()?.perf_iops
    }
}

pub fn gigabytes(bytes: u64) -> Cell {
    Cell::Size(bytes as f64 / GB as f64)
}

/// Why a volume of this type cannot go from the one size to the other.
pub fn resize_objection(kind: VolumeType, old: Option<u64>, new: Option<u64>) -> Option<String> {
    match kind {
        _ if old == new => None,
        VolumeType::LSsd => Some("a local volume cannot change its size".into()),
        _ => (new < old).then(|| format!("can only grow, from {}", old.unwrap_or_default())),
    }
}

register!(Parts<Volume>);

impl Part for Volume {
    const INFO: KindInfo = KindInfo {
        name: "scaleway.volume",
        noun: "volume",
        columns: &["size", "type", "zone", "iops", "age", "labels"],
        audited: true,
        ..EDITABLE
    };
    const STORES: &'static [Collection] = &[BLOCK_VOLUMES, LOCAL_VOLUMES];

    type Args = VolumeArgs;

    fn resource(&self, zone: &str) -> Resource {
        let idle = self.state == "available" && self.holder().is_none();
        let health = if idle { Health::Off } else { health(&self.state) };
        let wasted = idle.then(|| format!("attached to no server, yet its {} are billed", gigabytes(self.size)));
        Resource::new(&self.id, &self.name, &self.state, health)
            .cell("size", gigabytes(self.size))
            .cell("type", self.volume_type.as_deref().unwrap_or("sbs_volume"))
            .cell("zone", zone)
            .cell("iops", self.iops().map(|iops| iops as usize))
            .cell("age", self.creation_date)
            .tags(&self.tags)
            .finding("unattached", wasted, None)
            .finding("error", (health == Health::Error).then(|| format!("its state is {}", self.state)), None)
    }

    fn outputs(Found { item, raw, .. }: &Found<Self>) -> Value {
        json!({"serverId": item.holder(), "parentSnapshotId": raw["parent_snapshot_id"]})
    }

    fn links(&self) -> Vec<Link> {
        vec![
            Link::to("server", "scaleway.server", self.holder()),
            Link::by("snapshots", "scaleway.snapshot", "parent", &self.id),
        ]
    }

    fn args(found: &Found<Self>) -> VolumeArgs {
        let volume = &found.item;
        VolumeArgs {
            name: volume.name.clone(),
            size_in_gb: Some(volume.size.div_ceil(GB)),
            volume_type: volume.kind(),
            iops: volume.iops(),
            from_snapshot_id: None,
            tags: volume.tags.clone(),
            place: found.place(),
        }
    }

    fn normalize(args: &mut VolumeArgs, _: Option<&Found<Self>>) {
        args.volume_type = args.volume_type.current();
        if args.volume_type == VolumeType::SbsVolume {
            args.iops.get_or_insert(USUAL_IOPS);
        }
    }

    fn check(args: &VolumeArgs, rules: &mut Rules) {
        let local = args.volume_type == VolumeType::LSsd;
        let sized = args.size_in_gb.is_some() || args.from_snapshot_id.is_some();
        rules.require(sized, &["sizeInGb"], "is required, unless fromSnapshotId is given");
        let fits = !local || args.size_in_gb <= Some(LARGEST_LOCAL_GB);
        rules.require(fits, &["sizeInGb"], format!("must be at most {LARGEST_LOCAL_GB} for a local volume"));
        rules.require(!local || args.iops.is_none(), &["iops"], "cannot be set for a local volume");
        rules.require(matches!(args.iops, None | Some(USUAL_IOPS | 15_000)), &["iops"], "must be 5000 or 15000");
    }

    fn fields(args: &VolumeArgs) -> Value {
        let size = args.size_in_gb.map(|size| size * GB);
        json!({"name": args.name, "size": size, "perf_iops": args.iops, "tags": args.tags})
    }

    async fn create(api: &Api<Scaleway>, args: &VolumeArgs) -> Result<Plan> {
        let (place, store) = (args.place.settled(api)?, args.volume_type.store());
        let size = args.size_in_gb.map(|size| size * GB);
        if let Some(id) = &args.from_snapshot_id {
            let snapshot = Found::<Snapshot>::named_by(api, &place.zone, "fromSnapshotId", id).await?;
            let (least, mut rules) = (snapshot.item.size.div_ceil(GB), Rules::default());
            let other_type = if store == LOCAL_VOLUMES { "sbs_volume" } else { "l_ssd" };
            let alike = snapshot.home.collection.product == store.product;
            rules.require(alike, &["type"], format!("must be {other_type}, as the snapshot's volume was"));
            let objection = resize_objection(args.volume_type, Some(least), args.size_in_gb.or(Some(least)));
            rules.heed(objection, &["sizeInGb"]);
            rules.finish()?;
        }
        let source = match (store.product, &args.from_snapshot_id) {
            (Product::Block, None) => json!({"from_empty": {"size": size}}),
            (Product::Block, Some(id)) => {
                json!({"from_snapshot": merged(json!({"snapshot_id": id}), json!({"size": size}))})
            }
            (_, None) => json!({"volume_type": "l_ssd", "size": size}),
            (_, Some(id)) => json!({"volume_type": "l_ssd", "base_snapshot": id}),
        };
        let fields = merged(json!({"name": args.name, "perf_iops": args.iops, "tags": args.tags}), source);
        let mut plan =
            store.at(api, &place.zone).create(&format!("volume {}", args.name), &place.project_id, fields).await?;
        plan.says(Severity::Billed, "A volume is billed by its size, whether it is attached or not.");
        Ok(plan)
    }

    fn review(_: &Found<Self>, base: &VolumeArgs, wanted: &VolumeArgs, plan: &mut Plan) -> Result<()> {
        if let Some(objection) = resize_objection(base.volume_type, base.size_in_gb, wanted.size_in_gb) {
            return Err(Fault::field("sizeInGb", objection));
        }
        if wanted.size_in_gb != base.size_in_gb {
            plan.says(Severity::Warning, GROWTH_IS_FINAL);
        }
        Ok(())
    }

    fn loss(&self) -> Result<(Severity, String)> {
        let is_let_go = self.references.first().is_some_and(|held| held.status.as_deref() == Some("detaching"));
        match self.holder().filter(|_| !is_let_go) {
            Some(server) => Err(Fault::invalid(format!("it is attached to server {server}; detach it first"))),
            None => Ok((Severity::Destroy, format!("The data on {} is destroyed. Its snapshots stay.", self.title()))),
        }
    }

    fn copy(args: &mut VolumeArgs) {
        args.name += "-copy";
    }
}

pub const GROWTH_IS_FINAL: &str = "A volume cannot shrink again, and its file system has to be grown from within.";
