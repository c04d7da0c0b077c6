//! Security groups, and the default one that a project gets on demand.

use serde::{Deserialize, Serialize};

use super::id::Id;
use super::listing::{Dialect, is_true};
use super::refusal;
use super::security_rules::{Policy, Rule};
use super::table::{Meta, resource};
use super::wire::{body, instance_time, no_content, object, reply};
use super::zone::Zone;
use crate::sim::json::assign;
use crate::sim::{Answer, Request, World};

pub struct SecurityGroup {
    pub meta: Meta,
    pub rules: Vec<Rule>,
    /// Scaleway's `enable_default_security`.
    pub blocks_mail: bool,
    description: Option<String>,
    stateful: bool,
    is_default: bool,
    inbound: Policy,
    outbound: Policy,
}
resource!(SecurityGroup);

/// The body of a create or a PATCH.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    name: Option<String>,
    project: Option<Id>,
    tags: Option<Vec<String>>,
    description: Option<String>,
    stateful: Option<bool>,
    project_default: Option<bool>,
    enable_default_security: Option<bool>,
    inbound_default_policy: Option<Policy>,
    outbound_default_policy: Option<Policy>,
}

impl Zone {
    pub fn answer_security_groups(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        let (status, id) = match (request.method.as_str(), path) {
            ("GET", []) => {
                let groups = self.security_groups.list(request, Dialect::Instance)?;
                return groups
                    .filter("project_default", |group, wanted| group.is_default == is_true(wanted))
                    .reply("security_groups", |group| self.render_security_group(group));
            }
            ("POST", []) => {
                let fields: Fields = body(request)?;
                (201, self.add_security_group(self.organization.project(fields.project)?, fields, world))
            }
            ("GET", [id]) => (200, self.security_groups.find(id)?),
            ("PATCH", [id]) => {
                let (id, fields) = (self.security_groups.find(id)?, body::<Fields>(request)?);
                refusal::absent("project", &fields.project)?;
                self.patch_security_group(id, fields);
                (200, id)
            }
            ("DELETE", [id]) => {
                let id = self.security_groups.find(id)?;
                let is_empty = self.servers.iter().all(|server| server.security_group != id);
                refusal::unused(is_empty, "the group still has servers")?;
                self.security_groups.remove(id);
                return no_content();
            }
            (_, [id, "rules", rest @ ..]) => {
                let id = self.security_groups.find(id)?;
                return self.security_groups[id].answer_rules(request, rest, self.name, world);
            }
            _ => return Err(refusal::no_route()),
        };
        reply(status, object! { security_group: self.render_security_group(&self.security_groups[id]) })
    }

    pub fn default_security_group(&mut self, project: Id, world: &mut World) -> Id {
        let known = self.security_groups.iter().find(|group| group.is_default && group.meta.project == project);
        known.map(|group| group.meta.id).unwrap_or_else(|| {
            let fields = Fields {
                name: Some("Default security group".into()),
                description: Some("Auto generated security group.".into()),
                project_default: Some(true),
                ..Fields::default()
            };
            self.add_security_group(project, fields, world)
        })
    }

    fn add_security_group(&mut self, project: Id, fields: Fields, world: &mut World) -> Id {
        let group = SecurityGroup {
            meta: self.meta(project, None, None, world),
            rules: Vec::new(),
            blocks_mail: true,
            description: None,
            stateful: true,
            is_default: false,
            inbound: Policy::Accept,
            outbound: Policy::Accept,
        };
        let id = self.security_groups.insert(group);
        self.patch_security_group(id, fields);
        id
    }

    fn patch_security_group(&mut self, id: Id, fields: Fields) {
        if fields.project_default == Some(true) {
            let project = self.security_groups[id].meta.project;
            let siblings = self.security_groups.rows.values_mut().filter(|group| group.meta.project == project);
            siblings.for_each(|group| group.is_default = false);
        }
        let now = self.stamp();
        let group = &mut self.security_groups[id];
        group.meta.patch(fields.name, fields.tags, now);
        assign(&mut group.description, fields.description.map(Some));
        assign(&mut group.stateful, fields.stateful);
        assign(&mut group.is_default, fields.project_default);
        assign(&mut group.blocks_mail, fields.enable_default_security);
        assign(&mut group.inbound, fields.inbound_default_policy);
        assign(&mut group.outbound, fields.outbound_default_policy);
        self.servers.redraw_where(|server| server.security_group == id);
    }

    fn render_security_group(&self, group: &SecurityGroup) -> impl Serialize {
        let meta = &group.meta;
        let members = self.servers.iter().filter(|server| server.security_group == meta.id);
        object! {
            id: meta.id, creation_date: instance_time(meta.created), modification_date: instance_time(meta.modified),
            name: &meta.name, description: &group.description, organization: self.organization.id,
            project: meta.project, servers: members.map(|server| server.meta.summary()).collect::<Vec<_>>(),
            stateful: group.stateful, inbound_default_policy: group.inbound, outbound_default_policy: group.outbound,
            organization_default: group.is_default, project_default: group.is_default,
            enable_default_security: group.blocks_mail, state: "available", tags: &meta.tags, zone: self.name,
        }
    }
}
