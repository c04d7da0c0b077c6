//! The accounts in use. One that was found broken is among them, and says why to every request.

use std::sync::Arc;

use super::{Query, Topic};
use crate::clouds::{self, AnyKind, Connection};
use crate::model::text::suggestion;
use crate::model::{Fault, Result};
use crate::settings::Settings;

#[derive(Clone, Default)]
pub struct Accounts(pub Vec<Arc<Connection>>);

impl Accounts {
    pub fn open(settings: &Settings) -> Result<Self> {
        let all = Self(clouds::connections(settings)?.into_iter().map(Arc::new).collect());
        for Connection { account, .. } in all.0.iter().map(Arc::as_ref) {
            let place = format!("{}: accounts.{}.managed", settings.places.config_file.display(), account.name);
            Query::parse(account.managed.as_deref().unwrap_or_default()).map_err(|fault| fault.within(place))?;
        }
        match &settings.only_account {
            Some(name) => Ok(Self(vec![all.named(name)?.clone()])),
            None => Ok(all),
        }
    }

    pub fn named(&self, name: &str) -> Result<&Arc<Connection>> {
        self.0.iter().find(|on| on.account.name == name).ok_or_else(|| {
            let near = suggestion(name, self.0.iter().map(|on| on.account.name.as_str()));
            Fault::invalid(format!("no account is called {name:?}{near}"))
        })
    }

    pub fn having(&self, kind: &AnyKind) -> impl Iterator<Item = &Arc<Connection>> {
        let cloud = kind.info.cloud();
        self.0.iter().filter(move |on| on.cloud.info.name == cloud)
    }

    /// The lists that feed a topic: each of its kinds, in each account that has it.
    pub fn feeds(&self, topic: Topic) -> impl Iterator<Item = (&'static AnyKind, &Arc<Connection>)> {
        topic.kinds().flat_map(|kind| self.having(kind).map(move |on| (kind, on)))
    }

    /// Like [`Self::having`], but at least one.
    pub fn needed_for(&self, kind: &AnyKind) -> Result<Vec<&Arc<Connection>>> {
        let (cloud, accounts) = (kind.info.cloud(), Vec::from_iter(self.having(kind)));
        let absent = match self.0.as_slice() {
            _ if !accounts.is_empty() => return Ok(accounts),
            [only] => {
                format!("{} is on {}, and no {cloud} account is in use", only.account.name, only.cloud.info.title)
            }
            _ => format!("there is no {cloud} account"),
        };
        Err(Fault::invalid(format!("{absent}; add one with `fleetdeck login {cloud}`, or try --demo")))
    }
}
