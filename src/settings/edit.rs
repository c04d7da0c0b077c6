//! Adding an account to `config.toml` and taking it out again, with the file's comments left as they are.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, RawString, Table};

use super::files;
use crate::model::{Cause, Fault, Result};

pub struct ConfigFile {
    path: PathBuf,
    document: DocumentMut,
    line_end: &'static str,
}

impl ConfigFile {
    /// A file that does not exist is empty.
    pub fn open(path: &Path) -> Result<Self> {
        let text = if path.exists() { files::read_text(path)? } else { String::new() };
        let document = text.replace("\r\n", "\n").parse();
        Ok(Self {
            // A link into someone's dotfiles stays a link.
            path: path.canonicalize().unwrap_or_else(|_| path.into()),
            document: document.map_err(|_| Fault::invalid("not valid TOML").within(path.display()))?,
            line_end: if text.contains("\r\n") { "\r\n" } else { "\n" },
        })
    }

    pub fn add_account(&mut self, name: &str, keys: &Map<String, Value>) {
        let mut account = Table::from_iter(keys.iter().map(|(key, value)| (key.as_str(), toml_value(value))));
        if !self.document.get("accounts").is_some_and(Item::is_inline_table) {
            // Last in the file, below the comments that end it.
            let blank = if self.document.to_string().is_empty() { "" } else { "\n" };
            account.decor_mut().set_prefix(format!("{}{blank}", text(Some(self.document.trailing()))));
            account.set_position(Some(isize::MAX));
            self.document.set_trailing("");
        }
        let accounts = self.document.entry("accounts").or_insert_with(|| {
            let mut headless = Table::new();
            headless.set_implicit(true);
            headless.into()
        });
        if let Some(accounts) = accounts.as_table_like_mut() {
            let inline = account.decor().prefix().is_none();
            accounts.insert(name, if inline { account.into_inline_table().into() } else { account.into() });
        }
    }

    /// The comments above its header may be about anything, so they stay.
    pub fn remove_account(&mut self, name: &str) {
        let accounts = self.document.get_mut("accounts").and_then(Item::as_table_like_mut);
        let Some(Item::Table(removed)) = accounts.and_then(|accounts| accounts.remove(name)) else { return };
        let above = text(removed.decor().prefix());
        let above = above.strip_suffix('\n').filter(|rest| rest.is_empty() || rest.ends_with('\n')).unwrap_or(above);
        match header_after(&mut self.document, removed.position()) {
            Some((_, decor)) => decor.set_prefix(format!("{above}{}", text(decor.prefix()))),
            None => {
                let trailing = format!("{above}{}", text(Some(self.document.trailing())));
                self.document.set_trailing(trailing);
            }
        }
    }

    pub fn save(&self) -> Result<()> {
        let text = self.document.to_string().replace('\n', self.line_end);
        files::write_private(&self.path, text.as_bytes())
            .map_err(|error| Fault::new(Cause::Refused, error).within(self.path.display()))
    }
}

/// What stands before the first header that comes after `position` in the file.
fn header_after(table: &mut Table, position: Option<isize>) -> Option<(isize, &mut toml_edit::Decor)> {
    let own = table.position().filter(|own| Some(*own) > position && !table.is_implicit() && !table.is_dotted());
    if let Some(own) = own {
        return Some((own, table.decor_mut()));
    }
    let children = table.iter_mut().filter_map(|(_, item)| header_after(item.as_table_mut()?, position));
    children.min_by_key(|(position, _)| *position)
}

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

fn toml_value(json: &Value) -> toml_edit::Value {
    match json {
        Value::Bool(flag) => (*flag).into(),
        Value::Array(items) => items.iter().map(toml_value).collect(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::settings::Config;

    #[test]
    fn adding_and_removing_an_account_leaves_the_file_as_it_was() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("config.toml");
        for before in [
            "",
            "# only a comment\n",
            "theme = \"auto\" # why\r\n\r\n# prod\r\n[accounts.a]\r\ncloud = \"vultr\"\r\n\r\n[keys]\r\n# the end\r\n",
            "accounts.a.cloud = \"vultr\"\n",
        ] {
            std::fs::write(&path, before).unwrap();
            let mut file = ConfigFile::open(&path).unwrap();
            file.add_account("new", json!({"cloud": "scaleway", "zones": ["a\"b"]}).as_object().unwrap());
            file.save().unwrap();
            assert!(std::fs::read_to_string(&path).unwrap().starts_with(before));
            assert_eq!(Config::load(&path).unwrap().accounts["new"].zones, ["a\"b"]);

            let mut file = ConfigFile::open(&path).unwrap();
            file.remove_account("new");
            file.save().unwrap();
            assert_eq!(std::fs::read_to_string(&path).unwrap(), before);
        }
    }
}
