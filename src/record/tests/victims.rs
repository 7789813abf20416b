//! When a diagnosis names another as its cause, and when it stops doing so.

use super::*;

/// An operator that has seen db go down, and web fail to reach it.
fn operator_with_a_victim() -> Operator {
    let mut operator = operator_reading(REFUSED, LIMITS);
    add_database(&mut operator);
    operator.see(&of_db(down_pod("db-0", START)));
    operator.wait(5);
    fail_to_connect(&mut operator, 0);
    assert_eq!(cause_of_web(&operator), Some(operator.diagnoses()[0].name().to_owned()));
    operator
}

fn fail_to_connect(operator: &mut Operator, run: u32) {
    let mut pod = restarted_pod("web-0", run, operator.now);
    let ending = &mut pod["status"]["containerStatuses"][0]["lastState"]["terminated"];
    ending["reason"] = json!("Error");
    ending["exitCode"] = json!(1);
    operator.see(&pod);
    operator.wait(10);
}

fn mend_db(operator: &mut Operator) {
    operator.see(&of_db(restarted_pod("db-0", 0, START)));
    operator.see(&endpoints_of_db(true));
}

fn cause_of_web(operator: &Operator) -> Option<String> {
    let web = operator.diagnoses().into_iter().find(|diagnosis| diagnosis.spec.workload.name == "web").unwrap();
    web.status.caused_by.map(|cause| cause.name)
}

#[test]
fn a_victim_that_recovers_with_its_dependency_stays_a_victim() {
    let mut operator = operator_with_a_victim();
    mend_db(&mut operator);
    operator.wait(300);
    assert!(cause_of_web(&operator).is_some());
}

#[test]
fn a_victim_that_goes_on_failing_is_given_time_to_catch_up_and_then_stands_alone() {
    let mut operator = operator_with_a_victim();
    mend_db(&mut operator);
    for run in 1..=8 {
        fail_to_connect(&mut operator, run);
    }
    assert!(!operator.diagnoses()[0].is_active());
    assert!(cause_of_web(&operator).is_some());
    for run in 9..=18 {
        fail_to_connect(&mut operator, run);
    }
    assert_eq!(cause_of_web(&operator), None);
}

#[test]
fn a_root_counts_its_active_victims() {
    let mut operator = operator_with_a_victim();
    let victims = |operator: &Operator| operator.diagnoses()[0].status.victims;
    assert_eq!(victims(&operator), 1);
    add_erring_workloads(&mut operator, 3);
    operator.wait(10);
    assert_eq!(victims(&operator), 4);
    operator.see_deleted(&stateful_set("w0"));
    operator.wait(10);
    assert_eq!(victims(&operator), 3);
}

#[test]
fn past_twenty_victims_of_one_root_the_next_are_linked_without_a_request() {
    let is_investigated_after = |others: usize| {
        let mut operator = operator_with_a_victim();
        add_erring_workloads(&mut operator, others);
        operator.wait(10);
        operator.see(&stateful_set("late"));
        operator.see(&erring_pod("late-0", operator.now));
        operator.asked_for_objects = 0;
        operator.wait(10);
        assert_eq!(operator.diagnoses()[0].status.victims, others as i64 + 2);
        operator.asked_for_objects > 0
    };
    assert!(is_investigated_after(18));
    assert!(!is_investigated_after(19));
}

#[test]
fn a_former_victim_that_fails_long_after_its_root_has_healed_stands_alone_at_once() {
    let mut operator = operator_reading(REFUSED, RecorderSettings { resolve_after: 600, ..LIMITS });
    add_database(&mut operator);
    operator.see(&of_db(down_pod("db-0", START)));
    operator.wait(5);
    fail_to_connect(&mut operator, 0);
    mend_db(&mut operator);
    operator.wait(300);
    assert!(cause_of_web(&operator).is_some() && operator.diagnoses()[0].is_recovering());
    fail_to_connect(&mut operator, 1);
    assert_eq!(cause_of_web(&operator), None);
}
