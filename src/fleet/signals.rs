//! The ways in which the process is asked to end, so that it can first see a job to a safe point.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signal {
    /// Ctrl-C, or Ctrl-\.
    Interrupt,
    /// A hang-up, or SIGTERM.
    End,
}

#[cfg(unix)]
pub struct Signals(Vec<(tokio::signal::unix::Signal, Signal)>);

#[cfg(unix)]
impl Signals {
    pub fn listen() -> Self {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [
            (SignalKind::interrupt(), Signal::Interrupt),
            (SignalKind::quit(), Signal::Interrupt),
            (SignalKind::hangup(), Signal::End),
            (SignalKind::terminate(), Signal::End),
        ];
        Self(kinds.into_iter().filter_map(|(kind, meaning)| Some((signal(kind).ok()?, meaning))).collect())
    }

    pub async fn next(&mut self) -> Signal {
        use std::task::Poll;
        std::future::poll_fn(|context| {
            let fired = self
                .0
                .iter_mut()
                .find_map(|(signal, meaning)| signal.poll_recv(context).is_ready().then_some(*meaning));
            fired.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

#[cfg(not(unix))]
pub struct Signals;

#[cfg(not(unix))]
impl Signals {
    pub fn listen() -> Self {
        Self
    }

    pub async fn next(&mut self) -> Signal {
        drop(tokio::signal::ctrl_c().await);
        Signal::Interrupt
    }
}
