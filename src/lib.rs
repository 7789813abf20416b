//! poddiag says why Kubernetes pods fail.
//!
//! This library serves only the project's own binaries and benchmarks. It has no API for other crates.
//! docs/architecture.md describes the modules. Each imports only from those above it in this list.

#![doc(hidden)]

// Plain data.
mod text;

mod error;

mod model;

mod cause;

mod api;

// The core, which does no I/O and is told the time.
mod sections;

mod cluster;

mod diagnose;

mod record;

mod pipeline;

mod import;

// Everything that talks to the outside.
mod outbound;

mod prometheus;

mod k8s;

mod source;

mod announce;

mod control_plane;

mod commands;

pub mod bench;
#[cfg(test)]
mod testing;

pub use commands::main;
