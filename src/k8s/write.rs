//! Writes diagnoses and Events.

#[cfg(test)]
mod tests;

use k8s_openapi::{
    api::core::v1::{Event, EventSource},
    apimachinery::pkg::apis::meta::v1::Time,
};
use kube::{
    Api, Client,
    api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions},
};

use super::{TIMEOUT, within};
use crate::{
    api::PodFailureDiagnosis,
    error::ApiError,
    record::{Outcome, Write, WriteAction},
};

pub async fn write_diagnosis(client: Client, write: Write) -> Outcome {
    let api = Api::namespaced(client, &write.namespace);
    let is_create = matches!(write.action, WriteAction::Create(_));
    match within(TIMEOUT, send(&api, &write)).await {
        Ok(outcome) => outcome,
        Err(error) if error.is_conflict() => Outcome::Conflict,
        // A create gets a 404 only if the namespace or the CRD is missing, which is a fault.
        Err(error) if error.is_not_found() && !is_create => Outcome::Absent,
        Err(error) => Outcome::Failed(error),
    }
}

async fn send(api: &Api<PodFailureDiagnosis>, write: &Write) -> kube::Result<Outcome> {
    let field_manager = Some("poddiag".to_owned());
    Ok(match &write.action {
        WriteAction::Create(new) => {
            let params = PostParams { field_manager, dry_run: false };
            Outcome::Written(api.create(&params, new).await?.into())
        }
        WriteAction::Patch(patch) => {
            let params = PatchParams { field_manager, ..Default::default() };
            Outcome::Written(api.patch(&write.name, &params, &Patch::Merge(patch)).await?.into())
        }
        WriteAction::Delete { version } => {
            let preconditions = Preconditions { resource_version: version.clone(), uid: None };
            api.delete(&write.name, &DeleteParams::default().preconditions(preconditions)).await?;
            Outcome::Absent
        }
        WriteAction::Fetch => Outcome::Fetched(api.get(&write.name).await?.into()),
    })
}

/// Stamps the Event with the time of sending, since exporters drop old ones, and names us in both fields that they match.
pub async fn create_event(client: Client, event: Event) -> Result<(), ApiError> {
    let now = Some(Time(jiff::Timestamp::now()));
    let event = Event {
        source: Some(EventSource { component: Some("poddiag".into()), host: None }),
        reporting_component: Some("poddiag".into()),
        count: Some(1),
        first_timestamp: now.clone(),
        last_timestamp: now,
        ..event
    };
    let api = Api::<Event>::namespaced(client, event.metadata.namespace.as_deref().unwrap_or("default"));
    match within(TIMEOUT, api.create(&PostParams::default(), &event)).await {
        // Its name follows from what it says, so it has been sent before.
        Err(error) if error.is_conflict() => Ok(()),
        answer => answer.map(drop),
    }
}
