//! The write states: when a request is sent, and what follows from each answer.

use super::*;
use crate::{
    api::State,
    cluster::Update,
    model::Listing,
    record::{Outcome, Pace, WriteAction},
    testing::Fault,
};

/// The seconds from now at which requests are sent.
fn times_of_requests(operator: &mut Operator, seconds: Time) -> Vec<Time> {
    let mut times = Vec::new();
    for second in 0..=seconds {
        operator.wait(second.min(1));
        times.extend(requests(operator).iter().map(|_| second));
    }
    times
}

#[test]
fn a_healthy_pod_causes_no_request() {
    let mut operator = operator();
    operator.see(&healthy_pod("web-0"));
    operator.wait(30);
    assert_eq!(requests(&mut operator), NO_REQUESTS);
}

#[test]
fn a_first_failure_is_created_without_waiting_for_a_tick_and_then_left_alone_until_it_recovers() {
    let mut operator = operator();
    crash(&mut operator, "web-0", 0);
    operator.serve();
    assert_eq!(requests(&mut operator), ["POST"]);
    assert_eq!(announced(&operator), [1]);
    operator.wait(29);
    assert_eq!(requests(&mut operator), NO_REQUESTS);
    operator.wait(30);
    assert_eq!((requests(&mut operator), diagnosis(&operator).is_recovering()), (vec!["PATCH"], true));
}

#[test]
fn repeats_within_three_seconds_share_one_patch() {
    let mut operator = operator();
    crash(&mut operator, "web-0", 0);
    operator.serve();
    for pod in ["web-1", "web-2", "web-3"] {
        assert_eq!(status(&operator).occurrences, 1);
        crash(&mut operator, pod, 0);
        operator.wait(1);
    }
    assert_eq!(requests(&mut operator), ["POST", "PATCH"]);
    assert_eq!(status(&operator).occurrences, 4);
    assert_eq!(announced(&operator), [1, 3]);
}

#[test]
fn a_diagnosis_that_opens_goes_before_one_that_only_changes() {
    let mut operator = operator_with_a_diagnosis();
    crash(&mut operator, "web-0", 1);
    operator.pipeline.recorder.tick(operator.now, Pace::Normal);
    crash(&mut operator, "db-0", 0);
    operator.serve();
    assert_eq!(requests(&mut operator), ["POST", "PATCH"]);
}

#[test]
fn a_failure_that_comes_while_a_request_is_in_flight_waits_for_the_next() {
    let mut operator = operator();
    crash(&mut operator, "web-0", 0);
    let (key, write) = operator.pipeline.recorder.next_write(&operator.pipeline.cluster, START).unwrap();
    let WriteAction::Create(created) = write.action else { panic!("it should create the diagnosis") };

    crash(&mut operator, "web-1", 0);
    operator.wait(10);
    assert_eq!(requests(&mut operator), NO_REQUESTS);

    let written = operator.pipeline.recorder.finish(key, Outcome::Written(created), operator.now).unwrap();
    assert_eq!(written.counted.len(), 1);
    assert_eq!(operator.pipeline.recorder.pending(), 1);
}

#[test]
fn after_a_conflict_it_fetches_and_keeps_the_other_edit() {
    let mut operator = operator_with_a_diagnosis();
    operator.server.edit(&json!({"metadata": {"labels": {"team": "shop"}}, "status": {"occurrences": 10}}));
    crash(&mut operator, "web-0", 1);
    operator.wait(5);
    assert_eq!(requests(&mut operator), ["PATCH", "GET", "PATCH"]);
    assert_eq!(status(&operator).occurrences, 11);
    assert_eq!(diagnosis(&operator).metadata.labels.unwrap()["team"], "shop");
}

#[test]
fn a_failure_that_another_replica_has_stored_is_neither_counted_nor_announced_again() {
    let mut operator = operator();
    operator.server = operator_with_a_diagnosis().server;
    crash(&mut operator, "web-0", 0);
    operator.wait(5);
    assert_eq!(requests(&mut operator), ["POST", "GET"]);
    assert_eq!(status(&operator).occurrences, 1);
    assert!(operator.announced.is_empty());
}

#[test]
fn it_writes_on_from_an_older_version_that_a_restore_of_etcd_brought_back() {
    let mut operator = operator_with_a_diagnosis();
    let backup = operator.server.stored.clone();
    crash(&mut operator, "web-1", 0);
    operator.wait(5);
    operator.server.stored = backup;
    crash(&mut operator, "web-2", 0);
    operator.wait(5);
    assert_eq!(requests(&mut operator), ["PATCH", "PATCH", "GET", "PATCH"]);
    assert_eq!(status(&operator).occurrences, 2);
}

#[test]
fn an_older_version_from_the_watch_does_not_replace_our_own_write() {
    let mut operator = operator_with_a_diagnosis();
    let older = diagnosis(&operator);
    crash(&mut operator, "web-1", 0);
    operator.wait(5);
    operator.see(&json!(older));
    crash(&mut operator, "web-2", 0);
    operator.wait(5);
    assert_eq!(requests(&mut operator), ["PATCH", "PATCH"]);
}

#[test]
fn only_a_version_that_we_did_not_write_is_an_outside_edit() {
    let mut operator = operator_with_a_diagnosis();
    assert!(!operator.pipeline.recorder.is_outside_edit(&diagnosis(&operator)));
    operator.server.edit(&json!({"status": {"occurrences": 10}}));
    assert!(operator.pipeline.recorder.is_outside_edit(&diagnosis(&operator)));
}

#[test]
fn a_write_without_an_answer_is_read_back_and_announced_once_whether_or_not_it_landed() {
    let cases = [(Fault::AnswerLost, vec!["PATCH", "GET"]), (Fault::RequestLost, vec!["PATCH", "GET", "PATCH"])];
    for (fault, expected) in cases {
        let mut operator = operator_with_a_diagnosis();
        operator.server.faults.push_back(fault);
        crash(&mut operator, "web-0", 1);
        operator.wait(20);
        assert_eq!(requests(&mut operator), expected);
        assert_eq!(status(&operator).occurrences, 2);
        assert_eq!(announced(&operator), [1, 1]);
        assert_eq!(operator.announced[1].before.as_ref().unwrap().status.occurrences, 1);
        assert_eq!(operator.pipeline.recorder.pending(), 0);
    }
}

#[test]
fn a_create_that_landed_without_an_answer_is_announced_as_new() {
    let mut operator = operator();
    operator.server.faults.push_back(Fault::AnswerLost);
    crash(&mut operator, "web-0", 0);
    operator.wait(20);
    assert_eq!(requests(&mut operator), ["POST", "GET"]);
    assert_eq!(announced(&operator), [1]);
    assert!(operator.announced[0].before.is_none());
}

#[test]
fn the_back_off_doubles_up_to_sixteen_seconds_and_loses_nothing() {
    let mut operator = operator();
    operator.server.faults.extend([Fault::Status(403); 5]);
    crash(&mut operator, "web-0", 0);
    assert_eq!(times_of_requests(&mut operator, 50), [0, 2, 6, 14, 30, 46]);
    assert_eq!(status(&operator).occurrences, 1);

    // A success starts it again from the beginning.
    operator.server.faults.push_back(Fault::Status(403));
    crash(&mut operator, "web-0", 1);
    assert_eq!(times_of_requests(&mut operator, 10), [1, 3]);
}

#[test]
fn a_final_error_drops_the_failure_and_holds_the_next_one_back_for_half_a_minute() {
    let mut operator = operator();
    operator.server.faults.push_back(Fault::Status(422));
    crash(&mut operator, "web-0", 0);
    operator.wait(10);
    assert_eq!(requests(&mut operator), ["POST"]);
    assert_eq!(operator.pipeline.recorder.dropped, 1);
    assert_eq!(operator.pipeline.recorder.pending(), 0);

    crash(&mut operator, "web-1", 0);
    assert_eq!(times_of_requests(&mut operator, 25), [20]);
    assert_eq!(status(&operator).occurrences, 1);
}

#[test]
fn a_diagnosis_that_somebody_deletes_stays_away_until_the_next_failure() {
    let mut operator = operator_with_a_diagnosis();
    operator.see_deleted(&json!(diagnosis(&operator)));
    operator.server.stored.clear();
    operator.wait(20);
    assert_eq!(requests(&mut operator), NO_REQUESTS);

    crash(&mut operator, "web-1", 0);
    operator.wait(1);
    assert_eq!(requests(&mut operator), ["POST"]);
    assert_eq!(status(&operator).occurrences, 1);
}

#[test]
fn a_patch_that_finds_the_diagnosis_gone_becomes_a_create() {
    let mut operator = operator_with_a_diagnosis();
    operator.server.stored.clear();
    crash(&mut operator, "web-1", 0);
    operator.wait(5);
    assert_eq!(requests(&mut operator), ["PATCH", "POST"]);
    assert_eq!(status(&operator).occurrences, 1);
}

#[test]
fn the_deletion_of_an_earlier_object_of_the_same_name_is_ignored() {
    let mut operator = operator_with_a_diagnosis();
    let mut earlier = diagnosis(&operator);
    earlier.metadata.uid = Some("earlier".into());
    operator.see_deleted(&json!(earlier));
    assert_eq!(operator.pipeline.recorder.diagnoses().count(), 1);
}

#[test]
fn a_diagnosis_that_a_list_lacks_is_fetched_before_it_is_forgotten() {
    for exists in [true, false] {
        let mut operator = operator_with_a_diagnosis();
        operator.server.stored.retain(|_, _| exists);
        let empty_list = Update::Listed(Source::new(Kind::Diagnosis, None), Listing::default());
        operator.pipeline.apply(empty_list, operator.now);
        operator.wait(10);
        assert_eq!(requests(&mut operator), ["GET"]);
        assert_eq!(operator.pipeline.recorder.diagnoses().count(), usize::from(exists));
    }
}

fn set_leading(operator: &mut Operator, leads: bool) {
    operator.pace = if leads { Pace::Normal } else { Pace::Standby };
    operator.pipeline.set_active(leads, operator.now);
}

#[test]
fn a_standby_writes_nothing_and_on_taking_over_counts_what_the_leader_missed() {
    let mut operator = operator_with_a_diagnosis();
    set_leading(&mut operator, false);
    crash(&mut operator, "web-1", 0);
    operator.wait(100);
    assert_eq!(requests(&mut operator), NO_REQUESTS);

    set_leading(&mut operator, true);
    operator.wait(5);
    assert_eq!(status(&operator).occurrences, 2);
}

#[test]
fn a_former_leader_keeps_a_failure_until_the_new_one_has_counted_it() {
    let mut former = operator();
    former.server.faults.push_back(Fault::Status(403));
    crash(&mut former, "web-0", 0);
    former.serve();
    set_leading(&mut former, false);
    former.wait(5);
    assert_eq!(former.pipeline.recorder.pending(), 1);

    former.see(&json!(diagnosis(&operator_with_a_diagnosis())));
    former.wait(1);
    assert_eq!(former.pipeline.recorder.pending(), 0);
}

#[test]
fn a_new_leader_does_not_take_its_own_silence_for_a_recovery() {
    let mut operator = operator();
    operator.see(&stuck_pod("web-0"));
    operator.wait(10);
    set_leading(&mut operator, false);
    operator.see(&healthy_pod("web-0"));
    operator.wait(200);

    set_leading(&mut operator, true);
    operator.wait(30);
    assert_eq!(status(&operator).state, State::Active);
    operator.wait(40);
    assert_eq!(status(&operator).state, State::Resolved);
}

#[test]
fn a_stopping_operator_does_not_batch_but_still_backs_off() {
    let mut operator = operator();
    crash(&mut operator, "web-0", 0);
    operator.serve();
    assert_eq!(requests(&mut operator), ["POST"]);

    operator.pace = Pace::Hurried;
    operator.server.faults.push_back(Fault::Status(403));
    crash(&mut operator, "web-1", 0);
    assert_eq!(times_of_requests(&mut operator, 10), [1, 3]);
}

#[test]
fn with_a_stale_cache_it_counts_failures_but_resolves_nothing() {
    let mut operator = operator_with_a_diagnosis();
    operator.pace = Pace::StaleCache;
    crash(&mut operator, "web-0", 1);
    operator.wait(100);
    assert_eq!(status(&operator).occurrences, 2);
    assert_eq!(status(&operator).state, State::Active);

    operator.pace = Pace::Normal;
    operator.wait(1);
    assert_eq!(status(&operator).state, State::Resolved);
}

#[test]
fn nothing_is_written_in_a_terminating_namespace() {
    let mut operator = operator_with_a_diagnosis();
    let mut shop = namespace("shop");
    shop["metadata"]["deletionTimestamp"] = json!(stamp(START));
    operator.see(&shop);
    crash(&mut operator, "web-1", 0);
    crash(&mut operator, "db-0", 0);
    operator.wait(100);
    assert_eq!(requests(&mut operator), NO_REQUESTS);
    assert_eq!(operator.pipeline.recorder.dropped_in_terminating_namespace, 2);
    assert_eq!(operator.pipeline.recorder.pending(), 0);
}

#[test]
fn a_resolved_diagnosis_is_deleted_after_the_retention_and_does_not_come_back() {
    let mut operator = operator_with(RecorderSettings { retention: 200, ..LIMITS });
    crash(&mut operator, "web-0", 0);
    operator.wait(LIMITS.resolve_after + 200);
    assert_eq!(requests(&mut operator), ["POST", "PATCH", "PATCH"], "it opens, recovers and is resolved");
    operator.wait(10);
    assert_eq!(requests(&mut operator), ["DELETE"]);

    // The pod still shows the run.
    operator.restart();
    operator.wait(10);
    assert_eq!(operator.diagnoses(), []);
}

#[test]
fn a_reopening_by_an_ongoing_state_is_announced_once_although_its_answer_is_lost() {
    for fault in [Fault::AnswerLost, Fault::RequestLost] {
        let mut operator = operator();
        operator.see(&stuck_pod("web-0"));
        operator.wait(10);
        operator.see(&healthy_pod("web-0"));
        operator.wait(LIMITS.resolve_after + 10);
        operator.announced.clear();

        operator.server.faults.push_back(fault);
        operator.see(&stuck_pod("web-0"));
        operator.wait(30);
        assert_eq!(status(&operator).episode, 2);
        assert_eq!(announced(&operator), [1]);
    }
}
