//! A path that the program writes to, in a read-only mount or under a read-only root.

use std::path::Path;

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

/// An empty volume over one of these would hide the program or its libraries.
const OF_THE_IMAGE: [&str; 11] =
    ["/app", "/bin", "/dev", "/etc", "/lib", "/lib64", "/opt", "/sbin", "/srv", "/usr", "/var/www"];
/// A directory of such a name holds nothing that the program needs from its image.
const SCRATCH: [&str; 6] = ["tmp", "temp", "cache", ".cache", "log", "logs"];
const FOR_SCRATCH: [&str; 6] = ["/run", "/tmp", "/var/cache", "/var/log", "/var/run", "/var/tmp"];

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let root = subject.field().at("securityContext.readOnlyRootFilesystem");
    if let Some((_, holder)) = subject.troubled_path(symptom, PathTrouble::ReadOnlyAttributes) {
        return Some(attributes(holder, root));
    }
    let (path, holder) = subject.troubled_path(symptom, PathTrouble::ReadOnly)?;
    let mistake = match holder {
        Some(holder) => in_a_mount(subject, holder)?,
        None => {
            subject.container()?.security_context.read_only_root_filesystem.then(|| in_the_image(subject, &path))??
        }
    };
    Some(mistake.given(format!("{} writes to {}.", subject.name(), path.display())).proven())
}

/// An empty volume there would hide the very file.
fn attributes(holder: Option<MountedVolume>, root: Field) -> Mistake {
    let (field, place, setting) = match holder {
        Some(holder) => (holder.field(), holder.volume.to_string(), "on the volume (defaultMode, fsGroup)"),
        None => (root, "the image, under readOnlyRootFilesystem".into(), "when the image is built"),
    };
    Mistake::new(
        field,
        format!("That file is in {place}, and it only tried to change its mode or owner."),
        format!("Drop that step from the start command or script, and set the mode and owner {setting}."),
    )
}

fn in_a_mount(subject: &Subject, holder: MountedVolume) -> Option<Mistake> {
    let (volume, directory) = (holder.volume, holder.path().display());
    if volume.written_from().is_some() {
        let remedy = "Have it write elsewhere, or let an init container copy those files into an emptyDir.";
        return Some(Mistake::new(
            holder.field(),
            format!("{directory} is {volume}, which can never be written to."),
            remedy,
        ));
    }
    let finding = format!("{volume} is mounted at {directory} with readOnly: true.");
    let remedy = format!("If {} is meant to write there, drop readOnly from that mount.", subject.name());
    holder.mount.read_only.then(|| Mistake::new(holder.field().at("readOnly"), finding, remedy))
}

fn in_the_image(subject: &Subject, path: &Path) -> Option<Mistake> {
    let (spec, field) = (subject.spec()?, subject.field().at("volumeMounts"));
    let finding = format!("{} has readOnlyRootFilesystem, and no volume there.", subject.name());
    let Some(directory) = directory_to_cover(path, subject.container()?) else {
        let parent = path.parent()?.display();
        let remedy = format!(
            "Mount an emptyDir at /tmp, and have it write there: a volume at {parent} would hide the image's files."
        );
        return Some(Mistake::new(field, finding, remedy));
    };
    let place = directory.display();
    // With an emptyDir it would run, and lose the data that the claim is there to keep.
    let is_unmounted = |volume: &&Volume| !spec.all_containers().any(|container| container.mounts(volume));
    if let Some(claim) = spec.volumes.iter().filter(|it| it.persistent_volume_claim.is_some()).find(is_unmounted) {
        let remedy = format!("Mount {claim} at {place}, or an emptyDir if that is only scratch space.");
        return Some(Mistake::new(field, format!("{finding} No container mounts {claim}."), remedy));
    }
    if !is_scratch(path, directory) {
        let remedy = format!(
            "If it keeps data at {place}, mount a PersistentVolumeClaim there, or point it at one that it has. An emptyDir \
             suits only scratch files: it is lost with the pod."
        );
        return Some(Mistake::new(field, finding, remedy));
    }
    if let Some(claim) = claim_it_may_have_missed(subject, path) {
        let remedy = format!(
            "If that is its data, set it to write in {}, where {} is mounted. If it is only scratch space, \
             mount an emptyDir at {place}.",
            claim.path().display(),
            claim.volume
        );
        return Some(Mistake::new(field, finding, remedy));
    }
    let name = format!("writable-{}", spec.volumes.len());
    let mount = Edit::append(field.clone(), json!({"name": name, "mountPath": directory}));
    let edit = mount.and(Edit::append(Field::of("volumes"), json!({"name": name, "emptyDir": {}})));
    let remedy = format!("Mount an emptyDir at {place}. What it writes there is lost with the pod.");
    Some(Mistake::new(field, finding, remedy).with_fix(Exact, edit))
}

/// Many servers keep their data in a directory below /tmp until a setting names another.
fn claim_it_may_have_missed<'a>(subject: &Subject<'a>, path: &Path) -> Option<MountedVolume<'a>> {
    // A name that is made up for one run has a long number in it.
    let is_of_a_run = |word: &String| {
        ["lock", "pid", "sock", "temp"].contains(&&**word) || word.bytes().filter(u8::is_ascii_digit).count() >= 6
    };
    let first_below_tmp = path.iter().skip_while(|name| *name != "tmp").nth(1)?.to_str()?;
    let is_short_lived = first_below_tmp.ends_with(".tmp") || names::words(first_below_tmp).iter().any(is_of_a_run);
    subject
        .mounts()?
        .into_iter()
        .find(|it| !is_short_lived && it.volume.persistent_volume_claim.is_some() && !it.mount.read_only)
}

/// Where an empty volume lets the program write to this path, without hiding what it needs.
fn directory_to_cover<'a>(path: &'a Path, container: &ContainerSpec) -> Option<&'a Path> {
    if path.starts_with("/tmp") {
        return Some(Path::new("/tmp"));
    }
    // The path may be a file, or a directory that it tried to make. Either way it needs to write to the parent.
    let parent = path.parent().filter(|parent| !is_a_shared_directory(parent)).unwrap_or(path);
    let holds_the_program = container.arguments().any(|it| it != path && Path::new(it).starts_with(parent))
        || Path::new(&container.working_dir).starts_with(parent)
        || OF_THE_IMAGE.iter().any(|it| parent.starts_with(it));
    if !holds_the_program && parent.extension().is_none() {
        return Some(parent);
    }
    [parent, path].into_iter().find(|directory| SCRATCH.iter().any(|name| directory.ends_with(name)))
}

/// Whether nothing that is written to this path, in this directory, needs to outlive the pod.
fn is_scratch(path: &Path, directory: &Path) -> bool {
    let has_a_scratch_name = SCRATCH.iter().any(|name| directory.ends_with(name));
    let is_in_a_scratch_place = FOR_SCRATCH.iter().any(|place| directory.starts_with(place));
    (has_a_scratch_name || is_in_a_scratch_place) && !speaks_of_data(path)
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let web = app(json!({"securityContext": {"readOnlyRootFilesystem": true}}));
    let writing = |path| format!("FATAL open {path}: read-only file system");
    let covers = |log: &str, path| web.logs(log).says(&format!("Mount an emptyDir at {path}. What")).fixed_by(&[]);
    let keeps = |path| web.logs(&writing(path)).says("mount a PersistentVolumeClaim there");
    let unmounted = web.clone().pod(json!({"volumes": [with(json!({"name": "data"}), claim("data"))]}));
    let with_a_claim =
        on_a_volume(claim("data"), "/data").app(json!({"securityContext": {"readOnlyRootFilesystem": true}}));
    vec![
        with_a_claim.logs(&writing("/tmp/tomcat.8080.1234567")).fixed_by(&[]),
        with_a_claim.logs(&writing("/tmp/proxy_temp")).fixed_by(&[]),
        with_a_claim.logs(&writing("/tmp/loki/chunks")).says("set it to write in /data"),
        with_a_claim.logs(&writing("/tmp/loki.pid")).fixed_by(&[]),
        covers(
            "nginx: [emerg] mkdir() \"/var/cache/nginx/client_temp\" failed (30: Read-only file system)",
            "/var/cache/nginx",
        ),
        covers("FileNotFoundError: [Errno 2] No usable temporary directory found in ['/tmp', '/app']", "/tmp"),
        covers(&writing("/tmp/a/b.lock"), "/tmp"),
        covers(&writing("/app/logs/a.log"), "/app/logs"),
        covers(&writing("/var/cache/"), "/var/cache"),
        keeps("/var/lib/shop"),
        keeps("/var/lib/postgresql/data/base"),
        keeps("/prometheus/queries"),
        keeps("/tmp/kafka-logs/meta"),
        keeps("/var/cache/shop/orders.sqlite"),
        web.logs(&writing("/app/state.db")).says("would hide the image's files"),
        web.logs("chmod: /scripts/run.sh: Read-only file system").says("Drop that step").never_says("emptyDir"),
        web.logs(&writing("/proc/sys/vm/swappiness")).says("the sysctl vm.swappiness").never_says("emptyDir"),
        web.logs("FATAL open /sys/fs/bpf/shop: permission denied").says("the kernel's").never_says("volume"),
        web.clone().app(json!({"command": ["/code/run"]})).logs(&writing("/code/a.pid")).says("would hide"),
        app(json!({})).logs(&writing("/var/a/b")).never_says("has readOnlyRootFilesystem"),
        unmounted.logs(&writing("/data/db")).says("No container mounts claim data"),
        mounting("/etc/shop", &["a"]).logs(&writing("/etc/shop/a")).says("can never be written to"),
    ]
}
