//! Pulumi's `ServerGroupArgs`.

use crate::clouds::prelude::*;

/// A group of servers, which can be kept on separate hosts.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GroupArgs {
    /// The group's name.
    #[schemars(length(min = 1, max = 255))]
    pub title: String,
    /// Whether members start on separate hosts: `strict` fails a start that cannot, `yes` tries, `no` only groups them.
    #[serde(default = "no_policy")]
    #[schemars(extend("enum" = ["strict", "yes", "no"]), transform = common)]
    pub anti_affinity_policy: String,
    /// Its servers. A server can be in one group only.
    #[serde(default)]
    #[schemars(transform = pick("servers"), transform = common)]
    pub members: Vec<String>,
    /// Labels, with keys of 2 to 32 characters.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// Turn off when the members are managed elsewhere: they are then never sent.
    #[serde(default = "tracked")]
    #[schemars(transform = client_side)]
    pub track_members: bool,
}

fn no_policy() -> String {
    "no".into()
}

fn tracked() -> bool {
    true
}
