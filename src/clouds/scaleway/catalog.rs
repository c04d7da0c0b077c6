//! A zone's server types: their sizes, prices and stock.

use std::collections::HashMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::Scaleway;
use super::endpoint::{PER_PAGE, PRODUCTS};
use crate::clouds::prelude::*;

const HOURS_A_MONTH: f64 = 730.0;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServerType {
    pub arch: String,
    ncpus: u32,
    /// In bytes.
    ram: u64,
    gpu: Option<u32>,
    hourly_price: Option<f64>,
    /// Of all local volumes together.
    #[serde(deserialize_with = "lenient::nullable")]
    pub volumes_constraint: Sizes,
    #[serde(deserialize_with = "lenient::nullable")]
    pub capabilities: Capabilities,
    pub end_of_service: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sizes {
    pub min_size: u64,
    pub max_size: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Capabilities {
    pub private_network: Option<usize>,
    pub placement_groups: Option<bool>,
}

#[derive(Deserialize)]
struct Stock {
    availability: String,
}

#[derive(Default)]
pub struct Catalog(pub HashMap<String, ServerType>);

impl Catalog {
    pub async fn fetch(api: &Api<Scaleway>, zone: &str) -> Result<Arc<Self>> {
        api.remembered(&format!("types {zone}"), async { by_type(api, zone, &["servers"]).await.map(Self) }).await
    }

    /// For a month of running.
    pub fn price(&self, name: &str) -> Option<Money> {
        let cents = self.0.get(name)?.hourly_price? * HOURS_A_MONTH * 100.0;
        Some(Money::new(cents.round() / 100.0, "EUR"))
    }

    /// The cheapest first.
    pub async fn choices(api: &Api<Scaleway>, zone: &str) -> Result<Vec<Choice>> {
        let (catalog, sold_out) = tokio::join!(Self::fetch(api, zone), sold_out(api, zone));
        let catalog = catalog?;
        let mut types: Vec<_> = catalog.0.iter().collect();
        let hourly = |kind: &ServerType| kind.hourly_price.unwrap_or(f64::MAX);
        types.sort_by(|a, b| hourly(a.1).total_cmp(&hourly(b.1)).then(a.0.cmp(b.0)));
        let choice = |(name, kind): (&String, &ServerType)| {
            let price = catalog.price(name).map_or("price unknown".into(), |price| format!("{price}/mo"));
            let mut detail = format!("{} vCPU  {} GB  {price}  {}", kind.ncpus, kind.ram >> 30, kind.arch);
            detail.extend(kind.gpu.filter(|gpus| *gpus > 0).map(|gpus| format!("  {}", count(gpus, "GPU"))));
            detail.extend(sold_out.contains(name).then_some("  out of stock"));
            Choice { hidden: kind.end_of_service, ..Choice::new(name, name, detail) }
        };
        Ok(types.into_iter().map(choice).collect())
    }
}

/// The types that are known to be out of stock now.
pub async fn sold_out(api: &Api<Scaleway>, zone: &str) -> Vec<String> {
    let stock = by_type::<Stock>(api, zone, &["servers", "availability"]).await.unwrap_or_default();
    stock.into_iter().filter(|(_, stock)| stock.availability == "shortage").map(|(name, _)| name).collect()
}

/// These lists are paged objects, keyed by the type's name.
async fn by_type<T: DeserializeOwned>(api: &Api<Scaleway>, zone: &str, path: &[&str]) -> Result<HashMap<String, T>> {
    let products = PRODUCTS.at(api, zone);
    let list = products.list_under(path, "servers");
    let mut types = HashMap::new();
    for number in 1..=PER_PAGE {
        let (reply, total) = products.fetch(&list, number, PER_PAGE).await?;
        let page: HashMap<String, &RawValue> = reply.at(&["servers"])?;
        let known = types.len();
        types.extend(page.into_iter().map(|(name, raw)| (name, serde_json::from_str::<T>(raw.get()).ok())));
        if types.len() == known || types.len() >= total.unwrap_or_default() {
            break;
        }
    }
    Ok(types.into_iter().filter_map(|(name, read)| Some((name, read?))).collect())
}
