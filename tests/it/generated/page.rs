//! Markdown, block by block.

use std::fmt::Display;

pub struct Page(Vec<String>);

impl Page {
    pub fn new(title: impl Display) -> Self {
        Self(vec![format!("<!-- Generated. Do not edit; run: {} -->", super::REWRITE), format!("# {title}")])
    }

    pub fn add(&mut self, block: impl Display) -> &mut Self {
        self.0.push(block.to_string());
        self
    }

    /// One with no rows is left out, and so is a column with no text.
    pub fn table<const N: usize>(&mut self, head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> &mut Self {
        let rows = Vec::from_iter(rows);
        let shown = Vec::from_iter((0..N).filter(|at| rows.iter().any(|row| !row[*at].is_empty())));
        let line = |cells: &[String; N]| {
            shown.iter().fold("|".to_owned(), |line, at| format!("{line} {} |", cells[*at].replace('|', "\\|")))
        };
        let top = [head.map(String::from), head.map(|_| "---".into())];
        if rows.is_empty() { self } else { self.add(Vec::from_iter(top.iter().chain(&rows).map(line)).join("\n")) }
    }

    pub fn text(&self) -> String {
        self.0.join("\n\n") + "\n"
    }
}

/// `` `a`, `b` ``.
pub fn coded(words: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(words.into_iter().map(|word| format!("`{word}`"))).join(", ")
}

/// A help text, ended as a sentence so that another can follow.
pub fn sentence(text: impl Display) -> String {
    match text.to_string() {
        text if text.is_empty() || text.ends_with(['.', ']']) => text,
        text => text + ".",
    }
}
