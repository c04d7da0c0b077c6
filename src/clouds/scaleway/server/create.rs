//! Making a server, by itself or in place of another.

use super::args::{RootVolume, ServerArgs};
use super::delete::{self, DeleteOptions};
use super::live::LiveServer;
use super::needs::{Needs, in_stock, local_bytes};
use super::power::Power;
use super::steps::{Machine, by_slot, volume_entry};
use super::{Scaleway, running_cost};
use crate::clouds::prelude::*;
use crate::clouds::scaleway::endpoint::{Endpoint, Named, SERVERS};
use crate::clouds::scaleway::image;
use crate::clouds::scaleway::place::is_id;
use crate::clouds::scaleway::volume::{GB, VolumeType, resize_objection};
use crate::clouds::scaleway::writes::{SETTLES_WITHIN, merged, settled};

/// A server that is ready to be asked for.
struct Blueprint {
    args: ServerArgs,
    needs: Needs,
    machine: Machine,
    root: Root,
}

/// What it boots from.
struct Root {
    image: Option<String>,
    kind: VolumeType,
    /// Its entry in the `volumes` map.
    entry: Value,
    /// What has to be set on the volume afterwards.
    changes: Value,
    bytes: u64,
    arch: Option<String>,
}

pub async fn create(api: &Api<Scaleway>, args: &ServerArgs) -> Result<Plan> {
    let new = Blueprint::draw(api, args, None).await?;
    let mut plan = new.plan();
    plan.steps = [new.make(true).await?, new.start()].concat();
    plan.restores("state", json!(args.state));
    plan.cost = Some(running_cost(None, new.price(), args.state));
    if args.security_group_id.is_none()
        && (args.enable_dynamic_ip || args.enable_ipv6 == Some(true) || !args.ip_ids.is_empty())
    {
        let open = "It has a public address behind the default security group, which starts out accepting everything.";
        plan.says(Severity::Warning, open);
    }
    if args.root_volume.delete_on_termination {
        plan.says(Severity::Note, "Scaleway does not store deleteOnTermination: give it again with the delete.");
    }
    Ok(plan)
}

/// The new server is made first where it can be, so that a refusal leaves the old one as it was.
pub async fn replace(live: &LiveServer, base: &ServerArgs, wanted: &ServerArgs, cause: &str) -> Result<Plan> {
    let mut args = wanted.clone();
    let (root, old_image) = (&mut args.root_volume, live.setup.image.as_ref());
    match (args.image != base.image, root.volume_id != base.root_volume.volume_id) {
        (true, false) => root.volume_id = None,
        (false, true) => args.image = None,
        _ => {}
    }
    root.name.take_if(|name| old_image.is_some_and(|image| name.starts_with(&image.name)));
    let new = Blueprint::draw(&live.home.api, &args, Some(live)).await?;
    let takes_a_disk = new.needs.root.as_ref().is_some_and(|root| root.holder().is_some());
    let mut moved = Vec::from_iter(new.needs.volumes.iter().chain(&new.needs.root).map(|volume| volume.id.clone()));
    moved.extend(args.ip_ids.iter().cloned());
    let keeps_root = live.root().is_some_and(|root| moved.contains(&root.id));
    let options = DeleteOptions::root(args.root_volume.delete_on_termination && !keeps_root);
    let old = delete::teardown(live, &options, &moved)?;

    let mut plan = new.plan();
    let machine = &new.machine;
    let mut handover = Vec::new();
    let making = if takes_a_disk { &mut handover } else { &mut plan.steps };
    making.extend(new.make(false).await?);
    handover.extend(new.needs.volumes.iter().flat_map(|volume| machine.attach_volume(volume)));
    handover.extend(new.needs.attach_ips(machine).into_iter().chain(new.start()));
    // From the old server's end to the new one's boot, a cancel would leave nothing running.
    let mut has_begun = false;
    for step in old.plan.steps.into_iter().chain(handover) {
        let held = has_begun;
        has_begun |= step.request().is_some();
        plan.steps.push(Step { held, ..step });
    }
    plan.steps.extend(old.clean_up);
    plan.sequels = vec![live.deletion_of("scaleway.server", &live.server.id), Sequel::Create(json!(new.args))];
    plan.sequels.extend(old.plan.sequels);

    plan.says(Severity::Replace, format!("A change of {cause} replaces the server with a new one, under a new id."));
    plan.consequences.extend(old.plan.consequences);
    if live.power() != Power::Stopped {
        plan.says(Severity::Downtime, "Nothing runs from the old server's end until the new one has booted.");
    }
    plan.cost = Some(running_cost(Some(live), new.price(), args.state));
    Ok(plan)
}

impl Blueprint {
    async fn draw(api: &Api<Scaleway>, args: &ServerArgs, replaced: Option<&LiveServer>) -> Result<Self> {
        let mut args = ServerArgs { place: args.place.settled(api)?, ..args.clone() };
        let home = SERVERS.at(api, &args.place.zone);
        if let Some((key, _)) = args.user_data.iter().find(|(_, text)| text.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(Fault::field("userData", format!("{key} is not text, so it cannot be copied to a new server")));
        }
        if args.name.is_empty() {
            args.name = free_name(&home).await?;
        }
        let blank = ServerArgs::default();
        let (needs, ()) = tokio::try_join!(Needs::gather(api, &blank, &args, replaced), in_stock(api, &args))?;
        // A type that does not exist is a better reason than that no image fits it.
        if !needs.catalog.0.contains_key(&args.server_type) {
            needs.fit_type(&args, 0, None)?;
        }
        let root = Root::choose(api, &args, &needs).await?;
        let local = local_bytes(&needs.volumes) + if root.kind == VolumeType::LSsd { root.bytes } else { 0 };
        needs.fit_type(&args, local, root.arch.as_deref())?;
        Ok(Self { args, needs, machine: Machine { home, id: bound("server.id") }, root })
    }

    fn price(&self) -> Option<Money> {
        self.needs.catalog.price(&self.args.server_type)
    }

    fn plan(&self) -> Plan {
        let Machine { home, id } = &self.machine;
        let locks = vec![home.creation_lock(&self.args.name)];
        Plan { creates: Some(Locator::new(id, &home.scope)), locks, ..Plan::default() }
    }

    /// Up to a stopped server with its user data. Unless `furnished`, it lacks its other volumes and its IPs.
    async fn make(&self, furnished: bool) -> Result<Vec<Step>> {
        let Self { args, needs, machine, root } = self;
        let others = needs.volumes.iter().filter(|_| furnished).map(|volume| volume_entry(volume, false));
        let always = json!({
            "name": args.name,
            "project": args.place.project_id,
            "commercial_type": args.server_type,
            "volumes": by_slot([root.entry.clone()].into_iter().chain(others)),
            // Left out, it would be true.
            "dynamic_ip_required": args.enable_dynamic_ip,
            "boot_type": args.boot_type,
            "tags": args.tags,
        });
        let if_set = json!({
            "image": root.image,
            "public_ips": Some(&args.ip_ids).filter(|ids| furnished && !ids.is_empty()),
            "security_group": args.security_group_id,
            "placement_group": args.placement_group_id,
        });
        let what = format!("server {}", args.name);
        let binds = vec![("server.id", SERVERS.new_id), ("root.id", "/server/volumes/0/id")];
        let write = machine.home.creation(&what, merged(always, if_set), binds).await?;
        let mut steps = vec![write.leaves(format!("{what} and its root volume")).into()];
        if root.changes != json!({}) {
            let ready = machine.home.beside(root.kind.store()).until(&bound("root.id"), settled);
            steps.push(Step::wait("wait until the root volume is made", SETTLES_WITHIN, ready));
            steps.extend(machine.change_root(
                "update the root volume",
                root.kind,
                &bound("root.id"),
                root.changes.clone(),
            ));
        }
        steps.extend(machine.user_data(&BTreeMap::new(), &args.user_data));
        steps.push(machine.readiness());
        Ok(steps)
    }

    /// Its networks come before the first boot, so that cloud-init finds them.
    fn start(&self) -> Vec<Step> {
        let Self { args, needs, machine, .. } = self;
        [needs.add_ipv6(machine, args), needs.join_networks(machine), machine.route(Power::Stopped, args.state)]
            .concat()
    }
}

impl Root {
    async fn choose(api: &Api<Scaleway>, args: &ServerArgs, needs: &Needs) -> Result<Self> {
        let RootVolume { size_in_gb, volume_type, name, boot, .. } = &args.root_volume;
        let (zone, size) = (&args.place.zone, size_in_gb.map(|size| size * GB));
        let (id, kind, least, arch) = match (&args.image, &needs.root) {
            (Some(_), Some(_)) => return Err(Fault::field("image", "cannot be set together with rootVolume.volumeId")),
            (None, None) => return Err(Fault::field("image", "is required, unless rootVolume.volumeId is given")),
            (None, Some(volume)) => {
                let (kind, has) = (volume.kind(), volume.size.div_ceil(GB));
                if volume_type.is_some_and(|asked| asked != kind) {
                    return Err(Fault::field(
                        "rootVolume.volumeType",
                        format!("{} is of the other type", volume.title()),
                    ));
                }
                if let Some(objection) = resize_objection(kind, Some(has), size_in_gb.or(Some(has))) {
                    return Err(Fault::field("rootVolume.sizeInGb", objection));
                }
                let name = json!({"name": name.as_ref().filter(|name| **name != volume.name)});
                let changes = merged(name, json!({"size": size.filter(|_| *size_in_gb != Some(has))}));
                let entry = volume_entry(volume, *boot);
                return Ok(Self { image: None, kind, entry, changes, bytes: volume.size, arch: None });
            }
            (Some(id), None) if is_id(id) => {
                let image = image::by_id(api, zone, id).await?;
                (id.clone(), volume_type.unwrap_or(image.root_type()), image.root_volume.size, Some(image.arch))
            }
            (Some(label), None) => {
                let kind = volume_type.unwrap_or_default();
                (image::by_label(api, zone, label, &args.server_type, kind).await?, kind, 0, None)
            }
        };
        if size.is_some_and(|size| size < least) {
            return Err(Fault::field(
                "rootVolume.sizeInGb",
                format!("must be at least the image's, {}", least.div_ceil(GB)),
            ));
        }
        // Unless told, a local root takes all the local room that the other volumes leave.
        let room = needs.catalog.0.get(&args.server_type).map(|offer| offer.volumes_constraint.max_size);
        let rest = room.map(|room| room.saturating_sub(local_bytes(&needs.volumes)).max(least).max(10 * GB));
        let size = size.or(rest.filter(|_| kind == VolumeType::LSsd));
        let entry = merged(json!({"volume_type": kind, "boot": boot}), json!({"size": size}));
        let changes = merged(json!({}), json!({"name": name}));
        Ok(Self { image: Some(id), kind, entry, changes, bytes: size.unwrap_or_default(), arch })
    }
}

/// The same each time that it is planned, so that the server gets the name that was shown.
async fn free_name(servers: &Endpoint) -> Result<String> {
    let taken: Vec<Named> = servers.all(&servers.list().by("name", "srv-")).await?;
    let taken: std::collections::HashSet<_> = taken.into_iter().map(|server| server.name).collect();
    Ok((1..).map(|number| format!("srv-{number}")).find(|name| !taken.contains(name)).unwrap_or_default())
}
