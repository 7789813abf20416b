//! Events as `kubectl describe`, `kubectl get events` and `kubectl events` print them, and a message by itself.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::{
    clock::{self, AGE},
    command::PastedCommand,
    regex,
};
use crate::{
    cluster::Kind,
    model::{Reference, Seconds, Time},
    text,
};

/// How many lines a probe's output may put between two rows.
const MESSAGE_LINES: usize = 30;

/// Words by which one pasted message shows to be that of an Event, with that one's reason.
const MESSAGES: [(&str, &str); 14] = [
    (" nodes are available: ", "FailedScheduling"),
    ("Failed to pull image \"", "Failed"),
    ("Back-off pulling image \"", "BackOff"),
    ("Back-off restarting failed container", "BackOff"),
    ("MountVolume.", "FailedMount"),
    ("AttachVolume.Attach failed", "FailedAttachVolume"),
    ("Multi-Attach error for volume", "FailedAttachVolume"),
    ("Failed to create pod sandbox: ", "FailedCreatePodSandBox"),
    ("Error creating: ", "FailedCreate"),
    ("The node was low on resource: ", "Evicted"),
    ("Liveness probe failed:", "Unhealthy"),
    ("Readiness probe failed:", "Unhealthy"),
    ("Startup probe failed:", "Unhealthy"),
    ("OCI runtime create failed", "Failed"),
];

#[derive(Clone, Default)]
pub struct EventRow {
    /// Empty where the text does not say.
    pub namespace: String,
    /// `None` in a description, which is about one object.
    pub about: Option<Reference>,
    pub container: Option<String>,
    pub is_a_warning: bool,
    pub reason: String,
    pub message: String,
    pub from: String,
    pub count: u32,
    pub age: Seconds,
    pub age_of_the_first: Seconds,
}

pub fn is_a_heading(line: &str) -> bool {
    static HEADING: LazyLock<Regex> =
        LazyLock::new(|| regex(r"^(?:Events:|Type\s+Reason\s+Age\s+From\s+Message|-{4}(?:\s+-{3,}){4})$"));
    HEADING.is_match(line)
}

/// The rows from the first line on, and how many lines they take.
pub fn rows(lines: &[&str], is_wide: bool) -> (usize, Vec<EventRow>) {
    let (mut rows, mut length): (Vec<EventRow>, _) = (Vec::new(), 0);
    loop {
        // A message of several lines is known by the row that follows it.
        let reach = rows.last().filter(|it| it.about.is_none() && it.is_a_warning).map_or(1, |_| MESSAGE_LINES);
        let ahead = lines[length..]
            .iter()
            .take(reach)
            .take_while(|line| !line.trim_start().starts_with(['$', '`']) && !line.contains("Events:"));
        let next =
            ahead.enumerate().find_map(|(skipped, line)| Some((skipped, EventRow::read(line.trim_start(), is_wide)?)));
        let Some((skipped, row)) = next else { return (length, rows) };
        if let Some(last) = rows.last_mut() {
            lines[length..length + skipped].iter().for_each(|line| last.message.extend(["\n", line.trim_start()]));
        }
        rows.push(row);
        length += skipped + 1;
    }
}

impl EventRow {
    fn read(line: &str, is_wide: bool) -> Option<Self> {
        static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            let ages = format!(r"(?<age>{AGE})(?: \(x(?<count>\d+) over (?<first>{AGE})\))?");
            let kind = r"(?<type>Normal|Warning)\s+(?<reason>\w+)";
            [
                regex(&format!(r"^{kind}\s+{ages}\s+(?:(?<from>[a-z][\w./-]*)(?:, \S+)?\s+)?(?<message>.*)$")),
                regex(&format!(
                    r"^(?:(?<namespace>[a-z0-9-]+)\s+)?{ages}\s+{kind}\s+(?<object>[\w.]+/\S+)\s*(?<message>.*)$"
                )),
            ]
        });
        static WIDE: LazyLock<Regex> = LazyLock::new(|| {
            let start = r"^(?:spec\.\w+\{(?<container>[\w.-]+)\}\s+)?(?:(?<from>[a-z][\w./-]*)(?:, \S+)?\s+)?";
            regex(&format!(r"{start}(?<message>.*?)\s+(?<first>{AGE})\s+(?<count>\d+)\s+\S+$"))
        });
        let may_be_one = line.contains("Normal") || line.contains("Warning");
        let found = FORMS.iter().filter(|_| may_be_one).find_map(|form| form.captures(line))?;
        let wide = WIDE.captures(found.name("message")?.as_str()).filter(|_| is_wide);
        let part = |name: &str| {
            let of = |found: &Captures| Some(found.name(name)?.as_str().to_owned());
            wide.as_ref().and_then(of).or_else(|| of(&found))
        };
        let row = Self {
            namespace: part("namespace").unwrap_or_default(),
            about: part("object").and_then(|it| it.split_once('/').map(|(kind, name)| named(kind, name))),
            container: part("container"),
            is_a_warning: &found["type"] == "Warning",
            reason: part("reason")?,
            message: part("message")?,
            from: part("from").unwrap_or_default(),
            count: part("count").and_then(|count| count.parse().ok()).unwrap_or(1),
            age: clock::age(&found["age"]),
            age_of_the_first: clock::age(&part("first").or(part("age"))?),
        };
        Some(row.with_its_container())
    }

    pub fn of_a_message(text: &str) -> Option<Self> {
        static OF_A_REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r#"^Error: (?:(?:secret|configmap) "[^"]+" not found$|couldn't find key \S+ in |container has runAsNonRoot)"#,
            )
        });
        // A log may quote such a message, but it goes on, or has a time before it.
        let is_alone = text.len() < 4096 && text.lines().count() <= 3;
        let message = is_alone.then(|| text::one_line(text, usize::MAX))?;
        let opens_with = |words: &str| message.find(words).is_some_and(|at| at < 8 || words.starts_with("OCI"));
        let known = MESSAGES.iter().find(|(words, _)| opens_with(words)).map(|(_, reason)| *reason);
        let reason = known.or(OF_A_REFERENCE.is_match(&message).then_some("Failed"))?;
        Some(
            Self { is_a_warning: true, reason: reason.into(), message, count: 1, ..Self::default() }
                .with_its_container(),
        )
    }

    /// A newer kubectl puts it before the message, and some messages name it.
    fn with_its_container(mut self) -> Self {
        static BEFORE: LazyLock<Regex> = LazyLock::new(|| regex(r"^spec\.\w+\{([\w.-]+)\}: "));
        static NAMED: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r"^(?:(?:Created|Started|Stopping|Back-off restarting failed) container:? ([a-z0-9-]+)|Container ([a-z0-9-]+) failed )",
            )
        });
        if let Some((whole, name)) = BEFORE.captures(&self.message).map(|it| (it[0].len(), it[1].to_owned())) {
            (self.container, self.message) = (Some(name), self.message[whole..].into());
        }
        let named = NAMED.captures(&self.message).and_then(|it| Some(it.get(1).or(it.get(2))?.as_str().to_owned()));
        Self { container: self.container.or(named), ..self }
    }

    /// Where no description says what it is about, the command may.
    pub fn asked_by(self, command: &PastedCommand, stand_in: &str) -> Self {
        let described = match &command.words[..] {
            [kind, name] if command.verb == "describe" => Some(named(kind, name)),
            _ => None,
        };
        let kind = match &*self.reason {
            "FailedCreate" | "SuccessfulCreate" => Kind::ReplicaSet,
            "ProvisioningFailed" | "FailedBinding" | "ExternalProvisioning" => Kind::PersistentVolumeClaim,
            _ => Kind::Pod,
        };
        let about = self.about.clone().or(described).unwrap_or(kind.named(stand_in));
        let namespace = if self.namespace.is_empty() { command.namespace.clone() } else { self.namespace.clone() };
        Self { about: Some(about), namespace, ..self }
    }

    /// The namespace and name of the pod that its message names.
    pub fn pod_named(&self) -> Option<(&str, &str)> {
        let by_the_scheduler =
            text::between(&self.message, "Successfully assigned ", " to ").and_then(|it| it.split_once('/'));
        let by_the_kubelet = || text::between(&self.message, " in pod ", "(")?.split_once('_');
        by_the_scheduler.or_else(|| by_the_kubelet().map(|(name, namespace)| (namespace, name)))
    }

    pub fn namespace_named(&self) -> Option<String> {
        Some(self.pod_named()?.0.into())
    }

    /// `number` tells it from the other Events about the same object.
    pub fn as_an_object(&self, namespace: &str, about: &Reference, number: usize, now: Time) -> Value {
        let field_path = self.container.as_ref().map(|name| format!("spec.containers{{{name}}}"));
        let (version, kind, name) = (&*about.api_version, &*about.kind, &*about.name);
        json!({
            "apiVersion": "v1", "kind": "Event",
            "metadata": {"name": format!("{name}.{kind}.{number}"), "namespace": namespace},
            "involvedObject": {"apiVersion": version, "kind": kind, "namespace": namespace, "name": name, "fieldPath": field_path},
            "type": if self.is_a_warning { "Warning" } else { "Normal" },
            "reason": self.reason, "message": self.message, "source": {"component": self.from}, "count": self.count,
            "firstTimestamp": clock::stamp(now - self.age_of_the_first), "lastTimestamp": clock::stamp(now - self.age),
        })
    }
}

fn named(kind: &str, name: &str) -> Reference {
    let kind = kind.split('.').next().unwrap_or(kind);
    Kind::called(kind).map_or_else(|| Reference::new("", kind, name), |kind| kind.named(name))
}

/// `kubectl describe` does not say why a container waits, but the kubelet has said the same in an Event.
pub fn why_it_waits<'a>(events: &'a [EventRow], container: &str, reason: &str) -> Option<&'a str> {
    let own = events.iter().filter(|it| it.is_a_warning && it.container.as_ref().is_none_or(|own| own == container));
    let says_why = |event: &&EventRow| match reason {
        "ErrImageNeverPull" => event.reason == "ErrImageNeverPull",
        "InvalidImageName" | "ImageInspectError" => event.reason == "InspectFailed",
        "ErrImagePull" | "ImagePullBackOff" => event.message.starts_with("Failed to pull"),
        "PostStartHookError" => event.reason == "FailedPostStartHook",
        "CrashLoopBackOff" | "ContainerCreating" | "PodInitializing" => false,
        // The Event that only repeats the reason has one word after its "Error:".
        _ => {
            event.reason == "Failed"
                && event.message.split(' ').count() > 2
                && !event.message.starts_with("Failed to pull")
        }
    };
    Some(own.rev().filter(says_why).min_by_key(|event| event.age)?.message.trim_start_matches("Error: "))
}
