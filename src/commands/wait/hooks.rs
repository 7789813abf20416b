//! The hooks of a Helm release, and which of them still speak for it.
//!
//! Helm runs hooks one at a time and stops at the first that fails. So a hook that has not completed is the release's
//! outcome, unless something shows that Helm has been at work since.

use std::collections::BTreeMap;

use super::{hook_pods, wanted::is_in_release};
use crate::{
    api::{self, PodFailureDiagnosis},
    cluster::Cluster,
    diagnose::gather::{is_named_by_its_schedule, without_revision},
    model::{Name, ObjectKey, Owner, Pod, Seconds, Time},
};

/// A post-upgrade hook may be a little older than the ReplicaSets of its own upgrade.
pub const SAME_UPGRADE: Seconds = 10;

pub struct Hooks {
    pub namespace: Name,
    pub release: String,
    /// The newest run of each Job or Pod in the namespace that may be a hook, by its name.
    runs: BTreeMap<String, HookRun>,
    /// The bare Pods in the namespace that are hooks of any release, as last seen.
    pods: BTreeMap<Name, Owner>,
}

#[derive(Clone, Default)]
pub struct HookRun {
    /// When it ended, or else when it was last known to run.
    pub at: Time,
    pub has_completed: bool,
    /// The Job's own word for its failure.
    pub why: Option<String>,
    /// False where only its name ties it to a release, since Events carry no labels.
    pub is_certain: bool,
    /// Whether Helm also runs it to undo an upgrade that has failed.
    pub may_be_of_a_rollback: bool,
    /// What the operator has stored of it.
    pub diagnoses: Vec<PodFailureDiagnosis>,
}

impl Hooks {
    /// Takes the runs that Events tell of, and the stored diagnoses of the namespace.
    pub fn new(
        namespace: &Name,
        release: &str,
        runs: BTreeMap<String, HookRun>,
        stored: Vec<PodFailureDiagnosis>,
    ) -> Self {
        let mut hooks = Self { namespace: namespace.clone(), release: release.into(), runs, pods: BTreeMap::new() };
        stored.into_iter().for_each(|diagnosis| hooks.add_stored(diagnosis));
        hooks
    }

    fn add_stored(&mut self, diagnosis: PodFailureDiagnosis) {
        let status = &diagnosis.status;
        let job = status.latest.as_ref().and_then(|latest| latest.job.clone());
        let Some(job) = job.filter(|_| diagnosis.spec.workload.kind == "Job") else { return };
        if status.helm_release.as_ref().is_some_and(|release| *release != self.release) {
            self.runs.remove(&job);
            return;
        }
        // Events may tell of a Job whose diagnosis is over, but an old diagnosis alone is no failure.
        if !diagnosis.is_active() && !self.runs.contains_key(&job) {
            return;
        }
        let run = self.runs.entry(job).or_insert(HookRun { at: api::unstamp(status.last_seen), ..HookRun::default() });
        run.is_certain |= status.helm_release.is_some();
        if !diagnosis.resolution().is_some_and(|end| matches!(&*end.reason, "Completed" | "Superseded")) {
            run.diagnoses.push(diagnosis);
        }
    }

    pub fn may_own(&self, pod: &Pod) -> bool {
        *pod.namespace() == self.namespace && hook_pods::is_a_hook(pod)
    }

    /// Takes each version of a pod, since Helm may delete it the moment that it ends.
    pub fn on_pod(&mut self, pod: &Pod) {
        if self.may_own(pod) {
            self.pods.insert((*pod.name).into(), hook_pods::as_owner(pod));
        }
    }

    pub fn pods(&self) -> impl Iterator<Item = &Owner> {
        self.pods.values()
    }

    /// The newest Job or Pod of this name, even if it has just been deleted.
    pub fn owner<'a>(&'a self, name: &str, cluster: &'a Cluster) -> Option<&'a Owner> {
        let job = cluster.owner_or_deleted(ObjectKey::of(&self.namespace, "Job", name));
        job.into_iter().chain(self.pods.get(&name.into())).max_by_key(|owner| owner.created)
    }

    /// Remembers the hooks that can be seen, since Helm may delete them at any moment.
    pub fn observe(&mut self, cluster: &Cluster) {
        let is_a_job_here = |owner: &&Owner| owner.this.kind == "Job" && owner.namespace == self.namespace;
        let mut seen: Vec<_> = cluster.owners_or_deleted().filter(is_a_job_here).chain(self.pods.values()).collect();
        seen.sort_by_key(|owner| owner.created);
        for job in seen {
            if !self.is_own_hook(job, cluster) {
                self.runs.remove(&*job.this.name);
                continue;
            }
            let ended = job.succeeded.or(job.failed.as_ref().and_then(|failed| failed.since));
            let run = self.runs.entry(job.this.name.to_string()).or_default();
            (run.at, run.has_completed, run.is_certain) = (ended.unwrap_or(job.created), job.succeeded.is_some(), true);
            run.why = job.failure();
            run.may_be_of_a_rollback = job.note("helm.sh/hook").is_some_and(|events| events.contains("rollback"));
            run.diagnoses.retain(|diagnosis| api::unstamp(diagnosis.status.last_seen) >= job.created);
        }
    }

    fn is_own_hook(&self, job: &Owner, cluster: &Cluster) -> bool {
        let Some(events) = job.note("helm.sh/hook") else { return false };
        // `helm test` runs apart from any upgrade.
        let is_a_test = events.split(',').all(|event| event.trim().starts_with("test"));
        let is_own = match job.helm_release() {
            Some(release) => release == self.release,
            None => self.is_named_after_it(&job.this.name, cluster) || self.is_the_only_release(cluster),
        };
        is_own && !is_a_test
    }

    fn neighbours<'a>(&self, cluster: &'a Cluster) -> impl Iterator<Item = &'a Owner> {
        cluster.owners().filter(|owner| owner.namespace == self.namespace)
    }

    fn is_the_only_release(&self, cluster: &Cluster) -> bool {
        let mut releases = self.neighbours(cluster).filter_map(Owner::helm_release).peekable();
        releases.peek().is_some() && releases.all(|release| release == self.release)
    }

    /// Charts begin their names with the release's, but so may those of a release with a longer name.
    pub fn is_named_after_it(&self, job: &str, cluster: &Cluster) -> bool {
        let mut releases = self.neighbours(cluster).filter_map(Owner::helm_release);
        begins_with(job, &self.release)
            && !releases.any(|other| other.len() > self.release.len() && begins_with(job, other))
    }

    /// People who start a CronJob's run by hand name it after the CronJob.
    fn is_a_scheduled_run(&self, job: &str, run: &HookRun, cluster: &Cluster) -> bool {
        let is_its_cron_job = |owner: &Owner| {
            let name = &*owner.this.name;
            owner.this.kind == "CronJob" && begins_with(job, name) && !self.is_the_charts_own_name(name, cluster)
        };
        is_named_by_its_schedule(job, run.at) || self.neighbours(cluster).any(is_its_cron_job)
    }

    /// A chart gives one name to its main objects, and begins the names of its hooks with it.
    fn is_the_charts_own_name(&self, name: &str, cluster: &Cluster) -> bool {
        let mut servers = self.neighbours(cluster).filter(|owner| !matches!(&*owner.this.kind, "CronJob" | "Job"));
        name == self.release || servers.any(|owner| owner.this.name == name || begins_with(&owner.this.name, name))
    }

    fn belongs(&self, job: &str, run: &HookRun, cluster: &Cluster) -> bool {
        let may_be_a_test =
            job.get(self.release.len()..).is_some_and(|rest| rest.split('-').any(|word| word == "test"));
        run.is_certain
            || self.is_named_after_it(job, cluster) && !may_be_a_test && !self.is_a_scheduled_run(job, run, cluster)
    }

    fn own_runs(&self, cluster: &Cluster) -> Vec<(&str, &HookRun)> {
        let runs = self.runs.iter().map(|(job, run)| (job.as_str(), run));
        runs.filter(|(job, run)| self.belongs(job, run, cluster)).collect()
    }

    /// Whether anything shows that the release exists.
    pub fn is_known(&self, cluster: &Cluster) -> bool {
        !self.own_runs(cluster).is_empty() || self.newest_revision(cluster).is_some()
    }

    /// The hooks that have not completed, and that nothing has overtaken.
    pub fn outstanding(&self, cluster: &Cluster) -> Vec<(&str, &HookRun)> {
        let (own, newest_revision) = (self.own_runs(cluster), self.newest_revision(cluster).unwrap_or(0));
        let is_overtaken = |job: &str, run: &HookRun| {
            // Neither a guess nor a rollback may hide a failure, unless it is the same hook.
            let overtakes = |&(other, later): &(&str, &HookRun)| {
                later.at > run.at && (later.is_certain && !later.may_be_of_a_rollback || is_the_same_hook(other, job))
            };
            newest_revision > run.at + SAME_UPGRADE || own.iter().any(overtakes)
        };
        own.iter().copied().filter(|(job, run)| !run.has_completed && !is_overtaken(job, run)).collect()
    }

    /// The deleted Jobs that have failed since the release last changed, and that nothing ties to any release.
    pub fn strangers(&self, cluster: &Cluster) -> Vec<&str> {
        let since = self.newest_revision(cluster).unwrap_or(0) - SAME_UPGRADE;
        let failed = self.runs.iter().filter(|(_, run)| run.why.is_some() && !run.has_completed && run.at >= since);
        let is_a_stranger =
            |job: &str, run| !self.belongs(job, run, cluster) && !self.is_a_scheduled_run(job, run, cluster);
        failed.filter(|(job, run)| is_a_stranger(job, run)).map(|(job, _)| job.as_str()).collect()
    }

    /// When the release last brought a workload or a ReplicaSet into being. A rollback reuses an old ReplicaSet.
    fn newest_revision(&self, cluster: &Cluster) -> Option<Time> {
        let own = self.neighbours(cluster).filter(|owner| is_in_release(owner, &self.namespace, &self.release));
        let is_a_run = |owner: &Owner| owner.is_hook() || owner.this.kind == "Job" && owner.controller.is_some();
        own.filter(|owner| !is_a_run(owner)).map(|owner| owner.created).max()
    }
}

/// Charts tell the runs of a hook apart by a revision, or by a few random letters and digits.
fn is_the_same_hook(one: &str, other: &str) -> bool {
    let differ_at_random = one.rsplit_once('-').zip(other.rsplit_once('-')).is_some_and(|(one, other)| {
        let has_a_digit = one.1.chars().chain(other.1.chars()).any(|c| c.is_ascii_digit());
        one.0 == other.0 && one.1.len() == other.1.len() && one.1.len() >= 5 && has_a_digit
    });
    differ_at_random || without_revision(one) == without_revision(other)
}

fn begins_with(name: &str, start: &str) -> bool {
    name.strip_prefix(start).is_some_and(|rest| rest.starts_with('-'))
}
