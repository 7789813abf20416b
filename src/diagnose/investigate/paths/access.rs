//! A file that the program may not read or write, or has no room for.

use std::path::Path;

use serde_json::{Value, json};

use super::missing::misspelt_mount;
use crate::diagnose::investigate::{
    Mistake, Resource, Scene,
    fix::Proposal,
    json::{self, Json},
    mounts::{self, Mount},
    names, sharing,
};

/// An empty volume over one of these would hide the program or its libraries.
const OF_THE_IMAGE: [&str; 11] =
    ["/app", "/bin", "/dev", "/etc", "/lib", "/lib64", "/opt", "/sbin", "/srv", "/usr", "/var/www"];
/// Many programs keep their files below these, so a volume covers only the part that is asked for.
const SHARED: [&str; 4] = ["/", "/home", "/var", "/var/lib"];
/// Giving one of these on a node to another user can break the node.
const OF_THE_NODE: [&str; 10] = [
    "/dev",
    "/etc",
    "/proc",
    "/run",
    "/sys",
    "/var/lib/containerd",
    "/var/lib/docker",
    "/var/lib/kubelet",
    "/var/log",
    "/var/run",
];
/// A directory of such a name holds nothing that the program needs from its image.
const SCRATCH: [&str; 6] = ["tmp", "temp", "cache", ".cache", "log", "logs"];
const FOR_SCRATCH: [&str; 6] = ["/run", "/tmp", "/var/cache", "/var/log", "/var/run", "/var/tmp"];
/// Some programs keep their data in such places too, as Kafka does in /tmp/kafka-logs.
const OF_DATA: [&str; 18] = [
    "aof",
    "audit",
    "backup",
    "backups",
    "bitnami",
    "data",
    "database",
    "db",
    "journal",
    "kafka",
    "lib",
    "rdb",
    "sqlite",
    "sqlite3",
    "storage",
    "uploads",
    "wal",
    "zookeeper",
];

pub(super) fn read_only(scene: &Scene, path: &Path, mounts: &[Mount]) -> Option<Mistake> {
    match Mount::holding(mounts, path) {
        Some(holder) => read_only_mount(scene, holder),
        None if scene.container()?["securityContext"]["readOnlyRootFilesystem"] != true => None,
        None => misspelt_mount_to_write_to(scene, path, mounts).or_else(|| read_only_root(scene, path)),
    }
}

/// An empty volume there would hide the very file.
pub(super) fn unchangeable(holder: Option<Mount>) -> Mistake {
    let (place, setting) = match holder {
        Some(holder) => (mounts::describe(holder.volume), "on the volume (defaultMode, fsGroup)"),
        None => ("the image, under readOnlyRootFilesystem".into(), "when the image is built"),
    };
    Mistake::new(
        format!("That file is in {place}, and it only tried to change its mode or owner."),
        format!("Drop that step from the start command or script, and set the mode and owner {setting}."),
    )
}

fn misspelt_mount_to_write_to(scene: &Scene, path: &Path, mounts: &[Mount]) -> Option<Mistake> {
    let is_writable = |mount: &Mount| mounts::source_field(mount.volume).is_none() && mount.spec["readOnly"] != true;
    let writable: Vec<_> = mounts.iter().copied().filter(is_writable).collect();
    misspelt_mount(scene, path, &writable)
}

fn read_only_mount(scene: &Scene, holder: Mount) -> Option<Mistake> {
    let (source, directory) = (mounts::describe(holder.volume), holder.path().display());
    if mounts::source_field(holder.volume).is_some() {
        let remedy = "Have it write elsewhere, or let an init container copy those files into an emptyDir.";
        return Some(Mistake::new(format!("{directory} is {source}, which can never be written to."), remedy));
    }
    let remedy = format!("If {} is meant to write there, drop readOnly from that mount.", scene.name());
    (holder.spec["readOnly"] == true)
        .then(|| Mistake::new(format!("{source} is mounted at {directory} with readOnly: true."), remedy))
}

fn read_only_root(scene: &Scene, path: &Path) -> Option<Mistake> {
    let finding = format!("{} has readOnlyRootFilesystem, and no volume there.", scene.name());
    let Some(directory) = directory_to_cover(path, scene.container()?) else {
        let remedy = format!(
            "Mount an emptyDir at /tmp, and have it write there: a volume at {} would hide the image's files.",
            path.parent()?.display()
        );
        return Some(Mistake::new(finding, remedy));
    };
    // With an emptyDir it would run, and lose the data that the claim is there to keep.
    if let Some(claim) = unmounted_claim(scene.pod_spec()?).map(mounts::describe) {
        return Some(Mistake::new(
            format!("{finding} No container mounts {claim}."),
            format!("Mount {claim} at {}, or an emptyDir if that is only scratch space.", directory.display()),
        ));
    }
    if !is_scratch(path, directory) {
        let remedy = format!(
            "If it keeps data at {}, mount a PersistentVolumeClaim there, or point it at one that it has. An emptyDir \
             suits only scratch files: it is lost with the pod.",
            directory.display()
        );
        return Some(Mistake::new(finding, remedy));
    }
    let remedy = format!("Mount an emptyDir at {}. What it writes there is lost with the pod.", directory.display());
    let name = format!("writable-{}", scene.pod_spec()?["volumes"].items().len());
    let proposal = Proposal::exact(&remedy)
        .under("volumeMounts:")
        .adds(format!("- {{name: {name}, mountPath: {}}}", directory.display()))
        .under("volumes:")
        .adds(format!("- {{name: {name}, emptyDir: {{}}}}"));
    let fix = scene.fix_pod(proposal, |spec| {
        json::container_mut(spec, scene.name())?.append("volumeMounts", json!({"name": name, "mountPath": directory}));
        spec.append("volumes", json!({"name": name, "emptyDir": {}}));
        Some(())
    });
    Some(Mistake::new(finding, remedy).with_fix(fix))
}

/// Where an empty volume lets the program write to this path, without hiding what it needs.
fn directory_to_cover<'a>(path: &'a Path, container: &Value) -> Option<&'a Path> {
    if path.starts_with("/tmp") {
        return Some(Path::new("/tmp"));
    }
    // The path may be a file, or a directory that it tried to make. Either way it needs to write to the parent.
    let parent = path.parent().filter(|parent| !is_shared(parent)).unwrap_or(path);
    let own_paths = container["command"].items().iter().chain(container["args"].items());
    let holds_the_program = own_paths.map(Json::text).any(|it| it != path && Path::new(it).starts_with(parent))
        || Path::new(container["workingDir"].text()).starts_with(parent)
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
    let speaks_of_data = names::words(&path.to_string_lossy()).iter().any(|word| OF_DATA.contains(&&**word));
    (has_a_scratch_name || is_in_a_scratch_place) && !speaks_of_data
}

fn is_shared(directory: &Path) -> bool {
    SHARED.iter().any(|shared| directory == Path::new(shared))
}

fn unmounted_claim(pod_spec: &Value) -> Option<&Value> {
    let is_mounted = |name| json::containers(pod_spec).any(|it| it["volumeMounts"].named(name).is_some());
    let mut claims = pod_spec["volumes"].items().iter().filter(|volume| volume.get("persistentVolumeClaim").is_some());
    claims.find(|volume| !is_mounted(volume.name()))
}

pub(super) fn denied(scene: &Scene, path: &Path, holder: Option<Mount>) -> Option<Mistake> {
    let of_the_pod = &scene.pod_spec()?["securityContext"];
    let of_the_container = &scene.container()?["securityContext"];
    let setting = |field: &str| of_the_container[field].as_i64().or(of_the_pod[field].as_i64());
    let user = setting("runAsUser");
    // No owner or mode keeps root out.
    if user == Some(0) {
        return None;
    }
    let who = user.map_or_else(|| "the image's user".into(), |user| format!("user {user}"));
    let Some(holder) = holder else {
        let place = match path.display() {
            shared if is_shared(path) => format!("the directory that it needs below {shared}"),
            own => own.to_string(),
        };
        return Some(Mistake::new(
            format!("{} runs as {who}, and no volume is mounted there.", scene.name()),
            format!("In the image, give {place} to {who}. If it is only scratch space, mount an emptyDir there."),
        ));
    };
    let (volume, source) = (holder.volume, mounts::describe(holder.volume));
    let place = format!("That is in {source}, and {} runs as {who}", scene.name());
    if let Some(on_the_node) = volume["hostPath"]["path"].as_str().map(Path::new) {
        if is_shared(on_the_node) || OF_THE_NODE.iter().any(|directory| on_the_node.starts_with(directory)) {
            return Some(Mistake::new(
                format!("{place}."),
                format!(
                    "{} belongs to the node's own system, so leave its owner as it is. If {} is meant to use it, set \
                     runAsUser: 0.",
                    on_the_node.display(),
                    scene.name()
                ),
            ));
        }
        return Some(Mistake::new(
            format!("{place}."),
            format!("On the node, give that directory to {who}: fsGroup does not apply to a hostPath."),
        ));
    }
    if let Some(group) = of_the_pod["fsGroup"].as_i64() {
        let remedy = format!(
            "Give those files to {who} or group {group} by hand: some storage, such as NFS, ignores the pod's group."
        );
        return volume
            .get("persistentVolumeClaim")
            .map(|_| Mistake::new(format!("{place}, in group {group}."), remedy));
    }
    let mode = mounts::source_field(volume).and_then(|field| volume[field]["defaultMode"].as_i64());
    let finding = match mode {
        Some(mode) if mode & 0o004 == 0 => format!("{place}, but its defaultMode {mode:04o} lets only root read it."),
        None if volume.get("persistentVolumeClaim").is_some() => format!("{place}, with no fsGroup."),
        _ => return None,
    };
    let Some(group) = setting("runAsGroup").or(user).filter(|&group| group > 0) else {
        return Some(Mistake::new(finding, "Set securityContext.fsGroup on the pod, to any number above 0."));
    };
    let remedy = format!("Set securityContext.fsGroup: {group} on the pod.");
    let fix = scene.fix_pod(
        Proposal::widening_access(&remedy).under("securityContext:").adds(format!("  fsGroup: {group}")),
        |spec| {
            let context = spec.as_object_mut()?.entry("securityContext").or_insert(json!({}));
            context.as_object_mut()?.insert("fsGroup".into(), json!(group));
            Some(())
        },
    );
    // The kubelet gives the group to every file of every claim, for good.
    let volumes = scene.pod_spec()?["volumes"].items().iter();
    let mut claims = volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
    let mistake = Mistake::new(finding, remedy);
    Some(
        match claims.find_map(|claim| Some((claim, sharing::of_object(scene, Resource::PersistentVolumeClaim, claim)?)))
        {
            Some((claim, shared)) => {
                mistake.only_if(&format!("the files of claim {claim} may change their group: it {shared}"))
            }
            None => mistake.with_fix(fix),
        },
    )
}

pub(super) fn full(holder: Mount) -> Option<Mistake> {
    let source = mounts::describe(holder.volume);
    // On disk, a sizeLimit fails no write: the kubelet evicts the pod instead.
    let empty_dir = &holder.volume["emptyDir"];
    Some(match empty_dir["sizeLimit"].as_str().filter(|_| empty_dir["medium"] == "Memory") {
        Some(limit) => Mistake::new(
            format!("That is in {source}, an emptyDir with a sizeLimit of {limit}."),
            format!("Raise the sizeLimit of {source} above {limit}, or write less to it."),
        ),
        None => Mistake::note(format!("That is in {source}.")),
    })
}
