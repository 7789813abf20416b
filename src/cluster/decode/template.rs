//! What is kept of a workload's pod template.

use serde::Deserialize;
use serde_json::Value;

use crate::model::Labels;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    containers: Option<Vec<Container>>,
    init_containers: Option<Vec<Container>>,
    volumes: Option<Vec<Source>>,
    service_account_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    name: String,
    resources: Value,
    env: Option<Vec<Source>>,
    env_from: Option<Vec<Source>>,
}

/// A volume, a variable or an item of `envFrom`, or a part of one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    #[serde(alias = "configMapRef", alias = "configMapKeyRef")]
    config_map: Option<Named>,
    persistent_volume_claim: Option<Named>,
    #[serde(alias = "projected")]
    value_from: Option<Box<Source>>,
    sources: Option<Vec<Source>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    #[serde(alias = "claimName")]
    name: String,
}

impl PodSpec {
    fn containers(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().chain(&self.init_containers).flatten()
    }

    pub fn memory_limits(&self) -> Labels {
        let limit = |it: &Container| Some((it.name.clone(), it.resources["limits"]["memory"].as_str()?.to_owned()));
        Labels::new(self.containers().filter_map(limit).collect())
    }

    /// Its ConfigMaps, claims and account, each as a key `Kind/name`.
    pub fn references(&self) -> Labels {
        let mut found = vec![format!("ServiceAccount/{}", self.service_account_name.as_deref().unwrap_or("default"))];
        let of_containers = self.containers().flat_map(|container| container.env.iter().chain(&container.env_from));
        of_containers.chain(&self.volumes).flatten().for_each(|source| source.add_to(&mut found));
        Labels::new(found.into_iter().map(|key| (key, String::new())).collect())
    }
}

impl Source {
    fn add_to(&self, found: &mut Vec<String>) {
        found.extend(self.config_map.iter().map(|it| format!("ConfigMap/{}", it.name)));
        found.extend(self.persistent_volume_claim.iter().map(|it| format!("PersistentVolumeClaim/{}", it.name)));
        let parts = self.value_from.as_deref().into_iter().chain(self.sources.iter().flatten());
        parts.for_each(|part| part.add_to(found));
    }
}
