//! Plain, small types for what the rules read of a cluster. Their free text is already sanitized.

mod container;
mod event;
mod field;
mod id;
mod labels;
mod name;
mod name_index;
mod owner;
mod packed;
mod pod;
mod queue;
mod series;
mod service;
mod shares;
pub mod spec;

pub use container::*;
pub use event::*;
pub use field::*;
pub use id::*;
pub use labels::*;
pub use name::*;
pub use name_index::NameIndex;
pub use owner::*;
pub use packed::Packed;
pub use pod::*;
pub use queue::*;
pub use series::*;
pub use service::*;
pub use shares::*;

/// Seconds since 1970. Kubernetes cuts the times in a status to whole seconds.
pub type Time = i64;
pub type Seconds = i64;

pub fn now() -> Time {
    jiff::Timestamp::now().as_second()
}

/// A status condition.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Condition {
    pub reason: Name,
    pub message: String,
    pub since: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: Name,
    pub health: NodeHealth,
    pub ready: Condition,
    /// The conditions that hold, of MemoryPressure, DiskPressure, PIDPressure and NetworkUnavailable.
    pub pressures: Vec<Name>,
    pub is_cordoned: bool,
    /// Whether an autoscaler or the cloud has announced that it is about to go.
    pub is_being_removed: bool,
    /// When its Node object was deleted. Its pods outlive it by a minute, and so its last state is kept for a while.
    pub deleted: Option<Time>,
    pub labels: Labels,
    /// The keys and values of those that keep pods away.
    pub taints: Vec<(Name, Name)>,
    pub allocatable: Allocatable,
}

/// What a node has for its pods. Zero where that is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Allocatable {
    pub millicores: u64,
    pub memory: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeHealth {
    Ready,
    NotReady,
    /// Its kubelet has stopped reporting.
    Silent,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Namespace {
    pub uid: String,
    pub terminating: bool,
    pub labels: Labels,
}
