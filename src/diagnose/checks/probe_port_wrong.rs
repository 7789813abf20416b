//! A probe of a port on which nothing listens.

use super::prelude::*;
use crate::diagnose::logs;

pub const CHECK: Check = Check::Symptom(find);

/// The variables from which most frameworks take the port to listen on.
const PORT_VARIABLES: [&str; 3] = ["PORT", "SERVER_PORT", "HTTP_PORT"];

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let probe = subject.probe_that_got(symptom, &ProbeAnswer::Refused)?;
    let port = probe.port().filter(|port| subject.symptoms.listens_on.iter().all(|it| it.port != Some(*port)))?;
    Some(by_any_sign(subject, probe, port)?.given(format!("Its {} probe cannot connect to port {port}.", probe.kind)))
}

fn by_any_sign(subject: &Subject, probe: ProbeInSpec, port: u16) -> Option<Mistake> {
    let (container, declared) = (probe.container, probe.container.declared_ports());
    let in_its_log = subject.symptoms.main_ports();
    // A program opens its ports one by one, and the spec shows that it is meant to have both.
    let is_meant_too =
        container.is_told_to_open(port) || in_its_log.iter().chain([&port]).all(|it| declared.contains(it));
    if !in_its_log.is_empty() && is_meant_too {
        let (name, kind, logged) = (subject.name(), probe.kind, names::list(in_its_log));
        return Some(Mistake::new(
            probe.field(),
            format!("Its log names only port {logged}, and its spec has port {port} too."),
            format!(
                "If {name} opens port {port} later in its start, give it more time with a startupProbe. If it never \
                 does, set the {kind}Probe to the port that serves its health."
            ),
        ));
    }
    if !in_its_log.is_empty() {
        return instead(subject, probe, "Its log says that it listens on", &in_its_log);
    }
    if let Some(other) =
        subject.spec()?.all_containers().find(|it| it.name != container.name && it.declared_ports().contains(&port))
    {
        return Some(Mistake::clue(format!("Port {port} is declared by {}, in the same pod.", other.name)));
    }
    if probe.has_a_port_of_its_own() || container.is_told_to_open(port) {
        return told_another_port(subject, probe, port).or_else(|| only_a_side_server(subject, probe, port));
    }
    // Another probe vouches for its port only if it passes, or the port is declared too.
    let vouches = |(other, its_port): &(ProbeInSpec, u16)| {
        declared.contains(its_port) || probe.kind != ProbeKind::Startup && subject.failures_of(other).is_empty()
    };
    if let Some((other, its_port)) = probe.others().filter_map(|other| Some((other, other.port()?))).find(vouches) {
        return instead(subject, probe, &format!("Its {} probe asks", other.kind), &[its_port]);
    }
    let has_a_main_port = container.ports.iter().any(|port| !logs::is_of_a_side_server(&port.name));
    has_a_main_port.then(|| instead(subject, probe, &format!("{} declares only", container.name), &declared))?
}

/// More time would not help a program that is told to listen elsewhere.
fn told_another_port(subject: &Subject, probe: ProbeInSpec, port: u16) -> Option<Mistake> {
    let is_another = |entry: &&EnvVar| entry.text().parse().is_ok_and(|told: u16| told != port);
    let variable = &PORT_VARIABLES.iter().filter_map(|name| probe.container.variable(name)).find(is_another)?.name;
    Some(Mistake::new(
        subject.field().at("env").item(variable),
        format!("Its variable {variable} names another port than {port}."),
        format!("Make {variable} and the port of the {}Probe agree.", probe.kind),
    ))
}

/// A small program may serve its health beside its metrics. A large one opens that port long before its main one.
fn only_a_side_server(subject: &Subject, probe: ProbeInSpec, port: u16) -> Option<Mistake> {
    let logged: Vec<_> =
        subject.symptoms.listens_on.iter().filter(|it| !it.is_loopback()).filter_map(|it| it.port).collect();
    (!logged.is_empty() && !probe.container.declared_ports().contains(&port)).then(|| {
        let (name, logged) = (subject.name(), names::list(logged));
        Mistake::new(
            probe.field(),
            format!("{name} does not declare port {port}, and its log names only port {logged}."),
            format!("If {name} serves its health on port {logged}, set the probes to that. If not, check that it is set to open {port}, and has the time to."),
        )
    })
}

fn instead(subject: &Subject, probe: ProbeInSpec, evidence: &str, served: &[u16]) -> Option<Mistake> {
    let finding = format!("{evidence} port {}.", names::list(served));
    let &[right] = served else {
        let remedy = format!("Set the port of the {}Probe to the one that serves its health.", probe.kind);
        return Some(Mistake::new(probe.field(), finding, remedy));
    };
    match &probe.spec.handler()?.1.port {
        // A Service is likely to go by the port's name too, so it is the number behind the name that changes.
        Port::Name(name) if !probe.container.declared_ports().contains(&right) => {
            let field = probe.field().parent().at("ports").item(name).at("containerPort");
            let remedy = format!("Change the containerPort named {name} from {} to {right}.", probe.port()?);
            Some(Mistake::new(field.clone(), finding, remedy).with_fix(Exact, Edit::set(field, right)))
        }
        _ => {
            let Some((path, other)) = path_in_doubt(subject, probe, right) else {
                return probe.changing(&finding, "port", |handler| Some(handler.port.clone()), Port::Number(right));
            };
            let (name, port, kind) = (subject.name(), probe.port()?, probe.kind);
            let remedy = format!(
                "If {name} serves {path} on port {port}, turn that on in its settings. If not, set the {kind}Probe to port \
                 {right} and a path that it serves there, as it does {other}."
            );
            Some(Mistake::new(probe.field(), finding, remedy))
        }
    }
}

/// Its path, and the different one that another probe asks on this port. The probe may be meant for a server of its
/// own, or be copied from another program, and the port alone would then not heal it.
fn path_in_doubt<'a>(subject: &Subject, probe: ProbeInSpec<'a>, port: u16) -> Option<(&'a str, &'a str)> {
    let path = probe.spec.path()?;
    let mut on_that_port = probe.others().filter(|other| other.port() == Some(port));
    let other = on_that_port.find_map(|other| other.spec.path()).filter(|other| *other != path)?;
    let asked_it_before = subject.since_it_ran_well().is_some_and(|rollout| {
        let before =
            rollout.container(subject.name()).map(|(before, _)| ProbeInSpec::all_of(rollout.spec_before, before));
        before.into_iter().flatten().any(|old| old.spec.path() == Some(path))
    });
    (!asked_it_before).then_some((path, other))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let refused = |web: Web, log: &str| web.is_killed(PROBE_REFUSED).logging(log);
    let (plain, own, to_3000) = (|| probed(json!({})), || probed(declaring("http", 8080)), ["+   port: 3000"]);
    let of_a_sidecar = probed(declaring("http", 3000)).sidecar(with(json!({"name": "proxy"}), declaring("a", 8080)));
    let long_log =
        format!("Listening on :3000\n{}", "GET /orders/1234 was answered with 200 in good time\n".repeat(200));
    let unready = app(json!({"readinessProbe": http_get("/", 8080)})).is_never_ready(PROBE_REFUSED);
    let ready_at = |path| probed(json!({"readinessProbe": http_get(path, 3000)}));
    let of_grpc = app(json!({"livenessProbe": {"grpc": {"port": 8080}}})).app(declaring("grpc", 3000));
    let of_a_later_run = own().with_pod(|pod| {
        let failure = repeated(&pod, "Unhealthy", &format!("Liveness probe failed: {PROBE_REFUSED}"), 10, 40);
        let kill = event(&pod, "Killing", "Container app failed liveness probe, will be restarted", 130);
        vec![crashed(pod, run(143, "Error", 100, 130), "10s"), failure, kill]
    });
    let both_on_8080 = probed(json!({"readinessProbe": http_get("/health", 8080)}));
    let with_two_ports = probed(json!({"ports": [{"containerPort": 8080}, {"containerPort": 9095}]}));
    vec![
        refused(
            probed(json!({"env": env(&[("ORDERS", "http://orders:8080"), ("OPTS", "-Dpercent=8080")])})),
            "Listening on :3000",
        )
        .fixed_by(&to_3000),
        refused(probed(declaring("webhook", 9443)).app(json!({"args": ["--health=:8080"]})), "").never_says("9443"),
        refused(with_two_ports, "Listening on :9095").says("opens port 8080 later"),
        refused(probed(json!({"args": ["--health=:8080"]})), "Listening on :9443").says("opens port 8080 later"),
        refused(own(), "Remoting started, listening on akka://10.0.0.9:25520").says("startupProbe").has_fix(
            "Estimate",
            "Deployment/web",
            &[],
        ),
        refused(plain(), "Server listening on port 3000").never_says("startupProbe").fixed_by(&to_3000),
        refused(own(), &long_log).fixed_by(&to_3000),
        unready.logging("Server listening on port 3000").fixed_by(&to_3000),
        refused(probed(declaring("http", 3000)), "").says("declares only port 3000").fixed_by(&to_3000),
        refused(ready_at("/health"), "").fixed_by(&to_3000),
        refused(ready_at("/"), "").says("serves /health on port 8080").says("to port 3000 and a path"),
        refused(ready_at("/").after(probed(json!({"livenessProbe": http_get("/health", 3000)}))), "")
            .fixed_by(&to_3000),
        of_grpc.is_killed("timeout: failed to connect service \"10.0.0.9:8080\" within 1s").fixed_by(&to_3000),
        of_a_later_run.logging("Listening on :3000").never_says("startupProbe").fixed_by(&to_3000),
        refused(own().app(json!({"livenessProbe": http_get("/", "http")})), "Listening on :3000")
            .fixed_by(&["+   containerPort: 3000"]),
        refused(plain(), "Listening on :3000\nListening on :4000").says("port 3000 and 4000"),
        refused(own().app(json!({"env": env(&[("PORT", "3000")])})), "").says("PORT names another port"),
        refused(plain(), r#"{"msg":"starting http server","addr":":3000"}"#).fixed_by(&to_3000),
        refused(plain(), "level=info msg=up listen=0.0.0.0:3000").fixed_by(&to_3000),
        refused(plain(), r#"msg="starting client" address=db:3000"#).never_says("listens on"),
        refused(both_on_8080, "metrics listening on :9090")
            .says("its log names only port 9090")
            .never_says("startupProbe"),
        refused(probed(declaring("metrics", 9090)), ""),
        refused(of_a_sidecar, "").says("declared by proxy"),
    ]
}
