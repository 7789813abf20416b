//! Which term of a pod's spec no node meets, and what the nodes have instead.

use serde_json::{Value, json};

use super::{
    Mistake, Scene,
    fix::Proposal,
    json::{self, Json},
    names::{self, Closest},
};
use crate::{
    cluster::units,
    model::{Name, Node},
    text,
};

const REQUIRED_TERMS: &str = "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

pub(super) fn none_fits(scene: &Scene) -> Option<Mistake> {
    let nodes: Vec<_> = scene.cluster.nodes().collect();
    if nodes.is_empty() {
        return None;
    }
    let spec = scene.pod_spec()?;
    let selected: Vec<_> = nodes.iter().copied().filter(|node| selects(spec, node)).collect();
    selector(scene, spec, &nodes)
        .or_else(|| affinity(scene, spec, &nodes))
        .or_else(|| too_large(scene, spec, &selected))
        .or_else(|| tainted(spec, &selected))
}

/// The label that was meant, for one that no node has.
enum Label<'a> {
    Meant { key: &'a str, value: &'a str },
    Unknown(String),
}

/// `None` if some node has it.
fn missing_label<'a>(nodes: &[&'a Node], key: &'a str, value: &'a str) -> Option<Label<'a>> {
    let mut values: Vec<_> = nodes.iter().filter_map(|node| node.labels.get(key)).collect();
    if values.contains(&value) {
        return None;
    }
    values.sort_unstable();
    values.dedup();
    let keys = nodes.iter().flat_map(|node| node.labels.iter()).filter(|(_, its)| *its == value).map(|(key, _)| key);
    // m5.large is no slip for m5.xlarge.
    if key.contains("/instance-") && !values.is_empty() {
        return Some(Label::Unknown(format!("the nodes have only {}", names::list(values))));
    }
    Some(match (names::misspellings(value, values.clone()), names::misspellings(key, keys)) {
        (Closest::One(value), _) => Label::Meant { key, value },
        (Closest::None, Closest::One(key)) => Label::Meant { key, value },
        _ if values.is_empty() => Label::Unknown(format!("no node has a label {key}")),
        _ => Label::Unknown(format!("the nodes have only {}", names::list(values))),
    })
}

fn selector(scene: &Scene, spec: &Value, nodes: &[&Node]) -> Option<Mistake> {
    let mut terms = spec["nodeSelector"].as_object()?.iter();
    let (key, value, label) =
        terms.find_map(|(key, value)| Some((key, value.text(), missing_label(nodes, key, value.text())?)))?;
    Some(wrong_label(scene, "nodeSelector", (key, value), label, |spec, (new_key, new_value)| {
        let selector = spec.get_mut("nodeSelector")?.as_object_mut()?;
        selector.remove(key).filter(|old| old == value)?;
        selector.insert(new_key.into(), json!(new_value));
        Some(())
    }))
}

/// Terms are alternatives, so only a single one can be blamed.
fn affinity(scene: &Scene, spec: &Value, nodes: &[&Node]) -> Option<Mistake> {
    let [term] = spec.pointer(REQUIRED_TERMS)?.items() else { return None };
    let mut expressions = term["matchExpressions"].items().iter().enumerate().filter(|(_, it)| it["operator"] == "In");
    let (index, expression, label) = expressions.find_map(|(index, expression)| {
        let values = expression["values"].items().iter();
        let labels: Option<Vec<_>> =
            values.map(|value| missing_label(nodes, expression["key"].text(), value.text())).collect();
        Some((index, expression, labels?.into_iter().next()?))
    })?;
    let asked = (expression["key"].text(), expression["values"][0].text());
    Some(wrong_label(scene, "node affinity", asked, label, |spec, (key, value)| {
        let own =
            spec.pointer_mut(&format!("{REQUIRED_TERMS}/0/matchExpressions/{index}")).filter(|it| *it == expression)?;
        own["key"] = json!(key);
        own["values"][0] = json!(value);
        Some(())
    }))
}

fn wrong_label(
    scene: &Scene,
    field: &str,
    (key, value): (&str, &str),
    label: Label,
    change: impl FnOnce(&mut Value, (&str, &str)) -> Option<()>,
) -> Mistake {
    let asks = format!("Its {field} asks for {key}={value}");
    match label {
        Label::Unknown(why) => Mistake::new(
            format!("{asks}, but {why}."),
            format!("Add or label a node with {key}={value}, or take that term out of the {field}."),
        ),
        Label::Meant { key: new_key, value: new_value } => {
            let remedy = format!("Change that term of the {field} to {new_key}={new_value}.");
            let proposal = Proposal::exact(&remedy)
                .under(format!("{field}:"))
                .removes(format!("  {key}: {value}"))
                .adds(format!("  {new_key}: {new_value}"));
            let fix = scene.fix_pod(proposal, |spec| {
                change(spec, (new_key, new_value))?;
                let would_take_it = |node: &Node| {
                    node.labels.get(new_key) == Some(new_value) && selects(spec, node) && obstacle(spec, node).is_none()
                };
                scene.cluster.nodes().any(would_take_it).then_some(())
            });
            let is_sure = names::is_surely_a_slip(key, new_key) || names::is_surely_a_slip(value, new_value);
            let mistake = Mistake::new(format!("{asks}, but the nodes have {new_key}={new_value}."), remedy);
            mistake.with_fix(fix).unless_another(is_sure, &format!("{new_key}={new_value}"))
        }
    }
}

fn too_large(scene: &Scene, spec: &Value, nodes: &[&Node]) -> Option<Mistake> {
    let request = |container: &Value, resource: &str| {
        units::number(container["resources"]["requests"][resource].text()).unwrap_or(0.0)
    };
    let most_of = |resource: &str| {
        let largest = json::containers(spec).max_by(|a, b| request(a, resource).total_cmp(&request(b, resource)));
        let among_several = largest.filter(|_| json::containers(spec).count() > 1);
        among_several.map(|container| format!(", starting with {}", container.name())).unwrap_or_default()
    };
    let requested = |resource: &str| -> f64 {
        let amount = |container: &Value| request(container, resource);
        let together: f64 = spec["containers"].items().iter().map(amount).sum();
        json::containers(spec).map(amount).fold(together, f64::max)
    };
    let most_memory = nodes.iter().map(|node| node.allocatable.memory).max().filter(|&most| most > 0)?;
    let memory = requested("memory") as u64;
    if memory > most_memory {
        let (memory, most) = (text::quantity(memory), text::quantity(most_memory));
        return Some(Mistake::new(
            format!("It requests {memory} of memory, and the largest node that it could use has {most}."),
            format!("Lower its memory request below {most}{}, or add a larger node.", most_of("memory")),
        ));
    }
    let most_cores =
        nodes.iter().map(|node| node.allocatable.millicores).max().filter(|&most| most > 0)? as f64 / 1000.0;
    let cores = requested("cpu");
    if cores <= most_cores {
        return None;
    }
    let finding = format!("It requests {cores} CPUs, and the largest node that it could use has {most_cores}.");
    Some(cores_for_millicores(scene, spec, &finding).unwrap_or_else(|| {
        Mistake::new(
            finding,
            format!("Lower its CPU request below {most_cores}{}, or add a larger node.", most_of("cpu")),
        )
    }))
}

/// `cpu: 500` is 500 whole CPUs. Machines have 16, 64 or 96 of them, and millicores are counted in fifties.
fn cpu_without_its_unit(container: &Value) -> Option<f64> {
    const LEAST_MEMORY_FOR_A_CORE: f64 = (256 << 20) as f64;
    let requested = |resource: &str| units::number(container["resources"]["requests"][resource].text());
    let cores = requested("cpu").filter(|cores| *cores > 0.0 && cores % 50.0 == 0.0)?;
    let is_lopsided = requested("memory").map_or(cores >= 100.0, |memory| memory < cores * LEAST_MEMORY_FOR_A_CORE);
    is_lopsided.then_some(cores)
}

/// A limit that is too high does no harm, and one that is too low would throttle the program unseen. So it stays.
fn cores_for_millicores(scene: &Scene, spec: &Value, finding: &str) -> Option<Mistake> {
    let (container, cores) = json::containers(spec).find_map(|it| Some((it, cpu_without_its_unit(it)?)))?;
    let remedy =
        format!("Write the CPU request of {} as {cores}m: without the m, it counts whole CPUs.", container.name());
    let proposal = Proposal::estimate(&remedy).under("requests:").changes("cpu", cores, format!("{cores}m"));
    let fix = scene.fix_pod(proposal, |spec| {
        json::container_mut(spec, container.name())?["resources"]["requests"]["cpu"] = json!(format!("{cores}m"));
        Some(())
    });
    Some(Mistake::new(finding, remedy).with_fix(fix))
}

/// A taint is there to keep pods away, so no fix tolerates it.
fn tainted(spec: &Value, nodes: &[&Node]) -> Option<Mistake> {
    let mut taints: Vec<_> = nodes.iter().map(|node| obstacle(spec, node)).collect::<Option<_>>()?;
    taints.sort_unstable();
    taints.dedup();
    // The node's own state sets these, and they pass with it.
    if taints.is_empty() || taints.iter().any(|(key, _)| key.starts_with("node.kubernetes.io/")) {
        return None;
    }
    let taints = names::list(
        taints.iter().map(|(key, value)| if value.is_empty() { key.to_string() } else { format!("{key}={value}") }),
    );
    Some(Mistake::new(
        format!("Each node that it could use has a taint that it does not tolerate: {taints}."),
        format!("If the pod belongs on those nodes, give it a toleration for {taints}. If not, add a node without."),
    ))
}

fn selects(spec: &Value, node: &Node) -> bool {
    let selector = &spec["nodeSelector"];
    selector.keys().into_iter().all(|key| node.labels.get(key) == selector[key].as_str())
}

/// A taint of the node that the pod does not tolerate.
fn obstacle<'a>(spec: &Value, node: &'a Node) -> Option<&'a (Name, Name)> {
    let tolerates = |key: &str, value: &str| {
        spec["tolerations"].items().iter().any(|it| match it["operator"].text() {
            "Exists" => it["key"].text().is_empty() || it["key"] == key,
            _ => it["key"] == key && it["value"].text() == value,
        })
    };
    node.taints.iter().find(|(key, value)| !tolerates(key, value))
}
