//! Listing once, for a command or a picker, and finding the resource that a TARGET names.

use std::fmt;
use std::sync::Arc;

use futures_util::future::join_all;

use super::{Accounts, Silences, Topic};
use crate::clouds::{AnyKind, Connection, Rows};
use crate::model::text::suggestion;
use crate::model::{Cause, Fault, Result, Row};

#[derive(Default)]
pub struct Survey {
    lists: Vec<Rows>,
    /// The accounts and scopes that did not answer.
    pub gaps: Vec<Gap>,
    /// What the lists that did answer lack.
    pub notes: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub kind: &'static str,
    pub account: String,
    pub scope: String,
    pub fault: Fault,
}

impl Gap {
    pub fn new(kind: &AnyKind, on: &Connection, scope: &str, fault: Fault) -> Self {
        Self { kind: kind.info.name, account: on.account.name.clone(), scope: scope.into(), fault }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let scope = if self.scope.is_empty() { String::new() } else { format!(", {}", self.scope) };
        write!(f, "{} of account {}{scope}: {}", self.kind, self.account, self.fault)
    }
}

impl Survey {
    /// Every account and scope side by side. `wanted` lets a kind narrow its list to one name or id.
    pub async fn of(topic: Topic, accounts: &Accounts, wanted: Option<&str>) -> Self {
        let feeds: Vec<_> = accounts.feeds(topic).map(|(kind, on)| Self::of_account(kind, on, None, wanted)).collect();
        join_all(feeds).await.into_iter().fold(Self::default(), Self::and)
    }

    pub async fn of_account(kind: &AnyKind, on: &Connection, scope: Option<String>, wanted: Option<&str>) -> Self {
        let scopes = match scope {
            Some(scope) => vec![scope],
            None => match kind.scopes(on).await {
                Ok(scopes) => scopes,
                Err(fault) => return Self { gaps: vec![Gap::new(kind, on, "", fault)], ..Self::default() },
            },
        };
        let parts = scopes.iter().map(|scope| async move {
            let mut listing = kind.listing(on, scope);
            listing.wanted = wanted.map(Into::into);
            let gaps = |fault: Option<Fault>| Vec::from_iter(fault.map(|fault| Gap::new(kind, on, scope, fault)));
            let outcome = kind.poll(on, &mut listing).await;
            Self { lists: vec![listing.rows()], gaps: gaps(outcome.clone().err()), notes: gaps(outcome.ok().flatten()) }
        });
        join_all(parts).await.into_iter().fold(Self::default(), Self::and)
    }

    fn and(mut self, other: Self) -> Self {
        self.lists.extend(other.lists);
        self.gaps.extend(other.gaps);
        self.notes.extend(other.notes);
        self
    }

    pub fn rows(&self, topic: Topic, silences: &Silences) -> Rows {
        topic.gather(self.lists.iter(), silences)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Row>> {
        self.lists.iter().flat_map(|rows| rows.iter())
    }
}

/// The row whose id, import id or name is `target`. With a name come the gaps in which another could have it too.
pub async fn find(kind: &'static AnyKind, accounts: &Accounts, target: &str) -> Result<(Arc<Row>, Vec<Gap>)> {
    accounts.needed_for(kind)?;
    let survey = Survey::of(Topic::Kind(kind), accounts, Some(target)).await;
    let has_id = |row: &&Arc<Row>| row.id == target || (kind.import_id)(&row.locator()) == target;
    let (mut found, mut gaps) = (Vec::from_iter(survey.all().filter(has_id)), Vec::new());
    if found.is_empty() {
        found.extend(survey.all().filter(|row| row.name == target || (row.alias == target && !target.is_empty())));
        gaps.clone_from(&survey.gaps);
    }
    let noun = kind.info.noun;
    match (found.as_slice(), gaps.first()) {
        ([row], _) => Ok((Arc::clone(row), gaps)),
        ([], Some(gap)) => Err(Fault::new(gap.fault.cause, format!("cannot look for {noun} {target:?} in {gap}"))),
        ([], None) => {
            let near = suggestion(target, survey.all().map(|row| row.name.as_str()));
            Err(Fault::new(Cause::Gone, format!("no {noun} is called {target:?}{near}")))
        }
        (several, _) => {
            let line = |row: &&Arc<Row>| format!("\n  {}  account {}  {}", row.id, row.origin.account, row.brief());
            let candidates: String = several.iter().map(line).collect();
            Err(Fault::invalid(format!("{target:?} could be any of these; give an id, or --account:{candidates}")))
        }
    }
}
