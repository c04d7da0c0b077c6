//! `assets/schemas/NAME.json`, for editors.

use fleetdeck::clouds::kinds;
use fleetdeck::model::args::Field;
use fleetdeck::settings::Config;
use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::Value;

/// By name: the config's, and that of each kind with Args.
pub fn all() -> impl Iterator<Item = (&'static str, String)> {
    let with_args = kinds().filter(|kind| !kind.fields().fields().is_empty());
    let schemas =
        with_args.map(|kind| (kind.info.name, (kind.schema)())).chain([("config", Field::schema::<Config>())]);
    schemas.map(|(name, schema)| (name, for_editors(name, schema)))
}

fn for_editors(name: &str, schema: Value) -> String {
    let mut schema = Schema::try_from(schema).unwrap();
    schema.insert("title".into(), format!("fleetdeck {name}").into());
    RecursiveTransform(tighten).transform(&mut schema);
    format!("{:#}\n", schema.as_value())
}

/// Refuses unknown fields, as fleetdeck does, and drops the keywords that validators do not know.
fn tighten(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, _| keyword != "format" && !keyword.starts_with("x-"));
    if keywords.contains_key("properties") {
        keywords.insert("additionalProperties".into(), false.into());
    }
}
