//! `yandex.instance-group`.

mod member;
mod state;

use futures_util::future::join_all;
use member::Managed;
use state::Group;

use super::{Yandex, in_folder};
use crate::clouds::prelude::*;

pub struct Groups;

impl Kind for Groups {
    const INFO: KindInfo = KindInfo {
        name: "yandex.instance-group",
        noun: "instance group",
        columns: &["instances", "outdated", "auto", "type", "zones", "platform", "age", "labels"],
        audited: true,
        ..KindInfo::PLAIN
    };

    type Cloud = Yandex;
    type Live = (Group, Value);
    type Args = NoArgs;

    async fn list(api: &Api<Yandex>, listing: &mut Listing) -> Result<()> {
        let mut groups = in_folder::<Group>(api, &api.compute, "instanceGroups", &listing.scope()).await?;
        let unsettled = groups.read.iter_mut().filter(|group| group.is_unsettled());
        join_all(
            unsettled.map(|group| async { group.members = Managed::all(api, &group.id).await.unwrap_or_default() }),
        )
        .await;
        listing.add(groups, Group::resource);
        Ok(())
    }

    async fn read(api: &Api<Yandex>, at: &Locator) -> Result<Self::Live> {
        api.send(api.compute.get(&["instanceGroups", &at.id])).await?.both(&[])
    }

    fn describe((group, raw): &Self::Live) -> Description {
        Description { resource: group.resource(), raw: raw.clone(), ..Description::default() }
    }
}
