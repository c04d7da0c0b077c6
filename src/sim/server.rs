//! Puts one simulated cloud behind a socket.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use bytes::Bytes;
use tokio::net::TcpListener;
use tokio::sync::Mutex;

use super::control::{Control, Effect};
use super::{Cloud, Reply, Request, World};

struct Served {
    cloud: Box<dyn Cloud>,
    world: World,
    control: Control,
    latency: Duration,
}

pub async fn serve(listener: TcpListener, cloud: Box<dyn Cloud>, world: World, latency: Duration) -> io::Result<()> {
    let served = Arc::new(Mutex::new(Served { cloud, world, control: Control::default(), latency }));
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    axum::serve(listener, axum::Router::new().fallback(respond).with_state(served)).await
}

async fn respond(State(served): State<Arc<Mutex<Served>>>, head: Parts, body: Bytes) -> Response {
    let target = head.uri.to_string();
    let request = Request::new(head, body);
    let (mut reply, fault, mut wait) = {
        let Served { cloud, world, control, latency } = &mut *served.lock().await;
        if let Some(reply) = control.answer(&request) {
            return to_response(reply);
        }
        let fault = control.observe(&request, &target);
        let reply = match &fault {
            Some(Effect::DropBefore) => Reply::empty(500),
            Some(Effect::Reply { status, body, retry_after }) => {
                retry_after.iter().fold(Reply::typed(*status, "text/html", body.clone()), |reply, wait| {
                    reply.header("retry-after", wait)
                })
            }
            _ => {
                cloud.advance(world);
                cloud.answer(&request, world)
            }
        };
        let held = reply.held_until.and_then(|until| Duration::try_from(world.now().duration_until(until)).ok());
        (reply, fault, *latency + held.unwrap_or_default())
    };

    if let Some(Effect::DelayMs(delay)) = fault {
        wait += Duration::from_millis(delay);
    }
    if !wait.is_zero() {
        tokio::time::sleep(wait).await;
    }
    match fault {
        Some(Effect::DropBefore | Effect::DropAfter) => {
            let hang_up = async { Err::<Bytes, _>(io::Error::from(io::ErrorKind::ConnectionReset)) };
            return Body::from_stream(futures_util::stream::once(hang_up)).into_response();
        }
        Some(Effect::CutBody) => reply.body.truncate(reply.body.len() / 2),
        _ => {}
    }
    to_response(reply)
}

fn to_response(reply: Reply) -> Response {
    let head = reply
        .headers
        .into_iter()
        .fold(Response::builder().status(reply.status), |head, (name, value)| head.header(name, value));
    head.body(Body::from(reply.body)).unwrap_or_else(|error| error.to_string().into_response())
}
