//! A password that a server refused. A Secret's content is never read, so there is no fix.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::PasswordRefused = symptom else { return None };
    let container = subject.container()?;
    let passwords: Vec<_> = container.env.iter().filter(|entry| is_a_password(entry)).collect();
    if let [entry] = passwords[..]
        && let Some(secret) = entry.secret()
    {
        let mistake = Mistake::new(
            subject.field().at("env").item(&entry.name),
            format!("{} comes from {secret}.", entry.name),
            format!(
                "Make {secret} match what the server has. Look for a trailing newline, or a rotation that reached only one side."
            ),
        );
        return Some(mistake.given(format!("A server refused the password of {}.", container.name)));
    }
    // Any of these may be for another server, so none is blamed.
    let suspects = if passwords.is_empty() { container.env.iter().collect() } else { passwords };
    let source_of = |entry: &EnvVar| {
        let in_the_spec = (is_a_password(entry) && entry.value.is_some()).then(|| "its spec".into());
        Some(format!("{} from {}", entry.name, entry.secret().or(in_the_spec)?))
    };
    let loaded =
        container.env_from.iter().filter(|it| it.secret_ref.is_some()).map(|secret| format!("all of {secret}"));
    let sources: Vec<_> = suspects.into_iter().filter_map(source_of).chain(loaded).collect();
    (!sources.is_empty()).then(|| Mistake::clue(format!("It gets {}.", names::list(sources))))
}

fn is_a_password(entry: &EnvVar) -> bool {
    let name = entry.name.to_uppercase();
    ["PASSWORD", "PASSWD", "_PASS", "_PWD"].iter().any(|ending| name.ends_with(ending))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let secret = |name: &str| json!({"name": name, "valueFrom": {"secretKeyRef": {"name": "login", "key": "k"}}});
    let given = |env: Value| app(json!({"env": env})).logs("FATAL: password authentication failed for user \"a\"");
    let in_the_spec = given(json!([secret("API_KEY"), {"name": "DB_PASSWORD", "value": "s3cr3t"}]));
    vec![
        given(json!([secret("PGPASSWORD"), secret("API_KEY")])).says("Make key k of Secret login match"),
        in_the_spec.says("DB_PASSWORD from its spec").never_says("s3cr3t").never_says("Secret login"),
        given(json!([secret("DATABASE_URL")])).says("It gets DATABASE_URL from key k of Secret login."),
    ]
}
