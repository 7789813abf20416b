//! A volume whose files the container's user may not use, and that the pod gives to no group.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;

use super::prelude::*;
use crate::model::VolumeSource;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let (Symptom::Path(_, PathTrouble::Denied | PathTrouble::Unusable) | Symptom::AccessDenied) = symptom else {
        return None;
    };
    let (field, (user, group)) = (Field::of("securityContext.fsGroup"), subject.user_and_group());
    // No owner or mode keeps root out.
    if subject.failed.pod?.template.fs_group.is_some() || user == Some(0) {
        return None;
    }
    let Some((path, holder)) = subject.troubled_path(symptom, PathTrouble::Denied) else {
        let (mount, place) = subject.claim_it_was_denied(symptom)?;
        let remedy = format!(
            "{place} in volume {}. Set securityContext.fsGroup on the pod, so that its user may write there.",
            mount.volume
        );
        return Some(Mistake::new(field, "", remedy).given(format!("{} may not use its claim.", subject.name())));
    };
    let volume = holder?.volume;
    let place = format!("That is in {volume}, and {} runs as {}", subject.name(), subject.user_in_words());
    let finding = match volume.written_from().and_then(|(_, source)| source.default_mode) {
        Some(mode) if mode & 0o004 == 0 => format!("{place}, but its defaultMode {mode:04o} lets only root read it."),
        None if subject.failed.mount_of(path.to_str()?)?.source == VolumeSource::Claim => {
            format!("{place}, with no fsGroup.")
        }
        _ => return None,
    };
    let mistake = |remedy: String| {
        Mistake::new(field.clone(), finding, remedy).given(format!("It may not use {}.", path.display()))
    };
    let Some(group) = group.or(user).filter(|&group| group > 0) else {
        return Some(mistake("Set securityContext.fsGroup on the pod, to any number above 0.".into()));
    };
    let mistake = mistake(format!("Set securityContext.fsGroup: {group} on the pod."));
    // The kubelet gives the group to every file of every claim, for good.
    let mut claims =
        subject.spec()?.volumes.iter().filter_map(|volume| Some(&volume.persistent_volume_claim.as_ref()?.name));
    Some(match claims.find_map(|claim| Some((claim, shared(subject, claim)?))) {
        Some((claim, shared)) => {
            mistake.only_if(&format!("the files of claim {claim} may change their group: it {shared}"))
        }
        None => mistake.with_fix(WidensAccess, Edit::set(field, group)),
    })
}

/// What is behind a claim for many nodes, such as an NFS export, may also be used from outside the namespace.
fn shared(subject: &Subject, name: &str) -> Option<String> {
    subject.shares(Kind::PersistentVolumeClaim, name).or_else(|| {
        let claim = subject.world.get::<PersistentVolumeClaim>(Kind::PersistentVolumeClaim, name).found()?;
        let modes = claim.spec.as_ref()?.access_modes.as_ref()?;
        modes.iter().any(|mode| mode == "ReadWriteMany").then(|| "is ReadWriteMany, so others may use its files".into())
    })
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let denied = "FATAL open /data/db: permission denied";
    let running_as =
        |source, user: u32| on_a_volume(source, "/data").pod(json!({"securityContext": {"runAsUser": user}}));
    let web = running_as(claim("data"), 1000);
    let widened = |example: Example| example.has_fix("WidensAccess", "Deployment/web", &["+   fsGroup: 1000"]);
    vec![
        web.clone()
            .beside([object(
                "v1",
                "PersistentVolumeClaim",
                "data",
                json!({"spec": {"accessModes": ["ReadWriteMany"]}}),
            )])
            .logs(denied)
            .says("is ReadWriteMany"),
        widened(web.logs(denied)),
        widened(
            web.logs(
                "PHP Fatal error:  Uncaught RuntimeException: Unable to create the \"cache\" directory (/data/c).",
            ),
        ),
        widened(
            web.logs(
                "Unhandled exception. System.UnauthorizedAccessException: Access to the path '/data/db' is denied.",
            ),
        ),
        widened(web.logs("java.nio.file.AccessDeniedException: /data/db\n\tat a.B.c(B.java:3)")),
        widened(running_as(json!({"secret": {"secretName": "s", "defaultMode": 0o400}}), 1000).logs(denied)),
        web.beside([deployment("db", &json!({"volumes": [claim("data")]}))])
            .logs(denied)
            .says("also used by Deployment/db"),
        running_as(claim("data"), 0).logs(denied).never_says("with no fsGroup"),
    ]
}
