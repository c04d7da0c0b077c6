//! Reading the terminal on a thread of its own, and keeping a held key from running ahead of a slow link.

use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyEvent};

use super::Wake;

const MOST_AT_ONCE: usize = 1_024;
const REPEATS_WITHIN: Duration = Duration::from_millis(80);
const HELD_FROM: u32 = 4;

/// The reader rests after each batch until it is told to go on, so a child program never has to share the keys.
pub struct Keys {
    go_on: Sender<()>,
    last: Option<(KeyEvent, Instant)>,
    repeats: u32,
    terminal_answers: bool,
}

impl Keys {
    pub fn read_into(wakes: Sender<Wake>) -> Self {
        let (go_on, told) = mpsc::channel();
        std::thread::spawn(move || {
            let waiting = || event::poll(Duration::ZERO).unwrap_or(false).then(event::read);
            loop {
                let batch = std::iter::once(event::read()).chain(std::iter::from_fn(waiting)).take(MOST_AT_ONCE);
                let wake = batch.collect::<Result<_, _>>().map_or(Wake::HangUp, Wake::Keys);
                if wakes.send(wake).is_err() || told.recv().is_err() {
                    return;
                }
            }
        });
        Self { go_on, last: None, repeats: 0, terminal_answers: true }
    }

    pub fn note(&mut self, event: &Event) {
        let Event::Key(key) = event else { return };
        let repeated = self.last.is_some_and(|(last, at)| last == *key && at.elapsed() < REPEATS_WITHIN);
        (self.last, self.repeats) = (Some((*key, Instant::now())), if repeated { self.repeats + 1 } else { 0 });
    }

    /// After the batch's frame. While a key is held, it first waits until the terminal has shown that frame, which
    /// it has when it answers a question. The keys that come meanwhile make one frame together.
    pub fn go_on(&mut self) {
        if self.repeats >= HELD_FROM && self.terminal_answers {
            let asked = Instant::now();
            self.terminal_answers = crossterm::cursor::position().is_ok();
            self.last = self.last.map(|(key, at)| (key, at + asked.elapsed()));
        }
        let _ = self.go_on.send(());
    }
}
