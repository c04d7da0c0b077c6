//! `scaleway.private-network`, which spans the zones of a region.

use futures_util::future::try_join_all;
use ipnet::IpNet;

use super::endpoint::{Collection, Endpoint, Named, PRIVATE_NETWORKS, SERVERS};
use super::part::{EDITABLE, Found, Part, Parts, link_to_servers, unused_by};
use super::place::region_of;
use super::writes::merged;
use super::{Scaleway, place};
use crate::clouds::prelude::*;

#[derive(Clone, Deserialize)]
pub struct PrivateNetwork {
    id: String,
    #[serde(default)]
    pub name: String,
    vpc_id: Option<String>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    subnets: Vec<Subnet>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    tags: Vec<String>,
    #[serde(default, deserialize_with = "lenient::time")]
    created_at: Option<Timestamp>,
    #[serde(skip)]
    servers: Vec<Named>,
}

#[derive(Clone, Deserialize)]
struct Subnet {
    subnet: String,
}

/// A network between the servers of one region.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PrivateNetworkArgs {
    /// Its name.
    #[schemars(length(min = 1))]
    name: String,
    /// Its IPv4 range, such as 10.0.0.0/22. Default: Scaleway chooses.
    #[schemars(transform = fixed, transform = common)]
    ipv4_subnet: Option<String>,
    /// Its IPv6 range, a /64. Default: Scaleway chooses.
    #[schemars(transform = fixed)]
    ipv6_subnet: Option<String>,
    /// The id of the VPC that it is part of. Default: the project's.
    #[schemars(transform = fixed)]
    vpc_id: Option<String>,
    /// Its tags.
    #[serde(default)]
    tags: Vec<String>,
    /// Where it is. Default: the region of the account's default zone.
    #[serde(default)]
    #[schemars(transform = pick("regions"), transform = fixed, transform = common)]
    region: String,
    /// The project that owns it. Default: the account's.
    #[serde(default)]
    #[schemars(transform = pick("projects"), transform = fixed)]
    project_id: String,
}

impl PrivateNetwork {
    fn subnet(&self, v6: bool) -> Option<String> {
        self.subnets.iter().map(|entry| &entry.subnet).find(|range| range.contains(':') == v6).cloned()
    }
}

register!(Parts<PrivateNetwork>);

impl Part for PrivateNetwork {
    const INFO: KindInfo = KindInfo {
        name: "scaleway.private-network",
        noun: "private network",
        columns: &["subnet", "region", "age", "labels"],
        ..EDITABLE
    };
    const STORES: &'static [Collection] = &[PRIVATE_NETWORKS];

    type Args = PrivateNetworkArgs;

    /// A network has no state of its own.
    fn resource(&self, scope: &str) -> Resource {
        Resource::new(&self.id, &self.name, "available", Health::Ok)
            .cell("subnet", self.subnet(false))
            .cell("region", region_of(scope))
            .cell("age", self.created_at)
            .tags(&self.tags)
    }

    async fn complete(&mut self, Endpoint { api, scope, .. }: &Endpoint) -> Result<()> {
        let members = api.zones.iter().filter(|zone| region_of(zone) == scope).map(|zone| async {
            let servers = SERVERS.at(api, zone);
            servers.all(&servers.whole_list().by("private_networks", &self.id)).await
        });
        self.servers = try_join_all(members).await?.concat();
        Ok(())
    }

    fn outputs(Found { item, raw, .. }: &Found<Self>) -> Value {
        json!({"createdAt": item.created_at, "organizationId": raw["organization_id"]})
    }

    fn links(&self) -> Vec<Link> {
        vec![link_to_servers(&self.servers)]
    }

    fn args(found: &Found<Self>) -> PrivateNetworkArgs {
        let network = &found.item;
        PrivateNetworkArgs {
            name: network.name.clone(),
            ipv4_subnet: network.subnet(false),
            ipv6_subnet: network.subnet(true),
            vpc_id: network.vpc_id.clone(),
            tags: network.tags.clone(),
            region: found.home.scope.clone(),
            project_id: found.project().into(),
        }
    }

    fn check(args: &PrivateNetworkArgs, rules: &mut Rules) {
        let subnets =
            [("ipv4Subnet", &args.ipv4_subnet, "10.0.0.0/22"), ("ipv6Subnet", &args.ipv6_subnet, "fd00::/64")];
        for (field, range, example) in subnets {
            let sound = |range: &String| {
                range.contains(':') == example.contains(':') && range.parse().is_ok_and(|net: IpNet| net == net.trunc())
            };
            rules.require(range.iter().all(sound), &[field], format!("must be a range such as {example}"));
        }
    }

    fn fields(args: &PrivateNetworkArgs) -> Value {
        json!({"name": args.name, "tags": args.tags})
    }

    async fn create(api: &Api<Scaleway>, args: &PrivateNetworkArgs) -> Result<Plan> {
        let region = place::listed_scope("region", &args.region, region_of(&api.default_zone), &place::regions(api))?;
        let subnets =
            Some(Vec::from_iter(args.ipv4_subnet.iter().chain(&args.ipv6_subnet))).filter(|all| !all.is_empty());
        let fields = merged(Self::fields(args), json!({"subnets": subnets, "vpc_id": args.vpc_id}));
        let (what, project) = (format!("private network {}", args.name), place::project(api, &args.project_id)?);
        PRIVATE_NETWORKS.at(api, &region).create(&what, &project, fields).await
    }

    fn loss(&self) -> Result<(Severity, String)> {
        unused_by(&self.servers).map(|()| (Severity::Warning, "Its address ranges are given up.".into()))
    }

    fn copy(args: &mut PrivateNetworkArgs) {
        args.name += "-copy";
        (args.ipv4_subnet, args.ipv6_subnet) = (None, None);
    }
}
