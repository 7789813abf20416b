//! Lays a batch over each of its namespaces, and runs the checks on its objects and on those that it affects.

use std::collections::{BTreeSet, HashSet};

use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::{
    batch::{Batch, Item},
    dry_run::{self, Tried},
    removal,
    report::Report,
};
use crate::{
    cluster::{self, Kind, Object},
    commands::{
        explain::{self, Checked},
        output::Standalone,
        snapshot::{self, Snapshot, WithStored},
        sources::LiveCluster,
    },
    diagnose::{gather, review::Others, world::Plan},
    error::Error,
    model::{Name, ObjectKey, Owner, Reference, Workload},
    source::ObjectSource,
};

const REQUESTS_AT_ONCE: usize = 16;
/// It stands for the address that the API server gives each Service that is not headless.
const ANY_ADDRESS: &str = "192.0.2.1";

pub async fn add_to(
    report: &mut Report,
    batch: Batch<'_>,
    live: Option<&LiveCluster>,
    release: Option<&str>,
    home: &str,
) -> Result<(), Error> {
    let trials = stream::iter(&batch.items).map(|item| dry_run::try_out(item, &batch, live));
    let mut tried: Vec<_> = trials.buffered(REQUESTS_AT_ONCE).collect().await;
    let tags_of = |(source, _): &(&ObjectSource, _)| {
        if let ObjectSource::Chart(chart) = source { chart.tags_cut_short() } else { Vec::new() }
    };
    let tags: Vec<_> = batch.sources.iter().map(tags_of).collect();
    for (item, tried) in batch.items.iter().zip(&mut tried) {
        tried.planned.tags_cut_short.clone_from(&tags[item.source]);
        report.count(&item.this, tried.doubt.take());
    }

    let deployers = removal::deployers(&batch, &tried, release);
    let mut found = Vec::new();
    for namespace in batch.items.iter().map(|item| &item.namespace).collect::<BTreeSet<_>>() {
        let (mut snapshot, mut removed) = (Snapshot::of_nothing(home), Vec::new());
        if let Some(cluster) = live.filter(|_| !namespace.is_empty()) {
            let reading = snapshot::read_namespace(&cluster.client, Some(namespace), home, WithStored::LeftOut);
            let (read, pruned) = tokio::join!(reading, removal::removed(&batch, &deployers, namespace, cluster));
            match read {
                Ok(read) => (snapshot, removed) = (read, pruned),
                Err(error @ Error::Unavailable { .. }) => return Err(error),
                Err(error) => report.notes.add(format!("Namespace {namespace} was checked as if offline: {error}.")),
            }
        }
        found.extend(in_namespace(&mut snapshot, namespace, &batch, &tried, removed).await);
        snapshot.notes.0.drain(..).for_each(|note| report.notes.add(note));
        report.unread.extend(std::mem::take(&mut snapshot.pipeline.unread).into_iter().filter(|_| live.is_some()));
    }
    batch.add_lines(found.iter_mut().map(|it| &mut it.mistake));
    report.add(found);
    Ok(())
}

async fn in_namespace(
    snapshot: &mut Snapshot,
    namespace: &Name,
    batch: &Batch<'_>,
    tried: &[Tried],
    removed: Vec<Value>,
) -> Vec<Standalone> {
    let own: Vec<_> = batch.items.iter().zip(tried).filter(|(item, _)| item.namespace == *namespace).collect();
    let replaced = own.iter().filter_map(|(_, tried)| tried.planned.live.as_ref());
    let mut checked = affected(snapshot, namespace, batch, &Vec::from_iter(replaced.chain(&removed)));
    // What is wrong with the others already is not this change's fault.
    let place_of =
        |Standalone { mistake, .. }: &Standalone| (mistake.check.clone(), mistake.object.key(), mistake.field.clone());
    let mut before: HashSet<_> = explain::review(snapshot, &checked).await.iter().map(place_of).collect();
    before.retain(|(_, object, _)| batch.get(*object).is_none());

    let gone: HashSet<_> = removed.iter().map(|live| Reference::of(live).key(namespace)).collect();
    checked.retain(|(it, _)| !gone.contains(&it.key()));
    lay_over(snapshot, namespace, batch, tried, removed);
    for (item, _) in own {
        checked.push((Checked::Object(namespace.clone(), item.this.clone()), Others::BeforeADeploy));
        if has_pods(item) {
            let workload = Workload {
                namespace: namespace.clone(),
                name: item.this.clone(),
                object: item.this.clone(),
                grouped: false,
            };
            checked.push((Checked::Workload(workload), Others::BeforeADeploy));
        }
    }
    let mut found = explain::review(snapshot, &checked).await;
    found.retain(|it| !before.contains(&place_of(it)));
    found
}

/// The live objects outside the batch that may hang on one that it replaces or removes.
fn affected(snapshot: &mut Snapshot, namespace: &Name, batch: &Batch, changed: &[&Value]) -> Vec<(Checked, Others)> {
    let is_another = |key: ObjectKey| !changed.is_empty() && batch.get(key).is_none();
    let refers_to_others =
        |kind: Kind| kind.is_a_route() || matches!(kind, Kind::HorizontalPodAutoscaler | Kind::StatefulSet);
    let mut objects: Vec<_> =
        snapshot.objects().checked().filter(|(_, it)| Kind::of(it).is_some_and(refers_to_others)).collect();

    let (cluster, changed) = (snapshot.cluster(), Vec::from_iter(changed.iter().map(|live| Reference::of(live))));
    let workloads = changed.iter().filter_map(|it| cluster.owner(it.key(namespace)));
    let in_front = workloads.flat_map(|workload| cluster.services.selecting(namespace, &workload.pod_labels));
    objects.extend(in_front.map(|service| (namespace.clone(), Kind::Service.named(&service.name))));
    objects.retain(|(own, object)| own == namespace && is_another(object.key(own)));
    objects.sort();
    objects.dedup();

    let narrows = |it: &Reference| {
        let (Some(live), planned) = (cluster.services.get(namespace, &it.name), batch.get(it.key(namespace))) else {
            return false;
        };
        let keeps = |port: u16| {
            planned
                .and_then(|it| it.written["spec"]["ports"].as_array())
                .is_some_and(|all| all.iter().any(|it| it["port"] == port))
        };
        it.kind == "Service" && (planned.is_none() || !live.ports.iter().all(|(port, _)| keeps(*port)))
    };
    let may_call_it = changed.iter().any(narrows);
    let may_break = |owner: &&Owner| {
        let starts_pods = if owner.this.kind == "CronJob" {
            !owner.suspended
        } else {
            owner.this.rolls_out() && owner.rollout.wanted > 0
        };
        starts_pods
            && is_another(owner.key())
            && (may_call_it || changed.iter().any(|it| owner.references.get(&it.to_string()).is_some()))
    };
    let workloads =
        cluster.owners().filter(may_break).map(|owner| Checked::Workload(gather::workload_of_owner(cluster, owner)));
    let all = objects.into_iter().map(|(namespace, object)| Checked::Object(namespace, object)).chain(workloads);
    all.map(|it| (it, Others::BeforeADeploy)).collect()
}

fn has_pods(item: &Item) -> bool {
    item.this.pod_spec_field().at("containers").find(&item.written).is_some()
}

fn lay_over(snapshot: &mut Snapshot, namespace: &Name, batch: &Batch, tried: &[Tried], removed: Vec<Value>) {
    let mut plan = Plan::default();
    for live in removed {
        let this = Reference::of(&live);
        remove_the_pods_of(snapshot, this.key(namespace));
        decoded(&live).iter().for_each(|object| snapshot.pipeline.cluster.delete(object, snapshot.now));
        snapshot.objects().lay_over(namespace, &this, None);
        plan.removed.push((namespace.clone(), live));
    }
    // Each namespace gets this account, also one that the deploy is still to make.
    snapshot.objects().lay_over(namespace, &Kind::ServiceAccount.named("default"), Some("{}".into()));
    for (item, tried) in batch.items.iter().zip(tried).filter(|(item, _)| item.this.kind != "CustomResourceDefinition")
    {
        remove_the_pods_of(snapshot, item.key());
        let object = as_deployed(item, tried);
        for object in pod_of(item, tried, &object).into_iter().chain([object]) {
            decoded(&object).into_iter().for_each(|it| snapshot.pipeline.load(it, snapshot.now));
            snapshot.objects().lay_over(&item.namespace, &Reference::of(&object), Some(object.to_string().into()));
        }
        plan.objects.insert(item.key(), tried.planned.clone());
    }
    snapshot.objects().plan = Some(plan);
}

fn decoded(object: &Value) -> Option<Object> {
    cluster::decode(Kind::of(&Reference::of(object))?, &object.to_string()).ok()?
}

fn remove_the_pods_of(snapshot: &mut Snapshot, workload: ObjectKey) {
    let pods: Vec<_> = snapshot.cluster().pods_of(workload).cloned().collect();
    pods.into_iter().for_each(|pod| snapshot.pipeline.cluster.delete(&Object::Pod(pod), snapshot.now));
}

/// With the API's defaults, and without a status that is only about the object as it was.
fn as_deployed(item: &Item, tried: &Tried) -> Value {
    let (kind, mut object) = (Kind::of(&item.this), tried.stored.clone().unwrap_or_else(|| item.written.clone()));
    snapshot::tidy(&mut object);
    object["metadata"] = json!({
        "name": &*item.this.name, "namespace": &*item.namespace,
        "labels": object["metadata"].get("labels").unwrap_or(&json!({})),
        "annotations": object["metadata"].get("annotations").unwrap_or(&json!({})),
    });
    let keeps_it =
        matches!(kind, Some(Kind::Service | Kind::Ingress | Kind::PersistentVolumeClaim | Kind::ResourceQuota));
    object["status"] = tried
        .planned
        .live
        .as_ref()
        .filter(|_| keeps_it)
        .and_then(|live| live.get("status"))
        .cloned()
        .unwrap_or(json!({}));
    if let Some(spec) = object.get_mut("spec").and_then(Value::as_object_mut).filter(|_| kind == Some(Kind::Service)) {
        spec.entry("clusterIP").or_insert(ANY_ADDRESS.into());
    }
    object
}

/// One ready pod stands for all that a workload would have, so that the checks of Services have pods to look at.
fn pod_of(item: &Item, tried: &Tried, deployed: &Value) -> Option<Value> {
    let (this, template) = (&item.this, deployed.pointer("/spec/template")?);
    let serves = has_pods(item) && this.kind != "Job" && deployed["spec"]["replicas"] != 0;
    let owner = json!({"apiVersion": &*this.api_version, "kind": &*this.kind, "name": &*this.name, "controller": true});
    let metadata = json!({
        "name": format!("{}-{}-new", this.name, this.kind.to_lowercase()), "namespace": &*item.namespace,
        "labels": template["metadata"]["labels"], "ownerReferences": [owner],
    });
    // Admission may add a sidecar with ports of its own.
    let mut spec = template["spec"].clone();
    let added = tried
        .planned
        .pod
        .iter()
        .flat_map(|pod| pod.all_containers())
        .map(|it| json!({"name": it.name, "ports": it.ports}));
    let containers = spec.get_mut("containers")?.as_array_mut()?;
    let is_written = |it: &Value| template["spec"].to_string().contains(&format!("\"name\":{}", it["name"]));
    containers.extend(added.filter(|it| !is_written(it)));
    let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status});
    snapshot::tidy(&mut pod);
    serves.then_some(pod)
}
