//! The image labels, and the public image that each has per zone, architecture and storage.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;

use super::HOME_ZONE;
use super::id::Id;
use super::images::Image;
use super::listing::{Dialect, Page};
use super::refusal;
use super::server_types::{Arch, ServerType};
use super::table::Meta;
use super::volumes::Storage;
use super::wire::{GB, object, product_time, reply};
use super::zone::Zone;
use crate::sim::{Answer, Request, World};

pub const WINDOWS: &str = "windows_server_2022";

/// Label, name and category.
const LABELS: [(&str, &str, &str); 11] = [
    ("almalinux_9", "AlmaLinux 9", "distribution"),
    ("debian_bookworm", "Debian Bookworm", "distribution"),
    ("debian_trixie", "Debian Trixie", "distribution"),
    ("docker", "Docker", "instantapp"),
    ("fedora_43", "Fedora 43", "distribution"),
    ("rockylinux_9", "Rocky Linux 9", "distribution"),
    ("ubuntu_focal", "Ubuntu 20.04 Focal Fossa", "distribution"),
    ("ubuntu_jammy", "Ubuntu 22.04 Jammy Jellyfish", "distribution"),
    ("ubuntu_noble", "Ubuntu 24.04 Noble Numbat", "distribution"),
    (WINDOWS, "Windows Server 2022", "distribution"),
    ("wordpress", "WordPress", "instantapp"),
];

/// A client that takes the first entry gets the wrong architecture.
const BUILDS: [(Arch, Storage); 3] =
    [(Arch::Arm64, Storage::Block), (Arch::X86_64, Storage::Block), (Arch::X86_64, Storage::Local)];

impl Zone {
    pub fn publish_images(&mut self, world: &mut World) {
        let publisher = Id::new(world);
        for (label, name, _) in LABELS {
            let builds: &[_] = if label == WINDOWS { &[(Arch::X86_64, Storage::Block)] } else { &BUILDS };
            for &(arch, storage) in builds {
                let meta = Meta::new(Id::new(world), publisher, name.into(), None, world.days_ago(90));
                let (root, size, label) = (meta.id.part(1), 10 * GB, Some(label));
                self.images.insert(Image { meta, arch, storage, root, size, label, from_server: None });
            }
        }
    }

    pub fn labelled_image(&self, label: &str, kind: &ServerType, storage: Storage) -> Answer<&Image> {
        let mut images = self.images.iter();
        images
            .find(|image| image.label == Some(label) && image.storage == storage && image.boots_on(kind))
            .ok_or_else(|| refusal::not_found(self.images.kind, label))
    }
}

pub fn answer(request: &Request, path: &[&str], zones: &IndexMap<&str, Zone>) -> Answer {
    let page = Page::of(request, Dialect::Product)?;
    let allows = |key, value: &str| request.query(key).is_none_or(|asked| asked == value);
    let has_arch = |image: &Image| request.query("arch").is_none_or(|asked| json!(image.arch) == asked);
    let mut public = zones
        .values()
        .flat_map(|zone| zone.images.iter().filter(|image| image.label.is_some()).map(move |image| (zone, image)));
    match path {
        ["images"] => {
            let labels = LABELS.iter().filter_map(|&(label, name, category)| {
                let Image { meta, .. } =
                    zones[HOME_ZONE].images.iter().find(|image| image.label == Some(label) && has_arch(image))?;
                Some(object! {
                    id: meta.id.part(2), name: name, label: label, description: format!("{name}, ready for cloud-init"),
                    logo: format!("https://logos.example/{label}.png"), categories: [category], valid_until: (),
                    created_at: product_time(meta.created), updated_at: product_time(meta.modified),
                })
            });
            page.cut("images", &labels.collect::<Vec<_>>())
        }
        ["local-images"] => {
            let label = request.query("image_label").ok_or_else(|| refusal::required(&["image_label"]))?;
            if !LABELS.iter().any(|(known, ..)| *known == label) {
                return Err(refusal::not_found("MarketplaceImage", label));
            }
            let found = public.filter(|(zone, image)| {
                image.label == Some(label)
                    && allows("zone", zone.name)
                    && allows("type", image_type(image))
                    && has_arch(image)
            });
            page.cut("local_images", &found.map(|(zone, image)| render(zone, image)).collect::<Vec<_>>())
        }
        ["local-images", id] => {
            let found = public.find(|(_, image)| image.meta.id.is(id));
            let (zone, image) = found.ok_or_else(|| refusal::not_found("MarketplaceLocalImage", id))?;
            reply(200, render(zone, image))
        }
        _ => Err(refusal::no_route()),
    }
}

fn image_type(image: &Image) -> &'static str {
    image.storage.either("instance_local", "instance_sbs")
}

fn render(zone: &Zone, image: &Image) -> impl Serialize {
    let types = zone.server_types().filter(|kind| image.boots_on(kind)).map(|kind| &kind.name);
    object! {
        id: image.meta.id, arch: image.arch, zone: zone.name, compatible_commercial_types: types.collect::<Vec<_>>(),
        label: image.label, r#type: image_type(image),
    }
}
