//! `128m` is thousandths of a byte, and `128` is bytes. Such a limit also breaks the pod's sandbox and token volume.

use super::prelude::*;
use crate::model::SMALLEST_MEMORY_LIMIT;

pub const CHECK: Check = Check::Spec(find);

/// A smaller number may as well stand for gibibytes.
const SMALLEST_USUAL_LIMIT: u64 = 32 << 20;

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let spec = subject.spec()?;
    Some(spec.all_containers().filter_map(|container| in_container(subject, spec, container)).collect())
}

fn in_container(subject: &Subject, spec: &PodSpec, container: &ContainerSpec) -> Option<Mistake> {
    let (name, written) = (&container.name, container.limit("memory")?);
    let (limit, resources) = (in_mebibytes(written)?, spec.field_of(container).at("resources"));
    let unit = if written.ends_with('m') { "m means thousandths of a byte" } else { "a bare number counts bytes" };
    let finding = format!("The memory limit of {name} is written {written}, and {unit}.");
    let mistake =
        Mistake::new(resources.at("limits.memory"), finding, format!("Write the memory of {name} as {limit}."));
    let mistake = mistake.proven().predicting([Symptom::OutOfMemory, Symptom::NotSetUp]);
    if units::bytes(&limit)? < SMALLEST_USUAL_LIMIT {
        return Some(mistake.only_if("mebibytes are meant, and not Gi"));
    }
    // A request that the template leaves out follows the limit.
    let request = subject.template().and_then(|template| in_mebibytes(template.container(name)?.request("memory")?));
    let of_the_request = request.map(|request| Edit::set(resources.at("requests.memory"), request));
    Some(
        mistake
            .with_fix(Exact, Edit::set(resources.at("limits.memory"), limit).and(of_the_request.unwrap_or_default())),
    )
}

fn in_mebibytes(amount: &str) -> Option<String> {
    let number: u32 = amount.strip_suffix('m').unwrap_or(amount).parse().ok()?;
    (units::bytes(amount)? < SMALLEST_MEMORY_LIMIT && number >= 4).then(|| format!("{number}Mi"))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    // The token's volume is in memory, and no larger than the limit.
    let error = "MountVolume.SetUp failed for volume \"kube-api-access-x\" : write ca.crt: no space left on device";
    let without_its_token =
        |pod| vec![repeated(&pod, "FailedMount", error, 100, 200), waiting(pod, "ContainerCreating", "")];
    vec![
        limited_to("128m").runs_out_of_memory().fixed_by(&["+   memory: 128Mi"]),
        limited_to("8").runs_out_of_memory().says("only if mebibytes are meant"),
        limited_to("384m").with_pod(without_its_token).says("written 384m").fixed_by(&["+   memory: 384Mi"]),
        limited_to("384Mi").with_pod(without_its_token).never_says("written"),
    ]
}
