//! The filter language of `/`, `--filter` and `managed`. Every term must hold.

use std::cmp::Ordering;
use std::net::IpAddr;

use compact_str::ToCompactString;
use ipnet::IpNet;
use regex::{Regex, RegexBuilder};

use super::Topic;
use crate::clouds::Rows;
use crate::model::text::{natural, parse_span, suggestion};
use crate::model::{Cell, Fault, Result, Row};

const LONGEST: usize = 64 << 10;
/// Shorter words such as `db` occur in many ids by chance.
const SHORTEST_ID_PREFIX: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Query(Vec<Term>);

#[derive(Clone, Debug)]
struct Term {
    negated: bool,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    Word(String),
    /// Digits and dots, or a text with a colon: perhaps part of an address.
    Fragment(String),
    Field(String, Comparison),
}

#[derive(Clone, Debug)]
enum Comparison {
    AnyOf(Vec<Operand>),
    Matches(Regex),
    Ordered { wanted: Ordering, or_equal: bool, operand: Operand },
}

/// A value as typed, and as each type of cell would read it.
#[derive(Clone, Debug)]
struct Operand {
    text: String,
    number: Option<f64>,
    seconds: Option<f64>,
    network: Option<IpNet>,
}

impl Query {
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > LONGEST {
            return Err(Fault::invalid(format!("a filter has at most {LONGEST} bytes")));
        }
        split(text, char::is_whitespace)?.into_iter().map(term).collect::<Result<_>>().map(Self)
    }

    /// The text of a term that holds when `key` is one of `values`.
    pub fn any_of(key: &str, values: &[String]) -> String {
        let plain = |value: &str| value.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
        let quoted =
            |value: &String| if plain(value) { value.clone() } else { format!("\"{}\"", value.replace('"', "\"\"")) };
        format!("{key}={}", values.iter().map(quoted).collect::<Vec<_>>().join(","))
    }

    /// A misspelt field would match nothing, or with `!=` everything.
    pub fn check(&self, topic: Topic, rows: &[std::sync::Arc<Row>]) -> Result<()> {
        let keys = topic.keys();
        for term in &self.0 {
            let Test::Field(key, _) = &term.test else { continue };
            let known = keys.contains(&key.as_str()) || key == "tag" || key.starts_with("label.");
            if !known && !rows.is_empty() && !rows.iter().any(|row| any_value(row, key, |_| true)) {
                return Err(Fault::invalid(format!("no column or label {key:?}{}", suggestion(key, keys))));
            }
        }
        Ok(())
    }

    pub fn matches(&self, row: &Row) -> bool {
        self.0.iter().all(|term| term.test.holds(row) != term.negated)
    }

    pub fn apply(&self, rows: &Rows) -> Rows {
        if self.0.is_empty() { rows.clone() } else { rows.iter().filter(|row| self.matches(row)).cloned().collect() }
    }
}

/// Splits outside double quotes, and keeps them.
fn split(text: &str, separates: impl Fn(char) -> bool) -> Result<Vec<&str>> {
    let mut quoted = false;
    let parts = text.split(|c| {
        quoted ^= c == '"';
        !quoted && separates(c)
    });
    let parts = parts.filter(|part| !part.is_empty()).collect();
    if quoted { Err(Fault::invalid("a quote is not closed")) } else { Ok(parts) }
}

/// Within quotes, two of them stand for one.
fn unquote(text: &str) -> String {
    let inner = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    inner.map_or_else(|| text.into(), |inner| inner.replace("\"\"", "\""))
}

fn term(text: &str) -> Result<Term> {
    let (negated, text) = text.strip_prefix('!').map_or((false, text), |rest| (true, rest));
    if let Some(pattern) = text.strip_prefix('/') {
        let pattern = pattern.strip_suffix('/').ok_or_else(|| Fault::invalid("close the regular expression with /"))?;
        return Ok(Term { negated, test: Test::Field("name".into(), Comparison::Matches(regex(pattern)?)) });
    }
    let Some(at) = text.find(['=', '~', '<', '>', '"']).filter(|at| !text[*at..].starts_with('"')) else {
        return Ok(Term { negated, test: word(&unquote(text))? });
    };
    let (key, rest) = text.split_at(at);
    let (negated, key) = key.strip_suffix('!').map_or((negated, key), |key| (!negated, key));
    let operator = ["<=", ">=", "==", "=~"].into_iter().find(|long| rest.starts_with(long)).unwrap_or(&rest[..1]);
    let value = &rest[operator.len()..];
    if value.is_empty() || (key.is_empty() && operator != "~") {
        return Err(Fault::invalid(format!("{operator} needs a column before it and a value after it")));
    }
    let comparison = match operator {
        "~" | "=~" => Comparison::Matches(regex(&unquote(value))?),
        "=" | "==" if value.contains('*') && !value.contains('"') => {
            let globs = value.split(',').map(|glob| regex::escape(glob).replace(r"\*", ".*"));
            Comparison::Matches(regex(&format!("^(?:{})$", globs.collect::<Vec<_>>().join("|")))?)
        }
        "=" | "==" => Comparison::AnyOf(split(value, |c| c == ',')?.into_iter().map(Operand::new).collect()),
        _ => Comparison::Ordered {
            wanted: if operator.starts_with('<') { Ordering::Less } else { Ordering::Greater },
            or_equal: operator.ends_with('='),
            operand: Operand::new(value),
        },
    };
    let key = match key.to_lowercase() {
        key if key.is_empty() => "name".into(),
        key if matches!(key.as_str(), "tags" | "label" | "labels") => "tag".into(),
        key => key.strip_prefix("labels.").map_or(key.clone(), |label| format!("label.{label}")),
    };
    Ok(Term { negated, test: Test::Field(key, comparison) })
}

fn word(text: &str) -> Result<Test> {
    let operand = Operand::new(text);
    Ok(match text.to_lowercase() {
        word if word.is_empty() => return Err(Fault::invalid("a word is missing")),
        _ if operand.network.is_some() => Test::Field("address".into(), Comparison::AnyOf(vec![operand])),
        word if word.contains(':') || (word.contains('.') && word.bytes().all(|c| c == b'.' || c.is_ascii_digit())) => {
            Test::Fragment(word)
        }
        word => Test::Word(word),
    })
}

fn regex(pattern: &str) -> Result<Regex> {
    RegexBuilder::new(pattern).case_insensitive(true).size_limit(1 << 20).build().map_err(|error| {
        let text = error.to_string();
        Fault::invalid(format!(
            "regular expression: {}",
            text.lines().last().unwrap_or("").trim_start_matches("error: ")
        ))
    })
}

impl Operand {
    fn new(typed: &str) -> Self {
        let text = unquote(typed);
        let lower = text.to_lowercase();
        let amount = lower.trim_start_matches(['$', '€']);
        let (digits, unit) = amount.split_at(amount.find(char::is_alphabetic).unwrap_or(amount.len()));
        let scale = [("", 1.0), ("gb", 1.0), ("g", 1.0), ("tb", 1e3), ("t", 1e3), ("mb", 1e-3)];
        let scale = scale.into_iter().find(|(name, _)| *name == unit).map(|(_, factor)| factor);
        Self {
            number: digits.trim().parse::<f64>().ok().zip(scale).map(|(number, factor)| number * factor),
            seconds: parse_span(&lower).map(|seconds| seconds as f64),
            network: text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from)),
            text,
        }
    }

    fn equals(&self, cell: &Cell) -> bool {
        match cell {
            Cell::Text(text) if text.is_ascii() => text.eq_ignore_ascii_case(&self.text),
            Cell::Text(text) => text.to_lowercase() == self.text.to_lowercase(),
            Cell::Address(address) => self.network.is_some_and(|network| network.contains(address)),
            _ => self.order(cell) == Some(Ordering::Equal),
        }
    }

    /// How the cell stands to this.
    fn order(&self, cell: &Cell) -> Option<Ordering> {
        match cell {
            Cell::Text(text) => Some(natural(text, &self.text)),
            Cell::Address(address) => Some(address.cmp(&self.network?.addr())),
            Cell::Age(_) => cell.magnitude()?.partial_cmp(&self.seconds?),
            _ => cell.magnitude()?.partial_cmp(&self.number?),
        }
    }
}

impl Test {
    fn holds(&self, row: &Row) -> bool {
        match self {
            Self::Word(word) => {
                row.words.contains(word.as_str())
                    || (word.len() >= SHORTEST_ID_PREFIX && row.id.starts_with(word.as_str()))
            }
            Self::Fragment(part) => {
                row.words.contains(part.as_str())
                    || row.addresses.iter().any(|address| address.to_compact_string().contains(part.as_str()))
            }
            Self::Field(key, comparison) => any_value(row, key, |cell| match comparison {
                Comparison::AnyOf(operands) => operands.iter().any(|operand| operand.equals(cell)),
                Comparison::Matches(regex) => regex.is_match(&cell.to_compact_string()),
                Comparison::Ordered { wanted, or_equal, operand } => {
                    operand.order(cell).is_some_and(|order| order == *wanted || (*or_equal && order.is_eq()))
                }
            }),
        }
    }
}

/// A row has any number of addresses and tags. A key that names none of its cells is taken for a label's.
fn any_value(row: &Row, key: &str, test: impl Fn(&Cell) -> bool) -> bool {
    let label = |name: &str| {
        // Scaleway has only tags, which people write as `env=prod`.
        let pairs = row.labels.iter().map(|(key, value)| key.split_once('=').unwrap_or((key, value)));
        pairs.filter(|(key, _)| key.eq_ignore_ascii_case(name)).any(|(_, value)| test(&Cell::Text(value.into())))
    };
    match (key, key.strip_prefix("label.")) {
        (_, Some(name)) => label(name),
        ("address", _) => row.addresses.iter().any(|address| test(&Cell::Address(*address))),
        ("tag", _) => {
            row.labels.iter().map(|(key, _)| key.clone()).chain(row.label_texts()).any(|tag| test(&Cell::Text(tag)))
        }
        _ => match row.cell(key) {
            Cell::Empty => label(key),
            cell => test(&cell),
        },
    }
}
