//! `scaleway.ip`: a flexible IPv4 address or IPv6 prefix.

use super::Scaleway;
use super::endpoint::{Collection, IPS, Named};
use super::part::{EDITABLE, Found, Part, Parts, link_to_servers};
use super::place::Place;
use super::writes::health;
use crate::clouds::prelude::*;

pub const V6: &str = "routed_ipv6";

#[derive(Clone, Deserialize)]
pub struct Ip {
    id: String,
    /// An IPv6 has a prefix instead.
    address: Option<String>,
    prefix: Option<String>,
    reverse: Option<String>,
    #[serde(default, rename = "type")]
    family: String,
    #[serde(default)]
    state: String,
    pub server: Option<Named>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    tags: Vec<String>,
}

/// A public address that outlives the server that it is attached to.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IpArgs {
    /// One IPv4 address, which is billed, or an IPv6 /64, which is free.
    #[serde(rename = "type", default = "v4")]
    #[schemars(extend("enum" = ["routed_ipv4", "routed_ipv6"]), transform = fixed, transform = common)]
    family: String,
    /// The server that it is attached to.
    #[schemars(transform = pick("scaleway.server"), transform = common)]
    server_id: Option<String>,
    /// Its reverse DNS name, which has to resolve to it already.
    reverse: Option<String>,
    /// Its tags.
    #[serde(default)]
    tags: Vec<String>,
    #[serde(flatten)]
    place: Place,
}

fn v4() -> String {
    "routed_ipv4".into()
}

impl Ip {
    pub fn is_v6(&self) -> bool {
        self.family == V6
    }

    pub fn name(&self) -> &str {
        self.address.as_ref().or(self.prefix.as_ref()).unwrap_or(&self.id)
    }
}

register!(Parts<Ip>);

impl Part for Ip {
    const INFO: KindInfo = KindInfo {
        name: "scaleway.ip",
        noun: "IP",
        columns: &["server", "zone", "type", "reverse", "labels"],
        audited: true,
        ..EDITABLE
    };
    const STORES: &'static [Collection] = &[IPS];

    type Args = IpArgs;

    fn resource(&self, zone: &str) -> Resource {
        let idle = self.state == "detached";
        let wasted = (idle && !self.is_v6()).then_some("attached to no server, yet billed");
        Resource::new(&self.id, self.name(), &self.state, if idle { Health::Off } else { health(&self.state) })
            .alias(self.reverse.as_deref().unwrap_or_default().trim_end_matches('.'))
            .cell("server", self.server.as_ref().map(|server| &server.name))
            .cell("zone", zone)
            .cell("type", &self.family)
            .cell("reverse", self.reverse.as_ref())
            .addresses(self.name().split('/').next())
            .tags(&self.tags)
            .finding("unattached", wasted, Some("edit"))
    }

    fn outputs(Found { item, raw, .. }: &Found<Self>) -> Value {
        json!({"address": item.address, "prefix": item.prefix, "organizationId": raw["organization"]})
    }

    fn links(&self) -> Vec<Link> {
        vec![link_to_servers(&self.server)]
    }

    fn args(found: &Found<Self>) -> IpArgs {
        let Self { family, server, reverse, tags, .. } = found.item.clone();
        IpArgs { family, server_id: server.map(|server| server.id), reverse, tags, place: found.place() }
    }

    fn fields(args: &IpArgs) -> Value {
        json!({"server": args.server_id, "reverse": args.reverse, "tags": args.tags})
    }

    async fn create(api: &Api<Scaleway>, args: &IpArgs) -> Result<Plan> {
        let place = args.place.settled(api)?;
        let (ips, what) =
            (IPS.at(api, &place.zone), if args.family == V6 { "an IPv6 prefix" } else { "an IPv4 address" });
        let fields = json!({"type": args.family, "server": args.server_id, "tags": args.tags});
        let mut plan = ips.create(what, &place.project_id, fields).await?;
        if let Some(reverse) = &args.reverse {
            plan.steps.extend(ips.change("set its reverse name", "the IP", &bound("id"), json!({"reverse": reverse})));
        }
        if args.family != V6 {
            plan.says(Severity::Billed, "An IPv4 address is billed whether it is attached or not.");
        }
        Ok(plan)
    }

    fn review(found: &Found<Self>, base: &IpArgs, wanted: &IpArgs, plan: &mut Plan) -> Result<()> {
        if let Some(server) = found.item.server.as_ref().filter(|_| base.server_id != wanted.server_id) {
            plan.says(Severity::Shrink, format!("Server {} no longer answers at {}.", server.name, found.item.name()));
        }
        Ok(())
    }

    fn loss(&self) -> Result<(Severity, String)> {
        let taken = self.server.as_ref().map(|server| format!("taken from server {}, and ", server.name));
        Ok((Severity::Destroy, format!("{} is {}released for good.", self.name(), taken.unwrap_or_default())))
    }

    fn copy(args: &mut IpArgs) {
        (args.server_id, args.reverse) = (None, None);
    }
}
