//! Reads the workload that is being fixed, with its pods.

use std::collections::HashSet;

use kube::{
    Client,
    api::{DeleteParams, ListParams, Patch, PatchParams, Preconditions},
};
use serde_json::{Value, json};

use crate::{
    cluster::{self, Cluster, Kind, NewestRevision, Object, Source},
    error::ApiError,
    k8s::{self, TIMEOUT, within},
    model::{self, Name, Owner, Pod, Reference, Time, Uid},
};

pub struct LiveWorkload {
    pub client: Client,
    pub namespace: Name,
    pub object: Reference,
}

/// The workload at one moment.
pub struct WorkloadState {
    pub owner: Owner,
    /// The whole object, for the settings that only this command reads.
    pub object: Value,
    /// Its pods, and its ReplicaSets or Jobs.
    pub cluster: Cluster,
    /// The pods that lose files when they are deleted.
    pub with_an_empty_dir: HashSet<Uid>,
    pub now: Time,
}

impl LiveWorkload {
    /// `None` if it has been deleted.
    pub async fn read(&self) -> Result<Option<WorkloadState>, ApiError> {
        let (mut cluster, now) = (Cluster::default(), model::now());
        let Some((owner, object)) = self.read_itself().await? else { return Ok(None) };
        let selected = ListParams::default().labels(&owner.selector.to_selector());
        let (controllers, pods) = match Kind::of(&self.object) {
            Some(Kind::Deployment) => (self.list(Kind::ReplicaSet, selected.clone()).await?, selected),
            // Another project need not give its ReplicaSets the labels of their pods.
            None => (self.list(Kind::ReplicaSet, ListParams::default()).await?, selected),
            Some(Kind::CronJob) => (self.list(Kind::Job, selected).await?, ListParams::default().labels("job-name")),
            _ => (Vec::new(), selected),
        };
        let mut with_an_empty_dir = HashSet::new();
        for (part, json) in controllers.into_iter().chain(self.list(Kind::Pod, pods).await?) {
            let mut volumes = json["spec"]["volumes"].as_array().into_iter().flatten();
            if let Object::Pod(pod) = &part
                && volumes.any(|volume| volume.get("emptyDir").or(volume.get("ephemeral")).is_some())
            {
                with_an_empty_dir.insert(pod.id);
            }
            cluster.apply(part, now);
        }
        cluster.apply(Object::Owner(owner.clone()), now);
        Ok(Some(WorkloadState { owner: *owner, object, cluster, with_an_empty_dir, now }))
    }

    pub fn is(&self, kind: Kind) -> bool {
        Kind::of(&self.object) == Some(kind)
    }

    async fn read_itself(&self) -> Result<Option<(Box<Owner>, Value)>, ApiError> {
        let Some(kind) = Kind::of(&self.object) else {
            return match k8s::read_object(&self.client, &self.namespace, &self.object).await {
                Err(error) if error.is_not_found() => Ok(None),
                read => read.map(|object| Some((cluster::custom::owner(&object).into(), object))),
            };
        };
        let named = ListParams::default().fields(&format!("metadata.name={}", self.object.name));
        let Some((Object::Owner(owner), object)) = self.list(kind, named).await?.pop() else { return Ok(None) };
        Ok(Some((owner, object)))
    }

    async fn list(&self, kind: Kind, params: ListParams) -> Result<Vec<(Object, Value)>, ApiError> {
        let read = |raw: k8s::Raw| {
            Some((cluster::decode(kind, raw.json.get()).ok()??, serde_json::from_str(raw.json.get()).ok()?))
        };
        let mut objects = Vec::new();
        let take = |page: Vec<k8s::Raw>| objects.extend(page.into_iter().filter_map(read));
        k8s::for_each_page(TIMEOUT, &self.api(kind), params, take).await?;
        Ok(objects)
    }

    fn api(&self, kind: Kind) -> kube::Api<k8s::Raw> {
        k8s::api_of(&self.client, &Source::new(kind, Some(self.namespace.clone())))
    }

    pub async fn delete_pod(&self, pod: &Pod, dry_run: bool) -> Result<(), ApiError> {
        self.delete(Kind::Pod, &pod.name, &pod.uid, dry_run).await
    }

    pub async fn delete_replica_set(&self, set: &Owner) -> Result<(), ApiError> {
        self.delete(Kind::ReplicaSet, &set.this.name, set.this.uid.as_deref().unwrap_or_default(), false).await
    }

    /// By its UID, since a StatefulSet's next pod has the same name.
    async fn delete(&self, kind: Kind, name: &str, uid: &str, dry_run: bool) -> Result<(), ApiError> {
        let preconditions = Preconditions { uid: Some(uid.into()), resource_version: None };
        let params = DeleteParams { dry_run, ..DeleteParams::background().preconditions(preconditions) };
        match within(TIMEOUT, self.api(kind).delete(name, &params)).await {
            Err(error) if error.is_not_found() || error.is_conflict() => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    pub async fn scale_replica_set(&self, set: &Owner, replicas: u32) -> Result<(), ApiError> {
        let (api, patch) = (self.api(Kind::ReplicaSet), Patch::Merge(json!({"spec": {"replicas": replicas}})));
        within(TIMEOUT, api.patch(&set.this.name, &PatchParams::default(), &patch)).await.map(drop)
    }
}

impl std::fmt::Display for LiveWorkload {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.object.fmt(formatter)
    }
}

impl WorkloadState {
    /// Those that are meant to run.
    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.all_pods().filter(|pod| pod.deletion().is_none() && !pod.is_finished())
    }

    pub fn all_pods(&self) -> impl Iterator<Item = &Pod> {
        self.cluster.pods_of(self.owner.key()).map(|pod| &**pod)
    }

    /// Its ReplicaSets or Jobs.
    pub fn controllers(&self) -> impl Iterator<Item = &Owner> {
        self.cluster.owners_controlled_by(self.owner.key())
    }

    pub fn newest(&self) -> NewestRevision<'_> {
        NewestRevision::of(&self.owner, &self.cluster)
    }

    pub fn working_pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods().filter(|pod| pod.is_working(self.now))
    }
}
