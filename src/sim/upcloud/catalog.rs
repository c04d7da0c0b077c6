//! What is on offer: zones with their hosts, plans and prices.

use std::ops::Range;

use serde_json::{Value, json};

use crate::sim::json::price;

/// Few, so that a strict group can run out of them.
const HOSTS_PER_ZONE: u64 = 4;
const BILLED_HOURS_A_MONTH: f64 = 672.0;

pub struct Zone {
    pub id: &'static str,
    description: &'static str,
    /// Host ids do not fit 32 bits.
    first_host: u64,
    price_factor: f64,
}

pub struct Plan {
    pub cores: u32,
    pub memory_mib: u32,
    pub storage_gib: u32,
    monthly_euros: f64,
}

static ZONES: [Zone; 5] = [
    Zone { id: "de-fra1", description: "Frankfurt #1", first_host: 5_100_420_001, price_factor: 1.0 },
    Zone { id: "fi-hel1", description: "Helsinki #1", first_host: 6_200_730_001, price_factor: 1.25 },
    Zone { id: "fi-hel2", description: "Helsinki #2", first_host: 6_300_150_001, price_factor: 1.0 },
    Zone { id: "nl-ams1", description: "Amsterdam #1", first_host: 7_400_860_001, price_factor: 1.0 },
    Zone { id: "uk-lon1", description: "London #1", first_host: 8_500_290_001, price_factor: 1.0 },
];

static PLANS: [Plan; 6] = [
    Plan { cores: 1, memory_mib: 1024, storage_gib: 25, monthly_euros: 7.0 },
    Plan { cores: 1, memory_mib: 2048, storage_gib: 50, monthly_euros: 13.0 },
    Plan { cores: 2, memory_mib: 4096, storage_gib: 80, monthly_euros: 26.0 },
    Plan { cores: 4, memory_mib: 8192, storage_gib: 160, monthly_euros: 52.0 },
    Plan { cores: 6, memory_mib: 16384, storage_gib: 320, monthly_euros: 96.0 },
    Plan { cores: 8, memory_mib: 32768, storage_gib: 640, monthly_euros: 192.0 },
];

/// Item, the amount that it is sold in, and euros a month for that amount.
const ITEMS: [(&str, u32, f64); 7] = [
    ("ipv4_address", 1, 3.0),
    ("ipv6_address", 1, 0.0),
    ("server_core", 1, 7.5),
    ("server_memory", 256, 1.0),
    ("storage_hdd", 1, 0.056),
    ("storage_maxiops", 1, 0.22),
    ("storage_standard", 1, 0.085),
];

impl Zone {
    pub fn named(id: &str) -> Option<&'static Self> {
        ZONES.iter().find(|zone| zone.id == id)
    }

    pub fn hosts(&self) -> Range<u64> {
        self.first_host..self.first_host + HOSTS_PER_ZONE
    }

    /// In cents an hour, with the zone's name mixed in among the items.
    fn prices(&self) -> Value {
        let plans = PLANS.iter().map(|plan| (format!("server_plan_{}", plan.name()), 1, plan.monthly_euros));
        let items = ITEMS.iter().map(|&(item, amount, euros)| (item.to_owned(), amount, euros));
        let mut prices = json!({"name": self.id});
        for (item, amount, euros) in items.chain(plans) {
            let cents = (euros * self.price_factor * 100.0 / BILLED_HOURS_A_MONTH * 1e4).round() / 1e4;
            prices[item] = json!({"amount": amount, "price": price(cents)});
        }
        prices
    }
}

impl Plan {
    pub fn named(name: &str) -> Option<&'static Self> {
        PLANS.iter().find(|plan| plan.name() == name)
    }

    pub fn name(&self) -> String {
        format!("{}xCPU-{}GB", self.cores, self.memory_mib / 1024)
    }
}

pub fn zones() -> impl Iterator<Item = Value> {
    ZONES.iter().map(|zone| json!({"description": zone.description, "id": zone.id, "public": "yes"}))
}

pub fn plans() -> impl Iterator<Item = Value> {
    PLANS.iter().map(|plan| {
        json!({
            "core_number": plan.cores,
            "memory_amount": plan.memory_mib,
            "name": plan.name(),
            "public_traffic_out": 1024 * (1 + plan.cores),
            "storage_size": plan.storage_gib,
            "storage_tier": "maxiops",
        })
    })
}

pub fn prices() -> Value {
    json!({"currency": "EUR", "zone": ZONES.iter().map(Zone::prices).collect::<Value>()})
}
