//! `yandex.instance-group`.

mod actions;
mod args;
mod codec;
mod effects;
mod impact;
mod mapping;
mod member;
mod plans;
mod references;
mod state;

use args::{Disk, GroupArgs};
use futures_util::future::{join_all, try_join_all};
pub use member::Managed;
pub use state::Group;

use super::images::Image;
use super::{Yandex, catalog, is_id, latest};
use crate::clouds::prelude::*;

/// As many as Watch has room for.
const RECENT_EVENTS: usize = 100;

pub struct Groups;

#[derive(Clone)]
pub struct LiveGroup {
    group: Group,
    args: GroupArgs,
    /// With `view=FULL`: a template written back without its metadata would lose it.
    raw: Value,
    /// Those of its disks that still exist.
    images: Vec<Image>,
    log: Vec<Event>,
}

#[derive(Deserialize)]
struct LogRecord {
    timestamp: Timestamp,
    #[serde(default)]
    message: String,
}

async fn log(api: &Api<Yandex>, id: &str, most: usize) -> Result<Vec<Event>> {
    let list = api.compute.get(&["instanceGroups", &format!("{id}:logs")]);
    let records = latest(api, list, "logRecords", most, |record: &LogRecord| Some(record.timestamp)).await?;
    Ok(records.into_iter().map(|record| Event { at: record.timestamp, text: record.message }).collect())
}

impl LiveGroup {
    /// A family means the image that the disk has, if that is of the family, and no size means the size that it has.
    fn continue_disk(&self, old: &Disk, new: &mut Disk) {
        let (Some(old), Some(new)) = (&old.initialize_params, &mut new.initialize_params) else { return };
        let family = self.images.iter().find(|image| image.id == old.image_id).map(|image| &image.family);
        if !new.image_id.is_empty() && family == Some(&new.image_id) {
            new.image_id = old.image_id.clone();
        }
        new.size = new.size.or(old.size.filter(|_| new.image_id == old.image_id));
    }
}

register!(Groups);

impl Kind for Groups {
    const INFO: KindInfo = KindInfo {
        name: "yandex.instance-group",
        noun: "instance group",
        columns: &["instances", "outdated", "auto", "type", "platform", "age", "zones", "labels"],
        audited: true,
        scales: true,
        creates: true,
        edits: true,
        import: Some(Import {
            package: "@pulumi/yandex",
            class: "ComputeInstanceGroup",
            token: "yandex:index/computeInstanceGroup:ComputeInstanceGroup",
            terraform: "yandex_compute_instance_group",
        }),
        ..KindInfo::PLAIN
    };

    type Cloud = Yandex;
    type Live = LiveGroup;
    type Args = GroupArgs;

    async fn list(api: &Api<Yandex>, listing: &mut Listing) -> Result<()> {
        let mut groups = Group::all(api, &listing.scope()).await?;
        // Only its instances can say why a group is not settled. A folder at rest costs one request.
        let unsettled = groups.read.iter_mut().filter(|group| group.is_unsettled());
        join_all(
            unsettled.map(|group| async { group.members = Managed::all(api, &group.id).await.unwrap_or_default() }),
        )
        .await;
        listing.add(groups, Group::resource);
        Ok(())
    }

    async fn read(api: &Api<Yandex>, at: &Locator) -> Result<LiveGroup> {
        let full = api.send(api.compute.get(&["instanceGroups", &at.id]).query("view", "FULL"));
        let (reply, members, log) = tokio::join!(full, Managed::all(api, &at.id), log(api, &at.id, RECENT_EVENTS));
        let (mut group, raw) = reply?.both::<Group>(&[])?;
        group.members = members?;
        let args = mapping::read(&raw)?;
        let sources = args.instance_template.disks().filter_map(|(_, disk)| disk.initialize_params.as_ref());
        let images = sources.filter(|source| is_id(&source.image_id)).map(|source| Image::by_id(api, &source.image_id));
        let images = try_join_all(Vec::from_iter(images)).await?.into_iter().flatten().collect();
        Ok(LiveGroup { group, args, raw, images, log: log.unwrap_or_default() })
    }

    fn describe(LiveGroup { group, args, raw, images, log }: &LiveGroup) -> Description {
        let mut outputs = json!({
            "status": group.status,
            "createdAt": raw["createdAt"],
            "instances": Vec::from_iter(group.members.iter().map(Managed::output)),
            "images": Value::from_iter(images.iter().map(|image| (&image.id, &*image.name))),
        });
        for (field, _) in args.balancers().into_iter().filter(|(_, balancer)| balancer.is_some()) {
            outputs[field] = raw[format!("{field}State")].clone();
        }
        let machines = group.members.iter().map(|member| &member.instance_id).filter(|id| !id.is_empty());
        Description {
            resource: group.resource(),
            outputs,
            raw: raw.clone(),
            links: vec![Link::to("instances", "yandex.instance", machines)],
            scaling: Some(Scaling {
                wanted: group.counters.target,
                ready: group.counters.actual,
                bounds: group.bounds(),
                headline: group.headline(),
                members: group.members.iter().map(Managed::member).collect(),
                log: log.clone(),
            }),
        }
    }

    fn actions() -> Vec<Action<Self>> {
        actions::all()
    }

    fn args(live: &LiveGroup) -> GroupArgs {
        live.args.clone()
    }

    fn normalize(args: &mut GroupArgs, live: Option<&LiveGroup>) {
        args.spell_out();
        let Some(live) = live else { return };
        if args.folder_id.is_empty() {
            args.folder_id = live.args.folder_id.clone();
        }
        let (old, new) = (&live.args.instance_template, &mut args.instance_template);
        live.continue_disk(&old.boot_disk, &mut new.boot_disk);
        for (index, disk) in new.secondary_disks.iter_mut().enumerate() {
            let mut candidates = old.secondary_disks.get(index).into_iter().chain(&old.secondary_disks);
            if let Some(old) = candidates.find(|old| old.device_name == disk.device_name) {
                live.continue_disk(old, disk);
            }
        }
    }

    fn check(args: &GroupArgs, rules: &mut Rules) {
        args.check(rules);
    }

    async fn create(api: &Api<Yandex>, args: &GroupArgs) -> Result<Plan> {
        plans::create(api, args).await
    }

    async fn update(api: &Api<Yandex>, live: &LiveGroup, _: &GroupArgs, wanted: &GroupArgs) -> Result<Plan> {
        plans::update(api, live, wanted).await
    }

    async fn choices(api: &Api<Yandex>, source: &str, draft: &Value) -> Result<Vec<Choice>> {
        catalog::choices(api, source, draft["folderId"].as_str().unwrap_or_default()).await
    }

    fn size_fields(args: &GroupArgs) -> Vec<&'static str> {
        match args.scale_policy.auto_scale {
            Some(_) => vec![
                "scalePolicy.autoScale.minZoneSize",
                "scalePolicy.autoScale.maxSize",
                "scalePolicy.autoScale.initialSize",
            ],
            None => vec!["scalePolicy.fixedScale.size"],
        }
    }

    fn copy(args: &mut GroupArgs) {
        let balancers = [&mut args.load_balancer, &mut args.application_load_balancer].into_iter().flatten();
        let names = balancers.map(|balancer| &mut balancer.target_group_name).chain([&mut args.name]);
        let template = &mut args.instance_template;
        template.release_addresses();
        // Machines' names, too, are unique in a folder.
        let names = names.chain([&mut template.name, &mut template.hostname]);
        names.filter(|name| !name.is_empty()).for_each(|name| *name += "-copy");
    }
}
