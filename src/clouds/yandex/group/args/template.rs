//! What a group's instances are made from.

use super::number;
use crate::clouds::prelude::*;

const DEVICE: &str = "^[a-z][-_0-9a-z]{0,19}$";
const DEVICE_IN_WORDS: &str = "a lower-case letter, then up to 19 of those, digits, - and _";
/// Braces, for variables.
const REFERENCE: &str = "^[-a-zA-Z0-9._{}]*$";
const REFERENCE_IN_WORDS: &str = "letters, digits and -._{}";
const ADDRESS: &str = "^[-a-zA-Z0-9._{}:]*$";
const ADDRESS_IN_WORDS: &str = "an address, or a {variable} that stands for one";
pub(super) const READ_WRITE: &str = "READ_WRITE";

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Template {
    /// The generation of processor. A change restarts the instances.
    #[serde(default = "first_platform")]
    #[schemars(transform = pick("platforms"), transform = common)]
    pub platform_id: String,
    /// Each instance's size. A change restarts the instances.
    pub resources: Resources,
    /// The disk that each instance starts from. A new image destroys what is on the old disks.
    pub boot_disk: Disk,
    /// Each instance's connections to networks. A change, but for security groups, recreates the instances.
    #[schemars(length(min = 1), transform = ordered)]
    pub network_interfaces: Vec<NetworkInterface>,
    /// What instances read about themselves, such as ssh-keys and user-data. A change restarts them.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 128), transform = secret, transform = long, transform = common)]
    pub metadata: BTreeMap<String, String>,
    /// Each instance's name, made unique by {instance.index}, {instance.short_id}, or {instance.zone_id} with
    /// {instance.index_in_zone}.
    #[serde(default)]
    #[schemars(length(max = 128))]
    pub name: String,
    /// Each instance's host name, made unique as the name is. Default: the name.
    #[serde(default)]
    #[schemars(length(max = 128))]
    pub hostname: String,
    /// A note on each instance.
    #[serde(default)]
    #[schemars(length(max = 256))]
    description: String,
    /// Each instance's labels.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 64))]
    pub(super) labels: BTreeMap<String, String>,
    /// The account that programs inside the instances act as.
    #[serde(default)]
    #[schemars(transform = pick("serviceAccounts"))]
    service_account_id: String,
    /// Further disks for each instance. A change recreates the instances.
    #[serde(default)]
    #[schemars(length(max = 3), transform = ordered)]
    pub secondary_disks: Vec<Disk>,
    /// Whether the instances may be taken away. A change recreates them.
    #[serde(default)]
    scheduling_policy: SchedulingPolicy,
    /// Keeps the instances on different hardware.
    placement_policy: Option<PlacementPolicy>,
    /// Network acceleration: a list of one.
    #[serde(default)]
    #[schemars(length(max = 1), transform = ordered)]
    network_settings: Vec<NetworkSettings>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Resources {
    /// vCPUs: an even number up to 36, or 40 to 80 in steps of 4.
    pub cores: u32,
    /// Memory in GB. It may be a fraction, such as 0.5.
    #[schemars(range(min = 0.125, max = 768))]
    pub memory: f64,
    /// The guaranteed share of each vCPU, in percent: 5, 20, 50 or 100.
    #[serde(default = "number::<100>")]
    #[schemars(transform = common)]
    pub core_fraction: u32,
    /// GPUs: 0, 1, 2 or 4.
    #[serde(default)]
    pub(super) gpus: u32,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Disk {
    /// Makes a new disk for each instance. Give this or diskId.
    #[schemars(transform = common)]
    pub initialize_params: Option<DiskParams>,
    /// A disk that exists, or a variable that names one for each instance.
    #[serde(default)]
    #[schemars(length(max = 128), pattern(REFERENCE))]
    #[schemars(transform = spelled(REFERENCE_IN_WORDS))]
    pub(super) disk_id: String,
    /// The name that the disk has under /dev/disk/by-id.
    #[serde(default)]
    #[schemars(pattern(DEVICE))]
    #[schemars(transform = spelled(DEVICE_IN_WORDS))]
    pub device_name: String,
    /// Whether instances can write to it. They must, to a boot disk.
    #[serde(default = "read_write")]
    #[schemars(extend("enum" = ["READ_WRITE", "READ_ONLY"]))]
    pub(super) mode: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiskParams {
    /// The image to fill it from. A family, such as ubuntu-2404-lts, means its newest image, unless the disk is of
    /// that family already.
    #[serde(default)]
    #[schemars(transform = pick("images"), transform = common)]
    pub image_id: String,
    /// Its size in GB. Default: the least that its image needs, and for a secondary disk 8 or more.
    #[schemars(range(min = 0.004, max = 26624), transform = common)]
    pub size: Option<f64>,
    /// The kind of storage.
    #[serde(default = "hard_disk", rename = "type")]
    #[schemars(transform = pick("diskTypes"), transform = common)]
    pub storage: String,
    /// The snapshot to fill it from, in place of an image.
    #[serde(default)]
    #[schemars(length(max = 50))]
    pub snapshot_id: String,
    /// A note on each disk.
    #[serde(default)]
    #[schemars(length(max = 256))]
    description: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NetworkInterface {
    /// The network to join.
    #[serde(default)]
    #[schemars(transform = pick("networks"), transform = common)]
    pub network_id: String,
    /// Its subnets: one in each of the group's zones.
    #[serde(default)]
    #[schemars(transform = pick("subnets"), transform = common)]
    pub subnet_ids: Vec<String>,
    /// The security groups that filter its traffic. Default: the network's own.
    #[serde(default)]
    #[schemars(length(max = 5), transform = pick("securityGroups"), transform = common)]
    pub security_group_ids: Vec<String>,
    /// Give each instance a public IPv4 address.
    #[serde(default)]
    #[schemars(transform = common)]
    pub(super) nat: bool,
    /// A reserved public address, as a variable that names one for each instance.
    #[serde(default)]
    #[schemars(pattern(REFERENCE))]
    #[schemars(transform = spelled(REFERENCE_IN_WORDS))]
    pub(super) nat_ip_address: String,
    /// DNS records for the public address.
    #[serde(default)]
    #[schemars(transform = ordered)]
    pub(super) nat_dns_records: Vec<DnsRecord>,
    /// Give each instance a private IPv4 address.
    #[serde(default = "yes")]
    pub(super) ipv4: bool,
    /// A chosen private address, as a variable that names one for each instance.
    #[serde(default)]
    #[schemars(pattern(ADDRESS))]
    #[schemars(transform = spelled(ADDRESS_IN_WORDS))]
    pub(super) ip_address: String,
    /// DNS records for the private address.
    #[serde(default)]
    #[schemars(transform = ordered)]
    pub(super) dns_records: Vec<DnsRecord>,
    /// Give each instance an IPv6 address, where the cloud offers them.
    #[serde(default)]
    pub(super) ipv6: bool,
    /// A chosen IPv6 address, as a variable that names one for each instance.
    #[serde(default)]
    #[schemars(pattern(ADDRESS))]
    #[schemars(transform = spelled(ADDRESS_IN_WORDS))]
    pub(super) ipv6_address: String,
    /// DNS records for the IPv6 address.
    #[serde(default)]
    #[schemars(transform = ordered)]
    pub(super) ipv6_dns_records: Vec<DnsRecord>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DnsRecord {
    /// The record's name. End a full name with a dot.
    #[schemars(length(min = 1))]
    fqdn: String,
    /// The DNS zone to put it in. Default: the network's private one.
    #[serde(default)]
    dns_zone_id: String,
    /// Seconds for which it may be cached. 0 means the zone's default.
    #[serde(default)]
    #[schemars(range(max = 86400))]
    ttl: u32,
    /// Add the reverse record too.
    #[serde(default)]
    ptr: bool,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SchedulingPolicy {
    /// Cheaper instances that the cloud may stop at any time, and does stop within a day.
    #[serde(default)]
    preemptible: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlacementPolicy {
    /// The placement group to put the instances in.
    #[schemars(length(min = 1))]
    placement_group_id: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NetworkSettings {
    /// How packets are processed.
    #[serde(default = "standard", rename = "type")]
    #[schemars(extend("enum" = ["STANDARD", "SOFTWARE_ACCELERATED", "HARDWARE_ACCELERATED"]))]
    acceleration: String,
}

impl Template {
    pub(super) fn spell_out(&mut self) {
        if self.resources.core_fraction == 0 {
            self.resources.core_fraction = 100;
        }
        if self.network_settings.is_empty() {
            self.network_settings.push(NetworkSettings { acceleration: standard() });
        }
        for interface in &mut self.network_interfaces {
            interface.subnet_ids.sort();
            interface.security_group_ids.sort();
        }
    }

    /// Each with its dotted path in the Args. The boot disk comes first.
    pub fn disks(&self) -> impl Iterator<Item = (String, &Disk)> {
        let secondary = (0..).map(|index| format!("instanceTemplate.secondaryDisks.{index}"));
        [("instanceTemplate.bootDisk".into(), &self.boot_disk)].into_iter().chain(secondary.zip(&self.secondary_disks))
    }

    /// In the order of [`Self::disks`].
    pub fn disks_mut(&mut self) -> impl Iterator<Item = &mut Disk> {
        [&mut self.boot_disk].into_iter().chain(&mut self.secondary_disks)
    }

    /// Takes out the addresses that only one group's instances can have.
    pub fn release_addresses(&mut self) {
        for interface in &mut self.network_interfaces {
            let addresses = [&mut interface.ip_address, &mut interface.nat_ip_address, &mut interface.ipv6_address];
            addresses.into_iter().for_each(String::clear);
        }
    }
}

// The defaults are those of Pulumi and Terraform, so that the same Args make the same group.

fn first_platform() -> String {
    "standard-v1".into()
}

fn read_write() -> String {
    READ_WRITE.into()
}

fn hard_disk() -> String {
    "network-hdd".into()
}

fn standard() -> String {
    "STANDARD".into()
}

fn yes() -> bool {
    true
}
