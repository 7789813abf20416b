//! A CPU limit that holds a container back until its probe times out.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

/// What it would use without the limit cannot be seen, so there is no fix.
fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Probe(_, ProbeAnswer::TimedOut) = symptom else { return None };
    let ((limit, percent), field) = (subject.failed.throttling()?, subject.field().at("resources.limits.cpu"));
    let millicores = (2000.0 * units::number(limit)?).max(250.0).round();
    let remedy = format!(
        "Raise its CPU limit of {limit}. If it uses up the new one too, it is overloaded or stuck in a loop. As a starting point:\n{}",
        subject.to_paste(&Edit::set(field.clone(), format!("{millicores}m")))
    );
    let premise = format!("{} was throttled in {percent}% of the periods in which it ran.", subject.name());
    Some(Mistake::new(field, "", remedy).given(premise).adding_to_the_remedy())
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let killed = probed(json!({"resources": {"limits": {"cpu": "200m"}}})).is_killed(PROBE_TIMED_OUT);
    let throttled = |percent| killed.clone().using(Usage { throttled: Some(percent), ..Usage::default() });
    vec![throttled(80).says("-c app --limits=cpu=400m"), throttled(2).never_says("CPU limit")]
}
