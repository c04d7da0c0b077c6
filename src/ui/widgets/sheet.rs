//! Labelled lines that wrap and scroll: a detail, a plan, a job, a log.

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::{Canvas, line_of, styled};
use crate::fleet::{Review, Tone};
use crate::model::text::printable;
use crate::ui::command::Motion;

/// A line on the screen: its line of the review, its indent and its text.
type Piece = (usize, u16, String);

#[derive(Default)]
pub struct Sheet {
    review: Review,
    /// With the width that it was wrapped to.
    wrapped: Option<(u16, Vec<Piece>)>,
    top: usize,
    height: usize,
    /// The line of the review to highlight.
    pub chosen: Option<usize>,
}

impl Sheet {
    pub fn new(review: Review) -> Self {
        Self { review, ..Self::default() }
    }

    /// Keeps the place.
    pub fn replace(&mut self, review: Review) {
        (self.review, self.wrapped) = (review, None);
    }

    pub fn scroll(&mut self, motion: Motion) {
        let lines = self.wrapped.as_ref().map_or(usize::MAX, |(_, lines)| lines.len());
        self.top = motion.from(
            self.top,
            lines.saturating_sub(self.height).saturating_add(1).max(1),
            self.height.saturating_sub(1),
        );
    }

    pub fn height_at(&mut self, width: u16) -> usize {
        self.wrap(width).len()
    }

    fn wrap(&mut self, width: u16) -> &[Piece] {
        self.wrapped.take_if(|(wrapped_to, _)| *wrapped_to != width);
        &self.wrapped.get_or_insert_with(|| (width, wrap(&self.review, width))).1
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        self.height = area.height.into();
        self.top = self.top.min(self.height_at(area.width).saturating_sub(self.height));
        let Some((_, lines)) = &self.wrapped else { return };
        for (position, (index, indent, text)) in lines.iter().enumerate().skip(self.top).take(self.height) {
            let (line, (tone, label, _)) = (line_of(area, position - self.top), &self.review.0[*index]);
            if position == 0 || lines[position - 1].0 != *index {
                let width = if text.is_empty() { line.width } else { indent.saturating_sub(1) };
                canvas.text(Rect { width, ..line }, [styled(label, canvas.theme.muted)]);
            }
            canvas.text(
                Rect { x: line.x + indent, width: line.width - indent, ..line },
                [styled(text, canvas.theme.tone(*tone))],
            );
            if self.chosen == Some(*index) {
                canvas.tint(line, canvas.theme.selection);
            }
        }
    }
}

/// Labels line up within each run of labelled lines. One that is too long gets a line to itself.
fn wrap(Review(lines): &Review, width: u16) -> Vec<Piece> {
    let (mut wrapped, mut index) = (Vec::new(), 0);
    for run in lines.chunk_by(|a, b| a.1.is_empty() == b.1.is_empty()) {
        let labels = run
            .iter()
            .map(|(_, label, _)| label.width() + 2)
            .filter(|label| (3..=usize::from(width) * 3 / 5).contains(label));
        let indent = labels.max().unwrap_or(if run[0].1.is_empty() { 0 } else { usize::from(width.min(4)) });
        for (tone, label, text) in run {
            if !label.is_empty() && label.width() + 2 > indent {
                wrapped.push((index, indent as u16, String::new()));
            }
            let signed = *tone != Tone::Plain && text.chars().nth(1) == Some(' ');
            let options = textwrap::Options::new((usize::from(width) - indent).max(4)).subsequent_indent(if signed {
                "  "
            } else {
                ""
            });
            let text = printable(text);
            let pieces = textwrap::wrap(&text, options.word_splitter(textwrap::WordSplitter::NoHyphenation));
            wrapped.extend(pieces.into_iter().map(|piece| (index, indent as u16, piece.into_owned())));
            index += 1;
        }
    }
    wrapped
}
