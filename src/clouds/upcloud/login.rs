//! The keys of an account, which `login` asks for.

use crate::clouds::prelude::*;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its description is used")]
pub struct LoginArgs {
    /// An API token, or with a username its password.
    #[schemars(transform = secret)]
    secret: String,
    /// Only for a password: the account or subaccount, with API access switched on.
    #[schemars(transform = common)]
    username: Option<String>,
}
