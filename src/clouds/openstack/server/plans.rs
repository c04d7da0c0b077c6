//! Switching a server on and off, renaming and tagging it, and deleting it.

use futures_util::future::join_all;

use super::{Disk, LiveServer, Server, ServerArgs, trace};
use crate::clouds::openstack::OpenStack;
use crate::clouds::openstack::endpoint::Version;
use crate::clouds::openstack::volume::Volume;
use crate::clouds::prelude::*;

const TAGS_FROM: Version = Version(2, 26);
const SETTLES_WITHIN: Duration = minutes(15);

struct Power {
    /// As Nova's record names it.
    action: &'static str,
    body: Value,
    from: &'static [&'static str],
    to: &'static str,
}

pub async fn start(_: Api<OpenStack>, live: LiveServer, _: NoArgs) -> Result<Plan> {
    let power = Power { action: "start", body: json!({"os-start": null}), from: &["SHUTOFF"], to: "ACTIVE" };
    power.plan(&live, None).await
}

pub async fn stop(_: Api<OpenStack>, live: LiveServer, _: NoArgs) -> Result<Plan> {
    let power = Power { action: "stop", body: json!({"os-stop": null}), from: &["ACTIVE", "ERROR"], to: "SHUTOFF" };
    power.plan(&live, Some((Severity::Shrink, "The server is down until it is started. It may still be billed."))).await
}

pub async fn reboot(_: Api<OpenStack>, live: LiveServer, _: NoArgs) -> Result<Plan> {
    let power = Power { action: "reboot", body: json!({"reboot": {"type": "SOFT"}}), from: &["ACTIVE"], to: "ACTIVE" };
    power.plan(&live, Some((Severity::Downtime, "The server is down while it restarts."))).await
}

pub async fn hard_reboot(_: Api<OpenStack>, live: LiveServer, _: NoArgs) -> Result<Plan> {
    let from = &["ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED", "ERROR"];
    let power = Power { action: "reboot", body: json!({"reboot": {"type": "HARD"}}), from, to: "ACTIVE" };
    power.plan(&live, Some((Severity::Downtime, "The power is cut: what the guest has not written is lost."))).await
}

impl Power {
    async fn plan(
        self,
        LiveServer { nova, server, .. }: &LiveServer,
        effect: Option<(Severity, &str)>,
    ) -> Result<Plan> {
        let Self { action, body, from, to } = self;
        let mut plan = Plan::default();
        if server.status == to && server.task.is_none() && !from.contains(&to) {
            return Ok(plan);
        }
        if let Some(objection) = server.objection(from) {
            return Err(Fault::invalid(objection));
        }
        let request = nova.service().post(&["servers", &server.id, "action"]).json(body);
        let write = Write::new(format!("{action} {}", server.title()), request);
        plan.step(trace::traced(write, nova, &server.id, action).await);
        let id = server.id.clone();
        let arrived = nova.check(move |nova, bindings| async move {
            Ok(match Server::find(&nova, &id).await? {
                None => Verdict::Failed("the server no longer exists".into()),
                Some(Server { task: Some(task), .. }) => Verdict::Pending(task),
                Some(server) if server.status == to => {
                    trace::failure(&nova, &id, &bindings, action).await?.unwrap_or_else(Verdict::done)
                }
                Some(server) => Verdict::Failed(format!("the {action} failed, and it is {}", server.condition())),
            })
        });
        plan.wait(format!("wait until it is {to}"), SETTLES_WITHIN, arrived);
        if let Some((severity, text)) = effect {
            plan.says(severity, text);
        }
        Ok(plan)
    }
}

pub async fn update(
    LiveServer { nova, server, .. }: &LiveServer,
    base: &ServerArgs,
    wanted: &ServerArgs,
) -> Result<Plan> {
    let mut plan = Plan::default();
    let put = || nova.service().put(&["servers", &server.id]);
    let shows = |is_set: fn(&Server, &ServerArgs) -> bool| {
        let (id, wanted) = (server.id.clone(), wanted.clone());
        nova.check(move |nova, _| async move {
            Ok(Verdict::done_if(Server::find(&nova, &id).await?.is_some_and(|server| is_set(&server, &wanted)), ""))
        })
    };
    if wanted.name != base.name {
        let rename = Write::new("rename the server", put().json(json!({"server": {"name": wanted.name}})));
        plan.step(rename.seen_by(shows(|server, wanted| server.name == wanted.name)));
    }
    if !same_set(&wanted.tags, &base.tags) {
        nova.require(TAGS_FROM, "tags").await?;
        let retag = Write::new("set its tags", put().join(&["tags"]).json(json!({"tags": wanted.tags})));
        plan.step(retag.seen_by(shows(|server, wanted| same_set(&server.tags, &wanted.tags))));
    }
    Ok(plan)
}

pub async fn delete(api: Api<OpenStack>, LiveServer { nova, server, .. }: LiveServer, _: NoArgs) -> Result<Plan> {
    if server.locked {
        return Err(Fault::invalid(format!("server {} is locked", server.title())));
    }
    let until = |judge: fn(Server) -> Verdict| {
        let id = server.id.clone();
        nova.check(move |nova, _| async move {
            Ok(Server::find(&nova, &id).await?.filter(|server| !server.is_deleted()).map_or_else(Verdict::done, judge))
        })
    };
    let under_way = until(|server| Verdict::done_if(server.task.is_some_and(|task| task.ends_with("deleting")), ""));
    let gone = until(|server| match server.task {
        Some(task) => Verdict::Pending(task),
        None if server.status == "ERROR" => Verdict::Failed(format!("the delete ended in {}", server.condition())),
        None => Verdict::Pending(server.status),
    });
    let mut plan = Plan::default();
    let request = nova.service().delete(&["servers", &server.id]);
    plan.step(Write::new(format!("delete server {}", server.title()), request).seen_by(under_way));
    plan.wait("wait until it is gone", SETTLES_WITHIN, gone);
    plan.says(Severity::Destroy, "The server is destroyed, with its local disks.");

    let mut disks = server.disks.clone();
    disks.sort_by(|a, b| a.id.cmp(&b.id));
    let volumes = join_all(disks.iter().map(|disk| Volume::within(&api, &nova.region, &disk.id))).await;
    for (Disk { id, delete_on_termination }, volume) in disks.into_iter().zip(volumes) {
        let name = volume.ok().flatten().map_or(id, |volume| volume.title().into());
        match delete_on_termination {
            true => plan.says(Severity::Destroy, format!("Volume {name} is deleted with it.")),
            false => plan.says(Severity::Billed, format!("Volume {name} is detached, and stays.")),
        };
    }
    Ok(plan)
}
