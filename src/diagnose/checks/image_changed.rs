//! An image that does not exist, where the last good revision ran another.

use super::prelude::*;
use crate::diagnose::context::TRIED_FOR;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::ImageNotFound = symptom else { return None };
    let rollout = subject.since_it_ran_well()?;
    let (before, now) = rollout.container(subject.name()).filter(|(before, now)| before.image != now.image)?;
    let (old, new, number) = (&before.image, &now.image, rollout.from.number);
    let is_run_by_a_ready_pod = |image: &str| {
        let mut ready = subject.world.cluster.pods_of(subject.failed.workload.key()).filter(|pod| pod.ready);
        ready.any(|pod| pod.container(subject.name()).is_some_and(|it| it.image == image))
    };
    // The registry has lost an image that was in use, and the one before may not fit the data any more.
    if is_run_by_a_ready_pod(new) {
        return None;
    }
    let may_have_run = subject.world.now - rollout.to.created > TRIED_FOR && !is_run_by_a_ready_pod(old);
    let with_the_image = rollout.spec_now.all_containers().filter(|container| container.image == *new);
    let edit: Edit = with_the_image.map(|it| Edit::set(rollout.spec_now.field_of(it).at("image"), old)).collect();
    // With the settings that were made for the new image, the old one has never run.
    let is_all = edit
        .made_to(&rollout.to.template, &Field::of("spec"))
        .is_some_and(|it| it.after == rollout.from.template["spec"]);
    let back = if is_all { old.clone() } else { format!("all of revision {number}") };
    let remedy = format!("Make {new} available if it is the one that is meant, or go back to {back}.");
    let mistake = Mistake::new(subject.field().at("image"), format!("Revision {number} ran {old}."), remedy);
    let mistake = mistake.given(format!("There is no image {new}.")).proven();
    if may_have_run {
        return Some(mistake.only_if(&format!("{new} has never run: the older image may not fit its data")));
    }
    Some(mistake.with_fix(Exact, is_all.then_some(edit)).fix_described_as(format!("Go back to image {old}.")))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let web = app(json!({"image": "shop:11"})).after(app(json!({})));
    let ready = container(replica_on("n2", "aaaaa"), json!({"image": "shop:11"}));
    let gone = "shop:11: not found";

    vec![
        web.clone().beside([ready]).waits("ErrImagePull", gone).never_says("go back"),
        web.clone().rolled_out_at(-7 * 3600).waits("ErrImagePull", gone).says("only if shop:11 has never run"),
        web.waits("ErrImagePull", "docker.io/library/shop:11: not found").fixed_by(&["+   image: shop:1"]),
        web.waits("ErrImagePull", "dial tcp 10.1.1.1:443: i/o timeout"),
        web.app(json!({"args": ["--new"]})).waits("ErrImagePull", "shop:11: not found").says("all of revision 1"),
    ]
}
