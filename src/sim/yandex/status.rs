//! Refusals, as `google.rpc.Status`.

use serde_json::{Value, json};

use super::proto::{Read, packed, sparse};
use crate::sim::{Reply, World};

pub type Answer<T = Value> = Result<T, Status>;

#[derive(Clone, Copy)]
pub enum Code {
    InvalidArgument = 3,
    NotFound = 5,
    AlreadyExists = 6,
    PermissionDenied = 7,
    ResourceExhausted = 8,
    FailedPrecondition = 9,
    Aborted = 10,
    Unauthenticated = 16,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Status {
        Status { code: self, message: message.into(), details: Vec::new() }
    }

    fn http(self) -> u16 {
        match self {
            Self::InvalidArgument | Self::FailedPrecondition => 400,
            Self::Unauthenticated => 401,
            Self::PermissionDenied => 403,
            Self::NotFound => 404,
            Self::AlreadyExists | Self::Aborted => 409,
            Self::ResourceExhausted => 429,
        }
    }
}

pub struct Status {
    code: Code,
    message: String,
    details: Vec<Value>,
}

impl Status {
    /// Like the real messages, this one spans lines and names the field in snake_case.
    pub fn invalid(path: &str, fault: impl std::fmt::Display) -> Self {
        let mut field = String::new();
        for letter in path.trim_start_matches('.').chars() {
            if letter.is_ascii_uppercase() {
                field.push('_');
            }
            field.push(letter.to_ascii_lowercase());
        }
        Code::InvalidArgument.because(format!("Validation error:\n{field}: {fault}"))
    }

    pub fn not_found(noun: &str, id: &str) -> Self {
        Code::NotFound.because(format!("{noun} {id} not found"))
    }

    pub fn wrong_state(noun: &str, id: &str, state: Value) -> Self {
        Code::FailedPrecondition.because(format!("{noun} {id} is {}, which does not allow this call", state.text()))
    }

    pub fn no_route() -> Self {
        Code::NotFound.because("Not Found")
    }

    pub fn over_quota(metric: &str, limit: usize, usage: usize, required: usize) -> Self {
        let violation = json!({
            "metric": {"name": metric, "limit": limit.to_string(), "usage": usage as f64},
            "required": required.to_string(),
        });
        let details = vec![packed("yandex.cloud.quota.QuotaFailure", json!({"violations": [violation]}))];
        Self { details, ..Code::ResourceExhausted.because(format!("Quota limit {metric} exceeded")) }
    }

    pub fn json(&self) -> Value {
        sparse(json!({"code": self.code as u8, "message": self.message, "details": self.details}))
    }

    pub fn reply(mut self, world: &mut World) -> Reply {
        self.details.push(packed("google.rpc.RequestInfo", json!({"requestId": world.uuid()})));
        Reply::json(self.code.http(), self.json())
    }
}

/// Refuses the field at `path` unless its rule holds.
pub fn require(holds: bool, path: &str, fault: impl std::fmt::Display) -> Answer<()> {
    if holds { Ok(()) } else { Err(Status::invalid(path, fault)) }
}

pub fn check_name_is_free<'a>(noun: &str, resource: &Value, mut all: impl Iterator<Item = &'a Value>) -> Answer<()> {
    let same = |other: &Value, field: &str| other[field] == resource[field];
    let name = &resource["name"];
    if !name.is_null() && all.any(|other| same(other, "name") && same(other, "folderId") && !same(other, "id")) {
        return Err(Code::AlreadyExists.because(format!("{noun} with name {name} already exists")));
    }
    Ok(())
}
