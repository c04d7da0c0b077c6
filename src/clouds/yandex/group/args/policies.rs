//! How a group scales, spreads, rolls, checks its instances, and joins balancers.

use super::{NAME, NAME_IN_WORDS, number};
use crate::clouds::prelude::*;
use crate::clouds::yandex::maps::{METRIC, METRIC_IN_WORDS};

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScalePolicy {
    /// A size that changes only when you change it. Give this or autoScale.
    #[schemars(transform = common)]
    pub fixed_scale: Option<FixedScale>,
    /// A size that follows the load. Give this or fixedScale.
    pub auto_scale: Option<AutoScale>,
    /// Beside fixedScale: works out the size that an autoscaler would choose, and only reports it.
    pub test_auto_scale: Option<AutoScale>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct FixedScale {
    /// How many instances. To run none, stop the group.
    #[schemars(range(min = 1, max = 100))]
    pub size: u32,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AutoScale {
    /// The size to begin from. To resize a group that is running, move minZoneSize or maxSize.
    #[schemars(range(min = 1, max = 100))]
    pub initial_size: u32,
    /// The fewest instances in each zone.
    #[serde(default)]
    #[schemars(range(max = 100), transform = common)]
    pub min_zone_size: u32,
    /// The most instances in all zones together. 0 means 100.
    #[serde(default)]
    #[schemars(range(max = 100), transform = common)]
    pub max_size: u32,
    /// The average CPU load to keep to, in percent.
    #[schemars(range(min = 10, max = 100), transform = common)]
    pub cpu_utilization_target: Option<f64>,
    /// Seconds over which the load is averaged.
    #[serde(default = "number::<60>")]
    #[schemars(range(min = 60, max = 600))]
    pub measurement_duration: u32,
    /// Seconds for which a new instance's load is ignored.
    #[serde(default)]
    #[schemars(range(max = 600))]
    pub warmup_duration: u32,
    /// Seconds after growing in which the group does not shrink.
    #[schemars(range(min = 60, max = 1800))]
    pub stabilization_duration: Option<u32>,
    /// Metrics of Yandex Monitoring to scale by.
    #[serde(default)]
    #[schemars(length(max = 3))]
    pub custom_rules: Vec<CustomRule>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CustomRule {
    /// UTILIZATION is a figure for each instance; WORKLOAD is a total that the instances share.
    #[schemars(extend("enum" = ["UTILIZATION", "WORKLOAD"]))]
    rule_type: String,
    /// GAUGE is a level; COUNTER only grows, and its rate is used.
    #[schemars(extend("enum" = ["GAUGE", "COUNTER"]))]
    metric_type: String,
    /// The metric's name.
    #[schemars(pattern(METRIC))]
    #[schemars(transform = spelled(METRIC_IN_WORDS))]
    metric_name: String,
    /// The value to keep to for each instance. Above 0.
    pub(super) target: f64,
    /// Labels that pick out the metric's series.
    #[serde(default)]
    pub(super) labels: BTreeMap<String, String>,
    /// The folder that holds the metric. Default: the group's.
    #[serde(default)]
    #[schemars(length(max = 50), transform = pick("folders"))]
    folder_id: String,
    /// The service that reports the metric.
    #[serde(default)]
    #[schemars(length(max = 200))]
    service: String,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AllocationPolicy {
    /// The zones to spread the instances over. Each needs a subnet in the template.
    #[schemars(length(min = 1), transform = pick("zones"))]
    pub zones: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeployPolicy {
    /// How many instances a change may have down at once.
    #[schemars(range(max = 100))]
    pub max_unavailable: u32,
    /// How many instances a change may add for a while, above the size. This and maxUnavailable cannot both be 0.
    #[schemars(range(max = 100))]
    pub max_expansion: u32,
    /// How many instances may be starting at once. 0 means no limit.
    #[serde(default)]
    #[schemars(range(max = 100))]
    max_creating: u32,
    /// How many instances may be stopping at once. 0 means no limit.
    #[serde(default)]
    #[schemars(range(max = 100))]
    max_deleting: u32,
    /// Seconds that an instance gets to start before it counts as running.
    #[serde(default)]
    #[schemars(range(max = 3600))]
    startup_duration: u32,
    /// Whether a change stops instances itself (proactive), or waits until they stop or fail (opportunistic).
    #[serde(default = "proactive")]
    #[schemars(extend("enum" = ["proactive", "opportunistic"]))]
    strategy: String,
}

fn proactive() -> String {
    "proactive".into()
}

impl DeployPolicy {
    pub fn is_opportunistic(&self) -> bool {
        self.strategy == "opportunistic"
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HealthCheck {
    /// Probe by HTTP: a list of one. Give this or tcpOptions.
    #[serde(default)]
    #[schemars(length(max = 1), transform = ordered, transform = common)]
    pub(super) http_options: Vec<HttpOptions>,
    /// Probe by opening a connection. Give this or httpOptions.
    #[schemars(transform = common)]
    pub(super) tcp_options: Option<TcpOptions>,
    /// Seconds between probes. Longer than timeout.
    #[serde(default = "number::<2>")]
    #[schemars(range(min = 1, max = 300))]
    pub(super) interval: u32,
    /// Seconds that a probe waits for its answer.
    #[serde(default = "number::<1>")]
    #[schemars(range(min = 1, max = 60))]
    pub(super) timeout: u32,
    /// Good probes in a row that make an instance healthy: 2 to 10.
    #[serde(default = "number::<2>")]
    #[schemars(range(max = 10))]
    pub(super) healthy_threshold: u32,
    /// Failed probes in a row that make an instance unhealthy: 2 to 10.
    #[serde(default = "number::<2>")]
    #[schemars(range(max = 10))]
    pub(super) unhealthy_threshold: u32,
}

impl HealthCheck {
    pub(super) fn spell_out(&mut self) {
        let thresholds = [&mut self.healthy_threshold, &mut self.unhealthy_threshold];
        thresholds.into_iter().filter(|threshold| **threshold == 0).for_each(|threshold| *threshold = 2);
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct HttpOptions {
    /// The port that the instance serves HTTP on.
    #[schemars(range(min = 1, max = 65535))]
    port: u32,
    /// The path to ask for, such as /healthz.
    path: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct TcpOptions {
    /// The port to connect to.
    #[schemars(range(min = 1, max = 65535))]
    port: u32,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Balancer {
    /// The name of the target group, which the instance group makes and owns.
    #[serde(default)]
    #[schemars(pattern(NAME), transform = common)]
    #[schemars(transform = spelled(NAME_IN_WORDS))]
    pub target_group_name: String,
    /// A note on the target group.
    #[serde(default)]
    #[schemars(length(max = 256))]
    target_group_description: String,
    /// The target group's labels.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 64))]
    pub(super) target_group_labels: BTreeMap<String, String>,
    /// Seconds that a new instance has to pass the balancer's checks. Default: no limit.
    #[schemars(range(min = 1))]
    max_opening_traffic_duration: Option<u32>,
}
