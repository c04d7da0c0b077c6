//! Yandex Cloud, with all its services on one port.

mod admission;
mod catalog;
mod demo;
mod group;
mod group_routes;
mod iam;
mod listing;
mod machine;
mod machine_routes;
mod member;
mod messages;
mod operations;
mod policy;
mod proto;
mod reconcile;
mod schema;
mod status;

use indexmap::IndexMap;

use super::{Account, Cloud, Options, Reply, Request, World};
use group::Group;
use iam::Iam;
use machine::Site;
use operations::Operations;
use status::{Answer, Status};

/// Time passes in ticks, so a group takes the same steps however seldom it is asked about.
const TICK_SECONDS: f64 = 0.5;
/// After a long silence, only this many are made up for.
const MOST_TICKS_AT_ONCE: i32 = 2_000;

pub struct Yandex {
    iam: Iam,
    site: Site,
    groups: IndexMap<String, Group>,
    operations: Operations,
    ticks: usize,
}

impl Cloud for Yandex {
    fn new(_: &Options, world: &mut World) -> Self {
        let (iam, site) = (Iam::new(world), Site::new(world));
        let mut cloud = Self { iam, site, groups: IndexMap::new(), operations: Operations::default(), ticks: 0 };
        cloud.populate(world);
        cloud
    }

    fn account(&self, world: &World) -> Account {
        Account {
            name: "ya",
            secret: self.iam.secret.clone(),
            keys: vec![
                ("cloud", "yandex".into()),
                ("endpoint", world.origin.clone()),
                ("folder", catalog::PRODUCTION.id()),
            ],
        }
    }

    fn advance(&mut self, world: &mut World) {
        let (now, tick) = (world.now(), world.duration(TICK_SECONDS).max(jiff::SignedDuration::from_nanos(1)));
        self.site.now = self.site.now.max(now - tick * MOST_TICKS_AT_ONCE);
        while self.site.now + tick <= now {
            self.site.now += tick;
            self.ticks += 1;
            if !world.still {
                self.stir();
            }
            for group in self.groups.values_mut() {
                group.tick(&mut self.site, world);
            }
            self.operations.tick(&mut self.groups, &mut self.site);
        }
    }

    fn answer(&mut self, request: &Request, world: &mut World) -> super::Answer {
        self.route(request, world).map(|body| Reply::json(200, body)).map_err(|status| status.reply(world))
    }
}

impl Yandex {
    fn route(&mut self, request: &Request, world: &mut World) -> Answer {
        let (method, path) = (request.method.as_str(), request.path());
        if method == "POST" && path == ["iam", "v1", "tokens"] {
            return self.iam.exchange(request, world);
        }
        self.iam.admit(request, world)?;
        if let Some(operation) = self.operations.repeated(request) {
            return Ok(operation);
        }
        match (method, path.as_slice()) {
            (_, ["compute", "v1", "instanceGroups", rest @ ..]) => self.answer_groups(request, rest, world),
            (_, ["compute", "v1", "instances", rest @ ..]) => self.answer_machines(request, rest, world),
            ("GET", ["operations", id]) => self.operations.get(id),
            ("GET", [service, "v1", list]) => self.site.catalog.answer(request, service, list, None),
            ("GET", [service, "v1", list, id]) => self.site.catalog.answer(request, service, list, Some(id)),
            _ => Err(Status::no_route()),
        }
    }
}

/// Splits what follows a collection into an id and the rest, such as `:stop` or `/instances`.
fn split_verb<'a>(path: &[&'a str]) -> Answer<(Option<&'a str>, &'a str)> {
    match *path {
        [] => Ok((None, "")),
        [last] => {
            let (id, verb) = last.split_at(last.find(':').unwrap_or(last.len()));
            Ok((Some(id), verb))
        }
        [id, "instances"] => Ok((Some(id), "/instances")),
        [id, "operations"] => Ok((Some(id), "/operations")),
        _ => Err(Status::no_route()),
    }
}
