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
        self.encode_active(&mut encoder)?;
        self.encode_recoveries(&mut encoder)?;
        self.encode_exit_codes(&mut encoder)?;
        self.encode_unready_pods(&mut encoder)?;
        self.encode_teams(&mut encoder)?;
        self.encode_lost_nodes(&mut encoder)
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

    fn encode_active(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let mut family = encoder.encode_descriptor("poddiag_diagnoses_active", "Active diagnoses.", None, Gauge)?;
        for (labels, active) in self.active() {
            let mut pairs = labels.pairs();
            pairs.push(("severity", severity_label(active.severity)));
            pairs.push(("victim", if active.is_victim { "true" } else { "false" }));
            pairs.extend(active.runbook.as_deref().map(|url| ("runbook", url)));
            family.encode_family(&pairs)?.encode_gauge(&1_i64)?;
        }
        Ok(())
    }

    fn encode_recoveries(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let help = "When a diagnosis's failures stopped, as a Unix time.";
        let mut family = encoder.encode_descriptor("poddiag_recovery_timestamp_seconds", help, None, Gauge)?;
        for (labels, problem) in &self.problems {
            if let Some(since) = problem.recovering_since {
                family.encode_family(&labels.pairs())?.encode_gauge(&since)?;
            }
        }
        Ok(())
    }

    fn encode_exit_codes(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let help = "The exit code of an active diagnosis's latest failure.";
        let mut family = encoder.encode_descriptor("poddiag_last_exit_code", help, None, Gauge)?;
        for (labels, active) in self.active() {
            if let Some(code) = active.exit_code {
                family.encode_family(&labels.pairs())?.encode_gauge(&i64::from(code))?;
            }
        }
        Ok(())
    }

    fn encode_unready_pods(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let help = "Pods that should serve and have been unready for 30 seconds.";
        let mut family = encoder.encode_descriptor("poddiag_workload_unready_pods", help, None, Gauge)?;
        for (labels, &pods) in &self.unready_pods {
            family.encode_family(&labels.pairs())?.encode_gauge(&i64::from(pods))?;
        }
        Ok(())
    }

    fn encode_teams(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let help = "The team that owns a workload which has a diagnosis.";
        let mut family = encoder.encode_descriptor("poddiag_workload_team", help, None, Gauge)?;
        for (labels, team) in &self.teams {
            let mut pairs = labels.pairs();
            pairs.push(("team", team));
            family.encode_family(&pairs)?.encode_gauge(&1_i64)?;
        }
        Ok(())
    }

    fn encode_lost_nodes(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let help = "Workloads that lost pods with this node, and the worst of their severities.";
        let mut family = encoder.encode_descriptor("poddiag_lost_node_workloads", help, None, Gauge)?;
        for (node, lost) in &self.lost_nodes {
            let pairs = [("node", &**node), ("severity", severity_label(lost.worst))];
            family.encode_family(&pairs)?.encode_gauge(&i64::from(lost.workloads))?;
        }
        Ok(())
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

fn severity_label(severity: Severity) -> &'static str {
    match severity {
        Severity::Info => "info",
        Severity::Warning => "warning",
        Severity::Critical => "critical",
    }
}
