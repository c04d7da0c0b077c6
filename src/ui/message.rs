//! What reaches the console, and what it asks the runtime to do.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crossterm::event::Event;
use futures_util::future::BoxFuture;

use super::App;
use super::programs::Program;
use crate::clouds::{AnyKind, Connection};
use crate::fleet::{Halt, Job, News, Pace, Proposal};
use crate::model::{Locator, Result, Snapshot};

pub enum Message {
    Input(Event),
    News(News),
    Job(Box<Job>),
    Followed(Ticket, Result<Box<Snapshot>>),
    /// The end of an [`Effect::Task`] or an [`Effect::Program`].
    Reply(Box<dyn FnOnce(&mut App) + Send>),
}

pub enum Effect {
    /// Work that only reads from the clouds.
    Task(BoxFuture<'static, Message>),
    /// The only way to a write, and it follows a confirmation.
    Run {
        batch: String,
        confirmed: Vec<Proposal>,
        halt: Halt,
    },
    /// The lists to poll, and which of them are in view.
    Poll(Vec<(&'static AnyKind, Arc<Connection>, bool)>),
    Nudge(String),
    Sweep,
    /// The one resource to keep reading, in place of the last.
    Follow(Option<Following>),
    /// Hands the terminal to another program.
    Program(Program),
    Copy(String),
    /// A bell, and a notification where the terminal has them.
    Notify(String),
    Suspend,
    Quit,
}

pub struct Following {
    pub ticket: Ticket,
    pub kind: &'static AnyKind,
    pub on: Arc<Connection>,
    pub at: Locator,
    pub pace: Pace,
    pub reveal: bool,
}

/// Addresses a reply to whoever asked. If they are gone, so is the reply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ticket(u64);

impl Ticket {
    pub fn issue() -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        Self(ISSUED.fetch_add(1, Ordering::Relaxed))
    }
}
