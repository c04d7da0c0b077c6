//! What a group can refer to. Each list is read by itself, so one that is forbidden costs only its own picker.

use super::{Yandex, all, folders, images, in_folder, platforms};
use crate::clouds::prelude::*;

/// An entry of any of the lists.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    pub id: String,
    name: String,
    description: String,
    status: String,
    pub network_id: String,
    pub zone_id: String,
    v4_cidr_blocks: Vec<String>,
}

impl Entry {
    fn choice(&self) -> Choice {
        let detail = match self.zone_id.as_str() {
            "" => self.description.clone(),
            zone => format!("{zone}  {}", self.v4_cidr_blocks.join(" ")),
        };
        Choice::new(&self.id, if self.name.is_empty() { &self.id } else { &self.name }, detail)
    }
}

pub async fn subnets(api: &Api<Yandex>, folder: &str) -> Result<Vec<Entry>> {
    Ok(in_folder(api, &api.vpc, "subnets", folder).await?.read)
}

/// What `pick(source)` offers within the folder that some Args name.
pub async fn choices(api: &Api<Yandex>, source: &str, folder: &str) -> Result<Vec<Choice>> {
    let folder = folders::meant_by(api, folder);
    let entries: Items<Entry> = match source {
        "folders" => return folders::choices(api).await,
        "platforms" => return Ok(platforms::choices()),
        "images" => return images::choices(api, &folder.await?).await,
        "zones" | "diskTypes" => all(api, api.compute.get(&[source]), source).await?,
        "serviceAccounts" => in_folder(api, &api.iam, source, &folder.await?).await?,
        _ => in_folder(api, &api.vpc, source, &folder.await?).await?,
    };
    Ok(entries.read.iter().filter(|entry| entry.status != "DOWN").map(Entry::choice).collect())
}
