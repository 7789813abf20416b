//! A path that lies in a volume which only another container of the pod mounts.

use std::path::Path;

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

/// A volume at one of these would hide what the container needs of its image.
const OF_THE_IMAGE: [&str; 3] = ["/app", "/etc", "/opt"];
/// So would one anywhere below these, or it would hold data that is meant to last.
const OF_PROGRAMS_OR_DATA: [&str; 10] =
    ["/bin", "/etc/pki", "/etc/ssl", "/lib", "/sbin", "/usr", "/var/www", "/bitnami", "/data", "/var/lib"];

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let (path, None) = subject.troubled_path(symptom, PathTrouble::Missing)? else { return None };
    let (spec, container) = (subject.spec()?, subject.container()?);
    let theirs = MountedVolume::holding(spec.all_containers().flat_map(|it| MountedVolume::all_of(spec, it)), &path)?;
    // Which files a ConfigMap or Secret has is for other checks to say.
    let MountedVolume { volume, mount, .. } = Some(theirs).filter(|it| it.volume.written_from().is_none())?;
    let (own, directory, field) = (&container.name, &mount.mount_path, subject.field().at("volumeMounts"));
    let finding = format!("Only {} mounts {volume} at {directory}.", theirs.container.name);
    let mistake = Mistake::new(field.clone(), finding, format!("Mount {volume} at {directory} in {own} too."));
    let mistake = mistake.given(format!("{own} finds no {}.", path.display()));

    let hides_its_image = is_a_shared_directory(theirs.path())
        || OF_THE_IMAGE.iter().any(|it| theirs.path() == Path::new(it))
        || OF_PROGRAMS_OR_DATA.iter().any(|it| theirs.path().starts_with(it))
        || Path::new(&container.working_dir).starts_with(theirs.path());
    // A claim holds data, which a second writer could damage.
    let is_plain = volume.empty_dir.is_some() && mount.sub_path_expr.is_empty();
    // No list has every directory that an image needs, so the spec must show that the file is in the volume.
    let is_written_there = theirs.container.texts().any(|text| text.contains(&*path.to_string_lossy()));
    let had_it_before = || {
        subject.since_it_ran_well().is_some_and(|it| it.container(own).is_some_and(|(before, _)| before.mounts(volume)))
    };
    if !(is_written_there || had_it_before()) || !is_plain || hides_its_image || container.mounts(volume) {
        return Some(mistake.only_if(&format!("{own} is meant to share those files")));
    }
    let sub_path = theirs.sub_path();
    Some(mistake.with_fix(
        Exact,
        Edit::append(field, json!({"name": volume.name, "mountPath": directory, "subPath": sub_path})),
    ))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let sharing = |source: Value, directory: &str| {
        let mount = json!({"name": "shared", "mountPath": directory});
        let sidecar =
            json!({"name": "writer", "args": [format!("--out={directory}/app.yaml")], "volumeMounts": [mount]});
        app(json!({})).sidecar(sidecar).pod(json!({"volumes": [with(source, json!({"name": "shared"}))]}))
    };
    let beside = |source, directory| sharing(source, directory).logs(NO_FILE);
    let no_file = |path: &str| format!("FATAL open {path}: no such file or directory");
    let empty_dir = || json!({"emptyDir": {}});
    vec![
        sharing(empty_dir(), "/site").logs(&no_file("/site/.env")).says("but only if app is meant"),
        beside(empty_dir(), "/etc/shop")
            .says("Only writer mounts volume shared")
            .fixed_by(&["+ - {name: shared, mountPath: /etc/shop}"]),
        beside(empty_dir(), "/etc").says("but only if app is meant to share"),
        beside(claim("data"), "/etc/shop").says("but only if app is meant to share"),
        sharing(empty_dir(), "/var/lib/db").logs(&no_file("/var/lib/db/VERSION")).says("but only if app is meant"),
        sharing(empty_dir(), "/usr/local").logs(&no_file("/usr/local/app.conf")).says("but only if app is meant"),
        beside(empty_dir(), "/etc/other").never_says("writer"),
    ]
}
