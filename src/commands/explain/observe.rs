//! Looks for trouble that fails no pod: a Service that leads nowhere, or errors in the log of a ready pod.

use std::sync::Arc;

use crate::{
    commands::{output::Observation, snapshot::Snapshot, target::Selection},
    diagnose::{
        gather::{self, LogRequest},
        investigate::{Answers, Mistake, Objects, Scrutiny, ServiceCheck},
        logs,
    },
    model::{DiagnosisKey, Pod, Service},
    pipeline::{Asker, LogKey, Request, Response, Urgency},
    text,
};

pub async fn services(snapshot: &mut Snapshot, selection: &Selection) -> Vec<Observation> {
    let scrutiny = if selection.target.is_some() { Scrutiny::AskedByName } else { Scrutiny::InPassing };
    let mut services: Vec<_> =
        snapshot.cluster().services.iter().filter(|it| selection.has_service(it)).cloned().collect();
    services.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
    let mut observations = Vec::new();
    for service in services {
        if service.selector.is_empty() && scrutiny == Scrutiny::AskedByName {
            snapshot
                .notes
                .add(format!("Service {} has no selector, so no pods are known to be behind it", service.name));
        }
        for fault in faults_of(&service, scrutiny, snapshot).await {
            observations.push(Observation {
                subject: format!("Service/{}, namespace {}", service.name, service.namespace),
                what: vec![fault.finding],
                remedy: fault.remedy,
            });
        }
    }
    observations
}

/// Fetches what the check asks for, until it asks for nothing new.
async fn faults_of(service: &Service, scrutiny: Scrutiny, snapshot: &mut Snapshot) -> Vec<Mistake> {
    let (namespace, mut answers) = (&service.namespace, Answers::new());
    loop {
        let objects = Objects::new(namespace, &answers);
        let faults = ServiceCheck { service, cluster: snapshot.cluster(), objects: &objects }.faults(scrutiny);
        let queries = objects.into_unanswered();
        if queries.is_empty() {
            return faults;
        }
        // These answers never reach the pipeline, so the key need not be that of a diagnosis.
        let key = DiagnosisKey::of(namespace, &service.name);
        let asker = Asker { namespace: namespace.clone(), urgency: Urgency::Decisive };
        let requests = queries.into_iter().map(|query| Request::Objects(key, asker.clone(), query));
        for response in snapshot.fetch(requests.collect()).await {
            if let Response::Objects(_, query, answer) = response {
                answers.insert(query, answer);
            }
        }
    }
}

pub async fn ready_pod(snapshot: &mut Snapshot, pod: &Arc<Pod>) -> Vec<Observation> {
    let workload = gather::workload_of_pod(snapshot.cluster(), pod);
    let running = pod.statuses.iter().filter(|status| status.running_since().is_some());
    // The saved log of a container that has restarted is taken to be that of the run which ended.
    let with_a_current_log = running.filter(|status| status.restarts == 0 || snapshot.supplier.is_live());
    let requests = with_a_current_log
        .map(|status| Request::Log(LogKey::new(&workload, pod, &status.name, None), LogRequest::new(pod, status, None)))
        .collect();

    let mut observations = Vec::new();
    for response in snapshot.fetch(requests).await {
        let Response::Log(key, log) = response else { continue };
        let log = gather::Masking::of(snapshot.cluster(), pod, &key.container).log(log);
        let log = log.text().unwrap_or_default();
        let errors = logs::repeated_errors(log);
        if errors.is_empty() {
            continue;
        }
        let lines = text::count(log.lines().count() as u64, "line");
        let heading = format!("It is ready, but the last {lines} of its log repeat:");
        observations.push(Observation {
            subject: format!("Pod/{}, container {}, namespace {}", pod.name, key.container, pod.namespace()),
            what: [heading]
                .into_iter()
                .chain(errors.iter().map(|it| format!("{} times: {}", it.count, it.line)))
                .collect(),
            remedy: None,
        });
    }
    observations
}
