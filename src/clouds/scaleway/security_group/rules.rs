//! A security group's rules, as Args and on the wire.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::clouds::prelude::*;
use crate::clouds::scaleway::endpoint::Endpoint;
use crate::clouds::scaleway::writes::patient_write;

const ANYWHERE: &str = "0.0.0.0/0";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    #[default]
    Accept,
    Drop,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    /// What happens to the traffic that it matches.
    action: Policy,
    /// The protocol that it matches.
    #[serde(default = "tcp")]
    #[schemars(extend("enum" = ["TCP", "UDP", "ICMP", "ANY"]), transform = common)]
    protocol: String,
    /// The one port that it matches. Default: all.
    #[schemars(range(min = 1), transform = common)]
    port: Option<u16>,
    /// The ports that it matches, such as 8000-8080, in place of port.
    port_range: Option<String>,
    /// The addresses that it matches, such as 10.0.0.0/8. Default: 0.0.0.0/0.
    #[schemars(transform = common)]
    ip_range: Option<String>,
    /// One address, in place of ipRange.
    ip: Option<String>,
}

fn tcp() -> String {
    "TCP".into()
}

impl Rule {
    pub fn normalize(&mut self) {
        if let Some(address) = self.ip.as_ref().and_then(|ip| ip.parse::<IpAddr>().ok()) {
            (self.ip, self.ip_range) = (None, Some(address.to_string()));
        }
        let range = self.ip_range.get_or_insert_with(|| ANYWHERE.into());
        if let Ok(net) = range.parse::<IpNet>().or_else(|_| range.parse::<IpAddr>().map(IpNet::from)) {
            *range = net.trunc().to_string();
        }
        match (self.port, self.ports_in_range()) {
            (None, Some((first, last))) if first == last => (self.port, self.port_range) = (Some(first), None),
            (_, Some((first, last))) => self.port_range = Some(format!("{first}-{last}")),
            _ => {}
        }
    }

    fn ports_in_range(&self) -> Option<(u16, u16)> {
        let (first, last) = self.port_range.as_ref()?.split_once('-')?;
        Some((first.trim().parse().ok()?, last.trim().parse().ok()?))
            .filter(|(first, last)| (1..=*last).contains(first))
    }

    /// For a normalized rule at `path`.
    pub fn check(&self, path: &str, rules: &mut Rules) {
        let mut require = |holds, field, message| rules.require(holds, &[&format!("{path}.{field}")], message);
        require(self.ip.is_none(), "ip", "must be an address such as 192.0.2.7");
        let is_range = self.ip_range.iter().all(|range| range.parse::<IpNet>().is_ok());
        require(is_range, "ipRange", "must be a range such as 10.0.0.0/8");
        let ranged = self.port_range.is_some();
        require(
            ranged == self.ports_in_range().is_some(),
            "portRange",
            "must be two ports in order, such as 8000-8080",
        );
        require(!ranged || self.port.is_none(), "portRange", "cannot be set together with port");
        let has_ports = matches!(self.protocol.as_str(), "TCP" | "UDP");
        require(has_ports || !ranged && self.port.is_none(), "protocol", "must be TCP or UDP for a rule with ports");
    }

    fn on_the_wire(&self, direction: &str, position: usize) -> WireRule {
        let range = self.ports_in_range();
        WireRule {
            action: self.action,
            direction: direction.into(),
            protocol: self.protocol.clone(),
            ip_range: self.ip_range.clone(),
            dest_port_from: self.port.or(range.map(|(first, _)| first)),
            dest_port_to: range.map(|(_, last)| last),
            position,
            editable: None,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct WireRule {
    action: Policy,
    direction: String,
    protocol: String,
    ip_range: Option<String>,
    dest_port_from: Option<u16>,
    dest_port_to: Option<u16>,
    #[serde(default)]
    position: usize,
    #[serde(skip_serializing)]
    editable: Option<bool>,
}

impl WireRule {
    fn rule(self) -> Rule {
        let ports = self.dest_port_from.filter(|first| *first > 0);
        let port_range = ports.map(|first| format!("{first}-{}", self.dest_port_to.unwrap_or(first).max(first)));
        let Self { action, protocol, ip_range, .. } = self;
        let mut rule = Rule { action, protocol, port: None, port_range, ip_range, ip: None };
        rule.normalize();
        rule
    }
}

#[derive(Clone, Default)]
pub struct RuleSet {
    pub inbound: Vec<Rule>,
    pub outbound: Vec<Rule>,
    /// Scaleway's own blocks on mail, which are never sent.
    pub imposed: Vec<Rule>,
}

impl RuleSet {
    pub async fn read(groups: &Endpoint, id: &str) -> Result<Self> {
        let (mut all, mut unread, mut set) = (Vec::<WireRule>::new(), 0, Self::default());
        let take = |page: Items<WireRule>| {
            unread += page.unread;
            all.extend(page.read);
        };
        groups.pages(&groups.list_under(&[id, "rules"], "rules"), take).await?;
        // An edit replaces every rule, and would drop the one that was not understood.
        if unread > 0 {
            return Err(Fault::new(Cause::Garbled, format!("{} could not be read", count(unread, "rule"))));
        }
        all.sort_by_key(|rule| rule.position);
        for rule in all {
            let side = match (rule.editable, rule.direction.as_str()) {
                (Some(false), _) => &mut set.imposed,
                (_, "inbound") => &mut set.inbound,
                _ => &mut set.outbound,
            };
            side.push(rule.rule());
        }
        Ok(set)
    }
}

/// Replaces all of the group's own rules.
pub fn write(groups: &Endpoint, id: &str, inbound: &[Rule], outbound: &[Rule]) -> Write {
    let directed = inbound.iter().map(|rule| ("inbound", rule)).chain(outbound.iter().map(|rule| ("outbound", rule)));
    let rules = Vec::from_iter(directed.zip(1..).map(|((direction, rule), at)| rule.on_the_wire(direction, at)));
    let request = groups.request(Service::put, &[id, "rules"]).json(json!({"rules": rules}));
    let (home, id, sent) = (groups.clone(), id.to_owned(), (inbound.to_vec(), outbound.to_vec()));
    patient_write(format!("set {}", count(rules.len(), "rule")), request).seen_by(groups.api.check(
        |_, bindings| async move {
            let now = RuleSet::read(&home, &bindings.fill(&id)).await?;
            Ok(Verdict::done_if((now.inbound, now.outbound) == sent, ""))
        },
    ))
}
