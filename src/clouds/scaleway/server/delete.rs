//! Deleting a server. Its volumes and flexible IPs stay, unless they are ticked.

use super::live::LiveServer;
use super::power::Power;
use super::{COST_NOTE, Scaleway};
use crate::clouds::prelude::*;
use crate::clouds::scaleway::endpoint::IPS;
use crate::clouds::scaleway::writes::{SETTLES_WITHIN, status};
use crate::model::args::{Change, Op, Path};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct DeleteOptions {
    /// What becomes of the disk that it boots from.
    root_volume: RootOptions,
    /// The volumes to destroy with it, by name or id.
    delete_volumes: Vec<String>,
    /// The flexible IPs to release with it, by address or id.
    delete_ips: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct RootOptions {
    /// Destroy it with the server.
    delete_on_termination: bool,
}

impl DeleteOptions {
    pub fn root(delete_on_termination: bool) -> Self {
        Self { root_volume: RootOptions { delete_on_termination }, ..Self::default() }
    }
}

pub struct Teardown {
    /// Up to the server's end. Its sequels are the clean-up.
    pub plan: Plan,
    /// The deletes of what was ticked.
    pub clean_up: Vec<Step>,
}

impl LiveServer {
    /// Of something in its zone.
    pub fn deletion_of(&self, kind: &'static str, id: &str) -> Sequel {
        Sequel::Delete { kind, at: Locator::new(id, &self.home.scope) }
    }
}

pub async fn delete(_: Api<Scaleway>, live: LiveServer, options: DeleteOptions) -> Result<Plan> {
    let Teardown { mut plan, clean_up } = teardown(&live, &options, &[])?;
    plan.steps.extend(clean_up);
    plan.cost = Some(Cost::saved(live.power().cost(live.price()), COST_NOTE));
    Ok(plan)
}

/// The volumes and IPs whose ids are in `moved` go on to another server.
pub fn teardown(live: &LiveServer, options: &DeleteOptions, moved: &[String]) -> Result<Teardown> {
    let (machine, mut plan, mut clean_up) = (live.machine(), live.when_at_rest()?, Vec::new());
    plan.says(Severity::Destroy, format!("Server {} is destroyed.", live.server.name));
    live.warn_of_power_off(&mut plan)?;
    let disks = Vec::from_iter(live.disks().map(|disk| [disk.id.as_str(), &disk.name]));
    let ips = Vec::from_iter(live.server.flexible_ips().map(|ip| [ip.id.as_str(), &ip.address]));
    let disk_ticks = ticks("deleteVolumes", &options.delete_volumes, &disks)?;
    let ip_ticks = ticks("deleteIps", &options.delete_ips, &ips)?;

    let (mut keeps_a_local_disk, mut releases) = (false, Vec::new());
    for (disk, mut tick) in live.disks().zip(disk_ticks) {
        if live.is_root(disk) && !tick.on {
            tick.on = options.root_volume.delete_on_termination;
            tick.toggle = Change::put(Path::dotted("rootVolume.deleteOnTermination"), json!(!tick.on));
        }
        let title = if live.is_root(disk) { format!("root {}", disk.title()) } else { disk.title() };
        keeps_a_local_disk |= disk.is_local() && !tick.on;
        if moved.contains(&disk.id) {
            plan.says(Severity::Note, format!("Its {title} moves to the new server."));
            releases.push(machine.volume_is_free(disk));
        } else if tick.on {
            plan.says(Severity::Destroy, format!("Its {title} is destroyed."));
            plan.sequels.push(live.deletion_of("scaleway.volume", &disk.id));
            clean_up.push(machine.volume_is_free(disk));
            clean_up.extend(live.home.beside(disk.kind().store()).remove(&disk.title(), &disk.id));
        } else {
            plan.says(Severity::Billed, format!("Its {title} stays, and is billed."));
        }
        plan.ticks.push(Tick { label: format!("destroy {title}"), ..tick });
    }
    for (ip, tick) in live.server.flexible_ips().zip(ip_ticks) {
        let (severity, fate) = match tick.on {
            _ if moved.contains(&ip.id) => (Severity::Note, "moves to the new server"),
            true => (Severity::Destroy, "is released for good"),
            false if ip.is_v6() => (Severity::Note, "stays reserved, for free"),
            false => (Severity::Billed, "stays reserved, and is billed"),
        };
        plan.says(severity, format!("Its IP {} {fate}.", ip.address));
        if tick.on {
            plan.sequels.push(live.deletion_of("scaleway.ip", &ip.id));
            clean_up.extend(live.home.beside(IPS).remove(&format!("IP {}", ip.address), &ip.id));
        }
        plan.ticks.push(Tick { label: format!("release IP {}", ip.address), ..tick });
    }

    // Terminating is quicker, but needs a server that is on, and destroys its local volumes.
    let what = format!("server {}", live.server.name);
    let ending = if live.power() == Power::Stopped || keeps_a_local_disk {
        let steps = [machine.route(live.power(), Power::Stopped), live.home.remove(&what, &machine.id).into()].concat();
        Step::together(steps, &machine.recovery(live.power()))
    } else {
        let gone = Step::wait(format!("wait until {what} is gone"), SETTLES_WITHIN, live.home.until_gone(&machine.id));
        vec![machine.action(&format!("terminate {what}"), "terminate", |raw| status(raw) == "stopping"), gone]
    };
    plan.steps.extend(ending.into_iter().chain(releases));
    Ok(Teardown { plan, clean_up })
}

/// A tick for each of the server's `things`, which go by an id and a name: on if the option `field` has `chosen` it.
fn ticks(field: &str, chosen: &[String], things: &[[&str; 2]]) -> Result<Vec<Tick>> {
    for word in chosen {
        match things.iter().filter(|names| names.contains(&word.as_str())).count() {
            1 => {}
            0 => return Err(Fault::field(field, format!("the server has no {word}"))),
            _ => return Err(Fault::field(field, format!("the server has several called {word}; give an id"))),
        }
    }
    let tick = |names: &[&str; 2]| {
        let word = chosen.iter().find(|word| names.contains(&word.as_str()));
        let op = word.map_or_else(|| Op::Add(json!(names[0])), |word| Op::Remove(json!(word)));
        Tick { label: String::new(), on: word.is_some(), toggle: Change { path: Path::dotted(field), op } }
    };
    Ok(things.iter().map(tick).collect())
}
