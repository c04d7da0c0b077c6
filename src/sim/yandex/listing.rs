//! What list and get calls share: filters, pages and views.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::proto::{Read, sparse};
use super::status::{Answer, Status};
use crate::sim::Request;

/// A token that is not URL-encoded comes back with a space in it, and is refused.
const TOKEN_PREFIX: &str = "page+/=";

static CONDITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^\s*(name|id|status)\s*(!?=)\s*["']([^"']*)["']\s*$"#).expect("a valid pattern"));

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    /// Leaves metadata out.
    Basic,
    Full,
}

impl View {
    pub fn of(request: &Request) -> Answer<Self> {
        match request.query("view") {
            None | Some("BASIC") => Ok(Self::Basic),
            Some("FULL") => Ok(Self::Full),
            Some(_) => Err(Status::invalid("view", "expected BASIC or FULL")),
        }
    }
}

pub fn parameter<'a>(request: &'a Request, name: &str) -> Answer<&'a str> {
    given(request, name).ok_or_else(|| Status::invalid(name, "is required"))
}

/// The page that the request asks for, under `key`.
pub fn page(request: &Request, key: &str, items: impl IntoIterator<Item = Value>) -> Answer {
    let size = match given(request, "pageSize").map(str::parse) {
        None | Some(Ok(0)) => 100,
        Some(Ok(size @ 1..=1000)) => size,
        Some(_) => return Err(Status::invalid("pageSize", "expected an integer in 0-1000")),
    };
    let start = given(request, "pageToken").map_or(Some(0), |token| token.strip_prefix(TOKEN_PREFIX)?.parse().ok());
    let start = start.ok_or_else(|| Status::invalid("pageToken", "is not a token of this list"))?;

    let mut items: Vec<_> = items.into_iter().collect();
    for condition in given(request, "filter").into_iter().flat_map(|filter| filter.split(" AND ")) {
        let found = CONDITION.captures(condition);
        let found = found.ok_or_else(|| Status::invalid("filter", format!("cannot parse {condition:?}")))?;
        let (_, [field, operator, value]) = found.extract();
        items.retain(|item| (item[field].text() == value) == (operator == "="));
    }
    let mut rest = items.into_iter().skip(start);
    let page: Vec<_> = rest.by_ref().take(size).collect();
    let next = rest.next().map(|_| format!("{TOKEN_PREFIX}{}", start + size));
    Ok(sparse(json!({key: page, "nextPageToken": next})))
}

fn given<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.query(name).filter(|value| !value.is_empty())
}
