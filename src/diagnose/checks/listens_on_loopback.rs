//! A program that listens only for its own pod.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let (port, symptoms) = (subject.probe_that_got(symptom, &ProbeAnswer::Refused)?.port()?, subject.symptoms);
    // Flask prints each of its addresses, and loopback first.
    let on_that_port = symptoms.listens_on.iter().filter(|it| it.port == Some(port)).min_by_key(|it| it.is_loopback());
    // A framework that is told no address often takes both loopback and a port of its own.
    let its_only_server = || symptoms.main_addresses.last().filter(|_| symptoms.main_ports().is_empty());
    let address = on_that_port.or_else(its_only_server).filter(|it| it.is_loopback())?;
    let mistake = Mistake::new(
        subject.field(),
        format!("Its log says that it listens on {address}, which only its own pod can reach."),
        format!("Have {} listen on 0.0.0.0:{port}: the kubelet and Services come to the pod's IP.", subject.name()),
    );
    Some(match &*address.host {
        "localhost" if on_that_port.is_some() => mistake
            .advising_also("If it only prints localhost, and listens everywhere, it may need more time to start."),
        _ => mistake.proven_if(on_that_port.is_some()),
    })
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let (killed, remedy) = (probed(json!({})).is_killed(PROBE_REFUSED), "listen on 0.0.0.0:8080");
    let unready = app(json!({"readinessProbe": http_get("/", 8080)})).is_never_ready(PROBE_REFUSED);
    vec![
        killed
            .clone()
            .logging(" * Running on http://127.0.0.1:8080\n * Running on http://10.0.0.9:8080")
            .never_says(remedy),
        killed.clone().logging("listening on http://localhost:8080").says("If it only prints localhost"),
        killed.clone().logging("Uvicorn running on http://127.0.0.1:8080").says(remedy),
        killed.clone().logging("Local: listening on http://localhost:4321").says(remedy).never_says("startupProbe"),
        killed.clone().logging("Debugger listening on ws://127.0.0.1:9229").never_says(remedy),
        unready.logging("Serving HTTP on 127.0.0.1 port 8080").says(remedy),
        killed.logging("Uvicorn running on http://0.0.0.0:8080").never_says(remedy),
    ]
}
