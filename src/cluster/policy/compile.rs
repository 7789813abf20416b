//! Checks a DiagnosisPolicy and makes it ready for use.

use kube::core::{Selector, SelectorExt};

use super::{
    Faults,
    mute::Mute,
    parse_cause, parse_exit_code, parse_runbook,
    pattern::{PolicyPattern, Room},
};
use crate::{
    api::{DiagnosisPolicy, PolicyStatus, Severity, StatusCondition},
    cause::{Cause, catalogue},
    model::{Labels, ObjectKey, Time},
    text,
};

#[derive(Clone, Debug)]
pub struct Policy {
    pub source: DiagnosisPolicy,
    /// Absent if it is invalid.
    selector: Option<Selector>,
    pub(super) exit_codes: Vec<(i32, Cause)>,
    pub(super) patterns: Vec<(PolicyPattern, Cause)>,
    pub(super) treatments: Vec<Treatment>,
    pub(super) runbook: Option<String>,
    pub(super) redactions: Vec<PolicyPattern>,
    pub(super) mute: Option<Mute>,
    pub(super) muted_checks: Vec<&'static str>,
    faults: Faults,
}

#[derive(Clone, Debug)]
pub(super) struct Treatment {
    pub cause: Cause,
    pub severity: Option<Severity>,
    pub remedy: Option<String>,
    pub runbook: Option<String>,
    pub mute: bool,
}

impl Policy {
    pub fn compile(mut source: DiagnosisPolicy) -> Self {
        source.metadata.managed_fields = None;
        source.metadata.annotations = None;
        let (spec, mut faults) = (&source.spec, Faults::default());
        let selector = Selector::try_from(spec.selector.clone().unwrap_or_default()).map_err(|error| error.to_string());
        // Redactions get room first, because one that is refused costs the pods their logs.
        let mut room = Room::default();
        let redactions = each(&mut faults, "redact", &spec.redact, |text| PolicyPattern::compile(text, &mut room));
        if redactions.len() < spec.redact.len() {
            faults.0.push("its pods' logs are withheld until every redact pattern is valid".into());
        }
        let mut policy = Self {
            selector: faults.check("spec.selector", selector),
            exit_codes: each(&mut faults, "exitCodes", &spec.exit_codes, |rule| {
                Ok((parse_exit_code(&rule.code.to_string())?, parse_cause(&rule.cause)?))
            }),
            patterns: each(&mut faults, "logPatterns", &spec.log_patterns, |rule| {
                Ok((PolicyPattern::compile(&rule.pattern, &mut room)?, parse_cause(&rule.cause)?))
            }),
            treatments: each(&mut faults, "causes", &spec.causes, |rule| {
                let severity =
                    |word: &str| word.trim().parse().map_err(|_| format!("{word:?} is not Critical, Warning or Info"));
                Ok(Treatment {
                    cause: parse_cause(&rule.name)?,
                    severity: rule.severity.as_deref().map(severity).transpose()?,
                    remedy: rule.remedy.as_deref().map(|remedy| text::sanitize(remedy.trim())),
                    runbook: rule.runbook_url.as_deref().map(parse_runbook).transpose()?,
                    mute: rule.mute,
                })
            }),
            runbook: spec.runbook_url.as_deref().and_then(|url| faults.check("spec.runbookURL", parse_runbook(url))),
            redactions,
            mute: None,
            muted_checks: each(&mut faults, "mutedChecks", &spec.muted_checks, |id| catalogue::check_named(id)),
            faults,
            source,
        };
        policy.mute = Mute::of(&policy.source.spec, &policy.treatments, &mut policy.faults);
        policy
    }

    pub fn end_mute_if_due(&mut self, now: Time) {
        if let Some(mute) = &mut self.mute {
            mute.end_if_due(now);
        }
    }

    pub fn name(&self) -> &str {
        self.source.metadata.name.as_deref().unwrap_or_default()
    }

    /// Absent only in a file, and then the policy applies to every pod that comes with it.
    pub fn namespace(&self) -> Option<&str> {
        self.source.metadata.namespace.as_deref()
    }

    pub fn key(&self) -> ObjectKey {
        ObjectKey::of(self.namespace().unwrap_or_default(), "DiagnosisPolicy", self.name())
    }

    pub fn applies(&self, home: &str, namespace: &str, labels: &Labels) -> bool {
        self.reaches(home, namespace) && self.selector.as_ref().is_some_and(|it| it.matches(&labels.to_map()))
    }

    /// Whether its `redact` patterns apply. With a bad selector, any pod within its reach may have been meant.
    pub(super) fn guards(&self, home: &str, namespace: &str, labels: &Labels) -> bool {
        !self.source.spec.redact.is_empty()
            && self.reaches(home, namespace)
            && self.selector.as_ref().is_none_or(|selector| selector.matches(&labels.to_map()))
    }

    pub(super) fn has_a_refused_redaction(&self) -> bool {
        self.redactions.len() < self.source.spec.redact.len()
    }

    fn reaches(&self, home: &str, namespace: &str) -> bool {
        let chosen = &self.source.spec.namespaces;
        let is_chosen = chosen.is_empty() || chosen.iter().any(|name| name == "*" || name == namespace);
        let may_reach = self.namespace().is_none_or(|own| own == namespace || own == home && !chosen.is_empty());
        is_chosen && may_reach
    }

    pub fn faults(&self, home: &str) -> Faults {
        let mut faults = self.faults.clone();
        if self.namespace().is_some_and(|own| own != home && self.source.spec.namespaces.iter().any(|name| name != own))
        {
            faults.0.push(format!(
                "spec.namespaces: only a policy in the operator's namespace, {home}, may name other namespaces"
            ));
        }
        faults
    }

    /// The status that it should have, if that is not the one it has. kstatus reads Stalled as failed.
    pub fn new_status(&self, home: &str, now: Time) -> Option<PolicyStatus> {
        let old = self.source.status.clone().unwrap_or_default();
        let mut new =
            PolicyStatus { observed_generation: self.source.metadata.generation.unwrap_or_default(), ..old.clone() };
        match self.faults(home).message() {
            Some(faults) => {
                let message = format!("{faults}. Its valid entries are in force.");
                StatusCondition::set(&mut new.conditions, "Ready", false, "InvalidPolicy", &message, now);
                StatusCondition::set(&mut new.conditions, "Stalled", true, "InvalidPolicy", &message, now);
            }
            None => {
                let muting = self.mute.as_ref().and_then(Mute::state).unwrap_or_default();
                let message = format!("The policy is in force. {muting}");
                StatusCondition::set(&mut new.conditions, "Ready", true, "Accepted", message.trim_end(), now);
                new.conditions.retain(|condition| condition.kind != "Stalled");
            }
        }
        (new != old).then_some(new)
    }
}

impl std::fmt::Display for Policy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "DiagnosisPolicy {}", self.name())
    }
}

fn each<T, U>(
    faults: &mut Faults,
    field: &str,
    entries: &[T],
    mut parse: impl FnMut(&T) -> Result<U, String>,
) -> Vec<U> {
    entries
        .iter()
        .enumerate()
        .filter_map(|(index, entry)| faults.check(format!("spec.{field}[{index}]"), parse(entry)))
        .collect()
}
