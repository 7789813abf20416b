//! The one fix that `poddiag fix` offers, out of all that the answer holds.

use std::{collections::HashSet, time::Duration};

use kube::Client;
use serde_json::{Value, json};

use crate::{
    api::{self, Certainty, MistakeRecord, PodFailureDiagnosis},
    commands::{
        explain,
        output::{Answer, Layout, Terminal, join, with_flags},
        snapshot::{self, Snapshot, WithStored},
        target::{Selection, Target},
    },
    diagnose::edit::Patch,
    error::Error,
    model::Uid,
    pipeline::Pipeline,
    prometheus::Prometheus,
    record,
    sections::Sections,
    text,
};

const LOG_RETRIES: usize = 3;
const LOG_RETRY_AFTER: Duration = Duration::from_secs(2);

pub struct Proposal {
    /// It holds only the target's active diagnoses. What the fix is for comes first.
    pub answer: Answer,
    pub fix: Option<(api::Fix, Patch)>,
    /// Those whose failures the first diagnosis counts.
    pub pods: HashSet<Uid>,
}

impl Proposal {
    pub fn check_target(target: &Target) -> Result<(), Error> {
        if matches!(&*target.kind, "Node" | "Namespace") || target.is_a_release() {
            return Err(Error::Usage(format!("cannot fix {target}: name a workload, such as deployment/web")));
        }
        Ok(())
    }

    pub async fn work_out(
        client: &Client,
        target: &Target,
        namespace: &str,
        home: &str,
        prometheus: Option<Prometheus>,
    ) -> Result<(Self, Snapshot), Error> {
        let selection = Selection { namespace: Some(namespace.into()), target: Some(target.clone()), selector: None };
        let mut retries = 0..LOG_RETRIES;
        loop {
            // Anyone who may edit a diagnosis could have written what is stored.
            let mut snapshot = snapshot::read_cluster(client, Some(namespace), home, WithStored::LeftOut).await?;
            snapshot.look_back_with(prometheus.clone());
            let mut scope = explain::Scope::of(&selection, &mut snapshot).await?;
            scope.leave_out_superseded_pods(snapshot.cluster());
            let answer = explain::explain_scope(&mut snapshot, scope).await?;
            let proposal = Self::of(answer, &snapshot.pipeline, target);
            // While a container restarts, the log of its last run cannot be read for a moment.
            let first = proposal.answer.diagnoses.first().map(|diagnosis| &diagnosis.status);
            if !first.is_some_and(|it| it.provisional_runs > 0 && it.log_tail.is_empty()) || retries.next().is_none() {
                return Ok((proposal, snapshot));
            }
            tokio::time::sleep(LOG_RETRY_AFTER).await;
        }
    }

    /// The fix of the most important diagnosis that has one. Where nothing fails, that of a mistake that is proven
    /// or shows in a log.
    fn of(mut answer: Answer, pipeline: &Pipeline, target: &Target) -> Self {
        let fix_of = |diagnosis: &PodFailureDiagnosis| {
            diagnosis.status.fix.as_deref().cloned().zip(pipeline.review_of(diagnosis.key())?.patch.clone())
        };
        answer.diagnoses.retain(|diagnosis| diagnosis.is_active() && target.is_named_by(diagnosis));
        answer.diagnoses.sort_by_cached_key(|diagnosis| (diagnosis.is_recovering(), fix_of(diagnosis).is_none()));
        answer.mistakes.retain(|it| it.mistake.certainty == Certainty::Proven || it.has_a_symptom);
        answer.mistakes.sort_by_key(|it| it.patch.is_none());
        // A failure that has passed must not hide what is wrong now.
        if let Some((first, mistake)) = answer.diagnoses.first().zip(answer.mistakes.first())
            && first.is_recovering()
            && (mistake.patch.is_some() || fix_of(first).is_none())
        {
            answer.diagnoses.clear();
        }
        let fix = match answer.diagnoses.first() {
            Some(diagnosis) => fix_of(diagnosis),
            None => answer.mistakes.first().and_then(|it| it.mistake.fix.clone().zip(it.patch.clone())),
        };
        let whole = answer.diagnoses.first().and_then(|first| Some(pipeline.recorder.diagnosis(first.key())?.unpack()));
        Self { pods: whole.iter().flat_map(record::counted_pods).collect(), answer, fix }
    }

    /// Only what is wrong and what to change. It is empty if nothing is wrong.
    pub fn in_words(&self, terminal: &Terminal, with_command: bool) -> String {
        let words = match self.answer.diagnoses.first() {
            Some(it) => terminal.block(&it.spec.cause, &it.workload().to_string(), &Sections::of_fix(it, with_command)),
            None => self.answer.mistakes.first().map(|mistake| mistake.render(terminal)).unwrap_or_default(),
        };
        join([words, self.answer.provenance_in(terminal)])
    }

    /// Those that the fix is for come first.
    pub fn mistakes(&self) -> impl Iterator<Item = &MistakeRecord> {
        let of_diagnoses = self.answer.diagnoses.iter().flat_map(|it| &it.status.mistakes);
        of_diagnoses.chain(self.answer.mistakes.iter().map(|it| &it.mistake))
    }

    /// It leaves out the patch, which may hold the values of variables.
    pub fn as_list(&self, cluster_flags: &str) -> Value {
        let mut list = self.answer.as_list();
        list["fix"] = json!(self.fix.as_ref().map(|(fix, _)| fix));
        let command = self.answer.diagnoses.first().and_then(PodFailureDiagnosis::fix_command);
        list["command"] = json!(command.map(|command| with_flags(&command, cluster_flags)));
        list
    }
}

pub fn for_git(fix: &api::Fix, patch: &Patch) -> Result<String, Error> {
    let yaml = |value: &Value| text::yaml(value).map_err(Error::Output);
    if patch.new_objects.is_empty() {
        return Ok(format!("# A JSON patch for {}\n{}", fix.object.reference(), yaml(&json!(patch.operations))?));
    }
    patch.new_objects.iter().map(|object| Ok(format!("---\n{}", yaml(object)?))).collect()
}
