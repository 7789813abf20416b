//! A receiver that refuses notices for a while, as with a 404, then hears of what still holds.

use super::*;

/// The longest pause, and the time that a message is held.
const SOON: Seconds = 140;

/// The pod fails while the receiver refuses all, for this long.
fn refuse(story: &mut Story, run: u32, state: Now, seconds: Seconds) {
    story.mood = Mood::Rejects;
    story.fail("shop/web", run, RunEnd::OutOfMemory, state);
    story.wait(seconds);
    story.mood = Mood::Takes;
    story.wait(SOON);
}

#[test]
fn an_opening_and_an_ending_that_were_refused_each_arrive_once() {
    for fields in PAGERS {
        let mut story = Story::new(fields);
        refuse(&mut story, 0, Now::Down, 2 * 3600);
        assert_eq!(story.heard.len(), 1, "{fields}");
        let tries = story.webhooks.take_queue_report().unwrap().dropped;
        assert!((55..70).contains(&tries), "{tries} tries in two hours");
        refuse(&mut story, 1, Now::Up, 3 * RESOLVE_AFTER);
        story.restart();
        story.wait(SOON);
        assert_eq!(story.actions(), ["trigger", "resolve"], "{fields}");
    }
}

#[test]
fn an_escalation_and_an_ending_that_were_refused_keep_their_words() {
    for grouping in ["incident", "diagnosis"] {
        let mut story = Story::new(&format!("format: slack, grouping: {grouping}"));
        story.fail("shop/web", 0, RunEnd::OutOfMemory, Now::Up);
        story.wait(20);
        refuse(&mut story, 1, Now::Down, 60);
        refuse(&mut story, 2, Now::Up, 3 * RESOLVE_AFTER);
        let titles = story.titles();
        let states: Vec<_> = titles.iter().map(|title| title.split(" OOMKilled").next().unwrap()).collect();
        assert_eq!(states, ["[Warning]", "[Now Critical]", "[Resolved]"], "{grouping}");
    }
}

#[test]
fn the_refused_ending_of_a_deleted_incident_arrives() {
    for fields in PAGERS {
        let mut story = told_of_web(fields);
        story.mood = Mood::Rejects;
        story.delete_namespace_of("shop/web");
        story.wait(300);
        story.mood = Mood::Takes;
        story.wait(2 * SOON);
        assert_eq!(story.actions(), ["trigger", "resolve"], "{fields}");
    }
}

#[test]
fn what_came_and_went_while_it_refused_gets_no_ending() {
    for fields in PAGERS {
        let mut story = Story::new(fields);
        refuse(&mut story, 0, Now::Up, 2 * RESOLVE_AFTER);
        assert!(!story.operator.diagnoses()[0].is_active());
        assert_eq!(story.actions(), [""; 0], "{fields}");
    }
}

#[test]
fn an_ending_that_is_refused_for_a_day_is_given_up() {
    for fields in PAGERS {
        let mut story = told_of_web(fields);
        story.mood = Mood::Rejects;
        story.fail("shop/web", 1, RunEnd::OutOfMemory, Now::Up);
        story.wait(2 * RESOLVE_AFTER);
        story.operator.now += 86_400;
        story.wait(SOON);
        story.webhooks.take_queue_report();
        story.wait(2 * SOON);
        assert_eq!(story.webhooks.take_queue_report().unwrap().dropped, 0, "{fields}");
    }
}
