//! A setting that got the address that Kubernetes injects for a Service, as in `REDIS_PORT=tcp://10.96.0.7:6379`.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let (service, spec) = (linked_service(subject, symptom)?, subject.spec()?);
    let variable = format!("{}_PORT", service.name.to_uppercase().replace('-', "_"));
    // What the pod sets itself wins over what is injected.
    let has_its_address = |value: &str| service.addresses.iter().any(|address| value.contains(&address.to_string()));
    let is_its_own = |it: &Setting| it.variable() == Some(&variable) || has_its_address(it.value);
    let is_set = subject.container()?.variable(&variable).is_some() || subject.settings().iter().any(is_its_own);
    if spec.enable_service_links == Some(false) || is_set {
        return None;
    }
    let finding = format!("Kubernetes sets {variable} because of Service {}.", service.name);
    let uses_a_link = |text: &str| {
        let text = text.replace("KUBERNETES_SERVICE_", "");
        ["_SERVICE_HOST", "_SERVICE_PORT", "_TCP_ADDR", "_TCP_PORT"].iter().any(|ending| text.contains(ending))
    };
    // Only an error that quotes the address shows that the value is not a Secret's.
    let is_quoted = matches!(symptom, Symptom::ServiceLink(_));
    if let Some(source) = subject.unread_source(subject.container()?).filter(|_| !is_quoted) {
        let finding = format!("Unless {source} holds it, {finding}");
        let remedy = format!("Have {source} hold {variable} as a port number.");
        return Some(Mistake::new(subject.field().at("envFrom"), finding, remedy));
    }
    let mut settings = spec.all_containers().filter_map(|container| subject.settings_of(container)).flatten();
    if settings.any(|setting| uses_a_link(setting.value)) {
        let remedy = format!("Set {variable} to a port number in the env of {}.", subject.name());
        return Some(Mistake::new(subject.field().at("env").item(&variable), finding, remedy).proven());
    }
    let field = Field::of("enableServiceLinks");
    let mistake = Mistake::new(field.clone(), finding, "Set enableServiceLinks: false on the pod.");
    Some(mistake.proven().with_fix(Exact, Edit::set(field, false)))
}

/// The error quotes the injected address, or objects to the variable that holds it. A headless Service injects none.
fn linked_service<'a>(subject: &Subject<'a>, symptom: &Symptom) -> Option<&'a Service> {
    let (namespace, services) = (subject.world.namespace, &subject.world.cluster.services);
    match symptom {
        Symptom::ServiceLink(address) => services.at(*address, None, namespace).filter(|it| it.namespace == *namespace),
        Symptom::Variable(name, _) if subject.symptoms.calls_a_value_malformed => {
            let service = name.strip_suffix("_PORT")?.to_lowercase().replace('_', "-");
            services.get(namespace, &service).filter(|it| !it.addresses.is_empty())
        }
        _ => None,
    }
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
    let beside_queue = app(json!({})).beside(server_with("job-queue", 80, json!({"clusterIP": "10.96.0.8"})));
    vec![
        loading("app")
            .beside([config_map("app", &[("DB", "${DB_SERVICE_HOST:localhost}")])])
            .beside(server_with("redis", 6379, json!({"clusterIP": "10.96.0.7"})))
            .logs(&python)
            .says("Set REDIS_PORT to a port"),
        beside_queue.logs("Error: JOB_QUEUE_PORT must be an integer").fixed_by(&["+   enableServiceLinks: false"]),
        beside_queue.logs("Error: MAIL_PORT must be an integer").never_says("Kubernetes sets"),
        beside_queue
            .app(json!({"envFrom": [{"secretRef": {"name": "db"}}]}))
            .logs("Error: JOB_QUEUE_PORT must be an integer")
            .says("Unless Secret db holds it"),
        turned_off(&python),
        turned_off("FATAL strconv.Atoi: parsing \"tcp://10.96.0.7:6379\": invalid syntax"),
        turned_off("java.lang.NumberFormatException: For input string: \"tcp://10.96.0.7:6379\"\n\tat a.B.c(B.java:3)"),
        turned_off("Error: invalid port tcp://10.96.0.7:6379"),
        given(&[("CACHE", "tcp://10.96.0.7:6379")]).logs(&python).never_says("Kubernetes sets"),
        given(&[("DB", "$(DB_SERVICE_HOST)")]).logs(&python).says("Set REDIS_PORT to a port"),
        given(&[("DB", "$(DB_PORT_80_TCP_ADDR)")]).logs(&python).says("Set REDIS_PORT to a port"),
    ]
}
