//! From the probes' answers to health. Only a failing /readyz or a Lease that has stopped makes a component Unhealthy.

use super::{
    HealthReport,
    probe::{Leader, ProbeError, ProbeResults, ReadyzCheck},
};
use crate::{
    api::{
        self, ComponentHealth,
        Health::{self, Healthy, Unhealthy, Unknown},
        Member,
    },
    text,
};

/// The reason for an Unknown that should pass by itself.
pub const OBSCURED: &str = "Obscured";
pub const FORBIDDEN: &str = "Forbidden";
pub const UNAUTHORIZED: &str = "Unauthorized";

const ETCD_REMEDY: &str = "On the control-plane nodes, check that etcd runs (crictl ps -a --name etcd), and read its \
    log for a full disk, a lost quorum or an expired certificate. On a managed cluster, tell the provider.";

/// A component that proves it is at work by renewing the Lease kube-system/kube-NAME.
struct ElectedComponent {
    name: &'static str,
    harm: &'static str,
}

const SCHEDULER: ElectedComponent = ElectedComponent { name: "scheduler", harm: "new pods stay Pending" };
const CONTROLLER_MANAGER: ElectedComponent = ElectedComponent {
    name: "controller-manager",
    harm: "pods are not replaced, rollouts stall and lost nodes go unnoticed",
};

pub fn report(answers: &ProbeResults) -> HealthReport {
    let mut report = HealthReport { apiserver: apiserver(answers), etcd: etcd(answers), ..Default::default() };
    let is_serving = answers.readyz.is_ok() && !report.is_outage();
    let can_renew = is_serving || is_hidden(&answers.readyz);
    report.scheduler = SCHEDULER.judge(&answers.scheduler, answers, can_renew);
    report.controller_manager = CONTROLLER_MANAGER.judge(&answers.controller_manager, answers, can_renew);
    report
}

/// After an outage the leaders need time to start again and take their Leases back.
pub fn excuse_leaders(report: &mut HealthReport) {
    for status in [&mut report.scheduler, &mut report.controller_manager] {
        if status.health == Unhealthy {
            *status =
                found(Unknown, OBSCURED, "Its Lease is stale, but etcd or the API server has only just come back.");
        }
    }
}

fn is_hidden<T>(answer: &Result<T, ProbeError>) -> bool {
    matches!(answer, Err(ProbeError { code: Some(403 | 404), .. }))
}

fn is_of_etcd(check: &ReadyzCheck) -> bool {
    matches!(check.name.as_str(), "etcd" | "etcd-readiness")
}

fn apiserver(answers: &ProbeResults) -> ComponentHealth {
    let checks = match &answers.readyz {
        Ok(checks) => checks,
        Err(fault) => return without_readyz(fault, answers).error(&fault.detail),
    };
    let failed: Vec<_> = checks.iter().filter(|check| !check.passes).collect();
    if failed.is_empty() {
        return found(Healthy, "Ready", "The API server passes its readiness checks.");
    }
    let status = if failed.iter().any(|check| is_of_etcd(check)) {
        found(Unhealthy, "EtcdDown", "The API server runs, but cannot serve without etcd.").remedy("Repair etcd first.")
    } else if failed.iter().all(|check| check.name == "shutdown") {
        found(Unknown, OBSCURED, "The API server that answered is shutting down, as in an upgrade.")
    } else {
        found(Unhealthy, "NotReady", "The API server runs, but fails its readiness checks.")
            .remedy("If it has just started, wait a minute. Otherwise its log says why these checks fail.")
    };
    status.error(&failures(failed))
}

fn without_readyz(fault: &ProbeError, answers: &ProbeResults) -> ComponentHealth {
    match fault.code {
        Some(401) => found(Unknown, UNAUTHORIZED, "The API server does not accept these credentials."),
        Some(403 | 404) => found(Unknown, "Hidden", "The API server answers, but does not show /readyz."),
        None | Some(500..) if !answers.is_reachable => {
            found(Unhealthy, "Unreachable", "The API server cannot be reached from here.").remedy(
                "Check the address, the network and the load balancer. Then, on the control-plane nodes, check that \
                 it runs (crictl ps -a --name kube-apiserver) and read its log: it cannot start without etcd.",
            )
        }
        _ => found(Unknown, OBSCURED, "The API server answers, but /readyz gave no verdict."),
    }
}

fn failures<'a>(failed: impl IntoIterator<Item = &'a ReadyzCheck>) -> String {
    let names: Vec<_> = failed.into_iter().map(|check| check.name.as_str()).collect();
    format!("/readyz fails: {}", names.join(", "))
}

fn etcd(answers: &ProbeResults) -> ComponentHealth {
    let members = answers.probed.iter().filter(|member| member.name.starts_with("etcd"));
    let members: Vec<Member> = members.take(api::MEMBER_ITEMS).cloned().collect();
    let has = |health| members.iter().any(|member| member.health == health);
    let checks: Vec<_> = answers.readyz.iter().flatten().filter(|check| is_of_etcd(check)).collect();
    let status = if checks.iter().any(|check| !check.passes) {
        found(Unhealthy, "ChecksFail", "etcd does not answer the API server, so nothing in the cluster can change.")
            .error(&failures(checks.into_iter().filter(|check| !check.passes)))
            .remedy(ETCD_REMEDY)
    } else if has(Healthy) && has(Unhealthy) {
        found(Healthy, "MemberFailing", "etcd answers the API server, but not all of its members do.")
            .remedy("Repair the failing member before another is lost: etcd stops without a majority.")
    } else if !checks.is_empty() || has(Healthy) {
        found(Healthy, "Answering", "etcd answers the API server.")
    } else if answers.readyz.is_ok() || is_hidden(&answers.readyz) {
        found(Unknown, "Hidden", "This cluster does not show the health of etcd.")
    } else {
        found(Unknown, OBSCURED, "etcd can be seen only through the API server.")
    };
    ComponentHealth { members, ..status }
}

impl ElectedComponent {
    fn judge(&self, lease: &Result<Leader, ProbeError>, answers: &ProbeResults, can_renew: bool) -> ComponentHealth {
        let name = self.name;
        if !can_renew {
            return found(Unknown, OBSCURED, "Its Lease says nothing until the API server and etcd are well.");
        }
        // ComponentStatus probes the API server's own host, so only its yes means anything.
        let is_running = answers.probed.iter().any(|probed| probed.name == name && probed.health == Healthy);
        match lease {
            Ok(leader) if !leader.is_stale => {
                found(Healthy, "Leading", &format!("The {name} renews its leader Lease."))
            }
            Ok(_) if is_running => {
                found(Unknown, "NotLeading", &format!("A {name} runs, but none renews the leader Lease.")).remedy(
                    "It may have just started, or have leader election off. If not, its log says why it cannot lead.",
                )
            }
            Ok(leader) => self.down(leader, answers),
            Err(_) if is_running && is_hidden(lease) => {
                found(Healthy, "Running", &format!("The {name} answers its health check."))
            }
            Err(ProbeError { code: Some(403), .. }) => {
                found(Unknown, FORBIDDEN, &format!("This account may not read the Lease of the {name}."))
                    .remedy(&format!("Grant get on the Lease kube-{name} in kube-system."))
            }
            Err(ProbeError { code: Some(404), .. }) => {
                found(Unknown, "Hidden", &format!("This cluster shows no leader Lease for the {name}."))
            }
            Err(fault) => found(Unknown, OBSCURED, "Its Lease could not be read.").error(&fault.detail),
        }
    }

    fn down(&self, leader: &Leader, answers: &ProbeResults) -> ComponentHealth {
        let Self { name, harm } = self;
        let holder = if leader.host.is_empty() { "was released" } else { &format!("was last held on {}", leader.host) };
        let is_alike = |other: &Result<Leader, ProbeError>| {
            other.as_ref().is_ok_and(|other| other.is_stale && (other.renewed - leader.renewed).abs() <= 5)
        };
        let together = if is_alike(&answers.scheduler) && is_alike(&answers.controller_manager) {
            "The scheduler and the controller-manager stopped together, as when their host, etcd or the API server \
             fails: if that has just come back, give them a minute. "
        } else {
            ""
        };
        found(Unhealthy, "LeaseExpired", &format!("The {name} is down: nothing renews its leader Lease, so {harm}."))
            .error(&format!("the Lease kube-system/kube-{name} has expired, and {holder}"))
            .remedy(&format!(
                "{together}On the control-plane nodes, check that it runs (crictl ps -a --name kube-{name}) and read \
                 its log. On a managed cluster, tell the provider."
            ))
    }
}

fn found(health: Health, reason: &str, message: &str) -> ComponentHealth {
    ComponentHealth { health, reason: reason.into(), message: message.into(), ..Default::default() }
}

impl ComponentHealth {
    fn error(self, error: &str) -> Self {
        Self { error: Some(text::clip(error, api::DETAIL_BYTES)), ..self }
    }

    fn remedy(self, remedy: &str) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}
