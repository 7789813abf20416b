//! Runs every check that applies.

use super::Mistake;
use crate::{
    diagnose::{
        checks::{CHECKS, Check},
        subject::{Destination, Subject},
        symptoms::Symptom,
        world::{Host, Query, World},
    },
    model::{Service, Step},
};

/// The mistakes in the order of their checks, and what those that take a symptom lacked.
pub(super) fn in_workload<'a>(subject: &'a Subject<'a>) -> (Vec<Mistake>, Vec<Query>) {
    let mut found = Vec::new();
    for symptom in &subject.symptoms.all {
        let of_checks = run(|check| if let Check::Symptom(find) = check { find(subject, symptom) } else { None });
        let all = of_checks.chain(on_the_way(subject, symptom));
        found.extend(all.map(|it| Mistake { rests_on_a_symptom: true, ..it.predicting([symptom.clone()]) }));
    }
    let lacked = subject.world.missed();
    for mut mistake in
        run(|check| if let Check::Spec(find) = check { find(subject) } else { None }.into_iter().flatten())
    {
        if is_in_another_container(subject, &mistake) {
            mistake.predicts.retain(|symptom| *symptom == Symptom::BadReference);
        }
        found.push(mistake);
    }
    let policy = subject.policy();
    found.retain(|mistake| !policy.mutes_check(mistake.check));
    found.sort_by_key(|mistake| CHECKS.iter().position(|(id, _)| *id == mistake.check));
    (found, lacked)
}

pub(super) fn in_service(world: &World, service: &Service) -> Vec<Mistake> {
    let ports = world.service(&service.name).map_or(&[][..], |object| &object.spec.ports);
    let ports = ports.iter().map(|entry| Some(entry.port)).chain(ports.is_empty().then_some(None));
    let destinations = ports.map(|port| Destination { world, host: Host::Service(service), port, call: None });
    let policy = world.cluster.policy_for(world.namespace, &service.selector, &Default::default());
    destinations.flat_map(|it| at(&it)).filter(|mistake| !policy.mutes_check(mistake.check)).collect()
}

/// Marks each mistake with the check that found it.
fn run<M: IntoIterator<Item = Mistake>>(find: impl Fn(&Check) -> M) -> impl Iterator<Item = Mistake> {
    CHECKS.iter().flat_map(move |(id, check)| find(check).into_iter().map(|it| Mistake { check: id, ..it }))
}

fn at(destination: &Destination) -> Vec<Mistake> {
    run(|check| if let Check::Destination(find) = check { find(destination) } else { None }).collect()
}

/// What is wrong on the way to the server that the program could not reach.
fn on_the_way<'a>(subject: &'a Subject<'a>, symptom: &Symptom) -> Vec<Mistake> {
    let Symptom::Unreachable(endpoint, _) = symptom else { return Vec::new() };
    if let Some(endpoint) = endpoint {
        return at(&subject.destination(endpoint.clone(), true));
    }
    // Where the error names no server, the settings may name just one that cannot work.
    let servers = subject.servers_in_its_settings().into_iter().map(|server| subject.destination(server, false));
    let (mut faulty, sound): (Vec<_>, Vec<_>) =
        servers.map(|it| (at(&it), it.host)).partition(|(it, _)| !it.is_empty());
    let (Some((mistakes, _)), true) = (faulty.pop(), faulty.is_empty()) else { return Vec::new() };
    // The error may as well be about a server outside, of which nothing is known.
    if sound.iter().any(|(_, host)| host.service().is_none()) {
        return mistakes.into_iter().map(|it| Mistake { remedy: None, fix: None, ..it }).collect();
    }
    mistakes
}

fn is_in_another_container(subject: &Subject, mistake: &Mistake) -> bool {
    let [Step::Key(list), Step::Item { value: name, .. }, ..] = &mistake.place.field.0[..] else { return false };
    let is_a_container = matches!(&**list, "containers" | "initContainers");
    is_a_container && subject.failed.container.is_some_and(|failing| *name != *failing.name)
}
