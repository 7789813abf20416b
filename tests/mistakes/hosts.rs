//! Hosts that are no Service.

use serde_json::{Value, json};

use crate::{objects::*, table::*, workload::*};

const NO_NAME: &str = "Traceback (most recent call last):\n  File \"/app/main.py\", line 3, in <module>\n\
                       socket.gaierror: [Errno -2] Name or service not known";

fn no_such_host(host: &str) -> String {
    format!("FATAL dial tcp: lookup {host} on 10.96.0.10:53: no such host")
}

fn client_of(host: &str) -> Web {
    setting(&[("DB_HOST", host)]).beside(server("postgres", 5432))
}

fn elsewhere(name: &str) -> [Value; 3] {
    server(name, 5432).map(|object: Value| with(object, json!({"metadata": {"namespace": "data"}})))
}

#[test]
fn a_misspelt_host_is_found_in_the_words_of_any_program() {
    let logs = [
        &no_such_host("postgress"),
        NO_NAME,
        "Error: getaddrinfo ENOTFOUND postgress\n    at GetAddrInfoReqWrap.onlookupall (node:dns:120:26)",
        "Exception in thread \"main\" java.net.UnknownHostException: postgress\n\tat a.B.c(B.java:3)",
        "psycopg2.OperationalError: could not translate host name \"postgress\" to address: Name or service not known",
        "redis.exceptions.ConnectionError: Error -2 connecting to postgress:5432. Name or service not known.",
        "/app/a.rb:3:in `initialize': getaddrinfo: Name or service not known (SocketError)",
        "Unhandled exception. System.Net.Sockets.SocketException (0xFFFDFFFF): Name or service not known\n   at A.B()",
        "nc: bad address 'postgress'",
        "curl: (6) Could not resolve host: postgress",
    ];
    let web = client_of("postgress");
    check(logs.map(|log| web.logs(log).says("Change the host in DB_HOST to postgres.").fixed_by(&["+   postgres"])));
}

#[test]
fn services_that_add_a_word_to_the_host_are_only_named() {
    let web = setting(&[("CACHE_HOST", "redis")]).beside(server("redis-master", 6379));
    check([
        web.logs(&no_such_host("redis")).says("only redis-master."),
        web.beside(server("redis-replicas", 6379)).logs(&no_such_host("redis")).says("redis-master and redis-replicas"),
    ]);
}

#[test]
fn a_service_that_is_saved_twice_is_one_service() {
    let web = client_of("ledger").beside(elsewhere("ledger")).beside(elsewhere("ledger"));
    check([web.logs(&no_such_host("ledger")).says("There is one in namespace data.")]);
}

#[test]
fn a_sound_service_is_followed_to_what_is_behind_it() {
    let [service, pod, workload] = server("postgres", 5432);
    let refused = "FATAL dial tcp postgres:5432: connect: connection refused";
    let outside =
        object("v1", "Service", "postgres", json!({"spec": {"type": "ExternalName", "externalName": "db.example"}}));
    let proxy = json!({"name": "proxy", "ports": [{"containerPort": 5433}]});
    check([
        setting(&[]).beside([service, unready(pod), workload]).logs(refused).says("explain deployment/postgres"),
        client_of("postgres").logs(refused).never_says("no ready pod"),
        setting(&[]).beside([outside]).logs(&no_such_host("postgres")).says("another name for db.example"),
        setting(&[]).sidecar(proxy).logs(&refused.replace("postgres", "localhost")).says("proxy declares 5433"),
    ]);
}

#[test]
fn the_fix_goes_to_the_setting_that_names_the_host() {
    let log = no_such_host("postgress");
    let in_a_file = |text| {
        let web = app(json!({"volumeMounts": [{"name": "v", "mountPath": "/conf"}]})).beside(server("postgres", 5432));
        web.pod(json!({"volumes": [{"name": "v", "configMap": {"name": "conf"}}]}))
            .beside([config_map("conf", &[("a.conf", text)])])
    };
    let beside_it = |web: Web| web.beside(server("postgres", 5432)).logs(&log);
    check([
        in_a_file("proxy_pass http://postgress:5432;")
            .logs("nginx: [emerg] host not found in upstream \"postgress\" in /conf/a.conf:1")
            .has_fix("Exact", "ConfigMap/conf", &["+   postgres"]),
        in_a_file("user: postgress").logs(&log).never_says("a.conf"),
        beside_it(setting(&[("DB_URL", "pg://u:hidden@postgress/a")])).never_says("hidden").fixed_by(&["  in DB_URL:"]),
        beside_it(app(json!({"args": ["--db=postgress"]}))).fixed_by(&["  in its args:"]),
        beside_it(setting(&[("DB_USER", "postgress")])).never_says("DB_USER"),
        beside_it(setting(&[("A_HOST", "postgress"), ("B_HOST", "postgress")])).says("A_HOST and B_HOST"),
    ]);
}

#[test]
fn a_name_is_read_as_cluster_dns_does() {
    let asking = |host| client_of(host).logs(&no_such_host(host));
    check_apart([
        asking("postgres.default.svc.cluster.local").says("in its own namespace").says("only if"),
        asking("postgres.shop.cluster.local").fixed_by(&["+   postgres.shop.svc"]),
        asking("postgres.svc.cluster.local").fixed_by(&["+   postgres.shop.svc"]),
        asking("postgress.shop").fixed_by(&["+   postgres"]),
        asking("postgress.example.com").says("The host comes from DB_HOST.").never_says("There is a Service"),
        client_of("ledger").beside(elsewhere("ledger")).logs(&no_such_host("ledger")).says("to ledger.data"),
    ]);
}

#[test]
fn a_like_service_must_be_the_only_one_and_fit() {
    let log = no_such_host("cache");
    let wanting = |variables: &[(&str, &str)], name| setting(variables).beside(server(name, 6379));
    let host = ("CACHE_HOST", "cache");
    check([
        wanting(&[host], "web-cache").logs(&log).fixed_by(&["+   web-cache"]),
        wanting(&[host], "billing-cache").logs(&log).never_says("billing"),
        wanting(&[host], "caches").beside(server("cahce", 6379)).logs(&log).says("caches and cahce"),
        wanting(&[host, ("CACHE_PORT", "11211")], "caches").logs(&log),
        wanting(&[host, ("CACHE_PORT", "11211")], "caches").logs(NO_NAME),
        wanting(&[host, ("API_URL", "https://api.example.com")], "caches").logs(NO_NAME).never_says("example"),
        wanting(&[("BACKUP_URL", "s3://cache/a")], "caches").logs(NO_NAME).never_says("BACKUP_URL"),
    ]);
}

#[test]
fn localhost_gives_way_only_to_a_service_of_its_own() {
    let log = "Error: connect ECONNREFUSED 127.0.0.1:5432\n    at TCPConnectWrap.afterConnect (node:net:1555:16)";
    let beside = |service, variables: &[(&str, &str)]| setting(variables).beside(server(service, 5432));
    let given = |variables: &[(&str, &str)]| beside("web-db", variables);
    let (database, cache) = (("DB_HOST", "localhost"), ("REDIS_URL", "redis://localhost:6379"));
    let proxy = json!({"name": "proxy", "ports": [{"containerPort": 5432}]});
    check([
        given(&[database, cache]).logs(log).fixed_by(&["  in DB_HOST:", "+   web-db"]),
        given(&[database]).pod(json!({"initContainers": [{"name": "prepare"}]})).logs(log).fixed_by(&[]),
        beside("billing-db", &[database]).logs(log).says("to billing-db, but only if"),
        beside("web-prod", &[database]).logs(log).says("to web-prod, but only if"),
        given(&[cache]).logs(log).says("Point app at web-db"),
        given(&[("HOST", "127.0.0.1")]).logs(log).says("Point app at web-db"),
        given(&[database]).sidecar(proxy).logs(log).says("declared by proxy"),
        given(&[database]).beside(server("replica", 5432)).logs(log),
    ]);
}

#[test]
fn a_near_service_that_may_be_another_stages_or_releases_is_only_named() {
    let asking = |host, web: Web| web.app(json!({"env": env(&[("DB_HOST", host)])})).logs(&no_such_host(host));
    let beside = |name| app(json!({})).beside(server(name, 5432));
    let labelled = |labels: Value| server("postgres", 5432).map(|it| with(it, json!({"metadata": {"labels": labels}})));
    let of_stage = |stage| app(json!({})).labelled(json!({"env": "test"})).beside(labelled(json!({"env": stage})));
    let [service, pod, workload] = server("postgres", 5432);
    let with_staged_pods =
        [service, pod, spec(workload, json!({"template": {"metadata": {"labels": {"env": "live"}}}}))];
    let of_release = |service| beside(service).labelled(json!({"app.kubernetes.io/instance": "shop-us"}));
    check_apart([
        asking("db-prod", beside("db-nprod")).says("db-nprod only if"),
        asking("db-prdo", beside("db-prod")).says("db-prod only if"),
        asking("tenanta", beside("tenantb")).says("tenantb only if"),
        asking("db-marin", beside("db-martin")).says("db-martin only if"),
        asking("db-william", beside("db-williams").labelled(json!({"shop": "william"}))).says("db-williams only if"),
        asking("postgress", of_stage("live")).says("postgres only if"),
        asking("postgress", app(json!({})).beside(with_staged_pods)).says("postgres only if"),
        asking("postgress", of_stage("test")).fixed_by(&["+   postgres"]),
        asking("redis", of_release("shop-eu-redis")).never_says("shop-eu"),
        asking("redis", of_release("shop-us-redis")).fixed_by(&["+   shop-us-redis"]),
        asking("redis", beside("web-staging-redis")).says("only if"),
        asking("orders", beside("order").beside(elsewhere("orders"))).says("order only if"),
        asking("orders", beside("order").beside([deployment("orders", &json!({}))])).says("order only if"),
    ]);
}

#[test]
fn a_config_map_is_edited_only_if_nobody_else_loads_it() {
    let loads = json!({"envFrom": [{"configMapRef": {"name": "common"}}]});
    let web =
        app(loads.clone()).beside([config_map("common", &[("DB_HOST", "postgress")])]).beside(server("postgres", 5432));
    let pod_spec = json!({"containers": [with(json!({"name": "app"}), loads.clone())]});
    let template = json!({"jobTemplate": {"spec": {"template": {"spec": pod_spec}}}});
    let nightly = spec(object("batch/v1", "CronJob", "nightly", json!({})), template);
    let beside = |other: Value| web.clone().beside([other]).logs(&no_such_host("postgress"));
    check([
        web.logs(&no_such_host("postgress")).has_fix("Exact", "ConfigMap/common", &["+   postgres"]),
        beside(deployment("healthy", &pod_spec)).says("also used by Deployment/healthy").says("in the env of app"),
        beside(nightly).says("also used by CronJob/nightly"),
        beside(container(pod("unsaved", "x"), loads.clone())).says("also used by Deployment/unsaved"),
        beside(container(pod("web", "old"), loads)).says("works as it is for pod web-aaaaa-old"),
    ]);
}
