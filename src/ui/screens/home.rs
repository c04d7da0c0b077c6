//! Home: a live pane for each cloud that has an account.

use ratatui::layout::{Constraint, Layout, Position, Rect};

use super::Pane;
use super::pane::Look;
use crate::fleet::{Review, Tone};
use crate::ui::command::Command;
use crate::ui::widgets::{Canvas, Sheet};

const TWO_COLUMNS_FROM: u16 = 130;

pub struct Home {
    pub panes: Vec<Pane>,
    pub focus: usize,
    /// The findings among what is loaded. A wide screen shows them beside the panes.
    pub findings: Pane,
    /// Said on the first screen when there is no pane: what was found, but is not in use.
    pub remarks: Vec<String>,
}

impl Home {
    pub fn turn(&mut self, forward: bool) {
        let count = self.panes.len().max(1);
        self.focus = (self.focus + if forward { 1 } else { count - 1 }) % count;
    }

    pub fn click(&mut self, at: Position) {
        self.focus = self.panes.iter_mut().position(|pane| pane.table.click(at)).unwrap_or(self.focus);
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        if self.panes.is_empty() {
            return self.welcome(canvas, area);
        }
        let columns = if area.width >= TWO_COLUMNS_FROM && self.panes.len() > 1 { 2 } else { 1 };
        let (numbered, focus) = (self.panes.len(), self.focus);
        let mut panes: Vec<_> =
            self.panes.iter_mut().chain((columns == 2).then_some(&mut self.findings)).enumerate().collect();
        let per_column = panes.len().div_ceil(columns);
        let boxed = usize::from(area.height) >= 6 * per_column;
        let wanted: Vec<_> = panes.iter().map(|(_, pane)| pane.wanted_height(boxed)).collect();
        let on_the_left = if columns == 2 { first_column(&wanted, area.height.into()) } else { panes.len() };
        let (left, right) = panes.split_at_mut(on_the_left);
        let parts = [(left, &wanted[..on_the_left]), (right, &wanted[on_the_left..])];
        let areas = Layout::horizontal(vec![Constraint::Fill(1); columns]).split(area);
        for ((panes, wanted), area) in parts.into_iter().zip(&*areas) {
            let mut y = area.y;
            for ((index, pane), height) in panes.iter_mut().zip(share(area.height.into(), wanted)) {
                let key = if *index < numbered { Command::Pane(*index) } else { Command::Go("attention") };
                pane.draw(
                    canvas,
                    Rect { y, height: height as u16, ..*area },
                    Look { key: Some(key), focused: *index == focus, boxed },
                );
                y += height as u16;
            }
        }
    }

    fn welcome(&self, canvas: &mut Canvas, area: Rect) {
        let mut review = Review::default();
        review.text(
            Tone::Plain,
            "No account was found in the files or variables of scw, upctl, yc, openstack or vultr-cli.",
        );
        self.remarks.iter().for_each(|remark| review.text(Tone::Warning, remark));
        review.heading("Add an account");
        review.line(Tone::Plain, "here", format!("press {}", canvas.keymap.key(Command::New)));
        review.line(Tone::Plain, "in a shell", "fleetdeck login CLOUD");
        review.line(Tone::Plain, "by hand", "[accounts.NAME] in ~/.config/fleetdeck/config.toml");
        review.heading("Or look around first");
        review.line(Tone::Plain, "in a shell", "fleetdeck --demo");
        let mut sheet = Sheet::new(review);
        let inside = canvas.popup(area, (72, sheet.height_at(68)), "Welcome to fleetdeck", canvas.theme.accent, &[]);
        sheet.draw(canvas, inside);
    }
}

/// How many panes go on the left: half, less those that crowd it and have room on the right.
fn first_column(wanted: &[usize], height: usize) -> usize {
    let fits = |panes: &[usize]| panes.iter().sum::<usize>() <= height;
    let mut count = wanted.len().div_ceil(2);
    while count > 1 && !fits(&wanted[..count]) && fits(&wanted[count - 1..]) {
        count -= 1;
    }
    count
}

/// Deals out lines one at a time, first to those who want more, and then evenly.
fn share(lines: usize, wanted: &[usize]) -> Vec<usize> {
    let mut given = vec![0; wanted.len()];
    for _ in 0..lines {
        let next = (0..given.len())
            .min_by_key(|&at| if given[at] < wanted[at] { (0, given[at]) } else { (1, given[at] - wanted[at]) });
        if let Some(at) = next {
            given[at] += 1;
        }
    }
    given
}

#[cfg(test)]
mod tests {
    use super::first_column;

    #[test]
    fn a_long_list_gets_the_room_that_the_other_column_can_spare() {
        assert_eq!(first_column(&[15, 6, 7, 8, 7, 11], 45), 3);
        assert_eq!(first_column(&[103, 6, 7, 8, 7, 11], 45), 1);
        assert_eq!(first_column(&[103, 6, 7, 8, 7, 11], 35), 2);
        assert_eq!(first_column(&[103, 6, 7, 80, 7, 11], 45), 3);
    }
}
