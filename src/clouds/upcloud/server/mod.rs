//! `upcloud.server`.

mod plans;
pub mod power;

use std::collections::HashMap;
use std::sync::Arc;

use super::group::Group;
use super::labels::{self, Labelled, Labels};
use super::prices::Prices;
use super::{UpCloud, all, one, wrapped};
use crate::clouds::prelude::*;

pub struct Servers;

/// A cloud server.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ServerArgs {
    /// The server's name. Its hostname stays as it is.
    #[schemars(length(min = 1, max = 255))]
    title: String,
    /// Labels, with keys of 2 to 32 characters.
    #[serde(default)]
    #[schemars(transform = common)]
    labels: BTreeMap<String, String>,
}

#[derive(Clone, Deserialize)]
pub struct Server {
    pub uuid: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub title: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    hostname: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub state: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub zone: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub plan: String,
    #[serde(default, deserialize_with = "lenient::number")]
    pub core_number: u32,
    /// In MiB.
    #[serde(default, deserialize_with = "lenient::number")]
    pub memory_amount: u32,
    #[serde(default, deserialize_with = "lenient::number")]
    host: u64,
    #[serde(default, deserialize_with = "lenient::time")]
    created: Option<Timestamp>,
    #[serde(default)]
    labels: Labels,
    #[serde(default, deserialize_with = "wrapped")]
    tags: Vec<String>,
    /// Not in a list.
    #[serde(default, deserialize_with = "wrapped")]
    ip_addresses: Vec<Address>,
    /// Not in a list.
    #[serde(default, deserialize_with = "wrapped")]
    storage_devices: Vec<Device>,
}

#[derive(Clone, Deserialize)]
struct Address {
    #[serde(default, deserialize_with = "lenient::nullable")]
    address: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    access: String,
    /// Only in the account's list, and not for a detached floating address.
    #[serde(default, deserialize_with = "lenient::nullable")]
    server: String,
}

#[derive(Clone, Deserialize)]
struct Device {
    #[serde(default, deserialize_with = "lenient::nullable")]
    storage: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    storage_title: String,
    #[serde(default, deserialize_with = "lenient::number")]
    storage_size: u32,
    r#type: Option<String>,
}

#[derive(Clone)]
pub struct LiveServer {
    server: Server,
    group: Option<Group>,
    prices: Arc<Prices>,
    raw: Value,
}

impl Server {
    pub async fn all(api: &Api<UpCloud>) -> Result<Items<Self>> {
        all(api, &["server"], ["servers", "server"]).await
    }

    /// A stopped server has none.
    pub fn host(&self) -> Option<u64> {
        (self.host != 0).then_some(self.host)
    }

    pub fn is_started(&self) -> bool {
        self.state == "started"
    }

    pub fn is_stopped(&self) -> bool {
        self.state == "stopped"
    }

    fn health(&self) -> Health {
        match self.state.as_str() {
            "started" => Health::Ok,
            "stopped" => Health::Off,
            "maintenance" | "pending_delete" => Health::Busy,
            "error" => Health::Error,
            _ => Health::Unknown,
        }
    }

    fn monthly(&self, prices: &Prices) -> Option<Money> {
        match self.plan.as_str() {
            "custom" => {
                prices.monthly(&self.zone, &[("server_core", self.core_number), ("server_memory", self.memory_amount)])
            }
            plan => prices.monthly(&self.zone, &[(&format!("server_plan_{plan}"), 1)]),
        }
    }

    fn disks(&self) -> impl Iterator<Item = &Device> {
        self.storage_devices.iter().filter(|device| device.r#type.as_deref() != Some("cdrom"))
    }

    fn resource(&self, addresses: &[Address], group: Option<&Group>, prices: &Prices) -> Resource {
        // The cloud's order is arbitrary, and would make rows look changed.
        let mut addresses = Vec::from_iter(addresses);
        addresses.sort_by_key(|ip| (ip.access != "public", ip.address.contains(':'), &ip.address));
        let broken = (self.health() == Health::Error).then_some("UpCloud reports it in error");
        Resource::new(&self.uuid, &self.title, &self.state, self.health())
            .alias(self.hostname.as_str())
            .cell("type", &self.plan)
            .cell("zone", &self.zone)
            .cell("group", group.map(|group| &group.title))
            .cell("placement", group.and_then(|group| group.placement(&self.uuid)))
            .cell("host", self.host().map(|host| host.to_string()))
            .cell("cores", self.core_number as usize)
            .cell("memory", Cell::Size(f64::from(self.memory_amount) / 1024.0))
            .cell("age", self.created)
            .addresses(addresses.iter().map(|ip| &ip.address))
            .labels(&self.labels.user)
            .tags(&self.tags)
            .cost(self.monthly(prices))
            .finding("error", broken, None)
    }
}

register!(Servers);

impl Kind for Servers {
    const INFO: KindInfo = KindInfo {
        name: "upcloud.server",
        noun: "server",
        columns: &["type", "zone", "address", "group", "placement", "cost", "host", "age", "labels"],
        machine: true,
        audited: true,
        edits: true,
        ..KindInfo::PLAIN
    };

    type Cloud = UpCloud;
    type Live = LiveServer;
    type Args = ServerArgs;

    async fn list(api: &Api<UpCloud>, listing: &mut Listing) -> Result<()> {
        let addresses = all::<Address>(api, &["ip_address"], ["ip_addresses", "ip_address"]);
        let (servers, addresses, groups, prices) =
            tokio::join!(Server::all(api), addresses, Group::all(api), Prices::or_empty(api));
        let (servers, groups, addresses_failed) = (servers?, groups.unwrap_or_default().read, addresses.is_err());
        let group_of = Group::by_member(&groups);
        let mut addresses_of = HashMap::<_, Vec<_>>::new();
        for address in addresses.unwrap_or_default().read {
            addresses_of.entry(address.server.clone()).or_default().push(address);
        }
        let resource = |server: &Server| {
            let addresses = addresses_of.get(&server.uuid).map_or(&[][..], Vec::as_slice);
            let mut resource = server.resource(addresses, group_of.get(&*server.uuid).copied(), &prices);
            if let Some(known) = listing.get(&server.uuid).filter(|_| addresses_failed) {
                resource.addresses.clone_from(&known.addresses);
            }
            resource
        };
        let resources: Vec<_> = servers.read.iter().map(resource).collect();
        listing.skipped(servers.unread);
        listing.extend(resources);
        Ok(())
    }

    async fn read(api: &Api<UpCloud>, at: &Locator) -> Result<LiveServer> {
        let path = ["server", &at.id];
        let (server, groups, prices) = tokio::join!(one(api, &path, "server"), Group::all(api), Prices::or_empty(api));
        let (server, raw) = server?;
        let group = groups.unwrap_or_default().read.into_iter().find(|group| group.servers.contains(&at.id));
        Ok(LiveServer { server, group, prices, raw })
    }

    fn describe(LiveServer { server, group, prices, raw }: &LiveServer) -> Description {
        let disk =
            |disk: &Device| json!({"id": disk.storage, "title": disk.storage_title, "sizeGb": disk.storage_size});
        Description {
            resource: server.resource(&server.ip_addresses, group.as_ref(), prices),
            outputs: json!({
                "hostname": server.hostname,
                "firewall": raw["firewall"],
                "disks": Vec::from_iter(server.disks().map(disk)),
                "systemLabels": server.labels.system,
            }),
            raw: raw.clone(),
            links: vec![
                Link::to("server group", "upcloud.server-group", group.iter().map(|group| &group.uuid)),
                Link::to("disks", "upcloud.storage", server.disks().map(|disk| &disk.storage)),
            ],
            scaling: None,
        }
    }

    fn actions() -> Vec<Action<Self>> {
        vec![
            Action::plan("start", "Start the server", plans::start),
            Action::plan("stop", "Shut the server down", plans::stop),
            Action::plan("reboot", "Restart the server on the same host", plans::reboot),
            Action::plan("rehost", "Stop the server, and start it on another host", plans::rehost),
            Action::plan("delete", "Delete the server; its disks stay unless ticked", plans::delete),
        ]
    }

    fn args(LiveServer { server, .. }: &LiveServer) -> ServerArgs {
        ServerArgs { title: server.title.clone(), labels: server.labels.user.clone() }
    }

    fn check(args: &ServerArgs, rules: &mut Rules) {
        labels::check(&args.labels, rules);
    }

    async fn update(api: &Api<UpCloud>, live: &LiveServer, _: &ServerArgs, wanted: &ServerArgs) -> Result<Plan> {
        let mut plan = Plan::default();
        Self::edit(api, &mut plan, &live.server.uuid, live, wanted, &wanted.labels);
        plan.read_back();
        Ok(plan)
    }
}

impl Labelled for Servers {
    fn labels(live: &LiveServer) -> &Labels {
        &live.server.labels
    }

    fn settings(args: &ServerArgs) -> Vec<(&'static str, &str)> {
        vec![("title", &args.title)]
    }

    /// Partial, despite the verb.
    fn modify(api: &Api<UpCloud>, uuid: &str, fields: Value) -> Request {
        api.v1.put(&["server", uuid]).json(json!({"server": fields}))
    }
}
