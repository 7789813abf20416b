//! The overview that opens an answer on many workloads.

use std::{cmp::Reverse, collections::HashMap};

use super::order;
use crate::{
    api::PodFailureDiagnosis,
    model::{DiagnosisKey, Time},
    sections::{self},
};

/// How many victims are listed under one root.
const VICTIMS: usize = 10;

/// Text that has been sanitized. The first row is the heading.
#[derive(Default)]
pub struct Table(pub Vec<Vec<String>>);

pub enum Row<'a> {
    Diagnosis { diagnosis: &'a PodFailureDiagnosis, is_a_victim: bool },
    MoreVictims(usize),
}

/// A diagnosis that follows from no other one at hand, with those that follow from it.
pub struct Root<'a> {
    pub diagnosis: &'a PodFailureDiagnosis,
    pub victims: Vec<&'a PodFailureDiagnosis>,
}

/// Those with the most victims first, and then the others in the order given.
pub fn roots<'a>(diagnoses: impl IntoIterator<Item = &'a PodFailureDiagnosis> + Clone) -> Vec<Root<'a>> {
    let active = order::by_key(diagnoses.clone().into_iter().filter(|diagnosis| diagnosis.is_active()));
    let (mut tops, mut victims) = (Vec::new(), HashMap::<DiagnosisKey, Vec<_>>::new());
    for diagnosis in diagnoses {
        let root = order::chain(diagnosis, &active)[0];
        // In a ring, the first has a cause too, and nobody is the root.
        let is_in_a_ring = root.status.caused_by.as_ref().is_some_and(|link| active.contains_key(&link.key()));
        let outlasts_its_root = diagnosis.is_failing() && !root.is_failing();
        if std::ptr::eq(root, diagnosis) || is_in_a_ring || outlasts_its_root || !diagnosis.is_active() {
            tops.push(diagnosis);
        } else {
            victims.entry(root.key()).or_default().push(diagnosis);
        }
    }
    let with_victims =
        |top: &'a PodFailureDiagnosis| Root { diagnosis: top, victims: victims.remove(&top.key()).unwrap_or_default() };
    let mut roots: Vec<_> = tops.into_iter().map(with_victims).collect();
    roots.sort_by_key(|root| Reverse((root.diagnosis.is_failing(), root.victims.len())));
    roots
}

/// How many of these come before the mistakes that belong to no diagnosis. A root is as urgent as its worst victim.
pub fn before_the_mistakes(roots: &[Root]) -> usize {
    let is_urgent = |root: &Root| root.victims.iter().chain([&root.diagnosis]).any(|it| order::is_urgent(it));
    roots.iter().rposition(is_urgent).map_or(0, |last| last + 1)
}

pub fn rows(diagnoses: &[PodFailureDiagnosis], lists_all: bool) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for Root { diagnosis, victims } in roots(diagnoses.iter().filter(|it| lists_all || it.is_active())) {
        let listed = if lists_all { victims.len() } else { victims.len().min(VICTIMS) };
        rows.push(Row::Diagnosis { diagnosis, is_a_victim: false });
        rows.extend(victims[..listed].iter().map(|diagnosis| Row::Diagnosis { diagnosis, is_a_victim: true }));
        rows.extend((listed < victims.len()).then_some(Row::MoreVictims(victims.len() - listed)));
    }
    rows
}

impl<'a> Row<'a> {
    pub fn diagnosis(&self) -> Option<&'a PodFailureDiagnosis> {
        match self {
            Self::Diagnosis { diagnosis, .. } => Some(diagnosis),
            Self::MoreVictims(_) => None,
        }
    }

    fn cells(&self, now: Time) -> Vec<String> {
        let (diagnosis, indent) = match *self {
            Self::Diagnosis { diagnosis, is_a_victim } => (diagnosis, if is_a_victim { "└ " } else { "" }),
            Self::MoreVictims(count) => return vec![format!("└ and {count} more")],
        };
        let status = &diagnosis.status;
        vec![
            format!("{indent}{}", diagnosis.workload()),
            diagnosis.namespace().into(),
            diagnosis.spec.cause.clone(),
            sections::state(diagnosis),
            status.occurrences.to_string(),
            status.last_seen.map(|time| sections::relative(time.as_second(), now)).unwrap_or_default(),
            status.team.clone().unwrap_or_default(),
        ]
    }
}

impl Table {
    pub fn of(rows: &[Row], now: Time) -> Self {
        let has_teams = rows.iter().filter_map(Row::diagnosis).any(|diagnosis| diagnosis.status.team.is_some());
        let heading = ["Workload", "Namespace", "Cause", "Severity", "Failures", "Last"];
        Self::new(heading.into_iter().chain(has_teams.then_some("Team")), rows.iter().map(|row| row.cells(now)))
    }

    /// Each row is cut or filled to the heading's length. Without rows there is no heading either.
    pub fn new<'a>(heading: impl IntoIterator<Item = &'a str>, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let heading: Vec<String> = heading.into_iter().map(Into::into).collect();
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.iter_mut().for_each(|row| row.resize(heading.len(), String::new()));
        if !rows.is_empty() {
            rows.insert(0, heading);
        }
        Self(rows)
    }
}
