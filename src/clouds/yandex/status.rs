//! Yandex's errors, as a refused request or a failed operation carries them.

use crate::clouds::prelude::*;

pub fn explain(reply: &Reply) -> Fault {
    let status = reply.value();
    let fault = reply.fault(&words(&status));
    // A full quota and too many operations at once are both a 429, but only the second passes by itself.
    let over_quota = status["message"].as_str().is_some_and(|message| message.starts_with("Quota limit"));
    if over_quota { Fault { cause: Cause::Refused, ..fault } } else { fault }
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
