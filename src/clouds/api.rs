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
use crate::model::{Bindings, Cause, Check, Fault, Locator, Request, Result, Verdict};
use crate::settings::Account;

/// Prices and types change seldom.
const MEMORY_LASTS: Duration = Duration::from_secs(3_600);
const RENEW_BEFORE: SignedDuration = SignedDuration::from_secs(120);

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
    /// The last sign-in's failure and when it ended, which answers all who were waiting for it.
    failure: Option<(Instant, Fault)>,
    /// A refused password is not tried again until the operator asks, since that locks accounts.
    barred: bool,
}

impl<S> Default for Door<S> {
    fn default() -> Self {
        Self { pass: None, renew_at: None, secret: None, failure: None, barred: false }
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
        match (&door.pass, &door.failure) {
            (Some(pass), _) if door.renew_at.is_none_or(|at| Timestamp::now() < at) => return Ok(pass.clone()),
            (_, Some((failed, fault))) if door.barred || *failed > asked => return Err(fault.clone()),
            _ => {}
        }
        match self.sign_in(&mut door).await {
            Ok(pass) => {
                let now = Timestamp::now();
                door.renew_at = pass.expires.map(|end| end - RENEW_BEFORE.min(now.duration_until(end) / 2));
                door.failure = None;
                Ok(door.pass.insert(Arc::new(pass)).clone())
            }
            Err(fault) => {
                let fault = redact(fault, door.secret.iter());
                door.barred = fault.cause == Cause::Unauthorized;
                Err(door.failure.insert((Instant::now(), fault)).1.clone())
            }
        }
    }

    async fn sign_in(&self, door: &mut Door<C::Session>) -> Result<Pass<C::Session>> {
        let secret = door.secret.insert(self.0.account.read_secret().await?);
        self.0.cloud.sign_in(&self.0.http, secret).await
    }

    /// Lets a refused secret be read and tried again.
    pub async fn retry_sign_in(&self) {
        let mut door = self.0.door.lock().await;
        if door.barred {
            *door = Door::default();
        }
    }

    pub async fn send(&self, request: Request) -> Result<Reply> {
        let mut pass = self.pass().await?;
        let mut outcome = self.0.http.send(&request, Some(&pass.credential)).await;
        // A request that was not let in was not carried out, so a write can be sent again too.
        if let Err(fault @ Fault { cause: Cause::Unauthorized, .. }) = &outcome
            && let Some(renewed) = self.replace(&pass, fault).await?
        {
            pass = renewed;
            outcome = self.0.http.send(&request, Some(&pass.credential)).await;
        }
        match outcome {
            Ok(reply) => Ok(reply),
            Err(fault) => Err(redact(fault, self.0.door.lock().await.secret.iter().chain([&pass.credential.value]))),
        }
    }

    /// Signs in again after `refused` was; `None` if that gives nothing new.
    async fn replace(&self, refused: &Arc<Pass<C::Session>>, fault: &Fault) -> Result<Option<Arc<Pass<C::Session>>>> {
        self.0.door.lock().await.pass.take_if(|pass| Arc::ptr_eq(pass, refused));
        let renewed = self.pass().await?;
        if renewed.credential.value.expose_secret() != refused.credential.value.expose_secret() {
            return Ok(Some(renewed));
        }
        if self.0.account.username.is_some() {
            let mut door = self.0.door.lock().await;
            let fault = redact(fault.clone(), door.secret.iter().chain([&refused.credential.value]));
            *door = Door { barred: true, failure: Some((Instant::now(), fault)), ..Door::default() };
        }
        Ok(None)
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
        self.reading::<K>(at, move |live| live.map_or_else(|| Verdict::Failed("it no longer exists".into()), &judge))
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

fn unless_gone<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Fault { cause: Cause::Gone, .. }) => Ok(None),
        other => other.map(Some),
    }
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
