//! Files that cannot be found, read or written.

use serde_json::{Value, json};

use crate::{objects::*, table::*, workload::*};

const MISSING: &str = "FATAL open /etc/shop/app.yaml: no such file or directory";
const MOUNTED: [&str; 1] = ["+ - {name: files, mountPath: /etc/shop/app.yaml, subPath: app.yaml}"];

fn at_path(path: &str, files: &[&str]) -> Web {
    mounting(json!({"mountPath": path}), files)
}

fn on_a_volume(source: Value, path: &str) -> Web {
    let volume = with(json!({"name": "data"}), source);
    app(json!({"volumeMounts": [{"name": "data", "mountPath": path}]})).pod(json!({"volumes": [volume]}))
}

fn claim() -> Value {
    json!({"persistentVolumeClaim": {"claimName": "data"}})
}

/// What each runtime says of a missing file.
fn not_found(path: &str) -> [String; 8] {
    [
        format!("2025/06/15 12:00:00 failed to load config: open {path}: no such file or directory"),
        format!(
            "Traceback (most recent call last):\n  File \"/app/main.py\", line 3, in <module>\n\
             FileNotFoundError: [Errno 2] No such file or directory: '{path}'"
        ),
        format!("Error: ENOENT: no such file or directory, open '{path}'\n    at Object.openSync (node:fs:573:18)"),
        format!("/app/a.rb:3:in `read': No such file or directory @ rb_sysopen - {path} (Errno::ENOENT)"),
        format!("Exception in thread \"main\" java.io.FileNotFoundException: {path} (No such file or directory)"),
        format!("Exception in thread \"main\" java.nio.file.NoSuchFileException: {path}\n\tat a.B.c(B.java:3)"),
        format!("Unhandled exception. System.IO.FileNotFoundException: Could not find file '{path}'.\n   at A.Main()"),
        format!("cat: can't open '{path}': No such file or directory"),
    ]
}

#[test]
fn a_file_that_is_mounted_elsewhere_is_found_in_the_words_of_any_program() {
    let web = at_path("/config", &["app.yaml"]);
    let nginx =
        "nginx: [emerg] open() \"/etc/shop/app.yaml\" failed (2: No such file or directory) in /etc/nginx/a.conf:3";
    let logs = not_found("/etc/shop/app.yaml").into_iter().chain([nginx.into()]);
    check(logs.map(|log| web.logs(&log).says("mounted at /config/app.yaml").fixed_by(&MOUNTED)));
}

#[test]
fn a_relative_path_gets_a_fix_only_where_the_working_directory_is_known() {
    let web = at_path("/config", &["app.yaml"]);
    let in_etc = web.clone().app(json!({"workingDir": "/etc"}));
    let logs = not_found("shop/app.yaml").into_iter().chain(not_found("./shop/app.yaml"));
    check(logs.flat_map(|log| [in_etc.logs(&log).fixed_by(&MOUNTED), web.logs(&log).says("That path is relative")]));
}

#[test]
fn a_file_is_not_taken_from_just_any_volume() {
    let of_a_sidecar = |path: &str| {
        let sidecar = json!({"name": "shipper", "volumeMounts": [{"name": "files", "mountPath": path}]});
        at_path("/", &["app.yaml"]).app(json!({"volumeMounts": null})).sidecar(sidecar).logs(MISSING)
    };
    let token = "FATAL open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory";
    check([
        of_a_sidecar("/etc/shipper").says("it is mounted for shipper"),
        of_a_sidecar("/etc/shop").says("app does not mount it").fixed_by(&MOUNTED),
        at_path("/config", &["other.yaml"]).logs(MISSING).never_says("ConfigMap settings"),
        at_path("/config", &["app.yaml"]).logs("FATAL open /etc/../app.yaml: no such file or directory"),
        on_a_volume(json!({"secret": {"secretName": "s"}}), "/etc/shpo")
            .logs(MISSING)
            .fixed_by(&["+   mountPath: /etc/shop"]),
        at_path("/config/staging", &["app.yaml"]).logs(MISSING).says("but only if"),
        at_path("/etc/server", &["tls.key"]).logs(&MISSING.replace("app.yaml", "tls.key")).says("but only if"),
        app(json!({})).pod(json!({"automountServiceAccountToken": false})).logs(token).says("The pod has automount"),
    ]);
}

#[test]
fn a_config_maps_directory_is_compared_with_the_file() {
    let is_a_directory = |path| format!("FATAL read {path}: is a directory");
    let file = "/etc/shop/app.yaml";
    let by_sub_path = mounting(json!({"mountPath": file, "subPath": "app.yml"}), &["app.yaml", "b"]);
    check([
        at_path("/etc/shop", &["app.yml"]).logs(MISSING).fixed_by(&["+ - {key: app.yml, path: app.yaml}"]),
        at_path("/etc/shop", &["app.yml", "App.yaml"]).logs(MISSING).says("App.yaml and app.yml instead"),
        mounting(json!({"mountPath": file, "subPath": "prod.yaml"}), &["dev.yaml"])
            .logs(&is_a_directory(file))
            .says("only if"),
        mounting(json!({"mountPath": file, "subPath": "app.yaml"}), &["shop.yaml"])
            .logs(&is_a_directory(file))
            .fixed_by(&[]),
        at_path("/etc/shop", &["db.yaml"]).logs(MISSING).says("has only db.yaml"),
        at_path(file, &["app.yaml"]).logs(&is_a_directory(file)).fixed_by(&["+   subPath: app.yaml"]),
        at_path("/etc/shop", &["app.yaml"]).logs(&is_a_directory("/etc/shop")).says("the path of a file in"),
        by_sub_path.logs(&is_a_directory(file)).fixed_by(&["-   subPath: app.yml", "+   subPath: app.yaml"]),
        by_sub_path
            .cannot_start("error mounting \"/var/lib/kubelet/x\" to rootfs at \"/etc/shop/app.yaml\": not a directory")
            .fixed_by(&["+   subPath: app.yaml"]),
    ]);
}

#[test]
fn a_projected_volume_is_looked_into_where_all_its_files_are_known() {
    let projecting = |other: Value, path: &str, file: &str| {
        let sources = json!({"projected": {"sources": [other, {"configMap": {"name": "settings"}}]}});
        on_a_volume(sources, path).beside([config_map("settings", &[(file, "text")])]).logs(MISSING)
    };
    let listed = || json!({"secret": {"name": "s", "items": [{"key": "k", "path": "token"}]}});
    check([
        projecting(listed(), "/etc/shop", "app.yml").fixed_by(&["+ - {key: app.yml, path: app.yaml}"]),
        projecting(listed(), "/config", "app.yaml").says("mounted at /config/app.yaml").fixed_by(&[]),
        projecting(json!({"secret": {"name": "s"}}), "/etc/shop", "app.yml").never_says("instead"),
    ]);
}

#[test]
fn an_empty_dir_goes_only_where_it_hides_nothing_and_loses_no_data() {
    let locked = json!({"securityContext": {"readOnlyRootFilesystem": true}});
    let writing = |path| format!("FATAL open {path}: read-only file system");
    let web = app(locked.clone());
    let covers = |path| format!("Mount an emptyDir at {path}. What");
    let nginx = "nginx: [emerg] mkdir() \"/var/cache/nginx/client_temp\" failed (30: Read-only file system)";
    let python = "FileNotFoundError: [Errno 2] No usable temporary directory found in ['/tmp', '/var/tmp', '/app']";
    let unmounted = on_a_volume(claim(), "/").app(json!({"volumeMounts": null})).app(locked.clone());
    check([
        web.logs(nginx).says(&covers("/var/cache/nginx")).fixed_by(&[]),
        web.logs(python).says(&covers("/tmp")).fixed_by(&[]),
        web.logs(&writing("/tmp/a/b.lock")).says(&covers("/tmp")).fixed_by(&[]),
        web.logs(&writing("/app/logs/a.log")).says(&covers("/app/logs")).fixed_by(&[]),
        web.logs(&writing("/var/cache/")).says(&covers("/var/cache")).fixed_by(&[]),
        web.logs(&writing("/var/lib/shop")).says("mount a PersistentVolumeClaim there"),
        web.logs(&writing("/var/lib/postgresql/data/base")).says("mount a PersistentVolumeClaim there"),
        web.logs(&writing("/prometheus/queries")).says("mount a PersistentVolumeClaim there"),
        web.logs(&writing("/tmp/kafka-logs/meta")).says("mount a PersistentVolumeClaim there"),
        web.logs(&writing("/var/cache/shop/orders.sqlite")).says("mount a PersistentVolumeClaim there"),
        web.logs(&writing("/app/state.db")).says("would hide the image's files"),
        web.logs("chmod: /scripts/run.sh: Read-only file system").says("Drop that step").never_says("emptyDir"),
        web.logs(&writing("/proc/sys/vm/swappiness")).says("the sysctl vm.swappiness").never_says("emptyDir"),
        web.logs("FATAL open /sys/fs/bpf/shop: permission denied").says("the kernel's").never_says("volume"),
        web.clone().app(json!({"command": ["/code/run"]})).logs(&writing("/code/a.pid")).says("would hide"),
        app(json!({})).logs(&writing("/var/a/b")).never_says("has readOnlyRootFilesystem"),
        unmounted.logs(&writing("/data/db")).says("No container mounts claim data"),
        on_a_volume(claim(), "/upload").app(locked).logs(&writing("/uploads/a")).fixed_by(&["+   mountPath: /uploads"]),
        at_path("/etc/shop", &["a"]).logs(&writing("/etc/shop/a")).says("can never be written to"),
    ]);
}

#[test]
fn a_group_is_offered_only_where_it_applies() {
    let denied = "FATAL open /data/db: permission denied";
    let running_as = |source, context: Value| on_a_volume(source, "/data").pod(json!({"securityContext": context}));
    let user = || json!({"runAsUser": 1000});
    let widened = |case: Case| case.has_fix("WidensAccess", "Deployment/web", &["+   fsGroup: 1000"]);
    let dotnet = "Unhandled exception. System.UnauthorizedAccessException: Access to the path '/data/db' is denied.";
    check([
        widened(running_as(claim(), user()).logs(denied)),
        widened(running_as(claim(), user()).logs(dotnet)),
        widened(
            running_as(claim(), user()).logs("java.nio.file.AccessDeniedException: /data/db\n\tat a.B.c(B.java:3)"),
        ),
        widened(running_as(json!({"secret": {"secretName": "s", "defaultMode": 0o400}}), user()).logs(denied)),
        running_as(claim(), user())
            .beside([deployment("db", &json!({"volumes": [claim()]}))])
            .logs(denied)
            .says("also used by Deployment/db"),
        running_as(json!({"hostPath": {"path": "/d"}}), user()).logs(denied).says("does not apply to a hostPath"),
        running_as(json!({"hostPath": {"path": "/var/lib/kubelet/pods"}}), user()).logs(denied).says("leave its owner"),
        running_as(claim(), json!({"runAsUser": 1000, "fsGroup": 5})).logs(denied).says("in group 5"),
        running_as(claim(), json!({"runAsUser": 0})).logs(denied).never_says("with no fsGroup"),
    ]);
}

#[test]
fn only_a_size_limit_in_memory_fails_a_write() {
    let full = |medium: &str| {
        let web = on_a_volume(json!({"emptyDir": {"medium": medium, "sizeLimit": "8Mi"}}), "/data");
        web.logs("FATAL write /data/db: no space left on device")
    };
    check([full("Memory").says("sizeLimit of 8Mi"), full("").says("That is in volume data.").never_says("8Mi")]);
}
