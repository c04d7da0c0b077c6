//! The organization that the secret key belongs to, and its projects.

use jiff::Timestamp;

use super::id::Id;
use super::listing::{Dialect, Page, id_filter};
use super::refusal;
use super::wire::{object, product_time, reply};
use crate::sim::{Answer, Request, World};

#[derive(Clone, Copy)]
pub struct Organization {
    pub id: Id,
    /// The key's default project.
    pub production: Id,
    pub staging: Id,
    founded: Timestamp,
}

impl Organization {
    pub fn new(world: &mut World) -> Self {
        Self { id: Id::new(world), production: Id::new(world), staging: Id::new(world), founded: world.days_ago(1500) }
    }

    /// The project that a new resource goes to.
    pub fn project(&self, asked: Option<Id>) -> Answer<Id> {
        let project = asked.unwrap_or(self.production);
        if [self.production, self.staging].contains(&project) {
            Ok(project)
        } else {
            Err(refusal::forbidden("project"))
        }
    }

    pub fn answer(&self, request: &Request, path: &[&str]) -> Answer {
        let projects = [(self.production, "production"), (self.staging, "staging")].map(|(id, name)| {
            object! {
                id: id, name: name, description: "", organization_id: self.id,
                qualification: object! { architecture_type: "unknown_architecture_type" },
                created_at: product_time(self.founded), updated_at: product_time(self.founded),
            }
        });
        match (request.method.as_str(), path) {
            ("GET", []) if id_filter(request, "organization_id")?.is_some_and(|id| id != self.id) => {
                Err(refusal::forbidden("project"))
            }
            ("GET", []) => Page::of(request, Dialect::Product)?.cut("projects", &projects),
            ("GET", [id]) => {
                let project = projects.iter().find(|project| project.id.is(id));
                reply(200, project.ok_or_else(|| refusal::not_found("project", id))?)
            }
            _ => Err(refusal::no_route()),
        }
    }
}
