//! Pulumi's `InstanceServerArgs`.

use super::live::{FINGERPRINTS, LiveServer};
use super::power::Power;
use crate::clouds::prelude::*;
use crate::clouds::scaleway::image;
use crate::clouds::scaleway::place::Place;
use crate::clouds::scaleway::volume::VolumeType;

const CLOUD_INIT: &str = "cloud-init";
const LONGEST_CLOUD_INIT: usize = 127_998;

/// A virtual machine. It has no public address unless one is asked for.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerArgs {
    /// Its name. Default: the first of srv-1, srv-2 and so on that is free.
    #[serde(default)]
    #[schemars(transform = common)]
    pub name: String,
    /// Its size, such as DEV1-S. The server is stopped for a change, and then brought back to its earlier state.
    #[serde(rename = "type")]
    #[schemars(length(min = 1), transform = pick("types"))]
    pub server_type: String,
    /// A label such as ubuntu_noble, or an image's id; not needed with rootVolume.volumeId.
    /// A change replaces the server.
    #[schemars(transform = pick("images"), transform = common)]
    pub image: Option<String>,
    #[serde(flatten)]
    pub place: Place,
    /// Whether it runs.
    #[serde(default)]
    #[schemars(transform = common)]
    pub state: Power,
    /// Its tags.
    #[serde(default)]
    #[schemars(transform = common)]
    pub tags: Vec<String>,
    /// The disk that it boots from.
    #[serde(default)]
    pub root_volume: RootVolume,
    /// Its other disks. Block volumes come and go while it runs; it is stopped for local ones.
    #[serde(default)]
    #[schemars(length(max = 15), transform = pick("scaleway.volume"))]
    pub additional_volume_ids: Vec<String>,
    /// Its flexible IPs.
    #[serde(default)]
    #[schemars(length(max = 5), transform = pick("scaleway.ip"))]
    pub ip_ids: Vec<String>,
    /// Its one flexible IP, in place of ipIds, under which it reads back.
    #[schemars(transform = pick("scaleway.ip"), transform = stands_for("ipIds"))]
    pub ip_id: Option<String>,
    /// Give it a public IPv4 address while it runs, which is lost when it is powered off.
    #[serde(default)]
    pub enable_dynamic_ip: bool,
    /// True attaches a new IPv6 prefix if it has none, and false detaches any. It reads back among ipIds.
    pub enable_ipv6: Option<bool>,
    /// Its firewall. Default: the project's default group, which starts out accepting everything.
    #[schemars(transform = pick("scaleway.security-group"))]
    pub security_group_id: Option<String>,
    /// The placement group that it is in. It is stopped to join one.
    #[schemars(transform = pick("scaleway.placement-group"))]
    pub placement_group_id: Option<String>,
    /// The private networks that it is on.
    #[serde(default)]
    #[schemars(length(max = 8))]
    pub private_networks: Vec<Membership>,
    /// What cloud-init runs at the first boot. It stands for the key cloud-init of userData, and reads back there.
    #[schemars(transform = secret, transform = long, transform = stands_for("userData.cloud-init"))]
    pub cloud_init: Option<String>,
    /// Texts that the server can read from the metadata service, by key.
    #[serde(default)]
    #[schemars(transform = secret, transform = long)]
    pub user_data: BTreeMap<String, String>,
    /// What it boots next time: its own disk, or a rescue system. bootscript is no longer offered.
    #[serde(default = "local")]
    #[schemars(extend("enum" = ["local", "rescue", "bootscript"]))]
    pub boot_type: String,
    /// On a change of type, make a new server rather than move this one.
    #[serde(default)]
    #[schemars(transform = client_side)]
    pub replace_on_type_change: bool,
    /// Every IP is routed now, so true changes nothing and false is refused.
    pub routed_ip_enabled: Option<bool>,
    /// No longer offered: use an image and cloudInit.
    pub bootscript_id: Option<String>,
    /// An output only: use ipIds.
    #[serde(default)]
    pub public_ips: Vec<PublicIpOutput>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RootVolume {
    /// Default: the image's size, or all the type's local room.
    /// A Block volume can grow; a change to a local one replaces the server.
    #[schemars(range(min = 10, max = 10_000))]
    pub size_in_gb: Option<u64>,
    /// Default: sbs_volume, or what an image given by its id is made for. A change replaces the server.
    pub volume_type: Option<VolumeType>,
    /// The volume's name. Default: Scaleway names it after the image.
    pub name: Option<String>,
    /// An existing volume to boot from, in place of an image.
    #[schemars(transform = pick("scaleway.volume"))]
    pub volume_id: Option<String>,
    /// Mark it as the volume to boot from.
    pub boot: bool,
    /// Destroy it when the server is deleted or replaced. Scaleway does not store this: give it with that command.
    #[schemars(transform = client_side)]
    pub delete_on_termination: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Membership {
    /// The network, in the server's region.
    #[schemars(length(min = 1), transform = pick("scaleway.private-network"))]
    pub pn_id: String,
    /// An output; ignored here.
    pub mac_address: Option<String>,
    /// An output; ignored here.
    pub status: Option<String>,
    /// Always the server's; ignored here.
    pub zone: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PublicIpOutput {
    /// The IP's id.
    id: Option<String>,
    /// Its address.
    address: Option<String>,
}

fn local() -> String {
    "local".into()
}

impl Membership {
    pub fn of(network: &str) -> Self {
        Self { pn_id: network.into(), ..Self::default() }
    }
}

impl ServerArgs {
    pub fn network_ids(&self) -> Vec<String> {
        indexmap::IndexSet::<_>::from_iter(self.private_networks.iter().map(|on| on.pn_id.clone()))
            .into_iter()
            .collect()
    }

    pub fn normalize(&mut self, live: Option<&LiveServer>) {
        let base = live.map(LiveServer::args).unwrap_or_default();
        self.server_type.make_ascii_uppercase();
        self.image = self.image.as_deref().map(image::spelling);
        self.root_volume.volume_type = self.root_volume.volume_type.map(VolumeType::current);
        self.private_networks = self.network_ids().iter().map(|id| Membership::of(id)).collect();
        self.user_data.extend(self.cloud_init.take().map(|script| (CLOUD_INIT.into(), script)));
        self.routed_ip_enabled.take_if(|routed| *routed);
        // With ipIds given too, it stays for `check` to find.
        if let Some(only) = self.ip_id.take_if(|_| self.ip_ids == base.ip_ids) {
            self.ip_ids = vec![only];
        }
        if let Some(live) = live {
            self.normalize_over(live, base);
        }
    }

    /// Takes out what only says again what the server has.
    fn normalize_over(&mut self, live: &LiveServer, base: Self) {
        if self.image.is_none() || self.image.as_ref() == live.setup.image.as_ref().map(|image| &image.id) {
            self.image = base.image;
        }
        let (root, had) = (&mut self.root_volume, base.root_volume);
        if root.volume_id.is_none() || root.volume_id.as_ref() == live.root().map(|volume| &volume.id) {
            root.volume_id = had.volume_id;
        }
        root.name = root.name.take().or(had.name);
        root.size_in_gb = root.size_in_gb.or(had.size_in_gb);
        root.volume_type = root.volume_type.or(had.volume_type);

        let v6 = Vec::from_iter(live.server.flexible_ips().filter(|ip| ip.is_v6()).map(|ip| ip.id.clone()));
        match self.enable_ipv6.take_if(|enable| !*enable || !v6.is_empty()) {
            Some(true) if !v6.iter().any(|id| self.ip_ids.contains(id)) => self.ip_ids.extend(v6),
            Some(false) => self.ip_ids.retain(|id| !v6.contains(id)),
            _ => {}
        }
    }

    pub fn check(&self, rules: &mut Rules) {
        let no_bootscripts = "Scaleway no longer offers bootscripts; use an image, and cloudInit to set it up";
        rules.require(self.bootscript_id.is_none(), &["bootscriptId"], no_bootscripts);
        rules.require(self.boot_type != "bootscript", &["bootType"], no_bootscripts);
        let no_nat = "Scaleway no longer offers IPs that are not routed; leave it out";
        rules.require(self.routed_ip_enabled.is_none(), &["routedIpEnabled"], no_nat);
        rules.require(self.public_ips.is_empty(), &["publicIps"], "is an output only; use ipIds or enableDynamicIp");
        rules.require(self.ip_id.is_none(), &["ipId"], "cannot be set together with ipIds");
        let root_again = self.root_volume.volume_id.iter().any(|root| self.additional_volume_ids.contains(root));
        rules.require(!root_again, &["additionalVolumeIds", "rootVolume.volumeId"], "has the root volume too");
        for (key, text) in &self.user_data {
            let mut require = |holds, message: &str| rules.require(holds, &[&format!("userData.{key}")], message);
            require(!key.contains('/') && !matches!(key.as_str(), "." | ".."), "cannot be a key");
            require(key != FINGERPRINTS, "is written by the server itself");
            let fits = key != CLOUD_INIT || text.len() <= LONGEST_CLOUD_INIT;
            require(fits, &format!("must be at most {LONGEST_CLOUD_INIT} bytes, not {}", text.len()));
        }
    }
}
