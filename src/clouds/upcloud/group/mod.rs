//! `upcloud.server-group`.

mod args;
mod plans;
mod repair;

use std::collections::HashMap;

use args::GroupArgs;

use super::labels::{self, Labelled, Labels};
use super::server::Server;
use super::{UpCloud, all, one, wrapped};
use crate::clouds::prelude::*;

pub const STRICT_START_CAN_FAIL: &str =
    "In a strict group a start fails if no separate host is free, and the server then stays stopped.";

pub struct Groups;

#[derive(Clone, Deserialize)]
pub struct Group {
    pub uuid: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub title: String,
    #[serde(default)]
    anti_affinity: Value,
    #[serde(default, deserialize_with = "lenient::nullable")]
    anti_affinity_status: Vec<Placement>,
    #[serde(default, deserialize_with = "wrapped")]
    pub servers: Vec<String>,
    #[serde(default)]
    labels: Labels,
}

#[derive(Clone, Deserialize)]
struct Placement {
    uuid: Option<String>,
    status: Option<String>,
}

#[derive(Clone)]
pub struct LiveGroup {
    group: Group,
    /// The account's. A group can be read without them, but not every change can be planned.
    servers: Result<Vec<Server>>,
    raw: Value,
}

impl Group {
    pub async fn all(api: &Api<UpCloud>) -> Result<Items<Self>> {
        all(api, &["server-group"], ["server_groups", "server_group"]).await
    }

    pub fn by_member(groups: &[Self]) -> HashMap<&str, &Self> {
        groups.iter().flat_map(|group| group.servers.iter().map(move |uuid| (uuid.as_str(), group))).collect()
    }

    /// It was once sent as 1 or 0.
    fn policy(&self) -> &str {
        self.anti_affinity.as_str().unwrap_or(if self.anti_affinity == 1 { "yes" } else { "no" })
    }

    pub fn is_strict(&self) -> bool {
        self.policy() == "strict"
    }

    /// `met` or `unmet`, where the policy applies to this server.
    pub fn placement(&self, server: &str) -> Option<&str> {
        let entry = self.anti_affinity_status.iter().find(|entry| entry.uuid.as_deref() == Some(server))?;
        entry.status.as_deref().filter(|_| self.policy() != "no")
    }

    pub fn is_unmet(&self, server: &str) -> bool {
        self.placement(server) == Some("unmet")
    }

    fn unmet(&self) -> usize {
        self.servers.iter().filter(|server| self.is_unmet(server)).count()
    }

    /// A group has no state of its own, so its members' word stands for one.
    fn resource(&self) -> Resource {
        let unmet = Some(self.unmet()).filter(|unmet| *unmet > 0);
        let (status, health) = match unmet {
            Some(_) => ("unmet", Health::Warning),
            None if self.policy() == "no" => ("n/a", Health::Ok),
            None => ("met", Health::Ok),
        };
        let members = count(self.servers.len(), "member");
        let reason = unmet.map(|unmet| format!("anti-affinity is unmet for {unmet} of {members}"));
        Resource::new(&self.uuid, &self.title, status, health)
            .cell("policy", self.policy())
            .cell("members", self.servers.len())
            .cell("unmet", unmet)
            .labels(&self.labels.user)
            .finding("unmet", reason, Some("repair"))
    }
}

impl LiveGroup {
    fn server(&self, uuid: &str) -> Option<&Server> {
        self.servers.iter().flatten().find(|server| server.uuid == uuid)
    }

    fn name_of<'a>(&'a self, uuid: &'a str) -> &'a str {
        self.server(uuid).map_or(uuid, |server| &server.title)
    }
}

register!(Groups);

impl Kind for Groups {
    const INFO: KindInfo = KindInfo {
        name: "upcloud.server-group",
        noun: "server group",
        columns: &["policy", "members", "unmet", "labels"],
        audited: true,
        named_by: "title",
        creates: true,
        edits: true,
        import: Some(Import {
            package: "@upcloud/pulumi-upcloud",
            class: "ServerGroup",
            token: "upcloud:index/serverGroup:ServerGroup",
            terraform: "upcloud_server_group",
        }),
        ..KindInfo::PLAIN
    };

    type Cloud = UpCloud;
    type Live = LiveGroup;
    type Args = GroupArgs;

    async fn list(api: &Api<UpCloud>, listing: &mut Listing) -> Result<()> {
        listing.add(Group::all(api).await?, Group::resource);
        Ok(())
    }

    async fn read(api: &Api<UpCloud>, at: &Locator) -> Result<LiveGroup> {
        let path = ["server-group", &at.id];
        let (group, servers) = tokio::join!(one(api, &path, "server_group"), Server::all(api));
        let (group, raw) = group?;
        Ok(LiveGroup { group, servers: servers.map(|servers| servers.read), raw })
    }

    fn describe(live @ LiveGroup { group, raw, .. }: &LiveGroup) -> Description {
        let member = |uuid: &String| {
            let server = live.server(uuid);
            json!({
                "name": live.name_of(uuid),
                "status": group.placement(uuid),
                "host": server.and_then(Server::host),
                "state": server.map(|server| &server.state),
                "id": uuid,
            })
        };
        Description {
            resource: group.resource(),
            outputs: json!({
                "placement": Vec::from_iter(group.servers.iter().map(member)),
                "systemLabels": group.labels.system,
            }),
            raw: raw.clone(),
            links: vec![Link::to("members", "upcloud.server", &group.servers)],
            scaling: None,
        }
    }

    fn actions() -> Vec<Action<Self>> {
        vec![
            Action::plan("repair", "Stop and start unmet members, one at a time", repair::plan),
            Action::plan("delete", "Delete the group; its servers stay", plans::delete),
        ]
    }

    fn args(LiveGroup { group, .. }: &LiveGroup) -> GroupArgs {
        GroupArgs {
            title: group.title.clone(),
            anti_affinity_policy: group.policy().into(),
            members: group.servers.clone(),
            labels: group.labels.user.clone(),
            track_members: true,
        }
    }

    /// Args that do not track members name none, which must not empty the group.
    fn normalize(args: &mut GroupArgs, live: Option<&LiveGroup>) {
        if let Some(live) = live.filter(|_| !args.track_members && args.members.is_empty()) {
            args.members.clone_from(&live.group.servers);
        }
    }

    fn check(args: &GroupArgs, rules: &mut Rules) {
        labels::check(&args.labels, rules);
    }

    async fn create(api: &Api<UpCloud>, args: &GroupArgs) -> Result<Plan> {
        plans::create(api, args).await
    }

    async fn update(api: &Api<UpCloud>, live: &LiveGroup, base: &GroupArgs, wanted: &GroupArgs) -> Result<Plan> {
        plans::update(api, live, base, wanted).await
    }

    async fn choices(api: &Api<UpCloud>, _servers: &str, _: &Value) -> Result<Vec<Choice>> {
        let (servers, groups) = tokio::try_join!(Server::all(api), Group::all(api))?;
        let group_of = Group::by_member(&groups.read);
        let choice = |server: &Server| {
            let group = group_of.get(&*server.uuid);
            let details = [
                Some(server.host().map_or(server.state.clone(), |host| format!("host {host}"))),
                group.and_then(|group| group.placement(&server.uuid)).map(Into::into),
                group.map(|group| format!("in {}", group.title)),
                Some(server.zone.clone()),
            ];
            Choice::new(&server.uuid, &server.title, Vec::from_iter(details.into_iter().flatten()).join("  "))
        };
        let mut choices: Vec<_> = servers.read.iter().map(choice).collect();
        choices.sort_by(|a, b| text::natural(&a.name, &b.name));
        Ok(choices)
    }

    fn copy(args: &mut GroupArgs) {
        args.title += "-copy";
        args.members.clear();
    }
}

impl Labelled for Groups {
    fn labels(live: &LiveGroup) -> &Labels {
        &live.group.labels
    }

    fn settings(args: &GroupArgs) -> Vec<(&'static str, &str)> {
        vec![("title", &args.title), ("anti_affinity", &args.anti_affinity_policy)]
    }

    fn modify(api: &Api<UpCloud>, uuid: &str, fields: Value) -> Request {
        api.v1.patch(&["server-group", uuid]).json(json!({"server_group": fields}))
    }
}
