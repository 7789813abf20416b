//! A mount that gives a directory where one file was meant.

use std::path::Path;

use super::prelude::*;

pub const CHECK: Check = Check::Spec(find);

fn find<'a>(subject: &Subject<'a>) -> Option<Vec<Mistake>> {
    let spec = subject.spec()?;
    let mounts = spec.all_containers().flat_map(|container| MountedVolume::all_of(spec, container));
    let check = |mount: MountedVolume<'a>| match mount.sub_path() {
        Some(sub_path) => not_in_the_volume(subject, mount, sub_path),
        None => left_out(subject, mount),
    };
    Some(mounts.filter_map(check).collect())
}

/// For a subPath that the volume lacks, the kubelet mounts an empty directory.
fn not_in_the_volume<'a>(subject: &Subject<'a>, mount: MountedVolume<'a>, sub_path: &str) -> Option<Mistake> {
    let files =
        subject.files_in(mount.volume).filter(|files| !files.iter().any(|it| Path::new(it).starts_with(sub_path)))?;
    let finding = format!("Its subPath is {sub_path}, but {} has only {}.", mount.volume, names::list(&files));
    let mistake = match (names::misspellings(sub_path, files.clone()), &files[..]) {
        (Closest::One(near), _) | (Closest::None, &[near]) => {
            // One of the two names must be only that of the file in the container, or else they tell two settings apart.
            let is_one_file = [sub_path, near].iter().any(|name| mount.path().ends_with(name));
            let has_a_stage = names::has_a_stage(sub_path) || names::has_a_stage(near);
            let is_in_use =
                mount.container.volume_mounts.iter().any(|it| it.name == mount.mount.name && it.sub_path == near);
            let is_sure = names::is_surely_a_slip(sub_path, near) || is_one_file && !has_a_stage && !is_in_use;
            set_to(mount, near, finding).unless_another(is_sure, near)
        }
        _ => Mistake::new(mount.field().at("subPath"), finding, "Set subPath to the one that is meant."),
    };
    let path = &mount.mount.mount_path;
    let as_missing = [Symptom::Path(path.clone(), PathTrouble::Missing), Symptom::CommandMissing(path.clone())];
    let is_shown = mount.as_a_directory().iter().any(|symptom| subject.symptoms.has(symptom));
    Some(mistake.proven_if(is_shown).worth_a_warning().predicting(mount.as_a_directory()).predicting(as_missing))
}

/// Most mounts are meant to be directories, so only a symptom shows that this one is not.
fn left_out<'a>(subject: &Subject<'a>, mount: MountedVolume<'a>) -> Option<Mistake> {
    let (path, volume) = (mount.path(), mount.volume);
    let is_shown = |shown: &Symptom| {
        let is_of_a_file_in_it = matches!(shown, Symptom::Path(shown, _) if Path::new(shown) != path);
        !is_of_a_file_in_it && mount.as_a_directory().iter().any(|symptom| symptom.covers(shown))
    };
    let files = subject.symptoms.all.iter().any(is_shown).then(|| subject.files_in(volume))??;
    let of_that_name = files.iter().find(|file| path.ends_with(file));
    let finding = format!("{volume} is mounted there as a directory, since the mount has no subPath.");
    let mistake = match of_that_name.or(files.first().filter(|_| files.len() == 1)) {
        // The mount may be right, and the program have been given the directory in place of a file in it.
        _ if of_that_name.is_none() && path.extension().is_none_or(|ending| ending == "d") => Mistake::new(
            mount.field(),
            format!("{} is the directory of {volume}, which holds {}.", path.display(), names::list(&files)),
            format!("Give {} the path of a file in {}, or give that mount a subPath.", subject.name(), path.display()),
        ),
        Some(file) => set_to(mount, file, finding),
        None => {
            Mistake::new(mount.field(), finding, format!("Give the mount a subPath, out of {}.", names::list(&files)))
        }
    };
    Some(mistake.given(format!("It expects a file at {}.", path.display())).predicting(mount.as_a_directory()))
}

fn set_to(mount: MountedVolume, file: &str, finding: String) -> Mistake {
    let (field, remedy) =
        (mount.field().at("subPath"), format!("Set subPath: {file} on the mount at {}.", mount.path().display()));
    Mistake::new(field.clone(), finding, remedy).with_fix(Exact, Edit::set(field, file))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let (file, log) = ("/etc/shop/app.yaml", "FATAL read /etc/shop/app.yaml: is a directory");
    let taking =
        |sub_path: &str, files: &[&str]| mounting(file, files).app(json!({"volumeMounts": {"subPath": sub_path}}));
    let not_mounted = "error mounting \"/var/lib/kubelet/x\" to rootfs at \"/etc/shop/app.yaml\": not a directory";
    let script = |mode| {
        let web = running(json!(["/scripts/start.sh"]), mode)
            .app(json!({"volumeMounts": {"mountPath": "/scripts/start.sh"}}));
        web.cannot_start("exec: \"/scripts/start.sh\": permission denied")
    };
    let two_files = ["app.yaml", "shop.yaml"]
        .map(|it| json!({"name": "files", "mountPath": format!("/etc/shop/{it}"), "subPath": it}));
    vec![
        mounting(file, &["shop.yaml"]).app(json!({"volumeMounts": two_files})).logs(log).says("only if"),
        taking("app.yml", &["app.yaml", "b"]).logs(log).fixed_by(&["-   subPath: app.yml", "+   subPath: app.yaml"]),
        taking("app.yml", &["app.yaml", "b"]).cannot_start(not_mounted).fixed_by(&["+   subPath: app.yaml"]),
        taking("prod.yaml", &["dev.yaml"]).logs(log).says("only if"),
        taking("app.yaml", &["shop.yaml"]).logs(log).fixed_by(&[]),
        mounting(file, &["app.yaml"]).logs(log).fixed_by(&["+   subPath: app.yaml"]),
        mounting("/etc/shop", &["app.yaml"]).logs("FATAL read /etc/shop: is a directory").says("the path of a file in"),
        script(0o755).fixed_by(&["+   subPath: start.sh"]),
        script(0o644).has_fix("WidensAccess", "Deployment/web", &["+   subPath: start.sh", "+   defaultMode: 0755"]),
    ]
}
