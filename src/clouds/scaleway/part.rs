//! The kinds around a server. They list, read, change and go alike, so each declares only what is its own.

use std::marker::PhantomData;

use futures_util::future::try_join_all;
use serde::de::DeserializeOwned;

use super::endpoint::{Collection, Endpoint, Named, Product, decode, if_visible};
use super::writes::{SETTLES_WITHIN, health, settled, status};
use super::{Scaleway, place};
use crate::clouds::prelude::*;

pub trait Part: DeserializeOwned + Clone + Send + Sync + 'static {
    const INFO: KindInfo;
    /// Volumes and snapshots are kept in two.
    const STORES: &'static [Collection];

    type Args: Serialize + DeserializeOwned + JsonSchema + Default + Send + Sync;

    fn resource(&self, scope: &str) -> Resource;

    /// Adds what its own object does not tell.
    fn complete(&mut self, _home: &Endpoint) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    fn outputs(found: &Found<Self>) -> Value;

    fn links(&self) -> Vec<Link>;

    fn args(found: &Found<Self>) -> Self::Args;

    fn normalize(_args: &mut Self::Args, _found: Option<&Found<Self>>) {}

    fn check(_args: &Self::Args, _rules: &mut Rules) {}

    /// The Args that a PATCH can change, under their names on the wire.
    fn fields(args: &Self::Args) -> Value;

    fn create(api: &Api<Scaleway>, args: &Self::Args) -> impl Future<Output = Result<Plan>> + Send;

    /// Refuses an edit, or adds to the `plan` that patches its fields.
    fn review(_found: &Found<Self>, _base: &Self::Args, _wanted: &Self::Args, _plan: &mut Plan) -> Result<()> {
        Ok(())
    }

    /// What is lost with it, or why it cannot be deleted.
    fn loss(&self) -> Result<(Severity, String)>;

    fn copy(args: &mut Self::Args);
}

pub const EDITABLE: KindInfo = KindInfo { creates: true, edits: true, ..KindInfo::PLAIN };

#[derive(Clone)]
pub struct Found<P> {
    pub item: P,
    pub raw: Value,
    /// The store that has it.
    pub home: Endpoint,
}

impl<P: Part> Found<P> {
    /// Asks the stores in turn, and reads no more than its own object.
    pub async fn look_up(api: &Api<Scaleway>, scope: &str, id: &str) -> Result<Self> {
        let mut fault = None;
        for home in P::STORES.iter().map(|store| store.at(api, scope)) {
            match home.raw(id).await {
                Ok(raw) => return Ok(Self { item: decode(&raw)?, raw, home }),
                Err(failed) if failed.cause == Cause::Gone => fault = fault.or(Some(failed)),
                Err(failed) => fault = Some(failed),
            }
        }
        Err(fault.unwrap_or_else(|| Fault::new(Cause::Gone, id)))
    }

    /// For the id in a `field` of some Args.
    pub async fn named_by(api: &Api<Scaleway>, scope: &str, field: &str, id: &str) -> Result<Self> {
        Self::look_up(api, scope, id).await.map_err(|fault| match fault.cause {
            Cause::Gone => Fault::field(field, format!("{scope} has no {} {id}", P::INFO.noun)),
            _ => fault,
        })
    }

    pub async fn all_named_by(api: &Api<Scaleway>, scope: &str, field: &str, ids: &[String]) -> Result<Vec<Self>> {
        try_join_all(ids.iter().map(|id| Self::named_by(api, scope, field, id))).await
    }

    pub fn id(&self) -> &str {
        self.raw["id"].as_str().unwrap_or_default()
    }

    pub fn project(&self) -> &str {
        self.raw[self.home.collection.project_key()].as_str().unwrap_or_default()
    }

    pub fn place(&self) -> place::Place {
        place::Place::new(&self.home.scope, self.project())
    }

    /// `volume data-1`.
    pub fn title(&self) -> String {
        format!("{} {}", P::INFO.noun, self.item.resource(&self.home.scope).name)
    }

    /// The start of any plan for it: Scaleway refuses what is asked of something in transit.
    fn when_settled(&self) -> Plan {
        let mut plan = Plan::default();
        if health(status(&self.raw)) == Health::Busy {
            plan.wait("wait until it is ready", SETTLES_WITHIN, self.home.until(self.id(), settled));
        }
        plan
    }
}

pub struct Parts<P>(PhantomData<P>);

impl<P: Part> Kind for Parts<P> {
    const INFO: KindInfo = P::INFO;

    type Cloud = Scaleway;
    type Live = Found<P>;
    type Args = P::Args;

    async fn scopes(api: &Api<Scaleway>) -> Result<Vec<String>> {
        Ok(if P::STORES[0].product == Product::Vpc { place::regions(api) } else { api.zones.clone() })
    }

    /// A store that the key may not see costs only its own rows.
    async fn list(api: &Api<Scaleway>, listing: &mut Listing) -> Result<()> {
        let (scope, wanted) = (listing.scope(), listing.wanted.clone());
        let first_pages = P::STORES.iter().map(|store| async {
            let store = store.at(api, &scope);
            let list = store.list();
            let first = store.first_page::<P>(&list, wanted.as_deref()).await;
            (store, list, first)
        });
        let mut barred = 0;
        for (store, list, first) in futures_util::future::join_all(first_pages).await {
            let take = |page| listing.add(page, |item: &P| item.resource(&scope));
            match first {
                Err(fault) if fault.cause == Cause::Forbidden && barred + 1 < P::STORES.len() => {
                    barred += 1;
                    listing
                        .lacks(fault.within(format!("those of the {:?} API are left out", store.collection.product)));
                }
                first => {
                    if !store.pages_from(&list, first?, take).await? {
                        listing.keep_unseen(true);
                    }
                }
            }
        }
        Ok(())
    }

    async fn read(api: &Api<Scaleway>, at: &Locator) -> Result<Found<P>> {
        let mut found = Found::<P>::look_up(api, &at.scope, &at.id).await?;
        if_visible(found.item.complete(&found.home).await)?;
        Ok(found)
    }

    fn describe(found: &Found<P>) -> Description {
        Description {
            resource: found.item.resource(&found.home.scope),
            outputs: P::outputs(found),
            raw: found.raw.clone(),
            links: found.item.links(),
            scaling: None,
        }
    }

    fn import_id(at: &Locator) -> String {
        place::import_id(at)
    }

    fn actions() -> Vec<Action<Self>> {
        let delete = |_, found: Found<P>, _: NoArgs| async move {
            let (severity, loss) = found.item.loss()?;
            let mut plan = found.when_settled();
            plan.says(severity, loss).steps.extend(found.home.remove(&found.title(), found.id()));
            Ok(plan)
        };
        vec![Action::plan("delete", "Delete it", delete)]
    }

    fn args(found: &Found<P>) -> P::Args {
        P::args(found)
    }

    fn normalize(args: &mut P::Args, found: Option<&Found<P>>) {
        P::normalize(args, found);
    }

    fn check(args: &P::Args, rules: &mut Rules) {
        P::check(args, rules);
    }

    async fn create(api: &Api<Scaleway>, args: &P::Args) -> Result<Plan> {
        P::create(api, args).await
    }

    async fn update(_: &Api<Scaleway>, found: &Found<P>, base: &P::Args, wanted: &P::Args) -> Result<Plan> {
        let (title, body) = (found.title(), changed(&P::fields(base), &P::fields(wanted)));
        let mut plan = found.when_settled();
        plan.steps.extend(found.home.change(format!("update {title}"), &title, found.id(), body));
        P::review(found, base, wanted, &mut plan)?;
        Ok(plan)
    }

    async fn choices(api: &Api<Scaleway>, source: &str, _: &Value) -> Result<Vec<Choice>> {
        place::choices(api, source).await
    }

    fn picks_within(api: &Api<Scaleway>, source: &str, draft: &Value) -> Option<String> {
        place::picks_within(api, source, draft)
    }

    fn copy(args: &mut P::Args) {
        P::copy(args);
    }
}

/// Refuses the delete of something that `servers` still use.
pub fn unused_by(servers: &[Named]) -> Result<()> {
    let names = Vec::from_iter(servers.iter().take(5).map(|server| server.name.as_str())).join(", ");
    match servers.len() {
        0 => Ok(()),
        all => Err(Fault::invalid(format!("it is in use by {}: {names}", count(all, "server")))),
    }
}

pub fn link_to_servers<'a>(servers: impl IntoIterator<Item = &'a Named>) -> Link {
    Link::to("servers", "scaleway.server", servers.into_iter().map(|server| &server.id))
}
