//! Turns the output of `kubectl describe` back into objects. The forms are those of kubectl 1.29 to 1.34.

mod container;
mod others;
mod pod;
mod pod_spec;
mod workload;

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::{
    clock,
    command::PastedCommand,
    events::{self, EventRow},
    outline::Outline,
};
use crate::{
    cluster::Kind,
    model::{Reference, Time, UNKNOWN_NAME, UNKNOWN_NAMESPACE},
};

/// The text does not name its kind, so that is told by a key which only this kind has. The first that fits counts.
const KINDS: [(&str, Kind); 14] = [
    ("StrategyType", Kind::Deployment),
    ("Update Strategy", Kind::StatefulSet),
    ("Desired Number of Nodes Scheduled", Kind::DaemonSet),
    ("Concurrency Policy", Kind::CronJob),
    ("Pods Statuses", Kind::Job),
    ("Pods Status", Kind::ReplicaSet),
    ("Containers", Kind::Pod),
    ("Init Containers", Kind::Pod),
    ("Session Affinity", Kind::Service),
    ("Unschedulable", Kind::Node),
    ("Reclaim Policy", Kind::PersistentVolume),
    ("Access Modes", Kind::PersistentVolumeClaim),
    ("IsDefaultClass", Kind::StorageClass),
    ("Mountable secrets", Kind::ServiceAccount),
];
/// One of these follows the name.
const SECOND_KEYS: [&str; 5] = ["Namespace:", "Labels:", "Roles:", "IsDefaultClass:", "Priority:"];

pub struct Described {
    pub object: Value,
    pub events: Vec<EventRow>,
    /// Whether the text goes on as far as the Events.
    has_events: bool,
    pub newest_time: Option<Time>,
}

/// A paste may also start with a pod's containers.
pub fn begins(lines: &[&str]) -> bool {
    let [first, second] = [0, 1].map(|at| lines.get(at).map_or("", |line| line.trim_start()));
    let third = lines.get(2).map_or("", |line| line.trim_start());
    first.starts_with("Name:") && SECOND_KEYS.iter().any(|key| second.starts_with(key))
        || matches!(first, "Containers:" | "Init Containers:") && third.starts_with("Container ID:")
}

/// `None` for a kind that no rule reads, such as a Secret.
pub fn read(lines: &[String], command: &PastedCommand) -> Result<Option<Described>, String> {
    let outline = Outline(lines);
    let is_a_quota = outline.entries().any(|entry| entry.line.split_whitespace().eq(["Resource", "Used", "Hard"]));
    let kind = KINDS.iter().find(|(key, _)| outline.has(key)).map(|(_, kind)| *kind);
    let Some(kind) = kind.or((is_a_quota && !outline.has("Status")).then_some(Kind::ResourceQuota)) else {
        return Ok(None);
    };
    if kind == Kind::Pod && lines.iter().all(|line| !line.starts_with(' ')) {
        return Err("its `kubectl describe` text has lost its indentation, or ends too early. Copy it from the terminal or a code block".into());
    }
    let mut object = match kind {
        Kind::Pod => pod::read(outline),
        _ if kind.is_owner() => workload::read(kind, outline),
        _ => others::read(kind, outline),
    };
    (object["apiVersion"], object["kind"]) = (kind.api_version().into(), kind.to_string().into());
    let own = object["metadata"].take();
    object["metadata"] = metadata(kind, outline, command);
    own.as_object().into_iter().flatten().for_each(|(key, value)| object["metadata"][key] = value.clone());

    let of_events: Vec<_> = outline
        .below("Events")
        .0
        .iter()
        .map(String::as_str)
        .skip_while(|it| it.is_empty() || events::is_a_heading(it.trim_start()))
        .collect();
    let times = lines.iter().filter(|line| line.contains(", ")).filter_map(|line| {
        let (key, value) = line.trim_start().split_once(':')?;
        ["Start Time", "Started", "Finished", "CreationTimestamp", "RenewTime", "Completed At"]
            .contains(&key)
            .then(|| clock::time(value.trim()))?
    });
    Ok(Some(Described {
        object,
        events: events::rows(&of_events, false).1,
        has_events: outline.has("Events"),
        newest_time: times.max(),
    }))
}

fn metadata(kind: Kind, outline: Outline, command: &PastedCommand) -> Value {
    let asked_for = Some(&*command.namespace).filter(|it| !it.is_empty());
    let namespace = outline.text("Namespace").or(asked_for).unwrap_or(UNKNOWN_NAMESPACE);
    let owner = outline.text("Controlled By").and_then(|it| it.split_once('/')).map(|(kind, name)| {
        let version = kind.parse().map_or("", Kind::api_version);
        [json!({"apiVersion": version, "kind": kind, "name": name, "controller": true})]
    });
    json!({
        "name": outline.text("Name").unwrap_or(UNKNOWN_NAME),
        "namespace": kind.is_namespaced().then_some(namespace),
        "creationTimestamp": clock::stamp(outline.text("CreationTimestamp").or(outline.text("Start Time")).and_then(clock::time)),
        "labels": labels(outline.list("Labels")),
        "annotations": annotations(outline),
        "ownerReferences": owner,
    })
}

/// Those that fit on one line. kubectl cuts the others short.
fn annotations(outline: Outline) -> Map<String, Value> {
    let pairs = outline.list("Annotations").filter_map(|line| line.split_once(": "));
    pairs.filter(|(key, _)| !key.contains([' ', '"'])).map(|(key, value)| (key.into(), value.into())).collect()
}

fn labels<'a>(pairs: impl Iterator<Item = &'a str>) -> Map<String, Value> {
    let pairs = pairs.filter(|pair| !pair.contains([' ', '!'])).filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| (key.into(), value.into())).collect()
}

/// The rows of a table of conditions, which have a type, a status and perhaps a reason.
fn conditions(outline: Outline) -> Vec<Value> {
    let of_one = |line: &str| {
        let mut words = line.split_whitespace();
        let (kind, status) = (words.next()?, words.next().filter(|it| ["True", "False", "Unknown"].contains(it))?);
        Some(json!({"type": kind, "status": status, "reason": words.next()}))
    };
    outline.lines().filter_map(of_one).collect()
}

/// A port's number, or its name.
fn port(text: &str) -> Value {
    text.parse::<u16>().map_or_else(|_| text.into(), Into::into)
}

/// Gives each description the rows of a table that are about its object, and returns the others.
pub fn give_out(rows: Vec<EventRow>, all: &mut [Described]) -> Vec<EventRow> {
    let places: HashMap<_, _> = all.iter().enumerate().map(|(at, it)| (it.identity(), (at, it.has_events))).collect();
    let mut pods = places.iter().filter(|((_, it), _)| it.kind == "Pod").map(|(_, place)| *place);
    let only_pod = pods.next().filter(|_| pods.next().is_none());
    // Events that were cut out of a description are the only described pod's, unless that has its own.
    let only_pod = only_pod.filter(|(_, has_events)| !has_events);
    let mut others = Vec::new();
    for row in rows {
        let about = row.about.clone().unwrap_or(Kind::Pod.named(UNKNOWN_NAME));
        let place = only_pod.filter(|_| about == Kind::Pod.named(UNKNOWN_NAME));
        match place.or_else(|| places.get(&(row.namespace.clone(), about)).copied()) {
            Some((at, false)) => {
                all[at].has_events = true;
                all[at].events.push(row);
            }
            // Its own have their counts, which the table lacks.
            Some((_, true)) => {}
            None => others.push(row),
        }
    }
    others
}

/// The condition of a Deployment is printed without its message, which only its ReplicaSet's Event has.
pub fn tell_deployments_why(all: &mut [Described]) {
    let mut reasons = HashMap::new();
    for it in all.iter() {
        let Some(refusal) = it.events.iter().rfind(|event| event.reason == "FailedCreate") else { continue };
        let (namespace, this) = it.identity();
        let owner =
            Kind::Deployment.named(it.object["metadata"]["ownerReferences"][0]["name"].as_str().unwrap_or_default());
        reasons.extend([this, owner].map(|object| ((namespace.clone(), object), refusal.message.clone())));
    }
    for it in all {
        let reason = reasons.get(&it.identity());
        let conditions =
            it.object.pointer_mut("/status/conditions").and_then(Value::as_array_mut).into_iter().flatten();
        conditions.filter(|it| it["type"] == "ReplicaFailure").for_each(|it| it["message"] = json!(reason));
    }
}

impl Described {
    /// With its namespace, which is empty for a kind that has none.
    pub fn identity(&self) -> (String, Reference) {
        (self.object["metadata"]["namespace"].as_str().unwrap_or_default().into(), Reference::of(&self.object))
    }

    /// The object and its Events.
    pub fn into_objects(mut self, now: Time) -> Vec<Value> {
        let ((namespace, this), moment) = (self.identity(), clock::moment_of(&self, now));
        match Kind::of(&this) {
            Some(Kind::Pod) => pod::complete(&mut self, moment),
            Some(Kind::Job) => workload::tell_how_it_failed(&mut self, moment.time),
            _ => {}
        }
        let Self { mut object, events, .. } = self;
        // An Event that is older than its object would be taken for that of an earlier one of the same name.
        let oldest = events.iter().map(|event| moment.time - event.age_of_the_first);
        let created = oldest.chain(clock::time_in(&object["metadata"]["creationTimestamp"])).min();
        object["metadata"]["creationTimestamp"] = clock::stamp(created.or((this.kind == "Pod").then_some(moment.time)));
        let events =
            events.iter().enumerate().map(|(number, it)| it.as_an_object(&namespace, &this, number, moment.time));
        events.chain([object]).collect()
    }
}
