//! A ConfigMap in which the operator keeps what must outlast both itself and the namespaces that it watches.

use k8s_openapi::{ByteString, api::core::v1::ConfigMap};
use kube::{
    Api, Client,
    api::{Patch, PatchParams},
    core::ObjectMeta,
};

use super::{TIMEOUT, within};
use crate::error::ApiError;

#[derive(Clone)]
pub struct OwnConfigMap {
    api: Api<ConfigMap>,
    name: String,
}

impl OwnConfigMap {
    pub fn new(client: Client, namespace: &str, name: String) -> Self {
        Self { api: Api::namespaced(client, namespace), name }
    }

    pub async fn read(&self, key: &str) -> Result<Option<Vec<u8>>, ApiError> {
        let found = within(TIMEOUT, self.api.get_opt(&self.name)).await?;
        Ok(found.and_then(|config_map| config_map.binary_data?.remove(key)).map(|ByteString(content)| content))
    }

    /// An apply names its object even when it creates it, so a Role can limit that right to this name.
    pub async fn write(&self, key: &str, content: Vec<u8>) -> Result<(), ApiError> {
        let config_map = ConfigMap {
            metadata: ObjectMeta { name: Some(self.name.clone()), ..Default::default() },
            binary_data: Some([(key.into(), ByteString(content))].into()),
            ..Default::default()
        };
        let params = PatchParams::apply("poddiag").force();
        within(TIMEOUT, self.api.patch_metadata(&self.name, &params, &Patch::Apply(config_map))).await.map(drop)
    }
}
