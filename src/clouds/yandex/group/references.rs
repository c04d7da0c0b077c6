//! Checks what a group's Args refer to against the cloud, and settles their images and disk sizes.

use std::collections::BTreeSet;

use futures_util::future::join_all;

use super::args::{DiskParams, GroupArgs};
use crate::clouds::prelude::*;
use crate::clouds::yandex::images::Image;
use crate::clouds::yandex::machine::GB;
use crate::clouds::yandex::{Yandex, catalog, is_id};
use crate::model::args::{Field, Path};

const LEAST_SECONDARY_GB: f64 = 8.0;
/// Their lists are incomplete.
const OPEN_SOURCES: [&str; 2] = ["images", "platforms"];

/// `wanted` as the API takes it. What it shares with `base` is not checked again.
pub async fn resolve(api: &Api<Yandex>, base: &GroupArgs, wanted: &GroupArgs) -> Result<GroupArgs> {
    let mut resolved = wanted.clone();
    let (unknown, unreachable, unfit) = tokio::join!(
        unknown_names(api, base, wanted),
        zones_without_subnet(api, base, wanted),
        settle_disks(api, base, &mut resolved)
    );
    Rules([unknown, unreachable, unfit?].concat()).finish().map(|()| resolved)
}

/// The names that the planner could not turn into ids. An id may be of something that we cannot list, so it passes.
async fn unknown_names(api: &Api<Yandex>, base: &GroupArgs, wanted: &GroupArgs) -> Vec<Problem> {
    let fields = Field::of::<GroupArgs>();
    let names = |args| {
        let mut names = Vec::new();
        fields.walk(&Path::default(), &mut json!(args), &mut |field, path, value| {
            let source = field.pick.clone().filter(|source| !OPEN_SOURCES.contains(&source.as_str()));
            let name = value.as_str().filter(|name| !name.is_empty() && !is_id(name) && !has_variable(name));
            names.extend(source.zip(name).map(|(source, name)| (path.clone(), source, name.to_owned())));
        });
        names
    };
    let old = names(base);
    let new =
        names(wanted).into_iter().filter(|(_, source, name)| !old.iter().any(|old| (&old.1, &old.2) == (source, name)));
    let problems = new.map(|(path, source, name)| async move {
        let message = match catalog::choices(api, &source, &wanted.folder_id).await {
            Ok(choices) if choices.iter().any(|choice| choice.value == name) => return None,
            Ok(choices) => {
                format!("{name:?} is not available{}", text::suggestion(&name, choices.iter().map(|it| &*it.name)))
            }
            // These have words for ids.
            Err(_) if matches!(source.as_str(), "zones" | "diskTypes") => return None,
            Err(fault) => format!("{name:?} cannot be looked up, so give its id: {fault}"),
        };
        Some(Problem::new(path, message))
    });
    join_all(problems).await.into_iter().flatten().collect()
}

async fn zones_without_subnet(api: &Api<Yandex>, base: &GroupArgs, wanted: &GroupArgs) -> Vec<Problem> {
    let placing = |args: &GroupArgs| {
        let subnets =
            args.instance_template.network_interfaces.iter().map(|it| (it.network_id.clone(), it.subnet_ids.clone()));
        (BTreeSet::from_iter(args.allocation_policy.zones.clone()), Vec::from_iter(subnets))
    };
    let (zones, interfaces) = placing(wanted);
    if placing(base) == placing(wanted) {
        return Vec::new();
    }
    let (known, mut rules) = (catalog::subnets(api, &wanted.folder_id).await.unwrap_or_default(), Rules::default());
    for (index, (network, ids)) in interfaces.iter().enumerate() {
        let found: Option<Vec<_>> = ids.iter().map(|id| known.iter().find(|subnet| subnet.id == *id)).collect();
        let Some(subnets) = found.filter(|subnets| !subnets.is_empty()) else { continue };
        let path = format!("instanceTemplate.networkInterfaces.{index}.subnetIds");
        for zone in &zones {
            let covered = subnets.iter().any(|subnet| subnet.zone_id == *zone);
            rules.require(covered, &[&path], format!("needs a subnet in {zone}, which is one of the group's zones"));
        }
        let stray = subnets.iter().find(|subnet| is_id(network) && subnet.network_id != *network);
        rules.heed(stray.map(|subnet| format!("{} is in another network", subnet.id)), &[&path]);
    }
    rules.0
}

async fn settle_disks(api: &Api<Yandex>, base: &GroupArgs, args: &mut GroupArgs) -> Result<Vec<Problem>> {
    let old: Vec<_> = base.instance_template.disks().filter_map(|(_, disk)| disk.initialize_params.as_ref()).collect();
    let paths: Vec<_> = args.instance_template.disks().map(|(path, _)| path + ".initializeParams").collect();
    let mut problems = Vec::new();
    for (index, (path, disk)) in paths.iter().zip(args.instance_template.disks_mut()).enumerate() {
        let is_new =
            |new: &&mut DiskParams| !old.iter().any(|old| (&old.image_id, old.size) == (&new.image_id, new.size));
        let Some(params) = disk.initialize_params.as_mut().filter(is_new) else { continue };
        let known = old.iter().any(|old| old.image_id == params.image_id);
        let image = match params.image_id.as_str() {
            name if name.is_empty() || has_variable(name) => Some(Image::bare(name)),
            // A group outlives its image, and its disks can still grow.
            id if known => Some(Image::by_id(api, id).await?.unwrap_or(Image::bare(id))),
            name => Image::named(api, &args.folder_id, name).await?,
        };
        let problem = match image {
            Some(image) => fit(params, image, index == 0).map(|why| ("size", why)),
            None => {
                let choices = catalog::choices(api, "images", &args.folder_id).await.unwrap_or_default();
                let near = text::suggestion(&params.image_id, choices.iter().map(|choice| &*choice.name));
                Some(("imageId", format!("{:?} is no image and no family of images{near}", params.image_id)))
            }
        };
        problems.extend(problem.map(|(field, why)| Problem::new(Path::dotted(path).join(field), why)));
    }
    Ok(problems)
}

/// Gives the disk its image and, if it has none, a size. Says what is wrong with the size.
fn fit(params: &mut DiskParams, image: Image, boots: bool) -> Option<String> {
    let least = (image.min_disk_size / GB).ceil();
    let unknown_need = least == 0.0 && !(image.id.is_empty() && params.snapshot_id.is_empty());
    params.image_id = image.id;
    match params.size {
        Some(size) if size * GB < image.min_disk_size => Some(format!("must be at least {least} for {}", image.name)),
        Some(_) => None,
        None if unknown_need => Some("is required, as what the disk's source needs is not known".into()),
        None => {
            params.size = Some(if boots { least } else { least.max(LEAST_SECONDARY_GB) });
            None
        }
    }
}

fn has_variable(text: &str) -> bool {
    text.contains('{')
}
