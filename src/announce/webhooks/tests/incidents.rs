//! A chat that gets one message for each incident.

use super::*;

const DB_DOWN: &str = "[Critical] OOMKilled in StatefulSet data/db, container app";
const OF_THE_DB: RunEnd = RunEnd::CannotReach("db.data");

fn chat(fields: &str) -> Story {
    let mut story = Story::new(&format!("format: slack, {fields}"));
    let metadata = json!({"name": "db", "namespace": "data"});
    story.operator.see(&json!({"kind": "Service", "metadata": metadata, "spec": {"selector": {"app": "db"}}}));
    set_endpoint(&mut story, false);
    story
}

fn set_endpoint(story: &mut Story, ready: bool) {
    story.operator.see(&json!({
        "kind": "EndpointSlice",
        "metadata": {"name": "db", "namespace": "data", "labels": {"kubernetes.io/service-name": "db"}},
        "addressType": "IPv4", "endpoints": [{"addresses": ["10.0.0.1"], "conditions": {"ready": ready}}],
    }));
}

fn victims(story: &mut Story, numbers: std::ops::Range<u32>, run: u32, state: Now) {
    numbers.for_each(|number| story.fail(&format!("shop/w{number}"), run, OF_THE_DB, state));
}

fn database_down(fields: &str, victim_count: u32) -> Story {
    let mut story = chat(fields);
    story.fail("data/db", 0, RunEnd::OutOfMemory, Now::Down);
    victims(&mut story, 0..victim_count, 0, Now::Down);
    story
}

fn mend_the_database(story: &mut Story) {
    story.fail("data/db", 1, RunEnd::OutOfMemory, Now::Up);
    set_endpoint(story, true);
}

#[test]
fn a_root_and_its_victims_are_one_message_and_one_ending_whichever_fails_first_and_across_a_restart() {
    for gap in [-30, 0, 8] {
        let mut story = chat("");
        if gap < 0 {
            victims(&mut story, 0..20, 0, Now::Down);
            story.wait(-gap);
        }
        story.fail("data/db", 0, RunEnd::OutOfMemory, Now::Down);
        if gap >= 0 {
            story.wait(gap);
            victims(&mut story, 0..20, 0, Now::Down);
        }
        story.wait(100);
        assert_eq!(story.titles(), [format!("{DB_DOWN}, and 20 other workloads")], "{gap}");

        story.restart();
        story.wait(60);
        mend_the_database(&mut story);
        victims(&mut story, 0..20, 1, Now::Up);
        story.wait(2 * RESOLVE_AFTER);
        story.restart();
        story.wait(60);
        assert_eq!(
            story.titles(),
            ["[Resolved] OOMKilled in StatefulSet data/db, container app, and 20 other workloads"]
        );
    }
}

#[test]
fn a_message_stands_alone() {
    let mut story = database_down("", 7);
    story.wait(20);
    insta::assert_snapshot!(text_of(&story.heard[0]));
}

#[test]
fn victims_that_keep_coming_make_one_more_message_when_they_have_stopped() {
    let mut story = database_down("", 0);
    for batch in 0..10 {
        story.wait(20);
        victims(&mut story, 3 * batch..3 * batch + 3, 0, Now::Down);
    }
    story.wait(200);
    let spread = "[Critical, has spread] OOMKilled in StatefulSet data/db, container app, and 30 other workloads";
    assert_eq!(story.titles(), [DB_DOWN, spread]);
}

#[test]
fn a_team_that_has_only_victims_gets_one_message_that_names_the_root() {
    let mut story = database_down("teams: [shop-team]", 3);
    story.wait(100);
    assert!(text_of(&story.heard[0]).contains("Caused by: OOMKilled in StatefulSet data/db (team data-team)."));
    assert_eq!(
        story.titles(),
        ["[Critical] DependencyUnavailable in StatefulSet shop/w0, container app, and 2 other workloads"]
    );
}

#[test]
fn those_that_cannot_reach_one_outside_server_are_one_incident_and_those_of_localhost_are_not() {
    for (host, messages) in [("db.example.com", 1), ("127.0.0.1", 3)] {
        let mut story = chat("");
        for workload in ["shop/web", "shop/api", "bank/ledger"] {
            story.fail(workload, 0, RunEnd::CannotReach(host), Now::Down);
        }
        story.wait(100);
        assert_eq!(story.titles().len(), messages, "{host}");
    }
}

#[test]
fn a_victim_that_fails_on_after_its_root_has_healed_gets_a_message_of_its_own() {
    let mut story = database_down("", 1);
    story.wait(30);
    mend_the_database(&mut story);
    for run in 1..20 {
        victims(&mut story, 0..1, run, Now::Down);
        story.wait(20);
    }
    let alone = "[Critical] DependencyUnavailable in StatefulSet shop/w0, container app";
    assert_eq!(story.titles()[1..], ["[Resolved] OOMKilled in StatefulSet data/db, container app", alone]);
}

#[test]
fn an_escalation_within_seconds_is_part_of_the_opening_and_a_later_one_is_not() {
    for (gap, expected) in [(8, &["[Critical]"][..]), (60, &["[Warning]", "[Now Critical]"])] {
        let mut story = chat("");
        story.fail("shop/web", 0, RunEnd::OutOfMemory, Now::Up);
        story.wait(gap);
        story.fail("shop/web", 1, RunEnd::OutOfMemory, Now::Down);
        story.wait(60);
        let titles = story.titles();
        assert_eq!(titles.iter().map(|title| title.split(" OOMKilled").next().unwrap()).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn past_the_rate_the_rest_are_one_digest_and_a_quiet_namespace_is_not_buried() {
    let mut story = chat("messagesPerMinute: 2");
    (0..40).for_each(|number| story.fail(&format!("bank/a{number}"), 0, RunEnd::OutOfMemory, Now::Down));
    story.fail("shop/web", 0, RunEnd::OutOfMemory, Now::Down);
    story.wait(200);
    assert!(text_of(&story.heard[2]).contains("and 24 more\nMore: poddiag explain -n bank"));
    let titles = story.titles();
    assert!(titles[1].contains("shop/web"), "{titles:?}");
    assert_eq!(titles[2..], ["[Digest] 39 more incidents: 39 failing, 0 ended"]);

    story.restart();
    story.wait(100);
    assert_eq!(story.titles(), [""; 0]);
}

#[test]
fn only_what_has_healed_is_called_resolved() {
    let metadata = json!({"name": "web", "namespace": "shop", "uid": "shop/web"});
    let policy = json!({"apiVersion": "poddiag.dev/v1alpha1", "kind": "DiagnosisPolicy", "metadata": metadata, "spec": {"mute": true}});
    type Act<'a> = &'a dyn Fn(&mut Operator);
    let endings: [(Act, _); 3] = [
        (&|operator| operator.see(&policy), "[Muted]"),
        (&|operator| operator.see_deleted(&json!({"kind": "StatefulSet", "metadata": metadata})), "[Deleted]"),
        (&|operator| operator.see_deleted(&json!(operator.diagnoses()[0])), "[No longer tracked]"),
    ];
    for (act, state) in endings {
        let mut story = told_of_web("format: slack");
        act(&mut story.operator);
        story.wait(40);
        assert_eq!(story.titles()[1..], [format!("{state} OOMKilled in StatefulSet shop/web, container app")]);
    }
}

#[test]
fn a_cause_that_is_over_is_not_called_resolved_while_no_pod_is_ready() {
    let mut story = told_of_web("format: slack, causes: [OOMKilled]");
    story.fail("shop/web", 1, RunEnd::Says("FATAL DATABASE_URL is not set"), Now::Down);
    story.wait(2 * RESOLVE_AFTER);
    assert_eq!(story.titles()[1..], ["[Over, but still down] OOMKilled in StatefulSet shop/web, container app"]);
}

#[test]
fn the_incident_of_a_team_with_only_victims_stays_open_while_they_fail_on() {
    let mut story = database_down("teams: [shop-team]", 2);
    story.wait(30);
    mend_the_database(&mut story);
    for run in 1..20 {
        victims(&mut story, 0..2, run, Now::Down);
        story.wait(20);
    }
    assert_eq!(story.titles().len(), 1);
    victims(&mut story, 0..2, 20, Now::Up);
    story.wait(2 * RESOLVE_AFTER);
    assert!(matches!(&story.titles()[..], [only] if only.starts_with("[Resolved]")));
}

#[test]
fn a_member_that_reopens_for_another_server_is_news() {
    let mut story = chat("");
    for workload in ["shop/a", "bank/b"] {
        story.fail(workload, 0, RunEnd::CannotReach("db.example.com"), Now::Down);
    }
    story.wait(60);
    story.fail("shop/a", 1, RunEnd::CannotReach("db.example.com"), Now::Up);
    story.wait(2 * RESOLVE_AFTER);
    story.fail("shop/a", 2, RunEnd::CannotReach("cache.example.com"), Now::Down);
    story.wait(60);
    assert_eq!(story.titles()[1..], ["[Critical again] DependencyUnavailable in StatefulSet shop/a, container app"]);
}

#[test]
fn a_reopening_that_is_left_out_gets_no_ending() {
    let mut story = chat("on: [opened, resolved]");
    for run in [0, 1] {
        story.fail("shop/web", run, RunEnd::OutOfMemory, Now::Up);
        story.wait(2 * RESOLVE_AFTER);
    }
    assert_eq!((story.titles().len(), story.operator.diagnoses()[0].status.episode), (2, 2));
}

#[test]
fn an_opening_that_a_new_leader_repeats_is_of_the_same_alert() {
    let mut story = Story::new("format: pagerduty, routingKeyFile: key");
    story.mood = Mood::IsDown;
    story.fail("shop/web", 0, RunEnd::OutOfMemory, Now::Down);
    story.wait(30);
    let unconfirmed: Value = story.under_way.as_ref().unwrap().parse().unwrap();
    story.restart();
    story.mood = Mood::Takes;
    story.wait(30);
    assert_eq!(story.heard[0]["dedup_key"].as_str().unwrap(), unconfirmed["dedup_key"]);
}

#[test]
fn a_receiver_with_a_new_format_is_told_of_what_is_open() {
    let mut story = told_of_web("format: slack");
    story.configure("format: pagerduty, routingKeyFile: key");
    story.wait(30);
    assert_eq!(story.heard.last().unwrap()["event_action"], "trigger");
}

#[test]
fn warnings_and_endings_leave_the_whole_rate_to_critical_openings() {
    for wait_for_endings in [0, RESOLVE_AFTER - 20] {
        let mut story = chat("messagesPerMinute: 2");
        (0..10).for_each(|number| story.fail(&format!("bank/a{number}"), 0, RunEnd::OutOfMemory, Now::Up));
        story.wait(20 + wait_for_endings);
        for workload in ["shop/api", "shop/web", "shop/worker"] {
            story.fail(workload, 0, RunEnd::OutOfMemory, Now::Down);
        }
        story.wait(18);
        let titles = story.titles();
        assert_eq!(titles.iter().filter(|title| title.starts_with("[Critical]")).count(), 2, "{titles:?}");
        assert_eq!(titles.iter().any(|title| title.starts_with("[Resolved]")), wait_for_endings > 0, "{titles:?}");
    }
}

#[test]
fn a_root_that_has_healed_does_not_swallow_a_new_failure() {
    for gap in [20, 60] {
        let mut story = database_down("", 0);
        story.wait(30);
        mend_the_database(&mut story);
        story.wait(gap);
        victims(&mut story, 0..1, 0, Now::Down);
        story.wait(45);
        assert_eq!(story.titles(), [DB_DOWN, "[Critical] DependencyUnavailable in StatefulSet shop/w0, container app"]);
    }
}

#[test]
fn once_all_who_missed_a_server_are_ready_the_next_to_miss_it_is_news() {
    let mut story = chat("");
    story.fail("shop/a", 0, RunEnd::CannotReach("db.example.com"), Now::Up);
    story.wait(60);
    story.fail("bank/b", 0, RunEnd::CannotReach("db.example.com"), Now::Down);
    story.wait(50);
    assert_eq!(story.titles()[1..], ["[Critical] DependencyUnavailable in StatefulSet bank/b, container app"]);
}
