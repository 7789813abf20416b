//! Taints on all nodes that the pod could use. A taint is there to keep pods away, so no fix tolerates it.

use std::collections::BTreeSet;

use super::prelude::*;

pub const CHECK: Check = Check::Spec(find);

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let (spec, nodes) = subject.without_a_node()?;
    let selected = nodes.into_iter().filter(|node| nodes::selects(spec, node));
    let taints: BTreeSet<_> = selected.map(|node| nodes::obstacle(spec, node)).collect::<Option<_>>()?;
    // The node's own state sets these, and they pass with it.
    if taints.is_empty() || taints.iter().any(|(key, _)| key.starts_with("node.kubernetes.io/")) {
        return None;
    }
    let taints =
        names::list(taints.iter().map(|(key, value)| format!("{key}={value}").trim_end_matches('=').to_owned()));
    let mistake = Mistake::new(
        Field::of("tolerations"),
        format!("Each node that it could use has a taint that it does not tolerate: {taints}."),
        format!("If the pod belongs on those nodes, give it a toleration for {taints}. If not, add a node without."),
    );
    Some(vec![mistake.predicting([Symptom::NoNodeFits])])
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let in_pool = |pool: &str| selecting(json!({"pool": pool})).is_unschedulable(NO_MATCH);
    vec![in_pool("training").says("does not tolerate: gpu=true"), in_pool("general").never_says("gpu")]
}
