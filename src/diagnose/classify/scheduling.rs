//! Pods that no node takes.

use super::{
    Evidence, EvidenceSource, Facts, Failed, OccurrenceUnit, Verdict, Words,
    failed::{quote, quote_at_length, rule_for},
    logs::Stage,
};
use crate::{
    cause::{Cause, Confidence},
    model::{Event, Name, Seconds, UnknownFields},
    text,
};

/// How Karpenter's FailedScheduling Event begins, which tells it from the scheduler's.
const KARPENTER_REFUSAL: &str = "Failed to schedule pod, ";

/// A node shows only the first filter that it fails, and taints come first. So they are the last thing to blame.
const SCHEDULING_ADVICE: [(&[&str], &str); 15] = [
    (
        &["fargate profile"],
        "Repair the Fargate profile or its pod execution role as that message says, and then create the pod again.",
    ),
    (
        &["readwriteoncepod"],
        "Another pod uses its ReadWriteOncePod claim: stop that pod first (strategy: Recreate), or give each its own \
         claim.",
    ),
    (
        &["persistentvolumeclaim"],
        "Get the pod's volume claim bound: check that it exists, and its storage class and provisioner.",
    ),
    (
        &["volume node affinity", "persistentvolume's node affinity", "no available volume zone"],
        "Its volume is tied to a zone or node that has no room for the pod: add capacity there.",
    ),
    (&["max volume count"], "The nodes that fit have as many volumes attached as they can take: add a node."),
    (
        &["persistent volumes to bind", "enough free storage"],
        "No volume for the pod's claim can be had on the nodes that fit: add a PersistentVolume or storage there.",
    ),
    (&["insufficient"], "Lower the pod's request for {resources}, or add a node with that much to spare."),
    (&["too many pods"], "The nodes hold as many pods as they may: add nodes or raise maxPods."),
    (&["free ports"], "Another pod holds its hostPort on each node: drop the hostPort or run fewer replicas."),
    (
        &["anti-affinity", "topology spread", "pod affinity"],
        "Relax the pod's affinity or spread rules, or add nodes that satisfy them.",
    ),
    (
        &["affinity/selector", "node selector"],
        "Correct the pod's nodeSelector or node affinity, or label a node to match.",
    ),
    (
        &["not-ready", "/unreachable", "-pressure", "/network-unavailable", "/uninitialized"],
        "That taint marks a node in trouble, so do not tolerate it. See what ails the node with kubectl describe node.",
    ),
    (&["taint {"], "Add a toleration if the pod belongs on the tainted nodes, and else add a node."),
    (
        &["taint"],
        "A taint under node.kubernetes.io/ marks a node in trouble, which must be repaired. Tolerate any other only if \
         the pod belongs on that node. This lists them:\nkubectl get nodes -o custom-columns='NAME:.metadata.name,TAINTS:.spec.taints[*].key'",
    ),
    (&["unschedulable"], "Nodes are cordoned. When the work on one is over, free it with kubectl uncordon."),
];

/// Karpenter lists a reason for each NodePool, so the one that came closest to fitting is tried first.
const KARPENTER_ADVICE: [(&[&str], &str); 5] = [
    (
        &["exceed limits", "limits have been exhausted"],
        "Raise spec.limits of that NodePool (kubectl get nodepools -o wide), or free capacity in it.",
    ),
    (
        &["no instance type", "filtered out all available instance types"],
        "Lower the pod's requests, or let a NodePool use an instance type that meets what the message names.",
    ),
    (&["topology"], "Relax the pod's affinity or spread rules, or let a NodePool use the zones that they need."),
    (
        &["incompatible requirements", "does not have known values"],
        "Make the pod's nodeSelector or node affinity agree with the requirements of a NodePool.",
    ),
    (&["did not tolerate"], "Give the pod a toleration for the taint of the NodePool that should take it."),
];

#[derive(Clone, Debug)]
pub enum Unscheduled {
    NoNodeFits {
        reason: String,
        autoscaler: Option<NoScaleUp>,
    },
    UnboundClaim {
        claim: String,
        error: Name,
    },
    SchedulerDown,
    /// No scheduler has said a word about the pod.
    Unattended {
        scheduler: Name,
        waited: Seconds,
    },
    /// The same, in files that do not show how long that has lasted.
    NotYetAttended {
        scheduler: Name,
    },
}

/// Why an autoscaler adds no node, where that says more than the scheduler does.
#[derive(Clone, Debug)]
pub enum NoScaleUp {
    KarpenterRefuses(String),
    CloudRefuses(Name),
}

/// Whether an autoscaler or a preemption is making room for the pod.
pub fn help_is_coming(evidence: &Evidence) -> bool {
    newest_offer(evidence).is_some() && autoscaler_refusal(evidence).is_none()
}

fn newest_offer<'a>(evidence: &Evidence<'a>) -> Option<&'a Event> {
    evidence.reports("TriggeredScaleUp").chain(evidence.reports("Nominated")).max_by_key(|event| event.last)
}

fn is_karpenters(event: &Event) -> bool {
    event.message.starts_with(KARPENTER_REFUSAL)
}

/// An autoscaler's word that it will add no node, unless it has since changed its mind.
fn autoscaler_refusal<'a>(evidence: &Evidence<'a>) -> Option<&'a Event> {
    let of_karpenter = evidence.reports("FailedScheduling").filter(|event| is_karpenters(event));
    let of_cluster_autoscaler = evidence.reports("NotTriggerScaleUp").chain(evidence.reports("FailedScaleUp"));
    let refusal = of_karpenter.chain(of_cluster_autoscaler).max_by_key(|event| event.last)?;
    newest_offer(evidence).is_none_or(|offer| offer.last < refusal.last).then_some(refusal)
}

pub(super) fn unschedulable(evidence: &Evidence) -> Option<Verdict> {
    let pod = evidence.pod;
    let condition = pod.unscheduled();
    // A trimmed file may lack the node's name, but only a kubelet writes container statuses.
    let is_scheduled = pod.node.is_some() || condition.is_none() && !pod.statuses.is_empty();
    if is_scheduled || condition.is_some_and(|condition| condition.reason == "SchedulingGated") {
        return None;
    }
    let report = evidence.reports("FailedScheduling").find(|event| !is_karpenters(event));
    let message = condition.map(|c| &*c.message).filter(|m| !m.is_empty()).or(report.map(|event| &*event.message));
    let is_held_by_other_pods = |message: &str| ["anti-affinity", "free ports"].iter().any(|it| message.contains(it));
    if evidence.follows_a_leaving_pod && message.is_some_and(is_held_by_other_pods) {
        return None;
    }
    let verdict = match message {
        Some(message) => unbound_claim(evidence, Some(message)).unwrap_or_else(|| no_node_fits(evidence, message)),
        None => unbound_claim(evidence, None).or_else(|| unattended(evidence))?,
    };
    Some(verdict.scoped(OccurrenceUnit::Ongoing))
}

/// `message` is the scheduler's, which stays silent while it waits for a volume to be made.
fn unbound_claim(evidence: &Evidence, message: Option<&str>) -> Option<Verdict> {
    let (claim, error) = *evidence.claim_errors.first()?;
    let waits_for_claims = match message.map(str::to_lowercase) {
        Some(message) => message.contains("persistentvolumeclaim") || message.contains("binding volumes"),
        None => evidence.scheduler_fault.is_none(),
    };
    if !waits_for_claims {
        return None;
    }
    let facts = Facts::Unscheduled(Unscheduled::UnboundClaim { claim: claim.into(), error: error.message.clone() });
    Some(
        Verdict::proven(Cause::Unschedulable, facts)
            .citing_events([error])
            .citing_all(EvidenceSource::Rule, rule_for(Stage::Provision, &error.message))
            .citing_all(EvidenceSource::Scheduler, message),
    )
}

fn no_node_fits(evidence: &Evidence, message: &str) -> Verdict {
    let asides = [" preemption: ", " no new claims to deallocate"];
    let reason = asides.iter().fold(message, |reason, aside| reason.split(aside).next().unwrap_or(reason));
    let refusal = autoscaler_refusal(evidence);
    let autoscaler = refusal.and_then(|event| match event.message.strip_prefix(KARPENTER_REFUSAL) {
        Some(reason) => Some(NoScaleUp::KarpenterRefuses(reason.into())),
        None if event.reason == "FailedScaleUp" => Some(NoScaleUp::CloudRefuses(event.message.clone())),
        None => None,
    });
    let facts = Facts::Unscheduled(Unscheduled::NoNodeFits { reason: reason.into(), autoscaler });
    Verdict::proven(Cause::Unschedulable, facts).citing(EvidenceSource::Scheduler, message).citing_events(refusal)
}

fn unattended(evidence: &Evidence) -> Option<Verdict> {
    let template = Some(&evidence.pod.template).filter(|_| !evidence.pod.lacks(UnknownFields::EVENTS))?;
    let waited = evidence.now - evidence.pod.created;
    // With a claim, the scheduler is silent for minutes while the volume is being made.
    let may_take = if template.claims.is_empty() { 120 } else { 660 };
    let verdict = match evidence.scheduler_fault.filter(|_| template.scheduler == "default-scheduler") {
        Some(fault) => Verdict::proven(Cause::Unschedulable, Facts::Unscheduled(Unscheduled::SchedulerDown))
            .citing(EvidenceSource::ControlPlane, fault),
        None if waited >= may_take => {
            let facts = Unscheduled::Unattended { scheduler: template.scheduler.clone(), waited };
            Verdict::new(Cause::Unschedulable, Confidence::Medium, Facts::Unscheduled(facts))
        }
        None if evidence.may_outlast_the_files && template.claims.is_empty() => {
            let facts = Unscheduled::NotYetAttended { scheduler: template.scheduler.clone() };
            Verdict::new(Cause::Unschedulable, Confidence::Low, Facts::Unscheduled(facts))
        }
        None => return None,
    };
    Some(verdict.citing(EvidenceSource::Status, "The pod has no node and no PodScheduled condition."))
}

impl Unscheduled {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        match self {
            Self::NoNodeFits { reason, autoscaler } => no_node_words(reason, autoscaler.as_ref()),
            Self::UnboundClaim { claim, error } => Words::new(
                format!("The pod waits for volume claim {claim}: {}.", quote_at_length(error)),
                failed.known_remedy(Stage::Provision, error).unwrap_or_else(|| {
                    format!(
                        "No volume has been made or found for {claim}. If its class has a provisioner, read that one's \
                         log. If not, create a PersistentVolume. The claim's Events tell which:\nkubectl describe pvc {claim} -n {}",
                        failed.namespace()
                    )
                }),
            ),
            Self::SchedulerDown => Words::new(
                "Nothing schedules the pod, because the scheduler is down.",
                "The workload is not at fault. Bring kube-scheduler back; `poddiag cluster` shows the control \
                 plane's health.",
            ),
            Self::Unattended { .. } | Self::NotYetAttended { .. } if failed.lacks("schedulerName") => Words::new(
                "No Event shows that a scheduler has looked at the pod.",
                format!(
                    "A scheduler answers within seconds. If the pod stays Pending, its scheduler is not running, or schedulingGates hold it back:\nkubectl get pod -n {} {} -o yaml",
                    failed.namespace(),
                    failed.pod_name()
                ),
            ),
            Self::Unattended { scheduler, waited } => Words::new(
                format!("No scheduler has looked at the pod in {}; it asks for {scheduler}.", text::duration(*waited)),
                format!("Check that {scheduler} is running, and that schedulerName is spelled right."),
            ),
            Self::NotYetAttended { scheduler } => Words::new(
                format!("No scheduler had looked at the pod when it was saved; it asks for {scheduler}."),
                format!(
                    "A scheduler answers within seconds. If the pod is still Pending with no Events, {scheduler} is \
                     not running:\nkubectl describe pod -n {} {}",
                    failed.namespace(),
                    failed.pod_name()
                ),
            ),
        }
    }
}

/// cpu and memory, from "1 Insufficient cpu, 2 Insufficient memory."
pub fn insufficient(reason: &str) -> Vec<String> {
    let resources = reason.split("Insufficient ").skip(1).filter_map(|rest| rest.split([' ', ',']).next());
    resources.map(|resource| resource.trim_end_matches('.').into()).collect()
}

/// The advice that goes with the first list of words of which the message holds one, in any letter case.
fn advice<'a>(message: &str, table: &[(&[&str], &'a str)]) -> Option<&'a str> {
    let message = message.to_lowercase();
    table.iter().find(|(words, _)| words.iter().any(|word| message.contains(word))).map(|(_, advice)| *advice)
}

/// For when the nodes cannot be seen. The checks work it out from them.
fn advice_on(reason: &str) -> String {
    let lacking = insufficient(reason);
    if let Some(device) = lacking.iter().find(|resource| resource.contains('/')) {
        return format!(
            "Either no node offers {device}, or other pods use all of it. Allocatable and Allocated resources tell \
             which, in:\nkubectl describe nodes"
        );
    }
    let advice = advice(reason, &SCHEDULING_ADVICE);
    advice
        .unwrap_or("Change what the scheduler objects to, or add a node that fits.")
        .replace("{resources}", &lacking.join(" and "))
}

/// Where nodes are made on demand, the nodes that exist are beside the point.
fn no_node_words(reason: &str, autoscaler: Option<&NoScaleUp>) -> Words {
    let no_node = format!("No node can take the pod: {}.", quote(reason));
    match autoscaler {
        None => Words::new(no_node, advice_on(reason)),
        Some(NoScaleUp::KarpenterRefuses(why)) => Words::new(
            format!("{no_node} Karpenter will not add one: {}.", quote(why)),
            advice(why, &KARPENTER_ADVICE).unwrap_or("Change the pod or a NodePool as Karpenter's reason says."),
        ),
        Some(NoScaleUp::CloudRefuses(why)) => Words::new(
            format!("{no_node} The autoscaler tried to add one: {}.", quote(why)),
            "The pod would fit a new node. Remove what stops the cloud from making one, or allow another zone or \
             machine type.",
        ),
    }
}
