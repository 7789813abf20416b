//! What a container really used, by the kubelet's series in Prometheus. The API shows none of it.
//!
//! An `Inquiry` words the queries for one failure, and reads their answers into a `Usage`. `curve` tells the shapes of
//! a memory curve, and `memory` what they mean. `pressure` finds the containers in which a process may have been killed.

mod curve;
mod inquiry;
mod memory;
pub mod pressure;
mod promql;
mod replicas;
#[cfg(test)]
mod tests;
mod volume;

use std::collections::HashMap;

pub use inquiry::Inquiry;
pub use memory::{Doubt, MemoryUse, Pattern, SeriesSource};
pub use promql::{Matchers, PromQuery, Span, window};
pub use volume::FullVolume;

use crate::model::{Seconds, Series};

const WORKING_SET: &str = "container_memory_working_set_bytes";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    pub memory: Option<MemoryUse>,
    /// In how many percent of the periods in which it ran, it was stopped at its CPU limit.
    pub throttled: Option<u8>,
    pub full_volume: Option<FullVolume>,
}

/// What one query is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// Whether the server has cAdvisor's series at all.
    Presence,
    MemoryOfTheRun,
    MemoryOfOtherRuns,
    Throttling,
    VolumeFill,
    VolumeSize,
    VolumeInodes,
    OomKills,
    PeaksAtTheLimit,
}

pub type Answers = HashMap<Measure, Vec<Series>>;

fn presence(matchers: &Matchers, at: crate::model::Time) -> (Measure, PromQuery) {
    const LOOKED_BACK: Seconds = 300;
    (
        Measure::Presence,
        PromQuery::at(at, format!("count(count_over_time({}))", matchers.over(WORKING_SET, LOOKED_BACK))),
    )
}

/// Without this, an empty answer would pass for a run that was too short, or for a cluster without trouble.
pub fn check_presence(answers: Answers) -> Result<Answers, String> {
    if answers.get(&Measure::Presence).is_some_and(Vec::is_empty) {
        return Err(format!(
            "Prometheus has no {WORKING_SET} for these pods at that time. Check that it scrapes the kubelet's \
             /metrics/cadvisor, and any --prometheus-label"
        ));
    }
    Ok(answers)
}

fn series(answers: &Answers, measure: Measure) -> &[Series] {
    answers.get(&measure).map_or(&[], Vec::as_slice)
}
