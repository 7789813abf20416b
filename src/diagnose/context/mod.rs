//! Beyond the one pod: who is affected, what changed, and whether this is the cause or a victim.

mod abandoned;
mod change;
mod dependency;
mod difference;
mod history;
mod impact;
mod last_edit;
mod manager;
mod node;
mod obstacle;
mod origin;
mod ownership;
mod revision;
mod rollback;

pub use abandoned::Abandoned;
pub use change::{ChangeQuery, failed_after_going_back, previous_state};
pub use dependency::{behind, describe as describe_dependency, service_behind, shared_by_many};
pub use difference::between as difference_between;
pub use history::{History, TRIED_FOR};
pub use impact::{impact, services_without_slices};
pub use last_edit::LastEdit;
pub use manager::{Deployer, HELM_RELEASE, manager, manager_of, mark_of};
pub use node::{only_one_node, trouble as node_trouble};
pub use origin::Origin;
pub use ownership::{Ownership, PodMarks};
pub use revision::{Revision, revision_of};
pub use rollback::{pod_left_behind, withdraw_if_outdated};
