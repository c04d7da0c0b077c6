//! Creating, changing and deleting a group.

use super::args::GroupArgs;
use super::state::Group;
use super::{LiveGroup, effects, mapping, references};
use crate::clouds::prelude::*;
use crate::clouds::yandex::{Yandex, folders, operation};

const NEW_ID: &str = "group.id";

/// A check that the group has come to rest, with its headline for progress.
pub fn at_rest(api: &Api<Yandex>, id: &str) -> Check {
    operation::until(api, api.compute.get(&["instanceGroups", id]), |group: Option<Group>| {
        group.map_or_else(Verdict::vanished, |group| Verdict::done_if(group.health() != Health::Busy, group.headline()))
    })
}

async fn named(api: &Api<Yandex>, folder: &str, name: &str) -> Result<Option<Group>> {
    Ok(Group::all(api, folder).await?.read.into_iter().find(|group| !name.is_empty() && group.name == name))
}

/// `wanted` as the API takes it, if nothing is known to stand in its way.
async fn admit(api: &Api<Yandex>, base: &GroupArgs, wanted: &GroupArgs) -> Result<GroupArgs> {
    let GroupArgs { folder_id, name, .. } = wanted;
    let namesake = async { if *name == base.name { Ok(None) } else { named(api, folder_id, name).await } };
    match tokio::try_join!(references::resolve(api, base, wanted), namesake)? {
        (_, Some(_)) => Err(Fault::field("name", format!("the folder already has a group {name}"))),
        (resolved, None) => Ok(resolved),
    }
}

pub async fn create(api: &Api<Yandex>, args: &GroupArgs) -> Result<Plan> {
    let folder_id = folders::meant_by(api, &args.folder_id).await?;
    let args = admit(api, &GroupArgs::default(), &GroupArgs { folder_id, ..args.clone() }).await?;
    let (folder, name) = (args.folder_id.clone(), args.name.clone());
    let title = format!("instance group {name}").trim_end().to_owned();
    let request = api.compute.post(&["instanceGroups"]).json(mapping::create_body(&args));
    let mut write = operation::write(format!("create {title}"), request)
        .bind(NEW_ID, Source::Body("/metadata/instanceGroupId"))
        .leaves(format!("{title}, with the instances that it has made"));
    if !name.is_empty() {
        write = write.seen_by(api.check(|api, _| async move {
            let found = named(&api, &folder, &name).await?;
            Ok(found.map_or(Verdict::Pending(String::new()), |group| Verdict::Done(Bindings::of(NEW_ID, &group.id))))
        }));
    }
    let mut plan = operation::followed(api, write, "wait for its instances", at_rest(api, &bound(NEW_ID)));
    plan.consequences.extend(effects::doubt(&GroupArgs::default(), &args));
    plan.creates = Some(Locator::new(bound(NEW_ID), &args.folder_id));
    Ok(plan)
}

pub async fn update(api: &Api<Yandex>, live: &LiveGroup, wanted: &GroupArgs) -> Result<Plan> {
    let (id, wanted) = (&live.group.id, admit(api, &live.args, wanted).await?);
    let Some(body) = mapping::update_body(&live.raw, &live.args, &wanted) else { return Ok(Plan::default()) };
    let write = operation::write("update the group", api.compute.patch(&["instanceGroups", id]).json(body));
    let effects = effects::of_edit(live, &wanted);
    // An edit that leaves the instances alone need not wait out what else they are doing.
    let applied = if effects.is_empty() { operation::enough(api) } else { at_rest(api, id) };
    let mut plan = operation::followed(api, write, "wait until it is applied", applied);
    if effects.is_empty() {
        plan.says(Severity::Note, "The instances are left alone.");
    }
    plan.consequences.extend(effects.into_iter().chain(effects::doubt(&live.args, &wanted)));
    Ok(plan)
}

pub async fn delete(api: Api<Yandex>, live: LiveGroup, _: NoArgs) -> Result<Plan> {
    let LiveGroup { group, args, raw, .. } = live;
    if args.deletion_protection {
        let name = group.resource().name;
        return Err(Fault::invalid(format!("{name} has deletionProtection on; edit the group to turn that off first")));
    }
    let path = ["instanceGroups", &group.id];
    let gone = operation::until(&api, api.compute.get(&path), |group: Option<Group>| {
        group.map_or_else(Verdict::done, |group| Verdict::Pending(group.headline()))
    });
    let write = operation::write("delete the group", api.compute.delete(&path)).seen_by(gone.clone());
    let mut plan = operation::followed(&api, write, "wait until it is gone", gone);
    plan.says(Severity::Destroy, format!("Its instances are destroyed, with {}.", effects::LOST_WITH_AN_INSTANCE));
    let template = &raw["instanceTemplate"];
    let mut disks = template["secondaryDiskSpecs"].as_array().into_iter().flatten().chain([&template["bootDiskSpec"]]);
    if disks.any(|disk| disk["diskId"].is_string() || disk["diskSpec"]["preserveAfterInstanceDelete"] == true) {
        plan.says(Severity::Billed, "The disks that its template attaches by id, or marks to be preserved, stay.");
    }
    if args.balancers().iter().any(|(_, balancer)| balancer.is_some()) {
        plan.says(Severity::Warning, "Its target group goes too. The cloud may refuse while a balancer uses it.");
    }
    Ok(plan)
}
