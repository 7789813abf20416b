//! The body that each kind of receiver gets.

use super::*;
use crate::announce::webhooks::formats::with_routing_key;

const MARKUP: &str = "ERROR ``` <!channel> @here *now* <https://a.example|click> [b](https://b.example)";
const RUNBOOK: &str = "https://wiki.example/a|b>?c=(d)&e";

/// The opening and the ending of a failure whose last words are markup.
fn bodies(fields: &str) -> [Value; 2] {
    let mut story = Story::new(fields);
    let causes = json!([{"name": "ApplicationError", "remedy": "&".repeat(1024)}]);
    story.operator.see(&json!({
        "apiVersion": "poddiag.dev/v1alpha1", "kind": "DiagnosisPolicy", "metadata": {"name": "p", "namespace": "shop"},
        "spec": {"runbookURL": RUNBOOK, "causes": causes},
    }));
    story.fail("shop/web", 0, RunEnd::Says(MARKUP), Now::Up);
    story.wait(RESOLVE_AFTER + 30);
    std::mem::take(&mut story.heard).try_into().unwrap()
}

#[test]
fn a_cloudevent_has_an_id_that_rests_on_the_diagnosis_and_no_bookkeeping() {
    let [opened, resolved] = bodies("");
    assert_eq!(opened["id"], "diagnosis-0.1.opened.Warning");
    assert_eq!(opened["source"], "/apis/poddiag.dev/v1alpha1/namespaces/shop/poddiagnoses");
    assert_eq!([&opened["cluster"], &opened["team"], &resolved["reason"]], ["prod-eu", "shop-team", "Recovered"]);
    let status = &resolved["data"]["status"];
    assert!(status["occurrences"] == 1 && status["notified"].is_null() && status["ledger"].is_null(), "{status}");
}

#[test]
fn a_cloudevents_receiver_may_ask_for_incidents() {
    let [opened, resolved] = bodies("grouping: Incident");
    assert_eq!([&opened["type"], &resolved["type"]], ["dev.poddiag.incident.opened", "dev.poddiag.incident.resolved"]);
    assert_eq!((&opened["data"]["workloads"], &opened["data"]["incident"]), (&json!(1), &resolved["data"]["incident"]));
    assert_eq!(opened["data"]["diagnosis"]["spec"]["cause"], "ApplicationError");
}

#[test]
fn container_text_stays_text_in_slack() {
    let [message, _] = bodies("format: slack");
    let link = "<https://wiki.example/a%7Cb%3E?c=%28d%29&amp;e|Runbook>";
    let parts: Vec<_> = text_of(&message).split("```").map(str::trim).collect();
    let [title, fenced, last] = parts[..] else { panic!("the fence was broken: {parts:?}") };
    assert_eq!((title, last), ("[Warning] ApplicationError in StatefulSet shop/web, container app", link));
    assert!(fenced.contains("*now*") && !["<", "@here", "://"].iter().any(|live| fenced.contains(live)), "{fenced}");

    let (runbook, sections) = message["blocks"].as_array().unwrap().split_last().unwrap();
    assert_eq!((runbook["text"]["text"].as_str(), sections.len()), (Some(link), 6));
    for section in sections {
        let text = section["text"]["text"].as_str().unwrap();
        assert!(section["text"]["type"] == "plain_text" && !text.contains('<') && text.len() <= 3000, "{section}");
    }
}

#[test]
fn teams_gets_an_adaptive_card_with_no_element_that_reads_markdown() {
    let [message, _] = bodies("format: teams");
    let attachment = &message["attachments"][0];
    assert_eq!([&message["type"], &attachment["contentType"]], ["message", "application/vnd.microsoft.card.adaptive"]);
    let card = &attachment["content"];
    assert_eq!(
        [&card["type"], &card["version"], &card["actions"][0]["type"]],
        ["AdaptiveCard", "1.2", "Action.OpenUrl"]
    );
    let blocks = card["body"].as_array().unwrap();
    assert!(blocks.iter().all(|block| block["type"] == "RichTextBlock"));
    let runs: Vec<_> = blocks.iter().flat_map(|block| block["inlines"].as_array().unwrap()).collect();
    assert!(runs.iter().all(|run| run["type"] == "TextRun" && !text_of(run).contains('\n')));
    assert!(runs.iter().any(|run| text_of(run).contains("[b](https://b.example)")));
    assert_eq!(text_of(runs.last().unwrap()), "poddiag explain statefulset/web -n shop");
}

#[test]
fn pagerduty_gets_a_trigger_and_a_resolve_under_one_key() {
    let [trigger, resolve] = bodies("format: pagerduty, routingKeyFile: key");
    assert_eq!(resolve, json!({"event_action": "resolve", "dedup_key": trigger["dedup_key"]}));
    let sent: Value = with_routing_key(&trigger.to_string(), "R0UTING").unwrap().parse().unwrap();
    assert_eq!([&sent["routing_key"], &sent["event_action"]], ["R0UTING", "trigger"]);
    let payload = &sent["payload"];
    assert_eq!(
        [&payload["severity"], &payload["source"], &payload["class"]],
        ["warning", "prod-eu", "ApplicationError"]
    );
    let summary = payload["summary"].as_str().unwrap();
    assert!(
        summary
            .starts_with("[Warning] ApplicationError in StatefulSet shop/web, container app on prod-eu: app exited 1")
    );
    assert_eq!(payload["custom_details"]["More"], "poddiag explain statefulset/web -n shop");
}
