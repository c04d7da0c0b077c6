//! Attaching and detaching, through Nova. Acceptance promises nothing: either can still fail.

use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::Call;
use super::history::Action;
use super::region::Region;
use super::wire::{check_tag, fault, invalid_text, is_set_to_fail, no_route, request_id};
use crate::sim::json::{assign, without};
use crate::sim::{Agenda, Answer, Reply, World};

const RESERVE_SECONDS: f64 = 1.0;
const ATTACH_SECONDS: f64 = 4.0;
const DETACH_SECONDS: f64 = 3.0;

pub const ROOT_DEVICE: &str = "/dev/vda";
const DEVICE_PATTERN: &str = "(^/dev/x{0,1}[a-z]{0,1}d{0,1})([a-z]+)[0-9]*$";
static DEVICE: LazyLock<Regex> = LazyLock::new(|| Regex::new(DEVICE_PATTERN).expect("the pattern is valid"));

pub struct Attachment {
    /// Cinder's id for it.
    pub id: String,
    pub server: String,
    pub volume: String,
    pub device: String,
    pub tag: Option<String>,
    pub delete_on_termination: bool,
    pub attached_at: Timestamp,
    pub phase: Phase,
    pub upcoming: Agenda<Phase>,
    mapping_id: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Reserved,
    Attaching,
    Attached,
    Detaching,
    Gone,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wanted {
    #[serde(rename = "volumeId")]
    volume: String,
    device: Option<String>,
    tag: Option<String>,
    delete_on_termination: Option<bool>,
}

impl Phase {
    pub fn word(self) -> &'static str {
        match self {
            Self::Reserved => "reserved",
            Self::Attaching => "attaching",
            Self::Attached => "attached",
            Self::Detaching => "detaching",
            Self::Gone => "detached",
        }
    }
}

impl Wanted {
    fn read(call: &Call, later: &[(u32, &str)]) -> Answer<Self> {
        let wanted: Self = call.body("volumeAttachment", later)?;
        let digits = wanted.volume.replace('-', "");
        if digits.len() != 32 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(invalid_text("volumeId", &wanted.volume, "is not a 'uuid'"));
        }
        if let Some(device) = wanted.device.as_ref().filter(|device| !DEVICE.is_match(device)) {
            return Err(invalid_text("device", device, &format!("does not match '{DEVICE_PATTERN}'")));
        }
        if let Some(tag) = &wanted.tag {
            check_tag("tag", tag)?;
        }
        Ok(wanted)
    }
}

impl Attachment {
    pub fn new(server: &str, volume: &str, device: String, world: &mut World) -> Self {
        Self {
            id: world.uuid(),
            server: server.into(),
            volume: volume.into(),
            device,
            tag: None,
            delete_on_termination: false,
            attached_at: world.now(),
            phase: Phase::Attached,
            upcoming: Agenda::new(),
            mapping_id: world.uuid(),
        }
    }

    fn update(&mut self, wanted: Wanted) -> Answer {
        if wanted.volume != self.volume {
            return Err(fault(403, "Policy doesn't allow os_compute_api:os-volumes-attachments:swap to be performed."));
        }
        let fixed = [("device", wanted.device, Some(&self.device)), ("tag", wanted.tag, self.tag.as_ref())];
        if let Some((field, ..)) = fixed.iter().find(|(_, new, old)| new.is_some() && new.as_ref() != *old) {
            return Err(fault(400, format!("The {field} property is not mutable")));
        }
        assign(&mut self.delete_on_termination, wanted.delete_on_termination);
        Ok(Reply::empty(202))
    }

    /// As the attach call answers, in every microversion.
    fn receipt(&self, call: &Call) -> Value {
        let attachment =
            json!({"id": self.volume, "volumeId": self.volume, "serverId": self.server, "device": self.device});
        call.extend(
            attachment,
            [(70, "tag", json!(self.tag)), (79, "delete_on_termination", json!(self.delete_on_termination))],
        )
    }

    fn to_json(&self, call: &Call) -> Value {
        let mut attachment = self.receipt(call);
        if call.minor >= 89 {
            attachment = without(attachment, "id");
        }
        call.extend(attachment, [(89, "attachment_id", json!(self.id)), (89, "bdm_uuid", json!(self.mapping_id))])
    }
}

impl Region {
    pub(super) fn route_attachments(&mut self, server: usize, call: &Call, path: &[&str], world: &mut World) -> Answer {
        match (call.request.method.as_str(), path) {
            ("GET", []) => {
                let attachments =
                    self.attachments_of(&self.servers[server].id).map(|attachment| attachment.to_json(call));
                Ok(Reply::json(200, json!({"volumeAttachments": attachments.collect::<Value>()})))
            }
            ("POST", []) => {
                let wanted = Wanted::read(call, &[(49, "tag"), (79, "delete_on_termination")])?;
                self.attach(server, wanted, call, world)
            }
            ("GET", [volume]) => {
                Ok(Reply::json(200, json!({"volumeAttachment": self.attachment(server, volume)?.to_json(call)})))
            }
            ("PUT", [volume]) => {
                let attachment = self.attachment(server, volume)?;
                attachment.update(Wanted::read(call, &[(85, "tag"), (85, "delete_on_termination")])?)
            }
            ("DELETE", [volume]) => self.detach(server, volume, call, world),
            _ => Err(no_route()),
        }
    }

    fn attachment(&mut self, server: usize, volume: &str) -> Answer<&mut Attachment> {
        let server = &self.servers[server].id;
        let mut all = self.volumes.iter_mut().flat_map(|volume| &mut volume.attachments);
        all.find(|attachment| attachment.server == *server && attachment.volume == volume)
            .ok_or_else(|| fault(404, format!("Instance {server} is not attached to volume {volume}")))
    }

    fn attach(&mut self, server: usize, wanted: Wanted, call: &Call, world: &mut World) -> Answer {
        self.servers[server].require_idle("attach_volume")?;
        let volume = self.volume_index(&wanted.volume)?;
        self.check_attachable(server, volume, call, world)?;
        let device = self.choose_device(&self.servers[server].id, wanted.device.as_deref())?;

        let (server, volume) = (&mut self.servers[server], &mut self.volumes[volume]);
        let fails = is_set_to_fail(&server.metadata, "attach");
        let (reserved, done) = (world.after(RESERVE_SECONDS), world.after(ATTACH_SECONDS));
        let mut attachment = Attachment {
            tag: wanted.tag,
            delete_on_termination: wanted.delete_on_termination.unwrap_or(false),
            attached_at: done,
            phase: Phase::Reserved,
            ..Attachment::new(&server.id, &volume.id, device, world)
        };
        attachment.upcoming.add(reserved, Phase::Attaching);
        attachment.upcoming.add(done, if fails { Phase::Gone } else { Phase::Attached });
        server.actions.push(Action::new("attach_volume", call.id, world.now()..done).failing(fails));
        volume.updated = Some(world.now());
        Ok(Reply::json(200, json!({"volumeAttachment": volume.attachments.push_mut(attachment).receipt(call)})))
    }

    fn check_attachable(&self, server: usize, volume: usize, call: &Call, world: &mut World) -> Answer<()> {
        let (server, volume) = (&self.servers[server], &self.volumes[volume]);
        let (id, status, shared) = (&volume.id, volume.status(), volume.kind.multiattach);
        let refusal = match volume.attachments.first() {
            Some(other) if !shared => {
                format!("Invalid volume: volume {id} is already attached to instances: {}", other.server)
            }
            _ if volume.attachments.iter().any(|other| other.server == server.id) => {
                format!("Invalid volume: volume {id} already attached")
            }
            _ if shared && call.minor < 60 => {
                "Multiattach volumes are only supported starting with compute API version 2.60.".into()
            }
            _ if matches!(status, "available" | "in-use") => return Ok(()),
            _ => {
                let allowed = if shared { "available or in-use or downloading" } else { "available or downloading" };
                let cause =
                    format!("Volume {id} status must be {allowed} to reserve, but the current status is {status}.");
                from_cinder(&cause, world)
            }
        };
        Err(fault(400, refusal))
    }

    /// As on KVM, the first free name whatever the wish. A wish for one that is taken is refused, as recorded.
    fn choose_device(&self, server: &str, wish: Option<&str>) -> Answer<String> {
        let is_free = |device: &String| {
            device != ROOT_DEVICE && self.attachments_of(server).all(|attachment| attachment.device != *device)
        };
        match wish.and_then(|wish| DEVICE.captures(wish)) {
            Some(parts) if !is_free(&format!("/dev/vd{}", &parts[2])) => {
                Err(fault(409, format!("The supplied device path ({}) is in use.", &parts[0])))
            }
            _ => ('a'..='z').map(|letter| format!("/dev/vd{letter}")).find(is_free).ok_or_else(|| {
                fault(
                    403,
                    "The maximum allowed number of disk devices (26) to attach to a single instance has been exceeded.",
                )
            }),
        }
    }

    fn detach(&mut self, server: usize, volume_id: &str, call: &Call, world: &mut World) -> Answer {
        let volume = self.volume_index(volume_id)?;
        if self.attachment(server, volume_id)?.device == ROOT_DEVICE {
            return Err(fault(400, "Cannot detach a root device volume"));
        }
        self.servers[server].require_idle("detach_volume")?;
        if self.volumes[volume].status() != "in-use" {
            let cause = "Unable to detach volume. Volume status must be 'in-use' and attach_status must be 'attached' to detach.";
            return Err(fault(400, format!("Invalid volume: {}", from_cinder(cause, world))));
        }

        let (fails, done) = (is_set_to_fail(&self.servers[server].metadata, "detach"), world.after(DETACH_SECONDS));
        let attachment = self.attachment(server, volume_id)?;
        attachment.phase = Phase::Detaching;
        attachment.upcoming.add(done, if fails { Phase::Attached } else { Phase::Gone });
        self.servers[server].actions.push(Action::new("detach_volume", call.id, world.now()..done).failing(fails));
        self.volumes[volume].updated = Some(world.now());
        Ok(Reply::empty(202))
    }
}

/// A refusal by Cinder, as Nova passes it on.
fn from_cinder(cause: &str, world: &mut World) -> String {
    format!("Invalid input received: Invalid volume: {cause} (HTTP 400) (Request-ID: {})", request_id(world))
}
