//! The remedy for a logged error, narrowed down by what the pod's spec says.
//!
//! `investigate` goes further where the error names a path or port and the cluster's objects can be read.

use super::{
    Failed,
    logs::{Endpoint, LoggedError, Process, Topic},
};
use crate::{
    cause::Cause,
    model::{Mount, VolumeSource},
    text,
};

/// How programs say that a file's mode lets too many in.
const TOO_OPEN: [&str; 4] = ["owner only", "too open", "group or world access", "has invalid permissions"];

pub(super) fn remedy(error: &LoggedError, process: Process, failed: &Failed) -> String {
    let remedy = by_the_spec(error, failed).unwrap_or_else(|| error.remedy(process));
    if remedy.is_empty() {
        failed.read_the_log()
    } else if error.facts.place.is_some() {
        format!("{remedy} Its developers will want the whole error:\n{}", failed.logs())
    } else {
        remedy
    }
}

fn by_the_spec(error: &LoggedError, failed: &Failed) -> Option<String> {
    let path = error.facts.path.as_deref();
    match (&error.cause, error.topic()) {
        (_, Some(Topic::JvmHeap)) => larger_heap(failed, "-Xmx", |mebibytes| format!("-Xmx{mebibytes}m")),
        (_, Some(Topic::NodeHeap)) => {
            larger_heap(failed, "--max-old-space-size", |mebibytes| format!("--max-old-space-size={mebibytes}"))
        }
        (_, Some(Topic::Allocation)) => more_memory(failed),
        (_, Some(Topic::Settings)) => edit_the_file(path?, failed),
        (Cause::PermissionDenied, _) if is_too_open(error) => close_the_mode(path, failed),
        (_, Some(Topic::FileAccess | Topic::ReadOnly)) if path.is_some_and(is_of_the_kernel) => {
            set_in_the_kernel(path?)
        }
        (_, Some(Topic::FileAccess)) => open_the_claim(path, failed),
        (Cause::DependencyUnavailable, _) => own_address(error.dependency().filter(|it| it.is_loopback())?, failed),
        (Cause::PortInUse, _) => free_the_port(error.facts.port, failed),
        (Cause::DiskFull, _) => make_room(path?, failed),
        (Cause::CommandNotExecutable, _) => make_executable(error.facts.command.as_deref()?, failed),
        _ => None,
    }
}

fn memory_limit(failed: &Failed) -> Option<u64> {
    failed.container?.memory_limit.or(failed.pod?.template.memory_limit)
}

/// A runtime needs about a third more than its heap.
fn larger_heap(failed: &Failed, flag: &str, option: fn(u64) -> String) -> Option<String> {
    let heap = failed.container?.heap.as_ref().filter(|heap| heap.flag == flag).map(|heap| heap.bytes);
    let option = |bytes: u64| option(bytes >> 20);
    let change = match (heap, memory_limit(failed)) {
        (None, None) => return None,
        (None, Some(limit)) => format!(
            "Set {}, which is three quarters of its memory limit of {}. If it has that much already, raise both.",
            option(limit / 4 * 3),
            text::quantity(limit)
        ),
        (Some(heap), limit) => {
            let doubled = heap.saturating_mul(2);
            let needed = (doubled >> 20).div_ceil(3).saturating_mul(4 << 20);
            let and_the_limit = limit.filter(|&limit| limit < needed).map(|limit| {
                format!(", and its memory limit from {} to {}", text::quantity(limit), text::quantity(needed))
            });
            format!("Raise {} to {}{}.", option(heap), option(doubled), and_the_limit.unwrap_or_default())
        }
    };
    Some(format!("{change} If a larger heap only puts the crash off, it has a leak."))
}

fn more_memory(failed: &Failed) -> Option<String> {
    let limit = text::quantity(memory_limit(failed)?);
    Some(format!("Raise the program's own memory setting if that is below its limit of {limit}, and else the limit."))
}

/// "ConfigMap web", for a mount whose files are the keys of an object.
fn object_of(mount: &Mount) -> Option<String> {
    match &mount.source {
        VolumeSource::ConfigMap(name) => Some(format!("ConfigMap {name}")),
        VolumeSource::Secret(name) => Some(format!("Secret {name}")),
        VolumeSource::Claim | VolumeSource::Other => None,
    }
}

fn edit_the_file(path: &str, failed: &Failed) -> Option<String> {
    let object = object_of(failed.mount_of(path)?)?;
    Some(format!("Change what it objects to in {object}, which {path} comes from."))
}

fn is_too_open(error: &LoggedError) -> bool {
    let said = error.facts.error.as_deref().unwrap_or_default().to_lowercase();
    TOO_OPEN.iter().any(|words| said.contains(words))
}

fn close_the_mode(path: Option<&str>, failed: &Failed) -> Option<String> {
    let file = path.unwrap_or("that file");
    if let Some(mount) = failed.mount_of(file).filter(|mount| object_of(mount).is_some()) {
        return Some(format!(
            "The mode of {file} is too open. Have an init container that runs as the same user copy it from volume \
             {} to an emptyDir, with mode 0600.",
            mount.volume
        ));
    }
    let remedy = format!("The mode of {file} is too open: run chmod go-rwx on it before the program starts.");
    Some(match failed.pod?.template.fs_group {
        Some(_) => remedy + " The pod's fsGroup opens it again at each mount, so an init container should do that.",
        None => remedy,
    })
}

/// No volume can stand in for one of these.
fn is_of_the_kernel(path: &str) -> bool {
    path.starts_with("/proc/") || path.starts_with("/sys/")
}

fn set_in_the_kernel(path: &str) -> Option<String> {
    Some(match path.strip_prefix("/proc/sys/") {
        Some(sysctl) => format!(
            "That is the sysctl {}, which only a privileged container may write. Set it on the node or in the pod's \
             securityContext.sysctls and turn that step off, or make the container privileged.",
            sysctl.replace('/', ".")
        ),
        None => "That file is the kernel's. Turn off the step that uses it, or if it needs that, run the container \
                 as root and privileged."
            .into(),
    })
}

/// Without a path, the container's only claim is the likeliest place.
fn open_the_claim(path: Option<&str>, failed: &Failed) -> Option<String> {
    let claims: Vec<_> = failed.container?.mounts.iter().filter(|it| it.source == VolumeSource::Claim).collect();
    let (mount, condition) = match (path.filter(|path| path.starts_with('/')), &claims[..]) {
        (Some(path), _) => (failed.mount_of(path).filter(|mount| claims.contains(mount))?, "That is"),
        (None, [only]) => (*only, "That is most likely"),
        (None, _) => return None,
    };
    let change = match failed.pod?.template.fs_group {
        Some(group) => format!("Give its files to group {group} by hand: some storage ignores the pod's group."),
        None => "Set securityContext.fsGroup on the pod, so that its user may write there.".into(),
    };
    Some(format!("{condition} in volume {}. {change}", mount.volume))
}

fn own_address(endpoint: &Endpoint, failed: &Failed) -> Option<String> {
    let (host, neighbours) = (&endpoint.host, failed.neighbours());
    if failed.pod?.template.host_network {
        return Some(format!("With hostNetwork, {host} is node {}: start that server there.", failed.node()));
    }
    neighbours.is_empty().then(|| {
        format!(
            "{host} is the pod itself, where nothing runs beside {}. Set that address to the name of the server's \
             Service.",
            failed.name()
        )
    })
}

fn free_the_port(port: Option<u16>, failed: &Failed) -> Option<String> {
    let (name, neighbours) = (failed.name(), failed.neighbours());
    let the_port = port.map_or_else(|| "that port".into(), |port| format!("port {port}"));
    Some(if failed.pod?.template.host_network {
        let node = failed.node();
        format!("With hostNetwork it shares the ports of node {node}. Free {the_port} there, or give {name} another.")
    } else if neighbours.is_empty() {
        format!(
            "Nothing else runs in the pod, so {name} opens {the_port} twice. Remove the second listener from its \
             settings or its start script."
        )
    } else {
        let names = neighbours.iter().map(|other| &*other.name).collect::<Vec<_>>().join(", ");
        format!(
            "{name} shares its ports with the pod's other containers ({names}). Give it a port that they leave free."
        )
    })
}

fn make_room(path: &str, failed: &Failed) -> Option<String> {
    let mount = failed.mount_of(path)?;
    let holder = match failed.pod?.template.claim_written_by(mount) {
        Some(claim) => format!("PersistentVolumeClaim {claim}"),
        None => format!("volume {}", mount.volume),
    };
    Some(format!(
        "Enlarge {holder}, which is mounted at {}. Do not remove the program's own files by hand.",
        mount.path
    ))
}

/// `None` where the spec does not show where the file comes from.
pub(super) fn make_executable(command: &str, failed: &Failed) -> Option<String> {
    match failed.mount_of(command) {
        Some(mount) if object_of(mount).is_some() => {
            Some(format!("Set defaultMode: 0755 on volume {}, which {command} comes from.", mount.volume))
        }
        Some(mount) => Some(format!("Run chmod +x on {command} in volume {}, which must not be noexec.", mount.volume)),
        None => command.starts_with('/').then(|| {
            format!("If {command} is the program that is meant, make it executable with chmod +x before it is run.")
        }),
    }
}
