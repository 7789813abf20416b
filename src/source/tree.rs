//! Paths into a parsed document, and changes at them.

use serde_json::{Value, json};

/// Keys, and the positions of list items.
pub type KeyPath = Vec<String>;

/// The position after a list's last item.
pub const END: &str = "-";

#[derive(Clone, Debug, PartialEq)]
pub struct TreeChange {
    pub path: KeyPath,
    pub action: TreeAction,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TreeAction {
    Set(Value),
    /// Its path ends with the position.
    Insert(Value),
    Remove,
    MoveToEnd,
    RenameKey(String),
}

pub fn path(dotted: &str) -> KeyPath {
    dotted.split('.').map(Into::into).collect()
}

pub fn joined(start: &[String], rest: &[String]) -> KeyPath {
    [start, rest].concat()
}

pub fn pointer(path: &[String]) -> String {
    path.iter().map(|key| crate::model::in_a_pointer(key)).collect()
}

pub fn get<'a>(value: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(value, |parent, key| match parent {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => parent.get(key),
    })
}

pub fn nested(path: &[String], value: Value) -> Value {
    path.iter().rev().fold(value, |inner, key| json!({key: inner}))
}

/// The part of the path up to its first list, which Helm replaces as a whole.
pub fn up_to_a_list<'a>(value: &Value, path: &'a [String]) -> &'a [String] {
    let end = (0..path.len()).find(|&end| get(value, &path[..end]).is_some_and(Value::is_array));
    &path[..end.unwrap_or(path.len())]
}

pub fn is_empty(value: &Value) -> bool {
    value.is_null() || *value == json!({}) || *value == json!([])
}

/// `None` unless it is a string, a number or a boolean.
pub fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Every value below this one, and itself. Their paths go on from `start`.
pub fn nodes<'a>(value: &'a Value, start: &[String]) -> Vec<(KeyPath, &'a Value)> {
    let (mut found, mut open) = (Vec::new(), vec![(start.to_vec(), value)]);
    while let Some((path, value)) = open.pop() {
        let child = |key: String, child| (joined(&path, &[key]), child);
        match value {
            Value::Object(fields) => open.extend(fields.iter().rev().map(|(key, it)| child(key.clone(), it))),
            Value::Array(items) => {
                open.extend(items.iter().enumerate().rev().map(|(at, it)| child(at.to_string(), it)))
            }
            _ => {}
        }
        found.push((path, value));
    }
    found
}

pub fn scalars(value: &Value, start: &[String]) -> Vec<(KeyPath, String)> {
    nodes(value, start).into_iter().filter_map(|(path, value)| Some((path, text_of(value)?))).collect()
}

/// The path to the same place in another version of the document, whose lists may hold other items.
pub fn translated(path: &[String], from: &Value, to: &Value) -> KeyPath {
    let mut own = KeyPath::new();
    for (depth, key) in path.iter().enumerate() {
        let name = get(from, &path[..=depth]).and_then(|item| item.get("name"));
        let items = get(to, &own).and_then(Value::as_array);
        let by_name = items.zip(name).and_then(|(items, name)| items.iter().rposition(|it| it["name"] == *name));
        own.push(by_name.map_or(key.clone(), |position| position.to_string()));
    }
    own
}

impl TreeChange {
    pub fn set(path: KeyPath, value: impl Into<Value>) -> Self {
        Self { path, action: TreeAction::Set(value.into()) }
    }

    pub fn append(list: &[String], item: Value) -> Self {
        Self { path: joined(list, &[END.into()]), action: TreeAction::Insert(item) }
    }

    pub fn at(&self, path: KeyPath) -> Self {
        Self { path, action: self.action.clone() }
    }

    pub fn with_value(&self, new: impl FnOnce(&Value) -> Value) -> Self {
        let action = match &self.action {
            TreeAction::Set(value) => TreeAction::Set(new(value)),
            TreeAction::Insert(item) => TreeAction::Insert(new(item)),
            other => other.clone(),
        };
        Self { path: self.path.clone(), action }
    }

    pub fn parent(&self) -> &[String] {
        &self.path[..self.path.len().saturating_sub(1)]
    }

    /// The changes of a JSON patch for this object. What it adds is taken apart, since each key may have its own source.
    pub fn of_patch(operations: &[Value], object: &Value) -> Vec<Self> {
        let path_of = |pointer: &Value| -> KeyPath {
            let keys = pointer.as_str().unwrap_or_default().split('/').skip(1);
            keys.map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
        };
        let mut changes = Vec::new();
        for operation in operations {
            let (path, value) = (path_of(&operation["path"]), operation["value"].clone());
            match operation["op"].as_str() {
                Some("add") if path.last().is_some_and(|last| last == END || last == "0") => {
                    changes.push(Self { path, action: TreeAction::Insert(value) })
                }
                Some("add") if get(object, &path).is_none_or(is_empty) => take_apart(path, value, &mut changes),
                Some("add" | "replace") => changes.push(Self::set(path, value)),
                Some("remove") => changes.push(Self { path, action: TreeAction::Remove }),
                Some("move") => changes.push(Self { path: path_of(&operation["from"]), action: TreeAction::MoveToEnd }),
                _ => {}
            }
        }
        changes
    }

    /// It makes the maps and the list above its place, where they are missing.
    pub fn apply(&self, document: &mut Value) -> Option<()> {
        let (key, parents) = self.path.split_last()?;
        let mut parent = document;
        for key in parents {
            parent = match parent {
                Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?)?,
                Value::Object(_) | Value::Null => &mut parent[key],
                _ => return None,
            };
        }
        if parent.is_null() {
            *parent = if matches!(self.action, TreeAction::Insert(_)) { json!([]) } else { json!({}) };
        }
        match (parent, self.action.clone()) {
            (Value::Object(fields), TreeAction::Set(value)) => drop(fields.insert(key.clone(), value)),
            (Value::Object(fields), TreeAction::Remove) => drop(fields.remove(key)?),
            (Value::Object(fields), TreeAction::RenameKey(new)) => {
                let value = fields.remove(key)?;
                fields.insert(new, value);
            }
            (Value::Array(items), TreeAction::Insert(item)) => {
                items.insert(key.parse().unwrap_or(usize::MAX).min(items.len()), item)
            }
            (Value::Array(items), action) => {
                let position = key.parse().ok().filter(|&position| position < items.len())?;
                match action {
                    TreeAction::Set(value) => items[position] = value,
                    TreeAction::MoveToEnd => items[position..].rotate_left(1),
                    _ => drop(items.remove(position)),
                }
            }
            _ => return None,
        }
        Some(())
    }
}

fn take_apart(path: KeyPath, value: Value, changes: &mut Vec<TreeChange>) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            fields.into_iter().for_each(|(key, value)| take_apart(joined(&path, &[key]), value, changes))
        }
        Value::Array(items) if items.iter().all(Value::is_object) => {
            changes.extend(items.into_iter().map(|item| TreeChange::append(&path, item)))
        }
        value => changes.push(TreeChange::set(path, value)),
    }
}
