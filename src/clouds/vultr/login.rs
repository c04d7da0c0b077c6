//! The keys of an account, which `login` asks for.

use crate::clouds::prelude::*;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its description is used")]
pub struct LoginArgs {
    /// An API key, whose access control must allow this machine's address.
    #[schemars(transform = secret)]
    secret: String,
}
