//! A cluster at one moment, read live or from files, with a pipeline over it and whoever answers its requests.

mod archive;
mod collection;
mod documents;
mod files;
mod items;
mod kept_logs;
mod live;
mod manifests;
mod mirror;
mod objects;
mod saved;
mod series;
mod supplier;
mod yaml;

use std::collections::HashMap;

pub use collection::Collection;
pub use files::{read as read_files, read_text};
pub use items::tidy;
pub use kept_logs::KeptLogs;
pub use live::{WithStored, read as read_cluster, read_and_collect, read_namespace, with_its_surroundings};
pub use manifests::for_each_manifest;
pub use mirror::Mirror;
pub use objects::built_in_kind;
pub use supplier::Supplier;

use self::series::SeriesSupplier;
use super::{
    output::{order, sanitized},
    prometheus,
};
use crate::{
    api::PodFailureDiagnosis,
    cluster::Cluster,
    commands::target::Selection,
    diagnose::{
        classify::Log,
        gather::LogRequest,
        world::{Objects, Query, Reply, World},
    },
    error::Error,
    model::{Name, Reference, Time},
    pipeline::{LogKey, Pipeline, Remark, Request, Responder, Response},
    prometheus::Prometheus,
};

pub struct Snapshot {
    pub pipeline: Pipeline,
    pub now: Time,
    pub notes: Notes,
    /// Whether part of the input was skipped, so that pods may be missing.
    pub is_partial: bool,
    /// Whether the log of a ready container was wanted, and could not be read.
    pub misses_ready_logs: bool,
    /// Whether the input has no time, but only ages or not even those. `now` then means nothing.
    pub is_timeless: bool,
    pub supplier: Supplier,
    /// Where all that is read is kept, for `poddiag collect`.
    pub collecting: Option<Box<Collection>>,
    /// The logs that earlier snapshots have read, for `poddiag ui`.
    pub kept_logs: Option<KeptLogs>,
    series: SeriesSupplier,
}

/// What could not be read, or is wrong with the input.
#[derive(Default)]
pub struct Notes(pub Vec<String>);

impl Notes {
    pub fn add(&mut self, note: String) {
        if !self.0.contains(&note) {
            self.0.push(note);
        }
    }
}

impl Snapshot {
    pub fn new(cluster: Cluster, supplier: Supplier, now: Time) -> Self {
        Self {
            pipeline: Pipeline::for_snapshot(cluster),
            now,
            notes: Notes::default(),
            is_partial: false,
            misses_ready_logs: false,
            is_timeless: false,
            supplier,
            collecting: None,
            kept_logs: None,
            series: SeriesSupplier::default(),
        }
    }

    /// It knows no object, and so proves none absent.
    pub fn of_nothing(home: &str) -> Self {
        let mut snapshot = Self::new(Cluster::new(home), Supplier::Files(Default::default()), crate::model::now());
        (snapshot.pipeline.cluster.is_saved, *snapshot.objects()) = (true, Objects::saved());
        snapshot
    }

    /// Fills in what a collection was made for, and refuses a namespace that it did not list.
    pub fn narrow(&self, asked: Selection) -> Result<Selection, Error> {
        let Supplier::Collection(collection) = &self.supplier else { return Ok(asked) };
        let selection = collection.narrow(asked);
        if !collection.covers(selection.namespace.as_deref()) {
            return Err(Error::NotFound(format!("pod{} in the input", selection.place())));
        }
        Ok(selection)
    }

    pub fn look_back_with(&mut self, prometheus: Option<Prometheus>) {
        self.pipeline.history = prometheus.as_ref().map(|prometheus| prometheus::history(prometheus, Vec::new()));
        self.series.prometheus = prometheus;
    }

    pub fn cluster(&self) -> &Cluster {
        &self.pipeline.cluster
    }

    pub fn objects(&mut self) -> &mut Objects {
        self.pipeline.objects.get_or_insert_default()
    }

    /// With the objects that have been read so far.
    pub fn world<'a>(&'a self, namespace: &'a Name) -> World<'a> {
        let objects = self.pipeline.objects.as_ref().expect("the pipeline of a snapshot shares its objects");
        World::new(self.cluster(), objects, namespace, self.now)
    }

    /// Answers the pipeline's requests until it has none left, and all that it has found is in its diagnoses.
    pub async fn finish(&mut self) {
        loop {
            let requests = self.pipeline.take_requests();
            if !requests.is_empty() {
                let responses = self.fetch(requests).await;
                self.pipeline.on_responses(responses, self.now);
            } else if !self.pipeline.settle(self.now) {
                break;
            }
        }
        debug_assert_eq!(self.pipeline.unfinished(), 0, "in a snapshot, a run waits for nothing but its answer");
        self.note_remarks();
    }

    pub async fn fetch(&mut self, mut requests: Vec<Request>) -> Vec<Response> {
        let known = self.kept_logs.as_mut().map(|kept| kept.answer(&mut requests)).unwrap_or_default();
        let paths = self.collecting.as_ref().map(|_| collection::paths_of_logs(&requests)).unwrap_or_default();
        let (of_series, others) = requests.into_iter().partition(|request| request.server() == Responder::Prometheus);
        let others = self.supplier.answer(others, &self.pipeline.cluster, &mut self.notes);
        let (mut responses, series) = tokio::join!(others, self.series.answer(of_series));
        if let Some(collection) = &mut self.collecting {
            let histories = collection.keep_responses(&responses, &paths, &self.pipeline.cluster);
            self.reply_to(histories).await;
        }
        self.kept_logs.iter_mut().for_each(|kept| kept.keep(&responses));
        responses.extend(series);
        known.into_iter().chain(responses).collect()
    }

    pub async fn reply_to(&mut self, queries: impl IntoIterator<Item = Query>) -> Vec<(Query, Option<Reply>)> {
        let replies = self.supplier.reply_to(queries).await;
        if let Some(collection) = &mut self.collecting {
            replies.iter().for_each(|(query, reply)| collection.keep_reply(query, reply.as_ref()));
        }
        replies
    }

    /// The logs of running containers, each with the times of its lines if those are known.
    pub async fn running_logs(&mut self, requests: Vec<(LogKey, LogRequest)>) -> Vec<(LogKey, Log, Vec<Time>)> {
        if let Some(logs) = self.kept_logs.as_ref().and_then(|kept| kept.of_ready_containers(&requests)) {
            return logs;
        }
        let paths: HashMap<_, _> = requests.iter().map(|(key, it)| (key.clone(), collection::path_of(it))).collect();
        let logs = self.supplier.running_logs(requests, &self.pipeline.cluster, &mut self.notes).await;
        if let Some(collection) = &mut self.collecting {
            logs.iter().for_each(|(key, log, times)| {
                collection.keep_log(&paths[key], key, log, times, &self.pipeline.cluster)
            });
        }
        self.kept_logs.iter_mut().for_each(|kept| kept.keep_of_ready_containers(&logs));
        logs
    }

    /// For an object that was read by itself.
    pub fn add_object(&mut self, namespace: &Name, this: &Reference, json: &str) {
        self.objects().add(namespace, this, json.into());
        self.collecting.iter_mut().for_each(|collection| collection.keep_object(this, json));
    }

    fn note_remarks(&mut self) {
        let (mut too_old, mut no_series) = (Vec::new(), None);
        for remark in self.pipeline.take_remarks() {
            match remark {
                Remark::NoRevisions(why) => self.notes.add(why),
                Remark::TooOld { pod, container } => too_old.push(format!("{container} in {}", pod.name)),
                Remark::Prometheus(answer) => no_series = no_series.or(answer.err()),
                // Only a watch gives rise to these.
                Remark::SkewedClock { .. } | Remark::NoRoom => {}
            }
        }
        no_series.into_iter().for_each(|why| self.notes.add(why));
        if !too_old.is_empty() {
            let restarts = crate::text::one_line(&too_old.join(", "), 300);
            self.notes.add(format!("cannot tell why these restarted, since Events last only an hour: {restarts}"));
        }
    }

    /// The chosen diagnoses and their causes, the most important first.
    pub fn diagnoses(&self, is_chosen: impl Fn(&PodFailureDiagnosis) -> bool) -> Vec<PodFailureDiagnosis> {
        let recorder = &self.pipeline.recorder;
        let all: Vec<_> = recorder.diagnoses().map(|stored| stored.unpack()).collect();
        let keys: Vec<_> = order::arrange(&all, is_chosen).into_iter().map(PodFailureDiagnosis::key).collect();
        // A dump may hold so many that a second copy counts.
        let mut all: HashMap<_, _> = all.into_iter().map(|diagnosis| (diagnosis.key(), Box::new(diagnosis))).collect();
        sanitized(keys.into_iter().filter_map(|key| Some(*all.remove(&key)?)))
    }
}
