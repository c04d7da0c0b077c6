//! The limits that a field states, applied to a value.

use serde_json::Value;

use super::{Field, Path, Shape};
use crate::model::Problem;
use crate::model::text::{MASK, is_unprintable};

impl Field {
    /// The fields that tidy Args must have and lack.
    pub fn missing(&self, args: &Value) -> Vec<Problem> {
        let mut problems = Vec::new();
        self.walk(&Path::default(), &mut args.clone(), &mut |field, path, value| {
            let lacking = field.fields().iter().filter(|child| child.required && value.get(&child.name).is_none());
            problems.extend(lacking.map(|child| Problem::new(path.join(&child.name), "is required")));
        });
        problems
    }

    /// The values of tidy Args that are out of their limits.
    pub fn problems(&self, args: &Value) -> Vec<Problem> {
        let mut problems = Vec::new();
        self.walk(&Path::default(), &mut args.clone(), &mut |field, path, value| {
            problems.extend(field.objection(value).map(|message| Problem::new(path.clone(), message)));
        });
        problems
    }

    /// What tidy Args lack, and then what in them is out of its limits.
    pub fn shortfalls(&self, args: &Value) -> Vec<Problem> {
        [self.missing(args), self.problems(args)].concat()
    }

    pub fn objection(&self, value: &Value) -> Option<String> {
        let (size, unit) = match value {
            Value::Number(number) => (number.as_f64()?, ""),
            Value::String(text) => (text.chars().count() as f64, " characters"),
            Value::Array(items) => (items.len() as f64, " entries"),
            Value::Object(entries) if matches!(self.shape, Shape::Map(_)) => {
                if entries.keys().any(|key| key.is_empty() || key.contains(is_unprintable)) {
                    return Some("a key cannot be empty or hold a control character".into());
                }
                (entries.len() as f64, " entries")
            }
            _ => return None,
        };
        match self.bounds {
            (Some(least), _) if size < least && size == 0.0 && !unit.is_empty() => Some("cannot be empty".into()),
            (Some(least), _) if size < least => Some(format!("must be at least {least}{unit}, not {size}")),
            (_, Some(most)) if size > most => Some(format!("must be at most {most}{unit}, not {size}")),
            _ => self.objection_to_text(value.as_str()?),
        }
    }

    fn objection_to_text(&self, text: &str) -> Option<String> {
        if self.secret && text == MASK {
            return Some("this is the mask of a secret, not its value; leave the field out to keep the value".into());
        }
        if !self.long && text.contains(is_unprintable) {
            return Some("cannot hold a line break or another control character".into());
        }
        let pattern = self.pattern.as_ref()?;
        let objection =
            || self.spelled.as_ref().map_or(format!("must match {pattern}"), |words| format!("must be {words}"));
        (!regex::Regex::new(pattern).ok()?.is_match(text)).then(objection)
    }
}
