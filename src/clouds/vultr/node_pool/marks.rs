//! A pool's labels and taints. A PATCH cannot remove one and no call changes one, so each has calls of its own.

use super::args::{NodePoolArgs, Taint};
use super::{LivePool, NodePools, pools_path};
use crate::clouds::prelude::*;
use crate::clouds::vultr::Vultr;

/// A taint, or with no effect a label.
#[derive(Clone, Default, Deserialize)]
pub struct Mark {
    /// What removes it. Only its own list tells, not the pool.
    id: Option<String>,
    key: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    value: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    effect: String,
}

impl Mark {
    pub fn label(key: &str, value: &str) -> Self {
        Self { key: key.into(), value: value.into(), ..Self::default() }
    }

    pub fn pair(&self) -> (String, String) {
        (self.key.clone(), self.value.clone())
    }

    pub fn taint(&self) -> Taint {
        Taint { key: self.key.clone(), value: self.value.clone(), effect: self.effect.clone() }
    }
}

/// The `labels` or `taints` of a `pool`. `None` if Vultr gives no such list, which says nothing about the pool.
pub async fn list(api: &Api<Vultr>, pool: Request, name: &str) -> Result<Option<Vec<Mark>>> {
    match api.send(pool.join(&[name])).await {
        Ok(reply) => Ok(reply.maybe_at::<Items<Mark>>(&[name]).ok().flatten().map(|marks| marks.read)),
        Err(Fault { cause: Cause::Gone | Cause::Refused | Cause::Forbidden, .. }) => Ok(None),
        Err(fault) => Err(fault),
    }
}

pub fn remove(api: &Api<Vultr>, plan: &mut Plan, at: &Locator, live: &LivePool, wanted: &NodePoolArgs) -> Result<()> {
    let labels = live.labels.iter().filter(|label| wanted.labels.get(&label.key) != Some(&label.value));
    let taints = live.taints.iter().filter(|taint| !wanted.taints.contains(&taint.taint()));
    for (noun, mark) in labels.map(|label| ("label", label)).chain(taints.map(|taint| ("taint", taint))) {
        let list = format!("{noun}s");
        let unlisted =
            || Fault::field(&list, format!("Vultr does not give the id that removes the {noun} {}", mark.key));
        let request =
            api.v2.delete(&pools_path(&at.parent)).join(&[&at.id, &list, mark.id.as_ref().ok_or_else(unlisted)?]);
        let removed = until_marked(api, at, mark.taint(), false);
        plan.step(Write::new(format!("remove {noun} {}", mark.key), request).seen_by(removed));
    }
    Ok(())
}

pub fn add(api: &Api<Vultr>, plan: &mut Plan, at: &Locator, base: &NodePoolArgs, wanted: &NodePoolArgs) {
    let labels = wanted.labels.iter().filter(|(key, value)| base.labels.get(*key) != Some(value));
    let labels =
        labels.map(|(key, value)| ("label", json!({"key": key, "value": value}), Mark::label(key, value).taint()));
    let taints = wanted.taints.iter().filter(|taint| !base.taints.contains(taint));
    for (noun, body, mark) in labels.chain(taints.map(|taint| ("taint", json!(taint), taint.clone()))) {
        let request = api.v2.post(&pools_path(&at.parent)).join(&[&at.id, &format!("{noun}s")]).json(body);
        plan.step(Write::new(format!("add {noun} {}", mark.key), request).seen_by(until_marked(api, at, mark, true)));
    }
}

fn until_marked(api: &Api<Vultr>, at: &Locator, mark: Taint, expected: bool) -> Check {
    api.until::<NodePools>(at, move |live| {
        Verdict::done_if(live.labels.iter().chain(&live.taints).any(|known| known.taint() == mark) == expected, "")
    })
}
