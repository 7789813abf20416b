//! A Service whose selector fits no pod and no workload.

use super::prelude::*;
use crate::diagnose::way::{NAMES_A_WORKLOAD, NearFit};

pub const CHECK: Check = Check::Destination(find);

fn find(destination: &Destination) -> Option<Mistake> {
    let (cluster, service) = (destination.world.cluster, destination.service_with_a_selector()?);
    if cluster.pods_behind(service).next().is_some() || cluster.workloads_behind(service).next().is_some() {
        return None;
    }
    let (name, place) = (&service.name, Destination::place_in(service, Field::of("spec.selector")));
    let terms: Vec<_> = service.selector.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let nothing = format!("Service {name} selects {}, which no pod has.", terms.join(","));
    let mut fits = way::near_fits(cluster, service);
    // A workload that calls the Service is not the one behind it.
    fits.retain(|fit| {
        destination.call.as_ref().is_none_or(|call| call.client.failed.workload.key() != fit.workload.key())
    });
    // An unused Service is common, so it is proven wrong only beside a workload that it was meant for.
    let mistake = match (&fits[..], way::selected_before(cluster, service)) {
        ([only], _) => change_to(destination, service, *only, nothing).proven(),
        (_, Some(before)) => {
            let selector = service.selected_before.to_selector();
            let finding = format!("{nothing} Until its last edit it selected {selector}, the pods of {}.", before.this);
            let remedy =
                format!("Unless those pods are meant to get no requests, put that selector of Service {name} back.");
            Mistake::new(place, finding, remedy).proven_if(way::is_cut_off(cluster, before))
        }
        ([], None) => {
            let remedy =
                format!("Deploy the workload behind Service {name}, or set its selector to that workload's labels.");
            cluster.has_listed(Kind::Pod, &service.namespace).then(|| Mistake::new(place, nothing, remedy))?
        }
        (several, None) => {
            let close = names::list(several.iter().map(|fit| &fit.workload.this));
            let remedy = format!("Change the selector of Service {name} to the labels of the one that is meant.");
            Mistake::new(place, format!("{nothing} Those of {close} come close."), remedy).proven()
        }
    };
    Some(mistake.failing_quietly().concerning(fits.iter().map(|fit| fit.workload.key())))
}

fn change_to(destination: &Destination, service: &Service, fit: NearFit, nothing: String) -> Mistake {
    let NearFit { workload, term: (old_key, old_value), label } = fit;
    let selector = Field::of("spec.selector");
    let place = Destination::place_in(service, selector.key(old_key));
    let Some((key, value)) = label else {
        let (this, labels) = (&workload.this, workload.pod_labels.to_selector());
        return Mistake::new(
            place,
            format!("{nothing} The pods of {this} have {labels}, and no label {old_key}."),
            format!(
                "If those pods are meant, give them {old_key}={old_value}, or select them by labels that they have."
            ),
        );
    };
    let mistake = Mistake::new(
        place,
        format!("{nothing} The pods of {} have {key}={value}.", workload.this),
        format!("In the selector of Service {}, change {old_key}={old_value} to {key}={value}.", service.name),
    )
    .at_odds_with(Place::in_object(workload.this.clone(), Field::of("spec.template.metadata.labels").key(key)));
    let belongs = |object: &ServiceObject| {
        let own = labels_of(&object.metadata).into_iter().chain(service.selector.iter());
        belong_together(&own.collect(), &workload.pod_labels.iter().collect())
    };
    // Another name may be that of a login proxy or a maintenance page, which is to stand before these pods.
    let is_wanted = destination.call.is_some()
        || way::selected_before(destination.world.cluster, service).is_some_and(|it| it.key() == workload.key());
    if is_sure(workload, fit.term, (key, value), is_wanted)
        && destination.world.service(&service.name).is_some_and(belongs)
    {
        return mistake.with_fix(Exact, Edit::relabel(&selector, old_key, key, value));
    }
    mistake.only_if("those pods are meant, and are not another stage's, release's or role's")
}

/// A selector that names another stage, version or role may be waiting for such pods on purpose.
/// `is_wanted` says that a caller fails for lack of the pods, or that the Service led to them before.
fn is_sure(workload: &Owner, (old_key, old_value): (&str, &str), (key, value): (&str, &str), is_wanted: bool) -> bool {
    if old_key != key {
        return names::is_surely_a_slip(old_key, key);
    }
    let is_the_workloads_name = NAMES_A_WORKLOAD.contains(&key) && workload.this.name == value;
    let is_a_variant = old_value.contains(value) || value.contains(old_value) || names::has_a_stage(old_value);
    !sets_apart(key)
        && (names::is_surely_a_slip(old_value, value) || is_wanted && is_the_workloads_name && !is_a_variant)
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
    let selecting = |selector: Value| object("v1", "Service", "accounts", json!({"spec": {"selector": selector}}));
    let of_colour = |colour: &str| selecting(json!({"app": "web", "colour": colour}));
    let blue = app(declaring("http", 80)).labelled(json!({"colour": "blue"}));
    let live = with(of_colour("blue"), json!({"metadata": {"name": "live"}}));
    let worker = app(json!({})).labelled(json!({"colour": "blue"}));
    vec![
        app(declaring("http", 80))
            .beside([with(selecting(json!({"app": "oauth2-proxy"})), json!({"metadata": {"name": "web"}}))])
            .is_healthy()
            .says("to app=web, but only if"),
        worker.beside([of_colour("green")]).is_healthy().never_says("accounts"),
        blue.clone()
            .beside([selecting(json!({"app": "web", "component": "metrics"}))])
            .is_healthy()
            .never_says("accounts"),
        blue.clone().beside([of_colour("green")]).is_healthy().says("have colour=blue").says("but only if"),
        blue.clone().beside([of_colour("green"), live]).is_healthy().never_says("accounts"),
        blue.beside([selecting(json!({"app": "web", "tier": "front"}))]).is_healthy().says("no label tier"),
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
