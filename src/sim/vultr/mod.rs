//! Vultr: Kubernetes clusters with their node pools, instances, and the catalogue.

mod catalog;
mod cluster;
mod demo;
mod instance;
mod labels;
mod pool;
mod wire;

use cluster::Cluster;
use instance::{Instance, Power};
use serde::Deserialize;
use serde_json::json;
use wire::{body, error, no_route, page};

use super::{Account, Answer, Cloud, Options, Reply, Request, World};

pub struct Vultr {
    api_key: String,
    clusters: Vec<Cluster>,
    /// Those that are no cluster's workers.
    instances: Vec<Instance>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Batch {
    instance_ids: Vec<String>,
}

impl Cloud for Vultr {
    fn new(_: &Options, world: &mut World) -> Self {
        let api_key = world.hex(36).to_uppercase();
        Self { api_key, clusters: demo::clusters(world), instances: demo::instances(world) }
    }

    fn account(&self, world: &World) -> Account {
        Account {
            name: "k8s",
            secret: self.api_key.clone(),
            keys: vec![("cloud", "vultr".into()), ("endpoint", world.origin.clone())],
        }
    }

    fn advance(&mut self, world: &mut World) {
        for pool in self.clusters.iter_mut().flat_map(|cluster| &mut cluster.pools) {
            pool.advance(world);
        }
    }

    fn answer(&mut self, request: &Request, world: &mut World) -> Answer {
        let path = request.path();
        let ["v2", path @ ..] = path.as_slice() else { return Err(no_route()) };
        match (request.method.as_str(), path) {
            ("GET", ["plans"]) => catalog::list_plans(request),
            ("GET", ["regions"]) => catalog::list_regions(request),
            ("GET", ["regions", region, "availability"]) => catalog::availability(region),
            ("GET", ["kubernetes", "versions"]) => Ok(Reply::json(200, json!({"versions": catalog::VERSIONS}))),
            // The catalogue above is public, so it cannot test a key.
            _ if request.bearer() != Some(&self.api_key) => Err(error(401, "Invalid API token.")),
            ("GET", ["account"]) => Ok(Reply::json(200, json!({"account": demo::account(world)}))),
            (_, ["kubernetes", "clusters", rest @ ..]) => self.route_clusters(request, rest, world),
            (_, ["instances", rest @ ..]) => self.route_instances(request, rest, world),
            _ => Err(no_route()),
        }
    }
}

impl Vultr {
    fn route_clusters(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        match (request.method.as_str(), path) {
            ("GET", []) => page(request, "vke_clusters", self.clusters.iter().map(|cluster| cluster.to_json(world))),
            (_, []) => Err(wire::wrong_method()),
            (method, [id, rest @ ..]) => {
                let index = self.clusters.iter().position(|cluster| cluster.id == *id);
                let index = index.ok_or_else(|| error(404, "Invalid resource ID"))?;
                if let ("DELETE", []) = (method, rest) {
                    self.clusters.remove(index);
                    return Ok(Reply::empty(204));
                }
                self.clusters[index].route(request, rest, world)
            }
        }
    }

    fn route_instances(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        match (request.method.as_str(), path) {
            ("GET", []) => {
                let wanted = self.all_instances().filter(|instance| instance.matches(request));
                page(request, "instances", wanted.map(|instance| instance.to_json(world)))
            }
            ("GET", [id]) => Ok(Reply::json(200, json!({"instance": self.instance(id)?.to_json(world)}))),
            ("PATCH", [id]) => self.instance(id)?.update(body(request)?, world),
            ("DELETE", [id]) => self.delete_instance(id, world),
            ("POST", [action]) => {
                let power = Power::named(action)?;
                for id in body::<Batch>(request)?.instance_ids {
                    self.instance(&id)?.switch(power, world)?;
                }
                Ok(Reply::empty(204))
            }
            ("POST", [id, action]) => self.instance(id)?.switch(Power::named(action)?, world),
            (_, [] | [_]) => Err(wire::wrong_method()),
            _ => Err(no_route()),
        }
    }

    fn delete_instance(&mut self, id: &str, world: &mut World) -> Answer {
        self.instance(id)?.require_unlocked("Unable to destroy server: Unable to remove VM", world)?;
        self.instances.retain(|instance| instance.id != id);
        for pool in self.clusters.iter_mut().flat_map(|cluster| &mut cluster.pools) {
            pool.replace_node(id, world);
        }
        Ok(Reply::empty(204))
    }

    fn all_instances(&mut self) -> impl Iterator<Item = &mut Instance> {
        let pools = self.clusters.iter_mut().flat_map(|cluster| &mut cluster.pools);
        self.instances.iter_mut().chain(pools.flat_map(|pool| pool.workers()))
    }

    fn instance(&mut self, id: &str) -> Answer<&mut Instance> {
        self.all_instances().find(|instance| instance.id == id).ok_or_else(|| error(404, "instance not found"))
    }
}
