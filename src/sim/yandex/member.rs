//! A managed instance: one place in a group, and the phases that it passes through.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::listing::View;
use super::machine::{Machine, Power, Site};
use super::policy::{Action, Policy};
use super::proto::{Read, new_id, sparse};
use crate::sim::World;
use crate::sim::json::{merged, without};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Phase {
    CreatingInstance,
    StartingInstance,
    AwaitingStartupDuration,
    CheckingHealth,
    OpeningTraffic,
    #[serde(rename = "RUNNING_ACTUAL")]
    Running,
    ClosingTraffic,
    StoppingInstance,
    Stopped,
    UpdatingInstance,
    DeletingInstance,
    Deleted,
}

impl Phase {
    fn ticks(self) -> u32 {
        match self {
            Self::CreatingInstance => 3,
            Self::StartingInstance | Self::CheckingHealth | Self::StoppingInstance | Self::DeletingInstance => 2,
            _ => 1,
        }
    }

    fn power(self) -> Power {
        match self {
            Self::CreatingInstance => Power::Provisioning,
            Self::StartingInstance => Power::Starting,
            Self::StoppingInstance => Power::Stopping,
            Self::Stopped => Power::Stopped,
            Self::UpdatingInstance => Power::Updating,
            Self::DeletingInstance | Self::Deleted => Power::Deleting,
            _ => Power::Running,
        }
    }
}

/// Where a member stands in its group. Templates refer to these by placeholders.
pub struct Seat {
    pub zone: String,
    pub index: usize,
    pub index_in_zone: usize,
    pub tag: Option<String>,
}

pub struct Member {
    pub id: String,
    pub seat: Seat,
    pub phase: Phase,
    /// What the group's template asks of this member.
    pub drift: Option<Action>,
    /// What a request asked of it, which even an opportunistic group does at once.
    pub ordered: Option<Action>,
    /// Set from the start of a restart until the member runs again.
    pub restarting: bool,
    ahead: VecDeque<Phase>,
    ticks_in_phase: u32,
    changed_at: Timestamp,
    folder: String,
    machine: Option<String>,
    built: Value,
    wanted: Value,
}

impl Member {
    pub fn new(seat: Seat, spec: &Value, policy: &Policy, now: Timestamp, world: &mut World) -> Self {
        let id = new_id("cl1", world);
        let template = expand_template(spec, &seat, &id);
        Self {
            id,
            seat,
            phase: Phase::CreatingInstance,
            drift: None,
            ordered: None,
            restarting: false,
            ahead: way_up(policy).collect(),
            ticks_in_phase: 0,
            changed_at: now,
            folder: spec["folderId"].text().into(),
            machine: None,
            built: template.clone(),
            wanted: template,
        }
    }

    pub fn name(&self) -> &str {
        self.built["name"].text()
    }

    pub fn in_flight(&self) -> bool {
        !self.ahead.is_empty()
    }

    pub fn heading_for(&self, phase: Phase) -> bool {
        *self.ahead.back().unwrap_or(&self.phase) == phase
    }

    /// Whether it is in `phase`, with no other to come.
    pub fn rests_in(&self, phase: Phase) -> bool {
        self.phase == phase && !self.in_flight()
    }

    pub fn seconds_in_phase(&self) -> f64 {
        f64::from(self.ticks_in_phase) * super::TICK_SECONDS
    }

    pub fn outdated(&self) -> bool {
        self.drift.max(self.ordered).is_some()
    }

    /// What the group should do to it now.
    pub fn due(&self, policy: &Policy) -> Option<Action> {
        let waits = policy.opportunistic && self.ordered.is_none() && !self.rests_in(Phase::Stopped);
        if waits { self.drift.filter(|drift| *drift == Action::LiveUpdate) } else { self.drift.max(self.ordered) }
    }

    pub fn retarget(&mut self, spec: &Value, policy: &Policy) {
        self.wanted = expand_template(spec, &self.seat, &self.id);
        self.drift = policy.action(&self.built, &self.wanted);
    }

    /// Brings the machine up to date, unless that takes a new one.
    pub fn refit(&mut self, site: &mut Site) {
        if self.drift < Some(Action::Recreate) {
            (self.built, self.drift) = (self.wanted.clone(), None);
            if let Some(machine) = self.machine.as_ref().and_then(|id| site.machines.get_mut(id)) {
                machine.refit(&self.built);
            }
        }
    }

    pub fn start(&mut self, policy: &Policy) {
        let update = self.drift.map(|_| Phase::UpdatingInstance);
        self.ahead = update.into_iter().chain(way_up(policy)).collect();
        self.ordered.take_if(|order| *order == Action::Restart);
    }

    pub fn restart(&mut self, policy: &Policy) {
        self.start(policy);
        self.ahead = self.way_down(policy).chain(self.ahead.clone()).collect();
        self.restarting = true;
    }

    pub fn stop(&mut self, policy: &Policy) {
        if self.machine.is_none() {
            self.delete(policy);
        } else if !self.heading_for(Phase::Deleted) {
            self.ahead = self.way_down(policy).chain([Phase::Stopped]).collect();
        }
    }

    pub fn delete(&mut self, policy: &Policy) {
        if !self.heading_for(Phase::Deleted) {
            self.ahead = self.way_down(policy).chain([Phase::DeletingInstance, Phase::Deleted]).collect();
        }
    }

    fn way_down(&self, policy: &Policy) -> impl Iterator<Item = Phase> + use<> {
        let up = self.phase.power() == Power::Running;
        taken([(Phase::ClosingTraffic, up && policy.balanced), (Phase::StoppingInstance, up)])
    }

    /// Notices a machine that was stopped, started or deleted behind the group's back.
    pub fn heal(&mut self, policy: &Policy, site: &Site) {
        match self.machine(site).map(|machine| machine.power) {
            _ if self.in_flight() => {}
            None => self.delete(policy),
            Some(power @ (Power::Stopped | Power::Running)) if power != self.phase.power() => self.start(policy),
            Some(_) => {}
        }
    }

    /// Lets one tick pass, and tells whether a new phase began.
    pub fn tick(&mut self, site: &mut Site, world: &mut World) -> bool {
        self.ticks_in_phase = self.ticks_in_phase.saturating_add(1);
        let Some(phase) = self.ahead.pop_front_if(|_| self.ticks_in_phase >= self.phase.ticks()) else { return false };
        (self.phase, self.ticks_in_phase, self.changed_at) = (phase, 0, site.now);
        self.restarting &= self.in_flight();
        match (phase, &self.machine) {
            (Phase::StartingInstance, None) => {
                self.machine = Some(site.build(&self.folder, &self.seat.zone, &self.built, Power::Provisioning, world));
            }
            (Phase::Deleted, Some(id)) => drop(site.machines.shift_remove(id)),
            (_, Some(id)) => {
                if let Some(machine) = site.machines.get_mut(id) {
                    machine.power = phase.power();
                }
            }
            (_, None) => {}
        }
        if phase == Phase::UpdatingInstance {
            self.refit(site);
        }
        true
    }

    pub fn status(&self) -> Value {
        if self.phase == Phase::Running && self.outdated() { json!("RUNNING_OUTDATED") } else { json!(self.phase) }
    }

    pub fn json(&self, site: &Site) -> Value {
        let machine = self.machine(site).map(|machine| machine.json(View::Basic)).unwrap_or_default();
        let interfaces = machine["networkInterfaces"].list().iter();
        sparse(json!({
            "id": self.id,
            "status": self.status(),
            "instanceId": machine["id"],
            "fqdn": machine["fqdn"],
            "name": self.name(),
            "statusMessage": (self.phase == Phase::CheckingHealth).then_some("Health checks have not passed yet"),
            "zoneId": self.seat.zone,
            "networkInterfaces": interfaces.map(|each| without(each.clone(), "securityGroupIds")).collect::<Value>(),
            "statusChangedAt": self.changed_at,
            "instanceTag": self.seat.tag,
        }))
    }

    fn machine<'a>(&self, site: &'a Site) -> Option<&'a Machine> {
        site.machines.get(self.machine.as_ref()?)
    }
}

fn way_up(policy: &Policy) -> impl Iterator<Item = Phase> + use<> {
    taken([
        (Phase::StartingInstance, true),
        (Phase::AwaitingStartupDuration, policy.awaits_startup),
        (Phase::CheckingHealth, policy.checks_health),
        (Phase::OpeningTraffic, policy.balanced),
        (Phase::Running, true),
    ])
}

fn taken<const N: usize>(phases: [(Phase, bool); N]) -> impl Iterator<Item = Phase> {
    phases.into_iter().filter_map(|(phase, taken)| taken.then_some(phase))
}

/// The group's template as one member reads it. Variables come last, since their names may hold placeholders.
fn expand_template(spec: &Value, seat: &Seat, id: &str) -> Value {
    let system = [
        ("instance_group.id", spec["id"].text()),
        ("instance.short_id", &id[16..]),
        ("instance.index", &seat.index.to_string()),
        ("instance.index_in_zone", &seat.index_in_zone.to_string()),
        ("instance.zone_id", &seat.zone),
        ("instance.tag", seat.tag.as_deref().unwrap_or_default()),
    ];
    let variables = spec["variables"].list().iter().map(|each| (each["key"].text(), each["value"].text()));
    let default_name = json!({"name": "{instance_group.id}-{instance.short_id}"});
    let mut template = merged(default_name, spec["instanceTemplate"].clone());
    for (key, value) in system.into_iter().chain(variables) {
        substitute(&mut template, &format!("{{{key}}}"), value);
    }
    template
}

fn substitute(within: &mut Value, placeholder: &str, value: &str) {
    match within {
        Value::String(text) => *text = text.replace(placeholder, value),
        Value::Array(items) => items.iter_mut().for_each(|item| substitute(item, placeholder, value)),
        Value::Object(fields) => fields.values_mut().for_each(|field| substitute(field, placeholder, value)),
        _ => {}
    }
}
