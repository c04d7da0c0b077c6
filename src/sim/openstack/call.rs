//! A request to Nova or Cinder that has been admitted, with the microversion that shapes it and its reply.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::wire::{fault, invalid};
use crate::sim::{Answer, Reply, Request};

pub struct Call<'a> {
    pub request: &'a Request,
    pub id: &'a str,
    /// The second number of the microversion.
    pub minor: u32,
    pub origin: String,
    /// The service's URL in the catalog.
    pub url: String,
    /// The same without the version.
    pub bookmark_url: String,
}

impl Call<'_> {
    /// Refuses a call that this microversion does not have yet.
    pub fn require(&self, minor: u32) -> Answer<()> {
        if self.minor < minor { Err(fault(404, "The resource could not be found.")) } else { Ok(()) }
    }

    /// The only key of the body, and its value.
    pub fn entry(&self) -> Answer<(String, Value)> {
        let body = self.request.json::<Map<String, Value>>().ok().filter(|body| body.len() == 1);
        body.and_then(|body| body.into_iter().next()).ok_or_else(|| fault(400, "Malformed request body"))
    }

    /// The inside of a body `{key: ...}`. `later` gives the first microversion of fields that were not always there.
    pub fn body<T: DeserializeOwned>(&self, key: &str, later: &[(u32, &str)]) -> Answer<T> {
        let (found, object) = self.entry()?;
        if found != key {
            return Err(fault(400, format!("'{key}' is a required property")));
        }
        if let Some((_, field)) = later.iter().find(|(minor, field)| self.minor < *minor && object.get(field).is_some())
        {
            return Err(unexpected(key, &object, field));
        }
        serde_path_to_error::deserialize(&object).map_err(|error| {
            let (field, cause) = (error.path().to_string(), error.inner().to_string());
            match object.get(&field) {
                Some(_) if cause.starts_with("unknown field") => unexpected(key, &object, &field),
                Some(value) => invalid(&field, value, &cause),
                None => invalid(key, &object, &cause),
            }
        })
    }

    /// Adds to `object` each field that this microversion has reached.
    pub fn extend<const N: usize>(&self, mut object: Value, later: [(u32, &str, Value); N]) -> Value {
        for (_, key, value) in later.into_iter().filter(|(minor, ..)| *minor <= self.minor) {
            object[key] = value;
        }
        object
    }

    pub fn links(&self, collection: &str, id: &str) -> Value {
        json!([{"rel": "self", "href": format!("{}/{collection}/{id}", self.url)}, self.bookmark(collection, id)])
    }

    pub fn bookmark(&self, collection: &str, id: &str) -> Value {
        json!({"rel": "bookmark", "href": format!("{}/{collection}/{id}", self.bookmark_url)})
    }
}

pub fn unexpected(key: &str, object: &Value, field: &str) -> Reply {
    invalid(key, object, &format!("Additional properties are not allowed ('{field}' was unexpected)"))
}
