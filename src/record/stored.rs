//! A stored diagnosis as it is held in memory, where there may be thousands.

use super::is_news;
use crate::{
    api::{self, CausedBy, Dependency, PodFailureDiagnosis, Severity},
    cause::Cause,
    cluster::Cluster,
    diagnose::context::{self, Origin},
    model::{ContainerKey, DiagnosisKey, Name, ObjectKey, Packed, Reference, Service, Time},
};

/// The whole diagnosis is compressed. The fields repeat what is read of many diagnoses at a time.
pub struct Stored {
    whole: Packed<PodFailureDiagnosis>,

    pub key: DiagnosisKey,
    pub name: Box<str>,
    pub uid: Option<Box<str>>,
    pub generation: Option<i64>,
    pub resource_version: Option<Box<str>>,

    pub origin: Origin,
    pub workload: Reference,
    pub container: Option<Name>,
    pub cause: Cause,
    pub team: Option<Name>,
    pub runbook_url: Option<Name>,
    pub exit_code: Option<i32>,

    pub is_active: bool,
    pub is_news: bool,
    pub is_provisional: bool,
    pub has_healed: bool,
    pub severity: Severity,
    pub episode: i64,
    pub occurrences: i64,
    pub opened_at: Time,
    pub last_seen: Time,
    pub recovering_since: Option<Time>,
    /// When it was last resolved or reopened.
    pub state_changed: Time,

    /// The Services in its impact.
    pub services: Box<[ObjectKey]>,
    /// How many of them have no endpoint that is ready.
    pub services_down: usize,
    /// The host and port that it cannot reach.
    pub dependency: Option<(Name, Option<i32>)>,
    pub caused_by: Option<DiagnosisKey>,
    pub victims: i64,
    pub notified: Box<[Name]>,
}

impl Stored {
    pub fn new(diagnosis: &PodFailureDiagnosis) -> Self {
        let PodFailureDiagnosis { metadata, spec, status, .. } = diagnosis;
        let services = status.impact.iter().map(|it| ObjectKey::of(diagnosis.namespace(), "Service", &it.service));
        Self {
            whole: Packed::new(diagnosis),

            key: diagnosis.key(),
            name: diagnosis.name().into(),
            uid: metadata.uid.as_deref().map(Into::into),
            generation: metadata.generation,
            resource_version: metadata.resource_version.as_deref().map(Into::into),

            origin: Origin::of(diagnosis),
            workload: diagnosis.workload(),
            container: spec.container.as_deref().map(Into::into),
            cause: diagnosis.cause(),
            team: status.team.as_deref().map(Into::into),
            runbook_url: status.runbook_url.as_deref().map(Into::into),
            exit_code: status.latest.as_ref().and_then(|latest| latest.exit_code),

            is_active: diagnosis.is_active(),
            is_news: is_news(diagnosis),
            is_provisional: diagnosis.is_provisional(),
            has_healed: diagnosis.has_healed(),
            severity: status.severity,
            episode: status.episode,
            occurrences: status.occurrences,
            opened_at: api::unstamp(status.opened_at),
            last_seen: api::unstamp(status.last_seen),
            recovering_since: status.recovering_since.map(|since| since.as_second()),
            state_changed: api::unstamp(diagnosis.resolution().and_then(|condition| condition.last_transition_time)),

            services: services.collect(),
            services_down: status.impact.iter().filter(|impact| impact.ready_endpoints == 0).count(),
            dependency: status.dependency.as_ref().map(|it| (it.host.as_str().into(), it.port)),
            caused_by: status.caused_by.as_ref().map(CausedBy::key),
            victims: status.victims,
            notified: status.notified.iter().map(|line| line.as_str().into()).collect(),
        }
    }

    /// This takes too long to do for each diagnosis at each look.
    pub fn unpack(&self) -> PodFailureDiagnosis {
        self.whole.unpack()
    }

    /// Whether it is active, and its pods are not all ready again.
    pub fn is_failing(&self) -> bool {
        self.is_active && self.recovering_since.is_none()
    }

    pub fn namespace(&self) -> &Name {
        &self.origin.namespace
    }

    pub fn workload_key(&self) -> ObjectKey {
        self.origin.workload
    }

    pub fn container_key(&self) -> ContainerKey {
        let container = self.container.as_deref().unwrap_or_default();
        ContainerKey::of(self.namespace(), &self.workload.kind, &self.workload.name, container)
    }

    /// The Service that it cannot reach.
    pub fn unreachable_service<'a>(&self, cluster: &'a Cluster) -> Option<&'a Service> {
        let (host, port) = self.dependency.as_ref()?;
        context::service_behind(&Dependency { host: host.to_string(), port: *port }, &self.origin, cluster)
    }
}
