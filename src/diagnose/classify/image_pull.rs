//! The node cannot get an image.

use super::{
    Evidence, EvidenceSource, Facts, Failed, Verdict, Words,
    failed::{quote, rule_for},
    logs::Stage,
};
use crate::{
    cause::Cause,
    model::{Container, Event, ImageVolume, Name},
    text,
};

#[derive(Clone, Debug)]
pub struct PullFailure {
    image: Name,
    /// The image volume that needs it, if not the container itself.
    volume: Option<Name>,
    obstacle: PullObstacle,
    /// The runtime's reason, without the layers around it.
    reason: String,
    mirrors_failed: bool,
    /// Whether any of the kubelet's attempts was refused a login.
    was_denied: bool,
    /// The imagePullSecrets that the kubelet could not find, as it lists them.
    absent_secrets: Option<String>,
}

/// What stands in the way, most telling first. A login that fails on the network is no refused login.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum PullObstacle {
    NeverPulled,
    BadName,
    ShortName,
    KubeletRate,
    Architecture,
    NoSpace,
    /// A signature knows it.
    Known,
    RegistryRate,
    Certificate,
    RegistryDown,
    Network,
    TooSlow,
    NoSuchImage,
    /// Comes late, since the kubelet also tries credentials that were never meant for this image.
    Denied,
    Other,
}

/// In the order in which they are looked for in one error.
const WORDS: [(PullObstacle, &[&str]); 13] = [
    (PullObstacle::NeverPulled, &["pull policy of never"]),
    (PullObstacle::BadName, &["invalid reference", "couldn't parse image"]),
    (PullObstacle::ShortName, &["short name mode", "short-name", "unqualified-search"]),
    (PullObstacle::KubeletRate, &["qps exceeded"]),
    (PullObstacle::Architecture, &["no match for platform", "no matching manifest", "no image found in"]),
    (PullObstacle::NoSpace, &["no space left"]),
    (PullObstacle::RegistryRate, &["toomanyrequests", "too many requests", "rate limit"]),
    (PullObstacle::Certificate, &["x509", "certificate", "http response to https"]),
    (
        PullObstacle::RegistryDown,
        &["internal server error", "bad gateway", "service unavailable", "gateway time", "registry is unavailable"],
    ),
    (
        PullObstacle::Network,
        &["no such host", "timeout", "timed out", "connection re", "unreachable", "no route", "lookup ", "dial tcp"],
    ),
    (PullObstacle::TooSlow, &["deadline exceeded", "context canceled"]),
    (PullObstacle::Denied, &["unauthorized", "forbidden", "denied", "authoriz", "authenticat", "credentials"]),
    (PullObstacle::NoSuchImage, &["not found", "manifest unknown", "name unknown", "notfound"]),
];

/// What the kubelet puts between the errors of several attempts.
const JOINTS: [&str; 3] = [", rpc error: ", ", failed to pull and unpack image ", ", initializing source "];

/// How CRI-O opens its list of the mirrors' errors, which comes before the registry's own.
const MIRRORS: &str = "(Mirrors also failed: [";

pub(super) fn explain(evidence: &Evidence, container: &Container, message: &str) -> Verdict {
    let volume = failing_volume(evidence, container, message);
    let image = volume.map_or(&container.image, |volume| &volume.image);
    let report = report_on(evidence, container, volume);
    let said = report.map_or(message, |event| &event.message);
    let reasons = attempts(said).into_iter().map(|error| last_link(of_the_registry(error), image));
    let obstacles: Vec<_> = reasons.map(|why| (obstacle(why, image), why)).collect();
    let (obstacle, why) =
        obstacles.iter().copied().min_by_key(|(obstacle, _)| *obstacle).unwrap_or((PullObstacle::Other, ""));
    let no_secret = evidence.reports("FailedToRetrieveImagePullSecret").next();
    let facts = PullFailure {
        image: image.clone(),
        volume: volume.map(|volume| volume.name.clone()),
        obstacle,
        reason: why.into(),
        was_denied: obstacles.iter().any(|(obstacle, _)| *obstacle == PullObstacle::Denied),
        mirrors_failed: said.contains(MIRRORS),
        absent_secrets: no_secret.and_then(|event| text::between(&event.message, "secrets (", ")")).map(Into::into),
    };
    Verdict::proven(Cause::ImagePullFailed, Facts::Pull(facts))
        .citing_events(report)
        .citing_events(no_secret)
        .citing_all(EvidenceSource::Rule, rule_for(Stage::Pull, why))
}

/// The container waits for an image volume with the same reasons as for its own image.
fn failing_volume<'a>(evidence: &Evidence<'a>, container: &Container, message: &str) -> Option<&'a ImageVolume> {
    let volumes = &evidence.pod.template.image_volumes;
    let named_in = |text: &str| volumes.iter().find(|volume| names(text, &volume.image));
    if names(message, &container.image) {
        return None;
    }
    named_in(message).or_else(|| named_in(&failed_pulls(evidence, container).next()?.message))
}

/// Runtimes quote the image, with its registry and tag filled in.
fn names(text: &str, image: &str) -> bool {
    let is_it = |quoted: &str| {
        let mut spellings = [quoted, quoted.trim_end_matches(":latest")].into_iter();
        spellings.any(|full| full.strip_suffix(image).is_some_and(|rest| rest.is_empty() || rest.ends_with('/')))
    };
    text.split('"').any(is_it)
}

fn failed_pulls<'a>(evidence: &Evidence<'a>, container: &Container) -> impl Iterator<Item = &'a Event> {
    evidence.reports_on(container, "Failed").filter(|event| event.message.starts_with("Failed to pull"))
}

/// The newest Event about this very image. The spec's image may have been changed since an older one.
fn report_on<'a>(evidence: &Evidence<'a>, container: &Container, volume: Option<&ImageVolume>) -> Option<&'a Event> {
    let image = volume.map_or(&container.image, |volume| &volume.image);
    failed_pulls(evidence, container).find(|event| names(&event.message, image))
}

/// The kubelet tries each of its credentials, and joins their errors as "[first, second]".
fn attempts(message: &str) -> Vec<&str> {
    let whole = vec![message.trim_end_matches(']')];
    JOINTS.iter().fold(whole, |parts, joint| parts.into_iter().flat_map(|part| part.split(joint)).collect())
}

/// CRI-O also tries mirrors, and then the image as an OCI artifact. Their errors would hide the one that matters.
fn of_the_registry(error: &str) -> &str {
    let as_an_image = error.split("; artifact err: ").next().unwrap_or(error);
    let after_mirrors = as_an_image.split_once(MIRRORS).and_then(|(_, rest)| rest.rsplit_once("]): "));
    after_mirrors.map_or(as_an_image, |(_, rest)| rest)
}

/// Each link of the runtime's chain repeats the image's name. What follows the last one says why.
fn last_link<'a>(error: &'a str, image: &str) -> &'a str {
    let mut links = error.match_indices("\": ").map(|(at, joint)| (&error[..at], &error[at + joint.len()..]));
    let after_the_name =
        links.by_ref().filter(|(before, _)| names(before.rsplit('"').next().unwrap_or(""), image)).last();
    let why = after_the_name.map_or(error, |(_, why)| why);
    why.rsplit("desc = ").next().unwrap_or(why)
}

fn obstacle(why: &str, image: &str) -> PullObstacle {
    if rule_for(Stage::Pull, why).is_some() {
        return PullObstacle::Known;
    }
    // Names and URLs may hold any word.
    let repository = crate::model::program_of(image);
    let is_a_name = |word: &&str| word.contains('/') || word.split([':', '@', ',', '"']).any(|part| part == repository);
    let prose = why.split(' ').filter(|word| !is_a_name(word)).collect::<Vec<_>>().join(" ").to_lowercase();
    let found = WORDS.iter().find(|(_, words)| words.iter().any(|word| prose.contains(word)));
    found.map_or(PullObstacle::Other, |(obstacle, _)| *obstacle)
}

impl PullFailure {
    pub fn is_a_refusal(&self) -> bool {
        self.volume.is_none() && matches!(self.obstacle, PullObstacle::Denied | PullObstacle::Network)
    }

    /// Whether another name for the container's own image could help.
    pub fn is_of_the_name(&self) -> bool {
        self.volume.is_none()
            && matches!(self.obstacle, PullObstacle::NeverPulled | PullObstacle::BadName | PullObstacle::NoSuchImage)
    }

    pub(super) fn words(&self, failed: &Failed) -> Words {
        let user = self.volume.as_ref().map_or_else(|| failed.name().to_owned(), |volume| format!("volume {volume}"));
        let summary = format!("Image {} of {user} cannot be pulled: {}.", self.image, quote(&self.reason));
        let mut remedy = self.remedy(failed);
        if self.mirrors_failed {
            remedy += " The node's mirrors failed too: if it should pull from one, put the image there.";
        }
        Words::new(summary, remedy)
    }

    fn remedy(&self, failed: &Failed) -> String {
        let (image, node) = (&self.image, failed.node());
        let says = |words| self.reason.contains(words);
        match self.obstacle {
        PullObstacle::NeverPulled => format!("Load the image onto {node}, or set imagePullPolicy: IfNotPresent."),
        PullObstacle::BadName => "Correct the image name: lower case, with no spaces or unfilled variables.".into(),
        PullObstacle::ShortName => {
            let on_docker_hub = if image.contains('/') { "docker.io" } else { "docker.io/library" };
            format!(
                "This node's runtime does not guess the registry. Write the image's name in full: on Docker Hub, \
                 that is {on_docker_hub}/{image}."
            )
        }
        PullObstacle::KubeletRate => format!(
            "The image is not at fault: the kubelet on {node} limits how many pulls start each second, and will try \
             again. If this keeps coming back, raise its registryPullQPS and registryBurst."
        ),
        PullObstacle::Architecture => {
            "Publish the image for this node's architecture, or keep the pod on nodes that it is built for.".into()
        }
        PullObstacle::NoSpace => format!("Free disk space on {node}."),
        PullObstacle::RegistryRate => "The registry is rate-limiting: pull with credentials or through a mirror.".into(),
        PullObstacle::Certificate if says("HTTP response to HTTPS") => {
            format!("The registry speaks plain HTTP. Give it TLS, or mark it as insecure in the runtime of {node}.")
        }
        PullObstacle::Certificate if says("expired") => {
            format!("Renew the registry's certificate. If that is valid, the clock of {node} is wrong.")
        }
        PullObstacle::Certificate if says("is valid for") || says("SANs") => {
            "Name the registry by a host that its certificate covers.".into()
        }
        PullObstacle::Certificate => format!("Make the runtime of {node} trust the registry's certificate."),
        PullObstacle::RegistryDown if self.was_denied => format!(
            "One attempt met a server error, and another was refused a login. Unless the registry is down for others \
             too, start with the login. {}",
            self.login_remedy(failed)
        ),
        PullObstacle::RegistryDown => {
            "The registry or its login server is failing. The kubelet will try again; meanwhile, see the registry's \
             status."
                .into()
        }
        PullObstacle::Network if says("lookup ") || says("no such host") => format!(
            "Node {node} cannot resolve that host. If it is spelt right, check the node's own DNS: a node does not \
                 use the cluster's."
        ),
        PullObstacle::Network if says("connection refused") => {
            format!("Nothing answers {node} at that address. Start the registry, or correct its host and port.")
        }
        PullObstacle::Network => {
            format!("Node {node} cannot reach the registry or its login server. Let it through the firewall or proxy.")
        }
        PullObstacle::TooSlow => format!(
            "The pull did not finish in time. Check the network and disk of {node}; for a very large image, raise \
             the runtime's pull time-out."
        ),
        PullObstacle::NoSuchImage => "That name or tag is not in the registry that answered: correct it, or push the image. If it is right, look at \
             any mirror or proxy cache on the way, which answers like this when it fails to fetch an image.".into(),
        PullObstacle::Denied => self.login_remedy(failed) + " A misspelt repository is refused in the same way.",
        PullObstacle::Known | PullObstacle::Other => failed
            .known_remedy(Stage::Pull, &self.reason)
            .unwrap_or_else(|| format!("Pull it by hand on {node} to see the whole error:\ncrictl pull {image}")),
    }
    }

    fn login_remedy(&self, failed: &Failed) -> String {
        let namespace = failed.namespace();
        let secrets: Vec<&str> = failed.pod.iter().flat_map(|pod| &pod.template.pull_secrets).map(|it| &**it).collect();
        if let Some(absent) = &self.absent_secrets {
            return format!(
                "The kubelet cannot find {absent}, of the pod's imagePullSecrets. Create that in namespace \
                 {namespace}, or correct the name."
            );
        }
        if !secrets.is_empty() {
            return format!(
                "Check that its imagePullSecrets ({}) exist in namespace {namespace} and hold a valid login for that \
                 registry.",
                secrets.join(", ")
            );
        }
        failed.known_remedy(Stage::Login, &format!("{}: {}", self.image, self.reason)).unwrap_or_else(|| {
            match failed.lacks("imagePullSecrets") {
                true => "Check that the pod has imagePullSecrets with a valid login for that registry, or give the node access to it.".into(),
                false => "The pod has no imagePullSecrets: add one for that registry, or give the node access to it.".into(),
            }
        })
    }
}
