//! The rules of a security group.

use serde::{Deserialize, Serialize};

use super::id::Id;
use super::listing::{Dialect, Page};
use super::refusal;
use super::security_groups::SecurityGroup;
use super::wire::{body, cidr, no_content, object, reply};
use crate::sim::{Answer, Request, World};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    Accept,
    Drop,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Inbound,
    Outbound,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Protocol {
    Tcp,
    Udp,
    Icmp,
    Any,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    id: Option<Id>,
    protocol: Protocol,
    direction: Direction,
    action: Policy,
    ip_range: String,
    dest_port_from: Option<u16>,
    dest_port_to: Option<u16>,
    #[serde(default)]
    position: u32,
    editable: Option<bool>,
    zone: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    rules: Vec<Rule>,
}

impl SecurityGroup {
    pub fn answer_rules(&mut self, request: &Request, path: &[&str], zone: &str, world: &mut World) -> Answer {
        match (request.method.as_str(), path) {
            ("GET", []) => Page::of(request, Dialect::Instance)?.cut("rules", &self.all_rules(zone)),
            ("PUT", []) => {
                let editable = body::<Rules>(request)?.rules.into_iter().filter(|rule| rule.editable != Some(false));
                let rules = editable.zip(1..).map(|(rule, place)| self.admit(rule, place, zone, world));
                self.rules = rules.collect::<Answer<_>>()?;
                reply(200, object! { rules: self.all_rules(zone) })
            }
            ("POST", []) => {
                let rule = self.admit(body(request)?, self.rules.len() as u32 + 1, zone, world)?;
                self.rules.push(rule);
                reply(201, object! { rule: self.rules.last() })
            }
            ("GET", [id]) => reply(200, object! { rule: &self.rules[self.find_rule(id)?] }),
            ("DELETE", [id]) => {
                self.rules.remove(self.find_rule(id)?);
                no_content()
            }
            _ => Err(refusal::no_route()),
        }
    }

    fn find_rule(&self, id: &str) -> Answer<usize> {
        let place = self.rules.iter().position(|rule| rule.id.is_some_and(|own| own.is(id)));
        place.ok_or_else(|| refusal::not_found("instance_security_group_rule", id))
    }

    /// Checks a rule, and fills in what the cloud decides.
    fn admit(&self, rule: Rule, place: u32, zone: &str, world: &mut World) -> Answer<Rule> {
        cidr("ip_range", &rule.ip_range)?;
        if let Some(id) = rule.id {
            self.find_rule(&id.to_string())?;
        }
        // The Python SDK sends 0 for a port that is not set.
        let has_ports = matches!(rule.protocol, Protocol::Tcp | Protocol::Udp);
        let [from, to] =
            [rule.dest_port_from, rule.dest_port_to].map(|port| port.filter(|port| has_ports && *port > 0));
        let is_range = to.is_none() || (from.is_some() && from <= to);
        refusal::constraint(is_range, "dest_port_to", "must not be below dest_port_from")?;
        Ok(Rule {
            id: rule.id.or_else(|| Some(Id::new(world))),
            dest_port_from: from,
            dest_port_to: to.filter(|_| to != from),
            position: if rule.position == 0 { place } else { rule.position },
            editable: Some(true),
            zone: Some(zone.into()),
            ..rule
        })
    }

    /// Scaleway's own mail blocks, then the user's rules.
    fn all_rules(&self, zone: &str) -> Vec<Rule> {
        let mut own = self.rules.clone();
        own.sort_by_key(|rule| rule.position);
        if !self.blocks_mail {
            return own;
        }
        let blocked = ["0.0.0.0/0", "::/0"].into_iter().flat_map(|range| [25, 465, 587].map(|port| (range, port)));
        let blocks = blocked.zip(1..).map(|((range, port), place)| Rule {
            id: Some(self.meta.id.part(place)),
            protocol: Protocol::Tcp,
            direction: Direction::Outbound,
            action: Policy::Drop,
            ip_range: range.into(),
            dest_port_from: Some(port),
            dest_port_to: None,
            position: place.into(),
            editable: Some(false),
            zone: Some(zone.into()),
        });
        blocks.chain(own).collect()
    }
}
