//! Meeting a group's anti-affinity. A host is chosen only when a stopped server starts, so a restart would not do.

use super::{Groups, LiveGroup, STRICT_START_CAN_FAIL};
use crate::clouds::prelude::*;
use crate::clouds::upcloud::UpCloud;
use crate::clouds::upcloud::server::Server;
use crate::clouds::upcloud::server::power::{GRACE_SECONDS, Power, forced_after};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    /// Seconds to wait between members, for the last one's services to come up.
    #[serde(default = "half_a_minute")]
    #[schemars(range(max = 3600), transform = common)]
    pause_seconds: u32,
    /// Seconds that a member gets to shut down before it is powered off.
    #[serde(default = "usual_grace")]
    #[schemars(range(min = 1, max = 900), transform = common)]
    stop_timeout_seconds: u32,
    /// Members to start first if they are stopped, such as one that an interrupted repair left so.
    #[serde(default)]
    start_first: Vec<String>,
}

fn half_a_minute() -> u32 {
    30
}

fn usual_grace() -> u32 {
    GRACE_SECONDS
}

pub async fn plan(api: Api<UpCloud>, live: LiveGroup, options: Options) -> Result<Plan> {
    let (group, at) = (&live.group, Locator::new(&live.group.uuid, ""));
    let mut members = live.servers.clone()?;
    members.retain(|server| group.servers.contains(&server.uuid));
    members.sort_by(|a, b| text::natural(&a.title, &b.title));
    let named = |server: &&Server| [&server.uuid, &server.title].iter().any(|name| options.start_first.contains(name));
    let left_off: Vec<_> = members.iter().filter(named).filter(|server| server.is_stopped()).collect();
    let movable: Vec<_> = members.iter().filter(|server| group.is_unmet(&server.uuid) && server.is_started()).collect();

    if group.unmet() == 0 && left_off.is_empty() {
        return Ok(Plan::default());
    }
    if let Some(busy) = members.iter().find(|server| server.state == "maintenance") {
        return Err(Fault::invalid(format!("{} is in maintenance; repair when that is over", busy.title)));
    }
    if movable.is_empty() && left_off.is_empty() {
        return Err(Fault::invalid("no unmet member is running; a stopped one gets its host when it is started"));
    }

    let mut plan = Plan::of(left_off.iter().flat_map(|server| Power { api: &api, server }.start(None)).collect());
    for server in &movable {
        let (name, power) = (&server.title, Power { api: &api, server });
        // One move can meet several members.
        let needless = stays(&api, &at, server);
        if !plan.steps.is_empty() && options.pause_seconds > 0 {
            let seconds = options.pause_seconds;
            let pause = Step::pause(format!("pause for {seconds} s"), Duration::from_secs(seconds.into()));
            plan.unless(format!("check whether {name} is met"), needless.clone(), vec![pause]);
        }
        let cycle = power.while_stopped(options.stop_timeout_seconds, power.start(None));
        plan.unless(format!("pass over {name} if it is met"), needless, cycle);
        // One each, so that a member that becomes met before the job begins leaves the others confirmed.
        plan.says(Severity::Downtime, format!("{name} may be stopped and started."));
    }
    let met = api.until::<Groups>(&at, |live| match live.group.unmet() {
        0 => Verdict::done(),
        unmet => Verdict::Failed(format!("{} still unmet: UpCloud found no separate host", count(unmet, "member"))),
    });
    plan.wait("check that the group is met", minutes(1), met);
    plan.says(Severity::Warning, format!("{STRICT_START_CAN_FAIL} The repair ends at the first start that fails."));
    plan.says(Severity::Note, forced_after(options.stop_timeout_seconds));
    plan.locks = movable.iter().chain(&left_off).map(|server| server.uuid.clone()).collect();
    plan.restores("startFirst", plan.locks.clone());
    Ok(plan)
}

/// `Done` if the server is met, has left the group, or was stopped by someone else.
fn stays(api: &Api<UpCloud>, group: &Locator, server: &Server) -> Check {
    let uuid = server.uuid.clone();
    api.until::<Groups>(group, move |live| {
        let stopped = live.server(&uuid).is_some_and(Server::is_stopped);
        Verdict::done_if(stopped || !live.group.is_unmet(&uuid), "unmet")
    })
}
