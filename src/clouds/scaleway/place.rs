//! Where a resource lives: its zone or region, and its project.

use indexmap::IndexSet;

use super::Scaleway;
use super::endpoint::{Named, PROJECTS};
use crate::clouds::prelude::*;

const ZONES: [&str; 10] = [
    "fr-par-1", "fr-par-2", "fr-par-3", "nl-ams-1", "nl-ams-2", "nl-ams-3", "pl-waw-1", "pl-waw-2", "pl-waw-3",
    "it-mil-1",
];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Place {
    /// Where it runs. Default: the account's default zone.
    #[schemars(transform = pick("zones"), transform = fixed, transform = common)]
    pub zone: String,
    /// The project that owns it. Default: the account's.
    #[schemars(transform = pick("projects"), transform = fixed)]
    pub project_id: String,
}

impl Place {
    pub fn new(zone: &str, project: &str) -> Self {
        Self { zone: zone.into(), project_id: project.into() }
    }

    /// With the account's defaults, for a new resource.
    pub fn settled(&self, api: &Scaleway) -> Result<Self> {
        let zone = listed_scope("zone", &self.zone, &api.default_zone, &api.zones)?;
        Ok(Self { zone, project_id: project(api, &self.project_id)? })
    }
}

/// The zones that an account lists; never none.
pub fn zones(configured: &[String]) -> Result<Vec<String>> {
    if let Some(odd) = configured.iter().find(|zone| !is_zone(zone)) {
        return Err(Fault::invalid(format!("zones: {odd:?} is not a zone{}", text::suggestion(odd, ZONES))));
    }
    Ok(match configured {
        [] => ZONES.map(Into::into).into(),
        zones => IndexSet::<&String>::from_iter(zones).into_iter().cloned().collect(),
    })
}

/// A profile's default may lie outside the zones that the config lists.
pub fn default_zone(account: &Account, zones: &[String]) -> Result<String> {
    match &account.default_zone {
        Some(odd) if !is_zone(odd) => Err(Fault::field("default_zone", format!("{odd:?} is not a zone"))),
        zone => Ok(zone.as_ref().filter(|zone| zones.contains(zone)).unwrap_or(&zones[0]).clone()),
    }
}

/// Scaleway adds zones, so any of the form `fr-par-1` passes.
fn is_zone(text: &str) -> bool {
    let letters = |part: &str| part.len() >= 2 && part.bytes().all(|byte| byte.is_ascii_lowercase());
    let parts: Vec<_> = text.split('-').collect();
    matches!(parts[..], [country, city, number] if letters(country) && letters(city) && number.parse::<u8>().is_ok())
}

pub fn is_id(text: &str) -> bool {
    text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()
}

/// A region is its own.
pub fn region_of(scope: &str) -> &str {
    scope.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('-')
}

pub fn regions(api: &Scaleway) -> Vec<String> {
    IndexSet::<&str>::from_iter(api.zones.iter().map(|zone| region_of(zone))).into_iter().map(Into::into).collect()
}

/// What is made outside the account's zones would never show in its lists.
pub fn listed_scope(field: &str, given: &str, default: &str, listed: &[String]) -> Result<String> {
    let scope = if given.is_empty() { default } else { given };
    listed.iter().find(|known| *known == scope).cloned().ok_or_else(|| {
        let near = text::suggestion(scope, listed.iter().map(String::as_str));
        Fault::field(
            field,
            format!("{scope} is not among the account's {field}s, which are {}{near}", listed.join(", ")),
        )
    })
}

pub fn project(api: &Scaleway, given: &str) -> Result<String> {
    match given {
        "" => api
            .default_project
            .clone()
            .ok_or_else(|| Fault::field("projectId", "is required, as the account has no project")),
        id if is_id(id) => Ok(id.into()),
        name => Err(Fault::field("projectId", format!("no project is called {name}"))),
    }
}

pub fn draft_zone<'a>(api: &'a Scaleway, draft: &'a Value) -> &'a str {
    draft["zone"].as_str().filter(|zone| is_zone(zone)).unwrap_or(&api.default_zone)
}

/// What a resource refers to lies in its own zone, or for a private network its region.
pub fn picks_within(api: &Scaleway, source: &str, draft: &Value) -> Option<String> {
    let zone = draft_zone(api, draft);
    Some(if source == "scaleway.private-network" { region_of(zone) } else { zone }.into())
}

pub async fn choices(api: &Api<Scaleway>, source: &str) -> Result<Vec<Choice>> {
    let scopes = match source {
        "projects" => return projects(api).await,
        "regions" => regions(api),
        _ => api.zones.clone(),
    };
    Ok(scopes.iter().map(|scope| Choice::new(scope, scope, "")).collect())
}

pub async fn projects(api: &Api<Scaleway>) -> Result<Vec<Choice>> {
    let projects = PROJECTS.at(api, "");
    let organization = match (&api.organization, &api.default_project) {
        (None, Some(project)) => projects.raw(project).await?["organization_id"].as_str().map(Into::into),
        (organization, _) => organization.clone(),
    };
    let all: Vec<Named> = projects.all(&projects.whole_list().by_any("organization_id", organization)).await?;
    Ok(all.iter().map(|project| Choice::new(&project.id, &project.name, &project.id)).collect())
}

pub fn import_id(at: &Locator) -> String {
    format!("{}/{}", at.scope, at.id)
}
