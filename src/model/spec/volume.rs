//! A pod's volumes.

use std::fmt;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::model::Field;

api_types! {
    Volume {
        name: String,
        config_map: Option<SourceRef>,
        secret: Option<SourceRef>,
        projected: Option<SourceRef>,
        #[serde(rename = "downwardAPI")]
        downward_api: Option<SourceRef>,
        persistent_volume_claim: Option<SourceRef>,
        host_path: Option<HostPath>,
        empty_dir: Option<EmptyDir>,
    }
    /// Where a variable or a volume comes from.
    SourceRef {
        #[serde(alias = "secretName", alias = "claimName")]
        name: String,
        key: Option<String>,
        optional: Option<bool>,
        items: Option<Vec<KeyToPath>>,
        default_mode: Option<i64>,
        /// The parts of a projected volume.
        sources: Option<Vec<Volume>>,
    }
    KeyToPath {
        key: String,
        path: String,
        mode: Option<i64>,
    }
    HostPath {
        path: String,
    }
    EmptyDir {
        medium: String,
        size_limit: Option<Quantity>,
    }
}

impl SourceRef {
    pub fn items(&self) -> &[KeyToPath] {
        self.items.as_deref().unwrap_or_default()
    }

    pub fn is_optional(&self) -> bool {
        self.optional == Some(true)
    }

    /// The keys that it names. Without any, it takes all.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.key.iter().chain(self.items().iter().map(|item| &item.key)).map(String::as_str)
    }
}

impl Volume {
    pub fn field(&self) -> Field {
        Field::of("volumes").item(&self.name)
    }

    /// Where its files come from, with the name of that field, if the kubelet writes them itself.
    pub fn written_from(&self) -> Option<(&'static str, &SourceRef)> {
        let sources = [("configMap", &self.config_map), ("secret", &self.secret), ("projected", &self.projected)];
        sources.into_iter().find_map(|(field, source)| Some((field, source.as_ref()?)))
    }

    pub fn projections(&self) -> impl Iterator<Item = (&Volume, Field)> {
        let parts = self.projected.iter().flat_map(|projected| projected.sources.iter().flatten());
        parts.enumerate().map(|(index, part)| (part, self.field().at("projected.sources").index(index)))
    }
}

/// "ConfigMap settings", or "volume data".
impl fmt::Display for Volume {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.config_map, &self.secret, &self.persistent_volume_claim) {
            (Some(config_map), ..) => write!(formatter, "ConfigMap {}", config_map.name),
            (_, Some(secret), _) => write!(formatter, "Secret {}", secret.name),
            (.., Some(claim)) => write!(formatter, "claim {}", claim.name),
            _ => write!(formatter, "volume {}", self.name),
        }
    }
}
