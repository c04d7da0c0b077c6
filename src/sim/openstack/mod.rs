//! OpenStack as of Zed: Keystone, and a Nova and a Cinder in each of two regions, all on one port.
//!
//! The metadata `sim_fail=STEP,...` makes a step fail after it was accepted: `attach` or `detach` on a server,
//! `create` on a volume. `PUT /_sim/release` makes the cloud an older or a smaller one.

mod attachment;
mod call;
mod cinder;
mod demo;
mod history;
mod keystone;
mod nova;
mod paging;
mod power;
mod region;
mod server;
mod service;
mod volume;
mod wire;

use keystone::Keystone;
use region::Region;
use serde::Deserialize;
use service::Service;
use wire::{fault, no_route};

use super::{Account, Answer, Cloud, Options, Reply, Request, World};

pub struct OpenStack {
    keystone: Keystone,
    regions: [Region; 2],
}

/// The minor of each service's newest microversion.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Release {
    nova: u32,
    /// Absent: the catalog has no Cinder.
    cinder: Option<u32>,
}

const ZED: Release = Release { nova: 93, cinder: Some(70) };

impl OpenStack {
    fn set_release(&mut self, request: &Request, world: &mut World) -> Answer {
        let release = request.json().map_err(|cause| fault(400, cause))?;
        self.regions.iter_mut().for_each(|region| region.release = release);
        self.keystone.publish(&self.regions, world);
        Ok(Reply::empty(204))
    }
}

impl Cloud for OpenStack {
    fn new(_: &Options, world: &mut World) -> Self {
        let regions = [demo::region_one(world), demo::region_two(world)];
        Self { keystone: Keystone::new(&regions, world), regions }
    }

    fn account(&self, world: &World) -> Account {
        Account {
            name: "private",
            secret: self.keystone.secret.clone(),
            keys: vec![
                ("cloud", "openstack".into()),
                ("auth_url", keystone::url(world)),
                ("username", keystone::USER.name.into()),
                ("project", keystone::PROJECT.name.into()),
            ],
        }
    }

    fn advance(&mut self, world: &mut World) {
        self.keystone.forget_expired_tokens(world);
        for region in &mut self.regions {
            region.advance(world);
        }
    }

    fn answer(&mut self, request: &Request, world: &mut World) -> Answer {
        let request_id = wire::request_id(world);
        let answer = match request.path().as_slice() {
            ["_sim", "release"] if request.method == "PUT" => self.set_release(request, world),
            ["identity", path @ ..] => self.keystone.route(request, path, world),
            [region, service, path @ ..] => {
                match self.regions.iter_mut().find(|known| known.name == *region).zip(Service::named(service)) {
                    Some((region, service)) => service.serve(request, path, &request_id, &self.keystone, region, world),
                    None => Err(no_route()),
                }
            }
            _ => Err(no_route()),
        };
        let (Ok(reply) | Err(reply)) = answer;
        Ok(reply.header("x-openstack-request-id", request_id))
    }
}
