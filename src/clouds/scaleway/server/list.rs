//! Listing a zone's servers: all of them, or in a zone of many pages just those that changed.

use std::collections::BTreeSet;

use compact_str::CompactString;
use jiff::SignedDuration;

use super::row::{Nic, Server};
use super::sides::Sides;
use crate::clouds::prelude::*;
use crate::clouds::scaleway::endpoint::{Endpoint, PER_PAGE};

/// Covers a change that is dated before a reply, yet shows only after it.
const OVERLAP: SignedDuration = SignedDuration::from_secs(5);
/// At rest, one page of this size is the whole poll.
const GLANCE: usize = 4;
/// As many ids as fit well in a URL.
const MOST_FOLLOWED: usize = 50;

/// Where a poll got to.
#[derive(Serialize, Deserialize)]
struct Mark {
    since: Timestamp,
    /// The end of a start or a stop does not always move `modification_date`, so these are asked for by id.
    in_transit: BTreeSet<CompactString>,
}

struct Poll<'a> {
    servers: &'a Endpoint,
    listing: &'a mut Listing,
    /// Servers whose rows still lack a price or a private address.
    unfinished: Vec<Server>,
    in_transit: BTreeSet<CompactString>,
}

pub async fn list(servers: &Endpoint, listing: &mut Listing) -> Result<()> {
    let mark: Option<Mark> = listing.mark.as_deref().and_then(|mark| serde_json::from_str(mark).ok());
    let mut poll = Poll { servers, listing, unfinished: Vec::new(), in_transit: BTreeSet::new() };
    let caught_up = match mark {
        Some(mark) => poll.changes(mark).await?,
        None => None,
    };
    let read_at = match caught_up {
        Some(read_at) => Some(read_at),
        None => poll.sweep().await?,
    };
    poll.finish(read_at).await;
    Ok(())
}

impl Poll<'_> {
    fn take(&mut self, page: Items<Server>) {
        let zone = &self.servers.scope;
        let sides = self.servers.api.sides.last(zone);
        self.listing.skipped(page.unread);
        self.listing.extend(page.read.iter().map(|server| server.resource(zone, &sides)));
        for server in page.read {
            if server.health() == Health::Busy && self.in_transit.len() < MOST_FOLLOWED {
                self.in_transit.insert(server.id.clone());
            }
            if !sides.cover(&server) {
                self.unfinished.push(server);
            }
        }
    }

    /// Reads every page. If there are several, gives the time from which changes are to be asked for.
    async fn sweep(&mut self) -> Result<Option<Timestamp>> {
        let (servers, wanted) = (self.servers, self.listing.wanted.clone());
        // A new server then shifts no page.
        let list = servers.list().by("order", "creation_date_asc").by_any("name", wanted.as_ref());
        let first = servers.first_page::<Server>(&list, wanted.as_deref()).await?;
        let (total, began, nics) = (first.total, first.sent_at, nics_of(&first.items.read));
        let sides = async {
            if total > 0 {
                Sides::refresh(&servers.api, &servers.scope, nics).await;
            }
        };
        self.unfinished.clear();
        let (steady, ()) = tokio::join!(biased; servers.pages_from(&list, first, |page| self.take(page)), sides);
        self.listing.keep_unseen(!steady?);
        Ok(began.filter(|_| total > PER_PAGE && wanted.is_none()))
    }

    /// Reads what changed since `mark`, and gives the time of that. `None` if it takes a sweep to be sure of the list.
    async fn changes(&mut self, mark: Mark) -> Result<Option<Timestamp>> {
        let servers = self.servers;
        let latest = servers.list().by("order", "modification_date_desc");
        let is_old = |server: &Server| server.modification_date.is_some_and(|date| date < mark.since);
        let mut page = servers.page::<Server>(&latest, 1, GLANCE).await?;
        let (total, read_at) = (page.total, page.sent_at);
        for number in 1.. {
            if page.items.read.last().is_some_and(is_old) {
                break;
            }
            // These pages come one after another, and a sweep's side by side.
            if number > 1 + total / PER_PAGE / 3 {
                return Ok(None);
            }
            self.take(page.items);
            page = servers.page(&latest, number, PER_PAGE).await?;
        }
        self.take(page.items);
        self.follow(mark.in_transit).await?;
        self.listing.keep_unseen(true);
        Ok(read_at.filter(|_| self.listing.known() == total))
    }

    /// Asks by id for those that this poll has told nothing of.
    async fn follow(&mut self, mut ids: BTreeSet<CompactString>) -> Result<()> {
        let still_busy = |id: &str| self.listing.get(id).is_some_and(|row| row.health == Health::Busy);
        ids.retain(|id| still_busy(id) && !self.in_transit.contains(id));
        if !ids.is_empty() {
            let list = self.servers.list().by("servers", Vec::from_iter(ids.iter().cloned()).join(","));
            let found = self.servers.page::<Server>(&list, 1, PER_PAGE).await?;
            if found.items.read.len() == found.total {
                ids.retain(|id| found.items.read.iter().all(|server| server.id != id));
                ids.iter().for_each(|gone| self.listing.remove(gone));
            }
            self.take(found.items);
        }
        Ok(())
    }

    async fn finish(self, read_at: Option<Timestamp>) {
        let Self { servers: Endpoint { api, scope: zone, .. }, listing, unfinished, in_transit } = self;
        // A zone of one page has just had its sides read.
        if read_at.is_some() && !unfinished.is_empty() {
            Sides::refresh(api, zone, nics_of(&unfinished)).await;
        }
        let sides = api.sides.last(zone);
        listing.extend(unfinished.iter().map(|server| server.resource(zone, &sides)));
        listing.mark = read_at.map(|read_at| json!(Mark { since: read_at - OVERLAP, in_transit }).to_string());
    }
}

fn nics_of(servers: &[Server]) -> Vec<Nic> {
    servers.iter().flat_map(|server| server.private_nics.clone()).collect()
}
