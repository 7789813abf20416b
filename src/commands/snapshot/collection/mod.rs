//! All that `explain` has read of a cluster, kept so that it can answer the same from a file. docs/collect.md has the format.

mod mask;
mod pack;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Notes, Snapshot, Supplier, live::Listed};
use crate::{
    api,
    cluster::{Cluster, Kind, Source},
    commands::target::{Selection, parse_selector},
    diagnose::{
        classify::Log,
        context::Revision,
        gather::{self, LogRequest},
        world::{Query, Reply},
    },
    model::{Reference, Time},
    pipeline::{LogKey, Request, Response},
    text,
};

const INDEX: &str = "index.json";
const FORMAT: u32 = 1;

#[derive(Default)]
pub struct Collection {
    index: CollectionIndex,
    /// By their paths.
    lists: BTreeMap<String, Vec<Box<str>>>,
    logs: BTreeMap<String, String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CollectionIndex {
    format: u32,
    began: Option<jiff::Timestamp>,
    ended: Option<jiff::Timestamp>,
    operator_namespace: String,
    /// These three are what was asked about.
    namespace: Option<String>,
    target: Option<String>,
    selector: Option<String>,
    scheduler_fault: Option<String>,
    /// These two say what could not be listed.
    notes: Vec<String>,
    unread: BTreeSet<String>,
    /// Each of these is complete.
    lists: Vec<List>,
    /// Those that were read by themselves.
    objects: Vec<Value>,
    answers: BTreeMap<String, CollectedReply>,
    logs: BTreeMap<String, LogFacts>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct List {
    kind: String,
    namespace: Option<String>,
    only_of_nodes: bool,
    /// Absent for an empty list.
    path: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum CollectedReply {
    Objects(Vec<Value>),
    Names(Vec<String>),
    Allowed(bool),
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LogFacts {
    /// Why it could not be read.
    unavailable: Option<String>,
    /// How many of its last lines came after the request to stop, unless all did.
    lines_after_stop: Option<usize>,
    /// Those of its last lines, for a ready container.
    times: Vec<Time>,
}

pub fn path_of(LogRequest { namespace, pod, container, previous, .. }: &LogRequest) -> String {
    format!("logs/{namespace}/{pod}/{container}/{}.log", if *previous { "previous" } else { "current" })
}

pub fn paths_of_logs(requests: &[Request]) -> HashMap<LogKey, String> {
    let of_one =
        |request: &Request| if let Request::Log(key, log) = request { Some((key.clone(), path_of(log))) } else { None };
    requests.iter().filter_map(of_one).collect()
}

/// Its key in the index, which must stay as it is for the files that users have.
fn key_of(query: &Query) -> Option<String> {
    Some(match query {
        Query::Object(namespace, object) => format!("get {} {object} in {namespace}", object.api_version),
        Query::Names(kind, namespace) => format!("names of {kind} in {namespace}"),
        Query::All(kind, namespace) => format!("list {kind} in {namespace}"),
        Query::Revisions(kind, namespace, labels) => {
            format!("list {kind} in {namespace} with {}", labels.to_selector())
        }
        Query::Pods(namespace, labels) => format!("list Pod in {namespace} with {}", labels.to_selector()),
        Query::ServicesNamed(name) => format!("namespaces with Service/{name}"),
        Query::Access(it) => format!("may {} {} {}.{} in {}", it.account, it.verb, it.resource, it.group, it.namespace),
        Query::RecentLog(..) => return None,
    })
}

/// Keeping what is read from a cluster.
impl Collection {
    pub(super) fn keep_list(&mut self, source: &Source, texts: Vec<Box<str>>) {
        let (namespace, only_of_nodes) = (source.namespace.as_deref().map(String::from), source.is_only_node_events());
        let folder = namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        let path = format!(
            "objects/{folder}{}{}.json",
            if only_of_nodes { "node-" } else { "" },
            source.kind.resource().plural
        );
        let path = (!texts.is_empty()).then_some(path);
        self.lists.extend(path.clone().map(|path| (path, texts)));
        self.index.lists.push(List { kind: source.kind.to_string(), namespace, only_of_nodes, path });
    }

    pub(super) fn keep_object(&mut self, this: &Reference, json: &str) {
        let mut object: Value = serde_json::from_str(json).unwrap_or_default();
        (object["apiVersion"], object["kind"]) = (json!(&*this.api_version), json!(&*this.kind));
        self.index.objects.push(object);
    }

    pub(super) fn keep_reply(&mut self, query: &Query, reply: Option<&Reply>) {
        let answer = match reply {
            Some(Reply::Objects(objects)) => CollectedReply::Objects(objects.clone()),
            Some(Reply::Names(names)) => CollectedReply::Names(names.clone()),
            Some(Reply::Allowed(is_allowed)) => CollectedReply::Allowed(*is_allowed),
            Some(Reply::Errors(_)) | None => return,
        };
        self.index.answers.extend(key_of(query).map(|key| (key, answer)));
    }

    /// A history comes without its objects, so this returns the queries for those.
    pub(super) fn keep_responses(
        &mut self,
        responses: &[Response],
        paths: &HashMap<LogKey, String>,
        cluster: &Cluster,
    ) -> Vec<Query> {
        let mut histories = Vec::new();
        for response in responses {
            match response {
                Response::Log(key, log) => self.keep_log(&paths[key], key, log, &[], cluster),
                Response::Objects(_, query, reply) => self.keep_reply(query, reply.as_ref()),
                Response::Revisions(_, query, _) => histories.push(Query::revisions_of(query.workload())),
                Response::Series(..) => {}
            }
        }
        histories
    }

    pub(super) fn keep_log(&mut self, path: &str, key: &LogKey, log: &Log, times: &[Time], cluster: &Cluster) {
        let Some(pod) = cluster.pod(key.pod) else { return };
        let facts = match gather::Masking::of(cluster, pod, &key.container).log(log.clone()) {
            // A log that is read again for a caller has only its last minutes, and no times.
            Log::Read { text, .. }
                if times.is_empty() && self.logs.get(path).is_some_and(|it| it.len() >= text.len()) =>
            {
                return;
            }
            Log::Read { text, after_stop } => {
                let lines_after_stop = (after_stop > 0).then(|| text[after_stop..].lines().count());
                self.logs.insert(path.into(), text);
                LogFacts { lines_after_stop, times: times.into(), ..LogFacts::default() }
            }
            Log::Unavailable(why) | Log::Withheld(why) if !self.logs.contains_key(path) => {
                LogFacts { unavailable: Some(why), ..LogFacts::default() }
            }
            _ => return,
        };
        self.index.logs.insert(path.into(), facts);
    }

    /// Before anything is explained, the snapshot's notes are those about its lists.
    pub fn begin(snapshot: &mut Snapshot, selection: &Selection) {
        let Snapshot { collecting: Some(collection), pipeline, notes, now, .. } = snapshot else { return };
        let index = &mut collection.index;
        (index.format, index.began, index.operator_namespace) =
            (FORMAT, api::stamp(*now), pipeline.cluster.home.to_string());
        index.namespace.clone_from(&selection.namespace);
        index.target = selection.target.as_ref().map(ToString::to_string);
        index.selector = selection.selector.as_ref().map(ToString::to_string);
        index.scheduler_fault.clone_from(&pipeline.cluster.scheduler_fault);
        (index.notes, index.unread) =
            (notes.0.iter().map(|note| text::sanitize(note)).collect(), pipeline.unread.clone());
    }
}

/// Answering from what was kept.
impl Collection {
    /// `files` are by their paths within it.
    pub(super) fn open(mut files: BTreeMap<String, String>, home: &str) -> Result<Snapshot, String> {
        let broken = |path: &str, why: &dyn std::fmt::Display| format!("{path} of this collection is damaged: {why}");
        let text = files.remove(INDEX).ok_or_else(|| broken(INDEX, &"it is missing"))?;
        let index: Value = serde_json::from_str(&text).map_err(|error| broken(INDEX, &error))?;
        if index["format"] != FORMAT {
            return Err(format!(
                "it is a collection of format {}, and this poddiag reads only format {FORMAT}",
                index["format"]
            ));
        }
        let mut index: CollectionIndex = serde_json::from_value(index).map_err(|error| broken(INDEX, &error))?;
        let home = Some(&*index.operator_namespace).filter(|it| !it.is_empty()).unwrap_or(home);
        let mut snapshot =
            Snapshot::new(Cluster::new(home), Supplier::Files(Default::default()), api::unstamp(index.began));
        for list in &index.lists {
            let Ok(kind) = list.kind.parse::<Kind>() else { continue };
            let (path, mut listed) = (list.path.as_deref().unwrap_or_default(), Listed::default());
            // Whoever passes a collection on may have taken a file out of it.
            let Some(text) = files.remove(path).or(path.is_empty().then(|| "{}".into())) else {
                index.notes.push(format!("the collection lacks {path}, so some causes can be missed"));
                snapshot.is_partial |= kind == Kind::Pod;
                continue;
            };
            let objects: Value = serde_json::from_str(&text).map_err(|error| broken(path, &error))?;
            for object in objects["items"].as_array().into_iter().flatten() {
                listed.add(
                    kind,
                    ["namespace", "name"].map(|key| object["metadata"][key].as_str()),
                    &object.to_string(),
                );
            }
            let source = Source::missing_node_events([]).filter(|_| list.only_of_nodes);
            listed.load(&mut snapshot, &source.unwrap_or(Source::new(kind, list.namespace.as_deref().map(Into::into))));
        }
        for object in &index.objects {
            let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
            snapshot.add_object(&namespace.into(), &Reference::of(object), &object.to_string());
        }
        snapshot.pipeline.cluster.scheduler_fault = index.scheduler_fault.take();
        (snapshot.notes, snapshot.pipeline.unread) = (Notes(index.notes.clone()), index.unread.clone());
        snapshot.supplier = Supplier::Collection(Self { index, lists: BTreeMap::new(), logs: files }.into());
        Ok(snapshot)
    }

    /// What it was collected for, unless the reader asks something else.
    pub(super) fn narrow(&self, asked: Selection) -> Selection {
        let (index, has_a_question) = (&self.index, asked.target.is_some() || asked.selector.is_some());
        let namespace = asked.namespace.clone().or(index.namespace.clone());
        match has_a_question {
            true => Selection { namespace, ..asked },
            false => Selection {
                namespace,
                target: index.target.as_ref().and_then(|it| it.parse().ok()),
                selector: index.selector.as_ref().and_then(|it| parse_selector(it).ok()),
            },
        }
    }

    /// Whether its pods were listed, so that finding none means something.
    pub(super) fn covers(&self, namespace: Option<&str>) -> bool {
        self.index.namespace.as_deref().is_none_or(|own| Some(own) == namespace)
    }

    pub(super) fn ended(&self) -> Time {
        api::unstamp(self.index.ended)
    }

    pub(super) fn reply_to(&self, query: &Query) -> Option<Reply> {
        Some(match self.index.answers.get(&key_of(query)?)? {
            CollectedReply::Objects(objects) => Reply::Objects(objects.clone()),
            CollectedReply::Names(names) => Reply::Names(names.clone()),
            CollectedReply::Allowed(is_allowed) => Reply::Allowed(*is_allowed),
        })
    }

    /// With the times of its lines, where those are known.
    pub(super) fn log(&self, request: &LogRequest) -> Option<(Log, Vec<Time>)> {
        let path = path_of(request);
        let facts = self.index.logs.get(&path)?;
        let Some(text) = self.logs.get(&path) else {
            return Some((Log::Unavailable(facts.unavailable.clone()?), Vec::new()));
        };
        let after_stop = facts.lines_after_stop.map_or(0, |count| gather::start_of_last_lines(text, count));
        Some((Log::Read { text: text.clone(), after_stop }, facts.times.clone()))
    }

    pub(super) fn answer(&self, request: Request) -> Response {
        match request {
            Request::Log(key, request) => Response::Log(key, self.log(&request).map_or(Log::Gone, |(log, _)| log)),
            Request::Objects(key, _, query) => Response::Objects(key, query.clone(), self.reply_to(&query)),
            Request::Revisions(key, query) => {
                let revisions = match self.reply_to(&Query::revisions_of(query.workload())) {
                    Some(Reply::Objects(objects)) => Ok(objects.iter().filter_map(Revision::of).collect()),
                    _ => Err("the collection does not hold the workload's revisions".into()),
                };
                Response::Revisions(key, query, revisions)
            }
            Request::Series(..) => request.refused("a collection has no series"),
        }
    }
}
