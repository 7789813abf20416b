//! Pods that no node fits.

use serde_json::{Value, json};

use crate::{objects::*, table::*, workload::*};

const NO_MATCH: &str = "2 node(s) didn't match Pod's node affinity/selector";

fn machine(name: &str, labels: Value, memory: &str) -> Value {
    let status = json!({"allocatable": {"cpu": "4", "memory": memory}});
    object("v1", "Node", name, json!({"metadata": {"namespace": null, "labels": labels}, "status": status}))
}

fn cluster() -> [Value; 2] {
    let size = "node.kubernetes.io/instance-type";
    let small = machine("n1", json!({"pool": "general", "zone": "eu-1a", size: "m5.large"}), "8Gi");
    let taint = json!({"key": "gpu", "value": "true", "effect": "NoSchedule"});
    [small, spec(machine("n2", json!({"pool": "training"}), "64Gi"), json!({"taints": [taint]}))]
}

fn selecting(selector: Value) -> Web {
    app(json!({})).pod(json!({"nodeSelector": selector})).beside(cluster())
}

#[test]
fn a_label_is_corrected_only_if_a_node_would_then_take_the_pod() {
    let unmatched = |selector| selecting(selector).is_unschedulable(NO_MATCH);
    let terms = json!([{"matchExpressions": [{"key": "pool", "operator": "In", "values": ["genral"]}]}]);
    let affinity =
        json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}});
    check_apart([
        unmatched(json!({"pool": "genral"})).fixed_by(&["-   pool: genral", "+   pool: general"]),
        unmatched(json!({"Pool": "general"})).fixed_by(&["+   pool: general"]),
        selecting(json!({})).pod(json!({"affinity": affinity})).is_unschedulable(NO_MATCH).fixed_by(&[]),
        unmatched(json!({"pool": "genral", "zone": "us-1a"})).says("the nodes have pool=general"),
        unmatched(json!({"pool": "generalb"})).says("but only if pool=general is meant"),
        unmatched(json!({"pool": "trainig"})).says("the nodes have pool=training"),
        unmatched(json!({"zone": "eu-1b"})).says("have only eu-1a"),
        unmatched(json!({"node.kubernetes.io/instance-type": "m5.xlarge"})).says("have only m5.large"),
        unmatched(json!({"pool": "training"})).says("does not tolerate: gpu=true"),
    ]);
}

#[test]
fn a_request_is_compared_with_the_nodes_that_the_pod_may_use() {
    let requesting = |requests: Value| {
        let web =
            selecting(json!({"pool": "general"})).app(json!({"resources": {"requests": requests, "limits": requests}}));
        web.is_unschedulable("1 Insufficient cpu, 1 Insufficient memory")
    };
    check([
        requesting(json!({"memory": "16Gi"})).says("requests 16Gi of memory").says("has 8Gi"),
        requesting(json!({"cpu": "500"}))
            .has_fix("Estimate", "Deployment/web", &["+   cpu: 500m"])
            .never_says("limits"),
        requesting(json!({"cpu": "50", "memory": "32Mi"})).has_fix("Estimate", "Deployment/web", &["+   cpu: 50m"]),
        requesting(json!({"cpu": "16", "memory": "512Mi"})).never_says("16m"),
        requesting(json!({"cpu": "128"})).never_says("128m"),
        requesting(json!({"cpu": "16", "memory": "4Gi"})).says("requests 16 CPUs"),
        requesting(json!({"cpu": "16"})).says("requests 16 CPUs"),
        requesting(json!({"cpu": "2"})).never_says("largest node"),
    ]);
}
