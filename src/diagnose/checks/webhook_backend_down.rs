//! An admission webhook that refuses every pod, because the pods behind its own Service are not ready.

use std::sync::Arc;

use super::prelude::*;
use crate::diagnose::{gather, world::Backend};

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::WebhookFailed(server) = symptom else { return None };
    let [name, namespace, _] = server.host.split('.').collect::<Vec<_>>()[..] else { return None };
    let service = format!("Service {name} in namespace {namespace}");
    let place = Place::in_object(subject.failed.workload.object.clone(), Field::of("status"));
    let Backend { pods, owner } = match subject.world.backend(namespace, name) {
        Lookup::Found(backend) => backend,
        Lookup::Unknown => return None,
        Lookup::Absent => {
            let remedy = "Install the webhook's backend again. If it was removed on purpose, delete the webhook \
                          configuration that is left, which this lists:\n\
                          kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations";
            return Some(Mistake::new(place, format!("The webhook's {service} does not exist."), remedy));
        }
    };
    let cluster = subject.world.cluster;
    let of_a_pod = pods.first().map(|pod| gather::workload_of_pod(cluster, pod));
    let Some(backend) = of_a_pod.or(owner.as_ref().map(|owner| gather::workload_of_owner(cluster, owner))) else {
        return subject.world.proves_absence().then(|| Mistake::clue(format!("The webhook's {service} has no pods.")));
    };
    let served_by = format!("The webhook is served by {} in namespace {namespace}", backend.name);
    if pods.iter().any(|pod| pod.ready) {
        return Some(Mistake::clue(format!("{served_by}, which has a ready pod.")));
    }
    let finding = format!("{served_by}, which {}.", state(&pods, owner.as_ref(), subject.world.proves_absence())?);
    let remedy = if backend.key() == subject.failed.workload.key() {
        "The webhook refuses the pods that would serve it. Leave them out with a namespaceSelector or objectSelector \
         in its configuration."
            .into()
    } else {
        let (name, command) = (&backend.name, explain_command(&backend));
        format!(
            "Start with {name}. This workload needs no change, and gets its pods once the webhook answers:\n{command}"
        )
    };
    Some(Mistake::new(place, finding, remedy))
}

/// Only the kubelet's one-word reason is told, since messages and logs belong to the other namespace.
fn state(pods: &[Arc<Pod>], owner: Option<&Owner>, has_all_pods: bool) -> Option<String> {
    let Some(pod) = pods.first() else {
        let is_stopped = owner.is_some_and(Owner::is_scaled_to_zero);
        return if is_stopped { Some("is scaled to 0".into()) } else { has_all_pods.then(|| "has no pods".into()) };
    };
    let waiting = pod.statuses.iter().find_map(|status| Some(&*status.waiting()?.reason));
    let reason = match waiting {
        Some(reason) => format!(" ({})", text::clip(reason, 40)),
        None if pod.node.is_none() => " (Pending)".into(),
        None if pod.runs().any(|run| run.exit_code != 0) => " (it has crashed)".into(),
        None => String::new(),
    };
    Some(format!("has no ready pod{reason}"))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    const REFUSAL: &str = "Internal error occurred: failed calling webhook \"a.example\": failed to call webhook: \
                           Post \"https://guard.policy.svc:443/check?timeout=2s\": connection refused";
    let [service, pod, workload] =
        server("guard", 443).map(|it| with(it, json!({"metadata": {"namespace": "policy"}})));
    let last_words = with(run(1, "Error", 100, 102), json!({"message": "their own words"}));
    let refused = |objects: &[Value]| app(json!({})).beside(objects.to_vec()).is_refused(REFUSAL);
    vec![
        refused(&[service.clone(), crashed(pod.clone(), last_words, "10s"), workload.clone()])
            .says("served by Deployment/guard in namespace policy, which has no ready pod (CrashLoopBackOff)")
            .says("poddiag explain deployment/guard -n policy")
            .never_says("their own words"),
        refused(&[service.clone(), spec(workload.clone(), json!({"replicas": 0}))]).says("which is scaled to 0"),
        app(json!({}))
            .beside([service.clone(), workload.clone()])
            .is_refused(&format!("admission webhook \"b.example\" denied the request: bad label {REFUSAL}"))
            .never_says("Deployment/guard"),
        refused(&[service, pod, workload]).says("which has a ready pod").never_says("Start with"),
        refused(&[]).never_says("does not exist"),
    ]
}
