//! A probe that waits too briefly. A hung program times out too, so something must show that an answer comes.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

/// An answer that takes longer than this many seconds is a stall, which a probe should catch.
const SLOWEST_ANSWER: f64 = 10.0;

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let probe = subject.probe_that_got(symptom, &ProbeAnswer::TimedOut)?;
    let (finding, longer) = answered_in_the_log(subject, probe)
        .or_else(|| passes_with_more_time(subject, probe))
        .or_else(|| shortened_by_the_rollout(subject, probe))
        .filter(|(_, longer)| *longer > probe.spec.timeout())?;
    let (kind, field) = (probe.kind, probe.field().at("timeoutSeconds"));
    let mistake =
        Mistake::new(field.clone(), finding, format!("Raise the timeoutSeconds of the {kind}Probe to {longer}."));
    Some(mistake.given(format!("Its {kind} probe times out.")).with_fix(Estimate, Edit::set(field, longer)))
}

fn answered_in_the_log(subject: &Subject, probe: ProbeInSpec) -> Option<(String, i64)> {
    let slowest =
        subject.symptoms.slowest_answer.filter(|it| (probe.spec.timeout() as f64..=SLOWEST_ANSWER).contains(it))?;
    Some((
        format!("Its log shows that {} is answered, in up to {slowest:.1}s.", probe.spec.path()?),
        (2.0 * slowest).ceil() as i64,
    ))
}

fn passes_with_more_time(subject: &Subject, own: ProbeInSpec) -> Option<(String, i64)> {
    let request = |probe: &ProbeSpec| (probe.http_get.clone(), probe.grpc.clone(), probe.exec.clone());
    // A startup probe stops once it has passed, and until then the others are not tried.
    let other = own.others().find(|other| {
        let runs_beside_it = ![own.kind, other.kind].contains(&ProbeKind::Startup) && subject.has_tried(other);
        runs_beside_it && request(other.spec) == request(own.spec) && subject.failures_of(other).is_empty()
    })?;
    let longer = Some(other.spec.timeout()).filter(|longer| *longer > own.spec.timeout())?;
    Some((format!("Its {} probe asks the same, waits {longer}s, and does not time out.", other.kind), longer))
}

fn shortened_by_the_rollout(subject: &Subject, probe: ProbeInSpec) -> Option<(String, i64)> {
    let rollout = subject.since_it_ran_well()?;
    let mut probes = ProbeInSpec::all_of(rollout.spec_before, rollout.container(subject.name())?.0);
    let before = probes.find(|old| old.kind == probe.kind)?.spec.timeout();
    Some((format!("In revision {} it waited {before}s.", rollout.from.number), before))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let patient = with(http_get("/health", 8080), json!({"timeoutSeconds": 5}));
    let killed = |log| probed(json!({})).is_killed(PROBE_TIMED_OUT).logging(log);
    let raised = |example: Example| example.has_fix("Estimate", "Deployment/web", &["+   timeoutSeconds: 5"]);
    vec![
        raised(killed("GET /health 200 2400.5 ms - 2").says("in up to 2.4s")),
        raised(
            app(json!({"readinessProbe": http_get("/", 80)})).is_never_ready(PROBE_TIMED_OUT).logging("GET / 200 2.1s"),
        ),
        raised(probed(json!({"readinessProbe": patient})).is_killed(PROBE_TIMED_OUT)),
        raised(probed(json!({})).after(probed(json!({"livenessProbe": patient}))).is_killed(PROBE_TIMED_OUT)),
        killed(""),
        killed("GET /health 200 3ms\nGET /report 200 4s"),
        killed("GET /health 200 45s"),
    ]
}
