//! What is broken although no pod fails.

use serde_json::{Value, json};

use crate::lab::receiver::{Config, OK, Receiver};
use crate::lab::{Cluster, Namespace, Run, SERVE, Workload, assert_holds, eventually, text};

fn service(name: &str, app: &str, target_port: u16) -> Value {
    let spec = json!({"selector": {"app": app}, "ports": [{"port": 80, "targetPort": target_port}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
}

fn server(name: &str) -> Workload {
    Workload::deployment(name, &format!("echo listening on port 8080; {SERVE}"))
        .container("ports", json!([{"containerPort": 8080}]))
}

fn await_explained(ns: &Namespace, args: &[&str], words: &str) -> String {
    eventually(words, || Some(ns.poddiag(&[&["explain"], args].concat()).run()).filter(|answer| answer.contains(words)))
}

#[test]
fn an_edit_that_cuts_off_ready_pods_is_announced_and_its_repair_ends_the_incident() {
    let ns = Cluster::shared().namespace("cut-off");
    let chat = Receiver::answering(&[OK]);
    let config = Config::new(json!([{"name": "chat", "format": "slack", "url": chat.url}]));
    ns.apply(&server("ledger"));
    ns.apply(&service("accounts", "ledger", 8080));
    ns.await_rollout("deployment/ledger");
    let _operator = ns.operator(&[&config.flag(), "--resolve-after=5s"]);

    ns.kubectl(&["set", "selector", "service/accounts", "app=books"]).run();
    assert_holds(text(&chat.await_requests(1)[0].json(), "/text"), &["Unreachable", "ledger", "app=books"]);
    assert_holds(&ns.poddiag(&["explain", "service/accounts"]).run(), &["Until its last edit it selected app=ledger"]);
    assert_holds(&ns.poddiag(&["changes", "service/accounts"]).run(), &["Service/accounts", "edited spec.selector"]);

    ns.kubectl(&["set", "selector", "service/accounts", "app=ledger"]).run();
    assert_holds(&text(&chat.await_requests(2)[1].json(), "/text").to_lowercase(), &["resolved"]);
}

#[test]
fn a_wrong_target_port_is_shown_on_the_way_from_its_ingress_and_fixed() {
    let ns = Cluster::shared().namespace("way");
    ns.apply(&server("search"));
    ns.apply(&service("search", "search", 8000));
    ns.kubectl(&["create", "ingress", "shop", "--rule=shop.example.com/=search:80"]).run();
    await_explained(
        &ns,
        &["ingress/shop"],
        "Ingress/shop → Service/search (breaks here) → Deployment/search (1 of 1 ready)",
    );

    let applied = ns.poddiag(&["fix", "service/search", "--apply"]).outcome();
    assert_holds(applied.success(), &["The fix has worked"]);
    assert_eq!(ns.get("service/search")["spec"]["ports"][0]["targetPort"], 8080);
    assert_holds(&ns.poddiag(&["explain"]).run(), &["No failures found"]);
}

#[test]
fn a_failure_that_has_passed_does_not_hide_the_fix_for_a_service() {
    let ns = Cluster::shared().namespace("passed");
    let crashes_once =
        format!("[ -e /state/ran ] || {{ touch /state/ran; exit 1; }}; echo listening on port 8080; {SERVE}");
    ns.apply(&Workload::deployment("search", &crashes_once).container("ports", json!([{"containerPort": 8080}])));
    ns.apply(&service("search", "search", 8000));
    await_explained(&ns, &["deployment/search"], "1 recovering");

    let patch = ns.poddiag(&["fix", "deployment/search", "-o", "patch"]).run();
    assert_holds(&patch, &["Service/search", "targetPort"]);
}

#[test]
fn the_error_of_a_ready_pod_is_told_while_it_goes_on() {
    let ns = Cluster::shared().namespace("at-work");
    let script = "trap 'exit 0' TERM; while sleep 1; do [ -e /state/well ] || echo 'ERROR no template, password=hunter2secret'; done";
    ns.apply(&Workload::deployment("receipts", script));
    let answer = await_explained(&ns, &[], "no template");
    assert!(!answer.contains("hunter2secret"), "{answer}");

    ns.kubectl(&["exec", "deployment/receipts", "--", "touch", "/state/well"]).run();
    await_explained(&ns, &[], "No failures found");
}

#[test]
fn a_fix_to_a_ready_pod_that_does_not_stop_its_error_is_undone() {
    let ns = Cluster::shared().namespace("no-cure");
    let script =
        "trap 'exit 0' TERM; while sleep 1; do echo 'ERROR dial tcp stock:80: connect: connection refused'; done";
    ns.apply(&server("stock"));
    ns.apply(&service("stock", "stock", 8000));
    ns.apply(&Workload::deployment("cart", script));
    await_explained(&ns, &["deployment/cart"], "targetPort 8000");

    let applied = ns.poddiag(&["fix", "deployment/cart", "--apply", "--timeout=5s"]).outcome();
    assert_eq!(applied.code, Some(1), "{applied:?}");
    assert_holds(&applied.stderr, &["has not worked", "the change was undone"]);
    assert_eq!(ns.get("service/stock")["spec"]["ports"][0]["targetPort"], 8000);
}

#[test]
fn wait_fails_a_release_whose_own_service_reaches_no_pod() {
    let ns = Cluster::shared().namespace("own-service");
    let wait = || ns.poddiag(&["wait", "release/shop", "--min-uptime=0", "--timeout=2m"]).outcome();
    ns.upgrade_release(&[server("web").manifest(), service("web", "wbe", 8080)], &[]).success();
    let broken = wait();
    assert_eq!(broken.code, Some(1), "{broken:?}");
    assert_holds(&broken.stdout, &["the way to them is broken", "app=wbe"]);
    assert_holds(&ns.poddiag(&["explain", "release/shop"]).run(), &["app=wbe"]);

    ns.upgrade_release(&[server("web").manifest(), service("web", "web", 8080)], &[]).success();
    ns.apply(&service("of-another", "wbe", 8080));
    wait().success();
}

#[test]
fn a_custom_object_is_explained_by_its_conditions() {
    let ns = Cluster::shared().namespace("conditions");
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = json!({
        "group": "quiet.example", "scope": "Namespaced", "names": {"kind": "Bucket", "plural": "buckets", "shortNames": ["bkt"]},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    let metadata = json!({"name": "buckets.quiet.example"});
    ns.apply(&json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec}));
    ns.kubectl(&["wait", "--for=condition=Established", "crd/buckets.quiet.example"]).run();
    let status = json!({"conditions": [{"type": "Synced", "status": "False", "message": "the region is closed"}]});
    ns.apply(
        &json!({"apiVersion": "quiet.example/v1", "kind": "Bucket", "metadata": {"name": "photos"}, "status": status}),
    );

    let answer = eventually("the kind to be served", || {
        Some(ns.poddiag(&["explain", "bkt/photos"]).outcome()).filter(|it| it.code == Some(0))
    });
    assert_holds(&answer.stdout, &["Bucket/photos", "Synced is False: the region is closed"]);
    ns.poddiag(&["explain", "bucket/typo"]).outcome().assert_fails("typo");
}
