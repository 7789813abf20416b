//! A container that is ready, and logs the same errors again and again.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Repeats(errors) = symptom else { return None };
    let errors: Vec<_> = errors.iter().map(|error| format!("{} times: {}", error.count, error.line)).collect();
    let finding = format!(
        "{} of pod {} is ready, but its recent log repeats an error, {}",
        subject.name(),
        subject.failed.pod_name(),
        errors.join("; and ")
    );
    Some(Mistake::new(subject.field(), finding, subject.failed.read_the_log()))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let logging =
        |times| app(json!({})).is_healthy().logging(&"ERROR cannot write order 17 to the queue\n".repeat(times));
    vec![logging(5).says("5 times: "), logging(1).never_says("times")]
}
