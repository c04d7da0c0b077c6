//! One account's way to its cloud: signed in, and with a memory for catalogs.

use std::any::Any;
use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Mutex;

use super::{Cloud, Kind, Pass};
use crate::http::{Http, Reply};
use crate::model::text::MASK;
use crate::model::{Bindings, Cause, Check, Fault, Locator, Purpose, Request, Result, Verdict, unless_gone};
use crate::settings::Account;

/// Prices and types change seldom.
const MEMORY_LASTS: Duration = Duration::from_secs(3_600);
const RENEW_BEFORE: SignedDuration = SignedDuration::from_secs(120);
/// Reading a secret can run a program or open a dialog, which must not happen at every poll.
const REST: Duration = Duration::from_secs(60);

pub struct Api<C: Cloud>(Arc<Inner<C>>);

struct Inner<C: Cloud> {
    cloud: C,
    account: Account,
    http: Http,
    door: Mutex<Door<C::Session>>,
    memory: std::sync::Mutex<HashMap<String, Arc<Mutex<Remembered>>>>,
}

type Remembered = Option<(Instant, Arc<dyn Any + Send + Sync>)>;

struct Door<S> {
    pass: Option<Arc<Pass<S>>>,
    renew_at: Option<Timestamp>,
    secret: Option<SecretString>,
    /// Of the last sign-in.
    failure: Option<Failure>,
    /// When a request was refused even after signing in again.
    futile_since: Option<Instant>,
}

struct Failure {
    at: Instant,
    fault: Fault,
}

impl<S> Default for Door<S> {
    fn default() -> Self {
        Self { pass: None, renew_at: None, secret: None, failure: None, futile_since: None }
    }
}

impl<S> Door<S> {
    fn record(&mut self, outcome: Result<Pass<S>>) {
        match outcome {
            Ok(pass) => {
                // One that has already ended, by our clock, is used until the cloud says so.
                let left =
                    |end: Timestamp| Some(Timestamp::now().duration_until(end)).filter(|left| left.is_positive());
                self.renew_at = pass.expires.and_then(|end| Some(end - RENEW_BEFORE.min(left(end)? / 2)));
                (self.pass, self.failure) = (Some(Arc::new(pass)), None);
            }
            Err(fault) => self.failure = Some(Failure { at: Instant::now(), fault: redact(fault, self.secret.iter()) }),
        }
    }
}

impl Failure {
    /// Whether it stands in for the sign-in that someone has wanted since `asked`.
    fn answers(&self, asked: Instant) -> bool {
        match self.fault.cause {
            // A refused password is not tried again until the operator asks, since that locks accounts.
            Cause::Unauthorized => true,
            Cause::Secret => self.at.elapsed() < REST,
            _ => self.at > asked,
        }
    }
}

impl<C: Cloud> Api<C> {
    pub fn new(account: &Account) -> Result<Self> {
        Ok(Self(Arc::new(Inner {
            cloud: C::new(account)?,
            account: account.clone(),
            http: Http::new(account, C::INFO.budget, C::explain),
            door: Mutex::default(),
            memory: std::sync::Mutex::default(),
        })))
    }

    pub async fn pass(&self) -> Result<Arc<Pass<C::Session>>> {
        let asked = Instant::now();
        let mut door = self.0.door.lock().await;
        let due = door.pass.is_none() || door.renew_at.is_some_and(|at| Timestamp::now() >= at);
        if due && !door.failure.as_ref().is_some_and(|failure| failure.answers(asked)) {
            let outcome = self.sign_in(&mut door).await;
            door.record(outcome);
        }
        // A renewal that fails costs nothing while the old pass lasts.
        let lasts = |pass: &&Arc<Pass<_>>| pass.expires.is_none_or(|end| Timestamp::now() < end);
        match (&door.failure, door.pass.as_ref()) {
            (Some(failure), pass) => pass.filter(lasts).cloned().ok_or_else(|| failure.fault.clone()),
            (None, pass) => Ok(pass.expect("a sign-in leaves a pass or a failure").clone()),
        }
    }

    async fn sign_in(&self, door: &mut Door<C::Session>) -> Result<Pass<C::Session>> {
        let secret = door.secret.insert(self.0.account.read_secret().await?);
        self.0.cloud.sign_in(&self.0.http, secret).await
    }

    /// Lets a secret that was refused, or could not be had, be read and tried again.
    pub async fn retry_sign_in(&self) {
        let mut door = self.0.door.lock().await;
        if door.failure.is_some() || door.futile_since.is_some() {
            *door = Door::default();
        }
    }

    pub async fn send(&self, request: Request) -> Result<Reply> {
        let mut pass = self.pass().await?;
        if request.purpose == Purpose::Write {
            self.check_twins().await?;
        }
        let mut outcome = self.0.http.send(&request, Some(&pass.credential)).await;
        // A request that was not let in was not carried out, so a write can be sent again too.
        if is_refusal(&outcome) {
            if let Some(renewed) = self.replace(&pass).await? {
                pass = renewed;
                outcome = self.0.http.send(&request, Some(&pass.credential)).await;
            }
            if is_refusal(&outcome) {
                self.0.door.lock().await.futile_since.get_or_insert_with(Instant::now);
            }
        }
        match outcome {
            Ok(reply) => Ok(reply),
            Err(fault) => Err(redact(fault, self.0.door.lock().await.secret.iter().chain([&pass.credential.value]))),
        }
    }

    /// Signs in again after `refused` was; `None` if that gives nothing new, or did not help a moment ago.
    async fn replace(&self, refused: &Arc<Pass<C::Session>>) -> Result<Option<Arc<Pass<C::Session>>>> {
        let mut door = self.0.door.lock().await;
        door.futile_since.take_if(|since| since.elapsed() >= REST);
        // A password that goes with every request must be found wrong at once, and barred.
        if door.futile_since.is_none() || self.0.account.username.is_some() && refused.expires.is_none() {
            door.pass.take_if(|pass| Arc::ptr_eq(pass, refused));
        }
        drop(door);
        let renewed = self.pass().await?;
        Ok((renewed.credential.value.expose_secret() != refused.credential.value.expose_secret()).then_some(renewed))
    }

    /// `read_only` also holds where the same secret was found under another name.
    async fn check_twins(&self) -> Result<()> {
        for twin in &self.0.account.read_only_if_same_as {
            let Ok(theirs) = twin.read_secret().await else { continue };
            let door = self.0.door.lock().await;
            if door.secret.as_ref().is_some_and(|ours| ours.expose_secret() == theirs.expose_secret()) {
                return Err(Fault::new(
                    Cause::ReadOnly,
                    format!("this is also the account {}, which is read-only", twin.name),
                ));
            }
        }
        Ok(())
    }

    /// `None` if the cloud says that it is gone.
    pub async fn find(&self, request: Request) -> Result<Option<Reply>> {
        unless_gone(self.send(request).await)
    }

    /// The result of `fetch`, which runs at most once an hour for a `key`. For prices and types, never for resources.
    pub async fn remembered<T, F>(&self, key: &str, fetch: F) -> Result<Arc<T>>
    where
        T: Send + Sync + 'static,
        F: Future<Output = Result<T>>,
    {
        let slot = self.0.memory.lock().unwrap_or_else(PoisonError::into_inner).entry(key.into()).or_default().clone();
        let mut slot = slot.lock().await;
        let fresh = slot.clone().filter(|(fetched, _)| fetched.elapsed() < MEMORY_LASTS);
        if let Some(value) = fresh.and_then(|(_, value)| value.downcast().ok()) {
            return Ok(value);
        }
        let value = Arc::new(fetch.await?);
        *slot = Some((Instant::now(), value.clone()));
        Ok(value)
    }

    /// A check that runs `look` afresh each time.
    pub fn check<L, F>(&self, look: L) -> Check
    where
        L: FnOnce(Self, Bindings) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Result<Verdict>> + Send + 'static,
    {
        let api = self.clone();
        Check(Arc::new(move |bindings| Box::pin(look.clone()(api.clone(), bindings))))
    }

    /// A check that reads one resource, whose id may be a placeholder. If it is gone, the check fails.
    pub fn until<K: Kind<Cloud = C>>(
        &self,
        at: &Locator,
        judge: impl Fn(&K::Live) -> Verdict + Clone + Send + Sync + 'static,
    ) -> Check {
        self.reading::<K>(at, move |live| live.map_or_else(Verdict::vanished, &judge))
    }

    pub fn until_gone<K: Kind<Cloud = C>>(&self, at: &Locator) -> Check {
        self.reading::<K>(at, |live| match live {
            Some(live) => Verdict::Pending(K::describe(live).resource.status.into()),
            None => Verdict::done(),
        })
    }

    fn reading<K: Kind<Cloud = C>>(
        &self,
        at: &Locator,
        judge: impl Fn(Option<&K::Live>) -> Verdict + Clone + Send + Sync + 'static,
    ) -> Check {
        let at = at.clone();
        self.check(move |api, bindings| async move {
            let at = Locator { id: bindings.fill(&at.id), ..at };
            Ok(judge(unless_gone(K::read(&api, &at).await)?.as_ref()))
        })
    }
}

fn is_refusal(outcome: &Result<Reply>) -> bool {
    matches!(outcome, Err(Fault { cause: Cause::Unauthorized, .. }))
}

/// A cloud, or a proxy before it, may quote what it was sent.
fn redact<'a>(mut fault: Fault, secrets: impl Iterator<Item = &'a SecretString>) -> Fault {
    for secret in secrets.map(ExposeSecret::expose_secret) {
        let token = secret.rsplit(' ').next().filter(|token| token.len() >= 16);
        for quoted in [secret].into_iter().chain(token).filter(|text| text.len() >= 4) {
            fault.message = fault.message.replace(quoted, MASK);
        }
    }
    fault
}

impl<C: Cloud> Clone for Api<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<C: Cloud> Deref for Api<C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.0.cloud
    }
}
