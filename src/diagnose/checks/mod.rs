//! Checks find the mistakes in a workload and the objects around it. docs/contributing.md says how to add one.
//!
//! A log is untrusted. It gives only symptoms, and every fix must be borne out by the cluster's own objects.

// This list is the registry, which build.rs reads. Where several checks guess at one symptom, the first wins.

// What only shows before a deploy
mod api_version_not_served;
mod field_invalid;
mod field_immutable;
mod admission_denies;
mod number_as_float;
mod node_port_out_of_range;
mod service_removed;
mod quota_too_small;

// Hooks
mod hook_too_early;

// Variables
mod reference_too_early;
mod reference_not_expanded;
mod service_link_collision;
mod variable_empty;
mod variable_misspelt;
mod variable_removed;
mod variable_prefixed;
mod config_map_missing;
mod config_key_missing;
mod variable_in_other_container;
mod config_map_not_loaded;
mod variable_missing;

// Other objects
mod secret_renamed;
mod service_account_missing;
mod claim_missing;
mod storage_class_missing;
mod claim_fits_no_volume;
mod volume_handle_shared;
mod right_missing;
mod password_refused;
mod aws_identity_unused;

// Commands and files
mod command_not_split;
mod script_line_ends;
mod script_misspelt;
mod sub_path_wrong;
mod script_not_executable;
mod user_may_be_root;
mod file_not_in_volume;
mod token_not_mounted;
mod mount_path_misspelt;
mod file_mounted_elsewhere;
mod mount_in_other_container;
mod volume_hides_file;
mod path_read_only;
mod fs_group_missing;
mod path_not_accessible;
mod file_mode_too_open;
mod volume_full;

// Hosts and Services
mod dns_policy_wrong;
mod setting_ignored;
mod quota_keeps_service_out;
mod cluster_dns_down;
mod pod_name_unknown;
mod address_outdated;
mod host_unknown;
mod host_is_loopback;
mod network_policy_blocks;
mod selector_matches_nothing;
mod selector_too_wide;
mod service_port_missing;
mod protocol_mismatch;
mod serves_only_loopback;
mod target_port_wrong;
mod server_down;
mod server_failed;
mod mesh_not_ready;
mod server_logs_errors;
mod webhook_backend_down;
mod port_taken;
mod headless_service_missing;
mod load_balancer_pending;

// Ingresses and routes
mod ingress_class_missing;
mod route_not_attached;
mod reference_not_granted;
mod backend_missing;
mod backend_port_missing;
mod backend_without_pods;

// What is stuck
mod runs_missed;
mod rollout_stuck;
mod budget_allows_no_eviction;
mod budgets_overlap;
mod autoscaler_target_missing;
mod autoscaler_blind;
mod claim_pending;
mod quota_used_up;
mod api_extension_down;
mod deletion_stuck;
mod condition_failing;

// Probes
mod listens_on_loopback;
mod probe_port_wrong;
mod probe_port_name_unknown;
mod probe_request_wrong;
mod probe_protocol_wrong;
mod probe_too_early;
mod probe_timeout_short;
mod cpu_limit_low;

// Nodes and quotas
mod node_label_missing;
mod resource_not_offered;
mod request_too_large;
mod taint_not_tolerated;
mod node_cordoned;
mod node_unfit;
mod volume_out_of_reach;
mod old_pod_in_the_way;
mod pod_affinity_unmet;
mod nodes_full;
mod quota_exceeded;
mod outside_limit_range;

// Memory
mod memory_unit_wrong;
mod storage_unit_wrong;
mod memory_limit_overridden;
mod memory_limit_changed;
mod heap_too_large;
mod replicas_differ;
mod memory_limit_low;
mod heap_too_small;

// What changed, and what is left
mod changed_on_admission;
mod image_changed;
mod image_runs_elsewhere;
mod setting_rejected;
mod config_map_edited;
mod config_file_rejected;
mod errors_repeat;

use prelude::*;

/// Each gives `None` where it could not look, or has nothing to say.
pub enum Check {
    /// It needs no failure, and says which symptoms each mistake predicts.
    Spec(fn(&Subject) -> Option<Vec<Mistake>>),
    /// It is asked about each symptom of a failure.
    Symptom(for<'a> fn(&'a Subject<'a>, &Symptom) -> Option<Mistake>),
    /// It is asked about each variable that the error names, and that the container does not get.
    Variable(fn(&Subject, &Lacking) -> Option<Mistake>),
    /// It is asked about each server that a pod could not reach, and about each port of each Service.
    Destination(fn(&Destination) -> Option<Mistake>),
    /// It is asked about each route, Service, workload and the like, and about any object that is asked for by name.
    Resource(fn(&Resource) -> Option<Vec<Mistake>>),
}

/// Each with its id.
pub static CHECKS: &[(&str, Check)] = &include!(concat!(env!("OUT_DIR"), "/checks.rs"));

/// One test for each check, which runs its examples.
#[cfg(test)]
mod examples {
    use crate::testing::examples::verify;

    include!(concat!(env!("OUT_DIR"), "/check_examples.rs"));
}

/// What most checks use.
mod prelude {
    pub use serde_json::json;

    pub use super::Check;
    #[cfg(test)]
    pub use crate::testing::examples::Example;
    pub(crate) use crate::text;
    pub use crate::{
        api::FixKind::{Estimate, Exact, WidensAccess},
        cluster::{Kind, units},
        diagnose::{
            classify::ProbeKind,
            edit::Edit,
            placement::*,
            review::{Mistake, Place},
            subject::{names::Closest, *},
            symptoms::*,
            way,
            world::{Host, Lookup, Planned, Rejected},
        },
        model::{Field, Node, Owner, Pod, RouteBackend, Seconds, Service, Time, UnknownFields, spec::*},
    };
}
