//! The keys of an account, which `login` asks for.

use crate::clouds::prelude::*;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its description is used")]
pub struct LoginArgs {
    /// The secret key of an API key, not its access key.
    #[schemars(transform = secret)]
    secret: String,
    /// The id of the project to list and to create in. Default: list all.
    #[schemars(transform = common)]
    project: Option<String>,
    /// The zones to list. Default: all.
    zones: Option<Vec<String>>,
    /// Where to create, unless the Args say.
    default_zone: Option<String>,
    /// The id of the project to create in while all are listed.
    default_project: Option<String>,
    /// The id of the organization whose projects can be switched between.
    organization: Option<String>,
}
