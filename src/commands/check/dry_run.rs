//! Asks the API server what it would say to an object, and to the pod that the object would make.

use std::sync::LazyLock;

use kube::core::response::StatusCause;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::batch::{Batch, Item};
use crate::{
    cluster::Kind,
    commands::sources::LiveCluster,
    diagnose::{
        context::mark_of,
        subject::names,
        world::{Planned, Rejected, Rejection},
    },
    error::{ApiError, Reason},
    k8s::{self, ServedKind, TIMEOUT, Verb, within},
    model::{Reference, spec::PodSpec},
    source::ObjectSource,
    text,
};

const MESSAGE_BYTES: usize = 900;
const OF_A_CHANGE: [&str; 5] =
    ["immutable", "updates to statefulset spec", "may not change", "pod updates may not", "cannot change"];

#[derive(Default)]
pub struct Tried {
    pub planned: Planned,
    /// As the API server would store it.
    pub stored: Option<Value>,
    /// Why some of it could not be tried.
    pub doubt: Option<String>,
}

pub async fn try_out(item: &Item, batch: &Batch<'_>, cluster: Option<&LiveCluster>) -> Tried {
    let mut planned =
        Planned { namespace: item.namespace.clone(), written: item.written.clone(), ..Planned::default() };
    let Some(cluster) = cluster else { return Tried { planned, ..Tried::default() } };
    let Some(kind) = cluster.served.kind_of(&item.this) else {
        planned.rejections.extend(not_served(item, batch, cluster));
        return Tried { planned, ..Tried::default() };
    };
    let mut trial = Trial { item, batch, cluster, kind, tried: Tried { planned, ..Tried::default() } };
    if let Err(error) = trial.run().await {
        trial.tried.doubt = Some(doubt(&error));
    }
    trial.tried
}

/// `None` where the same deploy may bring its CRD, or its server may only be down.
fn not_served(item: &Item, batch: &Batch, cluster: &LiveCluster) -> Option<Rejection> {
    let group = item.this.api_version.rsplit_once('/').map_or("", |(group, _)| group);
    let is_in_a_chart =
        |(source, _): &(&ObjectSource, _)| matches!(source, ObjectSource::Chart(chart) if chart.has_crds_of(group));
    let defines_it = |it: &Item| it.this.kind == "CustomResourceDefinition" && it.written["spec"]["group"] == group;
    let may_come =
        group.contains('.') && (batch.items.iter().any(defines_it) || batch.sources.iter().any(is_in_a_chart));
    if may_come || cluster.served.stale.iter().any(|it| item.this.api_version == &**it) {
        return None;
    }
    let is_its_successor = |it: &&ServedKind| {
        it.resource.kind == *item.this.kind && (it.resource.group == group || matches!(group, "" | "extensions"))
    };
    let versions = cluster.served.kinds.iter().filter(is_its_successor).map(|it| &it.resource.api_version);
    Some(Rejection { of: Rejected::Kind, field: String::new(), message: names::list(versions) })
}

struct Trial<'a> {
    item: &'a Item,
    batch: &'a Batch<'a>,
    cluster: &'a LiveCluster,
    kind: &'a ServedKind,
    tried: Tried,
}

impl Trial<'_> {
    async fn run(&mut self) -> Result<(), ApiError> {
        let (Item { namespace, this, written, .. }, client) = (self.item, &self.cluster.client);
        // A CRD is large, and nothing that is checked hangs on whether it is valid.
        if this.kind == "CustomResourceDefinition" {
            return Ok(());
        }
        let api = self.kind.api(client, namespace);
        let can_exist = !this.name.contains(['/', '%', ' ', '?', '#']) && written["metadata"]["name"].is_string();
        if can_exist {
            self.tried.planned.live = within(TIMEOUT, api.get_opt(&this.name)).await?.map(|live| json!(live));
        }
        let (verb, object) = request_for(self.item, self.tried.planned.live.as_ref());
        match k8s::dry_run(client, &api, verb, &object).await {
            Ok(stored) => self.tried.stored = Some(stored),
            // It is deleted first, and all else about it has passed.
            Err((error, _)) if error.is_conflict() => {}
            Err((error, _)) if error.reason == Reason::NamespaceGone => return self.in_another_namespace(error).await,
            Err(refusal) => return self.note(Rejected::Object, refusal),
        }
        let Some(pod) = pod_of(self.item, self.batch) else { return Ok(()) };
        let pods = self.cluster.served.kind_of(&Kind::Pod.named("")).unwrap_or(self.kind).api(client, namespace);
        match k8s::dry_run(client, &pods, Verb::Create, &pod).await {
            Ok(admitted) => self.tried.planned.pod = PodSpec::deserialize(&admitted["spec"]).ok(),
            // Other checks tell of these, and know what the rest of the deploy brings.
            Err((error, _)) if error.reason == Reason::QuotaExceeded || error.message.contains("service account") => {}
            Err(refusal) => return self.note(Rejected::Pod, refusal),
        }
        Ok(())
    }

    /// Its fields are valid or not wherever it goes. What admission says there proves nothing.
    async fn in_another_namespace(&mut self, why: ApiError) -> Result<(), ApiError> {
        let (client, mut object) = (&self.cluster.client, self.item.written.clone());
        object["metadata"]["namespace"] = "default".into();
        match k8s::dry_run(client, &self.kind.api(client, "default"), Verb::Create, &object).await {
            Err(refusal) if refusal.0.reason == Reason::Invalid => self.note(Rejected::Object, refusal),
            _ => Err(why),
        }
    }

    /// Fails with a refusal that is about the user's rights or the server, and not about the object.
    fn note(&mut self, of_admission: Rejected, (error, causes): (ApiError, Vec<StatusCause>)) -> Result<(), ApiError> {
        let says = |words: &str| error.message.contains(words);
        let rejections = &mut self.tried.planned.rejections;
        match error.reason {
            Reason::Forbidden if is_for_lack_of_a_right(&error) => return Err(error),
            _ if says("does not support dry run") => return Err(error),
            Reason::AdmissionDenied | Reason::QuotaExceeded | Reason::Forbidden => {
                let why = error.message.split_once(" is forbidden: ").map_or(&*error.message, |(_, why)| why);
                rejections.push(Rejection {
                    of: of_admission,
                    field: String::new(),
                    message: text::one_line(why, MESSAGE_BYTES),
                });
            }
            Reason::Invalid if !causes.is_empty() => {
                // A pod's fields are those of the template.
                let base = if of_admission == Rejected::Pod {
                    self.item.this.pod_spec_field().parent().to_string()
                } else {
                    String::new()
                };
                rejections
                    .extend(causes.iter().map(|cause| of_a_field(&format!("{base}.{}", cause.field), &cause.message)));
            }
            _ if says("unknown field \"") || says("field not declared in schema") => {
                rejections.extend(unknown_fields(&error.message))
            }
            Reason::Invalid => rejections.push(of_a_field("", error.message.rsplit(": ").next().unwrap_or_default())),
            _ => return Err(error),
        }
        Ok(())
    }
}

fn is_for_lack_of_a_right(error: &ApiError) -> bool {
    error.code == Some(401) || error.message.contains("\" cannot ") || error.message.contains("attempting to grant")
}

fn doubt(error: &ApiError) -> String {
    match error.reason {
        Reason::Forbidden if is_for_lack_of_a_right(error) => "a dry run takes the rights of the real write".into(),
        Reason::NamespaceGone => "its namespace does not exist yet".into(),
        _ => text::one_line(&error.message, 200),
    }
}

/// The server quotes the value, which may be a variable's or a whole template.
fn of_a_field(field: &str, message: &str) -> Rejection {
    static QUOTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)^\w+ value: (?:([\w.*&]*[{\[].*[}\]])|"(?:[^"\\]|\\.)*"): "#).expect("the pattern is valid")
    });
    let is_private = [".env[", ".args", ".command", "data"].iter().any(|it| field.replace("metadata", "").contains(it));
    let hidden =
        QUOTE.captures(message).filter(|found| is_private || found.get(1).is_some() || found[0].contains("\"\""));
    let message = &message[hidden.map_or(0, |found| found[0].len())..];
    let of = if OF_A_CHANGE.iter().any(|words| message.contains(words)) { Rejected::Change } else { Rejected::Field };
    let first_line = message.lines().next().unwrap_or_default().trim_start_matches("Forbidden: ");
    Rejection { of, field: field.into(), message: text::one_line(&text::sanitize(first_line), MESSAGE_BYTES) }
}

fn unknown_fields(message: &str) -> Vec<Rejection> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"unknown field "([^"]+)"|(\S+): field not declared"#).expect("the pattern is valid")
    });
    let of_one = |(_, [field]): (&str, [&str; 1])| {
        let message = format!("it has no field {} there", field.rsplit('.').next().unwrap_or(field));
        Rejection { of: Rejected::Field, field: field.into(), message }
    };
    FIELD.captures_iter(message).map(|found| of_one(found.extract())).collect()
}

/// An apply would keep what the last deploy wrote and this one drops, so a kind that allows it is replaced.
fn request_for(Item { this, written, .. }: &Item, live: Option<&Value>) -> (Verb, Value) {
    let is_made_anew = ["helm.sh/hook", "argocd.argoproj.io/hook", "kustomize.toolkit.fluxcd.io/force"]
        .iter()
        .any(|key| mark_of(written, key).is_some())
        || mark_of(written, "argocd.argoproj.io/sync-options").is_some_and(|it| it.contains("Force=true"));
    let mut object = written.clone();
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.retain(|key, _| !["resourceVersion", "uid", "managedFields"].contains(&key.as_str()));
    }
    let Some(live) = live.filter(|_| !is_made_anew) else { return (Verb::Create, object) };
    use Kind::*;
    if !matches!(Kind::of(this), Some(Deployment | StatefulSet | DaemonSet | CronJob | Service | ConfigMap | Ingress)) {
        return (Verb::Apply, object);
    }
    // An autoscaler and a load balancer's webhook set these.
    for key in ["replicas", "loadBalancerClass"] {
        if let (Some(spec), Some(value)) =
            (object.get_mut("spec").and_then(Value::as_object_mut), live["spec"].get(key))
        {
            spec.entry(key).or_insert(value.clone());
        }
    }
    (Verb::Replace, object)
}

/// The pod that its controller would make, without the references to what the same deploy brings.
fn pod_of(item: &Item, batch: &Batch) -> Option<Value> {
    let template = item
        .this
        .pod_spec_field()
        .parent()
        .find(&item.written)
        .filter(|_| Kind::of(&item.this).is_some_and(Kind::is_owner))?;
    let mut spec = template["spec"].as_object()?.clone();
    let planned = [
        ("serviceAccountName", "ServiceAccount", &*item.namespace),
        ("serviceAccount", "ServiceAccount", &*item.namespace),
        ("priorityClassName", "PriorityClass", ""),
        ("runtimeClassName", "RuntimeClass", ""),
    ];
    for (key, kind, namespace) in planned {
        let name = spec.get(key).and_then(Value::as_str).unwrap_or_default();
        if batch.get(Reference::new("", kind, name).key(namespace)).is_some() {
            spec.remove(key);
        }
    }
    for claim in item.written["spec"]["volumeClaimTemplates"].as_array().into_iter().flatten() {
        let (name, volumes) = (&claim["metadata"]["name"], spec.entry("volumes").or_insert(json!([])).as_array_mut()?);
        volumes.retain(|volume| volume["name"] != *name);
        volumes.push(json!({"name": name, "persistentVolumeClaim": {"claimName": name}}));
    }
    let (labels, annotations) = (&template["metadata"]["labels"], &template["metadata"]["annotations"]);
    let metadata =
        json!({"generateName": format!("{}-", item.this.name), "labels": labels, "annotations": annotations});
    Some(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_refusal_keeps_no_value_of_a_variable_and_no_template() {
        let told = |field, message| super::of_a_field(field, message).message;
        assert_eq!(
            told("spec.template", r#"Invalid value: {"env":[{"value":"4711"}]}: field is immutable"#),
            "field is immutable"
        );
        assert_eq!(told("spec.containers[0].env[1].name", r#"Invalid value: "a \" b": no"#), "no");
        assert_eq!(told("metadata.name", r#"Invalid value: "A_b": no"#), r#"Invalid value: "A_b": no"#);
    }
}
