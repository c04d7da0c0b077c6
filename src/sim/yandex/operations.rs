//! Operations: every change is accepted first, and succeeds or fails later.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::group::{Group, State};
use super::listing::{View, page};
use super::machine::{Power, Site};
use super::member::Member;
use super::proto::{Read, new_id, packed};
use super::status::{Answer, Code, Status};
use crate::sim::json::merged;
use crate::sim::{Request, World};

const COMPUTE: &str = "yandex.cloud.compute.v1";
const CALLER: &str = "ajeoperator000000001";
const MOST_ACTIVE_IN_FOLDER: usize = 15;
const FEWEST_TICKS: u32 = 4;

/// What an operation waits for.
pub enum Goal {
    /// The group has the change on record.
    Recorded,
    Converged,
    /// No member of the group is between phases.
    Quiet,
    GroupDeleted,
    /// The error shows at once, while the operation is not yet done.
    RolledBack(Status),
    MachineUpdated,
    /// The machine is in this transition.
    Power(Power),
}

/// A change that a route has accepted.
pub struct Change {
    description: &'static str,
    /// The metadata message, less its package and its suffix.
    metadata: &'static str,
    pub goal: Goal,
}

impl Change {
    pub fn new(description: &'static str, metadata: &'static str, goal: Goal) -> Self {
        Self { description, metadata, goal }
    }
}

struct Operation {
    fields: Value,
    subject: String,
    folder: String,
    idempotency_key: Option<String>,
    ticks: u32,
    /// Absent once done.
    goal: Option<Goal>,
}

#[derive(Default)]
pub struct Operations {
    by_id: IndexMap<String, Operation>,
}

impl Operations {
    pub fn get(&self, id: &str) -> Answer {
        self.by_id.get(id).map(|operation| operation.fields.clone()).ok_or_else(|| Status::not_found("Operation", id))
    }

    /// Those of one group or machine, newest first.
    pub fn list(&self, request: &Request, subject: &str) -> Answer {
        let own = self.by_id.values().rev().filter(|operation| operation.subject == subject);
        page(request, "operations", own.map(|operation| operation.fields.clone()))
    }

    /// The operation that an earlier change with the same idempotency key began.
    pub fn repeated(&self, request: &Request) -> Option<Value> {
        let key = request.header("idempotency-key").filter(|_| request.method != "GET")?;
        let first = self.by_id.values().find(|operation| operation.idempotency_key.as_deref() == Some(key))?;
        Some(first.fields.clone())
    }

    pub fn check_room(&self, subject: &Value) -> Answer<()> {
        let active = self.by_id.values().filter(|each| each.goal.is_some() && subject["folderId"] == each.folder);
        if active.count() >= MOST_ACTIVE_IN_FOLDER {
            return Err(
                Code::ResourceExhausted.because("The limit on maximum number of active operations has exceeded")
            );
        }
        Ok(())
    }

    pub fn begin(
        &mut self,
        change: Change,
        subject: &Value,
        request: &Request,
        site: &Site,
        world: &mut World,
    ) -> Value {
        let (package, id_field) = match change.goal {
            Goal::MachineUpdated | Goal::Power(_) => ("", "instanceId"),
            _ => (".instancegroup", "instanceGroupId"),
        };
        let id = new_id(&subject["id"].text()[..3], world);
        let metadata = format!("{COMPUTE}{package}.{}Metadata", change.metadata);
        let fields = json!({
            "done": false,
            "metadata": packed(&metadata, json!({id_field: subject["id"]})),
            "id": id,
            "description": change.description,
            "createdAt": site.now,
            "createdBy": CALLER,
            "modifiedAt": site.now,
        });
        let operation = Operation {
            fields: fields.clone(),
            subject: subject["id"].text().into(),
            folder: subject["folderId"].text().into(),
            idempotency_key: request.header("idempotency-key").map(Into::into),
            ticks: 0,
            goal: Some(change.goal),
        };
        self.by_id.insert(id, operation);
        fields
    }

    pub fn tick(&mut self, groups: &mut IndexMap<String, Group>, site: &mut Site) {
        for operation in self.by_id.values_mut() {
            let Some(goal) = &operation.goal else { continue };
            operation.ticks = operation.ticks.saturating_add(1);
            if let Goal::RolledBack(error) = goal {
                operation.fields["error"] = error.json();
            }
            if operation.ticks >= FEWEST_TICKS
                && let Some(result) = goal.result(&operation.subject, groups, site)
            {
                let ended = merged(json!({"done": true, "modifiedAt": site.now}), result);
                (operation.fields, operation.goal) = (merged(operation.fields.take(), ended), None);
            }
        }
    }
}

impl Goal {
    /// Takes the last step if the wait is over, and gives the operation's `response` or `error`.
    fn result(&self, id: &str, groups: &mut IndexMap<String, Group>, site: &mut Site) -> Option<Value> {
        let response = |message: &str, fields| json!({"response": packed(&format!("{COMPUTE}.{message}"), fields)});
        let empty = || json!({"response": packed("google.protobuf.Empty", json!({}))});
        let aborted = || json!({"error": Code::Aborted.because("Another operation took this one's place").json()});
        match (self, groups.get(id), site.machines.get_mut(id)) {
            (Self::RolledBack(error), ..) => Some(json!({"error": error.json()})),
            (Self::GroupDeleted, Some(group), _) if !group.members.is_empty() => None,
            (Self::GroupDeleted, ..) => groups.shift_remove(id).map(|_| empty()),
            (Self::Converged, Some(group), _) if matches!(group.state, State::Stopped | State::Deleting) => {
                Some(aborted())
            }
            (Self::Converged, Some(group), _) if !group.converged() => None,
            (Self::Quiet, Some(group), _) if group.count(Member::in_flight) > 0 => None,
            (Self::Converged | Self::Quiet | Self::Recorded, Some(group), _) => {
                Some(response("instancegroup.InstanceGroup", group.json(View::Basic)))
            }
            (Self::MachineUpdated, _, Some(machine)) => Some(response("Instance", machine.json(View::Basic))),
            (Self::Power(Power::Deleting), ..) => {
                site.machines.shift_remove(id);
                Some(empty())
            }
            (Self::Power(passing), _, Some(machine)) if machine.power == *passing => {
                machine.power = if *passing == Power::Stopping { Power::Stopped } else { Power::Running };
                Some(if *passing == Power::Starting {
                    response("Instance", machine.json(View::Basic))
                } else {
                    empty()
                })
            }
            _ => Some(aborted()),
        }
    }
}
