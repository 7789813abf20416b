//! Which variables a container gets, and the edits that give it more.

use serde_json::json;

use super::{Subject, switches};
use crate::{
    api::FixKind,
    cluster::Kind,
    diagnose::{
        edit::Edit,
        review::Mistake,
        symptoms::{Mention, Symptom},
        world::Lookup,
    },
    model::{
        Field,
        spec::{ConfigMap, ContainerSpec, EnvFrom, EnvVar, SourceRef, ValueFrom},
    },
};

/// The endings of the variables that make up an address or a login.
const PARTS: [&str; 9] = ["_HOST", "_PORT", "_NAME", "_USER", "_USERNAME", "_PASS", "_PASSWORD", "_DATABASE", "_URL"];

/// A key that `envFrom` turns into a variable.
pub struct LoadedKey<'a> {
    pub config_map: &'a ConfigMap,
    pub key: &'a str,
    pub variable: String,
    /// The place of its source in `envFrom`.
    pub source: usize,
}

/// A variable that the error names, and that the container does not get.
pub struct Lacking<'a, 's> {
    pub name: &'s str,
    pub mention: Mention,
    pub container: &'a ContainerSpec,
    pub loaded: Vec<LoadedKey<'a>>,
    /// The container's `env`.
    pub env: Field,
    /// A source in `envFrom` whose keys are unknown, unless the error itself says that the variable is not set.
    may_be_in: Option<&'a EnvFrom>,
}

impl Lacking<'_, '_> {
    /// A variable in `env` would override the one that the container may be getting.
    pub fn hedged(&self, mistake: Mistake) -> Mistake {
        match self.may_be_in {
            Some(source) => mistake.proven_if(false).only_if(&format!("{source} has no {}", self.name)),
            None => mistake,
        }
    }

    pub fn mistake(&self, field: Field, finding: impl Into<String>, remedy: impl Into<String>) -> Mistake {
        Mistake::new(field, finding, remedy).given(format!("{} asks for {}.", self.container.name, self.name))
    }

    /// The same, at the place where the variable should be.
    pub fn omission(&self, finding: impl Into<String>, remedy: impl Into<String>) -> Mistake {
        self.mistake(self.env.item(self.name), finding, remedy)
    }

    pub fn adding<'e>(&self, entries: impl IntoIterator<Item = &'e EnvVar>) -> Edit {
        entries.into_iter().map(|entry| Edit::append(self.env.clone(), entry)).collect()
    }

    /// The variable, and the other parts of the same address or login in `from` that the container lacks too.
    pub fn with_its_siblings<'f>(&self, from: &'f ContainerSpec) -> Vec<&'f EnvVar> {
        // What a ConfigMap or Secret gives the container would be overridden.
        let may_be_loaded = self.container.env_from.iter().any(|source| !from.env_from.contains(source));
        let is_lacking = |other: &str| {
            let is_a_part = PARTS.iter().any(|part| other.ends_with(part));
            are_siblings(other, self.name) && is_a_part && !may_be_loaded && self.container.variable(other).is_none()
        };
        from.env.iter().filter(|entry| entry.name == self.name || is_lacking(&entry.name)).collect()
    }

    /// Takes only this key, if loading all of its ConfigMap would also set a switch.
    pub fn without_its_switches(&self, config_map: &ConfigMap, key: &str, finding: String) -> Option<Mistake> {
        let is_a_switch = |value: &str| switches::is_a_switch(value) && value.starts_with(char::is_alphabetic);
        let switch =
            config_map.keys().into_iter().find(|it| *it != key && config_map.value(it).is_some_and(is_a_switch))?;
        let remedy = format!(
            "Set {} from key {key} of ConfigMap {}. Loading all of it would also set {switch}.",
            self.name,
            config_map.name()
        );
        let edit = (!config_map.is_blank(key)).then(|| self.adding([&from_key(self.name, config_map, key)]));
        Some(self.omission(finding, remedy).with_fix(FixKind::Exact, edit))
    }

    /// A program stops at the first variable that it misses, and its others are likely to be in the same ConfigMap.
    /// In the first place of `envFrom`, a source overrides nothing.
    pub fn loading(&self, config_map: &ConfigMap, finding: String) -> Mistake {
        let (sources, name) = (self.env.parent().at("envFrom"), config_map.name());
        let edit = Edit::prepend(sources.clone(), json!({"configMapRef": {"name": name}}));
        let mistake = self.mistake(sources, finding, format!("Load ConfigMap {name} as it is, with envFrom."));
        mistake.with_fix(FixKind::Exact, (!config_map.is_blank(self.name)).then_some(edit))
    }
}

impl<'a> Subject<'a> {
    pub fn lacking<'s>(&self, symptom: &'s Symptom) -> Option<Lacking<'a, 's>> {
        let Symptom::Variable(name, mention) = symptom else { return None };
        let container = self.container()?;
        let loaded = self.loaded_keys(container);
        let is_set = container.variable(name).is_some() || loaded.iter().any(|key| key.variable == *name);
        let may_be_in = (*mention == Mention::Named).then(|| self.unread_source(container)).flatten();
        (!is_set).then(|| Lacking {
            name,
            mention: *mention,
            container,
            loaded,
            env: self.field().at("env"),
            may_be_in,
        })
    }

    /// A Secret in `envFrom`, or a ConfigMap there that could not be read. It may hold any variable.
    pub fn unread_source(&self, container: &'a ContainerSpec) -> Option<&'a EnvFrom> {
        let is_unknown = |source: &&EnvFrom| {
            let config_map =
                source.config_map_ref.as_ref().map(|it| self.world.get::<ConfigMap>(Kind::ConfigMap, &it.name));
            matches!(config_map, None | Some(Lookup::Unknown))
        };
        container.env_from.iter().find(is_unknown)
    }

    pub fn loaded_keys(&self, container: &ContainerSpec) -> Vec<LoadedKey<'a>> {
        let mut loaded = Vec::new();
        for (source, from) in container.env_from.iter().enumerate() {
            let Some(config_map) = from.config_map_ref.as_ref().and_then(|it| self.world.config_map(&it.name)) else {
                continue;
            };
            let prefix = from.prefix.as_deref().unwrap_or_default();
            let keys = config_map.data.keys();
            loaded.extend(keys.map(|key| LoadedKey { config_map, key, variable: format!("{prefix}{key}"), source }));
        }
        loaded
    }
}

pub fn are_siblings(a: &str, b: &str) -> bool {
    a.split('_').next() == b.split('_').next()
}

pub fn from_key(name: &str, config_map: &ConfigMap, key: &str) -> EnvVar {
    let source = SourceRef { name: config_map.name().into(), key: Some(key.into()), ..SourceRef::default() };
    let value_from = ValueFrom { config_map_key_ref: Some(source), ..ValueFrom::default() };
    EnvVar { name: name.into(), value: None, value_from: Some(value_from) }
}
