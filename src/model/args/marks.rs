//! What an Args field can say about itself, as `#[schemars(transform = fixed)]`.

use schemars::Schema;

/// It cannot change after creation.
pub fn fixed(schema: &mut Schema) {
    schema.insert("x-fixed".into(), true.into());
}

/// Masked on screen, and kept out of the history and of exports.
pub fn secret(schema: &mut Schema) {
    schema.insert("x-secret".into(), true.into());
}

/// The cloud does not store it: it steers a plan, and is never a change by itself.
pub fn client_side(schema: &mut Schema) {
    schema.insert("x-client-side".into(), true.into());
}

/// Text of several lines.
pub fn long(schema: &mut Schema) {
    schema.insert("x-long".into(), true.into());
}

/// A list whose order matters. Any other list is a set.
pub fn ordered(schema: &mut Schema) {
    schema.insert("x-ordered".into(), true.into());
}

/// Optional, yet shown with the required fields rather than folded away.
pub fn common(schema: &mut Schema) {
    schema.insert("x-common".into(), true.into());
}

/// Another way to write the field at a dotted `path`, where it reads back. Clearing it clears that one.
pub fn stands_for(path: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| drop(schema.insert("x-stands-for".into(), path.into()))
}

/// What its pattern asks for, in words that follow "must be".
pub fn spelled(words: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| drop(schema.insert("x-spelled".into(), words.into()))
}

/// Its values come from `source`: the name of a kind, or a word that the kind's `choices` knows.
pub fn pick(source: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| drop(schema.insert("x-pick".into(), source.into()))
}
