//! Placement groups.

use serde::{Deserialize, Serialize};

use super::id::Id;
use super::listing::Dialect;
use super::refusal;
use super::servers::Server;
use super::table::{Meta, resource};
use super::wire::{body, no_content, object, reply};
use super::zone::Zone;
use crate::sim::json::assign;
use crate::sim::{Answer, Request, World};

const MOST_MEMBERS: usize = 20;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    Optional,
    Enforced,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Aim {
    #[default]
    MaxAvailability,
    LowLatency,
}

pub struct PlacementGroup {
    meta: Meta,
    mode: Mode,
    aim: Aim,
}
resource!(PlacementGroup);

/// The body of a create or a PATCH.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    policy_mode: Option<Mode>,
    policy_type: Option<Aim>,
    name: Option<String>,
    project: Option<Id>,
    tags: Option<Vec<String>>,
}

impl Zone {
    pub fn answer_placement_groups(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        let (status, id) = match (request.method.as_str(), path) {
            ("GET", []) => {
                let groups = self.placement_groups.list(request, Dialect::Instance)?;
                return groups.reply("placement_groups", |group| self.render_placement_group(group.meta.id, true));
            }
            ("POST", []) => {
                let Fields { name, project, tags, policy_mode, policy_type } = body(request)?;
                let meta = self.meta(self.organization.project(project)?, name, tags, world);
                let (mode, aim) = (policy_mode.unwrap_or_default(), policy_type.unwrap_or_default());
                (201, self.placement_groups.insert(PlacementGroup { meta, mode, aim }))
            }
            ("GET", [id]) => (200, self.placement_groups.find(id)?),
            ("GET", [id, "servers"]) => {
                let members = self.members(self.placement_groups.find(id)?);
                let members = members.map(|Server { meta, .. }| {
                    object! { id: meta.id, name: &meta.name, policy_respected: true }
                });
                return reply(200, object! { servers: members.collect::<Vec<_>>() });
            }
            ("PATCH", [id]) => {
                let (id, fields, now) = (self.placement_groups.find(id)?, body::<Fields>(request)?, self.stamp());
                refusal::absent("project", &fields.project)?;
                let group = &mut self.placement_groups[id];
                group.meta.patch(fields.name, fields.tags, now);
                assign(&mut group.mode, fields.policy_mode);
                assign(&mut group.aim, fields.policy_type);
                self.servers.redraw_where(|server| server.placement_group == Some(id));
                (200, id)
            }
            ("DELETE", [id]) => {
                let id = self.placement_groups.find(id)?;
                for server in self.members(id).map(|server| server.meta.id).collect::<Vec<_>>() {
                    self.servers.edit(server).placement_group = None;
                }
                self.placement_groups.remove(id);
                return no_content();
            }
            _ => return Err(refusal::no_route()),
        };
        reply(status, object! { placement_group: self.render_placement_group(id, true) })
    }

    fn members(&self, group: Id) -> impl Iterator<Item = &Server> {
        self.servers.iter().filter(move |server| server.placement_group == Some(group))
    }

    pub fn check_room_in_group(&self, group: Id) -> Answer<()> {
        self.placement_groups.get(group)?;
        refusal::constraint(self.members(group).count() < MOST_MEMBERS, "placement_group", "the group is full")
    }

    /// Inside a server, `policy_respected` is always false.
    pub fn render_placement_group(&self, id: Id, policy_respected: bool) -> impl Serialize {
        let PlacementGroup { meta, mode, aim } = &self.placement_groups[id];
        object! {
            id: id, name: &meta.name, organization: self.organization.id, project: meta.project, policy_mode: mode,
            policy_type: aim, policy_respected: policy_respected, tags: &meta.tags, zone: self.name,
        }
    }
}
