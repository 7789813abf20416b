//! Events that wait to be sent.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::Event;
use kube::Client;

use crate::{
    error::{ApiError, Reason},
    k8s::{self, PoolLimits, RequestPool},
    model::{FairQueue, Name, Packed, Seconds, Shares, Time},
    record::OLD_NEWS,
};

const QUEUE_LIMIT: usize = 2000;
/// How long all Events wait after the server was at fault.
const PAUSE: Seconds = 3;
/// How long the Events of a namespace wait after it refused one.
const REFUSED_PAUSE: Seconds = 10;
/// The places that the namespaces share. One alone gets fewer than may be sent at once.
const AT_ONCE: usize = 4;

pub struct EventOutbox {
    client: Client,
    requests: RequestPool<(Queued, Result<(), ApiError>)>,
    queue: FairQueue<Queued>,
    under_way: Shares,
    /// Until when each namespace that has refused an Event is left alone.
    refusing: HashMap<Name, Time>,
    /// Events given up on, since this was last taken.
    dropped: u64,
}

struct Queued {
    namespace: Name,
    event: Packed<Event>,
    since: Time,
}

impl EventOutbox {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            requests: RequestPool::new(PoolLimits { per_second: 50, at_once: 3, with_stuck_ones: 64 }),
            queue: FairQueue::default(),
            under_way: Shares::default(),
            refusing: HashMap::new(),
            dropped: 0,
        }
    }

    pub fn queued(&self) -> usize {
        self.queue.len()
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.requests.is_idle()
    }

    pub fn take_dropped(&mut self) -> u64 {
        std::mem::take(&mut self.dropped)
    }

    pub fn add(&mut self, event: Event, now: Time) {
        let namespace = event.metadata.namespace.as_deref().unwrap_or_default().into();
        self.push(Queued { namespace, event: Packed::new(&event), since: now });
    }

    fn push(&mut self, queued: Queued) {
        self.queue.push(&queued.namespace.clone(), queued);
        if self.queue.len() > QUEUE_LIMIT {
            self.queue.shed();
            self.dropped += 1;
        }
    }

    /// Starts as many requests as it may.
    pub fn start_requests(&mut self, now: Time) {
        self.refusing.retain(|_, until| now < *until);
        while !self.queue.is_empty() && self.requests.has_room(now) {
            let has_a_turn = |namespace: &Name| {
                !self.refusing.contains_key(namespace) && self.under_way.has_room(namespace, AT_ONCE)
            };
            let Some(queued) = self.queue.pop_among(has_a_turn) else { break };
            // It has outlasted a long outage, or is left from an earlier term as leader.
            if now - queued.since > OLD_NEWS {
                self.dropped += 1;
                continue;
            }
            self.under_way.take(&queued.namespace, 1);
            let client = self.client.clone();
            self.requests.start(async move {
                let result = k8s::create_event(client, queued.event.unpack()).await;
                (queued, result)
            });
        }
    }

    /// Waits for a request to end, and returns its namespace. If a later try may succeed, its Event is queued again.
    pub async fn next(&mut self) -> (Name, Result<(), ApiError>) {
        let (queued, result) = self.requests.next().await;
        let (namespace, now) = (queued.namespace.clone(), crate::model::now());
        self.under_way.give_back(&namespace, 1);
        match &result {
            Ok(()) => {}
            Err(failure) if failure.is_of_the_server() => {
                self.requests.pause_until(now + PAUSE);
                self.push(queued);
            }
            // The right to create Events is seldom granted within the minutes that an Event is news.
            Err(failure) if failure.is_of_the_namespace() && failure.reason != Reason::Forbidden => {
                self.refusing.insert(namespace.clone(), now + REFUSED_PAUSE);
                self.push(queued);
            }
            Err(_) => self.dropped += 1,
        }
        (namespace, result)
    }
}
