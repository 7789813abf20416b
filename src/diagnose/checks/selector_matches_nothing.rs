//! A Service whose selector fits no pod and no workload.

use super::prelude::*;

pub const CHECK: Check = Check::Destination(find);

const NAMES_A_WORKLOAD: [&str; 4] = ["app", "app.kubernetes.io/name", "k8s-app", "name"];

/// The one term of a selector that a workload's pods miss, and the label that they have instead.
#[derive(Clone, Copy)]
struct NearFit<'a> {
    workload: &'a Owner,
    term: (&'a str, &'a str),
    label: (&'a str, &'a str),
}

fn find(destination: &Destination) -> Option<Mistake> {
    let (cluster, service) = (destination.world.cluster, destination.service_with_a_selector()?);
    if cluster.pods_behind(service).next().is_some() || cluster.workloads_behind(service).next().is_some() {
        return None;
    }
    let (name, place) = (&service.name, Destination::place_in(service, Field::of("spec.selector")));
    let terms: Vec<_> = service.selector.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let nothing = format!("Service {name} selects {}, which no pod has.", terms.join(","));
    // An unused Service is common, so it is proven wrong only beside a workload that nearly fits.
    match &near_fits(destination, service)[..] {
        [] => cluster.has_listed(Kind::Pod, &service.namespace).then(|| {
            Mistake::new(
                place,
                nothing,
                format!("Deploy the workload behind Service {name}, or set its selector to that workload's labels."),
            )
        }),
        [only] => Some(change_to(destination, service, *only, nothing).proven()),
        several => {
            let finding =
                format!("{nothing} Those of {} come close.", names::list(several.iter().map(|fit| &fit.workload.this)));
            Some(
                Mistake::new(
                    place,
                    finding,
                    format!("Change the selector of Service {name} to the labels of the one that is meant."),
                )
                .proven(),
            )
        }
    }
}

fn near_fits<'a>(destination: &Destination<'a>, service: &'a Service) -> Vec<NearFit<'a>> {
    let (world, kinds) = (destination.world, [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet]);
    let of_its_name =
        kinds.into_iter().filter_map(|kind| world.cluster.owner(kind.named(&service.name).key(world.namespace)));
    let with_near_labels =
        service.selector.pairs().iter().flat_map(|term| world.neighbours().servers_with_nearly(term));
    let mut fits: Vec<_> =
        of_its_name.chain(with_near_labels).filter_map(|workload| near_fit(service, workload)).collect();
    // A workload that calls the Service is not the one behind it.
    fits.retain(|fit| {
        destination.call.as_ref().is_none_or(|call| call.client.failed.workload.key() != fit.workload.key())
    });
    fits.sort_by_key(|fit| &fit.workload.this);
    fits.dedup_by_key(|fit| &fit.workload.this);
    fits
}

/// A workload nearly fits if one term is misspelt, or if one is off and the workload has the Service's own name.
fn near_fit<'a>(service: &'a Service, workload: &'a Owner) -> Option<NearFit<'a>> {
    let labels = &workload.pod_labels;
    let missed: Vec<_> = service.selector.iter().filter(|(key, value)| labels.get(key) != Some(value)).collect();
    let [(key, value)] = missed[..] else { return None };
    let is_meant = |own: &str, asked: &str| workload.this.name == service.name || names::is_a_slip(own, asked);
    let by_value = labels.iter().find(|(own_key, own_value)| *own_key == key && is_meant(own_value, value));
    let by_key = || labels.iter().find(|(own_key, own_value)| *own_value == value && is_meant(own_key, key));
    Some(NearFit { workload, term: (key, value), label: by_value.or_else(by_key)? })
}

fn change_to(destination: &Destination, service: &Service, fit: NearFit, nothing: String) -> Mistake {
    let NearFit { workload, term: (old_key, old_value), label: (key, value) } = fit;
    let selector = Field::of("spec.selector");
    let mistake = Mistake::new(
        Destination::place_in(service, selector.key(old_key)),
        format!("{nothing} The pods of {} have {key}={value}.", workload.this),
        format!("In the selector of Service {}, change {old_key}={old_value} to {key}={value}.", service.name),
    );
    let belongs = |object: &ServiceObject| {
        let own = labels_of(&object.metadata).into_iter().chain(service.selector.iter());
        belong_together(&own.collect(), &workload.pod_labels.iter().collect())
    };
    if fit.is_sure() && destination.world.service(&service.name).is_some_and(belongs) {
        return mistake.with_fix(Exact, Edit::relabel(&selector, old_key, key, value));
    }
    mistake.only_if("those pods are meant, and are not another stage's, release's or role's")
}

impl NearFit<'_> {
    /// A selector that names another stage, version or role may be waiting for such pods on purpose.
    fn is_sure(&self) -> bool {
        let Self { workload, term: (old_key, old_value), label: (key, value) } = *self;
        if old_key != key {
            return names::is_surely_a_slip(old_key, key);
        }
        let is_the_workloads_name = NAMES_A_WORKLOAD.contains(&key) && workload.this.name == value;
        let is_a_variant = old_value.contains(value) || value.contains(old_value) || names::has_a_stage(old_value);
        !sets_apart(key) && (names::is_surely_a_slip(old_value, value) || is_the_workloads_name && !is_a_variant)
    }
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let misspelt = client_of_db(json!({"selector": {"app": "database"}}));
    let beside_pods_with = |selector: Value, labels: Value| {
        let ([service, pod, workload], labels) =
            (server_with("db", 5432, json!({"selector": selector})), json!({"metadata": {"labels": labels}}));
        let objects = [service, with(pod, labels.clone()), spec(workload, json!({"template": labels}))];
        setting(&[]).beside(objects).logs(DB_REFUSED).says("but only if")
    };
    vec![
        misspelt.logs(DB_REFUSED).has_fix("Exact", "Service/db", &["+   app: db"]),
        misspelt.logs(&traceback("ConnectionRefusedError: [Errno 111] Connection refused")).has_fix(
            "Exact",
            "Service/db",
            &[],
        ),
        beside_pods_with(json!({"app": "database"}), json!({"env": "staging"})),
        beside_pods_with(json!({"env": "prod"}), json!({"env": "staging"})),
        beside_pods_with(json!({"role": "primary"}), json!({"role": "replica"})),
        beside_pods_with(json!({"version": "2.7.1"}), json!({"version": "2.8.0"})),
        beside_pods_with(json!({"app": "db-prod"}), json!({})),
    ]
}
