//! Private networks, which belong to a region.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::id::Id;
use super::listing::Dialect;
use super::organization::Organization;
use super::refusal;
use super::table::{Meta, Table, resource};
use super::wire::{body, cidr, no_content, object, product_time, reply};
use super::zone::Zone;
use crate::sim::json::assign;
use crate::sim::{Answer, Request, World};

pub struct Region {
    pub name: &'static str,
    pub networks: Table<Network>,
    pub clock: Timestamp,
    organization: Organization,
    vpc: Id,
    subnets_made: u16,
}

pub struct Network {
    meta: Meta,
    /// IPv4, then IPv6.
    subnets: [(IpAddr, u8); 2],
    hosts_leased: u32,
    propagates_default_route: bool,
}
resource!(Network);

impl Network {
    /// The next address of each subnet, with its prefix length. The first host is the gateway.
    pub fn lease(&mut self) -> [String; 2] {
        self.hosts_leased += 1;
        let host = self.hosts_leased + 1;
        self.subnets.map(|(base, length)| match base {
            IpAddr::V4(base) => format!("{}/{length}", Ipv4Addr::from(base.to_bits() | host)),
            IpAddr::V6(base) => format!("{}/{length}", Ipv6Addr::from(base.to_bits() | u128::from(host))),
        })
    }
}

/// The body of a create or a PATCH.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    name: Option<String>,
    tags: Option<Vec<String>>,
    default_route_propagation_enabled: Option<bool>,
    project_id: Option<Id>,
    subnets: Option<Vec<String>>,
    vpc_id: Option<Id>,
}

impl Region {
    pub fn new(name: &'static str, organization: Organization, world: &mut World) -> Self {
        let networks = Table::new("private_network");
        Self { name, networks, clock: world.now(), organization, vpc: Id::new(world), subnets_made: 0 }
    }

    pub fn answer(&mut self, request: &Request, path: &[&str], zones: &[&Zone], world: &mut World) -> Answer {
        let id = match (request.method.as_str(), path) {
            ("GET", []) => {
                let networks = self.networks.list(request, Dialect::Product)?;
                return networks
                    .filter("vpc_id", |_, vpc| self.vpc.is(vpc))
                    .reply("private_networks", |network| self.render(network));
            }
            ("POST", []) => self.create(body(request)?, world)?,
            ("GET", [id]) => self.networks.find(id)?,
            ("PATCH", [id]) => {
                let (id, fields) = (self.networks.find(id)?, body::<Fields>(request)?);
                refusal::absent("project_id", &fields.project_id)?;
                refusal::absent("subnets", &fields.subnets)?;
                refusal::absent("vpc_id", &fields.vpc_id)?;
                let network = &mut self.networks[id];
                network.meta.patch(fields.name, fields.tags, self.clock);
                assign(&mut network.propagates_default_route, fields.default_route_propagation_enabled);
                id
            }
            ("DELETE", [id]) => {
                let id = self.networks.find(id)?;
                let is_empty = zones.iter().flat_map(|zone| zone.nics.iter()).all(|nic| nic.network != id);
                refusal::unused(is_empty, "the private network must be empty to be deleted")?;
                self.networks.remove(id);
                return no_content();
            }
            _ => return Err(refusal::no_route()),
        };
        reply(200, self.render(&self.networks[id]))
    }

    fn create(&mut self, fields: Fields, world: &mut World) -> Answer<Id> {
        let (Some(name), Some(project)) = (fields.name, fields.project_id) else {
            return Err(refusal::required(&["name", "project_id"]));
        };
        if let Some(vpc) = fields.vpc_id.filter(|vpc| *vpc != self.vpc) {
            return Err(refusal::not_found("vpc", vpc));
        }
        self.subnets_made += 1;
        let ipv4 = Ipv4Addr::from(10 << 24 | u32::from(self.subnets_made) << 10);
        let mut subnets = [(ipv4.into(), 22), cidr("subnets", &(world.ipv6_network() + "/64"))?];
        for text in fields.subnets.unwrap_or_default() {
            let subnet = cidr("subnets", &text)?;
            subnets[usize::from(subnet.0.is_ipv6())] = subnet;
        }
        let meta = Meta::new(Id::new(world), self.organization.project(Some(project))?, name, fields.tags, self.clock);
        let propagates_default_route = fields.default_route_propagation_enabled.unwrap_or(false);
        Ok(self.networks.insert(Network { meta, subnets, hosts_leased: 0, propagates_default_route }))
    }

    fn render(&self, network: &Network) -> impl Serialize {
        let meta = &network.meta;
        let subnets = network.subnets.iter().zip(1..).map(|((base, length), part)| {
            object! {
                id: meta.id.part(part), created_at: product_time(meta.created), updated_at: product_time(meta.created),
                subnet: format!("{base}/{length}"), project_id: meta.project, private_network_id: meta.id,
                vpc_id: self.vpc, region: self.name,
            }
        });
        object! {
            id: meta.id, name: &meta.name, tags: &meta.tags, organization_id: self.organization.id,
            created_at: product_time(meta.created), updated_at: product_time(meta.modified), project_id: meta.project,
            subnets: subnets.collect::<Vec<_>>(), vpc_id: self.vpc, dhcp_enabled: true,
            default_route_propagation_enabled: network.propagates_default_route, has_s3_integration: false,
            region: self.name,
        }
    }
}
