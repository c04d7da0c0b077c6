//! Yandex's errors, as a refused request or a failed operation carries them.

use crate::clouds::prelude::*;

// gRPC's codes.
const NOT_FOUND: u64 = 5;
const EXHAUSTED: u64 = 8;

pub fn explain(reply: &Reply) -> Fault {
    let status = reply.value();
    let fault = reply.fault(&words(&status));
    let cause = match status["code"].as_u64() {
        Some(NOT_FOUND) => Cause::Gone,
        // A full quota has the code of too many operations at once, but does not pass by itself.
        Some(EXHAUSTED) if fault.message.starts_with("Quota limit") => Cause::Refused,
        _ => fault.cause,
    };
    Fault { cause, ..fault }
}

/// The message of a `google.rpc.Status`, with the figures of each quota that it names.
pub fn words(status: &Value) -> String {
    let figure = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or_default();
    let details = status["details"].as_array().into_iter().flatten();
    let quotas = details.filter_map(|detail| detail["violations"].as_array()).flatten().filter_map(|violation| {
        let (limit, required) = (violation.get("metric")?.get("limit")?, violation.get("required")?);
        Some(format!("; the limit is {} and this needs {}", figure(limit), figure(required)))
    });
    quotas.fold(status["message"].as_str().unwrap_or_default().to_owned(), |message, quota| message + &quota)
}
