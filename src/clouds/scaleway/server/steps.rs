//! The steps that creating a server and editing one are both made of.

use super::live::user_data_entry;
use super::row::Nic;
use crate::clouds::prelude::*;
use crate::clouds::scaleway::endpoint::{Endpoint, IPS};
use crate::clouds::scaleway::ip::V6;
use crate::clouds::scaleway::volume::{Volume, VolumeType};
use crate::clouds::scaleway::writes::{SETTLES_WITHIN, patient_write, settled, status};

/// A server as steps name it: by its id, or by the placeholder for one.
pub struct Machine {
    pub home: Endpoint,
    pub id: String,
}

/// The entries of a list or a map in a server's object.
fn entries<'a>(raw: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    raw[key].as_array().into_iter().flatten().chain(raw[key].as_object().into_iter().flat_map(|map| map.values()))
}

/// How a `volumes` map names an existing volume.
pub fn volume_entry(volume: &Volume, boot: bool) -> Value {
    match volume.kind() {
        VolumeType::LSsd => json!({"id": volume.id, "boot": boot, "name": volume.name}),
        _ => json!({"id": volume.id, "boot": boot, "volume_type": "sbs_volume"}),
    }
}

pub fn by_slot(entries: impl IntoIterator<Item = Value>) -> Value {
    entries.into_iter().enumerate().map(|(slot, entry)| (slot.to_string(), entry)).collect()
}

impl Machine {
    pub fn request(&self, method: fn(&Service, &[&str]) -> Request, rest: &[&str]) -> Request {
        self.home.request(method, &[&self.id]).join(rest)
    }

    pub fn wait(
        &self,
        summary: impl ToString,
        judge: impl Fn(&Value) -> Verdict + Clone + Send + Sync + 'static,
    ) -> Step {
        Step::wait(summary, SETTLES_WITHIN, self.home.until(&self.id, judge))
    }

    fn shows(&self, holds: impl Fn(&Value) -> bool + Clone + Send + Sync + 'static) -> Check {
        self.home.until(&self.id, move |raw| Verdict::done_if(holds(raw), ""))
    }

    /// It is in effect when it is answered.
    pub fn patch(&self, summary: impl ToString, body: Value) -> Step {
        self.home.patch(summary, &self.id, body).into()
    }

    /// Touches only the keys that differ.
    pub fn user_data(&self, old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> Vec<Step> {
        let dropped = old.keys().filter(|key| !new.contains_key(*key));
        let keys = dropped.chain(new.keys().filter(|key| old.get(*key) != new.get(*key)));
        let write = |key: &String| {
            let (home, id, key, text) = (self.home.clone(), self.id.clone(), key.clone(), new.get(key).cloned());
            let path = ["user_data", &key];
            let write = match &text {
                Some(text) => {
                    patient_write(format!("set user data {key}"), self.request(Service::patch, &path).text(text))
                }
                None => patient_write(format!("remove user data {key}"), self.request(Service::delete, &path)),
            };
            Step::from(write.seen_by(self.home.api.check(|_, bindings| async move {
                Ok(Verdict::done_if(user_data_entry(&home, &bindings.fill(&id), &key).await? == text, ""))
            })))
        };
        keys.map(write).collect()
    }

    pub fn attach_ip(&self, id: &str, address: &str) -> Vec<Step> {
        let request = self.home.beside(IPS).request(Service::patch, &[id]).json(json!({"server": self.id}));
        let ip = id.to_owned();
        let attached = self.shows(move |raw| entries(raw, "public_ips").any(|known| known["id"] == ip));
        vec![patient_write(format!("attach {address}"), request).seen_by(attached).into(), self.ip_settles(id, address)]
    }

    pub fn detach_ip(&self, id: &str, address: &str) -> Vec<Step> {
        self.home.beside(IPS).change(format!("detach {address}"), address, id, json!({"server": null}))
    }

    fn ip_settles(&self, id: &str, what: &str) -> Step {
        Step::wait(format!("wait for {what}"), SETTLES_WITHIN, self.home.beside(IPS).until(id, settled))
    }

    /// For a server that has none by then.
    pub fn add_ipv6(&self, project: &str) -> Vec<Step> {
        let body = json!({"project": project, "type": V6, "server": self.id});
        let attached = self.home.until(&self.id, |raw| {
            let found = entries(raw, "public_ips").find(|ip| ip["family"] == "inet6").and_then(|ip| ip["id"].as_str());
            found.map_or(Verdict::Pending(String::new()), |id| Verdict::Done(Bindings::of("ipv6.id", id)))
        });
        let write =
            patient_write("attach a new IPv6 prefix", self.home.beside(IPS).request(Service::post, &[]).json(body));
        let write = write.bind("ipv6.id", Source::Body(IPS.new_id)).seen_by(attached);
        vec![write.into(), self.ip_settles(&bound("ipv6.id"), "the IPv6 prefix")]
    }

    pub fn join_network(&self, id: &str, name: &str) -> Vec<Step> {
        let request = self.request(Service::post, &["private_nics"]).json(json!({"private_network_id": id}));
        let network = id.to_owned();
        let nic =
            move |raw: &Value| entries(raw, "private_nics").find(|nic| nic["private_network_id"] == network).cloned();
        let made = self.shows({
            let nic = nic.clone();
            move |raw| nic(raw).is_some()
        });
        let ready = move |raw: &Value| nic(raw).as_ref().map_or(Verdict::Pending(String::new()), settled);
        let write = patient_write(format!("join network {name}"), request).seen_by(made);
        vec![write.into(), self.wait(format!("wait for network {name}"), ready)]
    }

    pub fn leave_network(&self, nic: &Nic) -> Vec<Step> {
        let (id, request) = (nic.id.clone(), self.request(Service::delete, &["private_nics", &nic.id]));
        let gone = self.shows(move |raw| entries(raw, "private_nics").all(|nic| nic["id"] != id));
        let write = patient_write(format!("leave the network of NIC {}", nic.mac_address), request);
        write.awaited("wait until the NIC is gone", SETTLES_WITHIN, gone)
    }

    pub fn attach_volume(&self, volume: &Volume) -> Vec<Step> {
        let body = json!({"volume_id": volume.id, "volume_type": volume.kind()});
        let (id, request) = (volume.id.clone(), self.request(Service::post, &["attach-volume"]).json(body));
        let attached = self.shows(move |raw| entries(raw, "volumes").any(|known| known["id"] == id));
        vec![patient_write(format!("attach {}", volume.title()), request).seen_by(attached).into(), self.readiness()]
    }

    pub fn detach_volume(&self, volume: &Volume) -> Vec<Step> {
        let request = self.request(Service::post, &["detach-volume"]).json(json!({"volume_id": volume.id}));
        let id = volume.id.clone();
        let leaving = self.shows(move |raw| {
            entries(raw, "volumes").all(|known| known["id"] != id || !matches!(status(known), "" | "available"))
        });
        let write = patient_write(format!("detach {}", volume.title()), request).seen_by(leaving);
        vec![write.into(), self.volume_is_free(volume), self.readiness()]
    }

    /// Replaces the whole map, so whatever `volumes` leaves out is detached.
    pub fn set_volumes(&self, volumes: Vec<Value>) -> Vec<Step> {
        let map = by_slot(volumes);
        let request = self.request(Service::patch, &[]).json(json!({"volumes": map}));
        let applied = self.shows(move |raw| {
            let alike = |(slot, sent): (&String, &Value)| {
                ["id", "boot"].iter().all(|key| raw["volumes"][slot][key] == sent[key])
            };
            map.as_object().is_some_and(|map| map.iter().all(alike) && map.len() == entries(raw, "volumes").count())
        });
        vec![patient_write("set its volumes", request).seen_by(applied).into(), self.readiness()]
    }

    /// Block lets go of a volume some time after the server has.
    pub fn volume_is_free(&self, volume: &Volume) -> Step {
        let free = self.home.beside(volume.kind().store()).watch(&volume.id, |raw| match raw {
            Some(raw) if !raw["server"].is_null() || entries(raw, "references").next().is_some() => {
                Verdict::Pending(status(raw).into())
            }
            Some(raw) => settled(raw),
            None => Verdict::done(),
        });
        Step::wait(format!("wait until {} is free", volume.title()), SETTLES_WITHIN, free)
    }

    pub fn change_root(&self, summary: &str, kind: VolumeType, id: &str, body: Value) -> Vec<Step> {
        self.home.beside(kind.store()).change(summary, "the root volume", id, body)
    }
}
