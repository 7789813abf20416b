//! Which of the servers in a container's settings an error means, when it names none.

use super::{Destination, Setting, Subject, names};
use crate::{
    diagnose::{
        logs::Endpoint,
        symptoms::{CallFailure, Symptom},
    },
    model::Service,
};

/// The words by which errors and settings tell of each kind of server, and its usual port.
#[rustfmt::skip]
const KINDS_OF_SERVER: [(&[&str], u16); 10] = [
    (&["redis", "valkey", "keydb", "dragonfly", "ioredis", "jedis"], 6379),
    (&["postgres", "psycopg", "pgbouncer", "npgsql", "asyncpg"], 5432),
    (&["mysql", "mariadb", "pymysql"], 3306),
    (&["mongo", "pymongo"], 27017),
    (&["kafka", "redpanda"], 9092),
    (&["amqp", "rabbit", "pika"], 5672),
    (&["elastic", "opensearch"], 9200),
    (&["memcache"], 11211),
    (&["nats"], 4222),
    (&["etcd"], 2379),
];
/// The words by which a setting names the role of a server, and the usual ports of those that play it.
#[rustfmt::skip]
const ROLES: [(&[&str], &[u16]); 4] = [
    (&["db", "database", "sql", "pghost", "pg"], &[1433, 3306, 5432, 27017]),
    (&["cache"], &[6379, 11211]),
    (&["broker", "queue", "mq"], &[4222, 5672, 6379, 9092]),
    (&["mail", "smtp"], &[25, 465, 587, 1025]),
];
/// Those of these kinds that can answer with an HTTP or gRPC status.
const PORTS_OF_HTTP: [u16; 2] = [9200, 2379];

/// A server that a setting names.
struct NamedServer {
    server: Endpoint,
    /// Its row in `KINDS_OF_SERVER`.
    kind: Option<usize>,
}

impl NamedServer {
    fn of(setting: &Setting, subject: &Subject) -> Option<Self> {
        let server = Endpoint { host: setting.server()?.0.into(), port: setting.port(subject) };
        let scheme = setting.value.split_once("://").map_or("", |(scheme, _)| scheme);
        let label = format!("{scheme} {} {}", setting.variable()?, server.host).to_lowercase();
        let by_port = || KINDS_OF_SERVER.iter().position(|(_, port)| server.port == Some(*port));
        let kind = label.split(|c: char| !c.is_ascii_alphanumeric()).find_map(kind_named_by).or_else(by_port);
        (!server.is_loopback() && server.host != "0.0.0.0").then_some(Self { server, kind })
    }

    fn may_speak_http(&self) -> bool {
        self.kind.is_none_or(|kind| PORTS_OF_HTTP.contains(&KINDS_OF_SERVER[kind].1))
    }
}

fn kind_named_by(word: &str) -> Option<usize> {
    KINDS_OF_SERVER.iter().position(|(names, _)| names.iter().any(|name| word.starts_with(name)))
}

impl Setting<'_> {
    /// Whether it can be what led a call to this port. One that names no port must name a server that has it.
    pub fn may_lead_to(&self, port: u16, subject: &Subject) -> bool {
        let by_scheme = [("http://", 80), ("https://", 443)].into_iter().find(|(it, _)| self.value.starts_with(it));
        if let Some(own) = self.port(subject).or(by_scheme.map(|(_, port)| port)) {
            return own == port;
        }
        let scheme = self.value.split_once("://").map_or("", |(scheme, _)| scheme);
        let words = names::words(&format!("{scheme}_{}", self.variable().unwrap_or_default()));
        let by_role = ROLES.iter().find(|(names, _)| words.iter().any(|word| names.contains(&&**word)));
        match (words.iter().find_map(|word| kind_named_by(word)), by_role) {
            (Some(kind), _) => KINDS_OF_SERVER[kind].1 == port,
            (None, Some((_, ports))) => ports.contains(&port),
            (None, None) => KINDS_OF_SERVER.iter().all(|(_, usual)| *usual != port),
        }
    }
}

impl<'a> Subject<'a> {
    /// Those that its error can be about. One that speaks of Redis is not about the PostgreSQL in its settings.
    pub fn servers_in_its_settings(&self) -> Vec<Endpoint> {
        let call = self.symptoms.failed_call.as_ref();
        let kinds: Vec<_> = call.iter().flat_map(|call| call.words()).filter_map(kind_named_by).collect();
        let mut candidates: Vec<_> = self.settings().iter().filter_map(|it| NamedServer::of(it, self)).collect();
        let is_meant = |it: &NamedServer| {
            call.is_some_and(|call| call.mentions(&it.server.host)) || it.kind.is_some_and(|kind| kinds.contains(&kind))
        };
        if candidates.iter().any(is_meant) {
            candidates.retain(is_meant);
        } else if !kinds.is_empty() {
            candidates.retain(|it| it.kind.is_none());
        } else if call.is_some_and(|call| call.how == CallFailure::ErrorAnswer) {
            candidates.retain(NamedServer::may_speak_http);
        }
        let mut servers = Vec::new();
        for NamedServer { server, .. } in candidates {
            if !servers.contains(&server) {
                servers.push(server);
            }
        }
        servers
    }

    /// Where the call that failed may have gone: to the server that the error names, or else to one in the settings.
    pub fn callees(&'a self, symptom: &Symptom) -> Vec<Destination<'a>> {
        match symptom {
            Symptom::Unreachable(Some(server), _) | Symptom::CallFailed(Some(server)) => {
                vec![self.destination(server.clone(), true)]
            }
            Symptom::Unreachable(None, _) | Symptom::CallFailed(None) => {
                let mut all: Vec<_> =
                    self.servers_in_its_settings().into_iter().map(|it| self.destination(it, false)).collect();
                // Several settings may name one Service, and one may be the workload's own address.
                let mut seen = Vec::from_iter(self.own_services().map(Service::key));
                all.retain(|it| {
                    let Some(key) = it.host.service().map(Service::key) else { return true };
                    let is_new = !seen.contains(&key);
                    seen.push(key);
                    is_new
                });
                all
            }
            _ => Vec::new(),
        }
    }

    fn own_services(&self) -> impl Iterator<Item = &'a Service> {
        let services = &self.world.cluster.services;
        self.failed.pod.into_iter().flat_map(|pod| services.selecting(pod.namespace(), &pod.labels))
    }

    /// The server that its error names, if that is no outside one. A diagnosis is linked to those behind it.
    pub fn server_in_its_error(&'a self) -> Option<Endpoint> {
        self.symptoms.all.iter().find_map(|symptom| match symptom {
            Symptom::WebhookFailed(server) => Some(server.clone()),
            Symptom::CallFailed(Some(server)) => {
                let service = self.destination(server.clone(), true).host.service()?;
                self.own_services().all(|own| own.key() != service.key()).then(|| server.clone())
            }
            _ => None,
        })
    }
}
