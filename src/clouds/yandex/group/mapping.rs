//! Where each of Pulumi's fields is on the wire, and the bodies that follow from that.

use super::args::GroupArgs;
use super::codec::Codec::{self, *};
use crate::clouds::prelude::*;

const GROUP: Codec = Object(&[
    ("folderId", "folderId", Same),
    ("name", "name", Same),
    ("description", "description", Same),
    ("labels", "labels", Same),
    ("serviceAccountId", "serviceAccountId", Text),
    ("deletionProtection", "deletionProtection", Same),
    ("variables", "variables", Pairs),
    ("instanceTemplate", "instanceTemplate", TEMPLATE),
    ("scalePolicy.fixedScale", "scalePolicy.fixedScale", Object(&[("size", "size", Int)])),
    ("scalePolicy.autoScale", "scalePolicy.autoScale", AUTO_SCALE),
    ("scalePolicy.testAutoScale", "scalePolicy.testAutoScale", AUTO_SCALE),
    ("deployPolicy", "deployPolicy", DEPLOY_POLICY),
    ("allocationPolicy.zones", "allocationPolicy.zones", Set(&Object(&[("", "zoneId", Text)]))),
    ("healthChecks", "healthChecksSpec.healthCheckSpecs", Set(&HEALTH_CHECK)),
    ("maxCheckingHealthDuration", "healthChecksSpec.maxCheckingHealthDuration", Seconds),
    ("loadBalancer", "loadBalancerSpec", BALANCER),
    ("applicationLoadBalancer", "applicationLoadBalancerSpec", BALANCER),
]);

const TEMPLATE: Codec = Object(&[
    ("name", "name", Same),
    ("hostname", "hostname", Same),
    ("description", "description", Same),
    ("labels", "labels", Same),
    ("metadata", "metadata", Same),
    ("serviceAccountId", "serviceAccountId", Same),
    ("platformId", "platformId", Same),
    ("resources.memory", "resourcesSpec.memory", Gigabytes),
    ("resources.cores", "resourcesSpec.cores", Int),
    ("resources.coreFraction", "resourcesSpec.coreFraction", Int),
    ("resources.gpus", "resourcesSpec.gpus", Int),
    ("bootDisk", "bootDiskSpec", DISK),
    ("secondaryDisks", "secondaryDiskSpecs", List(&DISK)),
    ("networkInterfaces", "networkInterfaceSpecs", List(&INTERFACE)),
    ("networkSettings", "networkSettings", Single(&Object(&[("type", "type", Same)]))),
    ("schedulingPolicy.preemptible", "schedulingPolicy.preemptible", Same),
    ("placementPolicy.placementGroupId", "placementPolicy.placementGroupId", Same),
]);

const DISK: Codec = Object(&[
    ("mode", "mode", Same),
    ("deviceName", "deviceName", Same),
    ("diskId", "diskId", Same),
    ("initializeParams", "diskSpec", NEW_DISK),
]);

const NEW_DISK: Codec = Object(&[
    ("type", "typeId", Same),
    ("size", "size", Gigabytes),
    ("imageId", "imageId", Same),
    ("snapshotId", "snapshotId", Same),
    ("description", "description", Same),
]);

/// Each flag comes after the fields of its message, as taking out the last of those takes out the message.
const INTERFACE: Codec = Object(&[
    ("networkId", "networkId", Same),
    ("subnetIds", "subnetIds", Same),
    ("securityGroupIds", "securityGroupIds", Same),
    ("natIpAddress", "primaryV4AddressSpec.oneToOneNatSpec.address", Same),
    ("natDnsRecords", "primaryV4AddressSpec.oneToOneNatSpec.dnsRecordSpecs", DNS_RECORDS),
    ("nat", "primaryV4AddressSpec.oneToOneNatSpec", Presence(&[("ipVersion", "IPV4")])),
    ("ipAddress", "primaryV4AddressSpec.address", Same),
    ("dnsRecords", "primaryV4AddressSpec.dnsRecordSpecs", DNS_RECORDS),
    ("ipv4", "primaryV4AddressSpec", Presence(&[])),
    ("ipv6Address", "primaryV6AddressSpec.address", Same),
    ("ipv6DnsRecords", "primaryV6AddressSpec.dnsRecordSpecs", DNS_RECORDS),
    ("ipv6", "primaryV6AddressSpec", Presence(&[])),
]);

const DNS_RECORDS: Codec = List(&Object(&[
    ("fqdn", "fqdn", Text),
    ("dnsZoneId", "dnsZoneId", Same),
    ("ttl", "ttl", Int),
    ("ptr", "ptr", Same),
]));

const AUTO_SCALE: Codec = Object(&[
    ("initialSize", "initialSize", Int),
    ("minZoneSize", "minZoneSize", Int),
    ("maxSize", "maxSize", Int),
    ("measurementDuration", "measurementDuration", Seconds),
    ("warmupDuration", "warmupDuration", Seconds),
    ("stabilizationDuration", "stabilizationDuration", Seconds),
    ("cpuUtilizationTarget", "cpuUtilizationRule.utilizationTarget", Same),
    ("customRules", "customRules", Set(&CUSTOM_RULE)),
]);

const CUSTOM_RULE: Codec = Object(&[
    ("ruleType", "ruleType", Text),
    ("metricType", "metricType", Text),
    ("metricName", "metricName", Text),
    ("target", "target", Same),
    ("labels", "labels", Same),
    ("folderId", "folderId", Same),
    ("service", "service", Same),
]);

const DEPLOY_POLICY: Codec = Object(&[
    ("maxUnavailable", "maxUnavailable", Int),
    ("maxExpansion", "maxExpansion", Int),
    ("maxCreating", "maxCreating", Int),
    ("maxDeleting", "maxDeleting", Int),
    ("startupDuration", "startupDuration", Seconds),
    ("strategy", "strategy", Lowercase),
]);

const HEALTH_CHECK: Codec = Object(&[
    ("interval", "interval", Seconds),
    ("timeout", "timeout", Seconds),
    ("healthyThreshold", "healthyThreshold", Int),
    ("unhealthyThreshold", "unhealthyThreshold", Int),
    ("tcpOptions", "tcpOptions", Object(&[("port", "port", Int)])),
    ("httpOptions", "httpOptions", Single(&Object(&[("port", "port", Int), ("path", "path", Text)]))),
]);

const BALANCER: Codec = Object(&[
    ("", "targetGroupSpec", TARGET_GROUP),
    ("maxOpeningTrafficDuration", "maxOpeningTrafficDuration", Seconds),
]);

const TARGET_GROUP: Codec = Object(&[
    ("targetGroupName", "name", Same),
    ("targetGroupDescription", "description", Same),
    ("targetGroupLabels", "labels", Same),
]);

/// The API requires these of an update too, masked or not.
const ALWAYS_SENT: [&str; 5] =
    ["instanceTemplate", "scalePolicy", "deployPolicy", "allocationPolicy", "serviceAccountId"];

pub fn read(group: &Value) -> Result<GroupArgs> {
    // serde's own message may quote a value of the metadata.
    let mut args: GroupArgs = serde_path_to_error::deserialize(GROUP.read(group))
        .map_err(|error| Fault::new(Cause::Garbled, format!("the group cannot be read, at {}", error.path())))?;
    args.spell_out();
    Ok(args)
}

pub fn create_body(args: &GroupArgs) -> Value {
    GROUP.write(&Value::Null, &json!(args), &Value::Null)
}

/// For a `group` that was read with `view=FULL`, and reads as `base`. `None` if nothing on the wire would change.
pub fn update_body(group: &Value, base: &GroupArgs, wanted: &GroupArgs) -> Option<Value> {
    let edited = GROUP.write(&json!(base), &json!(wanted), group);
    let changed = differing(group, &edited);
    // The template alone is known to take paths within it.
    let paths = changed.iter().flat_map(|key| match *key {
        "instanceTemplate" => {
            differing(&group[key], &edited[key]).iter().map(|inner| format!("{key}.{inner}")).collect()
        }
        _ => vec![key.to_string()],
    });
    let mask = ("updateMask", &json!(Vec::from_iter(paths).join(",")));
    let fields = changed.iter().chain(&ALWAYS_SENT).filter_map(|key| Some((*key, edited.get(key)?)));
    (!changed.is_empty()).then(|| [mask].into_iter().chain(fields).map(|(key, value)| (key, value.clone())).collect())
}

fn differing<'a>(old: &'a Value, new: &'a Value) -> std::collections::BTreeSet<&'a str> {
    let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
    keys.map(String::as_str).filter(|key| old[key] != new[key]).collect()
}
