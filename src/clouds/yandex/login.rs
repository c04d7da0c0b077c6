//! The keys of an account, which `login` asks for.

use crate::clouds::prelude::*;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its description is used")]
pub struct LoginArgs {
    /// The JSON of a service account's authorized key, or an IAM token, which lasts 12 hours at most.
    #[schemars(transform = secret, transform = long)]
    secret: String,
    /// The id of the folder to list. Default: all that can be found.
    #[schemars(transform = common)]
    folder: Option<String>,
    /// For Kazakhstan, api.yandexcloud.kz.
    api_domain: Option<String>,
}
