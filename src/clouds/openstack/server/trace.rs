//! Nova's record of what was done to a server: the only sign that a reboot arrived, or that a detach failed.

use crate::clouds::openstack::endpoint::{Endpoint, REQUEST_ID};
use crate::clouds::prelude::*;

const REQUEST: &str = "request.id";

#[derive(Deserialize)]
struct Record {
    action: String,
    request_id: String,
    /// Set if it failed.
    message: Option<String>,
}

/// The newest first.
async fn records(nova: &Endpoint, server: &str) -> Result<Vec<Record>> {
    Ok(nova.get(&["servers", server, "os-instance-actions"]).await?.at::<Items<_>>(&["instanceActions"])?.read)
}

/// Binds the write's request id, which is found in the record under the name `action` if the reply is lost.
pub async fn traced(write: Write, nova: &Endpoint, server: &str, action: &'static str) -> Write {
    // A cloud may keep the record from its users. That matters only once a reply is lost.
    let newest = records(nova, server).await.map(|records| records.into_iter().next().map(|record| record.request_id));
    let server = server.to_owned();
    write.bind(REQUEST, Source::Header(REQUEST_ID)).seen_by(nova.check(move |nova, _| async move {
        let (newest, records) = (newest?, records(&nova, &server).await?);
        let mut since = records.iter().take_while(|record| Some(&record.request_id) != newest.as_ref());
        Ok(match since.find(|record| record.action == action) {
            Some(record) => Verdict::Done(Bindings::of(REQUEST, &record.request_id)),
            None => Verdict::Pending(String::new()),
        })
    }))
}

/// `Failed` if the record says so of the write that was [`traced`] last.
pub async fn failure(nova: &Endpoint, server: &str, bindings: &Bindings, what: &str) -> Result<Option<Verdict>> {
    let Some(request) = bindings.get(REQUEST) else { return Ok(None) };
    let record: Record = match nova.get(&["servers", server, "os-instance-actions", request]).await {
        Err(Fault { cause: Cause::Gone | Cause::Forbidden, .. }) => return Ok(None),
        reply => reply?.at(&["instanceAction"])?,
    };
    Ok(record.message.map(|_| Verdict::Failed(format!("Nova accepted the {what}, which then failed [{request}]"))))
}
