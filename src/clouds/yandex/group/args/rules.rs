//! The rules that a field's own limits cannot state.

use super::policies::{AutoScale, HealthCheck};
use super::template::{NetworkInterface, READ_WRITE};
use super::{Disk, GroupArgs, Resources, Template};
use crate::clouds::prelude::*;
use crate::clouds::yandex::group::state::bounds;
use crate::clouds::yandex::maps;

/// These come in steps of 93 GB.
const STEPPED_DISKS: [&str; 2] = ["network-ssd-nonreplicated", "network-ssd-io-m3"];
const DISK_STEP: f64 = 93.0;

/// The rules of the object at one path. The names of its fields are relative to it.
struct Within<'a>(&'a mut Rules, String);

impl Within<'_> {
    fn path(&self, field: &str) -> String {
        if self.1.is_empty() { field.into() } else { format!("{}.{field}", self.1) }
    }

    fn at(&mut self, field: &str) -> Within<'_> {
        let path = self.path(field);
        Within(self.0, path)
    }

    fn require(&mut self, holds: bool, fields: &[&str], message: impl ToString) {
        let paths: Vec<_> = fields.iter().map(|field| self.path(field)).collect();
        self.0.require(holds, &Vec::from_iter(paths.iter().map(String::as_str)), message);
    }

    /// Exactly one of two fields is given.
    fn either(&mut self, (first, has_first): (&str, bool), (second, has_second): (&str, bool)) {
        self.require(has_first || has_second, &[first, second], format!("give this or {second}"));
        self.require(!(has_first && has_second), &[first, second], format!("cannot go with {second}; set one to null"));
    }

    fn one_of(&mut self, field: &str, value: u32, allowed: impl IntoIterator<Item = u32>) {
        let nearest = allowed.into_iter().min_by_key(|allowed| allowed.abs_diff(value)).unwrap_or(value);
        self.require(nearest == value, &[field], format!("{value} is not offered; the nearest is {nearest}"));
    }

    fn map(&mut self, field: &str, map: &BTreeMap<String, String>, syntax: [maps::Syntax; 2]) {
        let path = self.path(field);
        maps::check(self.0, &path, map, syntax);
    }

    fn each<T>(&mut self, field: &str, entries: &[T], check: fn(&T, Within)) {
        entries.iter().enumerate().for_each(|(index, entry)| check(entry, self.at(&format!("{field}.{index}"))));
    }
}

impl GroupArgs {
    pub fn check(&self, rules: &mut Rules) {
        let mut rules = Within(rules, String::new());
        rules.map("labels", &self.labels, maps::LABELS);
        rules.map("variables", &self.variables, maps::VARIABLES);
        self.instance_template.check(rules.at("instanceTemplate"));
        self.check_scale(&mut rules);
        rules.require(
            self.deploy_policy.max_unavailable > 0 || self.deploy_policy.max_expansion > 0,
            &["deployPolicy.maxUnavailable", "deployPolicy.maxExpansion"],
            "must be at least 1 while maxExpansion is 0, or no change could roll",
        );
        rules.each("healthChecks", &self.health_checks, HealthCheck::check);
        rules.require(
            self.max_checking_health_duration.is_none() || !self.health_checks.is_empty(),
            &["maxCheckingHealthDuration", "healthChecks"],
            "needs a health check; add one, or set this to null",
        );
        for (field, balancer) in self.balancers() {
            if let Some(balancer) = balancer {
                rules.at(field).map("targetGroupLabels", &balancer.target_group_labels, maps::LABELS);
            }
        }
    }

    fn check_scale(&self, rules: &mut Within) {
        let scale = &self.scale_policy;
        let fixed = scale.fixed_scale.is_some();
        rules.at("scalePolicy").either(("fixedScale", fixed), ("autoScale", scale.auto_scale.is_some()));
        rules.at("scalePolicy").require(
            fixed || scale.test_auto_scale.is_none(),
            &["testAutoScale", "fixedScale"],
            "goes only with fixedScale",
        );
        for (field, auto) in
            [("scalePolicy.autoScale", &scale.auto_scale), ("scalePolicy.testAutoScale", &scale.test_auto_scale)]
        {
            if let Some(auto) = auto {
                auto.check(rules, field, self.allocation_policy.zones.len());
            }
        }
    }
}

impl AutoScale {
    fn check(&self, root: &mut Within, field: &str, zones: usize) {
        let (least, most) = bounds(self.min_zone_size, zones, self.max_size);
        let [max_size, min_zone_size] = ["maxSize", "minZoneSize"].map(|name| format!("{field}.{name}"));
        root.require(
            least <= most,
            &[&max_size, &min_zone_size, "allocationPolicy.zones"],
            format!("must be at least {least}, which is minZoneSize in each of {}", count(zones, "zone")),
        );
        let mut rules = root.at(field);
        rules.require(
            self.initial_size <= most,
            &["initialSize", "maxSize"],
            format!("must be at most maxSize, {most}"),
        );
        rules.each("customRules", &self.custom_rules, |rule, mut rules| {
            rules.require(rule.target > 0.0, &["target"], "must be above 0");
            rules.map("labels", &rule.labels, maps::METRIC_LABELS);
        });
    }
}

impl HealthCheck {
    fn check(&self, mut rules: Within) {
        rules.either(("httpOptions", !self.http_options.is_empty()), ("tcpOptions", self.tcp_options.is_some()));
        let least = self.timeout.saturating_add(1);
        rules.require(
            self.interval >= least,
            &["interval", "timeout"],
            format!("must be at least {least}, above timeout"),
        );
        rules.require(self.healthy_threshold != 1, &["healthyThreshold"], "must be at least 2");
        rules.require(self.unhealthy_threshold != 1, &["unhealthyThreshold"], "must be at least 2");
    }
}

impl Template {
    fn check(&self, mut rules: Within) {
        let Resources { cores, core_fraction, gpus, .. } = self.resources;
        rules.one_of("resources.cores", cores, (2..=36).step_by(2).chain((40..=80).step_by(4)));
        rules.one_of("resources.coreFraction", core_fraction, [5, 20, 50, 100]);
        rules.one_of("resources.gpus", gpus, [0, 1, 2, 4]);
        for (field, text) in [("name", &self.name), ("hostname", &self.hostname)] {
            let has = |placeholder| text.contains(&format!("{{instance.{placeholder}}}"));
            // A tag is unique too, in a group that was given a pool of them.
            let unique = has("index") || has("short_id") || has("tag") || (has("zone_id") && has("index_in_zone"));
            let message = format!("must differ for each instance, as {text}-{{instance.index}} does");
            rules.require(text.is_empty() || unique, &[field], message);
        }
        rules.map("labels", &self.labels, maps::TEMPLATE_LABELS);
        rules.map("metadata", &self.metadata, maps::METADATA);
        self.boot_disk.check(rules.at("bootDisk"));
        self.boot_disk.check_bootable(rules.at("bootDisk"));
        rules.each("secondaryDisks", &self.secondary_disks, Disk::check);
        rules.each("networkInterfaces", &self.network_interfaces, NetworkInterface::check);
    }
}

impl Disk {
    fn check(&self, mut rules: Within) {
        rules.either(("initializeParams", self.initialize_params.is_some()), ("diskId", !self.disk_id.is_empty()));
        let Some(params) = &self.initialize_params else { return };
        let mut rules = rules.at("initializeParams");
        let one_source = params.image_id.is_empty() || params.snapshot_id.is_empty();
        rules.require(one_source, &["snapshotId", "imageId"], "cannot go with imageId; set one to null");
        let nearest = (params.size.unwrap_or_default() / DISK_STEP).round().max(1.0) * DISK_STEP;
        rules.require(
            !STEPPED_DISKS.contains(&params.storage.as_str()) || params.size == Some(nearest),
            &["size", "type"],
            format!("{} comes in steps of {DISK_STEP} GB; the nearest is {nearest}", params.storage),
        );
    }

    fn check_bootable(&self, mut rules: Within) {
        rules.require(self.mode == READ_WRITE, &["mode"], format!("a boot disk must be {READ_WRITE}"));
        let blank =
            self.initialize_params.as_ref().is_some_and(|it| it.image_id.is_empty() && it.snapshot_id.is_empty());
        rules.at("initializeParams").require(
            !blank,
            &["imageId", "snapshotId"],
            "give this or snapshotId, to boot from",
        );
    }
}

impl NetworkInterface {
    fn check(&self, mut rules: Within) {
        let placed = !self.subnet_ids.is_empty() || !self.network_id.is_empty();
        rules.require(placed, &["subnetIds", "networkId"], "give a subnet for each zone, or networkId");
        rules.require(self.ipv4 || self.ipv6, &["ipv4", "ipv6"], "an interface needs this or ipv6");
        let dependants = [
            ("nat", self.nat, "ipv4", self.ipv4),
            ("ipAddress", !self.ip_address.is_empty(), "ipv4", self.ipv4),
            ("dnsRecords", !self.dns_records.is_empty(), "ipv4", self.ipv4),
            ("natIpAddress", !self.nat_ip_address.is_empty(), "nat", self.nat),
            ("natDnsRecords", !self.nat_dns_records.is_empty(), "nat", self.nat),
            ("ipv6Address", !self.ipv6_address.is_empty(), "ipv6", self.ipv6),
            ("ipv6DnsRecords", !self.ipv6_dns_records.is_empty(), "ipv6", self.ipv6),
        ];
        for (field, given, switch, on) in dependants {
            rules.require(!given || on, &[field, switch], format!("can be set only with {switch} on"));
        }
    }
}
