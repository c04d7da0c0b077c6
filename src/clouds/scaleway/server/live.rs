//! One server, read in full: with its volumes, its user data and its image's label.

use futures_util::future::try_join_all;

use super::args::{Membership, RootVolume, ServerArgs};
use super::power::{self, Power};
use super::row::{Nic, Server};
use super::sides::Sides;
use super::steps::Machine;
use crate::clouds::prelude::*;
use crate::clouds::scaleway::endpoint::{BLOCK_VOLUMES, Endpoint, Named, PLACEMENT_GROUPS, decode, if_visible};
use crate::clouds::scaleway::image::Image;
use crate::clouds::scaleway::place::Place;
use crate::clouds::scaleway::placement_group::PlacementGroup;
use crate::clouds::scaleway::volume::{GB, Volume, VolumeType, gigabytes};

/// A key of user data that appears unasked, and is no part of the Args.
pub const FINGERPRINTS: &str = "ssh-host-fingerprints";

#[derive(Clone)]
pub struct LiveServer {
    pub home: Endpoint,
    pub server: Server,
    pub setup: Setup,
    pub sides: Sides,
    image_label: Option<String>,
    user_data: BTreeMap<String, String>,
    /// The server's own copy of this is always false.
    policy_respected: Option<bool>,
    raw: Value,
}

/// The parts of a server's object that its row does without.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Setup {
    project: String,
    pub arch: String,
    boot_type: String,
    dynamic_ip_required: bool,
    pub protected: bool,
    pub image: Option<Image>,
    security_group: Option<Named>,
    pub placement_group: Option<Named>,
    /// By slot; the root is in the first.
    #[serde(deserialize_with = "lenient::nullable")]
    pub volumes: BTreeMap<u32, Volume>,
}

impl LiveServer {
    pub async fn read(home: Endpoint, id: &str) -> Result<Self> {
        let (raw, user_data) = tokio::join!(home.raw(id), read_user_data(&home, id));
        let (raw, api) = (raw?, &home.api);
        let (server, mut setup): (Server, Setup) = (decode(&raw)?, decode(&raw)?);
        let block = home.beside(BLOCK_VOLUMES);
        let slim = setup.volumes.values_mut().filter(|volume| volume.kind() == VolumeType::SbsVolume);
        let volumes = try_join_all(slim.map(|volume| async {
            if let Some(whole) = if_visible(block.one::<Volume>(&volume.id).await)? {
                (volume.name, volume.size) = (whole.name, whole.size);
            }
            Ok::<_, Fault>(())
        }));
        let label = async {
            let Some(image) = &setup.image else { return Ok(None) };
            image.label(api).await
        };
        let policy = async {
            let group = home.beside(PLACEMENT_GROUPS).one::<PlacementGroup>(&setup.placement_group.as_ref()?.id).await;
            group.ok()?.policy_respected
        };
        let (volumes, label, policy_respected, sides) =
            tokio::join!(volumes, label, policy, Sides::of(api, &home.scope, &server));
        let (_, image_label, user_data) = (volumes?, label?, if_visible(user_data)?.unwrap_or_default());
        Ok(Self { home, server, setup, sides, image_label, user_data, policy_respected, raw })
    }

    pub fn machine(&self) -> Machine {
        Machine { home: self.home.clone(), id: self.server.id.to_string() }
    }

    pub fn is_barred(&self) -> bool {
        power::is_barred(&self.raw)
    }

    pub fn root(&self) -> Option<&Volume> {
        self.setup.volumes.get(&0)
    }

    /// All that outlive it, the root first.
    pub fn disks(&self) -> impl Iterator<Item = &Volume> {
        self.setup.volumes.values().filter(|volume| !volume.is_scratch())
    }

    pub fn is_root(&self, volume: &Volume) -> bool {
        self.root().is_some_and(|root| root.id == volume.id)
    }

    pub fn args(&self) -> ServerArgs {
        let Self { server, setup, .. } = self;
        let root = self.root();
        ServerArgs {
            name: server.name.to_string(),
            server_type: server.commercial_type.to_string(),
            image: self.image_label.clone().or(setup.image.as_ref().map(|image| image.id.clone())),
            place: Place::new(&self.home.scope, &setup.project),
            state: Power::heading_for(&server.state),
            tags: server.tags.iter().map(ToString::to_string).collect(),
            root_volume: RootVolume {
                size_in_gb: root.map(|root| root.size.div_ceil(GB)).filter(|size| *size > 0),
                volume_type: root.map(Volume::kind),
                name: root.map(|root| root.name.clone()).filter(|name| !name.is_empty()),
                // Args have an image or a volume to start from, never both.
                volume_id: root.filter(|_| setup.image.is_none()).map(|root| root.id.clone()),
                boot: root.is_some_and(|root| root.boot),
                delete_on_termination: false,
            },
            additional_volume_ids: self
                .disks()
                .filter(|disk| !self.is_root(disk))
                .map(|disk| disk.id.clone())
                .collect(),
            ip_ids: server.flexible_ips().map(|ip| ip.id.clone()).collect(),
            enable_dynamic_ip: setup.dynamic_ip_required,
            security_group_id: setup.security_group.clone().map(|group| group.id),
            placement_group_id: setup.placement_group.clone().map(|group| group.id),
            private_networks: server.private_nics.iter().map(|nic| Membership::of(&nic.private_network_id)).collect(),
            user_data: self.user_data.clone(),
            boot_type: setup.boot_type.clone(),
            ..ServerArgs::default()
        }
    }

    pub fn describe(&self) -> Description {
        let args = self.args();
        Description {
            resource: self.server.resource(&self.home.scope, &self.sides),
            outputs: self.outputs(),
            raw: self.raw.clone(),
            links: vec![
                Link::to("volumes", "scaleway.volume", self.disks().map(|disk| &disk.id)),
                Link::to("IPs", "scaleway.ip", &args.ip_ids),
                Link::to("security group", "scaleway.security-group", &args.security_group_id),
                Link::to("placement group", "scaleway.placement-group", &args.placement_group_id),
                Link::to("private networks", "scaleway.private-network", args.network_ids()),
            ],
            scaling: None,
        }
    }

    fn outputs(&self) -> Value {
        let Self { server, raw, sides, .. } = self;
        let public = |family| {
            let found = raw["public_ips"].as_array().into_iter().flatten().find(|ip| ip["family"] == family);
            found.unwrap_or(&Value::Null)
        };
        let (v4, v6) = (public("inet"), public("inet6"));
        let ips = server.public_ips.iter().map(|ip| json!({"id": ip.id, "address": ip.address, "dynamic": ip.dynamic}));
        let membership = |nic: &Nic| {
            json!({
                "pnId": nic.private_network_id,
                "macAddress": nic.mac_address,
                "status": nic.state,
                "zone": self.home.scope,
                "addresses": sides.addresses(nic),
            })
        };
        let disk = |disk: &Volume| {
            let size = gigabytes(disk.size).to_json();
            json!({"volumeId": disk.id, "name": disk.name, "sizeInGb": size, "volumeType": disk.kind()})
        };
        json!({
            "publicIp": v4["address"],
            "publicIps": Vec::from_iter(ips),
            "ipv6Address": v6["address"],
            "ipv6Gateway": v6["gateway"],
            "ipv6PrefixLength": v6["netmask"].as_str().and_then(|length| length.parse::<u8>().ok()),
            "privateIp": server.private_nics.iter().find_map(|nic| sides.addresses(nic).first()),
            "privateNetworks": Vec::from_iter(server.private_nics.iter().map(membership)),
            "volumes": Vec::from_iter(self.disks().map(disk)),
            "imageName": self.setup.image.as_ref().map(|image| &image.name),
            "placementGroupPolicyRespected": self.policy_respected,
            "protected": self.setup.protected,
            "stateDetail": raw["state_detail"],
            "organizationId": raw["organization"],
        })
    }
}

async fn read_user_data(servers: &Endpoint, id: &str) -> Result<BTreeMap<String, String>> {
    let keys: Vec<String> = servers.get(&[id, "user_data"]).await?.maybe_at(&["user_data"])?.unwrap_or_default();
    let entries = keys
        .into_iter()
        .filter(|key| key != FINGERPRINTS)
        .map(|key| async move { Ok::<_, Fault>(user_data_entry(servers, id, &key).await?.map(|text| (key, text))) });
    Ok(try_join_all(entries).await?.into_iter().flatten().collect())
}

pub async fn user_data_entry(servers: &Endpoint, id: &str, key: &str) -> Result<Option<String>> {
    let reply = servers.api.find(servers.request(Service::get, &[id, "user_data", key])).await?;
    Ok(reply.map(|reply| String::from_utf8_lossy(&reply.body).into()))
}
