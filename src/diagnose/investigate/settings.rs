//! Which variable, ConfigMap or argument names a host or port. Values are read here, and never leave in a sentence.

use std::fmt;

use serde_json::{Value, json};

use super::{Fix, Mistake, Resource, Scene, expansion, fix::Proposal, json::Json, mounts, references, sharing};

/// The endings of variables that hold a host and nothing else.
const FOR_A_HOST: [&str; 6] = ["HOST", "HOSTNAME", "ADDR", "ADDRESS", "SERVER", "ENDPOINT"];
/// Words of a variable or a line that speaks of a server.
const OF_A_SERVER: [&str; 10] =
    ["host", "server", "addr", "endpoint", "url", "service", "broker", "upstream", "backend", "target"];
/// What follows these schemes is a bucket or a file.
const WITHOUT_A_HOST: [&str; 6] = ["s3", "s3a", "gs", "file", "unix", "sqlite"];

pub(super) struct Setting<'a> {
    place: Place<'a>,
    value: &'a str,
}

enum Place<'a> {
    Variable(&'a str),
    /// It reaches the program as a variable, or else as a file.
    Key {
        config_map: &'a Value,
        key: &'a str,
        is_a_variable: bool,
    },
    Argument {
        field: &'static str,
        index: usize,
    },
}

impl<'a> Setting<'a> {
    /// All that the failing container is given, except by Secrets.
    pub fn all(scene: &Scene<'a>) -> Option<Vec<Self>> {
        let container = scene.container()?;
        let mut settings = Vec::new();
        for entry in container["env"].items() {
            settings.extend(entry["value"].as_str().map(|value| Self { place: Place::Variable(entry.name()), value }));
        }
        for name in references::config_maps_of(scene.pod_spec()?, container) {
            let Some(config_map) = scene.config_map(name) else { continue };
            for key in config_map["data"].keys() {
                settings.extend(Self::of_key(scene, config_map, key));
            }
        }
        for field in ["command", "args"] {
            for (index, item) in container[field].items().iter().enumerate() {
                settings.push(Self { place: Place::Argument { field, index }, value: item.text() });
            }
        }
        Some(settings)
    }

    /// `None` for a key that the container does not get.
    fn of_key(scene: &Scene<'a>, config_map: &'a Value, key: &'a str) -> Option<Self> {
        let (container, name) = (scene.container()?, config_map.name());
        let mut one_by_one = container["env"].items().iter().map(|entry| &entry["valueFrom"]["configMapKeyRef"]);
        let is_a_variable = one_by_one.any(|reference| reference.name() == name && reference["key"] == key)
            || container["envFrom"].items().iter().any(|source| source["configMapRef"].name() == name)
                && container["env"].named(key).is_none();
        let mut mounted = scene.pod_spec()?["volumes"].items().iter().flat_map(mounts::config_maps_in);
        let is_a_file = mounted.any(|it| it == name);
        let value = config_map["data"][key].as_str().filter(|_| is_a_variable || is_a_file)?;
        Some(Self { place: Place::Key { config_map, key, is_a_variable }, value })
    }

    /// The settings that name this host. A script or file may hold any word, so variables come first.
    pub fn naming(settings: &'a [Self], host: &str) -> Vec<&'a Self> {
        let naming = settings.iter().filter(|setting| setting.names_a_server(host));
        let (variables, others): (Vec<_>, Vec<_>) = naming.partition(|setting| setting.variable().is_some());
        let for_hosts: Vec<_> = variables.iter().copied().filter(|setting| setting.server().is_some()).collect();
        [for_hosts, variables, others].into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// POSTGRES_USER or `driver:` may well be "postgres" too.
    fn names_a_server(&self, host: &str) -> bool {
        self.places_of_host(host).into_iter().any(|at| {
            let (before, after) = (&self.value[..at], &self.value[at + host.len()..]);
            let line = before.rsplit('\n').next().unwrap_or_default();
            let label = format!("{} {line}", self.variable().unwrap_or_default()).to_lowercase();
            let has_a_port = after.strip_prefix(':').is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()));
            let is_an_argument = match self.place {
                Place::Argument { field, index } => (field, index) != ("command", 0),
                _ => false,
            };
            is_an_argument
                || has_a_port
                || host.contains('.')
                || before.ends_with(['/', '@'])
                || OF_A_SERVER.iter().any(|word| label.contains(word))
        })
    }

    pub fn variable(&self) -> Option<&'a str> {
        match self.place {
            Place::Variable(name) | Place::Key { key: name, is_a_variable: true, .. } => Some(name),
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
    pub fn port(&self, settings: &[Self]) -> Option<u16> {
        self.server()?.1.or_else(|| self.twin_for_the_port(settings)?.value.parse().ok())
    }

    /// DB_PORT for DB_HOST.
    pub fn twin_for_the_port<'b>(&self, settings: &'b [Self]) -> Option<&'b Self> {
        let twin = format!("{}PORT", self.variable()?.strip_suffix("HOST")?);
        settings.iter().find(|setting| setting.variable() == Some(&twin))
    }

    pub fn contains(&self, text: &str) -> bool {
        self.value.contains(text)
    }

    pub fn is_an_argument(&self) -> bool {
        matches!(self.place, Place::Argument { .. })
    }

    /// Whether it is a variable or argument in the pod's own spec, in which Kubernetes expands `$(NAME)`.
    pub fn is_expanded(&self) -> bool {
        !matches!(self.place, Place::Key { .. })
    }

    pub fn has_the_argument(&self, word: &str) -> bool {
        self.is_an_argument() && !self.places_of_word(word).is_empty()
    }

    fn places_of_word(&self, word: &str) -> Vec<usize> {
        let goes_on = |c: char| is_of_a_host(c) || c == '/';
        let is_whole =
            |at: &usize| !self.value[..*at].ends_with(goes_on) && !self.value[at + word.len()..].starts_with(goes_on);
        self.value.match_indices(word).map(|(at, _)| at).filter(is_whole).collect()
    }

    /// Where the host stands as a whole word, and is no scheme, user or path of a URL.
    fn places_of_host(&self, host: &str) -> Vec<usize> {
        let places = self.value.match_indices(host).map(|(at, _)| at).filter(|&at| {
            let (before, after) = (&self.value[..at], &self.value[at + host.len()..]);
            let is_whole = !before.ends_with(is_of_a_host) && !after.starts_with(is_of_a_host);
            let is_a_path = before.ends_with('/') && !before.ends_with("//");
            let is_a_login = after.split(['/', ' ', '\n']).next().is_some_and(|rest| rest.contains('@'));
            is_whole && !is_a_path && !is_a_login && !after.starts_with("://")
        });
        places.collect()
    }

    /// Adds the fix that puts `to` in the one place where this host or port stands. The diff leaves the old value out.
    pub fn change(&self, scene: &Scene, mistake: Mistake, from: &str, to: &str) -> Mistake {
        if let Place::Key { config_map, key, is_a_variable } = self.place {
            let name = config_map.name();
            let shared = sharing::of_object(scene, Resource::ConfigMap, name);
            if let Some(shared) = shared.or_else(|| sharing::with_its_own_pods(scene)) {
                let own = scene.name();
                let alone = if is_a_variable {
                    format!("set the variable in the env of {own}")
                } else {
                    format!("give {own} a copy of its own")
                };
                let remedy = format!("Use {to} in {key}. ConfigMap {name} {shared}, so unless all need that, {alone}.");
                return Mistake::new(mistake.finding, remedy);
            }
        }
        let ([at], Some(remedy)) = (&self.places_of_host(from)[..], &mistake.remedy) else { return mistake };
        let proposal = Proposal::exact(remedy).under(format!("in {self}:"));
        let proposal = proposal.removes("  (the one that fails)").adds(format!("  {to}"));
        mistake.with_fix(self.set(
            scene,
            proposal,
            format!("{}{to}{}", &self.value[..*at], &self.value[at + from.len()..]),
        ))
    }

    /// Puts `to` in the one place where this word or path stands.
    pub fn fix_word(&self, scene: &Scene, proposal: Proposal, from: &str, to: &str) -> Option<Fix> {
        let [at] = self.places_of_word(from)[..] else { return None };
        self.set(scene, proposal, format!("{}{to}{}", &self.value[..at], &self.value[at + from.len()..]))
    }

    /// Puts `to` wherever this reference to a variable stands, unless it is also the start of a longer one.
    pub fn fix_reference(&self, scene: &Scene, proposal: Proposal, from: &str, to: &str) -> Option<Fix> {
        let is_longer = |other: &&str| other.starts_with(from) && *other != from;
        if expansion::references_in(self.value).iter().any(is_longer) {
            return None;
        }
        self.set(scene, proposal, self.value.replace(from, to))
    }

    fn set(&self, scene: &Scene, proposal: Proposal, new: String) -> Option<Fix> {
        let replace = |value: &mut Value| (*value == self.value).then(|| *value = json!(new));
        match self.place {
            Place::Variable(name) => scene.fix_container(proposal, |container| {
                replace(container.get_mut("env")?.named_mut(name)?.get_mut("value")?)
            }),
            Place::Argument { field, index } => {
                scene.fix_container(proposal, |container| replace(container.get_mut(field)?.get_mut(index)?))
            }
            Place::Key { config_map, .. } if config_map["immutable"] == true => None,
            Place::Key { config_map, key, .. } => {
                proposal.replacing(Resource::ConfigMap, config_map, &format!("/data/{key}"), replace)
            }
        }
    }
}

fn is_of_a_host(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-._".contains(c)
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.place {
            Place::Variable(name) => write!(formatter, "{name}"),
            Place::Key { config_map, key, .. } => write!(formatter, "key {key} of ConfigMap {}", config_map.name()),
            Place::Argument { field, .. } => write!(formatter, "its {field}"),
        }
    }
}
