//! Who else uses an object that a fix would change.
//!
//! Each function gives the words that follow the object's name, such as "is also used by Deployment/web". It gives
//! `None` only if nobody else is known to use it, and nothing that could tell was out of sight.

use std::collections::BTreeSet;

use super::{Setting, Subject, names, settings::is_of_a_host};
use crate::{
    cluster::Kind,
    diagnose::{
        gather,
        world::{self, Lookup, World},
    },
    model::{
        Owner, Pod, Service,
        spec::{ConfigMap, Controller, PodSpec, PodTemplate},
    },
};

const WORKLOADS: [Kind; 4] = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::CronJob];
/// Each costs a request.
const PODS_READ: usize = 15;
/// More names would not be shown, and every workload may use one ConfigMap.
const USERS_COUNTED: usize = 100;

#[derive(Default)]
struct Users {
    names: BTreeSet<String>,
    is_partial: bool,
}

impl Subject<'_> {
    /// A workload that has no pod just now, such as a nightly CronJob, uses its objects too.
    pub fn shares(&self, kind: Kind, name: &str) -> Option<String> {
        let (cluster, neighbours, key) = (self.world.cluster, self.world.neighbours(), format!("{kind}/{name}"));
        // An old ReplicaSet or a finished Job starts no more pods.
        let is_in_use = |owner: &&Owner| match &*owner.this.kind {
            "ReplicaSet" => owner.rollout.wanted > 0,
            "Job" => owner.succeeded.is_none() && owner.failed.is_none(),
            _ => true,
        };
        let owners = neighbours.owners_using(&key).filter(is_in_use).take(USERS_COUNTED);
        let by_template = owners.map(|owner| gather::workload_of_owner(cluster, owner).name.to_string());

        let mut users =
            self.users_among(neighbours.pods_without_a_template(), |spec| Some(spec.references().contains(&key)));
        users.names.extend(by_template.filter(|user| *user != self.failed.workload.name.to_string()));
        // Of saved files, only what they hold is judged.
        let is_listed = |kind| cluster.has_listed(kind, self.world.namespace);
        users.is_partial |= is_listed(Kind::Pod) && !WORKLOADS.into_iter().all(is_listed);
        users.in_words()
    }

    /// Only a client that works shows that the Service does.
    pub fn shares_service(&self, service: &Service) -> Option<String> {
        let is_a_client = |pod: &&Pod| pod.is_working(self.world.now) && !service.selects(&pod.labels);
        self.users_among(self.world.neighbours().pods().filter(is_a_client), |spec| {
            calls(self.world, spec, &service.name)
        })
        .in_words()
    }

    /// Whether replicas of the failing workload itself work with the object as it is.
    pub fn shares_with_its_own_pods(&self) -> Option<String> {
        let mut pods = self.world.cluster.pods_of(self.failed.workload.key());
        // Where a ready pod fails at its work, readiness shows nothing.
        pods.find(|pod| pod.is_working(self.world.now) && self.symptoms.ongoing.is_none())
            .map(|pod| format!("works as it is for pod {}", pod.name))
    }

    /// Reads the first pod of each other workload.
    fn users_among<'p>(
        &self,
        pods: impl Iterator<Item = &'p Pod>,
        uses_it: impl Fn(&PodSpec) -> Option<bool>,
    ) -> Users {
        let (mut users, mut seen) = (Users::default(), BTreeSet::from([self.failed.workload.name.to_string()]));
        for pod in pods {
            let workload = gather::workload_of_pod(self.world.cluster, pod).name.to_string();
            if !seen.insert(workload.clone()) {
                continue;
            }
            if seen.len() > 1 + PODS_READ {
                return Users { is_partial: true, ..users };
            }
            match self.world.get::<PodTemplate>(Kind::Pod, &pod.name).found().and_then(|pod| uses_it(&pod.spec)) {
                Some(is_a_user) => users.names.extend(is_a_user.then_some(workload)),
                None => users.is_partial = true,
            }
        }
        users
    }
}

impl Users {
    fn in_words(self) -> Option<String> {
        if self.names.is_empty() {
            self.is_partial.then(|| "may also be used by workloads that were not read".into())
        } else {
            Some(format!("is also used by {}", names::list(self.names)))
        }
    }
}

/// Whether a variable, argument or ConfigMap of the pod names this Service as a host. `None` if that is unknown.
pub fn calls(world: &World, spec: &PodSpec, service: &str) -> Option<bool> {
    let is_its_name = |word: &&str| {
        word.split('.').next() == Some(service)
            && world::resolve(word, None, world.namespace, None, world.cluster).means(world.namespace, service)
    };
    let hosts_in = |text| str::split(text, |c| !is_of_a_host(c)).filter(is_its_name);
    if spec.all_containers().flat_map(|container| container.texts()).flat_map(hosts_in).next().is_some() {
        return Some(true);
    }
    let mut is_known = true;
    for used in spec.uses().iter().filter(|it| it.kind == "ConfigMap") {
        match world.get::<ConfigMap>(Kind::ConfigMap, &used.source.name) {
            Lookup::Found(config_map) => {
                let mut settings = Setting::all_in(config_map);
                if settings.any(|it| hosts_in(it.value).any(|host| it.names_a_server(host))) {
                    return Some(true);
                }
            }
            // Of saved files, only what they hold is judged.
            Lookup::Unknown => is_known = !world.proves_absence(),
            Lookup::Absent => {}
        }
    }
    is_known.then_some(false)
}

/// Whether any workload of the namespace calls this Service, or one that could not be read may.
pub fn may_be_called(world: &World, service: &str) -> bool {
    WORKLOADS.into_iter().any(|kind| match world.all::<Controller>(kind) {
        Some(all) => all.iter().filter_map(|it| it.spec.pod_spec()).any(|it| calls(world, it, service) != Some(false)),
        None => world.proves_absence(),
    })
}
