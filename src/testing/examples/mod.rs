//! The examples that stand in each check's file. docs/contributing.md shows how to write one.

mod law;
mod outcome;
mod plan;
mod settings;
mod workload;

use std::panic::Location;

pub use serde_json::{Value, json};
pub use settings::*;
pub use workload::*;

use self::outcome::ExampleOutcome;
pub use super::objects::*;
pub use crate::diagnose::usage::Usage;
use crate::diagnose::world::AccessReview;

/// Deployment web among other objects, and what must be said of it. It has no fix unless it says which.
#[derive(Clone)]
pub struct Example {
    objects: Vec<Value>,
    log: String,
    server_log: String,
    usage: Option<Usage>,
    /// Where nothing fails, the object that is asked for by name, beside Deployment web.
    asked_for: String,
    denied: Option<AccessReview>,
    plan: Option<plan::Deploy>,
    /// The field of one of its mistakes.
    field: Option<String>,
    said: Vec<String>,
    unsaid: Vec<String>,
    /// Its kind, its object, and lines of its diff.
    fix: Option<(&'static str, &'static str, Vec<String>)>,
    written_at: &'static Location<'static>,
}

impl Example {
    fn new(objects: Vec<Value>, written_at: &'static Location<'static>) -> Self {
        let (log, server_log, usage, asked_for, denied, plan, field, said, unsaid, fix) = Default::default();
        Self { objects, log, server_log, usage, asked_for, denied, plan, field, said, unsaid, fix, written_at }
    }

    pub fn logging(self, log: &str) -> Self {
        Self { log: log.into(), ..self }
    }

    /// What any server that it calls has logged.
    pub fn whose_server_logs(self, log: &str) -> Self {
        Self { server_log: log.into(), ..self }
    }

    /// Takes `Kind/name`, of which the Likely mistakes are then told too.
    pub fn asking_for(self, object: &str) -> Self {
        Self { asked_for: object.into(), ..self }
    }

    /// As Prometheus has measured it.
    pub fn using(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// The API server confirms that the default account lacks this right.
    pub fn denied_to(self, verb: &str, resource: &str) -> Self {
        let [account, verb, group, resource] = ["default", verb, "", resource].map(String::from);
        Self { denied: Some(AccessReview { namespace: "shop".into(), account, verb, group, resource }), ..self }
    }

    /// In the summary, the remedy, or a mistake that is also wrong.
    pub fn says(mut self, words: &str) -> Self {
        self.said.push(words.into());
        self
    }

    pub fn points_at(self, field: &str) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// Neither there nor in the fix.
    pub fn never_says(mut self, words: &str) -> Self {
        self.unsaid.push(words.into());
        self
    }

    /// An exact fix to the Deployment, with these lines in its diff.
    pub fn fixed_by(self, diff: &[&str]) -> Self {
        self.has_fix("Exact", "Deployment/web", diff)
    }

    pub fn has_fix(self, kind: &'static str, object: &'static str, diff: &[&str]) -> Self {
        Self { fix: Some((kind, object, diff.iter().map(ToString::to_string).collect())), ..self }
    }

    fn complaint(&self, found: &ExampleOutcome) -> Option<String> {
        let diff = found
            .fix
            .as_ref()
            .map(|(fix, _)| format!("{:?} to {}: {}\n{}", fix.kind, fix.object.reference(), fix.summary, fix.diff));
        let whole = format!("{}\n{}", found.words, diff.unwrap_or_default());
        let fault = if let Some(words) = self.said.iter().find(|words| !found.words.contains(*words)) {
            format!("should say {words:?}")
        } else if let Some(words) = self.unsaid.iter().find(|words| whole.contains(*words)) {
            format!("should not say {words:?}")
        } else if let Some(field) = self.field.as_ref().filter(|it| found.mistakes.iter().all(|own| own.field != **it))
        {
            format!("should be at {field}, and not at {:?}", Vec::from_iter(found.mistakes.iter().map(|it| &it.field)))
        } else if !self.has_its_fix(found) {
            match &self.fix {
                Some((kind, object, lines)) => {
                    format!("should have a fix of kind {kind} to {object}, with the lines {lines:?}")
                }
                None => "should have no fix".into(),
            }
        } else {
            law::broken_by(self, found)?
        };
        Some(format!("{}: {fault}, but found:\n{whole}", self.written_at))
    }

    fn has_its_fix(&self, found: &ExampleOutcome) -> bool {
        let (Some((kind, object, lines)), Some((fix, _))) = (&self.fix, &found.fix) else {
            return self.fix.is_none() && found.fix.is_none();
        };
        json!(fix.kind) == *kind
            && fix.object.reference().to_string() == *object
            && lines.iter().all(|line| fix.diff.lines().any(|own| own == line))
    }
}

/// Each example must hold and keep the law. One must show the check itself at work, and one its fix if it has any.
pub fn verify(check: &str, source: &str, examples: &[Example]) {
    let found: Vec<_> = examples.iter().map(ExampleOutcome::in_example).collect();
    let complaints: Vec<_> =
        examples.iter().zip(&found).filter_map(|(example, found)| example.complaint(found)).collect();
    assert!(complaints.is_empty(), "\n{}\n", complaints.join("\n\n"));

    let own = || found.iter().flat_map(|found| &found.mistakes).filter(|mistake| mistake.check == check);
    assert!(own().next().is_some(), "no example shows a mistake of {check}");
    let offers_a_fix =
        ["with_fix(", ".changing(", ".loading(", "renamed_by_the_rollout("].iter().any(|it| source.contains(it));
    assert_eq!(own().any(|mistake| mistake.fix.is_some()), offers_a_fix, "an example must show the fix of {check}");
    assert!(
        crate::cause::catalogue::check_pages().any(|page| page.check == check),
        "the page of {check} lacks a heading"
    );
}
