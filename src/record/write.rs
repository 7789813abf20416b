//! One request to the API server about one diagnosis, and its answer.

use serde_json::{Map, Value, json};

use super::Finding;
use crate::{api::PodFailureDiagnosis, error::ApiError};

#[derive(Debug)]
pub struct Write {
    pub namespace: String,
    pub name: String,
    pub action: WriteAction,
}

#[derive(Debug)]
pub enum WriteAction {
    Create(Box<PodFailureDiagnosis>),
    /// A merge patch leaves alone the fields that a newer version or a person has added.
    Patch(Value),
    Delete {
        version: Option<String>,
    },
    Fetch,
}

#[derive(Debug)]
pub enum Outcome {
    Written(Box<PodFailureDiagnosis>),
    Fetched(Box<PodFailureDiagnosis>),
    Absent,
    /// Our copy was out of date.
    Conflict,
    Failed(ApiError),
}

/// A write that has landed.
pub struct Written {
    pub before: Option<Box<PodFailureDiagnosis>>,
    pub after: Box<PodFailureDiagnosis>,
    /// The findings that it added to the count.
    pub counted: Vec<Finding>,
}

/// The patch from one version to the next, which fails if the stored one has changed meanwhile.
pub fn patch(old: &PodFailureDiagnosis, new: &PodFailureDiagnosis) -> Value {
    let mut patch = difference(&json!(old), &json!(new));
    patch["metadata"]["resourceVersion"] = json!(old.metadata.resource_version);
    patch
}

/// The JSON merge patch that turns the old value into the new.
fn difference(old: &Value, new: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return new.clone() };
    let mut patch = Map::new();
    for removed in old.keys().filter(|key| !new.contains_key(*key)) {
        patch.insert(removed.clone(), Value::Null);
    }
    for (key, value) in new {
        let change = match old.get(key) {
            Some(old_value) if old_value == value => continue,
            Some(old_value) => difference(old_value, value),
            None => value.clone(),
        };
        patch.insert(key.clone(), change);
    }
    Value::Object(patch)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// Objects with few possible keys, so that two of them overlap. They hold no null, which a merge patch cannot set.
    fn object() -> impl Strategy<Value = Value> {
        fn object_of(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
            prop::collection::btree_map("[a-c]", values, 0..4).prop_map(|fields| json!(fields))
        }
        let scalar = prop::sample::select(vec![json!(0), json!(1), json!(""), json!("a"), json!(true)]);
        object_of(scalar.prop_recursive(3, 24, 3, |inner| {
            prop_oneof![1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::Array), 3 => object_of(inner)]
        }))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 256, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn the_difference_turns_the_old_into_the_new_and_names_nothing_else(old in object(), new in object()) {
            let patch = difference(&old, &new);
            let mut patched = old.clone();
            json_patch::merge(&mut patched, &patch);
            prop_assert_eq!(&patched, &new);
            prop_assert!(!names_an_unchanged_field(&patch, &old, &new), "{patch}");
        }
    }

    fn names_an_unchanged_field(patch: &Value, old: &Value, new: &Value) -> bool {
        let Value::Object(fields) = patch else { return false };
        fields.iter().any(|(key, inner)| old[key] == new[key] || names_an_unchanged_field(inner, &old[key], &new[key]))
    }
}
