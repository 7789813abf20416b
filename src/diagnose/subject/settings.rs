//! Which variable, ConfigMap or argument names a host or port. Values are read here, and never leave in a sentence.

use std::fmt;

use super::Subject;
use crate::{
    api::FixKind,
    cluster::Kind,
    diagnose::{
        edit::Edit,
        review::{Mistake, Place},
    },
    model::{
        Field,
        spec::{ConfigMap, ContainerSpec},
    },
};

/// The endings of variables that hold a host and nothing else.
const FOR_A_HOST: [&str; 6] = ["HOST", "HOSTNAME", "ADDR", "ADDRESS", "SERVER", "ENDPOINT"];
/// Words of a variable or a line that speaks of a server.
const OF_A_SERVER: [&str; 10] =
    ["host", "server", "addr", "endpoint", "url", "service", "broker", "upstream", "backend", "target"];
/// What follows these schemes is a bucket or a file.
const WITHOUT_A_HOST: [&str; 6] = ["s3", "s3a", "gs", "file", "unix", "sqlite"];

pub struct Setting<'a> {
    holder: Holder<'a>,
    pub value: &'a str,
}

enum Holder<'a> {
    Variable(&'a str),
    /// It reaches the program as a variable, or else as a file.
    Key {
        config_map: &'a ConfigMap,
        key: &'a str,
        is_a_variable: bool,
    },
    Argument {
        field: &'static str,
        index: usize,
    },
}

impl<'a> Subject<'a> {
    /// All that the failing container is given, except by Secrets.
    pub fn settings(&self) -> &[Setting<'a>] {
        self.settings.get_or_init(|| self.container().and_then(|it| self.settings_of(it)).unwrap_or_default())
    }

    pub fn settings_of(&self, container: &'a ContainerSpec) -> Option<Vec<Setting<'a>>> {
        let own = container.env.iter().filter_map(|it| Some((Holder::Variable(&it.name), it.value.as_deref()?)));
        let mut settings: Vec<_> = own.collect();
        let uses = self.spec()?.uses_of([container].into_iter());
        for config_map in self.config_maps_of(container) {
            for key in config_map.keys() {
                let mut uses = uses.iter().filter(|it| it.kind == "ConfigMap" && it.source.name == config_map.name());
                let is_a_file = uses.clone().any(|it| it.is_a_volume());
                let is_a_variable = uses.any(|it| match &it.source.key {
                    Some(taken) => taken == key,
                    None => !it.is_a_volume() && container.variable(key).is_none(),
                });
                let value = config_map.value(key).filter(|_| is_a_variable || is_a_file);
                settings.extend(value.map(|value| (Holder::Key { config_map, key, is_a_variable }, value)));
            }
        }
        for (field, items) in [("command", &container.command), ("args", &container.args)] {
            settings.extend(items.iter().enumerate().map(|(index, item)| (Holder::Argument { field, index }, &**item)));
        }
        Some(settings.into_iter().map(|(holder, value)| Setting { holder, value }).collect())
    }

    /// Those that the failing container reads, through variables or mounts.
    pub fn config_maps_of_its_container(&self) -> Vec<&'a ConfigMap> {
        self.container().map(|container| self.config_maps_of(container)).unwrap_or_default()
    }

    fn config_maps_of(&self, container: &'a ContainerSpec) -> Vec<&'a ConfigMap> {
        let uses = self.spec().map(|spec| spec.uses_of([container].into_iter()));
        let config_maps = uses.into_iter().flatten().filter(|it| it.kind == "ConfigMap");
        let names: std::collections::BTreeSet<_> = config_maps.map(|it| &*it.source.name).collect();
        names.into_iter().filter_map(|name| self.world.config_map(name)).collect()
    }

    /// The settings that name this host. A script or file may hold any word, so variables come first.
    pub fn settings_naming(&self, host: &str) -> Vec<&Setting<'a>> {
        let naming = self.settings().iter().filter(|setting| setting.names_a_server(host));
        let (variables, others): (Vec<_>, Vec<_>) = naming.partition(|setting| setting.variable().is_some());
        let for_hosts: Vec<_> = variables.iter().copied().filter(|setting| setting.server().is_some()).collect();
        [for_hosts, variables, others].into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }
}

impl<'a> Setting<'a> {
    /// Each key, as if it were loaded as a variable.
    pub(super) fn all_in(config_map: &'a ConfigMap) -> impl Iterator<Item = Self> {
        config_map.keys().into_iter().filter_map(move |key| {
            Some(Self { holder: Holder::Key { config_map, key, is_a_variable: true }, value: config_map.value(key)? })
        })
    }

    pub fn place(&self, subject: &Subject) -> Place {
        self.place_in(&subject.field())
    }

    pub fn place_in(&self, container: &Field) -> Place {
        match self.holder {
            Holder::Variable(name) => container.at("env").item(name).at("value").into(),
            Holder::Argument { field, index } => container.at(field).index(index).into(),
            Holder::Key { config_map, key, .. } => {
                Place::in_object(Kind::ConfigMap.named(config_map.name()), Field::of("data").key(key))
            }
        }
    }

    /// POSTGRES_USER or `driver:` may well be "postgres" too.
    pub(super) fn names_a_server(&self, host: &str) -> bool {
        self.offsets_of_host(host).into_iter().any(|at| {
            let (before, after) = (&self.value[..at], &self.value[at + host.len()..]);
            let line = before.rsplit('\n').next().unwrap_or_default();
            let label = format!("{} {line}", self.variable().unwrap_or_default()).to_lowercase();
            let has_a_port = after.strip_prefix(':').is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()));
            matches!(self.holder, Holder::Argument { field, index } if (field, index) != ("command", 0))
                || has_a_port
                || host.contains('.')
                || before.ends_with(['/', '@'])
                || OF_A_SERVER.iter().any(|word| label.contains(word))
        })
    }

    /// The port that follows this host, or `Some(None)` where none does. `None` if it names no such server.
    pub fn port_after(&self, host: &str) -> Option<Option<u16>> {
        let after =
            &self.value[self.offsets_of_host(host).first().filter(|_| self.names_a_server(host))? + host.len()..];
        let digits = after.strip_prefix(':').and_then(|port| port.split(|c: char| !c.is_ascii_digit()).next());
        Some(digits.and_then(|digits| digits.parse().ok()))
    }

    pub fn variable(&self) -> Option<&'a str> {
        match self.holder {
            Holder::Variable(name) | Holder::Key { key: name, is_a_variable: true, .. } => Some(name),
            _ => None,
        }
    }

    /// The host and port, if it is a variable that holds a URL or host:port, or is named as holding a host.
    pub fn server(&self) -> Option<(&'a str, Option<u16>)> {
        let name = self.variable()?.to_uppercase();
        let (authority, is_sure) = match self.value.split_once("://") {
            Some((scheme, _)) if WITHOUT_A_HOST.contains(&scheme) => return None,
            Some((_, rest)) => (rest.split(['/', '?']).next()?.rsplit('@').next()?, true),
            None => (self.value, FOR_A_HOST.iter().any(|ending| name.ends_with(ending))),
        };
        let (host, port) =
            authority.split_once(':').map_or((authority, None), |(host, port)| (host, port.parse().ok()));
        let is_likely = port.is_some() && OF_A_SERVER.iter().any(|word| name.to_lowercase().contains(word));
        ((is_sure || is_likely) && !host.is_empty() && host.chars().all(is_of_a_host)).then_some((host, port))
    }

    /// The port that goes with its host: its own, or that in DB_PORT for DB_HOST.
    pub fn port(&self, subject: &Subject) -> Option<u16> {
        self.server()?.1.or_else(|| self.twin_for_the_port(subject)?.value.parse().ok())
    }

    /// DB_PORT for DB_HOST.
    pub fn twin_for_the_port<'s, 'o>(&self, subject: &'s Subject<'o>) -> Option<&'s Setting<'o>> {
        let twin = format!("{}PORT", self.variable()?.strip_suffix("HOST")?);
        subject.settings().iter().find(|setting| setting.variable() == Some(&twin))
    }

    /// The key of a ConfigMap that reaches the program as a file.
    pub fn file(&self) -> Option<&'a str> {
        if let Holder::Key { key, is_a_variable: false, .. } = self.holder { Some(key) } else { None }
    }

    pub fn is_an_argument(&self) -> bool {
        matches!(self.holder, Holder::Argument { .. })
    }

    pub fn is_in_a_config_map(&self) -> bool {
        matches!(self.holder, Holder::Key { .. })
    }

    /// Where this word or path stands whole.
    pub fn offsets_of_word(&self, word: &str) -> Vec<usize> {
        let goes_on = |c: char| is_of_a_host(c) || c == '/';
        let is_whole =
            |at: &usize| !self.value[..*at].ends_with(goes_on) && !self.value[at + word.len()..].starts_with(goes_on);
        self.value.match_indices(word).map(|(at, _)| at).filter(is_whole).collect()
    }

    /// Where the host stands as a whole word, and is no scheme, user or path of a URL.
    fn offsets_of_host(&self, host: &str) -> Vec<usize> {
        let offsets = self.value.match_indices(host).map(|(at, _)| at).filter(|&at| {
            let (before, after) = (&self.value[..at], &self.value[at + host.len()..]);
            let is_whole = !before.ends_with(is_of_a_host) && !after.starts_with(is_of_a_host);
            let is_a_path = before.ends_with('/') && !before.ends_with("//");
            let is_a_login = after.split(['/', ' ', '\n']).next().is_some_and(|rest| rest.contains('@'));
            is_whole && !is_a_path && !is_a_login && !after.starts_with("://")
        });
        offsets.collect()
    }

    /// The mistake of having this host or port, with the fix that puts `to` in the one place where it stands.
    pub fn changing(&self, subject: &Subject, finding: String, remedy: String, from: &str, to: &str) -> Mistake {
        let (place, offsets) = (self.place(subject), self.offsets_of_host(from));
        let mut edit = (offsets.len() == 1).then(|| Edit::rewrite(place.field.clone(), offsets, from, to));
        if let Holder::Key { config_map, key, is_a_variable } = self.holder {
            let (name, own) = (config_map.name(), subject.name());
            if let Some(shared) = subject.shares(Kind::ConfigMap, name).or_else(|| subject.shares_with_its_own_pods()) {
                let alone = if is_a_variable {
                    format!("set the variable in the env of {own}")
                } else {
                    format!("give {own} a copy of its own")
                };
                let remedy = format!("Use {to} in {key}. ConfigMap {name} {shared}, so unless all need that, {alone}.");
                return Mistake::new(place, finding, remedy);
            }
            edit = edit.filter(|_| !config_map.immutable);
        }
        Mistake::new(place, finding, remedy).with_fix(FixKind::Exact, edit)
    }
}

pub(super) fn is_of_a_host(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-._".contains(c)
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.holder {
            Holder::Variable(name) => write!(formatter, "{name}"),
            Holder::Key { config_map, key, .. } => write!(formatter, "key {key} of ConfigMap {}", config_map.name()),
            Holder::Argument { field, .. } => write!(formatter, "its {field}"),
        }
    }
}
