//! The folders that an account covers.

use futures_util::future::try_join_all;

use super::{Yandex, all};
use crate::clouds::prelude::*;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    id: String,
    name: String,
    status: String,
}

/// Every folder of every cloud. An account with rights on one folder alone finds none this way.
async fn walk(api: &Api<Yandex>) -> Result<Vec<Choice>> {
    let clouds = all::<Container>(api, api.resource_manager.get(&["clouds"]), "clouds").await?;
    let of_each = clouds.read.into_iter().map(|cloud| async move {
        let list = api.resource_manager.get(&["folders"]).query("cloudId", &cloud.id);
        let active = all::<Container>(api, list, "folders").await?.read.into_iter().filter(|f| f.status == "ACTIVE");
        Ok::<_, Fault>(Vec::from_iter(active.map(|folder| Choice {
            aliases: vec![format!("{}/{}", cloud.name, folder.name)],
            ..Choice::new(folder.id, folder.name, &cloud.name)
        })))
    });
    Ok(try_join_all(of_each).await?.concat())
}

/// The folders that can be found, and the account's own whether it can be or not.
pub async fn choices(api: &Api<Yandex>) -> Result<Vec<Choice>> {
    let Some(own) = &api.folder else { return walk(api).await };
    let mut folders = match walk(api).await {
        Err(Fault { cause: Cause::Forbidden, .. }) => Vec::new(),
        outcome => outcome?,
    };
    if folders.iter().all(|folder| folder.value != *own) {
        folders.push(Choice::new(own, own, ""));
    }
    Ok(folders)
}

pub async fn listed(api: &Api<Yandex>) -> Result<Vec<String>> {
    if let Some(own) = &api.folder {
        return Ok(vec![own.clone()]);
    }
    match walk(api).await? {
        none if none.is_empty() => Err(Fault::invalid("no folder can be found; set `folder` in the account")),
        folders => Ok(folders.into_iter().map(|folder| folder.value).collect()),
    }
}

/// The id of the folder that some Args name, or of the account's only one if they name none.
pub async fn meant_by(api: &Api<Yandex>, named: &str) -> Result<String> {
    if super::is_id(named) {
        return Ok(named.into());
    }
    let found = match named {
        "" => listed(api).await?,
        _ => {
            let is_named = |folder: &Choice| folder.name == named || folder.aliases.iter().any(|alias| alias == named);
            choices(api).await?.into_iter().filter(is_named).map(|folder| folder.value).collect()
        }
    };
    match found.as_slice() {
        [only] => Ok(only.clone()),
        [] => Err(Fault::field("folderId", format!("no folder is called {named:?}"))),
        several => Err(Fault::field("folderId", format!("must say which of {}", several.join(", ")))),
    }
}
