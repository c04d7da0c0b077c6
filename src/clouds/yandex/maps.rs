//! What the keys and values of Yandex's maps may be.

use regex::Regex;

use crate::clouds::prelude::*;

const LABEL_KEY: Syntax = Syntax {
    pattern: "^[a-z][-_./@0-9a-z]{0,62}$",
    most: 63,
    words: "a lower-case letter, then lower-case letters, digits and -_./@",
};

pub const LABELS: [Syntax; 2] =
    [LABEL_KEY, Syntax { pattern: "^[-_./@0-9a-z]*$", most: 63, words: "lower-case letters, digits and -_./@" }];
/// They may hold placeholders.
pub const TEMPLATE_LABELS: [Syntax; 2] = [LABEL_KEY, any_text(128)];
pub const METADATA: [Syntax; 2] = [
    Syntax { pattern: "^[a-z][-_0-9a-z]*$", most: 63, words: "a lower-case letter, then those, digits, - and _" },
    any_text(262_144),
];
pub const VARIABLES: [Syntax; 2] =
    [Syntax { pattern: "^[a-zA-Z0-9._-]+$", most: 128, words: "letters, digits and ._-" }, any_text(128)];
pub const METRIC_LABELS: [Syntax; 2] = [
    Syntax { pattern: "^[a-zA-Z][0-9a-zA-Z_]*$", most: 32, words: "a letter, then letters, digits and _" },
    Syntax { pattern: METRIC, most: 199, words: METRIC_IN_WORDS },
];
pub const METRIC: &str = r"^[a-zA-Z0-9./@_][ 0-9a-zA-Z./@_,:;()\[\]<>-]{0,198}$";
pub const METRIC_IN_WORDS: &str = "a letter, a digit or ./@_, then those, spaces and ,:;()[]<>-";

pub struct Syntax {
    pattern: &'static str,
    most: usize,
    words: &'static str,
}

const fn any_text(most: usize) -> Syntax {
    Syntax { pattern: "", most, words: "any text" }
}

/// Holds each entry of the map at `path` to the syntax of its keys and of its values. No value is quoted.
pub fn check(rules: &mut Rules, path: &str, map: &BTreeMap<String, String>, [keys, values]: [Syntax; 2]) {
    if map.is_empty() {
        return;
    }
    let parts = [("key", keys, Vec::from_iter(map.keys())), ("value", values, Vec::from_iter(map.values()))];
    for (part, Syntax { pattern, most, words }, texts) in parts {
        let pattern = Regex::new(pattern).expect("the patterns are constant");
        let unfit = map.keys().zip(texts).filter(|(_, text)| text.chars().count() > most || !pattern.is_match(text));
        let message = format!("the {part} must be {words}, up to {most} characters");
        rules.0.extend(unfit.map(|(key, _)| Problem::new(args::Path::dotted(path).join(key), &message)));
    }
}
