//! The live objects that a deploy deletes, because its source no longer makes them. `kubectl apply` deletes none.

use futures::future::join_all;
use serde_json::Value;

use super::{batch::Batch, dry_run::Tried};
use crate::{
    cluster::Kind,
    commands::sources::LiveCluster,
    diagnose::context::{Deployer, mark_of},
    k8s,
    model::Name,
    source::ObjectSource,
};

/// Those that other objects refer to.
const KINDS: [Kind; 7] = [
    Kind::Service,
    Kind::ConfigMap,
    Kind::ServiceAccount,
    Kind::PersistentVolumeClaim,
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
];

/// The tools for which the batch is all that they deploy. `release` is the one that the user has named.
pub fn deployers(batch: &Batch, tried: &[Tried], release: Option<&str>) -> Vec<Deployer> {
    let of_one = |(position, (source, _)): (usize, &(&ObjectSource, _))| match source {
        ObjectSource::Chart(chart) => Some(Deployer::Release(chart.release_name().into())),
        ObjectSource::Manifests(_) => release.map(|name| Deployer::Release(name.into())),
        ObjectSource::Overlay(_) => {
            let own = batch.items.iter().zip(tried).filter(|(item, _)| item.source == position);
            let mut all = own.filter_map(|(_, it)| it.planned.live.as_ref()).map(Deployer::of);
            all.next()?
                .filter(|first| !matches!(first, Deployer::Release(_)) && all.all(|it| it.as_ref() == Some(first)))
        }
    };
    batch.sources.iter().enumerate().filter_map(of_one).collect()
}

pub async fn removed(batch: &Batch<'_>, deployers: &[Deployer], namespace: &Name, cluster: &LiveCluster) -> Vec<Value> {
    let is_pruned = |it: &Value| {
        let of_helm = mark_of(it, crate::diagnose::context::HELM_RELEASE).map(|name| Deployer::Release(name.into()));
        let is_kept = [
            ("helm.sh/resource-policy", "keep"),
            ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
            ("argocd.argoproj.io/sync-options", "Prune=false"),
        ]
        .iter()
        .any(|(key, word)| mark_of(it, key).is_some_and(|value| value.contains(word)));
        let is_its_own = Deployer::of(it).into_iter().chain(of_helm).any(|own| deployers.contains(&own));
        is_its_own && !is_kept && it["metadata"]["ownerReferences"].is_null()
    };
    let of_kind = async |kind: Kind| {
        let mut found = Vec::new();
        for listed in k8s::list_for_history(&cluster.client, kind, namespace).await.unwrap_or_default() {
            let object = kind.named(listed["metadata"]["name"].as_str().unwrap_or_default());
            if is_pruned(&listed) && batch.get(object.key(namespace)).is_none() {
                found.extend(k8s::read_object(&cluster.client, namespace, &object).await);
            }
        }
        found
    };
    join_all(KINDS.into_iter().filter(|_| !deployers.is_empty()).map(of_kind)).await.concat()
}
