//! A file that the program refuses because others may read it, where the pod's spec decides its mode.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::ModeTooOpen(path) = symptom else { return None };
    let premise = format!("The mode of {} is too open.", if path.is_empty() { "a file" } else { path });
    if let Some(mount) = subject.failed.mount_of(path).filter(|mount| mount.source.object().is_some()) {
        let remedy = format!(
            "{premise} Have an init container that runs as the same user copy it from volume {} to an emptyDir, with mode 0600.",
            mount.volume
        );
        return Some(Mistake::new(mount.volume_field(), "", remedy).given(premise));
    }
    subject.failed.pod?.template.fs_group?;
    let remedy = "The pod's fsGroup opens it again at each mount, so an init container should do that.";
    Some(Mistake::new(Field::of("securityContext.fsGroup"), "", remedy).given(premise).adding_to_the_remedy())
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let log = "FATAL:  private key file \"/certs/tls.key\" has group or world access";
    let web = app(json!({}));
    vec![
        on_a_volume(json!({"secret": {"secretName": "tls"}}), "/certs").logs(log).says("copy it from volume data"),
        web.logs(log).says("chmod go-rwx").never_says("fsGroup"),
        web.pod(json!({"securityContext": {"fsGroup": 5}})).logs(log).says("fsGroup opens it again"),
    ]
}
