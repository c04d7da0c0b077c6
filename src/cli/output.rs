//! Printing. What comes from a cloud stays text, in a terminal and in a spreadsheet.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};
use unicode_width::UnicodeWidthStr;

use super::Status;
use super::arguments::Output;
use crate::fleet::{Review, export};
use crate::model::text::{printable, printable_lines};
use crate::model::{Cause, Cell, Fault, Result, Row};

const GAP: usize = 2;

/// A reader that has gone, as `head` does, is no failure.
pub fn print(text: impl AsRef<[u8]>) -> Result<Status> {
    match io::stdout().write_all(text.as_ref()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Fault::new(Cause::Refused, format!("cannot write the output: {error}")))
        }
        _ => Ok(Status::Done),
    }
}

/// To standard error, which may be gone while a job goes on.
pub fn tell(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable_lines(&text.to_string()));
}

pub fn complain(text: impl Display) {
    tell(format_args!("fleetdeck: {text}"));
}

pub fn document(value: &impl Serialize, output: Output) -> String {
    match output {
        Output::Json => export::escaped(serde_json::to_string_pretty(value).unwrap_or_default()) + "\n",
        _ => export::yaml(value),
    }
}

pub fn rows(rows: &[Arc<Row>], columns: &[&str], output: Output) -> String {
    let header = columns.iter().map(|key| key.to_string()).collect();
    let lines =
        |text: fn(Cell) -> String| rows.iter().map(move |row| columns.iter().map(|key| text(row.cell(key))).collect());
    match output {
        Output::Json | Output::Yaml => document(&Vec::from_iter(rows.iter().map(|row| Item(row))), output),
        Output::Csv => csv([header].into_iter().chain(lines(exact))),
        Output::Table => {
            let header = columns.iter().map(|key| key.to_uppercase()).collect();
            table([header].into_iter().chain(lines(|cell| cell.to_string())).collect())
        }
    }
}

/// How many of the columns a terminal has room for. A pipe gets them all.
pub fn columns_that_fit(rows: &[Arc<Row>], columns: &[&str]) -> usize {
    let size = io::stdout().is_terminal().then(crossterm::terminal::size);
    let Some(Ok((room @ 1.., _))) = size else { return columns.len() };
    let widths =
        columns.iter().map(|key| rows.iter().map(|row| row.cell(key).to_string().width()).fold(key.len(), usize::max));
    let ends = widths.scan(0, |end, width| {
        *end += width + GAP;
        Some(*end - GAP)
    });
    ends.take_while(|end| *end <= room.into()).count().max(2)
}

/// For programs: a time rather than an age.
fn exact(cell: Cell) -> String {
    match cell {
        Cell::Age(since) => since.to_string(),
        Cell::Size(gigabytes) => gigabytes.to_string(),
        Cell::Money(money) => format!("{:.2} {}", money.amount, money.currency),
        other => other.to_string(),
    }
}

pub fn csv(lines: impl Iterator<Item = Vec<String>>) -> String {
    let inert = |text: &String| match printable(text) {
        text if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}"),
        text => text.into_owned(),
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    lines.for_each(|line| drop(writer.write_record(line.iter().map(inert))));
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

pub fn table(lines: Vec<Vec<String>>) -> String {
    let mut widths = vec![0; lines.first().map_or(0, Vec::len)];
    for line in &lines {
        widths.iter_mut().zip(line).for_each(|(width, text)| *width = printable(text).width().max(*width));
    }
    let mut out = String::new();
    for line in &lines {
        for (text, width) in line.iter().map(|text| printable(text)).zip(&widths) {
            out += &text;
            out.extend(std::iter::repeat_n(' ', width + GAP - text.width()));
        }
        out.truncate(out.trim_end_matches(' ').len());
        out.push('\n');
    }
    out
}

pub fn review(Review(lines): &Review) -> String {
    let width = lines.iter().map(|(_, label, _)| label.width()).max().unwrap_or(0);
    let line = |(_, label, text): &(_, String, String)| match label.as_str() {
        "" => format!("  {}", printable(text)).trim_end().to_owned() + "\n",
        label => format!("  {:width$}  {}\n", printable(label), printable(text)),
    };
    lines.iter().map(line).collect()
}

/// A row as JSON and YAML give it.
pub struct Item<'a>(pub &'a Row);

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(row) = self;
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("account", &row.origin.account)?;
        map.serialize_entry("kind", row.origin.kind.name)?;
        map.serialize_entry("id", &row.id)?;
        map.serialize_entry("name", &row.name)?;
        map.serialize_entry("status", &row.status)?;
        map.serialize_entry("health", &row.health)?;
        map.serialize_entry("addresses", &row.addresses)?;
        map.serialize_entry("labels", &indexmap::IndexMap::<_, _>::from_iter(row.labels.iter().map(|(k, v)| (k, v))))?;
        map.serialize_entry("cost", &row.cost)?;
        map.serialize_entry("findings", &row.findings)?;
        for (key, cell) in row.cells.iter().filter(|(key, _)| !Row::KEYS.contains(&key.as_str())) {
            map.serialize_entry(if key == "age" { "created" } else { key.as_str() }, &cell.to_json())?;
        }
        map.end()
    }
}
