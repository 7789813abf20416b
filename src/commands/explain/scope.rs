//! The pods, workloads and other objects that a question is about.

use std::{collections::HashSet, sync::Arc};

use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use crate::{
    api::{MistakeRecord, PodFailureDiagnosis},
    cause::Cause,
    cluster::{Cluster, Kind, NewestRevision},
    commands::{
        snapshot::{Snapshot, Supplier},
        target::{Selection, Target},
    },
    diagnose::{context::HELM_RELEASE, gather, world::World},
    error::Error,
    k8s,
    model::{Name, ObjectKey, Owner, Pod, Reference, spec::Autoscaler},
};

pub struct Scope {
    /// What was asked, and then what that leads to, such as the Services behind an Ingress.
    parts: Vec<Selection>,
    /// By namespace and name.
    pub pods: Vec<Arc<Pod>>,
    pub owners: Vec<ObjectKey>,
    /// The objects that are asked for by name or belong to the release, each with its namespace.
    pub named: Vec<(Name, Reference)>,
}

impl Scope {
    pub async fn of(selection: &Selection, snapshot: &mut Snapshot) -> Result<Self, Error> {
        let mut named = at_hand(selection, snapshot);
        let unread =
            if named.is_empty() { read_another_kind(selection, snapshot, &mut named).await.err() } else { None };
        let led_to = named.iter().flat_map(|(namespace, object)| led_to(&snapshot.world(namespace), object));
        let parts: Vec<_> = [selection.clone()].into_iter().chain(led_to).collect();

        let cluster = snapshot.cluster();
        let mut pods: Vec<_> =
            cluster.pods().filter(|pod| parts.iter().any(|it| it.has_pod(cluster, pod))).cloned().collect();
        pods.sort_by(|a, b| (a.namespace(), &a.name).cmp(&(b.namespace(), &b.name)));
        let owners = cluster.owners().filter(|owner| parts.iter().any(|it| it.has_owner(cluster, owner)));
        match unread {
            // Its pods can be explained without it.
            Some(error) if pods.is_empty() => Err(error),
            _ => Ok(Self { owners: owners.map(Owner::key).collect(), parts, pods, named }),
        }
    }

    /// Where the newest pods of a Deployment crash too, its older ones say nothing about the template as it is now.
    pub fn leave_out_superseded_pods(&mut self, cluster: &Cluster) {
        let deployments = self.owners.iter().filter_map(|&key| cluster.owner(key));
        for deployment in deployments.filter(|owner| owner.this.kind == "Deployment") {
            let newest = NewestRevision::of(deployment, cluster);
            let (new, old): (Vec<_>, Vec<_>) = cluster.pods_of(deployment.key()).partition(|pod| newest.has(pod));
            // A pod that crashes is ready for a moment in each run.
            if new.iter().any(|pod| pod.runs().next().is_some()) {
                let old: HashSet<_> = old.iter().map(|pod| pod.id).collect();
                self.pods.retain(|pod| !old.contains(&pod.id));
            }
        }
    }

    pub fn asked(&self) -> &Selection {
        &self.parts[0]
    }

    /// Whether no target or label narrows it down.
    pub fn is_whole(&self) -> bool {
        self.asked().target.is_none() && self.asked().selector.is_none()
    }

    /// Whether a mistake that is only Likely is worth telling.
    pub fn is_by_name(&self) -> bool {
        self.asked().target.as_ref().is_some_and(|target| target.kind != "Node" && !target.is_a_release())
    }

    pub fn has_diagnosis(&self, diagnosis: &PodFailureDiagnosis) -> bool {
        // A broken Service no longer leads to the pods that it has cut off.
        let is_named =
            |it: &MistakeRecord| self.named.iter().any(|(namespace, object)| object.key(namespace) == it.object.key());
        let is_cut_off_by_it =
            diagnosis.cause() == Cause::Unreachable && diagnosis.status.mistakes.iter().any(is_named);
        is_cut_off_by_it || self.parts.iter().any(|part| part.has_diagnosis(diagnosis, &self.pods))
    }

    /// The Services that it names or leads to, or that select its pods.
    pub fn services(&self, cluster: &Cluster) -> Vec<(Name, Reference)> {
        let targets = self.parts.iter().filter_map(|it| Some((it.namespace.as_deref()?, it.target.as_ref()?)));
        let named = targets
            .filter(|(_, it)| it.kind == "Service")
            .map(|(namespace, it)| (namespace.into(), it.name.as_str().into()));
        let owners = self.owners.iter().filter_map(|&key| cluster.owner(key)).filter(|owner| owner.this.rolls_out());
        let labels = self
            .pods
            .iter()
            .map(|pod| (pod.namespace(), &pod.labels))
            .chain(owners.map(|it| (&it.namespace, &it.pod_labels)));
        let selecting = labels.flat_map(|(namespace, labels)| cluster.services.selecting(namespace, labels));
        let mut all: Vec<(Name, Name)> =
            named.chain(selecting.map(|it| (it.namespace.clone(), it.name.clone()))).collect();
        all.sort();
        all.dedup();
        all.into_iter().map(|(namespace, name)| (namespace, Kind::Service.named(&name))).collect()
    }

    /// The keys of the objects whose mistakes bear on it.
    pub fn related(&self, cluster: &Cluster) -> HashSet<ObjectKey> {
        let workloads = self.pods.iter().map(|pod| gather::workload_of_pod(cluster, pod).key());
        let objects = self.services(cluster).into_iter().chain(self.named.iter().cloned());
        workloads.chain(self.owners.iter().copied()).chain(objects.map(|(namespace, it)| it.key(&namespace))).collect()
    }
}

pub fn is_of_the_release(world: &World, object: &Reference, release: &str) -> bool {
    world
        .json_at_hand(object, HELM_RELEASE)
        .is_some_and(|json| json["metadata"]["annotations"][HELM_RELEASE] == release)
}

fn at_hand(selection: &Selection, snapshot: &Snapshot) -> Vec<(Name, Reference)> {
    let (Some(target), Some(objects)) = (&selection.target, &snapshot.pipeline.objects) else { return Vec::new() };
    let mut named: Vec<_> = match target.is_a_release() {
        true => objects
            .checked()
            .filter(|(namespace, it)| is_of_the_release(&snapshot.world(namespace), it, &target.name))
            .collect(),
        false => {
            objects.named(&target.name).filter(|(_, it)| target.is(&it.kind, &it.name) && it.kind != "Pod").collect()
        }
    };
    named.retain(|(namespace, _)| namespace.is_empty() || selection.covers(namespace));
    named.sort();
    named
}

/// Looks the target up among all kinds that the cluster serves.
async fn read_another_kind(
    selection: &Selection,
    snapshot: &mut Snapshot,
    named: &mut Vec<(Name, Reference)>,
) -> Result<(), Error> {
    let (Some(target), Supplier::Cluster(client)) = (&selection.target, &snapshot.supplier) else { return Ok(()) };
    if target.is_a_release() || target.kind.parse::<Kind>().is_ok_and(Kind::is_cached) {
        return Ok(());
    }
    let (client, failed) = (client.clone(), |error| Error::api(&format!("read {target}"), error));
    let kinds = k8s::kinds_called(&client, &target.kind.to_lowercase(), &target.name).await.map_err(failed)?;
    if kinds.is_empty() {
        return Err(Error::Usage(format!(
            "the cluster serves no kind {}. `kubectl api-resources` lists those that it does",
            target.kind
        )));
    }
    for (object, is_namespaced) in kinds {
        let namespace = match &selection.namespace {
            _ if !is_namespaced => "",
            Some(namespace) => namespace,
            None => return Err(Error::Usage(format!("name the namespace of {target} with -n"))),
        };
        match k8s::read_object(&client, namespace, &object).await {
            Ok(json) => {
                snapshot.add_object(&namespace.into(), &object, &json.to_string());
                named.push((namespace.into(), object));
            }
            Err(error) if error.is_not_found() => {}
            Err(error) => return Err(failed(error)),
        }
    }
    Ok(())
}

/// What one must look at too, to explain this object.
fn led_to(world: &World, object: &Reference) -> Vec<Selection> {
    let (namespace, name) = (world.namespace, &object.name);
    let all = Selection { namespace: Some(namespace.to_string()), ..Selection::default() };
    let only = |object: &Reference| Selection { target: Some(Target::of(object)), ..all.clone() };
    let further = match Kind::of(object) {
        Some(kind @ Kind::HorizontalPodAutoscaler) => {
            world.get::<Autoscaler>(kind, name).found().map(|it| vec![only(&it.target())])
        }
        Some(kind @ Kind::PodDisruptionBudget) => {
            let selector =
                world.get::<PodDisruptionBudget>(kind, name).found().and_then(|it| it.spec.as_ref()?.selector.clone());
            selector.and_then(|it| it.try_into().ok()).map(|it| vec![Selection { selector: Some(it), ..all.clone() }])
        }
        Some(Kind::PersistentVolumeClaim) => {
            let mounting =
                world.neighbours().pods().filter(|pod| pod.template.claims.iter().any(|it| it.claim == *name));
            Some(mounting.map(|pod| only(&pod.reference())).collect())
        }
        _ => world.cluster.routes.get(&object.key(namespace)).map(|route| {
            let own = route.backends.iter().filter(|backend| backend.namespace == *namespace);
            own.map(|backend| only(&Kind::Service.named(&backend.service))).collect()
        }),
    };
    // Its kind may have been asked for by a short name, and its namespace have been left open.
    [only(object)].into_iter().chain(further.unwrap_or_default()).collect()
}
