//! `scaleway.server`.

mod list;
mod row;
mod sides;

pub use sides::SidesByZone;

use super::Scaleway;
use super::endpoint::{SERVERS, decode};
use crate::clouds::prelude::*;

pub struct Servers;

impl Kind for Servers {
    const INFO: KindInfo = KindInfo {
        name: "scaleway.server",
        noun: "server",
        columns: &["type", "zone", "address", "cost", "age", "labels"],
        machine: true,
        audited: true,
        ..KindInfo::PLAIN
    };

    type Cloud = Scaleway;
    type Live = (Resource, Value);
    type Args = NoArgs;

    async fn list(api: &Api<Scaleway>, listing: &mut Listing) -> Result<()> {
        list::list(&SERVERS.at(api, &listing.scope()), listing).await
    }

    async fn read(api: &Api<Scaleway>, at: &Locator) -> Result<Self::Live> {
        let raw = SERVERS.at(api, &at.scope).raw(&at.id).await?;
        let server: row::Server = decode(&raw)?;
        Ok((server.resource(&at.scope, &sides::Sides::of(api, &at.scope, &server).await), raw))
    }

    fn describe((resource, raw): &Self::Live) -> Description {
        Description { resource: resource.clone(), raw: raw.clone(), ..Description::default() }
    }

    fn import_id(at: &Locator) -> String {
        super::place::import_id(at)
    }
}
