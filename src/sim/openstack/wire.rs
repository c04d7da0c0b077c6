//! What Nova's and Cinder's calls share: errors, dates and the rules for text.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde_json::json;

use crate::sim::{Answer, Reply, World};

pub type Metadata = IndexMap<String, String>;

pub const ZONE: &str = "nova";

/// The key of the body depends on the status.
pub fn fault(status: u16, message: impl Into<String>) -> Reply {
    let kind = match status {
        400 => "badRequest",
        403 => "forbidden",
        404 => "itemNotFound",
        409 => "conflictingRequest",
        _ => "computeFault",
    };
    Reply::json(status, json!({kind: {"code": status, "message": message.into()}}))
}

/// In a form of its own, with the code as a string.
pub fn no_route() -> Reply {
    let message = "The resource could not be found.<br /><br />\n\n\n";
    Reply::json(404, json!({"message": message, "code": "404 Not Found", "title": "Not Found"}))
}

pub fn invalid(field: &str, value: impl std::fmt::Display, cause: &str) -> Reply {
    fault(400, format!("Invalid input for field/attribute {field}. Value: {value}. {cause}"))
}

pub fn invalid_text(field: &str, text: &str, cause: &str) -> Reply {
    invalid(field, text, &format!("'{text}' {cause}"))
}

pub fn check_length(field: &str, text: &str, shortest: usize, longest: usize) -> Answer<()> {
    match text.chars().count() {
        length if length < shortest => Err(invalid_text(field, text, "is too short")),
        length if length > longest => Err(invalid_text(field, text, "is too long")),
        _ => Ok(()),
    }
}

pub fn check_tag(field: &str, tag: &str) -> Answer<()> {
    if tag.contains([',', '/']) {
        return Err(invalid_text(field, tag, "does not match '^[^,/]*$'"));
    }
    check_length(field, tag, 1, 60)
}

pub fn check_metadata(metadata: &Metadata) -> Answer<()> {
    metadata
        .iter()
        .try_for_each(|(key, value)| check_length("metadata", key, 1, 255).and(check_length(key, value, 0, 255)))
}

pub fn is_set_to_fail(metadata: &Metadata, step: &str) -> bool {
    metadata.get("sim_fail").is_some_and(|steps| steps.split(',').any(|failing| failing == step))
}

pub fn request_id(world: &mut World) -> String {
    format!("req-{}", world.uuid())
}

pub fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// In UTC, though it does not say so.
pub fn zoneless_date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S.000000").to_string()
}

/// A time in a filter, in the whole seconds that the cloud keeps. One without a zone is in UTC.
pub fn parse_second(text: &str) -> Option<i64> {
    text.parse().or_else(|_| format!("{text}Z").parse()).ok().map(Timestamp::as_second)
}
