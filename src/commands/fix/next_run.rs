//! Judges the fix of a CronJob. Only a run can show that it works, and starting one is for its team to decide.

use std::collections::HashMap;

use croner::Cron;
use jiff::tz::TimeZone;

use super::{
    change::at,
    progress::{TrialOutcome, obstacle, too_many},
    workload::WorkloadState,
};
use crate::{
    api,
    model::{Owner, Time},
    text,
};

/// `earlier` has the names of the Jobs from before the change. `None` while it is too early to say.
pub fn judge(
    state: &WorkloadState,
    earlier: &HashMap<String, u32>,
    began: Time,
    deadline: Time,
) -> Option<TrialOutcome> {
    let jobs = state.controllers().filter(|job| !earlier.contains_key(&*job.this.name));
    let Some(job) = jobs.min_by_key(|job| job.created) else {
        let next = next_run(state, began);
        let is_due = !state.owner.suspended && next.is_none_or(|next| next < deadline) && state.now < deadline;
        return (!is_due).then(|| TrialOutcome::Unfinished(no_run_yet(state, next)));
    };
    if job.succeeded.is_some() {
        return Some(TrialOutcome::Healed);
    }
    if job.failed.is_some() {
        return Some(TrialOutcome::Failed(format!("{} has failed too", job.this)));
    }
    let pods: Vec<_> = state.cluster.pods_of(job.key()).collect();
    let failed = pods.iter().map(|pod| pod.failures()).sum();
    if let Some(why) = pods.first().and_then(|pod| too_many(pod, failed)) {
        return Some(TrialOutcome::Failed(why));
    }
    (state.now >= deadline).then(|| match pods.iter().find_map(|pod| obstacle(pod)) {
        Some(why) => TrialOutcome::Failed(why),
        None => TrialOutcome::Unfinished(format!("{} is still running", job.this)),
    })
}

/// Without a time zone, it goes by that of the control plane, which is nearly always UTC.
fn next_run(state: &WorkloadState, after: Time) -> Option<Time> {
    let schedule: Cron = at(&state.object, "/spec/schedule").as_str()?.parse().ok()?;
    let zone = at(&state.object, "/spec/timeZone").as_str().map_or(Ok(TimeZone::UTC), TimeZone::get).ok()?;
    let next = schedule.iter_after(zone.to_datetime(api::stamp(after)?)).next()?;
    Some(zone.to_timestamp(next).ok()?.as_second())
}

fn no_run_yet(state: &WorkloadState, next: Option<Time>) -> String {
    let Owner { this, namespace, suspended, .. } = &state.owner;
    let when = match next.filter(|next| *next > state.now) {
        _ if *suspended => return "it is suspended".into(),
        Some(next) => format!("its next run is in {}", text::duration(next - state.now)),
        None => "it has not run since".into(),
    };
    format!("{when}. To try it now: kubectl create job -n {namespace} --from=cronjob/{0} {0}-trial", this.name)
}
