//! The rows of `kubectl get pods`.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    clock::{self, AGE},
    command::PastedCommand,
    regex,
};
use crate::model::Seconds;

pub struct PodRow {
    /// Empty where the text does not say.
    pub namespace: String,
    pub name: String,
    pub is_ready: bool,
    /// Such as Running, Pending or Init:CrashLoopBackOff.
    pub status: String,
    pub restarts: u32,
    pub since_its_restart: Option<Seconds>,
    pub age: Seconds,
    pub node: Option<String>,
}

impl PodRow {
    pub fn read(line: &str) -> Option<Self> {
        static ROW: LazyLock<Regex> = LazyLock::new(|| {
            let name =
                r"^(?:(?<namespace>[a-z0-9-]+)\s+)?(?:pod/)?(?<name>[a-z0-9][a-z0-9.-]*)\s+(?<ready>\d+)/(?<all>\d+)";
            let state =
                format!(r"(?<status>[A-Z][\w:/]*)\s+(?<restarts>\d+)(?: \((?<ago>{AGE}) ago\))?\s+(?<age>{AGE})");
            regex(&format!(r"{name}\s+{state}(?:\s+(?:[\da-f.:]+|<none>)\s+(?<node>[a-z0-9][\w.-]*))?(?:\s|$)"))
        });
        let found = ROW.captures(line)?;
        let part = |name: &str| Some(found.name(name)?.as_str().to_owned());
        Some(Self {
            namespace: part("namespace").unwrap_or_default(),
            name: part("name")?,
            is_ready: found["ready"] == found["all"] && &found["status"] == "Running",
            status: part("status")?,
            restarts: found["restarts"].parse().ok()?,
            since_its_restart: part("ago").map(|ago| clock::age(&ago)),
            age: clock::age(&found["age"]),
            node: part("node"),
        })
    }

    pub fn asked_by(self, command: &PastedCommand) -> Self {
        if self.namespace.is_empty() { Self { namespace: command.namespace.clone(), ..self } } else { self }
    }
}
