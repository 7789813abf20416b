//! Limits and images that a rollout changed.

use serde_json::{Value, json};

use crate::{objects::*, table::*, workload::*};

fn limited(memory: &str) -> Web {
    app(json!({"resources": {"limits": {"memory": memory}}}))
}

fn out_of_memory(pod: Value) -> Vec<Value> {
    vec![crashed(pod, run(137, "OOMKilled", 100, 102), "10s")]
}

/// The token's volume is in memory, and no larger than the limit.
fn without_room_for_its_token(pod: Value) -> Vec<Value> {
    let error = "MountVolume.SetUp failed for volume \"kube-api-access-x\" : write ca.crt: no space left on device";
    vec![repeated(&pod, "FailedMount", error, 100, 200), waiting(pod, "ContainerCreating", "")]
}

#[test]
fn a_limit_goes_back_only_if_it_was_lowered() {
    let changed = |from, to| limited(to).after(limited(from)).with_pod(out_of_memory);
    check([
        changed("256Mi", "48Mi").says("lowered the limit from 256Mi").fixed_by(&["+   memory: 256Mi"]),
        changed("48Mi", "64Mi").says("that was not enough").never_says("back to"),
        limited("128m").with_pod(out_of_memory).fixed_by(&["+   memory: 128Mi"]),
        limited("384m").with_pod(without_room_for_its_token).says("written 384m").fixed_by(&["+   memory: 384Mi"]),
        limited("8").with_pod(out_of_memory).says("only if mebibytes are meant"),
        limited("384Mi").with_pod(without_room_for_its_token).never_says("written"),
    ]);
}

#[test]
fn what_a_rollout_set_goes_back_only_if_it_is_a_malformed_value() {
    let given = |args: &[&str]| app(json!({"args": args}));
    let unknown = "shop: error: unknown long flag '--retention-time', try --help";
    let not_a_number = "FATAL strconv.Atoi: parsing \"eighty\": invalid syntax";
    let with_workers = |count, mode| setting(&[("WORKERS", count), ("MODE", mode)]);
    let changed = |name, old, new| {
        let error = format!("FATAL invalid configuration: invalid value \"{new}\" for {name}");
        setting(&[(name, new)]).after(setting(&[(name, old)])).logs(&error).says("revision 2 set")
    };
    let needs_an_issuer = "FATAL: invalid configuration: AUTH_ENABLED needs an issuer";
    check([
        given(&["-v", "--retention-time=hidden"])
            .after(given(&["-v"]))
            .logs(unknown)
            .never_says("hidden")
            .says("revision 2 set --retention-time"),
        given(&["--dry-run"])
            .after(given(&[]))
            .logs("shop: error: unknown long flag '--dry-run'")
            .says("set --dry-run"),
        given(&["--fast"]).after(given(&[])).logs(unknown).never_says("revision 2 set"),
        given(&["--workers=eighty", "--fast"])
            .after(given(&["--workers=8"]))
            .logs("FATAL invalid value \"eighty\" for flag --workers")
            .fixed_by(&["+ - --workers, as in revision 1"]),
        setting(&[("AUTH_ENABLED", "true")]).after(setting(&[])).logs(needs_an_issuer).says("set AUTH_ENABLED"),
        setting(&[("AUTH_ENABLED", "true")]).after(setting(&[("AUTH_ENABLED", "false")])).logs(needs_an_issuer),
        changed("STRICT", "false", "ture"),
        changed("SSL_MODE", "prefer", "verify-ful"),
        changed("STORE", "pg://old-db/shop", "pg:/new-db"),
        changed("LOG_LEVEL", "info", "verbos").fixed_by(&[]),
        with_workers("eighty", "b").after(with_workers("8", "a")).logs(not_a_number).says("set WORKERS").fixed_by(&[]),
        with_workers("eighty", "b").after(with_workers("eighty", "a")).logs(not_a_number).never_says("revision 2 set"),
    ]);
}

#[test]
fn a_limit_that_the_template_did_not_set_is_not_doubled() {
    let mutated = |pod| out_of_memory(container(pod, json!({"resources": {"limits": {"memory": "16Mi"}}})));
    check([
        limited("512Mi").with_pod(mutated).says("template has a limit of 512Mi").never_says("32Mi"),
        app(json!({})).with_pod(mutated).says("--limits=memory=32Mi"),
    ]);
}

#[test]
fn an_image_goes_back_only_if_its_name_is_at_fault() {
    let web = app(json!({"image": "shop:11"})).after(app(json!({})));
    check([
        web.waits("ErrImagePull", "docker.io/library/shop:11: not found").fixed_by(&["+   image: shop:1"]),
        web.clone()
            .app(json!({"args": ["--new"]}))
            .waits("ErrImagePull", "shop:11: not found")
            .says("all of revision 1"),
        web.waits("ErrImagePull", "dial tcp 10.1.1.1:443: i/o timeout"),
    ]);
}
