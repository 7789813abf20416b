//! A volume that has no room left.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Path(path, PathTrouble::Full) = symptom else { return None };
    let mount = subject.failed.mount_of(path)?;
    let (volume, premise) =
        (subject.spec().and_then(|spec| spec.volume(&mount.volume)), format!("There is no room for {path}."));
    // On disk, a sizeLimit fails no write: the kubelet evicts the pod instead.
    let in_memory =
        volume.and_then(|volume| volume.empty_dir.as_ref()).filter(|empty_dir| empty_dir.medium == "Memory");
    if let Some((volume, limit)) = volume.zip(in_memory.and_then(|empty_dir| Some(&empty_dir.size_limit.as_ref()?.0))) {
        let mistake = Mistake::new(
            volume.field().at("emptyDir.sizeLimit"),
            format!("That is in {volume}, an emptyDir with a sizeLimit of {limit}."),
            format!("Raise the sizeLimit of {volume} above {limit}, or write less to it."),
        );
        return Some(mistake.given(premise).proven());
    }
    let finding = volume.map(|volume| format!("That is in {volume}.")).unwrap_or_default();
    // Prometheus has measured the volume, and the failure's own remedy says by how much to enlarge it.
    if subject.failed.usage.is_some_and(|usage| usage.full_volume.is_some()) {
        return Some(Mistake::clue(finding));
    }
    let (place, holder) = match subject.failed.pod?.template.claim_written_by(mount) {
        Some(claim) => {
            let size = Field::of("spec.resources.requests.storage");
            (Place::in_object(Kind::PersistentVolumeClaim.named(claim), size), format!("PersistentVolumeClaim {claim}"))
        }
        None => (mount.volume_field().into(), format!("volume {}", mount.volume)),
    };
    let remedy =
        format!("Enlarge {holder}, which is mounted at {}. Do not remove the program's own files by hand.", mount.path);
    Some(Mistake::new(place, finding, remedy).given(premise))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let full = |source| on_a_volume(source, "/data").logs("FATAL write /data/db: no space left on device");
    vec![
        full(json!({"emptyDir": {"medium": "Memory", "sizeLimit": "8Mi"}})).says("sizeLimit of 8Mi"),
        full(json!({"emptyDir": {"sizeLimit": "8Mi"}})).says("That is in volume data.").never_says("8Mi"),
        full(claim("orders")).says("Enlarge PersistentVolumeClaim orders"),
    ]
}
