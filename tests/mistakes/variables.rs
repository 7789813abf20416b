//! Variables that are not set, or not expanded.

use serde_json::{Value, json};

use crate::{objects::*, table::*, workload::*};

const UNSET: &str = "FATAL: environment variable DATABASE_URL is not set";
const RENAMED: [&str; 2] = ["- - name: DATABASE_ULR", "+ - name: DATABASE_URL"];

fn loading(source: Value, data: &[(&str, &str)]) -> Web {
    app(json!({"envFrom": [source]})).beside([config_map("settings", data)])
}

#[test]
fn a_misspelt_variable_is_found_in_the_words_of_any_program() {
    let logs = [
        UNSET,
        "Traceback (most recent call last):\n  File \"/app/main.py\", line 3, in <module>\n    \
         url = os.environ[\"DATABASE_URL\"]\n  File \"<frozen os>\", line 679, in __getitem__\nKeyError: 'DATABASE_URL'",
        "Traceback (most recent call last):\n  File \"/app/main.py\", line 3, in <module>\n\
         pydantic_core._pydantic_core.ValidationError: 1 validation error for Settings\ndatabase_url\n  \
         Field required [type=missing, input_value={}, input_type=dict]",
        "/app/config.rb:3:in `fetch': key not found: \"DATABASE_URL\" (KeyError)",
        "2025/06/15 12:00:00 required key DATABASE_URL missing value",
        "env: required environment variable \"DATABASE_URL\" is not set",
        "panic: DATABASE_URL is empty\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:12 +0x1d",
        "Error: DATABASE_URL is not defined\n    at Object.<anonymous> (/app/index.js:3:9)\n\nNode.js v20.11.0",
        "Error: Config validation error: \"DATABASE_URL\" is required\n    at forRoot (/app/config.js:7:9)",
        "java.lang.IllegalArgumentException: Could not resolve placeholder 'database.url' in value \"${database.url}\"",
        "Unhandled exception. System.InvalidOperationException: DATABASE_URL is not configured\n   at Program.Main()",
        "/entry.sh: line 4: DATABASE_URL: unbound variable",
        "/entry.sh: 4: DATABASE_URL: parameter not set",
        "Please set DATABASE_URL",
    ];
    let web = setting(&[("DATABASE_ULR", "hidden")]);
    check(logs.map(|log| web.logs(log).says("The pod sets DATABASE_ULR.").never_says("hidden").fixed_by(&RENAMED)));
}

#[test]
fn a_like_name_gives_a_fix_only_if_it_is_the_one_and_would_heal() {
    let of_a_dictionary = "Traceback (most recent call last):\n  File \"/app/main.py\", line 3, in <module>\n    \
                           port = settings[\"port\"]\nKeyError: 'port'";
    check([
        setting(&[("DATABASE_ULR", "a"), ("DATABSE_URL", "b")]).logs(UNSET).says("DATABASE_ULR and DATABSE_URL"),
        setting(&[("DATABASE_URL_OLD", "a"), ("READ_DATABASE_URL", "a")]).logs(UNSET).says("does not set it for app"),
        setting(&[("APP_URL", "a")]).logs("FATAL: API_URL is not set").never_says("APP_URL"),
        setting(&[("NPROD_URL", "a")]).logs("FATAL: PROD_URL is not set").says("only if NPROD_URL is meant"),
        setting(&[("DATABASE_ULR", "")]).logs(UNSET).says("and give it a value"),
        setting(&[("DATABASE_URL", "")]).logs(UNSET).says("sets DATABASE_URL, but to nothing"),
        setting(&[("PORT", "80")]).logs(of_a_dictionary).never_says("Rename"),
        setting(&[("DB_HOST", "a")]).logs("ERROR Could not resolve placeholder 'db.host'").never_says("Rename"),
        setting(&[("DB_URI", "a")]).logs(UNSET).says("the same as DB_URI").fixed_by(&["+ - name: DATABASE_URL"]),
    ]);
}

#[test]
fn a_variable_is_followed_into_config_maps_and_other_containers() {
    let source = |fields| json!({"configMapRef": with(json!({"name": "settings"}), fields)});
    let right = [("DATABASE_URL", "a")];
    let added = ["+ - name: DATABASE_URL"];
    let stray = |name| setting(&[]).beside([config_map(name, &right)]);
    let beside_a_proxy = |name| setting(&[]).sidecar(json!({"name": "proxy", "env": env(&[(name, "80")])}));
    check([
        loading(source(json!({})), &[("database_url", "a")]).logs(UNSET).says("gets database_url").fixed_by(&added),
        loading(source(json!({})), &[("database-url", "a"), ("database-user", "a"), ("theme", "a")])
            .logs(UNSET)
            .never_says("THEME")
            .fixed_by(&["+ - name: DATABASE_URL", "+ - name: DATABASE_USER"]),
        loading(source(json!({})), &[("database_url", "")]).logs(UNSET).says("gets database_url"),
        loading(source(json!({})), &[("DATABASE_URL", "")]).logs(UNSET).says("which is empty"),
        loading(with(source(json!({})), json!({"prefix": "A_"})), &right).logs(UNSET).says("only if the prefix"),
        loading(with(source(json!({})), json!({"prefix": "DATABASE_"})), &right)
            .logs(UNSET)
            .fixed_by(&["-   prefix: DATABASE_"]),
        loading(source(json!({"name": "setings", "optional": true})), &right)
            .logs(UNSET)
            .says("setings, which does not exist")
            .fixed_by(&["+   name: settings"]),
        loading(json!({"secretRef": {"name": "db"}}), &[]).logs(UNSET).says("also loads Secret db"),
        stray("web-config").logs(UNSET).says("does not load it").fixed_by(&["+ - configMapRef: {name: web-config}"]),
        stray("web-staging").logs(UNSET).says("only if web-staging is meant"),
        stray("web-2d2928k878").logs(UNSET).says("only if"),
        stray("billing").logs(UNSET).never_says("billing"),
        stray("web-admin-config").beside(server("web-admin", 80)).logs(UNSET).never_says("web-admin"),
        beside_a_proxy("DATABASE_URL").logs(UNSET).says("only for proxy").fixed_by(&added),
        beside_a_proxy("PORT").logs("FATAL: environment variable PORT is not set").says("only for proxy"),
    ]);
}

#[test]
fn a_rollout_that_dropped_or_misspelt_a_variable_is_undone() {
    let (right, near) = (("DATABASE_URL", "a"), ("DATABASE_URLS", "b"));
    let put_back = |case: Case| case.says("revision 2 removed DATABASE_URL").fixed_by(&["+ - name: DATABASE_URL"]);
    check([
        put_back(setting(&[]).after(setting(&[right])).logs(UNSET)),
        setting(&[])
            .after(setting(&[right, ("DATABASE_USER", "a"), ("DEBUG", "1")]))
            .logs(UNSET)
            .never_says("DEBUG")
            .fixed_by(&["+ - name: DATABASE_URL", "+ - name: DATABASE_USER"]),
        setting(&[])
            .beside([config_map("common", &[right])])
            .after(app(json!({"envFrom": [{"configMapRef": {"name": "common"}}]})))
            .logs(UNSET)
            .says("removed ConfigMap common in envFrom")
            .fixed_by(&["+ - configMapRef: {name: common}"]),
        setting(&[])
            .after(app(json!({"envFrom": [{"secretRef": {"name": "db"}}]})))
            .logs(UNSET)
            .says("removed Secret db"),
        put_back(setting(&[near]).after(setting(&[right, near])).logs(UNSET)),
        setting(&[("DATABASE_ULR", "a")]).after(setting(&[right])).logs(UNSET).fixed_by(&RENAMED),
    ]);
}

#[test]
fn a_reference_that_was_not_expanded_is_traced_to_its_place() {
    let (url, host) = (("DB_URL", "postgres://$(DB_HOST)/a"), ("DB_HOST", "hidden"));
    let lookup = "FATAL dial tcp: lookup $(DB_HOST): no such host";
    let bad_port = "Error: '$PORT' is not a valid port number.";
    let started_with = |words: Value| setting(&[("PORT", "80")]).app(json!({"command": words}));
    check([
        setting(&[url, host]).logs(lookup).says("comes after it").never_says("hidden").fixed_by(&["+ - name: DB_URL"]),
        setting(&[url, host]).logs("socket.gaierror: [Errno -2] Name or service not known").fixed_by(&[]),
        setting(&[url]).logs(lookup).says("DB_HOST is not set before it"),
        setting(&[("DB_HOTS", "a"), url]).logs(lookup).fixed_by(&["- $(DB_HOST)", "+ $(DB_HOTS)"]),
        setting(&[host, url]).logs(lookup).never_says("before it"),
        started_with(json!(["gunicorn", "-b", ":$PORT"])).logs(bad_port).fixed_by(&["- $PORT", "+ $(PORT)"]),
        started_with(json!(["sh", "-c", "gunicorn -b ':$PORT'"])).logs(bad_port).never_says("expands"),
    ]);
}

#[test]
fn a_service_link_that_takes_a_settings_name_is_turned_off() {
    let redis = || server_with("redis", 6379, json!({"clusterIP": "10.96.0.7"}));
    let python = "Traceback (most recent call last):\n  File \"/app/main.py\", line 3, in <module>\n\
                  ValueError: invalid literal for int() with base 10: 'tcp://10.96.0.7:6379'";
    let logs = [
        python,
        "FATAL strconv.Atoi: parsing \"tcp://10.96.0.7:6379\": invalid syntax",
        "java.lang.NumberFormatException: For input string: \"tcp://10.96.0.7:6379\"\n\tat a.B.c(B.java:3)",
        "Error: invalid port tcp://10.96.0.7:6379",
    ];
    let web = setting(&[]).beside(redis());
    check_apart(logs.map(|log| web.logs(log).says("sets REDIS_PORT").fixed_by(&["+   enableServiceLinks: false"])));
    check_apart([
        setting(&[("CACHE", "tcp://10.96.0.7:6379")]).beside(redis()).logs(python).never_says("Kubernetes sets"),
        setting(&[("DB", "$(DB_SERVICE_HOST)")]).beside(redis()).logs(python).says("Set REDIS_PORT to a port"),
    ]);
}

#[test]
fn what_a_rollout_replaced_or_switched_off_is_not_put_back() {
    let right = ("DATABASE_URL", "a");
    let loading = |name: &str| app(json!({"envFrom": [{"configMapRef": {"name": name}}]}));
    let generated = [config_map("web-2d29", &[right, ("QUEUE", "0")]), config_map("web-5h5f", &[("QUEUE", "1")])];
    check([
        loading("web-5h5f")
            .after(loading("web-2d29"))
            .beside(generated)
            .logs(UNSET)
            .says("Add DATABASE_URL to ConfigMap web-5h5f"),
        setting(&[("PG_DSN", "b")]).after(setting(&[right])).logs(UNSET).says("only if its old value still holds"),
        setting(&[("WORKERS", "4")]).after(setting(&[right])).logs(UNSET).fixed_by(&["+ - name: DATABASE_URL"]),
        setting(&[])
            .after(setting(&[("ALLOW_EMPTY_PASSWORD", "yes")]))
            .logs("FATAL: environment variable ALLOW_EMPTY_PASSWORD is not set")
            .says("it is a switch"),
        setting(&[])
            .after(setting(&[right, ("DATABASE_SKIP_VERIFY", "true")]))
            .logs(UNSET)
            .never_says("SKIP_VERIFY")
            .fixed_by(&["+ - name: DATABASE_URL"]),
    ]);
}
