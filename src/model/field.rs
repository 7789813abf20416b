//! A place in an object.

use std::fmt;

use serde_json::Value;

/// The way to a field, with list items by name: `spec.containers[app].env[DATABASE_URL]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Key(String),
    /// The last item of a list whose `key` has this value.
    Item {
        key: &'static str,
        value: Value,
    },
    Index(usize),
}

impl Field {
    /// Takes keys with dots between them.
    pub fn of(path: &str) -> Self {
        Self::default().at(path)
    }

    /// Takes keys with dots between them.
    pub fn at(&self, path: &str) -> Self {
        Self(self.0.iter().cloned().chain(path.split('.').map(|key| Step::Key(key.into()))).collect())
    }

    /// For a key that users choose, which may hold dots.
    pub fn key(&self, key: &str) -> Self {
        self.with(Step::Key(key.into()))
    }

    pub fn item(&self, name: &str) -> Self {
        self.item_by("name", name)
    }

    pub fn item_by(&self, key: &'static str, value: impl Into<Value>) -> Self {
        self.with(Step::Item { key, value: value.into() })
    }

    pub fn index(&self, index: usize) -> Self {
        self.with(Step::Index(index))
    }

    fn with(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn join(&self, inner: &Self) -> Self {
        Self([&self.0[..], &inner.0].concat())
    }

    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    pub fn find<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(object, |parent, step| Some(step.take_from(parent)?.1))
    }
}

impl Step {
    pub fn as_key(&self) -> Option<&str> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }

    /// Its part of a JSON pointer, and the value that it leads to.
    pub fn take_from<'a>(&self, parent: &'a Value) -> Option<(String, &'a Value)> {
        let index = match self {
            Self::Key(key) => return Some((in_a_pointer(key), parent.get(key)?)),
            Self::Item { key, value } => parent.as_array()?.iter().rposition(|item| item[key] == *value)?,
            Self::Index(index) => *index,
        };
        Some((format!("/{index}"), parent.get(index)?))
    }
}

/// A key as a part of a JSON pointer.
pub fn in_a_pointer(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if key.contains('.') => write!(formatter, "[{key}]"),
                Step::Key(key) if position == 0 => write!(formatter, "{key}"),
                Step::Key(key) => write!(formatter, ".{key}"),
                Step::Item { value: Value::String(name), .. } => write!(formatter, "[{name}]"),
                Step::Item { value, .. } => write!(formatter, "[{value}]"),
                Step::Index(index) => write!(formatter, "[{index}]"),
            }?;
        }
        Ok(())
    }
}
