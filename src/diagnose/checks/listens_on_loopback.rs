//! A program that listens on the port that is probed, but only for its own pod.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let port = subject.probe_that_got(symptom, &ProbeAnswer::Refused)?.port()?;
    let address = subject.symptoms.listens_on.iter().find(|it| it.port == Some(port)).filter(|it| it.is_loopback())?;
    let mistake = Mistake::new(
        subject.field(),
        format!("Its log says that it listens on {address}, which only its own pod can reach."),
        format!("Have {} listen on 0.0.0.0:{port}: the kubelet and Services come to the pod's IP.", subject.name()),
    );
    Some(mistake.proven())
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let (killed, remedy) = (probed(json!({})).is_killed(PROBE_REFUSED), "listen on 0.0.0.0:8080");
    let unready = app(json!({"readinessProbe": http_get("/", 8080)})).is_never_ready(PROBE_REFUSED);
    vec![
        killed.clone().logging("Uvicorn running on http://127.0.0.1:8080").says(remedy),
        unready.logging("Serving HTTP on 127.0.0.1 port 8080").says(remedy),
        killed.logging("Uvicorn running on http://0.0.0.0:8080").never_says(remedy),
    ]
}
