//! A Kubernetes cluster, and the calls that add and remove its pools.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::pool::{NewPool, Pool};
use super::wire::{body, date, error, no_route, page, wrong_method};
use crate::sim::{Answer, Reply, Request, World};

pub struct Cluster {
    pub id: String,
    pub label: String,
    pub region: &'static str,
    pub version: &'static str,
    pub ip: String,
    pub created: Timestamp,
    pub pools: Vec<Pool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rename {
    label: String,
}

impl Cluster {
    pub fn route(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        match (request.method.as_str(), path) {
            ("GET", []) => Ok(Reply::json(200, json!({"vke_cluster": self.to_json(world)}))),
            ("PUT", []) => {
                self.label = body::<Rename>(request)?.label;
                Ok(Reply::empty(204))
            }
            ("GET", ["config"]) => Ok(Reply::json(200, json!({"kube_config": BASE64_STANDARD.encode(self.config())}))),
            ("GET", ["node-pools"]) => page(request, "node_pools", self.pools.iter().map(|pool| pool.to_json(world))),
            ("POST", ["node-pools"]) => self.create_pool(body(request)?, world),
            ("DELETE", ["node-pools", id]) => self.delete_pool(id),
            (_, ["node-pools", id, rest @ ..]) => {
                let index = self.pool_index(id)?;
                self.pools[index].route(request, rest, world)
            }
            (_, [] | ["config" | "node-pools"]) => Err(wrong_method()),
            _ => Err(no_route()),
        }
    }

    fn pool_index(&self, id: &str) -> Answer<usize> {
        self.pools.iter().position(|pool| pool.id == id).ok_or_else(|| error(400, "Invalid NodePool ID"))
    }

    fn create_pool(&mut self, wanted: NewPool, world: &mut World) -> Answer {
        if self.pools.iter().any(|pool| pool.label == wanted.label) {
            return Err(error(400, format!("A node pool labelled `{}` already exists in this cluster.", wanted.label)));
        }
        let pool = Pool::new(wanted, self, world)?;
        let reply = Reply::json(201, json!({"node_pool": pool.to_json(world)}));
        self.pools.push(pool);
        Ok(reply)
    }

    fn delete_pool(&mut self, id: &str) -> Answer {
        let index = self.pool_index(id)?;
        if self.pools.len() == 1 {
            return Err(error(400, "Unable to delete the last node pool of a cluster."));
        }
        self.pools.remove(index);
        Ok(Reply::empty(204))
    }

    fn endpoint(&self) -> String {
        format!("{}.k8s.example.com", self.id)
    }

    fn config(&self) -> String {
        let (name, endpoint, dummy) = (format!("vke-{}", self.id), self.endpoint(), BASE64_STANDARD.encode("dummy"));
        format!(
            "\
apiVersion: v1
kind: Config
current-context: {name}
clusters:
- name: {name}
  cluster:
    server: https://{endpoint}:6443
    certificate-authority-data: {dummy}
contexts:
- name: {name}
  context:
    cluster: {name}
    user: admin
users:
- name: admin
  user:
    client-certificate-data: {dummy}
    client-key-data: {dummy}
"
        )
    }

    pub fn to_json(&self, world: &World) -> Value {
        json!({
            "id": self.id,
            "firewall_group_id": "",
            "label": self.label,
            "date_created": date(self.created),
            "cluster_subnet": "198.51.100.0/24",
            "service_subnet": "192.0.2.0/24",
            "ip": self.ip,
            "endpoint": self.endpoint(),
            "version": self.version,
            "region": self.region,
            "status": "active",
            "ha_controlplanes": false,
            "node_pools": self.pools.iter().map(|pool| pool.to_json(world)).collect::<Value>(),
        })
    }
}
