//! One request on the wire, and what its failure means.

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use reqwest::{Certificate, Client, Method, redirect};
use secrecy::{ExposeSecret, SecretString};
use url::{Host, Url};

use super::Reply;
use crate::model::{Body, Cause, Fault, Request, Result};
use crate::settings::{Account, files};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LARGEST_REPLY: usize = 16 << 20;
/// Decoded, a reply of tiny values takes a hundred times its size.
const MOST_VALUES: usize = 1_000_000;

/// The header that signs a request in.
pub struct Credential {
    pub header: &'static str,
    pub value: SecretString,
    /// Tells two credentials apart without looking at them.
    pub(super) serial: u64,
}

impl Credential {
    pub fn new(header: &'static str, value: impl Into<SecretString>) -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        Self { header, value: value.into(), serial: ISSUED.fetch_add(1, Ordering::Relaxed) }
    }

    pub fn bearer(token: &str) -> Self {
        Self::new("authorization", format!("Bearer {token}"))
    }
}

pub struct Transport(Trust);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Trust {
    cacert: Option<PathBuf>,
    insecure: bool,
    client_certificate: Vec<PathBuf>,
}

/// What decides how a client is built. Accounts that agree on it share connections and trusted roots.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Route {
    /// Plain HTTP needs no roots, so it also works where the system has none.
    tls: Option<Trust>,
    /// A proxy's loopback is not ours.
    direct: bool,
}

impl Transport {
    pub fn new(account: &Account) -> Self {
        let (cacert, client_certificate) = (account.cacert.clone(), account.client_certificate.clone());
        Self(Trust { cacert, insecure: account.insecure, client_certificate })
    }

    pub async fn exchange(&self, request: &Request, credential: Option<&Credential>) -> Result<Reply> {
        let url = Url::parse(&request.url()?).map_err(|error| Fault::invalid(format!("not a URL: {error}")))?;
        let host = url.host_str().unwrap_or_default().to_owned();
        let method = Method::from_bytes(request.method.as_bytes()).map_err(Fault::invalid)?;
        let mut call =
            self.client(&url)?.request(method, url).timeout(request.timeout).header(ACCEPT, "application/json");
        for (name, value) in &request.headers {
            call = call.header(*name, value);
        }
        if let Some(Credential { header, value, .. }) = credential {
            let mut value = HeaderValue::from_str(value.expose_secret())
                .map_err(|_| Fault::new(Cause::Secret, "the secret holds a line break or another control character"))?;
            value.set_sensitive(true);
            call = call.header(*header, value);
        }
        call = match &request.body {
            Some(Body::Json(body)) => call.header(CONTENT_TYPE, "application/json").body(body.to_string()),
            Some(Body::Text(body)) => call.header(CONTENT_TYPE, "text/plain").body(body.clone()),
            None if request.method == "POST" => call.header(reqwest::header::CONTENT_LENGTH, 0),
            None => call,
        };

        let failed = |error| classify(&error, &host, request.timeout);
        let mut response = call.send().await.map_err(failed)?;
        let mut body = Vec::with_capacity((response.content_length().unwrap_or(0) as usize).min(1 << 20));
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > LARGEST_REPLY {
                let message = format!("the reply is larger than the limit of {} MiB", LARGEST_REPLY >> 20);
                return Err(Fault::new(Cause::Garbled, message));
            }
            body.extend_from_slice(&chunk);
        }
        if body.len() > MOST_VALUES && body.iter().filter(|byte| b",[{".contains(byte)).count() > MOST_VALUES {
            return Err(Fault::new(
                Cause::Garbled,
                format!("the reply has more than the limit of {MOST_VALUES} values"),
            ));
        }
        let headers = std::mem::take(response.headers_mut());
        Ok(Reply { status: response.status().as_u16(), headers, body: body.into() })
    }

    fn client(&self, url: &Url) -> Result<Client> {
        static CLIENTS: LazyLock<Mutex<HashMap<Route, Client>>> = LazyLock::new(Mutex::default);
        let direct = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let route = Route { tls: (url.scheme() == "https").then(|| self.0.clone()), direct };
        let mut clients = CLIENTS.lock().unwrap_or_else(PoisonError::into_inner);
        if !clients.contains_key(&route) {
            clients.insert(route.clone(), route.build()?);
        }
        Ok(clients[&route].clone())
    }
}

impl Route {
    fn build(&self) -> Result<Client> {
        let fault = |error: reqwest::Error| Fault::new(Cause::Tls, format!("TLS cannot start: {}", root_cause(&error)));
        // A redirect would carry `X-Auth-Token` to another host.
        let mut builder = Client::builder()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .user_agent(concat!("fleetdeck/", env!("CARGO_PKG_VERSION")));
        builder = match &self.tls {
            None => builder.tls_certs_only([]),
            Some(Trust { insecure: true, .. }) => builder.tls_danger_accept_invalid_certs(true),
            Some(Trust { cacert: Some(path), .. }) => builder
                .tls_certs_merge(Certificate::from_pem_bundle(files::read_text(path)?.as_bytes()).map_err(fault)?),
            Some(_) => builder,
        };
        if let Some(Trust { client_certificate: paths, .. }) = &self.tls
            && !paths.is_empty()
        {
            let pems: Vec<_> = paths.iter().map(|path| files::read_text(path)).collect::<Result<_>>()?;
            builder = builder.identity(reqwest::Identity::from_pem(pems.join("\n").as_bytes()).map_err(fault)?);
        }
        if self.direct { builder.no_proxy() } else { builder }.build().map_err(fault)
    }
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

fn root_cause(error: &reqwest::Error) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}

fn classify(error: &reqwest::Error, host: &str, timeout: Duration) -> Fault {
    let root = root_cause(error);
    if error.is_builder() {
        return Fault::invalid(format!("the request cannot be made: {root}"));
    }
    if !error.is_connect() {
        return match error.is_timeout() {
            true => Fault::new(Cause::TimedOut, format!("no whole reply from {host} in {} s", timeout.as_secs())),
            false => Fault::new(Cause::Lost, format!("the connection to {host} broke: {root}")),
        };
    }
    // The libraries under reqwest keep their error types to themselves. The first cause holds the URL.
    let story = causes(error).skip(1).map(|cause| cause.to_string().to_lowercase()).collect::<String>();
    let mentions = |words: &[&str]| words.iter().any(|word| story.contains(word));
    if mentions(&["tunnel", "socks", "proxy"]) {
        Fault::new(Cause::Proxy, format!("the proxy did not reach {host}: {root}"))
    } else if mentions(&["dns error"]) {
        Fault::new(Cause::Dns, format!("the name {host} does not resolve"))
    } else if mentions(&["certificate", "tls", "handshake", "corrupt message", "alert"]) {
        Fault::new(Cause::Tls, format!("TLS with {host} failed: {root}"))
    } else {
        Fault::new(Cause::Connect, format!("cannot connect to {host}: {root}"))
    }
}
