//! A container's spec.

use std::{collections::BTreeMap, fmt};

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use super::{SecurityContext, SourceRef, Volume};

api_types! {
    ContainerSpec {
        name: String,
        image: String,
        command: Vec<String>,
        args: Vec<String>,
        working_dir: String,
        restart_policy: Option<String>,
        env: Vec<EnvVar>,
        env_from: Vec<EnvFrom>,
        ports: Vec<ContainerPort>,
        resources: Resources,
        volume_mounts: Vec<VolumeMount>,
        security_context: SecurityContext,
        startup_probe: Option<ProbeSpec>,
        liveness_probe: Option<ProbeSpec>,
        readiness_probe: Option<ProbeSpec>,
    }
    EnvVar {
        name: String,
        value: Option<String>,
        value_from: Option<ValueFrom>,
    }
    ValueFrom {
        config_map_key_ref: Option<SourceRef>,
        secret_key_ref: Option<SourceRef>,
        /// Kept so that a fix can copy the variable whole.
        #[serde(flatten)]
        others: serde_json::Map<String, serde_json::Value>,
    }
    EnvFrom {
        prefix: Option<String>,
        config_map_ref: Option<SourceRef>,
        secret_ref: Option<SourceRef>,
    }
    VolumeMount {
        name: String,
        mount_path: String,
        sub_path: String,
        sub_path_expr: String,
        read_only: bool,
    }
    ContainerPort {
        name: String,
        container_port: u16,
        protocol: Option<String>,
    }
    Resources {
        limits: BTreeMap<String, Quantity>,
        requests: BTreeMap<String, Quantity>,
    }
    ProbeSpec {
        http_get: Option<Handler>,
        tcp_socket: Option<Handler>,
        grpc: Option<Handler>,
        exec: Option<serde_json::Value>,
        initial_delay_seconds: i64,
        timeout_seconds: Option<i64>,
    }
    Handler {
        port: Port,
        path: Option<String>,
        scheme: Option<String>,
        /// Kept so that a fix can copy the probe whole.
        #[serde(flatten)]
        others: serde_json::Map<String, serde_json::Value>,
    }
}

/// A port's number, or the name of one that a container declares.
#[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
#[serde(untagged)]
pub enum Port {
    Number(u16),
    Name(String),
}

impl Port {
    pub fn number(&self) -> Option<u16> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

impl Default for Port {
    fn default() -> Self {
        Self::Number(0)
    }
}

impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

impl ContainerSpec {
    /// Of two entries of one name, the last counts.
    pub fn variable(&self, name: &str) -> Option<&EnvVar> {
        self.env.iter().rfind(|variable| variable.name == name)
    }

    /// `command`, and then `args`.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.command.iter().chain(&self.args).map(String::as_str)
    }

    /// Its variables' values and its arguments.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.env.iter().map(EnvVar::text).chain(self.arguments())
    }

    /// Whether a variable or argument has this port as a number of its own.
    pub fn mentions_port(&self, port: u16) -> bool {
        self.texts().any(|text| text.split(|c: char| !c.is_ascii_digit()).any(|number| number.parse() == Ok(port)))
    }

    /// Whether they give it as one of its own, as `--port=80` or `BIND=:80` do, and `DB=db:80` does not.
    pub fn is_told_to_open(&self, port: u16) -> bool {
        let names_a_server = |it: &&EnvVar| {
            it.name
                .strip_suffix("PORT")
                .is_some_and(|start| !start.is_empty() && self.variable(&format!("{start}HOST")).is_some())
        };
        let variables = self.env.iter().filter(|it| !names_a_server(it)).map(|it| format!("{}={}", it.name, it.text()));
        let all = Vec::from_iter(variables.chain(self.arguments().map(Into::into))).join(" ").to_lowercase();
        let words: Vec<_> = all.split([' ', '=', '"', '\'', ';', '\n']).filter(|word| !word.is_empty()).collect();
        let is_its_address = |word: &&str| {
            let host = word.rsplit("//").next().and_then(|it| it.strip_suffix(&format!(":{port}")));
            host.is_some_and(|host| ["", "*", "+", "0.0.0.0", "[::]"].contains(&host))
        };
        let is_its_port = |pair: &[&str]| (pair[0].ends_with("port") || pair[0] == "-p") && pair[1].parse() == Ok(port);
        words.iter().any(is_its_address) || words.windows(2).any(is_its_port)
    }

    pub fn mounts(&self, volume: &Volume) -> bool {
        self.volume_mounts.iter().any(|mount| mount.name == volume.name)
    }

    pub fn declared_ports(&self) -> Vec<u16> {
        self.ports.iter().map(|port| port.container_port).collect()
    }

    pub fn number_of(&self, port: &Port) -> Option<u16> {
        match port {
            Port::Number(number) => Some(*number),
            Port::Name(name) => Some(self.ports.iter().find(|port| port.name == *name)?.container_port),
        }
    }

    pub fn port_of(&self, probe: &ProbeSpec) -> Option<u16> {
        self.number_of(&probe.handler()?.1.port)
    }

    pub fn limit(&self, resource: &str) -> Option<&str> {
        Some(&self.resources.limits.get(resource)?.0)
    }

    pub fn request(&self, resource: &str) -> Option<&str> {
        Some(&self.resources.requests.get(resource)?.0)
    }
}

impl EnvVar {
    /// Empty if it has no value of its own.
    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }

    /// "key password of Secret db", if it comes from one.
    pub fn secret(&self) -> Option<String> {
        let secret = self.value_from.as_ref()?.secret_key_ref.as_ref()?;
        Some(format!("key {} of Secret {}", secret.key.as_ref()?, secret.name))
    }
}

/// "ConfigMap settings", or "Secret db".
impl fmt::Display for EnvFrom {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (kind, source) =
            if self.secret_ref.is_some() { ("Secret", &self.secret_ref) } else { ("ConfigMap", &self.config_map_ref) };
        write!(formatter, "{kind} {}", source.as_ref().map_or("", |source| &source.name))
    }
}

impl ProbeSpec {
    /// The one that has a port, with the name of its field.
    pub fn handler(&self) -> Option<(&'static str, &Handler)> {
        let handlers = [("httpGet", &self.http_get), ("tcpSocket", &self.tcp_socket), ("grpc", &self.grpc)];
        handlers.into_iter().find_map(|(field, handler)| Some((field, handler.as_ref()?)))
    }

    pub fn path(&self) -> Option<&str> {
        self.http_get.as_ref()?.path.as_deref()
    }

    pub fn timeout(&self) -> i64 {
        self.timeout_seconds.unwrap_or(1)
    }
}
