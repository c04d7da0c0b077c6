//! The rules for a group that span fields, or need to know what exists.

use serde_json::Value;

use super::catalog::{Catalog, GIB};
use super::policy::Policy;
use super::proto::Read;
use super::status::{Answer, Code, Status, require};

pub fn check(spec: &Value, catalog: &Catalog) -> Answer<()> {
    let policy = Policy::of(spec);
    let manager = lookup(catalog, "serviceAccounts", &spec["serviceAccountId"], "serviceAccountId")?;
    let at_home = manager.is_none_or(|manager| manager["folderId"] == spec["folderId"]);
    require(at_home, "serviceAccountId", "must be in the group's folder")?;

    for (index, zone) in policy.zones.iter().enumerate() {
        let up = catalog.find("zones", zone).is_some_and(|zone| zone["status"] == "UP");
        require(up, "allocationPolicy.zones", format!("zone {zone} is not available"))?;
        require(!policy.zones[..index].contains(zone), "allocationPolicy.zones", format!("zone {zone} is repeated"))?;
    }
    let can_roll = policy.max_unavailable + policy.max_expansion > 0;
    require(can_roll, "deployPolicy", "max_unavailable and max_expansion cannot both be 0")?;
    let fits = policy.sizes.start().max(&policy.initial_size) <= policy.sizes.end();
    require(fits, "scalePolicy.autoScale.maxSize", "is below initial_size, or min_zone_size in every zone")?;

    for check in spec["healthChecksSpec"]["healthCheckSpecs"].list() {
        let spaced = check["interval"].seconds().unwrap_or(2.0) >= check["timeout"].seconds().unwrap_or(1.0) + 1.0;
        require(spaced, "healthChecksSpec.healthCheckSpecs", "interval must exceed timeout by at least 1s")?;
    }
    check_template(&spec["instanceTemplate"], &policy.zones, catalog)
}

fn check_template(template: &Value, zones: &[String], catalog: &Catalog) -> Answer<()> {
    for field in ["name", "hostname"] {
        let has = |placeholder: &str| template[field].text().contains(&format!("{{instance.{placeholder}}}"));
        let unique = has("index") || has("short_id") || (has("zone_id") && has("index_in_zone"));
        let path = format!("instanceTemplate.{field}");
        require(unique || template[field].is_null(), &path, "needs a placeholder that differs between instances")?;
    }
    check_platform(template["platformId"].text(), template["resourcesSpec"]["coreFraction"].text())?;
    lookup(catalog, "serviceAccounts", &template["serviceAccountId"], "instanceTemplate.serviceAccountId")?;

    check_disk(&template["bootDiskSpec"], "instanceTemplate.bootDiskSpec", catalog)?;
    for disk in template["secondaryDiskSpecs"].list() {
        check_disk(disk, "instanceTemplate.secondaryDiskSpecs", catalog)?;
    }
    let mut interfaces = template["networkInterfaceSpecs"].list().iter();
    interfaces.try_for_each(|interface| check_interface(interface, zones, catalog))
}

fn check_platform(platform: &str, fraction: &str) -> Answer<()> {
    let allowed: &[&str] = match platform {
        "standard-v1" => &["5", "20", "100"],
        "standard-v2" => &["5", "20", "50", "100"],
        "standard-v3" | "standard-v4a" => &["20", "50", "100"],
        "highfreq-v3" | "highfreq-v4a" | "amd-v1" => &["100"],
        _ if platform.contains("gpu") || platform.contains("-t4") => &["100"],
        _ => return Err(Status::invalid("instanceTemplate.platformId", format!("platform {platform:?} not found"))),
    };
    if fraction.is_empty() || allowed.contains(&fraction) {
        return Ok(());
    }
    Err(Code::InvalidArgument.because(format!(
        "the specified core fraction is not available on platform {platform:?}; allowed core fractions: {}",
        allowed.join(", ")
    )))
}

fn check_disk(disk: &Value, path: &str, catalog: &Catalog) -> Answer<()> {
    let new = &disk["diskSpec"];
    require(!(new.is_null() && disk["diskId"].is_null()), path, "set disk_spec or disk_id")?;
    lookup(catalog, "diskTypes", &new["typeId"], path)?;
    let size = new["size"].number();
    let stepped = matches!(new["typeId"].text(), "network-ssd-nonreplicated" | "network-ssd-io-m3");
    require(!stepped || size.is_multiple_of(93 * GIB), path, "size must be a multiple of 93 GB for this type")?;
    let smallest = lookup(catalog, "images", &new["imageId"], path)?.map_or(0, |image| image["minDiskSize"].number());
    require(size >= smallest, path, format!("size must be at least the image's {smallest} bytes"))
}

fn check_interface(interface: &Value, zones: &[String], catalog: &Catalog) -> Answer<()> {
    let path = "instanceTemplate.networkInterfaceSpecs";
    lookup(catalog, "networks", &interface["networkId"], path)?;
    for (list, field) in [("subnets", "subnetIds"), ("securityGroups", "securityGroupIds")] {
        for id in interface[field].list() {
            lookup(catalog, list, id, path)?;
        }
    }
    let variable = interface["subnetIds"].list().iter().any(is_variable);
    zones.iter().try_for_each(|zone| {
        require(variable || catalog.subnet(interface, zone).is_some(), path, format!("no subnet in zone {zone}"))
    })
}

/// What an id names. An absent id names nothing, and so does one that a variable fills in later.
fn lookup<'a>(catalog: &'a Catalog, list: &str, id: &Value, path: &str) -> Answer<Option<&'a Value>> {
    let found = catalog.find(list, id.text());
    require(found.is_some() || id.is_null() || is_variable(id), path, format!("{id} not found among {list}"))?;
    Ok(found)
}

fn is_variable(id: &Value) -> bool {
    id.text().contains('{')
}
