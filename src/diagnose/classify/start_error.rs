//! The runtime could not start the process.

use super::{
    Ending, Evidence, EvidenceSource, Facts, Failed, Ruling, Verdict, Words, error_remedy, failed::quote,
    memory::MemoryLimit,
};
use crate::{
    cause::Cause,
    model::{Container, Name},
    text,
};

#[derive(Clone, Debug)]
pub struct StartError {
    image: Name,
    obstacle: Obstacle,
    /// The runtime's message, without the layers around its reason.
    reason: String,
}

#[derive(Clone, Debug)]
enum Obstacle {
    Node(NodeFault),
    OutOfMemory(MemoryLimit),
    WrongFormat,
    Mount,
    WorkingDirectory,
    NoSuchCommand(String),
    NotExecutable(String),
    NoCommand,
    /// With the kubelet's own reason.
    WouldRunAsRoot(String),
    NoSuchUser,
    Other,
}

/// The node is at fault, and the pod is not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeFault {
    /// The kubelet reads each Secret and ConfigMap through a watch of its own, which has not answered.
    KubeletCutOff,
    SlowRuntime,
}

pub(super) fn failed_start(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    // The workload can write anything into the message, so its words count only under the runtime's reason.
    if !ending.run.is_start_error() {
        return None;
    }
    let was_cancelled = ending.deletion.is_some_and(|deletion| ending.run.finished >= Some(deletion.requested()));
    if was_cancelled {
        return Some(Ruling::NoFailure);
    }
    Some(explain(evidence, ending.container, &ending.run.message).into())
}

/// Reads an error from runc, crun or Docker.
pub(super) fn explain(evidence: &Evidence, container: &Container, message: &str) -> Verdict {
    let obstacle = obstacle(evidence, container, message);
    let cause = match obstacle {
        Obstacle::OutOfMemory(_) => Cause::OOMKilled,
        Obstacle::WrongFormat => Cause::WrongArchitecture,
        Obstacle::NoSuchCommand(_) => Cause::CommandNotFound,
        Obstacle::NotExecutable(_) => Cause::CommandNotExecutable,
        _ => Cause::ContainerStartFailed,
    };
    let layers = ["error during container init: ", "unable to start container process: ", "create failed: "];
    let reason = layers.iter().find_map(|layer| message.rsplit_once(layer)).map_or(message, |(_, rest)| rest);
    let facts = Facts::Start(StartError { image: container.image.clone(), obstacle, reason: reason.into() });
    Verdict::proven(cause, facts).of(container).citing(EvidenceSource::Runtime, message)
}

fn obstacle(evidence: &Evidence, container: &Container, message: &str) -> Obstacle {
    if let Some(fault) = NodeFault::of(message) {
        return Obstacle::Node(fault);
    }
    let lower = message.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    // Older versions of crun do not say which file they mean.
    let means_the_command = says(&["open executable", "executable file not found"]);
    let command = named_command(message).or(means_the_command.then(|| own_command(container)));
    let denials = ["permission denied", "not permitted", "is a directory", "not executable", "not a regular file"];
    match command {
        _ if says(&["oom-killed", "memory limit could be too low", "memory limit too low"]) => {
            Obstacle::OutOfMemory(MemoryLimit::of(evidence, container))
        }
        _ if says(&["exec format error"]) => Obstacle::WrongFormat,
        // A mount error can also end in "no such file or directory".
        _ if says(&["error mounting", "mount `", "cannot stat `"]) => Obstacle::Mount,
        _ if says(&["chdir"]) => Obstacle::WorkingDirectory,
        Some(command) if says(&["not found", "no such file"]) => Obstacle::NoSuchCommand(command.into()),
        Some(command) if says(&denials) => Obstacle::NotExecutable(command.into()),
        _ if says(&["no command specified", "executable path not specified"]) => Obstacle::NoCommand,
        _ if says(&["runasnonroot", "non-root policy"]) => {
            Obstacle::WouldRunAsRoot(message.split(" (pod:").next().unwrap_or(message).into())
        }
        _ if says(&["setup user", "unable to find user", "in passwd file", "no users found"]) => Obstacle::NoSuchUser,
        _ => Obstacle::Other,
    }
}

fn named_command(message: &str) -> Option<&str> {
    let quotes = [("exec: \"", "\""), ("exec: \\\"", "\\\""), ("executable file `", "`"), ("the path `", "`")];
    quotes.iter().find_map(|(opening, closing)| text::between(message, opening, closing))
}

fn own_command(container: &Container) -> &str {
    container.program.as_deref().map_or("the entrypoint", |program| program.trim_end_matches(" -c"))
}

impl NodeFault {
    pub(super) fn of(message: &str) -> Option<Self> {
        let of_the_cache = ["failed to sync secret cache", "failed to sync configmap cache", "\" not registered"];
        if of_the_cache.iter().any(|sign| message.contains(sign)) {
            return Some(Self::KubeletCutOff);
        }
        // A name stays reserved while the runtime is still at work on a request that the kubelet has given up on.
        let of_the_runtime = [
            "deadline exceeded",
            "name is reserved",
            "is reserved for",
            "timing out in cri-o",
            "create container timeout",
            "container creation timeout",
            "provided to the kubelet on next retry",
            "rst_stream",
        ];
        let message = message.to_lowercase();
        of_the_runtime.iter().any(|sign| message.contains(sign)).then_some(Self::SlowRuntime)
    }

    pub(super) fn remedy(self, node: &str) -> String {
        match self {
            Self::KubeletCutOff => format!(
                "The kubelet on {node} could not read a Secret or ConfigMap from the API server in time. Check its \
                 connection, and the API server's load (poddiag cluster)."
            ),
            Self::SlowRuntime => format!(
                "The container runtime on {node} did not answer in time. Look for an overloaded disk or CPU there. \
                 With SELinux, relabelling a volume of many files also takes this long."
            ),
        }
    }
}

impl StartError {
    /// The command that is missing or cannot be executed.
    pub fn command(&self) -> Option<&str> {
        match &self.obstacle {
            Obstacle::NoSuchCommand(command) | Obstacle::NotExecutable(command) => Some(command),
            _ => None,
        }
    }

    pub(super) fn words(&self, failed: &Failed) -> Words {
        let summary = match self.obstacle {
            Obstacle::Node(_) => {
                format!("Node {} could not start {}: {}.", failed.node(), failed.name(), self.why())
            }
            _ => format!("{} could not start: {}.", failed.name(), self.why()),
        };
        Words::new(summary, self.remedy(failed))
    }

    fn why(&self) -> String {
        let image = &self.image;
        match &self.obstacle {
            Obstacle::OutOfMemory(limit) => format!("the runtime ran out of memory setting it up, with {limit}"),
            Obstacle::WrongFormat => format!("the command of image {image} is not in a format that this node can run"),
            Obstacle::NoSuchCommand(command) => format!("image {image} has no command \"{command}\""),
            Obstacle::NotExecutable(command) => format!("\"{command}\" in image {image} cannot be executed"),
            Obstacle::NoCommand => format!("neither its spec nor image {image} names a command"),
            Obstacle::WouldRunAsRoot(reason) => quote(reason),
            _ => quote(&self.reason),
        }
    }

    fn remedy(&self, failed: &Failed) -> String {
        let (name, image, node) = (failed.name(), &self.image, failed.node());
        match &self.obstacle {
            Obstacle::Node(fault) => fault.remedy(node),
            Obstacle::OutOfMemory(_) => {
                "Raise the memory limit, and check its unit: 512m is half a byte, 512Mi is what is usually \
                 meant."
                    .into()
            }
            Obstacle::WrongFormat => {
                format!("Build {image} for the node's architecture, or give the script a #! line.")
            }
            Obstacle::Mount => format!(
                "Check the mountPath and subPath of {name}: a file cannot be mounted on a directory, nor the reverse."
            ),
            Obstacle::WorkingDirectory => {
                format!("Set the workingDir of {name} to a directory of image {image} that its user may enter.")
            }
            Obstacle::NoSuchCommand(command) if command.contains(' ') => format!(
                "\"{command}\" is read as one file name: give the program and each argument as separate list items."
            ),
            Obstacle::NoSuchCommand(command) => {
                format!("Correct the command of {name}, give its full path, or add {command} to the image.")
            }
            Obstacle::NotExecutable(command) => error_remedy::make_executable(command)
                .unwrap_or_else(|| format!("Make {command} executable (chmod +x) in image {image}.")),
            Obstacle::NoCommand => format!("Set command on {name}, or ENTRYPOINT in the image."),
            Obstacle::WouldRunAsRoot(_) => format!(
                "Set a numeric, non-zero securityContext.runAsUser on {name}, or a numeric USER in image {image}."
            ),
            Obstacle::NoSuchUser => {
                format!("Set a numeric securityContext.runAsUser on {name}, or add the user to image {image}.")
            }
            Obstacle::Other => format!("The container runtime's log on {node} has more on that error."),
        }
    }
}
