//! An IAM token as it is, or one in exchange for a service account's key or an OAuth token.

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use secrecy::{ExposeSecret, SecretString};

use super::Yandex;
use crate::clouds::prelude::*;

/// Yandex allows an hour. Starting a little early lets this machine's clock be ahead.
const JWT_SECONDS: std::ops::Range<i64> = -30..1_800;

#[derive(Deserialize)]
struct AuthorizedKey {
    id: String,
    #[serde(alias = "serviceAccountId")]
    service_account_id: String,
    #[serde(alias = "privateKey")]
    private_key: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issued {
    iam_token: String,
    #[serde(default, deserialize_with = "lenient::time")]
    expires_at: Option<Timestamp>,
}

pub async fn sign_in(cloud: &Yandex, http: &Http, secret: &SecretString) -> Result<Pass<()>> {
    match secret.expose_secret().trim_start_matches('\u{feff}').trim() {
        key if key.contains(['{', '\n', ' ']) => {
            exchange(cloud, http, "jwt", &jwt(key, &cloud.domain)?, "check the key and this machine's clock").await
        }
        // An IAM token's form may change, so it is the OAuth token that is told by its start.
        token if matches!(token.as_bytes(), [b'y', b'0'..=b'9', b'_', ..] | [b'A', _, b'A', b'A', b'A', ..]) => {
            let hint = "OAuth tokens are being withdrawn: use a service account's key, or a federated yc profile";
            exchange(cloud, http, "yandexPassportOauthToken", token, hint).await
        }
        token => Ok(Pass::lasting(Credential::bearer(token))),
    }
}

async fn exchange(cloud: &Yandex, http: &Http, field: &str, proof: &str, hint: &str) -> Result<Pass<()>> {
    let request = cloud.iam.post(&["tokens"]).purpose(Purpose::SignIn).idempotent().json(json!({field: proof}));
    let reply = http.send(&request, None).await.map_err(|fault| {
        let message = fault.message.replace(proof, text::MASK);
        match fault.cause {
            Cause::Unauthorized | Cause::Refused | Cause::Gone => {
                Fault::new(Cause::Unauthorized, format!("{message}; {hint}"))
            }
            cause => Fault::new(cause, message),
        }
    })?;
    let Issued { iam_token, expires_at } = reply.json()?;
    Ok(Pass { credential: Credential::bearer(&iam_token), expires: expires_at, session: () })
}

fn jwt(key_file: &str, domain: &str) -> Result<String> {
    let unusable = |why: &str| Fault::new(Cause::Secret, format!("the service account's key cannot be used: {why}"));
    let key: AuthorizedKey = serde_json::from_str(key_file)
        .map_err(|_| unusable("expected JSON with id, service_account_id and private_key"))?;
    // Newer keys have a line of text before the PEM.
    let pem = &key.private_key[key.private_key.find("-----BEGIN").unwrap_or(0)..];
    let now = Timestamp::now().as_second();
    let claims = json!({
        "iss": key.service_account_id,
        "aud": format!("https://iam.{domain}/iam/v1/tokens"),
        "iat": now + JWT_SECONDS.start,
        "exp": now + JWT_SECONDS.end,
    });
    let header = Header { kid: Some(key.id), ..Header::new(Algorithm::PS256) };
    EncodingKey::from_rsa_pem(pem.as_bytes())
        .and_then(|signer| jsonwebtoken::encode(&header, &claims, &signer))
        .map_err(|_| unusable("private_key is not an RSA key in PEM"))
}
