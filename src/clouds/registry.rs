//! Every cloud and kind, by name.

use std::sync::LazyLock;

use super::{AnyCloud, AnyKind, openstack, scaleway, upcloud, vultr, yandex};
use crate::model::text::suggestion;
use crate::model::{Fault, Result};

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
        let hint = match suggestion(name, names()) {
            near if near.is_empty() => format!("; there are {}", names().collect::<Vec<_>>().join(", ")),
            near => near,
        };
        Fault::invalid(format!("no kind is called {name:?}{hint}"))
    })
}
