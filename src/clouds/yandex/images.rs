//! Images and their families. A template takes only an id, and a family's newest image changes from week to week.

use std::collections::HashSet;
use std::sync::Arc;

use super::{LARGEST_PAGE, Yandex, is_id, page};
use crate::clouds::prelude::*;

const PUBLIC_FOLDER: &str = "standard-images";

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Image {
    pub id: String,
    pub name: String,
    pub family: String,
    /// In bytes.
    #[serde(deserialize_with = "lenient::number")]
    pub min_disk_size: f64,
    #[serde(deserialize_with = "lenient::time")]
    created_at: Option<Timestamp>,
}

impl Image {
    /// One of which nothing else is known.
    pub fn bare(id: &str) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    /// `None` if there is none. One that the account may not read is known by its id alone.
    pub async fn by_id(api: &Api<Yandex>, id: &str) -> Result<Option<Self>> {
        let fetch = async {
            match api.find(api.compute.get(&["images", id])).await {
                Err(Fault { cause: Cause::Forbidden, .. }) => Ok(Some(Self::bare(id))),
                outcome => outcome?.map(|reply| reply.json()).transpose(),
            }
        };
        api.remembered(&format!("image {id}"), fetch).await.map(Arc::unwrap_or_clone)
    }

    /// By its id, or as the newest of a family: the folder's own family before a public one.
    pub async fn named(api: &Api<Yandex>, folder: &str, name: &str) -> Result<Option<Self>> {
        if is_id(name) {
            return Self::by_id(api, name).await;
        }
        let newest = |folder| {
            api.find(api.compute.get(&["images:latestByFamily"]).query("folderId", folder).query("family", name))
        };
        let (own, public) = tokio::join!(newest(folder), newest(PUBLIC_FOLDER));
        let found = match own {
            Ok(None) | Err(Fault { cause: Cause::Forbidden, .. }) => public?,
            own => own?,
        };
        found.map(|reply| reply.json()).transpose()
    }

    /// Newest first. The public folder holds years of builds, so one page has to do.
    async fn recent(api: &Api<Yandex>, folder: &str) -> Result<Vec<Self>> {
        let list = api.compute.get(&["images"]).query("folderId", folder).query("orderBy", "createdAt desc");
        let mut images = page::<Self>(api, list.query("pageSize", LARGEST_PAGE), "images").await?.0.read;
        images.sort_by(|a, b| (b.created_at, &b.name).cmp(&(a.created_at, &a.name)));
        Ok(images)
    }
}

/// The families, each as itself, and then the images: the folder's own, and of the public ones each family's newest.
pub async fn choices(api: &Api<Yandex>, folder: &str) -> Result<Vec<Choice>> {
    let public = api.remembered("public images", Image::recent(api, PUBLIC_FOLDER));
    let (own, public) = match tokio::join!(Image::recent(api, folder), public) {
        (Err(fault), Err(_)) => return Err(fault),
        (own, public) => (own.unwrap_or_default(), public.unwrap_or_default()),
    };
    let (mut families, mut images, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (index, Image { id, name, family, .. }) in own.iter().chain(public.iter()).enumerate() {
        let newest = !family.is_empty() && seen.insert(family);
        families.extend(newest.then(|| Choice::new(family, family, format!("family; its newest is {name}"))));
        let shown = if name.is_empty() || name == family { id } else { name };
        images.push(Choice { hidden: index >= own.len() && !newest, ..Choice::new(id, shown, family) });
    }
    families.sort_by(|a, b| text::natural(&a.name, &b.name));
    Ok([families, images].concat())
}
