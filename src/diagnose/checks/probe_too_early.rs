//! A probe that kills a program which may only have been starting.

use serde_json::Value;

use super::prelude::*;
use crate::{diagnose::classify::AMPLE_START, model::Action};

pub const CHECK: Check = Check::Symptom(find);

const PERIOD: Seconds = 10;
const LEAST_ALLOWED: Seconds = 300;

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let (Symptom::Probe(kind, answer), true) = (symptom, subject.symptoms.may_be_starting) else { return None };
    // A program that has said where it listens has started, unless that is the port which it opened too late.
    let refused = subject.probe_that_got(symptom, &ProbeAnswer::Refused);
    let probed = refused.and_then(|probe| probe.port());
    let ports: Vec<_> = subject.symptoms.main_addresses.iter().map(|address| address.port).collect();
    if probed.is_some() && !ports.is_empty() && !ports.contains(&probed) {
        return None;
    }
    let (cached, field) = (kind.of(subject.failed.container?)?, subject.field().at("startupProbe"));
    let allowed = (3 * cached.allowance()).max(LEAST_ALLOWED);
    let mistake = |finding: String, change: String| {
        let mistake = Mistake::new(field.clone(), finding, format!("If it is only slow to start, {change}"));
        mistake
            .given(format!("Its {kind} probe gives it {} to start.", text::duration(cached.allowance())))
            .adding_to_the_remedy()
    };
    if *kind == ProbeKind::Startup {
        let threshold = (allowed / cached.period).max(2 * cached.failure_threshold);
        return Some(mistake(String::new(), format!("raise the startupProbe's failureThreshold to {threshold}.")));
    }
    let threshold = allowed / PERIOD;
    // The cache has neither the scheme nor the headers of a probe.
    let in_the_spec = subject.probe_that_got(symptom, answer).and_then(|probe| probe.spec.handler());
    let in_the_spec = in_the_spec.map(|(key, handler)| json!({key: handler}));
    let Some(mut probe) = in_the_spec.or_else(|| handler(&cached.action)) else {
        let change =
            format!("copy the livenessProbe of its manifest as a startupProbe with failureThreshold: {threshold}.");
        return Some(mistake(String::new(), change));
    };
    let timeout = (cached.timeout > 1).then_some(cached.timeout);
    json_patch::merge(
        &mut probe,
        &json!({"periodSeconds": PERIOD, "failureThreshold": threshold, "timeoutSeconds": timeout}),
    );
    let edit = Edit::set(field.clone(), probe);
    // The cached command is masked already.
    let edit = if matches!(cached.action, Action::Exec { .. }) { edit.showing_values() } else { edit };
    let change = format!("add:\n{}", subject.to_paste(&edit));

    // It is a fix only if the port is the right one, and the log does not say that anything listened.
    let is_a_sidecars = |port| subject.failed.neighbours().iter().any(|other| other.ports.contains(&port));
    let port = refused.filter(ProbeInSpec::has_a_port_of_its_own).and_then(|probe| probe.port());
    let has_listened = |port| subject.symptoms.listens_on.iter().any(|address| address.port == Some(port));
    let has_had_long = cached.allowance() >= AMPLE_START;
    let Some(port) = port.filter(|port| !is_a_sidecars(*port) && !has_listened(*port) && !has_had_long) else {
        return Some(mistake(String::new(), change));
    };
    let summary = format!("Add a startupProbe that asks the same and allows {}.", text::duration(threshold * PERIOD));
    let finding = format!("Port {port} is its own, so it may still have been starting.");
    Some(mistake(finding, change).with_fix(Estimate, edit).fix_described_as(summary))
}

fn handler(action: &Action) -> Option<Value> {
    let port = action.port().map(|port| port.parse().map_or(Port::Name(port.into()), Port::Number));
    Some(match action {
        Action::Http { path, .. } => json!({"httpGet": {"path": path, "port": port}}),
        Action::Tcp { .. } => json!({"tcpSocket": {"port": port}}),
        Action::Grpc { .. } => json!({"grpc": {"port": port}}),
        Action::Exec { words, .. } => json!({"exec": {"command": words}}),
        Action::Sleep(_) | Action::Relayed => return None,
    })
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let killed = |log| probed(declaring("http", 8080)).is_killed(PROBE_REFUSED).logging(log);
    let waits = |log| killed(log).says("add:\nstartupProbe: {").has_fix("Estimate", "Deployment/web", &[]);
    let patient = probed(declaring("http", 8080)).app(json!({"livenessProbe": {"initialDelaySeconds": 100}}));
    let throttled = probed(json!({"resources": {"limits": {"cpu": "200m"}}}));
    let of_a_command = app(json!({"livenessProbe": {"exec": {"command": ["check"]}, "failureThreshold": 30}}));
    let over_tls = probed(json!({"livenessProbe": {"httpGet": {"scheme": "HTTPS"}}}));
    vec![
        over_tls.is_killed("HTTP probe failed with statuscode: 503").logging("warming the cache").says("scheme: HTTPS"),
        waits("warming the cache").says("Its log ends: warming the cache."),
        patient.is_killed(PROBE_REFUSED).says("If it is only slow").never_says("may still have been starting"),
        killed("").says("may still").never_says("CPU").has_fix("Estimate", "Deployment/web", &[]),
        patient
            .is_killed(PROBE_REFUSED)
            .logging("Waiting for a lease on shard 3")
            .says("it waits for")
            .never_says("startupProbe"),
        throttled.is_killed(PROBE_REFUSED).says("CPU limit of 200m may slow"),
        of_a_command.is_killed("").says("needs more than its timeoutSeconds of 1").never_says("startupProbe"),
        waits("metrics server listening on :9090"),
        killed("dial tcp db:5432: connect: connection refused").says("db:5432").never_says("add:"),
    ]
}
