//! Snapshots, local and Block.

use serde::{Deserialize, Serialize};

use super::id::Id;
use super::refusal;
use super::table::{Meta, Rename, resource};
use super::volumes::Storage;
use super::wire::{EMPTY, Either, body, instance_time, no_content, object, product_time, reply};
use super::zone::Zone;
use crate::sim::{Answer, Request, World};

pub struct Snapshot {
    meta: Meta,
    pub size: u64,
    volume: Id,
    /// The passing state that it is in.
    busy: Option<&'static str>,
}
resource!(Snapshot);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Create {
    volume_id: Id,
    name: Option<String>,
    tags: Option<Vec<String>>,
    /// Instance only.
    project: Option<Id>,
    /// Block only.
    project_id: Option<Id>,
    public: Option<bool>,
}

impl Zone {
    pub fn answer_snapshots(
        &mut self,
        storage: Storage,
        request: &Request,
        path: &[&str],
        world: &mut World,
    ) -> Answer {
        let snapshots = &self.stores[storage].snapshots;
        let (status, id) = match (request.method.as_str(), path) {
            ("GET", []) => {
                return snapshots
                    .list(request, storage.dialect())?
                    .filter(storage.either("base_volume_id", "volume_id"), |snapshot, id| snapshot.volume.is(id))
                    .reply("snapshots", |snapshot| self.render_snapshot(storage, snapshot));
            }
            ("POST", []) => (storage.either(201, 200), self.create_snapshot(storage, body(request)?, world)?),
            ("GET", [id]) => (200, snapshots.find(id)?),
            ("PATCH", [id]) => {
                let id = snapshots.find(id)?;
                let Rename { name, tags } = body(request)?;
                let now = self.stamp();
                self.stores[storage].snapshots[id].meta.patch(name, tags, now);
                (200, id)
            }
            ("DELETE", [id]) => {
                let id = snapshots.find(id)?;
                self.ready_snapshot(storage, id)?;
                refusal::unused(self.images.iter().all(|image| image.root != id), "an image uses the snapshot")?;
                self.stores[storage].snapshots.remove(id);
                return no_content();
            }
            _ => return Err(refusal::no_route()),
        };
        let snapshot = self.render_snapshot(storage, &self.stores[storage].snapshots[id]);
        if storage == Storage::Local { reply(status, object! { snapshot: snapshot }) } else { reply(status, snapshot) }
    }

    pub fn ready_snapshot(&self, storage: Storage, id: Id) -> Answer<&Snapshot> {
        let snapshots = &self.stores[storage].snapshots;
        let snapshot = snapshots.get(id)?;
        refusal::settled(snapshots.kind, id, snapshot.busy).map(|()| snapshot)
    }

    fn create_snapshot(&mut self, storage: Storage, create: Create, world: &mut World) -> Answer<Id> {
        let project = if storage == Storage::Local {
            refusal::absent("project_id", &create.project_id)?;
            refusal::absent("public", &create.public)?;
            create.project
        } else {
            refusal::absent("project", &create.project)?;
            Some(create.project_id.ok_or_else(|| refusal::required(&["project_id"]))?)
        };
        self.settled_volume(storage, create.volume_id)?;
        let meta = self.meta(self.organization.project(project)?, create.name, create.tags, world);
        Ok(self.take_snapshot(storage, create.volume_id, meta, world))
    }

    pub fn take_snapshot(&mut self, storage: Storage, volume: Id, meta: Meta, world: &World) -> Id {
        let store = &mut self.stores[storage];
        let (size, busy) = (store.volumes[volume].size, Some(storage.either("snapshotting", "creating")));
        let id = store.snapshots.insert(Snapshot { meta, size, volume, busy });
        let done = world.after(3.0);
        self.occupy_volume(storage, volume, "snapshotting", done, |_| {});
        self.at(done, move |zone, _| zone.stores[storage].snapshots[id].busy = None);
        id
    }

    fn render_snapshot(&self, storage: Storage, snapshot: &Snapshot) -> impl Serialize {
        let (meta, state) = (&snapshot.meta, snapshot.busy.unwrap_or("available"));
        let volume = self.stores[storage].volumes.rows.get(&snapshot.volume);
        match storage {
            Storage::Local => Either::Left(object! {
                id: meta.id, name: &meta.name, volume_type: storage, size: snapshot.size, state: state,
                organization: self.organization.id, project: meta.project, tags: &meta.tags,
                base_volume: volume.map(|volume| volume.meta.summary()), error_reason: (), zone: self.name,
                creation_date: instance_time(meta.created), modification_date: instance_time(meta.modified),
            }),
            Storage::Block => Either::Right(object! {
                id: meta.id, name: &meta.name, size: snapshot.size, project_id: meta.project, status: state,
                parent_volume: volume.map(|volume| object! {
                    id: volume.meta.id, name: &volume.meta.name, r#type: volume.block_type(),
                    status: volume.block_status(),
                }),
                references: EMPTY, tags: &meta.tags, class: "sbs", public: false, kms_key_id: (), zone: self.name,
                created_at: product_time(meta.created), updated_at: product_time(meta.modified),
            }),
        }
    }
}
