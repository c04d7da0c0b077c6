//! A table's filter, as it is typed.

use std::sync::Arc;

use tui_input::Input;

use crate::fleet::{Query, Topic};
use crate::model::Row;

#[derive(Default)]
pub struct Filter {
    pub input: Input,
    pub typing: bool,
    /// The last that parsed, and its text.
    pub query: Query,
    pub applied: String,
    /// Why the text does not parse yet.
    pub hint: Option<String>,
    /// What the table opened with, which going back does not clear first.
    pub opening: String,
    judged: String,
}

impl Filter {
    pub fn new(text: &str) -> Self {
        Self { input: Input::new(text.into()), opening: text.into(), ..Self::default() }
    }

    /// Catches up with the text, and says whether the query changed.
    pub fn settle(&mut self, topic: Topic, rows: &[Arc<Row>]) -> bool {
        if self.judged == self.input.value() {
            return false;
        }
        self.judged = self.input.value().into();
        match Query::parse(&self.judged).and_then(|query| query.check(topic, rows).map(|()| query)) {
            Ok(query) => (self.query, self.applied, self.hint) = (query, self.judged.clone(), None),
            Err(fault) => self.hint = Some(fault.message),
        }
        self.hint.is_none()
    }
}
