use serde_json::json;
use tokio::time::Instant;

use super::*;
use crate::{
    error::Reason,
    testing::{ApiServer, Behaviour},
};

async fn write(server: &ApiServer, action: WriteAction) -> Outcome {
    write_diagnosis(server.client(), Write { namespace: "shop".into(), name: "web".into(), action }).await
}

fn create() -> WriteAction {
    let workload = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let diagnosis = json!({
        "apiVersion": "poddiag.dev/v1alpha1", "kind": "PodFailureDiagnosis",
        "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"workload": workload, "cause": "OOMKilled"}, "status": {"occurrences": 1},
    });
    WriteAction::Create(serde_json::from_value(diagnosis).unwrap())
}

fn patch(version: &str) -> WriteAction {
    WriteAction::Patch(json!({"metadata": {"resourceVersion": version}, "status": {"occurrences": 2}}))
}

fn delete(version: &str) -> WriteAction {
    WriteAction::Delete { version: Some(version.into()) }
}

#[tokio::test(start_paused = true)]
async fn a_write_that_lands_returns_what_is_stored() {
    let server = ApiServer::default();
    let Outcome::Written(created) = write(&server, create()).await else { panic!("it was not created") };
    assert_eq!(created.metadata.resource_version.as_deref(), Some("1"));
    let Outcome::Written(patched) = write(&server, patch("1")).await else { panic!("it was not patched") };
    assert_eq!(patched.status.occurrences, 2);
    assert!(matches!(write(&server, WriteAction::Fetch).await, Outcome::Fetched(_)));
    assert!(matches!(write(&server, delete("2")).await, Outcome::Absent));
    assert!(server.objects("poddiagnoses").is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_write_from_an_old_version_is_a_conflict() {
    let server = ApiServer::default();
    write(&server, create()).await;
    write(&server, patch("1")).await;
    for action in [create(), patch("1"), delete("1")] {
        let outcome = write(&server, action).await;
        assert!(matches!(outcome, Outcome::Conflict), "{outcome:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn not_found_means_absent_except_for_a_create() {
    let server = ApiServer::default();
    for action in [patch("1"), delete("1"), WriteAction::Fetch] {
        let outcome = write(&server, action).await;
        assert!(matches!(outcome, Outcome::Absent), "{outcome:?}");
    }
    server.set(Behaviour::Refuse(404));
    let outcome = write(&server, create()).await;
    assert!(matches!(outcome, Outcome::Failed(ApiError { reason: Reason::NotInstalled, .. })), "{outcome:?}");
}

#[tokio::test(start_paused = true)]
async fn a_write_without_an_answer_times_out_and_may_have_landed() {
    let server = ApiServer::default();
    server.set(Behaviour::Hang);
    let began = Instant::now();
    let Outcome::Failed(error) = write(&server, create()).await else { panic!("it should fail") };
    assert_eq!(began.elapsed().as_secs(), 10);
    assert!(error.reason == Reason::Timeout && error.is_inconclusive(), "{error:?}");
}

#[tokio::test(start_paused = true)]
async fn an_event_that_was_sent_before_counts_as_sent() {
    let server = ApiServer::default();
    let event: Event = serde_json::from_value(json!({"metadata": {"name": "web.1"}, "involvedObject": {}})).unwrap();
    for _ in 0..2 {
        create_event(server.client(), event.clone()).await.unwrap();
    }
    assert_eq!(server.writes(), ["POST events 200", "POST events 409"]);
}
