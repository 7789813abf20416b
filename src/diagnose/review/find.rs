//! Runs every check that applies.

use super::Mistake;
use crate::{
    cluster::{Kind, policy::PodPolicy},
    diagnose::{
        checks::{CHECKS, Check},
        subject::{Destination, Resource, Subject},
        symptoms::Symptom,
        world::{Host, Query, World},
    },
    model::{Labels, Reference, Service, Step},
};

const IGNORE: &str = "poddiag.dev/ignore";

/// The mistakes in the order of their checks, and what those that take a symptom lacked.
pub(super) fn in_workload<'a>(subject: &'a Subject<'a>) -> (Vec<Mistake>, Vec<Query>) {
    let mut found = Vec::new();
    for symptom in &subject.symptoms.all {
        let of_checks = run(|check| if let Check::Symptom(find) = check { find(subject, symptom) } else { None });
        let all = of_checks
            .chain(of_a_variable(subject, symptom))
            .chain(on_the_way(subject, symptom))
            .chain(in_the_object_at_fault(subject, symptom));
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
    found.retain(|mistake| !policy.mutes_check(mistake.check) && !is_in_an_unknown_field(subject, mistake));
    found.sort_by_key(|mistake| CHECKS.iter().position(|(id, _)| *id == mistake.check));
    (found, lacked)
}

pub(super) fn in_object(world: &World, object: &Reference) -> Vec<Mistake> {
    let (resource, cluster) = (Resource::new(world, object), world.cluster);
    let mut found: Vec<_> =
        run(|check| if let Check::Resource(find) = check { find(&resource) } else { None }.into_iter().flatten())
            .collect();
    let service = cluster.services.get(world.namespace, &object.name).filter(|_| resource.kind == Some(Kind::Service));
    found.extend(service.into_iter().flat_map(|service| in_service(world, service)));
    if !found.is_empty() {
        let policy = policy_of(world, object);
        found.retain(|mistake| !policy.mutes_check(mistake.check));
    }
    found
}

/// A Service has the policy of the pods that it selects. Any object may mute a check with an annotation of its own.
pub fn policy_of<'a>(world: &World<'a>, object: &Reference) -> PodPolicy<'a> {
    let (cluster, namespace) = (world.cluster, world.namespace);
    if let Some(owner) = cluster.owner(object.key(namespace)) {
        return cluster.policy_of_either(namespace, None, Some(owner));
    }
    let service = cluster.services.get(namespace, &object.name).filter(|_| Kind::of(object) == Some(Kind::Service));
    let json = world.json_at_hand(object, IGNORE).unwrap_or_default();
    let ignored = json["metadata"]["annotations"][IGNORE].as_str().map(|it| (IGNORE.to_owned(), it.to_owned()));
    let labels = service.map(|service| service.selector.clone()).unwrap_or_default();
    cluster.policy_for(namespace, &labels, &Labels::new(ignored.into_iter().collect()))
}

fn in_service(world: &World, service: &Service) -> Vec<Mistake> {
    let ports = service.ports.iter().map(|(port, _)| Some(*port)).chain(service.ports.is_empty().then_some(None));
    ports.flat_map(|port| at(&Destination { world, host: Host::Service(service), port, call: None })).collect()
}

fn of_a_variable(subject: &Subject, symptom: &Symptom) -> Vec<Mistake> {
    let Some(lacking) = subject.lacking(symptom) else { return Vec::new() };
    let found = run(|check| if let Check::Variable(find) = check { find(subject, &lacking) } else { None });
    found.map(|mistake| lacking.hedged(mistake)).collect()
}

fn in_the_object_at_fault(subject: &Subject, symptom: &Symptom) -> Vec<Mistake> {
    let Symptom::MistakeIn(object) = symptom else { return Vec::new() };
    let mut found = in_object(subject.world, object);
    found.retain(|mistake| mistake.predicts.contains(symptom));
    found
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
    // A program that works on may well have a setting that it never uses.
    if subject.symptoms.ongoing.is_some() && !sound.is_empty() {
        return Vec::new();
    }
    // The error may as well be about a server outside, of which nothing is known.
    if sound.iter().any(|(_, host)| host.service().is_none()) {
        return mistakes.into_iter().map(|it| Mistake { remedy: None, fix: None, ..it }).collect();
    }
    mistakes
}

/// The field that seems to be missing or wrong may only have been left out of the input.
fn is_in_an_unknown_field(subject: &Subject, Mistake { place, remedy, .. }: &Mistake) -> bool {
    let is_in_the_pod = remedy.is_some() && place.object.is_none();
    is_in_the_pod && subject.unknown_fields().is_some_and(|unknown| unknown.covers(&place.field))
}

fn is_in_another_container(subject: &Subject, mistake: &Mistake) -> bool {
    let [Step::Key(list), Step::Item { value: name, .. }, ..] = &mistake.place.field.0[..] else { return false };
    let is_a_container = matches!(&**list, "containers" | "initContainers");
    is_a_container && subject.failed.container.is_some_and(|failing| *name != *failing.name)
}
