//! Text for people: safe to print, sorted as they would, counted and abbreviated.

use std::borrow::Cow;
use std::cmp::Ordering;

/// Stands for a secret wherever one would be shown.
pub const MASK: &str = "<hidden>";

/// Controls, and the marks that reorder text, could redraw a terminal or disguise a name.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(is_unprintable) { text.replace(is_unprintable, "\u{fffd}").into() } else { text.into() }
}

/// Like [`printable`], for text of several lines.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(|line| printable(&line.replace('\t', "    ")).into_owned()).collect::<Vec<_>>().join("\n")
}

/// `web-2` before `web-10`, whatever the case.
pub fn natural(a: &str, b: &str) -> Ordering {
    if a == b {
        return Ordering::Equal;
    }
    let (mut left, mut right) = (a.as_bytes(), b.as_bytes());
    while let ([x, left_rest @ ..], [y, right_rest @ ..]) = (left, right) {
        let order;
        if x.is_ascii_digit() && y.is_ascii_digit() {
            let (x, y) = (take_number(&mut left), take_number(&mut right));
            order = x.len().cmp(&y.len()).then_with(|| x.cmp(y));
        } else {
            order = x.to_ascii_lowercase().cmp(&y.to_ascii_lowercase());
            (left, right) = (left_rest, right_rest);
        }
        if order.is_ne() {
            return order;
        }
    }
    left.len().cmp(&right.len()).then_with(|| a.cmp(b))
}

/// The leading digits, without their leading zeros.
fn take_number<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (digits, rest) = text.split_at(text.iter().take_while(|c| c.is_ascii_digit()).count());
    *text = rest;
    &digits[digits.iter().take_while(|c| **c == b'0').count()..]
}

/// `; did you mean X?`, or nothing when no candidate is near.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let word = word.to_lowercase();
    let scored = candidates.into_iter().map(|name| (strsim::jaro_winkler(&word, &name.to_lowercase()), name));
    match scored.reduce(|best, next| if next.0 > best.0 { next } else { best }) {
        Some((score, name)) if score > 0.75 => format!("; did you mean {name}?"),
        _ => String::new(),
    }
}

/// `1 node`, `3 nodes`.
pub fn count(number: impl TryInto<i64>, noun: &str) -> String {
    match number.try_into().unwrap_or(i64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// `45s`, `3m`, `5h`, `12d`.
pub fn span(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7_200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3_600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// The seconds in `90`, `90s`, `10m`, `2h` or `30d`.
pub fn parse_span(text: &str) -> Option<i64> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit {
        "" | "s" => 1,
        "m" => 60,
        "h" => 3_600,
        "d" => 86_400,
        _ => return None,
    };
    Some(i64::from(number.parse::<u32>().ok()?) * unit)
}

pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_sort_by_their_numbers_and_ignore_case() {
        let mut names = ["web-10", "Web-3", "web-2", "api", "web", "web-02a"];
        names.sort_by(|a, b| natural(a, b));
        assert_eq!(names, ["api", "web", "web-2", "web-02a", "Web-3", "web-10"]);
    }

    #[test]
    fn escapes_and_reordering_marks_are_not_printed() {
        assert_eq!(printable("a\x1b]52;c;x\x07\u{9b}\u{202e}b"), "a�]52;c;x���b");
    }
}
