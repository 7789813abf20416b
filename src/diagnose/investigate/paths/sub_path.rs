//! A mount that gives a directory where one file was meant.

use std::path::Path;

use serde_json::json;

use crate::diagnose::investigate::{
    Mistake, Scene,
    fix::Proposal,
    mounts::{self, Mount},
    names::{self, Closest},
};

pub fn not_a_file(scene: &Scene, mount: Mount) -> Option<Mistake> {
    match mount.sub_path() {
        Some(_) => wrong_sub_path(scene, mount),
        None => mounted_as_a_directory(scene, mount),
    }
}

/// For a subPath that the volume lacks, the kubelet mounts an empty directory.
pub(super) fn wrong_sub_path(scene: &Scene, mount: Mount) -> Option<Mistake> {
    let sub_path = mount.sub_path()?;
    let files = mounts::files(scene, mount.volume)
        .filter(|files| !files.iter().any(|file| Path::new(file).starts_with(sub_path)))?;
    let finding =
        format!("Its subPath is {sub_path}, but {} has only {}.", mounts::describe(mount.volume), names::list(&files));
    let near = match (names::misspellings(sub_path, files.clone()), &files[..]) {
        (Closest::One(near), _) | (Closest::None, &[near]) => near,
        _ => return Some(Mistake::new(finding, "Set subPath to the one that is meant.")),
    };
    // One of the two names must be only that of the file in the container, or else they tell two settings apart.
    let is_one_file = [sub_path, near].iter().any(|name| mount.path().ends_with(name));
    let has_a_stage = names::has_a_stage(sub_path) || names::has_a_stage(near);
    let is_sure = names::is_surely_a_slip(sub_path, near) || is_one_file && !has_a_stage;
    Some(set_sub_path(scene, mount, near, finding).unless_another(is_sure, near))
}

fn mounted_as_a_directory(scene: &Scene, mount: Mount) -> Option<Mistake> {
    let path = mount.path();
    let files = mounts::files(scene, mount.volume)?;
    let of_that_name = files.iter().find(|file| path.ends_with(file));
    // The mount may be right, and the program have been given the directory in place of a file in it.
    if of_that_name.is_none() && path.extension().is_none_or(|ending| ending == "d") {
        let (directory, source) = (path.display(), mounts::describe(mount.volume));
        return Some(Mistake::new(
            format!("{directory} is the directory of {source}, which holds {}.", names::list(files)),
            format!("Give {} the path of a file in {directory}, or give that mount a subPath.", scene.name()),
        ));
    }
    let finding =
        format!("{} is mounted there as a directory, since the mount has no subPath.", mounts::describe(mount.volume));
    match of_that_name.or(files.first().filter(|_| files.len() == 1)) {
        Some(file) => Some(set_sub_path(scene, mount, file, finding)),
        None => Some(Mistake::new(finding, format!("Give the mount a subPath, out of {}.", names::list(files)))),
    }
}

fn set_sub_path(scene: &Scene, mount: Mount, file: &str, finding: String) -> Mistake {
    let remedy = format!("Set subPath: {file} on the mount at {}.", mount.path().display());
    let mut proposal = Proposal::exact(&remedy).under(format!("- mountPath: {}", mount.path().display()));
    if let Some(old) = mount.sub_path() {
        proposal = proposal.removes(format!("  subPath: {old}"));
    }
    let fix = scene.fix_container(proposal.adds(format!("  subPath: {file}")), |container| {
        mount.in_template(container)?["subPath"] = json!(file);
        Some(())
    });
    Mistake::new(finding, remedy).with_fix(fix)
}
