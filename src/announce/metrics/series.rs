//! The values of the series that follow the diagnoses. Only the leader has any.

use std::{
    collections::{HashMap, HashSet},
    time::Instant,
};

use crate::{
    announce::View,
    api::{PodFailureDiagnosis, Severity},
    cause::Cause,
    cluster::Cluster,
    diagnose::gather,
    model::{Name, NodeHealth, Pod, RestartPolicy, Seconds, Time},
    record::{self, Recorder, Stored},
};

const REFRESH_EVERY: Seconds = 2;
/// Every pod starts unready, which is not worth a series.
const UNREADY_AFTER: Seconds = 30;

#[derive(Debug, Default)]
pub struct ExportedSeries {
    /// Kept with the series, so that no scrape shows a leader without its diagnoses.
    pub(super) is_leader: bool,
    refreshed: Time,
    /// The versions of the diagnoses and of the pods at that time.
    versions: (u64, u64),
    /// When the next unready pod will have been so for long enough to count.
    next_unready: Option<Time>,
    pub(super) problems: HashMap<ProblemLabels, ProblemSeries>,
    pub(super) unready_pods: HashMap<WorkloadLabels, u32>,
    pub(super) teams: HashMap<WorkloadLabels, Name>,
    pub(super) lost_nodes: HashMap<Name, LostNode>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct WorkloadLabels {
    pub namespace: Name,
    pub name: Name,
    pub kind: Name,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct ProblemLabels {
    pub workload: WorkloadLabels,
    pub container: Name,
    pub cause: Name,
}

#[derive(Debug)]
pub(super) struct ProblemSeries {
    pub born: Instant,
    /// Those that this process counted. A stored total would be counted again by each new leader.
    pub failures: u64,
    is_stored: bool,
    pub active: Option<Active>,
    pub recovering_since: Option<Time>,
}

#[derive(Debug)]
pub(super) struct Active {
    pub severity: Severity,
    pub is_victim: bool,
    pub runbook: Option<Name>,
    pub exit_code: Option<i32>,
}

#[derive(Debug)]
pub(super) struct LostNode {
    /// How many it has hit.
    pub workloads: u32,
    pub worst: Severity,
}

impl ExportedSeries {
    pub fn count(&mut self, diagnosis: &Stored, failures: usize) {
        self.update_problem(diagnosis).failures += failures as u64;
    }

    pub fn refresh(&mut self, view: &View, now: Time) {
        let View { is_leader, recorder, cluster } = *view;
        if !is_leader {
            *self = Self::default();
            return;
        }
        let versions = (recorder.version(), cluster.version());
        let has_changed = !self.is_leader || versions != self.versions || self.next_unready.is_some_and(|at| now >= at);
        if !has_changed || (0..REFRESH_EVERY).contains(&(now - self.refreshed)) {
            return;
        }
        (self.is_leader, self.refreshed, self.versions) = (true, now, versions);
        self.follow_diagnoses(recorder, cluster);
        self.count_unready_pods(cluster, now);
    }

    /// A problem's series end when its diagnosis is no longer stored.
    fn follow_diagnoses(&mut self, recorder: &Recorder, cluster: &Cluster) {
        self.problems.values_mut().for_each(|problem| problem.is_stored = false);
        self.lost_nodes.clear();
        self.teams.clear();
        for diagnosis in recorder.diagnoses() {
            self.update_problem(diagnosis);
            if diagnosis.is_active && diagnosis.cause == Cause::NodeLost {
                self.count_lost_nodes(&diagnosis.unpack(), cluster);
            }
        }
        self.problems.retain(|_, problem| problem.is_stored);
    }

    fn count_lost_nodes(&mut self, diagnosis: &PodFailureDiagnosis, cluster: &Cluster) {
        for node in lost_nodes(diagnosis, cluster) {
            let lost = self.lost_nodes.entry(node).or_insert(LostNode { workloads: 0, worst: Severity::Info });
            lost.workloads += 1;
            lost.worst = lost.worst.max(diagnosis.status.severity);
        }
    }

    fn count_unready_pods(&mut self, cluster: &Cluster, now: Time) {
        self.unready_pods.clear();
        self.next_unready = None;
        for (pod, counts_from) in cluster.pods().filter_map(|pod| Some((pod, unready_since(pod)? + UNREADY_AFTER))) {
            if now < counts_from {
                self.next_unready = Some(self.next_unready.map_or(counts_from, |next| next.min(counts_from)));
                continue;
            }
            let workload = gather::workload_of_pod(cluster, pod);
            let labels = WorkloadLabels::new(&workload.namespace, &workload.name.kind, &workload.name.name);
            *self.unready_pods.entry(labels).or_default() += 1;
        }
    }

    fn update_problem(&mut self, diagnosis: &Stored) -> &mut ProblemSeries {
        let labels = ProblemLabels {
            workload: WorkloadLabels::new(diagnosis.namespace(), &diagnosis.workload.kind, &diagnosis.workload.name),
            container: diagnosis.container.clone().unwrap_or_default(),
            cause: diagnosis.cause.to_string().as_str().into(),
        };
        if let Some(team) = &diagnosis.team {
            // A resolved diagnosis may still name a former team.
            let known = self.teams.entry(labels.workload.clone()).or_insert_with(|| team.clone());
            if diagnosis.is_active {
                *known = team.clone();
            }
        }
        let new = || ProblemSeries {
            born: Instant::now(),
            failures: 0,
            is_stored: true,
            active: None,
            recovering_since: None,
        };
        let problem = self.problems.entry(labels).or_insert_with(new);
        problem.is_stored = true;
        problem.recovering_since = diagnosis.recovering_since;
        problem.active = diagnosis.is_active.then(|| Active {
            severity: diagnosis.severity,
            is_victim: diagnosis.caused_by.is_some(),
            runbook: diagnosis.runbook_url.clone(),
            exit_code: diagnosis.exit_code,
        });
        problem
    }
}

/// `None` for a pod that is ready, or is not meant to serve.
fn unready_since(pod: &Pod) -> Option<Time> {
    let should_serve =
        !pod.is_finished() && pod.deletion().is_none() && pod.template.restart_policy == RestartPolicy::Always;
    (should_serve && !pod.ready).then(|| pod.ready_changed.unwrap_or(pod.created))
}

/// The nodes of a NodeLost diagnosis that have not come back.
fn lost_nodes(diagnosis: &PodFailureDiagnosis, cluster: &Cluster) -> HashSet<Name> {
    let is_ready = |name: &Name| cluster.node(name).map(|node| node.health == NodeHealth::Ready);
    let pods = record::counted_pods(diagnosis).filter_map(|id| cluster.pod(id));
    let of_pods = pods.filter_map(|pod| pod.node.clone().filter(|node| !is_ready(node).unwrap_or(pod.ready)));
    let status = &diagnosis.status;
    let latest = status.latest.iter().filter_map(|latest| latest.node.as_deref()).map(Name::from);
    // The history reaches into earlier episodes, whose nodes may be long deleted.
    let earlier = status.recent.iter().filter_map(|earlier| earlier.node.as_deref()).map(Name::from);
    of_pods
        .chain(latest.filter(|node| is_ready(node) != Some(true)))
        .chain(earlier.filter(|node| is_ready(node) == Some(false)))
        .collect()
}
