//! What the demo's company runs on UpCloud.

use super::UpCloud;
use super::catalog::{Plan, Zone};
use super::group::{Group, Policy};
use super::labels::Labels;
use super::network::{Interface, USUAL_INTERFACES};
use super::power::{Shutdown, State};
use super::server::{Server, Size};
use super::storage::Storage;
use crate::sim::World;

const BUILD_SERVER: &str = "ci-1";
const RESTART_EVERY_SECONDS: f64 = 45.0;

const GROUPS: [(&str, Policy); 3] = [("web", Policy::Strict), ("db", Policy::Yes), ("tools", Policy::No)];

/// Title, zone, plan, group, and which of the zone's hosts it runs on.
type Sketch = (&'static str, &'static str, &'static str, Option<&'static str>, Option<usize>);

const SERVERS: [Sketch; 11] = [
    ("web-1", "de-fra1", "2xCPU-4GB", Some("web"), Some(0)),
    ("web-2", "de-fra1", "2xCPU-4GB", Some("web"), Some(1)),
    ("web-3", "de-fra1", "2xCPU-4GB", Some("web"), Some(2)),
    ("db-1", "de-fra1", "4xCPU-8GB", Some("db"), Some(1)),
    ("db-2", "de-fra1", "4xCPU-8GB", Some("db"), Some(1)),
    ("bastion-1", "de-fra1", "1xCPU-1GB", Some("tools"), Some(2)),
    ("cache-1", "de-fra1", "1xCPU-2GB", None, Some(3)),
    ("cache-2", "nl-ams1", "1xCPU-2GB", None, Some(0)),
    ("mail-1", "fi-hel1", "1xCPU-2GB", None, Some(0)),
    (BUILD_SERVER, "de-fra1", "custom", None, Some(0)),
    ("staging-1", "de-fra1", "1xCPU-2GB", None, None),
];

/// Attached to nothing, and still billed: title, GiB, zone and age in days.
const FORGOTTEN_DISKS: [(&str, u32, &str, i64); 2] =
    [("old-uploads", 200, "de-fra1", 610), ("mail-migration", 50, "fi-hel1", 140)];

pub fn company(world: &mut World) -> UpCloud {
    let groups = GROUPS.map(|(title, policy)| Group {
        labels: Labels::of(&[("env", "prod")]),
        ..Group::new(title.into(), policy, world)
    });
    let servers = SERVERS.map(|sketch| server(sketch, &groups, world));
    let mut storages: Vec<_> = servers.iter().map(|server| system_disk(server, world)).collect();
    for (title, size_gib, zone, age_days) in FORGOTTEN_DISKS {
        let disk = storages.push_mut(Storage::new(title.into(), size_gib, zone, world));
        disk.created = world.days_ago(age_days);
    }

    UpCloud {
        token: format!("ucat_{}", world.hex(26).to_uppercase()),
        groups: groups.into(),
        servers: servers.into(),
        storages,
        floating_address: world.ipv4(),
        next_restart: (!world.still).then(|| world.after(10.0)),
    }
}

/// Restarts the build server now and then, unless someone has stopped it.
pub fn keep_busy(cloud: &mut UpCloud, world: &World) {
    if cloud.next_restart.is_some_and(|due| due <= world.now()) {
        cloud.next_restart = Some(world.after(RESTART_EVERY_SECONDS));
        if let Some(server) = cloud.servers.iter_mut().find(|server| server.title == BUILD_SERVER) {
            server.restart(Shutdown::default(), world).ok();
        }
    }
}

fn server((title, zone, plan, group, host): Sketch, groups: &[Group], world: &mut World) -> Server {
    let zone = Zone::named(zone).expect("the demo's zones are in the catalogue");
    let size = Plan::named(plan).map_or(Size::Custom { cores: 3, memory_mib: 6144 }, Size::Plan);
    let role = title.split_once('-').map_or(title, |(role, _)| role);
    let env = if role == "staging" { role } else { "prod" };

    let mut server = Server::new(title.into(), format!("{title}.example.com"), zone, size, world);
    let mut labels = vec![("env", env), ("role", role)];
    if title == BUILD_SERVER {
        labels.push(("_os_type", "debian"));
    }
    server.labels = Labels::of(&labels);
    server.tags = vec![env];
    server.group = groups.iter().find(|known| Some(&*known.title) == group).map(|group| group.uuid.clone());
    server.interfaces = USUAL_INTERFACES.map(|kind| Interface::new(kind, world)).into();
    let age_days = world.random.i64(30..500);
    server.created = world.days_ago(age_days);
    server.host = host.and_then(|host| zone.hosts().nth(host));
    server.state = if server.host.is_some() { State::Started } else { State::Stopped };
    server
}

fn system_disk(server: &Server, world: &mut World) -> Storage {
    let size_gib = match server.size {
        Size::Plan(plan) => plan.storage_gib,
        Size::Custom { .. } => 100,
    };
    let mut disk = Storage::new(format!("{}-system", server.title), size_gib, server.zone.id, world);
    disk.server = Some(server.uuid.clone());
    disk.created = server.created;
    disk
}
