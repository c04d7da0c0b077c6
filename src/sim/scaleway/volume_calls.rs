//! The calls on volumes, local and Block.

use serde::Deserialize;

use super::id::Id;
use super::refusal;
use super::volumes::{Storage, Volume};
use super::wire::{GB, body, no_content, object, reply};
use super::zone::Zone;
use crate::sim::json::assign;
use crate::sim::{Answer, Request, World};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CreateLocal {
    volume_type: Option<Storage>,
    size: Option<u64>,
    base_snapshot: Option<Id>,
    name: Option<String>,
    project: Option<Id>,
    tags: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CreateBlock {
    name: String,
    project_id: Id,
    perf_iops: Option<u32>,
    from_empty: Option<FromEmpty>,
    from_snapshot: Option<FromSnapshot>,
    tags: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FromEmpty {
    size: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FromSnapshot {
    snapshot_id: Id,
    size: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Patch {
    name: Option<String>,
    tags: Option<Vec<String>>,
    size: Option<u64>,
    perf_iops: Option<u32>,
}

fn check_iops(iops: Option<u32>) -> Answer<()> {
    refusal::constraint(matches!(iops, None | Some(5000 | 15000)), "perf_iops", "must be 5000 or 15000")
}

impl Zone {
    pub fn answer_volumes(&mut self, storage: Storage, request: &Request, path: &[&str], world: &mut World) -> Answer {
        let volumes = &self.stores[storage].volumes;
        let (status, id) = match (request.method.as_str(), path) {
            ("GET", []) => {
                return volumes
                    .list(request, storage.dialect())?
                    .filter("volume_type", |volume, kind| kind == storage.either("l_ssd", &volume.block_type()))
                    .filter("product_resource_id", |volume, id| volume.server_id().is_some_and(|own| own.is(id)))
                    .reply("volumes", |volume| self.render_volume(storage, volume));
            }
            ("POST", []) if storage == Storage::Local => (201, self.create_local_volume(body(request)?, world)?),
            ("POST", []) => (200, self.create_block_volume(body(request)?, world)?),
            ("GET", [id]) => (200, volumes.find(id)?),
            ("PATCH", [id]) => (200, self.patch_volume(storage, volumes.find(id)?, body(request)?, world)?),
            ("DELETE", [id]) => {
                let id = volumes.find(id)?;
                refusal::unused(self.settled_volume(storage, id)?.server.is_none(), "the volume is attached")?;
                self.stores[storage].volumes.remove(id);
                return no_content();
            }
            _ => return Err(refusal::no_route()),
        };
        let volume = self.render_volume(storage, &self.stores[storage].volumes[id]);
        if storage == Storage::Local { reply(status, object! { volume: volume }) } else { reply(status, volume) }
    }

    /// The size of a new volume, which is empty or starts from a snapshot.
    pub fn new_volume_size(&self, storage: Storage, size: Option<u64>, snapshot: Option<Id>) -> Answer<u64> {
        let least = snapshot.map(|id| self.ready_snapshot(storage, id)).transpose()?.map(|snapshot| snapshot.size);
        let size = size.or(least).ok_or_else(|| refusal::required(&["size"]))?;
        refusal::constraint(Some(size) >= least, "size", "must not be below the size of the snapshot")?;
        storage.check_size("size", size)?;
        Ok(size)
    }

    fn create_local_volume(&mut self, create: CreateLocal, world: &mut World) -> Answer<Id> {
        refusal::constraint(create.volume_type != Some(Storage::Block), "volume_type", "use the Block API")?;
        let size = self.new_volume_size(Storage::Local, create.size, create.base_snapshot)?;
        let meta = self.meta(self.organization.project(create.project)?, create.name, create.tags, world);
        Ok(self.stores[Storage::Local].volumes.insert(Volume::new(meta, size, create.base_snapshot)))
    }

    fn create_block_volume(&mut self, create: CreateBlock, world: &mut World) -> Answer<Id> {
        let (size, snapshot) = match (create.from_empty, create.from_snapshot) {
            (Some(FromEmpty { size }), None) => (Some(size), None),
            (None, Some(FromSnapshot { snapshot_id, size })) => (size, Some(snapshot_id)),
            _ => return Err(refusal::invalid("from_empty", "required", "give one of from_empty and from_snapshot")),
        };
        check_iops(create.perf_iops)?;
        let size = self.new_volume_size(Storage::Block, size, snapshot)?;
        let meta =
            self.meta(self.organization.project(Some(create.project_id))?, Some(create.name), create.tags, world);
        let mut volume = Volume::new(meta, size, snapshot);
        assign(&mut volume.iops, create.perf_iops);
        let id = self.stores[Storage::Block].volumes.insert(volume);
        self.occupy_volume(Storage::Block, id, "creating", world.after(1.0), |_| {});
        Ok(id)
    }

    fn patch_volume(&mut self, storage: Storage, id: Id, patch: Patch, world: &World) -> Answer<Id> {
        let volume = &self.stores[storage].volumes[id];
        let (size, iops) = (patch.size.unwrap_or(volume.size), patch.perf_iops.unwrap_or(volume.iops));
        if storage == Storage::Local {
            refusal::absent("perf_iops", &patch.perf_iops)?;
            refusal::constraint(size == volume.size, "size", "a local volume cannot be resized")?;
        }
        if size != volume.size {
            storage.check_size("size", size)?;
            refusal::constraint(size > volume.size && size.is_multiple_of(GB), "size", "can only grow, to whole GB")?;
        }
        if (size, iops) != (volume.size, volume.iops) {
            check_iops(patch.perf_iops)?;
            self.settled_volume(storage, id)?;
            let apply = move |volume: &mut Volume| (volume.size, volume.iops) = (size, iops);
            self.occupy_volume(storage, id, "updating", world.after(2.0), apply);
        }
        self.change_volume(storage, id, |volume| volume.meta.patch(patch.name, patch.tags, volume.meta.modified));
        Ok(id)
    }
}
