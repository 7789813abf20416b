//! Notice: finds each new failure, once, in the stream of updates.

mod runs;
mod suspects;

pub use runs::{EndedRun, ended_runs};
pub use suspects::{Patience, SuspectId, Suspects};
