//! How much an investigation asks, and what becomes of the diagnosis when it gets no answer.

use std::{cell::Cell, rc::Rc};

use serde_json::{Value, json};

use super::{
    shop::{crashed_pod, owners, ready_pod},
    *,
};
use crate::api::stamp;

const UNSET: &str = "FATAL: environment variable QUEUE_NAME is not set\n";
const MISTAKE: &str = "The pod sets QUEUE_NAEM.";

fn misspelt() -> Value {
    json!({"nodeName": "node-1", "containers": [{"name": "app", "image": "web:1", "env": [{"name": "QUEUE_NAEM", "value": "a"}]}]})
}

fn cluster_with(pods: impl IntoIterator<Item = Value>) -> Vec<Value> {
    owners(&misspelt()).into_iter().chain(pods).collect()
}

#[test]
fn healthy_pods_cause_no_request() {
    let (mut operator, queries) = shop::operator(cluster_with((0..20).map(|n| ready_pod(n, &misspelt()))), UNSET);
    operator.wait(700);
    assert_eq!(*queries.borrow(), []);
}

#[test]
fn five_hundred_failing_replicas_cause_as_many_requests_as_one() {
    let requests_for = |replicas: usize| {
        let pods = (0..replicas).map(|n| crashed_pod(n, &misspelt()));
        let (mut operator, queries) = shop::operator(cluster_with(pods), UNSET);
        operator.wait(60);
        let [diagnosis] = &operator.diagnoses()[..] else { panic!("one diagnosis was expected") };
        assert_eq!(diagnosis.status.occurrences as usize, replicas);
        assert!(diagnosis.status.summary.contains(MISTAKE) && diagnosis.status.fix.is_some(), "{diagnosis:?}");
        queries.borrow().len()
    };
    assert_eq!(requests_for(500), requests_for(1));
}

#[test]
fn a_declared_cause_keeps_its_mistake_when_a_later_replica_borrows_the_log() {
    let declared = |number| {
        let mut pod = crashed_pod(number, &misspelt());
        pod["metadata"]["annotations"] = json!({"poddiag.dev/exit-codes": "1=ConfigError"});
        pod
    };
    let (objects, reads) = (cluster_with([declared(0)]), Cell::new(0));
    let served = objects.clone();
    let mut operator = operator_asking(Patience::None, move |request| match request {
        Request::Log(key, _) if reads.replace(reads.get() + 1) > 0 => Some(Response::Log(key, Log::Gone)),
        request => Some(shop::respond(&served, UNSET, request)),
    });
    objects.iter().for_each(|object| operator.see(object));
    operator.wait(10);
    let mut later = declared(1);
    later["status"]["containerStatuses"][0]["state"]["terminated"]["finishedAt"] = json!(stamp(START + 5));
    operator.see(&later);
    operator.wait(60);
    let [diagnosis] = &operator.diagnoses()[..] else { panic!("one diagnosis was expected") };
    assert_eq!(diagnosis.status.occurrences, 2);
    assert!(diagnosis.status.summary.contains("which for it means") && diagnosis.status.fix.is_some(), "{diagnosis:?}");
}

#[test]
fn late_replicas_have_one_log_read_a_minute_and_stay_one_episode() {
    let spec =
        json!({"nodeName": "node-1", "containers": [{"name": "app", "readinessProbe": {"tcpSocket": {"port": 80}}}]});
    let reads = Rc::new(Cell::new(0));
    let counted = reads.clone();
    let mut operator = operator_reading(move |_| {
        counted.set(counted.get() + 1);
        read("listening on :3000\n")
    });
    owners(&spec).iter().for_each(|owner| operator.see(owner));
    for mut pod in (0..20).map(|number| ready_pod(number, &spec)) {
        pod["status"]["conditions"][0]["status"] = json!("False");
        pod["status"]["containerStatuses"][0]["ready"] = json!(false);
        let mut about = pod["metadata"].clone();
        json_patch::merge(&mut about, &json!({"kind": "Pod", "fieldPath": "spec.containers{app}"}));
        let fields = json!({
            "involvedObject": about, "reason": "Unhealthy", "firstTimestamp": stamp(START), "lastTimestamp": stamp(START),
            "message": "Readiness probe failed: dial tcp 10.0.0.9:80: connect: connection refused",
        });
        operator.see(&pod);
        operator.see(&shop::object("Event", "shop", pod["metadata"]["name"].as_str().unwrap(), fields));
    }
    operator.wait(55);
    assert_eq!((reads.get(), operator.diagnoses().len()), (0, 0));
    operator.wait(15);
    assert_eq!((reads.get(), operator.diagnoses().len()), (1, 1));
    operator.wait(180);
    assert!(reads.get() <= 4, "{} reads", reads.get());
    operator.wait(200);
    assert!(operator.announced.iter().all(|written| written.after.is_active()));
}

#[test]
fn the_first_announcement_names_the_mistake() {
    let (mut operator, _) = shop::operator(cluster_with([crashed_pod(0, &misspelt())]), UNSET);
    operator.wait(10);
    assert!(operator.announced[0].after.status.summary.contains(MISTAKE));
}

#[test]
fn a_muted_pod_causes_no_request() {
    let mut pod = crashed_pod(0, &misspelt());
    pod["metadata"]["annotations"] = json!({"poddiag.dev/ignore": "true"});
    let (mut operator, queries) = shop::operator(cluster_with([pod]), UNSET);
    operator.wait(10);
    assert_eq!(*queries.borrow(), []);
}

#[test]
fn the_cause_is_recorded_whether_objects_are_refused_or_never_come() {
    for is_refused in [true, false] {
        let mut operator = operator_asking(Patience::None, move |request| {
            (is_refused || matches!(request, Request::Log(..))).then(|| only_logs(request, |_| read(UNSET)))
        });
        cluster_with([crashed_pod(0, &misspelt())]).iter().for_each(|object| operator.see(object));
        operator.wait(6);
        let [diagnosis] = &operator.diagnoses()[..] else { panic!("one diagnosis was expected") };
        assert!(diagnosis.status.summary.ends_with("QUEUE_NAME is not set."), "{diagnosis:?}");
        assert!(diagnosis.status.fix.is_none());
    }
}

#[test]
fn a_check_that_is_muted_meanwhile_is_left_out_from_the_next_failure() {
    let pods = [0, 1].map(|number| crashed_pod(number, &misspelt()));
    let (mut operator, _) = shop::operator(cluster_with([pods[0].clone()]), UNSET);
    operator.wait(10);
    let check = &operator.diagnoses()[0].status.mistakes[0].check;
    operator.see(&shop::object("DiagnosisPolicy", "shop", "quiet", json!({"spec": {"mutedChecks": [check]}})));
    operator.see(&pods[1]);
    operator.wait(10);
    let status = &operator.diagnoses()[0].status;
    assert!(status.occurrences == 2 && status.mistakes.iter().all(|it| it.check != *check), "{status:?}");
}
