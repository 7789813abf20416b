//! Whether an object of nearly the wanted name belongs with the failing workload.
//!
//! A pod that writes to the wrong database is ready too, so no trial can show that such a guess was right.

use serde_json::Value;

use super::{Scene, json::Json, names};
use crate::model::Labels;

const RELEASE: &str = "app.kubernetes.io/instance";
/// The last parts of the keys of labels that say which release an object is of, and which stage, region or tenant.
const OF_A_RELEASE: [&str; 2] = ["instance", "release"];
const OF_A_STAGE: [&str; 8] = ["env", "environment", "stage", "region", "zone", "tenant", "customer", "track"];
/// What follows a workload's name in that of its own ConfigMap.
const OF_SETTINGS: [&str; 8] = ["config", "configmap", "conf", "cm", "env", "environment", "settings", "vars"];

impl<'a> Scene<'a> {
    fn labels(&self) -> Option<&'a Labels> {
        self.failed.pod.map(|pod| &pod.labels).or(self.owner().map(|owner| &owner.pod_labels))
    }

    /// What the names of its own objects begin with: shop-eu and shop-eu-api for shop-eu-api, but not shop.
    fn prefixes(&self) -> Vec<&'a str> {
        let workload = &*self.failed.workload.name.name;
        let release = self.labels().and_then(|labels| labels.get(RELEASE));
        let stem = workload.rsplit_once('-').map(|(stem, _)| stem);
        let stem = stem.filter(|stem| release.is_none_or(|release| stem.starts_with(release)));
        [Some(workload), release, stem].into_iter().flatten().collect()
    }

    /// Whether a name begins with that of the workload or of its Helm release.
    pub(super) fn has_its_prefix(&self, name: &str) -> bool {
        self.prefixes().iter().any(|prefix| format!("{name}-").starts_with(&format!("{prefix}-")))
    }

    /// Whether `near` can only have been meant for `wanted`, going by its name and the labels of its object.
    pub(super) fn is_surely_meant(&self, wanted: &str, near: &str, object: Option<&Value>) -> bool {
        let lacks_its_prefix = self.prefixes().iter().any(|prefix| near == format!("{prefix}-{wanted}"));
        let is_a_slip = names::is_surely_a_slip(wanted, near) && !self.spells_it_the_same(wanted, near);
        (lacks_its_prefix || is_a_slip) && object.is_none_or(|it| self.may_be_its_own(it))
    }

    /// Whether the word that `near` lacks is in the workload's own name or labels too, and so is no slip.
    fn spells_it_the_same(&self, wanted: &str, near: &str) -> bool {
        let values = self.labels().into_iter().flat_map(Labels::iter).map(|(_, value)| value);
        let own: Vec<_> = values.chain([&*self.failed.workload.name.name]).flat_map(names::words).collect();
        let (wanted, near) = (names::words(wanted), names::words(near));
        wanted.concat() != near.concat() && wanted.iter().any(|word| !near.contains(word) && own.contains(word))
    }

    /// Whether this is the workload's one ConfigMap, as api-config is and api-staging or api-7h2k9 need not be.
    pub(super) fn is_its_own_config_map(&self, config_map: &Value) -> bool {
        let ending = config_map.name().strip_prefix(&*self.failed.workload.name.name);
        let is_plain = |ending: &str| ending.is_empty() || OF_SETTINGS.iter().any(|word| ending == format!("-{word}"));
        ending.is_some_and(is_plain) && self.may_be_its_own(config_map)
    }

    /// Whether this Service is of the workload's own release, and the only one that its name could stand for.
    pub(super) fn is_its_own_service(&self, service: &Value) -> bool {
        let has_one_more_word = service
            .name()
            .rsplit_once('-')
            .is_some_and(|(stem, last)| self.prefixes().contains(&stem) && !names::is_a_stage(last));
        has_one_more_word && self.may_be_its_own(service)
    }

    /// False if a label of the object, or of the pods that it selects, puts it elsewhere than the workload.
    fn may_be_its_own(&self, object: &Value) -> bool {
        let own = self.labels().into_iter().chain(self.owner().map(|owner| &owner.labels)).flat_map(Labels::iter);
        let mut theirs = labels_of(object);
        let services = &self.cluster.services;
        if let Some(service) =
            services.get(self.failed.namespace(), object.name()).filter(|_| object["spec"]["selector"].is_object())
        {
            let neighbours = self.cluster.owners().filter(|owner| owner.namespace == service.namespace);
            let behind_it = neighbours.filter(|owner| owner.rollout.wanted > 0 && service.selects(&owner.pod_labels));
            theirs.extend(behind_it.flat_map(|owner| owner.pod_labels.iter()));
        }
        belong_together(&own.collect::<Vec<_>>(), &theirs)
    }
}

/// An object's own labels, and those that it selects.
pub(super) fn labels_of(object: &Value) -> Vec<(&str, &str)> {
    let maps = [&object["metadata"]["labels"], &object["spec"]["selector"]].map(Value::as_object);
    maps.into_iter().flatten().flatten().map(|(key, value)| (key.as_str(), value.text())).collect()
}

/// What is marked as one stage's or tenant's is not for a workload that says nothing of its own. A release is
/// different: a plain manifest often uses a database that a chart has installed.
pub(super) fn belong_together(own: &[(&str, &str)], theirs: &[(&str, &str)]) -> bool {
    theirs.iter().filter(|(key, _)| sets_apart(key)).all(|(key, value)| {
        match own.iter().find(|(own_key, _)| own_key == key) {
            Some((_, own_value)) => own_value == value,
            None => is_one_of(key, &OF_A_RELEASE) && !names::has_a_stage(value),
        }
    })
}

pub(super) fn sets_apart(label: &str) -> bool {
    is_one_of(label, &OF_A_RELEASE) || is_one_of(label, &OF_A_STAGE)
}

fn is_one_of(label: &str, endings: &[&str]) -> bool {
    label.rsplit('/').next().is_some_and(|ending| endings.contains(&ending))
}
