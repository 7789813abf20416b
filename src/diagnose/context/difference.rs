//! How two pod templates differ, in words. Values are shown only for fields that are known to hold no secret.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{cluster::units, model::program_of, text};

/// Set by controllers and by `kubectl rollout restart`, and no change to what runs.
const BOOKKEEPING: [&str; 3] = ["kubectl.kubernetes.io/restartedAt", "pod-template-hash", "$patch"];

pub fn between(old: &Value, new: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for (field, old, new) in changed(&old["spec"], &new["spec"]) {
        match field {
            "containers" | "initContainers" => {
                for (name, old, new) in changed_items(old, new) {
                    match (old, new) {
                        (Value::Null, _) | (_, Value::Null) => {
                            lines.push(format!("container {name} {}", verb(old, new)))
                        }
                        _ => lines.extend(of_container(old, new).into_iter().map(|line| format!("{name}: {line}"))),
                    }
                }
            }
            "volumes" => lines.extend(by_name("volume", old, new)),
            "serviceAccountName" | "terminationGracePeriodSeconds" | "priorityClassName" => {
                lines.push(shown(field, old, new))
            }
            "serviceAccount" => {}
            _ => lines.push(format!("{field} {}", verb(old, new))),
        }
    }
    for (field, noun) in [("annotations", "annotation"), ("labels", "label")] {
        let keys = changed(&old["metadata"][field], &new["metadata"][field])
            .into_iter()
            .filter(|(key, ..)| !BOOKKEEPING.contains(key));
        lines.extend(keys.map(|(key, old, new)| format!("{noun} {key} {}", verb(old, new))));
    }
    lines
}

/// Whether all that differs is requests and limits that went up, or limits that were lifted.
pub fn only_raises_resources(old: &Value, new: &Value) -> bool {
    let mut raised = old.clone();
    for list in ["containers", "initContainers"] {
        let containers = raised.pointer_mut(&format!("/spec/{list}")).and_then(Value::as_array_mut);
        for (index, container) in containers.into_iter().flatten().enumerate() {
            let resources = &new["spec"][list][index]["resources"];
            if let Some(own) = container.get_mut("resources").filter(|own| has_no_less(resources, own)) {
                *own = resources.clone();
            }
        }
    }
    between(&raised, new).is_empty()
}

fn has_no_less(new: &Value, old: &Value) -> bool {
    // No limit is the highest, and no request the lowest.
    [("limits", f64::INFINITY), ("requests", 0.0)].into_iter().all(|(part, if_absent)| {
        let amount = |value: &Value| value.as_str().and_then(units::number).unwrap_or(if_absent);
        changed(&old[part], &new[part]).into_iter().all(|(_, old, new)| amount(new) >= amount(old))
    })
}

fn of_container(old: &Value, new: &Value) -> Vec<String> {
    let (containers, mut lines) = ([old, new], Vec::new());
    for (field, old, new) in changed(old, new) {
        match field {
            "image" => lines.push(shown(field, old, new)),
            "command" | "args" => lines.push(of_command(field, containers)),
            "env" => lines.extend(by_name("environment variable", old, new)),
            "volumeMounts" => lines.extend(by_name("mount", old, new)),
            "resources" => {
                for (part, noun) in [("limits", "limit"), ("requests", "request")] {
                    lines.extend(
                        changed(&old[part], &new[part])
                            .into_iter()
                            .map(|(name, old, new)| shown(&format!("{name} {noun}"), old, new)),
                    );
                }
            }
            _ if field.ends_with("Probe") && !old.is_null() && !new.is_null() => {
                lines.extend(of_probe(field, old, new))
            }
            _ => lines.push(format!("{field} {}", verb(old, new))),
        }
    }
    lines
}

/// A password that the variables or the other revision mark as one is masked too, as when its flag was misspelt.
fn of_command(field: &str, containers: [&Value; 2]) -> String {
    let known: String = containers.into_iter().map(|container| settings_of(container) + "\n").collect();
    let [old, new] = containers.map(|container| {
        let program = if field == "args" { program(container) } else { String::new() };
        masked_words(&format!("{known}{program}"), &container[field])
    });
    from_to(field, &old, &new)
}

/// Its variables and command line, as a shell would be given them.
fn settings_of(container: &Value) -> String {
    let variables = container["env"].as_array().into_iter().flatten();
    let assignments = variables.filter_map(|it| Some(format!("{}={}\n", it["name"].as_str()?, it["value"].as_str()?)));
    assignments.collect::<String>() + &program(container) + " " + &strings(&container["args"]).join(" ")
}

/// What is given its args.
fn program(container: &Value) -> String {
    match &strings(&container["command"])[..] {
        [] => program_of(container["image"].as_str().unwrap_or_default()).into(),
        command => command.join(" "),
    }
}

fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(word).collect()
}

fn masked_words(lead: &str, value: &Value) -> String {
    if value.is_array() { text::sanitize_command(lead, &strings(value)) } else { text::sanitize(&word(value)) }
}

fn word(value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn of_probe(path: &str, old: &Value, new: &Value) -> Vec<String> {
    let of_field = |(field, old, new): (&str, &Value, &Value)| {
        let path = format!("{path}.{field}");
        match (old, new) {
            (Value::Object(_), Value::Object(_)) => of_probe(&path, old, new),
            _ if field == "httpHeaders" || old.is_object() || new.is_object() => {
                vec![format!("{path} {}", verb(old, new))]
            }
            _ => vec![shown(&path, old, new)],
        }
    };
    changed(old, new).into_iter().flat_map(of_field).collect()
}

/// The fields of two objects that differ.
fn changed<'a>(old: &'a Value, new: &'a Value) -> Vec<(&'a str, &'a Value, &'a Value)> {
    let keys: BTreeSet<_> =
        [old, new].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys()).collect();
    keys.into_iter().map(|key| (key.as_str(), &old[key], &new[key])).filter(|(_, old, new)| old != new).collect()
}

/// The items of two lists that differ, matched by name.
fn changed_items<'a>(old: &'a Value, new: &'a Value) -> Vec<(&'a str, &'a Value, &'a Value)> {
    let mut items = BTreeMap::new();
    for (side, list) in [old, new].into_iter().enumerate() {
        for item in list.as_array().into_iter().flatten() {
            let key = (item["name"].as_str().unwrap_or_default(), item["mountPath"].as_str());
            items.entry(key).or_insert([&Value::Null; 2])[side] = item;
        }
    }
    items.into_iter().map(|((name, _), [old, new])| (name, old, new)).filter(|(_, old, new)| old != new).collect()
}

fn by_name(noun: &str, old: &Value, new: &Value) -> Vec<String> {
    changed_items(old, new).into_iter().map(|(name, old, new)| format!("{noun} {name} {}", verb(old, new))).collect()
}

fn verb(old: &Value, new: &Value) -> &'static str {
    match (old, new) {
        (Value::Null, _) => "added",
        (_, Value::Null) => "removed",
        _ => "changed",
    }
}

fn shown(what: &str, old: &Value, new: &Value) -> String {
    from_to(what, &masked_words("", old), &masked_words("", new))
}

fn from_to(what: &str, old: &str, new: &str) -> String {
    format!("{what} changed from {} to {}", text::one_line(old, 200), text::one_line(new, 200))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn it_names_what_changed_and_never_an_environment_value() {
        let template = |tag: &str, limit: &str, value: &str, path: &str| {
            json!({"metadata": {"labels": {"pod-template-hash": tag}}, "spec": {"containers": [{
                "name": "app", "image": format!("shop:{tag}"), "resources": {"limits": {"memory": limit, "cpu": "1"}},
                "env": [{"name": "SAME", "value": "x"}, {"name": "DB_URL", "value": value}],
                "livenessProbe": {"httpGet": {"path": path, "httpHeaders": [{"name": "X-Key", "value": value}]}},
            }]}})
        };
        let expected = [
            "app: environment variable DB_URL changed",
            "app: image changed from shop:1 to shop:2",
            "app: livenessProbe.httpGet.httpHeaders changed",
            "app: livenessProbe.httpGet.path changed from /a to /b",
            "app: memory limit changed from 1Gi to 64Mi",
        ];
        assert_eq!(super::between(&template("1", "1Gi", "old", "/a"), &template("2", "64Mi", "new", "/b")), expected);
    }

    #[test]
    fn no_password_shows_in_changed_args() {
        let changed = |mut container: serde_json::Value, old: &[&str], new: &[&str]| {
            let [old, new] = [old, new].map(|args| {
                container["args"] = json!(args);
                json!({"spec": {"containers": [container]}})
            });
            super::between(&old, &new).concat().replace(": args changed ", "")
        };
        let in_env = json!({"env": [{"name": "DB_PASSWORD", "value": "letmein"}]});
        let cases: [(_, &[&str], &[&str], _); 6] = [
            (json!({"command": ["redis-cli"]}), &["AUTH", "lion"], &["AUTH", "tiger"], "from AUTH § to AUTH §"),
            (json!({"image": "hub.example/mysql:8"}), &["-plion"], &["-ptiger"], "from -p§ to -p§"),
            (json!({}), &["-p", "lion"], &["-p", "a tiger"], "from -p § to -p §"),
            (json!({}), &["--password", "lion"], &["--pasword", "lion"], "from --password § to --pasword §"),
            (in_env, &["app", "letmein"], &["web", "letmein"], "from app § to web §"),
            (json!({}), &["-p", "80", "hunter2"], &["-p", "81", "hunter3"], "from -p 80 § to -p 81 §"),
        ];
        for (container, old, new, expected) in cases {
            assert_eq!(changed(container, old, new), expected.replace('§', "[redacted]"));
        }
    }
}
