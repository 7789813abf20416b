//! Makes one change to a YAML or JSON text, and leaves its comments, order, quotes and line ends as they are.

use std::str::FromStr;

use serde_json::Value;
use yaml_edit::{Document, YamlFile, YamlNode};

use super::{Lines, documents};
use crate::source::{
    marker,
    tree::{self, TreeAction, TreeChange},
};

/// `None` if the text cannot be made to read as the change asks. A text without a document gets one.
pub fn edited(text: &str, document: usize, change: &TreeChange) -> Option<String> {
    let mut wanted = documents(text).ok()?;
    if wanted.is_empty() {
        return as_the_first_document(text, change);
    }
    let before = wanted.get(document)?.clone();
    change.apply(&mut wanted[document])?;
    let is_json = serde_json::from_str::<Value>(text).is_ok();
    let editor = Editor { text, document, change, after: &wanted[document], is_json };

    let reads_as_wanted = |new: &String| {
        let Ok(read) = documents(new) else { return false };
        // An anchor takes its aliases along, and only the rendering can tell whether that matters.
        let own = |all: &[Value]| tree::get(all.get(document)?, &change.path).cloned();
        let is_right = read == wanted || text.contains('*') && own(&read) == own(&wanted) && read[document] != before;
        is_right && (!is_json || serde_json::from_str::<Value>(new).is_ok())
    };
    editor.within_the_scalar(&before).into_iter().chain(editor.in_the_structure()).find(reads_as_wanted)
}

fn as_the_first_document(text: &str, change: &TreeChange) -> Option<String> {
    let mut document = Value::Null;
    change.apply(&mut document)?;
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { line_end };
    Some(format!("{text}{gap}{}", crate::text::yaml(&document).ok()?.replace('\n', line_end)))
}

struct Editor<'a> {
    text: &'a str,
    document: usize,
    change: &'a TreeChange,
    /// The document as it must read afterwards.
    after: &'a Value,
    is_json: bool,
}

impl Editor<'_> {
    /// The parsed file, and the nodes from the document's root along the path, as far as they are spelt out.
    fn descend(&self) -> Option<(YamlFile, Vec<YamlNode>)> {
        let (file, line) =
            (YamlFile::from_str(self.text).ok()?, Lines::of(self.text).get(self.document)?.nearest(&[])?);
        let roots = file.documents().filter_map(|document| root_of(&document));
        let root = roots.filter(|root| marker::line_at(self.text, root.byte_range().start as usize) <= line).last()?;
        let mut nodes = vec![root];
        for key in &self.change.path {
            let child = match &nodes[nodes.len() - 1] {
                YamlNode::Mapping(mapping) => mapping.get(key.as_str()),
                YamlNode::Sequence(items) => key.parse().ok().and_then(|position| items.get(position)),
                _ => None,
            };
            let Some(child) = child else { break };
            nodes.push(child);
        }
        Some((file, nodes))
    }

    /// The spellings of the new scalar that keep the style of the old one, the closest first.
    fn within_the_scalar(&self, before: &Value) -> Vec<String> {
        let spellings = || {
            let TreeAction::Set(value) = &self.change.action else { return None };
            let (old, new) = (tree::text_of(tree::get(before, &self.change.path)?)?, tree::text_of(value)?);
            let (_file, nodes) = self.descend()?;
            let range = nodes.get(self.change.path.len()).filter(|node| node.is_scalar())?.byte_range();
            let (start, written) =
                (range.start as usize, self.text[range.start as usize..range.end as usize].trim_end());

            let (old_words, new_words) = marker::differing_words(&old, &new);
            let by_its_words = marker::occurrences(written, old_words).take(20);
            let mut all: Vec<_> = by_its_words.map(|range| marker::with(written, range, new_words)).collect();
            all.extend(as_a_block(written, &new));
            all.extend(value.as_u64().filter(|_| written.starts_with('0')).map(|mode| format!("0{mode:o}")));
            all.extend(written.starts_with('\'').then(|| format!("'{}'", new.replace('\'', "''"))));
            all.extend((!written.starts_with('"')).then_some(new));
            all.push(value.to_string());
            Some(all.iter().map(|new| marker::with(self.text, start..start + written.len(), new)).collect())
        };
        spellings().unwrap_or_default()
    }

    fn in_the_structure(&self) -> Option<String> {
        let ((file, mut nodes), path) = (self.descend()?, &self.change.path);
        // An alias is replaced by what it stands for, and `{}` or `[]` by a block.
        let can_be_entered = |node: &YamlNode| match node {
            YamlNode::Mapping(mapping) => !mapping.is_empty(),
            YamlNode::Sequence(items) => !items.is_empty(),
            _ => false,
        };
        let depth = nodes.iter().take(path.len()).skip(1).take_while(|node| can_be_entered(node)).count();
        let (parent, key) = (nodes.swap_remove(depth), path[depth].as_str());
        let whole = || self.node(tree::get(self.after, &path[..=depth])?);
        match (&parent, Some(&self.change.action).filter(|_| depth + 1 == path.len())) {
            (YamlNode::Mapping(mapping), Some(TreeAction::Remove)) => drop(mapping.remove(key)?),
            (YamlNode::Mapping(mapping), Some(TreeAction::RenameKey(new))) => {
                mapping.rename_key(key, new.as_str());
            }
            (YamlNode::Mapping(mapping), _) if self.is_json => mapping.set(self.node(&key.into())?, whole()?),
            (YamlNode::Mapping(mapping), _) => mapping.set(key, whole()?),
            (YamlNode::Sequence(items), Some(TreeAction::Insert(item))) => match key.parse() {
                Ok(position) => items.insert(position, self.node(item)?),
                Err(_) => items.push(self.node(item)?),
            },
            (YamlNode::Sequence(items), Some(TreeAction::Remove)) => drop(items.remove(key.parse().ok()?)?),
            (YamlNode::Sequence(items), Some(TreeAction::MoveToEnd)) => {
                let position = key.parse().ok()?;
                items.push(items.get(position)?);
                items.remove(position)?;
            }
            (YamlNode::Sequence(items), _) => drop(items.set(key.parse().ok()?, whole()?)),
            _ => return None,
        }
        Some(file.to_string())
    }

    fn node(&self, value: &Value) -> Option<YamlNode> {
        let written = if self.is_json { value.to_string() } else { crate::text::yaml(value).ok()? };
        root_of(&Document::from_str(&written).ok()?)
    }
}

fn root_of(document: &Document) -> Option<YamlNode> {
    let collection = document.as_mapping().map(YamlNode::Mapping).or(document.as_sequence().map(YamlNode::Sequence));
    collection.or(document.as_scalar().map(YamlNode::Scalar))
}

/// The text under the heading of this literal block, with its indentation.
fn as_a_block(written: &str, text: &str) -> Option<String> {
    let (heading, body) = written.split_once('\n').filter(|_| written.starts_with('|'))?;
    let first = body.lines().find(|line| !line.trim().is_empty())?;
    let (indentation, line_end) = (&first[..first.len() - first.trim_start().len()], heading.ends_with('\r'));
    let lines = text.lines().map(|line| if line.is_empty() { String::new() } else { format!("{indentation}{line}") });
    Some(format!("{heading}\n{}", Vec::from_iter(lines).join(if line_end { "\r\n" } else { "\n" })))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(text: &str, path: &str, action: TreeAction, expected: &str) {
        let change = TreeChange { path: tree::path(path), action };
        for line_end in ["\n", "\r\n"] {
            let new = edited(&text.replace('\n', line_end), 0, &change);
            assert_eq!(new, Some(expected.replace('\n', line_end)));
        }
    }

    #[test]
    fn a_scalar_keeps_its_style_unless_that_would_change_its_type() {
        let set = |value: Value| TreeAction::Set(value);
        check("a: \"11\"  # why\n", "a", set(json!("1")), "a: \"1\"  # why\n");
        check("a: 'x'\n", "a", set(json!("it's")), "a: 'it''s'\n");
        check("a: v1\n", "a", set(json!("1.10")), "a: \"1.10\"\n");
        check("a: \"80\"\n", "a", set(json!(81)), "a: 81\n");
        check("a: 0644\n", "a", set(json!(0o755)), "a: 0755\n");
        check("a: &p 80\nb: 1\n", "a", set(json!(81)), "a: &p 81\nb: 1\n");
        check("a: |\n  x dbb\n  y\nb: 1\n", "a", set(json!("x db\ny\n")), "a: |\n  x db\n  y\nb: 1\n");
        check("a: |\n  x\nb: 1\n", "a", set(json!("x\ny:\n  z\n")), "a: |\n  x\n  y:\n    z\nb: 1\n");
    }

    #[test]
    fn keys_and_items_come_and_go_between_the_comments() {
        let item = || TreeAction::Insert(json!({"name": "b", "value": "1"}));
        check(
            "# top\na:\n  b: 1 # one\n",
            "a.c.d",
            TreeAction::Set(json!(2)),
            "# top\na:\n  b: 1 # one\n  c:\n    d: 2\n",
        );
        check("a: {}\nb: 1\n", "a.c", TreeAction::Set(json!(2)), "a:\n  c: 2\nb: 1\n");
        check("a:\n- name: a\nb: 1\n", "a.-", item(), "a:\n- name: a\n- name: b\n  value: \"1\"\nb: 1\n");
        check("a:\n  - x: 1\n    y: 2\n  - z\n", "a.0", TreeAction::MoveToEnd, "a:\n  - z\n  - x: 1\n    y: 2\n");
        check("a:\n  b: 1 # one\n  c: 2\n", "a.b", TreeAction::RenameKey("d".into()), "a:\n  d: 1 # one\n  c: 2\n");
        check("a:\n  b: 1\n  c: 2\n", "a.b", TreeAction::Remove, "a:\n  c: 2\n");
        check("# empty\n", "a.b", TreeAction::Set(json!(1)), "# empty\na:\n  b: 1\n");
        check("{\"a\": 1}\n", "b.c", TreeAction::Set(json!("x")), "{\"a\": 1, \"b\": {\"c\":\"x\"}}\n");
    }

    #[test]
    fn what_an_alias_shares_is_changed_for_that_place_alone() {
        check("a: &a\n  x: 1\nb: *a\n", "b.x", TreeAction::Set(json!(2)), "a: &a\n  x: 1\nb:\n  x: 2\n");
        check(
            "a: &a\n  x: 1\nb:\n  <<: *a\n",
            "b.x",
            TreeAction::Set(json!(2)),
            "a: &a\n  x: 1\nb:\n  <<: *a\n  x: 2\n",
        );
    }
}
