//! Which volumes a server has. A request is planned and checked in full before anything changes.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Server;
use crate::sim::scaleway::id::Id;
use crate::sim::scaleway::refusal;
use crate::sim::scaleway::server_types::ServerType;
use crate::sim::scaleway::volumes::{Link, Storage, Volume};
use crate::sim::scaleway::zone::Zone;
use crate::sim::{Answer, World};

const MOST_VOLUMES: u8 = 16;

#[derive(Clone, Copy)]
pub struct Slot {
    pub volume: Id,
    pub storage: Storage,
    pub boot: bool,
}

pub(super) type Slots = BTreeMap<u8, Slot>;

/// An entry of `volumes` in a request.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Template {
    pub id: Option<Id>,
    pub volume_type: Option<Storage>,
    pub name: Option<String>,
    pub size: Option<u64>,
    pub base_snapshot: Option<Id>,
    #[serde(default)]
    pub boot: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Attach {
    volume_id: Id,
    volume_type: Option<Storage>,
    #[serde(default)]
    boot: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Detach {
    volume_id: Id,
}

pub(super) fn check_fit(kind: &ServerType, count: usize, local_size: u64) -> Answer<()> {
    refusal::constraint(count <= MOST_VOLUMES.into(), "volumes", "a server has at most 16 volumes")?;
    let help = format!("the total size of local volumes must be between 0 and {} bytes", kind.local_size);
    refusal::constraint(local_size <= kind.local_size, "volumes", &help)
}

impl Zone {
    pub fn volume_in(&self, slot: &Slot) -> &Volume {
        &self.stores[slot.storage].volumes[slot.volume]
    }

    pub(super) fn local_size(&self, slots: &Slots) -> u64 {
        slots.values().filter(|slot| slot.storage == Storage::Local).map(|slot| self.volume_in(slot).size).sum()
    }

    /// The slots for the templates that name a volume. A bare id is a local one, unless the server has it already.
    pub(super) fn existing_slots(&self, templates: &BTreeMap<u8, Template>, server: Option<&Server>) -> Answer<Slots> {
        let mut slots = Slots::new();
        for (key, template) in templates {
            let Some(volume) = template.id else { continue };
            let is_new = slots.values().all(|slot| slot.volume != volume);
            refusal::constraint(is_new, "volumes", "a volume is given twice")?;
            let held = server.and_then(|server| server.volumes.values().find(|slot| slot.volume == volume));
            let storage = match held {
                Some(slot) => slot.storage,
                None => self.free_volume(template.volume_type, volume)?,
            };
            slots.insert(*key, Slot { volume, storage, boot: template.boot });
        }
        Ok(slots)
    }

    fn free_volume(&self, storage: Option<Storage>, id: Id) -> Answer<Storage> {
        let storage = storage.unwrap_or(Storage::Local);
        refusal::unused(self.settled_volume(storage, id)?.server.is_none(), "the volume is already attached")?;
        Ok(storage)
    }

    pub(super) fn check_volumes(&self, server: &Server, kind: &ServerType, wanted: &Slots) -> Answer<()> {
        let mut moved = not_in(&server.volumes, wanted).chain(not_in(wanted, &server.volumes));
        if moved.any(|slot| slot.storage == Storage::Local) {
            self.check_stopped(server, "change its local volumes")?;
        }
        check_fit(kind, wanted.len(), self.local_size(wanted))
    }

    pub(super) fn attach_volume(&mut self, id: Id, attach: Attach, world: &World) -> Answer<()> {
        let storage = self.free_volume(attach.volume_type, attach.volume_id)?;
        let mut slots = self.servers[id].volumes.clone();
        let key = (0..MOST_VOLUMES).find(|key| !slots.contains_key(key)).unwrap_or(MOST_VOLUMES);
        slots.insert(key, Slot { volume: attach.volume_id, storage, boot: attach.boot });
        self.change_volumes(id, slots, world)
    }

    pub(super) fn detach_volume(&mut self, id: Id, Detach { volume_id }: Detach, world: &World) -> Answer<()> {
        let mut slots = self.servers[id].volumes.clone();
        slots.retain(|_, slot| slot.volume != volume_id);
        refusal::constraint(slots.len() < self.servers[id].volumes.len(), "volume_id", "not attached to this server")?;
        self.change_volumes(id, slots, world)
    }

    fn change_volumes(&mut self, id: Id, wanted: Slots, world: &World) -> Answer<()> {
        let server = &self.servers[id];
        self.check_volumes(server, server.kind, &wanted)?;
        self.set_volumes(id, wanted, world);
        Ok(())
    }

    pub(super) fn set_volumes(&mut self, id: Id, wanted: Slots, world: &World) {
        let old = std::mem::replace(&mut self.servers.edit(id).volumes, wanted.clone());
        for slot in not_in(&old, &wanted) {
            self.relink(id, *slot, Link::Detaching, world);
        }
        for slot in not_in(&wanted, &old) {
            self.relink(id, *slot, Link::Attaching, world);
        }
    }

    /// Local volumes come and go at once; Block takes a moment.
    fn relink(&mut self, server: Id, Slot { volume, storage, .. }: Slot, link: Link, world: &World) {
        self.change_volume(storage, volume, |volume| volume.server = Some((server, link)));
        let finish = move |zone: &mut Zone| {
            let now = zone.stamp();
            zone.change_volume(storage, volume, |volume| match link {
                // A later call has overtaken this one.
                _ if volume.server != Some((server, link)) => {}
                Link::Detaching => (volume.server, volume.last_detached) = (None, Some(now)),
                _ => volume.server = Some((server, Link::Attached)),
            });
        };
        match storage {
            Storage::Local => finish(self),
            Storage::Block => self.at(world.after(1.0), move |zone, _| finish(zone)),
        }
    }

    /// Gives a server a volume that is made for it, and so is attached from the start.
    pub fn add_volume(&mut self, id: Id, key: u8, storage: Storage, boot: bool, volume: Volume) {
        let volume = self.stores[storage].volumes.insert(Volume { server: Some((id, Link::Attached)), ..volume });
        self.servers.edit(id).volumes.insert(key, Slot { volume, storage, boot });
    }
}

/// The slots of `these` whose volume `those` lack.
fn not_in<'a>(these: &'a Slots, those: &'a Slots) -> impl Iterator<Item = &'a Slot> {
    these.values().filter(|slot| those.values().all(|other| other.volume != slot.volume))
}
