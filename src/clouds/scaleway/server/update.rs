//! Editing a server: first all that can be done while it runs, then in one stop whatever cannot.

use super::args::ServerArgs;
use super::live::LiveServer;
use super::needs::{Needs, in_stock, local_bytes};
use super::power::Power;
use super::steps::{Machine, volume_entry};
use super::{create, running_cost};
use crate::clouds::prelude::*;
use crate::clouds::scaleway::volume::{GB, GROWTH_IS_FINAL, Volume, VolumeType, resize_objection};

struct Edit<'a> {
    live: &'a LiveServer,
    base: &'a ServerArgs,
    wanted: &'a ServerArgs,
    needs: Needs,
    machine: Machine,
    plan: Plan,
    /// The steps that need it stopped, each lot with what it is down for.
    while_stopped: Vec<(&'static str, Vec<Step>)>,
}

pub async fn update(live: &LiveServer, base: &ServerArgs, wanted: &ServerArgs) -> Result<Plan> {
    let mut rules = Rules::default();
    rules.require(!wanted.name.is_empty(), &["name"], "cannot be empty");
    let has_firewall = wanted.security_group_id.is_some() || base.security_group_id.is_none();
    rules.require(has_firewall, &["securityGroupId"], "a server is always in a security group; name another");
    rules.finish()?;
    if let Some(cause) = replacing_field(base, wanted) {
        return create::replace(live, base, wanted, cause).await;
    }
    let (plan, needs) = (live.when_at_rest()?, Needs::gather(&live.home.api, base, wanted, Some(live)).await?);
    let mut edit = Edit { live, base, wanted, needs, machine: live.machine(), plan, while_stopped: Vec::new() };
    edit.check_type().await?;
    edit.root_volume()?;
    edit.ips();
    edit.user_data();
    edit.networks();
    edit.fields();
    edit.volumes()?;
    edit.type_and_placement();
    edit.power()
}

fn replacing_field(base: &ServerArgs, wanted: &ServerArgs) -> Option<&'static str> {
    let (old, new) = (&base.root_volume, &wanted.root_volume);
    let same_root = old.volume_id == new.volume_id;
    let local = old.volume_type == Some(VolumeType::LSsd);
    let causes = [
        ("image", base.image != wanted.image),
        ("type", wanted.replace_on_type_change && base.server_type != wanted.server_type),
        ("rootVolume.volumeType", same_root && old.volume_type != new.volume_type),
        ("rootVolume.sizeInGb", same_root && local && old.size_in_gb != new.size_in_gb),
    ];
    causes.into_iter().find(|(_, differs)| *differs).map(|(field, _)| field)
}

impl Edit<'_> {
    fn retypes(&self) -> bool {
        self.base.server_type != self.wanted.server_type
    }

    fn root(&self) -> Option<&Volume> {
        self.needs.root.as_ref().or(self.live.root())
    }

    /// The volumes that it ends up with, the root first.
    fn disks(&self) -> Vec<&Volume> {
        let stays = |volume: &&Volume| volume.is_scratch() || self.wanted.additional_volume_ids.contains(&volume.id);
        let kept = self.live.setup.volumes.values().filter(stays);
        let mut seen = std::collections::HashSet::new();
        self.root().into_iter().chain(kept).chain(&self.needs.volumes).filter(|disk| seen.insert(&disk.id)).collect()
    }

    /// Whatever is known to be refused has to be caught here, before the power-off.
    async fn check_type(&self) -> Result<()> {
        let Self { live, base, wanted, needs, .. } = self;
        let (local, had_local) = (local_bytes(self.disks()), local_bytes(live.disks()));
        let grows = local > had_local || wanted.private_networks.len() > base.private_networks.len();
        if self.retypes() || grows && needs.catalog.0.contains_key(&wanted.server_type) {
            needs.fit_type(wanted, local, Some(&live.setup.arch))?;
        }
        if !self.retypes() {
            return Ok(());
        }
        if let Some(group) =
            live.setup.placement_group.as_ref().filter(|_| base.placement_group_id == wanted.placement_group_id)
        {
            let message = format!(
                "cannot change while the server is in placement group {}; clear placementGroupId too",
                group.name
            );
            return Err(Fault::field("type", message));
        }
        let compatible = [live.server.id.as_str(), "compatible-types"];
        let (compatible, stock) = tokio::join!(live.home.get(&compatible), in_stock(&live.home.api, wanted));
        // Scaleway's answer is for the local volumes as they are now.
        let compatible = compatible.and_then(|reply| reply.at::<Vec<String>>(&["compatible_types"]));
        if local == had_local && compatible.is_ok_and(|types| !types.contains(&wanted.server_type)) {
            return Err(Fault::field("type", format!("Scaleway cannot move this server to {}", wanted.server_type)));
        }
        stock
    }

    fn root_volume(&mut self) -> Result<()> {
        let (old, new) = (&self.base.root_volume, &self.wanted.root_volume);
        let fields = |name, size: Option<u64>| json!({"size": size.map(|size| size * GB), "name": name});
        let body = changed(&fields(&old.name, old.size_in_gb), &fields(&new.name, new.size_in_gb));
        let Some(root) = self.root().cloned() else {
            return if body == json!({}) { Ok(()) } else { Err(Fault::field("rootVolume", "the server has none")) };
        };
        if old.size_in_gb != new.size_in_gb {
            if let Some(objection) = resize_objection(root.kind(), Some(root.size.div_ceil(GB)), new.size_in_gb) {
                return Err(Fault::field("rootVolume.sizeInGb", objection));
            }
            self.plan.says(Severity::Warning, GROWTH_IS_FINAL);
        }
        self.plan.steps.extend(self.machine.change_root("update the root volume", root.kind(), &root.id, body));
        Ok(())
    }

    fn ips(&mut self) {
        let Self { live, wanted, needs, machine, plan, .. } = self;
        for ip in live.server.flexible_ips().filter(|ip| !wanted.ip_ids.contains(&ip.id)) {
            plan.steps.extend(machine.detach_ip(&ip.id, &ip.address));
            plan.says(Severity::Shrink, format!("It no longer answers at {}.", ip.address));
            if !ip.is_v6() {
                plan.says(Severity::Billed, format!("{} stays reserved, and is billed.", ip.address));
            }
        }
        plan.steps.extend([needs.attach_ips(machine), needs.add_ipv6(machine, wanted)].concat());
    }

    fn user_data(&mut self) {
        let steps = self.machine.user_data(&self.base.user_data, &self.wanted.user_data);
        if !steps.is_empty() {
            self.plan.says(Severity::Note, "cloud-init reads user data at boot, and most of it only at the first.");
        }
        self.plan.steps.extend(steps);
    }

    fn networks(&mut self) {
        let stays = self.wanted.network_ids();
        let left = self.live.server.private_nics.iter().filter(|nic| !stays.contains(&nic.private_network_id));
        self.plan.steps.extend(left.flat_map(|nic| self.machine.leave_network(nic)));
        self.plan.steps.extend(self.needs.join_networks(&self.machine));
    }

    /// One PATCH, of only what changed: a list in it replaces the server's.
    fn fields(&mut self) {
        let Self { base, wanted, .. } = *self;
        let fields = |args: &ServerArgs| {
            json!({
                "name": args.name,
                "tags": args.tags,
                "boot_type": args.boot_type,
                "dynamic_ip_required": args.enable_dynamic_ip,
                "security_group": {"id": args.security_group_id},
            })
        };
        let mut body = changed(&fields(base), &fields(wanted));
        let leaves = base.placement_group_id.is_some() && (wanted.placement_group_id.is_none() || self.retypes());
        if leaves {
            body["placement_group"] = Value::Null;
        }
        let keys = Vec::from_iter(body.as_object().into_iter().flatten().map(|(key, _)| key.replace('_', " ")));
        if !keys.is_empty() {
            self.plan.step(self.machine.patch(format!("set {}", keys.join(", ")), body));
        }
        if base.boot_type != wanted.boot_type {
            self.plan.says(Severity::Note, "The boot type takes effect at the next boot.");
        }
    }

    fn volumes(&mut self) -> Result<()> {
        let (disks, had) = (self.disks(), &self.live.setup.volumes);
        let gone = Vec::from_iter(had.values().filter(|old| disks.iter().all(|disk| disk.id != old.id)));
        let come = Vec::from_iter(disks.iter().copied().filter(|disk| had.values().all(|old| old.id != disk.id)));
        let (new_root, boot) = (self.needs.root.is_some(), self.wanted.root_volume.boot);
        if !new_root && self.live.root().is_some_and(|root| self.wanted.additional_volume_ids.contains(&root.id)) {
            return Err(Fault::field("additionalVolumeIds", "has the root volume too"));
        }
        let steps: Vec<Step> = if new_root || boot != self.base.root_volume.boot {
            let entry =
                |(slot, disk): (usize, &&Volume)| volume_entry(disk, if slot == 0 { boot } else { disk.boot && !boot });
            self.machine.set_volumes(disks.iter().enumerate().map(entry).collect())
        } else {
            let detach = gone.iter().flat_map(|volume| self.machine.detach_volume(volume));
            detach.chain(come.iter().flat_map(|volume| self.machine.attach_volume(volume))).collect()
        };
        let needs_a_stop = new_root || gone.iter().chain(&come).any(|volume| volume.is_local());
        for volume in gone {
            self.plan.says(Severity::Destroy, format!("The server loses {}. Unmount it first.", volume.title()));
            self.plan.says(Severity::Billed, format!("The detached {} keeps its data, and is billed.", volume.title()));
        }
        if needs_a_stop {
            self.while_stopped.push(("its volumes change", steps));
        } else if !steps.is_empty() {
            self.plan.says(Severity::Note, "This change of volumes does not stop the server.").steps.extend(steps);
        }
        Ok(())
    }

    fn type_and_placement(&mut self) {
        let Self { base, wanted, .. } = *self;
        if self.retypes() {
            let step = self.machine.patch("change type", json!({"commercial_type": wanted.server_type}));
            self.while_stopped.push(("its type changes", vec![step]));
        }
        if let Some(group) =
            wanted.placement_group_id.as_ref().filter(|_| base.placement_group_id != wanted.placement_group_id)
        {
            let step = self.machine.patch("join the placement group", json!({"placement_group": group}));
            self.while_stopped.push(("it joins the placement group", vec![step]));
        }
    }

    fn power(self) -> Result<Plan> {
        let Self { live, base, wanted, needs, machine, mut plan, while_stopped } = self;
        let (from, to) = (base.state, wanted.state);
        live.warn_of_state(to, &mut plan)?;
        if base.server_type != wanted.server_type || from != to {
            plan.cost = Some(running_cost(Some(live), needs.catalog.price(&wanted.server_type), to));
        }
        let (reasons, work): (Vec<_>, Vec<_>) = while_stopped.into_iter().unzip();
        if work.is_empty() {
            plan.steps.extend(machine.route(from, to));
            return Ok(plan);
        }
        let mut steps =
            [machine.route(from, Power::Stopped), work.concat(), machine.route(Power::Stopped, to)].concat();
        if from != Power::Stopped && to != Power::Stopped {
            plan.says(Severity::Downtime, format!("The server is down while {}.", reasons.join(" and ")));
            live.warn_of_power_off(&mut plan)?;
            plan.restores("state", json!(to));
            steps = Step::together(steps, &machine.recovery(from));
        }
        plan.steps.extend(steps);
        Ok(plan)
    }
}
