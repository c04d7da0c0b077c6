//! Platforms, which no call lists. The sizes are from the documentation and may have grown, so they only warn.

use crate::clouds::prelude::*;

const PLATFORMS: [(&str, &str); 7] = [
    ("standard-v3", "Intel Ice Lake"),
    ("standard-v2", "Intel Cascade Lake"),
    ("standard-v1", "Intel Broadwell"),
    ("highfreq-v3", "Intel Ice Lake, high frequency"),
    ("standard-v4a", "AMD Zen 4"),
    ("highfreq-v4a", "AMD Zen 4, high frequency"),
    ("amd-v1", "AMD Zen 3"),
];

/// A platform, a core fraction, the most cores, and the least and most GB for each core.
const SIZES: [(&str, u32, u32, f64, f64); 10] = [
    ("standard-v1", 5, 4, 0.5, 2.0),
    ("standard-v1", 20, 4, 0.5, 4.0),
    ("standard-v1", 100, 32, 1.0, 8.0),
    ("standard-v2", 5, 4, 0.25, 2.0),
    ("standard-v2", 20, 4, 0.5, 4.0),
    ("standard-v2", 50, 4, 0.5, 4.0),
    ("standard-v2", 100, 80, 1.0, 16.0),
    ("standard-v3", 20, 4, 0.5, 4.0),
    ("standard-v3", 50, 4, 0.5, 4.0),
    ("standard-v3", 100, 96, 1.0, 16.0),
];

pub fn choices() -> Vec<Choice> {
    PLATFORMS.map(|(id, processor)| Choice::new(id, id, processor)).into()
}

/// Why the platform probably does not offer this size.
pub fn doubt(platform: &str, fraction: u32, cores: u32, memory: f64) -> Option<String> {
    let sizes: Vec<_> = SIZES.iter().filter(|size| size.0 == platform).collect();
    let Some((_, _, most_cores, least, most)) = sizes.iter().find(|size| size.1 == fraction) else {
        let fractions = Vec::from_iter(sizes.iter().map(|size| size.1.to_string())).join(", ");
        return (!sizes.is_empty()).then(|| format!("{platform} has the core fractions {fractions}"));
    };
    if cores > *most_cores || (cores > 16 && !cores.is_multiple_of(4)) {
        let steps = if *most_cores > 16 { ", in steps of 4 above 16" } else { "" };
        return Some(format!("{platform} at {fraction}% has up to {most_cores} cores{steps}"));
    }
    let (per_core, step) = (memory / f64::from(cores), if fraction == 100 { 1.0 } else { 0.5 });
    let nearest = if per_core <= *least { *least } else { ((per_core / step).round() * step).clamp(*least, *most) };
    let offered = nearest * f64::from(cores);
    (nearest != per_core)
        .then(|| format!("the nearest memory for {cores} cores of {platform} at {fraction}% is {offered} GB"))
}
