//! What each key does in a form.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use serde_json::Value;

use super::{Form, Line, Need, Role};
use crate::model::Problem;
use crate::model::args::{self, Path, Shape};
use crate::ui::command::{Command, Motion};
use crate::ui::widgets::edit_text;

impl Form {
    pub fn command(&mut self, command: Command) -> Need {
        let line = self.line().clone();
        match command {
            Command::Move(motion) => self.step(motion),
            Command::Next => self.step(Motion::Down),
            Command::Previous => self.step(Motion::Up),
            Command::Reveal => self.reveal = !self.reveal,
            Command::Open => return self.open(&line),
            Command::Submit => return self.submit(),
            Command::Editor => {
                self.leave_line();
                return Need::Editor(if line.role == Role::Value && line.field.long {
                    line.path
                } else {
                    Path::default()
                });
            }
            Command::Clear if matches!(line.role, Role::Value | Role::Group { .. }) && !self.is_locked(&line) => {
                self.problems.retain(|problem| !problem.touches(&line.path));
                self.unparsed.retain(|path, _| !line.path.contains(path));
                match line.field.name.is_empty() {
                    true => line.path.remove(&mut self.value),
                    false => self.store(&line.path, Value::Null),
                }
                self.lay_out();
            }
            _ => return Need::Nothing,
        }
        Need::Estimate
    }

    fn open(&mut self, line: &Line) -> Need {
        let path = &line.path;
        match (line.role, &line.subject().shape) {
            (Role::Submit, _) => return self.submit(),
            (Role::More(_), _) => self.folds.more.push(path.clone()),
            (Role::Group { open }, _) => {
                self.folds.groups.insert(path.clone(), !open);
                self.lay_out();
                if open {
                    return Need::Nothing;
                }
                self.step(Motion::Down);
            }
            _ if self.is_locked(line) => self.step(Motion::Down),
            _ if line.is_chosen() => return Need::Choice(path.clone(), line.subject(), String::new()),
            (Role::Add, Shape::Object(_)) => {
                self.folds.groups.insert(path.join(path.get(&self.value).as_array().map_or(0, Vec::len)), true);
                let first_field = self.focus + 1;
                self.put(path, line.subject().defaults());
                self.focus_on(first_field);
            }
            (Role::Add, _) if !self.input.value().is_empty() => {
                self.add_typed(path, line.field);
                return Need::Estimate;
            }
            (Role::Value, Shape::Flag) => self.switch(line),
            (Role::Value, Shape::Text) if !self.is_typed(line) => return Need::Editor(path.clone()),
            _ if !self.only.is_empty() => return self.submit(),
            _ => self.step(Motion::Down),
        }
        self.lay_out();
        Need::Estimate
    }

    fn switch(&mut self, Line { path, field, .. }: &Line) {
        let on = path.get(&self.value).as_bool().or(field.default.as_bool()).unwrap_or(false);
        self.store(path, (!on).into());
    }

    fn submit(&mut self) -> Need {
        self.leave_line();
        let draft = self.draft();
        let mut problems = self.fields.shortfalls(&draft);
        problems.retain(|problem| {
            let unchanged = self
                .base
                .as_ref()
                .is_some_and(|base| args::holds(self.fields, base, &problem.path, problem.path.get(&draft)));
            !self.unparsed.contains_key(&problem.path) && (!unchanged || problem.path.get(&draft).is_null())
        });
        for (path, text) in &self.unparsed {
            let cause = self.fields.at(path).and_then(|field| field.parse(text).err());
            problems.push(Problem::new(path.clone(), cause.unwrap_or("cannot be read".into())));
        }
        let need = if problems.is_empty() { Need::Submit } else { Need::Nothing };
        self.refuse(problems.into());
        self.message.take_if(|message| message.is_empty());
        need
    }

    /// A key that is no command, or a paste.
    pub fn text(&mut self, event: &Event) -> Need {
        let line = self.line().clone();
        let key = match event {
            Event::Key(KeyEvent { code, modifiers, .. }) if (*modifiers - KeyModifiers::SHIFT).is_empty() => {
                Some(*code)
            }
            _ => None,
        };
        match (key, event, line.role, &line.field.shape) {
            (Some(KeyCode::Right), _, Role::Group { open: false } | Role::More(_), _)
            | (Some(KeyCode::Left), _, Role::Group { open: true }, _) => return self.open(&line),
            _ if self.is_locked(&line) => return Need::Nothing,
            (Some(KeyCode::Char(' ')), _, Role::Group { .. }, Shape::Object(_))
                if line.path.get(&self.value).is_null() =>
            {
                self.folds.groups.insert(line.path.clone(), true);
                self.put(&line.path, line.field.blank());
            }
            // Typing on a list or a map adds to it.
            (Some(KeyCode::Char(_)), _, Role::Group { .. }, Shape::List(_) | Shape::Map(_))
            | (_, Event::Paste(_), Role::Group { .. }, Shape::List(_) | Shape::Map(_)) => {
                self.folds.groups.insert(line.path.clone(), true);
                self.lay_out();
                let adds = self.lines.iter().position(|other| other.role == Role::Add && other.path == line.path);
                return adds.map_or(Need::Nothing, |adds| {
                    self.focus_on(adds);
                    self.text(event)
                });
            }
            (Some(KeyCode::Char(' ') | KeyCode::Left | KeyCode::Right), _, Role::Value, Shape::Flag) => {
                self.switch(&line)
            }
            (Some(KeyCode::Char(letter)), ..) if line.is_chosen() => {
                return Need::Choice(line.path.clone(), line.subject(), letter.to_string().trim().into());
            }
            (_, Event::Paste(text), ..) if line.is_chosen() => {
                return Need::Choice(line.path.clone(), line.subject(), text.trim().into());
            }
            (_, Event::Paste(text), Role::Value, _) if line.field.long && text.trim().contains(['\n', '\r']) => {
                self.put(&line.path, text.replace("\r\n", "\n").replace('\r', "\n").into());
            }
            _ if self.is_typed(&line) => return self.type_into(&line, event, key),
            _ => return Need::Nothing,
        }
        Need::Estimate
    }

    fn type_into(&mut self, line: &Line, event: &Event, key: Option<KeyCode>) -> Need {
        let is_number = matches!(line.field.shape, Shape::Integer | Shape::Number);
        if std::mem::take(&mut self.untouched)
            && is_number
            && matches!((key, event), (Some(KeyCode::Char(_)), _) | (_, Event::Paste(_)))
        {
            self.input.reset();
        }
        if !edit_text(&mut self.input, event) {
            return Need::Nothing;
        }
        if line.role == Role::Add {
            self.unparsed.remove(&line.path);
            return Need::Nothing;
        }
        let in_map = line
            .path
            .split_last()
            .and_then(|(holder, _)| self.fields.at(&holder))
            .is_some_and(|holder| matches!(holder.shape, Shape::Map(_)));
        match line.field.parse(self.input.value()) {
            Ok(value) => self.store(&line.path, if value == "" && !in_map { Value::Null } else { value }),
            Err(cause) => self.keep_unparsed(&line.path, cause),
        }
        Need::Estimate
    }
}
