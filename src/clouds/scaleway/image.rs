//! Images. A marketplace label stands for several: one for each zone, architecture and type of root volume.

use super::Scaleway;
use super::endpoint::{IMAGE_LABELS, IMAGES, LOCAL_IMAGES, Named, if_visible, split_id};
use super::volume::VolumeType;
use crate::clouds::prelude::*;

/// As the Instance API has it.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Image {
    pub id: String,
    pub name: String,
    pub arch: String,
    public: bool,
    #[serde(deserialize_with = "lenient::nullable")]
    pub root_volume: RootSnapshot,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct RootSnapshot {
    volume_type: String,
    /// 0 where Block has the snapshot.
    pub size: u64,
}

#[derive(Deserialize)]
struct Labelled {
    id: String,
    label: String,
    #[serde(default)]
    name: String,
    #[serde(default, deserialize_with = "lenient::nullable")]
    compatible_commercial_types: Vec<String>,
}

/// The one spelling of a label, an id or an import id.
pub fn spelling(image: &str) -> String {
    split_id(image, "").map_or_else(|| image.replace('-', "_").to_lowercase(), |(_, id)| id.into())
}

impl Image {
    pub fn root_type(&self) -> VolumeType {
        if self.root_volume.volume_type == "l_ssd" { VolumeType::LSsd } else { VolumeType::SbsVolume }
    }

    /// `None` for an image that the marketplace does not have.
    pub async fn label(&self, api: &Api<Scaleway>) -> Result<Option<String>> {
        if !self.public {
            return Ok(None);
        }
        let look_up = async { if_visible(LOCAL_IMAGES.at(api, "").one::<Labelled>(&self.id).await) };
        let local = api.remembered(&format!("label {}", self.id), look_up).await?;
        Ok(Option::as_ref(&local).map(|local| local.label.clone()))
    }
}

pub async fn by_id(api: &Api<Scaleway>, zone: &str, id: &str) -> Result<Image> {
    IMAGES.at(api, zone).find(id).await?.ok_or_else(|| Fault::field("image", format!("{zone} has no image {id}")))
}

/// The id of the image under `label` that boots this type of server from this type of volume.
pub async fn by_label(
    api: &Api<Scaleway>,
    zone: &str,
    label: &str,
    server_type: &str,
    root: VolumeType,
) -> Result<String> {
    let (images, local) = (LOCAL_IMAGES.at(api, ""), root == VolumeType::LSsd);
    let list = images.whole_list().by("image_label", label).by("zone", zone);
    let list = list.by("type", if local { "instance_local" } else { "instance_sbs" });
    let found: Vec<Labelled> = match images.all(&list).await {
        Err(Fault { cause: Cause::Gone, .. }) => {
            let known = labels(api).await.unwrap_or_default();
            let near = text::suggestion(label, known.iter().map(|choice| choice.value.as_str()));
            return Err(Fault::field("image", format!("no image has the label {label}{near}")));
        }
        found => found?,
    };
    let fitting =
        found.into_iter().find(|image| image.compatible_commercial_types.iter().any(|name| name == server_type));
    fitting.map(|image| image.id).ok_or_else(|| {
        let root = if local { "a local" } else { "a Block" };
        Fault::field("image", format!("{zone} has no {label} for a {server_type} with {root} root volume"))
    })
}

async fn labels(api: &Api<Scaleway>) -> Result<Vec<Choice>> {
    let images = IMAGE_LABELS.at(api, "");
    let list = images.whole_list().by("include_eol", false);
    let all = api.remembered("labels", images.all::<Labelled>(&list)).await?;
    Ok(all.iter().map(|image| Choice::new(&image.label, &image.label, &image.name)).collect())
}

/// The marketplace's labels, then the project's own images.
pub async fn choices(api: &Api<Scaleway>, zone: &str) -> Result<Vec<Choice>> {
    let images = IMAGES.at(api, zone);
    let own = images.list().by("public", false);
    let (labels, own) = tokio::join!(labels(api), images.all::<Named>(&own));
    let own = own.unwrap_or_default().into_iter().map(|image| Choice::new(image.id, image.name, "your own image"));
    Ok(labels?.into_iter().chain(own).collect())
}
