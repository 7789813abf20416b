//! Whatever a receiver has been told of gets its ending, once.

use super::*;
use crate::{
    announce::webhooks::{archive::ArchivedIncident, subject::IncidentSummary},
    api::Severity,
    model::Digest,
};

#[test]
fn an_incident_that_is_deleted_with_its_namespace_ends_whether_or_not_the_operator_runs() {
    for fields in PAGERS {
        for is_down in [false, true] {
            let mut story = told_of_web(fields);
            story.delete_namespace_of("shop/web");
            if is_down {
                story.restart();
            }
            story.wait(40);
            story.restart();
            story.wait(40);
            assert_eq!(story.actions(), ["trigger", "resolve"], "{fields}, down: {is_down}");
        }
    }
}

#[test]
fn the_ending_of_a_deleted_incident_still_names_it() {
    let mut story = told_of_web("format: slack");
    story.delete_namespace_of("shop/web");
    story.restart();
    story.wait(5);
    assert!(text_of(&story.heard[1]).contains("Team: shop-team"));
    assert_eq!(story.titles()[1..], ["[No longer tracked] OOMKilled in StatefulSet shop/web, container app"]);
}

#[test]
fn an_incident_that_only_its_marks_know_of_is_archived_by_the_next_leader() {
    for fields in PAGERS {
        let mut story = told_of_web(fields);
        story.webhooks.reset();
        story.restart();
        story.delete_namespace_of("shop/web");
        story.restart();
        story.wait(5);
        assert_eq!(story.actions(), ["trigger", "resolve"], "{fields}");
    }
}

#[test]
fn an_incident_that_has_lost_its_marks_is_not_ended_while_it_fails() {
    let mut story = told_of_web(PAGERS[0]);
    story.operator.server.edit(&json!({"status": {"notified": null}}));
    story.restart();
    story.wait(100);
    assert_eq!(story.actions(), ["trigger"]);
    story.fail("shop/web", 1, RunEnd::OutOfMemory, Now::Up);
    story.wait(2 * RESOLVE_AFTER);
    assert_eq!(story.actions(), ["resolve"]);
}

#[test]
fn an_archive_that_is_behind_the_marks_or_damaged_ends_nothing() {
    for fields in PAGERS {
        let mut story = told_of_web(fields);
        let outdated = archived(&story.webhooks.channels);
        story.fail("shop/web", 1, RunEnd::OutOfMemory, Now::Up);
        story.wait(2 * RESOLVE_AFTER);
        for content in [&outdated[..], b"not gzip"] {
            story.webhooks.recall(content, &view(&story.operator), story.operator.now);
            story.wait(40);
        }
        assert_eq!(story.actions(), ["trigger", "resolve"], "{fields}");
    }
}

#[test]
fn the_most_diagnoses_for_five_receivers_fit_into_a_config_map() {
    let mut diagnosis = told_of_web("").operator.diagnoses().remove(0);
    let mut records = Vec::new();
    for number in 0..5000 {
        let random = |salt: &str| Digest::of(&[salt, &number.to_string()]).to_string();
        diagnosis.spec.workload.name = format!("checkout-{}", random("name"));
        diagnosis.metadata.name = Some(format!("{}-app-oomkilled-{:.5}", diagnosis.spec.workload.name, random("hash")));
        diagnosis.metadata.uid = Some(random("uid") + &random("more"));
        let subject = IncidentSummary::of(&crate::record::Stored::new(&diagnosis), Severity::Critical);
        records.extend(["a", "b", "c", "d", "e"].map(|receiver| ArchivedIncident {
            incident: random("incident"),
            receiver: Digest::of(&[receiver]).to_string(),
            subject: std::borrow::Cow::Owned(subject.clone()),
        }));
    }
    let content = archive::encode(records);
    assert!(content.len() < 1 << 19, "{} bytes", content.len());
    assert_eq!(archive::decode(&content).unwrap().len(), 25_000);
}
