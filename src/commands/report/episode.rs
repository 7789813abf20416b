//! What a report is made from, whichever source it has.

use std::fmt;

use serde::Serialize;

use crate::{
    api::{PodFailureDiagnosis, Severity},
    commands::target::Target,
    model::{Seconds, Time},
};

/// As the metrics name it, with its kind in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct WorkloadId {
    pub namespace: String,
    pub kind: String,
    pub name: String,
}

/// One stretch of time in which one diagnosis was active.
#[derive(Clone, Debug)]
pub struct PastEpisode {
    pub workload: WorkloadId,
    pub team: Option<String>,
    /// Empty for a cause of the whole pod.
    pub container: String,
    pub cause: String,
    pub severity: Severity,
    pub is_a_victim: bool,
    pub began: Time,
    /// When its failures stopped, if it then stayed active for a while.
    pub recovered: Option<Time>,
    pub ended: Option<Time>,
}

#[derive(Default)]
pub struct Past {
    pub source: DataSource,
    pub episodes: Vec<PastEpisode>,
    /// How far back the source reaches, where that is known.
    pub seen_from: Option<Time>,
    /// Before this, it has nothing to say on whether anything failed.
    pub on_record_from: Time,
    /// Why failures of the period may be missing. The summary says these.
    pub caveats: Vec<String>,
    /// What else it could not see.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DataSource {
    Prometheus,
    #[default]
    Diagnoses,
}

#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub from: Time,
    pub to: Time,
}

/// What the report is about.
#[derive(Clone)]
pub struct ReportScope {
    pub period: Period,
    /// Empty for all.
    pub namespaces: Vec<String>,
    pub target: Option<Target>,
}

impl WorkloadId {
    pub fn of(diagnosis: &PodFailureDiagnosis) -> Self {
        let workload = &diagnosis.spec.workload;
        Self {
            namespace: diagnosis.namespace().into(),
            kind: workload.kind.to_lowercase(),
            name: workload.name.clone(),
        }
    }
}

impl fmt::Display for WorkloadId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.name)
    }
}

impl PastEpisode {
    /// `None` while it fails.
    pub fn failed_until(&self) -> Option<Time> {
        self.recovered.or(self.ended)
    }

    pub fn is_of(&self, diagnosis: &PodFailureDiagnosis) -> bool {
        self.cause == diagnosis.spec.cause
            && self.container == diagnosis.spec.container.as_deref().unwrap_or_default()
            && self.workload == WorkloadId::of(diagnosis)
    }
}

impl Period {
    pub fn length(self) -> Seconds {
        self.to - self.from
    }

    pub fn before(self) -> Self {
        Self { from: self.from - self.length(), to: self.from }
    }

    /// The part of it from this time on. A start that is hardly later changes nothing.
    pub fn starting_at(self, start: Time) -> Self {
        if start > self.from + self.length() / 50 { Self { from: start, ..self } } else { self }
    }

    pub fn meets(self, began: Time, ended: Option<Time>) -> bool {
        began < self.to && ended.is_none_or(|ended| ended > self.from || began >= self.from)
    }

    /// How much of that time falls in it.
    pub fn share(self, began: Time, ended: Option<Time>) -> Seconds {
        (ended.unwrap_or(self.to).min(self.to) - began.max(self.from)).max(0)
    }
}

impl ReportScope {
    pub fn has(&self, workload: &WorkloadId) -> bool {
        (self.namespaces.is_empty() || self.namespaces.contains(&workload.namespace))
            && self.target.as_ref().is_none_or(|target| target.is(&workload.kind, &workload.name))
    }
}
