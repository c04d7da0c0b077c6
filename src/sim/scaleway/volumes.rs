//! Volumes, in two stores that know nothing of each other's ids: Instance's local one, and Block.

use std::ops::{Index, IndexMut};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::id::Id;
use super::listing::Dialect;
use super::refusal;
use super::snapshots::Snapshot;
use super::table::{Meta, Table, resource};
use super::wire::{Either, GB, instance_time, object, product_time};
use super::zone::Zone;
use crate::sim::Answer;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Storage {
    #[serde(rename = "l_ssd")]
    Local,
    #[serde(rename = "sbs_volume")]
    Block,
}

impl Storage {
    pub fn either<T>(self, local: T, block: T) -> T {
        if self == Self::Local { local } else { block }
    }

    pub fn dialect(self) -> Dialect {
        self.either(Dialect::Instance, Dialect::Product)
    }

    pub fn check_size(self, argument: &str, size: u64) -> Answer<()> {
        let largest = self.either(800, 10_000);
        let help = format!("must be a multiple of 512 between 1 GB and {largest} GB");
        refusal::constraint((GB..=largest * GB).contains(&size) && size.is_multiple_of(512), argument, &help)
    }
}

pub struct Store {
    pub volumes: Table<Volume>,
    pub snapshots: Table<Snapshot>,
}

pub struct Stores([Store; 2]);

impl Stores {
    pub fn new() -> Self {
        let kinds = [("instance_volume", "instance_snapshot"), ("volume", "snapshot")];
        Self(kinds.map(|(volume, snapshot)| Store { volumes: Table::new(volume), snapshots: Table::new(snapshot) }))
    }
}

impl Index<Storage> for Stores {
    type Output = Store;

    fn index(&self, storage: Storage) -> &Store {
        &self.0[storage as usize]
    }
}

impl IndexMut<Storage> for Stores {
    fn index_mut(&mut self, storage: Storage) -> &mut Store {
        &mut self.0[storage as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Link {
    Attaching,
    Attached,
    Detaching,
}

pub struct Volume {
    pub meta: Meta,
    pub size: u64,
    pub iops: u32,
    pub parent_snapshot: Option<Id>,
    /// A detaching Block volume can outlive this server.
    pub server: Option<(Id, Link)>,
    pub last_detached: Option<Timestamp>,
    /// The passing state that it is in.
    pub busy: Option<&'static str>,
}
resource!(Volume);

impl Volume {
    pub fn new(meta: Meta, size: u64, parent_snapshot: Option<Id>) -> Self {
        Self { meta, size, iops: 5000, parent_snapshot, server: None, last_detached: None, busy: None }
    }

    pub fn server_id(&self) -> Option<Id> {
        self.server.map(|(server, _)| server)
    }

    pub fn block_type(&self) -> String {
        format!("sbs_{}k", self.iops / 1000)
    }

    pub fn block_status(&self) -> &'static str {
        self.busy.unwrap_or(if self.server.is_some() { "in_use" } else { "available" })
    }
}

impl Zone {
    pub fn settled_volume(&self, storage: Storage, id: Id) -> Answer<&Volume> {
        let volumes = &self.stores[storage].volumes;
        let volume = volumes.get(id)?;
        refusal::settled(volumes.kind, id, volume.busy)?;
        Ok(volume)
    }

    /// Changes a volume, if it still exists.
    pub fn change_volume(&mut self, storage: Storage, id: Id, change: impl FnOnce(&mut Volume)) {
        let now = self.stamp();
        if let Some(volume) = self.stores[storage].volumes.rows.get_mut(&id) {
            change(volume);
            volume.meta.modified = now;
            self.servers.redraw(volume.server_id());
        }
    }

    /// Holds a volume in a passing state, at whose end the change shows.
    pub fn occupy_volume(
        &mut self,
        storage: Storage,
        id: Id,
        state: &'static str,
        until: Timestamp,
        change: impl FnOnce(&mut Volume) + Send + 'static,
    ) {
        self.change_volume(storage, id, |volume| volume.busy = Some(state));
        self.at(until, move |zone, _| {
            zone.change_volume(storage, id, |volume| {
                volume.busy = None;
                change(volume);
            });
        });
    }

    pub fn render_volume(&self, storage: Storage, volume: &Volume) -> impl Serialize {
        match storage {
            Storage::Local => Either::Left(self.render_local_volume(volume, None)),
            Storage::Block => Either::Right(self.render_block_volume(volume)),
        }
    }

    /// Inside a server it has `boot` in place of `export_uri`.
    pub fn render_local_volume(&self, volume: &Volume, boot: Option<bool>) -> impl Serialize {
        let meta = &volume.meta;
        let common = object! {
            id: meta.id, name: &meta.name, volume_type: Storage::Local, organization: self.organization.id,
            project: meta.project, server: volume.server_id().map(|server| self.servers[server].meta.summary()),
            size: volume.size, state: volume.busy.unwrap_or("available"), creation_date: instance_time(meta.created),
            modification_date: instance_time(meta.modified), tags: &meta.tags, zone: self.name,
        };
        let extra = boot.map_or(Either::Left(object! { export_uri: () }), |boot| Either::Right(object! { boot: boot }));
        Merged { common, extra }
    }

    fn render_block_volume(&self, volume: &Volume) -> impl Serialize {
        let meta = &volume.meta;
        let reference = volume.server.map(|(server, link)| {
            object! {
                id: meta.id.part(1), product_resource_type: "instance_server", product_resource_id: server,
                created_at: product_time(meta.created), r#type: "exclusive", status: link,
            }
        });
        object! {
            id: meta.id, name: &meta.name, r#type: volume.block_type(), size: volume.size, project_id: meta.project,
            created_at: product_time(meta.created), updated_at: product_time(meta.modified),
            references: Vec::from_iter(reference), parent_snapshot_id: volume.parent_snapshot,
            status: volume.block_status(), tags: &meta.tags, specs: object! { perf_iops: volume.iops, class: "sbs" },
            last_detached_at: volume.last_detached.map(product_time), kms_key_id: (), zone: self.name,
        }
    }
}

#[derive(Serialize)]
struct Merged<C, E> {
    #[serde(flatten)]
    common: C,
    #[serde(flatten)]
    extra: E,
}
