//! Cinder's routes, and the calls that list and change volumes. A wrong state is a 400 here, not a 409.

use std::cmp::Ordering;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::attachment::Attachment;
use super::call::{Call, unexpected};
use super::region::Region;
use super::volume::{DEFAULT, Failure, Volume, VolumeType, Work};
use super::wire::{
    Metadata, ZONE, check_length, check_metadata, fault, invalid, is_set_to_fail, no_route, parse_second, zoneless_date,
};
use crate::sim::json::{assign, nullable};
use crate::sim::{Answer, Reply, World};

/// What a volume can be made from. The simulator has none of them.
const SOURCES: [&str; 6] = ["snapshot_id", "source_volid", "imageRef", "backup_id", "group_id", "consistencygroup_id"];

#[derive(Deserialize)]
struct NewVolume {
    size: u32,
    name: Option<String>,
    description: Option<String>,
    volume_type: Option<String>,
    availability_zone: Option<String>,
    metadata: Option<Metadata>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct VolumePatch {
    #[serde(default, deserialize_with = "nullable")]
    name: Option<Option<String>>,
    #[serde(default, deserialize_with = "nullable")]
    description: Option<Option<String>>,
    /// Replaces all of it.
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Extend {
    new_size: u32,
}

impl Region {
    pub(super) fn route_cinder(&mut self, call: &Call, path: &[&str], world: &mut World) -> Answer {
        match (call.request.method.as_str(), path) {
            ("GET", ["volumes"]) => self.list_volumes(call, Volume::summary),
            ("GET", ["volumes", "detail"]) => self.list_volumes(call, Volume::details),
            ("POST", ["volumes"]) => self.create_volume(call.body("volume", &[])?, call, world),
            (method, ["volumes", id, rest @ ..]) => {
                let index = self.volume_index(id)?;
                let volume = &mut self.volumes[index];
                match (method, rest) {
                    ("GET", []) => Ok(Reply::json(200, json!({"volume": volume.details(call)}))),
                    ("PUT", []) => volume.update(call.body("volume", &[])?, call, world),
                    ("DELETE", []) => volume.delete(world),
                    ("POST", ["action"]) => volume.extend(call.body("os-extend", &[])?, call, world),
                    _ => Err(no_route()),
                }
            }
            ("GET", ["types"]) => Ok(list("volume_types", VolumeType::all().map(VolumeType::to_json))),
            ("GET", ["os-availability-zone"]) => {
                Ok(list("availabilityZoneInfo", [json!({"zoneName": ZONE, "zoneState": {"available": true}})]))
            }
            ("GET", ["messages"]) => {
                call.require(3)?;
                let about = call.request.query("resource_uuid").filter(|_| call.minor >= 5);
                let volumes = self.volumes.iter().filter(|volume| about.is_none_or(|id| volume.id == id));
                Ok(list("messages", volumes.filter_map(|volume| volume.message(call))))
            }
            ("GET", ["attachments"]) => {
                call.require(27)?;
                Ok(list("attachments", self.volumes.iter().flat_map(|volume| &volume.attachments).map(attachment_json)))
            }
            _ => Err(no_route()),
        }
    }

    fn list_volumes(&self, call: &Call, show: fn(&Volume, &Call) -> Value) -> Answer {
        let known = |key| matches!(key, "limit" | "marker" | "name" | "status" | "all_tenants" | "updated_at");
        // Before 3.31, a filter that is not known is dropped.
        if let Some((key, _)) = call.request.query_pairs().find(|(key, _)| !known(*key) && call.minor >= 31) {
            return Err(fault(400, format!("Invalid filters {key} are found in query options.")));
        }
        let filter = |key| call.request.query(key);
        let bounds = match filter("updated_at") {
            Some(bounds) if call.minor >= 60 => bounds.split(',').map(TimeBound::parse).collect::<Answer<_>>()?,
            _ => Vec::new(),
        };

        call.page(&self.volumes, |volume| {
            let wanted = filter("name").is_none_or(|name| volume.name.as_deref() == Some(name))
                && filter("status").is_none_or(|status| volume.status() == status)
                && bounds.iter().all(|bound| volume.updated.is_some_and(|time| bound.admits(time)));
            wanted.then(|| show(volume, call))
        })
    }

    fn create_volume(&mut self, wanted: NewVolume, call: &Call, world: &mut World) -> Answer {
        wanted.check(call)?;
        let name = wanted.volume_type.as_deref().unwrap_or(DEFAULT.name);
        let kind = VolumeType::all().find(|kind| kind.name == name || kind.id == name);
        let kind = kind.ok_or_else(|| fault(404, format!("Volume type with name {name} could not be found.")))?;

        let volume = self.volumes.push_mut(Volume::new(wanted.name, wanted.size, kind, world));
        volume.description = wanted.description;
        volume.metadata = wanted.metadata.unwrap_or_default();
        if is_set_to_fail(&volume.metadata, "create") {
            volume.failure = Some(Failure { message_id: world.uuid(), request_id: call.id.into() });
        }
        volume.begin(Work::Create, world);
        Ok(Reply::json(202, json!({"volume": volume.basics(call)})))
    }
}

impl NewVolume {
    fn check(&self, call: &Call) -> Answer<()> {
        if self.size == 0 {
            return Err(invalid("size", 0, "0 is less than the minimum of 1"));
        }
        check_texts(&self.name, &self.description, self.metadata.as_ref())?;
        if let Some(zone) = self.availability_zone.as_ref().filter(|zone| *zone != ZONE) {
            return Err(fault(400, format!("Availability zone '{zone}' is invalid.")));
        }
        self.rest.iter().try_for_each(|(field, value)| match field.as_str() {
            "multiattach" if value == true => {
                Err(fault(400, "multiattach parameter has been removed. Use a multiattach volume type."))
            }
            "multiattach" => Ok(()),
            source if SOURCES.contains(&source) => match value.as_str() {
                Some(id) => Err(fault(404, format!("{source} {id} could not be found."))),
                None => Ok(()),
            },
            // Before 3.53, a field that is not known is dropped.
            _ if call.minor >= 53 => Err(unexpected("volume", &json!(self.rest), field)),
            _ => Ok(()),
        })
    }
}

impl Volume {
    fn update(&mut self, patch: VolumePatch, call: &Call, world: &World) -> Answer {
        let name = patch.name.unwrap_or_else(|| self.name.clone());
        let description = patch.description.unwrap_or_else(|| self.description.clone());
        check_texts(&name, &description, patch.metadata.as_ref())?;
        (self.name, self.description, self.updated) = (name, description, Some(world.now()));
        assign(&mut self.metadata, patch.metadata);
        Ok(Reply::json(200, json!({"volume": self.basics(call)})))
    }

    fn extend(&mut self, Extend { new_size }: Extend, call: &Call, world: &World) -> Answer {
        let (id, size, status) = (&self.id, self.size_gib, self.status());
        if !matches!((status, call.minor), ("available", _) | ("in-use", 42..)) {
            let rule = "status must be '{'status': 'available'}' to extend";
            return Err(fault(400, format!("Invalid volume: Volume {id} {rule}, currently {status}.")));
        }
        if new_size <= size {
            let rule = "New size for extend must be greater than current size.";
            return Err(fault(400, format!("Invalid input received: {rule} (current: {size}, extended: {new_size}).")));
        }
        self.begin(Work::Extend { size_gib: new_size }, world);
        Ok(Reply::empty(202))
    }

    fn delete(&mut self, world: &World) -> Answer {
        if !matches!(self.status(), "available" | "error") {
            let message = "Invalid volume: Volume status must be available or error or error_restoring or \
                           error_extending or error_managing and must not be migrating, attached, belong to a group, \
                           have snapshots, awaiting a transfer, or be disassociated from snapshots after volume transfer.";
            return Err(fault(400, message));
        }
        self.begin(Work::Delete, world);
        Ok(Reply::empty(202))
    }

    /// Why it is in `error`.
    fn message(&self, call: &Call) -> Option<Value> {
        let failure = self.failure.as_ref().filter(|_| self.status() != "creating")?;
        Some(json!({
            "id": failure.message_id,
            "event_id": "VOLUME_VOLUME_001_003",
            "user_message": "schedule allocate volume:Could not find any available weighted backend.",
            "message_level": "ERROR",
            "created_at": zoneless_date(self.created),
            "guaranteed_until": zoneless_date(self.created + SignedDuration::from_hours(30 * 24)),
            "request_id": failure.request_id,
            "links": call.links("messages", &failure.message_id),
            "resource_type": "VOLUME",
            "resource_uuid": self.id,
        }))
    }
}

/// One `gte:TIME` of a time filter.
struct TimeBound {
    holds: fn(Ordering) -> bool,
    second: i64,
}

impl TimeBound {
    fn parse(text: &str) -> Answer<Self> {
        let (operator, time) = text.split_once(':').unwrap_or((text, ""));
        let holds = match operator {
            "gt" => Ordering::is_gt,
            "gte" => Ordering::is_ge,
            "eq" => Ordering::is_eq,
            "neq" => Ordering::is_ne,
            "lt" => Ordering::is_lt,
            "lte" => Ordering::is_le,
            _ => return Err(fault(400, format!("Invalid {operator} operator"))),
        };
        Ok(Self { holds, second: parse_second(time).ok_or_else(|| fault(400, format!("Invalid {time} value")))? })
    }

    fn admits(&self, time: Timestamp) -> bool {
        (self.holds)(time.as_second().cmp(&self.second))
    }
}

fn check_texts(name: &Option<String>, description: &Option<String>, metadata: Option<&Metadata>) -> Answer<()> {
    for (field, text) in [("name", name), ("description", description)] {
        check_length(field, text.as_deref().unwrap_or_default(), 0, 255)?;
    }
    metadata.map_or(Ok(()), check_metadata)
}

fn attachment_json(attachment: &Attachment) -> Value {
    let Attachment { id, phase, server, volume, .. } = attachment;
    json!({"id": id, "status": phase.word(), "instance": server, "volume_id": volume})
}

fn list(key: &str, items: impl IntoIterator<Item = Value>) -> Reply {
    Reply::json(200, json!({key: items.into_iter().collect::<Value>()}))
}
