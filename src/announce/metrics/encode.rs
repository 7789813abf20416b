//! The names, labels and help of the series, as a scrape shows them.

use std::{fmt, time::Instant};

use prometheus_client::{
    encoding::{DescriptorEncoder, NoLabelSet},
    metrics::MetricType::{Counter, Gauge},
};

use super::series::{Active, ExportedSeries, ProblemLabels, WorkloadLabels};
use crate::api::Severity;

impl ExportedSeries {
    pub fn encode(&self, mut encoder: DescriptorEncoder, last_scrape: Option<Instant>) -> fmt::Result {
        let help = "1 on the replica that diagnoses, once it has read the cluster.";
        encoder.encode_descriptor("poddiag_leader", help, None, Gauge)?.encode_gauge(&i64::from(self.is_leader))?;
        if !self.is_leader {
            return Ok(());
        }
        self.encode_failures(&mut encoder, last_scrape)?;
        self.encode_diagnoses(&mut encoder)?;
        self.encode_workloads(&mut encoder)
    }

    /// Counters born after `last_scrape` show 0 this once, or `increase()` would miss their first failures.
    fn encode_failures(&self, encoder: &mut DescriptorEncoder, last_scrape: Option<Instant>) -> fmt::Result {
        let mut family =
            encoder.encode_descriptor("poddiag_failures", "Failures, each counted once.", None, Counter)?;
        for (labels, problem) in &self.problems {
            let is_new = last_scrape.is_some_and(|last| problem.born > last);
            let failures = if is_new { 0 } else { problem.failures };
            family.encode_family(&labels.pairs())?.encode_counter::<NoLabelSet, _, u64>(&failures, None)?;
        }
        Ok(())
    }

    fn encode_diagnoses(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let active = self.active().map(|(labels, active)| {
            let mut pairs = labels.pairs();
            pairs.push(("severity", severity_label(active.severity)));
            pairs.push(("victim", if active.is_victim { "true" } else { "false" }));
            pairs.extend(active.runbook.as_deref().map(|url| ("runbook", url)));
            (pairs, 1)
        });
        gauges(encoder, "poddiag_diagnoses_active", "Active diagnoses.", active)?;

        let help = "When a diagnosis's failures stopped, as a Unix time.";
        let times = self.problems.iter().filter_map(|(labels, it)| Some((labels.pairs(), it.recovering_since?)));
        gauges(encoder, "poddiag_recovery_timestamp_seconds", help, times)?;

        let help = "The exit code of an active diagnosis's latest failure.";
        let codes = self.active().filter_map(|(labels, active)| Some((labels.pairs(), active.exit_code?.into())));
        gauges(encoder, "poddiag_last_exit_code", help, codes)
    }

    fn encode_workloads(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let help = "Pods that should serve and have been unready for 30 seconds.";
        let unready = self.unready_pods.iter().map(|(labels, &pods)| (labels.pairs(), pods.into()));
        gauges(encoder, "poddiag_workload_unready_pods", help, unready)?;

        let help = "The team that owns a workload which has a diagnosis.";
        let teams = self.teams.iter().map(|(labels, team)| ([labels.pairs(), vec![("team", team)]].concat(), 1));
        gauges(encoder, "poddiag_workload_team", help, teams)?;

        let help = "Workloads that lost pods with this node, and the worst of their severities.";
        let lost = self.lost_nodes.iter().map(|(node, lost)| {
            (vec![("node", &**node), ("severity", severity_label(lost.worst))], lost.workloads.into())
        });
        gauges(encoder, "poddiag_lost_node_workloads", help, lost)
    }

    fn active(&self) -> impl Iterator<Item = (&ProblemLabels, &Active)> {
        self.problems.iter().filter_map(|(labels, problem)| Some((labels, problem.active.as_ref()?)))
    }
}

impl WorkloadLabels {
    /// The names, and the kind in lower case, are kubernetes-mixin's, so that series can be joined.
    pub fn new(namespace: &str, kind: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into(), kind: kind.to_lowercase().as_str().into() }
    }

    fn pairs(&self) -> Vec<(&str, &str)> {
        vec![("namespace", &self.namespace), ("workload", &self.name), ("workload_type", &self.kind)]
    }
}

impl ProblemLabels {
    /// An empty container is sent too, which keeps the scrape target's own from taking its place.
    fn pairs(&self) -> Vec<(&str, &str)> {
        let mut pairs = self.workload.pairs();
        pairs.extend([("container", &*self.container), ("cause", &*self.cause)]);
        pairs
    }
}

fn gauges<'a>(
    encoder: &mut DescriptorEncoder,
    name: &str,
    help: &str,
    mut series: impl Iterator<Item = (Vec<(&'a str, &'a str)>, i64)>,
) -> fmt::Result {
    let mut family = encoder.encode_descriptor(name, help, None, Gauge)?;
    series.try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&value))
}

fn severity_label(severity: Severity) -> &'static str {
    match severity {
        Severity::Info => "info",
        Severity::Warning => "warning",
        Severity::Critical => "critical",
    }
}
