//! The steps of an attach and of a detach. Nova accepts both at once, and shows no error when they fail later.

use super::Pair;
use crate::clouds::openstack::endpoint::Endpoint;
use crate::clouds::openstack::server::{Server, trace};
use crate::clouds::openstack::volume::Volume;
use crate::clouds::prelude::*;

const SETTLES_WITHIN: Duration = minutes(10);
/// How Nova refuses an attach when another process got to the volume first. In a close race it names the earlier status.
const TAKEN: &[&str] =
    &["status is reserved", "status is attaching", "status is detaching", "status is available", "status is in-use"];
const TAKEN_FOR_DETACH: &[&str] = &["Volume status must be 'in-use'"];

/// One volume on its way to or from one server.
pub struct Move {
    pub nova: Endpoint,
    /// `None` if the volume is not to be, or cannot be, watched.
    pub cinder: Option<Endpoint>,
    pub server: Server,
    pub volume_id: String,
    pub volume: Option<Volume>,
}

impl Move {
    pub fn pair(&self) -> Pair {
        Pair::new(&self.server.id, &self.volume_id)
    }

    pub fn volume_name(&self) -> &str {
        self.volume.as_ref().map_or(&self.volume_id, Volume::title)
    }

    pub fn is_shared(&self) -> bool {
        self.volume.as_ref().is_some_and(|volume| volume.multiattach)
    }

    /// Cinder serves one attach or detach of a volume at a time, and another process may have begun one.
    pub fn take_turn(&self) -> Option<Step> {
        let volume = self.volume.as_ref().filter(|volume| volume.multiattach || volume.health() == Health::Busy)?;
        let id = volume.id.clone();
        let settled = self.cinder.as_ref()?.check(move |cinder, _| async move {
            let busy = Volume::find(&cinder, &id).await?.filter(|volume| volume.health() == Health::Busy);
            Ok(busy.map_or_else(Verdict::done, |volume| Verdict::Pending(volume.status)))
        });
        let summary = format!("wait until {} is idle", volume.title());
        (!self.server.is_offloaded()).then(|| Step::wait(summary, SETTLES_WITHIN, settled))
    }

    /// Any other volume that someone else got to first is theirs.
    fn write(&self, summary: String, request: Request, taken: &'static [&'static str]) -> Write {
        Write::new(summary, request).crowded_out(if self.is_shared() { taken } else { &[] })
    }

    /// `options` are the fields of the request besides the volume.
    pub fn attach(&self, mut options: Value) -> Vec<Step> {
        let pair = self.pair();
        options["volumeId"] = json!(pair.volume);
        let request = self.nova.service().post(&pair.path()[..3]).json(json!({"volumeAttachment": options}));
        let summary = format!("attach {} to {}", self.volume_name(), self.server.title());
        let mut steps = vec![self.write(summary, request, TAKEN).seen_by(self.listed()).into()];
        if let Some(cinder) = self.cinder.clone().filter(|_| !self.server.is_offloaded()) {
            let attached = self.nova.check(move |nova, _| async move {
                let (listed, volume) = tokio::try_join!(pair.is_listed(&nova), Volume::find(&cinder, &pair.volume))?;
                Ok(match volume.filter(|_| listed) {
                    // `in-use` alone may be another server's doing.
                    Some(volume) => Verdict::done_if(volume.use_by(&pair.server).is_some(), &volume.status),
                    None => Verdict::Failed("Nova accepted the attach, which then failed on the hypervisor".into()),
                })
            });
            steps.push(Step::wait("wait until the volume is attached", SETTLES_WITHIN, attached));
        }
        steps
    }

    pub async fn detach(&self) -> Vec<Step> {
        let pair = self.pair();
        let summary = format!("detach {} from {}", self.volume_name(), self.server.title());
        let write = self.write(summary, self.nova.service().delete(&pair.path()), TAKEN_FOR_DETACH);
        let write = trace::traced(write, &self.nova, &pair.server, "detach_volume").await;
        let detached = self.nova.check(move |nova, bindings| async move {
            if !pair.is_listed(&nova).await? {
                return Ok(Verdict::done());
            }
            let failure = trace::failure(&nova, &pair.server, &bindings, "detach").await?;
            Ok(failure.unwrap_or_else(|| Verdict::Pending("detaching".into())))
        });
        vec![write.into(), Step::wait("wait until the volume is detached", SETTLES_WITHIN, detached)]
    }

    pub fn listed(&self) -> Check {
        let pair = self.pair();
        self.nova.check(move |nova, _| async move { Ok(Verdict::done_if(pair.is_listed(&nova).await?, "")) })
    }
}
