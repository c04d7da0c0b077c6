//! The console. [`App`] is its state, which messages change and which never waits; the runtime does the waiting.

mod app;
mod command;
mod dialog;
mod form;
mod keymap;
mod message;
mod programs;
mod runtime;
mod screens;
mod theme;
mod widgets;

pub use app::App;
pub use command::{COMMANDS, Mode};
pub use message::{Effect, Message};
pub use runtime::run;
pub use theme::Abilities;
pub use widgets::Picture;
