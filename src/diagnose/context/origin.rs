//! Where the failures of a diagnosis come from.

use crate::{
    api::PodFailureDiagnosis,
    cluster::Cluster,
    model::{Name, ObjectKey, Owner, Pod, Uid},
};

pub struct Origin {
    pub namespace: Name,
    pub workload: ObjectKey,
    /// The pod of the newest failure.
    pub latest_pod: Option<Uid>,
    latest_job: Option<ObjectKey>,
}

impl Origin {
    pub fn of(diagnosis: &PodFailureDiagnosis) -> Self {
        let (namespace, latest) = (diagnosis.namespace(), diagnosis.status.latest.as_ref());
        Self {
            namespace: namespace.into(),
            workload: diagnosis.workload_key(),
            latest_pod: latest.map(|latest| Uid::of(&latest.pod_uid)),
            latest_job: latest.and_then(|latest| latest.job.as_ref()).map(|job| ObjectKey::of(namespace, "Job", job)),
        }
    }

    /// The pod of the newest failure, or else any of the workload's.
    pub(super) fn pod<'a>(&self, cluster: &'a Cluster) -> Option<&'a Pod> {
        let latest = self.latest_pod.and_then(|id| cluster.pod(id));
        latest.or_else(|| cluster.pods_of(self.workload).next()).map(|pod| &**pod)
    }

    /// The workload's own object, or else the Job of the newest failure, even if it has just been deleted.
    pub(super) fn owner<'a>(&self, cluster: &'a Cluster) -> Option<&'a Owner> {
        cluster.owner_or_deleted(self.workload).or_else(|| cluster.owner_or_deleted(self.latest_job?))
    }
}
