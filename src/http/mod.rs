//! The one way out: time-outs, retries, the rate budget, limits, and the read-only gate.

mod budget;
pub mod lenient;
pub mod paging;
mod reply;
mod transport;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

pub use budget::Budget;
use budget::Meter;
pub use reply::{Items, Reply};
use tokio::sync::OnceCell;
pub use transport::Credential;
use transport::Transport;

use crate::model::{Cause, Fault, Purpose, Request, Result};
use crate::settings::Account;

const ATTEMPTS: u32 = 4;

type SharedReply = OnceCell<Result<Reply>>;

/// One account's traffic.
pub struct Http {
    transport: Transport,
    meter: Meter,
    read_only: bool,
    /// Reads a cloud's error replies.
    explain: fn(&Reply) -> Fault,
    reads_under_way: Mutex<HashMap<String, Weak<SharedReply>>>,
    writes: AtomicU64,
}

impl Http {
    pub fn new(account: &Account, budget: Budget, explain: fn(&Reply) -> Fault) -> Self {
        Self {
            transport: Transport::new(account),
            meter: Meter::new(budget),
            read_only: account.read_only,
            explain,
            reads_under_way: Mutex::default(),
            writes: AtomicU64::new(0),
        }
    }

    /// A successful reply, or the cloud's error as a fault.
    pub async fn send(&self, request: &Request, credential: Option<&Credential>) -> Result<Reply> {
        match request.purpose {
            Purpose::Write if self.read_only => Err(Fault::new(Cause::ReadOnly, "this account is read-only")),
            Purpose::Read if request.body.is_none() => self.read_once(request, credential).await,
            Purpose::Write => {
                let reply = self.persist(request, credential).await;
                self.writes.fetch_add(1, Ordering::Relaxed);
                reply
            }
            _ => self.persist(request, credential).await,
        }
    }

    /// Joins the same read if it is under way and began after our last write. So kinds that share a list share its poll.
    async fn read_once(&self, request: &Request, credential: Option<&Credential>) -> Result<Reply> {
        let pass = credential.map(|credential| credential.serial);
        let key = format!("{} {pass:?} {:?} {}", self.writes.load(Ordering::Relaxed), request.headers, request.url()?);
        let shared = {
            let mut reads = self.reads_under_way.lock().unwrap_or_else(PoisonError::into_inner);
            reads.retain(|_, read| read.upgrade().is_some_and(|read| !read.initialized()));
            reads.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
                let fresh = Arc::default();
                reads.insert(key, Arc::downgrade(&fresh));
                fresh
            })
        };
        shared.get_or_init(|| self.persist(request, credential)).await.clone()
    }

    async fn persist(&self, request: &Request, credential: Option<&Credential>) -> Result<Reply> {
        let repeatable = request.purpose == Purpose::Read || request.idempotent;
        // Once a write may have arrived, a later refusal does not prove that it did not.
        let mut doubt = None;
        for attempt in 1.. {
            let back_off = Duration::from_millis(fastrand::u64(50..100) * 3u64.pow(attempt - 1));
            let fault = match self.attempt(request, credential, back_off).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            let again = match fault.cause {
                Cause::Throttled => !self.meter.is_closed(),
                Cause::Server | Cause::Lost => repeatable,
                Cause::TimedOut => request.idempotent,
                _ => false,
            };
            if !again || attempt == ATTEMPTS {
                return Err(doubt.unwrap_or(fault));
            }
            if request.purpose == Purpose::Write && fault.cause.may_have_arrived() {
                doubt = Some(fault);
            }
            tokio::time::sleep(back_off).await;
        }
        unreachable!("the last attempt returns")
    }

    async fn attempt(&self, request: &Request, credential: Option<&Credential>, back_off: Duration) -> Result<Reply> {
        let _slot = self.meter.admit(request.purpose).await?;
        let outcome = self.transport.exchange(request, credential).await;
        match &outcome {
            Ok(reply) => log::debug!("{} {} -> {}", request.method, request.url()?, reply.status),
            Err(fault) => log::warn!("{} {} -> {fault}", request.method, request.url()?),
        }
        let reply = outcome?;
        let fault = match reply.status {
            200 if reply.is_web_page() => Fault::new(Cause::Garbled, "a web page came in place of the cloud's reply"),
            // OpenStack's version documents come with a 300.
            200..=300 => return Ok(reply),
            301..400 => Fault::new(Cause::Refused, format!("{}: redirects are not followed", reply.status_line())),
            // The gateway has given up, but the cloud behind it may still be at work.
            504 if request.purpose == Purpose::Write => Fault { cause: Cause::TimedOut, ..(self.explain)(&reply) },
            _ => (self.explain)(&reply),
        };
        if let Some(pause) = reply.retry_after().or((fault.cause == Cause::Throttled).then_some(back_off * 4)) {
            self.meter.pause(pause);
        }
        Err(fault)
    }
}
