//! What can be done to a server.

use super::power::{GRACE_SECONDS, Power, forced_after};
use super::{LiveServer, Server, Servers};
use crate::clouds::prelude::*;
use crate::clouds::upcloud::group::{Group, STRICT_START_CAN_FAIL};
use crate::clouds::upcloud::{UpCloud, deleting};
use crate::model::args::{Change, Path};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteOptions {
    /// Destroy its disks too.
    #[serde(default)]
    delete_disks: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RehostOptions {
    /// Start it if it is stopped, as an interrupted move may have left it.
    #[serde(default)]
    start_if_stopped: bool,
}

impl Server {
    fn require(&self, state: &str) -> Result<()> {
        if self.state == state {
            return Ok(());
        }
        Err(Fault::invalid(format!("{} is in the state {}, and this needs it {state}", self.title, self.state)))
    }
}

fn warn_of_strict_start(plan: &mut Plan, group: Option<Group>) {
    if group.is_some_and(|group| group.is_strict()) {
        plan.says(Severity::Warning, STRICT_START_CAN_FAIL);
    }
}

pub async fn start(api: Api<UpCloud>, LiveServer { server, group, .. }: LiveServer, _: NoArgs) -> Result<Plan> {
    if server.is_started() {
        return Ok(Plan::default());
    }
    server.require("stopped")?;
    let mut plan = Plan::of(Power { api: &api, server: &server }.start(None));
    warn_of_strict_start(&mut plan, group);
    Ok(plan)
}

pub async fn stop(api: Api<UpCloud>, LiveServer { server, group, .. }: LiveServer, _: NoArgs) -> Result<Plan> {
    if server.is_stopped() {
        return Ok(Plan::default());
    }
    server.require("started")?;
    let mut plan = Plan::of(Power { api: &api, server: &server }.stop(GRACE_SECONDS));
    plan.says(Severity::Shrink, "The server is down until it is started.");
    plan.says(Severity::Note, forced_after(GRACE_SECONDS));
    warn_of_strict_start(&mut plan, group);
    Ok(plan)
}

pub async fn reboot(api: Api<UpCloud>, LiveServer { server, group, .. }: LiveServer, _: NoArgs) -> Result<Plan> {
    server.require("started")?;
    let mut plan = Plan::of(Power { api: &api, server: &server }.restart());
    plan.says(Severity::Downtime, "The server is down while it restarts.");
    if let Some(group) = group.filter(|group| group.is_unmet(&server.uuid)) {
        plan.says(
            Severity::Note,
            format!("It keeps its host. To meet anti-affinity, repair the group {}.", group.title),
        );
    }
    Ok(plan)
}

pub async fn rehost(api: Api<UpCloud>, live: LiveServer, options: RehostOptions) -> Result<Plan> {
    if options.start_if_stopped && live.server.is_stopped() {
        return start(api, live, NoArgs {}).await;
    }
    let LiveServer { server, group, .. } = live;
    server.require("started")?;
    let power = Power { api: &api, server: &server };
    let mut plan = Plan::of(power.while_stopped(GRACE_SECONDS, power.start(server.host())));
    plan.says(Severity::Downtime, "The server is down while it moves.").restores("startIfStopped", true);
    plan.says(Severity::Note, forced_after(GRACE_SECONDS));
    warn_of_strict_start(&mut plan, group);
    Ok(plan)
}

pub async fn delete(
    api: Api<UpCloud>,
    live: LiveServer,
    DeleteOptions { delete_disks }: DeleteOptions,
) -> Result<Plan> {
    let LiveServer { server, prices, .. } = live;
    if server.health() == Health::Busy {
        server.require("stopped")?;
    }
    let request = api.v1.delete(&["server", &server.uuid]).query_if("storages", delete_disks.then_some(1));
    let mut plan = Plan::of(deleting::<Servers>(&api, &server.uuid, &server.title, request));
    if server.is_started() {
        plan.steps = Power { api: &api, server: &server }.while_stopped(GRACE_SECONDS, plan.steps);
    }
    plan.says(Severity::Destroy, "The server is destroyed. Its addresses, except floating ones, are released.");
    for disk in server.disks() {
        let disk = format!("Disk {} ({} GB)", disk.storage_title, disk.storage_size);
        match delete_disks {
            true => plan.says(Severity::Destroy, format!("{disk} is destroyed, with its data.")),
            false => plan.says(Severity::Billed, format!("{disk} stays, and is billed.")),
        };
    }
    if let disks @ 1.. = server.disks().count() {
        let toggle = Change::put(Path::dotted("deleteDisks"), json!(!delete_disks));
        plan.ticks.push(Tick { label: format!("delete its {}", count(disks, "disk")), on: delete_disks, toggle });
    }
    plan.cost = Some(Cost::saved(server.monthly(&prices), "without disks, addresses and licences"));
    Ok(plan)
}
