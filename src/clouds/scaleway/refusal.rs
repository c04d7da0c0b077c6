//! Scaleway's errors, whose `message` is generic: the cause is in the fields beside it.

use crate::clouds::prelude::*;

pub const IN_TRANSIT: &str = "is in transit:";

pub fn explain(reply: &Reply) -> Fault {
    let body = reply.value();
    let message = word(&body["message"]);
    let fault = match particulars(&body).trim() {
        "" => reply.fault(&message),
        particulars => reply.fault(&format!("{message}: {particulars}")),
    };
    // A full quota answers 403, yet says nothing about the key's rights.
    let about_rights = !matches!(body["type"].as_str(), Some("quotas_exceeded" | "invalid_request_error" | "locked"));
    if fault.cause == Cause::Forbidden && !about_rights { Fault { cause: Cause::Refused, ..fault } } else { fault }
}

fn particulars(body: &Value) -> String {
    let details = |say: fn(&Value) -> String| {
        body["details"].as_array().into_iter().flatten().map(say).collect::<Vec<_>>().join("; ")
    };
    match body["type"].as_str().unwrap_or_default() {
        "invalid_arguments" => details(|bad| format!("{}: {}", word(&bad["argument_name"]), help(bad, "reason"))),
        "permissions_denied" => details(|right| format!("{} {}", word(&right["action"]), word(&right["resource"]))),
        "quotas_exceeded" => {
            details(|full| format!("{} is at {} of {}", word(&full["resource"]), full["current"], full["quota"]))
        }
        "denied_authentication" => format!("{} {}", word(&body["method"]), word(&body["reason"])).replace('_', " "),
        "transient_state" => format!("{} {IN_TRANSIT} {}", word(&body["resource"]), word(&body["current_state"])),
        "precondition_failed" => help(body, "precondition"),
        _ => match body["fields"].as_object() {
            Some(fields) => {
                Vec::from_iter(fields.iter().map(|(field, why)| format!("{field}: {}", word(why)))).join("; ")
            }
            None => format!("{} {}", word(&body["resource"]), word(&body["resource_id"])),
        },
    }
}

fn help(error: &Value, otherwise: &str) -> String {
    Some(word(&error["help_message"])).filter(|help| !help.is_empty()).unwrap_or_else(|| word(&error[otherwise]))
}

fn word(value: &Value) -> String {
    match value {
        Value::Array(items) => Vec::from_iter(items.iter().map(word)).join(", "),
        other => other.as_str().unwrap_or_default().into(),
    }
}
