//! What a table is of: one kind, or rows gathered from many.

use std::sync::Arc;

use super::Silences;
use crate::clouds::{self, AnyKind, Rows};
use crate::model::{Cell, Fault, KindInfo, Result, Row};

#[derive(Clone, Copy)]
pub enum Topic {
    Kind(&'static AnyKind),
    /// Every machine.
    Fleet,
    /// Every resource with a finding.
    Attention,
    Jobs,
}

/// The kind of the rows that stand for jobs.
pub static JOB: KindInfo = KindInfo {
    name: "jobs",
    noun: "job",
    columns: &["account", "progress", "age", "result", "changes"],
    ..KindInfo::PLAIN
};

impl Topic {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Fleet, Self::Attention, Self::Jobs].into_iter().chain(clouds::kinds().map(Self::Kind))
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::all().find(|topic| topic.name().eq_ignore_ascii_case(name));
        found.map_or_else(|| clouds::kind_named(name).map(Self::Kind), Ok)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Kind(kind) => kind.info.name,
            Self::Fleet => "fleet",
            Self::Attention => "attention",
            Self::Jobs => JOB.name,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Kind(kind) => kind.info.noun,
            Self::Fleet => "machine",
            Self::Attention => "finding",
            Self::Jobs => JOB.noun,
        }
    }

    /// The lists that feed it.
    pub fn kinds(self) -> impl Iterator<Item = &'static AnyKind> {
        clouds::kinds().filter(move |kind| self.includes(kind))
    }

    pub fn includes(self, kind: &AnyKind) -> bool {
        match self {
            Self::Kind(own) => std::ptr::eq(own, kind),
            Self::Fleet => kind.info.machine,
            Self::Attention => kind.info.audited,
            Self::Jobs => false,
        }
    }

    /// The most useful first.
    pub fn columns(self, several_accounts: bool) -> Vec<&'static str> {
        let rest: &[&str] = match self {
            Self::Kind(kind) => kind.info.columns,
            Self::Fleet => &["account", "address", "type", "cost", "cloud", "zone", "labels", "age"],
            Self::Attention => return vec!["name", "what", "account", "reason", "fix", "cost", "status"],
            Self::Jobs => JOB.columns,
        };
        let account = (several_accounts && !rest.contains(&"account")).then_some("account");
        ["name", "status"].into_iter().chain(account).chain(rest.iter().copied()).collect()
    }

    /// Every key that its rows may have a cell for.
    pub fn keys(self) -> Vec<&'static str> {
        let of_kinds = self.kinds().flat_map(|kind| kind.info.columns.iter().copied());
        let all: indexmap::IndexSet<_> = self.columns(true).into_iter().chain(Row::KEYS).chain(of_kinds).collect();
        all.into_iter().collect()
    }

    pub fn check_column(self, key: &str) -> Result<&'static str> {
        let keys = self.keys();
        keys.iter()
            .find(|known| known.eq_ignore_ascii_case(key))
            .copied()
            .ok_or_else(|| Fault::invalid(format!("{} has no column {key:?}; it has {}", self.name(), keys.join(", "))))
    }

    /// Its rows, by name, out of lists that are each in that order.
    pub fn gather<'a>(self, lists: impl Iterator<Item = &'a Rows>, silences: &Silences) -> Rows {
        let lists: Vec<_> = lists.filter(|rows| !rows.is_empty()).collect();
        let all = lists.iter().flat_map(|rows| rows.iter());
        let mut rows: Vec<_> = match (self, lists.as_slice()) {
            (Self::Attention, _) => all.filter_map(|row| finding_row(row, silences)).collect(),
            (_, [only]) => return Rows::clone(only),
            _ => all.cloned().collect(),
        };
        rows.sort_by(|a, b| a.by_name(b));
        rows.into()
    }
}

fn finding_row(row: &Row, silences: &Silences) -> Option<Arc<Row>> {
    let findings: Vec<_> = row.findings.iter().filter(|finding| !silences.covers(row, finding)).cloned().collect();
    if findings.is_empty() {
        return None;
    }
    let reason = findings.iter().map(|finding| finding.reason.as_str()).collect::<Vec<_>>().join("; ");
    let fix = findings.iter().find_map(|finding| finding.fix.as_deref());
    let mut resource = row.resource.clone().cell("what", row.origin.kind.noun).cell("reason", reason).cell("fix", fix);
    resource.findings = findings;
    Some(Arc::new(Row::new(row.origin.clone(), resource)))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sort {
    pub key: &'static str,
    pub descending: bool,
}

impl Sort {
    pub const BY_NAME: Self = Self { key: "name", descending: false };

    /// `cost`, or `-cost` for descending.
    pub fn parse(text: &str, topic: Topic) -> Result<Self> {
        let key = text.strip_prefix('-');
        Ok(Self { key: topic.check_column(key.unwrap_or(text))?, descending: key.is_some() })
    }

    /// `rows` are by name, which so breaks ties. Empty cells go last either way.
    pub fn apply(self, rows: &Rows) -> Rows {
        if self == Self::BY_NAME {
            return rows.clone();
        }
        let cells: Vec<Cell> = rows.iter().map(|row| row.cell(self.key)).collect();
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by(|a, b| match (&cells[*a], &cells[*b]) {
            (a, b) if a == b => std::cmp::Ordering::Equal,
            (a, b) if self.descending || *a == Cell::Empty || *b == Cell::Empty => b.compare(a),
            (a, b) => a.compare(b),
        });
        order.into_iter().map(|index| rows[index].clone()).collect()
    }
}
