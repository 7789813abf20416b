//! Judges a fix by the thing that was broken, where no pod has failed.

use std::time::Duration;

use kube::Client;
use tokio::time::{Instant, sleep};

use crate::{
    api::{MistakeRecord, PodFailureDiagnosis},
    cluster::Kind,
    commands::{
        explain,
        snapshot::{self, WithStored},
        target::Selection,
    },
    error::Error,
    model::{STEADY, Seconds},
    text,
};

const POLL: Duration = Duration::from_secs(3);
/// For the controllers to follow a change to an object.
const SETTLES_IN: Seconds = 6;

pub struct Proof {
    pub client: Client,
    pub home: String,
    pub selection: Selection,
    pub mistake: MistakeRecord,
    /// Whether it shows in the log of a ready container.
    pub has_a_symptom: bool,
}

/// Why a fix has not proved itself.
pub struct FixDoubt {
    pub why: String,
    /// Whether the mistake is still there or a pod fails. If not, the fix may be right, and something else be wrong too.
    pub speaks_against_it: bool,
}

impl Proof {
    /// What follows "once".
    pub fn in_words(&self) -> String {
        match Kind::of(&self.mistake.object.reference()) {
            _ if self.has_a_symptom => format!("its error has stopped for {}", text::duration(STEADY)),
            Some(Kind::Service) => "the mistake is gone and the Service has a ready endpoint".into(),
            _ => "the mistake is gone".into(),
        }
    }

    /// Gives what is still wrong, if this long passes without success.
    pub async fn wait(&self, timeout: Seconds) -> Result<(), FixDoubt> {
        let has_lasted = |since: Instant, seconds: Seconds| since.elapsed().as_secs() >= seconds.unsigned_abs();
        let (began, mut well_since) = (Instant::now(), Instant::now());
        loop {
            match self
                .what_is_wrong()
                .await
                .unwrap_or_else(|error| Some(FixDoubt { why: error.to_string(), speaks_against_it: false }))
            {
                None if has_lasted(well_since, if self.has_a_symptom { STEADY } else { SETTLES_IN }) => return Ok(()),
                None => {}
                Some(why) if has_lasted(began, timeout) => return Err(why),
                Some(_) => well_since = Instant::now(),
            }
            sleep(POLL).await;
        }
    }

    async fn what_is_wrong(&self) -> Result<Option<FixDoubt>, Error> {
        let (object, namespace) = (&self.mistake.object, self.selection.namespace.as_deref());
        let mut snapshot = snapshot::read_cluster(&self.client, namespace, &self.home, WithStored::LeftOut).await?;
        let answer = explain::explain(&mut snapshot, &self.selection).await?;
        let is_its_own =
            |it: &&PodFailureDiagnosis| self.selection.target.as_ref().is_some_and(|target| target.is_named_by(it));
        let failure = answer.diagnoses.iter().filter(is_its_own).find(|it| it.is_failing());
        let same =
            answer.mistakes.iter().find(|it| (&it.mistake.object, &it.mistake.field) == (object, &self.mistake.field));
        let other = answer.mistakes.iter().find(|it| self.has_a_symptom && it.has_a_symptom);
        let services = &snapshot.cluster().services;
        let service = services.get(&object.namespace, &object.name).filter(|_| object.kind == "Service");
        let doubt =
            |why: &str, speaks_against_it| Some(FixDoubt { why: why.trim_end_matches('.').into(), speaks_against_it });
        Ok(match (failure, same, other) {
            (Some(failure), ..) => doubt(&failure.status.summary, true),
            (_, Some(same), _) => doubt(&same.mistake.message, true),
            (.., Some(other)) => doubt(&other.mistake.message, false),
            _ if self.has_a_symptom && snapshot.misses_ready_logs => doubt("its log cannot be read", false),
            _ if service.is_some_and(|it| services.endpoints(it).is_none_or(|(ready, _)| ready == 0)) => {
                doubt(&format!("Service {} has no ready endpoint", object.name), true)
            }
            _ => None,
        })
    }
}
