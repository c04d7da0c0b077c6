//! The clouds and their kinds: two typed traits, one adapter that erases their types, and the registry.

mod accounts;
mod action;
mod api;
mod cloud;
mod compare;
mod erased;
mod kind;
mod listing;
mod login;
mod profile;
mod registry;

mod openstack;
mod scaleway;
mod upcloud;
mod vultr;
mod yandex;

pub use accounts::{check, connections, connections_in, offers};
pub use action::{Action, ActionInfo, Effect};
pub use api::Api;
pub use cloud::{Cloud, CloudInfo, Pass};
pub use erased::{AnyCloud, AnyKind, Connection, Live};
pub use kind::{Kind, NoArgs};
pub use listing::{Listing, Rows};
pub use profile::{Offer, Profile};
pub use registry::{cloud_named, clouds, kind_named, kinds};

/// What nearly every kind's file needs.
mod prelude {
    pub use std::collections::BTreeMap;
    pub use std::time::Duration;

    pub use jiff::Timestamp;
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};
    pub use serde_json::{Value, json};

    pub use super::compare::{changed, same_set};
    pub(super) use super::registry::register;
    pub use super::{Action, Api, Cloud, CloudInfo, Effect, Kind, Listing, NoArgs, Offer, Pass, Profile};
    pub use crate::http::{Budget, Credential, Http, Items, Reply, lenient, paging};
    pub use crate::model::args::marks::*;
    pub use crate::model::text::count;
    pub use crate::model::*;
    pub use crate::settings::{Account, Environment};

    pub const fn minutes(count: u64) -> Duration {
        Duration::from_secs(60 * count)
    }
}
