//! Every cloud and kind, by name.

use std::sync::LazyLock;

use super::{AnyCloud, AnyKind, Cloud, Kind, openstack, scaleway, upcloud, vultr, yandex};
use crate::model::text::suggestion;
use crate::model::{Fault, KindInfo, Result};

/// Makes a [`Kind`] known. It stands in the kind's own file, so there is no list of kinds to keep in step.
macro_rules! register {
    ($kind:ty) => {
        inventory::submit!($crate::clouds::registry::Registered::of::<$kind>());
    };
}
pub(super) use register;

pub struct Registered {
    info: &'static KindInfo,
    erase: fn() -> AnyKind,
}

inventory::collect!(Registered);

impl Registered {
    pub const fn of<K: Kind>() -> Self {
        Self { info: const { &K::INFO }, erase: AnyKind::of::<K> }
    }
}

/// The main kind, and then the others by name.
pub(super) fn kinds_of<C: Cloud>() -> Vec<AnyKind> {
    let own = inventory::iter::<Registered>().filter(|kind| kind.info.cloud() == C::INFO.name);
    let mut kinds: Vec<_> = own.map(|kind| (kind.erase)()).collect();
    kinds.sort_by_key(|kind| (kind.info.name != C::Main::INFO.name, kind.info.name));
    kinds
}

/// In the order of Home's panes.
pub fn clouds() -> &'static [AnyCloud] {
    static CLOUDS: LazyLock<Vec<AnyCloud>> = LazyLock::new(|| {
        vec![
            AnyCloud::of::<scaleway::Scaleway>(),
            AnyCloud::of::<upcloud::UpCloud>(),
            AnyCloud::of::<yandex::Yandex>(),
            AnyCloud::of::<openstack::OpenStack>(),
            AnyCloud::of::<vultr::Vultr>(),
        ]
    });
    &CLOUDS
}

pub fn kinds() -> impl Iterator<Item = &'static AnyKind> {
    clouds().iter().flat_map(|cloud| &cloud.kinds)
}

pub fn cloud_named(name: &str) -> Result<&'static AnyCloud> {
    let names = || clouds().iter().map(|cloud| cloud.info.name);
    clouds().iter().find(|cloud| cloud.info.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let all = names().collect::<Vec<_>>().join(", ");
        Fault::invalid(format!("no cloud is called {name:?}; there are {all}{}", suggestion(name, names())))
    })
}

pub fn kind_named(name: &str) -> Result<&'static AnyKind> {
    let names = || kinds().map(|kind| kind.info.name);
    kinds().find(|kind| kind.info.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let stem = name.to_lowercase();
        let having = Vec::from_iter(names().filter(|known| known.contains(stem.trim_end_matches('s'))));
        let hint = match suggestion(name, names()) {
            _ if !having.is_empty() => format!("; did you mean {}?", having.join(" or ")),
            near if near.is_empty() => format!("; there are {}", names().collect::<Vec<_>>().join(", ")),
            near => near,
        };
        Fault::invalid(format!("no kind is called {name:?}{hint}"))
    })
}
