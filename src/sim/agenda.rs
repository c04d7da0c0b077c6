//! What is to happen later. Nothing runs on a timer: a cloud takes what is due before it answers.

use std::collections::VecDeque;

use jiff::Timestamp;

/// Soonest first, and in the order of adding where times are equal.
pub struct Agenda<T>(VecDeque<(Timestamp, T)>);

impl<T> Agenda<T> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, due: Timestamp, event: T) {
        let place = self.0.partition_point(|(other, _)| *other <= due);
        self.0.insert(place, (due, event));
    }

    /// The next event and its time, if that has come.
    pub fn pop_due(&mut self, now: Timestamp) -> Option<(Timestamp, T)> {
        self.0.pop_front_if(|(due, _)| *due <= now)
    }
}
