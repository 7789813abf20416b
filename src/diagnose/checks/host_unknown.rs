//! A host that can only mean a Service, where there is no Service of that name.

use std::net::IpAddr;

use super::prelude::*;

pub const CHECK: Check = Check::Destination(find);

fn find(destination: &Destination) -> Option<Mistake> {
    let Call { client, host, is_in_the_error } = destination.call.as_ref()?;
    let host = Caller { client, host, settings: client.settings_naming(host) };
    let sources = host.sources();
    let mistake = match &destination.host {
        Host::NoService { namespace, name } => {
            // A failed lookup names no port.
            let port = destination.port.or_else(|| host.settings.first()?.port(client));
            let by_the_error = host.of_no_service(namespace, name, port)?;
            if *is_in_the_error { by_the_error } else { host.without_its_name(namespace, name, port) }
        }
        Host::Incomplete(Service { name, namespace, .. }) => {
            let finding = format!("The name comes from {sources}, and leaves a part out of that of Service {name}.");
            host.changed_to(&format!("{name}.{namespace}.svc"), finding)
        }
        Host::Service(service)
            if *is_in_the_error && host.host.parse::<IpAddr>().is_ok() && destination.service().is_some() =>
        {
            return Some(Mistake::clue(format!("That address is Service {}.", service.name)));
        }
        _ => {
            return (*is_in_the_error && !host.settings.is_empty())
                .then(|| Mistake::clue(format!("The host comes from {sources}.")));
        }
    };
    Some(mistake.given(format!("{} cannot reach its server.", client.name())))
}

/// A workload, and the settings in which it has the host.
struct Caller<'a, 'h> {
    client: &'a Subject<'a>,
    host: &'h str,
    settings: Vec<&'a Setting<'a>>,
}

impl Caller<'_, '_> {
    fn sources(&self) -> String {
        if self.settings.is_empty() { "its settings".into() } else { names::list(&self.settings) }
    }

    fn mistake(&self, finding: String, remedy: String) -> Mistake {
        let place = self.settings.first().map_or_else(|| self.client.field().into(), |it| it.place(self.client));
        Mistake::new(place, finding, remedy)
    }

    fn changed_to(&self, to: &str, finding: String) -> Mistake {
        let remedy = format!("Change the host in {} to {to}.", self.sources());
        match self.settings[..] {
            [setting] => setting.changing(self.client, finding, remedy, self.host, to),
            _ => self.mistake(finding, remedy),
        }
    }

    fn of_no_service(&self, namespace: &str, name: &str, port: Option<u16>) -> Option<Mistake> {
        let (world, sources) = (self.client.world, self.sources());
        let (own, elsewhere) = (&**world.namespace, world.namespaces_with_a_service(name));
        let missing = format!("The name comes from {sources}, and there is no Service {name} in namespace {namespace}");
        if elsewhere.contains(&namespace) {
            return None;
        }
        if elsewhere.contains(&own) && self.has_port(name, port) {
            let mistake = self.changed_to(name, format!("{missing}. There is one in its own namespace, {own}."));
            return Some(mistake.only_if(&format!("it is not meant to use a server in {namespace}")));
        }
        if let Some(mistake) = (namespace == own).then(|| self.among_near_services(name, port, &missing)).flatten() {
            return Some(mistake);
        }
        // A Service of that name elsewhere may be another team's or stage's, so no fix points at it.
        let (finding, remedy) = match elsewhere[..] {
            [] if !world.cluster.has_listed(Kind::Service, namespace) => {
                // Files that hold some Services of a namespace mostly hold them all.
                let remedy = format!(
                    "Unless it was only left out of the files, create Service {name}, or change the host in {sources}."
                );
                let finding = format!("The name comes from {sources}, and no Service {name} is among those saved.");
                return (namespace == own && !world.proves_absence()).then(|| self.mistake(finding, remedy));
            }
            [] => (
                String::new(),
                format!("Create Service {name} in namespace {namespace}, or change the host in {sources}."),
            ),
            [other] => (
                format!(" There is one in namespace {other}."),
                format!("If that is the one, change the host in {sources} to {name}.{other}."),
            ),
            _ => (
                format!(" There is one in each of {}.", names::list(elsewhere)),
                format!("Change the host in {sources} to {name}.NAMESPACE, with the one that is meant."),
            ),
        };
        Some(self.mistake(format!("{missing}.{finding}"), remedy))
    }

    fn among_near_services(&self, name: &str, port: Option<u16>, missing: &str) -> Option<Mistake> {
        let choose = |finding: String, what: &str| {
            self.mistake(finding, format!("Change the host in {} to the {what} that is meant.", self.sources()))
        };
        match self.closest_service(name) {
            Closest::One(near) if self.has_port(near, port) => {
                return Some(self.changed_to_near(name, near, &format!("{missing}.")));
            }
            Closest::Several(near) => {
                return Some(choose(format!("{missing}. There are Services {}.", names::list(near)), "one"));
            }
            _ => {}
        }
        let with_more_words = self.client.world.neighbours().service_names().starting_with(name);
        let variants = names::variants(name, with_more_words.filter(|it| self.is_of_another_workload(it)));
        (!variants.is_empty()).then(|| choose(format!("{missing}, only {}.", names::list(variants)), "Service"))
    }

    /// The host is a variable's value, which no diagnosis may hold, so only the variable is named.
    fn without_its_name(&self, namespace: &str, name: &str, port: Option<u16>) -> Mistake {
        let (own, sources) = (self.client.world.namespace, self.sources());
        let finding = format!("The host in {sources} is no Service of namespace {own}.");
        match self.closest_service(name) {
            Closest::One(near) if *own == namespace && self.has_port(near, port) => {
                self.changed_to_near(name, near, &finding)
            }
            _ => self.mistake(finding, format!("Set the host in {sources} to the name of a Service that exists.")),
        }
    }

    /// A Service of nearly the host's name may be another stage's or release's server.
    fn changed_to_near(&self, name: &str, near: &str, missing: &str) -> Mistake {
        let (world, finding) = (self.client.world, format!("{missing} There is a Service {near}."));
        // The name is no slip if a workload here, or a Service elsewhere, has it.
        let is_in_use =
            world.neighbours().owner_names().contains(name) || !world.namespaces_with_a_service(name).is_empty();
        let is_sure =
            labels_of_service(self.client.world, near).is_some_and(|it| self.client.is_surely_meant(name, near, &it));
        // db-0.db names one pod behind the Service, which a change of the whole host would lose.
        if is_sure && !is_in_use && self.host.split('.').next() == Some(name) {
            return self.changed_to(near, finding);
        }
        let remedy = format!(
            "Create the Service that {} names. Change the host to {near} only if that is the server that is meant, and not \
             another stage's or release's.",
            self.sources()
        );
        self.mistake(finding, remedy)
    }

    fn closest_service(&self, name: &str) -> Closest<'_> {
        self.client.closest(name, self.client.world.neighbours().service_names(), |it| self.is_of_another_workload(it))
    }

    /// A workload does not wait for its own Service.
    fn is_of_another_workload(&self, service: &str) -> bool {
        let service = self.client.world.cluster.services.get(self.client.world.namespace, service);
        service.zip(self.client.failed.pod).is_none_or(|(service, pod)| !service.selects(&pod.labels))
    }

    /// Also true if that cannot be told.
    fn has_port(&self, service: &str, port: Option<u16>) -> bool {
        port.is_none() || self.client.world.service(service).is_none_or(|service| service.spec.port(port).is_some())
    }
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let (log, mended) = (no_such_host("postgress"), ["+   value: postgres"]);
    let no_name = traceback("socket.gaierror: [Errno -2] Name or service not known");
    let beside = |name| app(json!({})).beside(server(name, 5432));
    let given = |variables: &[(&str, &str)], name| setting(variables).beside(server(name, 5432));
    let asking = |host, web: Web| web.app(json!({"env": env(&[("DB_HOST", host)])})).logs(&no_such_host(host));
    let elsewhere = |name| server(name, 5432).map(|object| with(object, json!({"metadata": {"namespace": "data"}})));
    let in_a_file = |text| {
        on_a_volume(json!({"configMap": {"name": "conf"}}), "/conf")
            .beside(server("postgres", 5432))
            .beside([config_map("conf", &[("a.conf", text)])])
    };
    let (cache, other_port) = (("CACHE_HOST", "cache"), ("CACHE_PORT", "11211"));
    let labelled = |labels: Value| server("postgres", 5432).map(|it| with(it, json!({"metadata": {"labels": labels}})));
    let of_stage = |stage| app(json!({})).labelled(json!({"env": "test"})).beside(labelled(json!({"env": stage})));
    let of_release = |service| beside(service).labelled(json!({"app.kubernetes.io/instance": "shop-us"}));
    let mut with_staged_pods = server("postgres", 5432);
    with_staged_pods[2]["spec"]["template"]["metadata"]["labels"]["env"] = json!("live");
    let loads = json!({"name": "app", "envFrom": [{"configMapRef": {"name": "common"}}]});
    let shared =
        loading("common").beside([config_map("common", &[("DB_HOST", "postgress")])]).beside(server("postgres", 5432));
    let shared_with = |other: Value| shared.clone().beside([other]).logs(&log);
    let nightly = json!({"spec": {"jobTemplate": {"spec": {"template": {"spec": {"containers": [loads]}}}}}});

    let in_any_words = [
        &log,
        &no_name,
        "Error: getaddrinfo ENOTFOUND postgress\n    at GetAddrInfoReqWrap.onlookupall (node:dns:120:26)",
        "Exception in thread \"main\" java.net.UnknownHostException: postgress\n\tat a.B.c(B.java:3)",
        "psycopg2.OperationalError: could not translate host name \"postgress\" to address: Name or service not known",
        "redis.exceptions.ConnectionError: Error -2 connecting to postgress:5432. Name or service not known.",
        "/app/a.rb:3:in `initialize': getaddrinfo: Name or service not known (SocketError)",
        "Unhandled exception. System.Net.Sockets.SocketException (0xFFFDFFFF): Name or service not known\n   at A.B()",
        "nc: bad address 'postgress'",
        "curl: (6) Could not resolve host: postgress",
    ];
    let misspelt = given(&[("DB_HOST", "postgress")], "postgres");
    let mut all =
        Vec::from(in_any_words.map(|log| misspelt.logs(log).says("host in DB_HOST to postgres.").fixed_by(&mended)));
    all.extend([
        // The fix goes to the setting that names the host.
        in_a_file("proxy_pass http://postgress:5432;")
            .logs("nginx: [emerg] host not found in upstream \"postgress\" in /conf/a.conf:1")
            .has_fix("Exact", "ConfigMap/conf", &["+   a.conf: …postgres…"]),
        in_a_file("user: postgress").logs(&log).never_says("a.conf"),
        given(&[("DB_URL", "pg://u:s3cr3t@postgress/a")], "postgres").logs(&log).never_says("s3cr3t").fixed_by(&[]),
        beside("postgres").app(json!({"args": ["--db=postgress"]})).logs(&log).fixed_by(&["+ - …postgres…"]),
        given(&[("DB_USER", "postgress")], "postgres").logs(&log).never_says("DB_USER"),
        given(&[("A_HOST", "postgress"), ("B_HOST", "postgress")], "postgres").logs(&log).says("A_HOST and B_HOST"),
        beside("postgres")
            .logs("FATAL failed to lookup SRV records: no such host host=_db._tcp.postgres.shop.svc")
            .never_says("srv"),
        // A name is read as cluster DNS does.
        asking("postgres.default.svc.cluster.local", beside("postgres")).says("in its own namespace").says("only if"),
        asking("postgres.shop.cluster.local", beside("postgres")).fixed_by(&["+   value: postgres.shop.svc"]),
        asking("postgres.svc.cluster.local", beside("postgres")).fixed_by(&["+   value: postgres.shop.svc"]),
        asking("postgress.shop", beside("postgres")).fixed_by(&mended),
        asking("postgress.example.com", beside("postgres"))
            .says("comes from DB_HOST.")
            .never_says("There is a Service"),
        asking("ledger", beside("postgres").beside(elsewhere("ledger")).beside(elsewhere("ledger")))
            .says("to ledger.data"),
        // A near Service must be the only one, and fit.
        asking("redis", beside("redis-master")).says("only redis-master."),
        asking("redis", beside("redis-master").beside(server("redis-replicas", 1)))
            .says("redis-master and redis-replicas"),
        asking("cache", beside("web-cache")).fixed_by(&["+   value: web-cache"]),
        asking("cache", beside("billing-cache")).never_says("billing"),
        asking("cache", beside("caches").beside(server("cahce", 5432))).says("caches and cahce"),
        given(&[cache, other_port], "caches").logs(&no_such_host("cache")),
        given(&[cache, other_port], "caches").logs(&no_name),
        given(&[cache, ("API_URL", "https://api.example.com")], "caches").logs(&no_name).never_says("example"),
        given(&[("BACKUP_URL", "s3://cache/a")], "caches").logs(&no_name).never_says("BACKUP_URL"),
        // One that may be another stage's or release's is only named.
        asking("db-prod", beside("db-nprod")).says("db-nprod only if"),
        asking("db-prdo", beside("db-prod")).says("db-prod only if"),
        asking("tenanta", beside("tenantb")).says("tenantb only if"),
        asking("db-marin", beside("db-martin")).says("db-martin only if"),
        asking("db-william", beside("db-williams").labelled(json!({"shop": "william"}))).says("db-williams only if"),
        asking("postgress", of_stage("live")).says("postgres only if"),
        asking("postgress", app(json!({})).beside(with_staged_pods)).says("postgres only if"),
        asking("postgress", of_stage("test")).fixed_by(&mended),
        asking("redis", of_release("shop-eu-redis")).never_says("shop-eu"),
        asking("redis", of_release("shop-us-redis")).fixed_by(&["+   value: shop-us-redis"]),
        asking("redis", beside("web-staging-redis")).says("only if"),
        asking("orders", beside("order").beside(elsewhere("orders"))).says("order only if"),
        asking("orders", beside("order").beside([deployment("orders", &json!({}))])).says("order only if"),
        // A ConfigMap is edited only if nobody else loads it.
        shared.logs(&log).has_fix("Exact", "ConfigMap/common", &["+   DB_HOST: postgres"]),
        shared_with(deployment("healthy", &json!({"containers": [loads]})))
            .says("by Deployment/healthy")
            .says("env of app"),
        shared_with(object("batch/v1", "CronJob", "nightly", nightly)).says("also used by CronJob/nightly"),
        shared_with(container(pod("unsaved", "x"), loads.clone())).says("also used by Deployment/unsaved"),
        shared_with(container(pod("web", "old"), loads)).says("works as it is for pod web-aaaaa-old"),
    ]);
    all
}
