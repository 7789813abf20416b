//! A ConfigMap that was edited shortly before the failures began.

use serde_json::Value;

use super::{Mistake, Scene, json::Json, names, references};
use crate::{
    api,
    cause::Cause,
    model::{Pod, Seconds, Time},
    text,
};

/// A program reads its settings when it next starts, which may be hours after the edit.
const BLAMED_FOR: Seconds = 24 * 3600;
/// An error that does not speak of settings is put down to an edit only if it comes this soon.
const SOON_AFTER: Seconds = 900;
/// Helm and its like write a release's ConfigMaps first, and its workloads at most this much later.
const SAME_RELEASE: Seconds = 10;
/// Timestamps are cut to the second.
const SAME_MOMENT: Seconds = 1;
/// A replica that has stayed up for this long has got past reading its settings.
const STARTED_WELL_AFTER: Seconds = 60;

struct Edited<'a> {
    config_map: &'a str,
    at: Time,
    /// The program that made the edit, such as kubectl-edit or helm.
    manager: &'a str,
}

/// Adds the edit, if there was one, to whatever else has been found.
pub(super) fn add_to(scene: &Scene, found: Option<Mistake>) -> Option<Mistake> {
    let Some(edit) = of_a_config_map(scene) else { return found };
    let Some(found) = found else { return Some(edit) };
    Some(Mistake {
        finding: format!("{} {}", found.finding, edit.finding),
        clears_the_rollout: edit.clears_the_rollout,
        ..found
    })
}

fn of_a_config_map(scene: &Scene) -> Option<Mistake> {
    use Cause::*;
    let may_be_a_setting = matches!(
        scene.cause,
        ConfigError | ApplicationPanic | ApplicationError | DependencyUnavailable | MissingConfigReference | PortInUse
    );
    if !may_be_a_setting {
        return None;
    }
    let loaded = references::config_maps_of(scene.pod_spec()?, scene.container()?);
    let mut edits: Vec<_> = loaded.into_iter().filter_map(|name| last_edit(scene.config_map(name)?)).collect();
    edits.retain(|edit| (0..BLAMED_FOR).contains(&(scene.failing_since - edit.at)) && !ran_well_since(scene, edit.at));
    edits.sort_by_key(|edit| edit.at);
    let newest = edits.last()?;
    let rolled_out = scene.last_rollout().and_then(|rollout| rollout.to.created);
    if rolled_out.is_some_and(|rolled_out| rolled_out > newest.at + SAME_RELEASE) {
        return None;
    }
    let gap = scene.failing_since - newest.at;
    let finding = format!(
        "ConfigMap {}, which it loads, was edited by {} at {}, {} before this began.",
        newest.config_map,
        newest.manager,
        api::stamp(newest.at)?,
        if gap > 0 { text::duration(gap) } else { "just".into() },
    );
    let clears_the_rollout = rolled_out.is_none_or(|rolled_out| newest.at > rolled_out + SAME_MOMENT);
    let edited = names::list(edits.iter().rev().map(|edit| edit.config_map));
    let remedy = match scene.cause {
        ConfigError => Some(format!("Correct or undo the edit of ConfigMap {edited}.")),
        ApplicationPanic | ApplicationError if clears_the_rollout && gap <= SOON_AFTER => {
            Some(format!("The failures came with the edit of ConfigMap {edited}, so correct or undo that first."))
        }
        _ => None,
    };
    Some(Mistake { finding, remedy, fix: None, clears_the_rollout })
}

/// Whether the container has started with the edited settings, in any replica, and stayed up.
fn ran_well_since(scene: &Scene, edited: Time) -> bool {
    let stayed_up = |started: Time, until: Time| started > edited && until - started >= STARTED_WELL_AFTER;
    let serves = |pod: &Pod| {
        let started = pod.status(scene.name()).and_then(|status| status.running_since());
        pod.ready && started.is_some_and(|started| stayed_up(started, scene.failing_since))
    };
    scene.cluster.pods_of(scene.failed.workload.key()).any(|pod| serves(pod))
}

/// `None` if its data has not changed since it was made.
fn last_edit(config_map: &Value) -> Option<Edited<'_>> {
    let metadata = &config_map["metadata"];
    let owns_data =
        |entry: &&Value| entry["fieldsV1"].get("f:data").or(entry["fieldsV1"].get("f:binaryData")).is_some();
    let entries = metadata["managedFields"].items().iter().filter(owns_data);
    let (at, manager) = entries.filter_map(|entry| Some((entry["time"].time()?, entry["manager"].text()))).max()?;
    (at > metadata["creationTimestamp"].time()?).then_some(Edited { config_map: config_map.name(), at, manager })
}
