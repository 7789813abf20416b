//! A probe that names a port which its container does not declare.

use super::prelude::*;
use crate::diagnose::logs;

pub const CHECK: Check = Check::Spec(find);

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let spec = subject.spec().filter(|spec| !spec.unknown_fields.has(UnknownFields::PORT_NAMES))?;
    Some(
        spec.all_containers()
            .flat_map(|container| ProbeInSpec::all_of(spec, container))
            .filter_map(|probe| in_probe(spec, probe))
            .collect(),
    )
}

fn in_probe(spec: &PodSpec, probe: ProbeInSpec) -> Option<Mistake> {
    let (kind, declared) = (probe.kind, &probe.container.ports);
    let (Port::Name(name), None) = (&probe.spec.handler()?.1.port, probe.port()) else { return None };
    let mut candidates: Vec<_> = declared.iter().filter(|port| names::is_a_slip(&port.name, name)).collect();
    if candidates.is_empty() {
        candidates.extend(declared.iter().filter(|port| !logs::is_of_a_side_server(&port.name)));
    }
    let as_a_port = |it: &ContainerPort| {
        if it.name.is_empty() { Port::Number(it.container_port) } else { Port::Name(it.name.clone()) }
    };
    let finding = if declared.is_empty() {
        String::new()
    } else {
        format!("It declares port {}.", names::list(declared.iter().map(as_a_port)))
    };
    let of_a_sidecar = spec.all_containers().find_map(|it| Some((&it.name, it.number_of(&Port::Name(name.clone()))?)));
    let mistake = match (of_a_sidecar, &candidates[..]) {
        (Some((sidecar, number)), _) => Mistake::new(
            probe.field(),
            format!("Only {sidecar} has a port of that name, and a probe knows only its own container's."),
            format!("If the {kind}Probe is meant to ask {sidecar}, give it the port's number, {number}."),
        ),
        (None, [port]) => probe.changing(&finding, "port", |handler| Some(handler.port.clone()), as_a_port(port))?,
        _ => Mistake::new(
            probe.field(),
            finding,
            format!("Give the {kind}Probe a port's number, or name one of its ports {name}."),
        ),
    };
    let mistake = mistake
        .given(format!("Its {kind} probe asks a port named {name}, which {} does not have.", probe.container.name));
    let mistake = mistake.at_odds_with(probe.field().parent().at("ports")).worth_a_warning();
    // The kubelet passes over a liveness probe that it cannot carry out.
    Some(mistake.proven_if(kind != ProbeKind::Liveness).predicting([Symptom::Probe(kind, ProbeAnswer::NoSuchPortName)]))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let naming = |ports: Value| {
        let web = app(json!({"readinessProbe": http_get("/", "http"), "ports": ports}));
        web.is_never_ready("strconv.Atoi: parsing \"http\": invalid syntax")
    };
    let port = |name: &str, number: u16| json!({"name": name, "containerPort": number});
    let with_a_sidecar = app(json!({"readinessProbe": http_get("/", "http"), "ports": [port("grpc", 90)]}))
        .sidecar(json!({"name": "health", "ports": [port("http", 9808)]}));
    vec![
        with_a_sidecar.is_never_ready("strconv.Atoi: parsing \"http\": invalid syntax").says("number, 9808"),
        naming(json!([port("web", 80), port("metrics", 90)])).fixed_by(&["+   port: web"]),
        naming(json!([{"containerPort": 80}])).fixed_by(&["+   port: 80"]),
        naming(json!([port("web", 80), port("grpc", 90)])).says("port web and grpc"),
        naming(json!([port("metrics", 90)])).says("declares port metrics"),
    ]
}
