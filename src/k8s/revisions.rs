//! Reads the history of a workload.

use kube::{
    Api, Client,
    api::{DynamicObject, GroupVersionKind, ListParams},
    core::ApiResource,
};

use super::{TIMEOUT, for_each_page};
use crate::{diagnose::context::Revision, error::Error, model::Owner};

pub async fn list_revisions(client: &Client, workload: &Owner) -> Result<Vec<Revision>, Error> {
    let kind = if workload.this.kind == "Deployment" { "ReplicaSet" } else { "ControllerRevision" };
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("apps", "v1", kind));
    let api = Api::<DynamicObject>::namespaced_with(client.clone(), &workload.namespace, &resource);
    let selector: Vec<_> = workload.selector.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let params = ListParams::default().labels(&selector.join(","));
    let mut revisions = Vec::new();
    let take =
        |page: Vec<DynamicObject>| revisions.extend(page.iter().filter_map(|it| Revision::of(&serde_json::json!(it))));
    let listed = for_each_page(TIMEOUT, &api, params, take).await;
    listed.map_err(|error| Error::api(&format!("list {}", resource.plural), error))?;
    Ok(revisions)
}
