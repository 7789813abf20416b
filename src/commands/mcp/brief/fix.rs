//! The answer of `propose_fix`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    QUOTED,
    findings::{Detail, Problem},
    first_few,
};
use crate::{
    commands::{
        fix::{InSource, Proposal},
        output::sentence,
    },
    sections::{self},
};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProposedFix {
    notice: &'static str,
    /// Whether there is a fix, and what to do next.
    pub outcome: String,
    /// What the fix is for, with the change to the live object.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<Problem>,
    /// What else is wrong with it, and stays so after this fix. explain tells more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    not_fixed: Vec<String>,
    /// The edit to the source, as a unified diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    source_diff: Option<String>,
    /// Where the objects come from, as far as the cluster knows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sources: Vec<String>,
    /// What could not be seen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unknown: Vec<String>,
}

impl ProposedFix {
    pub fn of(Proposal { answer, fix, .. }: &Proposal, edit: Option<InSource>, has_a_folder: bool) -> Self {
        let of_a_mistake = || answer.mistakes.first().map(|it| Problem::of_mistake(&it.mistake, Detail::Full));
        let problem = answer.diagnoses.first().map(|it| Problem::of_diagnosis(it, Detail::Full)).or_else(of_a_mistake);
        let outcome = match (&edit, fix, &problem) {
            (Some(edit), ..) => format!("Nothing was changed. {}", outcome_in_a_source(edit)),
            (None, Some(_), _) if has_a_folder => "There is a fix, and nothing was changed. For the edit to its file, call this again with source.".into(),
            (None, Some(_), _) => "There is a fix, and nothing was changed. Make it in the file that the object comes from.".into(),
            (None, None, Some(_)) => "There is no fix: no single, safe change follows from the facts. See the remedy.".into(),
            (None, None, None) => "There is no fix, since nothing is proven to fail. For likely mistakes and pods that are not ready, call explain.".into(),
        };
        let others = answer.diagnoses.iter().skip(1).filter(|it| it.is_failing());
        let others = others.map(|it| format!("{} in {}", it.spec.cause, sections::subject(it)));
        let mistakes = answer.mistakes.iter().skip(usize::from(answer.diagnoses.is_empty()));
        Self {
            notice: QUOTED,
            outcome,
            not_fixed: first_few(others.chain(mistakes.map(|it| it.mistake.message.clone()))),
            problem: problem.map(|it| it.with_fix(fix.as_ref().map(|(fix, _)| fix))),
            // An edit that changes more than it should is not handed out ready to apply.
            source_diff: edit.filter(|it| it.is_settled && !it.diff.is_empty()).map(|it| it.diff),
            sources: first_few(answer.provenance.iter().map(ToString::to_string)),
            unknown: first_few(answer.unknown().into_iter()),
        }
    }
}

fn outcome_in_a_source(edit: &InSource) -> String {
    let next = match () {
        _ if edit.diff.is_empty() || !edit.is_settled => String::new(),
        _ if edit.is_masked => {
            " A secret in sourceDiff is masked, so git cannot apply it: edit its - and + lines by hand.".into()
        }
        _ => format!(" git apply takes sourceDiff in the folder {}", edit.root),
    };
    Vec::from_iter(edit.remarks.iter().map(|remark| sentence(remark))).join(" ") + &next
}
