//! What all of Vultr's calls share: errors, bodies, dates and cursor paging.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::sim::{Answer, Reply, Request};

const DEFAULT_PAGE: usize = 100;
const LARGEST_PAGE: usize = 500;

pub fn error(status: u16, text: impl Into<String>) -> Reply {
    let mut body = json!({"error": text.into(), "status": status});
    if status == 422 {
        body["is_external_error"] = json!(false);
    }
    Reply::json(status, body)
}

pub fn no_route() -> Reply {
    error(404, "Invalid API location. Check the URL that you are using.")
}

pub fn wrong_method() -> Reply {
    error(405, "Invalid HTTP method.")
}

pub fn body<T: DeserializeOwned>(request: &Request) -> Answer<T> {
    request.json().map_err(|cause| error(400, format!("Invalid request body: {cause}")))
}

pub fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

pub fn page(request: &Request, key: &str, items: impl Iterator<Item = Value>) -> Answer {
    let size = request.query("per_page").map_or(Some(DEFAULT_PAGE), |size| size.parse().ok());
    let size = size.filter(|size| (1..=LARGEST_PAGE).contains(size)).ok_or_else(|| error(400, "Invalid per_page."))?;
    let start = request.query("cursor").filter(|cursor| !cursor.is_empty()).map_or(Some(0), cursor_position);
    let start = start.ok_or_else(|| error(400, "Invalid cursor."))?;

    let items: Vec<_> = items.collect();
    let (total, end) = (items.len(), start.saturating_add(size));
    let links = json!({
        "next": if end < total { cursor("next", end) } else { String::new() },
        "prev": if start > 0 { cursor("prev", start.saturating_sub(size)) } else { String::new() },
    });
    let items: Value = items.into_iter().skip(start).take(size).collect();
    Ok(Reply::json(200, json!({key: items, "meta": {"total": total, "links": links}})))
}

fn cursor(direction: &str, position: usize) -> String {
    BASE64_STANDARD.encode(format!("{direction}__{position}"))
}

fn cursor_position(cursor: &str) -> Option<usize> {
    String::from_utf8(BASE64_STANDARD.decode(cursor).ok()?).ok()?.split_once("__")?.1.parse().ok()
}
