//! The harness. Whatever a test makes through it is removed when the test ends.
//!
//! ```ignore
//! let ns = Cluster::shared().namespace("example");
//! let _operator = ns.operator(&[]);
//! ns.apply(&Workload::job("report", "exit 1"));
//! assert_eq!(ns.await_diagnosis("report", "ApplicationError").occurrences(), 1);
//! ```

mod cluster;
mod command;
mod image;
mod namespace;
mod objects;
mod rollout;
mod operator;
mod prometheus;
mod proxy;
mod puppets;
pub mod receiver;
mod wait;
mod workload;

pub use cluster::Cluster;
pub use command::{Outcome, Run, poddiag, released, repo};
pub use namespace::Namespace;
pub use objects::{Diagnosis, Event, items, text};
pub use operator::{Operator, free_address};
pub use prometheus::Prometheus;
pub use proxy::{Fault, Proxy};
pub use puppets::{Puppets, stamp};
pub use wait::{SETTLE, consistently, eventually};
pub use workload::{CRASH_ON_DEMAND, SERVE, Workload};
