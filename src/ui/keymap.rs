//! Keys to commands: the table's defaults, less and plus what the config says.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::command::{COMMANDS, Command, Mode};
use crate::model::text::suggestion;
use crate::model::{Fault, Result};
use crate::settings::Config;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Key(KeyCode, KeyModifiers);

struct Binding {
    key: Key,
    spelling: String,
    command: Command,
    name: String,
    modes: &'static [Mode],
}

pub struct Keymap(Vec<Binding>);

/// A key and what it does, for the hint bar.
pub type Hint = (String, String);

impl Key {
    fn pressed(event: KeyEvent) -> Self {
        // Shift is in the character already.
        let shifted = matches!(event.code, KeyCode::Char(_) | KeyCode::BackTab);
        Self(event.code, if shifted { event.modifiers - KeyModifiers::SHIFT } else { event.modifiers })
    }

    fn parse(text: &str) -> Option<Self> {
        let lower = text.to_lowercase();
        for (prefix, modifier) in [("ctrl-", KeyModifiers::CONTROL), ("alt-", KeyModifiers::ALT)] {
            if let Some(rest) = lower.strip_prefix(prefix) {
                return Self::parse(rest).map(|Self(code, modifiers)| Self(code, modifiers | modifier));
            }
        }
        let code = match lower.as_str() {
            "enter" => KeyCode::Enter,
            "esc" => KeyCode::Esc,
            "space" => KeyCode::Char(' '),
            "tab" => KeyCode::Tab,
            "shift-tab" => KeyCode::BackTab,
            "backspace" => KeyCode::Backspace,
            "delete" => KeyCode::Delete,
            "up" => KeyCode::Up,
            "down" => KeyCode::Down,
            "left" => KeyCode::Left,
            "right" => KeyCode::Right,
            "home" => KeyCode::Home,
            "end" => KeyCode::End,
            "pageup" => KeyCode::PageUp,
            "pagedown" => KeyCode::PageDown,
            _ if text.chars().count() == 1 => KeyCode::Char(text.chars().next()?),
            other => KeyCode::F(other.strip_prefix('f')?.parse().ok().filter(|number| (1..=12).contains(number))?),
        };
        Some(Self(code, KeyModifiers::NONE))
    }

    /// Where text is typed, it is text.
    fn is_text(self) -> bool {
        matches!(self.0, KeyCode::Char(_)) && self.1.is_empty()
    }
}

impl Keymap {
    pub fn new(config: &Config) -> Result<Self> {
        let names = || COMMANDS.iter().map(|info| info.name);
        if let Some(unknown) = config.keys.keys().find(|name| !names().any(|known| known == *name)) {
            return Err(Fault::invalid(format!("keys.{unknown}: no such command{}", suggestion(unknown, names()))));
        }
        let mut keymap = Self(Vec::new());
        for info in COMMANDS {
            let own = config.keys.get(info.name).map(|keys| Vec::from_iter(keys.iter().map(String::as_str)));
            for spelling in own.unwrap_or_else(|| info.keys.to_vec()) {
                keymap.bind(spelling, info.command, format!("keys.{}", info.name), info.modes)?;
            }
        }
        for (index, (name, command)) in config.commands.iter().enumerate() {
            if let Some(spelling) = &command.key {
                keymap.bind(spelling, Command::User(index), format!("commands.{name}"), &[Mode::Browse])?;
            }
        }
        Ok(keymap)
    }

    fn bind(&mut self, spelling: &str, command: Command, name: String, modes: &'static [Mode]) -> Result<()> {
        let key = Key::parse(spelling).ok_or_else(|| {
            Fault::invalid(format!("{name}: {spelling:?} is not a key; write them as x, ctrl-x, f5 or enter"))
        })?;
        let clashes = |other: &&Binding| other.key == key && other.modes.iter().any(|mode| modes.contains(mode));
        if let Some(other) = self.0.iter().find(clashes) {
            return Err(Fault::invalid(format!("{spelling} is the key of both {} and {name}", other.name)));
        }
        if command == Command::Apply && key.0 == KeyCode::Enter {
            return Err(Fault::invalid(format!("{name}: enter alone never confirms")));
        }
        self.0.push(Binding { key, spelling: spelling.into(), command, name, modes });
        Ok(())
    }

    /// While `typing`, a plain character is no command.
    pub fn command(&self, event: KeyEvent, mode: Mode, typing: bool) -> Option<Command> {
        let key = Key::pressed(event);
        let binding = self.0.iter().find(|binding| binding.key == key && binding.modes.contains(&mode));
        binding.filter(|_| !(typing && key.is_text())).map(|binding| binding.command)
    }

    pub fn keys(&self, command: Command, typing: bool) -> impl Iterator<Item = &str> {
        let usable =
            self.0.iter().filter(move |binding| binding.command == command && !(typing && binding.key.is_text()));
        usable.map(|binding| binding.spelling.as_str())
    }

    pub fn key(&self, command: Command) -> &str {
        self.keys(command, false).next().unwrap_or("(no key)")
    }

    /// An empty label stands for the command's own.
    pub fn hints<'a>(&self, commands: impl IntoIterator<Item = (Command, &'a str)>, typing: bool) -> Vec<Hint> {
        let hint = |(command, label): (Command, &str)| {
            let label = if label.is_empty() { command.info()?.hint } else { label };
            Some((self.keys(command, typing).next()?.into(), label.into()))
        };
        commands.into_iter().filter_map(hint).collect()
    }
}
