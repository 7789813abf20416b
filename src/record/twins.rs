//! One crash loop is one diagnosis. A provisional one gives way when the same loop yields better evidence.
//!
//! That takes two writes. The better diagnosis counts the provisional runs, and notes that in its ledger. The
//! provisional one finds the note and gives its runs up. So a restart between the two neither loses nor doubles any.

use super::{
    Stored,
    desired::Context,
    history::previous_from_stored,
    ledger::{FailureId, Ledger},
    resolution::{self, Resolution},
};
use crate::{
    api::{self, PodFailureDiagnosis},
    cause::Tier,
    model::{Seconds, Uid},
};

/// The kubelet's longest back-off, and a minute more.
const BETWEEN_RUNS: Seconds = 360;
const TAKEN_OVER: FailureId = FailureId::Episode(0);

/// Counts the runs of the provisional diagnoses that this one explains, and says whether there were any.
pub fn take_over_runs(better: &mut PodFailureDiagnosis, ledger: &mut Ledger, context: &Context) -> bool {
    let siblings = || context.others.of_container(better.container_key());
    // The count of one that is about to be written is not final yet.
    let settled = siblings().filter(|entry| entry.pending.is_empty()).filter_map(|entry| entry.stored.as_deref());
    let twins: Vec<_> = settled
        .filter(|twin| twin.is_active && twin.is_provisional)
        .map(Stored::unpack)
        .filter(|twin| explains(better, twin))
        .filter(|twin| !has_taken_over(ledger, twin) && !siblings().any(|other| has_taken_over(&other.ledger, twin)))
        .collect();
    for twin in &twins {
        ledger.insert(episode_id(twin), TAKEN_OVER, context.now);
        better.status.occurrences = better.status.occurrences.saturating_add(twin.status.provisional_runs);
        if twin.status.episode == 1 {
            better.status.first_seen = better.status.first_seen.min(twin.status.first_seen);
        }
    }
    !twins.is_empty()
}

/// Resolves a diagnosis whose runs a better one has counted, and takes them off its own count.
pub fn give_way(twin: &mut PodFailureDiagnosis, context: &Context) {
    if !twin.is_provisional() {
        return;
    }
    let mut siblings = context.others.of_container(twin.container_key());
    let Some(better) = siblings.find(|other| has_taken_over(&other.ledger, twin)) else { return };
    twin.status.occurrences = twin.status.occurrences.saturating_sub(twin.status.provisional_runs).max(0);
    twin.status.provisional_runs = 0;
    let superseded = Resolution::Superseded { by: better.name.clone(), cause: better.cause.clone() };
    resolution::set_resolved(twin, &superseded, context.now);
}

fn explains(better: &PodFailureDiagnosis, twin: &PodFailureDiagnosis) -> bool {
    let has_what_it_lacks = match better.cause().properties().tier {
        Tier::Killed => true,
        Tier::LastWords => twin.status.log_tail.is_empty(),
        _ => false,
    };
    let latest = |diagnosis: &PodFailureDiagnosis| previous_from_stored(diagnosis, diagnosis.status.latest.as_ref()?);
    let Some((run, its_run)) = latest(better).zip(latest(twin)) else { return false };
    let gap = (api::unstamp(better.status.last_seen) - api::unstamp(twin.status.last_seen)).abs();
    has_what_it_lacks
        && !better.is_provisional()
        && run.is_like(its_run.exit_code, its_run.lived)
        && gap <= BETWEEN_RUNS + run.lived.unwrap_or(0)
}

fn has_taken_over(ledger: &Ledger, twin: &PodFailureDiagnosis) -> bool {
    ledger.knows(episode_id(twin))
}

fn episode_id(diagnosis: &PodFailureDiagnosis) -> Uid {
    let uid = diagnosis.metadata.uid.as_deref().unwrap_or(diagnosis.name());
    Uid::of(&format!("{uid}/{}", diagnosis.status.episode))
}
