//! The way back to code: a live resource as Args, Pulumi or Terraform, and an edit as Args or a command.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Proposal, Verb};
use crate::clouds::AnyKind;
use crate::model::args::{Change, Op, Path};
use crate::model::text::{is_unprintable, printable};
use crate::model::{Cause, Fault, Import, Result, Snapshot};
use crate::settings::files;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// YAML that `create -f` and `update -f` take
    Args,
    /// A TypeScript program, with its `pulumi import` line
    Pulumi,
    /// An `import` block, from which Terraform generates the rest
    Terraform,
}

/// Secret fields are left out unless `reveal`. A mask is never exported.
pub fn resource(kind: &AnyKind, snapshot: &Snapshot, format: Format, reveal: bool) -> Result<String> {
    let args = kind.fields().without(&snapshot.args, |field| field.secret && !reveal);
    let unable = |how: &str| Fault::invalid(format!("{} has no {how} to export", kind.info.name));
    let name = identifier(&snapshot.row.name);
    let mut secrets = Vec::new();
    kind.fields().walk(&Path::default(), &mut snapshot.args.clone(), &mut |field, path, value| {
        if field.secret && !reveal {
            secrets.push(path.to_string());
            value.take();
        }
    });
    match (format, &kind.info.import) {
        (Format::Args, _) if kind.fields().fields().is_empty() => Err(unable("Args")),
        (Format::Args, _) => Ok(yaml(&args)),
        (_, None) => Err(unable("Pulumi or Terraform form")),
        (Format::Pulumi, Some(Import { package, class, token, .. })) => {
            let (module, id) = (kind.info.cloud(), quoted(&printable(&snapshot.import_id)));
            // Pulumi would erase what the program does not give.
            let options = match secrets.is_empty() {
                true => String::new(),
                false => format!(
                    ", {{\n    // Secret, so not exported. Give them above, then drop this.\n    ignoreChanges: {},\n}}",
                    json!(secrets)
                ),
            };
            Ok(format!(
                "// pulumi import {token} {name} {id}\nimport * as {module} from \"{package}\";\n\n\
                 export const resource = new {module}.{class}(\"{name}\", {}{options});\n",
                typescript(&without_idle_switches(kind, args), 0)
            ))
        }
        (Format::Terraform, Some(Import { terraform, .. })) => {
            let id = json!(printable(&snapshot.import_id)).to_string().replace("${", "$${").replace("%{", "%%{");
            Ok(format!(
                "# terraform plan -generate-config-out=generated.tf\nimport {{\n  to = {terraform}.{name}\n  id = {id}\n}}\n"
            ))
        }
    }
}

/// A client-side field at its default says nothing, and older Pulumi packages lack some. Those within an object stay,
/// as Pulumi's default can differ there: it would delete a root volume that we would keep.
fn without_idle_switches(kind: &AnyKind, mut args: Value) -> Value {
    for field in kind.fields().fields().iter().filter(|field| field.client_side) {
        if args[&field.name] == field.default {
            args[&field.name] = Value::Null;
        }
    }
    kind.fields().tidy(&args)
}

/// The YAML writer leaves the marks that reorder text as they are. JSON, which is YAML too, can escape them anywhere.
pub fn yaml(value: &impl serde::Serialize) -> String {
    let plain = serde_saphyr::to_string(value).ok();
    let plain = plain.filter(|text| !text.contains(|c| is_unprintable(c) && !matches!(c, '\n' | '\t')));
    plain.unwrap_or_else(|| escaped(serde_json::to_string_pretty(value).unwrap_or_default()) + "\n")
}

/// serde_json escapes only the controls below space; a terminal obeys more.
pub fn escaped(json: String) -> String {
    let odd = |c: char| c > '~' && is_unprintable(c);
    if !json.contains(odd) {
        return json;
    }
    json.chars().map(|c| if odd(c) { format!("\\u{:04x}", c as u32) } else { c.into() }).collect()
}

fn identifier(name: &str) -> String {
    let safe: String = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect();
    if safe.starts_with(|c: char| c.is_ascii_alphabetic()) { safe } else { format!("_{safe}") }
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into()
}

fn typescript(value: &Value, depth: usize) -> String {
    let block = |open, lines: Vec<String>, close| {
        let (outer, inner) = ("    ".repeat(depth), "    ".repeat(depth + 1));
        format!("{open}\n{}{outer}{close}", lines.iter().map(|line| format!("{inner}{line},\n")).collect::<String>())
    };
    let key = |key: &str| match key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_ascii_alphanumeric()) {
        true => key.to_owned(),
        // In brackets, so that `__proto__` too is just a key.
        false => format!("[{}]", escaped(json!(key).to_string())),
    };
    match value {
        Value::Array(items) => block('[', items.iter().map(|item| typescript(item, depth + 1)).collect(), ']'),
        Value::Object(entries) if !entries.is_empty() => {
            let lines = entries.iter().map(|(name, item)| format!("{}: {}", key(name), typescript(item, depth + 1)));
            block('{', lines.collect(), '}')
        }
        other => escaped(other.to_string()),
    }
}

impl Proposal {
    /// The top-level Args that change, whole and less their secrets, to paste into a program.
    pub fn changed_args(&self) -> String {
        let public = self.fields.without(&self.wanted, |field| field.secret);
        let changed = self.diff.iter().filter_map(|change| change.path.0.first());
        typescript(&changed.map(|name| (name, public[name].clone())).collect(), 0)
    }

    /// The same change from a shell, less its secrets.
    pub fn command(&self) -> String {
        let intent = &self.intent;
        let mut words: Vec<String> = match &intent.verb {
            Verb::Create => vec!["create".into(), intent.kind.clone()],
            Verb::Update(target) => vec!["update".into(), intent.kind.clone(), target.id.clone()],
            Verb::Act { action, target } if intent.verb.is_delete() => {
                vec![action.clone(), intent.kind.clone(), target.id.clone()]
            }
            Verb::Act { action, target } => vec!["run".into(), action.clone(), intent.kind.clone(), target.id.clone()],
        };
        words.push(format!("--account={}", intent.account));
        for Change { path, op } in intent.changes.iter().filter(|change| change.masked(self.fields) == **change) {
            let assignment = match op {
                Op::Put(new) | Op::Swap { new, .. } => {
                    format!("{path}={}", new.as_str().map_or(new.to_string(), Into::into))
                }
                Op::Add(entry) => format!("{path}+=[{entry}]"),
                Op::Remove(entry) => format!("{path}-=[{entry}]"),
            };
            words.extend(["--set".into(), assignment]);
        }
        words.iter().fold("fleetdeck".into(), |line, word| line + " " + &quoted(word))
    }
}

/// Writes a fetched secret to a new private file in the current directory. No file is overwritten.
pub fn save(file_name: &str, text: &str) -> Result<PathBuf> {
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, "txt"));
    let numbered = |number| if number == 1 { String::new() } else { format!("-{number}") };
    let mut names = (1..).map(|number| PathBuf::from(format!("{}{}.{extension}", identifier(stem), numbered(number))));
    let path = names.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
    files::write_private(&path, text.as_bytes())
        .map_err(|error| Fault::new(Cause::Refused, error).within(path.display()))?;
    Ok(path)
}
