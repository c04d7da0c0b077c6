//! Moves a group towards its size and its template, within the limits of its deploy policy.

use super::group::{Group, State};
use super::machine::Site;
use super::member::{Member, Phase, Seat};
use super::policy::Action;
use super::proto::Read;
use crate::sim::World;

/// How long a group leaves alone an instance that it was told to stop.
const STOPPED_SECONDS: f64 = 30.0;

impl Group {
    pub fn reconcile(&mut self, site: &mut Site, world: &mut World) {
        for member in &mut self.members {
            member.heal(&self.policy, site);
            if member.due(&self.policy) == Some(Action::LiveUpdate) {
                member.refit(site);
            }
        }
        self.roll();
        self.remove_surplus();
        self.wake_stopped(world);
        self.fill(site, world);
    }

    /// Restarts what is due, and deletes what must be recreated, for `fill` to replace.
    fn roll(&mut self) {
        for index in 0..self.members.len() {
            let member = &self.members[index];
            match member.due(&self.policy) {
                Some(Action::Restart) if !member.in_flight() && self.can_spare(member) => {
                    self.members[index].restart(&self.policy);
                }
                Some(Action::Recreate) if self.can_delete(member) => self.members[index].delete(&self.policy),
                _ => {}
            }
        }
    }

    fn remove_surplus(&mut self) {
        while self.staying().count() > self.wanted_size() {
            let staying = (0..self.members.len()).filter(|index| stays(&self.members[*index]));
            match staying.max_by_key(|index| self.turn_to_go(&self.members[*index])) {
                Some(index) if self.can_delete(&self.members[index]) => self.members[index].delete(&self.policy),
                _ => break,
            }
        }
    }

    /// The greatest goes first: one to be recreated anyway, then a stopped one, then the fullest zone's last seat.
    fn turn_to_go(&self, member: &Member) -> (bool, bool, usize, usize) {
        let doomed = member.due(&self.policy) == Some(Action::Recreate);
        (doomed, member.rests_in(Phase::Stopped), self.zone_size(&member.seat.zone), member.seat.index)
    }

    fn wake_stopped(&mut self, world: &World) {
        let needed = self.state == State::Starting || self.count(|member| member.due(&self.policy).is_some()) > 0;
        for member in &mut self.members {
            let rested = !world.still && member.seconds_in_phase() >= STOPPED_SECONDS;
            if member.rests_in(Phase::Stopped) && member.due(&self.policy).is_none() && (needed || rested) {
                member.start(&self.policy);
            }
        }
    }

    fn fill(&mut self, site: &Site, world: &mut World) {
        while self.staying().count() < self.wanted_size()
            && self.members.len() < self.target + self.policy.max_expansion
            && self.count(|member| member.in_flight() && stays(member)) < self.policy.max_creating
        {
            let Some(seat) = self.free_seat() else { break };
            self.members.push(Member::new(seat, &self.spec, &self.policy, site.now, world));
        }
    }

    /// The target, and the extra instances that stand in during a roll.
    fn wanted_size(&self) -> usize {
        let stood_in_for = self.staying().filter(|member| match member.due(&self.policy) {
            Some(Action::Recreate) => true,
            due => self.policy.max_unavailable == 0 && (member.restarting || due == Some(Action::Restart)),
        });
        self.target + stood_in_for.count().min(self.policy.max_expansion)
    }

    fn can_spare(&self, member: &Member) -> bool {
        !member.rests_in(Phase::Running)
            || self.count(|member| member.rests_in(Phase::Running)) + self.policy.max_unavailable > self.target
    }

    fn can_delete(&self, member: &Member) -> bool {
        self.can_spare(member) && self.count(|member| !stays(member)) < self.policy.max_deleting
    }

    fn staying(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| stays(member))
    }

    /// Leaves out what will be recreated, so that its replacement lands in the same zone.
    fn zone_size(&self, zone: &str) -> usize {
        let kept = self.staying().filter(|member| member.due(&self.policy) != Some(Action::Recreate));
        kept.filter(|member| member.seat.zone == zone).count()
    }

    fn free_seat(&self) -> Option<Seat> {
        let zones = self.spec["allocationPolicy"]["zones"].list().iter();
        let emptiest = zones.min_by_key(|zone| self.zone_size(zone["zoneId"].text()))?;
        let zone = emptiest["zoneId"].text();
        let seats = || self.members.iter().map(|member| &member.seat);
        let mut tags = emptiest["instanceTagsPool"].list().iter().map(Read::text);
        Some(Seat {
            zone: zone.into(),
            index: (1..).find(|index| seats().all(|seat| seat.index != *index))?,
            index_in_zone: (1..).find(|index| seats().all(|seat| seat.zone != zone || seat.index_in_zone != *index))?,
            tag: tags.find(|tag| seats().all(|seat| seat.tag.as_deref() != Some(tag))).map(Into::into),
        })
    }
}

fn stays(member: &Member) -> bool {
    !member.heading_for(Phase::Deleted)
}
