//! A file that the program objects to, and that comes from a ConfigMap or a Secret.

use super::prelude::*;
use crate::model::Reference;

pub const CHECK: Check = Check::Symptom(find);

/// It is asked last, so that a rollout or an edit that brought the file is named first.
fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Crashed { .. } = symptom else { return None };
    let path =
        subject.symptoms.all.iter().find_map(|it| if let Symptom::BadFile(path) = it { Some(path) } else { None })?;
    let (kind, name) = subject.failed.mount_of(path)?.source.object()?;
    let place = Place::in_object(Reference::new("v1", kind, name), Field::of("data"));
    let remedy = format!("Change what it objects to in {kind} {name}, which {path} comes from.");
    Some(Mistake::new(place, "", remedy).given(format!("{} objects to {path}.", subject.name())))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let from = |path| {
        mounting(path, &["nginx.conf"]).logs("nginx: [emerg] unknown directive \"worker_procs\" in /conf/nginx.conf:1")
    };
    vec![
        from("/conf").says("in ConfigMap settings, which /conf/nginx.conf comes from"),
        from("/other").never_says("ConfigMap settings"),
    ]
}
