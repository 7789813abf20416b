//! A memory limit or an image that the last rollout changed, or that was wrong from the start.

use serde_json::{Value, json};

use super::{
    Mistake, Scene,
    fix::Proposal,
    json::{self, Json},
    revisions::Rollout,
};
use crate::cluster::units;

/// No container starts in less, so such a limit has the wrong unit.
const SMALLEST_LIMIT: u64 = 1 << 20;
/// A smaller number may as well stand for gibibytes.
const SMALLEST_USUAL_LIMIT: u64 = 32 << 20;

pub(super) fn memory_limit<'a>(scene: &Scene<'a>) -> Option<Mistake> {
    let limit = scene.failed.container?.memory_limit?;
    if limit < SMALLEST_LIMIT {
        return limit_too_small_to_start(scene);
    }
    let limits = |rollout: &Rollout<'a>| {
        let (before, now) = rollout.container(scene.name())?;
        before["resources"]["limits"]["memory"].as_str().zip(now["resources"]["limits"]["memory"].as_str())
    };
    let last = scene.last_rollout()?;
    let good = scene.since_it_ran_well();
    let lowered = good.as_ref().and_then(|good| Some((good, limits(good)?)));
    let Some((rollout, (old, new))) = lowered.filter(|(_, (old, new))| units::bytes(old) > units::bytes(new)) else {
        let (old, _) = limits(&last).filter(|(old, new)| units::bytes(old) < units::bytes(new))?;
        return Some(Mistake::new(
            format!("Revision {} raised the limit from {old}, and that was not enough.", last.to.number),
            "Measure what it really needs before raising it again: run it once with a generous limit, and watch \
             kubectl top pod. If its use only ever grows, that is a leak, which no limit cures.",
        ));
    };
    let remedy = format!("Put the memory limit of {} back to {old}.", scene.name());
    let fix = scene.fix_container(Proposal::exact(&remedy).under("limits:").changes("memory", new, old), |container| {
        *container.pointer_mut("/resources/limits/memory")? = json!(old);
        Some(())
    });
    Some(Mistake::new(format!("{rollout} lowered the limit from {old}."), remedy).with_fix(fix))
}

/// `128m` is thousandths of a byte, and `128` is bytes. Such a limit also breaks the pod's sandbox and token volume.
pub(super) fn limit_too_small_to_start(scene: &Scene) -> Option<Mistake> {
    let mut containers = scene.failed.pod?.template.containers.iter();
    let name = &*containers.find(|it| it.memory_limit.is_some_and(|limit| limit < SMALLEST_LIMIT))?.name;
    let resources = &json::container(scene.pod_spec()?, name)?["resources"];
    let meant = |amount: &Value| {
        let number: u32 = amount.text().strip_suffix('m').unwrap_or(amount.text()).parse().ok()?;
        (units::bytes(amount.text())? < SMALLEST_LIMIT && number >= 4).then(|| format!("{number}Mi"))
    };
    let (written, limit) = (resources["limits"]["memory"].text(), meant(&resources["limits"]["memory"])?);
    let remedy = format!("Write the memory of {name} as {limit}.");
    let parts: Vec<_> = ["requests", "limits"]
        .into_iter()
        .filter_map(|part| Some((part, meant(&resources[part]["memory"])?)))
        .collect();
    let mut proposal = Proposal::exact(&remedy);
    for (part, amount) in &parts {
        proposal = proposal.under(format!("{part}:")).changes("memory", resources[part]["memory"].text(), amount);
    }
    let fix = scene.fix_pod(proposal, |spec| {
        let container = json::container_mut(spec, name)?;
        for (part, amount) in parts {
            // A request that the template leaves out follows the limit.
            if let Some(own) = container.pointer_mut(&format!("/resources/{part}/memory")) {
                *own = json!(amount);
            }
        }
        Some(())
    });
    let unit = if written.ends_with('m') { "m means thousandths of a byte" } else { "a bare number counts bytes" };
    let mistake = Mistake::new(format!("The memory limit of {name} is written {written}, and {unit}."), remedy);
    if units::bytes(&limit)? < SMALLEST_USUAL_LIMIT {
        return Some(mistake.only_if("mebibytes are meant, and not Gi"));
    }
    Some(mistake.with_fix(fix))
}

pub(super) fn image(scene: &Scene) -> Option<Mistake> {
    let rollout = scene.since_it_ran_well()?;
    let (before, now) = rollout.container(scene.name())?;
    let (old, new) = before["image"].as_str().zip(now["image"].as_str()).filter(|(old, new)| old != new)?;
    let proposal = Proposal::exact(format!("Go back to image {old}.")).changes("image", new, old);
    let fix = scene.fix_pod(proposal, |spec| {
        for container in json::containers(rollout.to.pod_spec).filter(|container| container["image"] == new) {
            json::container_mut(spec, container.name())?["image"] = json!(old);
        }
        // With the settings that were made for the new image, the old one has never run.
        (spec == rollout.from.pod_spec).then_some(())
    });
    let number = rollout.from.number;
    let back = if fix.is_some() { old.into() } else { format!("all of revision {number}") };
    let remedy = format!("Make {new} available if it is the one that is meant, or go back to {back}.");
    Some(Mistake::new(format!("Revision {number} ran {old}."), remedy).with_fix(fix))
}
