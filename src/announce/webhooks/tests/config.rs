//! The file of receivers, and whom it selects.

use super::*;
use crate::announce::{Transition, webhooks::receiver::PayloadFormat};

fn load(bytes: impl AsRef<[u8]>) -> Result<Vec<Receiver>, String> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("webhooks.yaml"), bytes).unwrap();
    fs::write(folder.path().join("empty"), "\n").unwrap();
    let opened = ConfigFile::open(&folder.path().join("webhooks.yaml"));
    opened.map(|(_, receivers)| receivers).map_err(|error| error.to_string())
}

#[test]
fn the_file_may_be_json_or_come_from_windows() {
    let yaml =
        format!("\u{feff}receivers:\r\n- name: a\r\n  format: SLACK\r\n  url: {URL}\r\n  on:\r\n  - Resolved\r\n");
    let utf16: Vec<u8> = yaml.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json = json!({"receivers": [{"name": "a", "format": "Slack", "url": URL, "on": ["resolved"], "causes": null}]});
    for bytes in [yaml.into_bytes(), utf16, json.to_string().into_bytes()] {
        let receiver = load(bytes).unwrap().remove(0);
        assert_eq!(receiver.url().unwrap().as_str(), URL);
        assert_eq!((receiver.format, receiver.filter.on), (PayloadFormat::Slack, vec![Transition::Resolved]));
    }
}

#[test]
fn a_mistake_is_named_without_quoting_a_url() {
    for (fields, expected) in [
        ("url: 'URL', severity: Info", "unknown field `severity`"),
        ("url: 'URL', format: 'URL'", "format must be cloudevents, slack, teams or pagerduty"),
        ("url: 'URL', selector: {team: shop}", "expected one of matchLabels, matchExpressions"),
        ("url: 'URL', selector: {matchExpressions: [{key: a, operator: Like}]}", "selector: "),
        ("format: pagerduty", "needs a routingKeyFile"),
        ("url: 'URL', messagesPerMinute: 3", "only for incidents in slack or teams"),
        ("url: 'URL', grouping: team", "grouping must be incident or diagnosis"),
        ("url: 'URL', on: [closed]", "on must be opened, reopened, escalated or resolved, not \"closed\""),
        ("url: 'URL', namespaces: ['shop-*']", "namespaces takes exact names"),
        ("url: 'URL', causes: 'URL'", "line 1"),
        ("url: 'URL', urlFile: empty", "either url or urlFile"),
        ("url: 'URL', signingKeyFile: empty", "is empty"),
        ("url: 'URL'}, {name: a, url: 'URL'", "two receivers are named \"a\""),
        ("url: 127.0.0.1/s3cret", "url must hold one http or https URL"),
        ("urlFile: 'URL'", "No such file"),
    ] {
        let error = load(format!("receivers: [{{name: a, {}}}]", fields.replace("URL", URL))).err().unwrap();
        assert!(error.contains(expected) && !error.contains("s3cret"), "{fields}: {error}");
    }
}

#[test]
fn retry_after_is_seconds_or_a_date_and_has_a_limit() {
    let now = "2026-03-02T10:00:00Z".parse().unwrap();
    let values = ["7", "Mon, 02 Mar 2026 10:00:30 GMT", "Mon, 02 Mar 2026 09:00:00 GMT", "86400", "soon"];
    let waits = values.map(|value| post::retry_after(value, now).map(|wait| wait.as_secs()));
    assert_eq!(waits, [Some(7), Some(30), None, Some(900), None]);
}

fn namespaces_heard_of(story: &mut Story) -> Vec<String> {
    story.wait(10);
    let mut heard: Vec<_> =
        story.heard.drain(..).map(|event| event["namespace"].as_str().unwrap().to_owned()).collect();
    heard.sort();
    heard
}

fn two_teams_fail(fields: &str) -> Story {
    let mut story = Story::new(fields);
    story.operator.see(&json!({"kind": "Namespace", "metadata": {"name": "bank", "labels": {"tier": "gold"}}}));
    story.fail("shop/web", 0, RunEnd::OutOfMemory, Now::Down);
    story.fail("bank/ledger", 0, RunEnd::OutOfMemory, Now::Down);
    story
}

#[test]
fn a_receiver_selects_by_name_team_or_labels() {
    for (fields, expected) in [
        ("", &["bank", "shop"][..]),
        ("namespaces: [Shop], causes: [oomkilled]", &["shop"]),
        ("causes: [Evicted]", &[]),
        ("teams: [bank-team]", &["bank"]),
        ("selector: {matchLabels: {app: web}}", &["shop"]),
        ("namespaceSelector: {matchExpressions: [{key: tier, operator: In, values: [gold]}]}", &["bank"]),
        ("namespaceSelector: {matchLabels: {tier: gold}}, selector: {matchLabels: {app: web}}", &[]),
    ] {
        assert_eq!(namespaces_heard_of(&mut two_teams_fail(fields)), expected, "{fields}");
    }
}

#[test]
fn a_changed_file_takes_effect_without_repeating_anything_and_a_broken_one_does_not() {
    let mut story = two_teams_fail("teams: [shop-team]");
    assert_eq!(namespaces_heard_of(&mut story), ["shop"]);
    story.configure("taems: [bank-team]");
    assert_eq!(namespaces_heard_of(&mut story), [""; 0]);
    story.fail("shop/till", 0, RunEnd::OutOfMemory, Now::Down);
    assert_eq!(namespaces_heard_of(&mut story), ["shop"]);
    story.configure("teams: [shop-team, bank-team]");
    assert_eq!(namespaces_heard_of(&mut story), ["bank"]);
}
