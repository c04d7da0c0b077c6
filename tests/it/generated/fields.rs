//! `docs/fields/CLOUD.md`, from each kind's declaration and the description of its Args.

use fleetdeck::clouds::{AnyCloud, AnyKind, kind_named};
use fleetdeck::fleet::Topic;
use fleetdeck::model::args::{Field, Shape};
use fleetdeck::model::text::capitalized;
use serde_json::Value;

use super::in_project;
use super::page::{Page, coded, sentence};

const INTRODUCTION: &str = "\
Args are set in the form, with `-f FILE` or with `--set FIELD=VALUE`. In a path, `N` is a position in a list, from 0.
Defaults apply on create only. A field within an optional object is required only once that object is given.";

type Mark = (&'static str, fn(&Field) -> bool, &'static str);

const MARKS: [Mark; 5] = [
    ("required", |field| field.required, "Needed to create one."),
    ("fixed", |field| field.fixed, "Cannot change after creation."),
    ("secret", |field| field.secret, "Masked on screen, and left out of the history and of exports."),
    ("client-side", |field| field.client_side, "Steers a plan. The cloud does not store it."),
    ("ordered", |field| field.ordered, "A list whose order matters. Any other list is a set."),
];

pub fn page(cloud: &'static AnyCloud) -> String {
    let mut page = Page::new(format!("{}: kinds and fields", cloud.info.title));
    let link = |kind: &AnyKind| format!("[`{}`](#{})", kind.info.name, kind.info.name.replace('.', ""));
    page.add(Vec::from_iter(cloud.kinds.iter().map(link)).join(" · "));
    page.add(INTRODUCTION).table(["Mark", "Meaning"], MARKS.map(|(mark, _, meaning)| [mark.into(), meaning.into()]));
    for kind in &cloud.kinds {
        describe(&mut page, kind);
    }
    page.text()
}

fn describe(page: &mut Page, kind: &'static AnyKind) {
    let (info, args) = (kind.info, kind.fields());
    page.add(format!("## {}", info.name));
    let abilities = [
        (true, "listed"),
        (info.creates, "created"),
        (info.edits, "edited"),
        (info.scales, "scaled and watched"),
        (info.machine, "counted in Fleet"),
        (info.audited, "checked by Attention"),
    ];
    let abilities = Vec::from_iter(abilities.into_iter().filter_map(|(has, ability)| has.then_some(ability)));
    let mut facts =
        vec![capitalized(&abilities.join(", ")), format!("Columns: {}", coded(Topic::Kind(kind).columns(false)))];
    facts.extend(info.import.iter().map(|import| {
        format!(
            "Exports as Pulumi's `{}` of `{}`, and Terraform's `{}`",
            import.class, import.package, import.terraform
        )
    }));
    let (schema, examples) = (format!("assets/schemas/{}.json", info.name), format!("assets/examples/{}", info.name));
    facts.extend((!args.fields().is_empty()).then(|| format!("Schema: [{schema}](../../{schema})")));
    facts.extend(in_project(&examples).exists().then(|| format!("Examples: [{examples}](../../{examples})")));
    page.add(Vec::from_iter(facts.iter().map(|fact| format!("- {fact}"))).join("\n"));
    if !args.fields().is_empty() {
        table(page.add("### Args"), args);
    }
    if !kind.actions.is_empty() {
        let rows = kind.actions.iter().map(|action| [coded([action.name]), action.help.into()]);
        page.add("### Actions").table(["Action", "What it does"], rows);
    }
    for action in kind.actions.iter().filter(|action| !action.options().fields().is_empty()) {
        table(page.add(format!("Options of `{}`:", action.name)), action.options());
    }
}

fn table(page: &mut Page, root: &Field) {
    page.table(["Field", "Type", "Default", "Limits", "Marks", "Help"], rows("", root));
}

fn rows(prefix: &str, holder: &Field) -> Vec<[String; 6]> {
    let with_children = |field: &Field| {
        let path = format!("{prefix}{}", field.name);
        let children = match &field.shape {
            Shape::List(entry) => rows(&format!("{path}.N."), entry),
            Shape::Map(entry) => rows(&format!("{path}.KEY."), entry),
            _ => rows(&format!("{path}."), field),
        };
        let default = match &field.default {
            Value::Null => String::new(),
            Value::String(text) => coded([text]),
            other => coded([other]),
        };
        let marks = Vec::from_iter(MARKS.iter().filter(|(_, has, _)| has(field)).map(|(mark, ..)| *mark));
        [[coded([path]), type_of(field), default, limits(field), marks.join(", "), help(field)]]
            .into_iter()
            .chain(children)
    };
    holder.fields().iter().flat_map(with_children).collect()
}

fn type_of(field: &Field) -> String {
    match &field.shape {
        Shape::Text if field.pick.as_ref().is_some_and(|source| kind_named(source).is_ok()) => {
            format!("name or id of {}", coded(&field.pick))
        }
        Shape::Text if field.long => "long text".into(),
        Shape::Text => "text".into(),
        Shape::Integer => "integer".into(),
        Shape::Number => "number".into(),
        Shape::Flag => "true or false".into(),
        Shape::OneOf(choices) => coded(choices.iter().map(|choice| &choice.value)),
        Shape::List(entry) => format!("list: {}", type_of(entry)),
        Shape::Map(entry) => format!("map: {}", type_of(entry)),
        Shape::Object(_) => "object".into(),
    }
}

fn limits(field: &Field) -> String {
    let (unit, entry) = match &field.shape {
        Shape::Text => ("length ", None),
        Shape::List(entry) | Shape::Map(entry) => ("entries: ", Some(limits(entry))),
        _ => ("", None),
    };
    let range = match field.bounds {
        (Some(least), Some(most)) => Some(format!("{unit}{least} to {most}")),
        (Some(least), None) => Some(format!("{unit}{least} or more")),
        (None, Some(most)) => Some(format!("{unit}up to {most}")),
        (None, None) => None,
    };
    let pattern = field.pattern.as_ref().map(|pattern| format!("matches `{pattern}`"));
    let each = entry.filter(|limits| !limits.is_empty()).map(|limits| format!("each: {limits}"));
    Vec::from_iter([range, pattern, each].into_iter().flatten()).join("; ")
}

fn help(field: &Field) -> String {
    let mut sentences = vec![sentence(&field.help)];
    if let Shape::OneOf(choices) = &field.shape {
        let explained = choices.iter().filter(|choice| !choice.detail.is_empty());
        sentences.extend(explained.map(|choice| format!("`{}`: {}", choice.value, sentence(&choice.detail))));
    }
    sentences.extend(field.stands_for.iter().map(|path| format!("Reads back as `{path}`.")));
    sentences.join(" ").trim().into()
}
