//! Taking the terminal, and giving it back by the one way for every way out.

use std::io::{self, Write, stdout};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute, style};

use super::display::Display;
use crate::model::text::printable;

/// Clicks and the wheel only. crossterm's own switch also reports every movement, which floods a slow link.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";

pub struct Terminal {
    /// `None` while it is given back.
    pub display: Option<Display>,
    mouse: bool,
    /// As they were at start, since a program that dies may leave them any way.
    #[cfg(unix)]
    modes: rustix::termios::Termios,
}

impl Terminal {
    pub fn new(mouse: bool) -> io::Result<Self> {
        Ok(Self {
            display: None,
            mouse,
            #[cfg(unix)]
            modes: rustix::termios::tcgetattr(io::stdin())?,
        })
    }

    pub fn take(&mut self) -> io::Result<()> {
        self.reset_modes();
        enable_raw_mode()?;
        self.display = Some(Display::new()?);
        let mouse = style::Print(if self.mouse { MOUSE_ON } else { "" });
        execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste, mouse)
    }

    pub fn resize(&mut self) -> io::Result<()> {
        self.display = Some(Display::new()?);
        Ok(())
    }

    pub fn give_back(&mut self) {
        if self.display.take().is_some() {
            let mouse = style::Print(MOUSE_OFF);
            let _ =
                execute!(stdout(), mouse, DisableBracketedPaste, style::ResetColor, LeaveAlternateScreen, cursor::Show);
        }
        drop(disable_raw_mode());
        self.reset_modes();
    }

    /// Undoes what a program that died may have switched on.
    pub fn clean_up(&self) {
        self.reset_modes();
        // Leaving the other screen also puts the cursor where it was saved, so it is saved first.
        let _ = execute!(
            stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            style::ResetColor,
            cursor::SavePosition,
            LeaveAlternateScreen,
            cursor::Show
        );
    }

    fn reset_modes(&self) {
        #[cfg(unix)]
        let _ = rustix::termios::tcsetattr(io::stdin(), rustix::termios::OptionalActions::Now, &self.modes);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.give_back();
    }
}

pub fn copy(text: &str) -> io::Result<()> {
    execute!(stdout(), CopyToClipboard::to_clipboard_from(text))
}

pub fn notify(text: &str) -> io::Result<()> {
    write!(stdout(), "\x07\x1b]9;fleetdeck: {}\x1b\\", printable(text))?;
    stdout().flush()
}

/// crossterm's reader spins on a terminal that has hung up, so it gets a pipe to sleep on instead.
pub fn park_reader() {
    #[cfg(unix)]
    if let Ok((reader, writer)) = io::pipe() {
        let _ = rustix::stdio::dup2_stdin(&reader);
        std::mem::forget(writer);
    }
}
