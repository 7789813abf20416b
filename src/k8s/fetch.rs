//! Answers the pipeline's requests from a cluster.

use std::{collections::HashMap, time::Duration};

use kube::Client;

use super::{PoolLimits, RequestPool, list_revisions, logs::read_log, objects};
use crate::{
    model::{FairQueue, Time},
    pipeline::{Pipeline, Request, Responder, Response, Urgency},
    prometheus::Prometheus,
};

/// The longest that Prometheus may take over the queries about one failure.
const ALL_QUERIES_TAKE: Duration = Duration::from_secs(60);
/// So that no slow kubelet takes all the places. A log that is about to be deleted may have twice as many.
const READS_PER_KUBELET: usize = 8;

pub async fn fetch(client: &Client, request: Request) -> Response {
    match request {
        Request::Log(key, log) => Response::Log(key, read_log(client, &log).await),
        Request::Revisions(key, query) => {
            let revisions = list_revisions(client, query.workload()).await;
            Response::Revisions(key, query, revisions.map_err(|error| error.to_string()))
        }
        Request::Objects(key, _, query) => {
            let answer = objects::answer(client, &query).await;
            Response::Objects(key, query, answer)
        }
        Request::Series(..) => request.refused("a cluster has no series"),
    }
}

/// Fetches in the background, the most urgent first, at a pace that a cluster in trouble can bear.
pub struct Fetcher {
    client: Client,
    kubelets: RequestQueue,
    api_server: RequestQueue,
    prometheus: Option<Prometheus>,
    /// A queue of its own, so that a Prometheus that hangs holds up nothing else.
    series: RequestQueue,
}

/// The requests to one kind of server, queued or under way.
struct RequestQueue {
    /// These go first, whatever their namespace.
    perishable: FairQueue<Request>,
    others: FairQueue<Request>,
    queue_limit: usize,
    pool: RequestPool<(Responder, Response)>,
    under_way: HashMap<Responder, usize>,
    dropped: u64,
}

impl Fetcher {
    pub fn new(client: Client, prometheus: Option<Prometheus>) -> Self {
        let kubelets = RequestQueue::new(PoolLimits { per_second: 50, at_once: 10, with_stuck_ones: 64 }, 2000);
        let api_server = RequestQueue::new(PoolLimits { per_second: 40, at_once: 4, with_stuck_ones: 8 }, 500);
        let series = RequestQueue::new(PoolLimits { per_second: 2, at_once: 2, with_stuck_ones: 2 }, 250);
        Self { client, kubelets, api_server, prometheus, series }
    }

    /// Takes the pipeline's new requests and starts as many as it may.
    pub fn start_requests(&mut self, pipeline: &mut Pipeline, now: Time) {
        for request in pipeline.take_requests() {
            match request.server() {
                Responder::Kubelet { .. } => self.kubelets.queue(request, pipeline, now),
                Responder::Api => self.api_server.queue(request, pipeline, now),
                Responder::Prometheus => self.series.queue(request, pipeline, now),
            }
        }
        let from_the_cluster = |request| {
            let client = self.client.clone();
            async move { fetch(&client, request).await }
        };
        self.kubelets.start(pipeline, now, from_the_cluster);
        self.api_server.start(pipeline, now, from_the_cluster);
        if let Some(prometheus) = &self.prometheus {
            self.series.start(pipeline, now, |request| {
                let prometheus = prometheus.clone();
                async move { prometheus.answer(request, ALL_QUERIES_TAKE).await }
            });
        }
    }

    /// Waits for ever while nothing is under way.
    pub async fn next(&mut self) -> Response {
        tokio::select! {
            response = self.kubelets.next() => response,
            response = self.api_server.next() => response,
            response = self.series.next() => response,
        }
    }

    pub fn queued_logs(&self) -> usize {
        self.kubelets.queued()
    }

    pub fn take_dropped_logs(&mut self) -> u64 {
        std::mem::take(&mut self.kubelets.dropped)
    }
}

impl RequestQueue {
    fn new(limits: PoolLimits, queue_limit: usize) -> Self {
        Self {
            perishable: FairQueue::default(),
            others: FairQueue::default(),
            queue_limit,
            pool: RequestPool::new(limits),
            under_way: HashMap::new(),
            dropped: 0,
        }
    }

    fn queued(&self) -> usize {
        self.perishable.len() + self.others.len()
    }

    fn queue(&mut self, request: Request, pipeline: &mut Pipeline, now: Time) {
        let (namespace, urgency) = (request.namespace(), request.urgency());
        let queue = if urgency == Urgency::Perishable { &mut self.perishable } else { &mut self.others };
        match urgency {
            Urgency::Decisive => queue.push_urgent(&namespace, request),
            Urgency::Perishable | Urgency::Enriching => queue.push(&namespace, request),
        }
        if queue.len() > self.queue_limit
            && let Some(shed) = queue.shed()
        {
            self.dropped += u64::from(pipeline.still_wants(&shed));
            pipeline.on_responses([shed.refused("too many requests were waiting to be read")], now);
        }
    }

    fn start<F>(&mut self, pipeline: &Pipeline, now: Time, answer: impl Fn(Request) -> F)
    where
        F: Future<Output = Response> + Send + 'static,
    {
        while self.queued() > 0 && self.pool.has_room(now) {
            let Some(request) = self.pop_startable() else { break };
            if pipeline.still_wants(&request) {
                let (server, response) = (request.server(), answer(request));
                *self.under_way.entry(server.clone()).or_default() += 1;
                self.pool.start(async move { (server, response.await) });
            }
        }
    }

    /// The most urgent request whose server has room for it.
    fn pop_startable(&mut self) -> Option<Request> {
        let has_room = |request: &Request| {
            let limit = READS_PER_KUBELET * if request.urgency() == Urgency::Perishable { 2 } else { 1 };
            self.under_way.get(&request.server()).is_none_or(|&reads| reads < limit)
        };
        self.perishable.pop_if(has_room).or_else(|| self.others.pop_if(has_room))
    }

    async fn next(&mut self) -> Response {
        let (server, response) = self.pool.next().await;
        self.under_way.entry(server).and_modify(|reads| *reads -= 1);
        self.under_way.retain(|_, reads| *reads > 0);
        response
    }
}
