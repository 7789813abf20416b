//! The spec of a pod or of a workload's template.

use serde_json::{Value, json};

use super::{container, labels};
use crate::{
    import::outline::{Outline, OutlineEntry},
    model::UnknownFields,
};

/// What `kubectl describe` never prints.
const LEFT_OUT: [&str; 13] = [
    "affinity",
    "automountServiceAccountToken",
    "defaultMode",
    "dnsPolicy",
    "enableServiceLinks",
    "imagePullSecrets",
    "items",
    "lifecycle",
    "schedulerName",
    "securityContext",
    UnknownFields::GRACE,
    "terminationMessagePolicy",
    "workingDir",
];

pub fn read(outline: Outline) -> Value {
    let [init, main] =
        ["Init Containers", "Containers"].map(|key| Vec::from_iter(outline.below(key).entries().map(container::spec)));
    let mut ports = init.iter().chain(&main).filter_map(|it| it["ports"].as_array()).flatten();
    let mut unknown = LEFT_OUT.to_vec();
    // kubectl prints them from 1.34 on.
    unknown.extend(ports.all(|port| port["name"].is_null()).then_some(UnknownFields::PORT_NAMES));
    // A template has these two from 1.30 on, and a paste may be cut short.
    let optional = [("Node-Selectors", "nodeSelector"), ("Tolerations", "tolerations"), ("Volumes", "volumes")];
    unknown.extend(optional.iter().filter(|(key, _)| !outline.has(key)).map(|(_, field)| field));
    let gates = outline
        .below("Readiness Gates")
        .lines()
        .skip(1)
        .map(|line| json!({"conditionType": line.split_whitespace().next()}));
    json!({
        "initContainers": (!init.is_empty()).then_some(init), "containers": main,
        "serviceAccountName": outline.text("Service Account"), "priorityClassName": outline.text("Priority Class Name"),
        "resources": outline.get("Resources").map(|entry| container::resources(entry.below)),
        "readinessGates": Vec::from_iter(gates),
        "volumes": Vec::from_iter(outline.below("Volumes").entries().map(volume)),
        "nodeSelector": labels(outline.list("Node-Selectors")),
        "tolerations": Vec::from_iter(outline.list("Tolerations").map(toleration)),
        "unknownFields": unknown,
    })
}

fn volume(OutlineEntry { key: name, below, .. }: OutlineEntry) -> Value {
    let optional = below.text("Optional") == Some("true");
    let (key, source) = match below.text("Type").and_then(|it| it.split(' ').next()).unwrap_or_default() {
        "ConfigMap" => ("configMap", json!({"name": below.text("Name"), "optional": optional})),
        "Secret" => ("secret", json!({"secretName": below.text("SecretName"), "optional": optional})),
        "PersistentVolumeClaim" => (
            "persistentVolumeClaim",
            json!({"claimName": below.text("ClaimName"), "readOnly": below.text("ReadOnly") == Some("true")}),
        ),
        "EmptyDir" => ("emptyDir", json!({"medium": below.text("Medium"), "sizeLimit": below.text("SizeLimit")})),
        "HostPath" => ("hostPath", json!({"path": below.text("Path")})),
        "Image" => ("image", json!({"reference": below.text("Reference")})),
        "DownwardAPI" => ("downwardAPI", json!({})),
        // An older kubectl prints an address where it means to say whether a part is optional, so none is taken.
        "Projected" => ("projected", json!({})),
        _ => return json!({"name": name}),
    };
    json!({"name": name, key: source})
}

/// "key=value:Effect", which is also the form of a taint.
pub fn taint(text: &str) -> Value {
    let (pair, effect) = text.split_once(':').unwrap_or((text, ""));
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    json!({"key": key, "value": value, "effect": effect})
}

/// "key:NoExecute op=Exists for 300s"
fn toleration(line: &str) -> Value {
    let mut toleration = taint(line.split(' ').next().filter(|it| *it != "op=Exists").unwrap_or_default());
    toleration["operator"] = if line.contains("op=Exists") { "Exists" } else { "Equal" }.into();
    toleration
}
