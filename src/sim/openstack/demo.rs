//! What the demo's company runs on its own OpenStack.

use super::ZED;
use super::attachment::{Attachment, ROOT_DEVICE};
use super::history::Action;
use super::power::State;
use super::region::Region;
use super::server::{Flavor, Server};
use super::volume::{Failure, MULTIATTACH, STANDARD, Volume};
use super::wire::{Metadata, request_id};
use crate::sim::{Agenda, World};

const SMALL: Flavor = Flavor { id: "2", name: "m1.small", vcpus: 1, ram_mib: 2048, disk_gib: 20 };
const MEDIUM: Flavor = Flavor { id: "3", name: "m1.medium", vcpus: 2, ram_mib: 4096, disk_gib: 40 };
const LARGE: Flavor = Flavor { id: "4", name: "m1.large", vcpus: 4, ram_mib: 8192, disk_gib: 80 };

pub fn region_one(world: &mut World) -> Region {
    let mut legacy = server("legacy-1", SMALL, 900, world);
    legacy.metadata.insert("sim_fail".into(), "attach".into());
    let primary = Server { boots_from_volume: true, ..server("db-1", LARGE, 420, world) };
    let replica = server("db-2", LARGE, 380, world);
    let apps = [("app-1", 150), ("app-2", 149)].map(|(name, age_days)| {
        let mut app = server(name, MEDIUM, age_days, world);
        app.addresses.extend([(world.ipv6_network() + "1", "fixed"), (world.ipv4(), "floating")]);
        app
    });

    let mut root = attached("db-1-root", 40, &primary, ROOT_DEVICE, world);
    (root.bootable, root.attachments[0].delete_on_termination) = (true, true);
    let mut wal = attached("wal-1", 100, &primary, "/dev/vdc", world);
    wal.attachments[0].tag = Some("wal".into());
    let mut shared = volume("shared-1", 200, 30, world);
    shared.kind = &MULTIATTACH;
    let mut broken = volume("restore-1", 4000, 2, world);
    broken.failure = Some(Failure { message_id: world.uuid(), request_id: request_id(world) });
    let volumes = vec![
        root,
        attached("data-1", 500, &primary, "/dev/vdb", world),
        wal,
        attached("data-2", 500, &replica, "/dev/vdb", world),
        volume("scratch-1", 50, 75, world),
        volume("scratch-2", 20, 41, world),
        shared,
        broken,
    ];
    let servers = [legacy, primary, replica].into_iter().chain(apps).collect();
    Region { name: "RegionOne", release: ZED, project_in_compute_url: false, servers, volumes }
}

pub fn region_two(world: &mut World) -> Region {
    let standby = server("dr-1", LARGE, 200, world);
    let volumes = vec![attached("dr-data", 500, &standby, "/dev/vdb", world)];
    Region { name: "RegionTwo", release: ZED, project_in_compute_url: true, servers: vec![standby], volumes }
}

fn server(name: &str, flavor: Flavor, age_days: i64, world: &mut World) -> Server {
    let role = name.split_once('-').map_or(name, |(role, _)| role);
    let created = world.days_ago(age_days);
    Server {
        id: world.uuid(),
        name: name.into(),
        hostname: name.into(),
        description: None,
        flavor,
        boots_from_volume: false,
        host_id: world.hex(56),
        mac: world.mac_address("fa:16:3e"),
        addresses: vec![(world.ipv4(), "fixed")],
        metadata: Metadata::from([("env".into(), "prod".into())]),
        tags: vec![role.into()],
        locked: false,
        locked_reason: None,
        state: State::Active,
        task: None,
        upcoming: Agenda::new(),
        actions: vec![Action::new("create", &request_id(world), created..created)],
        created,
        updated: created,
    }
}

fn volume(name: &str, size_gib: u32, age_days: i64, world: &mut World) -> Volume {
    let mut volume = Volume::new(Some(name.into()), size_gib, &STANDARD, world);
    volume.created = world.days_ago(age_days);
    volume.updated = Some(volume.created);
    volume
}

/// A volume that has been on `server` from its first day.
fn attached(name: &str, size_gib: u32, server: &Server, device: &str, world: &mut World) -> Volume {
    let mut volume = volume(name, size_gib, 0, world);
    (volume.created, volume.updated) = (server.created, Some(server.created));
    let attachment = Attachment::new(&server.id, &volume.id, device.into(), world);
    volume.attachments.push_mut(attachment).attached_at = server.created;
    volume
}
