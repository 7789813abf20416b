//! Notices reach a receiver on the loopback interface, whatever mood it is in.

use std::collections::HashSet;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::lab::receiver::{BROKEN, Config, HANG, OK, Receiver, TOKEN};
use crate::lab::{CRASH_ON_DEMAND, Cluster, Operator, Run, Workload, eventually, free_address, poddiag, repo, text};

#[test]
fn each_notice_arrives_in_order_under_one_id_once_the_receiver_recovers() {
    let ns = Cluster::shared().namespace("hook-retry");
    let receiver = Receiver::answering(&[BROKEN, "429 Too Many Requests\r\nRetry-After: 5", HANG]);
    let config = Config::new(json!([{"name": "bus", "url": receiver.url, "on": ["opened", "resolved"]}]));
    let operator = ns.operator(&[&config.flag(), "--resolve-after=3s", "--log-level=trace"]);
    ns.apply(&Workload::deployment("shop", CRASH_ON_DEMAND));
    ns.crash("shop");
    receiver.await_requests(3);
    ns.await_diagnosis_where("shop", "ApplicationError", "to resolve", |d| d.state() == "Resolved");
    receiver.answer(&[OK]);

    eventually("the end to be told", || receiver.accepted().len() == 2);
    await_metric(&operator, r#"poddiag_queue_depth{queue="webhooks"} 0"#);
    let requests = receiver.await_requests(5);
    let (end, tries) = requests.split_last().unwrap();
    assert!(tries.iter().all(|request| request.body == tries[0].body), "{tries:?}");
    assert!(tries[2].at - tries[1].at >= Duration::from_secs(5), "Retry-After was not honoured");
    let (start, end) = (tries[0].json(), end.json());
    assert_eq!([&start["type"], &end["type"]], ["dev.poddiag.diagnosis.opened", "dev.poddiag.diagnosis.resolved"]);
    let uid = ns.await_diagnosis("shop", "ApplicationError").uid().to_owned();
    assert_eq!(start["id"], format!("{uid}.1.opened.{}", text(&start, "/severity")));
    assert_eq!([&start["data"]["kind"], &start["data"]["spec"]["cause"]], ["PodFailureDiagnosis", "ApplicationError"]);
    assert!(tries[0].headers["content-type"].starts_with("application/cloudevents+json"));

    await_metric(&operator, r#"poddiag_dropped_total{what="webhooks"} 0"#);
    let log = operator.log();
    assert!(["answered 500", "answered 429", "no answer in 10s"].iter().all(|fault| log.contains(fault)));
    assert!(!log.contains(TOKEN) && !log.contains(receiver.url.split('/').nth(2).unwrap()));
}

#[test]
fn dead_receivers_hold_up_neither_diagnoses_nor_other_receivers_nor_the_exit() {
    let ns = Cluster::shared().namespace("hook-dead");
    let (hung, chat) = (Receiver::answering(&[HANG]), Receiver::answering(&[OK]));
    let moved = Receiver::answering(&[&format!("307 Temporary Redirect\r\nLocation: {}", chat.url)]);
    let config = Config::new(json!([
        {"name": "hung", "url": hung.url, "on": ["opened"]},
        {"name": "down", "url": format!("http://{}/{TOKEN}", free_address()), "on": ["opened"]},
        {"name": "moved", "url": moved.url, "on": ["opened"], "minSeverity": "Critical"},
        {"name": "chat", "url": chat.url, "on": ["opened"], "format": "slack"},
    ]));
    let mut operator = ns.operator(&[&config.flag()]);
    ns.apply(&Workload::job("first", "exit 1"));
    hung.await_requests(1);
    ns.await_canary();

    let ids = |count| moved.await_requests(count).iter().map(|it| it.json()["id"].to_string()).collect::<HashSet<_>>();
    assert_eq!((ids(2).len(), ids(3).len()), (2, 2), "a refused notice holds up no other, and is told again");
    assert!(operator.total("dropped_total", &["webhooks"]) >= 2);
    await_metric(&operator, r#"poddiag_queue_depth{queue="webhooks"} 4"#);
    let messages = chat.await_requests(2);
    assert!(messages.iter().all(|message| message.json()["text"].is_string()), "a redirect was followed");
    let canary = format!("ApplicationError in Job {}/canary", ns.name);
    assert!(messages.iter().any(|message| text(&message.json(), "/text").contains(&canary)), "{messages:?}");
    assert!(!operator.get("/metrics").1.contains(TOKEN));
    assert!(operator.terminate().success());
    let log = operator.log();
    assert!(log.contains("Connection refused") && log.contains("notices unsent") && !log.contains(TOKEN));
}

#[test]
fn a_queued_notice_is_sent_after_sigterm() {
    let ns = Cluster::shared().namespace("hook-drain");
    let receiver = Receiver::answering(&["503 Service Unavailable\r\nRetry-After: 6", OK]);
    let config = Config::new(json!([{"name": "bus", "url": receiver.url, "on": ["opened"]}]));
    let mut operator = ns.operator(&[&config.flag()]);
    ns.apply(&Workload::job("report", "exit 1"));
    receiver.await_requests(1);
    assert!(operator.terminate().success());
    assert_eq!(receiver.accepted().len(), 1);
}

#[test]
fn the_charts_config_signs_notices_and_follows_a_rotated_secret() {
    let values = "webhooks:
  secretName: hooks
  receivers:
    - {name: bus, format: cloudevents, urlKey: url, signingKey: key, minSeverity: Warning, on: [opened]}";
    let mut helm = Command::new("helm");
    helm.args(["template", "poddiag", "--show-only=templates/webhooks.yaml", "-f-"]).arg(repo("charts/poddiag"));
    helm.arg("--set=image.repository=lab/poddiag");
    let config_map: Value = serde_saphyr::from_str(&helm.input(values).run()).unwrap();
    assert_eq!(config_map["metadata"]["name"], "poddiag-webhooks");
    let rendered = text(&config_map, "/data/webhooks.yaml");
    assert_eq!(serde_saphyr::from_str::<Value>(rendered).unwrap()["receivers"][0]["on"], json!(["opened"]));

    let ns = Cluster::shared().namespace("hook-chart");
    let (old, new) = (Receiver::answering(&["401 Unauthorized"]), Receiver::answering(&[OK]));
    let config = Config(TempDir::new().unwrap());
    config.write("webhooks.yaml", &rendered.replace("/etc/poddiag/credentials", config.0.path().to_str().unwrap()));
    config.write("url", &format!("{}\n", old.url));
    config.write("key", "old key\n");
    let _operator = ns.operator(&[&config.flag()]);
    ns.apply(&Workload::job("report", "exit 1"));
    old.await_requests(1)[0].assert_signed_with("old key");

    config.write("key", "new key");
    config.write("url", &new.url);
    new.await_requests(1)[0].assert_signed_with("new key");
}

#[test]
fn plain_http_needs_no_ca_bundle() {
    let ns = Cluster::shared().namespace("hook-no-ca");
    let receiver = Receiver::answering(&[OK]);
    let config = Config::new(json!([{"name": "bus", "url": receiver.url}]));
    let mut command = poddiag();
    command.env("SSL_CERT_FILE", "/dev/null").env_remove("SSL_CERT_DIR");
    command.args(["run", "--listen=127.0.0.1:0", "-n", &ns.name, &config.flag(), "--kubeconfig"]);
    let _operator = KilledOnDrop(command.arg(ns.cluster.kubeconfig()).stderr(Stdio::null()).spawn().unwrap());
    ns.apply(&Workload::job("report", "exit 1"));
    assert_eq!(receiver.await_requests(1)[0].json()["cause"], "ApplicationError");
}

#[test]
fn a_bad_file_stops_the_operator_before_it_looks_for_a_cluster() {
    let config = Config::new(json!([{"name": "bus", "uri": format!("http://127.0.0.1/{TOKEN}")}]));
    let outcome = poddiag().args(["run", &config.flag()]).outcome();
    assert_eq!(outcome.code, Some(1));
    assert!(outcome.stderr.contains("unknown field `uri`") && !outcome.stderr.contains(TOKEN), "{outcome:?}");
}

#[track_caller]
fn await_metric(operator: &Operator, line: &str) {
    eventually(line, || operator.get("/metrics").1.lines().any(|found| found == line));
}

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        drop(self.0.kill());
        drop(self.0.wait());
    }
}
