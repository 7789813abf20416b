//! A program that calls a default host, although one of its variables names the right server.

use super::prelude::*;
use crate::diagnose::logs::Endpoint;

pub const CHECK: Check = Check::Symptom(find);

/// Which name the program does read is known only to its manual, so there is no fix.
fn find<'a>(subject: &'a Subject<'a>, symptom: &Symptom) -> Option<Mistake> {
    let (Symptom::Unreachable(Some(called), _) | Symptom::CallFailed(Some(called))) = symptom else { return None };
    let is_a_default = called.is_loopback() && subject.failed.neighbours().is_empty()
        || matches!(subject.destination(called.clone(), true).host, Host::NoService { .. });
    let port = called.port.filter(|_| is_a_default)?;
    let names_it = |setting: &Setting| {
        setting.value.contains(&called.host) && setting.server().is_none_or(|(it, _)| it == called.host)
    };
    let names_loopback = |setting: &Setting| called.is_loopback() && setting.value.contains("localhost");
    if subject.settings().iter().any(|setting| names_it(setting) || names_loopback(setting)) {
        return None;
    }
    let leads_to_that_port = |setting: &&Setting| {
        let Some((host, _)) = setting.server() else { return false };
        let destination = subject.destination(Endpoint { host: host.into(), port: Some(port) }, false);
        let object = destination.service().and_then(|service| subject.world.service(&service.name));
        object.is_some_and(|it| it.spec.port(Some(port)).is_some())
            && setting.port(subject).is_none_or(|own| own == port)
    };
    let [setting] = subject.settings().iter().filter(leads_to_that_port).collect::<Vec<_>>()[..] else { return None };
    let (name, container) = (subject.name(), subject.container()?);
    let unread =
        container.env.iter().find_map(EnvVar::secret).or_else(|| Some(subject.unread_source(container)?.to_string()));
    let (apart, first) = match unread {
        Some(unread) => {
            (" that poddiag can read", format!("See first whether {unread} names {}. If not: ", called.host))
        }
        None => Default::default(),
    };
    Some(Mistake::new(
        setting.place(subject),
        format!(
            "None of its variables{apart} names {}, while {setting} names a Service that has port {port}.",
            called.host
        ),
        format!(
            "{first}{name} seems to ignore {setting}, and to use a default. Look up under which name this version of the image \
             reads that address, and whether a file of its own overrides it."
        ),
    ))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let given = |variables: &[(&str, &str)]| setting(variables).beside(server("web-db", 5432));
    let (right, refused) =
        (("DB_HOST", "web-db"), |host| format!("FATAL dial tcp {host}:5432: connect: connection refused"));
    vec![
        given(&[right])
            .app(json!({"envFrom": [{"secretRef": {"name": "db"}}]}))
            .logs(&refused("127.0.0.1"))
            .says("whether Secret db names 127.0.0.1"),
        given(&[right]).logs(&refused("127.0.0.1")).says("seems to ignore DB_HOST"),
        given(&[right]).logs(&refused("postgres")).says("None of its variables names postgres"),
        given(&[right, ("OLD_HOST", "postgres")]).logs(&refused("postgres")).never_says("ignore"),
        given(&[right]).logs(&refused("web-db")).never_says("ignore"),
        given(&[]).logs(&refused("127.0.0.1")).never_says("ignore"),
    ]
}
