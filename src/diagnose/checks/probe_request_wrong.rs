//! A probe that reaches the program, and asks for a path or a scheme that it does not serve.

use super::prelude::*;
use crate::model::Event;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Probe(kind, answer @ (ProbeAnswer::NotFound | ProbeAnswer::Speaks { .. })) = symptom else {
        return None;
    };
    let probe = subject.probe_that_got(symptom, answer)?;
    let ProbeAnswer::Speaks { scheme } = answer else {
        return Some(by_another_probe(subject, probe)?.given(format!("Its {kind} probe gets a 404.")));
    };
    let mistake = probe.changing(
        "",
        "scheme",
        |handler| Some(handler.scheme.clone().unwrap_or("HTTP".into())),
        (*scheme).into(),
    )?;
    Some(mistake.given(format!("The port of its {kind} probe speaks {scheme}.")).proven())
}

fn by_another_probe(subject: &Subject, probe: ProbeInSpec) -> Option<Mistake> {
    let path = probe.spec.path().unwrap_or("/");
    // Any probe is refused while the program starts, and may fail once or twice while it stops.
    let is_an_error =
        |it: &&Event| it.message.contains("statuscode") || it.count > 2 && !it.message.contains("refused");
    let gets_an_error = |other: &ProbeInSpec| subject.failures_of(other).iter().any(is_an_error);
    let mut on_the_port = probe.others().filter(|other| other.port() == probe.port() && !gets_an_error(other));
    let (other, its_path) = on_the_port.find_map(|other| Some((other, other.spec.path().filter(|it| *it != path)?)))?;
    // Until a startup probe has passed, the others have not been tried.
    let was_tried = probe.kind != ProbeKind::Startup && subject.has_tried(&other);
    let finding =
        format!("Its {} probe asks {its_path}{}.", other.kind, if was_tried { ", and gets no error" } else { "" });
    if !was_tried && !names::is_a_slip(path, its_path) {
        return Some(Mistake::clue(finding));
    }
    let mistake = probe.changing(&finding, "path", |handler| handler.path.clone(), its_path.into())?;
    Some(match probe.kind {
        _ if names::is_a_slip(path, its_path) => mistake,
        // With the path for liveness, a pod would get requests although it lacks what it needs for them.
        ProbeKind::Readiness => mistake.only_if("its 404 is not the program's way to say that it is not ready"),
        ProbeKind::Liveness if its_path.contains("read") => {
            mistake.only_if("it has no path for liveness: this one may fail whenever a dependency is down")
        }
        _ => mistake,
    })
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let not_found = "HTTP probe failed with statuscode: 404";
    let beside = |readiness: Value| probed(json!({"readinessProbe": readiness}));
    let of_tls = beside(http_get("/", 8443)).is_never_ready(r#"malformed HTTP response "\x15\x03\x01""#);
    let whose_readiness_gets = |answer: &str| {
        let failure = repeated(&web(), "Unhealthy", &format!("Readiness probe failed: {answer}"), 103, 128);
        beside(http_get("/status", 8080)).beside([failure]).is_killed(not_found)
    };
    let beside_tcp =
        app(json!({"readinessProbe": http_get("/", 8443), "livenessProbe": {"tcpSocket": {"port": 8443}}}));
    vec![
        beside(http_get("/ready", 8080)).is_killed(not_found).says("only if it has no path for liveness"),
        beside_tcp
            .is_never_ready(r#"malformed HTTP response "\x15\x03\x01""#)
            .never_says("tcpSocket")
            .fixed_by(&["+   scheme: HTTPS"]),
        whose_readiness_gets(PROBE_TIMED_OUT).never_says("gets no error"),
        whose_readiness_gets(PROBE_REFUSED).fixed_by(&["+   path: /status"]),
        beside(http_get("/status", 8080)).is_killed(not_found).says("gets no error").fixed_by(&["+   path: /status"]),
        beside(http_get("/status", 8080)).is_never_ready(not_found).says("to /health, but only if"),
        beside(http_get("/helth", 8080)).is_never_ready(not_found).fixed_by(&["+   path: /health"]),
        beside(http_get("/status", 9090)).is_killed(not_found),
        beside(with(http_get("/status", 8080), json!({"initialDelaySeconds": 60})))
            .is_killed(not_found)
            .never_says("no error"),
        of_tls.never_says("livenessProbe").fixed_by(&["+   scheme: HTTPS"]),
    ]
}
