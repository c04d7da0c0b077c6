//! Creating, changing and deleting a server group.

use super::args::GroupArgs;
use super::{Group, Groups, LiveGroup, STRICT_START_CAN_FAIL};
use crate::clouds::prelude::*;
use crate::clouds::upcloud::labels::{self, Labelled};
use crate::clouds::upcloud::server::Server;
use crate::clouds::upcloud::{UpCloud, deleting};

pub async fn create(api: &Api<UpCloud>, args: &GroupArgs) -> Result<Plan> {
    let groups = Group::all(api).await?.read;
    let servers = if args.members.is_empty() { Vec::new() } else { Server::all(api).await?.read };
    if !args.members.is_empty() {
        require_tracking(args)?;
        admit(&args.members, &servers, &groups)?;
    }

    let mut fields: Value = Groups::settings(args).into_iter().collect();
    if !args.labels.is_empty() {
        fields["labels"] = labels::to_wire(&args.labels);
    }
    if !args.members.is_empty() {
        fields["servers"] = json!({"server": args.members});
    }
    // Titles are not unique, so ours is the one that was not there before.
    let namesakes: Vec<_> = groups.into_iter().filter(|old| old.title == args.title).map(|old| old.uuid).collect();
    let mut plan = Plan::default();
    if !namesakes.is_empty() {
        plan.says(Severity::Warning, format!("There is already a group {}; the name will be ambiguous.", args.title));
    }
    let title = args.title.clone();
    let exists = api.check(|api, _| async move {
        let groups = Group::all(&api).await?.read;
        let ours = groups.iter().find(|group| group.title == title && !namesakes.contains(&group.uuid));
        Ok(ours.map_or(Verdict::Pending(String::new()), |group| Verdict::Done(Bindings::of("group.id", &group.uuid))))
    });
    let request = api.v1.post(&["server-group"]).json(json!({"server_group": fields}));
    let write = Write::new(format!("create server group {}", args.title), request);
    plan.step(write.bind("group.id", Source::Body("/server_group/uuid")).seen_by(exists)).read_back();
    foretell_placement(&mut plan, args, &servers);
    plan.creates = Some(Locator::new(bound("group.id"), ""));
    Ok(plan)
}

/// Members go one call each: a whole list would evict whoever joined meanwhile.
pub async fn update(api: &Api<UpCloud>, live: &LiveGroup, base: &GroupArgs, wanted: &GroupArgs) -> Result<Plan> {
    let only_in = |these: &GroupArgs, those: &GroupArgs| -> Vec<String> {
        these.members.iter().filter(|uuid| !those.members.contains(uuid)).cloned().collect()
    };
    let (leaving, joining) = (only_in(base, wanted), only_in(wanted, base));
    if !leaving.is_empty() || !joining.is_empty() {
        require_tracking(wanted)?;
    }
    if !joining.is_empty() {
        admit(&joining, live.servers.as_ref().map_err(Clone::clone)?, &Group::all(api).await?.read)?;
    }

    let group = &live.group.uuid;
    let members = ["server-group", group, "servers"];
    let is_member = |uuid: &String, expected: bool| {
        let uuid = uuid.clone();
        let judge = move |live: &LiveGroup| Verdict::done_if(live.group.servers.contains(&uuid) == expected, "");
        api.until::<Groups>(&Locator::new(group, ""), judge)
    };
    // In this order, a policy that gets stricter no longer sees who leaves, and one that gets looser admits who joins.
    let mut plan = Plan::default();
    for uuid in &leaving {
        let request = api.v1.delete(&members).join(&[uuid]);
        plan.step(Write::new(format!("remove {}", live.name_of(uuid)), request).seen_by(is_member(uuid, false)));
    }
    Groups::edit(api, &mut plan, group, live, wanted, &wanted.labels);
    for uuid in &joining {
        let request = api.v1.post(&members).json(json!({"server": {"uuid": uuid}}));
        plan.step(Write::new(format!("add {}", live.name_of(uuid)), request).seen_by(is_member(uuid, true)));
    }
    plan.read_back();
    if !joining.is_empty() || wanted.anti_affinity_policy != base.anti_affinity_policy {
        foretell_placement(&mut plan, wanted, live.servers.as_deref().unwrap_or_default());
    }
    // Another job may be adding the same server to another group.
    plan.locks = joining;
    Ok(plan)
}

fn require_tracking(args: &GroupArgs) -> Result<()> {
    let mut rules = Rules::default();
    rules.require(args.track_members, &["members", "trackMembers"], "cannot be set while trackMembers is false");
    rules.finish()
}

fn admit(joining: &[String], servers: &[Server], groups: &[Group]) -> Result<()> {
    let (mut rules, group_of) = (Rules::default(), Group::by_member(groups));
    for uuid in joining {
        let objection = match servers.iter().find(|server| server.uuid == *uuid) {
            Some(Server { title, .. }) => group_of.get(uuid.as_str()).map(|group| {
                format!(
                    "{title} is in the group {}, and a server can be in one only; remove it there first",
                    group.title
                )
            }),
            None => {
                let near = text::suggestion(uuid, servers.iter().map(|server| &*server.title));
                Some(format!("nothing is called {uuid:?}{near}"))
            }
        };
        rules.heed(objection, &["members"]);
    }
    rules.finish()
}

/// A policy moves no running server, so members that share a host now will be unmet.
fn foretell_placement(plan: &mut Plan, args: &GroupArgs, servers: &[Server]) {
    if args.anti_affinity_policy == "no" {
        return;
    }
    let mut on_host = BTreeMap::<_, Vec<_>>::new();
    for server in servers.iter().filter(|server| args.members.contains(&server.uuid)) {
        if let Some(host) = server.host() {
            on_host.entry(host).or_default().push(&*server.title);
        }
    }
    let strict = args.anti_affinity_policy == "strict";
    let outcome = if strict { "UpCloud may refuse that in a strict group" } else { "they stay unmet until a repair" };
    for (host, names) in on_host.into_iter().filter(|(_, names)| names.len() > 1) {
        plan.says(Severity::Warning, format!("{} share the host {host}; {outcome}.", names.join(" and ")));
    }
    plan.says(Severity::Note, "No running server moves: the policy applies when a member next starts.");
    if strict {
        plan.says(Severity::Note, STRICT_START_CAN_FAIL);
    }
}

pub async fn delete(api: Api<UpCloud>, LiveGroup { group, .. }: LiveGroup, _: NoArgs) -> Result<Plan> {
    let request = api.v1.delete(&["server-group", &group.uuid]);
    let mut plan = Plan::of(deleting::<Groups>(&api, &group.uuid, &group.title, request));
    if !group.servers.is_empty() {
        plan.says(
            Severity::Warning,
            "Its servers stay as they are, and nothing keeps them on separate hosts any more.",
        );
    }
    Ok(plan)
}
