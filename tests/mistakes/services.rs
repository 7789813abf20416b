//! Services that exist, and lead nowhere.

use serde_json::{Value, json};

use crate::{objects::*, table::*, workload::*};

const REFUSED: &str = "FATAL dial tcp db:5432: connect: connection refused";

fn client_of(service: Value) -> Web {
    setting(&[("DB_HOST", "db"), ("DB_PORT", "5432")]).beside(server_with("db", 5432, service))
}

#[test]
fn a_selector_is_compared_with_the_workloads() {
    let [service, _, workload] = server("db", 5432);
    let stopped = [service, spec(workload, json!({"replicas": 0}))];
    let misspelt = client_of(json!({"selector": {"app": "database"}}));
    let no_host = "Traceback (most recent call last):\n  File \"/app/main.py\", line 3, in <module>\n\
                   ConnectionRefusedError: [Errno 111] Connection refused";
    check([
        misspelt.logs(REFUSED).has_fix("Exact", "Service/db", &["+   app: db"]),
        misspelt.logs(no_host).has_fix("Exact", "Service/db", &["+   app: db"]),
        setting(&[]).beside(stopped).logs(REFUSED).says("scaled to 0"),
        client_of(json!({})).logs(REFUSED),
    ]);
}

#[test]
fn a_port_is_followed_from_the_client_to_the_pods() {
    let by_address =
        "Error: connect ECONNREFUSED 10.96.3.4:5432\n    at TCPConnectWrap.afterConnect (node:net:1555:16)";
    let astray = client_of(json!({"clusterIP": "10.96.3.4", "ports": {"targetPort": 8080}}));
    check([
        astray.logs(by_address).has_fix("Exact", "Service/db", &["+   targetPort: 5432"]),
        client_of(json!({"ports": {"port": 80}}))
            .logs(REFUSED)
            .says("no port 5432")
            .fixed_by(&["  in DB_PORT:", "+   80"]),
        client_of(json!({"ports": {"port": 389, "targetPort": 389}})).logs(REFUSED).says("the same protocol and TLS"),
        client_of(json!({"clusterIP": "None", "ports": {"port": 80}})).logs(REFUSED).never_says("no port"),
    ]);
}

#[test]
fn a_selector_is_never_moved_to_another_stage_version_or_role() {
    let selecting = |key: &str, asked: &str, present: &str| {
        let [service, pod, workload] = server_with("db", 5432, json!({"selector": {key: asked}}));
        let labels = json!({"metadata": {"labels": {key: present}}});
        let objects = [service, with(pod, labels.clone()), spec(workload, json!({"template": labels}))];
        setting(&[]).beside(objects).logs(REFUSED).says("but only if")
    };
    let [service, pod, workload] = server_with("db", 5432, json!({"selector": {"app": "database"}}));
    let staged = [service, pod, spec(workload, json!({"template": {"metadata": {"labels": {"env": "staging"}}}}))];
    check([
        setting(&[]).beside(staged).logs(REFUSED).says("but only if"),
        selecting("env", "prod", "staging"),
        selecting("role", "primary", "replica"),
        selecting("version", "2.7.1", "2.8.0"),
        selecting("app", "db-prod", "db"),
    ]);
}

#[test]
fn a_target_port_is_moved_only_if_it_is_known_to_be_closed() {
    let astray = |change: &dyn Fn(Value) -> Value| {
        let [service, pod, workload] = server_with("db", 9090, json!({"ports": {"port": 5432, "targetPort": 8080}}));
        setting(&[]).beside([service, change(pod), workload])
    };
    let for_metrics = |pod| container(pod, json!({"ports": {"name": "metrics"}}));
    let ready_since_then = |pod| pod_status(pod, json!({"conditions": {"lastTransitionTime": at(150)}}));
    let client = container(pod("cart", "x"), json!({"env": env(&[("DB", "db:5432")])}));
    check([
        astray(&|pod| pod).logs(REFUSED).has_fix("Exact", "Service/db", &["+   targetPort: 9090"]),
        astray(&for_metrics).logs(REFUSED).never_says("9090"),
        astray(&ready_since_then).logs(REFUSED).says("They are ready now").never_says("9090"),
        astray(&|pod| pod).beside([unready(client.clone())]).logs(REFUSED).has_fix("Exact", "Service/db", &[]),
        astray(&|pod| pod).beside([client]).logs(REFUSED).says("also used by Deployment/cart"),
    ]);
}
