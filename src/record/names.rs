//! The names of diagnoses. Each follows from what it is about, so that every replica and version finds the same one.

use super::{Finding, Recorder};
use crate::{
    cause::Cause,
    diagnose::classify::Verdict,
    model::{DiagnosisKey, Digest, Reference, Time},
};

const NAME_BYTES: usize = 63;
const CAUSE_BYTES: usize = 30;
/// How many hex digits of the hash a name has.
pub(super) const USUAL_DIGITS: usize = 5;
/// The same, where another diagnosis has the usual name.
const ALL_DIGITS: usize = 16;

impl Recorder {
    /// The name of the diagnosis that this finding belongs to. One that exists keeps the name it has.
    pub(super) fn name_of(&self, finding: &Finding) -> String {
        let mut of_its_container = self.entries.of_container(finding.container_key());
        if let Some(entry) = of_its_container.find(|entry| entry.cause == finding.verdict.cause) {
            return entry.name.clone();
        }
        let Verdict { container, cause, .. } = &finding.verdict;
        let with_digits = |digits| name(&finding.workload.name, container.as_deref(), cause, digits);
        let usual = with_digits(USUAL_DIGITS);
        let is_taken = self.entries.get(DiagnosisKey::of(&finding.workload.namespace, &usual)).is_some();
        if is_taken { with_digits(ALL_DIGITS) } else { usual }
    }

    pub fn key_of(&self, finding: &Finding) -> DiagnosisKey {
        DiagnosisKey::of(&finding.workload.namespace, &self.name_of(finding))
    }

    /// Another replica may have given this name to another container first. Our findings then get one of their own.
    pub(super) fn yield_name_if_taken(&mut self, key: DiagnosisKey, now: Time) {
        let Some(entry) = self.entries.get_mut(key) else { return };
        let Some(stored) = entry.stored.as_deref() else { return };
        let (container, cause) = (stored.container_key(), stored.cause.clone());
        if container == entry.container && cause == entry.cause {
            return;
        }
        let findings = std::mem::take(&mut entry.pending);
        self.pending.give_back(&entry.namespace, findings.len());
        self.entries.hand_over(key, container, cause);
        findings.into_iter().for_each(|finding| self.accept(finding, now));
    }
}

pub(super) fn name(workload: &Reference, container: Option<&str>, cause: &Cause, digits: usize) -> String {
    let (container, cause) = (container.unwrap_or_default(), cause.to_string());
    let hash = Digest::of(&[&workload.kind, &workload.name, container, &cause]).to_string();
    let ending = format!("{}-{}", slug(&cause, CAUSE_BYTES), &hash[..digits]);
    format!("{}-{ending}", slug(&format!("{}-{container}", workload.name), NAME_BYTES - 1 - ending.len()))
}

/// Text that is valid in an object name and as a label value.
pub fn slug(text: &str, max: usize) -> String {
    let plain = text.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' });
    plain.take(max).collect::<String>().trim_matches('-').to_owned()
}
