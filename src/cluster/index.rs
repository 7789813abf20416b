//! Look-ups by namespace, label and name. They are built when first used, and dropped when what they go by changes.
//!
//! They hold only ids, so that a storm of crashes, which changes nothing but statuses, does not have them built again.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, OnceLock},
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};

use super::{Cluster, Object};
use crate::model::{Labels, Name, NameIndex, ObjectKey, Owner, Pod, Service, Uid};

#[derive(Default)]
pub(super) struct Index {
    namespaces: HashMap<Name, NamespaceIndex>,
    /// The namespaces that have a Service of each name.
    services_by_name: OnceLock<HashMap<Name, Vec<Name>>>,
    /// By namespace and claim.
    pods_by_claim: OnceLock<HashMap<(Name, Name), Vec<Uid>>>,
}

#[derive(Default)]
struct NamespaceIndex {
    /// Those that have not finished, by name.
    pods: Vec<Uid>,
    owners: Vec<ObjectKey>,
    pods_by_label: OnceLock<ByLabel<Uid>>,
    pods_without_a_template: OnceLock<Vec<Uid>>,
    servers_by_label: OnceLock<ByLabel<ObjectKey>>,
    servers_by_label_value: OnceLock<(NameIndex, HashMap<Name, Vec<ObjectKey>>)>,
    owners_by_reference: OnceLock<ByLabel<ObjectKey>>,
    owner_names: OnceLock<NameIndex>,
    service_names: OnceLock<NameIndex>,
}

fn grouped<K: Eq + Hash, V>(pairs: impl Iterator<Item = (K, V)>) -> HashMap<K, Vec<V>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    pairs.for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

struct ByLabel<T>(HashMap<(Name, Name), Vec<T>>);

impl<T: Copy> ByLabel<T> {
    fn of<'a>(items: impl Iterator<Item = (T, &'a Labels)>) -> Self {
        Self(grouped(items.flat_map(|(item, labels)| labels.pairs().iter().map(move |pair| (pair.clone(), item)))))
    }

    fn with(&self, label: &(Name, Name)) -> &[T] {
        self.0.get(label).map_or(&[], Vec::as_slice)
    }

    /// Those that have the rarest label of the selector.
    fn candidates(&self, selector: &Labels) -> impl Iterator<Item = T> + use<'_, T> {
        let rarest = selector.pairs().iter().map(|label| self.with(label)).min_by_key(|items| items.len());
        rarest.into_iter().flatten().copied()
    }
}

impl Index {
    pub fn of(cluster: &Cluster) -> Self {
        let mut index = Self::default();
        let mut pods: Vec<_> = cluster.pods().filter(|pod| !pod.is_finished()).collect();
        pods.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        for pod in pods {
            index.namespaces.entry(pod.namespace().clone()).or_default().pods.push(pod.id);
        }
        for (key, owner) in cluster.owners_by_key() {
            index.namespaces.entry(owner.namespace.clone()).or_default().owners.push(key);
        }
        // A namespace without an entry shares the empty one, which must not get its Services' names.
        for service in cluster.services.iter() {
            index.namespaces.entry(service.namespace.clone()).or_default();
        }
        index
    }

    /// Whether an index of the cluster still holds once this object has been applied.
    pub fn outlives(object: &Object, cluster: &Cluster) -> bool {
        match object {
            Object::Pod(new) => cluster.pod(new.id).is_some_and(|old| {
                (&old.name, &old.labels, &old.template, old.is_finished())
                    == (&new.name, &new.labels, &new.template, new.is_finished())
            }),
            Object::Owner(new) => cluster
                .owner(new.key())
                .is_some_and(|old| (&old.pod_labels, &old.references) == (&new.pod_labels, &new.references)),
            Object::Service(_) => false,
            _ => true,
        }
    }
}

/// The objects of one namespace.
#[derive(Clone, Copy)]
pub struct Neighbours<'a> {
    cluster: &'a Cluster,
    namespace: &'a Name,
    index: &'a NamespaceIndex,
}

impl Cluster {
    pub fn in_namespace<'a>(&'a self, namespace: &'a Name) -> Neighbours<'a> {
        static EMPTY: OnceLock<NamespaceIndex> = OnceLock::new();
        let index = self.index().namespaces.get(namespace).unwrap_or_else(|| EMPTY.get_or_init(Default::default));
        Neighbours { cluster: self, namespace, index }
    }

    /// The pods that have not finished, by name.
    pub fn pods_behind<'a>(&'a self, service: &'a Service) -> impl Iterator<Item = &'a Arc<Pod>> {
        let neighbours = self.in_namespace(&service.namespace);
        let candidates = neighbours.pods_by_label().candidates(&service.selector);
        candidates.filter_map(|id| self.pod(id)).filter(|pod| service.selects(&pod.labels))
    }

    /// The workloads whose pods the Service selects, or would select if they had any.
    pub fn workloads_behind<'a>(&'a self, service: &'a Service) -> impl Iterator<Item = &'a Owner> {
        let candidates = self.in_namespace(&service.namespace).servers_by_label().candidates(&service.selector);
        candidates.filter_map(|key| self.owner(key)).filter(|owner| service.selects(&owner.pod_labels))
    }

    /// By name. A pod that has finished holds on to its claims too.
    pub fn pods_that_mount(&self, namespace: &Name, claim: &Name) -> Vec<&Pod> {
        let mounts = self.pods().flat_map(|pod| {
            pod.template.claims.iter().map(move |it| ((pod.namespace().clone(), it.claim.clone()), pod.id))
        });
        let ids = self.index().pods_by_claim.get_or_init(|| grouped(mounts)).get(&(namespace.clone(), claim.clone()));
        let mut pods: Vec<_> = ids.into_iter().flatten().filter_map(|&id| Some(&**self.pod(id)?)).collect();
        pods.sort_by_key(|pod| &pod.name);
        pods.dedup_by_key(|pod| pod.id);
        pods
    }

    pub fn namespaces_with_a_service(&self, name: &str) -> &[Name] {
        let index = || grouped(self.services.iter().map(|it| (it.name.clone(), it.namespace.clone())));
        let by_name = self.index().services_by_name.get_or_init(index);
        by_name.get(&name.into()).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Neighbours<'a> {
    /// Those that have not finished, by name.
    pub fn pods(self) -> impl Iterator<Item = &'a Pod> {
        self.with_ids(&self.index.pods)
    }

    fn with_ids(self, ids: &'a [Uid]) -> impl Iterator<Item = &'a Pod> {
        ids.iter().filter_map(move |&id| Some(&**self.cluster.pod(id)?))
    }

    fn pods_by_label(self) -> &'a ByLabel<Uid> {
        self.index.pods_by_label.get_or_init(|| ByLabel::of(self.pods().map(|pod| (pod.id, &pod.labels))))
    }

    pub fn pods_with(self, key: &str, value: &str) -> impl Iterator<Item = &'a Pod> + use<'a> {
        self.with_ids(self.pods_by_label().with(&(key.into(), value.into())))
    }

    /// Those that have not finished and that the selector fits, by name.
    pub fn pods_selected_by(self, selector: &LabelSelector) -> Vec<&'a Pod> {
        let Ok(matcher) = Selector::try_from(selector.clone()) else { return Vec::new() };
        let by_each_label = selector
            .match_labels
            .iter()
            .flatten()
            .map(|(key, value)| self.pods_by_label().with(&(key.as_str().into(), value.as_str().into())));
        let candidates = by_each_label.min_by_key(|ids| ids.len()).unwrap_or(&self.index.pods);
        self.with_ids(candidates).filter(|pod| matcher.matches(&pod.labels.to_map())).collect()
    }

    /// Bare pods, and those of another project's controller.
    pub fn pods_without_a_template(self) -> impl Iterator<Item = &'a Pod> {
        let has_one = |pod: &Pod| {
            pod.template.controller.as_ref().is_some_and(|it| self.cluster.owner(it.key(self.namespace)).is_some())
        };
        let ids = || self.pods().filter(|pod| !has_one(pod)).map(|pod| pod.id).collect();
        self.with_ids(self.index.pods_without_a_template.get_or_init(ids).as_slice())
    }

    fn owners(self) -> impl Iterator<Item = (ObjectKey, &'a Owner)> {
        self.index.owners.iter().filter_map(move |&key| Some((key, self.cluster.owner(key)?)))
    }

    /// The labels of the workloads that could be behind a Service.
    fn servers(self) -> impl Iterator<Item = (ObjectKey, &'a Labels)> {
        self.owners().filter(|(_, owner)| owner.this.rolls_out()).map(|(key, owner)| (key, &owner.pod_labels))
    }

    fn servers_by_label(self) -> &'a ByLabel<ObjectKey> {
        self.index.servers_by_label.get_or_init(|| ByLabel::of(self.servers()))
    }

    pub fn servers_with(self, label: &(Name, Name)) -> impl Iterator<Item = &'a Owner> + use<'a> {
        self.servers_by_label().with(label).iter().filter_map(move |&key| self.cluster.owner(key))
    }

    /// At least the workloads that have a slip of this label, in its value or in its key.
    pub fn servers_with_nearly(self, label: &(Name, Name)) -> impl Iterator<Item = &'a Owner> {
        let (values, by_value) = self.index.servers_by_label_value.get_or_init(|| {
            let values_of = |(key, labels): (_, &'a Labels)| labels.pairs().iter().map(move |it| (it.1.clone(), key));
            let by_value = grouped(self.servers().flat_map(values_of));
            (by_value.keys().map(|value| &**value).collect(), by_value)
        });
        let mut near = values.near(&label.1);
        if !self.servers_by_label().with(label).is_empty() {
            near.retain(|value| label.1 != *value);
        }
        near.into_iter().flat_map(|value| &by_value[&value.into()]).filter_map(move |&key| self.cluster.owner(key))
    }

    /// The owners whose template names this object, given as `Kind/name`.
    pub fn owners_using(self, reference: &str) -> impl Iterator<Item = &'a Owner> + use<'a> {
        let index = || ByLabel::of(self.owners().map(|(key, owner)| (key, &owner.references)));
        let users = self.index.owners_by_reference.get_or_init(index).with(&(reference.into(), Name::default()));
        users.iter().filter_map(move |&key| self.cluster.owner(key))
    }

    pub fn owner_names(self) -> &'a NameIndex {
        self.index.owner_names.get_or_init(|| self.owners().map(|(_, owner)| &*owner.this.name).collect())
    }

    pub fn service_names(self) -> &'a NameIndex {
        let names = || self.cluster.services.in_namespace(self.namespace).map(|service| &*service.name).collect();
        self.index.service_names.get_or_init(names)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{decode, examples::*};

    #[test]
    fn it_outlives_a_crash_and_shows_it_but_not_a_change_of_labels() {
        let [service, pod, workload] = server("db", 5432);
        let mut cluster = Cluster::new("poddiag");
        for object in [&service, &pod, &workload] {
            cluster.apply(decode(object).unwrap(), 0);
        }
        let mut after = |object| {
            let object = decode(&object).unwrap();
            let is_kept = Index::outlives(&object, &cluster);
            cluster.apply(object, 0);
            let pods = cluster.pods_behind(cluster.services.get("shop", "db").unwrap());
            (is_kept, pods.map(|pod| pod.ready).collect::<Vec<_>>())
        };
        assert_eq!(after(with(workload, json!({"status": {"readyReplicas": 0}}))), (true, vec![true]));
        assert_eq!(after(crashed(pod.clone(), run(1, "Error", 1, 2), "10s")), (true, vec![false]));
        assert_eq!(after(with(pod, json!({"metadata": {"labels": {"app": "other"}}}))), (false, vec![]));
    }
}
