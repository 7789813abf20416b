//! What happens to a new diagnosis when there are too many.

use super::*;
use crate::record::OLD_NEWS;

fn operator_with_room_for(max_per_namespace: usize) -> Operator {
    operator_with(RecorderSettings { max_per_namespace, ..LIMITS })
}

/// The pod stays down, so its diagnosis stays open.
fn crash_in(operator: &mut Operator, namespace: &str, pod: &str) {
    let mut owner = stateful_set(pod.rsplit_once('-').unwrap().0);
    owner["metadata"]["namespace"] = json!(namespace);
    operator.see(&owner);
    let mut pod = down_pod(pod, operator.now);
    pod["metadata"]["namespace"] = json!(namespace);
    operator.see(&pod);
    operator.wait(5);
}

fn crash_and_recover(operator: &mut Operator, workload: &str) {
    operator.see(&stateful_set(workload));
    crash(operator, &format!("{workload}-0"), 0);
    operator.wait(LIMITS.resolve_after + 10);
}

fn cap_hits(operator: &Operator) -> Vec<String> {
    let hits = operator.pipeline.recorder.cap_hits.iter();
    hits.map(|hit| format!("{}: {} cap of {}, {:?}", hit.namespace, hit.scope, hit.limit, hit.effect)).collect()
}

#[test]
fn a_full_namespace_drops_its_own_new_diagnoses_only() {
    let mut operator = operator_with_room_for(1);
    crash_in(&mut operator, "shop", "a-0");
    crash_in(&mut operator, "shop", "b-0");
    crash_in(&mut operator, "store", "c-0");
    assert_eq!(workloads(&operator), ["a", "c"]);
    assert_eq!(cap_hits(&operator), ["shop: namespace cap of 1, DroppedNew"]);
    assert_eq!(operator.pipeline.recorder.pending(), 0);
}

#[test]
fn a_diagnosis_that_exists_goes_on_counting_at_the_cap() {
    let mut operator = operator_with_room_for(1);
    crash_in(&mut operator, "shop", "a-0");
    crash_in(&mut operator, "shop", "a-1");
    assert_eq!(status(&operator).occurrences, 2);
    assert!(cap_hits(&operator).is_empty());
}

#[test]
fn a_create_in_flight_counts_towards_the_cap() {
    let mut operator = operator_with_room_for(1);
    for pod in ["a-0", "b-0", "c-0"] {
        crash(&mut operator, pod, 0);
    }
    let pipeline = &mut operator.pipeline;
    assert!(pipeline.recorder.next_write(&pipeline.cluster, START).is_some());
    assert!(pipeline.recorder.next_write(&pipeline.cluster, START).is_none());
    assert_eq!(cap_hits(&operator), ["shop: namespace cap of 1, DroppedNew"; 2]);
}

#[test]
fn the_cap_of_the_cluster_counts_and_makes_room_across_namespaces() {
    let mut operator = operator_with(RecorderSettings { max_in_cluster: 2, ..LIMITS });
    crash_and_recover(&mut operator, "a");
    crash_in(&mut operator, "one", "b-0");
    crash_in(&mut operator, "two", "c-0");
    crash_in(&mut operator, "three", "d-0");
    assert_eq!(workloads(&operator), ["b", "c"]);
    assert_eq!(cap_hits(&operator), ["shop: cluster cap of 2, DeletedOld", "three: cluster cap of 2, DroppedNew"]);
}

#[test]
fn a_full_namespace_takes_no_room_from_another() {
    let mut operator = operator_with_room_for(1);
    crash_and_recover(&mut operator, "a");
    crash_in(&mut operator, "store", "b-0");
    crash_in(&mut operator, "store", "c-0");
    assert_eq!(workloads(&operator), ["a", "b"]);
}

#[test]
fn the_oldest_resolved_makes_way_first_then_a_routine_one_and_never_an_open_failure() {
    let mut operator = operator_with_room_for(3);
    crash_and_recover(&mut operator, "older");
    crash_and_recover(&mut operator, "newer");
    operator.see(&stateful_set("routine"));
    operator.see(&preempted_pod("routine-0", operator.now));
    operator.wait(10);

    crash_in(&mut operator, "shop", "a-0");
    assert_eq!(workloads(&operator), ["a", "newer", "routine"]);
    crash_in(&mut operator, "shop", "b-0");
    assert_eq!(workloads(&operator), ["a", "b", "routine"]);
    crash_in(&mut operator, "shop", "c-0");
    assert_eq!(workloads(&operator), ["a", "b", "c"]);
    crash_in(&mut operator, "shop", "d-0");
    assert_eq!(workloads(&operator), ["a", "b", "c"]);
}

#[test]
fn a_resolved_diagnosis_makes_way_before_an_older_routine_one_that_is_open() {
    let mut operator = operator_with_room_for(2);
    operator.see(&stateful_set("routine"));
    operator.see(&preempted_pod("routine-0", START));
    operator.wait(10);
    crash_in(&mut operator, "shop", "gone-0");
    operator.see_deleted(&stateful_set("gone"));
    operator.wait(5);

    crash_in(&mut operator, "shop", "a-0");
    assert_eq!(workloads(&operator), ["a", "routine"]);
}

#[test]
fn history_pushes_nothing_out_and_does_not_stand_in_the_way_of_news() {
    let mut operator = operator_with_room_for(1);
    crash_and_recover(&mut operator, "a");
    operator.see(&restarted_pod("history-0", 0, operator.now - OLD_NEWS));
    operator.serve();
    assert_eq!(cap_hits(&operator), ["shop: namespace cap of 1, DroppedNew"]);

    // It comes before the next tick, until which a refusal would stand.
    crash_in(&mut operator, "shop", "news-0");
    assert_eq!(workloads(&operator), ["news"]);
}

fn count_of_victims(operator: &Operator) -> usize {
    operator.diagnoses().iter().filter(|diagnosis| diagnosis.status.caused_by.is_some()).count()
}

#[test]
fn a_root_that_fails_last_takes_the_place_of_a_victim() {
    let mut operator = operator_reading(REFUSED, RecorderSettings { max_per_namespace: 5, ..LIMITS });
    add_database(&mut operator);
    add_erring_workloads(&mut operator, 8);
    operator.wait(15);
    operator.see(&of_db(down_pod("db-0", operator.now)));
    operator.wait(10);
    assert_eq!((&*workloads(&operator)[0], count_of_victims(&operator), operator.diagnoses().len()), ("db", 4, 5));
    assert_eq!(cap_hits(&operator).last().unwrap(), "shop: namespace cap of 5, DeletedOpen");
}

#[test]
fn a_root_is_found_behind_a_service_that_has_no_endpoint_slice() {
    let mut operator = operator_reading(REFUSED, RecorderSettings { max_per_namespace: 5, ..LIMITS });
    add_database(&mut operator);
    operator.see_deleted(&endpoints_of_db(false));
    add_erring_workloads(&mut operator, 8);
    operator.wait(15);
    operator.see(&of_db(down_pod("db-0", operator.now)));
    operator.wait(10);
    assert_eq!((count_of_victims(&operator), operator.diagnoses()[0].status.victims), (4, 4));
}

#[test]
fn a_root_takes_the_place_of_a_failure_that_nothing_depends_on() {
    let mut operator = operator_reading(REFUSED, RecorderSettings { max_per_namespace: 2, ..LIMITS });
    add_database(&mut operator);
    let mut victim = in_namespace("store", erring_pod("web-0", START));
    victim["status"]["containerStatuses"][0]["state"]["terminated"]["message"] =
        json!(REFUSED.replace("db", "db.shop"));
    operator.see(&in_namespace("store", stateful_set("web")));
    operator.see(&victim);
    crash_in(&mut operator, "shop", "a-0");
    crash_in(&mut operator, "shop", "b-0");
    operator.see(&of_db(down_pod("db-0", operator.now)));
    operator.wait(10);
    assert_eq!(workloads(&operator), ["b", "db", "web"]);
}

#[test]
fn a_server_takes_the_place_of_the_oldest_task_and_a_task_only_that_of_one_that_is_no_news() {
    let mut operator = operator_with_room_for(2);
    for name in ["first", "second", "third"] {
        operator.see(&failed_task(name, operator.now));
        operator.wait(5);
    }
    assert_eq!(workloads(&operator), ["first", "second"]);
    crash_in(&mut operator, "shop", "web-0");
    assert_eq!(workloads(&operator), ["second", "web"]);

    operator.wait(OLD_NEWS);
    operator.see(&failed_task("fourth", operator.now));
    operator.wait(5);
    assert_eq!(workloads(&operator), ["fourth", "web"]);
}

#[test]
fn at_the_cap_of_the_cluster_the_fullest_namespace_gives_way_until_it_is_level() {
    let mut operator = operator_with(RecorderSettings { max_in_cluster: 4, ..LIMITS });
    for (namespace, pods) in [("noisy", ["a-0", "b-0", "c-0", "d-0"]), ("quiet", ["w-0", "x-0", "y-0", "z-0"])] {
        pods.into_iter().for_each(|pod| crash_in(&mut operator, namespace, pod));
    }
    assert_eq!(workloads(&operator), ["c", "d", "w", "x"]);
}
