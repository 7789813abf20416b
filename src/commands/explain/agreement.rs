//! Each recorded case gets the same answers from `explain` and, as a watch stream, from the operator.

use std::path::Path;

use futures::FutureExt;

use super::explain;
use crate::{
    api::PodFailureDiagnosis,
    commands::{
        snapshot::{Notes, Snapshot, read_files},
        target::Selection,
    },
    diagnose::notice::Patience,
    testing::{Operator, cases, read_json},
};

const NO_WAITING: &str = "files are read without waiting";

fn snapshot(case: &Path) -> Snapshot {
    read_files(&[case.join("objects.json")], Some(case), "poddiag").unwrap()
}

fn by_explain(case: &Path) -> Vec<PodFailureDiagnosis> {
    explain(&mut snapshot(case), &Selection::default()).now_or_never().expect(NO_WAITING).unwrap().diagnoses
}

/// Healing times are left out: that the operator lets them pass is the one difference that is meant.
fn by_the_operator(case: &Path) -> Vec<PodFailureDiagnosis> {
    let Snapshot { supplier, now, pipeline, .. } = snapshot(case);
    let mut operator = Operator::start(now, Patience::None, move |requests, cluster| {
        supplier.answer(requests, cluster, &mut Notes::default()).now_or_never().expect(NO_WAITING)
    });
    operator.pipeline.objects = pipeline.objects;
    // Each kind has a watch of its own, and pods come last here as their owners and Events precede them in time.
    let list = read_json(&case.join("objects.json"));
    let (pods, others): (Vec<_>, Vec<_>) = list["items"].as_array().unwrap().iter().partition(|it| it["kind"] == "Pod");
    others.into_iter().chain(pods).for_each(|object| operator.see(object));
    operator.pipeline.tick(now);
    operator.serve();
    while operator.pipeline.unfinished() + operator.pipeline.recorder.pending() > 0 {
        operator.wait(1);
    }
    operator.diagnoses()
}

fn answers(diagnoses: Vec<PodFailureDiagnosis>) -> Vec<String> {
    let answer = |diagnosis: &PodFailureDiagnosis| {
        let (name, status) = (diagnosis.name(), &diagnosis.status);
        format!("{name} x{}, {}: {} {}", status.occurrences, status.confidence, status.summary, status.remedy)
    };
    let mut answers: Vec<_> = diagnoses.iter().map(answer).collect();
    answers.sort();
    answers
}

#[test]
fn explain_and_the_operator_agree_on_every_recorded_case() {
    let mut disagreements = Vec::new();
    let sets = ["answers", "lab", "near-misses", "platforms", "programs", "recorded", "reports"];
    for case in sets.into_iter().flat_map(cases) {
        let explained = answers(by_explain(&case));
        let operated = answers(by_the_operator(&case));
        if explained != operated {
            disagreements.push(format!("{}\n  explain:  {explained:?}\n  operator: {operated:?}", case.display()));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
