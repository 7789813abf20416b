//! What an ending must name, kept apart from the diagnosis, which may be gone by then.

use std::sync::Arc;

use kube::core::{ObjectMeta, TypeMeta};
use serde::{Deserialize, Serialize};

use crate::{
    api::{DiagnosisSchema, Identity, PodFailureDiagnosis, Severity, State, Status},
    model::DiagnosisKey,
    record::Stored,
};

/// It holds only names, since it is stored outside the diagnosis's namespace.
#[derive(Clone, Serialize, Deserialize)]
pub struct IncidentSummary {
    namespace: String,
    name: String,
    uid: Option<String>,
    spec: Identity,
    team: Option<String>,
    episode: i64,
    /// Of the incident, as last told.
    pub severity: Severity,
}

impl IncidentSummary {
    pub fn of(diagnosis: &Stored, severity: Severity) -> Self {
        let PodFailureDiagnosis { metadata, spec, status, .. } = diagnosis.unpack();
        Self {
            namespace: metadata.namespace.unwrap_or_default(),
            name: metadata.name.unwrap_or_default(),
            uid: metadata.uid,
            spec,
            team: status.team,
            episode: status.episode,
            severity,
        }
    }

    pub fn key(&self) -> DiagnosisKey {
        DiagnosisKey::of(&self.namespace, &self.name)
    }

    /// Takes the place of the deleted diagnosis. It has ended, and no condition says why.
    pub fn stand_in(&self) -> Arc<Stored> {
        let Self { namespace, name, uid, spec, team, episode, severity } = self.clone();
        let diagnosis = PodFailureDiagnosis {
            types: TypeMeta::resource::<DiagnosisSchema>(),
            metadata: ObjectMeta { namespace: Some(namespace), name: Some(name), uid, ..Default::default() },
            spec,
            status: Status { state: State::Resolved, episode, severity, team, ..Default::default() },
        };
        Stored::new(&diagnosis).into()
    }
}
