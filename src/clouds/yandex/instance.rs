//! `yandex.instance`: a machine, on its own or in a group.

use futures_util::future::try_join_all;

use super::group::{Group, Managed};
use super::machine::{Hardware, Interface, addresses};
use super::{Yandex, maps, operation, pages};
use crate::clouds::prelude::*;

pub struct Instances;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Instance {
    id: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    status: String,
    #[serde(default)]
    labels: BTreeMap<String, String>,
    #[serde(default)]
    zone_id: String,
    #[serde(default)]
    platform_id: String,
    #[serde(default)]
    resources: Hardware,
    #[serde(default)]
    network_interfaces: Vec<Interface>,
    #[serde(default, deserialize_with = "lenient::time")]
    created_at: Option<Timestamp>,
}

#[derive(Clone)]
pub struct LiveInstance {
    instance: Instance,
    /// The group that manages it, or why that is not known.
    manager: Result<Option<Group>>,
    raw: Value,
}

/// A Compute Cloud machine.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct InstanceArgs {
    /// Its name, unique in its folder: lower-case letters, digits, dashes and underscores.
    #[serde(default)]
    #[schemars(pattern("^[a-z]([-_a-z0-9]{0,61}[a-z0-9])?$"), transform = common)]
    #[schemars(transform = spelled("up to 63 lower-case letters, digits, - and _, from a letter to a letter or digit"))]
    name: String,
    /// Its labels.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 64), transform = common)]
    labels: BTreeMap<String, String>,
    /// A note on it.
    #[serde(default)]
    #[schemars(length(max = 256))]
    description: String,
}

impl Instance {
    fn health(&self) -> Health {
        match self.status.as_str() {
            "RUNNING" => Health::Ok,
            "STOPPED" => Health::Off,
            "ERROR" | "CRASHED" => Health::Error,
            "PROVISIONING" | "STARTING" | "STOPPING" | "RESTARTING" | "UPDATING" | "DELETING" => Health::Busy,
            _ => Health::Unknown,
        }
    }

    fn resource(&self) -> Resource {
        let broken = (self.health() == Health::Error).then(|| format!("its status is {}", self.status));
        Resource::new(&self.id, &self.name, &self.status, self.health())
            .cell("type", self.resources.to_string())
            .cell("zone", &self.zone_id)
            .cell("platform", &self.platform_id)
            .cell("age", self.created_at)
            .addresses(addresses(&self.network_interfaces))
            .labels(&self.labels)
            .finding("error", broken, None)
    }
}

/// A machine does not name its group, so the folder's groups are asked.
async fn manager_of(api: &Api<Yandex>, at: &Locator) -> Result<Option<Group>> {
    let asked = Group::all(api, &at.scope).await?.read.into_iter().map(|group| async {
        let members = unless_gone(Managed::all(api, &group.id).await)?.unwrap_or_default();
        Ok::<_, Fault>(members.iter().any(|member| member.instance_id == at.id).then_some(group))
    });
    Ok(try_join_all(asked).await?.into_iter().flatten().next())
}

register!(Instances);

impl Kind for Instances {
    const INFO: KindInfo = KindInfo {
        name: "yandex.instance",
        noun: "instance",
        columns: &["type", "zone", "address", "platform", "age", "labels"],
        machine: true,
        audited: true,
        edits: true,
        ..KindInfo::PLAIN
    };

    type Cloud = Yandex;
    type Live = LiveInstance;
    type Args = InstanceArgs;

    async fn list(api: &Api<Yandex>, listing: &mut Listing) -> Result<()> {
        let list = api.compute.get(&["instances"]).query("folderId", listing.scope());
        pages(api, list, "instances", |page| listing.add(page, Instance::resource)).await
    }

    async fn read(api: &Api<Yandex>, at: &Locator) -> Result<LiveInstance> {
        let full = api.send(api.compute.get(&["instances", &at.id]).query("view", "FULL"));
        let (reply, manager) = tokio::join!(full, manager_of(api, at));
        let (instance, raw) = reply?.both(&[])?;
        Ok(LiveInstance { instance, manager, raw })
    }

    fn describe(LiveInstance { instance, manager, raw }: &LiveInstance) -> Description {
        let group = manager.as_ref().ok().and_then(Option::as_ref);
        Description {
            resource: instance.resource(),
            outputs: json!({
                "group": group.map(|group| group.resource().name),
                "fqdn": raw["fqdn"],
                "folderId": raw["folderId"],
                "createdAt": raw["createdAt"],
                "preemptible": raw["schedulingPolicy"]["preemptible"] == true,
                "serviceAccountId": raw["serviceAccountId"],
                "bootDisk": raw["bootDisk"],
                "secondaryDisks": raw["secondaryDisks"],
                "networkInterfaces": Vec::from_iter(instance.network_interfaces.iter().map(Interface::output)),
            }),
            raw: raw.clone(),
            links: vec![Link::to("group", "yandex.instance-group", group.map(|group| &group.id))],
            scaling: None,
        }
    }

    fn actions() -> Vec<Action<Self>> {
        vec![
            Action::plan("start", "Start it", start),
            Action::plan("stop", "Shut it down", stop),
            Action::plan("reboot", "Restart it", reboot),
            Action::plan("delete", "Delete it", delete),
        ]
    }

    fn args(live: &LiveInstance) -> InstanceArgs {
        let Instance { name, labels, description, .. } = live.instance.clone();
        InstanceArgs { name, labels, description }
    }

    fn check(args: &InstanceArgs, rules: &mut Rules) {
        maps::check(rules, "labels", &args.labels, maps::LABELS);
    }

    async fn update(
        api: &Api<Yandex>,
        live: &LiveInstance,
        base: &InstanceArgs,
        wanted: &InstanceArgs,
    ) -> Result<Plan> {
        let mut body = changed(&json!(base), &json!(wanted));
        let fields = Vec::from_iter(body.as_object().into_iter().flatten().map(|(key, _)| key.as_str()));
        body["updateMask"] = json!(fields.join(","));
        let request = api.compute.patch(&["instances", &live.instance.id]).json(body);
        let write = operation::write("update the instance", request);
        let plan = operation::followed(api, write, "wait until it is applied", operation::enough(api));
        Ok(live.warned(plan, "may undo this; edit its template instead"))
    }
}

impl LiveInstance {
    /// Adds what the group that manages it does about the plan.
    fn warned(&self, mut plan: Plan, reaction: &str) -> Plan {
        let warning = match &self.manager {
            Ok(None) => return plan,
            Ok(Some(group)) => format!("The group {} manages this instance, and {reaction}.", group.resource().name),
            Err(fault) => format!("Whether a group manages this instance is not known: {fault}"),
        };
        plan.says(Severity::Warning, warning);
        plan
    }

    /// The plan of a call that it takes in the statuses `from`, and that leaves it `end`.
    fn power(
        &self,
        api: &Api<Yandex>,
        verb: &str,
        body: Option<Value>,
        from: &[&str],
        end: &'static str,
    ) -> Result<Plan> {
        let Instance { id, status, .. } = &self.instance;
        if !from.contains(&status.as_str()) {
            return Err(Fault::invalid(format!(
                "cannot {verb} {} while it is {status}",
                self.instance.resource().name
            )));
        }
        let request = api.compute.post(&["instances", &format!("{id}:{verb}")]).json_if(body);
        // A group may start it again before it is seen to have stopped.
        let free = matches!(self.manager, Ok(None));
        let reached =
            operation::until(api, api.compute.get(&["instances", id]), move |it: Option<Instance>| match it {
                Some(it) if it.health() == Health::Error => Verdict::Failed(format!("it is {}", it.status)),
                Some(it) => Verdict::done_if(it.status == end || !free, it.status),
                None => Verdict::vanished(),
            });
        let waiting = format!("wait until it is {}", end.to_lowercase());
        Ok(operation::followed(api, operation::write(format!("{verb} it"), request), &waiting, reached))
    }
}

async fn start(api: Api<Yandex>, live: LiveInstance, _: NoArgs) -> Result<Plan> {
    if matches!(live.instance.status.as_str(), "RUNNING" | "STARTING") {
        return Ok(Plan::default());
    }
    let plan = live.power(&api, "start", Some(json!({})), &["STOPPED", "ERROR", "CRASHED"], "RUNNING")?;
    Ok(live.warned(plan, "may stop it again; start the group instead"))
}

async fn stop(api: Api<Yandex>, live: LiveInstance, _: NoArgs) -> Result<Plan> {
    if matches!(live.instance.status.as_str(), "STOPPED" | "STOPPING") {
        return Ok(Plan::default());
    }
    let mut plan = live.power(&api, "stop", Some(json!({})), &["RUNNING", "ERROR", "CRASHED"], "STOPPED")?;
    plan.says(Severity::Shrink, "It shuts down, and gives up its public address unless that is reserved.");
    plan.says(Severity::Billed, "Its disks stay.");
    Ok(live.warned(plan, "starts it again unless the group is paused"))
}

async fn reboot(api: Api<Yandex>, live: LiveInstance, _: NoArgs) -> Result<Plan> {
    let mut plan = live.power(&api, "restart", None, &["RUNNING", "ERROR", "CRASHED"], "RUNNING")?;
    plan.says(Severity::Downtime, "It is down while it restarts.");
    Ok(live.warned(plan, "may take it for failed; the group's rolling-restart closes its traffic first"))
}

async fn delete(api: Api<Yandex>, live: LiveInstance, _: NoArgs) -> Result<Plan> {
    let path = ["instances", &live.instance.id];
    let gone = operation::until(&api, api.compute.get(&path), |instance: Option<Instance>| {
        instance.map_or_else(Verdict::done, |instance| Verdict::Pending(instance.status))
    });
    let write = operation::write("delete the instance", api.compute.delete(&path)).seen_by(gone.clone());
    let mut plan = operation::followed(&api, write, "wait until it is gone", gone);
    let disks = live.raw.get("bootDisk").into_iter().chain(live.raw["secondaryDisks"].as_array().into_iter().flatten());
    let (lost, kept): (Vec<_>, Vec<_>) = disks.partition(|disk| disk["autoDelete"] == true);
    let ids = |disks: &[&Value]| Vec::from_iter(disks.iter().filter_map(|disk| disk["diskId"].as_str())).join(", ");
    match lost.len() {
        0 => plan.says(Severity::Destroy, "The machine is destroyed."),
        n => plan
            .says(Severity::Destroy, format!("The machine is destroyed, with {}: {}.", count(n, "disk"), ids(&lost))),
    };
    if !kept.is_empty() {
        plan.says(Severity::Billed, format!("It leaves {}: {}.", count(kept.len(), "disk"), ids(&kept)));
    }
    Ok(live.warned(plan, "makes another in its place; scale the group to have fewer"))
}
