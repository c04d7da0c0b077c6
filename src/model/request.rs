//! A request as data, so that a plan can show it before anything sends it.

use std::sync::LazyLock;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::text::MASK;
use super::{Fault, Result};

/// A colon stays, as Yandex names its actions `{id}:stop`.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b':');

/// The read-only gate and the retries go by this, not by the method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Read,
    SignIn,
    Write,
}

#[derive(Clone, Debug)]
pub enum Body {
    Json(Value),
    /// User data and the like: never shown unless asked for.
    Text(String),
}

#[derive(Clone, Debug)]
pub struct Request {
    pub purpose: Purpose,
    pub method: &'static str,
    base: String,
    path: Vec<String>,
    pub query: Vec<(String, String)>,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<Body>,
    pub timeout: Duration,
    /// The cloud recognises a repeat, or it is a sign-in, so a lost reply may be asked for again.
    pub idempotent: bool,
}

/// The root of an API, and the headers that all of its requests carry.
#[derive(Clone, Debug)]
pub struct Service {
    base: String,
    headers: Vec<(&'static str, String)>,
}

impl Service {
    pub fn new(base: &str) -> Self {
        Self { base: base.trim_end_matches('/').into(), headers: Vec::new() }
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn get(&self, path: &[&str]) -> Request {
        self.request("GET", path).purpose(Purpose::Read)
    }

    pub fn post(&self, path: &[&str]) -> Request {
        self.request("POST", path)
    }

    pub fn put(&self, path: &[&str]) -> Request {
        self.request("PUT", path)
    }

    pub fn patch(&self, path: &[&str]) -> Request {
        self.request("PATCH", path)
    }

    pub fn delete(&self, path: &[&str]) -> Request {
        self.request("DELETE", path)
    }

    fn request(&self, method: &'static str, path: &[&str]) -> Request {
        let request = Request {
            purpose: Purpose::Write,
            method,
            base: self.base.clone(),
            path: Vec::new(),
            query: Vec::new(),
            headers: self.headers.clone(),
            body: None,
            timeout: Duration::from_secs(30),
            idempotent: false,
        };
        request.join(path)
    }
}

impl Request {
    /// Adds segments to the path. Each stays one segment, whatever it holds.
    pub fn join(mut self, path: &[&str]) -> Self {
        self.path.extend(path.iter().map(ToString::to_string));
        self
    }

    pub fn purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    pub fn query(mut self, key: &str, value: impl ToString) -> Self {
        self.query.push((key.into(), value.to_string()));
        self
    }

    pub fn query_if(self, key: &str, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => self.query(key, value),
            None => self,
        }
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn json(self, body: Value) -> Self {
        Self { body: Some(Body::Json(body)), ..self }
    }

    pub fn json_if(self, body: Option<Value>) -> Self {
        Self { body: body.map(Body::Json), ..self }
    }

    pub fn text(self, body: impl ToString) -> Self {
        Self { body: Some(Body::Text(body.to_string())), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub fn idempotent(self) -> Self {
        Self { idempotent: true, ..self }
    }

    pub fn url(&self) -> Result<String> {
        match self.path.iter().find(|segment| matches!(segment.as_str(), "" | "." | "..")) {
            Some(segment) => Err(Fault::invalid(format!("{segment:?} cannot be an id or a key"))),
            None => Ok(self.spell(|segment| utf8_percent_encode(segment, ESCAPED).to_string())),
        }
    }

    fn spell(&self, segment: impl Fn(&str) -> String) -> String {
        let mut url = self.path.iter().fold(self.base.clone(), |url, next| url + "/" + &segment(next));
        if !self.query.is_empty() {
            url.push('?');
            url += &form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish();
        }
        url
    }

    /// With the values that earlier steps have bound.
    pub fn filled(&self, bindings: &Bindings) -> Self {
        let mut request = self.clone();
        for text in request.path.iter_mut().chain(request.query.iter_mut().map(|(_, value)| value)) {
            *text = bindings.fill(text);
        }
        if let Some(Body::Json(body)) = &mut request.body {
            map_strings(body, &|text| bindings.fill(text));
        }
        request
    }

    /// `{method, url, body}`, with text bodies and the values of `secret_keys` masked unless that is `None`.
    pub fn shown(&self, secret_keys: Option<&[&str]>) -> Value {
        let body = match (&self.body, secret_keys) {
            (None, _) => Value::Null,
            (Some(Body::Text(_)), Some(_)) => json!(MASK),
            (Some(Body::Text(text)), None) => json!(text),
            (Some(Body::Json(body)), keys) => {
                let mut body = body.clone();
                map_strings(&mut body, &unbound);
                mask_keys(&mut body, keys.unwrap_or_default());
                body
            }
        };
        let url = self.spell(|segment| match unbound(segment) {
            plain if plain == segment => utf8_percent_encode(segment, ESCAPED).to_string(),
            placeholder => placeholder,
        });
        json!({"method": self.method, "url": url, "body": body})
    }

    /// A cloud's `message`, less the words in it that only the secret parts of this request hold.
    pub fn unquoted(&self, message: &str, secret_keys: &[&str]) -> String {
        static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w+/=-]{6,}").expect("it is valid"));
        let [whole, open] = [None, Some(secret_keys)].map(|keys| self.shown(keys).to_string());
        let hide = |found: &Captures| {
            if whole.contains(&found[0]) && !open.contains(&found[0]) { MASK } else { &found[0] }.to_owned()
        };
        WORD.replace_all(message, hide).into_owned()
    }
}

fn map_strings(value: &mut Value, change: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| map_strings(item, change)),
        Value::Object(entries) => entries.values_mut().for_each(|item| map_strings(item, change)),
        _ => {}
    }
}

/// Hides every text under one of `keys`, at any depth.
pub fn mask_keys(value: &mut Value, keys: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mask_keys(item, keys)),
        Value::Object(entries) => {
            for (key, item) in entries {
                if keys.contains(&key.as_str()) {
                    map_strings(item, &|text| if text.is_empty() { String::new() } else { MASK.into() });
                } else {
                    mask_keys(item, keys);
                }
            }
        }
        _ => {}
    }
}

/// Tells a placeholder from someone's text that looks like one, such as `{instance.index}`.
static SEAL: LazyLock<String> = LazyLock::new(|| format!("#{:032x}", fastrand::u128(..)));

/// Stands for a value that an earlier step will bind: in a path, a query, a JSON string or a locator.
pub fn bound(name: &str) -> String {
    format!("{{{name}{}}}", *SEAL)
}

/// With placeholders as people read them: `{server.id}`.
pub fn unbound(text: &str) -> String {
    text.replace(&*SEAL, "")
}

#[derive(Clone, Debug, Default)]
pub struct Bindings(pub Vec<(String, String)>);

impl Bindings {
    pub fn of(name: &str, value: &str) -> Self {
        Self(vec![(name.into(), value.into())])
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rev().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn fill(&self, text: &str) -> String {
        self.0.iter().rev().fold(text.into(), |text: String, (name, value)| text.replace(&bound(name), value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_cannot_change_the_path() {
        let service = Service::new("https://api.example/v2/");
        assert_eq!(service.get(&["a", "../b?c#d"]).url().unwrap(), "https://api.example/v2/a/..%2Fb%3Fc%23d");
        assert!(service.delete(&["a", ".."]).url().is_err());
        assert!(service.delete(&["a", ""]).url().is_err());
    }

    #[test]
    fn only_placeholders_are_filled() {
        let request = Service::new("http://x").post(&[&bound("id")]).json(json!({"a": bound("id"), "tag": "{id}"}));
        assert_eq!(request.shown(None)["url"], "http://x/{id}");
        let filled = request.filled(&Bindings::of("id", "7")).shown(None);
        assert_eq!(filled, json!({"method": "POST", "url": "http://x/7", "body": {"a": "7", "tag": "{id}"}}));
    }
}
