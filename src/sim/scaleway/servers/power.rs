//! Power states, the actions between them, and the two ways to destroy a server.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Server;
use crate::sim::scaleway::id::Id;
use crate::sim::scaleway::images::Image;
use crate::sim::scaleway::refusal;
use crate::sim::scaleway::volumes::{Link, Storage};
use crate::sim::scaleway::wire::{instance_time, no_content, object, reply};
use crate::sim::scaleway::zone::Zone;
use crate::sim::{Answer, World};

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    Stopped,
    Standby,
    Starting,
    Rebooting,
    Stopping,
    EnteringStandby,
    Terminating,
}

impl State {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Stopped => "stopped",
            Self::Standby => "stopped in place",
            Self::Starting => "starting",
            Self::Rebooting | Self::Stopping | Self::EnteringStandby | Self::Terminating => "stopping",
        }
    }

    pub(super) fn detail(self) -> &'static str {
        match self {
            Self::Running => "booted",
            Self::Stopped => "",
            Self::Standby => "stopped in place",
            Self::Starting => "provisioning node",
            Self::Rebooting => "rebooting",
            Self::Stopping => "stopping",
            Self::EnteringStandby => "stopping in place",
            Self::Terminating => "terminating",
        }
    }

    pub fn has_host(self) -> bool {
        self != Self::Stopped
    }

    fn passing(self) -> Option<&'static str> {
        (!matches!(self, Self::Running | Self::Stopped | Self::Standby)).then_some(self.word())
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    #[default]
    Poweron,
    Poweroff,
    StopInPlace,
    Reboot,
    Terminate,
    Backup,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    #[serde(default)]
    action: Action,
    /// Of a backup's image.
    name: Option<String>,
}

impl Zone {
    pub fn allowed_actions(&self, server: &Server) -> &'static [Action] {
        use Action::*;
        let is_held = server.volumes.values().any(|slot| {
            let volume = self.volume_in(slot);
            matches!(volume.server, Some((_, Link::Attaching))) || volume.busy == Some("snapshotting")
        });
        match server.state {
            _ if is_held => &[],
            State::Running => &[Poweroff, Terminate, Reboot, StopInPlace, Backup],
            State::Stopped => &[Poweron, Backup],
            State::Standby => &[Poweron, Poweroff, Terminate, Reboot, Backup],
            State::Terminating => &[],
            _ => &[StopInPlace, Backup],
        }
    }

    pub(super) fn act(&mut self, id: Id, Order { action, name }: Order, world: &mut World) -> Answer {
        let server = &self.servers[id];
        let allowed = self.allowed_actions(server);
        if !allowed.contains(&action) {
            refusal::settled(self.servers.kind, id, server.state.passing())?;
            refusal::rule(!allowed.is_empty(), "a volume of the server is busy")?;
            let state = server.state.word();
            let message = format!("action {} is not allowed on a server that is {state}", json!(action));
            return Err(refusal::invalid_request(&message));
        }
        let is_harmless = matches!(action, Action::Poweron | Action::Backup);
        refusal::rule(is_harmless || !server.protected, "server is protected")?;
        refusal::rule(!is_harmless || !server.volumes.is_empty(), "server has no volume")?;

        let result = if action == Action::Backup {
            format!("/images/{}", self.back_up(id, name, world)?)
        } else {
            self.begin(id, action, world);
            format!("/servers/{id}")
        };
        let task = object! {
            id: Id::new(world), description: "fake task", status: "pending", href_from: format!("/servers/{id}/action"),
            href_result: result, started_at: instance_time(self.stamp()), terminated_at: (), progress: 0,
            zone: self.name,
        };
        reply(202, object! { task: task })
    }

    pub fn begin(&mut self, id: Id, action: Action, world: &mut World) {
        let (passing, seconds, end) = match action {
            Action::Poweron => (State::Starting, 3.0, Some(State::Running)),
            Action::Poweroff => (State::Stopping, 4.0, Some(State::Stopped)),
            Action::StopInPlace => (State::EnteringStandby, 2.0, Some(State::Standby)),
            Action::Reboot => (State::Rebooting, 3.0, Some(State::Running)),
            Action::Terminate => (State::Terminating, 3.0, None),
            Action::Backup => return,
        };
        self.set_state(id, passing, world);
        self.at(world.after(seconds), move |zone, world| {
            // `stop_in_place` can overtake another action.
            if zone.servers.get(id).is_ok_and(|server| server.state == passing) {
                match end {
                    Some(state) => zone.set_state(id, state, world),
                    None => zone.terminate(id, world),
                }
            }
        });
    }

    pub fn set_state(&mut self, id: Id, state: State, world: &mut World) {
        let now = self.stamp();
        self.servers.modify(id, now).state = state;
        self.settle_dynamic_ip(id, world);
    }

    pub(super) fn check_stopped(&self, server: &Server, purpose: &str) -> Answer<()> {
        refusal::settled(self.servers.kind, server.meta.id, server.state.passing())?;
        refusal::rule(server.state == State::Stopped, &format!("server must be stopped to {purpose}"))
    }

    pub(super) fn delete_server(&mut self, id: Id, world: &mut World) -> Answer {
        let server = &self.servers[id];
        refusal::rule(!server.protected, "server is protected")?;
        self.check_stopped(server, "be deleted")?;
        self.remove_server(id, world);
        no_content()
    }

    /// Unlike DELETE, this destroys local volumes.
    fn terminate(&mut self, id: Id, world: &mut World) {
        let slots: Vec<_> = self.servers[id].volumes.values().copied().collect();
        self.remove_server(id, world);
        for slot in slots.iter().filter(|slot| slot.storage == Storage::Local) {
            self.stores[Storage::Local].volumes.remove(slot.volume);
        }
    }

    fn remove_server(&mut self, id: Id, world: &mut World) {
        self.servers.edit(id).dynamic_ip_required = false;
        self.set_ips(id, &[], world);
        self.set_volumes(id, Default::default(), world);
        for nic in self.servers[id].nics.clone() {
            self.remove_nic(nic);
        }
        self.servers.remove(id);
    }

    /// Snapshots every volume, and makes an image of the first.
    fn back_up(&mut self, id: Id, name: Option<String>, world: &mut World) -> Answer<Id> {
        let server = &self.servers[id];
        let (project, arch) = (server.meta.project, server.kind.arch);
        let slots: Vec<_> = server.volumes.values().copied().collect();
        for slot in &slots {
            self.settled_volume(slot.storage, slot.volume)?;
        }
        let meta = self.meta(project, name, None, world);
        let mut snapshots = Vec::new();
        for (place, slot) in slots.iter().enumerate() {
            let part = self.meta(project, Some(format!("{}_snap_{place}", meta.name)), None, world);
            snapshots.push(self.take_snapshot(slot.storage, slot.volume, part, world));
        }
        let (storage, root, size) = (slots[0].storage, snapshots[0], self.volume_in(&slots[0]).size);
        Ok(self.images.insert(Image { meta, arch, storage, root, size, label: None, from_server: Some(id) }))
    }
}
