//! `openstack.volume-attachment`. Nova says which there are; Cinder, where there is one, adds names and states.

mod args;
mod plans;
mod steps;

use std::collections::HashMap;

use args::{AttachmentArgs, slot};

use super::endpoint::Endpoint;
use super::server::Server;
use super::sign_in::Role;
use super::volume::Volume;
use super::{OpenStack, as_choices};
use crate::clouds::prelude::*;

/// Nova and Cinder are read at different moments, so they may disagree for this long.
const LAG_SECONDS: i64 = 120;

pub struct Attachments;

/// An attachment as Nova knows it, from the moment that it accepts one.
#[derive(Clone, Deserialize)]
struct Entry {
    #[serde(default, deserialize_with = "lenient::nullable")]
    device: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    tag: String,
    #[serde(default)]
    delete_on_termination: bool,
}

/// A server and one of its volumes.
#[derive(Clone)]
struct Pair {
    server: String,
    volume: String,
}

#[derive(Clone)]
pub struct LiveAttachment {
    nova: Endpoint,
    pair: Pair,
    entry: Entry,
    server: Server,
    volume: Option<Volume>,
    raw: Value,
}

impl Pair {
    fn new(server: &str, volume: &str) -> Self {
        Self { server: server.into(), volume: volume.into() }
    }

    fn id(&self) -> String {
        format!("{}/{}", self.server, self.volume)
    }

    fn path(&self) -> [&str; 4] {
        ["servers", &self.server, "os-volume_attachments", &self.volume]
    }

    async fn is_listed(&self, nova: &Endpoint) -> Result<bool> {
        Ok(nova.find::<Entry>(&self.path(), "volumeAttachment").await?.is_some())
    }
}

/// To the attachments of these servers and volumes.
pub fn link<'a>(pairs: impl Iterator<Item = (&'a String, &'a String)>) -> Link {
    Link::to("attachments", Attachments::INFO.name, pairs.map(|(server, volume)| Pair::new(server, volume).id()))
}

/// The volume's status, as far as it concerns this server: a shared volume's may be about another.
fn state<'a>(server: &Server, volume: Option<&'a Volume>) -> (&'a str, Health) {
    let Some(volume) = volume else { return ("attached", Health::Ok) };
    match (volume.status.as_str(), volume.use_by(&server.id)) {
        ("reserved" | "attaching", Some(_)) => ("in-use", Health::Ok),
        (status, None) if server.is_offloaded() => (status, Health::Off),
        (status @ ("available" | "in-use"), None) if volume.unchanged_for() < LAG_SECONDS => (status, Health::Busy),
        (status @ ("available" | "in-use"), None) => (status, Health::Warning),
        (status, _) => (status, volume.health()),
    }
}

/// `device` is Nova's word on it, which a list lacks.
fn resource(region: &str, server: &Server, id: &str, volume: Option<&Volume>, device: Option<&String>) -> Resource {
    let (status, health) = state(server, volume);
    let (name, used) = (volume.map_or(id, Volume::title), volume.and_then(|volume| volume.use_by(&server.id)));
    Resource::new(&Pair::new(&server.id, id).id(), name, status, health)
        .alias(format!("{}/{name}", server.title()))
        .cell("server", server.title())
        .cell("device", device.or(used.map(|used| &used.device)))
        .cell("size", volume.map(Volume::size))
        .cell("region", region)
        .cell("age", used.and_then(|used| used.attached_at))
}

impl LiveAttachment {
    /// Only an administrator is told the root device's name; it is the first disk.
    fn is_boot_volume(&self) -> bool {
        self.server.boots_from_volume() && slot(&self.entry.device).trim_end_matches(char::is_numeric) == "a"
    }

    /// A virtio disk means KVM, which takes the next free name whatever was asked for.
    fn is_virtio(&self) -> bool {
        self.entry.device.starts_with("/dev/vd")
    }

    /// From microversion 2.70.
    fn shows_tag(&self) -> bool {
        self.raw.get("tag").is_some()
    }
}

register!(Attachments);

impl Kind for Attachments {
    const INFO: KindInfo = KindInfo {
        name: "openstack.volume-attachment",
        noun: "attachment",
        columns: &["server", "device", "size", "region", "age"],
        named_by: "volumeId",
        creates: true,
        edits: true,
        import: Some(Import {
            package: "@pulumi/openstack",
            class: "compute.VolumeAttach",
            token: "openstack:compute/volumeAttach:VolumeAttach",
            terraform: "openstack_compute_volume_attach_v2",
        }),
        ..KindInfo::PLAIN
    };

    type Cloud = OpenStack;
    type Live = LiveAttachment;
    type Args = AttachmentArgs;

    async fn list(api: &Api<OpenStack>, listing: &mut Listing) -> Result<()> {
        let region = listing.scope();
        let nova = Endpoint::nova(api, &region).await?;
        let volumes = async {
            match Endpoint::offered(api, Role::Storage, &region).await? {
                Some(cinder) => cinder.all::<Volume>("volumes", None).await,
                None => Ok(Items::default()),
            }
        };
        let (servers, volumes) = tokio::join!(nova.all::<Server>("servers", None), volumes);
        let servers = servers?;
        listing.skipped(servers.unread);
        // A stub from a part of the cloud that is down names no volumes.
        listing.keep_unseen(servers.read.iter().any(|server| server.status == "UNKNOWN"));
        let known = volumes.iter().flat_map(|volumes| &volumes.read);
        let by_id: HashMap<_, _> = known.map(|volume| (&volume.id, volume)).collect();
        let disks = servers.read.iter().flat_map(|server| server.disks.iter().map(move |disk| (server, &disk.id)));
        let rows = disks.map(|(server, id)| {
            let row = resource(&region, server, id, by_id.get(id).copied(), None);
            listing.get(&row.id).filter(|_| volumes.is_err()).cloned().unwrap_or(row)
        });
        listing.extend(Vec::from_iter(rows));
        match volumes.map_err(|fault| fault.within("the volumes' names and states")) {
            // Any of these rows could have the wanted name.
            Err(fault) if listing.wanted.is_some() => return Err(fault),
            Err(fault) => listing.lacks(fault),
            Ok(_) => {}
        }
        Ok(())
    }

    async fn read(api: &Api<OpenStack>, at: &Locator) -> Result<LiveAttachment> {
        let malformed = || Fault::invalid(format!("{:?} is not SERVER_ID/VOLUME_ID", at.id));
        let pair = at.id.split_once('/').map(|(server, volume)| Pair::new(server, volume)).ok_or_else(malformed)?;
        let nova = Endpoint::nova(api, &at.scope).await?;
        let path = pair.path();
        let (entry, server, volume) =
            tokio::join!(nova.get(&path), nova.get(&path[..2]), Volume::within(api, &at.scope, &pair.volume));
        let (entry, raw) = entry?.both(&["volumeAttachment"])?;
        let volume = match volume {
            // Were a passing failure hidden, an attach under way would read as complete.
            Err(fault) if fault.cause.passes() => return Err(fault),
            volume => volume.ok().flatten(),
        };
        Ok(LiveAttachment { entry, server: server?.at(&["server"])?, volume, raw, nova, pair })
    }

    fn describe(live: &LiveAttachment) -> Description {
        let LiveAttachment { nova, pair, entry, server, volume, raw } = live;
        let name = volume.as_ref().map_or("", Volume::title);
        let goes_with_server = server.disks.iter().any(|disk| disk.id == pair.volume && disk.delete_on_termination);
        Description {
            resource: resource(&nova.region, server, &pair.volume, volume.as_ref(), Some(&entry.device)),
            outputs: json!({
                "bootVolume": live.is_boot_volume(),
                "deleteOnTermination": goes_with_server,
                "guestPath": live.is_virtio().then(|| format!("/dev/disk/by-id/virtio-{:.20}", pair.volume)),
            }),
            raw: raw.clone(),
            links: vec![
                Link::to(format!("server {}", server.title()), "openstack.server", [&pair.server]),
                Link::to(format!("volume {name}"), "openstack.volume", volume.iter().map(|volume| &volume.id)),
            ],
            scaling: None,
        }
    }

    fn actions() -> Vec<Action<Self>> {
        vec![Action::plan("delete", "Detach the volume from the server", plans::delete)]
    }

    fn args(LiveAttachment { nova, pair, entry, volume, .. }: &LiveAttachment) -> AttachmentArgs {
        AttachmentArgs {
            instance_id: pair.server.clone(),
            volume_id: pair.volume.clone(),
            device: entry.device.clone(),
            tag: entry.tag.clone(),
            multiattach: volume.as_ref().is_some_and(|volume| volume.multiattach),
            region: nova.region.clone(),
            vendor_options: None,
        }
    }

    fn normalize(args: &mut AttachmentArgs, live: Option<&LiveAttachment>) {
        let Some(LiveAttachment { nova, entry, .. }) = live else { return };
        if args.device.is_empty() || slot(&args.device) == slot(&entry.device) {
            args.device.clone_from(&entry.device);
        }
        if args.region.is_empty() {
            args.region.clone_from(&nova.region);
        }
    }

    async fn create(api: &Api<OpenStack>, args: &AttachmentArgs) -> Result<Plan> {
        plans::create(api, args).await
    }

    async fn update(
        api: &Api<OpenStack>,
        live: &LiveAttachment,
        base: &AttachmentArgs,
        wanted: &AttachmentArgs,
    ) -> Result<Plan> {
        plans::update(api, live, base, wanted).await
    }

    async fn choices(api: &Api<OpenStack>, _regions: &str, _: &Value) -> Result<Vec<Choice>> {
        Ok(as_choices(OpenStack::scopes(api).await?))
    }

    fn picks_within(_: &Api<OpenStack>, _: &str, draft: &Value) -> Option<String> {
        draft["region"].as_str().filter(|region| !region.is_empty()).map(Into::into)
    }

    fn offers(row: &Row, draft: &Value) -> bool {
        let free = row.status == "available" || row.cell("multiattach") != Cell::Empty;
        row.origin.kind.machine || free || draft["volumeId"] == row.id.as_str()
    }

    fn copy(args: &mut AttachmentArgs) {
        args.device.clear();
        if args.multiattach { args.instance_id.clear() } else { args.volume_id.clear() }
    }
}
