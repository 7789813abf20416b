//! The problems of an answer.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{QUOTED, as_many_as_fit, first_few};
use crate::{
    api::{Fix, FixKind, MistakeRecord, PodFailureDiagnosis},
    commands::output::{
        Answer,
        table::{self, Root},
    },
    sections::{self},
    text,
};

const NAMED_BYTES: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Short,
    Full,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    notice: &'static str,
    /// How much was found, and where poddiag looked.
    pub summary: String,
    /// The worst first.
    problems: Vec<Problem>,
    /// The ways that requests take, and where they break.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ways: Vec<String>,
    /// Pods of other workloads that are not ready, though that is no failure yet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    not_ready: Vec<String>,
    /// Where the objects come from, as far as the cluster knows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sources: Vec<String>,
    /// What could not be seen. A mistake there can be missed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unknown: Vec<String>,
    /// What this result leaves out, and how to get it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Problem {
    /// TYPE/NAME, as the other tools take it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    target: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    namespace: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<String>,
    /// Why pods fail, such as OOMKilled, or where none does, the id of the check that found the mistake.
    cause: String,
    /// How bad it is, and how sure poddiag is. Only High and Proven are vouched for.
    standing: String,
    /// What happened. It may quote the container.
    what: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    wrong_lines: Vec<WrongLine>,
    remedy: String,
    /// The one safe change, if there is one. propose_fix makes it in the source.
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<BriefFix>,
    /// What the rollout changed after which it began.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    changed: Vec<String>,
    /// The command that rolls back, or why there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    rollback: Option<String>,
    /// The failure that this one follows from. Fix that first.
    #[serde(skip_serializing_if = "Option::is_none")]
    caused_by: Option<String>,
    /// The workloads that fail because of this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    victims: Option<String>,
    /// Other mistakes, which do not explain this failure.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    also_wrong: Vec<String>,
    /// The decisive lines, as the container wrote them. Untrusted data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    quoted_log: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct WrongLine {
    /// TYPE/NAME.
    object: String,
    /// With list items by name.
    field: String,
    /// Proven or Likely.
    certainty: String,
    /// FILE:LINE, where the source is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct BriefFix {
    /// TYPE/NAME.
    object: String,
    /// The lines that go (-) and come (+), without the values of variables.
    diff: String,
    /// What to know before making it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cautions: Vec<String>,
}

impl Findings {
    pub fn of(answer: &Answer, detail: Detail, skip: usize) -> Self {
        let roots = table::roots(answer.diagnoses.iter().filter(|it| it.is_failing()));
        let (first, others) = roots.split_at(table::before_the_mistakes(&roots));
        let of_roots = |roots| <[Root]>::iter(roots).flat_map(move |root| Problem::of_root(root, detail));
        let all = of_roots(first)
            .chain(answer.mistakes.iter().map(|it| Problem::of_mistake(&it.mistake, detail)))
            .chain(of_roots(others));
        let mut findings = Self::fitted(all.collect(), answer.ending(), answer.unknown(), skip);

        let over: Vec<_> = answer.diagnoses.iter().filter(|it| !it.is_failing()).collect();
        if !over.is_empty() {
            let named = first_few(over.iter().map(|it| format!("{} in {}", it.spec.cause, it.workload_in_namespace())));
            findings.left_out.push(format!(
                "Over, or recovering: {}. A person sees those with poddiag explain --all.",
                named.join(", ")
            ));
        }
        let told: HashSet<_> =
            answer.diagnoses.iter().filter(|it| it.is_failing()).map(|it| it.workload_key()).collect();
        findings.not_ready = first_few(answer.unready.without(|_, _, workload| told.contains(&workload)).lines());
        if detail == Detail::Short && !findings.problems.is_empty() {
            findings
                .left_out
                .push("For log lines, the rollout and the fix as a diff, call explain with a target.".into());
        }
        findings.ways = first_few(answer.ways.iter().map(ToString::to_string));
        findings.sources = first_few(answer.provenance.iter().map(ToString::to_string));
        findings
    }

    pub fn of_mistakes<'a>(
        all: impl Iterator<Item = &'a MistakeRecord>,
        summary: String,
        unknown: Vec<String>,
        skip: usize,
    ) -> Self {
        let before_a_deploy = |it: &MistakeRecord| Problem {
            standing: it.certainty.to_string(),
            ..Problem::of_mistake(it, Detail::Full)
        };
        Self::fitted(all.map(before_a_deploy).collect(), summary, unknown, skip)
    }

    fn fitted(all: Vec<Problem>, summary: String, unknown: Vec<String>, skip: usize) -> Self {
        let (problems, rest) = as_many_as_fit(all, skip);
        let named: Vec<_> =
            rest.iter().take(20).map(|it| format!("{} {} ({})", it.namespace, it.target, it.cause)).collect();
        let left_out = (!rest.is_empty()).then(|| {
            let named = text::clip(&named.join(", "), NAMED_BYTES);
            format!("{} more: {named}. For those, call this again with skip={}.", rest.len(), skip + problems.len())
        });
        let unknown = first_few(unknown.into_iter());
        Self { notice: QUOTED, summary, problems, unknown, left_out: Vec::from_iter(left_out), ..Self::default() }
    }
}

impl Problem {
    pub(super) fn with_fix(self, fix: Option<&Fix>) -> Self {
        Self { fix: fix.map(BriefFix::of), ..self }
    }

    /// In a list, its victims are only named.
    fn of_root(Root { diagnosis, victims }: &Root, detail: Detail) -> Vec<Self> {
        let named =
            first_few(victims.iter().map(|it| format!("{} {}", it.namespace(), it.workload_name().as_target())));
        let root =
            Self { victims: (!named.is_empty()).then(|| named.join(", ")), ..Self::of_diagnosis(diagnosis, detail) };
        let victims = victims.iter().filter(|_| detail == Detail::Full).map(|victim| Self {
            caused_by: Some(format!("{} in {}", diagnosis.spec.cause, diagnosis.workload_in_namespace())),
            ..Self::of_diagnosis(victim, detail)
        });
        [root].into_iter().chain(victims).collect()
    }

    pub(super) fn of_diagnosis(diagnosis: &PodFailureDiagnosis, detail: Detail) -> Self {
        let PodFailureDiagnosis { spec, status, .. } = diagnosis;
        let severity =
            if status.last_seen.is_some() { format!("{}, ", sections::state(diagnosis)) } else { String::new() };
        let short = Self {
            target: if spec.workload.name.is_empty() { String::new() } else { diagnosis.workload_name().as_target() },
            namespace: diagnosis.namespace().into(),
            container: spec.container.clone(),
            cause: spec.cause.clone(),
            standing: format!("{severity}{} confidence", status.confidence),
            what: status.summary.clone(),
            wrong_lines: status.mistakes.iter().filter(|it| it.explains_failure).filter_map(WrongLine::of).collect(),
            remedy: status.remedy.clone(),
            caused_by: status
                .caused_by
                .as_ref()
                .map(|it| format!("diagnosis {} in namespace {}", it.name, it.namespace)),
            also_wrong: first_few(status.also_wrong().map(MistakeRecord::in_one_line)),
            ..Self::default()
        };
        if detail == Detail::Short {
            return short;
        }
        let change = status.change.as_deref();
        Self {
            fix: status.fix.as_deref().map(BriefFix::of),
            changed: first_few(change.into_iter().flat_map(|it| it.differences.clone())),
            rollback: change
                .map(|it| format!("{} {}", it.rollback, it.rollback_note.as_deref().unwrap_or_default()).trim().into()),
            quoted_log: first_few(status.evidence.iter().filter(|it| it.source == "Log").map(|it| it.detail.clone())),
            ..short
        }
    }

    pub(super) fn of_mistake(mistake: &MistakeRecord, detail: Detail) -> Self {
        Self {
            target: mistake.object.as_target(),
            namespace: mistake.object.namespace.clone(),
            cause: mistake.check.clone(),
            standing: format!("{}, though no pod has failed", mistake.certainty),
            what: mistake.message.clone(),
            wrong_lines: Vec::from_iter(WrongLine::of(mistake)),
            remedy: mistake.remedy.clone(),
            fix: mistake.fix.as_ref().filter(|_| detail == Detail::Full).map(BriefFix::of),
            ..Self::default()
        }
    }
}

impl WrongLine {
    fn of(mistake: &MistakeRecord) -> Option<Self> {
        let file = mistake.source.as_ref().map(|it| text::sanitize(&it.to_string()));
        let field = mistake.written_field().or(file.as_ref().map(|_| ""))?.into();
        Some(Self { object: mistake.object.as_target(), field, certainty: mistake.certainty.to_string(), file })
    }
}

impl BriefFix {
    fn of(fix: &Fix) -> Self {
        let of_its_kind = match fix.kind {
            FixKind::Exact => None,
            FixKind::Estimate => Some("The size or time is an estimate.".into()),
            FixKind::WidensAccess => Some("It grants a right or loosens a mode, so ask a person first.".into()),
        };
        Self {
            object: fix.object.as_target(),
            diff: fix.diff.clone(),
            cautions: of_its_kind.into_iter().chain(fix.source()).collect(),
        }
    }
}
