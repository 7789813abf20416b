//! An image that does not exist, where the last good revision ran another.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::ImageNotFound = symptom else { return None };
    let rollout = subject.since_it_ran_well()?;
    let (before, now) = rollout.container(subject.name()).filter(|(before, now)| before.image != now.image)?;
    let (old, new, number) = (&before.image, &now.image, rollout.from.number);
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
    Some(mistake.with_fix(Exact, is_all.then_some(edit)).fix_described_as(format!("Go back to image {old}.")))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let web = app(json!({"image": "shop:11"})).after(app(json!({})));
    vec![
        web.waits("ErrImagePull", "docker.io/library/shop:11: not found").fixed_by(&["+   image: shop:1"]),
        web.waits("ErrImagePull", "dial tcp 10.1.1.1:443: i/o timeout"),
        web.app(json!({"args": ["--new"]})).waits("ErrImagePull", "shop:11: not found").says("all of revision 1"),
    ]
}
