//! Nova's routes, and the calls that list and edit servers.

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::Call;
use super::power::State;
use super::region::Region;
use super::server::Server;
use super::wire::{Metadata, check_length, check_metadata, check_tag, fault, no_route, parse_second};
use crate::sim::json::nullable;
use crate::sim::{Answer, Reply, World};

const MOST_TAGS: usize = 50;
/// Those of Nova's that are simulated, or that it ignores for a member.
const LIST_PARAMETERS: [&str; 8] =
    ["limit", "marker", "name", "status", "changes-since", "tags", "all_tenants", "deleted"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ServerPatch {
    name: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    description: Option<Option<String>>,
    hostname: Option<String>,
}

impl Region {
    pub(super) fn route_nova(&mut self, call: &Call, path: &[&str], world: &mut World) -> Answer {
        match (call.request.method.as_str(), path) {
            ("GET", ["servers"]) => self.list_servers(call, |server| server.summary(call)),
            ("GET", ["servers", "detail"]) => self.list_servers(call, |server| server.details(self, call)),
            (method, ["servers", id, rest @ ..]) => {
                let index = self.server_index(id)?;
                let server = &mut self.servers[index];
                match (method, rest) {
                    ("GET", []) => Ok(server_reply(self.servers[index].details(self, call), call)),
                    ("PUT", []) => {
                        server.update(call.body("server", &[(19, "description"), (90, "hostname")])?, world)?;
                        let server = &self.servers[index];
                        Ok(server_reply(
                            if call.minor < 75 { server.basics(call) } else { server.details(self, call) },
                            call,
                        ))
                    }
                    ("DELETE", []) => server.delete(call, world),
                    ("POST", ["action"]) => server.act(call, world),
                    ("POST", ["metadata"]) => server.merge_metadata(call.body("metadata", &[])?, world),
                    ("GET", ["os-instance-actions", rest @ ..]) => server.route_history(call, rest, world),
                    (_, ["tags", rest @ ..]) => server.route_tags(call, rest),
                    (_, ["os-volume_attachments", rest @ ..]) => self.route_attachments(index, call, rest, world),
                    _ => Err(no_route()),
                }
            }
            _ => Err(no_route()),
        }
    }

    fn list_servers(&self, call: &Call, show: impl Fn(&Server) -> Value) -> Answer {
        let request = call.request;
        let unknown = request.query_pairs().find(|(key, _)| !LIST_PARAMETERS.contains(key) && !key.starts_with('_'));
        if let Some((key, _)) = unknown
            && call.minor >= 75
        {
            return Err(fault(400, format!("'{key}' does not match any of the regexes: '^_'")));
        }
        let name = Regex::new(request.query("name").unwrap_or_default());
        let name = name.map_err(|_| fault(400, "Invalid input for query parameters name. It is not a 'regex'"))?;
        let since = request.query("changes-since").map(changes_since).transpose()?;
        let tags = request.query("tags").filter(|_| call.minor >= 26);

        call.page(&self.servers, |server| {
            let wanted = since.map_or(server.state != State::Deleted, |since| server.updated.as_second() >= since)
                && name.is_match(&server.name)
                && request.query("status").is_none_or(|status| status.eq_ignore_ascii_case(server.status()))
                && tags.is_none_or(|tags| tags.split(',').all(|tag| server.has_tag(tag)));
            wanted.then(|| show(server))
        })
    }
}

fn server_reply(server: Value, call: &Call) -> Reply {
    Reply::json(200, json!({"server": call.extend(server, [(71, "server_groups", json!([]))])}))
}

fn changes_since(text: &str) -> Answer<i64> {
    parse_second(text).ok_or_else(|| {
        let cause = format!("Value: {text}. '{text}' is not a 'date-time'");
        fault(400, format!("Invalid input for query parameters changes-since. {cause}"))
    })
}

impl Server {
    fn update(&mut self, patch: ServerPatch, world: &World) -> Answer<()> {
        let name = patch.name.unwrap_or_else(|| self.name.clone());
        let hostname = patch.hostname.unwrap_or_else(|| self.hostname.clone());
        let description = patch.description.unwrap_or_else(|| self.description.clone());
        check_length("name", name.trim(), 1, 255)?;
        check_length("hostname", &hostname, 2, 63)?;
        check_length("description", description.as_deref().unwrap_or_default(), 0, 255)?;
        (self.name, self.hostname, self.description) = (name.trim().into(), hostname, description);
        self.updated = world.now();
        Ok(())
    }

    fn merge_metadata(&mut self, metadata: Metadata, world: &World) -> Answer {
        check_metadata(&metadata)?;
        self.require_idle("update metadata")?;
        self.metadata.extend(metadata);
        self.updated = world.now();
        Ok(Reply::json(200, json!({"metadata": self.metadata})))
    }

    fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|known| known == tag)
    }

    fn route_tags(&mut self, call: &Call, path: &[&str]) -> Answer {
        call.require(26)?;
        let status = match (call.request.method.as_str(), path) {
            ("GET", []) => 200,
            ("PUT", []) => self.set_tags(call.body("tags", &[])?).map(|()| 200)?,
            ("DELETE", []) => self.set_tags(Vec::new()).map(|()| 204)?,
            ("GET" | "PUT", [tag]) if self.has_tag(tag) => 204,
            ("PUT", [tag]) => self.set_tags([&self.tags[..], &[tag.to_string()]].concat()).map(|()| 201)?,
            ("DELETE", [tag]) if self.has_tag(tag) => {
                self.tags.retain(|known| known != tag);
                204
            }
            ("GET" | "DELETE", [tag]) => return Err(fault(404, format!("Server {} has no tag '{tag}'", self.id))),
            _ => return Err(no_route()),
        };
        Ok(if status == 200 { Reply::json(status, json!({"tags": self.tags})) } else { Reply::empty(status) })
    }

    fn set_tags(&mut self, mut tags: Vec<String>) -> Answer<()> {
        tags.iter().try_for_each(|tag| check_tag("tags", tag))?;
        if tags.len() > MOST_TAGS {
            return Err(fault(400, format!("The number of tags exceeded the per-server limit {MOST_TAGS}")));
        }
        tags.sort();
        tags.dedup();
        self.tags = tags;
        Ok(())
    }
}
