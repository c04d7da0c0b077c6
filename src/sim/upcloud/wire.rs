//! What all of UpCloud's calls share: wrappers, errors and ids.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::fmt::Hyphenated;

use crate::sim::{Answer, Reply, Request, World};

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum YesNo {
    Yes,
    #[default]
    No,
}

pub fn one(status: u16, key: &str, object: Value) -> Reply {
    Reply::typed(status, "application/json; charset=UTF-8", json!({key: object}).to_string())
}

pub fn list(plural: &str, singular: &str, items: impl Iterator<Item = Value>) -> Reply {
    one(200, plural, json!({singular: items.collect::<Value>()}))
}

pub fn error(status: u16, code: &str, message: impl Into<String>) -> Reply {
    one(status, "error", json!({"error_code": code, "error_message": message.into()}))
}

/// In the other error form, that of the newer products.
pub fn no_route() -> Reply {
    let problem = json!({
        "type": "https://developers.upcloud.com/1.3/errors#ERROR_RESOURCE_NOT_FOUND",
        "title": "The resource you requested does not exist.",
        "status": 404,
    });
    Reply::typed(404, "application/problem+json", problem.to_string())
}

/// The object inside a body of the form `{key: {...}}`.
pub fn body<T: DeserializeOwned>(request: &Request, key: &str) -> Answer<T> {
    let mut wrapper: BTreeMap<String, T> = request.json().map_err(|cause| {
        let code = if cause.contains("unknown field") { "UNKNOWN_ATTRIBUTE" } else { "BODY_MALFORMED" };
        error(400, code, format!("The request body is invalid: {cause}."))
    })?;
    let object = wrapper.remove(key).filter(|_| wrapper.is_empty());
    object.ok_or_else(|| error(400, "BODY_MALFORMED", format!("The request body must hold just `{key}`.")))
}

/// The first two digits of an id tell the type of its resource.
pub fn new_uuid(prefix: &str, world: &mut World) -> String {
    format!("{prefix}{}", &world.uuid()[2..])
}

/// Where `uuid` is among `known`. A malformed id is a bad request, not a missing resource.
pub fn locate<'a>(noun: &str, uuid: &str, mut known: impl Iterator<Item = &'a String>) -> Answer<usize> {
    let code = |suffix| format!("{}_{suffix}", noun.to_uppercase());
    if uuid.parse::<Hyphenated>().is_err() {
        return Err(error(400, &code("INVALID"), format!("The {noun} UUID is invalid.")));
    }
    let index = known.position(|known| known == uuid);
    index.ok_or_else(|| error(404, &code("NOT_FOUND"), format!("The {noun} {uuid} does not exist.")))
}

pub fn check_title(title: &str, code: &str) -> Answer<()> {
    match title.chars().count() {
        1..=255 => Ok(()),
        _ => Err(error(400, code, "The title must have 1 to 255 characters.")),
    }
}
