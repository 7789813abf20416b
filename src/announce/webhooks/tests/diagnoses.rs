//! A receiver that gets one notice for each diagnosis.

use std::time::Duration;

use super::*;
use crate::announce::webhooks::outbox::{QUEUED_NOTICES, RETRIES_FOR};

/// The transition and severity of each event since the last call.
fn events(scene: &mut Scene) -> Vec<String> {
    let short = |event: Value| {
        let transition = event["type"].as_str().unwrap().strip_prefix("dev.poddiag.diagnosis.").unwrap();
        format!("{transition} {}", event["severity"].as_str().unwrap())
    };
    scene.heard.drain(..).map(short).collect()
}

/// It opens as Warning, turns Critical and ends.
fn play_an_episode(scene: &mut Scene) {
    for (run, state) in [(0, Now::Up), (1, Now::Down), (2, Now::Up)] {
        scene.fail("shop/web", run, Ending::OutOfMemory, state);
        scene.wait(10);
    }
    scene.wait(RESOLVE_AFTER + 10);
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
        let mut scene = Scene::new(fields);
        play_an_episode(&mut scene);
        assert_eq!(events(&mut scene), expected, "{fields}");
    }
}

#[test]
fn a_restart_loses_nothing_that_was_queued_and_repeats_nothing_that_has_arrived() {
    let mut scene = Scene::new("");
    scene.mood = Mood::IsDown;
    scene.fail("shop/web", 0, Ending::OutOfMemory, Now::Up);
    scene.wait(10);
    scene.mood = Mood::Takes;
    for expected in [&["opened Warning"][..], &[]] {
        scene.restart();
        scene.wait(10);
        assert_eq!(events(&mut scene), expected);
    }

    scene.mood = Mood::IsDown;
    scene.wait(RESOLVE_AFTER);
    scene.mood = Mood::Takes;
    for expected in [&["resolved Warning"][..], &[]] {
        scene.restart();
        scene.wait(10);
        assert_eq!(events(&mut scene), expected);
    }
}

#[test]
fn an_episode_that_came_and_went_unheard_is_told_whole_by_the_next_leader() {
    let mut scene = Scene::new("");
    scene.mood = Mood::IsDown;
    play_an_episode(&mut scene);
    scene.mood = Mood::Takes;
    scene.restart();
    scene.wait(5);
    assert_eq!(events(&mut scene), ["opened Critical", "resolved Critical"]);
}

#[test]
fn a_deleted_diagnosis_ends_before_the_next_of_its_name_opens() {
    let mut scene = Scene::new("");
    scene.fail("shop/web", 0, Ending::OutOfMemory, Now::Up);
    scene.wait(5);
    scene.delete_diagnoses_in("shop");
    scene.fail("shop/web", 1, Ending::OutOfMemory, Now::Up);
    scene.wait(60);
    assert_eq!(scene.heard[0]["data"]["metadata"]["uid"], scene.heard[1]["data"]["metadata"]["uid"]);
    assert_eq!(events(&mut scene), ["opened Warning", "resolved Warning", "opened Warning"]);
}

#[test]
fn what_finds_no_room_waits_and_holds_up_no_other_namespace() {
    let flood = QUEUED_NOTICES / 2 + 20;
    let mut scene = Scene::new("");
    scene.mood = Mood::IsDown;
    (0..flood).for_each(|number| scene.fail(&format!("shop/w{number}"), 0, Ending::OutOfMemory, Now::Down));
    scene.wait(2);
    scene.fail("bank/ledger", 0, Ending::OutOfMemory, Now::Down);
    scene.wait(1);
    assert!(scene.webhooks.queued() < flood);
    scene.mood = Mood::Takes;
    scene.wait(2);
    assert_eq!((scene.heard.len(), &scene.heard[2]["namespace"]), (flood + 1, &json!("bank")));
}

#[tokio::test(start_paused = true)]
async fn a_notice_is_tried_for_an_hour_and_then_dropped_and_counted() {
    let mut scene = Scene::new("signingKeyFile: key");
    // Without its key every attempt fails, and none touches the network.
    fs::remove_file(scene.folder.path().join("key")).unwrap();
    scene.fail("shop/web", 0, Ending::OutOfMemory, Now::Down);
    scene.operator.wait(1);
    scene.webhooks.on_written(&scene.operator.announced[0], &view(&scene.operator), START);

    let began = tokio::time::Instant::now();
    scene.webhooks.start_requests();
    scene.webhooks.next().await;
    assert!((RETRIES_FOR..RETRIES_FOR + Duration::from_secs(10)).contains(&began.elapsed()));
    let report = scene.webhooks.take_queue_report().unwrap();
    assert_eq!((report.depth, report.dropped), (0, 1));
}
