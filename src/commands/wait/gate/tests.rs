use serde_json::{Value, json};

use super::*;
use crate::{
    api::stamp,
    cluster::{self, Kind},
    commands::{target::parse_selector, wait::traces},
    error::ApiError,
    testing,
};

const NOW: Time = 1_800_000_000;

/// A namespace as `wait` finds it.
#[derive(Default)]
struct Shop {
    objects: Vec<Value>,
    events: Vec<Value>,
    diagnoses: Vec<Value>,
}

fn ago(seconds: Seconds) -> Value {
    json!(stamp(NOW - seconds))
}

fn deployment(name: &str, release: &str, age: Seconds) -> Value {
    json!({
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": ago(age), "annotations": {"meta.helm.sh/release-name": release}},
        "status": {"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1},
    })
}

/// `ending` is Complete, Failed, or empty while it runs.
fn hook(name: &str, events: &str, ending: &str, age: Seconds) -> Value {
    json!({
        "kind": "Job",
        "metadata": {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": ago(age), "annotations": {"helm.sh/hook": events}},
        "status": {"active": 1, "conditions": [{"type": ending, "status": "True", "lastTransitionTime": ago(age)}]},
    })
}

fn release() -> Wanted {
    Wanted::Release { namespace: "shop".into(), name: "shop".into() }
}

fn apply(cluster: &mut Cluster, object: &Value) -> cluster::Object {
    let object = testing::decode(object).unwrap();
    cluster.apply(object.clone(), NOW);
    object
}

impl Shop {
    fn installed() -> Self {
        Self::default().with(deployment("shop-web", "shop", 9000))
    }

    fn with(mut self, object: Value) -> Self {
        self.objects.push(object);
        self
    }

    /// A Job that has left nothing but its last Event.
    fn with_deleted(mut self, job: &str, reason: &str, age: Seconds) -> Self {
        self.events.push(json!({
            "metadata": {}, "involvedObject": {"kind": "Job", "name": job, "uid": age.to_string()}, "source": {"component": "job-controller"},
            "reason": reason, "type": if reason.ends_with("Exceeded") { "Warning" } else { "Normal" }, "lastTimestamp": ago(age),
        }));
        self
    }

    fn with_stored(mut self, job: &str, release: &str, age: Seconds) -> Self {
        self.diagnoses.push(json!({
            "apiVersion": "poddiag.dev/v1alpha1", "kind": "PodFailureDiagnosis", "metadata": {"name": job, "namespace": "shop"},
            "spec": {"workload": {"apiVersion": "batch/v1", "kind": "Job", "name": job}, "cause": "MigrationFailed"},
            "status": {"helmRelease": release, "lastSeen": ago(age), "latest": {"job": job}},
        }));
        self
    }

    fn start(&self, wanted: Vec<Wanted>) -> (Gate, Cluster) {
        let mut cluster = Cluster::new("poddiag");
        self.objects.iter().for_each(|object| drop(apply(&mut cluster, object)));
        let runs = traces::runs_in(serde_json::from_value(json!(self.events)).unwrap());
        let hooks = Hooks::new(&"shop".into(), "shop", runs, serde_json::from_value(json!(self.diagnoses)).unwrap());
        let hooks = wanted.contains(&release()).then_some(hooks);
        (Gate::new(wanted, hooks.into_iter().collect(), Strictness { tolerance: 0, min_uptime: 0 }, NOW), cluster)
    }

    fn verdict(&self) -> String {
        let (mut gate, cluster) = self.start(vec![release()]);
        verdict(&mut gate, &cluster, NOW)
    }
}

/// How it stands after at most ten seconds.
fn verdict(gate: &mut Gate, cluster: &Cluster, from: Time) -> String {
    for now in from..from + 10 {
        if let Err(error) = gate.find_members(cluster) {
            return error.to_string();
        }
        if gate.judge(cluster, false, now) {
            let failed = gate.members().find(|member| member.has_failed());
            return failed.map_or("done".into(), |member| format!("{} failed", member.name));
        }
    }
    "waiting".into()
}

#[test]
fn a_release_is_its_own_workloads_and_hooks() {
    let mut unfinished = deployment("blog-web", "blog", 9000);
    unfinished["status"]["availableReplicas"] = 0.into();
    let others = || Shop::installed().with(unfinished.clone()).with(hook("blog-migrate", "pre-upgrade", "Failed", 5));
    assert_eq!(others().verdict(), "done");
    assert_eq!(others().with(hook("shop-migrate", "pre-upgrade", "", 5)).verdict(), "waiting");
    assert_eq!(others().with(hook("shop-migrate", "pre-upgrade", "Failed", 5)).verdict(), "Job/shop-migrate failed");
    assert_eq!(others().with(hook("shop-test", "test", "Failed", 5)).verdict(), "done");
    assert_eq!(Shop::installed().with(hook("migrate", "pre-upgrade", "Failed", 5)).verdict(), "Job/migrate failed");
    assert_eq!(Shop::default().verdict(), "found no workload or hook of release/shop in namespace shop");
}

#[test]
fn a_deleted_hook_counts_until_a_later_upgrade_overtakes_it() {
    let failed = || Shop::installed().with_deleted("shop-migrate-2", "BackoffLimitExceeded", 100);
    assert_eq!(failed().verdict(), "Job/shop-migrate-2 failed");
    assert_eq!(failed().with_deleted("shop-migrate-1", "Completed", 200).verdict(), "Job/shop-migrate-2 failed");
    assert_eq!(failed().with_deleted("shop-export", "Completed", 50).verdict(), "Job/shop-migrate-2 failed");
    assert_eq!(failed().with_deleted("shop-migrate-2", "Completed", 50).verdict(), "done");
    assert_eq!(failed().with_deleted("shop-migrate-3", "Completed", 50).verdict(), "done");
    assert_eq!(failed().with(hook("shop-seed", "pre-upgrade", "Complete", 50)).verdict(), "done");
    assert_eq!(failed().with(deployment("shop-api", "shop", 50)).verdict(), "done");
    let timed_out = Shop::default().with_deleted("shop-migrate", "SuccessfulCreate", 100);
    assert_eq!(timed_out.verdict(), "Job/shop-migrate failed");
}

#[test]
fn a_deleted_job_of_something_else_does_not_count() {
    for job in ["shop-admin-migrate", "shop-backup-29999990", "shopping-migrate", "migrate"] {
        let shop = Shop::installed().with(deployment("admin", "shop-admin", 9000));
        assert_eq!(shop.with_deleted(job, "BackoffLimitExceeded", 5).verdict(), "done", "{job}");
    }
    let (mut gate, cluster) = Shop::installed().with_deleted("migrate", "DeadlineExceeded", 5).start(vec![release()]);
    assert_eq!(verdict(&mut gate, &cluster, NOW), "done");
    assert!(gate.notes(&cluster)[0].starts_with("Job/migrate failed and was deleted"));
}

#[test]
fn a_rollback_hides_no_failed_hook_and_a_retry_under_a_random_name_does() {
    let failed = |name| Shop::installed().with(hook(name, "pre-upgrade", "Failed", 100));
    let rolled_back = failed("shop-migrate").with(hook("shop-warm", "post-upgrade,post-rollback", "Complete", 50));
    assert_eq!(rolled_back.verdict(), "Job/shop-migrate failed");
    assert_eq!(failed("shop-smoke-a7k2e").with_deleted("shop-smoke-quidz", "Completed", 50).verdict(), "done");
}

#[test]
fn a_deleted_hook_is_told_from_a_cron_jobs_run_and_from_a_test() {
    let verdict = |cron_job: &str, job| {
        let cron_job = json!({"kind": "CronJob", "metadata": {"name": cron_job, "namespace": "shop", "uid": "cron"}});
        Shop::installed().with(cron_job).with_deleted(job, "BackoffLimitExceeded", 5).verdict()
    };
    assert_eq!(verdict("shop", "shop-migrate"), "Job/shop-migrate failed");
    assert_eq!(verdict("shop-web", "shop-web-migrate"), "Job/shop-web-migrate failed");
    assert_eq!(verdict("shop-backup", "shop-migrate-20270101"), "Job/shop-migrate-20270101 failed");
    assert_eq!(verdict("shop", "shop-29999990"), "done");
    assert_eq!(verdict("shop-backup", "shop-backup-by-hand"), "done");
    assert_eq!(verdict("shop-backup", "shop-test-connection"), "done");
}

#[test]
fn a_stored_diagnosis_ties_a_deleted_hook_to_its_release() {
    let (mut gate, cluster) = Shop::installed().with_stored("migrate", "shop", 5000).start(vec![release()]);
    assert_eq!(verdict(&mut gate, &cluster, NOW), "Job/migrate failed");
    assert_eq!(gate.members().flat_map(Awaited::stored_diagnoses).count(), 1);

    let mended = Shop::installed().with_stored("migrate", "shop", 100).with_deleted("migrate", "Completed", 50);
    assert_eq!(mended.verdict(), "done");
    let of_another =
        Shop::installed().with_stored("shop-x", "blog", 5).with_deleted("shop-x", "BackoffLimitExceeded", 5);
    assert_eq!(of_another.verdict(), "done");
}

#[test]
fn a_hook_that_is_deleted_while_it_runs_has_failed() {
    let (mut gate, mut cluster) = Shop::installed().start(vec![release()]);
    let job = apply(&mut cluster, &hook("shop-migrate", "pre-upgrade", "", 5));
    assert_eq!(verdict(&mut gate, &cluster, NOW), "waiting");
    cluster.delete(&job, NOW + 10);
    assert_eq!(verdict(&mut gate, &cluster, NOW + 10), "Job/shop-migrate failed");
}

#[test]
fn a_job_that_has_completed_may_be_deleted_while_others_go_on() {
    let named = |kind, name: &str| Wanted::Workload { kind, namespace: "shop".into(), name: name.into() };
    let mut web = deployment("web", "shop", 5);
    web["status"]["availableReplicas"] = 0.into();
    let (mut gate, mut cluster) =
        Shop::default().with(web).start(vec![named(Kind::Job, "seed"), named(Kind::Deployment, "web")]);
    let job = apply(&mut cluster, &hook("seed", "pre-upgrade", "Complete", 5));
    cluster.delete(&job, NOW);
    assert_eq!(verdict(&mut gate, &cluster, NOW), "waiting");

    cluster.sweep(NOW + 600);
    apply(&mut cluster, &deployment("web", "shop", 5));
    assert_eq!(verdict(&mut gate, &cluster, NOW + 600), "done");
}

#[test]
fn a_selector_takes_the_labels_of_a_workload_or_of_its_pods() {
    let (mut own, mut of_pods) = (deployment("a", "shop", 5), deployment("b", "shop", 5));
    own["metadata"]["labels"] = json!({"tier": "web"});
    of_pods["spec"] = json!({"template": {"metadata": {"labels": {"tier": "web"}}}});
    let wanted = Wanted::Labelled { namespace: None, selector: parse_selector("tier=web").unwrap() };
    let (mut gate, cluster) = Shop::installed().with(own).with(of_pods).start(vec![wanted]);
    assert_eq!(verdict(&mut gate, &cluster, NOW), "done");
    assert_eq!(gate.members().map(|member| &*member.name).collect::<Vec<_>>(), ["Deployment/a", "Deployment/b"]);
}

fn hook_pod(name: &str, events: &str, phase: &str, age: Seconds) -> Value {
    json!({
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": ago(age), "annotations": {"helm.sh/hook": events}},
        "spec": {"restartPolicy": "Never", "containers": [{"name": "app"}]}, "status": {"phase": phase},
    })
}

fn see_pod(gate: &mut Gate, cluster: &mut Cluster, pod: &Value) -> cluster::Object {
    let object = apply(cluster, pod);
    let cluster::Object::Pod(pod) = &object else { panic!("it should be a pod") };
    gate.on_pod(pod);
    object
}

#[test]
fn a_hook_that_is_a_bare_pod_counts_like_a_job() {
    let verdict_with = |shop: Shop, pod: Value| {
        let (mut gate, mut cluster) = shop.start(vec![release()]);
        see_pod(&mut gate, &mut cluster, &pod);
        verdict(&mut gate, &cluster, NOW)
    };
    let migrate = |phase| hook_pod("shop-migrate", "pre-upgrade", phase, 100);
    assert_eq!(verdict_with(Shop::installed(), migrate("Running")), "waiting");
    assert_eq!(verdict_with(Shop::installed(), migrate("Succeeded")), "done");
    assert_eq!(verdict_with(Shop::installed(), migrate("Failed")), "Pod/shop-migrate failed");
    assert_eq!(verdict_with(Shop::default(), migrate("Failed")), "Pod/shop-migrate failed");
    assert_eq!(verdict_with(Shop::installed().with(deployment("shop-api", "shop", 50)), migrate("Failed")), "done");
    assert_eq!(verdict_with(Shop::installed(), hook_pod("shop-check", "test", "Failed", 5)), "done");

    let with_a_blog = Shop::installed().with(deployment("blog-web", "blog", 9000));
    assert_eq!(verdict_with(with_a_blog, hook_pod("blog-migrate", "pre-upgrade", "Failed", 5)), "done");
}

#[test]
fn a_hook_pod_that_helm_deletes_is_judged_as_it_was_last_seen() {
    let failed = "Pod/shop-migrate failed";
    for (last_phase, expected) in [("Succeeded", "done"), ("Failed", failed), ("Pending", failed)] {
        let (mut gate, mut cluster) = Shop::installed().start(vec![release()]);
        see_pod(&mut gate, &mut cluster, &hook_pod("shop-migrate", "pre-upgrade", "Pending", 5));
        assert_eq!(verdict(&mut gate, &cluster, NOW), "waiting");
        let pod = see_pod(&mut gate, &mut cluster, &hook_pod("shop-migrate", "pre-upgrade", last_phase, 5));
        cluster.delete(&pod, NOW + 10);
        assert_eq!(verdict(&mut gate, &cluster, NOW + 10), expected, "{last_phase}");
    }
}

fn owned_by(mut object: Value, api_version: &str, kind: &str) -> Value {
    object["metadata"]["ownerReferences"] =
        json!([{"apiVersion": api_version, "kind": kind, "name": "main", "uid": "main"}]);
    object
}

fn unready_pod(restart_policy: &str) -> Value {
    let metadata =
        json!({"name": "worker", "namespace": "shop", "uid": "p", "labels": {"app.kubernetes.io/instance": "shop"}});
    let pod = json!({"kind": "Pod", "metadata": metadata, "spec": {"restartPolicy": restart_policy}});
    owned_by(pod, "example.com/v1", "Pool")
}

fn custom(kind: &str, release: Option<&str>, status: Value) -> Value {
    let annotations = release.map(|release| json!({"meta.helm.sh/release-name": release}));
    let metadata = json!({"name": "main", "uid": "main", "generation": 2, "annotations": annotations});
    json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": metadata, "status": status})
}

/// The server refuses to show any controller that is not among these.
fn verdict_among(child: &Value, controllers: &[Value]) -> (String, Vec<String>) {
    let (mut gate, mut cluster) = Shop::installed().start(vec![release()]);
    if let cluster::Object::Pod(pod) = apply(&mut cluster, child) {
        gate.on_pod(&pod);
    }
    gate.find_members(&cluster).unwrap();
    let mut asked = Vec::new();
    while let Some((namespace, object)) = gate.take_due(NOW) {
        let found = controllers.iter().find(|controller| controller["kind"] == *object.kind).cloned();
        let refusal = ApiError::from(&kube::core::Status { code: 403, ..Default::default() });
        gate.controllers.on_read(object.key(&namespace), found.ok_or(refusal), NOW);
        asked.push(object.to_string());
    }
    (verdict(&mut gate, &cluster, NOW), asked)
}

#[test]
fn a_custom_controller_counts_if_it_or_its_owner_is_of_the_release() {
    let verdict = |policy, controllers: &[Value]| verdict_among(&unready_pod(policy), controllers).0;
    assert_eq!(verdict("Always", &[custom("Pool", Some("shop"), json!({}))]), "waiting");
    assert_eq!(verdict("Always", &[custom("Pool", Some("blog"), json!({}))]), "done");
    assert_eq!(verdict("Always", &[]), "waiting", "it cannot be read, and its pod's label names the release");

    let pool = owned_by(custom("Pool", None, json!({})), "example.com/v1", "Database");
    let nested = [pool, custom("Database", Some("shop"), json!({}))];
    assert_eq!(verdict("Always", &nested), "waiting");
    assert_eq!(verdict("Never", &nested), "done", "a task is no part of a rollout");
}

#[test]
fn a_workload_that_an_operator_makes_for_the_release_counts() {
    let store = json!({"kind": "StatefulSet", "metadata": {"name": "store", "namespace": "shop", "uid": "s"}});
    let store = owned_by(store, "example.com/v1", "Database");
    for (release, expected) in [("shop", "waiting"), ("blog", "done")] {
        assert_eq!(verdict_among(&store, &[custom("Database", Some(release), json!({}))]).0, expected);
    }
}

#[test]
fn a_custom_controller_is_taken_at_its_word_about_its_newest_spec() {
    let mut pod = unready_pod("Always");
    pod["status"] = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    for (status, expected) in [
        (json!({"phase": "Healthy", "observedGeneration": "2"}), "done"),
        (json!({"phase": "Healthy", "observedGeneration": "1"}), "waiting"),
        (json!({"phase": "Degraded", "observedGeneration": "1"}), "waiting"),
        (json!({"phase": "Degraded", "observedGeneration": "2"}), "Pool/main failed"),
        (json!({"phase": "Progressing"}), "waiting"),
        (json!({"conditions": [{"type": "Ready", "status": "False"}]}), "waiting"),
        (json!({"conditions": [{"type": "Stalled", "status": "True", "reason": "Invalid"}]}), "Pool/main failed"),
    ] {
        assert_eq!(verdict_among(&pod, &[custom("Pool", Some("shop"), status.clone())]).0, expected, "{status}");
    }
}

#[test]
fn a_secret_that_owns_something_is_not_read() {
    let pool = owned_by(custom("Pool", None, json!({})), "v1", "Secret");
    assert_eq!(verdict_among(&unready_pod("Always"), &[pool]).1, ["Pool/main"]);
    assert!(verdict_among(&owned_by(unready_pod("Always"), "v1", "Secret"), &[]).1.is_empty());
}
