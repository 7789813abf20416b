//! Reads what the cluster stores: the diagnoses with their episodes, and the schedules of CronJobs.

use k8s_openapi::api::batch::v1::CronJob;
use kube::{Api, Client, Resource, api::ListParams, core::NamespaceResourceScope};
use serde::de::DeserializeOwned;

use super::episode::{Episode, Past, Scope, Source, Workload};
use crate::{
    api::{self, PodFailureDiagnosis},
    commands::output::sanitized,
    error::{ApiError, Error},
    k8s,
    model::Time,
};

pub async fn read(client: &Client, scope: &Scope) -> Result<Vec<PodFailureDiagnosis>, Error> {
    let all = list::<PodFailureDiagnosis>(client, scope).await.map_err(|error| match error.code {
        Some(404) => {
            Error::Usage("this cluster stores no diagnoses: install poddiag's operator, or give --prometheus".into())
        }
        Some(403) if scope.namespaces.is_empty() => Error::Usage(format!("{error}. Choose a namespace with -n")),
        _ => Error::api("list diagnoses", error),
    })?;
    Ok(all.into_iter().filter(|diagnosis| scope.has(&Workload::of(diagnosis))).map(sanitized).collect())
}

/// Without them a CronJob's failures are only counted by the day.
pub async fn cron_jobs(client: &Client, scope: &Scope) -> Vec<CronJob> {
    list(client, scope).await.unwrap_or_default()
}

async fn list<K>(client: &Client, scope: &Scope) -> Result<Vec<K>, ApiError>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + DeserializeOwned + std::fmt::Debug,
{
    let mut apis: Vec<Api<K>> = scope.namespaces.iter().map(|name| Api::namespaced(client.clone(), name)).collect();
    apis.extend(apis.is_empty().then(|| Api::all(client.clone())));
    let mut all = Vec::new();
    for api in apis {
        k8s::for_each_page(6 * k8s::TIMEOUT, &api, ListParams::default(), |page| all.extend(page)).await?;
    }
    Ok(all)
}

pub fn past(diagnoses: &[PodFailureDiagnosis]) -> Past {
    let episodes: Vec<_> = diagnoses.iter().flat_map(episodes_of).collect();
    let mut notes = vec![
        "A diagnosis is deleted once it has been resolved for the operator's --retention, 24h by default, so earlier \
         incidents may be missing. With --prometheus they are counted too."
            .to_owned(),
    ];
    let has_lost_some =
        |diagnosis: &PodFailureDiagnosis| diagnosis.status.episode > diagnosis.status.earlier_episodes.len() as i64 + 1;
    if diagnoses.iter().any(has_lost_some) {
        notes.push(format!(
            "Some diagnoses had more episodes than they store, which is {} at most.",
            api::EPISODE_ITEMS + 1
        ));
    }
    Past { source: Source::Diagnoses, seen_from: episodes.iter().map(|episode| episode.began).min(), episodes, notes }
}

/// How far back resolved diagnoses are known to be kept. One that is still open says nothing about that.
pub fn kept_since(diagnoses: &[PodFailureDiagnosis]) -> Option<Time> {
    diagnoses.iter().filter_map(|diagnosis| Some(diagnosis.current_episode()?.ended?.as_second())).min()
}

pub fn episodes_of(diagnosis: &PodFailureDiagnosis) -> impl Iterator<Item = Episode> {
    let stored = diagnosis.current_episode().into_iter().chain(diagnosis.status.earlier_episodes.iter().cloned());
    stored.map(|episode| Episode {
        workload: Workload::of(diagnosis),
        team: diagnosis.status.team.clone(),
        container: diagnosis.spec.container.clone().unwrap_or_default(),
        cause: diagnosis.spec.cause.clone(),
        severity: episode.severity,
        is_a_victim: episode.victim,
        began: episode.began.as_second(),
        ended: episode.ended.map(|ended| ended.max(episode.began).as_second()),
    })
}
