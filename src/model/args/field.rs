//! The description of some Args, read once from the schema of their struct.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::Path;
use crate::model::text::{MASK, suggestion};
use crate::model::{Choice, Fault, Result};

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub help: String,
    pub shape: Shape,
    pub required: bool,
    /// Null where it has none.
    pub default: Value,
    /// The least and most of a number, or of the length of a text, list or map.
    pub bounds: (Option<f64>, Option<f64>),
    pub pattern: Option<String>,
    /// The pattern in words.
    pub spelled: Option<String>,
    pub pick: Option<String>,
    pub stands_for: Option<Path>,
    pub fixed: bool,
    pub secret: bool,
    pub client_side: bool,
    pub long: bool,
    pub ordered: bool,
    pub common: bool,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Text,
    Integer,
    Number,
    Flag,
    OneOf(Vec<Choice>),
    List(Box<Field>),
    Map(Box<Field>),
    Object(Vec<Field>),
}

impl Field {
    pub fn schema<T: JsonSchema>() -> Value {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        settings.into_generator().into_root_schema_for::<T>().to_value()
    }

    pub fn of<T: JsonSchema>() -> Self {
        Self::read("", &Self::schema::<T>(), true, None)
    }

    /// A field takes the marks of what holds it, and an entry the picker of its list or map.
    fn read(name: &str, outer: &Value, required: bool, holder: Option<&Field>) -> Self {
        // An optional enum is wrapped, as "this or null".
        let inner = outer["anyOf"].get(0).unwrap_or(outer);
        let key = |key: &str| outer.get(key).unwrap_or(&inner[key]);
        let number = |keys: [&str; 4]| keys.into_iter().find_map(|name| key(name).as_f64());
        let marked = |mark: &str, held: fn(&Field) -> bool| key(mark) == true || holder.is_some_and(held);
        let mut field = Self {
            name: name.into(),
            help: one_line(key("description")),
            shape: Shape::Text,
            required,
            default: Value::Null,
            bounds: (
                number(["minimum", "minLength", "minItems", "minProperties"]),
                number(["maximum", "maxLength", "maxItems", "maxProperties"]),
            ),
            pattern: key("pattern").as_str().map(Into::into),
            spelled: key("x-spelled").as_str().map(Into::into).or_else(|| holder?.spelled.clone()),
            pick: key("x-pick").as_str().map(Into::into).or_else(|| holder?.pick.clone()),
            stands_for: key("x-stands-for").as_str().map(Path::dotted),
            fixed: marked("x-fixed", |holder| holder.fixed),
            secret: marked("x-secret", |holder| holder.secret),
            client_side: marked("x-client-side", |holder| holder.client_side),
            long: marked("x-long", |holder| holder.long),
            ordered: key("x-ordered") == true,
            common: key("x-common") == true,
        };
        field.shape = field.read_shape(inner);
        if !matches!(field.shape, Shape::Object(_)) {
            field.default = field.tidy(key("default"));
        }
        field
    }

    fn read_shape(&self, schema: &Value) -> Shape {
        let choices = read_choices(schema);
        if !choices.is_empty() {
            return Shape::OneOf(choices);
        }
        let entry = |schema| Box::new(Self::read("", schema, true, Some(self)));
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            Some("integer") => Shape::Integer,
            Some("number") => Shape::Number,
            Some("boolean") => Shape::Flag,
            Some("array") => Shape::List(entry(&schema["items"])),
            Some("object") if schema["additionalProperties"].is_object() => {
                Shape::Map(entry(&schema["additionalProperties"]))
            }
            Some("object") => {
                let required = |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
                let properties = schema["properties"].as_object().into_iter().flatten();
                Shape::Object(properties.map(|(name, of)| Self::read(name, of, required(name), Some(self))).collect())
            }
            _ => Shape::Text,
        }
    }

    pub fn fields(&self) -> &[Field] {
        match &self.shape {
            Shape::Object(fields) => fields,
            _ => &[],
        }
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self.shape, Shape::List(_) | Shape::Map(_) | Shape::Object(_))
    }

    pub fn child(&self, segment: &str) -> Result<&Field, String> {
        match &self.shape {
            Shape::Object(fields) => fields.iter().find(|field| field.name == segment).ok_or_else(|| {
                let names = fields.iter().map(|field| field.name.as_str());
                match suggestion(segment, names.clone()) {
                    _ if fields.is_empty() => "no such field; there are none here".into(),
                    near if near.is_empty() => format!("no such field; there are {}", Vec::from_iter(names).join(", ")),
                    near => format!("no such field{near}"),
                }
            }),
            Shape::List(entry) if segment.parse::<usize>().is_ok() => Ok(entry),
            Shape::List(_) => Err("a list's entries go by their position, from 0".into()),
            Shape::Map(entry) => Ok(entry),
            _ => Err("no such field; this one holds a single value".into()),
        }
    }

    pub fn at(&self, path: &Path) -> Option<&Field> {
        path.0.iter().try_fold(self, |field, segment| field.child(segment).ok())
    }

    /// Reads a typed path: `rootVolume.sizeInGb`, `taints[0].key`, `labels.example.com/role`.
    pub fn locate(&self, text: &str) -> Result<(Path, &Field)> {
        let (mut path, mut field, mut rest) = (Path::default(), self, text);
        loop {
            let (segment, after) = match field.shape {
                Shape::Map(_) => (rest, None),
                _ => rest.split_once(['.', '[']).map_or((rest, None), |(segment, after)| (segment, Some(after))),
            };
            let segment = if matches!(field.shape, Shape::List(_)) { segment.trim_end_matches(']') } else { segment };
            path = path.join(segment);
            field = field.child(segment).map_err(|cause| Fault::invalid(cause).within(&path))?;
            match after {
                Some(after) => rest = after,
                None => return Ok((path, field)),
            }
        }
    }

    /// The place of `path` in `root`, made if need be. A list grows by one entry at most.
    pub fn slot<'a>(&self, root: &'a mut Value, path: &Path) -> Result<&'a mut Value> {
        let (mut field, mut value) = (self, root);
        for segment in &path.0 {
            let fault = |cause: String| Fault::invalid(cause).within(path);
            let child = field.child(segment).map_err(fault)?;
            if value.is_null() {
                *value = field.blank();
            }
            value = match value {
                Value::Array(items) => {
                    let (index, length) = (segment.parse().unwrap_or(usize::MAX), items.len());
                    items.extend((index == length).then_some(Value::Null));
                    items.get_mut(index).ok_or_else(|| fault(format!("the next free position is {length}")))?
                }
                Value::Object(entries) => entries.entry(segment).or_insert(Value::Null),
                _ => return Err(fault("this holds a single value".into())),
            };
            field = child;
        }
        Ok(value)
    }

    /// An empty list, map or object; otherwise null.
    pub fn blank(&self) -> Value {
        match self.shape {
            Shape::List(_) => Value::Array(Vec::new()),
            Shape::Map(_) | Shape::Object(_) => Value::Object(Map::new()),
            _ => Value::Null,
        }
    }

    /// One spelling for each meaning: fields in order, no repeats in a set, and unset, null and empty all absent.
    /// An empty object stays, since its presence can ask for something; so does a required empty text.
    pub fn tidy(&self, value: &Value) -> Value {
        let present = |field: &Field, value| Some(field.tidy(value)).filter(|value| !value.is_null());
        match (&self.shape, value) {
            (Shape::Object(fields), Value::Object(_)) => {
                fields.iter().filter_map(|field| Some((&field.name, present(field, &value[&field.name])?))).collect()
            }
            (Shape::Map(entry), Value::Object(entries)) => {
                let kept: Map<_, _> =
                    entries.iter().filter_map(|(key, value)| Some((key.clone(), present(entry, value)?))).collect();
                if kept.is_empty() { Value::Null } else { kept.into() }
            }
            (Shape::List(entry), Value::Array(items)) => {
                let mut seen = std::collections::HashSet::new();
                let kept = items.iter().filter_map(|item| present(entry, item));
                let kept: Vec<_> = kept.filter(|item| self.ordered || seen.insert(item.clone())).collect();
                if kept.is_empty() { Value::Null } else { kept.into() }
            }
            (Shape::Number, Value::Number(number)) => match number.as_f64() {
                Some(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => (whole as i64).into(),
                _ => value.clone(),
            },
            (_, Value::String(text)) if text.is_empty() && !self.required => Value::Null,
            _ => value.clone(),
        }
    }

    /// Calls `visit` for `value` and all that it holds, holders first.
    pub fn walk(&self, path: &Path, value: &mut Value, visit: &mut impl FnMut(&Field, &Path, &mut Value)) {
        visit(self, path, value);
        let children: Vec<(String, &mut Value)> = match value {
            Value::Array(items) => items.iter_mut().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
            Value::Object(entries) => entries.iter_mut().map(|(key, item)| (key.clone(), item)).collect(),
            _ => Vec::new(),
        };
        for (segment, item) in children {
            if let Ok(child) = self.child(&segment) {
                child.walk(&path.join(segment), item, visit);
            }
        }
    }

    pub fn masked(&self, value: &Value) -> Value {
        let mut masked = value.clone();
        self.walk(&Path::default(), &mut masked, &mut |field, _, value| {
            if field.secret && field.is_scalar() && !value.is_null() {
                *value = MASK.into();
            }
        });
        masked
    }

    /// `value` less the fields that `unwanted` picks.
    pub fn without(&self, value: &Value, unwanted: impl Fn(&Field) -> bool) -> Value {
        let mut kept = value.clone();
        self.walk(&Path::default(), &mut kept, &mut |field, _, value| {
            if unwanted(field) {
                *value = Value::Null;
            }
        });
        self.tidy(&kept)
    }

    /// What a new resource's form starts with.
    pub fn defaults(&self) -> Value {
        match &self.shape {
            Shape::Object(fields) if self.required => {
                self.tidy(&fields.iter().map(|field| (&field.name, field.defaults())).collect())
            }
            _ => self.default.clone(),
        }
    }
}

fn read_choices(schema: &Value) -> Vec<Choice> {
    if let Some(variants) = schema["oneOf"].as_array() {
        return variants.iter().flat_map(read_choices).collect();
    }
    let values = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const")).filter_map(Value::as_str);
    let help = if schema.get("const").is_some() { one_line(&schema["description"]) } else { String::new() };
    values.map(|value| Choice::new(value, value, &help)).collect()
}

fn one_line(text: &Value) -> String {
    text.as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}
