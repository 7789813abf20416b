//! A setting that got the address that Kubernetes injects for a Service, as in `REDIS_PORT=tcp://10.96.0.7:6379`.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::ServiceLink(address) = symptom else { return None };
    let (namespace, spec) = (subject.world.namespace, subject.spec()?);
    let service =
        subject.world.cluster.services.at(*address, None, namespace).filter(|it| it.namespace == *namespace)?;
    let variable = format!("{}_PORT", service.name.to_uppercase().replace('-', "_"));
    // What the pod sets itself wins over what is injected.
    let is_its_own = |it: &Setting| it.variable() == Some(&variable) || it.value.contains(&address.to_string());
    if spec.enable_service_links == Some(false) || subject.settings().iter().any(is_its_own) {
        return None;
    }
    let finding = format!("Kubernetes sets {variable} because of Service {}.", service.name);
    let uses_a_link = |text: &str| {
        let text = text.replace("KUBERNETES_SERVICE_", "");
        ["_SERVICE_HOST", "_SERVICE_PORT", "_TCP_ADDR", "_TCP_PORT"].iter().any(|ending| text.contains(ending))
    };
    if spec.all_containers().flat_map(ContainerSpec::texts).any(uses_a_link) {
        let remedy = format!("Set {variable} to a port number in the env of {}.", subject.name());
        return Some(Mistake::new(subject.field().at("env").item(&variable), finding, remedy).proven());
    }
    let field = Field::of("enableServiceLinks");
    let mistake = Mistake::new(field.clone(), finding, "Set enableServiceLinks: false on the pod.");
    Some(mistake.proven().with_fix(Exact, Edit::set(field, false)))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let given = |variables: &[(&str, &str)]| {
        setting(variables).beside(server_with("redis", 6379, json!({"clusterIP": "10.96.0.7"})))
    };
    let turned_off =
        |log: &str| given(&[]).logs(log).says("sets REDIS_PORT").fixed_by(&["+   enableServiceLinks: false"]);
    let python = traceback("ValueError: invalid literal for int() with base 10: 'tcp://10.96.0.7:6379'");
    vec![
        turned_off(&python),
        turned_off("FATAL strconv.Atoi: parsing \"tcp://10.96.0.7:6379\": invalid syntax"),
        turned_off("java.lang.NumberFormatException: For input string: \"tcp://10.96.0.7:6379\"\n\tat a.B.c(B.java:3)"),
        turned_off("Error: invalid port tcp://10.96.0.7:6379"),
        given(&[("CACHE", "tcp://10.96.0.7:6379")]).logs(&python).never_says("Kubernetes sets"),
        given(&[("DB", "$(DB_SERVICE_HOST)")]).logs(&python).says("Set REDIS_PORT to a port"),
        given(&[("DB", "$(DB_PORT_80_TCP_ADDR)")]).logs(&python).says("Set REDIS_PORT to a port"),
    ]
}
