//! What is known and what is under way: lists and their polling, plans and their jobs.

mod accounts;
mod cache;
mod diagnosis;
pub mod export;
mod history;
mod job;
mod login;
mod names;
mod planner;
mod poller;
mod query;
mod review;
mod runner;
mod signals;
mod silence;
mod store;
mod survey;
mod topic;

pub use crate::clouds::{Offer, offers};
pub use accounts::Accounts;
pub use diagnosis::{Diagnosis, diagnose};
pub use history::History;
pub use job::{Job, Outcome, StepState};
pub use login::{LoggedIn, login, logout, refuse_in_demo, replace_secret, store_secret};
pub use names::{Names, choices};
pub use planner::{Intent, Proposal, Verb, propose, propose_all};
pub use poller::{News, Pollers, follow};
pub use query::Query;
pub use review::{Review, Tone, plain};
pub use runner::{HANG_UP_GRACE, Halt, Halting, Runner};
pub use signals::{Signal, Signals};
pub use silence::Silences;
pub use store::{Standing, Store};
pub use survey::{Gap, Survey, find};
pub use topic::{Sort, Topic};
