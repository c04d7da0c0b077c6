//! Scaleway: Instance v1, Block, VPC, IPAM, Marketplace and Account.

mod crowd;
mod demo;
mod id;
mod images;
mod ips;
mod listing;
mod marketplace;
mod networks;
mod nics;
mod organization;
mod placement_groups;
mod refusal;
mod security_groups;
mod security_rules;
mod server_types;
mod servers;
mod snapshots;
mod table;
mod volume_calls;
mod volumes;
mod wire;
mod zone;

use crowd::Crowd;
use id::Id;
use indexmap::IndexMap;
use networks::Region;
use organization::Organization;
use volumes::Storage;
use zone::Zone;

use super::{Account, Answer, Cloud, Options, Request, World};

const ZONES: [&str; 10] = [
    "fr-par-1", "fr-par-2", "fr-par-3", "nl-ams-1", "nl-ams-2", "nl-ams-3", "pl-waw-1", "pl-waw-2", "pl-waw-3",
    "it-mil-1",
];
const HOME_ZONE: &str = ZONES[0];

pub struct Scaleway {
    secret: String,
    organization: Organization,
    zones: IndexMap<&'static str, Zone>,
    regions: IndexMap<&'static str, Region>,
    crowd: Option<Crowd>,
}

impl Cloud for Scaleway {
    fn new(options: &Options, world: &mut World) -> Self {
        let organization = Organization::new(world);
        let gateway = world.ipv4();
        let zones = IndexMap::from(ZONES.map(|name| (name, Zone::new(name, organization, gateway.clone(), world))));
        let regions = zones.values().map(|zone| (zone.region(), Region::new(zone.region(), organization, world)));
        let regions = regions.collect();
        let mut cloud = Self { secret: world.uuid(), organization, zones, regions, crowd: None };
        match options.servers {
            Some(count) => cloud.crowd = Some(Crowd::fill(&mut cloud.zones[HOME_ZONE], count, world)),
            None => demo::fill(&mut cloud, world),
        }
        cloud
    }

    fn account(&self, world: &World) -> Account {
        let project = self.organization.production.to_string();
        Account {
            name: "prod",
            secret: self.secret.clone(),
            keys: vec![("cloud", "scaleway".into()), ("endpoint", world.origin.clone()), ("project", project)],
        }
    }

    fn advance(&mut self, world: &mut World) {
        let now = world.now();
        self.regions.values_mut().for_each(|region| region.clock = now);
        for zone in self.zones.values_mut() {
            zone.set_clock(now);
            zone.complete_changes(now, world);
        }
        if let Some(crowd) = &mut self.crowd
            && !world.still
        {
            crowd.churn(&mut self.zones[HOME_ZONE], world);
        }
    }

    fn answer(&mut self, request: &Request, world: &mut World) -> Answer {
        self.authenticate(request)?;
        let Self { zones, regions, organization, .. } = self;
        match request.path().as_slice() {
            ["instance", "v1", "zones", zone, rest @ ..] => {
                let zone = zones.get_mut(*zone).ok_or_else(refusal::no_route)?;
                let networks = &mut regions[zone.region()].networks;
                zone.answer_instance(request, rest, networks, world)
            }
            ["block", "v1", "zones", zone, rest @ ..] => {
                zones.get_mut(*zone).ok_or_else(refusal::no_route)?.answer_storage(Storage::Block, request, rest, world)
            }
            [product, version, "regions", region, rest @ ..] => {
                let region = regions.get_mut(*region).ok_or_else(refusal::no_route)?;
                let zones: Vec<_> = zones.values().filter(|zone| zone.region() == region.name).collect();
                match (*product, *version, rest) {
                    ("vpc", "v2", ["private-networks", rest @ ..]) => region.answer(request, rest, &zones, world),
                    ("ipam", "v1", ["ips"]) if request.method == "GET" => nics::list_addresses(request, &zones),
                    _ => Err(refusal::no_route()),
                }
            }
            ["marketplace", "v2", rest @ ..] if request.method == "GET" => marketplace::answer(request, rest, zones),
            ["account", "v3", "projects", rest @ ..] => organization.answer(request, rest),
            _ => Err(refusal::no_route()),
        }
    }
}

impl Scaleway {
    fn authenticate(&self, request: &Request) -> Answer<()> {
        match request.header("x-auth-token") {
            Some(token) if token == self.secret => Ok(()),
            Some(token) if token.parse::<Id>().is_ok() => Err(refusal::unauthenticated("not_found")),
            _ => Err(refusal::unauthenticated("invalid_argument")),
        }
    }
}
