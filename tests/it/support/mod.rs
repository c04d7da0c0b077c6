mod console;
mod lab;

pub use console::Console;
pub use lab::{BINARY, Lab, Ran};
