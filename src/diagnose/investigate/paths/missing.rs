//! A file that is not where the program looks for it.

use std::path::Path;

use serde_json::{Value, json};

use super::sub_path::wrong_sub_path;
use crate::diagnose::investigate::{
    Fix, Mistake, Scene,
    fix::Proposal,
    json::{self, Json},
    mounts::{self, Mount},
    names::{self, Closest},
};

/// The most files that a fix mounts one by one.
const FILE_MOUNTS: usize = 5;
const OF_A_CREDENTIAL: [&str; 8] = ["cert", "credentials", "crt", "key", "kubeconfig", "password", "pem", "token"];
const ACCOUNT_FILES: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub fn missing(scene: &Scene, path: &Path, mounts: &[Mount]) -> Option<Mistake> {
    match Mount::holding(mounts, path) {
        Some(holder) if mounts::source_field(holder.volume).is_some() => not_among_its_files(scene, path, holder),
        None if path.starts_with(ACCOUNT_FILES) => no_token(scene),
        _ => misspelt_mount(scene, path, mounts).or_else(|| mounted_elsewhere(scene, path, mounts)),
    }
}

/// A relative path starts from the image's WORKDIR, which no object shows, so there is no fix.
pub(super) fn in_an_unknown_directory(scene: &Scene, path: &str, mounts: &[Mount]) -> Option<Mistake> {
    let file = Path::new(path).file_name().filter(|_| !path.starts_with('/'))?.to_str()?;
    let has_it = |mount: &&Mount| mounts::files(scene, mount.volume).is_some_and(|files| files.contains(&file));
    let mount = mounts.iter().find(has_it)?;
    let place = mount.place_of(file)?;
    Some(Mistake::new(
        format!("That path is relative, and {} puts the file at {}.", mounts::describe(mount.volume), place.display()),
        format!("Give {} the path {}, or mount the file in its working directory.", scene.name(), place.display()),
    ))
}

/// Leaving the token out is a protection, so no fix puts it back.
fn no_token(scene: &Scene) -> Option<Mistake> {
    let spec = scene.pod_spec()?;
    let who = match spec["automountServiceAccountToken"].as_bool() {
        Some(true) => return None,
        Some(false) => "The pod".into(),
        None => format!("ServiceAccount {}", spec["serviceAccountName"].as_str().unwrap_or("default")),
    };
    Some(Mistake::new(
        format!("{who} has automountServiceAccountToken: false."),
        format!("If {} is meant to call the Kubernetes API, set that to true on the pod.", scene.name()),
    ))
}

/// A mount whose path is a slip away from this one, or from a directory above it.
pub(super) fn misspelt_mount(scene: &Scene, path: &Path, mounts: &[Mount]) -> Option<Mistake> {
    let mut candidates = Vec::new();
    for mount in mounts {
        let is_near = |meant: &&Path| names::is_a_slip(&meant.to_string_lossy(), mount.spec["mountPath"].text());
        let Some(meant) = path.ancestors().find(is_near) else { continue };
        let is_taken = mounts.iter().any(|other| other.path() == meant);
        let inside = path.strip_prefix(meant).ok()?.to_str()?;
        let lacks_it = mounts::files(scene, mount.volume).is_some_and(|files| !files.contains(&inside));
        if !is_taken && (inside.is_empty() || !lacks_it) {
            candidates.push((mount, meant));
        }
    }
    let [(mount, meant)] = candidates[..] else { return None };
    let (old, new) = (mount.path().display(), meant.display());
    let remedy = format!("Change the mountPath of volume {} to {new}.", mount.volume.name());
    let proposal = Proposal::exact(&remedy).under(format!("- name: {}", mount.volume.name()));
    let fix = scene.fix_container(proposal.changes("mountPath", &old, &new), |container| {
        mount.in_template(container)?["mountPath"] = json!(meant);
        Some(())
    });
    let mistake = Mistake::new(format!("{} is mounted at {old}.", mounts::describe(mount.volume)), remedy);
    if !names::is_surely_a_slip(&old.to_string(), &new.to_string()) {
        return Some(mistake.only_if(&format!("{old} is not a directory of its own")));
    }
    Some(mistake.with_fix(fix))
}

/// A volume of the pod has a file of that name, but not at that path.
fn mounted_elsewhere(scene: &Scene, path: &Path, mounts: &[Mount]) -> Option<Mistake> {
    let file = path.file_name()?.to_str()?;
    let mut having = Vec::new();
    for volume in scene.pod_spec()?["volumes"].items() {
        if let Some(files) = mounts::files(scene, volume).filter(|files| files.contains(&file)) {
            having.push((volume, files));
        }
    }
    let (volume, files) = match &having[..] {
        [] => return None,
        [only] => only,
        several => {
            let sources = names::list(several.iter().map(|(volume, _)| mounts::describe(volume)));
            let remedy = format!("Mount the one that is meant at {}.", path.display());
            return Some(Mistake::new(format!("{sources} each have a file {file}."), remedy));
        }
    };
    let (source, directory) = (mounts::describe(volume), path.parent()?);
    let place = mounts.iter().filter(|mount| mount.volume == *volume).find_map(|mount| mount.place_of(file));
    if place.is_none()
        && let Some(other) = reader_elsewhere(scene, volume, file, path)
    {
        return Some(Mistake::note(format!("{source} has a file {file}, but it is mounted for {other}.")));
    }
    let finding = match &place {
        Some(place) => format!("{source} has that file, but it is mounted at {}.", place.display()),
        None => format!("{source} has that file, but {} does not mount it.", scene.name()),
    };
    let remedy = format!("Mount {file} of {source} at {}.", path.display());
    // Two certificates, or two stages' settings, often have files of the same names. And a file that is mounted
    // into a claim leaves an empty one behind there.
    let is_a_credential = names::words(file).iter().any(|word| OF_A_CREDENTIAL.contains(&&**word));
    let stages = |path: &Path| names::words(&path.to_string_lossy()).into_iter().filter(|word| names::is_a_stage(word));
    let is_of_another_stage = place.as_ref().is_some_and(|place| !stages(place).eq(stages(path)));
    let is_in_a_claim = Mount::holding(mounts, path).is_some_and(|it| it.volume.get("persistentVolumeClaim").is_some());
    if place.is_some() && is_a_credential || is_of_another_stage || is_in_a_claim {
        return Some(
            Mistake::new(finding, remedy).only_if("that is the file that is meant, and not one of the same name"),
        );
    }
    // Its other files are likely to be wanted beside it. Mounting each by itself hides nothing of the image.
    let files = if files.len() <= FILE_MOUNTS { &files[..] } else { &[file] };
    let is_new_to_it = place.is_none() && volume.get("secret").is_some();
    let proposal = if is_new_to_it { Proposal::widening_access(&remedy) } else { Proposal::exact(&remedy) };
    let fix = mount_files(scene, proposal.under("volumeMounts:"), volume, files, directory);
    Some(Mistake::new(finding, remedy).with_fix(fix))
}

/// Another container that has this file at another path. Many programs call theirs config.yaml.
fn reader_elsewhere<'a>(scene: &Scene<'a>, volume: &Value, file: &str, path: &Path) -> Option<&'a str> {
    let has_it_elsewhere = |container: &&Value| {
        let specs = container["volumeMounts"].items().iter().filter(|spec| spec.name() == volume.name());
        specs.filter_map(|spec| Mount { spec, volume }.place_of(file)).any(|place| place != path)
    };
    json::containers(scene.pod_spec()?).find(has_it_elsewhere).map(Json::name)
}

/// Mounts each file by itself in the directory.
fn mount_files(scene: &Scene, mut proposal: Proposal, volume: &Value, files: &[&str], directory: &Path) -> Option<Fix> {
    let mut added = Vec::new();
    for file in files {
        let path = directory.join(file);
        proposal =
            proposal.adds(format!("- {{name: {}, mountPath: {}, subPath: {file}}}", volume.name(), path.display()));
        added.push(json!({"name": volume.name(), "mountPath": path, "subPath": file, "readOnly": true}));
    }
    scene.fix_pod(proposal, |spec| {
        spec["volumes"].named(volume.name())?;
        let container = json::container_mut(spec, scene.name())?;
        for mount in added {
            if !container["volumeMounts"].items().iter().any(|other| other["mountPath"] == mount["mountPath"]) {
                container.append("volumeMounts", mount);
            }
        }
        Some(())
    })
}

/// The path lies in a ConfigMap's or Secret's directory, which has no such file.
fn not_among_its_files(scene: &Scene, path: &Path, holder: Mount) -> Option<Mistake> {
    if holder.sub_path().is_some() {
        return wrong_sub_path(scene, holder);
    }
    let (source, directory) = (mounts::describe(holder.volume), holder.path().display());
    let file = path.strip_prefix(holder.path()).ok()?.to_str().filter(|file| !file.is_empty())?;
    let Some(files) = mounts::files(scene, holder.volume) else {
        holder.volume.get("secret")?;
        return Some(Mistake::new(format!("{directory} is {source}."), format!("Give {source} a key {file}.")));
    };
    if files.contains(&file) {
        return None;
    }
    let left_out = scene.config_map(holder.volume["configMap"].name()).map(json::data_keys).unwrap_or_default();
    if left_out.contains(&file) {
        let finding = format!("{source} has that key, but the volume's items leave it out.");
        return mount_again_as(scene, holder.volume, file, file, finding);
    }
    let instead = |near: &str| format!("{source}, which is mounted at {directory}, has {near} instead.");
    match names::misspellings(file, files.clone()) {
        Closest::One(near) => {
            let mistake = mount_again_as(scene, holder.volume, near, file, instead(near))?;
            Some(mistake.unless_another(names::is_surely_a_slip(file, near), near))
        }
        Closest::Several(near) => {
            Some(Mistake::new(instead(&names::list(near)), format!("Rename the one that is meant to {file}.")))
        }
        Closest::None => Some(Mistake::new(
            format!(
                "{directory} is {source}, which has only {} and hides the image's files there.",
                names::list(files)
            ),
            format!(
                "Add a key {file} to {source}. If the image has that file, mount each key by itself, with subPath."
            ),
        )),
    }
}

/// Gives a file or key of the volume a further name.
fn mount_again_as(scene: &Scene, volume: &Value, existing: &str, file: &str, finding: String) -> Option<Mistake> {
    // In a projected volume, each source has items of its own.
    let sources = volume["projected"]["sources"].items();
    let has_it = |source: &Value| mounts::files(scene, source).is_some_and(|files| files.contains(&existing));
    let (holder, place) = match sources.iter().position(has_it) {
        Some(index) => (&sources[index], format!("/projected/sources/{index}")),
        None => (volume, String::new()),
    };
    let (field, files) = (mounts::source_field(holder)?, mounts::files(scene, holder)?);
    let item = holder[field]["items"].items().iter().find(|item| item["path"] == existing);
    let key = item.map_or(existing, |item| item["key"].text());

    let remedy = format!("Mount key {key} as {file}, with the volume's items.");
    let proposal = Proposal::exact(&remedy)
        .under(format!("volume {}, items:", volume.name()))
        .adds(format!("- {{key: {key}, path: {file}}}"));
    let fix = scene.fix_pod(proposal, |spec| {
        let source = spec.get_mut("volumes")?.named_mut(volume.name())?.pointer_mut(&format!("{place}/{field}"))?;
        // Once there are items, a key that is not among them is no longer mounted.
        if source["items"].items().is_empty() {
            files.iter().for_each(|key| source.append("items", json!({"key": key, "path": key})));
        }
        source.append("items", json!({"key": key, "path": file}));
        Some(())
    });
    Some(Mistake::new(finding, remedy).with_fix(fix))
}
