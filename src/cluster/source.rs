//! Where objects come from, and what is heard from there.

use super::{Kind, Object};
use crate::{
    error::ApiError,
    model::{Listing, Name},
};

/// Where Kubernetes files the Events of objects that have no namespace.
const NODE_EVENTS_NAMESPACE: &str = "default";

/// One kind, in one namespace or in all.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub kind: Kind,
    pub namespace: Option<Name>,
    /// Empty for every object.
    pub field_selector: &'static str,
}

#[derive(Debug)]
pub enum Update {
    /// `live` is false for an object from a list, whose changes may be old.
    Applied {
        object: Object,
        live: bool,
    },
    Deleted(Object),
    /// A list has ended. Objects of this source that are not among these were deleted unseen.
    Listed(Source, Listing),
    Undecodable {
        kind: Kind,
        namespace: String,
        name: String,
        error: String,
    },
    Failed {
        source: Source,
        error: ApiError,
    },
    /// A watch that had failed delivers again.
    Recovered(Source),
}

impl Source {
    pub fn new(kind: Kind, namespace: Option<Name>) -> Self {
        Self { kind, namespace, field_selector: "" }
    }

    /// The Events about nodes, if these sources leave them out. They tell of reboots and of a node's lack of memory.
    pub fn missing_node_events<'a>(sources: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let namespace = Some(NODE_EVENTS_NAMESPACE.into());
        let is_missing = !sources.into_iter().any(Self::covers_node_events);
        is_missing.then_some(Self { kind: Kind::Event, namespace, field_selector: "involvedObject.kind=Node" })
    }

    pub fn covers_node_events(&self) -> bool {
        self.kind == Kind::Event && self.covers(NODE_EVENTS_NAMESPACE)
    }

    pub fn is_only_node_events(&self) -> bool {
        self.kind == Kind::Event && !self.field_selector.is_empty()
    }

    /// Whether it is limited to one of these namespaces.
    pub fn is_in_any(&self, namespaces: &[Name]) -> bool {
        self.namespace.as_ref().is_some_and(|own| namespaces.contains(own))
    }

    pub fn covers(&self, namespace: &str) -> bool {
        self.namespace.as_ref().is_none_or(|own| *own == namespace)
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}", self.kind.resource().plural)?;
        self.namespace.iter().try_for_each(|namespace| write!(formatter, " in {namespace}"))
    }
}
