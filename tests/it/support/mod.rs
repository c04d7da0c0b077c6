mod console;
mod lab;
mod stage;

pub use console::Console;
pub use lab::{BINARY, Lab, Ran, reply};
pub use stage::{Stage, on_paused_time};
