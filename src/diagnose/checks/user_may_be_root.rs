//! A container that must not run as root, and that the kubelet cannot tell does not.

use super::prelude::*;

pub const CHECK: Check = Check::Spec(find);

/// Users that have the same number in the images that have them: distroless, Debian and Alpine, and Node's.
const KNOWN_USERS: [(&str, i64); 3] = [("nonroot", 65532), ("nobody", 65534), ("node", 1000)];

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let spec = subject.spec()?;
    Some(spec.all_containers().filter_map(|container| in_container(subject, spec, container)).collect())
}

fn in_container(subject: &Subject, spec: &PodSpec, container: &ContainerSpec) -> Option<Mistake> {
    let (own, of_the_pod, name) = (&container.security_context, &spec.security_context, &*container.name);
    own.run_as_non_root.or(of_the_pod.run_as_non_root).filter(|is_demanded| *is_demanded)?;
    let whose = |is_its_own: bool| if is_its_own { name } else { "the pod" };
    let demand = format!("The securityContext of {} has runAsNonRoot", whose(own.run_as_non_root.is_some()));
    let field = spec.field_of(container).at("securityContext.runAsUser");
    if let Some(user) = own.run_as_user.or(of_the_pod.run_as_user) {
        let mistake = Mistake::new(
            field,
            format!("{demand}, but that of {} has runAsUser: 0.", whose(own.run_as_user.is_some())),
            format!("Give {name} a runAsUser above 0. If it must be root, set runAsNonRoot: false on {name} alone."),
        );
        return (user == 0).then(|| mistake.proven().predicting([Symptom::MayBeRoot(None)]));
    }
    // Only the kubelet knows the image's user.
    let symptom =
        subject.symptoms.all.iter().find(|it| matches!(it, Symptom::MayBeRoot(_)) && name == subject.name())?;
    let finding = format!("{demand}, and none has runAsUser.");
    let mistake = match KNOWN_USERS.iter().find(|(user, _)| *symptom == Symptom::MayBeRoot(Some((*user).into()))) {
        Some((user, number)) => {
            let remedy = format!("Set securityContext.runAsUser: {number} on {name}, the usual number of user {user}.");
            Mistake::new(field.clone(), finding, remedy).proven().with_fix(Exact, Edit::set(field, number))
        }
        // Whether an image that was built for root works as another user is not known.
        None => Mistake::clue(finding),
    };
    Some(mistake.predicting([symptom.clone()]))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let web = app(json!({})).pod(json!({"securityContext": {"runAsNonRoot": true}}));
    let named = |user| format!("container has runAsNonRoot and image has non-numeric user ({user}), cannot verify");
    let as_root = web.clone().app(json!({"securityContext": {"runAsUser": 0}}));
    vec![
        web.waits(CONFIG_ERROR, &named("nonroot")).fixed_by(&["+   runAsUser: 65532"]),
        web.waits(CONFIG_ERROR, &named("appuser")).says("of the pod has runAsNonRoot"),
        web.waits(CONFIG_ERROR, "container has runAsNonRoot and image will run as root").says("none has runAsUser"),
        as_root
            .waits(CONFIG_ERROR, "container's runAsUser breaks non-root policy")
            .says("that of app has runAsUser: 0"),
    ]
}
