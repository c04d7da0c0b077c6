//! Typed values of a table, which sort and compare by what they mean.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Cell {
    #[default]
    Empty,
    Text(CompactString),
    Number(i64),
    /// In gigabytes, as its cloud counts them.
    Size(f64),
    /// Shown as the time since.
    Age(Timestamp),
    Address(IpAddr),
    /// A month's worth.
    Money(Money),
    Progress {
        ready: u32,
        wanted: u32,
    },
}

impl Cell {
    /// The value on its own scale. Ages are seconds.
    pub fn magnitude(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number as f64),
            Self::Size(gigabytes) => Some(*gigabytes),
            Self::Age(since) => Some((Timestamp::now().as_second() - since.as_second()) as f64),
            Self::Money(money) => Some(money.amount),
            Self::Progress { ready, .. } => Some(f64::from(*ready)),
            Self::Empty | Self::Text(_) | Self::Address(_) => None,
        }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => text::natural(a, b),
            (Self::Address(a), Self::Address(b)) => a.cmp(b),
            (Self::Age(a), Self::Age(b)) => b.cmp(a),
            _ => self
                .rank()
                .cmp(&other.rank())
                .then_with(|| self.magnitude().unwrap_or_default().total_cmp(&other.magnitude().unwrap_or_default())),
        }
    }

    /// For where no header says what a number counts: `3 members`.
    pub fn labelled(self, key: &str) -> Self {
        match self {
            Self::Number(1) => format!("1 {}", key.strip_suffix('s').unwrap_or(key)).into(),
            Self::Number(number) => format!("{number} {key}").into(),
            other => other,
        }
    }

    /// Keeps the order total in a column of mixed types.
    fn rank(&self) -> u8 {
        match self {
            Self::Empty => 0,
            Self::Text(_) => 1,
            Self::Address(_) => 2,
            Self::Age(_) => 3,
            _ => 4,
        }
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Empty => Value::Null,
            Self::Text(text) => json!(text),
            Self::Number(number) => json!(number),
            Self::Size(gigabytes) => json!(gigabytes),
            Self::Age(since) => json!(since),
            Self::Address(address) => json!(address),
            Self::Money(money) => json!(money),
            Self::Progress { ready, wanted } => json!({"ready": ready, "wanted": wanted}),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Text(text) => f.write_str(text),
            Self::Number(number) => write!(f, "{number}"),
            Self::Size(gigabytes) => write!(f, "{} GB", (gigabytes * 10.0).round() / 10.0),
            Self::Age(_) => f.write_str(&text::span(self.magnitude().unwrap_or_default() as i64)),
            Self::Address(address) => write!(f, "{address}"),
            Self::Money(money) => write!(f, "{money}/mo"),
            Self::Progress { ready, wanted } => write!(f, "{ready}/{wanted}"),
        }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        if text.is_empty() { Self::Empty } else { Self::Text(text.into()) }
    }
}

impl From<&String> for Cell {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<usize> for Cell {
    fn from(number: usize) -> Self {
        Self::Number(number as i64)
    }
}

impl From<Timestamp> for Cell {
    fn from(since: Timestamp) -> Self {
        Self::Age(since)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

/// An amount for a month.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Money {
    pub amount: f64,
    /// An ISO code.
    pub currency: CompactString,
}

impl Money {
    pub fn new(amount: f64, currency: &str) -> Self {
        Self { amount: (amount * 100.0).round() / 100.0, currency: currency.into() }
    }

    pub fn times(&self, factor: impl Into<f64>) -> Self {
        Self::new(self.amount * factor.into(), &self.currency)
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (sign, amount) = (if self.amount < 0.0 { "-" } else { "" }, self.amount.abs());
        match self.currency.as_str() {
            "EUR" => write!(f, "{sign}€{amount:.2}"),
            "USD" => write!(f, "{sign}${amount:.2}"),
            currency => write!(f, "{sign}{amount:.2} {currency}"),
        }
    }
}

/// A sum for each currency.
#[derive(Clone, Debug, Default)]
pub struct Totals(BTreeMap<CompactString, f64>);

impl Totals {
    pub fn add(&mut self, money: &Money) {
        *self.0.entry(money.currency.clone()).or_default() += money.amount;
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sums: Vec<_> = self.0.iter().map(|(currency, amount)| Money::new(*amount, currency).to_string()).collect();
        write!(f, "{}/mo", sums.join(" + "))
    }
}

/// The monthly cost before and after a change. `None` is unknown, which is not zero.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cost {
    pub before: Option<Money>,
    pub after: Option<Money>,
    /// What the figures leave out, such as `compute only`.
    pub note: String,
}

impl Cost {
    pub fn change(before: Option<Money>, after: Option<Money>, note: impl ToString) -> Self {
        Self { before, after, note: note.to_string() }
    }

    pub fn added(after: Option<Money>, note: impl ToString) -> Self {
        Self::change(after.as_ref().map(|money| money.times(0)), after, note)
    }

    pub fn saved(before: Option<Money>, note: impl ToString) -> Self {
        Self::change(before.clone(), before.map(|money| money.times(0)), note)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) if before.amount == 0.0 => write!(f, "{after} a month")?,
            (Some(before), Some(after)) if before == after => write!(f, "{after} a month, unchanged")?,
            (Some(before), Some(after)) => {
                let change = Money::new(after.amount - before.amount, &after.currency);
                write!(f, "{before} → {after} a month ({}{change})", if change.amount > 0.0 { "+" } else { "" })?;
            }
            (Some(before), None) => write!(f, "{before} a month → unknown")?,
            (None, Some(after)) => write!(f, "unknown → {after} a month")?,
            (None, None) => return f.write_str("unknown"),
        }
        if self.note.is_empty() { Ok(()) } else { write!(f, ", {}", self.note) }
    }
}
