//! One change that should heal a failure.

use serde_json::Value;

use super::{Resource, json::Json};
use crate::{
    api::{self, FixKind, FixTarget, ManagedBy},
    diagnose::context,
};

#[derive(Clone, Debug)]
pub struct Fix {
    /// What is stored and shown. It holds no value of a variable or key.
    pub description: api::Fix,
    /// What `poddiag fix` sends. It may hold such values, so it is never stored.
    pub edit: Option<Edit>,
}

#[derive(Clone, Debug)]
pub enum Edit {
    /// Replaces one part of an object, if that part is still as it was.
    Replace {
        resource: Resource,
        pointer: String,
        before: Value,
        after: Value,
    },
    Create(Vec<(Resource, Value)>),
}

/// What a fix says of itself.
pub(super) struct Proposal {
    kind: FixKind,
    summary: String,
    diff: Vec<String>,
}

impl Proposal {
    /// The facts determine it.
    pub fn exact(summary: impl Into<String>) -> Self {
        Self { kind: FixKind::Exact, summary: summary.into(), diff: Vec::new() }
    }

    pub fn estimate(summary: impl Into<String>) -> Self {
        Self { kind: FixKind::Estimate, ..Self::exact(summary) }
    }

    pub fn widening_access(summary: impl Into<String>) -> Self {
        Self { kind: FixKind::WidensAccess, ..Self::exact(summary) }
    }

    /// A line of the diff that only says where the change is.
    pub fn under(self, line: impl AsRef<str>) -> Self {
        self.line(' ', line.as_ref())
    }

    pub fn removes(self, line: impl AsRef<str>) -> Self {
        self.line('-', line.as_ref())
    }

    pub fn adds(self, line: impl AsRef<str>) -> Self {
        self.line('+', line.as_ref())
    }

    /// Changes the value of one field, under the line before.
    pub fn changes(self, field: &str, from: impl std::fmt::Display, to: impl std::fmt::Display) -> Self {
        self.removes(format!("  {field}: {from}")).adds(format!("  {field}: {to}"))
    }

    fn line(mut self, sign: char, line: &str) -> Self {
        self.diff.push(format!("{sign} {line}"));
        self
    }

    /// `None` if `change` finds nothing to change in that part of the object.
    pub fn replacing(
        self,
        resource: Resource,
        object: &Value,
        pointer: &str,
        change: impl FnOnce(&mut Value) -> Option<()>,
    ) -> Option<Fix> {
        let before = object.pointer(pointer)?.clone();
        let mut after = before.clone();
        change(&mut after)?;
        if after == before {
            return None;
        }
        let edit = Edit::Replace { resource, pointer: pointer.into(), before, after };
        Some(self.into_fix(resource, object, edit))
    }

    /// The first object stands for them all.
    pub fn creating(self, objects: Vec<(Resource, Value)>) -> Option<Fix> {
        let (resource, first) = objects.first()?.clone();
        Some(self.into_fix(resource, &first, Edit::Create(objects)))
    }

    fn into_fix(self, resource: Resource, object: &Value, edit: Edit) -> Fix {
        let managed_by = manager_of(object).filter(|_| matches!(edit, Edit::Replace { .. }));
        let object = FixTarget {
            api_version: resource.api().api_version,
            kind: resource.to_string(),
            name: object.name().into(),
            namespace: object["metadata"]["namespace"].text().into(),
        };
        let description =
            api::Fix { summary: self.summary, kind: self.kind, object, diff: self.diff.join("\n"), managed_by };
        Fix { description, edit: Some(edit) }
    }
}

fn manager_of(object: &Value) -> Option<ManagedBy> {
    let metadata = &object["metadata"];
    let controller = metadata["ownerReferences"].items().iter().find(|owner| owner["controller"] == true);
    let controller = controller.map(|owner| format!("{}/{}", owner["kind"].text(), owner.name()));
    let mark = |key: &str| metadata["annotations"][key].as_str().or(metadata["labels"][key].as_str());
    let field_managers: Vec<_> =
        metadata["managedFields"].items().iter().map(|entry| entry["manager"].text()).collect();
    context::manager(controller, mark, &field_managers)
}
