//! What each program trusts and sends, as seen by a server on loopback that has no pods.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::server::WebPkiClientVerifier;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::Machine;
use crate::lab::{Cluster, Run};

const LOOPBACK: &str = "subjectAltName=IP:127.0.0.1";
const VERSION: &str = "client.authentication.k8s.io/v1";

/// The bearer token of a request, and whether it came with a client certificate.
type Credentials = (Option<String>, bool);

struct Server {
    address: SocketAddr,
    seen: Arc<Mutex<Vec<Credentials>>>,
}

impl Server {
    fn start(tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), seen: Arc::default() };
        let seen = server.seen.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (tls, seen) = (tls.clone(), seen.clone());
                thread::spawn(move || serve(socket, tls, &seen));
            }
        });
        server
    }

    /// With these files of the machine. It becomes the kubeconfig's server.
    fn with_tls(machine: &mut Machine, certificate: &str, key: &str) -> Self {
        #[allow(deprecated, reason = "ring is the only provider in this build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(machine.authority()).unwrap()).unwrap();
        let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
        // The key is not compared with the certificate, so that a test can play an impostor.
        let key = provider.key_provider.load_private_key(PrivateKeyDer::from_pem_file(machine.path(key)).unwrap());
        let chain = vec![CertificateDer::from_pem_file(machine.path(certificate)).unwrap()];
        let tls = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(clients.allow_unauthenticated().build().unwrap())
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(CertifiedKey::new(chain, key.unwrap()))));
        let server = Self::start(Some(tls.into()));
        machine.set_in_cluster_entry("server", &format!("https://{}", server.address));
        server
    }

    fn trusted(machine: &mut Machine) -> Self {
        machine.issue_certificate("server", "/CN=server", &[LOOPBACK]);
        Self::with_tls(machine, "server.crt", "server.key")
    }

    #[track_caller]
    fn assert_gets_from_both(&self, machine: &Machine, token: Option<&str>, has_a_certificate: bool) {
        let sent_by = |program: &dyn Fn()| {
            program();
            let mut seen = std::mem::take(&mut *self.seen.lock().unwrap());
            seen.dedup();
            seen
        };
        let expected = vec![(token.map(String::from), has_a_certificate)];
        let user = &machine.kubeconfig["users"][0]["user"];
        assert_eq!(sent_by(&|| drop(machine.kubectl().run())), expected, "from kubectl, as {user}");
        assert_eq!(sent_by(&|| machine.poddiag_connects()), expected, "from poddiag, as {user}");
    }
}

fn serve(mut socket: TcpStream, tls: Option<Arc<ServerConfig>>, seen: &Mutex<Vec<Credentials>>) -> io::Result<()> {
    let Some(tls) = tls else { return answer(socket, false, seen) };
    let mut connection = ServerConnection::new(tls).unwrap();
    connection.complete_io(&mut socket)?;
    let has_a_certificate = connection.peer_certificates().is_some();
    answer(StreamOwned::new(connection, socket), has_a_certificate, seen)
}

fn answer(mut stream: impl Read + Write, has_a_certificate: bool, seen: &Mutex<Vec<Credentials>>) -> io::Result<()> {
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(request) = head.first() else { return Ok(()) };
    let token = head.iter().find_map(|line| Some(line.split_once("uthorization: Bearer ")?.1.to_owned()));
    seen.lock().unwrap().push((token, has_a_certificate));
    let body = if request.contains(" /version") {
        json!({"major": "1", "minor": "34", "gitVersion": "v1.34.0"})
    } else {
        json!({"apiVersion": "v1", "kind": "List", "metadata": {}, "items": []})
    };
    let length = body.to_string().len();
    let headers = format!("Content-Type: application/json\r\nContent-Length: {length}\r\nConnection: close");
    stream.write_all(format!("HTTP/1.1 200 OK\r\n{headers}\r\n\r\n{body}").as_bytes())?;
    stream.flush()
}

impl Machine {
    fn openssl(&self, arguments: &str) {
        Command::new("openssl").args(arguments.split(' ')).current_dir(self.home.path()).run();
    }

    /// Makes NAME.key and NAME.crt.
    fn sign_own_certificate(&self, name: &str, is_a_ca: bool) {
        self.openssl(&format!(
            "req -x509 -config /dev/null -newkey rsa:2048 -nodes -subj /CN=server -keyout {name}.key -out {name}.crt \
             -addext {LOOPBACK} -addext basicConstraints=CA:{is_a_ca}"
        ));
    }

    fn trust_only(&mut self, certificate: &str) {
        self.set_in_cluster_entry("certificate-authority-data", "");
        self.set_in_cluster_entry("certificate-authority", certificate);
    }

    /// The user's `exec` for a plugin that runs this script, and then prints this status.
    fn plugin(&self, script: &str, status: Value) -> Value {
        self.write("answer", json!({"apiVersion": VERSION, "kind": "ExecCredential", "status": status}).to_string());
        self.write("plugin", format!("#!/bin/sh\n{script}\ncat answer\n"));
        fs::set_permissions(self.path("plugin"), Permissions::from_mode(0o755)).unwrap();
        json!({"apiVersion": VERSION, "command": "./plugin", "interactiveMode": "IfAvailable"})
    }
}

#[test]
fn a_self_signed_or_pinned_certificate_is_trusted_for_its_name_dates_and_key() {
    let mut machine = Machine::new(Cluster::shared());
    machine.issue_certificate("issued", "/CN=server", &[LOOPBACK]);
    machine.sign_own_certificate("plain", false);
    machine.sign_own_certificate("own-ca", true);
    machine.sign_own_certificate("other", true);
    for name in ["issued", "plain", "own-ca"] {
        let (certificate, key) = (format!("{name}.crt"), format!("{name}.key"));
        Server::with_tls(&mut machine, &certificate, &key);
        machine.trust_only("other.crt");
        machine.both_fail("invalid peer certificate");
        machine.trust_only(&certificate);
        machine.both_connect();

        machine.set_in_cluster_entry("tls-server-name", "other.example");
        machine.both_fail("not valid for name");
        machine.set_in_cluster_entry("tls-server-name", "");
        Server::with_tls(&mut machine, &certificate, "other.key");
        machine.both_fail("BadSignature");

        machine.openssl(&format!("x509 -in {certificate} -signkey {key} -days -1 -out expired.crt"));
        Server::with_tls(&mut machine, "expired.crt", &key);
        machine.trust_only("expired.crt");
        machine.both_fail("xpired");
    }
}

#[test]
fn a_token_file_wins_over_a_token_while_it_can_be_read() {
    let mut machine = Machine::new(Cluster::shared());
    let server = Server::trusted(&mut machine);
    machine.write("token", "from-file\n");
    machine.write("empty", "\n");
    for (file, sent) in [("token", "from-file"), ("gone", "inline"), ("empty", "inline"), ("", "inline")] {
        machine.set_user(json!({"token": "inline", "tokenFile": file}));
        server.assert_gets_from_both(&machine, Some(sent), false);
    }
    machine.set_user(json!({"token": "", "tokenFile": "token"}));
    server.assert_gets_from_both(&machine, Some("from-file"), false);
    machine.set_user(json!({"tokenFile": "gone"}));
    machine.both_fail("cannot read the tokenFile");
}

#[test]
fn a_plugin_is_run_unless_the_user_has_other_credentials() {
    let mut machine = Machine::new(Cluster::shared());
    let server = Server::trusted(&mut machine);
    let exec = machine.plugin("", json!({"token": "from-plugin"}));
    machine.set_user(json!({"exec": exec, "token": ""}));
    server.assert_gets_from_both(&machine, Some("from-plugin"), false);
    machine.set_user(json!({"exec": exec, "tokenFile": "", "username": "", "password": "", "client-certificate": ""}));
    server.assert_gets_from_both(&machine, Some("from-plugin"), false);

    machine.set_user(json!({"exec": exec, "token": "inline"}));
    server.assert_gets_from_both(&machine, Some("inline"), false);
    machine.set_user(json!({"exec": exec, "client-certificate": "server.crt", "client-key": "server.key"}));
    server.assert_gets_from_both(&machine, None, true);
}

#[test]
fn a_plugin_may_return_a_token_and_a_certificate() {
    let mut machine = Machine::new(Cluster::shared());
    let server = Server::trusted(&mut machine);
    let (certificate, key) = (machine.read("server.crt"), machine.read("server.key"));
    let status = json!({"token": "both", "clientCertificateData": certificate, "clientKeyData": key});
    machine.set_user(json!({"exec": machine.plugin("echo >>calls", status)}));
    server.assert_gets_from_both(&machine, Some("both"), true);
    assert_eq!(machine.read("calls").lines().count(), 2, "each program should run it once");

    machine.plugin("", json!({"token": "both", "clientCertificateData": certificate}));
    machine.both_fail("only one of a certificate and its key");
}

#[test]
fn a_plugins_token_is_renewed_when_it_has_expired() {
    let mut machine = Machine::new(Cluster::shared());
    let server = Server::trusted(&mut machine);
    let once_stale = "if [ -e stale ]; then cat stale; rm stale; exit; fi";
    machine.plugin("", json!({"token": "stale", "expirationTimestamp": "2020-01-01T00:00:00Z"}));
    fs::rename(machine.path("answer"), machine.path("stale")).unwrap();
    machine.set_user(json!({"exec": machine.plugin(once_stale, json!({"token": "fresh"}))}));
    machine.poddiag_connects();
    assert!(server.seen.lock().unwrap().iter().all(|(token, _)| token.as_deref() == Some("fresh")));
}

#[test]
fn a_plugin_that_is_missing_or_fails_is_named() {
    let mut machine = Machine::new(Cluster::shared());
    Server::trusted(&mut machine);
    let mut exec = machine.plugin("echo Log in first >&2; cat answer; exit 3", json!({"token": "swordfish"}));
    machine.set_user(json!({"exec": exec}));
    let message = machine.both_fail("plugin, which failed (exit status: 3)");
    assert!(message.contains("Log in first") && !message.contains("swordfish"), "{message}");

    exec["command"] = "cloud-login".into();
    machine.set_user(json!({"exec": exec}));
    machine.both_fail("the program cloud-login, which was not found. Install it");
    exec["installHint"] = "Install it with:\n  brew install cloud-login".into();
    machine.set_user(json!({"exec": exec}));
    assert!(machine.kubectl().outcome().stderr.contains("brew install cloud-login"));
    machine.poddiag_fails("cloud-login, which was not found.\nInstall it with:\n  brew install cloud-login");
}

#[test]
fn a_plugin_may_prompt_only_on_a_terminal() {
    let mut machine = Machine::new(Cluster::shared());
    Server::trusted(&mut machine);
    let script = r#"echo "$KUBERNETES_EXEC_INFO" >info; if [ -t 0 ]; then echo terminal; else cat; fi >input"#;
    let mut exec = machine.plugin(script, json!({"token": "t"}));
    let told = |machine: &Machine| {
        (machine.read("info").parse::<Value>().unwrap()["spec"]["interactive"].clone(), machine.read("input"))
    };
    for (mode, may_prompt) in [("Never", false), ("Always", true), ("IfAvailable", true)] {
        exec["interactiveMode"] = mode.into();
        machine.set_user(json!({"exec": exec}));
        if mode == "Always" {
            machine.both_fail("standard input is not a terminal");
        }
        for mut command in [machine.kubectl(), machine.poddiag(&["explain"])] {
            let words = std::iter::once(command.get_program()).chain(command.get_args());
            let line: String = words.map(|word| format!("'{}' ", word.display())).collect();
            machine.prepare(Command::new("script"), &["-qec", &line, "/dev/null"]).run();
            assert_eq!(
                told(&machine),
                (json!(may_prompt), if may_prompt { "terminal\n" } else { "" }.into()),
                "{line}"
            );
            if mode != "Always" {
                command.input("meant for another program").run();
                assert_eq!(told(&machine), (json!(false), String::new()), "{line}");
            }
        }
    }
}

#[test]
fn a_server_without_a_scheme_is_plain_http_and_gets_no_credentials() {
    let (mut machine, server) = (Machine::new(Cluster::shared()), Server::start(None));
    machine.kubeconfig["users"][0]["user"]["token"] = "not-in-the-clear".into();
    let port = server.address.port();
    for address in [format!("127.0.0.1:{port}"), format!("localhost:{port}"), format!("http://127.0.0.1:{port}")] {
        machine.set_in_cluster_entry("server", &address);
        server.assert_gets_from_both(&machine, None, false);
    }
    machine.set_in_cluster_entry("server", &format!("{}:6443", machine.cluster.link()[1]));
    machine.both_fail("must start with https://");
    for address in [format!("ftp://127.0.0.1:{port}"), "/api".into(), "https://".into()] {
        machine.set_in_cluster_entry("server", &address);
        machine.poddiag_fails("its server is no URL such as");
    }
}
