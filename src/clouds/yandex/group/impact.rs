//! What it takes to bring an instance from one template to another.

use std::sync::LazyLock;

use regex::Regex;

use super::LiveGroup;
use super::args::GroupArgs;
use crate::clouds::prelude::*;
use crate::model::args::Path;

/// From the mildest to the harshest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Impact {
    Restart,
    /// The documentation does not say, or says that it depends.
    Unstated,
    NewBootDisk,
    Recreate,
}

/// By the field of the template. One that is not here is applied to running instances.
const IMPACTS: [(&str, Impact); 14] = [
    ("platformId", Impact::Restart),
    ("resources", Impact::Restart),
    ("metadata", Impact::Restart),
    ("bootDisk", Impact::Restart),
    ("hostname", Impact::Unstated),
    ("placementPolicy", Impact::Unstated),
    ("networkSettings", Impact::Unstated),
    ("bootDisk.diskId", Impact::NewBootDisk),
    ("bootDisk.initializeParams.imageId", Impact::NewBootDisk),
    ("bootDisk.initializeParams.snapshotId", Impact::NewBootDisk),
    ("bootDisk.initializeParams.type", Impact::NewBootDisk),
    ("networkInterfaces", Impact::Recreate),
    ("secondaryDisks", Impact::Recreate),
    ("schedulingPolicy", Impact::Recreate),
];

/// The harshest impact of an edit, and what in it has that impact.
pub fn harshest(live: &LiveGroup, wanted: &GroupArgs) -> Option<(Impact, Vec<&'static str>)> {
    let base = &live.args;
    let variables = base.variables.keys().chain(wanted.variables.keys());
    let variables: Vec<_> = variables.filter(|key| base.variables.get(*key) != wanted.variables.get(*key)).collect();
    let differs = |old: &Value, new: &Value| old != new || uses_any(new, &variables);

    let (old, new) = (rolling_part(base), rolling_part(wanted));
    let is_changed = |path: Path| differs(path.get(&old), path.get(&new));
    let mut impacts = Vec::from_iter(IMPACTS.into_iter().filter(|(field, _)| is_changed(Path::dotted(field))));
    if boot_size(wanted) < boot_size(base) {
        impacts.push(("the boot disk to a smaller one", Impact::NewBootDisk));
    }
    for ((field, old), (_, new)) in base.balancers().into_iter().zip(wanted.balancers()) {
        impacts.extend((old.is_some() != new.is_some()).then_some((field, Impact::Unstated)));
    }
    let floor = match live.raw["deployPolicy"]["minimalAction"].as_str() {
        _ if !differs(&json!(base.instance_template), &json!(wanted.instance_template)) => None,
        Some("RESTART") => Some(Impact::Restart),
        Some("RECREATE") => Some(Impact::Recreate),
        _ => None,
    };
    let harshest = impacts.iter().map(|(_, impact)| *impact).max();
    if floor > harshest {
        return floor.map(|floor| (floor, vec!["the template, under this group's minimalAction,"]));
    }
    impacts.retain(|(_, impact)| Some(*impact) == harshest);
    Some((harshest?, impacts.into_iter().map(|(field, _)| field).collect()))
}

fn boot_size(args: &GroupArgs) -> Option<f64> {
    args.instance_template.boot_disk.initialize_params.as_ref()?.size
}

/// The template less its security groups, the one part of an interface that changes on a running instance.
fn rolling_part(args: &GroupArgs) -> Value {
    let mut template = args.instance_template.clone();
    template.network_interfaces.iter_mut().for_each(|interface| interface.security_group_ids.clear());
    json!(template)
}

/// Whether a placeholder in `field`, such as `{image}` or `{ip_{instance.index}}`, can stand for one of `variables`.
fn uses_any(field: &Value, variables: &[&String]) -> bool {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{([\w.-]*)(\{[\w.{}-]*?\})?([\w.-]*)\}").expect("the pattern is constant"));
    PLACEHOLDER.captures_iter(&field.to_string()).any(|parts| {
        variables.iter().any(|name| match parts.get(2) {
            Some(_) => name.starts_with(&parts[1]) && name.ends_with(&parts[3]),
            None => **name == parts[1],
        })
    })
}
