//! What can be done to a group besides editing it.

use super::plans::{self, at_rest};
use super::{Groups, LiveGroup, effects, log};
use crate::clouds::prelude::*;
use crate::clouds::yandex::operation::{self, Operation};
use crate::clouds::yandex::{LARGEST_PAGE, Yandex, latest};

#[derive(Deserialize, JsonSchema)]
struct RollOptions {
    /// The names or ids of the instances to roll. Default: all.
    #[serde(default)]
    #[schemars(transform = common)]
    instances: Vec<String>,
}

pub fn all() -> Vec<Action<Groups>> {
    vec![
        Action::plan("start", "Start the group and its instances", start),
        Action::plan("stop", "Stop the group and its instances", stop),
        Action::plan("pause", "Pause scaling, healing and rolling", pause),
        Action::plan("resume", "Resume scaling, healing and rolling", resume),
        Action::plan("rolling-restart", "Restart its instances, a few at a time", rolling_restart),
        Action::plan("rolling-recreate", "Replace its instances, a few at a time", rolling_recreate),
        Action::plan("delete", "Delete the group and its instances", plans::delete),
        Action::fetch("log", "Show the group's log", show_log),
        Action::fetch("operations", "Show who changed the group, and how it went", show_operations),
    ]
}

/// The plan of one of the group's own calls, which it takes only in the statuses `from`.
fn call(
    api: &Api<Yandex>,
    live: &LiveGroup,
    verb: &str,
    from: &[&str],
    method: &str,
    body: Option<Value>,
) -> Result<Plan> {
    let (id, status) = (&live.group.id, live.group.status.as_str());
    if !from.contains(&status) {
        let advice = match status {
            "PAUSED" => "resume it",
            "STOPPED" => "start it",
            _ => "wait for it",
        };
        let name = live.group.resource().name;
        return Err(Fault::invalid(format!("cannot {verb} {name} while it is {status}; {advice} first")));
    }
    let request = api.compute.post(&["instanceGroups", &format!("{id}:{method}")]).json_if(body);
    let write = operation::write(format!("{verb} the group"), request);
    Ok(operation::followed(api, write, "wait until it has settled", at_rest(api, id)))
}

async fn start(api: Api<Yandex>, live: LiveGroup, _: NoArgs) -> Result<Plan> {
    match live.group.status.as_str() {
        "ACTIVE" | "STARTING" => Ok(Plan::default()),
        _ => call(&api, &live, "start", &["STOPPED"], "start", None),
    }
}

async fn stop(api: Api<Yandex>, live: LiveGroup, _: NoArgs) -> Result<Plan> {
    if matches!(live.group.status.as_str(), "STOPPED" | "STOPPING") {
        return Ok(Plan::default());
    }
    let mut plan = call(&api, &live, "stop", &["ACTIVE", "STARTING", "PAUSED"], "stop", None)?;
    plan.says(Severity::Shrink, "Every instance stops, and gives up its dynamic public address.");
    plan.says(Severity::Billed, "Their disks stay.");
    Ok(plan)
}

async fn pause(api: Api<Yandex>, live: LiveGroup, _: NoArgs) -> Result<Plan> {
    if live.group.status == "PAUSED" {
        return Ok(Plan::default());
    }
    let mut plan = call(&api, &live, "pause", &["ACTIVE"], "pauseProcesses", Some(json!({})))?;
    plan.says(Severity::Warning, "The instances keep running, but nothing scales, heals or rolls until it is resumed.");
    Ok(plan)
}

async fn resume(api: Api<Yandex>, live: LiveGroup, _: NoArgs) -> Result<Plan> {
    if live.group.status == "ACTIVE" {
        return Ok(Plan::default());
    }
    let mut plan = call(&api, &live, "resume", &["PAUSED"], "resumeProcesses", Some(json!({})))?;
    plan.consequences.extend(effects::backlog(&live, &live.args));
    plan.says(Severity::Note, "What was changed while it was paused takes effect.");
    Ok(plan)
}

async fn rolling_restart(api: Api<Yandex>, live: LiveGroup, options: RollOptions) -> Result<Plan> {
    roll(&api, &live, &options, "restart", "rollingRestart", (Severity::Downtime, String::new()))
}

async fn rolling_recreate(api: Api<Yandex>, live: LiveGroup, options: RollOptions) -> Result<Plan> {
    let loss = format!(", destroying {}", effects::LOST_WITH_AN_INSTANCE);
    roll(&api, &live, &options, "recreate", "rollingRecreate", (Severity::Destroy, loss))
}

fn roll(
    api: &Api<Yandex>,
    live: &LiveGroup,
    RollOptions { instances }: &RollOptions,
    verb: &str,
    method: &str,
    (severity, loss): (Severity, String),
) -> Result<Plan> {
    let members = &live.group.members;
    if let Some(stranger) = instances.iter().find(|name| !members.iter().any(|member| member.goes_by(name))) {
        let near = text::suggestion(stranger, members.iter().map(|member| &*member.name));
        return Err(Fault::field("instances", format!("the group has no instance {stranger:?}{near}")));
    }
    // An empty list is not known to mean all of them.
    let chosen = members.iter().filter(|member| instances.is_empty() || instances.iter().any(|it| member.goes_by(it)));
    let ids: Vec<_> = chosen.map(|member| &member.id).collect();
    let mut plan = call(api, live, verb, &["ACTIVE"], method, Some(json!({"managedInstanceIds": ids})))?;
    if ids.is_empty() {
        return Ok(Plan::default());
    }
    let whom = if instances.is_empty() { "every instance".into() } else { instances.join(", ") };
    plan.says(severity, format!("{}s {whom}{loss}, {}.", text::capitalized(verb), effects::pace(&live.args)));
    plan.consequences.extend(effects::patience(&live.args));
    Ok(plan)
}

async fn show_log(api: Api<Yandex>, live: LiveGroup) -> Result<Effect> {
    let events = log(&api, &live.group.id, LARGEST_PAGE).await?;
    Ok(history(events.iter().map(|event| operation::dated(Some(event.at), &event.text))))
}

async fn show_operations(api: Api<Yandex>, live: LiveGroup) -> Result<Effect> {
    let list = api.compute.get(&["instanceGroups", &live.group.id, "operations"]);
    let operations = latest(&api, list, "operations", 100, |operation: &Operation| operation.created_at).await?;
    Ok(history(operations.iter().map(Operation::line)))
}

fn history(lines: impl Iterator<Item = String>) -> Effect {
    Effect::Show(lines.reduce(|text, line| text + "\n" + &line).unwrap_or_else(|| "Nothing is on record.".into()))
}
