//! The edits to an overlay that could bring about a change in what it renders. A base is left as it is.

use serde_json::{Value, json};

use super::{Overlay, trace};
use crate::source::{
    Attempt, Edits, Rendered, Spot, difference, manifests, marker, read_text, shown_path,
    tree::{self, TreeAction, TreeChange},
    yaml,
};

impl Overlay {
    pub(in crate::source) fn attempts(
        &self,
        rendered: &[Rendered],
        position: usize,
        changes: &[TreeChange],
    ) -> Vec<Attempt> {
        let object = &rendered[position];
        let as_written = |value: &Value| {
            let named = rendered.iter().find(|it| it.object["metadata"]["name"] == *value);
            named.map_or(value.clone(), |it| self.name_as_written(it).into())
        };
        // kustomize puts the prefix and the hash on a reference by itself, but not on any other text.
        let mut versions = vec![changes.iter().map(|change| change.with_value(as_written)).collect(), changes.to_vec()];
        versions.dedup();

        let in_place = versions.iter().flat_map(|changes| {
            [self.in_their_words(rendered, position, changes), self.in_its_manifest(object, changes)]
        });
        let mut attempts: Vec<_> = in_place.flatten().map(|edits| Attempt { edits, remark: None }).collect();
        let remark = (!self.owns(&object.file))
            .then(|| format!("This patches the overlay, since others may use {} too.", shown_path(&object.file)));
        let patches = versions.iter().filter_map(|changes| self.by_a_patch(object, changes));
        attempts.extend(patches.map(|edits| Attempt { edits, remark: remark.clone() }));
        attempts
    }

    fn kustomization(&self) -> Value {
        let documents = read_text(&self.files[0]).ok().and_then(|text| yaml::documents(&text).ok());
        documents.and_then(|mut all| all.pop()).unwrap_or_default()
    }

    /// Before this kustomization has added to it.
    fn name_as_written(&self, object: &Rendered) -> String {
        let (own, name) = (self.kustomization(), object.reference().name);
        let name = if object.is_generated { difference::without_a_hash(&name) } else { &name };
        let name = name.strip_prefix(own["namePrefix"].as_str().unwrap_or_default()).unwrap_or(name);
        name.strip_suffix(own["nameSuffix"].as_str().unwrap_or_default()).unwrap_or(name).into()
    }

    /// For changes to what the overlay itself sets, in a patch, a generator or its `images`.
    fn in_their_words(&self, rendered: &[Rendered], position: usize, changes: &[TreeChange]) -> Option<Edits> {
        let texts_of = |change: &TreeChange| {
            let TreeAction::Set(new) = &change.action else { return None };
            Some((tree::text_of(tree::get(&rendered[position].object, &change.path)?)?, tree::text_of(new)?))
        };
        let texts: Vec<_> = changes.iter().map(texts_of).collect::<Option<_>>()?;
        let words: Vec<_> = texts.iter().map(|(old, new)| marker::differing_words(old, new).0).collect();
        let spots: Vec<_> = changes.iter().map(|change| Spot::at(position, &change.path)).collect();

        let mut replacements = Vec::new();
        for (mentions, (old, new)) in self.landed(rendered, &spots, &words).into_iter().zip(&texts) {
            let mut own = mentions.into_iter().filter(|it| self.owns(&it.file));
            replacements.push(own.find_map(|it| Some((marker::replacement(old, &it.text, new)?, it)))?);
        }
        replacements.sort_by_key(|(_, it)| std::cmp::Reverse(it.range.start));
        replacements.dedup_by_key(|(_, it)| (it.file.clone(), it.range.start));
        let mut edits = Edits::default();
        for (new, mention) in replacements {
            edits.change(&mention.file, |text| {
                text.get(mention.range.clone()).map(|_| marker::with(text, mention.range.clone(), new))
            })?;
        }
        Some(edits)
    }

    fn in_its_manifest(&self, object: &Rendered, changes: &[TreeChange]) -> Option<Edits> {
        let (written, text) = trace::as_written(object).filter(|_| self.owns(&object.file))?;
        Some(Edits::of(&object.file, manifests::changed(&text, &written, &object.object, changes)?))
    }

    fn by_a_patch(&self, object: &Rendered, changes: &[TreeChange]) -> Option<Edits> {
        let (mut operations, mut present) = (Vec::new(), object.object.clone());
        for change in changes {
            let before = present.clone();
            change.apply(&mut present)?;
            for operation in json_patch_for(change, &before, &present)? {
                operations.extend((!operations.contains(&operation) || operation["op"] != "test").then_some(operation));
            }
        }
        let target = json!({"kind": object.object["kind"], "name": self.name_as_written(object)});
        let patch = json!({"target": target, "patch": crate::text::yaml(&operations).ok()?});
        self.with_an_entry("patches", patch)
    }

    fn with_an_entry(&self, list: &str, entry: Value) -> Option<Edits> {
        let mut edits = Edits::default();
        edits.change(&self.files[0], |text| yaml::edited(text, 0, &TreeChange::append(&tree::path(list), entry)))?;
        Some(edits)
    }

    pub(in crate::source) fn adding(&self, name: &str, documents: String) -> Option<Attempt> {
        let (file, mut edits) =
            (format!("{name}.yaml"), self.with_an_entry("resources", json!(format!("{name}.yaml")))?);
        let file = Some(self.folder.join(file)).filter(|file| !file.exists())?;
        edits.0.insert(file, documents);
        Some(Attempt { edits, remark: None })
    }
}

/// It goes by positions, so it tests the name of each item on its way, and fails if a base moves them.
fn json_patch_for(change: &TreeChange, before: &Value, after: &Value) -> Option<Vec<Value>> {
    let (path, pointer) = (&change.path, tree::pointer(&change.path));
    let ends = 1..path.len() + usize::from(!matches!(change.action, TreeAction::Insert(_)));
    let items = ends.map(|end| &path[..end]).filter(|item| item[item.len() - 1].parse::<usize>().is_ok());
    let test = |item| {
        Some(
            json!({"op": "test", "path": tree::pointer(item) + "/name", "value": tree::get(before, item)?.get("name")?}),
        )
    };
    let mut operations: Vec<_> = items.filter_map(test).collect();

    let first_new =
        (1..path.len()).map(|end| &path[..end]).find(|part| tree::get(before, part).is_none_or(Value::is_null));
    operations.push(match (first_new, &change.action) {
        (Some(part), _) => json!({"op": "add", "path": tree::pointer(part), "value": tree::get(after, part)?}),
        (_, TreeAction::Set(value)) if tree::get(before, path).is_some() => {
            json!({"op": "replace", "path": pointer, "value": value})
        }
        (_, TreeAction::Set(value) | TreeAction::Insert(value)) => {
            json!({"op": "add", "path": pointer, "value": value})
        }
        (_, TreeAction::Remove) => json!({"op": "remove", "path": pointer}),
        (_, TreeAction::MoveToEnd) => {
            json!({"op": "move", "from": pointer, "path": tree::pointer(change.parent()) + "/-"})
        }
        (_, TreeAction::RenameKey(_)) => return None,
    });
    Some(operations)
}
