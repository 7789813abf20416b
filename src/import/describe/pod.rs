//! A pod, and what its Events add to its description.

use serde_json::{Value, json};

use super::{Described, conditions, container, pod_spec};
use crate::{
    import::{
        clock::{self, DescribedAt},
        events,
        outline::{Outline, OutlineEntry},
    },
    model::{Seconds, Time, UnknownFields},
    text,
};

const USUAL_GRACE: Seconds = 30;
/// A probe's first failure may come this long after the start, and still be its first try.
const FIRST_TRY: Seconds = 15;

pub fn read(outline: Outline) -> Value {
    let statuses = |key: &str| Vec::from_iter(outline.below(key).entries().filter_map(container::status));
    let (init, main) = (statuses("Init Containers"), statuses("Containers"));
    let (node, node_address) = outline.text("Node").and_then(|it| it.split_once('/')).unzip();
    let (status, is_cut_off) = (outline.text("Status").unwrap_or_default(), !outline.has("Status"));
    let phase = if is_cut_off || status.starts_with("Terminating") { "Running" } else { status };
    let mut all_conditions = conditions(outline.below("Conditions"));
    all_conditions.extend(conditions(outline.below("Readiness Gates")));

    let mut spec = pod_spec::read(outline);
    let is_cut_short =
        ["Init Containers", "Containers"].iter().any(|key| outline.below(key).entries().any(container::is_cut_short));
    spec["unknownFields"]
        .as_array_mut()
        .into_iter()
        .for_each(|all| all.extend(is_cut_short.then(|| UnknownFields::RUNS.into())));
    spec["nodeName"] = json!(node);
    spec["hostNetwork"] = (outline.text("IP").is_some() && outline.text("IP") == node_address).into();
    spec["restartPolicy"] = restart_policy(outline, &main).into();
    spec["terminationGracePeriodSeconds"] = json!(outline.number("Termination Grace Period"));
    // An init container that is not through when the others begin can only be a sidecar.
    let have_begun = main.iter().any(|it| !it["containerID"].is_null());
    for (container, status) in spec["initContainers"].as_array_mut().into_iter().flatten().zip(&init) {
        let is_a_sidecar = have_begun && status["state"]["terminated"]["exitCode"] != 0
            || status["ready"] == true && status["state"]["running"].is_object();
        container["restartPolicy"] = json!(is_a_sidecar.then_some("Always"));
    }
    json!({
        "spec": spec,
        "status": {
            "phase": phase, "reason": outline.text("Reason"), "message": outline.get("Message").map(OutlineEntry::whole_text),
            "startTime": clock::stamp(outline.text("Start Time").and_then(clock::time)), "podIP": outline.text("IP"),
            "conditions": all_conditions, "initContainerStatuses": init, "containerStatuses": main,
            "overdueBy": text::between(status, "(lasts ", ")").map(clock::age),
        },
    })
}

/// It is not printed, but shows in the pod's owner and in what has become of its containers.
fn restart_policy(outline: Outline, statuses: &[Value]) -> &'static str {
    let owner = outline.text("Controlled By").and_then(|it| it.split('/').next());
    let was_restarted = statuses.iter().any(|it| it["restartCount"] != 0 || it["lastState"].is_object());
    let has_ended = statuses.iter().any(|it| it["state"]["terminated"]["exitCode"] == 0);
    let is_finished = matches!(outline.text("Status"), Some("Succeeded" | "Failed"));
    match owner {
        Some("ReplicaSet" | "StatefulSet" | "DaemonSet" | "ReplicationController" | "Node") => "Always",
        _ if owner != Some("Job") && !is_finished && (was_restarted || !has_ended) => "Always",
        _ if was_restarted => "OnFailure",
        _ => "Never",
    }
}

pub fn complete(described: &mut Described, moment: DescribedAt) {
    let Described { object: pod, events, .. } = described;
    if let Some(overdue) = pod["status"]["overdueBy"].take().as_i64() {
        pod["metadata"]["deletionTimestamp"] = clock::stamp(moment.time - overdue);
        pod["metadata"]["deletionGracePeriodSeconds"] = pod["spec"]["terminationGracePeriodSeconds"].clone();
    }
    let is_failing_to_start =
        |event: &&events::EventRow| event.reason == "Unhealthy" && event.message.starts_with("Startup");
    for key in ["initContainerStatuses", "containerStatuses"] {
        for status in pod["status"][key].as_array_mut().into_iter().flatten() {
            let name = status["name"].as_str().unwrap_or_default().to_owned();
            if let Some(waiting) = status.pointer_mut("/state/waiting").filter(|it| it["message"].is_null()) {
                waiting["message"] =
                    json!(events::why_it_waits(events, &name, waiting["reason"].as_str().unwrap_or_default()));
            }
            let probed_last =
                events.iter().rev().filter(|event| event.reason == "Unhealthy").min_by_key(|event| event.age);
            status["started"] =
                json!((status["ready"] == false && probed_last.filter(is_failing_to_start).is_some()).then_some(false));
        }
    }
    fit_kills_to_their_runs(described, moment);
    let knows_its_grace = !described.object["spec"][UnknownFields::GRACE].is_null();
    if let Some(unknown) = described.object["spec"]["unknownFields"].as_array_mut() {
        unknown.retain(|key| key != UnknownFields::GRACE || !knows_its_grace);
        unknown.extend((!described.has_events).then(|| UnknownFields::EVENTS.into()));
    }
    let lost_readiness = lost_readiness(described, moment.time);
    let conditions = described.object["status"]["conditions"].as_array_mut().into_iter().flatten();
    conditions
        .filter(|it| it["type"] == "Ready" && it["status"] == "False")
        .for_each(|it| it["lastTransitionTime"] = clock::stamp(lost_readiness));
}

/// A coarse age cannot show whether a kill came just before the end of a run, so it is taken to, where it can have.
fn fit_kills_to_their_runs(Described { object: pod, events, .. }: &mut Described, moment: DescribedAt) {
    let statuses = pod["status"]["containerStatuses"].as_array().cloned().unwrap_or_default();
    for event in events.iter_mut().filter(|event| matches!(&*event.reason, "Killing" | "FailedPostStartHook")) {
        let own = statuses.iter().find(|it| event.container.as_deref().is_none_or(|name| it["name"] == name));
        let runs =
            own.into_iter().flat_map(|status| [&status["state"]["terminated"], &status["lastState"]["terminated"]]);
        let mut stopped =
            runs.filter(|run| matches!(run["exitCode"].as_i64(), Some(0 | 137 | 143)) && run["reason"] != "OOMKilled");
        let Some((run, finished)) = stopped.find_map(|run| Some((run, clock::time_in(&run["finishedAt"])?))) else {
            continue;
        };
        let (at, doubt) = (moment.time - event.age, moment.doubt + clock::doubt(event.age));
        let is_of_this_run =
            clock::time_in(&run["startedAt"]).is_some_and(|started| (started + 1..finished).contains(&at));
        let grace = &mut pod["spec"]["terminationGracePeriodSeconds"];
        if doubt <= 2 && is_of_this_run && run["exitCode"] == 137 && grace.is_null() {
            // The kubelet kills when the grace is over.
            *grace = (finished - at).into();
        } else if doubt > 2 && (finished - USUAL_GRACE - doubt..=finished + doubt).contains(&at) {
            event.age = moment.time - at.clamp(finished - 1, finished);
            event.age_of_the_first = event.age_of_the_first.max(event.age);
        }
    }
}

/// When its readiness probe began to fail, or its start if that was from the first try on.
fn lost_readiness(Described { object: pod, events, .. }: &Described, now: Time) -> Option<Time> {
    let failures = events.iter().filter(|event| event.reason == "Unhealthy" && !event.message.starts_with("Liveness"));
    let age = failures.map(|event| event.age_of_the_first).max()?;
    let mut all = pod["status"]["containerStatuses"].as_array()?.iter().zip(pod["spec"]["containers"].as_array()?);
    let (status, spec) = all.find(|(status, _)| status["ready"] == false)?;
    let started = clock::time_in(&status["state"]["running"]["startedAt"])?;
    let wait: Seconds =
        ["initialDelaySeconds", "periodSeconds"].iter().filter_map(|key| spec["readinessProbe"][key].as_i64()).sum();
    let was_ready =
        spec["startupProbe"].is_null() && now - age > started + wait + FIRST_TRY + 2 * clock::doubt(now - started);
    Some(if was_ready { now - age } else { started })
}
