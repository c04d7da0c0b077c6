//! An instance group: its specification, its members and its log.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::listing::View;
use super::machine::Site;
use super::member::{Member, Phase};
use super::policy::{Action, Policy};
use super::proto::{Read, int64, new_id, sparse};
use super::status::{Answer, require};
use crate::sim::World;
use crate::sim::json::{merged, without};

const LOG_LENGTH: usize = 500;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Starting,
    Active,
    Paused,
    Stopping,
    Stopped,
    Deleting,
}

pub struct Group {
    /// The fields of the `InstanceGroup` message that only an update changes.
    pub spec: Value,
    pub policy: Policy,
    pub state: State,
    pub target: usize,
    pub members: Vec<Member>,
    /// Newest first.
    pub log: VecDeque<Value>,
}

impl Group {
    pub fn new(request: Value, now: Timestamp, world: &mut World) -> Self {
        let spec = merged(json!({"id": new_id("cl1", world), "createdAt": now}), request);
        let policy = Policy::of(&spec);
        let target = policy.allowed_size(policy.initial_size);
        Self { spec, policy, state: State::Starting, target, members: Vec::new(), log: VecDeque::new() }
    }

    pub fn id(&self) -> &str {
        self.spec["id"].text()
    }

    /// The size under another policy. An autoscaler that stays on keeps its size, within the new bounds.
    pub fn target_under(&self, policy: &Policy) -> usize {
        policy.allowed_size(if self.policy.autoscaled { self.target } else { policy.initial_size })
    }

    pub fn update(&mut self, spec: Value, now: Timestamp) {
        let policy = Policy::of(&spec);
        self.note(now, "Instance group specification updated");
        self.aim_at(self.target_under(&policy), now);
        let zone_share = self.target.div_ceil(policy.zones.len());
        for member in &mut self.members {
            member.retarget(&spec, &policy);
            let misplaced = !policy.zones.contains(&member.seat.zone) || member.seat.index_in_zone > zone_share;
            if misplaced && policy.zones != self.policy.zones {
                member.ordered = Some(Action::Recreate);
            }
        }
        (self.spec, self.policy) = (spec, policy);
    }

    pub fn aim_at(&mut self, target: usize, now: Timestamp) {
        if target != self.target {
            self.note(now, &format!("Target size changed from {} to {target}", self.target));
            self.target = target;
        }
    }

    /// Gives up places for good, which rewrites a fixed size.
    pub fn shrink(&mut self, by: usize, now: Timestamp) -> Answer<()> {
        let size = self.target.saturating_sub(by);
        if !self.policy.autoscaled {
            require(size > 0, "managedInstanceIds", "would leave the group with a fixed size of 0")?;
            self.spec["scalePolicy"]["fixedScale"]["size"] = int64(size);
            self.policy = Policy::of(&self.spec);
        }
        self.aim_at(self.policy.allowed_size(size), now);
        Ok(())
    }

    pub fn enter(&mut self, state: State, now: Timestamp) {
        self.state = state;
        self.note(now, &format!("Instance group status: {}", json!(state).text()));
        match state {
            State::Stopping => self.members.iter_mut().for_each(|member| member.stop(&self.policy)),
            State::Deleting => self.members.iter_mut().for_each(|member| member.delete(&self.policy)),
            _ => {}
        }
    }

    pub fn tick(&mut self, site: &mut Site, world: &mut World) {
        if matches!(self.state, State::Starting | State::Active) {
            self.reconcile(site, world);
        }
        for index in 0..self.members.len() {
            let member = &mut self.members[index];
            if member.tick(site, world) {
                let message = format!("{}: {}", member.name(), member.status().text());
                self.note(site.now, &message);
            }
        }
        self.members.retain(|member| member.phase != Phase::Deleted);
        match self.state {
            State::Starting if self.converged() => self.enter(State::Active, site.now),
            State::Stopping if self.count(Member::in_flight) == 0 => self.enter(State::Stopped, site.now),
            _ => {}
        }
    }

    /// Whether the reconciler has nothing left to do.
    pub fn converged(&self) -> bool {
        self.members.len() == self.target
            && self.count(|member| member.in_flight() || member.due(&self.policy).is_some()) == 0
    }

    pub fn count(&self, wanted: impl Fn(&Member) -> bool) -> usize {
        self.members.iter().filter(|member| wanted(member)).count()
    }

    fn note(&mut self, now: Timestamp, message: &str) {
        self.log.push_front(json!({"timestamp": now, "message": message}));
        self.log.truncate(LOG_LENGTH);
    }

    pub fn json(&self, view: View) -> Value {
        let running = |outdated| self.count(|member| member.rests_in(Phase::Running) && member.outdated() == outdated);
        let balancer = |field: &str, prefix: &str| {
            sparse(json!({"targetGroupId": self.spec.get(field).map(|_| format!("{prefix}{}", &self.id()[3..]))}))
        };
        let live = json!({
            "status": self.state,
            "managedInstancesState": sparse(json!({
                "targetSize": int64(if self.state == State::Stopped { 0 } else { self.target }),
                "runningActualCount": int64(running(false)),
                "runningOutdatedCount": int64(running(true)),
                "processingCount": int64(self.count(Member::in_flight)),
            })),
            "loadBalancerState": balancer("loadBalancerSpec", "enp"),
            "applicationLoadBalancerState": balancer("applicationLoadBalancerSpec", "ds7"),
        });
        let mut group = merged(self.spec.clone(), live);
        if view == View::Basic {
            group["instanceTemplate"] = without(group["instanceTemplate"].take(), "metadata");
        }
        group
    }
}
