//! `openstack.server`.

mod plans;
pub mod trace;

use super::endpoint::Endpoint;
use super::{OpenStack, attachment, public};
use crate::clouds::prelude::*;

/// A longer list is polled for what changed. That misses tags and floating addresses until the next full sweep.
const SHORT_LIST: usize = 200;
const CONSOLE_LINES: u32 = 2_000;

pub struct Servers;

/// What can be changed on a server.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServerArgs {
    /// Its name in the cloud. The guest's host name stays.
    #[schemars(length(min = 1, max = 255))]
    name: String,
    /// Words to find it by, with no slash or comma.
    #[serde(default)]
    #[schemars(length(max = 50), inner(length(min = 1, max = 60), pattern("^[^,/]*$")), transform = common)]
    #[schemars(transform = spelled("free of , and /"))]
    tags: Vec<String>,
}

/// In an outage Nova lists stubs, which have little more than an id.
#[derive(Clone, Deserialize)]
pub struct Server {
    pub id: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    name: String,
    #[serde(default)]
    pub status: String,
    #[serde(rename = "OS-EXT-STS:task_state")]
    task: Option<String>,
    #[serde(rename = "OS-EXT-AZ:availability_zone")]
    zone: Option<String>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    flavor: Flavor,
    /// An object, or `""` if it boots from a volume.
    #[serde(default)]
    image: Value,
    #[serde(default, deserialize_with = "lenient::nullable")]
    addresses: BTreeMap<String, Vec<Address>>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    metadata: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    tags: Vec<String>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    locked: bool,
    #[serde(default)]
    fault: Value,
    #[serde(default, deserialize_with = "lenient::time")]
    created: Option<Timestamp>,
    #[serde(rename = "os-extended-volumes:volumes_attached", default, deserialize_with = "lenient::nullable")]
    pub disks: Vec<Disk>,
}

#[derive(Clone, Default, Deserialize)]
struct Flavor {
    /// All that there is before microversion 2.47.
    id: Option<String>,
    original_name: Option<String>,
}

#[derive(Clone, Deserialize)]
struct Address {
    addr: String,
    #[serde(rename = "OS-EXT-IPS:type", default)]
    kind: String,
}

#[derive(Clone, Deserialize)]
pub struct Disk {
    pub id: String,
    #[serde(default)]
    pub delete_on_termination: bool,
}

#[derive(Clone)]
pub struct LiveServer {
    nova: Endpoint,
    server: Server,
    raw: Value,
}

impl Server {
    pub async fn find(nova: &Endpoint, id: &str) -> Result<Option<Self>> {
        nova.find(&["servers", id], "server").await
    }

    pub fn title(&self) -> &str {
        if self.name.is_empty() { &self.id } else { &self.name }
    }

    pub fn boots_from_volume(&self) -> bool {
        self.image == ""
    }

    /// It is on no hypervisor, so its volumes are only reserved.
    pub fn is_offloaded(&self) -> bool {
        self.status == "SHELVED_OFFLOADED"
    }

    fn is_deleted(&self) -> bool {
        matches!(self.status.as_str(), "DELETED" | "SOFT_DELETED")
    }

    /// Why Nova would refuse what only an idle server in one of these states can do.
    pub fn objection(&self, states: &[&str]) -> Option<String> {
        let Self { status, .. } = self;
        let why = match &self.task {
            _ if self.locked => "is locked".into(),
            Some(task) => format!("is busy ({task})"),
            None if states.contains(&status.as_str()) => return None,
            None => format!("is {status}, and must be {}", states.join(" or ")),
        };
        Some(format!("server {} {why}", self.title()))
    }

    /// The status stays as it was while a server stops, starts or is deleted.
    fn health(&self) -> Health {
        match self.status.as_str() {
            _ if self.task.is_some() => Health::Busy,
            "ACTIVE" => Health::Ok,
            "SHUTOFF" | "PAUSED" | "SUSPENDED" | "SHELVED" | "SHELVED_OFFLOADED" | "SOFT_DELETED" => Health::Off,
            "BUILD" | "REBOOT" | "HARD_REBOOT" | "RESIZE" | "REVERT_RESIZE" | "MIGRATING" | "REBUILD" | "PASSWORD" => {
                Health::Busy
            }
            "VERIFY_RESIZE" | "RESCUE" => Health::Warning,
            "ERROR" => Health::Error,
            _ => Health::Unknown,
        }
    }

    /// Its state, with Nova's reason if it gives one.
    fn condition(&self) -> String {
        match self.fault["message"].as_str().and_then(|message| message.lines().next()) {
            Some(reason) => format!("{}: {reason:.200}", self.status),
            None => self.status.clone(),
        }
    }

    fn resource(&self, region: &str) -> Resource {
        let mut addresses: Vec<_> = self.addresses.values().flatten().collect();
        addresses.sort_by_key(|address| (address.kind != "floating", address.addr.contains(':')));
        let broken = (self.health() == Health::Error).then(|| format!("in {}", self.condition()));
        let undecided = (self.status == "VERIFY_RESIZE").then_some("its resize waits to be confirmed or reverted");
        Resource::new(&self.id, &self.name, &self.status, self.health())
            .cell("type", self.flavor.original_name.as_ref().or(self.flavor.id.as_ref()))
            .cell("zone", region)
            .cell("az", self.zone.as_ref())
            .cell("task", self.task.as_ref())
            .cell("locked", self.locked.then_some("locked"))
            .cell("age", self.created)
            .addresses(addresses.iter().map(|address| &address.addr))
            .tags(&self.tags)
            .labels(public(&self.metadata))
            .finding("error", broken, None)
            .finding("unconfirmed-resize", undecided, None)
    }
}

register!(Servers);

impl Kind for Servers {
    const INFO: KindInfo = KindInfo {
        name: "openstack.server",
        noun: "server",
        columns: &["address", "type", "zone", "task", "age", "az", "labels"],
        machine: true,
        audited: true,
        edits: true,
        ..KindInfo::PLAIN
    };

    type Cloud = OpenStack;
    type Live = LiveServer;
    type Args = ServerArgs;

    async fn list(api: &Api<OpenStack>, listing: &mut Listing) -> Result<()> {
        let nova = Endpoint::nova(api, &listing.scope()).await?;
        let since = listing.mark.clone();
        listing.keep_unseen(since.is_some());
        let mut pages = 0;
        let take = |mut page: Items<Server>| {
            pages += 1;
            page.read.extract_if(.., |server| server.is_deleted()).for_each(|server| listing.remove(&server.id));
            listing.add(page, |server| server.resource(&nova.region));
        };
        let began = nova.pages("servers", since.as_deref().map(|since| ("changes-since", since)), take).await?;
        let long = since.is_some() || pages > 1 || listing.known() > SHORT_LIST;
        listing.mark = began.filter(|_| long).map(|time| format!("{time:.0}"));
        Ok(())
    }

    async fn read(api: &Api<OpenStack>, at: &Locator) -> Result<LiveServer> {
        let nova = Endpoint::nova(api, &at.scope).await?;
        let (server, raw) = nova.get(&["servers", &at.id]).await?.both(&["server"])?;
        Ok(LiveServer { nova, server, raw })
    }

    fn describe(LiveServer { nova, server, raw }: &LiveServer) -> Description {
        let volumes = || server.disks.iter().map(|disk| &disk.id);
        let groups = raw["security_groups"].as_array().into_iter().flatten().map(|group| &group["name"]);
        Description {
            resource: server.resource(&nova.region),
            outputs: json!({
                "description": raw["description"],
                "vcpus": raw["flavor"]["vcpus"],
                "ramMb": raw["flavor"]["ram"],
                "diskGb": raw["flavor"]["disk"],
                "imageId": server.image["id"],
                "bootsFromVolume": server.boots_from_volume(),
                "keyPair": raw["key_name"],
                "securityGroups": Vec::from_iter(groups),
                "networks": Vec::from_iter(server.addresses.keys()),
                "lockedReason": raw["locked_reason"],
                "fault": server.fault["message"],
            }),
            raw: raw.clone(),
            links: vec![
                attachment::link(volumes().map(|volume| (&server.id, volume))),
                Link::to("volumes", "openstack.volume", volumes()),
            ],
            scaling: None,
        }
    }

    fn actions() -> Vec<Action<Self>> {
        vec![
            Action::plan("start", "Start the server", plans::start),
            Action::plan("stop", "Shut the server down", plans::stop),
            Action::plan("reboot", "Ask the guest to restart", plans::reboot),
            Action::plan("hard-reboot", "Cut the power and start it again", plans::hard_reboot),
            Action::plan("delete", "Delete the server", plans::delete),
            Action::fetch("console-log", "Show the end of its console log", console_log),
        ]
    }

    fn args(LiveServer { server, .. }: &LiveServer) -> ServerArgs {
        ServerArgs { name: server.name.clone(), tags: server.tags.clone() }
    }

    fn check(args: &ServerArgs, rules: &mut Rules) {
        rules.require(args.name.trim() == args.name, &["name"], "cannot begin or end with a space");
    }

    async fn update(_: &Api<OpenStack>, live: &LiveServer, base: &ServerArgs, wanted: &ServerArgs) -> Result<Plan> {
        plans::update(live, base, wanted).await
    }
}

async fn console_log(_: Api<OpenStack>, LiveServer { nova, server, .. }: LiveServer) -> Result<Effect> {
    let body = json!({"os-getConsoleOutput": {"length": CONSOLE_LINES}});
    let request =
        |nova: Service| nova.post(&["servers", &server.id, "action"]).purpose(Purpose::Read).json(body.clone());
    Ok(Effect::Show(nova.read(request).await?.maybe_at(&["output"])?.unwrap_or_default()))
}
