//! Pods that a ResourceQuota or LimitRange refuses.

use serde_json::{Value, json};

use crate::{table::*, workload::*};

#[test]
fn a_quota_is_told_with_what_is_left_and_what_is_needed() {
    let reason = "exceeded quota: compute, requested: limits.memory=2Gi,requests.cpu=500m, \
                  used: limits.memory=3Gi,requests.cpu=1800m, limited: limits.memory=4Gi,requests.cpu=2";
    check([app(json!({}))
        .is_refused(reason)
        .says("1Gi of limits.memory left where a pod takes 2Gi and 200m of requests.cpu left")
        .says("raise limits.memory to 5Gi and requests.cpu to 2300m in quota compute")]);
}

#[test]
fn a_request_is_raised_into_range_and_a_limit_is_never_lowered() {
    let above = "maximum memory usage per Container is 1Gi, but limit is 2Gi";
    let requesting = |requests: Value| app(json!({"resources": {"limits": {"memory": "2Gi"}, "requests": requests}}));
    let (modest, below) =
        (requesting(json!({"cpu": "5m"})), "minimum cpu usage per Container is 50m, but request is 5m");
    check([
        modest.is_refused(above).says("Set limits.memory of app to 1Gi, or"),
        modest.is_refused(below).has_fix("Estimate", "Deployment/web", &["  requests:", "+   cpu: 50m"]),
        modest.is_refused(&format!("[{below}, {above}]")).says("requests of app"),
        requesting(json!({"memory": "2Gi"})).is_refused(above).says("limits of app"),
    ]);
}
