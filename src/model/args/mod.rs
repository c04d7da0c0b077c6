//! Args: their description, derived from a struct, and the changes that an edit makes to them.
//!
//! The form, `-f`, `--set`, the diff, export and the reference all read the one [`Field`] tree.

mod change;
mod check;
mod field;
pub mod marks;
mod parse;
mod path;

pub use change::{Change, Op, apply, diff, holds, steering};
pub use field::{Field, Shape};
pub use path::Path;
