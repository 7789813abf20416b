//! Work follows change, and not the clock.

use super::*;
use crate::record::Pace;

/// In how many of the next seconds some diagnosis is compared with the cluster.
fn seconds_with_a_look(operator: &mut Operator, seconds: Time) -> usize {
    let has_a_look = |_: &Time| {
        operator.now += 1;
        operator.pipeline.tick(operator.now);
        operator.pipeline.recorder.tick(operator.now, Pace::Normal);
        let has_queued = operator.pipeline.recorder.has_queued();
        operator.serve();
        has_queued
    };
    (0..seconds).filter(has_a_look).count()
}

#[test]
fn open_victims_are_left_alone_until_something_changes_that_bears_on_them() {
    let mut operator = operator_reading(REFUSED, LIMITS);
    add_database(&mut operator);
    operator.see(&of_db(down_pod("db-0", START)));
    add_erring_workloads(&mut operator, 20);
    operator.wait(20);
    assert_eq!(operator.diagnoses().len(), 21);
    assert_eq!(seconds_with_a_look(&mut operator, 60), 0);

    operator.see(&healthy_pod("web-0"));
    assert_eq!(seconds_with_a_look(&mut operator, 10), 0);
    operator.see(&endpoints_of_db(true));
    operator.wait(5);
    assert_eq!(operator.diagnoses()[0].status.impact[0].ready_endpoints, 1);
}

#[test]
fn a_state_that_is_looked_at_ever_more_rarely_stays_open_and_ends_in_time() {
    let mut operator = operator_with(RecorderSettings { resolve_after: 5, ..LIMITS });
    operator.see(&stuck_pod("web-0"));
    operator.wait(1000);
    assert!(diagnosis(&operator).is_active() && status(&operator).episode == 1);
    operator.see(&healthy_pod("web-0"));
    operator.wait(35);
    assert!(!diagnosis(&operator).is_active());
}

#[test]
fn the_operator_keeps_no_log_in_memory_and_leaves_the_stored_one_alone() {
    let mut operator = operator_reading("allocating\n", LIMITS);
    crash(&mut operator, "web-0", 0);
    operator.wait(LIMITS.resolve_after + 10);
    assert!(!diagnosis(&operator).is_active());
    assert_eq!(status(&operator).log_tail, "allocating");
    assert!(operator.pipeline.recorder.diagnoses().all(|held| !held.unpack().status.log_tail.contains("allocating")));
}
