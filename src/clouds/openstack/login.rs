//! The keys of an account, which `login` asks for.

use crate::clouds::prelude::*;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its description is used")]
pub struct LoginArgs {
    /// Keystone's URL.
    auth_url: String,
    /// The user's password, or the application credential's secret.
    #[schemars(transform = secret)]
    secret: String,
    /// For a password: the user's name.
    #[schemars(transform = common)]
    username: Option<String>,
    /// For a password: the project's name.
    #[schemars(transform = common)]
    project: Option<String>,
    /// The id of an application credential, in place of a user and a project.
    #[schemars(transform = common)]
    application_credential: Option<String>,
    /// The name of the user's domain. Default: the default domain.
    user_domain: Option<String>,
    /// The name of the project's domain. Default: the default domain.
    project_domain: Option<String>,
    /// Which of the catalog's endpoints to use: public (the default), internal or admin.
    interface: Option<String>,
    /// The regions to list. Default: all.
    zones: Option<Vec<String>>,
}
