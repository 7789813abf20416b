//! Rollouts that their controller will not finish.

use serde_json::json;

use super::{as_kind, assert_ends, probed, wait, wait_by_default};
use crate::lab::{CRASH_ON_DEMAND, Cluster, Run, SERVE, eventually, text};

#[test]
fn with_on_delete_it_ends_and_says_which_pods_are_not_updated() {
    let ns = Cluster::shared().namespace("wait-on-delete");
    for (kind, name) in [("StatefulSet", "db"), ("DaemonSet", "agent")] {
        let (mut manifest, target) = (as_kind(kind, name, SERVE), format!("{kind}/{name}"));
        manifest["spec"]["updateStrategy"] = json!({"type": "OnDelete"});
        ns.apply(&manifest);
        let pod = ns.await_pod(name, "to run", |status| status["phase"] == "Running");
        ns.kubectl(&["set", "env", &target, "RELEASE=2"]).run();
        let command = format!("delete pod {}", text(&pod, "/metadata/name"));
        assert_ends(&wait_by_default(&ns, &[&target]), 0, &["not all have the newest spec", "OnDelete", &command]);
    }
}

#[test]
fn a_daemon_set_that_was_rolled_back_is_judged_by_the_pod_that_it_kept() {
    let ns = Cluster::shared().namespace("wait-undo");
    let mut manifest =
        as_kind("DaemonSet", "agent", &format!("[ -e /state/ran ] && exit 78; touch /state/ran; {CRASH_ON_DEMAND}"));
    manifest["spec"]["updateStrategy"] = json!({"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}});
    manifest["spec"]["template"]["spec"]["containers"][0]["imagePullPolicy"] = "Never".into();
    ns.apply(&manifest);
    assert_ends(&wait(&ns, &["daemonset/agent"]), 0, &[]);
    ns.kubectl(&["set", "image", "daemonset/agent", "app=lab/absent:1"]).run();
    assert_ends(&wait(&ns, &["daemonset/agent"]), 1, &["ImagePullFailed"]);
    ns.kubectl(&["rollout", "undo", "daemonset/agent"]).run();
    assert_ends(&wait(&ns, &["daemonset/agent"]), 0, &["is rolled out"]);

    eventually("the surge pod to go", || ns.list("pods").len() == 1);
    ns.signal_crash("agent");
    ns.await_pod("agent", "to fail again", |status| {
        status["containerStatuses"][0]["lastState"]["terminated"]["exitCode"] == 78
    });
    assert_ends(&wait(&ns, &["daemonset/agent"]), 1, &["MigrationFailed"]);
}

#[test]
fn a_deployment_past_its_deadline_is_stuck() {
    let ns = Cluster::shared().namespace("wait-deadline");
    let mut manifest = probed("Deployment", "web", "true");
    manifest["spec"]["progressDeadlineSeconds"] = 5.into();
    manifest["spec"]["template"]["spec"]["schedulingGates"] = json!([{"name": "example.com/approval"}]);
    ns.apply(&manifest);
    assert_ends(&wait(&ns, &["deployment/web"]), 1, &["ProgressDeadlineExceeded", "its schedulingGates hold it back"]);
}

#[test]
fn a_paused_deployment_is_stuck_only_if_it_holds_a_change_back() {
    let ns = Cluster::shared().namespace("wait-paused");
    ns.apply(&probed("Deployment", "web", "true"));
    assert_ends(&wait(&ns, &["deployment/web"]), 0, &[]);
    ns.kubectl(&["rollout", "pause", "deployment/web"]).run();
    assert_ends(&wait(&ns, &["deployment/web"]), 0, &["is rolled out"]);

    ns.kubectl(&["set", "env", "deployment/web", "RELEASE=2"]).run();
    assert_ends(&wait(&ns, &["deployment/web"]), 1, &["it is paused", "rollout resume deployment/web"]);
    ns.kubectl(&["rollout", "resume", "deployment/web"]).run();
    assert_ends(&wait(&ns, &["deployment/web"]), 0, &["is rolled out"]);
}

#[test]
fn a_stateful_set_behind_a_broken_old_pod_is_stuck_until_that_is_deleted() {
    let ns = Cluster::shared().namespace("wait-old-pod");
    ns.apply(&probed("StatefulSet", "db", "exit 78"));
    assert_ends(&wait(&ns, &["statefulset/db"]), 1, &["MigrationFailed"]);
    ns.apply(&probed("StatefulSet", "db", "true"));
    assert_ends(&wait(&ns, &["statefulset/db"]), 1, &["is stuck", "delete pod db-0"]);
    ns.kubectl(&["delete", "pod", "db-0"]).run();
    assert_ends(&wait(&ns, &["statefulset/db"]), 0, &["is rolled out"]);
}
