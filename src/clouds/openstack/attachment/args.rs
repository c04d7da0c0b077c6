//! Pulumi's `VolumeAttachArgs`.

use crate::clouds::prelude::*;

/// A volume attached to a server. Nothing about it can change in place: an edit detaches it and attaches it again.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AttachmentArgs {
    /// The server that gets the disk.
    #[schemars(length(min = 1), transform = pick("openstack.server"))]
    pub instance_id: String,
    /// The volume to attach.
    #[schemars(length(min = 1), transform = pick("openstack.volume"))]
    pub volume_id: String,
    /// A wish for the disk's name, such as /dev/vdc. KVM ignores it; in the guest, go by /dev/disk/by-id.
    #[serde(default)]
    #[schemars(pattern("^/dev/[a-z]+[0-9]*$"), transform = spelled("a path such as /dev/vdc"))]
    #[schemars(transform = common)]
    pub device: String,
    /// A role for the disk, which the guest can read from the metadata service. Needs microversion 2.49.
    #[serde(default)]
    #[schemars(length(max = 60), pattern("^[^,/]*$"), transform = spelled("free of , and /"), transform = common)]
    pub tag: String,
    /// Let a multiattach volume be attached while another server has it. Needs microversion 2.60.
    #[serde(default)]
    #[schemars(transform = client_side, transform = common)]
    pub multiattach: bool,
    /// The region of the server and the volume. Default: the one that has the server.
    #[serde(default)]
    #[schemars(transform = pick("regions"))]
    pub region: String,
    /// Ways around clouds that differ.
    #[schemars(transform = client_side)]
    pub vendor_options: Option<VendorOptions>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VendorOptions {
    /// Finish once Nova accepts, without waiting for the volume. An attach that fails later goes unnoticed.
    #[serde(default)]
    ignore_volume_confirmation: bool,
}

impl AttachmentArgs {
    pub fn waits_for_volume(&self) -> bool {
        !self.vendor_options.as_ref().is_some_and(|options| options.ignore_volume_confirmation)
    }
}

/// A device's place among a server's disks, `b` for `/dev/vdb`. The hypervisor chooses the bus that precedes it.
pub fn slot(device: &str) -> &str {
    let name = device.strip_prefix("/dev/").unwrap_or(device);
    ["xvd", "vd", "sd", "hd"].iter().find_map(|bus| name.strip_prefix(bus)).unwrap_or(name)
}
