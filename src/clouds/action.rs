//! What can be done to a resource besides editing it.

use std::sync::OnceLock;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::erased::typed;
use super::{Api, Kind, NoArgs};
use crate::model::args::Field;
use crate::model::{Plan, Result};

pub struct Action<K: Kind> {
    pub(super) info: ActionInfo,
    pub(super) run: Run<K>,
}

pub(super) type Run<K> = Box<dyn Fn(Api<<K as Kind>::Cloud>, <K as Kind>::Live, Value) -> Running + Send + Sync>;
type Running = BoxFuture<'static, Result<Effect>>;

pub struct ActionInfo {
    pub name: &'static str,
    pub help: &'static str,
    /// It gives a plan, not a text.
    pub writes: bool,
    describe_options: fn() -> Field,
    options: OnceLock<Field>,
}

pub enum Effect {
    Plan(Box<Plan>),
    /// To be read: a log.
    Show(String),
    /// To be written to a private file, and never shown: a kubeconfig.
    Save {
        file_name: String,
        text: String,
    },
}

impl ActionInfo {
    pub fn options(&self) -> &Field {
        self.options.get_or_init(self.describe_options)
    }
}

impl<K: Kind> Action<K> {
    /// A write. `O`, its options, is described as Args are; it is `NoArgs` for most.
    pub fn plan<O, F>(
        name: &'static str,
        help: &'static str,
        plan: impl Fn(Api<K::Cloud>, K::Live, O) -> F + Send + Sync + 'static,
    ) -> Self
    where
        O: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<Plan>> + Send + 'static,
    {
        let info = ActionInfo { name, help, writes: true, describe_options: Field::of::<O>, options: OnceLock::new() };
        let run = move |api, live, options| -> Running {
            let planning = typed(&options).map(|options| plan(api, live, options));
            Box::pin(async { Ok(Effect::Plan(Box::new(planning?.await?))) })
        };
        Self { info, run: Box::new(run) }
    }

    /// A read, which gives `Effect::Show` or `Effect::Save`.
    pub fn fetch<F>(
        name: &'static str,
        help: &'static str,
        fetch: impl Fn(Api<K::Cloud>, K::Live) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Effect>> + Send + 'static,
    {
        let describe_options = Field::of::<NoArgs>;
        let info = ActionInfo { name, help, writes: false, describe_options, options: OnceLock::new() };
        Self { info, run: Box::new(move |api, live, _| Box::pin(fetch(api, live))) }
    }
}
