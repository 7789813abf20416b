//! A change to one object. The diff, the patch and the line to paste all follow from it, so they cannot disagree.

mod patch;
mod shown;

pub use patch::Patch;
use serde::Serialize;
use serde_json::{Value, json};

use crate::model::Field;

#[derive(Clone, Debug, Default)]
pub struct Edit {
    changes: Vec<FieldChange>,
    new_objects: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
struct FieldChange {
    field: Field,
    operation: Operation,
    /// Whether the variable or argument that it changes is quoted in the failure already, and so may be shown.
    shows_values: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Operation {
    Set(Value),
    Remove,
    Append(Value),
    Prepend(Value),
    MoveToEnd,
    /// Puts `new` in the place of `old` at these offsets of a text.
    Rewrite {
        offsets: Vec<usize>,
        old: String,
        new: String,
    },
}

impl Edit {
    fn of(field: Field, operation: Operation) -> Self {
        Self { changes: vec![FieldChange { field, operation, shows_values: false }], new_objects: Vec::new() }
    }

    /// It also makes the maps above the field that are missing.
    pub fn set(field: Field, value: impl Serialize) -> Self {
        Self::of(field, Operation::Set(without_nulls(json!(value))))
    }

    pub fn remove(field: Field) -> Self {
        Self::of(field, Operation::Remove)
    }

    pub fn append(list: Field, item: impl Serialize) -> Self {
        Self::of(list, Operation::Append(without_nulls(json!(item))))
    }

    pub fn prepend(list: Field, item: impl Serialize) -> Self {
        Self::of(list, Operation::Prepend(without_nulls(json!(item))))
    }

    pub fn move_to_end(item: Field) -> Self {
        Self::of(item, Operation::MoveToEnd)
    }

    /// Puts another label in the place of one, in a map of labels.
    pub fn relabel(labels: &Field, old_key: &str, key: &str, value: &str) -> Self {
        let set = Self::set(labels.key(key), value);
        if old_key == key { set } else { set.and(Self::remove(labels.key(old_key))) }
    }

    /// `new` is shown, and the rest of the text is not.
    pub fn rewrite(text: Field, offsets: Vec<usize>, old: &str, new: &str) -> Self {
        Self::of(text, Operation::Rewrite { offsets, old: old.into(), new: new.into() })
    }

    /// The first object stands for them all.
    pub fn create(new_objects: Vec<Value>) -> Self {
        Self { changes: Vec::new(), new_objects }
    }

    pub fn showing_values(mut self) -> Self {
        self.changes.iter_mut().for_each(|change| change.shows_values = true);
        self
    }

    /// Both edits. A change that they share is made once.
    pub fn and(mut self, mut other: Self) -> Self {
        other.changes.retain(|change| !self.changes.contains(change));
        self.changes.extend(other.changes);
        self.new_objects.extend(other.new_objects);
        self
    }

    /// Whether it was worked out from fields that a pod and its template agree on. Admission may have changed the pod,
    /// and a CronJob's template may have been mended since its last run.
    pub fn holds_for(&self, pod_spec: &Value, template_spec: &Value) -> bool {
        let mut replacing =
            self.changes.iter().filter(|it| !matches!(it.operation, Operation::Append(_) | Operation::Prepend(_)));
        replacing.all(|FieldChange { field, .. }| match (field.find(pod_spec), field.find(template_spec)) {
            // The API server gives some switches their default only in a pod.
            (Some(Value::Bool(_)), None) => true,
            (in_the_pod, in_the_template) => in_the_pod == in_the_template,
        })
    }
}

impl FromIterator<Self> for Edit {
    fn from_iter<I: IntoIterator<Item = Self>>(edits: I) -> Self {
        edits.into_iter().fold(Self::default(), Self::and)
    }
}

fn without_nulls(mut value: Value) -> Value {
    crate::model::drop_nulls(&mut value);
    value
}
