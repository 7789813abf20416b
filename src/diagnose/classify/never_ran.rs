//! Containers that wait, and cannot get as far as running.

use std::fmt;

use super::{
    Evidence, EvidenceSource, Facts, Failed, OccurrenceUnit, Verdict, Words,
    failed::quote,
    hook::HookFailure,
    image_pull,
    logs::{self, Stage},
    start_error,
};
use crate::{
    cause::{Cause, Confidence},
    model::{Container, ContainerStatus, Name, UnknownFields},
    text,
};

#[derive(Clone, Debug)]
pub enum NeverRan {
    MissingReference(Missing),
    BadSubPath {
        message: String,
    },
    /// It is backing off from a run of which the node has no record.
    RecordRemoved,
    /// With the reason for which it waits. The message that goes with that is unknown.
    Untold(Name),
}

/// What a pod refers to, and does not exist.
#[derive(Clone, Debug, PartialEq)]
pub enum Missing {
    Object {
        kind: &'static str,
        name: String,
    },
    /// A key for a variable. The object is as the kubelet names it, such as "Secret shop/db".
    Key {
        key: String,
        object: String,
    },
    /// A key for a volume, as the kubelet names it, such as "secret key: password".
    VolumeItem(String),
}

pub(super) fn waiting(evidence: &Evidence, container: &Container, status: &ContainerStatus) -> Option<Verdict> {
    let waiting = status.waiting()?;
    let message = &waiting.message;
    // Where there is a run, it tells the story.
    let has_no_run = status.last.is_none();
    let untold =
        |cause| Verdict::new(cause, Confidence::Medium, Facts::NeverRan(NeverRan::Untold(waiting.reason.clone())));
    let is_untold = message.is_empty() && !evidence.pod.template.unknown.is_empty();
    let verdict = match &*waiting.reason {
        "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull" if is_untold => {
            untold(Cause::ImagePullFailed)
        }
        "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" | "StartError"
            if is_untold && has_no_run =>
        {
            untold(Cause::ContainerStartFailed)
        }
        "ErrImagePull"
        | "ImagePullBackOff"
        | "InvalidImageName"
        | "ErrImageNeverPull"
        | "ImageInspectError"
        | "RegistryUnavailable"
        | "SignatureValidationFailed" => image_pull::explain(evidence, container, message),
        "CreateContainerConfigError" => missing_reference(message)
            .or_else(|| bad_sub_path(message))
            .unwrap_or_else(|| start_error::explain(evidence, container, message)),
        "CreateContainerError" | "PreCreateHookError" | "PreStartHookError" => {
            start_error::explain(evidence, container, message)
        }
        "RunContainerError" if has_no_run => start_error::explain(evidence, container, message),
        "CrashLoopBackOff" if has_no_run => {
            Verdict::new(Cause::Unknown, Confidence::Low, Facts::NeverRan(NeverRan::RecordRemoved))
        }
        "PostStartHookError" if has_no_run && status.restarts == 0 => {
            Verdict::proven(Cause::HookFailed, Facts::Hook(HookFailure::Reported { message: message.clone() }))
        }
        _ => return None,
    };
    let status = format!("{}: {message}", waiting.reason);
    let shown = (!evidence.pod.lacks(UnknownFields::STATUS)).then(|| status.trim_end_matches([':', ' ']));
    Some(verdict.of(container).citing_all(EvidenceSource::Status, shown).scoped(OccurrenceUnit::Ongoing))
}

fn bad_sub_path(message: &str) -> Option<Verdict> {
    let facts = || Facts::NeverRan(NeverRan::BadSubPath { message: message.into() });
    message.contains("subPath").then(|| Verdict::proven(Cause::VolumeMountFailed, facts()))
}

/// A Secret or ConfigMap, or a key of one, that the kubelet's message says is missing.
pub(super) fn missing_reference(message: &str) -> Option<Verdict> {
    // A storage driver's Secret is named by the volume or its class, and need not be in the pod's namespace.
    if logs::known_event(Stage::Mount, message).is_some_and(|known| !known.is_only_an_outcome()) {
        return None;
    }
    let missing = if let Some(key) = text::between(message, "couldn't find key ", " in ") {
        Missing::Key { key: key.into(), object: message.rsplit(" in ").next()?.into() }
    } else if let Some((_, item)) = message.split_once("references non-existent ") {
        Missing::VolumeItem(item.into())
    } else {
        missing_object(message, "Secret").or_else(|| missing_object(message, "ConfigMap"))?
    };
    Some(Verdict::proven(Cause::MissingConfigReference, Facts::NeverRan(NeverRan::MissingReference(missing))))
}

/// `secret "db" not found`, or `secrets "db" not found`.
fn missing_object(message: &str, kind: &'static str) -> Option<Missing> {
    let named_after = |word: String| text::between(message, &format!("{word} \""), "\" not found");
    let name = named_after(kind.to_lowercase()).or_else(|| named_after(kind.to_lowercase() + "s"))?;
    Some(Missing::Object { kind, name: name.into() })
}

impl NeverRan {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let (name, namespace) = (failed.name(), failed.namespace());
        match self {
            Self::MissingReference(missing) => Words::new(
                format!("{name} cannot start: it needs {missing}, which does not exist."),
                match missing {
                    Missing::Object { .. } => format!("Create {missing} in namespace {namespace}."),
                    Missing::Key { key, object } => format!("Add the key {key} to {}.", quote(object)),
                    Missing::VolumeItem(_) => format!("Add {missing} to the object that the volume mounts."),
                },
            ),
            Self::BadSubPath { message } => Words::new(
                format!("{name} cannot start: {}.", quote(message)),
                failed.known_remedy(Stage::Mount, message).unwrap_or_else(|| {
                    "Check that the subPath exists in its volume and that the volume is healthy.".into()
                }),
            ),
            Self::Untold(reason) => Words::new(
                format!("{name} cannot start ({reason}), and no Event in the input says why."),
                format!(
                    "Its status has the whole message:\nkubectl get pod -n {namespace} {} -o yaml",
                    failed.pod_name()
                ),
            ),
            Self::RecordRemoved => Words::new(
                format!("{name} keeps ending, but the node has removed the record of how."),
                format!("Read its log just after its next run:\n{} --previous", failed.logs_of(name)),
            ),
        }
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Object { kind, name } => write!(formatter, "{kind} {name}"),
            Self::Key { key, object } => write!(formatter, "key {key} of {}", quote(object)),
            Self::VolumeItem(item) => write!(formatter, "{}", quote(&item.replace(':', ""))),
        }
    }
}
