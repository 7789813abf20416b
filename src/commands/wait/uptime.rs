//! How long a ready container must have run before it can be trusted.

use crate::model::{Container, ContainerStatus, Pod, Seconds, Time};

/// A run that lasted longer than this did not fail from its start, so the next one need not outlast it.
const EARLY_FAILURE: Seconds = 120;
/// Runs that fail in the same way do not last equally long.
const MARGIN: Seconds = 5;

/// What the first container that is still too young waits for. A node's clock may be ahead of ours, so each has run at
/// least since `ready_since`.
pub fn shortfall(pods: &[&Pod], min_uptime: Seconds, ready_since: Time, now: Time) -> Option<String> {
    let of_container = |pod: &Pod, container: &Container, status: &ContainerStatus| {
        let uptime = now - status.running_since()?.min(ready_since);
        let (needed, why) = needs(container, status, min_uptime).find(|(needed, _)| uptime < *needed)?;
        Some(format!(
            "{} in {} {why}, so it must run for {needed}s, and has run for {uptime}s",
            container.name, pod.name
        ))
    };
    pods.iter().find_map(|pod| pod.containers().find_map(|(container, status)| of_container(pod, container, status)))
}

/// Without a readiness probe, a container is ready the moment that it starts, even if it is about to crash.
fn needs(
    container: &Container,
    status: &ContainerStatus,
    min_uptime: Seconds,
) -> impl Iterator<Item = (Seconds, &'static str)> {
    let unprobed = container.readiness.is_none().then_some((min_uptime, "has no readiness probe"));
    let last_run = status.last.as_ref().and_then(|run| run.lived()).filter(|&lived| lived <= EARLY_FAILURE);
    unprobed.into_iter().chain(last_run.map(|lived| (lived + MARGIN, "has been restarted")))
}
