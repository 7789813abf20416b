//! Certificates and exec plugins.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use super::Machine;
use crate::lab::{Cluster, Run};

const ADMIN: &str = "/CN=admin/O=system:masters";

#[test]
fn an_x509_v1_client_certificate_is_accepted() {
    let mut machine = Machine::new(Cluster::shared());
    machine.issue_certificate("old", ADMIN, &[]);
    let described = Command::new("openssl").args(["x509", "-noout", "-text", "-in"]).arg(machine.path("old.crt")).run();
    assert!(described.contains("Version: 1 "), "{described}");
    machine.set_user(json!({"client-certificate": "old.crt", "client-key": "old.key"}));
    machine.both_connect();

    machine.issue_certificate("new", ADMIN, &["basicConstraints=CA:FALSE"]);
    machine.set_user(json!({"client-certificate": "new.crt", "client-key": "old.key"}));
    machine.both_fail("the client-key does not belong to the client-certificate");
}

#[test]
fn the_server_is_verified_as_the_kubeconfig_says() {
    let mut machine = Machine::new(Cluster::shared());
    machine.set_in_cluster_entry("tls-server-name", "127.0.0.1");
    machine.both_connect();
    machine.set_in_cluster_entry("tls-server-name", "other.example");
    machine.both_fail("not valid for name");

    machine.set_in_cluster_entry("tls-server-name", "");
    machine.set_in_cluster_entry("certificate-authority-data", "");
    machine.both_fail("UnknownIssuer");
    machine.kubeconfig["clusters"][0]["cluster"]["insecure-skip-tls-verify"] = json!(true);
    machine.save();
    machine.both_connect();
}

#[test]
fn a_token_file_may_end_in_a_line_break() {
    let ns = Cluster::shared().namespace("line-break");
    let mut machine = Machine::new(ns.cluster.clone());
    machine.set_user(json!({"tokenFile": "token"}));
    let token = ns.kubectl(&["create", "token", "default"]).run();
    for end in ["", "\n", "\r\n"] {
        machine.write("token", format!("{}{end}", token.trim()));
        // The API server names the account that it refuses, so the token has arrived.
        machine.poddiag_fails(&format!("system:serviceaccount:{}:default", ns.name));
    }
}

#[test]
fn impersonation_applies() {
    let mut machine = Machine::new(Cluster::shared());
    machine.kubeconfig["users"][0]["user"]["as"] = json!("nobody");
    machine.save();
    machine.both_fail("\"nobody\"");
}

#[test]
fn an_exec_plugin_supplies_a_token_or_a_certificate() {
    let ns = Cluster::shared().namespace("exec-plugin");
    let mut machine = Machine::new(ns.cluster.clone());
    machine.write("plugin", "#!/bin/sh\necho \"$KUBERNETES_EXEC_INFO\" >>calls\ncat \"$ANSWER\"\n");
    fs::set_permissions(machine.path("plugin"), Permissions::from_mode(0o755)).unwrap();
    let version = "client.authentication.k8s.io/v1";
    machine.set_user(json!({"exec": {
        "apiVersion": version, "command": "./plugin", "env": [{"name": "ANSWER", "value": "answer"}],
        "interactiveMode": "Never", "provideClusterInfo": true,
    }}));
    let answer = |status| json!({"apiVersion": version, "kind": "ExecCredential", "status": status}).to_string();

    // The API server names the account that it refuses, so the token has arrived.
    machine.write("answer", answer(json!({"token": ns.kubectl(&["create", "token", "default"]).run().trim()})));
    machine.poddiag_fails(&format!("system:serviceaccount:{}:default", ns.name));
    let calls = machine.read("calls");
    assert!(calls.lines().count() == 1 && calls.contains(&machine.server_ip()), "{calls}");

    machine.issue_certificate("me", ADMIN, &["basicConstraints=CA:FALSE"]);
    let identity = json!({"clientCertificateData": machine.read("me.crt"), "clientKeyData": machine.read("me.key")});
    machine.write("answer", answer(identity));
    machine.both_connect();

    fs::remove_file(machine.path("plugin")).unwrap();
    machine.both_fail("plugin, which was not found");
}
