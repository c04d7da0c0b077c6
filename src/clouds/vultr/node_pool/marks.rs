//! A pool's labels and taints. A PATCH cannot remove one and no call changes one, so each has calls of its own.

use super::args::{NodePoolArgs, Taint};
use super::{LivePool, NodePools, SETTLES_WITHIN, pools_path};
use crate::clouds::prelude::*;
use crate::clouds::vultr::Vultr;
use crate::model::args::{Change, Path};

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
        if let Some(value) = wanted.labels.get(&mark.key).filter(|_| noun == "label") {
            plan.restores.push(Change::put(Path::dotted("labels").join(&mark.key), json!(value)));
        }
    }
    Ok(())
}

pub fn add(api: &Api<Vultr>, plan: &mut Plan, at: &Locator, base: &NodePoolArgs, wanted: &NodePoolArgs) {
    plan.steps.extend(additions(api, at, base, wanted).into_iter().map(|(write, _)| write.into()));
}

/// Labels in a create call are reported to be ignored at times. They are then added once the pool is active.
pub fn add_if_ignored(api: &Api<Vultr>, plan: &mut Plan, at: &Locator, wanted: &NodePoolArgs) {
    let additions = additions(api, at, &NodePoolArgs::default(), wanted);
    if additions.is_empty() {
        return;
    }
    let active =
        api.until::<NodePools>(at, |live| Verdict::done_if(live.pool.status != "pending", live.pool.headline()));
    let mut mending = Plan::of(vec![Step::wait("wait until the pool is active", SETTLES_WITHIN, active)]);
    for (write, mark) in &additions {
        let present = until_marked(api, at, mark.clone(), true);
        mending.unless(format!("check that it has {}", mark.key), present, vec![write.clone().into()]);
    }
    let complete = api.until::<NodePools>(at, move |live| {
        Verdict::done_if(additions.iter().all(|(_, mark)| is_marked(live, mark)), "")
    });
    plan.unless("check its labels and taints", complete, mending.steps);
}

fn additions(api: &Api<Vultr>, at: &Locator, base: &NodePoolArgs, wanted: &NodePoolArgs) -> Vec<(Write, Taint)> {
    let labels = wanted.labels.iter().filter(|(key, value)| base.labels.get(*key) != Some(value));
    let labels =
        labels.map(|(key, value)| ("label", json!({"key": key, "value": value}), Mark::label(key, value).taint()));
    let taints = wanted.taints.iter().filter(|taint| !base.taints.contains(taint));
    let addition = |(noun, body, mark): (&str, Value, Taint)| {
        let request = api.v2.post(&pools_path(&at.parent)).join(&[&at.id, &format!("{noun}s")]).json(body);
        (
            Write::new(format!("add {noun} {}", mark.key), request).seen_by(until_marked(api, at, mark.clone(), true)),
            mark,
        )
    };
    labels.chain(taints.map(|taint| ("taint", json!(taint), taint.clone()))).map(addition).collect()
}

fn is_marked(live: &LivePool, mark: &Taint) -> bool {
    live.labels.iter().chain(&live.taints).any(|known| known.taint() == *mark)
}

fn until_marked(api: &Api<Vultr>, at: &Locator, mark: Taint, expected: bool) -> Check {
    api.until::<NodePools>(at, move |live| Verdict::done_if(is_marked(live, &mark) == expected, ""))
}
