//! Pulumi's `KubernetesNodePoolsArgs`.

use crate::clouds::prelude::*;

/// Terraform finds a cluster's default pool by it.
pub const TERRAFORM_TAG: &str = "tf-vke-default";

/// A pool of like worker nodes in a Vultr Kubernetes Engine cluster.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodePoolArgs {
    /// The cluster that the pool belongs to.
    #[schemars(transform = pick("vultr.cluster"), transform = fixed)]
    pub cluster_id: String,
    /// The pool's name, unique in its cluster, and the prefix of its nodes' names. Changing it makes a copy of the pool.
    #[schemars(length(min = 1))]
    pub label: String,
    /// The size of each node, with 2 GB of memory or more. Changing it makes a copy of the pool under a new label.
    #[schemars(length(min = 1), transform = pick("plans"))]
    pub plan: String,
    /// How many nodes. With the autoscaler on, it changes by itself from there.
    #[schemars(range(min = 1))]
    pub node_quantity: u32,
    /// Let the autoscaler set the size, between minNodes and maxNodes.
    #[serde(default)]
    #[schemars(transform = common)]
    pub auto_scaler: bool,
    /// The fewest nodes that the autoscaler leaves.
    #[serde(default = "one")]
    #[schemars(range(min = 1), transform = common)]
    pub min_nodes: u32,
    /// The most nodes that the autoscaler makes.
    #[serde(default = "one")]
    #[schemars(range(min = 1), transform = common)]
    pub max_nodes: u32,
    /// One tag for the pool.
    #[serde(default)]
    pub tag: String,
    /// Kubernetes labels for its nodes.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// Kubernetes taints for its nodes.
    #[serde(default)]
    pub taints: Vec<Taint>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Taint {
    /// The name that tolerations match.
    #[schemars(length(min = 1))]
    pub key: String,
    /// The value that tolerations match.
    #[serde(default)]
    pub value: String,
    /// What happens to pods that do not tolerate it.
    #[schemars(extend("enum" = ["NoSchedule", "PreferNoSchedule", "NoExecute"]))]
    pub effect: String,
}

fn one() -> u32 {
    1
}

impl NodePoolArgs {
    /// Takes out what a second pool cannot be created with.
    pub fn fit_for_a_copy(&mut self) {
        if !self.auto_scaler {
            (self.min_nodes, self.max_nodes) = (1, 1);
        }
        if self.tag == TERRAFORM_TAG {
            self.tag.clear();
        }
    }

    pub fn check(&self, rules: &mut Rules) {
        let Self { node_quantity, min_nodes, max_nodes, .. } = *self;
        if self.auto_scaler {
            rules.require(
                min_nodes <= max_nodes,
                &["maxNodes", "minNodes", "autoScaler"],
                format!("must be at least minNodes, {min_nodes}"),
            );
            rules.require(
                min_nodes > max_nodes || (min_nodes..=max_nodes).contains(&node_quantity),
                &["nodeQuantity", "minNodes", "maxNodes", "autoScaler"],
                format!("must be within minNodes and maxNodes, {min_nodes} to {max_nodes}, while autoScaler is on"),
            );
        }
        for (index, taint) in self.taints.iter().enumerate() {
            let repeated =
                self.taints[..index].iter().any(|other| (&other.key, &other.effect) == (&taint.key, &taint.effect));
            rules.require(!repeated, &["taints"], format!("{} has the effect {} twice", taint.key, taint.effect));
        }
    }
}
