//! Controllers that poddiag does not know. The test does the work of one, with the fields of an Argo Rollout.

use serde_json::{Value, json};

use super::{as_kind, assert_ends, probed, upgrade, wait};
use crate::lab::{Cluster, Namespace, Run, SERVE, Workload};

/// Its plural cannot be guessed from its kind.
const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rollings.wait.example.com}
spec:
  group: wait.example.com
  scope: Namespaced
  names: {kind: Rollout, plural: rollings}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

fn rollout(script: &str) -> Value {
    let mut rollout = as_kind("Rollout", "api", script);
    rollout["apiVersion"] = "wait.example.com/v1".into();
    rollout
}

fn reconcile(ns: &Namespace, status: Value) {
    let rollout = ns.list("rollings").remove(0);
    let (uid, revision) = (&rollout["metadata"]["uid"], rollout["metadata"]["generation"].to_string());
    let mut spec = rollout["spec"].clone();
    spec["selector"]["matchLabels"]["revision"] = revision.clone().into();
    spec["template"]["metadata"]["labels"]["revision"] = revision.clone().into();
    let owner =
        json!({"apiVersion": "wait.example.com/v1", "kind": "Rollout", "name": "api", "uid": uid, "controller": true});
    let annotations = json!({"rollout.argoproj.io/revision": revision});
    let metadata = json!({"name": format!("set-{revision}"), "annotations": annotations, "ownerReferences": [owner]});
    ns.apply(&json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata, "spec": spec}));
    let mut patch = json!({"status": status});
    patch["status"]["observedGeneration"] = revision.into();
    ns.kubectl(&["patch", "rollings/api", "--subresource=status", "--type=merge", "-p", &patch.to_string()]).run();
}

#[test]
fn a_rollout_of_an_unknown_kind_is_followed_in_a_release_a_manifest_and_a_selector() {
    let ns = Cluster::shared().namespace("wait-custom");
    ns.apply(CRD);
    ns.kubectl(&["wait", "--for=condition=Established", "--timeout=2m", "crd/rollings.wait.example.com"]).run();
    let deploy = |script| {
        let release = [probed("Deployment", "web", "true"), rollout(script)];
        assert_eq!(upgrade(&ns, &release, &[]).code, Some(0));
    };

    deploy("exit 78");
    reconcile(&ns, json!({}));
    let manifest = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&manifest, &json!([probed("Deployment", "web", "true"), rollout("exit 78")])).unwrap();
    for args in [&["release/shop"][..], &["-f", manifest.path().to_str().unwrap()], &["-l", "app"]] {
        assert_ends(&wait(&ns, args), 1, &["Rollout/api has failed", "MigrationFailed"]);
    }

    // The pod of the first revision goes on crashing.
    deploy(SERVE);
    assert_ends(&wait(&ns, &["release/shop", "--timeout", "10s"]), 3, &["has not seen the newest spec"]);
    reconcile(&ns, json!({"phase": "Healthy"}));
    assert_ends(&wait(&ns, &["release/shop"]), 0, &["release/shop is rolled out", "Rollout/api"]);

    reconcile(&ns, json!({"phase": "Degraded", "message": "RolloutAborted: the analysis failed"}));
    assert_ends(&wait(&ns, &["release/shop"]), 1, &["Rollout/api has failed (Degraded: RolloutAborted"]);
    ns.kubectl(&["delete", "crd/rollings.wait.example.com", "--wait=false"]).run();
}

#[test]
fn a_bare_pod_and_a_replication_controller_of_a_release_are_followed() {
    let ns = Cluster::shared().namespace("wait-bare");
    let pod: Value = serde_json::from_str(&Workload::pod("tool", "exit 78").to_string()).unwrap();
    let mut controller = as_kind("ReplicationController", "old", "exit 78");
    (controller["apiVersion"], controller["spec"]["selector"]) = ("v1".into(), json!({"app": "old"}));
    for (object, name) in [(pod, "Pod/tool"), (controller, "ReplicationController/old")] {
        assert_eq!(upgrade(&ns, &[probed("Deployment", "web", "true"), object], &[]).code, Some(0));
        assert_ends(&wait(&ns, &["release/shop"]), 1, &[&format!("{name} has failed"), "MigrationFailed"]);
    }
}
