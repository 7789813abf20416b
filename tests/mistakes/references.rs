//! ConfigMaps, keys, Secrets, accounts, claims and classes that do not exist.

use serde_json::{Value, json};

use crate::{objects::*, table::*, workload::*};

const CONFIG_ERROR: &str = "CreateContainerConfigError";

fn taking(config_map: &str, key: &str) -> Web {
    app(json!({"env": [{"name": "LEVEL", "valueFrom": {"configMapKeyRef": {"name": config_map, "key": key}}}]}))
}

fn named(kind: &str, name: &str) -> Value {
    object("v1", kind, name, json!({}))
}

#[test]
fn a_config_map_of_nearly_that_name_must_be_the_only_one_and_have_the_keys() {
    let beside = |names: &[&str], key| {
        let config_maps = names.iter().map(|name| config_map(name, &[(key, "a")]));
        taking("config", "level").beside(config_maps).waits(CONFIG_ERROR, "configmap \"config\" not found")
    };
    let both = json!({"envFrom": [{"configMapRef": {"name": "flags"}}, {"configMapRef": {"name": "flag"}}]});
    check([
        beside(&["confg"], "level").says("There is a ConfigMap confg.").fixed_by(&["+   name: confg"]),
        beside(&["web-config"], "level").fixed_by(&["+   name: web-config"]),
        beside(&["billing-config"], "level").never_says("billing"),
        beside(&["web-staging-config"], "level").says("if that is meant"),
        beside(&["nconfig"], "level").says("if that is meant"),
        beside(&["confg"], "other"),
        beside(&["confg", "configs"], "level").says("confg and configs"),
        beside(&["config-eu", "config-us"], "level").says("config-eu and config-us"),
        beside(&["config-7h2k9"], "level").says("refer to config-7h2k9 if that is meant"),
        app(both).beside([config_map("flags", &[])]).waits(CONFIG_ERROR, "configmap \"flag\" not found"),
    ]);
}

#[test]
fn a_key_is_compared_with_those_that_exist() {
    let among = |keys: &[(&str, &str)]| {
        let web = taking("settings", "log-level").beside([config_map("settings", keys)]);
        web.waits(CONFIG_ERROR, "couldn't find key log-level in ConfigMap shop/settings")
    };
    check([
        among(&[("log_level", "hidden")]).never_says("hidden").fixed_by(&["-   key: log-level", "+   key: log_level"]),
        among(&[("log_level", "a"), ("LOG_LEVEL", "a")]).says("LOG_LEVEL and log_level"),
        among(&[("region", "a")]).says("has only region"),
    ]);
}

#[test]
fn a_secret_is_known_only_from_the_last_revision() {
    let loading = |name: &str| app(json!({"envFrom": [{"secretRef": {"name": name}}]}));
    let after = |name| loading("db-logn").after(loading(name)).waits(CONFIG_ERROR, "secret \"db-logn\" not found");
    let to_a_stage = loading("db-nprod").after(loading("db-prod")).waits(CONFIG_ERROR, "secret \"db-nprod\" not found");
    check([
        to_a_stage.says("Create Secret db-nprod"),
        after("db-login").fixed_by(&["+   name: db-login"]),
        after("legacy").says("or go back to legacy"),
    ]);
}

#[test]
fn an_account_of_another_release_is_not_borrowed() {
    let beside = |account| {
        let web =
            app(json!({})).pod(json!({"serviceAccountName": "runner"})).beside([named("ServiceAccount", account)]);
        web.is_refused("error looking up service account shop/runner: serviceaccount \"runner\" not found")
    };
    check([
        beside("runer").has_fix("WidensAccess", "Deployment/web", &["+   serviceAccountName: runer"]),
        beside("web-runner").has_fix("WidensAccess", "Deployment/web", &[]),
        beside("billing-runner").never_says("billing"),
    ]);
}

#[test]
fn a_claim_or_a_class_is_only_named() {
    let volumes = |claim: &str| json!({"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": claim}}]});
    let web = app(json!({})).pod(volumes("upload")).beside([named("PersistentVolumeClaim", "uploads")]);
    let missing = "persistentvolumeclaim \"upload\" not found";
    let claim = spec(named("PersistentVolumeClaim", "data"), json!({"storageClassName": "fast-sdd"}));
    let class = object("storage.k8s.io/v1", "StorageClass", "fast-ssd", json!({}));
    check([
        web.is_unschedulable(missing).says("Refer to uploads only if the data in it"),
        web.clone()
            .beside([deployment("stopped", &volumes("uploads"))])
            .is_unschedulable(missing)
            .says("used by Deployment/stopped"),
        web.beside([spec(pod("db", "x"), volumes("uploads"))])
            .is_unschedulable(missing)
            .says("also used by Deployment/db"),
        app(json!({}))
            .pod(volumes("data"))
            .beside([claim, class])
            .is_unschedulable("pod has unbound immediate PersistentVolumeClaims")
            .says("fast-sdd, which does not exist; fast-ssd does"),
    ]);
}
