//! A mesh's sidecar, through which all traffic goes, and which was not yet there to carry it.

use super::prelude::*;
use crate::model::Role;

pub const CHECK: Check = Check::Symptom(find);

/// Each sidecar, and the annotation that makes the other containers wait for it.
const SIDECARS: [(&str, &str); 2] = [
    ("istio-proxy", r#"proxy.istio.io/config: '{"holdApplicationUntilProxyStarts": true}'"#),
    ("linkerd-proxy", "config.linkerd.io/proxy-await: enabled"),
];
/// How long a sidecar usually takes to get its configuration.
const WARM_UP: Seconds = 10;

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Unreachable(endpoint, _) = symptom else { return None };
    let (failed, is_loopback) = (&subject.failed, endpoint.as_ref().is_some_and(|it| it.is_loopback()));
    let (pod, finished) = (failed.pod?, failed.run?.finished?);
    let (sidecar, annotation) =
        SIDECARS.iter().find_map(|(name, annotation)| Some((pod.container(name)?, annotation)))?;
    // A native sidecar, or one with the mesh's postStart hook, is waited for already.
    let is_awaited = sidecar.role != Role::Main || sidecar.post_start.is_some();
    if is_awaited || is_loopback || sidecar.name == subject.name() || failed.container?.role != Role::Main {
        return None;
    }
    let (name, status) = (&sidecar.name, pod.status(&sidecar.name)?);
    let (state, remedy) = match status.running_since() {
        Some(started) if finished - started <= WARM_UP => (
            "had only just started",
            format!("Have {} wait for {name}, with this annotation on the pod: {annotation}", subject.name()),
        ),
        _ if status.ready => return None,
        _ => ("is not ready", format!("Find what holds up the sidecar:\n{}", failed.logs_of(name))),
    };
    Some(Mistake::new(subject.field(), format!("Its traffic goes through {name}, which {state}."), remedy))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let meshed = |fields| client_of_db(json!({})).sidecar(with(json!({"name": "istio-proxy"}), fields));
    let hold = json!({"lifecycle": {"postStart": {"exec": {"command": ["pilot-agent", "wait"]}}}});
    let much_later = |pod| vec![crashed(pod, run(1, "Error", 180, 182), "10s")];
    vec![
        meshed(json!({})).logs(DB_REFUSED).says("holdApplicationUntilProxyStarts"),
        meshed(json!({"name": "linkerd-proxy"})).logs(DB_REFUSED).says("proxy-await"),
        meshed(hold).logs(DB_REFUSED).never_says("istio-proxy"),
        meshed(json!({})).with_pod(much_later).logging(DB_REFUSED).never_says("istio-proxy"),
    ]
}
