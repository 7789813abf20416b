//! Labels and annotations.

use std::collections::BTreeMap;

use internment::ArcIntern;

use super::Name;

/// Sorted pairs that replicas share. As a map, each set would take over half a kilobyte.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(ArcIntern<Vec<(Name, Name)>>);

impl Labels {
    pub fn new(map: BTreeMap<String, String>) -> Self {
        let mut pairs: Vec<_> = map.iter().map(|(key, value)| (key.as_str().into(), value.as_str().into())).collect();
        pairs.shrink_to_fit();
        Self(ArcIntern::new(pairs))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find(|(own, _)| *own == key).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    pub fn pairs(&self) -> &[(Name, Name)] {
        &self.0
    }

    /// As the API server takes a selector.
    pub fn to_selector(&self) -> String {
        self.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn to_map(&self) -> BTreeMap<String, String> {
        self.iter().map(|(key, value)| (key.into(), value.into())).collect()
    }
}
