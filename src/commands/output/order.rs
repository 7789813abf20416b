//! Puts the most important diagnosis first, and each cause that still fails before its victims.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use crate::{
    api::{PodFailureDiagnosis, Severity},
    cause::Cause,
    model::DiagnosisKey,
};

/// The diagnosis and those behind it that are at hand, the root first. A ring ends where it would repeat.
pub fn chain<'a>(
    victim: &'a PodFailureDiagnosis,
    all: &HashMap<DiagnosisKey, &'a PodFailureDiagnosis>,
) -> Vec<&'a PodFailureDiagnosis> {
    let mut chain = vec![victim];
    while let Some(&cause) = chain[0].status.caused_by.as_ref().and_then(|link| all.get(&link.key())) {
        if chain.iter().any(|seen| std::ptr::eq(*seen, cause)) {
            break;
        }
        chain.insert(0, cause);
    }
    chain
}

pub fn by_key<'a>(
    all: impl IntoIterator<Item = &'a PodFailureDiagnosis>,
) -> HashMap<DiagnosisKey, &'a PodFailureDiagnosis> {
    all.into_iter().map(|diagnosis| (diagnosis.key(), diagnosis)).collect()
}

/// The chosen diagnoses and their causes, in order. A cause in a namespace that was not asked about stays a reference.
pub fn arrange<'a>(
    all: impl IntoIterator<Item = &'a PodFailureDiagnosis> + Clone,
    is_chosen: impl Fn(&PodFailureDiagnosis) -> bool,
) -> Vec<&'a PodFailureDiagnosis> {
    let mut chosen: Vec<_> = all.clone().into_iter().filter(|diagnosis| is_chosen(diagnosis)).collect();
    chosen.sort_by_cached_key(|found| {
        let (status, is_vague) = (&found.status, found.cause() == Cause::Unknown);
        let standing = (status.state, found.is_recovering());
        // A container that only stays unready often does so because another one crashes.
        let only_waits = found.cause() == Cause::RunningNotReady;
        (
            standing,
            Reverse(status.severity),
            is_vague,
            only_waits,
            Reverse((status.last_seen, status.confidence)),
            found.key(),
        )
    });
    let namespaces: HashSet<_> = chosen.iter().map(|diagnosis| diagnosis.namespace()).collect();
    let (mut index, mut seen) = (by_key(all), HashSet::new());
    index.retain(|_, diagnosis| namespaces.contains(diagnosis.namespace()));
    let with_causes = chosen.into_iter().flat_map(|victim| chain(victim, &index));
    let mut arranged: Vec<_> = with_causes.filter(|diagnosis| seen.insert(diagnosis.key())).collect();
    // A cause that is well again follows even its own victims.
    arranged.sort_by_key(|diagnosis| !diagnosis.is_failing());
    arranged
}

/// How many of these come before the mistakes that belong to no diagnosis: all up to the last that is Critical.
pub fn before_the_mistakes<'a>(in_order: impl IntoIterator<Item = &'a PodFailureDiagnosis>) -> usize {
    in_order.into_iter().zip(1..).filter(|(it, _)| is_urgent(it)).last().map_or(0, |(_, count)| count)
}

pub(super) fn is_urgent(diagnosis: &PodFailureDiagnosis) -> bool {
    diagnosis.is_failing() && diagnosis.status.severity == Severity::Critical
}
