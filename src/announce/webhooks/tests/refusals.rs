//! A receiver that refuses notices for a while, as with a 404, then hears of what still holds.

use super::*;

/// The longest pause, and the time that a message is held.
const SOON: Seconds = 140;

/// The pod fails while the receiver refuses all, for this long.
fn refuse(scene: &mut Scene, run: u32, state: Now, seconds: Seconds) {
    scene.mood = Mood::Rejects;
    scene.fail("shop/web", run, Ending::OutOfMemory, state);
    scene.wait(seconds);
    scene.mood = Mood::Takes;
    scene.wait(SOON);
}

#[test]
fn an_opening_and_an_ending_that_were_refused_each_arrive_once() {
    for fields in PAGERS {
        let mut scene = Scene::new(fields);
        refuse(&mut scene, 0, Now::Down, 2 * 3600);
        assert_eq!(scene.heard.len(), 1, "{fields}");
        let tries = scene.webhooks.take_queue_report().unwrap().dropped;
        assert!((55..70).contains(&tries), "{tries} tries in two hours");
        refuse(&mut scene, 1, Now::Up, 3 * RESOLVE_AFTER);
        scene.restart();
        scene.wait(SOON);
        assert_eq!(scene.actions(), ["trigger", "resolve"], "{fields}");
    }
}

#[test]
fn an_escalation_and_an_ending_that_were_refused_keep_their_words() {
    for grouping in ["incident", "diagnosis"] {
        let mut scene = Scene::new(&format!("format: slack, grouping: {grouping}"));
        scene.fail("shop/web", 0, Ending::OutOfMemory, Now::Up);
        scene.wait(20);
        refuse(&mut scene, 1, Now::Down, 60);
        refuse(&mut scene, 2, Now::Up, 3 * RESOLVE_AFTER);
        let titles = scene.titles();
        let states: Vec<_> = titles.iter().map(|title| title.split(" OOMKilled").next().unwrap()).collect();
        assert_eq!(states, ["[Warning]", "[Now Critical]", "[Resolved]"], "{grouping}");
    }
}

#[test]
fn the_refused_ending_of_a_deleted_incident_arrives() {
    for fields in PAGERS {
        let mut scene = told_of_web(fields);
        scene.mood = Mood::Rejects;
        scene.delete_namespace_of("shop/web");
        scene.wait(300);
        scene.mood = Mood::Takes;
        scene.wait(2 * SOON);
        assert_eq!(scene.actions(), ["trigger", "resolve"], "{fields}");
    }
}

#[test]
fn what_came_and_went_while_it_refused_gets_no_ending() {
    for fields in PAGERS {
        let mut scene = Scene::new(fields);
        refuse(&mut scene, 0, Now::Up, 2 * RESOLVE_AFTER);
        assert!(!scene.operator.diagnoses()[0].is_active());
        assert_eq!(scene.actions(), [""; 0], "{fields}");
    }
}

#[test]
fn an_ending_that_is_refused_for_a_day_is_given_up() {
    for fields in PAGERS {
        let mut scene = told_of_web(fields);
        scene.mood = Mood::Rejects;
        scene.fail("shop/web", 1, Ending::OutOfMemory, Now::Up);
        scene.wait(2 * RESOLVE_AFTER);
        scene.operator.now += 86_400;
        scene.wait(SOON);
        scene.webhooks.take_queue_report();
        scene.wait(2 * SOON);
        assert_eq!(scene.webhooks.take_queue_report().unwrap().dropped, 0, "{fields}");
    }
}
