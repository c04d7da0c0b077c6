//! Labels, and the edit that groups and servers share: a write of the changed fields, with labels as a whole list.

use super::{UpCloud, wrapped};
use crate::clouds::prelude::*;
use crate::model::args::Path;

type Pairs = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub struct Labels {
    pub user: Pairs,
    /// UpCloud's own, whose keys start with `_`. They are no part of Args.
    pub system: Pairs,
}

impl<'de> Deserialize<'de> for Labels {
    fn deserialize<D: serde::Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Label {
            key: String,
            value: Option<String>,
        }
        let pairs = wrapped(json)?.into_iter().map(|Label { key, value }| (key, value.unwrap_or_default()));
        let (system, user) = pairs.partition(|(key, _)| key.starts_with('_'));
        Ok(Self { user, system })
    }
}

pub fn to_wire<'a>(pairs: impl IntoIterator<Item = (&'a String, &'a String)>) -> Value {
    json!({"label": Vec::from_iter(pairs.into_iter().map(|(key, value)| json!({"key": key, "value": value})))})
}

pub fn check(labels: &Pairs, rules: &mut Rules) {
    for (key, value) in labels {
        let objection = if key.starts_with('_') {
            "a key cannot start with _, which marks UpCloud's own labels"
        } else if !(2..=32).contains(&key.len()) || !key.is_ascii() {
            "a key must be 2 to 32 ASCII characters"
        } else if value.chars().count() > 255 {
            "a value can be at most 255 characters"
        } else {
            continue;
        };
        rules.0.push(Problem::new(Path::dotted("labels").join(key), objection));
    }
}

/// A kind that is edited by one partial write.
pub trait Labelled: Kind<Cloud = UpCloud> {
    fn labels(live: &Self::Live) -> &Labels;

    /// The fields other than labels that the write can set, by their names on the wire.
    fn settings(args: &Self::Args) -> Vec<(&'static str, &str)>;

    fn modify(api: &Api<UpCloud>, uuid: &str, fields: Value) -> Request;

    /// Adds the write of what differs between `live` and the `wanted` Args with their `labels`.
    fn edit(api: &Api<UpCloud>, plan: &mut Plan, uuid: &str, live: &Self::Live, wanted: &Self::Args, labels: &Pairs) {
        let (at, base) = (Locator::new(uuid, ""), Self::args(live));
        let (before, Labels { user, system }) = (Self::settings(&base), Self::labels(live).clone());
        let changed = Self::settings(wanted).into_iter().filter(|setting| !before.contains(setting));
        let changed: Vec<_> = changed.map(|(key, value)| (key, value.to_owned())).collect();
        let relabelled = (*labels != user).then(|| labels.clone());

        let mut fields: Value = changed.iter().cloned().collect();
        if relabelled.is_some() {
            fields["labels"] = to_wire(labels);
        } else if changed.is_empty() {
            return;
        }
        let shown = api.until::<Self>(&at, move |live| {
            let args = Self::args(live);
            let set = changed.iter().all(|(key, value)| Self::settings(&args).contains(&(key, value)));
            Verdict::done_if(set && relabelled.iter().all(|labels| *labels == Self::labels(live).user), "")
        });
        plan.step(
            Write::new(format!("update the {}", Self::INFO.noun), Self::modify(api, uuid, fields)).seen_by(shown),
        );

        // It is not documented whether a list without system labels drops them, or whether one with them is accepted.
        // They are left out, as Terraform does, and sent only if that has dropped them.
        if *labels != user && !system.is_empty() {
            let request = Self::modify(api, uuid, json!({"labels": to_wire(labels.iter().chain(&system))}));
            let kept = api.until::<Self>(&at, move |live| {
                Verdict::done_if(system.keys().all(|key| Self::labels(live).system.contains_key(key)), "")
            });
            let restore = Write::new("put the system labels back", request).seen_by(kept.clone());
            plan.unless("check that the system labels are still there", kept, vec![restore.into()]);
        }
    }
}
