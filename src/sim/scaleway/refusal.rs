//! Scaleway's errors. `message` is generic; the useful text is in the other fields.

use std::fmt::Display;

use serde_json::{Value, json};

use super::id::Id;
use crate::sim::{Answer, Reply};

fn refusal(status: u16, kind: &str, message: &str, mut fields: Value) -> Reply {
    fields["type"] = kind.into();
    fields["message"] = message.into();
    Reply::json(status, fields)
}

fn invalid_arguments(arguments: &[&str], reason: &str, help: &str) -> Reply {
    let detail = |name| json!({"argument_name": name, "reason": reason, "help_message": help});
    let details: Vec<_> = arguments.iter().map(detail).collect();
    refusal(400, "invalid_arguments", "invalid argument(s)", json!({"details": details}))
}

pub fn invalid(argument: &str, reason: &str, help: &str) -> Reply {
    invalid_arguments(&[argument], reason, help)
}

pub fn required(arguments: &[&str]) -> Reply {
    invalid_arguments(arguments, "required", "required key not provided")
}

pub fn constraint(holds: bool, argument: &str, help: &str) -> Answer<()> {
    if holds { Ok(()) } else { Err(invalid(argument, "constraint", help)) }
}

/// Instance's older kind of error, which has nothing but its message.
pub fn invalid_request(message: &str) -> Reply {
    refusal(400, "invalid_request_error", message, json!({}))
}

pub fn rule(holds: bool, message: &str) -> Answer<()> {
    if holds { Ok(()) } else { Err(invalid_request(message)) }
}

pub fn unused(is_unused: bool, help: &str) -> Answer<()> {
    let fields = json!({"precondition": "resource_still_in_use", "help_message": help});
    if is_unused { Ok(()) } else { Err(refusal(412, "precondition_failed", "precondition is not respected", fields)) }
}

/// Refuses while the resource is in a passing state.
pub fn settled(resource: &str, id: Id, passing: Option<&str>) -> Answer<()> {
    let Some(state) = passing else { return Ok(()) };
    let fields = json!({"resource": resource, "resource_id": id, "current_state": state});
    Err(refusal(409, "transient_state", "resource is in a transient state", fields))
}

pub fn unauthenticated(reason: &str) -> Reply {
    refusal(401, "denied_authentication", "authentication is denied", json!({"method": "api_key", "reason": reason}))
}

pub fn forbidden(resource: &str) -> Reply {
    let details = json!({"details": [{"resource": resource, "action": "write"}]});
    refusal(403, "permissions_denied", "insufficient permissions", details)
}

pub fn not_found(resource: &str, id: impl Display) -> Reply {
    refusal(404, "not_found", "resource is not found", json!({"resource": resource, "resource_id": id.to_string()}))
}

pub fn out_of_stock(resource: &str) -> Reply {
    refusal(400, "out_of_stock", "resource is out of stock", json!({"resource": resource}))
}

pub fn no_route() -> Reply {
    Reply::json(404, json!({"message": "Not Found"}))
}

/// Refuses a field that this call does not take.
pub fn absent<T>(argument: &str, field: &Option<T>) -> Answer<()> {
    if field.is_none() { Ok(()) } else { Err(unknown(argument)) }
}

pub fn unknown(argument: &str) -> Reply {
    invalid(argument, "unknown", "extra keys not allowed")
}
