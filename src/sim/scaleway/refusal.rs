//! Scaleway's errors. `message` is generic; the useful text is in the other fields.

use std::fmt::Display;

use serde_json::{Value, json};

use super::id::Id;
use crate::sim::Reply;

pub type Outcome<T = Reply> = Result<T, Refusal>;

pub struct Refusal {
    status: u16,
    body: Box<Value>,
}

impl From<Refusal> for Reply {
    fn from(refusal: Refusal) -> Self {
        Self::json(refusal.status, *refusal.body)
    }
}

fn refusal(status: u16, kind: &str, message: &str, mut fields: Value) -> Refusal {
    fields["type"] = kind.into();
    fields["message"] = message.into();
    Refusal { status, body: Box::new(fields) }
}

fn invalid_arguments(arguments: &[&str], reason: &str, help: &str) -> Refusal {
    let detail = |name| json!({"argument_name": name, "reason": reason, "help_message": help});
    let details: Vec<_> = arguments.iter().map(detail).collect();
    refusal(400, "invalid_arguments", "invalid argument(s)", json!({"details": details}))
}

pub fn invalid(argument: &str, reason: &str, help: &str) -> Refusal {
    invalid_arguments(&[argument], reason, help)
}

pub fn required(arguments: &[&str]) -> Refusal {
    invalid_arguments(arguments, "required", "required key not provided")
}

pub fn constraint(holds: bool, argument: &str, help: &str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(invalid(argument, "constraint", help)) }
}

/// Instance's older kind of error, which has nothing but its message.
pub fn rule(holds: bool, message: &str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(refusal(400, "invalid_request_error", message, json!({}))) }
}

pub fn unused(is_unused: bool, help: &str) -> Outcome<()> {
    let fields = json!({"precondition": "resource_still_in_use", "help_message": help});
    if is_unused { Ok(()) } else { Err(refusal(412, "precondition_failed", "precondition is not respected", fields)) }
}

/// Refuses while the resource is in a passing state.
pub fn settled(resource: &str, id: Id, passing: Option<&str>) -> Outcome<()> {
    passing.map_or(Ok(()), |state| {
        let fields = json!({"resource": resource, "resource_id": id, "current_state": state});
        Err(refusal(409, "transient_state", "resource is in a transient state", fields))
    })
}

pub fn unauthenticated(reason: &str) -> Refusal {
    refusal(401, "denied_authentication", "authentication is denied", json!({"method": "api_key", "reason": reason}))
}

pub fn forbidden(resource: &str) -> Refusal {
    let details = json!({"details": [{"resource": resource, "action": "write"}]});
    refusal(403, "permissions_denied", "insufficient permissions", details)
}

pub fn not_found(resource: &str, id: impl Display) -> Refusal {
    refusal(404, "not_found", "resource is not found", json!({"resource": resource, "resource_id": id.to_string()}))
}

pub fn out_of_stock(resource: &str) -> Refusal {
    refusal(400, "out_of_stock", "resource is out of stock", json!({"resource": resource}))
}

pub fn no_route() -> Refusal {
    Refusal { status: 404, body: Box::new(json!({"message": "Not Found"})) }
}

/// Refuses a field that this call does not take.
pub fn absent<T>(argument: &str, field: &Option<T>) -> Outcome<()> {
    if field.is_none() { Ok(()) } else { Err(unknown(argument)) }
}

pub fn unknown(argument: &str) -> Refusal {
    invalid(argument, "unknown", "extra keys not allowed")
}
