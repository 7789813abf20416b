//! An edit as people read it. The values of variables, arguments and ConfigMaps are left out.

use serde_json::{Value, json};

use super::{Edit, FieldChange, Operation, patch::nested};
use crate::model::{Reference, Step};

const PRIVATE_FIELDS: [&str; 4] = ["value", "command", "args", "data"];
const HIDDEN: &str = "<hidden>";

impl Edit {
    /// The command that makes it, or else the fields to paste into the container. It is for an edit that only sets fields.
    pub fn to_paste(&self, namespace: &str, workload: &Reference) -> String {
        let (mut fields, mut container) = (json!({}), None);
        for FieldChange { field, operation, .. } in &self.changes {
            let Operation::Set(value) = operation else { continue };
            let keys = match &field.0[..] {
                [_, Step::Item { value: name, .. }, keys @ ..] => {
                    container = name.as_str();
                    keys
                }
                keys => keys,
            };
            json_patch::merge(&mut fields, &nested(keys, value.clone()).unwrap_or_default());
        }
        let target = format!("-n {namespace} {}/{}", workload.kind.to_lowercase(), workload.name);
        let takes_kubectl_set = workload.rolls_out() || matches!(&*workload.kind, "ReplicaSet" | "CronJob");
        match (fields.pointer("/spec/replicas"), fields["resources"].as_object(), container) {
            (Some(replicas), ..) => format!("kubectl scale {target} --replicas={replicas}"),
            (_, Some(resources), Some(container)) if takes_kubectl_set => {
                let flag =
                    |(part, amounts): (&String, &Value)| format!(" --{part}={}", pairs(amounts, "=", true).join(","));
                format!(
                    "kubectl set resources {target} -c {container}{}",
                    resources.iter().map(flag).collect::<String>()
                )
            }
            _ => pairs(&fields, ": ", self.changes.iter().all(|change| change.shows_values)).join("\n"),
        }
    }
}

/// A line that says where the change is, and the lines that go and come there.
pub(super) fn change(change: &FieldChange, old: Option<&Value>) -> (String, Vec<String>) {
    let FieldChange { field, operation, shows_values } = change;
    let is_private = !shows_values && field.0.iter().filter_map(Step::as_key).any(|key| PRIVATE_FIELDS.contains(&key));
    let key = field.0.last().and_then(Step::as_key);
    let line =
        |sign: char, shown: &str| key.map_or(format!("{sign} - {shown}"), |key| format!("{sign}   {key}: {shown}"));
    let whole = |sign: char, value: &Value| {
        line(sign, &if is_private { HIDDEN.into() } else { flow(key.unwrap_or_default(), value, *shows_values) })
    };
    let removed = old.map(|old| whole('-', old)).into_iter();
    let lines = match operation {
        Operation::Append(item) | Operation::Prepend(item) => {
            return (format!("  {field}:"), vec![format!("+ - {}", flow("", item, *shows_values))]);
        }
        Operation::Set(new) => removed.chain([whole('+', new)]).collect(),
        Operation::Remove => removed.collect(),
        Operation::MoveToEnd => removed.chain(["  - …".into()]).chain(old.map(|item| whole('+', item))).collect(),
        Operation::Rewrite { old: word, new, .. } => {
            let cut = if old.is_some_and(|text| text == word) { "" } else { "…" };
            let word = if is_private { HIDDEN } else { word };
            vec![line('-', &format!("{cut}{word}{cut}")), line('+', &format!("{cut}{new}{cut}"))]
        }
    };
    (format!("  {}:", field.parent()), lines)
}

pub(super) fn new_object(object: &Value) -> Vec<String> {
    let mut fields = object.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| !["apiVersion", "kind", "metadata"].contains(&key.as_str()));
    let heading = format!("+ {} {}:", flow("", &object["kind"], false), flow("", &object["metadata"]["name"], false));
    [heading].into_iter().chain(pairs(&fields.into(), ": ", false).iter().map(|pair| format!("+   {pair}"))).collect()
}

/// YAML on one line. `key` is the name of the field that holds the value.
fn flow(key: &str, value: &Value, shows_values: bool) -> String {
    match value {
        _ if !shows_values && PRIVATE_FIELDS.contains(&key) && value != "" => HIDDEN.into(),
        Value::Object(_) => format!("{{{}}}", pairs(value, ": ", shows_values).join(", ")),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|it| flow("", it, shows_values))).join(", "))
        }
        Value::Number(mode) if key == "defaultMode" => format!("{:04o}", mode.as_u64().unwrap_or(0)),
        Value::String(text) if needs_no_quotes(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The name comes first, as in a manifest.
fn pairs(map: &Value, separator: &str, shows_values: bool) -> Vec<String> {
    let mut fields: Vec<_> = map.as_object().into_iter().flatten().collect();
    fields.sort_by_key(|(key, value)| (*key != "name", !value.is_object()));
    fields.into_iter().map(|(key, value)| format!("{key}{separator}{}", flow(key, value, shows_values))).collect()
}

fn needs_no_quotes(text: &str) -> bool {
    let is_another_type =
        text.parse::<f64>().is_ok() || ["", "true", "false", "yes", "no", "on", "off", "null"].contains(&text);
    let starts_plainly = text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/');
    !is_another_type && starts_plainly && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:@".contains(c))
}
