//! What is on offer: regions, Kubernetes versions, and enough plans to need a second page.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::wire::{error, page};
use crate::sim::json::price;
use crate::sim::{Answer, Reply, Request};

pub const VERSIONS: [&str; 3] = ["v1.33.0+1", "v1.32.4+1", "v1.31.8+1"];

/// Id, city, country, continent.
const REGIONS: [(&str, &str, &str, &str); 6] = [
    ("ams", "Amsterdam", "NL", "Europe"),
    ("fra", "Frankfurt", "DE", "Europe"),
    ("ewr", "New Jersey", "US", "North America"),
    ("lhr", "London", "GB", "Europe"),
    ("sgp", "Singapore", "SG", "Asia"),
    ("syd", "Sydney", "AU", "Australia"),
];

/// Id prefix and suffix, and dollars a month per GB of memory. `vc2` is last, so the demo's plans are on page two.
const FAMILIES: [(&str, &str, f64); 9] = [
    ("voc-c", "-amd", 14.0),
    ("voc-g", "-amd", 7.5),
    ("voc-m", "-amd", 6.5),
    ("voc-s", "-amd", 9.5),
    ("vcg-a16", "", 21.5),
    ("vhp", "-amd", 6.0),
    ("vhp", "-intel", 6.0),
    ("vhf", "", 6.0),
    ("vc2", "", 5.0),
];

/// Cores and GB of memory.
const SIZES: [(u32, u32); 13] = [
    (1, 1),
    (1, 2),
    (2, 2),
    (2, 4),
    (2, 8),
    (4, 8),
    (4, 16),
    (6, 16),
    (8, 32),
    (12, 48),
    (16, 64),
    (24, 96),
    (32, 128),
];

static PLANS: LazyLock<Vec<Plan>> = LazyLock::new(|| {
    let plans = FAMILIES.iter().flat_map(|&(prefix, suffix, dollars_a_gb)| {
        SIZES.map(|(cores, memory_gb)| Plan {
            id: format!("{prefix}-{cores}c-{memory_gb}gb{suffix}"),
            cores,
            memory_gb,
            monthly_cost: dollars_a_gb * f64::from(memory_gb),
        })
    });
    plans.collect()
});

pub struct Plan {
    pub id: String,
    pub cores: u32,
    pub memory_gb: u32,
    monthly_cost: f64,
}

impl Plan {
    pub fn named(id: &str) -> Option<&'static Self> {
        PLANS.iter().find(|plan| plan.id == id)
    }

    pub fn disk_gb(&self) -> u32 {
        5 + 20 * self.memory_gb
    }

    pub fn bandwidth_gb(&self) -> u32 {
        1024 * (1 + self.cores)
    }

    pub fn is_sold_in(&self, region: &str) -> bool {
        self.locations().any(|location| location == region)
    }

    /// The larger a plan, the fewer regions have it.
    fn locations(&self) -> impl Iterator<Item = &'static str> {
        let count = match self.cores {
            ..=8 => REGIONS.len(),
            9..=16 => 3,
            17..=24 => 1,
            _ => 0,
        };
        REGIONS.iter().take(count).map(|(id, ..)| *id)
    }

    fn family(&self) -> &str {
        &self.id[..3]
    }

    fn to_json(&self) -> Value {
        let cost = self.monthly_cost;
        json!({
            "id": self.id,
            "vcpu_count": self.cores,
            "ram": self.memory_gb * 1024,
            "disk": self.disk_gb(),
            "disk_count": 1,
            "bandwidth": self.bandwidth_gb(),
            "monthly_cost": price(cost),
            // Rounded, and over 730 hours where billing stops at 672: it does not multiply back.
            "hourly_cost": (cost / 730.0 * 1000.0).round() / 1000.0,
            "type": self.family(),
            "locations": self.locations().collect::<Value>(),
        })
    }
}

pub fn list_plans(request: &Request) -> Answer {
    let family = request.query("type").filter(|family| *family != "all");
    let wanted = PLANS.iter().filter(|plan| family.is_none_or(|family| plan.family() == family));
    page(request, "plans", wanted.map(Plan::to_json))
}

pub fn list_regions(request: &Request) -> Answer {
    let options = ["ddos_protection", "load_balancers", "kubernetes"];
    let regions = REGIONS.iter().map(|(id, city, country, continent)| {
        json!({"id": id, "city": city, "country": country, "continent": continent, "options": options})
    });
    page(request, "regions", regions)
}

pub fn availability(region: &str) -> Answer {
    let plans: Vec<_> = PLANS.iter().filter(|plan| plan.is_sold_in(region)).map(|plan| &plan.id).collect();
    if plans.is_empty() {
        return Err(error(400, "Invalid region."));
    }
    Ok(Reply::json(200, json!({"available_plans": plans})))
}
