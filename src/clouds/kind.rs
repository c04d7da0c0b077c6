//! What a kind declares. Tables, forms, plans, findings and exports all follow from it.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Action, Api, Cloud, Listing};
use crate::model::{Choice, Cost, Description, Fault, KindInfo, Locator, Plan, Result, Row, Rules};

/// The Args of a kind that cannot be edited, and the options of an action that has none.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct NoArgs {}

pub trait Kind: Sized + 'static {
    const INFO: KindInfo;

    type Cloud: Cloud;
    /// One resource as just read, with all that its description and its Args need.
    type Live: Clone + Send + Sync;
    /// Its doc comments, limits, serde defaults and [marks](crate::model::args::marks) make the form.
    type Args: Serialize + DeserializeOwned + JsonSchema + Default + Send + Sync;

    /// For a kind that is not divided as its cloud is.
    fn scopes(api: &Api<Self::Cloud>) -> impl Future<Output = Result<Vec<String>>> + Send {
        Self::Cloud::scopes(api)
    }

    /// Adds the resources of `listing.scope()`, page by page, with no request per row.
    fn list(api: &Api<Self::Cloud>, listing: &mut Listing) -> impl Future<Output = Result<()>> + Send;

    /// Fails with `Cause::Gone` if, and only if, this resource is.
    fn read(api: &Api<Self::Cloud>, at: &Locator) -> impl Future<Output = Result<Self::Live>> + Send;

    fn describe(live: &Self::Live) -> Description;

    /// Pulumi's import id, which is also a TARGET.
    fn import_id(at: &Locator) -> String {
        at.id.clone()
    }

    /// `delete` is one of them.
    fn actions() -> Vec<Action<Self>> {
        Vec::new()
    }

    /// Reads it back as Args. Applied again, they change nothing.
    fn args(_live: &Self::Live) -> Self::Args {
        Self::Args::default()
    }

    /// Gives values that mean the same one spelling, the one that `args` uses for `live` (`None` on create).
    fn normalize(_args: &mut Self::Args, _live: Option<&Self::Live>) {}

    /// The rules that span fields. On an edit, only those that read a changed field count.
    fn check(_args: &Self::Args, _rules: &mut Rules) {}

    /// Gathers what the plan needs, and refuses with `Fault::field` what the cloud is known to.
    fn create(_api: &Api<Self::Cloud>, _args: &Self::Args) -> impl Future<Output = Result<Plan>> + Send {
        async { Err(Fault::invalid(format!("a {} cannot be created here", Self::INFO.name))) }
    }

    /// Runs only if `wanted` differs from `base`, which is `live` read back, and no fixed field does.
    fn update(
        _api: &Api<Self::Cloud>,
        _live: &Self::Live,
        _base: &Self::Args,
        _wanted: &Self::Args,
    ) -> impl Future<Output = Result<Plan>> + Send {
        async { Err(Fault::invalid(format!("a {} cannot be edited here", Self::INFO.name))) }
    }

    /// What `pick(source)` offers, for a source that is not a kind. `draft` is the Args so far, and may lack anything.
    /// These lists are advice: a value that is not in them is left for the plan to judge.
    fn choices(
        _api: &Api<Self::Cloud>,
        _source: &str,
        _draft: &Value,
    ) -> impl Future<Output = Result<Vec<Choice>>> + Send {
        async { Ok(Vec::new()) }
    }

    /// For a `pick` whose source is a kind: the one scope of that kind in which the draft's choices lie, if it says.
    fn picks_within(_api: &Api<Self::Cloud>, _source: &str, _draft: &Value) -> Option<String> {
        None
    }

    /// For a `pick` whose source is a kind: whether the picker shows this row of it.
    fn offers(_row: &Row, _draft: &Value) -> bool {
        true
    }

    /// The monthly cost of a draft, shown as it is typed.
    fn estimate(_api: &Api<Self::Cloud>, _draft: &Value) -> impl Future<Output = Result<Option<Cost>>> + Send {
        async { Ok(None) }
    }

    /// The dotted paths that `s` asks for. Default: it has no size.
    fn size_fields(_args: &Self::Args) -> Vec<&'static str> {
        Vec::new()
    }

    /// Makes read-back Args fit for a new resource beside the old: takes out what only one can have.
    fn copy(_args: &mut Self::Args) {}
}
