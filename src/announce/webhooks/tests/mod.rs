//! Pods go into the operator's core, and the tests read what a receiver gets.

mod config;
mod diagnoses;
mod endings;
mod formats;
mod incidents;
mod refusals;

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::{
    api::stamp,
    cluster::{Kind, Source},
    diagnose::notice::Patience,
    model::Seconds,
    record::RecorderSettings,
    testing::Operator,
};

const URL: &str = "http://127.0.0.1:1/s3cret";
const START: Time = 100_000;
const RESOLVE_AFTER: Seconds = 120;
/// PagerDuty, by either grouping.
const PAGERS: [&str; 2] =
    ["format: pagerduty, routingKeyFile: key", "format: pagerduty, routingKeyFile: key, grouping: diagnosis"];

/// An operator with one receiver, which takes each notice at once unless it is told otherwise.
struct Story {
    operator: Operator,
    webhooks: Webhooks,
    folder: TempDir,
    mood: Mood,
    /// The body that hangs while the receiver is down.
    under_way: Option<String>,
    heard: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Takes,
    IsDown,
    Rejects,
}

impl Story {
    fn new(fields: &str) -> Self {
        let operator = Operator::start(START, Patience::None, |requests, _| {
            requests.into_iter().map(|request| request.refused("the termination message says all")).collect()
        });
        let operator =
            operator.with_limits(RecorderSettings { resolve_after: RESOLVE_AFTER, ..RecorderSettings::WITHOUT_LIMITS });
        let (webhooks, folder) = (Webhooks::default(), TempDir::new().unwrap());
        let mut story = Self { operator, webhooks, folder, mood: Mood::Takes, under_way: None, heard: Vec::new() };
        fs::write(story.folder.path().join("key"), "R0UTING\n").unwrap();
        story.configure(fields);
        story.restart();
        story
    }

    fn configure(&self, fields: &str) {
        fs::write(
            self.folder.path().join("webhooks.yaml"),
            format!("receivers: [{{name: a, url: '{URL}', {fields}}}]"),
        )
        .unwrap();
    }

    /// Loses all that was held in memory, and keeps what the archive would hold.
    fn restart(&mut self) {
        let archived = archived(&self.webhooks.channels);
        self.operator.restart();
        self.operator.pipeline.cluster.set_listed(Source::new(Kind::StatefulSet, None), true);
        self.webhooks = Webhooks::start(&self.folder.path().join("webhooks.yaml"), Some("prod-eu")).unwrap();
        self.under_way = None;
        self.webhooks.on_take_over(&view(&self.operator), self.operator.now);
        self.webhooks.recall(&archived, &view(&self.operator), self.operator.now);
    }

    /// The namespace goes with all that is in it, as far as `fail` has made that.
    fn delete_namespace_of(&mut self, workload: &str) {
        let (namespace, name) = workload.split_once('/').unwrap();
        for (kind, name, uid) in
            [("StatefulSet", name.into(), workload.into()), ("Pod", format!("{name}-0"), format!("{workload}-0"))]
        {
            let metadata: Value = json!({"name": name, "namespace": namespace, "uid": uid});
            self.operator.see_deleted(&json!({"kind": kind, "metadata": metadata, "status": {"phase": "Succeeded"}}));
        }
        self.delete_diagnoses_in(namespace);
    }

    fn delete_diagnoses_in(&mut self, namespace: &str) {
        let deleted: Vec<_> = self.operator.server.stored.extract_if(.., |(own, _), _| own == namespace).collect();
        deleted.iter().for_each(|(_, diagnosis)| self.operator.see_deleted(diagnosis));
    }

    fn wait(&mut self, seconds: Seconds) {
        for _ in 0..seconds {
            self.operator.wait(1);
            for written in std::mem::take(&mut self.operator.announced) {
                self.webhooks.on_written(&written, &view(&self.operator), self.operator.now);
            }
            self.webhooks.tick(&view(&self.operator), self.operator.now);
            self.deliver();
        }
    }

    fn deliver(&mut self) {
        let channel = &mut self.webhooks.channels[0];
        while let Some(body) = self.under_way.take().or_else(|| Some(channel.outbox.start_next()?.0)) {
            match self.mood {
                Mood::Takes => {
                    self.heard.push(serde_json::from_str(&body).unwrap());
                    channel.outbox.on_arrived();
                }
                Mood::Rejects => channel.outbox.on_failed(self.operator.now),
                Mood::IsDown => {
                    self.under_way = Some(body);
                    break;
                }
            }
        }
        for (key, line) in channel.take_arrived() {
            self.operator.pipeline.recorder.note_notified(key, line);
        }
    }

    /// The first line of each Slack message since the last call.
    fn titles(&mut self) -> Vec<String> {
        self.heard.drain(..).map(|message| text_of(&message).lines().next().unwrap().to_owned()).collect()
    }

    /// What PagerDuty was asked to do since the last call. All must be about one alert.
    fn actions(&mut self) -> Vec<String> {
        assert!(self.heard.iter().all(|event| event["dedup_key"] == self.heard[0]["dedup_key"]), "{:?}", self.heard);
        self.heard.drain(..).map(|event| event["event_action"].as_str().unwrap().into()).collect()
    }

    /// A StatefulSet, such as shop/web, with one pod whose newest run has just ended.
    fn fail(&mut self, workload: &str, run: u32, ending: RunEnd, state: Now) {
        let (namespace, name) = workload.split_once('/').unwrap();
        let labels = json!({"app": name, "team": format!("{namespace}-team")});
        let metadata = json!({"name": name, "namespace": namespace, "uid": workload});
        self.operator.see(&json!({"kind": "StatefulSet", "metadata": metadata, "status": {"replicas": 1}}));
        let (code, reason, message) = match ending {
            RunEnd::OutOfMemory => (137, "OOMKilled", String::new()),
            RunEnd::CannotReach(host) => (1, "Error", format!("dial tcp {host}:5432: connect: connection refused")),
            RunEnd::Says(words) => (1, "Error", words.into()),
        };
        let now = stamp(self.operator.now);
        let ended = json!({"terminated": {
            "exitCode": code, "reason": reason, "message": message, "containerID": format!("{workload}-{run}"),
            "startedAt": now, "finishedAt": now,
        }});
        let status = match state {
            Now::Down => json!({"name": "app", "restartCount": run, "state": ended}),
            Now::Up => {
                json!({"name": "app", "ready": true, "restartCount": run + 1, "lastState": ended, "state": {"running": {"startedAt": now}}})
            }
        };
        let owner =
            json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "uid": workload, "controller": true});
        let ready = json!({"type": "Ready", "status": if state == Now::Up { "True" } else { "False" }});
        self.operator.see(&json!({
            "kind": "Pod",
            "metadata": {"name": format!("{name}-0"), "namespace": namespace, "uid": format!("{workload}-0"), "labels": labels, "ownerReferences": [owner]},
            "spec": {"nodeName": "node-1", "containers": [{"name": "app", "image": "app:1"}]},
            "status": {"phase": "Running", "conditions": [ready], "containerStatuses": [status]},
        }));
    }
}

#[derive(Clone, Copy)]
enum RunEnd {
    OutOfMemory,
    CannotReach(&'static str),
    Says(&'static str),
}

/// What the container does after that run. A workload that is down is Critical.
#[derive(Clone, Copy, PartialEq)]
enum Now {
    Up,
    Down,
}

/// The receiver has heard that shop/web is down.
fn told_of_web(fields: &str) -> Story {
    let mut story = Story::new(fields);
    story.fail("shop/web", 0, RunEnd::OutOfMemory, Now::Down);
    story.wait(30);
    story
}

fn view(operator: &Operator) -> View<'_> {
    View { is_leader: true, recorder: &operator.pipeline.recorder, cluster: &operator.pipeline.cluster }
}

fn text_of(message: &Value) -> &str {
    message["text"].as_str().unwrap()
}
