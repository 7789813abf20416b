use serde_json::json;

use super::{
    Health::{self, Healthy, Unhealthy, Unknown},
    journal::Journal,
    judge::report,
    probe::{Leader, ProbeError, ProbeResults, checks, leader_of},
};
use crate::api::Member;

const READY: &str = "[+]ping ok\n[+]etcd ok\n[+]etcd-readiness ok\nreadyz check passed";
const NO_ETCD: &str = "[+]ping ok\n[-]etcd failed: reason withheld\nreadyz check failed";

fn lease(is_stale: bool) -> Result<Leader, ProbeError> {
    Ok(Leader { host: "master-1".into(), renewed: 0, is_stale })
}

fn fault<T>(code: Option<u16>) -> Result<T, ProbeError> {
    Err(ProbeError { code, detail: "no".into() })
}

fn answers(readyz: &str, scheduler: Result<Leader, ProbeError>, probed: &[(&str, Health)]) -> ProbeResults {
    let probed = probed.iter().map(|&(name, health)| Member { name: name.into(), health, error: None }).collect();
    ProbeResults { is_reachable: true, readyz: Ok(checks(readyz)), scheduler, controller_manager: lease(false), probed }
}

fn healths(answers: &ProbeResults) -> Vec<Health> {
    report(answers).healths().map(|(_, health)| health).collect()
}

#[test]
fn a_stale_lease_is_a_fault_only_while_it_could_be_renewed_and_nothing_runs() {
    assert!(report(&answers(READY, lease(true), &[])).scheduler_fault().unwrap().contains("scheduler is down"));
    assert_eq!(healths(&answers(NO_ETCD, lease(true), &[])), [Unhealthy, Unhealthy, Unknown, Unknown]);
    assert_eq!(healths(&answers(READY, lease(true), &[("scheduler", Healthy)]))[2], Unknown);
}

#[test]
fn what_is_hidden_is_unknown_whatever_component_status_says() {
    let refused = [("scheduler", Unhealthy), ("controller-manager", Unhealthy), ("etcd-0", Unhealthy)];
    for code in [Some(403), Some(404), Some(500), None] {
        assert_eq!(healths(&answers("[+]ping ok", fault(code), &refused)), [Healthy, Unknown, Unknown, Healthy]);
    }
}

#[test]
fn silence_blames_the_api_server_alone_and_refusal_nobody() {
    for (code, health) in [(None, Unhealthy), (Some(503), Unhealthy), (Some(401), Unknown), (Some(429), Unknown)] {
        let answers = ProbeResults {
            is_reachable: false,
            readyz: fault(code),
            scheduler: fault(code),
            controller_manager: fault(code),
            probed: vec![],
        };
        assert_eq!(healths(&answers), [health, Unknown, Unknown, Unknown]);
    }
}

#[test]
fn a_slow_readyz_does_not_make_an_answering_api_server_unreachable() {
    assert_eq!(healths(&ProbeResults { readyz: fault(None), ..answers(READY, fault(None), &[]) }), [Unknown; 4]);
}

#[test]
fn one_failing_member_of_etcd_is_shown_and_is_no_outage() {
    let etcd = report(&answers(READY, lease(false), &[("etcd-0", Healthy), ("etcd-1", Unhealthy)])).etcd;
    assert_eq!((etcd.health, &*etcd.reason, etcd.members.len()), (Healthy, "MemberFailing", 2));
}

#[test]
fn a_lease_is_aged_on_the_api_servers_clock() {
    for holders_clock in ["1970-01-01T00:00:00.000000Z", "1970-01-01T09:00:00.000000Z"] {
        let written = json!({"time": "1970-01-01T01:00:00Z", "fieldsV1": {"f:spec": {"f:renewTime": {}}}});
        let lease = json!({"metadata": {"managedFields": [written]}, "spec": {"renewTime": holders_clock}});
        let lease = serde_json::from_value(lease).unwrap();
        assert_eq!([3620, 3630].map(|now| leader_of(&lease, now).is_stale), [false, true]);
    }
}

#[test]
fn an_outage_is_kept_for_later_and_leaders_get_time_to_recover_from_it() {
    let mut journal = Journal::default();
    let mut changes = |readyz, is_stale, now| {
        journal.note(&mut report(&answers(readyz, lease(is_stale), &[])), now);
        journal.backlog.drain(..).map(|change| (change.name, change.status.health)).collect::<Vec<_>>()
    };
    assert_eq!(changes(READY, false, 0).len(), 4);
    assert_eq!(changes(READY, false, 10), []);
    assert_eq!(changes(NO_ETCD, true, 20), [("apiserver", Unhealthy), ("etcd", Unhealthy)]);
    assert_eq!(changes(NO_ETCD, true, 200), []);
    assert_eq!(changes(READY, true, 210), [("apiserver", Healthy), ("etcd", Healthy)]);
    assert_eq!(changes(READY, true, 240), [("scheduler", Unhealthy)]);
}
