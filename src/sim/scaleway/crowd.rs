//! A large fleet of alike servers, for measuring speed.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

use super::id::Id;
use super::ips::Family;
use super::server_types::ServerType;
use super::servers::{Server, State};
use super::volumes::{Storage, Volume};
use super::zone::Zone;
use crate::sim::World;

const SHARE_CHANGED_A_SECOND: f64 = 0.01;
/// One server in this many is stopped at a time, each long enough for a poll to see it.
const ONE_STOPPED_IN: usize = 10;

pub struct Crowd {
    running: Vec<Id>,
    stopped: VecDeque<Id>,
    churned_at: Timestamp,
    changes_due: f64,
}

impl Crowd {
    pub fn fill(zone: &mut Zone, count: usize, world: &mut World) -> Self {
        let project = zone.organization.production;
        let kind = ServerType::named("PRO2-XXS").expect("the catalog has this type");
        let image = zone.labelled_image("ubuntu_noble", kind, Storage::Block).ok().expect("every zone has this image");
        let (root_name, root, size, image) = (image.root_name(), image.root, image.size, image.meta.id);
        let (first_created, spacing) =
            (world.days_ago(30), SignedDuration::from_hours(29 * 24).div_f64(count.max(1) as f64));
        zone.set_clock(first_created);
        let group = zone.default_security_group(project, world);

        let add = |index| {
            zone.set_clock(first_created + spacing.mul_f64(index as f64));
            let tags = vec!["web".into(), "prod".into()];
            let meta = zone.meta(project, Some(format!("web-{index:05}")), Some(tags), world);
            let mut ip = zone.new_ip(project, Family::V4, None, world);
            ip.server = Some(meta.id);
            let mut server = Server::new(meta, kind, Some(image), group);
            (server.state, server.dynamic_ip_required, server.ips) = (State::Running, false, vec![zone.ips.insert(ip)]);
            let id = zone.servers.insert(server);
            let volume = Volume::new(zone.meta(project, Some(root_name.clone()), None, world), size, Some(root));
            zone.add_volume(id, 0, Storage::Block, false, volume);
            // Rendered now, so that a client's first list does not pay for it.
            zone.server_json(&zone.servers[id]);
            id
        };
        let running = (0..count).map(add).collect();
        Self { running, stopped: VecDeque::new(), churned_at: world.now(), changes_due: 0.0 }
    }

    /// Makes the stops and starts that are due. A long quiet spell is not made up for in full.
    pub fn churn(&mut self, zone: &mut Zone, world: &mut World) {
        let (now, count) = (world.now(), self.running.len() + self.stopped.len());
        let elapsed = now.duration_since(std::mem::replace(&mut self.churned_at, now)).as_secs_f64();
        self.changes_due += elapsed.min(60.0) * SHARE_CHANGED_A_SECOND * count as f64;
        while self.changes_due >= 1.0 {
            self.changes_due -= 1.0;
            let is_full = self.stopped.len() >= count.div_ceil(ONE_STOPPED_IN);
            let (id, from, to) = if let Some(id) = self.stopped.pop_front_if(|_| is_full) {
                self.running.push(id);
                (id, State::Stopped, State::Running)
            } else {
                let id = self.running.swap_remove(world.random.usize(..self.running.len()));
                self.stopped.push_back(id);
                (id, State::Running, State::Stopped)
            };
            // A client may have changed or deleted it.
            if zone.servers.get(id).is_ok_and(|server| server.state == from) {
                zone.set_state(id, to, world);
            }
        }
    }
}
