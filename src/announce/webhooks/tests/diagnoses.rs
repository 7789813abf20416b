//! A receiver that gets one notice for each diagnosis.

use std::time::Duration;

use super::*;
use crate::announce::webhooks::outbox::{QUEUED_NOTICES, RETRIES_FOR};

/// The transition and severity of each event since the last call.
fn events(story: &mut Story) -> Vec<String> {
    let short = |event: Value| {
        let transition = event["type"].as_str().unwrap().strip_prefix("dev.poddiag.diagnosis.").unwrap();
        format!("{transition} {}", event["severity"].as_str().unwrap())
    };
    story.heard.drain(..).map(short).collect()
}

/// It opens as Warning, turns Critical and ends.
fn play_an_episode(story: &mut Story) {
    for (run, state) in [(0, Now::Up), (1, Now::Down), (2, Now::Up)] {
        story.fail("shop/web", run, RunEnd::OutOfMemory, state);
        story.wait(10);
    }
    story.wait(RESOLVE_AFTER + 10);
}

#[test]
fn an_episode_opens_for_a_receiver_when_its_filter_first_matches() {
    let (rise, end) = ("escalated Critical", "resolved Critical");
    for (fields, expected) in [
        ("", &["opened Warning", rise, end][..]),
        ("minSeverity: CRITICAL, on: [opened, resolved]", &["opened Critical", end]),
        ("minSeverity: Critical, on: [Escalated]", &[rise]),
        ("true: [resolved]", &[end]),
    ] {
        let mut story = Story::new(fields);
        play_an_episode(&mut story);
        assert_eq!(events(&mut story), expected, "{fields}");
    }
}

#[test]
fn a_restart_loses_nothing_that_was_queued_and_repeats_nothing_that_has_arrived() {
    let mut story = Story::new("");
    story.mood = Mood::IsDown;
    story.fail("shop/web", 0, RunEnd::OutOfMemory, Now::Up);
    story.wait(10);
    story.mood = Mood::Takes;
    for expected in [&["opened Warning"][..], &[]] {
        story.restart();
        story.wait(10);
        assert_eq!(events(&mut story), expected);
    }

    story.mood = Mood::IsDown;
    story.wait(RESOLVE_AFTER);
    story.mood = Mood::Takes;
    for expected in [&["resolved Warning"][..], &[]] {
        story.restart();
        story.wait(10);
        assert_eq!(events(&mut story), expected);
    }
}

#[test]
fn an_episode_that_came_and_went_unheard_is_told_whole_by_the_next_leader() {
    let mut story = Story::new("");
    story.mood = Mood::IsDown;
    play_an_episode(&mut story);
    story.mood = Mood::Takes;
    story.restart();
    story.wait(5);
    assert_eq!(events(&mut story), ["opened Critical", "resolved Critical"]);
}

#[test]
fn a_deleted_diagnosis_ends_before_the_next_of_its_name_opens() {
    let mut story = Story::new("");
    story.fail("shop/web", 0, RunEnd::OutOfMemory, Now::Up);
    story.wait(5);
    story.delete_diagnoses_in("shop");
    story.fail("shop/web", 1, RunEnd::OutOfMemory, Now::Up);
    story.wait(60);
    assert_eq!(story.heard[0]["data"]["metadata"]["uid"], story.heard[1]["data"]["metadata"]["uid"]);
    assert_eq!(events(&mut story), ["opened Warning", "resolved Warning", "opened Warning"]);
}

#[test]
fn what_finds_no_room_waits_and_holds_up_no_other_namespace() {
    let flood = QUEUED_NOTICES / 2 + 20;
    let mut story = Story::new("");
    story.mood = Mood::IsDown;
    (0..flood).for_each(|number| story.fail(&format!("shop/w{number}"), 0, RunEnd::OutOfMemory, Now::Down));
    story.wait(2);
    story.fail("bank/ledger", 0, RunEnd::OutOfMemory, Now::Down);
    story.wait(1);
    assert!(story.webhooks.queued() < flood);
    story.mood = Mood::Takes;
    story.wait(2);
    assert_eq!((story.heard.len(), &story.heard[2]["namespace"]), (flood + 1, &json!("bank")));
}

#[tokio::test(start_paused = true)]
async fn a_notice_is_tried_for_an_hour_and_then_dropped_and_counted() {
    let mut story = Story::new("signingKeyFile: key");
    // Without its key every attempt fails, and none touches the network.
    fs::remove_file(story.folder.path().join("key")).unwrap();
    story.fail("shop/web", 0, RunEnd::OutOfMemory, Now::Down);
    story.operator.wait(1);
    story.webhooks.on_written(&story.operator.announced[0], &view(&story.operator), START);

    let began = tokio::time::Instant::now();
    story.webhooks.start_requests();
    story.webhooks.next().await;
    assert!((RETRIES_FOR..RETRIES_FOR + Duration::from_secs(10)).contains(&began.elapsed()));
    let report = story.webhooks.take_queue_report().unwrap();
    assert_eq!((report.depth, report.dropped), (0, 1));
}
