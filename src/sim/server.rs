//! Puts one simulated cloud behind a socket.

use std::io::{self, ErrorKind::ConnectionReset};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, request::Parts};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use tokio::net::TcpListener;
use tokio::sync::Mutex;

use super::control::{CREDENTIAL_HEADERS, Effect, Switch};
use super::{Cloud, Reply, Request, World};

pub(super) struct Served {
    pub cloud: Box<dyn Cloud>,
    pub world: World,
    pub switch: Switch,
    pub latency: Duration,
}

pub(super) async fn serve(listener: TcpListener, served: Served) -> io::Result<()> {
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    axum::serve(listener, axum::Router::new().fallback(respond).with_state(Arc::new(Mutex::new(served)))).await
}

impl Served {
    /// The cloud's own reply, unless `fault` keeps the request from reaching it.
    fn reply(&mut self, mut request: Request, fault: Option<&Effect>) -> Reply {
        match fault {
            Some(Effect::DropBefore | Effect::Reply { .. }) => return Reply::empty(500),
            // Each cloud then refuses in its own words.
            Some(Effect::Revoke) => CREDENTIAL_HEADERS.iter().for_each(|name| request.drop_header(name)),
            _ => {}
        }
        self.cloud.advance(&mut self.world);
        self.cloud.answer(&request, &mut self.world).unwrap_or_else(|refusal| refusal)
    }

    fn wait_before(&self, reply: &Reply) -> Duration {
        let held = reply.held_until.and_then(|until| self.world.now().duration_until(until).try_into().ok());
        self.latency + held.unwrap_or(Duration::ZERO)
    }
}

async fn respond(State(served): State<Arc<Mutex<Served>>>, head: Parts, body: Bytes) -> Response {
    let target = head.uri.to_string();
    let request = Request::new(head, body);

    let mut served = served.lock().await;
    let Served { world, switch, .. } = &mut *served;
    if let Some(reply) = switch.answer(&request, world) {
        return to_response(reply);
    }
    let fault = switch.observe(&request, &target, world);
    let mut reply = served.reply(request, fault.as_ref());
    let mut wait = served.wait_before(&reply);
    // Other requests go on while this one waits.
    drop(served);

    if let Some(Effect::DelayMs(delay)) = fault {
        wait += Duration::from_millis(delay);
    }
    if !wait.is_zero() {
        tokio::time::sleep(wait).await;
    }
    match fault {
        Some(Effect::DropBefore | Effect::DropAfter) => streamed(stream::iter([Err(ConnectionReset.into())])),
        Some(Effect::Flood) => streamed(stream::repeat(Bytes::from(vec![b' '; 64 << 10])).map(Ok)),
        Some(Effect::TrickleMs(pause)) => streamed(stream::iter(reply.body).then(move |byte| async move {
            tokio::time::sleep(Duration::from_millis(pause)).await;
            Ok(Bytes::from(vec![byte]))
        })),
        Some(Effect::CutBody) => {
            reply.body.truncate(reply.body.len() / 2);
            to_response(reply)
        }
        Some(Effect::FailAfter(status)) => to_response(Reply::typed(status, "text/html", "<h1>Gateway error</h1>")),
        Some(Effect::Reply { status, body, retry_after, mut headers }) => {
            headers.extend(retry_after.map(|wait| ("retry-after".into(), wait.to_string())));
            let headers = HeaderMap::try_from(&headers).unwrap_or_default();
            (headers, to_response(Reply::typed(status, "text/html", body))).into_response()
        }
        _ => to_response(reply),
    }
}

fn streamed(chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Response {
    Body::from_stream(chunks).into_response()
}

fn to_response(reply: Reply) -> Response {
    let mut head = Response::builder().status(reply.status);
    for (name, value) in reply.headers {
        head = head.header(name, value);
    }
    head.body(Body::from(reply.body)).unwrap_or_else(|error| error.to_string().into_response())
}
