//! What no recorded paste shows, and that no damage to one makes a reader panic.

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use serde_json::{Value, json};

use super::{
    layout::{FileRole, role},
    log::{WhichRun, plain},
    *,
};
use crate::cluster::Kind;

const POD: &str = "\
Name:         web
Namespace:    shop
Node:         n1/10.0.0.1
Start Time:   Mon, 04 Jan 2027 10:00:00 +0100
Status:       Running
IP:           10.0.0.1
Init Containers:
  proxy:
    Container ID:  containerd://1
    State:          Running
      Started:      Mon, 04 Jan 2027 10:00:01 +0100
    Ready:          True
    Restart Count:  0
Containers:
  app:
    Container ID:  containerd://2
    Ports:         80/TCP (http), 53/UDP
    Command:
      sh
      -c
    Args:
      cd /app
      exec ./serve
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       Error
      Message:      first line
Name: not a pod

      Exit Code:    137
      Started:      Mon, 04 Jan 2027 10:29:00 +0100
      Finished:     Mon, 04 Jan 2027 10:30:00 +0100
    Ready:          False
    Restart Count:  9
    Liveness:       http-get https://:http/health%3Ffull=1 delay=3s timeout=1s period=10s #success=1 #failure=3
    Environment Variables from:
      settings  ConfigMap with prefix 'APP_'  Optional: true
    Environment:
      TOKEN:  <set to the key 'token' in secret 'keys'>  Optional: false
      POD:    web (v1:metadata.name)
      RULES:  a: 1
              b: 2
    Mounts:
      /etc/app from settings (ro,path=\"app.yaml\")
Tolerations:  db=big:NoSchedule
              op=Exists
Events:
  Type     Reason     Age                 From               Message
  ----     ------     ----                ----               -------
  Normal   Scheduled  33m                 default-scheduler  Successfully assigned shop/web to n1
  Warning  Unhealthy  4m (x27 over 32m)   kubelet, n1        Liveness probe failed: one
two
  Normal   Killing    4m (x9 over 32m)    kubelet            Container app failed liveness probe, will be restarted
";

fn import(text: &str) -> Imported {
    let mut texts = Texts::default();
    drop(texts.add(text));
    texts.finish(&Known::default(), 1_800_000_000)
}

fn of_kind(text: &str, kind: &str) -> Vec<Value> {
    let mut objects = import(text).objects;
    objects.retain(|it| it["kind"] == kind);
    objects
}

#[test]
fn a_description_gives_the_spec_back() {
    let pod = &of_kind(POD, "Pod")[0];
    for (pointer, value) in [
        ("/spec/hostNetwork", json!(true)),
        ("/spec/initContainers/0/restartPolicy", json!("Always")),
        ("/spec/containers/0/args", json!(["cd /app\nexec ./serve"])),
        ("/spec/containers/0/ports/0/name", json!("http")),
        ("/spec/containers/0/ports/1/protocol", json!("UDP")),
        ("/spec/containers/0/livenessProbe/httpGet/path", json!("/health?full=1")),
        ("/spec/containers/0/livenessProbe/httpGet/port", json!("http")),
        (
            "/spec/containers/0/envFrom/0",
            json!({"configMapRef": {"name": "settings", "optional": true}, "prefix": "APP_"}),
        ),
        ("/spec/containers/0/env/0/valueFrom/secretKeyRef/name", json!("keys")),
        ("/spec/containers/0/env/1/valueFrom/fieldRef/fieldPath", json!("metadata.name")),
        ("/spec/containers/0/env/2/value", json!("a: 1\nb: 2")),
        ("/spec/containers/0/volumeMounts/0/subPath", json!("app.yaml")),
        ("/spec/tolerations/1", json!({"key": "", "value": "", "effect": "", "operator": "Exists"})),
        ("/status/containerStatuses/0/lastState/terminated/message", json!("first line\nName: not a pod")),
        ("/status/containerStatuses/0/lastState/terminated/finishedAt", json!("2027-01-04T09:30:00Z")),
    ] {
        assert_eq!(pod.pointer(pointer), Some(&value), "{pointer}");
    }
}

#[test]
fn a_kill_whose_age_is_cut_to_minutes_falls_into_its_run() {
    let events = of_kind(POD, "Event");
    assert_eq!(events[1]["message"], "Liveness probe failed: one\ntwo");
    assert_eq!((&events[2]["lastTimestamp"], &events[2]["count"]), (&json!("2027-01-04T09:29:59Z"), &json!(9)));
}

#[test]
fn each_table_of_events_gives_the_same_one() {
    for table in [
        "NAMESPACE  LAST SEEN  TYPE  REASON  OBJECT  MESSAGE\nshop  5s  Warning  FailedMount  pod/web  it is 5s late",
        "$ kubectl -n shop events\nLAST SEEN  TYPE  REASON  OBJECT  MESSAGE\n5s (x3 over 2m)  Warning  FailedMount  Pod/web  it is 5s late",
        "PS C:\\> kubectl get events -o wide --namespace=shop\nLAST SEEN  TYPE  REASON  OBJECT  SUBOBJECT  SOURCE  MESSAGE  FIRST SEEN  COUNT  NAME\n\
         5s  Warning  FailedMount  pod/web  spec.containers{app}  kubelet, n1  it is 5s late  2m  3  web.17a",
        "me@box:~$ k describe po web -nshop | tail -1\n  Warning  FailedMount  5s  kubelet  spec.containers{app}: it is 5s late",
    ] {
        let event = &of_kind(table, "Event")[0];
        let found = [&event["involvedObject"]["namespace"], &event["involvedObject"]["name"], &event["message"]];
        assert_eq!(found, ["shop", "web", "it is 5s late"], "{table}");
    }
}

#[test]
fn a_described_secret_is_neither_an_object_nor_a_log() {
    let secret = "Name: t\nNamespace: shop\nLabels: <none>\n\nType:  kubernetes.io/service-account-token\n\nData\n====\ntoken:  error-1234\n";
    let imported = import(secret);
    assert!(imported.objects.is_empty() && imported.logs.is_empty());
}

#[test]
fn a_runtimes_wrapping_comes_off_and_a_programs_own_time_stays() {
    let stamp = "2027-01-04T10:00:00.123456789Z";
    assert_eq!(plain(&format!("{stamp} stderr P one \n{stamp} stderr F line\n")), "one line\n");
    assert_eq!(plain("{\"log\":\"one \",\"stream\":\"stderr\"}\n{\"log\":\"line\\n\"}\n"), "one line\n");
    assert_eq!(plain(&format!("[pod/web/app] {stamp} \tat a.B")), "\tat a.B\n");
    assert_eq!(plain("2027-01-04T10:00:00.123Z up\n"), "2027-01-04T10:00:00.123Z up\n");
}

#[test]
fn a_path_in_a_bundle_tells_its_role() {
    let of = |path: &str| role(&[], &Vec::from_iter(path.split('/')));
    assert_eq!(of("a/namespaces/secrets/core/pods.yaml"), FileRole::Objects(Kind::Pod));
    assert_eq!(of("cluster-resources/pvcs/secrets.json"), FileRole::Objects(Kind::PersistentVolumeClaim));
    assert_eq!(of("cluster-resources/storage-classes.json"), FileRole::Objects(Kind::StorageClass));
    for path in [
        "namespaces/shop/core/secrets.yaml",
        "cluster-resources/image-pull-secrets/shop/a.json",
        "cluster-resources/pods-errors.json",
    ] {
        assert_eq!(of(path), FileRole::Unread, "{path}");
    }
    let FileRole::Log(place) = of("b/cluster-resources/pods/logs/shop/web/app-previous.log") else {
        panic!("it is a log")
    };
    assert_eq!(
        (&*place.namespace, &*place.pod, &*place.container, place.run),
        ("shop", "web", "app", WhichRun::Previous)
    );
}

fn pastes() -> Vec<String> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/explain/pastes")).unwrap();
    let mut all: Vec<_> = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    all.sort();
    [all, vec![POD.into()]].concat()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(23), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_paste_gives_only_objects_that_decode(
        mut text in select(pastes()),
        blows in prop::collection::vec((any::<Index>(), 0..200_usize, select(vec!["", "\n", "é", ":", "99999999999999", "\t", "/", "```\n", "Events:"])), 1..8),
    ) {
        for (place, length, filler) in blows {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.ceil_char_boundary(start + length), filler);
        }
        for mut object in import(&text).objects {
            crate::model::drop_nulls(&mut object);
            let decoded = crate::cluster::decode(object["kind"].as_str().unwrap().parse().unwrap(), &object.to_string());
            prop_assert!(decoded.is_ok(), "{:?} in {object}", decoded.err());
        }
    }
}
