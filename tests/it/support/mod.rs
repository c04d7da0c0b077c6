mod console;
mod lab;

pub use console::Console;
pub use lab::{Lab, Ran};
