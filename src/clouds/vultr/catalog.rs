//! Vultr's plans and their prices.

use std::sync::Arc;

use super::{Vultr, all};
use crate::clouds::prelude::*;

#[derive(Deserialize)]
pub struct Offer {
    pub id: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub vcpu_count: u32,
    /// In MB.
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub ram: u32,
    pub monthly_cost: Option<f64>,
    #[serde(default, deserialize_with = "lenient::nullable")]
    pub locations: Vec<String>,
}

#[derive(Default)]
pub struct Catalog(pub Vec<Offer>);

impl Catalog {
    pub async fn fetch(api: &Api<Vultr>) -> Result<Arc<Self>> {
        api.remembered("plans", async { Ok(Self(all(api, api.v2.get(&["plans"]), "plans").await?.read)) }).await
    }

    /// Without prices a list is still worth having.
    pub async fn or_empty(api: &Api<Vultr>) -> Arc<Self> {
        Self::fetch(api).await.unwrap_or_default()
    }

    pub fn offer(&self, plan: &str) -> Option<&Offer> {
        self.0.iter().find(|offer| offer.id == plan)
    }

    pub fn price(&self, plan: &str, machines: u32) -> Option<Money> {
        Some(Money::new(self.offer(plan)?.monthly_cost?, "USD").times(machines))
    }
}
