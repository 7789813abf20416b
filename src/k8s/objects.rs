//! Reads the objects that an investigation asks for, and single objects of any kind.

use std::time::Duration;

use k8s_openapi::api::authorization::v1::{LocalSubjectAccessReview, ResourceAttributes, SubjectAccessReviewSpec};
use kube::{
    Api, Client,
    api::{DynamicObject, GroupVersionKind, ListParams, PostParams},
    core::{ApiResource, DynamicResourceScope, ObjectMeta, PartialObjectMeta},
    discovery::{self, Scope},
};
use serde_json::{Value, json};

use super::{TIMEOUT, for_each_page, raw::Raw, within};
use crate::{
    diagnose::investigate::{self, AccessReview, Query, Resource, Selection},
    error::ApiError,
    model::Reference,
};

const OBJECTS: u32 = 500;
/// Pods are read only as examples of their workload.
const PODS: u32 = 20;
const ALL_PAGES: Duration = Duration::from_secs(30);

/// `None` if it cannot be answered, as for lack of a right.
pub async fn answer(client: &Client, query: &Query) -> Option<Vec<Value>> {
    match query {
        Query::List { resource, namespace, selection: Selection::Names } => {
            names(api_for(client, *resource, namespace.as_deref()), *resource).await
        }
        Query::List { resource, namespace, selection } => {
            list(api_for(client, *resource, namespace.as_deref()), *resource, selection).await
        }
        Query::Access(review) => Some(vec![json!(is_allowed(client, review).await?)]),
    }
}

/// Asks the server how it serves the kind, since a plural cannot be guessed.
pub async fn read_object(client: &Client, namespace: &str, object: &Reference) -> Result<Value, ApiError> {
    let (group, version) = object.api_version.split_once('/').unwrap_or(("", &object.api_version));
    let kind = GroupVersionKind::gvk(group, version, &object.kind);
    let (resource, capabilities) = within(TIMEOUT, discovery::pinned_kind(client, &kind)).await?;
    let api = match capabilities.scope {
        Scope::Namespaced => Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &resource),
        Scope::Cluster => Api::all_with(client.clone(), &resource),
    };
    Ok(json!(within(TIMEOUT, api.get(&object.name)).await?))
}

fn api_for<K>(client: &Client, resource: Resource, namespace: Option<&str>) -> Api<K>
where
    K: kube::Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>,
{
    match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource.api()),
        None => Api::all_with(client.clone(), &resource.api()),
    }
}

/// Even one object is read with a list, since the operator has that right for what it watches, and not `get`.
async fn list(api: Api<Raw>, resource: Resource, selection: &Selection) -> Option<Vec<Value>> {
    let params = ListParams::default().limit(if resource == Resource::Pod { PODS } else { OBJECTS });
    let params = match selection {
        Selection::All | Selection::Names => params,
        Selection::Named(name) => ListParams::default().fields(&format!("metadata.name={name}")),
        Selection::Labelled(labels) => {
            params.labels(&labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(","))
        }
    };
    let list = within(TIMEOUT, api.list(&params)).await.inspect_err(|error| note(resource, error)).ok()?;
    if is_cut(&list.metadata.continue_) && resource != Resource::Pod {
        return None;
    }
    list.items.iter().map(|raw| Some(investigate::slim(resource, serde_json::from_str(raw.json.get()).ok()?))).collect()
}

/// Names are small, so there is no limit on how many are read, only on how long that takes.
async fn names(api: Api<PartialObjectMeta<Raw>>, resource: Resource) -> Option<Vec<Value>> {
    let mut names = Vec::new();
    let pages = for_each_page(TIMEOUT, &api, ListParams::default(), |page| {
        names.extend(page.into_iter().map(|object| json!(object.metadata.name)));
    });
    tokio::time::timeout(ALL_PAGES, pages).await.ok()?.inspect_err(|error| note(resource, error)).ok()?;
    Some(names)
}

/// Part of a list cannot show that something is absent, or is the only one of its kind.
fn is_cut(continue_token: &Option<String>) -> bool {
    continue_token.as_ref().is_some_and(|token| !token.is_empty())
}

fn note(resource: Resource, error: &ApiError) {
    tracing::debug!("cannot list {}, so an answer may be less specific: {error}", resource.api().plural);
}

async fn is_allowed(client: &Client, review: &AccessReview) -> Option<bool> {
    let AccessReview { namespace, account, verb, group, resource } = review;
    let attributes = ResourceAttributes {
        namespace: Some(namespace.to_string()),
        verb: Some(verb.clone()),
        group: Some(group.clone()),
        resource: Some(resource.clone()),
        ..Default::default()
    };
    let groups =
        ["system:authenticated".into(), "system:serviceaccounts".into(), format!("system:serviceaccounts:{namespace}")];
    let spec = SubjectAccessReviewSpec {
        user: Some(format!("system:serviceaccount:{namespace}:{account}")),
        groups: Some(groups.into()),
        resource_attributes: Some(attributes),
        ..Default::default()
    };
    let metadata = ObjectMeta { namespace: Some(namespace.to_string()), ..Default::default() };
    let review = LocalSubjectAccessReview { metadata, spec, status: None };
    let answer =
        within(TIMEOUT, Api::namespaced(client.clone(), namespace).create(&PostParams::default(), &review)).await;
    Some(answer.ok()?.status?.allowed)
}
