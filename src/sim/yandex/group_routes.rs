//! `/compute/v1/instanceGroups`.

use serde_json::{Value, json};

use super::group::{Group, State};
use super::listing::{View, page};
use super::member::{Member, Phase};
use super::messages::{CREATE_GROUP, DELETE_INSTANCES, EMPTY, ROLL_INSTANCES, STOP_INSTANCES, UPDATE_GROUP};
use super::operations::{Change, Goal};
use super::policy::{Action, Policy};
use super::proto::Read;
use super::status::{Answer, Code, Status, check_name_is_free};
use super::{Yandex, admission, split_verb};
use crate::sim::{Request, World};

/// For all the groups of the cloud together.
const CORES_QUOTA: usize = 200;

impl Yandex {
    pub(super) fn answer_groups(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        let (id, verb) = split_verb(path)?;
        match (request.method.as_str(), id, verb) {
            ("GET", None, _) => {
                let (folder, view) = (self.site.catalog.folder(request)?, View::of(request)?);
                let groups = self.groups.values().filter(|group| group.spec["folderId"] == folder);
                page(request, "instanceGroups", groups.map(|group| group.json(view)))
            }
            ("POST", None, _) => self.create_group(request, world),
            ("GET", Some(id), verb) => {
                let group = self.group(id)?;
                match verb {
                    "" => Ok(group.json(View::of(request)?)),
                    "/instances" => page(request, "instances", group.members.iter().map(|each| each.json(&self.site))),
                    "/operations" => self.operations.list(request, id),
                    ":logs" => page(request, "logRecords", group.log.iter().cloned()),
                    _ => Err(Status::no_route()),
                }
            }
            (method, Some(id), verb) => {
                self.operations.check_room(&self.group(id)?.spec)?;
                let change = match (method, verb) {
                    ("PATCH", "") => self.update_group(id, request),
                    ("DELETE", "") => self.delete_group(id),
                    ("POST", ":start" | ":stop" | ":pauseProcesses" | ":resumeProcesses") => {
                        self.switch_group(id, verb, request)
                    }
                    ("POST", _) => self.change_members(id, verb, request),
                    _ => Err(Status::no_route()),
                }?;
                Ok(self.operations.begin(change, &self.groups[id].spec, request, &self.site, world))
            }
            _ => Err(Status::no_route()),
        }
    }

    fn group(&self, id: &str) -> Answer<&Group> {
        self.groups.get(id).ok_or_else(|| Status::not_found("Instance group", id))
    }

    fn create_group(&mut self, request: &Request, world: &mut World) -> Answer {
        let group = Group::new(CREATE_GROUP.read(request)?, self.site.now, world);
        self.site.catalog.enter(group.spec["folderId"].text())?;
        self.admit(&group.spec)?;
        self.check_quota(&group.spec, group.target)?;
        self.operations.check_room(&group.spec)?;
        let change = Change::new("Create instance group", "CreateInstanceGroup", Goal::Converged);
        let operation = self.operations.begin(change, &group.spec, request, &self.site, world);
        self.groups.insert(group.id().into(), group);
        Ok(operation)
    }

    fn update_group(&mut self, id: &str, request: &Request) -> Answer<Change> {
        let group = &self.groups[id];
        expect_state(group, group.state != State::Deleting)?;
        let spec = UPDATE_GROUP.patch(&group.spec, request)?;
        self.admit(&spec)?;
        let goal = match self.check_quota(&spec, group.target_under(&Policy::of(&spec))) {
            Err(error) => Goal::RolledBack(error),
            Ok(()) => {
                let group = &mut self.groups[id];
                group.update(spec, self.site.now);
                if matches!(group.state, State::Starting | State::Active) { Goal::Converged } else { Goal::Recorded }
            }
        };
        Ok(Change::new("Update instance group", "UpdateInstanceGroup", goal))
    }

    fn delete_group(&mut self, id: &str) -> Answer<Change> {
        let group = &mut self.groups[id];
        expect_state(group, group.state != State::Deleting)?;
        if group.spec["deletionProtection"] == true {
            return Err(Code::FailedPrecondition.because(format!("Instance group {id} has deletion protection on")));
        }
        group.enter(State::Deleting, self.site.now);
        Ok(Change::new("Delete instance group", "DeleteInstanceGroup", Goal::GroupDeleted))
    }

    fn switch_group(&mut self, id: &str, verb: &str, request: &Request) -> Answer<Change> {
        use State::{Active, Paused, Starting, Stopped, Stopping};
        EMPTY.read(request)?;
        let group = &mut self.groups[id];
        let (state, description, metadata, goal) = match (verb, group.state) {
            (":start", Stopped) => (Starting, "Start instance group", "StartInstanceGroup", Goal::Converged),
            (":stop", Starting | Active | Paused) => {
                (Stopping, "Stop instance group", "StopInstanceGroup", Goal::Quiet)
            }
            (":pauseProcesses", Active) => (Paused, "Pause processes", "PauseInstanceGroupProcess", Goal::Recorded),
            (":resumeProcesses", Paused) => (Active, "Resume processes", "ResumeInstanceGroupProcess", Goal::Recorded),
            _ => return Err(Status::wrong_state("Instance group", id, json!(group.state))),
        };
        group.enter(state, self.site.now);
        Ok(Change::new(description, metadata, goal))
    }

    fn change_members(&mut self, id: &str, verb: &str, request: &Request) -> Answer<Change> {
        let (message, change) = match verb {
            ":rollingRestart" => (&ROLL_INSTANCES, Change::new("Rolling restart", "RollingRestart", Goal::Converged)),
            ":rollingRecreate" => {
                (&ROLL_INSTANCES, Change::new("Rolling recreate", "RollingRecreate", Goal::Converged))
            }
            ":stopInstances" => (&STOP_INSTANCES, Change::new("Stop instances", "StopInstances", Goal::Quiet)),
            ":deleteInstances" => (&DELETE_INSTANCES, Change::new("Delete instances", "DeleteInstances", Goal::Quiet)),
            _ => return Err(Status::no_route()),
        };
        let body = message.read(request)?;
        let group = &mut self.groups[id];
        let rolls = matches!(change.goal, Goal::Converged);
        expect_state(group, group.state == State::Active || (group.state == State::Paused && !rolls))?;
        let ids = body["managedInstanceIds"].list();
        if let Some(stranger) = ids.iter().find(|id| group.count(|member| **id == member.id) == 0) {
            return Err(Status::not_found("Managed instance", stranger.text()));
        }

        let chosen = |member: &Member| {
            (ids.is_empty() || ids.contains(&json!(member.id))) && !member.heading_for(Phase::Deleted)
        };
        if verb == ":deleteInstances" && body["createAnother"] != true {
            group.shrink(group.count(chosen), self.site.now)?;
        }
        for member in group.members.iter_mut().filter(|member| chosen(member)) {
            match verb {
                ":rollingRestart" => member.ordered = member.ordered.max(Some(Action::Restart)),
                ":rollingRecreate" => member.ordered = Some(Action::Recreate),
                ":stopInstances" => member.stop(&group.policy),
                _ => member.delete(&group.policy),
            }
        }
        Ok(change)
    }

    fn admit(&self, spec: &Value) -> Answer<()> {
        admission::check(spec, &self.site.catalog)?;
        check_name_is_free("Instance group", spec, self.groups.values().map(|group| &group.spec))
    }

    fn check_quota(&self, spec: &Value, size: usize) -> Answer<()> {
        let cores = |spec: &Value, size| spec["instanceTemplate"]["resourcesSpec"]["cores"].number() * size;
        let held = |group: &Group| cores(&group.spec, group.target);
        let usage: usize = self.groups.values().map(held).sum();
        let required = usage - self.groups.get(spec["id"].text()).map_or(0, held) + cores(spec, size);
        if required > CORES_QUOTA.max(usage) {
            return Err(Status::over_quota("compute.instanceCores.count", CORES_QUOTA, usage, required));
        }
        Ok(())
    }
}

fn expect_state(group: &Group, suits: bool) -> Answer<()> {
    if suits { Ok(()) } else { Err(Status::wrong_state("Instance group", group.id(), json!(group.state))) }
}
