//! The server types, their prices and their stock.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::listing::{Dialect, Page};
use super::refusal;
use super::wire::{EMPTY, GB, object};
use super::zone::Zone;
use crate::sim::{Answer, Request};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arch {
    Arm64,
    X86_64,
}

pub struct ServerType {
    pub name: String,
    pub arch: Arch,
    /// The most local storage; 0 means Block only.
    pub local_size: u64,
    cores: u64,
    ram_gib: u64,
    hourly_price: f64,
}

/// Name, cores, GiB of memory, GB of local storage, euros an hour.
const NAMED: &[(&str, u64, u64, u64, f64)] = &[
    ("DEV1-S", 2, 2, 20, 0.008976),
    ("DEV1-M", 3, 4, 40, 0.020196),
    ("DEV1-L", 4, 8, 80, 0.04284),
    ("DEV1-XL", 4, 12, 120, 0.065076),
    ("GP1-XS", 4, 16, 150, 0.09282),
    ("GP1-S", 8, 32, 300, 0.19074),
    ("GP1-M", 16, 64, 600, 0.38352),
    ("GP1-L", 32, 128, 600, 0.77418),
    ("GP1-XL", 48, 256, 600, 1.67382),
    ("L4-1-24G", 8, 48, 0, 0.7875),
    ("L4-2-24G", 16, 96, 0, 1.575),
    ("L4-4-24G", 32, 192, 0, 3.15),
    ("L4-8-24G", 64, 384, 0, 6.3),
    ("PLAY2-PICO", 1, 2, 0, 0.01428),
    ("PLAY2-NANO", 2, 4, 0, 0.02754),
    ("PLAY2-MICRO", 4, 8, 0, 0.05508),
    ("POP2-HN-3", 2, 4, 0, 0.2554),
    ("POP2-HN-5", 4, 8, 0, 0.4524),
    ("POP2-HN-10", 4, 8, 0, 0.7264),
    ("PRO2-XXS", 2, 8, 0, 0.0561),
    ("PRO2-XS", 4, 16, 0, 0.1122),
    ("PRO2-S", 8, 32, 0, 0.22338),
    ("PRO2-M", 16, 64, 0, 0.44676),
    ("PRO2-L", 32, 128, 0, 0.89454),
    ("RENDER-S", 10, 42, 400, 1.221),
    ("STARDUST1-S", 1, 1, 10, 0.0006),
    ("START1-XS", 1, 1, 25, 0.0062),
    ("START1-S", 2, 2, 50, 0.0106),
    ("START1-M", 4, 4, 100, 0.0194),
    ("START1-L", 8, 8, 200, 0.0368),
];

/// Ranges that scale with their cores: name, architecture, most cores, GiB a core, euros a core and hour.
const RANGES: &[(&str, Arch, u64, u64, f64)] = &[
    ("BASIC2-A{}", Arch::Arm64, 16, 2, 0.0129),
    ("BASIC2-A{}", Arch::Arm64, 16, 4, 0.0172),
    ("BASIC3-X{}", Arch::X86_64, 16, 2, 0.0222),
    ("BASIC3-X{}", Arch::X86_64, 16, 4, 0.0296),
    ("COMPUTE3-X{}", Arch::X86_64, 96, 2, 0.02925),
    ("COPARM1-{}", Arch::Arm64, 32, 4, 0.0213),
    ("MEMORY3-X{}", Arch::X86_64, 48, 8, 0.05665),
    ("POP2-{}", Arch::X86_64, 64, 4, 0.03675),
    ("POP2-{}-WIN", Arch::X86_64, 32, 4, 0.09115),
    ("POP2-HC-{}", Arch::X86_64, 64, 2, 0.0266),
    ("POP2-HM-{}", Arch::X86_64, 64, 8, 0.0515),
    ("STANDARD2-A{}", Arch::Arm64, 64, 4, 0.0293),
    ("STANDARD3-X{}", Arch::X86_64, 64, 4, 0.04045),
];

static TYPES: LazyLock<Vec<ServerType>> = LazyLock::new(|| {
    let named = NAMED.iter().map(|&(name, cores, ram_gib, local_gb, hourly_price)| ServerType {
        name: name.into(),
        arch: Arch::X86_64,
        local_size: local_gb * GB,
        cores,
        ram_gib,
        hourly_price,
    });
    let scaled = RANGES.iter().flat_map(|&(pattern, arch, most_cores, gib_a_core, price_a_core)| {
        [2, 4, 8, 16, 32, 48, 64, 96].into_iter().filter(move |cores| *cores <= most_cores).map(move |cores| {
            let ram_gib = cores * gib_a_core;
            let name = pattern.replace("{}", &format!("{cores}C-{ram_gib}G"));
            ServerType { name, arch, local_size: 0, cores, ram_gib, hourly_price: rounded(price_a_core * cores as f64) }
        })
    });
    let mut types: Vec<_> = named.chain(scaled).collect();
    types.sort_by(|a, b| a.name.cmp(&b.name));
    types
});

fn rounded(price: f64) -> f64 {
    (price * 1e6).round() / 1e6
}

impl ServerType {
    pub fn named(name: &str) -> Option<&'static Self> {
        TYPES.iter().find(|kind| kind.name == name)
    }

    pub fn is_windows(&self) -> bool {
        self.name.ends_with("-WIN")
    }

    pub fn end_of_service(&self) -> bool {
        self.name.starts_with("START1")
    }

    fn gpus(&self) -> u64 {
        if self.name.starts_with("L4-") || self.name == "RENDER-S" { self.cores / 8 } else { 0 }
    }

    fn availability(&self) -> &'static str {
        match self.gpus() {
            0 if !self.end_of_service() => "available",
            1..=4 => "scarce",
            _ => "shortage",
        }
    }

    fn render(&self) -> impl Serialize {
        let (gpu, gpu_gib) = if self.name == "RENDER-S" { ("P100", 16_u64) } else { ("L4", 24) };
        let bandwidth = self.cores * 100_000_000;
        let (smallest, largest) = if self.local_size > 0 { (GB, 800 * GB) } else { (0, 0) };
        object! {
            alt_names: EMPTY, arch: self.arch, ncpus: self.cores, ram: self.ram_gib << 30, gpu: self.gpus(),
            gpu_info: (self.gpus() > 0)
                .then_some(object! { gpu_manufacturer: "NVIDIA", gpu_name: gpu, gpu_memory: gpu_gib << 30 }),
            mig_profile: (),
            volumes_constraint: object! { min_size: 0, max_size: self.local_size },
            per_volume_constraint: object! { l_ssd: object! { min_size: smallest, max_size: largest } },
            scratch_storage_max_size: 0, scratch_storage_max_volumes_count: 0,
            monthly_price: rounded(self.hourly_price * 730.0), hourly_price: self.hourly_price,
            capabilities: object! {
                boot_types: ["local", "rescue"], placement_groups: true, block_storage: true,
                hot_snapshots_local_volume: self.local_size > 0, private_network: 8, max_file_systems: 0,
            },
            network: object! {
                ipv6_support: true, sum_internal_bandwidth: bandwidth, sum_internet_bandwidth: bandwidth,
                interfaces: [object! { internal_bandwidth: bandwidth, internet_bandwidth: bandwidth }],
            },
            block_bandwidth: self.cores * (50 << 20), end_of_service: self.end_of_service(),
        }
    }
}

impl Zone {
    /// Only the two oldest zones still list the retired range.
    pub fn server_types(&self) -> impl Iterator<Item = &'static ServerType> + use<> {
        let is_old = matches!(self.name, "fr-par-1" | "nl-ams-1");
        TYPES.iter().filter(move |kind| is_old || !kind.end_of_service())
    }

    /// The type that a server is to get.
    pub fn type_in_stock(&self, name: &str) -> Answer<&'static ServerType> {
        match self.server_types().find(|kind| kind.name == name) {
            None => Err(refusal::invalid("commercial_type", "constraint", "not a valid value")),
            Some(kind) if kind.availability() == "shortage" => Err(refusal::out_of_stock(name)),
            Some(kind) => Ok(kind),
        }
    }

    pub fn answer_server_types(&self, request: &Request, path: &[&str]) -> Answer {
        let page = Page::of(request, Dialect::Instance)?;
        let all: Vec<_> = self.server_types().collect();
        let shown = all[page.range(all.len())].iter();
        match (request.method.as_str(), path) {
            ("GET", []) => {
                let types: IndexMap<_, _> = shown.map(|kind| (&kind.name, kind.render())).collect();
                page.reply("servers", types, all.len())
            }
            ("GET", ["availability"]) => {
                let stock = shown.map(|kind| (&kind.name, object! { availability: kind.availability() }));
                page.reply("servers", stock.collect::<IndexMap<_, _>>(), all.len())
            }
            _ => Err(refusal::no_route()),
        }
    }
}
