//! A resource as a table holds it: compact, typed, and free of raw JSON.

use std::net::IpAddr;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use compact_str::{CompactString, CompactStringExt, ToCompactString};
use serde::{Deserialize, Serialize};

use super::{Cell, Money};

/// What is said about a kind without reaching its cloud.
#[derive(Debug)]
pub struct KindInfo {
    /// `vultr.node-pool`.
    pub name: &'static str,
    /// `node pool`.
    pub noun: &'static str,
    /// The columns after name and status, the most useful first: keys of cells, or of [`Row::cell`]'s own.
    pub columns: &'static [&'static str],
    /// Counts in Fleet, which shows its `type` and `zone` cells.
    pub machine: bool,
    /// Not a machine in Fleet, where another kind stands for it, yet one that `ssh` can reach.
    pub reachable: bool,
    /// The field of its Args that names one that is yet to be created.
    pub named_by: &'static str,
    /// Its rows can have findings, so Attention lists it.
    pub audited: bool,
    /// Its description has a scaling, so Watch can follow it.
    pub scales: bool,
    pub creates: bool,
    pub edits: bool,
    pub import: Option<Import>,
}

impl KindInfo {
    pub const PLAIN: Self = Self {
        name: "",
        noun: "",
        columns: &[],
        machine: false,
        reachable: false,
        named_by: "name",
        audited: false,
        scales: false,
        creates: false,
        edits: false,
        import: None,
    };

    pub fn cloud(&self) -> &'static str {
        self.name.split_once('.').map_or("", |(cloud, _)| cloud)
    }
}

/// A kind's names in Pulumi and Terraform.
#[derive(Debug)]
pub struct Import {
    /// `@pulumi/openstack`.
    pub package: &'static str,
    /// `compute.VolumeAttach`.
    pub class: &'static str,
    /// `openstack:compute/volumeAttach:VolumeAttach`.
    pub token: &'static str,
    /// `openstack_compute_volume_attach_v2`.
    pub terraform: &'static str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Off,
    #[default]
    Unknown,
    /// In transit: polled quickly, and waited for.
    Busy,
    Warning,
    Error,
}

impl Health {
    pub fn word(self) -> &'static str {
        ["ok", "off", "unknown", "busy", "warning", "error"][self as usize]
    }
}

/// All that it takes to read one resource of a known kind and account.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Locator {
    pub id: String,
    /// Its zone, region or folder, where the cloud has them.
    pub scope: String,
    /// The id of what holds it, where its path needs one.
    pub parent: String,
}

impl Locator {
    pub fn new(id: impl Into<String>, scope: &str) -> Self {
        Self { id: id.into(), scope: scope.into(), parent: String::new() }
    }

    pub fn under(self, parent: &str) -> Self {
        Self { parent: parent.into(), ..self }
    }
}

/// Something broken, stuck or billed for nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// A lasting name, by which it is silenced: `unattached`.
    pub rule: CompactString,
    pub reason: String,
    /// An action of the kind, or `scale` or `edit`, that mends it and loses no data.
    pub fix: Option<CompactString>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub id: CompactString,
    pub name: CompactString,
    /// The cloud's own word.
    pub status: CompactString,
    pub health: Health,
    pub parent: CompactString,
    /// Another name that a TARGET may use: `cluster/pool`.
    pub alias: CompactString,
    /// Public ones first.
    pub addresses: Vec<IpAddr>,
    /// A tag is a label with no value.
    pub labels: Vec<(CompactString, CompactString)>,
    pub cells: Vec<(CompactString, Cell)>,
    pub cost: Option<Money>,
    pub findings: Vec<Finding>,
}

impl Resource {
    /// One with no name goes by its id.
    pub fn new(id: &str, name: &str, status: &str, health: Health) -> Self {
        let name = if name.is_empty() { id } else { name };
        Self { id: id.into(), name: name.into(), status: status.into(), health, ..Self::default() }
    }

    /// A cell that is not among the kind's columns can still be filtered by, and shows in the detail.
    pub fn cell(mut self, key: &'static str, value: impl Into<Cell>) -> Self {
        match value.into() {
            Cell::Empty => {}
            cell => self.cells.push((CompactString::const_new(key), cell)),
        }
        self
    }

    pub fn under(self, parent: &str) -> Self {
        Self { parent: parent.into(), ..self }
    }

    pub fn alias(self, alias: impl Into<CompactString>) -> Self {
        Self { alias: alias.into(), ..self }
    }

    /// Skips what is not an address, or not one yet (`0.0.0.0`).
    pub fn addresses(mut self, addresses: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let parsed = addresses.into_iter().filter_map(|text| text.as_ref().parse::<IpAddr>().ok());
        self.addresses.extend(parsed.filter(|address| !address.is_unspecified()));
        self
    }

    pub fn labels(mut self, labels: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        self.labels.extend(labels.into_iter().map(|(key, value)| (key.as_ref().into(), value.as_ref().into())));
        self
    }

    pub fn tags(self, tags: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.labels(tags.into_iter().filter(|tag| !tag.as_ref().is_empty()).map(|tag| (tag, "")))
    }

    pub fn cost(self, cost: Option<Money>) -> Self {
        Self { cost, ..self }
    }

    /// Adds a finding, if there is a reason for it.
    pub fn finding(mut self, rule: &'static str, reason: Option<impl ToString>, fix: Option<&'static str>) -> Self {
        let finding = |reason: String| Finding { rule: rule.into(), reason, fix: fix.map(Into::into) };
        self.findings.extend(reason.map(|reason| finding(reason.to_string())));
        self
    }

    pub fn label_texts(&self) -> impl Iterator<Item = CompactString> {
        self.labels.iter().map(|(key, value)| if value.is_empty() { key.clone() } else { key.clone() + "=" + value })
    }
}

/// The list that a row came from.
#[derive(Debug)]
pub struct Origin {
    pub kind: &'static KindInfo,
    pub account: String,
    pub scope: String,
}

#[derive(Debug)]
pub struct Row {
    pub origin: Arc<Origin>,
    pub resource: Resource,
    /// When a poll found it new or different, and the columns that differed.
    pub changed: Option<Box<(Instant, Vec<&'static str>)>>,
    /// What a plain word is looked for in, in lower case.
    pub words: Box<str>,
}

impl Row {
    /// The keys that every row has, besides those of its cells.
    pub const KEYS: [&str; 11] =
        ["name", "status", "health", "account", "cloud", "kind", "address", "cost", "labels", "id", "parent"];

    pub fn new(origin: Arc<Origin>, resource: Resource) -> Self {
        // A clone has no spare capacity. Shrinking in place would leave holes, which slow every later allocation.
        let resource = resource.clone();
        let texts =
            resource.cells.iter().filter_map(|(_, cell)| if let Cell::Text(text) = cell { Some(text) } else { None });
        let mut words = String::with_capacity(128);
        for text in [&resource.name, &resource.alias, &resource.status].into_iter().chain(texts) {
            words.extend([text.as_str(), "\n"]);
        }
        resource.label_texts().for_each(|label| words.extend([label.as_str(), "\n"]));
        Self { origin, resource, changed: None, words: words.to_lowercase().into() }
    }

    pub fn cell(&self, key: &str) -> Cell {
        if let Some((_, cell)) = self.cells.iter().find(|(name, _)| name == key) {
            return cell.clone();
        }
        match key {
            "name" => self.name.as_str().into(),
            "status" => self.status.as_str().into(),
            "health" => self.health.word().into(),
            "account" => self.origin.account.as_str().into(),
            "cloud" => self.origin.kind.cloud().into(),
            "kind" => self.origin.kind.name.into(),
            "address" => self.addresses.first().map_or(Cell::Empty, |address| Cell::Address(*address)),
            "cost" => self.cost.clone().map_or(Cell::Empty, Cell::Money),
            "labels" => self.label_texts().join_compact(",").as_str().into(),
            "id" => self.id.as_str().into(),
            "parent" => self.parent.as_str().into(),
            _ => Cell::Empty,
        }
    }

    pub fn locator(&self) -> Locator {
        Locator::new(self.id.as_str(), &self.origin.scope).under(&self.parent)
    }

    /// Tells it from every other row, across refreshes.
    pub fn key(&self) -> (&'static str, &str, &str) {
        (self.origin.kind.name, &self.origin.account, &self.id)
    }

    pub fn by_name(&self, other: &Self) -> std::cmp::Ordering {
        super::text::natural(&self.name, &other.name).then_with(|| self.key().cmp(&other.key()))
    }

    /// The first cells of its kind, for a line that has no table around it.
    pub fn brief(&self) -> String {
        let cells = self.origin.kind.columns.iter().take(3).map(|key| self.cell(key).labelled(key).to_compact_string());
        [self.status.clone()].into_iter().chain(cells).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("  ")
    }
}

impl Deref for Row {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        &self.resource
    }
}

/// One thing that a picker offers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choice {
    pub value: String,
    /// Shown for the value, and accepted in its place.
    pub name: String,
    pub detail: String,
    /// Also accepted in its place: an import id, or a longer name.
    pub aliases: Vec<String>,
    /// It can be named, but a picker leaves it out.
    pub hidden: bool,
}

impl Choice {
    pub fn new(value: impl ToString, name: impl ToString, detail: impl ToString) -> Self {
        Self { value: value.to_string(), name: name.to_string(), detail: detail.to_string(), ..Self::default() }
    }
}
