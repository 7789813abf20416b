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
            let mut scene = told_of_web(fields);
            scene.delete_namespace_of("shop/web");
            if is_down {
                scene.restart();
            }
            scene.wait(40);
            scene.restart();
            scene.wait(40);
            assert_eq!(scene.actions(), ["trigger", "resolve"], "{fields}, down: {is_down}");
        }
    }
}

#[test]
fn the_ending_of_a_deleted_incident_still_names_it() {
    let mut scene = told_of_web("format: slack");
    scene.delete_namespace_of("shop/web");
    scene.restart();
    scene.wait(5);
    assert!(text_of(&scene.heard[1]).contains("Team: shop-team"));
    assert_eq!(scene.titles()[1..], ["[No longer tracked] OOMKilled in StatefulSet shop/web, container app"]);
}

#[test]
fn an_incident_that_only_its_marks_know_of_is_archived_by_the_next_leader() {
    for fields in PAGERS {
        let mut scene = told_of_web(fields);
        scene.webhooks.reset();
        scene.restart();
        scene.delete_namespace_of("shop/web");
        scene.restart();
        scene.wait(5);
        assert_eq!(scene.actions(), ["trigger", "resolve"], "{fields}");
    }
}

#[test]
fn an_incident_that_has_lost_its_marks_is_not_ended_while_it_fails() {
    let mut scene = told_of_web(PAGERS[0]);
    scene.operator.server.edit(&json!({"status": {"notified": null}}));
    scene.restart();
    scene.wait(100);
    assert_eq!(scene.actions(), ["trigger"]);
    scene.fail("shop/web", 1, Ending::OutOfMemory, Now::Up);
    scene.wait(2 * RESOLVE_AFTER);
    assert_eq!(scene.actions(), ["resolve"]);
}

#[test]
fn an_archive_that_is_behind_the_marks_or_damaged_ends_nothing() {
    for fields in PAGERS {
        let mut scene = told_of_web(fields);
        let outdated = archived(&scene.webhooks.channels);
        scene.fail("shop/web", 1, Ending::OutOfMemory, Now::Up);
        scene.wait(2 * RESOLVE_AFTER);
        for content in [&outdated[..], b"not gzip"] {
            scene.webhooks.recall(content, &view(&scene.operator), scene.operator.now);
            scene.wait(40);
        }
        assert_eq!(scene.actions(), ["trigger", "resolve"], "{fields}");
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
