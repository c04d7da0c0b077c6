//! A screen of text: a log, an export, a job, the accounts.

use ratatui::layout::{Margin, Rect};

use crate::fleet::{Review, Tone};
use crate::ui::message::Ticket;
use crate::ui::widgets::{Canvas, Sheet, styled};

pub struct Page {
    pub ticket: Ticket,
    pub title: String,
    pub sheet: Sheet,
    pub about: About,
}

pub enum About {
    /// With the text as it would be copied.
    Text(String),
    Job(String),
    Accounts,
}

impl Page {
    pub fn new(title: impl ToString, review: Review, about: About) -> Self {
        Self { ticket: Ticket::issue(), title: title.to_string(), sheet: Sheet::new(review), about }
    }

    pub fn of_text(title: impl ToString, text: String) -> Self {
        let mut review = Review::default();
        review.text(Tone::Plain, &text);
        Self::new(title, review, About::Text(text))
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        let inside = canvas.frame(area, canvas.theme.accent);
        canvas.text(Canvas::edge(area, 0), [styled(format!(" {} ", self.title), canvas.theme.accent.bold())]);
        self.sheet.draw(canvas, inside.inner(Margin::new(1, 0)));
    }
}
