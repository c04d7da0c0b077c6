//! Keeps lists fresh: a task for each kind and account, in which each scope polls, and fails, by itself.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until};

use super::cache::Cache;
use crate::clouds::{AnyKind, Connection, Rows};
use crate::model::{Fault, Health, Locator, Result, Snapshot};

/// Each is a multiple of the one before, so that polls fall together and share their requests.
const IN_TRANSIT: Duration = Duration::from_secs(2);
const IN_VIEW: Duration = Duration::from_secs(14);
const RARELY: Duration = Duration::from_secs(294);
const SWEEP_EVERY: Duration = Duration::from_secs(300);
const SHORTEST_GAP: Duration = Duration::from_millis(500);

pub struct News {
    pub(super) kind: &'static AnyKind,
    pub(super) on: Arc<Connection>,
    pub(super) event: Event,
}

pub(super) enum Event {
    Scopes(Result<Vec<String>>),
    Cached {
        scope: String,
        at: Timestamp,
        rows: Rows,
    },
    /// The pages so far.
    Arriving {
        scope: String,
        rows: Rows,
    },
    /// `Ok(Some(_))` is what a list that answered lacks.
    Polled {
        scope: String,
        at: Timestamp,
        rows: Rows,
        outcome: Result<Option<Fault>>,
    },
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Demand {
    in_view: bool,
    /// Counts the requests for a poll, and those for a whole list.
    nudges: u64,
    sweeps: u64,
}

pub struct Pollers {
    runtime: Handle,
    cache: PathBuf,
    deliver: Arc<dyn Fn(News) + Send + Sync>,
    feeds: Vec<(Feed, watch::Sender<Demand>, JoinHandle<()>)>,
}

#[derive(Clone)]
struct Feed {
    kind: &'static AnyKind,
    on: Arc<Connection>,
    cache: Cache,
    deliver: Arc<dyn Fn(News) + Send + Sync>,
}

impl Pollers {
    pub fn new(runtime: Handle, cache: PathBuf, deliver: impl Fn(News) + Send + Sync + 'static) -> Self {
        Self { runtime, cache, deliver: Arc::new(deliver), feeds: Vec::new() }
    }

    /// Polls just these lists: each kind and account, and whether it is in view.
    pub fn demand(&mut self, wanted: Vec<(&'static AnyKind, Arc<Connection>, bool)>) {
        let mut old = std::mem::take(&mut self.feeds);
        for (kind, on, in_view) in wanted {
            let running = old.iter().position(|(feed, ..)| std::ptr::eq(feed.kind, kind) && Arc::ptr_eq(&feed.on, &on));
            let entry = running.map(|at| old.swap_remove(at)).unwrap_or_else(|| {
                let feed = Feed { cache: Cache::new(&self.cache, kind, &on), kind, on, deliver: self.deliver.clone() };
                let (sender, demand) = watch::channel(Demand { in_view, ..Demand::default() });
                (feed.clone(), sender, self.runtime.spawn(feed.run(demand)))
            });
            entry.1.send_if_modified(|demand| std::mem::replace(&mut demand.in_view, in_view) != in_view);
            self.feeds.push(entry);
        }
        old.iter().for_each(|(.., task)| task.abort());
    }

    /// Polls what is in view of an account soon, since a job has changed something there.
    pub fn nudge(&self, account: &str) {
        let feeds = self.feeds.iter().filter(|(feed, ..)| feed.on.account.name == account);
        feeds.for_each(|(_, demand, _)| demand.send_modify(|demand| demand.nudges += 1));
    }

    /// Lists all that is in view anew.
    pub fn sweep(&self) {
        self.feeds.iter().for_each(|(_, demand, _)| demand.send_modify(|demand| demand.sweeps += 1));
    }
}

impl Feed {
    fn tell(&self, event: Event) {
        (self.deliver)(News { kind: self.kind, on: self.on.clone(), event });
    }

    async fn run(self, mut demand: watch::Receiver<Demand>) {
        let feed = self.clone();
        tokio::task::spawn_blocking(move || {
            for (scope, at, rows) in feed.cache.load(feed.kind, &feed.on) {
                feed.tell(Event::Cached { scope, at, rows });
            }
        });
        for failures in 1.. {
            let (began, scopes) = (Instant::now(), self.kind.scopes(&self.on).await);
            self.tell(Event::Scopes(scopes.clone()));
            if let Ok(scopes) = scopes {
                return drop(join_all(scopes.into_iter().map(|scope| self.poll(scope, demand.clone()))).await);
            }
            let asked = *demand.borrow();
            rest(&mut demand, asked, began, after_failures(failures)).await;
        }
    }

    async fn poll(&self, scope: String, mut demand: watch::Receiver<Demand>) {
        let mut listing = self.kind.listing(&self.on, &scope);
        let (feed, own_scope) = (self.clone(), scope.clone());
        listing.show_to(move |rows| feed.tell(Event::Arriving { scope: own_scope.clone(), rows }));
        let mut saved: Option<(Instant, Rows)> = None;
        let (mut swept_at, mut sweeps_done) = (Instant::now(), demand.borrow().sweeps);
        let (mut failures, mut last, mut in_transit) = (0, Rows::default(), false);
        loop {
            let (began, at, asked) = (Instant::now(), Timestamp::now(), *demand.borrow());
            if swept_at.elapsed() > SWEEP_EVERY || sweeps_done != asked.sweeps {
                listing.mark = None;
                (swept_at, sweeps_done) = (began, asked.sweeps);
            }
            let outcome = self.kind.poll(&self.on, &mut listing).await;
            failures = if outcome.is_ok() { 0 } else { failures + 1 };
            let rows = listing.rows();
            self.tell(Event::Polled { scope: scope.clone(), at, rows: rows.clone(), outcome });

            if failures == 0 && is_worth_saving(&rows, saved.as_ref()) {
                saved = Some((Instant::now(), rows.clone()));
                self.cache.save(&scope, at, &rows);
            }
            if !Arc::ptr_eq(&rows, &last) {
                in_transit = rows.iter().any(|row| row.health == Health::Busy);
                last = rows;
            }
            let interval = match (failures, in_transit) {
                // A list that is slow to poll is polled less often, even in transit.
                (0, true) if began.elapsed() < IN_TRANSIT / 2 => IN_TRANSIT,
                (0, _) => IN_VIEW,
                _ => after_failures(failures),
            };
            rest(&mut demand, asked, began, interval).await;
        }
    }
}

/// A long list is saved less often. One that has not changed is saved too now and then, to renew its age.
fn is_worth_saving(rows: &Rows, saved: Option<&(Instant, Rows)>) -> bool {
    saved.is_none_or(|(at, saved)| {
        let gap = Duration::from_millis(5) * rows.len() as u32;
        at.elapsed() >= if Arc::ptr_eq(rows, saved) { gap.max(SWEEP_EVERY) } else { gap }
    })
}

fn after_failures(failures: u32) -> Duration {
    (IN_TRANSIT * failures.min(10)).min(IN_VIEW)
}

/// Until the next poll is due: the one after that which `began` with the demand `asked`.
async fn rest(demand: &mut watch::Receiver<Demand>, asked: Demand, began: Instant, interval: Duration) {
    loop {
        let now = *demand.borrow_and_update();
        let due = match now.in_view {
            true if now != asked => began + SHORTEST_GAP,
            true => next_tick(began, interval),
            false => next_tick(began, RARELY),
        };
        tokio::select! {
            () = sleep_until(due) => return,
            Ok(()) = demand.changed() => {}
        }
    }
}

fn next_tick(after: Instant, interval: Duration) -> Instant {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    let ticks = after.saturating_duration_since(*EPOCH).as_millis() / interval.as_millis();
    *EPOCH + interval * (ticks as u32 + 1)
}

/// How often one resource is read while it is at rest. In transit, it is always read as if watched.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Watched,
    InView,
}

/// Reads one resource again and again, until `seen` gives a result.
pub async fn follow<T>(
    kind: &AnyKind,
    on: &Connection,
    at: &Locator,
    pace: Pace,
    reveal: bool,
    mut seen: impl FnMut(Result<Snapshot>) -> Option<T>,
) -> T {
    loop {
        let began = Instant::now();
        let snapshot = kind.read(on, at, reveal).await.map(|live| live.snapshot);
        let often =
            pace == Pace::Watched || snapshot.as_ref().is_ok_and(|snapshot| snapshot.row.health == Health::Busy);
        if let Some(result) = seen(snapshot) {
            return result;
        }
        // A little under the promised time, which includes the read.
        let interval = if often { IN_TRANSIT * 3 / 4 } else { IN_VIEW };
        sleep(interval.saturating_sub(began.elapsed()).max(SHORTEST_GAP)).await;
    }
}
