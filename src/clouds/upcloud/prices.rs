//! What a server costs in its zone.

use std::sync::Arc;

use super::UpCloud;
use super::server::Server;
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

    pub fn monthly(&self, server: &Server) -> Option<Money> {
        let zone = self.zone.iter().find(|zone| zone["name"] == *server.zone)?;
        let hourly_cents = |item: &str, units: u32| {
            Some(zone[item]["price"].as_f64()? * f64::from(units) / zone[item]["amount"].as_f64()?)
        };
        let cents = match server.plan.as_str() {
            "custom" => {
                hourly_cents("server_core", server.core_number)? + hourly_cents("server_memory", server.memory_amount)?
            }
            plan => hourly_cents(&format!("server_plan_{plan}"), 1)?,
        };
        let currency = self.currency.as_deref().unwrap_or(UNNAMED_CURRENCY);
        cents.is_finite().then(|| Money::new(cents * HOURS_A_MONTH / 100.0, currency))
    }
}
