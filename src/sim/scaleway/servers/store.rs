//! A zone's servers, kept in both list orders. Every way to change one drops its cached JSON.

use std::ops::Deref;

use jiff::Timestamp;

use super::Server;
use crate::sim::scaleway::id::Id;
use crate::sim::scaleway::table::Table;

pub struct Servers {
    table: Table<Server>,
    /// By modification date. A change leaves a gap and adds an entry, so it costs no shift of the rest.
    changes: Vec<(Timestamp, Option<Id>)>,
}

impl Deref for Servers {
    type Target = Table<Server>;

    fn deref(&self) -> &Self::Target {
        &self.table
    }
}

impl Servers {
    pub fn new() -> Self {
        Self { table: Table::new("instance_server"), changes: Vec::new() }
    }

    pub fn insert(&mut self, server: Server) -> Id {
        self.changes.push((server.meta.modified, Some(server.meta.id)));
        self.table.insert(server)
    }

    pub fn remove(&mut self, id: Id) {
        self.leave_gap(id);
        self.table.remove(id);
    }

    /// For a change that leaves the modification date alone, as those of volumes, NICs and IPs do.
    pub fn edit(&mut self, id: Id) -> &mut Server {
        let server = &mut self.table[id];
        server.json.take();
        server
    }

    /// For a change that moves the modification date.
    pub fn modify(&mut self, id: Id, now: Timestamp) -> &mut Server {
        self.leave_gap(id);
        self.changes.push((now, Some(id)));
        if self.changes.len() > 2 * self.table.rows.len() {
            self.close_gaps();
        }
        let server = self.edit(id);
        server.meta.modified = now;
        server
    }

    /// For a change to something that the server's JSON embeds.
    pub fn redraw(&mut self, id: Option<Id>) {
        if let Some(server) = id.and_then(|id| self.table.rows.get_mut(&id)) {
            server.json.take();
        }
    }

    pub fn redraw_where(&mut self, embeds: impl Fn(&Server) -> bool) {
        for server in self.table.rows.values_mut().filter(|server| embeds(server)) {
            server.json.take();
        }
    }

    pub(super) fn close_gaps(&mut self) {
        if self.changes.len() > self.table.rows.len() {
            self.changes.retain(|(_, id)| id.is_some());
        }
    }

    pub(super) fn nth_changed(&self, place: usize) -> &Server {
        &self.table[self.changes[place].1.expect("gaps are closed before a list")]
    }

    fn leave_gap(&mut self, id: Id) {
        let modified = self.table[id].meta.modified;
        let place = self.changes.partition_point(|(time, _)| *time < modified);
        self.changes[place].1 = None;
    }
}
