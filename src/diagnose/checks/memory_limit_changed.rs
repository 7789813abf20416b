//! A memory limit that a rollout lowered, or raised in vain.

use super::prelude::*;
use crate::{diagnose::usage::Pattern, model::SMALLEST_MEMORY_LIMIT};

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::OutOfMemory = symptom else { return None };
    subject.failed.container?.memory_limit.filter(|limit| *limit >= SMALLEST_MEMORY_LIMIT)?;
    let memory = subject.failed.memory_use();
    match memory.map(|memory| &memory.pattern) {
        // No limit cures a leak, not even the one from before.
        Some(Pattern::Leak { .. }) => None,
        // The limit from before is the only one that is known to have held its spikes.
        Some(Pattern::Spike { .. }) => lowered(subject),
        Some(Pattern::TooSmall { .. }) if memory?.shows_the_whole_need() => None,
        // Some runtimes fill whatever they get, so a limit that was just raised in vain is not raised again.
        _ => lowered(subject).or_else(|| raised(subject)),
    }
}

fn limits<'a>(subject: &Subject, rollout: &RolloutStep<'a>) -> Option<(&'a str, &'a str)> {
    let (before, now) = rollout.container(subject.name())?;
    before.limit("memory").zip(now.limit("memory"))
}

fn lowered(subject: &Subject) -> Option<Mistake> {
    let (rollout, field) = (subject.since_it_ran_well()?, subject.field().at("resources.limits.memory"));
    let (old, _) = limits(subject, &rollout).filter(|(old, new)| units::bytes(old) > units::bytes(new))?;
    let remedy = format!("Put the memory limit of {} back to {old}.", subject.name());
    let mistake = Mistake::new(field.clone(), format!("{rollout} lowered the limit from {old}."), remedy);
    Some(mistake.given(format!("{} ran out of memory.", subject.name())).with_fix(Exact, Edit::set(field, old)))
}

fn raised(subject: &Subject) -> Option<Mistake> {
    let rollout = subject.last_rollout()?;
    let (old, _) = limits(subject, &rollout).filter(|(old, new)| units::bytes(old) < units::bytes(new))?;
    Some(Mistake::new(
        subject.field().at("resources.limits.memory"),
        format!("Revision {} raised the limit from {old}, and that was not enough.", rollout.to.number),
        "Measure what it really needs before raising it again: run it once with a generous limit, and watch kubectl top pod. \
         If its use only ever grows, that is a leak, which no limit cures.",
    ))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let changed = |from, to| limited_to(to).after(limited_to(from)).runs_out_of_memory();
    vec![
        changed("256Mi", "48Mi")
            .says("lowered the limit from 256Mi")
            .never_says("96Mi")
            .fixed_by(&["+   memory: 256Mi"]),
        changed("48Mi", "64Mi").says("that was not enough").never_says("back to"),
    ]
}
