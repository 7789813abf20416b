//! The tool or controller that writes an object, and so would undo a change made by hand.

use kube::core::ObjectMeta;

use crate::{api::ManagedBy, text};

const ARGO_ID: &str = "argocd.argoproj.io/tracking-id";
const ARGO_INSTANCE: &str = "argocd.argoproj.io/instance";
const FLUX_KUSTOMIZATION: &str = "kustomize.toolkit.fluxcd.io/name";
const FLUX_RELEASE: &str = "helm.toolkit.fluxcd.io/name";
const CONFIG_SYNC: &str = "configmanagement.gke.io/managed";
const ADD_ON_MODE: &str = "addonmanager.kubernetes.io/mode";
const NAME_BYTES: usize = 317;

/// `controller` is the object's controlling owner, `mark` reads its annotations and labels, and `field_managers`
/// are those of its managedFields.
pub fn manager<'a>(
    controller: Option<String>,
    mark: impl Fn(&str) -> Option<&'a str>,
    field_managers: &[&str],
) -> Option<ManagedBy> {
    // Before version 3, Argo CD marks an object only with a label that charts set as well.
    let by_label =
        || mark("app.kubernetes.io/instance").filter(|_| field_managers.iter().any(|it| it.starts_with("argocd-")));
    let application = mark(ARGO_ID).and_then(|id| id.split(':').next()).or(mark(ARGO_INSTANCE)).or_else(by_label);
    let reverting = controller
        .map(|controller| format!("the operator of {controller}"))
        .or(application.map(|name| format!("Argo CD Application {name}")))
        .or(mark(FLUX_RELEASE).map(|name| format!("Flux HelmRelease {name}")))
        .or(mark(FLUX_KUSTOMIZATION).map(|name| format!("Flux Kustomization {name}")))
        .or((mark(CONFIG_SYNC) == Some("enabled")).then(|| "Config Sync".into()))
        .or((mark(ADD_ON_MODE) == Some("Reconcile")).then(|| "the cluster's add-on manager".into()));
    let reverts = reverting.is_some();
    let name = reverting.or(mark("meta.helm.sh/release-name").map(|name| format!("Helm release {name}")))?;
    Some(ManagedBy { name: text::one_line(&text::sanitize(&name), NAME_BYTES), reverts })
}

pub fn manager_of(object: &serde_json::Value) -> Option<ManagedBy> {
    let metadata: ObjectMeta = serde::Deserialize::deserialize(&object["metadata"]).ok()?;
    let controller = metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
    let mark = |key: &str| [&metadata.annotations, &metadata.labels].into_iter().flatten().find_map(|it| it.get(key));
    let writers: Vec<_> =
        metadata.managed_fields.iter().flatten().filter_map(|entry| entry.manager.as_deref()).collect();
    manager(controller.map(|it| format!("{}/{}", it.kind, it.name)), |key| mark(key).map(String::as_str), &writers)
}
