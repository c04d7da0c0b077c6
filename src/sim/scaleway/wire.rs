//! Reading request bodies and writing replies.

use std::net::IpAddr;

use jiff::{Timestamp, tz::Offset};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::refusal;
use crate::sim::{Answer, Reply, Request};

pub const GB: u64 = 1_000_000_000;
pub const EMPTY: [(); 0] = [];

/// A JSON object that is written without building a tree first. `()` is `null`.
macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {{
        #[allow(non_camel_case_types)]
        mod shape {
            #[derive(serde::Serialize)]
            pub struct Object<$($key),*> { $(pub $key: $key),* }
        }
        shape::Object { $($key: $value),* }
    }};
}
pub(super) use object;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Either<L, R> {
    Left(L),
    Right(R),
}

pub fn reply(status: u16, body: impl Serialize) -> Answer {
    Ok(Reply::json(status, body))
}

pub fn no_content() -> Answer {
    Ok(Reply::empty(204))
}

/// Instance ends its times in `+00:00`.
pub fn instance_time(time: Timestamp) -> String {
    format!("{:.6}", time.display_with_offset(Offset::UTC))
}

/// The other products end theirs in `Z`.
pub fn product_time(time: Timestamp) -> String {
    format!("{time:.6}")
}

pub fn body<T: DeserializeOwned>(request: &Request) -> Answer<T> {
    request.json().map_err(|cause| {
        let (path, problem) = cause.split_once(": ").unwrap_or(("body", &cause));
        match problem.split('`').collect::<Vec<_>>()[..] {
            ["missing field ", field, ..] => refusal::required(&[field]),
            ["unknown field ", ..] => refusal::unknown(path),
            _ => refusal::invalid(path, "format", problem),
        }
    })
}

/// An address and its prefix length.
pub fn cidr(argument: &str, text: &str) -> Answer<(IpAddr, u8)> {
    let parsed = text.split_once('/').and_then(|(address, length)| address.parse().ok().zip(length.parse().ok()));
    parsed
        .filter(|(address, length): &(IpAddr, u8)| *length <= if address.is_ipv4() { 32 } else { 128 })
        .ok_or_else(|| refusal::invalid(argument, "format", "not a valid CIDR block"))
}
