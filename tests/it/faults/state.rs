//! All that a simulated cloud holds, in a form that two runs can be compared by.

use std::collections::BTreeMap;
use std::time::Duration;

use fleetdeck::fleet::{Intent, Survey};
use fleetdeck::model::{Health, Locator};
use futures_util::future::join_all;
use serde_json::json;

use crate::support::Stage;

#[derive(Clone, Debug, Default)]
pub struct State {
    /// A line for each resource, by its id.
    lines: BTreeMap<String, String>,
    /// The Args of the plan's target, and of what is new of its kind.
    args: Vec<String>,
    /// The kind of each resource that was not there at first.
    pub new: Vec<&'static str>,
    /// The machines by name, and whether one of that name is on.
    power: BTreeMap<String, bool>,
}

impl State {
    /// Lifts the faults, lets all that is under way end, and reads every list.
    pub async fn of(stage: &Stage, intent: &Intent, first: Option<&Self>) -> Self {
        stage.inject(json!([]));
        tokio::time::advance(Duration::from_secs(300)).await;
        let (on, mut state) = (stage.on(), Self::default());
        on.api().unwrap().retry_sign_in().await;
        let (mut subjects, mut new_ids) = (Vec::<Locator>::from_iter(intent.target().cloned()), Vec::new());
        for survey in join_all(on.cloud.kinds.iter().map(|kind| Survey::of_account(kind, on, None, None))).await {
            assert_eq!(survey.gaps, []);
            for row in survey.all() {
                let (kind, key) = (row.origin.kind, format!("{} {}", row.origin.kind.name, row.id));
                let is_new = first.is_some_and(|first| !first.lines.contains_key(&key));
                if is_new {
                    state.new.push(kind.name);
                    new_ids.push(row.id.to_string());
                    subjects.extend((kind.name == intent.kind).then(|| row.locator()));
                }
                if kind.machine {
                    *state.power.entry(row.name.to_string()).or_default() |= row.health != Health::Off;
                }
                state
                    .lines
                    .insert(key, format!("{} {} {}", kind.name, if is_new { "new" } else { &row.name }, row.status));
            }
        }
        let kind = fleetdeck::clouds::kind_named(&intent.kind).unwrap();
        for live in join_all(subjects.iter().map(|at| kind.read(on, at, true))).await.into_iter().flatten() {
            let protected = &live.snapshot.raw["protected"];
            let args = format!("{} {protected}", live.snapshot.args);
            state.args.push(new_ids.iter().fold(args, |args, id| args.replace(id, "new")));
        }
        state
    }

    /// The lines that only one of the two has.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let mut counts = BTreeMap::<_, i32>::new();
        for (state, sign) in [(self, 1), (other, -1)] {
            state.lines.values().chain(&state.args).for_each(|line| *counts.entry(line).or_default() += sign);
        }
        counts.into_iter().filter(|(_, count)| *count != 0).map(|(line, count)| format!("{count:+} {line}")).collect()
    }

    /// Whether a machine is off that is so neither `before` the plan nor `after` it.
    pub fn has_one_left_off(&self, before: &Self, after: &Self) -> bool {
        let ran = |name| before.power.get(name) == Some(&true) && after.power.get(name) != Some(&false);
        self.power.iter().any(|(name, is_on)| !is_on && ran(name))
    }

    pub fn has_more_than(&self, other: &Self) -> bool {
        let count = |state: &Self, kind| state.new.iter().filter(|new| *new == kind).count();
        self.new.iter().any(|kind| count(self, kind) > count(other, kind))
    }
}
