//! A mount whose path is a slip away from the one that the program uses, or from a directory above that.

use std::path::Path;

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let missing = subject.troubled_path(symptom, PathTrouble::Missing);
    let is_to_write_to = missing.is_none();
    let (path, holder) = missing.or_else(|| subject.troubled_path(symptom, PathTrouble::ReadOnly))?;
    if holder.is_some_and(|holder| is_to_write_to || holder.volume.written_from().is_some()) {
        return None;
    }
    let (mounts, mut candidates) = (subject.mounts()?, Vec::new());
    for mount in mounts.iter().filter(|it| !is_to_write_to || it.volume.written_from().is_none() && !it.mount.read_only)
    {
        let is_near = |meant: &&Path| names::is_a_slip(&meant.to_string_lossy(), &mount.mount.mount_path);
        let Some(meant) = path.ancestors().find(is_near) else { continue };
        let is_taken = mounts.iter().any(|other| other.path() == meant);
        let inside = path.strip_prefix(meant).ok()?.to_str()?;
        let lacks_it = subject.files_in(mount.volume).is_some_and(|files| !files.contains(&inside));
        if !is_taken && (inside.is_empty() || !lacks_it) {
            candidates.push((mount, meant.to_str()?));
        }
    }
    let [(mount, meant)] = candidates[..] else { return None };
    let (old, field) = (&mount.mount.mount_path, mount.field().at("mountPath"));
    let remedy = format!("Change the mountPath of volume {} to {meant}.", mount.volume.name);
    let mistake = Mistake::new(field.clone(), format!("{} is mounted at {old}.", mount.volume), remedy);
    let mistake = mistake.given(format!("{} uses {}.", subject.name(), path.display()));
    let is_hidden = |path: &str| path.contains("/.");
    let is_in_use = subject
        .settings()
        .iter()
        .any(|it| !it.offsets_of_word(old).is_empty() || it.value.contains(&format!("{old}/")));
    if !names::is_surely_a_slip(old, meant) || is_hidden(old) != is_hidden(meant) || is_in_use {
        return Some(mistake.only_if(&format!("{old} is not a directory of its own")));
    }
    if mount.volume.empty_dir.is_some() && speaks_of_data(&path) {
        return Some(mistake.only_if("what it writes there may be lost with the pod"));
    }
    Some(mistake.with_fix(Exact, Edit::set(field, meant)).fixed_only_if(subject.would_run(symptom, mount)))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let read_only =
        |source, path| on_a_volume(source, path).app(json!({"securityContext": {"readOnlyRootFilesystem": true}}));
    let writing = |path| format!("FATAL open {path}: read-only file system");
    let locked = read_only(claim("data"), "/upload");
    vec![
        read_only(claim("data"), "/config").logs(&writing("/.config/a")).says("but only if"),
        locked.clone().app(json!({"args": ["--data=/upload/a"]})).logs(&writing("/uploads/a")).says("but only if"),
        read_only(json!({"emptyDir": {}}), "/app/dtaa").logs(&writing("/app/data/orders.db")).says("may be lost"),
        on_a_volume(json!({"secret": {"secretName": "s"}}), "/etc/shpo")
            .logs(NO_FILE)
            .fixed_by(&["+   mountPath: /etc/shop"]),
        locked.logs("FATAL open /uploads/a: read-only file system").fixed_by(&["+   mountPath: /uploads"]),
        mounting("/etc/shpo", &["other.yaml"]).logs(NO_FILE).never_says("is mounted at"),
    ]
}
