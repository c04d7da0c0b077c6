//! What the pollers have told, and how far it can be trusted. No I/O.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::poller::Event;
use super::{Accounts, Gap, News, Silences, Topic};
use crate::clouds::{AnyKind, Connection, Rows};
use crate::model::Fault;

#[derive(Default)]
pub struct Store {
    feeds: Vec<Feed>,
    pub silences: Silences,
}

/// One kind of one account.
struct Feed {
    kind: &'static AnyKind,
    on: Arc<Connection>,
    parts: BTreeMap<String, Part>,
    /// `None` until they are asked for; an error if the account cannot even say.
    scopes: Option<Result<(), Fault>>,
}

#[derive(Default)]
struct Part {
    rows: Rows,
    /// When the rows were last whole and true.
    at: Option<Timestamp>,
    cached: bool,
    /// The last poll's.
    outcome: Option<Result<Option<Fault>, Fault>>,
}

/// How a topic's rows stand.
#[derive(Clone, Default, PartialEq)]
pub struct Standing {
    /// Of the oldest part.
    pub at: Option<Timestamp>,
    pub cached: bool,
    /// Some part has not answered yet.
    pub loading: bool,
    /// Some of its lists have not been asked for.
    pub partial: bool,
    pub gaps: Vec<Gap>,
    pub notes: Vec<Gap>,
}

impl Standing {
    pub fn is_whole(&self) -> bool {
        !self.loading && !self.partial && self.gaps.is_empty()
    }
}

impl Store {
    /// Drops the lists of accounts that are no longer in use.
    pub fn keep_only(&mut self, accounts: &Accounts) {
        self.feeds.retain(|feed| accounts.0.iter().any(|on| Arc::ptr_eq(on, &feed.on)));
    }

    /// Makes it hold the lists of `topic`.
    pub fn hold(&mut self, topic: Topic, accounts: &Accounts) {
        for (kind, on) in accounts.feeds(topic) {
            if self.feed(kind, on).is_none() {
                self.feeds.push(Feed { kind, on: on.clone(), parts: BTreeMap::new(), scopes: None });
            }
        }
    }

    /// Each list that it holds, and whether one of the topics `in_view` needs it.
    pub fn demand(&self, in_view: &[Topic]) -> Vec<(&'static AnyKind, Arc<Connection>, bool)> {
        let needed = |feed: &Feed| in_view.iter().any(|topic| topic.includes(feed.kind));
        self.feeds.iter().map(|feed| (feed.kind, feed.on.clone(), needed(feed))).collect()
    }

    fn feed(&mut self, kind: &AnyKind, on: &Arc<Connection>) -> Option<&mut Feed> {
        self.feeds.iter_mut().find(|feed| std::ptr::eq(feed.kind, kind) && Arc::ptr_eq(&feed.on, on))
    }

    pub fn take(&mut self, News { kind, on, event }: News) {
        let Some(feed) = self.feed(kind, &on) else { return };
        match event {
            Event::Scopes(Ok(scopes)) => {
                feed.parts.retain(|scope, _| scopes.contains(scope));
                scopes.into_iter().for_each(|scope| _ = feed.parts.entry(scope).or_default());
                feed.scopes = Some(Ok(()));
            }
            Event::Scopes(Err(fault)) => feed.scopes = Some(Err(fault)),
            Event::Cached { scope, .. } if feed.scopes == Some(Ok(())) && !feed.parts.contains_key(&scope) => {}
            Event::Cached { scope, at, rows } => {
                let part = feed.parts.entry(scope).or_default();
                if part.at.is_none() && rows.len() > part.rows.len() {
                    (part.rows, part.at, part.cached) = (rows, Some(at), true);
                }
            }
            Event::Arriving { scope, rows } => {
                if let Some(part) = feed.parts.get_mut(&scope).filter(|part| !part.cached) {
                    part.rows = rows;
                }
            }
            Event::Polled { scope, at, rows, outcome } => {
                let part = feed.parts.entry(scope).or_default();
                if outcome.is_ok() {
                    (part.at, part.cached) = (Some(at), false);
                }
                if !part.cached {
                    part.rows = rows;
                }
                part.outcome = Some(outcome);
            }
        }
    }

    /// The lists of a topic, each in order. One that has not changed is the same `Arc` as before.
    pub fn lists(&self, topic: Topic) -> impl Iterator<Item = &Rows> {
        let parts =
            self.feeds.iter().filter(move |feed| topic.includes(feed.kind)).flat_map(|feed| feed.parts.values());
        parts.map(|part| &part.rows).filter(|rows| !rows.is_empty())
    }

    pub fn everything(&self) -> impl Iterator<Item = &Rows> {
        self.feeds.iter().flat_map(|feed| feed.parts.values()).map(|part| &part.rows)
    }

    /// Whether it holds every list of the topic.
    fn holds(&self, topic: Topic, accounts: &Accounts) -> bool {
        self.feeds.iter().filter(|feed| topic.includes(feed.kind)).count() == accounts.feeds(topic).count()
    }

    pub fn standing(&self, topic: Topic, accounts: &Accounts) -> Standing {
        let mut standing = Standing { partial: !self.holds(topic, accounts), ..Standing::default() };
        for feed in self.feeds.iter().filter(|feed| topic.includes(feed.kind)) {
            let gap = |scope: &str, fault: &Fault| Gap::new(feed.kind, &feed.on, scope, fault.clone());
            match &feed.scopes {
                None => standing.loading = true,
                Some(Err(fault)) => standing.gaps.push(gap("", fault)),
                Some(Ok(())) => standing.loading |= feed.parts.values().any(|part| part.outcome.is_none()),
            }
            for (scope, part) in &feed.parts {
                standing.at = standing.at.into_iter().chain(part.at).min();
                standing.cached |= part.cached;
                match &part.outcome {
                    Some(Err(fault)) => standing.gaps.push(gap(scope, fault)),
                    Some(Ok(Some(fault))) => standing.notes.push(gap(scope, fault)),
                    _ => {}
                }
            }
        }
        standing
    }
}
