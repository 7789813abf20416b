//! Turns the fix for a live object into an edit of its source, and proves that edit by rendering again.

use std::{collections::BTreeSet, thread};

use serde_json::{Value, json};

use super::{
    Attempt, Edits, Found, Rendered,
    difference::{self, Difference},
    in_parallel,
    tree::TreeChange,
};
use crate::{
    cluster::comparison,
    diagnose::edit::Patch,
    error::Error,
    model::{Field, Reference},
};

/// The fields that a fix may change, and that the API server fills in where a source leaves them out.
const SET_BY_THE_SERVER: [&str; 11] = [
    "Seconds",
    "Threshold",
    "scheme",
    "httpGet.path",
    "defaultMode",
    "Policy",
    "targetPort",
    "protocol",
    "ClassName",
    "maxSurge",
    "maxUnavailable",
];

pub enum Mended {
    /// It is proven, if it changes nothing else.
    Edit {
        edits: Edits,
        remark: Option<String>,
        also_changes: Vec<String>,
    },
    RightAlready,
    /// The source has something else than the cluster at that place, and not the fix either.
    Differs,
    /// No edit was found that renders as the fix.
    NoEdit,
}

/// `live` is the object that `found` makes, as the cluster has it.
pub fn mend(found: &Found, live: &Value, patch: &Patch) -> Result<Mended, Error> {
    let Found { source, rendered, .. } = *found;
    let mut expected = rendered.to_vec();
    let groups = if patch.new_objects.is_empty() {
        let written = &rendered[found.position].object;
        let changes = match changes_to(written, live, patch) {
            Ok(changes) => changes,
            Err(outcome) => return Ok(outcome),
        };
        if changes.iter().try_for_each(|change| change.apply(&mut expected[found.position].object)).is_none() {
            return Ok(Mended::NoEdit);
        }
        source.attempts(rendered, found.position, &changes)
    } else if patch.new_objects.iter().all(|new| rendered.iter().any(|it| it.reference() == Reference::of(new))) {
        return Ok(Mended::RightAlready);
    } else {
        vec![Vec::from_iter(source.adding(&rendered[found.position], &patch.new_objects))]
    };

    let mut proof =
        RenderProof { found, patch, wanted: difference::of_renderings(rendered, &expected), expected, noise: None };
    for attempts in groups {
        let mut best = None;
        for Attempt { edits, remark } in attempts {
            let Some(also_changes) = proof.side_effects(&edits)? else { continue };
            if also_changes.is_empty() {
                return Ok(Mended::Edit { edits, remark, also_changes });
            }
            best.get_or_insert(Mended::Edit { edits, remark, also_changes });
        }
        if let Some(best) = best {
            return Ok(best);
        }
    }
    Ok(Mended::NoEdit)
}

/// The fields that the fix changes, and the live object with the fix.
pub(super) fn fields_of(patch: &Patch, live: &Value) -> (Vec<String>, Value) {
    let mut fixed = live.clone();
    if let Some(part) = fixed.pointer_mut(&patch.pointer).filter(|_| patch.new_objects.is_empty()) {
        *part = patch.after.clone();
    }
    (comparison::of_objects(live, &fixed), fixed)
}

/// What put the wrong value there, such as a values file that was not found, would put it there again.
pub(super) fn lacks_the_wrong_value(written: &Value, live: &Value, patch: &Patch) -> bool {
    let (fields, fixed) = fields_of(patch, live);
    fields.iter().filter(|field| !SET_BY_THE_SERVER.iter().any(|key| field.ends_with(key))).any(|field| {
        let has_it = |object: &Value| Field::read(field, object).find(object).is_some();
        has_it(live) && has_it(&fixed) && !has_it(written)
    })
}

fn changes_to(written: &Value, live: &Value, patch: &Patch) -> Result<Vec<TreeChange>, Mended> {
    let (fields, fixed) = fields_of(patch, live);
    let differs_there = |object: &Value| {
        let differences = comparison::from_the_cluster(written, object);
        differences.iter().any(|own| fields.iter().any(|field| difference::overlap(own, field)))
    };
    match patch.made_again_to(written) {
        _ if lacks_the_wrong_value(written, live, patch) => Err(Mended::Differs),
        _ if differs_there(live) => Err(if differs_there(&fixed) { Mended::Differs } else { Mended::RightAlready }),
        Some(own) => Ok(TreeChange::of_patch(&own.operations, written)),
        None => Err(Mended::Differs),
    }
}

struct RenderProof<'a> {
    found: &'a Found<'a>,
    patch: &'a Patch,
    expected: Vec<Rendered>,
    /// What the fix is meant to change.
    wanted: BTreeSet<Difference>,
    /// What differs between any two renders, such as a random password.
    noise: Option<BTreeSet<Difference>>,
}

impl RenderProof<'_> {
    /// What else the edits change. `None` if they do not make the fix.
    fn side_effects(&mut self, edits: &Edits) -> Result<Option<Vec<String>>, Error> {
        let Found { source, rendered, .. } = self.found;
        let (edited, again) = thread::scope(|scope| {
            let again = self.noise.is_none().then(|| scope.spawn(|| source.render(&Edits::default())));
            (source.render(edits), again.map(|thread| thread.join().expect("a render does not panic")))
        });
        if let Some(again) = again {
            self.noise = Some(difference::of_renderings(rendered, &again?));
        }
        let Ok(edited) = edited else { return Ok(None) };
        let mut others = difference::of_renderings(&self.expected, &edited);
        let is_added = |new: &Value| others.iter().any(|it| is_the_new_object(it, new));
        let is_unmade = |it: &Difference| self.wanted.iter().any(|wanted| wanted.overlaps(it));
        if others.iter().any(is_unmade) || !self.patch.new_objects.iter().all(is_added) {
            return Ok(None);
        }
        // A chart restarts the pods that read a ConfigMap through its checksum, which is how the fix reaches them.
        let is_of_a_config_map = rendered[self.found.position].object["kind"] == json!("ConfigMap");
        others.retain(|it| {
            let is_a_checksum = is_of_a_config_map && it.field.contains("annotations") && it.field.contains("checksum");
            !is_a_checksum
                && !self.noise.iter().flatten().any(|noise| noise.overlaps(it))
                && !self.patch.new_objects.iter().any(|new| is_the_new_object(it, new))
        });
        let named = others.iter().map(|it| format!("{} {}", it.object, it.field).trim_end().to_owned());
        Ok(Some(named.chain(self.in_other_sources(edits)).collect()))
    }

    fn in_other_sources(&self, edits: &Edits) -> Vec<String> {
        let reading: Vec<_> =
            self.found.others.iter().filter(|(it, _)| edits.files().any(|file| it.reads(file))).collect();
        let changed = in_parallel(&reading, |(source, before)| {
            let differences =
                |edits: &Edits| source.render(edits).map(|it| difference::of_renderings(before, &it)).ok();
            let is_changed =
                differences(edits).is_none_or(|it| !it.is_empty() && Some(it) != differences(&Edits::default()));
            is_changed.then(|| format!("what {source} renders"))
        });
        changed.into_iter().flatten().collect()
    }
}

/// An overlay may put a prefix or suffix around its name.
fn is_the_new_object(difference: &Difference, new: &Value) -> bool {
    let Reference { kind, name, .. } = Reference::of(new);
    difference.position.is_none()
        && difference.object.starts_with(&format!("{kind}/"))
        && difference.object.contains(&*name)
}
