//! What things cost in each zone.

use std::sync::Arc;

use super::UpCloud;
use crate::clouds::prelude::*;

/// A month is billed as 28 days at most.
const HOURS_A_MONTH: f64 = 672.0;
/// ISO 4217's code for no currency: older price lists do not name the account's.
const UNNAMED_CURRENCY: &str = "XXX";

#[derive(Default, Deserialize)]
pub struct Prices {
    currency: Option<String>,
    /// Each holds its `name` among its items.
    zone: Vec<Value>,
}

impl Prices {
    /// Without prices a list is still worth having.
    pub async fn or_empty(api: &Api<UpCloud>) -> Arc<Self> {
        let fetch = async { api.send(api.v1.get(&["price"])).await?.at(&["prices"]) };
        api.remembered("prices", fetch).await.unwrap_or_default()
    }

    /// For so many units of each item of the price list. Unknown if one of them is.
    pub fn monthly(&self, zone: &str, items: &[(&str, u32)]) -> Option<Money> {
        let zone = self.zone.iter().find(|listed| listed["name"] == *zone)?;
        let hourly_cents = |&(item, units): &(&str, u32)| {
            Some(zone[item]["price"].as_f64()? * f64::from(units) / zone[item]["amount"].as_f64()?)
        };
        let cents: f64 = items.iter().map(hourly_cents).sum::<Option<_>>()?;
        let currency = self.currency.as_deref().unwrap_or(UNNAMED_CURRENCY);
        cents.is_finite().then(|| Money::new(cents * HOURS_A_MONTH / 100.0, currency))
    }
}
