//! A variable that refers to one which comes after it, and so is not expanded.

use super::prelude::*;

pub const CHECK: Check = Check::Spec(find);

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let (spec, mut found) = (subject.spec()?, Vec::new());
    for container in spec.all_containers() {
        for (index, user) in container.env.iter().enumerate().filter(|(_, it)| it.text().contains("$(")) {
            let (earlier, later) = container.env.split_at(index);
            let is_too_late = |it: &&EnvVar| {
                refers_to(user, &it.name)
                    && earlier.iter().all(|other| other.name != it.name)
                    && subject.loaded_keys(container).iter().all(|key| key.variable != it.name)
            };
            found.extend(
                later[1..].iter().find(is_too_late).map(|late| too_early(subject, spec, container, user, &late.name)),
            );
        }
    }
    Some(found)
}

/// `$$(NAME)` is how a reference is written that is not meant to be expanded.
fn refers_to(user: &EnvVar, name: &str) -> bool {
    user.text().replace("$$", "").contains(&format!("$({name})"))
}

fn too_early(subject: &Subject, spec: &PodSpec, container: &ContainerSpec, user: &EnvVar, late: &str) -> Mistake {
    let (name, field) = (&user.name, spec.field_of(container).at("env").item(&user.name));
    let quoted = Symptom::Unexpanded(format!("$({late})"));
    let is_quoted = subject.symptoms.has(&quoted);
    let mistake = Mistake::new(
        field.at("value"),
        format!("{name} refers to $({late}), which comes after it in env, and so is not expanded."),
        format!("Move {name} to the end of env, after all that it refers to."),
    );
    // What refers to it in turn would then come too early.
    let is_used = container.env.iter().any(|other| refers_to(other, name));
    let mistake = mistake.with_fix(Exact, (!is_used).then(|| Edit::move_to_end(field))).predicting([quoted]);
    // A program can work for months with the reference as the name of a directory or prefix.
    let is_in_a_path = user.text().replace("//", "").contains(&format!("/$({late})"));
    let mistake = if is_in_a_path && !is_quoted {
        mistake.only_if("nothing is stored under the name as it reads now")
    } else {
        mistake
    };
    let mistake = mistake.predicting([Symptom::Variable(name.clone(), Mention::Named)]);

    // Some programs expand other values themselves, and envFrom may define the variable in time.
    let is_an_address = user.text().contains("://") || name.ends_with("HOST");
    let of_an_address = [Symptom::Unreachable(None, ConnectFailure::Other), Symptom::Crashed { is_vague: true }];
    let mistake = mistake.predicting(of_an_address.into_iter().filter(|_| is_an_address));
    let is_defined_nowhere_else = container.env_from.is_empty();
    mistake
        .proven_if(is_quoted || (is_an_address || subject.planned().is_some()) && is_defined_nowhere_else)
        .worth_a_warning()
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let (url, host) = (("DB_URL", "postgres://$(DB_HOST)/a"), ("DB_HOST", "s3cr3t"));
    let lookup = no_such_host("$(DB_HOST)");
    vec![
        setting(&[("STORE", "s3://orders/$(TENANT)/"), ("TENANT", "a")]).is_healthy().says("only if nothing is stored"),
        loading("common")
            .app(json!({"env": env(&[url, host])}))
            .beside([config_map("common", &[host])])
            .is_healthy()
            .never_says("after it"),
        setting(&[url, host]).logs(&lookup).says("comes after it").never_says("s3cr3t").fixed_by(&[]),
        setting(&[url, host]).logs("socket.gaierror: [Errno -2] Name or service not known").fixed_by(&[]),
        setting(&[url, host]).is_healthy().says("No failure. DB_URL refers to $(DB_HOST)").fixed_by(&[]),
        setting(&[url, host])
            .is_planned()
            .points_at("spec.template.spec.containers[app].env[DB_URL].value")
            .fixed_by(&[]),
        setting(&[host, url]).logs(&lookup).never_says("before it").never_says("after it"),
    ]
}
