//! What one region holds, and how time passes in it.

use super::Release;
use super::attachment::Attachment;
use super::paging::Listed;
use super::power::State;
use super::server::Server;
use super::volume::Volume;
use super::wire::fault;
use crate::sim::{Answer, World};

pub struct Region {
    pub name: &'static str,
    pub(super) release: Release,
    /// As older clouds have it.
    pub project_in_compute_url: bool,
    /// Oldest first. Deleted ones stay, for `changes-since`.
    pub servers: Vec<Server>,
    /// Oldest first.
    pub volumes: Vec<Volume>,
}

impl Region {
    pub fn advance(&mut self, world: &World) {
        for server in &mut self.servers {
            if server.advance(world) && server.state == State::Deleted {
                self.volumes.iter_mut().for_each(|volume| volume.release(&server.id, world));
            }
        }
        self.volumes.retain_mut(|volume| volume.advance(world));
    }

    pub fn server_index(&self, id: &str) -> Answer<usize> {
        let index = self.servers.iter().position(|server| server.id == id && server.state != State::Deleted);
        index.ok_or_else(|| fault(404, format!("Instance {id} could not be found.")))
    }

    pub fn volume_index(&self, id: &str) -> Answer<usize> {
        self.volumes.iter().position(|volume| volume.id == id).ok_or_else(|| Volume::unknown_marker(id))
    }

    /// As Nova sees them: those under way too.
    pub fn attachments_of(&self, server: &str) -> impl Iterator<Item = &Attachment> {
        let all = self.volumes.iter().flat_map(|volume| &volume.attachments);
        all.filter(move |attachment| attachment.server == server)
    }
}
