//! `scaleway.placement-group`.

use super::Scaleway;
use super::endpoint::{Collection, Endpoint, Named, PLACEMENT_GROUPS};
use super::part::{EDITABLE, Found, Part, Parts, link_to_servers, unused_by};
use super::place::Place;
use crate::clouds::prelude::*;

pub const MOST_MEMBERS: usize = 20;

#[derive(Clone, Deserialize)]
pub struct PlacementGroup {
    id: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    policy_mode: String,
    #[serde(default)]
    policy_type: String,
    pub policy_respected: Option<bool>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    tags: Vec<String>,
    #[serde(skip)]
    pub servers: Vec<Named>,
}

/// Keeps up to 20 servers on different hypervisors, or close together.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlacementGroupArgs {
    /// Its name.
    #[schemars(length(min = 1))]
    name: String,
    /// max_availability spreads its servers out, and low_latency gathers them.
    #[serde(default = "spread")]
    #[schemars(extend("enum" = ["max_availability", "low_latency"]), transform = common)]
    policy_type: String,
    /// With enforced, a server does not start where it would break the policy.
    #[serde(default = "optional")]
    #[schemars(extend("enum" = ["optional", "enforced"]), transform = common)]
    policy_mode: String,
    /// Its tags.
    #[serde(default)]
    tags: Vec<String>,
    #[serde(flatten)]
    place: Place,
}

fn spread() -> String {
    "max_availability".into()
}

fn optional() -> String {
    "optional".into()
}

register!(Parts<PlacementGroup>);

impl Part for PlacementGroup {
    const INFO: KindInfo = KindInfo {
        name: "scaleway.placement-group",
        noun: "placement group",
        columns: &["policy", "mode", "zone", "labels"],
        audited: true,
        import: Some(Import {
            package: super::PULUMI_PACKAGE,
            class: "InstancePlacementGroup",
            token: "scaleway:index/instancePlacementGroup:InstancePlacementGroup",
            terraform: "scaleway_instance_placement_group",
        }),
        ..EDITABLE
    };
    const STORES: &'static [Collection] = &[PLACEMENT_GROUPS];

    type Args = PlacementGroupArgs;

    fn resource(&self, zone: &str) -> Resource {
        let unmet = (self.policy_respected == Some(false)).then(|| format!("its servers break {}", self.policy_type));
        let (status, health) = if unmet.is_some() { ("unmet", Health::Warning) } else { ("met", Health::Ok) };
        Resource::new(&self.id, &self.name, status, health)
            .cell("policy", &self.policy_type)
            .cell("mode", &self.policy_mode)
            .cell("zone", zone)
            .tags(&self.tags)
            .finding("unmet", unmet, None)
    }

    async fn complete(&mut self, home: &Endpoint) -> Result<()> {
        self.servers = home.get(&[&self.id, "servers"]).await?.at::<Items<_>>(&["servers"])?.read;
        Ok(())
    }

    fn outputs(Found { item, raw, .. }: &Found<Self>) -> Value {
        json!({"policyRespected": item.policy_respected, "organizationId": raw["organization"]})
    }

    fn links(&self) -> Vec<Link> {
        vec![link_to_servers(&self.servers)]
    }

    fn args(found: &Found<Self>) -> PlacementGroupArgs {
        let Self { name, policy_type, policy_mode, tags, .. } = found.item.clone();
        PlacementGroupArgs { name, policy_type, policy_mode, tags, place: found.place() }
    }

    fn fields(args: &PlacementGroupArgs) -> Value {
        json!({"name": args.name, "policy_type": args.policy_type, "policy_mode": args.policy_mode, "tags": args.tags})
    }

    async fn create(api: &Api<Scaleway>, args: &PlacementGroupArgs) -> Result<Plan> {
        let (place, what) = (args.place.settled(api)?, format!("placement group {}", args.name));
        PLACEMENT_GROUPS.at(api, &place.zone).create(&what, &place.project_id, Self::fields(args)).await
    }

    fn loss(&self) -> Result<(Severity, String)> {
        unused_by(&self.servers).map(|()| (Severity::Note, "No server is in this group.".into()))
    }

    fn copy(args: &mut PlacementGroupArgs) {
        args.name += "-copy";
    }
}
