//! The adapter that lets the rest of the program hold any cloud and any kind. Args cross it as JSON values.

use std::any::Any;
use std::sync::{Arc, LazyLock, OnceLock};

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{ActionInfo, Api, Cloud, CloudInfo, Effect, Kind, Listing, Offer, Profile};
use crate::http::Reply;
use crate::model::args::Field;
use crate::model::text::suggestion;
use crate::model::*;
use crate::settings::{Account, Environment};

type Answer<'a, T> = BoxFuture<'a, Result<T>>;

pub struct AnyCloud {
    pub info: &'static CloudInfo,
    /// The main kind first.
    pub kinds: Vec<AnyKind>,
    pub switch: fn(&mut Account, &str),
    connect: fn(&Account) -> Result<Box<dyn AnyApi>>,
    login: LazyLock<Field>,
    pub(super) profiles: fn(&Environment) -> Vec<Profile>,
    pub(super) offer: fn(&Environment) -> Option<Offer>,
    pub(super) identity: fn(&Account) -> Option<String>,
}

impl AnyCloud {
    pub(super) fn of<C: Cloud>() -> Self {
        Self {
            info: const { &C::INFO },
            kinds: super::registry::kinds_of::<C>(),
            switch: C::switch,
            connect: |account| Ok(Box::new(Api::<C>::new(account)?)),
            login: LazyLock::new(super::login::fields::<C>),
            profiles: C::profiles,
            offer: C::offer,
            identity: C::identity,
        }
    }

    /// The login form: `name`, `secret`, and keys of `[accounts.NAME]`.
    pub fn login_fields(&self) -> &Field {
        &self.login
    }
}

/// An account, ready to be asked. One whose settings are at fault says so to every request.
pub struct Connection {
    pub account: Account,
    pub cloud: &'static AnyCloud,
    api: Result<Box<dyn AnyApi>>,
}

impl Connection {
    pub fn new(cloud: &'static AnyCloud, account: Account) -> Self {
        Self { api: (cloud.connect)(&account), cloud, account }
    }

    /// For an account that was found, but cannot be used.
    pub fn broken(cloud: &'static AnyCloud, account: Account, fault: Fault) -> Self {
        Self { api: Err(fault), cloud, account }
    }

    /// The same account, pointed at one of its projects, folders or regions.
    pub fn switched(&self, space: &str) -> Self {
        let mut account = self.account.clone();
        (self.cloud.switch)(&mut account, space);
        self.with(account)
    }

    /// With other settings, and a sign-in of its own. One that is broken stays so.
    pub fn with(&self, account: Account) -> Self {
        match &self.api {
            Ok(_) => Self::new(self.cloud, account),
            Err(fault) => Self::broken(self.cloud, account, fault.clone()),
        }
    }

    /// Says so before anything is asked or planned. The HTTP layer is what enforces it.
    pub fn check_writable(&self) -> Result<()> {
        match self.account.read_only {
            true => Err(Fault::new(Cause::ReadOnly, format!("account {} is read-only", self.account.name))),
            false => Ok(()),
        }
    }

    pub fn api(&self) -> Result<&dyn AnyApi> {
        self.api.as_deref().map_err(Clone::clone)
    }

    fn typed<C: Cloud>(&self) -> Result<&Api<C>> {
        let other_cloud = || Fault::invalid(format!("{} is not on {}", self.account.name, C::INFO.title));
        (self.api()? as &dyn Any).downcast_ref().ok_or_else(other_cloud)
    }
}

pub trait AnyApi: Any + Send + Sync {
    fn send(&self, request: Request) -> Answer<'_, Reply>;
    fn ping(&self) -> Answer<'_, ()>;
    fn spaces(&self) -> Answer<'_, Vec<Choice>>;
    fn retry_sign_in(&self) -> BoxFuture<'_, ()>;
}

impl<C: Cloud> AnyApi for Api<C> {
    fn send(&self, request: Request) -> Answer<'_, Reply> {
        Box::pin(Api::send(self, request))
    }

    fn ping(&self) -> Answer<'_, ()> {
        Box::pin(C::ping(self))
    }

    fn spaces(&self) -> Answer<'_, Vec<Choice>> {
        Box::pin(C::spaces(self))
    }

    fn retry_sign_in(&self) -> BoxFuture<'_, ()> {
        Box::pin(Api::retry_sign_in(self))
    }
}

/// A resource as just read: for people, and for the plans of its kind.
pub struct Live {
    pub snapshot: Snapshot,
    typed: Box<dyn Any + Send + Sync>,
}

pub struct AnyKind {
    pub info: &'static KindInfo,
    pub actions: Vec<ActionInfo>,
    pub import_id: fn(&Locator) -> String,
    pub offers: fn(&Row, &Value) -> bool,
    pub schema: fn() -> Value,
    describe_args: fn() -> Field,
    fields: OnceLock<Field>,
    driver: Box<dyn Driver>,
}

impl AnyKind {
    pub(super) fn of<K: Kind>() -> Self {
        let (actions, runs) = K::actions().into_iter().map(|action| (action.info, action.run)).unzip();
        Self {
            info: const { &K::INFO },
            actions,
            import_id: K::import_id,
            offers: K::offers,
            schema: Field::schema::<K::Args>,
            describe_args: Field::of::<K::Args>,
            fields: OnceLock::new(),
            driver: Box::new(Typed::<K> { runs }),
        }
    }

    pub fn fields(&self) -> &Field {
        self.fields.get_or_init(self.describe_args)
    }

    pub fn action(&self, name: &str) -> Result<&ActionInfo> {
        Ok(&self.actions[self.action_index(name)?])
    }

    fn action_index(&self, name: &str) -> Result<usize> {
        let names: Vec<_> = self.actions.iter().map(|action| action.name).collect();
        names.iter().position(|known| *known == name).ok_or_else(|| {
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            let near = suggestion(name, names);
            Fault::invalid(format!("{} has no action {name:?}; it has {known}{near}", self.info.name))
        })
    }

    pub fn listing(&self, on: &Connection, scope: &str) -> Listing {
        Listing::new(self.origin(on, scope))
    }

    pub fn origin(&self, on: &Connection, scope: &str) -> Origin {
        Origin { kind: self.info, account: on.account.name.clone(), scope: scope.into() }
    }

    /// Brings `listing` up to date. `Ok(Some(_))` is what it lacks all the same.
    pub async fn poll(&self, on: &Connection, listing: &mut Listing) -> Result<Option<Fault>> {
        listing.begin();
        self.driver.list(on, listing).await?;
        Ok(listing.finish())
    }

    /// With `reveal`, the secrets in its outputs and its JSON are left as they are.
    pub async fn read(&self, on: &Connection, at: &Locator, reveal: bool) -> Result<Live> {
        let (Description { resource, mut outputs, mut raw, mut links, scaling }, args, typed) =
            self.driver.read(on, at).await?;
        if !reveal {
            [&mut outputs, &mut raw].into_iter().for_each(|json| mask_keys(json, on.cloud.info.secret_keys));
        }
        links.retain(|link| link.values.iter().any(|value| !value.is_empty()));
        let row = Arc::new(Row::new(Arc::new(self.origin(on, &at.scope)), resource));
        let (import_id, args) = ((self.import_id)(at), self.fields().tidy(&args));
        Ok(Live { snapshot: Snapshot { row, import_id, args, outputs, raw, links, scaling }, typed })
    }

    pub async fn act(&self, on: &Connection, live: &Live, action: &str, options: Value) -> Result<Effect> {
        self.driver.act(on, live, self.action_index(action)?, options)?.await
    }
}

impl std::ops::Deref for AnyKind {
    type Target = dyn Driver;

    fn deref(&self) -> &Self::Target {
        &*self.driver
    }
}

/// [`Kind`], method for method.
pub trait Driver: Send + Sync {
    fn scopes<'a>(&self, on: &'a Connection) -> Answer<'a, Vec<String>>;
    fn list<'a>(&self, on: &'a Connection, listing: &'a mut Listing) -> Answer<'a, ()>;
    fn read<'a>(&self, on: &'a Connection, at: &'a Locator) -> Answer<'a, Read>;
    fn act(&self, on: &Connection, live: &Live, index: usize, options: Value) -> Result<Answer<'static, Effect>>;
    /// The Args with their defaults and in their one spelling, and the rules that they break.
    fn settle(&self, args: &Value, live: Option<&Live>) -> Result<(Value, Vec<Problem>)>;
    fn create<'a>(&self, on: &'a Connection, args: &'a Value) -> Answer<'a, Plan>;
    fn update<'a>(&self, on: &'a Connection, live: &'a Live, wanted: &'a Value) -> Answer<'a, Plan>;
    fn choices<'a>(&self, on: &'a Connection, source: &'a str, draft: &'a Value) -> Answer<'a, Vec<Choice>>;
    fn picks_within(&self, on: &Connection, source: &str, draft: &Value) -> Result<Option<String>>;
    fn estimate<'a>(&self, on: &'a Connection, draft: &'a Value) -> Answer<'a, Option<Cost>>;
    fn size_fields(&self, args: &Value) -> Result<Vec<&'static str>>;
    fn copy(&self, args: &Value) -> Result<Value>;
}

type Read = (Description, Value, Box<dyn Any + Send + Sync>);

struct Typed<K: Kind> {
    runs: Vec<super::action::Run<K>>,
}

impl<K: Kind> Typed<K> {
    fn live(live: &Live) -> Result<&K::Live> {
        live.typed.downcast_ref().ok_or_else(|| Fault::invalid(format!("this is not a {}", K::INFO.name)))
    }
}

impl<K: Kind> Driver for Typed<K> {
    fn scopes<'a>(&self, on: &'a Connection) -> Answer<'a, Vec<String>> {
        Box::pin(async { K::scopes(on.typed()?).await })
    }

    fn list<'a>(&self, on: &'a Connection, listing: &'a mut Listing) -> Answer<'a, ()> {
        Box::pin(async { K::list(on.typed()?, listing).await })
    }

    fn read<'a>(&self, on: &'a Connection, at: &'a Locator) -> Answer<'a, Read> {
        Box::pin(async {
            let live = K::read(on.typed()?, at).await?;
            Ok((K::describe(&live), json!(K::args(&live)), Box::new(live) as _))
        })
    }

    fn act(&self, on: &Connection, live: &Live, index: usize, options: Value) -> Result<Answer<'static, Effect>> {
        Ok(self.runs[index](on.typed::<K::Cloud>()?.clone(), Self::live(live)?.clone(), options))
    }

    fn settle(&self, args: &Value, live: Option<&Live>) -> Result<(Value, Vec<Problem>)> {
        let (mut args, mut rules) = (typed(args)?, Rules::default());
        K::normalize(&mut args, live.map(Self::live).transpose()?);
        K::check(&args, &mut rules);
        Ok((json!(args), rules.0))
    }

    fn create<'a>(&self, on: &'a Connection, args: &'a Value) -> Answer<'a, Plan> {
        Box::pin(async { K::create(on.typed()?, &typed(args)?).await })
    }

    fn update<'a>(&self, on: &'a Connection, live: &'a Live, wanted: &'a Value) -> Answer<'a, Plan> {
        Box::pin(async {
            let live = Self::live(live)?;
            K::update(on.typed()?, live, &K::args(live), &typed(wanted)?).await
        })
    }

    fn choices<'a>(&self, on: &'a Connection, source: &'a str, draft: &'a Value) -> Answer<'a, Vec<Choice>> {
        Box::pin(async { K::choices(on.typed()?, source, draft).await })
    }

    fn picks_within(&self, on: &Connection, source: &str, draft: &Value) -> Result<Option<String>> {
        Ok(K::picks_within(on.typed()?, source, draft))
    }

    fn estimate<'a>(&self, on: &'a Connection, draft: &'a Value) -> Answer<'a, Option<Cost>> {
        Box::pin(async { K::estimate(on.typed()?, draft).await })
    }

    fn size_fields(&self, args: &Value) -> Result<Vec<&'static str>> {
        Ok(K::size_fields(&typed(args)?))
    }

    fn copy(&self, args: &Value) -> Result<Value> {
        let mut args = typed(args)?;
        K::copy(&mut args);
        Ok(json!(args))
    }
}

pub(super) fn typed<T: DeserializeOwned>(args: &Value) -> Result<T> {
    serde_path_to_error::deserialize(args)
        .map_err(|error| Fault::field(&error.path().to_string().replace('[', ".").replace(']', ""), error.inner()))
}
