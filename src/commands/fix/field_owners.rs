//! Gives up the fields that a fix has written.
//!
//! The API server makes whoever changes a field its owner, and then refuses the next server-side apply, as by Helm
//! or Flux, that would change it again.

use serde_json::{Value, json};

pub const FIELD_MANAGER: &str = "poddiag-fix";

/// An object's managedFields without our entry, given those from before the change and the present ones.
///
/// The parts at `restored` get their old owners back. The one at `fixed` goes to whoever applies the object, so that
/// its next apply replaces the fix whole. If nobody does, nobody owns it.
pub fn without_ours(before: &[Value], present: &[Value], fixed: Option<&str>, restored: &[&str]) -> Vec<Value> {
    let (ours, mut others): (Vec<_>, Vec<_>) = present.iter().cloned().partition(|it| it["manager"] == FIELD_MANAGER);
    for pointer in restored {
        before.iter().for_each(|owner| give(&mut others, owner, owner, pointer));
    }
    if let Some(pointer) = fixed
        && let Some(applier) = applier_of(before, pointer)
    {
        ours.iter().for_each(|ours| give(&mut others, applier, ours, pointer));
    }
    others
}

/// Of several that apply the object, the one that has most of this part.
fn applier_of<'a>(entries: &'a [Value], pointer: &str) -> Option<&'a Value> {
    let appliers = entries.iter().filter(|entry| entry["operation"] == "Apply");
    let shares = appliers.filter_map(|entry| Some((entry, fields_at(entry, pointer)?.to_string().len())));
    shares.max_by_key(|(_, share)| *share).map(|(entry, _)| entry)
}

/// Adds the fields that `source` has at this pointer to the entry of `owner`.
fn give(entries: &mut Vec<Value>, owner: &Value, source: &Value, pointer: &str) {
    let Some(fields) = fields_at(source, pointer) else { return };
    let names = pointer.rsplit('/').filter(|name| !name.is_empty());
    let fields = names.fold(fields.clone(), |inner, name| json!({format!("f:{name}"): inner}));
    let is_the_owners =
        |entry: &&mut Value| ["manager", "operation", "subresource"].iter().all(|key| entry[key] == owner[key]);
    match entries.iter_mut().find(is_the_owners) {
        Some(entry) => json_patch::merge(&mut entry["fieldsV1"], &fields),
        None => {
            let mut entry = owner.clone();
            entry["fieldsV1"] = fields;
            entries.push(entry);
        }
    }
}

fn fields_at<'a>(entry: &'a Value, pointer: &str) -> Option<&'a Value> {
    entry["fieldsV1"].pointer(&pointer.replace('/', "/f:"))
}
