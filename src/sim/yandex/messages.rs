//! The request messages, with the rules that their protobuf definitions carry.

use std::sync::LazyLock;

use regex::Regex;

use super::schema::Kind::{Bool, Double, Enum, Int, IntAmong, Seconds};
use super::schema::{Field, Kind};

const UNLIMITED: usize = usize::MAX;
const LONGEST_DURATION: f64 = 315_576_000_000.0;
const TEXT: Kind = text(UNLIMITED);
const MODE: Kind = Enum(&["MODE_UNSPECIFIED", "READ_ONLY", "READ_WRITE"]);
const NAME: &str = "|[a-z]([-a-z0-9]{0,61}[a-z0-9])?";
const DEVICE: &str = "|[a-z][-_0-9a-z]*";
const REFERENCE: &str = "[-a-zA-Z0-9._{}]*";
const LABEL_KEY: &str = "[a-z][-_./@0-9a-z]*";

pub static EMPTY: Kind = Kind::Message(Vec::new());

pub static CREATE_GROUP: LazyLock<Kind> =
    LazyLock::new(|| message(group().into_iter().chain([required("folderId", TEXT)])));

pub static UPDATE_GROUP: LazyLock<Kind> = LazyLock::new(|| message(group()));

pub static ROLL_INSTANCES: LazyLock<Kind> = LazyLock::new(|| message([optional("managedInstanceIds", ids())]));

pub static STOP_INSTANCES: LazyLock<Kind> = LazyLock::new(|| message([required("managedInstanceIds", ids())]));

pub static DELETE_INSTANCES: LazyLock<Kind> =
    LazyLock::new(|| message([required("managedInstanceIds", ids()), optional("createAnother", Bool)]));

/// Only the fields that can change on a running machine.
pub static UPDATE_INSTANCE: LazyLock<Kind> = LazyLock::new(|| message(naming("|[a-z]([-_a-z0-9]{0,61}[a-z0-9])?")));

pub static CREATE_TOKEN: LazyLock<Kind> = LazyLock::new(|| {
    message([required("jwt", text(8000)), required("yandexPassportOauthToken", text(4000))].map(oneof))
});

fn group() -> Vec<Field> {
    let zone =
        message([required("zoneId", TEXT), optional("instanceTagsPool", list(UNLIMITED, matching(50, ".{3,}")))]);
    let variable = message([required("key", matching(128, "[a-zA-Z0-9._-]*")), optional("value", text(128))]);
    let healing = Enum(&["AUTO_HEALING_ACTION_UNSPECIFIED", "RESTART", "RECREATE", "NONE"]);
    let balancer = message([
        required("targetGroupSpec", message(naming(NAME))),
        optional("maxOpeningTrafficDuration", Seconds(1.0..=LONGEST_DURATION)),
        optional("ignoreHealthChecks", Bool),
    ]);
    let settings = [
        required("instanceTemplate", template()),
        required("scalePolicy", scale_policy()),
        required("deployPolicy", deploy_policy()),
        required("allocationPolicy", message([required("zones", list(UNLIMITED, zone))])),
        required("serviceAccountId", TEXT),
        optional("loadBalancerSpec", balancer.clone()),
        optional("applicationLoadBalancerSpec", balancer),
        optional("healthChecksSpec", health_checks()),
        optional("variables", list(UNLIMITED, variable)),
        optional("deletionProtection", Bool),
        optional("autoHealingPolicy", message([optional("autoHealingAction", healing)])),
    ];
    naming(NAME).into_iter().chain(settings).collect()
}

fn naming(name: &str) -> [Field; 3] {
    [
        optional("name", matching(63, name)),
        optional("description", text(256)),
        optional("labels", map(64, matching(63, LABEL_KEY), matching(63, "[-_./@0-9a-z]*"))),
    ]
}

fn template() -> Kind {
    let resources = message([
        required("memory", Int(0..=824_633_720_832)),
        required("cores", IntAmong((2..=36).step_by(2).chain((40..=80).step_by(4)).collect())),
        optional("coreFraction", IntAmong(vec![0, 5, 20, 50, 100])),
        optional("gpus", IntAmong(vec![0, 1, 2, 4])),
    ]);
    let acceleration = Enum(&["TYPE_UNSPECIFIED", "STANDARD", "SOFTWARE_ACCELERATED", "HARDWARE_ACCELERATED"]);
    let affinity = message([
        required("key", TEXT),
        optional("op", Enum(&["OPERATOR_UNSPECIFIED", "IN", "NOT_IN"])),
        optional("values", list(UNLIMITED, TEXT)),
    ]);
    let placement = [optional("placementGroupId", TEXT), optional("hostAffinityRules", list(UNLIMITED, affinity))];
    let filesystem = message([
        optional("mode", MODE),
        optional("deviceName", matching(20, DEVICE)),
        optional("filesystemId", matching(128, REFERENCE)),
    ]);
    let metadata_options = [
        "gceHttpEndpoint",
        "gceHttpToken",
        "awsV1HttpEndpoint",
        "awsV1HttpToken",
        "awsV2HttpEndpoint",
        "awsV2HttpToken",
    ]
    .map(|name| optional(name, Enum(&["METADATA_OPTION_UNSPECIFIED", "ENABLED", "DISABLED"])));
    message([
        optional("name", text(128)),
        optional("hostname", text(128)),
        optional("description", text(256)),
        optional("labels", map(64, matching(63, LABEL_KEY), text(128))),
        optional("metadata", map(128, matching(63, "[a-z][-_0-9a-z]*"), text(262_144))),
        required("platformId", TEXT),
        required("resourcesSpec", resources),
        required("bootDiskSpec", disk()),
        optional("secondaryDiskSpecs", list(3, disk())),
        required("networkInterfaceSpecs", list(UNLIMITED, interface())),
        optional("schedulingPolicy", message([optional("preemptible", Bool)])),
        optional("serviceAccountId", TEXT),
        optional("networkSettings", message([required("type", acceleration)])),
        optional("placementPolicy", message(placement)),
        optional("filesystemSpecs", list(UNLIMITED, filesystem)),
        optional("metadataOptions", message(metadata_options)),
        optional("reservedInstancePoolId", TEXT),
    ])
}

fn disk() -> Kind {
    let new_disk = message([
        optional("description", text(256)),
        required("typeId", TEXT),
        required("size", Int(4_194_304..=28_587_302_322_176)),
        oneof(optional("imageId", text(50))),
        oneof(optional("snapshotId", text(50))),
        optional("preserveAfterInstanceDelete", Bool),
    ]);
    message([
        required("mode", MODE),
        optional("deviceName", matching(20, DEVICE)),
        optional("name", text(128)),
        optional("diskId", matching(128, REFERENCE)),
        optional("diskSpec", new_disk),
    ])
}

fn interface() -> Kind {
    let record =
        [required("fqdn", TEXT), optional("dnsZoneId", TEXT), optional("ttl", Int(0..=86_400)), optional("ptr", Bool)];
    let records = optional("dnsRecordSpecs", list(UNLIMITED, message(record)));
    let nat = message([
        optional("ipVersion", Enum(&["IP_VERSION_UNSPECIFIED", "IPV4", "IPV6"])),
        optional("address", matching(UNLIMITED, REFERENCE)),
        records.clone(),
    ]);
    let address = message([
        optional("oneToOneNatSpec", nat),
        optional("address", matching(UNLIMITED, "[-a-zA-Z0-9._{}:]*")),
        records,
    ]);
    message([
        optional("networkId", TEXT),
        optional("subnetIds", ids()),
        optional("primaryV4AddressSpec", address.clone()),
        optional("primaryV6AddressSpec", address),
        optional("securityGroupIds", list(5, TEXT)),
    ])
}

fn scale_policy() -> Kind {
    let metric = matching(199, r"[a-zA-Z0-9./@_][ 0-9a-zA-Z./@_,:;()\[\]<>-]*");
    let rule = message([
        required("ruleType", Enum(&["RULE_TYPE_UNSPECIFIED", "UTILIZATION", "WORKLOAD"])),
        required("metricType", Enum(&["METRIC_TYPE_UNSPECIFIED", "GAUGE", "COUNTER"])),
        required("metricName", metric.clone()),
        required("target", Double(0.0..=f64::INFINITY)),
        optional("labels", map(UNLIMITED, matching(32, "[a-zA-Z][0-9a-zA-Z_]*"), metric)),
        optional("folderId", text(50)),
        optional("service", text(200)),
    ]);
    let automatic = message([
        required("initialSize", Int(1..=100)),
        optional("minZoneSize", Int(0..=100)),
        optional("maxSize", Int(0..=100)),
        optional("measurementDuration", Seconds(60.0..=600.0)),
        optional("warmupDuration", Seconds(0.0..=600.0)),
        optional("stabilizationDuration", Seconds(60.0..=1800.0)),
        optional("cpuUtilizationRule", message([optional("utilizationTarget", Double(10.0..=100.0))])),
        optional("customRules", list(3, rule)),
        optional("autoScaleType", Enum(&["AUTO_SCALE_TYPE_UNSPECIFIED", "ZONAL", "REGIONAL"])),
    ]);
    message([
        oneof(required("fixedScale", message([optional("size", Int(1..=100))]))),
        oneof(required("autoScale", automatic.clone())),
        optional("testAutoScale", automatic),
    ])
}

fn deploy_policy() -> Kind {
    let limits = ["maxUnavailable", "maxExpansion", "maxCreating", "maxDeleting"];
    message(limits.map(|name| optional(name, Int(0..=100))).into_iter().chain([
        optional("startupDuration", Seconds(0.0..=3600.0)),
        optional("strategy", Enum(&["STRATEGY_UNSPECIFIED", "PROACTIVE", "OPPORTUNISTIC"])),
        optional("minimalAction", Enum(&["MINIMAL_ACTION_UNSPECIFIED", "LIVE_UPDATE", "RESTART", "RECREATE"])),
    ]))
}

fn health_checks() -> Kind {
    let threshold = IntAmong([0].into_iter().chain(2..=10).collect());
    let port = optional("port", Int(1..=65_535));
    let check = message([
        optional("interval", Seconds(1.0..=300.0)),
        optional("timeout", Seconds(1.0..=60.0)),
        optional("healthyThreshold", threshold.clone()),
        optional("unhealthyThreshold", threshold),
        oneof(required("tcpOptions", message([port.clone()]))),
        oneof(required("httpOptions", message([port, optional("path", TEXT)]))),
    ]);
    message([
        required("healthCheckSpecs", list(UNLIMITED, check)),
        optional("maxCheckingHealthDuration", Seconds(1.0..=LONGEST_DURATION)),
    ])
}

fn message(fields: impl IntoIterator<Item = Field>) -> Kind {
    Kind::Message(fields.into_iter().collect())
}

fn optional(name: &'static str, kind: Kind) -> Field {
    Field { name, kind, required: false, exclusive: false }
}

fn required(name: &'static str, kind: Kind) -> Field {
    Field { required: true, ..optional(name, kind) }
}

fn oneof(field: Field) -> Field {
    Field { exclusive: true, ..field }
}

const fn text(longest: usize) -> Kind {
    Kind::Text { longest, pattern: None }
}

fn matching(longest: usize, pattern: &str) -> Kind {
    Kind::Text { longest, pattern: Some(Regex::new(&format!("^({pattern})$")).expect("a valid pattern")) }
}

fn ids() -> Kind {
    list(UNLIMITED, text(50))
}

fn list(most: usize, item: Kind) -> Kind {
    Kind::List { item: item.into(), most }
}

fn map(most: usize, key: Kind, value: Kind) -> Kind {
    Kind::Map { key: key.into(), value: value.into(), most }
}
