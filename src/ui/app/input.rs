//! Who gets a key: the top overlay, the filter, or the screen. Pasted text is only ever text.

use std::time::Instant;

use crossterm::event::{Event, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::{App, Overlay};
use crate::ui::command::{Command, Mode, Motion};
use crate::ui::screens::Screen;
use crate::ui::widgets::edit_text;

impl App {
    pub(super) fn input(&mut self, event: &Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                self.flash.take_if(|flash| flash.until.is_none());
                self.route(event, |app, mode, typing| app.keymap.command(*key, mode, typing));
                if self.keymap.command(*key, Mode::Confirm, false) == Some(Command::Apply) {
                    self.last_apply = Some(Instant::now());
                }
            }
            Event::Paste(_) => self.route(event, |_, _, _| None),
            Event::Mouse(mouse) => self.mouse(event, *mouse),
            _ => {}
        }
    }

    fn route(&mut self, event: &Event, meaning: impl Fn(&App, Mode, bool) -> Option<Command>) {
        let filtering = self.screen().pane().is_some_and(|pane| pane.table.filter.typing);
        let command = match self.overlays.last() {
            // A space ticks an option until a name is being typed.
            Some(Overlay::Dialog(asked)) => meaning(self, Mode::Confirm, asked.dialog.is_typed()).or_else(|| {
                meaning(self, Mode::Confirm, false)
                    .filter(|command| *command == Command::Tick && asked.dialog.typed.value().is_empty())
            }),
            Some(_) => meaning(self, Mode::Edit, true),
            // Keys with ctrl, such as the one that marks all, work while the filter is typed.
            None => meaning(self, Mode::Browse, filtering),
        };
        match (self.overlays.last_mut(), command) {
            (Some(_), Some(Command::Back | Command::Quit)) => self.close_overlay(),
            (Some(Overlay::Waiting { typed: Some(typed), .. }), _) => typed.push(event.clone()),
            (Some(Overlay::Waiting { typed: None, .. }), _) => {}
            (Some(Overlay::Form(_)), _) => self.form_input(command, event),
            (Some(Overlay::Menu(_)), _) => self.menu_input(command, event),
            (Some(Overlay::Dialog(_)), _) => self.dialog_input(command, event),
            (None, _) if filtering => self.filter_input(command, event),
            (None, Some(command)) => self.run(command),
            (None, None) => self.paste(event),
        }
    }

    fn close_overlay(&mut self) {
        if let Some(Overlay::Form(editing)) = self.overlays.pop()
            && editing.form.is_touched()
        {
            self.say(format!("Nothing was sent. {} reopens the form.", self.keymap.key(Command::Undo)));
            self.shelved = Some(editing);
        }
    }

    fn filter_input(&mut self, command: Option<Command>, event: &Event) {
        let Some(table) = self.screen_mut().pane_mut().map(|pane| &mut pane.table) else { return };
        match command {
            Some(Command::Back) => {
                (table.filter.input, table.filter.typing) = (table.filter.opening.as_str().into(), false)
            }
            Some(Command::Move(Motion::Top | Motion::Bottom) | Command::Act(_) | Command::Copy) | None => {
                _ = edit_text(&mut table.filter.input, event);
            }
            Some(command @ Command::Move(_)) => self.run(command),
            Some(command) => {
                table.settle();
                // The rows shown would not be those that the text says.
                table.filter.typing = table.filter.hint.is_some();
                if command == Command::Quit || (command != Command::Open && !table.filter.typing) {
                    self.run(command);
                }
            }
        }
    }

    /// On a list it filters; elsewhere it is looked for everywhere.
    fn paste(&mut self, event: &Event) {
        match (event, self.screen_mut()) {
            (Event::Paste(_), Screen::List(pane)) => {
                pane.table.filter.input.reset();
                edit_text(&mut pane.table.filter.input, event);
            }
            (Event::Paste(_), _) => {
                self.open_palette();
                self.menu_input(None, event);
            }
            _ => {}
        }
    }

    fn mouse(&mut self, event: &Event, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        let motion = match mouse.kind {
            MouseEventKind::ScrollUp => Motion::Up,
            MouseEventKind::ScrollDown => Motion::Down,
            MouseEventKind::Down(MouseButton::Left) if self.overlays.is_empty() => {
                return match self.screen_mut() {
                    Screen::Home(home) => home.click(at),
                    other => other.panes().iter_mut().for_each(|pane| _ = pane.table.click(at)),
                };
            }
            _ => return,
        };
        self.route(event, |_, _, _| Some(Command::Move(motion)));
    }
}
