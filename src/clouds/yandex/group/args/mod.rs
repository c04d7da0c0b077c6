//! Pulumi's `ComputeInstanceGroupArgs`.

mod policies;
mod rules;
mod template;

pub use policies::DeployPolicy;
use policies::{AllocationPolicy, Balancer, HealthCheck, ScalePolicy};
pub use template::{Disk, DiskParams, Resources, Template};

use crate::clouds::prelude::*;

const NAME: &str = "^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$";
const NAME_IN_WORDS: &str = "up to 63 lower-case letters, digits and dashes, from a letter to a letter or digit";

/// Like machines that Yandex Cloud makes from one template, and scales, heals and updates by its policies.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GroupArgs {
    /// The group's name, unique in its folder: lower-case letters, digits and dashes.
    #[serde(default)]
    #[schemars(pattern(NAME), transform = common)]
    #[schemars(transform = spelled(NAME_IN_WORDS))]
    pub name: String,
    /// The folder that holds it. Default: the account's.
    #[serde(default)]
    #[schemars(transform = pick("folders"), transform = fixed)]
    pub folder_id: String,
    /// The account that the group acts as when it makes and deletes machines. It needs the role compute.editor.
    #[schemars(length(min = 1), transform = pick("serviceAccounts"))]
    pub service_account_id: String,
    /// How many instances: a fixed number, or as many as the load needs.
    pub scale_policy: ScalePolicy,
    /// Where the instances run.
    pub allocation_policy: AllocationPolicy,
    /// What each instance is made from.
    pub instance_template: Template,
    /// How fast a change rolls through the instances.
    pub deploy_policy: DeployPolicy,
    /// A note on the group.
    #[serde(default)]
    #[schemars(length(max = 256))]
    pub description: String,
    /// The group's own labels. Its instances take the template's.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 64))]
    pub labels: BTreeMap<String, String>,
    /// Values that the template can use as `{name}`.
    #[serde(default)]
    pub variables: BTreeMap<String, String>,
    /// Probes that decide whether an instance is healthy. One that is not is healed.
    #[serde(default)]
    pub health_checks: Vec<HealthCheck>,
    /// Seconds that a new instance has to become healthy. Default: no limit.
    #[schemars(range(min = 1))]
    pub max_checking_health_duration: Option<u32>,
    /// Keeps a network load balancer's target group filled with the instances.
    pub load_balancer: Option<Balancer>,
    /// Keeps an application load balancer's target group filled with the instances.
    pub application_load_balancer: Option<Balancer>,
    /// Refuse to delete the group while this is on.
    #[serde(default)]
    pub deletion_protection: bool,
}

impl GroupArgs {
    /// Spells out what the API leaves to a default, and sorts the sets that lie within ordered lists.
    pub fn spell_out(&mut self) {
        self.instance_template.spell_out();
        self.health_checks.iter_mut().for_each(HealthCheck::spell_out);
    }

    /// Each with the name of its field.
    pub fn balancers(&self) -> [(&'static str, &Option<Balancer>); 2] {
        [("loadBalancer", &self.load_balancer), ("applicationLoadBalancer", &self.application_load_balancer)]
    }
}

/// For `#[serde(default = "...")]`.
fn number<const N: u32>() -> u32 {
    N
}
