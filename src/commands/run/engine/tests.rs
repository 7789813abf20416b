//! The loop against a mock API server. Only tokio's clock is paused, and the pipeline's stays at the present.

use serde_json::{Value, json};
use tokio::time::sleep;

use super::*;
use crate::{
    api::stamp,
    cluster::{self, Cluster},
    control_plane::HealthReport,
    diagnose::notice::Patience,
    k8s::lease::Candidate,
    model::Listing,
    pipeline::{Input, Settings},
    record::{self, Recorder},
    testing::{ApiServer, Behaviour},
};

const WRITTEN_AND_ANNOUNCED: [&str; 3] = ["POST poddiagnoses 200", "POST events 200", "POST events 200"];

/// What a test has of a running engine.
struct Handle {
    updates: mpsc::Sender<Update>,
    stop: mpsc::Sender<()>,
    shared: Arc<Shared>,
}

impl Handle {
    async fn see(&self, object: Object) {
        self.updates.send(Update::Applied { object, live: true }).await.unwrap();
        sleep(Duration::from_secs(1)).await;
    }

    async fn end_list(&self) {
        self.updates.send(Update::Listed(pods(), Listing::default())).await.unwrap();
        sleep(Duration::from_secs(1)).await;
    }

    fn metrics(&self) -> String {
        self.shared.metrics.scrape(&HealthReport::default(), None, now())
    }
}

fn pods() -> Source {
    Source::new(Kind::Pod, None)
}

/// Runs an engine through the script and then asks it to stop. Returns how long that took.
async fn run(
    server: &ApiServer,
    leadership: Option<watch::Receiver<Leadership>>,
    script: impl AsyncFnOnce(&Handle),
) -> Duration {
    let settings =
        Settings { input: Input::Watch, patience: Patience::ByCause, reads_logs: false, investigates: false };
    let pipeline =
        Pipeline::new(settings, Cluster::new("poddiag"), Recorder::new(record::RecorderSettings::WITHOUT_LIMITS));
    let shared = Arc::new(Shared::default());
    let engine =
        Engine::new(server.client(), pipeline, vec![pods()], shared.clone(), Webhooks::default(), None, leadership);

    let (sender, updates) = mpsc::channel(1);
    let (stop, mut stops) = mpsc::channel(1);
    let handle = Handle { updates: sender, stop, shared };
    let play = async {
        script(&handle).await;
        handle.stop.send(()).await.unwrap();
        Instant::now()
    };
    let ((), asked_to_stop) = tokio::join!(engine.run(updates, async || stops.recv().await.unwrap()), play);
    asked_to_stop.elapsed()
}

/// Its cause is proven, so it waits for no evidence.
fn oom_killed_pod() -> Object {
    let run = json!({
        "exitCode": 137, "reason": "OOMKilled", "containerID": "c1",
        "startedAt": stamp(now() - 10), "finishedAt": stamp(now()),
    });
    pod(json!({"terminated": run}))
}

fn pod(state: Value) -> Object {
    let owner =
        json!({"apiVersion": "example.com/v1", "kind": "Cache", "name": "web", "uid": "o1", "controller": true});
    let pod = json!({
        "metadata": {"name": "web-0", "namespace": "shop", "uid": "p1", "ownerReferences": [owner]},
        "spec": {"nodeName": "node-1", "containers": [{"name": "app", "image": "web:1"}]},
        "status": {"phase": "Running", "containerStatuses": [{"name": "app", "state": state}]},
    });
    cluster::decode(Kind::Pod, &pod.to_string()).unwrap().unwrap()
}

#[tokio::test(start_paused = true)]
async fn the_leader_writes_a_diagnosis_and_then_announces_it() {
    let server = ApiServer::default();
    let stopping = run(&server, None, async |engine| {
        engine.end_list().await;
        engine.see(pod(json!({"running": {"startedAt": stamp(now() - 10)}}))).await;
        assert_eq!(server.writes(), [""; 0], "a healthy pod needs none");
        engine.see(oom_killed_pod()).await;
        let metrics = engine.metrics();
        assert!(metrics.contains(r#"container="app",cause="OOMKilled"} 1"#), "{metrics}");
        assert!(metrics.contains("poddiag_time_to_diagnosis_seconds_count 1"), "{metrics}");
        for queue in ["suspects", "failures", "logs", "writes", "events", "webhooks"] {
            assert!(metrics.contains(&format!(r#"poddiag_queue_depth{{queue="{queue}"}}"#)), "{metrics}");
        }
    })
    .await;
    assert_eq!(stopping, Duration::ZERO);
    assert_eq!(server.writes(), WRITTEN_AND_ANNOUNCED);

    let events = server.objects("events");
    for name in ["web", "web-0"] {
        assert!(events.iter().any(|event| event["involvedObject"]["name"] == name && event["reason"] == "OOMKilled"));
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_written_before_the_first_lists_are_in() {
    let server = ApiServer::default();
    run(&server, None, async |engine| {
        engine.see(oom_killed_pod()).await;
        assert!(!engine.shared.is_ready.load(Relaxed));
    })
    .await;
    assert_eq!(server.writes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_standby_writes_nothing_until_it_is_elected() {
    let server = ApiServer::default();
    let (sender, leadership) = watch::channel(Leadership::default());
    run(&server, Some(leadership), async |engine| {
        engine.end_list().await;
        engine.see(oom_killed_pod()).await;
        sleep(Duration::from_secs(30)).await;
        assert!(engine.shared.is_ready.load(Relaxed) && engine.metrics().contains("poddiag_leader 0"));
        assert_eq!(server.writes(), [""; 0]);

        let candidate = Candidate::new(ApiServer::default().client(), "poddiag", "poddiag").await.unwrap();
        tokio::spawn(candidate.run(sender, || true));
        sleep(Duration::from_secs(1)).await;
        assert!(engine.metrics().contains("poddiag_leader 1"));
        assert_eq!(server.writes(), WRITTEN_AND_ANNOUNCED);
    })
    .await;
}

/// The diagnosis that a leader stores for `oom_killed_pod`, and the names of its Events.
async fn left_by_a_leader() -> (Object, Vec<String>) {
    let server = ApiServer::default();
    run(&server, None, async |engine| {
        engine.end_list().await;
        engine.see(oom_killed_pod()).await;
    })
    .await;
    let stored = server.objects("poddiagnoses")[0].to_string();
    (cluster::decode(Kind::Diagnosis, &stored).unwrap().unwrap(), event_names(&server))
}

fn event_names(server: &ApiServer) -> Vec<String> {
    let mut names: Vec<_> =
        server.objects("events").iter().map(|event| event["metadata"]["name"].to_string()).collect();
    names.sort();
    names
}

#[tokio::test(start_paused = true)]
async fn a_new_leader_sends_the_events_of_a_young_diagnosis_again_under_the_same_names() {
    let (diagnosis, names) = left_by_a_leader().await;
    let server = ApiServer::default();
    run(&server, None, async |engine| {
        engine.see(diagnosis).await;
        engine.end_list().await;
    })
    .await;
    assert_eq!(names.len(), 2);
    assert_eq!(event_names(&server), names);
}

#[tokio::test(start_paused = true)]
async fn unsent_events_hold_up_the_stop_until_the_deadline_or_a_second_signal() {
    for (is_signalled_twice, expected) in [(false, 12), (true, 0)] {
        let (diagnosis, _) = left_by_a_leader().await;
        let server = ApiServer::default();
        server.set(Behaviour::Hang);
        let stopping = run(&server, None, async |engine| {
            engine.see(diagnosis).await;
            engine.end_list().await;
            if is_signalled_twice {
                engine.stop.send(()).await.unwrap();
            }
        })
        .await;
        assert_eq!(stopping.as_secs(), expected);
    }
}
