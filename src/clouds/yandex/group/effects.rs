//! What a change does to a group's instances, in words. No text holds a figure that drifts while a dialog is open,
//! but for the number of instances that a change deletes.

use std::cmp::Ordering;

use super::LiveGroup;
use super::args::{DeployPolicy, GroupArgs, Resources};
use super::impact::{self, Impact};
use super::state::bounds;
use crate::clouds::prelude::*;
use crate::clouds::yandex::platforms;

pub const LOST_WITH_AN_INSTANCE: &str = "their disks and dynamic addresses";

fn say(severity: Severity, text: impl ToString) -> Option<Consequence> {
    Some(Consequence { severity, text: text.to_string() })
}

/// Empty for an edit that leaves the instances alone.
pub fn of_edit(live: &LiveGroup, wanted: &GroupArgs) -> Vec<Consequence> {
    let released = || backlog(live, wanted).filter(|_| live.args.deploy_policy.is_opportunistic());
    let roll = roll(live, wanted).or_else(released);
    let delay = match live.group.status.as_str() {
        "PAUSED" => say(Severity::Warning, "Nothing rolls or scales now: the group is paused. It does once resumed."),
        "STOPPED" => say(Severity::Warning, "Nothing rolls or scales now: the group is stopped. It does once started."),
        _ => roll.as_ref().and(patience(wanted)),
    };
    let mut effects = Vec::from_iter([roll, size(live, wanted), zones(&live.args, wanted)].into_iter().flatten());
    effects.extend(delay.filter(|_| !effects.is_empty()));
    effects
}

pub fn patience(args: &GroupArgs) -> Option<Consequence> {
    let text =
        "Nothing rolls now: the strategy is opportunistic, so each instance changes only once it stops or fails.";
    say(Severity::Warning, text).filter(|_| args.deploy_policy.is_opportunistic())
}

/// For what sets a held-up roll going. Which change the instances lack is not known.
pub fn backlog(live: &LiveGroup, args: &GroupArgs) -> Option<Consequence> {
    let text = format!("The outdated instances are restarted or recreated, {}.", pace(args));
    say(Severity::Downtime, text).filter(|_| live.group.counters.outdated > 0 && !args.deploy_policy.is_opportunistic())
}

/// About hardware that is new since `base`.
pub fn doubt(base: &GroupArgs, wanted: &GroupArgs) -> Option<Consequence> {
    let (old, new) = (&base.instance_template, &wanted.instance_template);
    let Resources { cores, memory, core_fraction, .. } = new.resources;
    let doubt = platforms::doubt(&new.platform_id, core_fraction, cores, memory)?;
    say(Severity::Warning, format!("The cloud may refuse this size: {doubt}."))
        .filter(|_| (&old.platform_id, &old.resources) != (&new.platform_id, &new.resources))
}

/// How many are down at once.
pub fn pace(args: &GroupArgs) -> String {
    let DeployPolicy { max_unavailable, max_expansion, .. } = args.deploy_policy;
    let down = match max_unavailable {
        0 => "with none down before another is up".into(),
        most if most >= limits(args).0 => format!("with up to {most} down at once, which can be all of them"),
        most => format!("with up to {most} down at once"),
    };
    match max_expansion {
        0 => down,
        most => format!("{down}, and up to {most} extra, which may take the place of old ones"),
    }
}

fn limits(args: &GroupArgs) -> (u32, u32) {
    match (&args.scale_policy.auto_scale, &args.scale_policy.fixed_scale) {
        (Some(auto), _) => bounds(auto.min_zone_size, args.allocation_policy.zones.len(), auto.max_size),
        (None, fixed) => fixed.as_ref().map_or((0, 0), |fixed| (fixed.size, fixed.size)),
    }
}

fn roll(live: &LiveGroup, wanted: &GroupArgs) -> Option<Consequence> {
    let (impact, causes) = impact::harshest(live, wanted)?;
    let loss = format!("destroying {LOST_WITH_AN_INSTANCE}");
    let what = match impact {
        Impact::Restart => "restarts the instances".into(),
        Impact::Unstated => format!("may restart the instances or recreate them, {loss}"),
        Impact::NewBootDisk => "destroys the instances' boot disks, and restarts them on new ones".into(),
        Impact::Recreate => format!("recreates the instances, {loss}"),
    };
    let severity = if impact == Impact::Restart { Severity::Downtime } else { Severity::Destroy };
    say(severity, format!("Changing {} {what}, {}.", causes.join(" and "), pace(wanted)))
}

fn size(live: &LiveGroup, wanted: &GroupArgs) -> Option<Consequence> {
    let start = |args: &GroupArgs| args.scale_policy.auto_scale.as_ref().map(|auto| auto.initial_size);
    if (limits(&live.args), start(&live.args)) == (limits(wanted), start(wanted)) {
        return None;
    }
    // Only an active group is on its way to its target.
    let group = &live.group;
    let before = if group.status == "ACTIVE" { group.counters.target } else { group.members.len() as u32 };
    let (least, most) = limits(wanted);
    let bounded = before.max(least).min(most);
    // Whether a group that is running goes to a new initialSize is not documented.
    let after = start(wanted).filter(|_| start(&live.args) != start(wanted)).map_or(bounded, |size| size.max(least));
    let [deletes, adds] = if after == bounded { ["Deletes", "Adds"] } else { ["May delete", "May add"] };
    let difference = count(before.abs_diff(after), "instance");
    match after.cmp(&before) {
        Ordering::Less => say(
            Severity::Shrink,
            format!("{deletes} {difference}, with {LOST_WITH_AN_INSTANCE}. Yandex chooses which."),
        ),
        Ordering::Equal => None,
        Ordering::Greater => say(Severity::Note, format!("{adds} {difference}.")),
    }
}

/// Instances never move between zones.
fn zones(base: &GroupArgs, wanted: &GroupArgs) -> Option<Consequence> {
    let (old, new) = (&base.allocation_policy.zones, &wanted.allocation_policy.zones);
    let only_in = |these: &[String], those: &[String]| {
        Vec::from_iter(these.iter().filter(|zone| !those.contains(zone)).map(String::as_str)).join(", ")
    };
    let what = match (only_in(old, new), only_in(new, old)) {
        (left, _) if !left.is_empty() => format!("To leave {left}, the instances there are deleted"),
        (_, joined) if !joined.is_empty() => format!("To spread into {joined}, instances elsewhere may be deleted"),
        _ => return None,
    };
    say(Severity::Destroy, format!("{what}, with {LOST_WITH_AN_INSTANCE}. New ones take their places."))
}
