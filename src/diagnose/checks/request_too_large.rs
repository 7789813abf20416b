//! A request for more memory or CPU than any node has that the pod could use.

use super::prelude::*;

pub const CHECK: Check = Check::Spec(find);

const LEAST_MEMORY_FOR_A_CORE: f64 = (256 << 20) as f64;

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let (spec, mut nodes) = subject.without_a_node()?;
    nodes.retain(|node| nodes::selects(spec, node));
    let most_memory = nodes.iter().map(|node| node.allocatable.memory).max().filter(|&most| most > 0)?;
    let most_cores =
        nodes.iter().map(|node| node.allocatable.millicores).max().filter(|&most| most > 0)? as f64 / 1000.0;
    let (memory, cores, mut found) = (requested(spec, "memory") as u64, requested(spec, "cpu"), Vec::new());
    let finding = |request: String, most: &str| {
        format!("It requests {request}, and the largest node that it could use has {most}.")
    };
    if memory > most_memory {
        let most = text::quantity(most_memory);
        found.extend(lower(
            spec,
            ("memory", "memory"),
            finding(format!("{} of memory", text::quantity(memory)), &most),
            &most,
        ));
    }
    if cores > most_cores {
        let (most, finding) = (most_cores.to_string(), finding(format!("{cores} CPUs"), &most_cores.to_string()));
        found.extend(cores_for_millicores(spec, &finding).or_else(|| lower(spec, ("cpu", "CPU"), finding, &most)));
    }
    Some(found.into_iter().map(|it| it.proven_if(subject.no_node_fits()).predicting([Symptom::NoNodeFits])).collect())
}

fn request(container: &ContainerSpec, resource: &str) -> Option<f64> {
    units::number(container.request(resource)?)
}

/// Init containers run one at a time, before the others.
fn requested(spec: &PodSpec, resource: &str) -> f64 {
    let together = spec.containers.iter().filter_map(|it| request(it, resource)).sum();
    spec.init_containers.iter().filter_map(|it| request(it, resource)).fold(together, f64::max)
}

fn lower(spec: &PodSpec, (resource, name): (&str, &str), finding: String, most: &str) -> Option<Mistake> {
    let amount = |container: &ContainerSpec| request(container, resource).unwrap_or(0.0);
    let largest = spec.all_containers().max_by(|a, b| amount(a).total_cmp(&amount(b)))?;
    let among_several =
        if spec.all_containers().count() > 1 { format!(", starting with {}", largest.name) } else { String::new() };
    let remedy = format!("Lower its {name} request below {most}{among_several}, or add a larger node.");
    Some(Mistake::new(spec.field_of(largest).at("resources.requests").at(resource), finding, remedy))
}

/// `cpu: 500` is 500 whole CPUs. Machines have 16, 64 or 96 of them, and millicores are counted in fifties.
/// A limit that is too high does no harm, and one that is too low would throttle the program unseen. So it stays.
fn cores_for_millicores(spec: &PodSpec, finding: &str) -> Option<Mistake> {
    let (container, cores) = spec.all_containers().find_map(|container| {
        let cores = request(container, "cpu").filter(|cores| *cores > 0.0 && cores % 50.0 == 0.0)?;
        let is_lopsided =
            request(container, "memory").map_or(cores >= 100.0, |it| it < cores * LEAST_MEMORY_FOR_A_CORE);
        is_lopsided.then_some((container, cores))
    })?;
    let field = spec.field_of(container).at("resources.requests.cpu");
    let remedy =
        format!("Write the CPU request of {} as {cores}m: without the m, it counts whole CPUs.", container.name);
    Some(Mistake::new(field.clone(), finding, remedy).with_fix(Estimate, Edit::set(field, format!("{cores}m"))))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let requesting = |requests: Value| {
        let web =
            selecting(json!({"pool": "general"})).app(json!({"resources": {"requests": requests, "limits": requests}}));
        web.is_unschedulable("1 Insufficient cpu, 1 Insufficient memory")
    };
    vec![
        requesting(json!({"memory": "16Gi"})).says("requests 16Gi of memory").says("has 8Gi"),
        requesting(json!({"cpu": "500"}))
            .has_fix("Estimate", "Deployment/web", &["+   cpu: 500m"])
            .never_says("limits"),
        requesting(json!({"cpu": "50", "memory": "32Mi"})).has_fix("Estimate", "Deployment/web", &["+   cpu: 50m"]),
        requesting(json!({"cpu": "16", "memory": "512Mi"})).never_says("16m"),
        requesting(json!({"cpu": "128"})).never_says("128m"),
        requesting(json!({"cpu": "16", "memory": "4Gi"})).says("requests 16 CPUs"),
        requesting(json!({"cpu": "16"})).says("requests 16 CPUs"),
        requesting(json!({"cpu": "2"})).never_says("largest node"),
    ]
}
