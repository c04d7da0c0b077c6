//! Bootable images: the marketplace's public ones and the account's own.

use serde::{Deserialize, Serialize};

use super::id::Id;
use super::listing::{Dialect, is_true};
use super::marketplace::WINDOWS;
use super::refusal;
use super::server_types::{Arch, ServerType};
use super::table::{Meta, Rename, resource};
use super::volumes::Storage;
use super::wire::{Either, body, instance_time, no_content, object, reply};
use super::zone::Zone;
use crate::sim::{Answer, Request, World};

pub struct Image {
    pub meta: Meta,
    pub arch: Arch,
    pub storage: Storage,
    /// The snapshot of the root volume, and its size.
    pub root: Id,
    pub size: u64,
    /// Only public images have one.
    pub label: Option<&'static str>,
    pub from_server: Option<Id>,
}
resource!(Image);

impl Image {
    /// The name of a root volume that is made from this image.
    pub fn root_name(&self) -> String {
        self.meta.name.clone() + self.storage.either("", "_sbs_volume_0")
    }

    pub fn boots_on(&self, kind: &ServerType) -> bool {
        self.arch == kind.arch
            && (self.label == Some(WINDOWS)) == kind.is_windows()
            && (self.storage == Storage::Block || kind.local_size >= self.size)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Create {
    name: Option<String>,
    project: Option<Id>,
    tags: Option<Vec<String>>,
    root_volume: Id,
    arch: Arch,
}

impl Zone {
    pub fn answer_images(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        let (status, id) = match (request.method.as_str(), path) {
            ("GET", []) => {
                let images = self.images.list(request, Dialect::Instance)?;
                return images
                    .filter("public", |image, public| image.label.is_some() == is_true(public))
                    .reply("images", |image| self.render_image(image));
            }
            ("POST", []) => {
                let Create { name, project, tags, root_volume: root, arch } = body(request)?;
                let is_local = self.stores[Storage::Local].snapshots.get(root).is_ok();
                let storage = if is_local { Storage::Local } else { Storage::Block };
                let size = self.ready_snapshot(storage, root)?.size;
                let meta = self.meta(self.organization.project(project)?, name, tags, world);
                (201, self.images.insert(Image { meta, arch, storage, root, size, label: None, from_server: None }))
            }
            ("GET", [id]) => (200, self.images.find(id)?),
            ("PATCH", [id]) => {
                let id = self.claim_image(id)?;
                let Rename { name, tags } = body(request)?;
                let now = self.stamp();
                self.images[id].meta.patch(name, tags, now);
                (200, id)
            }
            ("DELETE", [id]) => {
                let id = self.claim_image(id)?;
                self.images.remove(id);
                return no_content();
            }
            _ => return Err(refusal::no_route()),
        };
        reply(status, object! { image: self.render_image(&self.images[id]) })
    }

    /// An own image that is about to change.
    fn claim_image(&mut self, id: &str) -> Answer<Id> {
        let id = self.images.find(id)?;
        if self.images[id].label.is_some() {
            return Err(refusal::forbidden(self.images.kind));
        }
        self.servers.redraw_where(|server| server.image == Some(id));
        Ok(id)
    }

    pub fn render_image(&self, image: &Image) -> impl Serialize {
        let Image { meta, storage, .. } = image;
        let is_public = image.label.is_some();
        let is_creating = !is_public && self.ready_snapshot(*storage, image.root).is_err();
        object! {
            id: meta.id, name: &meta.name, project: meta.project,
            organization: if is_public { meta.project } else { self.organization.id },
            root_volume: object! {
                id: image.root, name: storage.either(meta.name.as_str(), ""),
                volume_type: storage.either("l_ssd", "sbs_snapshot"), size: storage.either(image.size, 0),
            },
            extra_volumes: object! {}, public: is_public, arch: image.arch,
            creation_date: instance_time(meta.created), modification_date: instance_time(meta.modified),
            default_bootscript: (), from_server: image.from_server.map_or(Either::Right(""), Either::Left),
            state: if is_creating { "creating" } else { "available" }, tags: &meta.tags, zone: self.name,
        }
    }
}
