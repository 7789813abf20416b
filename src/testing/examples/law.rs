//! The law of every fix: once its patch is applied the mistake is gone, and its diff shows all that the patch changes.

use serde_json::{Value, json};

use super::{Example, ExampleOutcome};
use crate::{api::Fix, model::Reference};

/// Says how the example's fix breaks it, if it does.
pub fn broken_by(example: &Example, found: &ExampleOutcome) -> Option<String> {
    let (fix, patch) = found.fix.as_ref()?;
    let mut mended = example.clone();
    mended.objects.extend(patch.new_objects.clone());
    let object = mended.objects.iter_mut().find(|it| Reference::of(it) == fix.object.reference()).unwrap();
    let before = if patch.new_objects.is_empty() { object.clone() } else { Value::Null };
    json_patch::patch(object, &serde_json::from_value::<json_patch::Patch>(json!(patch.operations)).unwrap()).unwrap();
    let after = object.clone();
    if patch.new_objects.is_empty() && after.pointer(&patch.pointer) != Some(&patch.after) {
        return Some("the patch should make the same change as --apply".into());
    }
    if let Some(value) = unshown(&before, &after, '+', &fix.diff).or_else(|| unshown(&after, &before, '-', &fix.diff)) {
        return Some(format!("the diff should show {value}"));
    }

    // The pod gets the new spec and keeps its failure, which is the hardest case for a check.
    for object in mended.objects.iter_mut().filter(|_| fix.object.kind == "Deployment") {
        match object["metadata"]["name"].as_str() {
            Some("web-aaaaa") => object["spec"]["template"]["spec"] = patch.after.clone(),
            Some("web-aaaaa-x") => {
                object["spec"] = super::with(patch.after.clone(), json!({"nodeName": object["spec"]["nodeName"]}))
            }
            _ => {}
        }
    }
    let is_part_of_it = |own: &Fix| own.diff.lines().all(|line| fix.diff.contains(line));
    let fixed: Vec<_> = found
        .mistakes
        .iter()
        .filter(|it| it.fix.as_ref().is_some_and(is_part_of_it))
        .map(|it| (&it.check, &it.field))
        .collect();
    let left =
        ExampleOutcome::in_example(&mended).mistakes.into_iter().find(|it| fixed.contains(&(&it.check, &it.field)))?;
    Some(format!("the fix should end the mistake {:?}", left.message))
}

/// A value that only `has` has, and that no line with this sign shows or hides.
fn unshown(lacks: &Value, has: &Value, sign: char, diff: &str) -> Option<String> {
    let (mut old, lines) = (values(lacks, ""), diff.lines().filter(|line| line.starts_with(sign)).collect::<String>());
    let mut new = values(has, "");
    new.retain(|value| old.iter().position(|other| other == value).map(|at| old.swap_remove(at)).is_none());
    let is_shown = |(path, value): &(String, String)| {
        let is_private = [".value", ".command", ".args", ".data."].iter().any(|field| path.contains(field));
        let is_a_name_of_a_new_object = lacks.is_null() && !path.starts_with(".rules");
        let octal = value.parse::<u64>().map(|mode| format!("{mode:04o}"));
        lines.contains(value)
            || octal.is_ok_and(|mode| lines.contains(&mode))
            || is_a_name_of_a_new_object
            || is_private && (lines.contains("<hidden>") || lines.contains('…'))
    };
    new.into_iter().find(|value| !is_shown(value)).map(|(path, value)| format!("{sign} {path}: {value}"))
}

/// Each text, number and switch, with the keys that lead to it.
fn values(value: &Value, path: &str) -> Vec<(String, String)> {
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(key, it)| values(it, &format!("{path}.{key}"))).collect(),
        Value::Array(items) => items.iter().flat_map(|item| values(item, path)).collect(),
        Value::Null => Vec::new(),
        other => vec![(path.into(), other.as_str().map_or(other.to_string(), Into::into))],
    }
}

#[test]
fn a_change_that_the_diff_leaves_out_is_noticed() {
    let (before, after) = (json!({"port": 80, "path": "/a"}), json!({"port": 81, "path": "/b"}));
    assert_eq!(unshown(&before, &after, '+', "- port: 80\n+ port: 81").unwrap(), "+ .path: /b");
    assert_eq!(unshown(&before, &after, '+', "+ path: /b\n+ port: 81"), None);
}
