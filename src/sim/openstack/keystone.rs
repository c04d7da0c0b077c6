//! Keystone: signing in, tokens and the catalog.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::region::Region;
use super::service::Service;
use super::wire::zoneless_date;
use crate::sim::{Answer, Reply, Request, World};

pub const USER: Named = Named { id: "5d1c7e0a9b3f4c62a8e4f07b2d96c315", name: "ops" };
pub const PROJECT: Named = Named { id: "b47f2a91c0de4e58936a1d7c5e80f2b4", name: "db" };
const DOMAIN: Named = Named { id: "default", name: "Default" };
/// The user's application credential. Its secret is the same as the password.
const CREDENTIAL: Named = Named { id: "ac0e6b1f83d2497f9c5a7e4d10b8f362", name: "console" };

const TOKEN_SECONDS: f64 = 3600.0;

pub struct Named {
    pub id: &'static str,
    pub name: &'static str,
}

pub struct Keystone {
    pub secret: String,
    catalog: Value,
    tokens: HashMap<String, Token>,
}

#[derive(Clone)]
struct Token {
    methods: Vec<&'static str>,
    scoped: bool,
    expires: Timestamp,
}

pub fn url(world: &World) -> String {
    format!("{}/identity/v3", world.origin)
}

impl Keystone {
    pub fn new(regions: &[Region], world: &mut World) -> Self {
        Self { secret: world.hex(24), catalog: catalog(regions, world), tokens: HashMap::new() }
    }

    pub fn publish(&mut self, regions: &[Region], world: &mut World) {
        self.catalog = catalog(regions, world);
    }

    pub fn forget_expired_tokens(&mut self, world: &World) {
        self.tokens.retain(|_, token| token.expires > world.now());
    }

    /// Lets through a request whose token is good for the project, or a test's, which bears the password.
    pub fn admit(&self, request: &Request, world: &World) -> Answer<()> {
        let from_a_test = request.header("authorization") == Some(&format!("Bearer {}", self.secret));
        if from_a_test || self.token(request, world)?.scoped { Ok(()) } else { Err(unauthorized(world)) }
    }

    pub fn route(&mut self, request: &Request, path: &[&str], world: &mut World) -> Answer {
        match (request.method.as_str(), path) {
            ("GET", []) => {
                let versions = json!({"versions": {"values": [version(world)]}});
                Ok(Reply::json(300, versions).header("location", url(world) + "/"))
            }
            ("GET", ["v3"]) => Ok(Reply::json(200, json!({"version": version(world)}))),
            ("POST", ["v3", "auth", "tokens"]) => {
                let body: Value = request.json().map_err(|_| malformed("valid JSON", "request body"))?;
                let token = self.sign_in(&body["auth"], world)?;
                Ok(self.issue(token, world))
            }
            ("DELETE", ["v3", "auth", "tokens"]) => {
                self.token(request, world)?;
                let revoked = request.header("x-subject-token").and_then(|id| self.tokens.remove(id));
                revoked.map(|_| Reply::empty(204)).ok_or_else(unknown_token)
            }
            ("GET", ["v3", "auth", "projects"]) => self.token(request, world).map(|_| projects(world)),
            _ => {
                Err(Reply::typed(404, "text/html; charset=utf-8", "<title>404 Not Found</title>\n<h1>Not Found</h1>\n"))
            }
        }
    }

    fn token(&self, request: &Request, world: &World) -> Answer<&Token> {
        request.header("x-auth-token").and_then(|id| self.tokens.get(id)).ok_or_else(|| unauthorized(world))
    }

    fn sign_in(&self, auth: &Value, world: &World) -> Answer<Token> {
        let method = auth["identity"]["methods"][0].as_str().ok_or_else(|| malformed("methods", "identity"))?;
        let proof = auth["identity"].get(method).ok_or_else(|| malformed(method, "identity"))?;
        let scope = auth.get("scope").filter(|scope| *scope != "unscoped");
        let mut token = match method {
            "password" => {
                let known = USER.is_named_in_domain(&proof["user"], "user")?;
                (known && proof["user"]["password"] == self.secret).then(|| Token::new("password", world))
            }
            "application_credential" => {
                find_credential(proof, scope.is_some())?;
                let token = Token { scoped: true, ..Token::new("application_credential", world) };
                (proof["secret"] == self.secret).then_some(token)
            }
            "token" => {
                // It keeps its expiry, so this is no way to renew one.
                let old = proof["id"].as_str().and_then(|id| self.tokens.get(id)).ok_or_else(unknown_token)?;
                Some(Token { methods: vec![old.methods[0], "token"], scoped: false, expires: old.expires })
            }
            _ => None,
        }
        .ok_or_else(|| unauthorized(world))?;

        if let Some(scope) = scope {
            if !PROJECT.is_named_in_domain(&scope["project"], "project")? {
                return Err(unauthorized(world));
            }
            token.scoped = true;
        }
        Ok(token)
    }

    fn issue(&mut self, token: Token, world: &mut World) -> Reply {
        let domain = json!({"id": DOMAIN.id, "name": DOMAIN.name});
        let mut body = json!({
            "methods": token.methods,
            "user": {"domain": domain, "id": USER.id, "name": USER.name, "password_expires_at": null},
            "audit_ids": [world.hex(22)],
            "expires_at": zoneless_date(token.expires) + "Z",
            "issued_at": zoneless_date(world.now()) + "Z",
        });
        if token.scoped {
            body["project"] = json!({"domain": domain, "id": PROJECT.id, "name": PROJECT.name});
            body["is_domain"] = json!(false);
            body["roles"] = json!([{"id": "9fe2ff9ee4384b1894a90878d3e92bab", "name": "member"}]);
            body["catalog"] = self.catalog.clone();
        }
        if token.methods == ["application_credential"] {
            body["application_credential"] = json!({"id": CREDENTIAL.id, "name": CREDENTIAL.name, "restricted": true});
        }
        let id = format!("gAAAAAB{}", world.hex(96));
        self.tokens.insert(id.clone(), token);
        Reply::json(201, json!({"token": body})).header("x-subject-token", id)
    }
}

impl Token {
    /// Its hour runs at the simulator's speed, unless the world is to stand still.
    fn new(method: &'static str, world: &World) -> Self {
        let life =
            if world.still { SignedDuration::from_secs_f64(TOKEN_SECONDS) } else { world.duration(TOKEN_SECONDS) };
        Self { methods: vec![method], scoped: false, expires: world.now() + life }
    }
}

impl Named {
    fn is_named(&self, reference: &Value) -> bool {
        reference.get("id").map_or(reference["name"] == self.name, |id| id == self.id)
    }

    /// An id stands alone, and a name needs its domain.
    fn is_named_in_domain(&self, reference: &Value, noun: &str) -> Answer<bool> {
        match (reference.get("id"), reference.get("domain")) {
            (Some(_), _) => Ok(self.is_named(reference)),
            (None, Some(domain)) => Ok(self.is_named(reference) && DOMAIN.is_named(domain)),
            (None, None) => Err(malformed("domain", noun)),
        }
    }
}

fn find_credential(proof: &Value, with_scope: bool) -> Answer<()> {
    let owned = proof.get("id").is_some() || USER.is_named_in_domain(&proof["user"], "user")?;
    if !owned || !CREDENTIAL.is_named(proof) {
        let wanted = proof["id"].as_str().or(proof["name"].as_str()).unwrap_or_default();
        return Err(error(404, "Not Found", &format!("Could not find Application Credential: {wanted}.")));
    }
    if with_scope {
        let message =
            "Error authenticating with application credential: Application credentials cannot request a scope.";
        let error = json!({"code": 401, "identity": {}, "message": message, "title": "Unauthorized"});
        return Err(Reply::json(401, json!({"error": error})));
    }
    Ok(())
}

fn catalog(regions: &[Region], world: &mut World) -> Value {
    let services = [
        ("volumev3", "cinderv3", Some(Service::Cinder)),
        ("identity", "keystone", None),
        ("compute", "nova", Some(Service::Nova)),
    ];
    let entries = services.map(|(kind, name, service)| {
        let offered = |region: &&Region| service != Some(Service::Cinder) || region.release.cinder.is_some();
        let places = regions.iter().filter(offered).flat_map(|region| [(region, "internal"), (region, "public")]);
        let endpoints = places.map(|(region, interface)| {
            let url = service.map_or(url(world), |service| service.url(region, world));
            json!({"id": world.hex(32), "interface": interface, "region_id": region.name, "url": url, "region": region.name})
        });
        let endpoints: Value = endpoints.collect();
        json!({"endpoints": endpoints, "id": world.hex(32), "type": kind, "name": name})
    });
    json!(entries)
}

fn projects(world: &World) -> Reply {
    let project = json!({
        "id": PROJECT.id,
        "name": PROJECT.name,
        "domain_id": DOMAIN.id,
        "description": "",
        "enabled": true,
        "parent_id": DOMAIN.id,
        "is_domain": false,
        "tags": [],
        "options": {},
        "links": {"self": format!("{}/projects/{}", url(world), PROJECT.id)},
    });
    let links = json!({"next": null, "self": url(world) + "/auth/projects", "previous": null});
    Reply::json(200, json!({"projects": [project], "links": links}))
}

fn version(world: &World) -> Value {
    json!({
        "id": "v3.14",
        "status": "stable",
        "updated": "2020-04-07T00:00:00Z",
        "links": [{"rel": "self", "href": url(world) + "/"}],
        "media-types": [{"base": "application/json", "type": "application/vnd.openstack.identity-v3+json"}],
    })
}

fn error(status: u16, title: &str, message: &str) -> Reply {
    Reply::json(status, json!({"error": {"code": status, "message": message, "title": title}}))
}

/// The same for a wrong password, an unknown project and a token that has expired.
fn unauthorized(world: &World) -> Reply {
    error(401, "Unauthorized", "The request you have made requires authentication.")
        .header("www-authenticate", format!("Keystone uri=\"{}\"", url(world)))
}

fn unknown_token() -> Reply {
    error(404, "Not Found", "Failed to validate token")
}

fn malformed(missing: &str, place: &str) -> Reply {
    let blame = "The server could not comply with the request since it is either malformed or otherwise incorrect. \
                 The client is assumed to be in error.";
    error(400, "Bad Request", &format!("Expecting to find {missing} in {place}. {blame}"))
}
