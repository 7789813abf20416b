//! What goes wrong in one namespace stays there.

use super::*;

const QUOTA: &str = "poddiagnoses.poddiag.dev is forbidden: exceeded quota: q";

fn operator_with_a_refusing_shop() -> Operator {
    let mut operator = operator_with(RecorderSettings::WITHOUT_LIMITS);
    operator.server.refusal = Some(("shop", QUOTA));
    operator
}

fn crash_next_door(operator: &mut Operator) {
    operator.see(&in_namespace("store", down_pod("till-0", operator.now)));
}

#[test]
fn a_flood_that_is_refused_costs_the_neighbour_nothing_and_is_recorded_once_it_is_taken() {
    const PODS: i64 = 300;
    const RUNS: u32 = 8;
    let mut operator = operator_with_a_refusing_shop();
    for run in 0..RUNS {
        (0..PODS).for_each(|pod| crash(&mut operator, &format!("web-{pod}"), run));
        operator.wait(1);
    }
    assert!(operator.pipeline.recorder.is_crowded(&"shop".into()));
    crash_next_door(&mut operator);
    operator.serve();
    assert_eq!(workloads(&operator), ["till"]);

    operator.server.refusal = None;
    operator.wait(30);
    let web = &operator.diagnoses()[0].status;
    assert_eq!(web.occurrences + web.unseen, PODS * i64::from(RUNS));
    assert_eq!(operator.pipeline.recorder.dropped, 0);
}

#[test]
fn a_namespace_that_refuses_is_asked_once_in_two_seconds_and_then_gets_all_at_once() {
    let mut operator = operator_with_a_refusing_shop();
    (0..50).for_each(|number| crash(&mut operator, &format!("w{number}-0"), 0));
    operator.serve();
    assert_eq!(requests(&mut operator).len(), 50);
    operator.wait(20);
    assert_eq!(requests(&mut operator).len(), 10);

    operator.server.refusal = None;
    operator.wait(5);
    assert_eq!(operator.diagnoses().len(), 50);
}

#[test]
fn requests_that_hang_in_one_namespace_leave_places_for_another() {
    let mut operator = operator();
    (0..90).for_each(|number| crash(&mut operator, &format!("w{number}-0"), 0));
    let start_all = |operator: &mut Operator| {
        let pipeline = &mut operator.pipeline;
        let writes = std::iter::from_fn(|| pipeline.recorder.next_write(&pipeline.cluster, START));
        writes.map(|(_, write)| write.namespace).collect::<Vec<_>>()
    };
    assert_eq!(start_all(&mut operator), ["shop"; 5]);
    crash_next_door(&mut operator);
    assert_eq!(start_all(&mut operator), ["store"]);
}

#[test]
fn runs_that_wait_for_their_logs_in_one_namespace_hold_up_neither_another_nor_their_root() {
    let mut operator = Operator::start(START, Patience::None, |_, _| Vec::new());
    add_database(&mut operator);
    let mut victim = erring_pod("web-0", START);
    victim["status"]["containerStatuses"][0]["state"]["terminated"]["message"] = json!(REFUSED);
    operator.see(&victim);
    operator.wait(40);
    for number in 0..1100 {
        operator.see(&erring_pod(&format!("flood-{number}"), operator.now));
    }
    crash_next_door(&mut operator);
    operator.see(&of_db(down_pod("db-0", operator.now)));
    operator.see(&down_pod("other-0", operator.now));
    operator.wait(6);
    assert_eq!(workloads(&operator), ["db", "web", "till"]);
}
