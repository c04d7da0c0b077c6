//! The words that everything shares. No I/O.

pub mod args;
mod cell;
mod description;
mod fault;
mod plan;
mod request;
mod resource;
pub mod text;

pub use cell::{Cell, Cost, Money, Totals};
pub use description::{Description, Event, Link, Member, Scaling, Snapshot};
pub use fault::{Cause, Fault, Problem, Result, Rules, unless_gone};
pub use plan::{Check, Consequence, Plan, Sequel, Severity, Source, Step, Tick, Verdict, Work, Write};
pub use request::{Bindings, Body, Purpose, Request, Service, bound, mask_keys, unbound};
pub use resource::{Choice, Finding, Health, Import, KindInfo, Locator, Origin, Resource, Row};
