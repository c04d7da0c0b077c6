//! Server groups. Whether anti-affinity is met follows from the hosts of the members.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::UpCloud;
use super::labels::Labels;
use super::wire::{body, check_title, error, list, locate, new_uuid, no_route, one};
use crate::sim::json::assign;
use crate::sim::{Answer, Reply, Request, World};

/// Its members are the servers that name it.
pub struct Group {
    pub uuid: String,
    pub title: String,
    pub policy: Policy,
    pub labels: Labels,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    Strict,
    Yes,
    No,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GroupPatch {
    title: Option<String>,
    anti_affinity: Option<Policy>,
    labels: Option<Labels>,
    servers: Option<Members>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Members {
    server: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewMember {
    uuid: String,
}

impl Group {
    pub fn new(title: String, policy: Policy, world: &mut World) -> Self {
        Self { uuid: new_uuid("0b", world), title, policy, labels: Labels::default() }
    }
}

impl UpCloud {
    pub(super) fn route_groups(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        match (request.method.as_str(), path) {
            ("GET", []) => {
                let wanted = self.groups.iter().filter(|group| group.labels.matches(request));
                Ok(list("server_groups", "server_group", wanted.map(|group| self.group_json(group))))
            }
            ("POST", []) => self.create_group(body(request, "server_group")?, world),
            (method, [uuid, rest @ ..]) => {
                let index = self.group_index(uuid)?;
                match (method, rest) {
                    ("GET", []) => return Ok(self.group_reply(index)),
                    ("PATCH", []) => return self.update_group(index, body(request, "server_group")?),
                    ("DELETE", []) => {
                        self.set_members(uuid, &[]);
                        self.groups.remove(index);
                    }
                    ("POST", ["servers"]) => self.add_member(index, body(request, "server")?)?,
                    ("DELETE", ["servers", server]) => self.remove_member(uuid, server)?,
                    _ => return Err(no_route()),
                }
                Ok(Reply::empty(204))
            }
            _ => Err(no_route()),
        }
    }

    pub(super) fn group_index(&self, uuid: &str) -> Answer<usize> {
        locate("group", uuid, self.groups.iter().map(|group| &group.uuid))
    }

    fn create_group(&mut self, wanted: GroupPatch, world: &mut World) -> Answer {
        let title = wanted.title.clone().ok_or_else(|| error(400, "TITLE_MISSING", "The title is missing."))?;
        self.groups.push(Group::new(title, Policy::No, world));
        let answer = self.update_group(self.groups.len() - 1, wanted);
        if answer.is_err() {
            self.groups.pop();
        }
        answer
    }

    /// A list that is sent replaces the old one. No running server is moved.
    fn update_group(&mut self, index: usize, patch: GroupPatch) -> Answer {
        let uuid = self.groups[index].uuid.clone();
        let policy = patch.anti_affinity.unwrap_or(self.groups[index].policy);
        if let Some(title) = &patch.title {
            check_title(title, "TITLE_INVALID")?;
        }
        if let Some(labels) = &patch.labels {
            labels.check()?;
        }
        if let Some(Members { server: members }) = patch.servers {
            self.check_members(&uuid, policy, &members)?;
            self.set_members(&uuid, &members);
        }

        let group = &mut self.groups[index];
        group.policy = policy;
        assign(&mut group.title, patch.title);
        if let Some(labels) = patch.labels {
            group.labels.replace(labels);
        }
        Ok(self.group_reply(index))
    }

    fn add_member(&mut self, index: usize, member: NewMember) -> Answer<()> {
        let Group { uuid: group, policy, .. } = &self.groups[index];
        let members = self.servers.iter().filter(|server| server.is_in(group));
        let mut members: Vec<_> = members.map(|server| server.uuid.clone()).collect();
        if members.contains(&member.uuid) {
            return Err(already_in_a_group(&member.uuid));
        }
        members.push(member.uuid);
        self.check_members(group, *policy, &members)?;
        self.set_members(&group.clone(), &members);
        Ok(())
    }

    fn remove_member(&mut self, group: &str, uuid: &str) -> Answer<()> {
        let index = self.server_index(uuid)?;
        match self.servers[index].group.take_if(|current| current == group) {
            Some(_) => Ok(()),
            None => Err(error(404, "SERVER_NOT_FOUND", format!("The server {uuid} is not in this server group."))),
        }
    }

    /// Only newcomers are judged, so that a group which is already unmet can still be edited.
    fn check_members(&self, group: &str, policy: Policy, uuids: &[String]) -> Answer<()> {
        let members = uuids.iter().map(|uuid| Ok(&self.servers[self.server_index(uuid)?]));
        let members = members.collect::<Answer<Vec<_>>>()?;
        for newcomer in members.iter().filter(|member| !member.is_in(group)) {
            if newcomer.group.is_some() {
                return Err(already_in_a_group(&newcomer.uuid));
            }
            if policy == Policy::Strict && members.iter().any(|member| member.shares_host_with(newcomer)) {
                return Err(strict_policy_not_met());
            }
        }
        Ok(())
    }

    fn set_members(&mut self, group: &str, uuids: &[String]) {
        for server in &mut self.servers {
            if uuids.contains(&server.uuid) {
                server.group = Some(group.into());
            } else if server.is_in(group) {
                server.group = None;
            }
        }
    }

    fn group_reply(&self, index: usize) -> Reply {
        one(200, "server_group", self.group_json(&self.groups[index]))
    }

    fn group_json(&self, group: &Group) -> Value {
        let members: Vec<_> = self.servers.iter().filter(|server| server.is_in(&group.uuid)).collect();
        // In another order than the members: the two lists are joined by id.
        let status = members.iter().rev().map(|member| {
            let crowded = members.iter().any(|other| other.shares_host_with(member));
            json!({"status": if crowded { "unmet" } else { "met" }, "uuid": member.uuid})
        });
        json!({
            "anti_affinity": group.policy,
            "anti_affinity_status": (group.policy != Policy::No).then(|| status.collect::<Value>()),
            "labels": group.labels,
            "servers": {"server": members.iter().map(|member| &member.uuid).collect::<Vec<_>>()},
            "title": group.title,
            "uuid": group.uuid,
        })
    }
}

pub fn strict_policy_not_met() -> Reply {
    error(409, "STRICT_ANTI_AFFINITY_NOT_MET", "The strict anti-affinity policy of the server group cannot be met.")
}

fn already_in_a_group(server: &str) -> Reply {
    error(409, "ALREADY_IN_SERVER_GROUP", format!("The server {server} is already in a server group."))
}
