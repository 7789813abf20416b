//! A file that the container's user may not use, in a place where no setting of the pod can change that.

use std::path::Path;

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

/// Giving one of these on a node to another user can break the node.
const OF_THE_NODE: &str = "/bin /boot /dev /etc /lib /lib64 /opt/bin /opt/cni /proc /root /run /sbin /sys /usr /var/lib/cni \
     /var/lib/containerd /var/lib/docker /var/lib/etcd /var/lib/kubelet /var/lib/rancher /var/log /var/run";

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let (Symptom::Path(_, PathTrouble::Denied | PathTrouble::Unusable) | Symptom::AccessDenied) = symptom else {
        return None;
    };
    let (own, who, group) = (subject.name(), subject.user_in_words(), subject.failed.pod?.template.fs_group);
    // No owner or mode keeps root out.
    if subject.user_and_group().0 == Some(0) {
        return None;
    }
    let Some((path, holder)) = subject.troubled_path(symptom, PathTrouble::Denied) else {
        let ((mount, place), group) = subject.claim_it_was_denied(symptom).zip(group)?;
        let remedy = format!(
            "{place} in volume {}. Give its files to group {group} by hand: some storage ignores the pod's group.",
            mount.volume
        );
        return Some(Mistake::new(mount.volume_field(), "", remedy).given(format!("{own} may not use its claim.")));
    };
    let premise = format!("It may not use {}.", path.display());
    let Some(MountedVolume { volume, .. }) = holder else {
        let below = if is_a_shared_directory(&path) { "the directory that it needs below " } else { "" };
        let remedy = format!(
            "In the image, give {below}{} to {who}. If it is only scratch space, mount an emptyDir there.",
            path.display()
        );
        let finding = format!("{own} runs as {who}, and no volume is mounted there.");
        return Some(Mistake::new(subject.field().at("image"), finding, remedy).given(premise));
    };
    let place = format!("That is in {volume}, and {own} runs as {who}");
    let (finding, remedy) = match volume.host_path.as_ref().map(|it| Path::new(&it.path)) {
        Some(on_the_node)
            if is_a_shared_directory(on_the_node) || OF_THE_NODE.split(' ').any(|it| on_the_node.starts_with(it)) =>
        {
            (
                format!("{place}."),
                format!(
                    "{} belongs to the node's own system, so leave its owner as it is. If {own} is meant to use it, set runAsUser: 0.",
                    on_the_node.display()
                ),
            )
        }
        Some(_) => (
            format!("{place}."),
            format!(
                "If nothing else on the node uses that directory, give it to {who} there: fsGroup does not apply to a hostPath."
            ),
        ),
        None => {
            let group = group.filter(|_| volume.persistent_volume_claim.is_some())?;
            let why = "some storage, such as NFS, ignores the pod's group";
            (
                format!("{place}, in group {group}."),
                format!("Give those files to {who} or group {group} by hand: {why}."),
            )
        }
    };
    Some(Mistake::new(volume.field(), finding, remedy).given(premise))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let context = json!({"securityContext": {"runAsUser": 1000, "fsGroup": 5}});
    let denied =
        |source, path| on_a_volume(source, path).pod(context.clone()).logs("FATAL open /data/db: permission denied");
    vec![
        denied(json!({"hostPath": {"path": "/opt/cni/bin"}}), "/data").says("leave its owner"),
        denied(json!({"hostPath": {"path": "/d"}}), "/data").says("does not apply to a hostPath"),
        denied(json!({"hostPath": {"path": "/var/lib/kubelet/pods"}}), "/data").says("leave its owner"),
        denied(claim("data"), "/data").says("in group 5"),
        denied(claim("data"), "/other").says("In the image, give /data/db to user 1000"),
    ]
}
