//! Paging by `limit` and `marker`.

use serde_json::{Value, json};

use super::call::Call;
use super::wire::fault;
use crate::sim::{Answer, Reply};

const LARGEST_PAGE: usize = 1000;

pub trait Listed {
    const KEY: &str;
    const LINKS_KEY: &str;

    fn marker(&self) -> &str;

    fn unknown_marker(marker: &str) -> Reply;
}

impl Call<'_> {
    /// Newest first, of `all` that are kept oldest first. `show` gives nothing for an item that is filtered out.
    pub fn page<T: Listed>(&self, all: &[T], show: impl Fn(&T) -> Option<Value>) -> Answer {
        let limit = match self.request.query("limit").map(str::parse) {
            None | Some(Ok(0)) => LARGEST_PAGE,
            Some(Ok(limit)) => LARGEST_PAGE.min(limit),
            Some(Err(_)) => return Err(fault(400, "limit param must be a non-negative integer")),
        };
        let end = match self.request.query("marker") {
            Some(marker) => {
                all.iter().position(|item| item.marker() == marker).ok_or_else(|| T::unknown_marker(marker))?
            }
            None => all.len(),
        };
        let page = all[..end].iter().rev().filter_map(|item| Some((item.marker(), show(item)?))).take(limit);
        let (markers, items): (Vec<_>, Vec<_>) = page.unzip();

        let mut body = json!({T::KEY: items});
        // A full page links onward, even to an empty one.
        if let Some(last) = markers.get(limit - 1) {
            body[T::LINKS_KEY] = json!([{"rel": "next", "href": self.url_after(last)}]);
        }
        Ok(Reply::json(200, body))
    }

    fn url_after(&self, marker: &str) -> String {
        let query = self.request.query_pairs().filter(|(key, _)| *key != "marker").chain([("marker", marker)]);
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        format!("{}/{}?{query}", self.origin, self.request.path().join("/"))
    }
}
