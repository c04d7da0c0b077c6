//! The one error type: a cause that code can act on, and a message that a person can.

use std::fmt;

use super::args::Path;

pub type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Bad usage, settings or Args.
    Invalid,
    /// Someone else changed what we were about to.
    Conflict,
    ReadOnly,
    /// The secret could not be had.
    Secret,
    Dns,
    Connect,
    Tls,
    Proxy,
    /// The secret is wrong or has expired.
    Unauthorized,
    /// The secret is not allowed from this address.
    Address,
    Forbidden,
    Gone,
    Throttled,
    /// The cloud understood, and said no.
    Refused,
    /// A 5xx.
    Server,
    /// The connection broke after the request had left.
    Lost,
    TimedOut,
    /// A reply that cannot be read, or is past a limit.
    Garbled,
}

impl Cause {
    /// Whether a write that failed this way may have been carried out all the same.
    pub fn may_have_arrived(self) -> bool {
        matches!(self, Self::Server | Self::Lost | Self::TimedOut | Self::Garbled)
    }

    /// Whether trying later may work with no one's help.
    pub fn passes(self) -> bool {
        self.may_have_arrived() || matches!(self, Self::Throttled | Self::Dns | Self::Connect | Self::Proxy)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub cause: Cause,
    pub message: String,
    /// What a form shows beside its fields.
    pub problems: Vec<Problem>,
}

impl Fault {
    pub fn new(cause: Cause, message: impl ToString) -> Self {
        Self { cause, message: message.to_string(), problems: Vec::new() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(Cause::Invalid, message)
    }

    /// A bad value in the field at a dotted `path`.
    pub fn field(path: &str, message: impl ToString) -> Self {
        vec![Problem::new(Path::dotted(path), message)].into()
    }

    /// Puts where it happened before the message.
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

/// `None` if the cloud says that it is gone.
pub fn unless_gone<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Fault { cause: Cause::Gone, .. }) => Ok(None),
        other => other.map(Some),
    }
}

impl From<Vec<Problem>> for Fault {
    fn from(problems: Vec<Problem>) -> Self {
        let lines: Vec<_> = problems.iter().map(|problem| format!("{}: {}", problem.path, problem.message)).collect();
        Self { cause: Cause::Invalid, message: lines.join("\n"), problems }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub path: Path,
    pub message: String,
    /// The other fields that the broken rule reads.
    pub also: Vec<Path>,
}

impl Problem {
    pub fn new(path: Path, message: impl ToString) -> Self {
        Self { path, message: message.to_string(), also: Vec::new() }
    }

    pub fn touches(&self, changed: &Path) -> bool {
        self.also.iter().chain([&self.path]).any(|path| path.overlaps(changed))
    }
}

/// Collects the rules that some Args break.
#[derive(Default)]
pub struct Rules(pub Vec<Problem>);

impl Rules {
    /// A rule that reads `fields`, as dotted paths. If it is broken, the first of them gets the message.
    pub fn require(&mut self, holds: bool, fields: &[&str], message: impl ToString) {
        if let (false, [first, others @ ..]) = (holds, fields) {
            let also = others.iter().map(|path| Path::dotted(path)).collect();
            self.0.push(Problem { also, ..Problem::new(Path::dotted(first), message) });
        }
    }

    /// A rule that is broken if there is an `objection`.
    pub fn heed(&mut self, objection: Option<String>, fields: &[&str]) {
        self.require(objection.is_none(), fields, objection.unwrap_or_default());
    }

    pub fn finish(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(self.0.into()) }
    }
}
