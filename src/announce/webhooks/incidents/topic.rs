//! What makes diagnoses one incident.

use crate::{
    announce::View,
    diagnose::logs::Endpoint,
    model::{DiagnosisKey, Digest},
    record::{MAX_LINKS, Stored},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum IncidentTopic {
    /// A diagnosis and whatever it causes.
    Root(DiagnosisKey),
    /// A server that cannot be reached and has no diagnosis, as it is outside the cluster or has yet to get one.
    Server(Digest),
}

impl IncidentTopic {
    pub fn of(root: &Stored, view: &View) -> Self {
        let Some((host, port)) = &root.dependency else { return Self::Root(root.key) };
        if let Some(service) = root.unreachable_service(view.cluster) {
            return Self::Server(service.key().into());
        }
        if (Endpoint { host: host.to_string(), port: None }).is_loopback() {
            return Self::Root(root.key);
        }
        // A short name means another server in each namespace.
        let namespace = if host.contains('.') { "" } else { root.namespace() };
        Self::Server(Digest::of(&[namespace, &host.to_lowercase(), &format!("{port:?}")]))
    }
}

/// The diagnosis at the start of its chain of causes, which may be itself. `None` if that one is over, since its
/// victims then only wait for their restart.
pub fn root_of<'a>(diagnosis: &'a Stored, view: &View<'a>) -> Option<&'a Stored> {
    let mut root = diagnosis;
    for _ in 0..MAX_LINKS {
        let Some(link) = root.caused_by else { break };
        root = view.recorder.diagnosis(link).filter(|cause| cause.is_active)?;
    }
    Some(root)
}
