//! Putting pictures on the terminal, each by how it differs from the last.

use std::io::{self, BufWriter, Stdout, Write, stdout};

use crossterm::terminal::{Clear, ClearType};
use crossterm::{cursor, queue};
use ratatui::backend::{Backend, CrosstermBackend};

use crate::ui::Picture;

pub struct Display {
    backend: CrosstermBackend<BufWriter<Stdout>>,
    shown: Picture,
    next: Picture,
    is_cleared: bool,
}

impl Display {
    /// Takes the terminal's size. The first picture clears the screen.
    pub fn new() -> io::Result<Self> {
        // A whole frame goes out in one write.
        let backend = CrosstermBackend::new(BufWriter::with_capacity(64 << 10, stdout()));
        let mut shown = Picture::default();
        shown.reset(backend.size()?);
        Ok(Self { backend, shown, next: Picture::default(), is_cleared: false })
    }

    pub fn show<T>(&mut self, draw: impl FnOnce(&mut Picture) -> T) -> io::Result<T> {
        let Self { backend, shown, next, is_cleared } = self;
        if !std::mem::replace(is_cleared, true) {
            queue!(backend, Clear(ClearType::All), cursor::Hide)?;
        }
        next.reset(shown.area().as_size());
        let drawn = draw(next);
        let changes = next.changes_from(shown);
        if !changes.is_empty() {
            backend.draw(changes.iter().map(|(x, y, cell)| (*x, *y, cell)))?;
        }
        match (shown.cursor, next.cursor) {
            (_, Some(at)) => queue!(backend, cursor::MoveTo(at.x, at.y), cursor::Show)?,
            (Some(_), None) => queue!(backend, cursor::Hide)?,
            (None, None) => {}
        }
        std::mem::swap(shown, next);
        Write::flush(backend).map(|()| drawn)
    }
}
