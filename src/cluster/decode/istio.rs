//! Istio points each probe and HTTP hook at its own sidecar. Advice must speak of the one that is in the team's manifest.

use std::collections::HashMap;

use super::container::WireHandler;
use crate::model::Action;

/// The sidecar's variable that holds the original probes, by the path that took the place of each.
pub const PROBES_VARIABLE: &str = "ISTIO_KUBE_APP_PROBERS";

pub struct OriginalProbes(HashMap<String, WireHandler>);

impl OriginalProbes {
    pub fn parse(variable: Option<&str>) -> Self {
        Self(variable.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default())
    }

    /// What this action stands for, or `None` if Istio has not rewritten it.
    pub fn behind(&self, action: &Action) -> Option<Action> {
        let Action::Http { path, .. } = action else { return None };
        let relayed = path.strip_prefix("/app-health/").or(path.strip_prefix("/app-lifecycle/"))?;
        let (_container, check) = relayed.split_once('/')?;
        let is_rewritten = matches!(check, "livez" | "readyz" | "startupz" | "prestopz" | "poststartz");
        is_rewritten.then(|| self.0.get(path).map_or(Action::Relayed, WireHandler::action))
    }
}
