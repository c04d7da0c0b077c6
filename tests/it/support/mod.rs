mod lab;

pub use lab::{Lab, Ran};
