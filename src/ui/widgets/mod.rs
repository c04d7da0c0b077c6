//! What the screens are made of: one table, one menu, one sheet of text and one chart, on a canvas.

mod canvas;
pub mod chart;
mod filter;
mod menu;
mod picture;
mod sheet;
mod table;

pub use canvas::{Canvas, edit_text, line_of, styled};
pub use filter::Filter;
pub use menu::{Entry, Fuzzy, Menu};
pub use picture::Picture;
pub use sheet::Sheet;
pub use table::Table;
