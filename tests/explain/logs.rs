//! Which saved log goes with which run, when there are many.

use serde_json::{Value, json};

use crate::Folder;

const PANIC: &str = "panic: assignment to entry in nil map";
const UNSET: &str = "sh: QUEUE_URL: must be set";

fn run(finished: u32) -> Value {
    let at = format!("2026-01-01T10:{finished:02}:00Z");
    json!({"terminated": {"exitCode": 1, "containerID": at, "startedAt": at, "finishedAt": at}})
}

fn pod(name: &str, statuses: Value) -> Value {
    json!({
        "kind": "Pod",
        "metadata": {"name": name, "uid": name, "generateName": "web-"},
        "spec": {"containers": [{"name": "app"}, {"name": "sidecar"}]},
        "status": {"containerStatuses": statuses},
    })
}

fn explain(folder: Folder, pods: &[Value]) -> Vec<Value> {
    let list = json!({"kind": "List", "items": pods});
    folder.with("pods.json", list.to_string()).explain(&["-f", ".", "-o", "json"]).diagnoses()
}

#[test]
fn two_runs_are_told_apart_although_the_runtime_has_lost_count() {
    let pod = pod("web-1", json!([{"name": "app", "restartCount": 0, "lastState": run(1), "state": run(2)}]));
    let status = &explain(Folder::new().with("app.log", UNSET), &[pod])[0]["status"];
    assert_eq!((&status["occurrences"], &status["confidence"]), (&json!(2), &json!("High")));
}

#[test]
fn the_newest_failure_has_its_own_log_whatever_other_containers_did_later() {
    let mut folder = Folder::new().with("web-0/app.log", UNSET);
    let mut pods = vec![pod("web-0", json!([{"name": "app", "state": run(30)}]))];
    for number in 1..=12 {
        let statuses = json!([{"name": "app", "state": run(number)}, {"name": "sidecar", "state": run(40)}]);
        pods.push(pod(&format!("web-{number}"), statuses));
        folder = folder.with(&format!("web-{number}/app.log"), PANIC);
    }
    let diagnoses = explain(folder, &pods);
    let newest = diagnoses.iter().find(|diagnosis| diagnosis["status"]["latest"]["pod"] == "web-0").unwrap();
    assert_eq!(newest["spec"]["cause"], "ConfigError");
    assert_eq!((&newest["status"]["confidence"], &newest["status"]["logTail"]), (&json!("High"), &json!(UNSET)));
}

#[test]
fn the_image_or_command_decides_between_two_signatures_that_match_one_line() {
    let log = r#"Error: Corefile:7 - Error during parsing: strconv.Atoi: parsing "ten": invalid syntax"#;
    for (image, command, rule) in [
        ("shop/dns:1", "/start", "go.strconv-invalid-syntax"),
        ("registry.k8s.io/coredns/coredns:v1.12.1", "/start", "coredns.corefile-parse-error"),
        ("shop/dns:1", "/usr/bin/coredns", "coredns.corefile-parse-error"),
        ("coredns", "nginx", "go.strconv-invalid-syntax"),
    ] {
        let mut pod = pod("web-1", json!([{"name": "app", "state": run(1)}]));
        pod["spec"]["containers"][0] = json!({"name": "app", "image": image, "command": [command]});
        let status = explain(Folder::new().with("app.log", log), &[pod])[0]["status"].to_string();
        assert!(status.contains(rule), "{image} {command}: {status}");
    }
}
