//! Creating, changing and deleting a volume.

use super::{LiveVolume, Volume, VolumeArgs, VolumeType};
use crate::clouds::openstack::OpenStack;
use crate::clouds::openstack::endpoint::{Endpoint, Version};
use crate::clouds::prelude::*;

const EXTEND_IN_USE_FROM: Version = Version(3, 42);
const SETTLES_WITHIN: Duration = minutes(30);
const DELETABLE: [&str; 5] = ["available", "error", "error_restoring", "error_extending", "error_managing"];

pub async fn create(cinder: &Endpoint, args: &VolumeArgs) -> Result<Plan> {
    let (before, ()) = tokio::try_join!(lookalikes(cinder, args), check_type(cinder, &args.volume_type))?;
    let mut body = json!({"size": args.size});
    let texts = [
        ("name", &args.name),
        ("description", &args.description),
        ("volume_type", &args.volume_type),
        ("availability_zone", &args.availability_zone),
    ];
    for (key, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
        body[key] = json!(text);
    }
    let wanted = args.clone();
    let exists = cinder.check(move |cinder, _| async move {
        Ok(match lookalikes(&cinder, &wanted).await?.iter().find(|id| !before.contains(id)) {
            Some(id) => Verdict::Done(Bindings::of("volume.id", id)),
            None => Verdict::Pending(String::new()),
        })
    });
    let volume = format!("{} of {} GB in {}", format!("volume {}", args.name).trim_end(), args.size, cinder.region);
    let at = Locator::new(bound("volume.id"), &cinder.region);
    let mut plan = Plan::default();
    plan.step(
        Write::new(format!("create {volume}"), cinder.service().post(&["volumes"]).json(json!({"volume": body})))
            .bind("volume.id", Source::Body("/volume/id"))
            .seen_by(exists)
            .leaves(volume),
    );
    let ready = outcome(cinder, &at.id, "create", |volume| volume.is_some_and(|volume| volume.health() == Health::Ok));
    plan.wait("wait until it is available", SETTLES_WITHIN, ready);
    plan.creates = Some(at);
    Ok(plan)
}

/// The ids of the volumes that these Args could have made.
async fn lookalikes(cinder: &Endpoint, args: &VolumeArgs) -> Result<Vec<String>> {
    let named = (!args.name.is_empty()).then_some(("name", args.name.as_str()));
    let volumes = cinder.all::<Volume>("volumes", named).await?.read.into_iter();
    Ok(volumes.filter(|volume| volume.name == args.name && volume.size == args.size).map(|volume| volume.id).collect())
}

async fn check_type(cinder: &Endpoint, wanted: &str) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let types = VolumeType::all(cinder).await?;
    if types.iter().any(|known| known.name == wanted || known.id == wanted) {
        return Ok(());
    }
    let names: Vec<_> = types.iter().map(|known| known.name.as_str()).collect();
    let (all, near) = (names.join(", "), text::suggestion(wanted, names));
    Err(Fault::field("volumeType", format!("no such type; there are {all}{near}")))
}

pub async fn update(
    LiveVolume { cinder, volume, .. }: &LiveVolume,
    base: &VolumeArgs,
    wanted: &VolumeArgs,
) -> Result<Plan> {
    let mut plan = Plan::default();
    let texts = [("name", &base.name, &wanted.name), ("description", &base.description, &wanted.description)];
    let changed: BTreeMap<_, _> =
        texts.into_iter().filter(|(_, old, new)| old != new).map(|(key, _, new)| (key, new)).collect();
    if !changed.is_empty() {
        let summary = format!("set its {}", Vec::from_iter(changed.keys().rev().copied()).join(" and "));
        let request = cinder.service().put(&["volumes", &volume.id]).json(json!({"volume": changed}));
        let VolumeArgs { name, description, .. } = wanted.clone();
        let set = seen(cinder, &volume.id, move |volume| volume.name == name && volume.description == description);
        plan.step(Write::new(summary, request).seen_by(set));
    }
    if wanted.size != base.size {
        extend(&mut plan, cinder, volume, wanted.size).await?;
    }
    Ok(plan)
}

async fn extend(plan: &mut Plan, cinder: &Endpoint, volume: &Volume, size: u32) -> Result<()> {
    if size < volume.size {
        return Err(Fault::field("size", format!("a volume cannot shrink; must be at least {}", volume.size)));
    }
    match volume.status.as_str() {
        "available" => {}
        "in-use" => cinder.require(EXTEND_IN_USE_FROM, "size").await?,
        status => return Err(Fault::field("size", format!("cannot change while the volume is {status}"))),
    }
    let request =
        cinder.service().post(&["volumes", &volume.id, "action"]).json(json!({"os-extend": {"new_size": size}}));
    let begun = seen(cinder, &volume.id, move |volume| volume.size >= size || volume.status.ends_with("extending"));
    plan.step(Write::new(format!("extend it to {size} GB"), request).seen_by(begun));
    let grown = move |volume: &Volume| volume.size >= size && volume.health() == Health::Ok;
    plan.wait(
        "wait until it has grown",
        SETTLES_WITHIN,
        outcome(cinder, &volume.id, "extend", move |volume| volume.is_some_and(grown)),
    );
    plan.says(Severity::Warning, "A volume cannot shrink again. Its file system has to be grown in the guest.");
    Ok(())
}

pub async fn delete(_: Api<OpenStack>, LiveVolume { cinder, volume, .. }: LiveVolume, _: NoArgs) -> Result<Plan> {
    let Volume { id, status, attachments, .. } = &volume;
    let name = volume.title();
    if !attachments.is_empty() {
        let servers = count(attachments.len(), "server");
        return Err(Fault::invalid(format!("volume {name} is attached to {servers}; detach it first")));
    }
    if !DELETABLE.contains(&status.as_str()) {
        return Err(Fault::invalid(format!("volume {name} cannot be deleted while it is {status}")));
    }
    let mut plan = Plan::default();
    let write = Write::new(format!("delete volume {name}"), cinder.service().delete(&["volumes", id]));
    plan.step(write.seen_by(seen(&cinder, id, |volume| volume.status.ends_with("deleting"))));
    plan.wait("wait until it is gone", SETTLES_WITHIN, outcome(&cinder, id, "delete", |volume| volume.is_none()));
    plan.says(Severity::Destroy, format!("The volume's {} of data are destroyed.", volume.size()));
    Ok(plan)
}

/// Done if the volume `shows` that a write arrived, or is gone.
fn seen(cinder: &Endpoint, id: &str, shows: impl Fn(&Volume) -> bool + Clone + Send + Sync + 'static) -> Check {
    let id = id.to_owned();
    cinder.check(move |cinder, _| async move {
        Ok(Verdict::done_if(Volume::find(&cinder, &id).await?.as_ref().is_none_or(shows), ""))
    })
}

/// Cinder sets a passing status before it answers, so a volume that comes to rest short of `reached` has failed.
fn outcome(
    cinder: &Endpoint,
    id: &str,
    work: &'static str,
    reached: impl Fn(Option<&Volume>) -> bool + Clone + Send + Sync + 'static,
) -> Check {
    let id = id.to_owned();
    cinder.check(move |cinder, bindings| async move {
        Ok(match Volume::find(&cinder, &bindings.fill(&id)).await? {
            volume if reached(volume.as_ref()) => Verdict::done(),
            None => Verdict::Failed("the volume no longer exists".into()),
            Some(volume) if volume.health() == Health::Busy => Verdict::Pending(volume.status),
            Some(volume) => {
                let reason = volume.reason(&cinder).await.map(|reason| format!(": {reason}")).unwrap_or_default();
                Verdict::Failed(format!("the {work} failed, and the volume's status is {}{reason}", volume.status))
            }
        })
    })
}
