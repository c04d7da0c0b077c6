//! What `login` asks on every cloud. Each cloud's own struct adds its secret and its keys of `[accounts.NAME]`.

use schemars::JsonSchema;

use super::Cloud;
use crate::model::args::{Field, Shape};

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its description is used")]
struct Everywhere {
    /// What fleetdeck calls this account.
    #[schemars(length(min = 1, max = 40))]
    name: String,
    /// No write leaves the process.
    #[serde(default)]
    #[schemars(transform = crate::model::args::marks::common)]
    read_only: bool,
    /// Replaces scheme, host and port for every service of the cloud.
    endpoint: Option<String>,
    /// A file of certificates to trust besides the system's.
    cacert: Option<String>,
}

pub fn fields<C: Cloud>() -> Field {
    let everywhere = Field::of::<Everywhere>();
    let mut fields = everywhere.fields().to_vec();
    fields[0].default = C::INFO.name.into();
    fields.splice(1..1, Field::of::<C::Login>().fields().iter().cloned());
    Field { shape: Shape::Object(fields), ..everywhere }
}
