//! A label that the pod asks of its node, and that no node has.

use std::collections::BTreeSet;

use super::prelude::*;
use crate::model::Node;

pub const CHECK: Check = Check::Spec(find);

const REQUIRED_TERMS: &str = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let (spec, nodes) = subject.without_a_node()?;
    let is_missing = |key: &str, value: &str| nodes.iter().all(|node| node.labels.get(key) != Some(value));
    let mut found = Vec::new();
    for (key, value) in spec.node_selector.iter().filter(|(key, value)| is_missing(key, value)) {
        let selector = Field::of("nodeSelector");
        let edit = |new_key: &str, new_value: &str| Edit::relabel(&selector, key, new_key, new_value);
        found.push(missing(spec, &nodes, ("nodeSelector", selector.key(key)), (key, value), edit));
    }
    // Terms are alternatives, so only a single one can be blamed.
    let required = spec
        .affinity
        .node_affinity
        .as_ref()
        .and_then(|it| it.required_during_scheduling_ignored_during_execution.as_ref());
    if let Some([term]) = required.map(|it| &it.node_selector_terms[..]) {
        for (index, expression) in
            term.match_expressions.iter().flatten().enumerate().filter(|(_, it)| it.operator == "In")
        {
            let (key, values) = (&expression.key, expression.values.as_deref().unwrap_or_default());
            let Some(value) = values.first().filter(|_| values.iter().all(|value| is_missing(key, value))) else {
                continue;
            };
            let field = Field::of(REQUIRED_TERMS).index(0).at("matchExpressions").index(index);
            let edit = |key: &str, value: &str| {
                Edit::set(field.at("key"), key).and(Edit::set(field.at("values").index(0), value))
            };
            found.push(missing(spec, &nodes, ("node affinity", field.clone()), (key, value), edit));
        }
    }
    Some(found.into_iter().map(|it| it.proven_if(subject.no_node_fits()).predicting([Symptom::NoNodeFits])).collect())
}

fn missing(
    spec: &PodSpec,
    nodes: &[&Node],
    (part, field): (&str, Field),
    (key, value): (&str, &str),
    edit: impl FnOnce(&str, &str) -> Edit,
) -> Mistake {
    let values: BTreeSet<_> = nodes.iter().filter_map(|node| node.labels.get(key)).collect();
    let keys = nodes.iter().flat_map(|node| node.labels.iter()).filter(|(_, its)| *its == value).map(|(key, _)| key);
    let asks = format!("Its {part} asks for {key}={value}");
    // m5.large is no slip for m5.xlarge.
    let is_a_size = key.contains("/instance-") && !values.is_empty();
    let (new_key, new_value) = match (names::misspellings(value, values.clone()), names::misspellings(key, keys)) {
        (Closest::One(value), _) if !is_a_size => (key, value),
        (Closest::None, Closest::One(key)) if !is_a_size => (key, value),
        _ => {
            let why = if values.is_empty() {
                format!("no node has a label {key}")
            } else {
                format!("the nodes have only {}", names::list(values))
            };
            let remedy = format!("Add or label a node with {key}={value}, or take that term out of the {part}.");
            return Mistake::new(field, format!("{asks}, but {why}."), remedy);
        }
    };
    let would_take_it = |node: &&Node| {
        let mut other_terms = spec.node_selector.iter().filter(|(other, _)| *other != key);
        node.labels.get(new_key) == Some(new_value)
            && other_terms.all(|(key, value)| node.labels.get(key) == Some(value))
            && nodes::obstacle(spec, node).is_none()
    };
    let label = format!("{new_key}={new_value}");
    let mistake = Mistake::new(
        field,
        format!("{asks}, but the nodes have {label}."),
        format!("Change that term of the {part} to {label}."),
    );
    let is_sure = names::is_surely_a_slip(key, new_key) || names::is_surely_a_slip(value, new_value);
    mistake
        .with_fix(Exact, nodes.iter().any(would_take_it).then(|| edit(new_key, new_value)))
        .unless_another(is_sure, &label)
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let unmatched = |selector| selecting(selector).is_unschedulable(NO_MATCH);
    let terms =
        json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": "pool", "operator": "In", "values": ["genral"]}]}]});
    let affinity = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}});
    vec![
        unmatched(json!({"pool": "genral"})).fixed_by(&["-   pool: genral", "+   pool: general"]),
        unmatched(json!({"Pool": "general"})).fixed_by(&["+   pool: general"]),
        selecting(json!({})).pod(json!({"affinity": affinity})).is_unschedulable(NO_MATCH).fixed_by(&[]),
        unmatched(json!({"pool": "genral", "zone": "us-1a"})).says("the nodes have pool=general"),
        unmatched(json!({"pool": "generalb"})).says("but only if pool=general is meant"),
        unmatched(json!({"pool": "trainig"})).says("the nodes have pool=training"),
        unmatched(json!({"zone": "eu-1b"})).says("have only eu-1a"),
        unmatched(json!({"node.kubernetes.io/instance-type": "m5.xlarge"})).says("have only m5.large"),
    ]
}
