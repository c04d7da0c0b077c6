//! Attaching, detaching, and the two in a row for an edit. What Nova is known to refuse is refused first.

use futures_util::future::join_all;

use super::LiveAttachment;
use super::args::AttachmentArgs;
use super::steps::Move;
use crate::clouds::openstack::endpoint::{Endpoint, Version};
use crate::clouds::openstack::server::Server;
use crate::clouds::openstack::sign_in::Role;
use crate::clouds::openstack::volume::Volume;
use crate::clouds::openstack::{OpenStack, regions_meant};
use crate::clouds::prelude::*;

const TAG_FROM: Version = Version(2, 49);
const MULTIATTACH_FROM: Version = Version(2, 60);
const TAKES_DISKS: &[&str] = &["ACTIVE", "SHUTOFF", "PAUSED", "SHELVED", "SHELVED_OFFLOADED", "VERIFY_RESIZE"];

pub async fn create(api: &Api<OpenStack>, args: &AttachmentArgs) -> Result<Plan> {
    let to = destination(api, args, None).await?;
    let mut plan = Plan::of(Vec::from_iter(to.take_turn()));
    plan.steps.extend(to.attach(options(args)));
    announce_attach(&mut plan, &to, args);
    Ok(plan)
}

pub async fn delete(api: Api<OpenStack>, live: LiveAttachment, _: NoArgs) -> Result<Plan> {
    let from = origin(&api, &live).await?;
    let mut plan = Plan::of(Vec::from_iter(from.take_turn()));
    plan.steps.extend(from.detach().await);
    announce_detach(&mut plan, &from);
    plan.says(Severity::Billed, format!("Volume {} stays, with its data.", from.volume_name()));
    Ok(plan)
}

pub async fn update(
    api: &Api<OpenStack>,
    live: &LiveAttachment,
    base: &AttachmentArgs,
    wanted: &AttachmentArgs,
) -> Result<Plan> {
    let same_server = wanted.instance_id == base.instance_id && wanted.region == base.region;
    let same_pair = same_server && wanted.volume_id == base.volume_id;
    if same_pair && let Some(plan) = futile(live, base, wanted).await? {
        return Ok(plan);
    }
    let (from, to) = tokio::try_join!(origin(api, live), destination(api, wanted, Some(live)))?;
    let mut anew = wanted.clone();
    if !same_server && wanted.device == base.device {
        // It was only read back, and may be taken on the other server.
        anew.device.clear();
    }
    let (mut before, mut after) = (options(base), options(&anew));
    if live.entry.delete_on_termination {
        before["delete_on_termination"] = json!(true);
        if same_pair {
            after["delete_on_termination"] = json!(true);
        }
    }

    let (old, new) = (from.listed(), to.listed());
    let either = api.check(move |_, bindings| async move {
        match old.0(bindings.clone()).await? {
            Verdict::Pending(_) => new.0(bindings).await,
            verdict => Ok(verdict),
        }
    });
    let mut recovery = Plan::default();
    recovery.unless("see whether the server has a disk", either, from.attach(before));

    let turns = from.take_turn().into_iter().chain(to.take_turn().filter(|_| wanted.volume_id != base.volume_id));
    let mut plan = Plan::of(turns.collect());
    plan.steps.extend(Step::together([from.detach().await, to.attach(after)].concat(), &recovery.steps));
    announce_detach(&mut plan, &from);
    announce_attach(&mut plan, &to, wanted);
    plan.creates.take_if(|_| same_pair);
    plan.sequels.push(Sequel::Create(json!(anew)));
    Ok(plan)
}

/// A plan with no steps, if attaching again would leave the Args as different as they are now.
async fn futile(live: &LiveAttachment, base: &AttachmentArgs, wanted: &AttachmentArgs) -> Result<Option<Plan>> {
    let mut plan = Plan::default();
    if wanted.tag != base.tag {
        if live.shows_tag() {
            return Ok(None);
        }
        live.nova.require(TAG_FROM, "tag").await?;
        plan.says(Severity::Warning, "This cloud does not show tags. To change one, delete and create the attachment.");
    }
    if wanted.device != base.device {
        if !live.is_virtio() {
            return Ok(None);
        }
        plan.says(Severity::Note, format!("KVM ignores a requested device, so the disk stays {}.", base.device));
    }
    Ok(Some(plan))
}

fn options(args: &AttachmentArgs) -> Value {
    [("device", &args.device), ("tag", &args.tag)]
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(key, text)| (key, text.as_str()))
        .collect()
}

fn announce_attach(plan: &mut Plan, to: &Move, args: &AttachmentArgs) {
    let pair = to.pair();
    if to.volume.iter().flat_map(|volume| &volume.attachments).any(|used| used.server_id != pair.server)
        && to.is_shared()
    {
        plan.says(Severity::Warning, "Another server has this volume too. That needs a cluster file system.");
    }
    if to.cinder.is_none() {
        let why = if args.waits_for_volume() { "This region has no Cinder" } else { "The volume is not watched" };
        plan.says(Severity::Note, format!("{why}, so an attach that fails after Nova accepts it goes unnoticed."));
    }
    plan.creates = Some(Locator::new(pair.id(), &to.nova.region));
    lock(plan, to);
}

fn announce_detach(plan: &mut Plan, from: &Move) {
    let (server, volume) = (from.server.title(), from.volume_name());
    plan.says(Severity::Destroy, format!("{server} loses the disk {volume}. Unmount it first, or data may be lost."));
    lock(plan, from);
}

/// The server too, since Nova's record of a detach does not name the volume.
fn lock(plan: &mut Plan, of: &Move) {
    plan.locks.extend([of.volume_id.clone(), of.server.id.clone()]);
    plan.locks.sort();
    plan.locks.dedup();
}

async fn origin(api: &Api<OpenStack>, live: &LiveAttachment) -> Result<Move> {
    let LiveAttachment { nova, pair, server, volume, .. } = live.clone();
    let cinder = Endpoint::offered(api, Role::Storage, &nova.region).await?.filter(|_| volume.is_some());
    let from = Move { nova, cinder, server, volume_id: pair.volume, volume };
    let (volume, server) = (from.volume_name(), from.server.title());
    let boots =
        live.is_boot_volume().then(|| format!("{volume} is the boot volume of {server}, and cannot be detached"));
    match boots.or_else(|| from.server.objection(TAKES_DISKS)) {
        Some(objection) => Err(Fault::invalid(objection)),
        None => Ok(from),
    }
}

/// `leaving` is the attachment that is detached first.
async fn destination(api: &Api<OpenStack>, args: &AttachmentArgs, leaving: Option<&LiveAttachment>) -> Result<Move> {
    let (nova, server) = find_server(api, args).await?;
    let cinder = Endpoint::offered(api, Role::Storage, &nova.region).await?;
    let absent = || Fault::field("volumeId", format!("{}, the server's region, has no such volume", nova.region));
    let volume = match Volume::within(api, &nova.region, &args.volume_id).await {
        Ok(None) if cinder.is_some() => return Err(absent()),
        Err(_) if !args.waits_for_volume() => None,
        volume => volume?,
    };
    let cinder = cinder.filter(|_| args.waits_for_volume());
    let to = Move { nova, cinder, server, volume_id: args.volume_id.clone(), volume };
    if !args.tag.is_empty() {
        to.nova.require(TAG_FROM, "tag").await?;
    }
    if args.multiattach || to.is_shared() {
        to.nova.require(MULTIATTACH_FROM, "multiattach").await?;
    }
    let freed_from = leaving.map(|live| &live.pair).filter(|pair| pair.volume == args.volume_id);
    check_destination(&to, args, freed_from.map(|pair| &pair.server))?;
    Ok(to)
}

async fn find_server(api: &Api<OpenStack>, args: &AttachmentArgs) -> Result<(Endpoint, Server)> {
    let regions = regions_meant(api, Role::Compute, &args.region).await?;
    let look = |region| async move {
        let nova = Endpoint::nova(api, region).await?;
        Ok(Server::find(&nova, &args.instance_id).await?.map(|server| (nova, server)))
    };
    let answers = join_all(regions.iter().map(String::as_str).map(look)).await;
    // An id is in one region only, so a region that fails matters only if no other has it.
    let found = answers.into_iter().filter_map(Result::transpose).min_by_key(Result::is_err);
    found.unwrap_or_else(|| Err(Fault::field("instanceId", format!("no such server in {}", regions.join(" or ")))))
}

fn check_destination(to: &Move, args: &AttachmentArgs, freed_from: Option<&String>) -> Result<()> {
    let (Move { server, volume, .. }, name) = (to, to.volume_name());
    let mut rules = Rules::default();
    let objection = server.objection(TAKES_DISKS);
    rules.heed(objection, &["instanceId"]);
    rules.require(args.tag.is_empty() || !server.is_offloaded(), &["tag"], "cannot be set while the server is shelved");
    let identified = volume.is_some() || uuid::Uuid::try_parse(&to.volume_id).is_ok();
    rules.require(identified, &["volumeId"], "must be an id, since there is no Cinder to look a name up in");
    if freed_from != Some(&server.id) && server.disks.iter().any(|disk| disk.id == to.volume_id) {
        rules.require(false, &["volumeId"], format!("{name} is already attached to {}", server.title()));
    } else if let Some(volume) = volume {
        let usable = matches!(volume.health(), Health::Ok | Health::Busy) || freed_from.is_some();
        rules.require(
            usable,
            &["volumeId"],
            format!("{name} cannot be attached while its status is {}", volume.status),
        );
        let holder = volume.attachments.iter().map(|used| &used.server_id).find(|holder| Some(*holder) != freed_from);
        if let Some(holder) = holder.filter(|_| volume.status != "detaching") {
            let taken = format!("{name} is attached to server {holder}");
            match volume.multiattach {
                true => rules.require(args.multiattach, &["multiattach"], format!("must be on, since {taken}")),
                false => rules.require(false, &["volumeId"], format!("{taken}, and is not a multiattach volume")),
            }
        }
    }
    rules.finish()
}
