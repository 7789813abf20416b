//! The command that goes back to the last revision that ran well.

use super::{Revision, change::pod_of, manager};
use crate::{
    api::{self, Change, PodFailureDiagnosis},
    cause::Cause,
    cluster::{Cluster, NewestRevision},
    model::{Owner, Time},
};

pub struct Rollback {
    /// Empty where no command is safe.
    pub command: String,
    pub note: Option<String>,
}

/// `skipped` is the first revision after `previous`, if that is not the newest. `pod` is the one that fails.
pub fn to(
    previous: &Revision,
    skipped: Option<&Revision>,
    workload: &Owner,
    pod: Option<&str>,
    rolled_out: Time,
) -> Rollback {
    let (this, namespace) = (&workload.this, &workload.namespace);
    let controller = workload.controller.as_ref().map(|controller| controller.to_string());
    if let Some(manager) = manager(controller, |key| workload.note(key), &[]).filter(|manager| manager.reverts) {
        let note =
            format!("Revert the change in the source of {}, which would undo a rollback in the cluster.", manager.name);
        return Rollback { command: String::new(), note: Some(note) };
    }
    let mut rollback = with_helm(previous, skipped, workload, rolled_out).unwrap_or_else(|| {
        let target = format!("{}/{}", this.kind.to_lowercase(), this.name);
        let command = format!("kubectl rollout undo {target} -n {namespace} --to-revision={}", previous.number);
        Rollback { command, note: None }
    });
    // A StatefulSet waits for its broken pod to turn ready before it replaces it, even after a rollback.
    if let Some(pod) = pod.filter(|_| this.kind == "StatefulSet") {
        let deletion = format!("kubectl delete pod {pod} -n {namespace}");
        match &mut rollback.note {
            Some(note) if rollback.command.is_empty() => *note += &format!(" Then run {deletion}."),
            _ => rollback.command += &format!(" && {deletion}"),
        }
    }
    rollback
}

/// `None` if the workload is not of a Helm release.
fn with_helm(previous: &Revision, skipped: Option<&Revision>, workload: &Owner, rolled_out: Time) -> Option<Rollback> {
    // The command is meant to be pasted into a shell, and an annotation can hold anything.
    let is_a_name =
        |name: &&str| name.len() <= 53 && name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    let release = workload.note("meta.helm.sh/release-name").filter(is_a_name)?;
    let namespace = workload.note("meta.helm.sh/release-namespace").filter(is_a_name).unwrap_or(&workload.namespace);
    let kind = &workload.this.kind;
    Some(match (previous.helm_revision(), skipped) {
        (Some(revision), _) => Rollback {
            command: format!("helm rollback {release} {revision} -n {namespace}"),
            note: Some(format!("Helm's revision {revision} is the {kind}'s revision {}.", previous.number)),
        },
        // Without a number, Helm would go back to a release that failed as well.
        (None, Some(skipped)) => Rollback {
            command: String::new(),
            note: Some(format!(
                "The release before this one did not work either. Find the last one before {} in helm history \
                 {release} -n {namespace}, and give its number to helm rollback.",
                api::stamp(skipped.created)?
            )),
        },
        (None, None) => Rollback {
            command: format!("helm rollback {release} -n {namespace}"),
            note: Some(format!(
                "That goes back one release. Helm numbers its revisions apart from the {kind}'s: the one to go back \
                 to is the last before {} in helm history {release} -n {namespace}.",
                api::stamp(rolled_out)?
            )),
        },
    })
}

/// Once the template has changed again, the same command would undo the repair.
pub fn withdraw_if_outdated(change: &mut Change, workload: &Owner) {
    let versions = change.rollback_from.as_deref().zip(workload.template_version());
    if versions.is_some_and(|(then, now)| then != now) {
        change.rollback = String::new();
        change.rollback_note = Some("Its template has been changed again since, so do not roll back for this.".into());
    }
}

/// The remedy for a failing pod that its controller will not replace, although the template has changed.
pub fn pod_left_behind(diagnosis: &PodFailureDiagnosis, cluster: &Cluster) -> Option<String> {
    let workload = cluster.owner(diagnosis.workload_key()).filter(|workload| workload.rollout.is_observed)?;
    let why = match &*workload.this.kind {
        _ if workload.rollout.on_delete => "its updateStrategy is OnDelete",
        "StatefulSet" => "a StatefulSet does not replace a pod that is not ready",
        _ => return None,
    };
    let pod =
        pod_of(diagnosis.status.latest.as_ref()?, cluster).filter(|pod| !pod.ready && pod.deletion().is_none())?;
    let newest = NewestRevision::of(workload, cluster);
    let is_of_an_older_template =
        super::revision_of(pod).is_some() && workload.rollout.revision.is_some() && !newest.has(pod);
    let newest_fails_too = cluster.pods_of(workload.key()).any(|other| newest.has(other) && !other.ready);
    // A new pod does not help against a lost node or a routine stop.
    let may_be_the_template = !diagnosis.cause().is_routine() && diagnosis.cause() != Cause::NodeLost;
    (is_of_an_older_template && !workload.holds_back(pod) && !newest_fails_too && may_be_the_template).then(|| {
        format!(
            "The template has changed since pod {0} was made, but {why}. If it is still down, delete the pod, so that \
             it starts from the present template:\nkubectl delete pod {0} -n {1}",
            pod.name, workload.namespace
        )
    })
}
