//! IAM tokens: the account's own, and those given for a service account's JWT.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::messages::CREATE_TOKEN;
use super::proto::Read;
use super::status::{Answer, Code, require};
use crate::sim::{Request, World};

const LIFETIME: SignedDuration = SignedDuration::from_hours(12);
const CLOCK_SKEW_SECONDS: i64 = 60;

pub struct Iam {
    pub secret: String,
    expiries: HashMap<String, Timestamp>,
}

impl Iam {
    pub fn new(world: &mut World) -> Self {
        let secret = new_token(world);
        Self { expiries: [(secret.clone(), Timestamp::MAX)].into(), secret }
    }

    pub fn admit(&self, request: &Request, world: &World) -> Answer<()> {
        match request.bearer().and_then(|token| self.expiries.get(token)) {
            Some(expiry) if *expiry > world.now() => Ok(()),
            _ => Err(Code::Unauthenticated.because("Token is invalid or has expired.")),
        }
    }

    pub fn exchange(&mut self, request: &Request, world: &mut World) -> Answer {
        let body = CREATE_TOKEN.read(request)?;
        let Some(jwt) = body["jwt"].as_str() else {
            return Err(Code::InvalidArgument
                .because("OAuth token, issued after '2026-06-01', is not supported for IAM token exchange"));
        };
        check_jwt(jwt, world)?;
        let (token, expiry) = (new_token(world), world.now() + LIFETIME);
        self.expiries.insert(token.clone(), expiry);
        Ok(json!({"iamToken": token, "expiresAt": expiry}))
    }
}

fn new_token(world: &mut World) -> String {
    format!("t1.{}.{}", world.hex(40), world.hex(40))
}

/// Checks all but the signature, since the simulator holds no public keys.
fn check_jwt(jwt: &str, world: &World) -> Answer<()> {
    let rule = |holds: bool, fault: &str| require(holds, "jwt", fault);
    let parts: Vec<_> = jwt.split('.').map(|part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap_or_default()).collect();
    rule(parts.len() == 3 && parts.iter().all(|part| !part.is_empty()), "expected three base64url parts")?;
    let [header, claims] = [0, 1].map(|index| serde_json::from_slice::<Value>(&parts[index]).unwrap_or_default());

    rule(header["alg"] == "PS256", "alg must be PS256")?;
    rule(header["typ"] == "JWT", "typ must be JWT")?;
    rule(!header["kid"].text().is_empty(), "kid must name the key")?;
    rule(!claims["iss"].text().is_empty(), "iss must name the service account")?;

    let audience = claims["aud"].get(0).unwrap_or(&claims["aud"]).text();
    let hosts = ["https://iam.api.cloud.yandex.net", "https://iam.api.yandexcloud.kz", &world.origin];
    let addressed = audience.strip_suffix("/iam/v1/tokens").is_some_and(|host| hosts.contains(&host));
    rule(addressed, "aud must be the URL of the token exchange")?;

    let [issued, expires] = ["iat", "exp"].map(|claim| claims[claim].as_i64().unwrap_or_default());
    rule((1..=3600).contains(&expires.saturating_sub(issued)), "exp must be at most 3600 seconds after iat")?;
    if !(issued.saturating_sub(CLOCK_SKEW_SECONDS)..expires).contains(&world.now().as_second()) {
        return Err(Code::Unauthenticated.because("JWT has expired or is not valid yet"));
    }
    Ok(())
}
