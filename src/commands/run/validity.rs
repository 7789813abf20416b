//! Tells a policy or a pod, on the object itself, whether its rules or annotations are valid.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::Event;
use kube::{
    Api, Client,
    api::{Patch, PatchParams},
};

use crate::{
    announce,
    api::DiagnosisPolicy,
    cluster::{Cluster, policy::Annotations},
    error::ApiError,
    k8s::{self, PoolLimits, RequestPool},
    model::{Digest, Pod, Seconds, Time},
};

const RETRY_AFTER: Seconds = 30;
/// Events last an hour.
const REPEAT_AFTER: Seconds = 3600;
/// Past this many remembered reports, new ones wait until some expire.
const REMEMBERED: usize = 10_000;

pub struct ValidityReporter {
    client: Client,
    requests: RequestPool<Result<(), ApiError>>,
    /// Until when each report that was made need not be made again.
    reported: HashMap<Digest, Time>,
}

impl ValidityReporter {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            requests: RequestPool::new(PoolLimits { per_second: 10, at_once: 2, with_stuck_ones: 2 }),
            reported: HashMap::new(),
        }
    }

    /// An Event about invalid annotations. One pod of a revision gets it, since all its replicas have the same fault.
    pub fn warning_for(&mut self, pod: &Pod, now: Time) -> Option<Event> {
        if pod.deletion().is_some() {
            return None;
        }
        let faults = Annotations::parse(&pod.template.notes).faults.message()?;
        let revision = pod.template.controller.as_ref().map_or(&*pod.uid, |controller| &controller.name);
        let report = Digest::of(&[pod.namespace(), revision, &faults]);
        if !self.is_due(report) {
            return None;
        }
        self.reported.insert(report, now + REPEAT_AFTER);
        Some(announce::warning(pod.namespace(), &pod.reference(), "InvalidAnnotation", &format!("Ignored: {faults}")))
    }

    /// Starts to write the status of each policy whose stored one is out of date.
    pub fn update_policies(&mut self, cluster: &Cluster, now: Time) {
        self.reported.retain(|_, until| now < *until);
        for policy in cluster.policies() {
            let Some(status) = policy.new_status(&cluster.home, now) else { continue };
            let version = policy.source.metadata.resource_version.as_deref().unwrap_or_default();
            let report = Digest::of(&[&policy.key().to_string(), version]);
            if !self.requests.has_room(now) || !self.is_due(report) {
                continue;
            }
            self.reported.insert(report, now + RETRY_AFTER);
            let api = Api::<DiagnosisPolicy>::namespaced(self.client.clone(), policy.namespace().unwrap_or_default());
            let name = policy.name().to_owned();
            let patch = Patch::Merge(serde_json::json!({"status": status}));
            self.requests.start(async move {
                k8s::within(k8s::TIMEOUT, api.patch_status(&name, &PatchParams::default(), &patch)).await.map(drop)
            });
        }
    }

    /// Waits for the write of a policy's status to end.
    pub async fn next(&mut self) -> Result<(), ApiError> {
        self.requests.next().await
    }

    fn is_due(&self, report: Digest) -> bool {
        !self.reported.contains_key(&report) && self.reported.len() < REMEMBERED
    }
}
