//! Whether an object of nearly the wanted name belongs with the workload.
//!
//! A pod that writes to the wrong database is ready too, so no trial can show that such a guess was right.

use kube::core::ObjectMeta;

use super::{
    Subject,
    names::{self, Closest},
};
use crate::{
    diagnose::world::World,
    model::{Labels, NameIndex, spec::ConfigMap},
};

const RELEASE: &str = "app.kubernetes.io/instance";
/// The last parts of the keys of labels that say which release an object is of, and which stage, region or tenant.
const OF_A_RELEASE: [&str; 2] = ["instance", "release"];
const OF_A_STAGE: [&str; 8] = ["env", "environment", "stage", "region", "zone", "tenant", "customer", "track"];
/// What follows a workload's name in that of its own ConfigMap.
const OF_SETTINGS: [&str; 8] = ["config", "configmap", "conf", "cm", "env", "environment", "settings", "vars"];

pub type LabelPairs<'a> = Vec<(&'a str, &'a str)>;

impl<'a> Subject<'a> {
    fn labels(&self) -> Option<&'a Labels> {
        self.failed.pod.map(|pod| &pod.labels).or(self.owner.map(|owner| &owner.pod_labels))
    }

    /// What the names of its own objects begin with: shop-eu and shop-eu-api for shop-eu-api, but not shop.
    fn prefixes(&self) -> Vec<&'a str> {
        let workload = &*self.failed.workload.name.name;
        let release = self.labels().and_then(|labels| labels.get(RELEASE));
        let stem = workload.rsplit_once('-').map(|(stem, _)| stem);
        let stem = stem.filter(|stem| release.is_none_or(|release| stem.starts_with(release)));
        [Some(workload), release, stem].into_iter().flatten().collect()
    }

    /// The stem of its name is left out: web-db is not for web-staging, nor prod-billing for prod-orders.
    fn sure_prefixes(&self) -> impl Iterator<Item = &'a str> {
        [&*self.failed.workload.name.name].into_iter().chain(self.labels().and_then(|labels| labels.get(RELEASE)))
    }

    /// Whether a name begins with that of the workload or of its Helm release.
    pub fn has_its_prefix(&self, name: &str) -> bool {
        self.prefixes().iter().any(|prefix| format!("{name}-").starts_with(&format!("{prefix}-")))
    }

    /// The names that misspell the wanted one, or else add the workload's prefix to it.
    /// Every namespace has names that end in "config", so no other prefix counts.
    pub fn closest<'n>(&self, wanted: &str, all: &'n NameIndex, may_be_meant: impl Fn(&&str) -> bool) -> Closest<'n> {
        names::misspellings(wanted, all.near(wanted).into_iter().filter(&may_be_meant)).or_else(|| {
            let own = self.prefixes().into_iter().flat_map(|prefix| all.with_the_first_word(prefix));
            names::prefixed(wanted, own.filter(&may_be_meant))
        })
    }

    /// Whether `near` can only have been meant for `wanted`, going by its name and the labels of its object.
    pub fn is_surely_meant(&self, wanted: &str, near: &str, labels: &LabelPairs) -> bool {
        let lacks_its_prefix = self.sure_prefixes().any(|prefix| near == format!("{prefix}-{wanted}"));
        let is_a_slip = names::is_surely_a_slip(wanted, near) && !self.spells_it_the_same(wanted, near);
        (lacks_its_prefix || is_a_slip) && self.may_own(labels)
    }

    /// Whether the word that `near` lacks is in the workload's own name or labels too, and so is no slip.
    fn spells_it_the_same(&self, wanted: &str, near: &str) -> bool {
        let values = self.labels().into_iter().flat_map(Labels::iter).map(|(_, value)| value);
        let own: Vec<_> = values.chain([&*self.failed.workload.name.name]).flat_map(names::words).collect();
        let (wanted, near) = (names::words(wanted), names::words(near));
        wanted.concat() != near.concat() && wanted.iter().any(|word| !near.contains(word) && own.contains(word))
    }

    /// Whether this is the workload's one ConfigMap, as api-config is and api-staging or api-7h2k9 need not be.
    pub fn is_its_own_config_map(&self, config_map: &ConfigMap) -> bool {
        let ending = config_map.name().strip_prefix(&*self.failed.workload.name.name);
        let is_plain = |ending: &str| ending.is_empty() || OF_SETTINGS.iter().any(|word| ending == format!("-{word}"));
        ending.is_some_and(is_plain) && self.may_own(&labels_of(&config_map.metadata))
    }

    /// Whether this Service is of the workload's own release, and the only one that its name could stand for.
    pub fn is_its_own_service(&self, name: &str) -> bool {
        let has_one_more_word = name
            .rsplit_once('-')
            .is_some_and(|(stem, last)| self.sure_prefixes().any(|prefix| prefix == stem) && !names::is_a_stage(last));
        has_one_more_word && labels_of_service(self.world, name).is_some_and(|labels| self.may_own(&labels))
    }

    /// False if one of these labels puts its object elsewhere than the workload.
    fn may_own(&self, theirs: &LabelPairs) -> bool {
        let own = self.labels().into_iter().chain(self.owner.map(|owner| &owner.labels)).flat_map(Labels::iter);
        belong_together(&own.collect(), theirs)
    }
}

/// Its own labels, those that it selects, and those of the pods behind it.
pub fn labels_of_service<'a>(world: &World<'a>, name: &str) -> Option<LabelPairs<'a>> {
    let cluster = world.cluster;
    let service = cluster.services.get(world.namespace, name)?;
    let behind_it = cluster.workloads_behind(service).filter(|owner| owner.rollout.wanted > 0);
    let of_pods = behind_it.flat_map(|owner| owner.pod_labels.iter()).chain(service.selector.iter());
    Some(labels_of(&world.service(name)?.metadata).into_iter().chain(of_pods).collect())
}

pub fn labels_of(metadata: &ObjectMeta) -> LabelPairs<'_> {
    metadata.labels.iter().flatten().map(|(key, value)| (&**key, &**value)).collect()
}

/// What is marked as one stage's or tenant's is not for a workload that says nothing of its own. A release is
/// different: a plain manifest often uses a database that a chart has installed.
pub fn belong_together(own: &LabelPairs, theirs: &LabelPairs) -> bool {
    theirs.iter().filter(|(key, _)| sets_apart(key)).all(|(key, value)| {
        match own.iter().find(|(own_key, _)| own_key == key) {
            Some((_, own_value)) => own_value == value,
            None => is_one_of(key, &OF_A_RELEASE) && !names::has_a_stage(value),
        }
    })
}

pub fn sets_apart(label: &str) -> bool {
    is_one_of(label, &OF_A_RELEASE) || is_one_of(label, &OF_A_STAGE)
}

fn is_one_of(label: &str, endings: &[&str]) -> bool {
    label.rsplit('/').next().is_some_and(|ending| endings.contains(&ending))
}
