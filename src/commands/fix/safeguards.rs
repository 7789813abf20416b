//! Keeps the rollout of a fix from stopping pods that work.

use serde_json::{Value, json};

use super::{
    change::{Part, at},
    workload::WorkloadState,
};
use crate::{
    model::{Pod, Seconds},
    text,
};

const MIN_READY: &str = "/spec/minReadySeconds";
/// The one safeguard that stays for the whole rollout.
pub const MAX_UNAVAILABLE: &str = "/spec/strategy/rollingUpdate/maxUnavailable";
/// So that we see a pod prove itself before its controller does.
const MARGIN: Seconds = 10;

/// The settings under which a change to the template is safe to try, or else why it is not.
///
/// `failing` are the pods that fail from the mistake, and `steady_for` is how long a new one must last.
pub fn for_a_rollout(state: &WorkloadState, failing: &[&Pod], steady_for: Seconds) -> Result<Vec<Part>, String> {
    let (owner, rollout) = (&state.owner, &state.owner.rollout);
    if rollout.paused {
        let target = format!("deployment/{} -n {}", owner.this.name, owner.namespace);
        return Err(format!("it is paused, so no pod would get the fix. To go on: kubectl rollout resume {target}"));
    }
    if !failing.is_empty() && failing.iter().all(|pod| owner.holds_back(pod)) {
        return Err(format!("its partition of {} keeps the failing pods from any change", rollout.partition));
    }
    let at_risk: Vec<_> = state.working_pods().filter(|pod| !owner.holds_back(pod)).collect();
    if at_risk.is_empty() || rollout.on_delete || owner.this.kind == "CronJob" {
        return Ok(Vec::new());
    }
    let would_stop = |why: &str| Err(format!("{why}, and it has {}", text::count(at_risk.len() as u64, "working pod")));
    if !owner.this.rolls_out() {
        return would_stop("poddiag does not know in which order its controller replaces pods");
    }
    if rollout.recreate {
        return would_stop("its strategy, Recreate, stops all pods first");
    }

    let mut safeguards = Vec::from_iter(time_to_prove_itself(state, &at_risk, steady_for + MARGIN));
    let down = rollout.wanted.saturating_sub(state.working_pods().count() as u32);
    let share = |pointer: &str| pods_meant_by(at(&state.object, pointer), rollout.wanted);
    let most_down = match &*owner.this.kind {
        "Deployment" if share("/spec/strategy/rollingUpdate/maxSurge") == 0.0 => {
            share(MAX_UNAVAILABLE).floor().max(1.0)
        }
        "Deployment" => {
            let would_stop_more = share(MAX_UNAVAILABLE).floor() > f64::from(down);
            safeguards.extend(would_stop_more.then(|| set(state, MAX_UNAVAILABLE, json!(0))));
            0.0
        }
        "DaemonSet" => share("/spec/updateStrategy/rollingUpdate/maxUnavailable").ceil(),
        _ if starts_with_a_working_pod(state, &at_risk) => {
            return would_stop("its rollout would begin with a pod that works");
        }
        _ => share("/spec/updateStrategy/rollingUpdate/maxUnavailable").floor().max(1.0),
    };
    if most_down > f64::from(down) {
        return would_stop("its rollout stops pods before their successors are ready");
    }
    Ok(safeguards)
}

/// A controller replaces the next working pod as soon as a new one is ready, even if that is about to crash.
fn time_to_prove_itself(state: &WorkloadState, working: &[&Pod], wanted: Seconds) -> Option<Part> {
    let longest = match &*state.owner.this.kind {
        "Deployment" => at(&state.object, "/spec/progressDeadlineSeconds").as_i64().map(|deadline| deadline - 1),
        // A DaemonSet replaces at once any old pod that has not been ready for this long.
        "DaemonSet" => working.iter().map(|pod| pod.ready_for(state.now) - MARGIN).min(),
        _ => None,
    };
    let seconds = wanted.min(longest.unwrap_or(wanted));
    (seconds > min_ready_seconds(state)).then(|| set(state, MIN_READY, json!(seconds)))
}

pub fn min_ready_seconds(state: &WorkloadState) -> Seconds {
    at(&state.object, MIN_READY).as_i64().unwrap_or(0)
}

/// Such a StatefulSet replaces its last pod first, without waiting for the others to be ready.
fn starts_with_a_working_pod(state: &WorkloadState, working: &[&Pod]) -> bool {
    let last = state.pods().filter_map(Pod::ordinal).max();
    *at(&state.object, "/spec/podManagementPolicy") == "Parallel" && working.iter().any(|pod| pod.ordinal() == last)
}

/// Takes a number or a percentage, and leaves the rounding to the caller.
fn pods_meant_by(setting: &Value, replicas: u32) -> f64 {
    let percent = || setting.as_str()?.strip_suffix('%')?.parse::<f64>().ok();
    setting.as_f64().or_else(|| Some(percent()? * f64::from(replicas) / 100.0)).unwrap_or(0.0)
}

fn set(state: &WorkloadState, pointer: &str, after: Value) -> Part {
    Part { pointer: pointer.into(), before: at(&state.object, pointer).clone(), after }
}
