//! `scaleway.server`.

mod args;
mod create;
mod delete;
mod list;
mod live;
mod needs;
mod power;
mod row;
mod sides;
mod steps;
mod update;

use args::ServerArgs;
use live::LiveServer;
use power::Power;
pub use sides::SidesByZone;

use super::catalog::Catalog;
use super::endpoint::SERVERS;
use super::{Scaleway, image, place};
use crate::clouds::prelude::*;

const COST_NOTE: &str = "compute only";

pub struct Servers;

register!(Servers);

impl Kind for Servers {
    const INFO: KindInfo = KindInfo {
        name: "scaleway.server",
        noun: "server",
        columns: &["type", "zone", "address", "cost", "age", "labels"],
        machine: true,
        audited: true,
        import: Some(Import {
            package: super::PULUMI_PACKAGE,
            class: "InstanceServer",
            token: "scaleway:index/instanceServer:InstanceServer",
            terraform: "scaleway_instance_server",
        }),
        ..super::part::EDITABLE
    };

    type Cloud = Scaleway;
    type Live = LiveServer;
    type Args = ServerArgs;

    async fn list(api: &Api<Scaleway>, listing: &mut Listing) -> Result<()> {
        list::list(&SERVERS.at(api, &listing.scope()), listing).await
    }

    async fn read(api: &Api<Scaleway>, at: &Locator) -> Result<LiveServer> {
        LiveServer::read(SERVERS.at(api, &at.scope), &at.id).await
    }

    fn describe(live: &LiveServer) -> Description {
        live.describe()
    }

    fn import_id(at: &Locator) -> String {
        place::import_id(at)
    }

    fn actions() -> Vec<Action<Self>> {
        let power = |name, help, power| {
            Action::plan(name, help, move |_, live: LiveServer, _: NoArgs| async move { power::go_to(&live, power) })
        };
        let protection = |name, help, on| {
            Action::plan(name, help, move |_, live: LiveServer, _: NoArgs| async move { Ok(power::protect(&live, on)) })
        };
        vec![
            power("start", "Power it on", Power::Started),
            power("stop", "Power it off, which ends the bill for its compute", Power::Stopped),
            Action::plan("reboot", "Reboot it", power::reboot),
            power("standby", "Halt it on its hypervisor, still billed in full", Power::Standby),
            protection("protect", "Bar it from being stopped, rebooted or deleted", true),
            protection("unprotect", "Let it be stopped, rebooted and deleted again", false),
            Action::plan("delete", "Delete it; its volumes and IPs stay unless ticked", delete::delete),
        ]
    }

    fn args(live: &LiveServer) -> ServerArgs {
        live.args()
    }

    fn normalize(args: &mut ServerArgs, live: Option<&LiveServer>) {
        args.normalize(live);
    }

    fn check(args: &ServerArgs, rules: &mut Rules) {
        args.check(rules);
    }

    async fn create(api: &Api<Scaleway>, args: &ServerArgs) -> Result<Plan> {
        create::create(api, args).await
    }

    async fn update(_: &Api<Scaleway>, live: &LiveServer, base: &ServerArgs, wanted: &ServerArgs) -> Result<Plan> {
        update::update(live, base, wanted).await
    }

    async fn choices(api: &Api<Scaleway>, source: &str, draft: &Value) -> Result<Vec<Choice>> {
        match source {
            "types" => Catalog::choices(api, place::draft_zone(api, draft)).await,
            "images" => image::choices(api, place::draft_zone(api, draft)).await,
            _ => place::choices(api, source).await,
        }
    }

    fn picks_within(api: &Api<Scaleway>, source: &str, draft: &Value) -> Option<String> {
        place::picks_within(api, source, draft)
    }

    /// Of volumes and IPs, only the free ones and the draft's own.
    fn offers(row: &Row, draft: &Value) -> bool {
        let chosen = |field| draft[field].as_array().is_some_and(|ids| ids.iter().any(|id| id == row.id.as_str()));
        let exclusive = matches!(row.origin.kind.name, "scaleway.volume" | "scaleway.ip");
        !exclusive || row.health == Health::Off || chosen("additionalVolumeIds") || chosen("ipIds")
    }

    async fn estimate(api: &Api<Scaleway>, draft: &Value) -> Result<Option<Cost>> {
        let Some(server_type) = draft["type"].as_str() else { return Ok(None) };
        let price = Catalog::fetch(api, place::draft_zone(api, draft)).await?.price(&server_type.to_uppercase());
        Ok(Some(running_cost(None, price, Power::deserialize(&draft["state"]).unwrap_or_default())))
    }

    fn copy(args: &mut ServerArgs) {
        args.name += "-copy";
        (args.root_volume.name, args.root_volume.volume_id) = (None, None);
        args.additional_volume_ids.clear();
        args.ip_ids.clear();
    }
}

/// The cost of leaving a server of this `price` in `state`. One that stays stopped shows what running would cost.
fn running_cost(before: Option<&LiveServer>, price: Option<Money>, state: Power) -> Cost {
    let idle = state == Power::Stopped && before.is_none_or(|live| live.power() == Power::Stopped);
    let note = if idle { format!("{COST_NOTE}, once it runs") } else { COST_NOTE.into() };
    let cost = |state: Power, price| if idle { price } else { state.cost(price) };
    match before {
        Some(live) => Cost::change(cost(live.power(), live.price()), cost(state, price), note),
        None => Cost::added(cost(state, price), note),
    }
}
