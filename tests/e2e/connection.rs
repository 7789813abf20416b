//! The command line connects wherever kubectl does. Most cases are put to both programs.

mod credentials;
mod files;
mod issuer;
mod oidc;
mod proxies;
mod servers;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::lab::{Cluster, Outcome, Run, poddiag, text};

/// A user's machine: a home folder with a kubeconfig for the lab, and an environment.
struct Machine {
    cluster: Cluster,
    home: TempDir,
    /// What `save` writes to the file `config`.
    kubeconfig: Value,
    environment: Vec<(&'static str, String)>,
    flags: Vec<&'static str>,
}

impl Machine {
    fn new(cluster: Cluster) -> Self {
        let kubeconfig = cluster.kubectl(&["config", "view", "--raw", "-ojson"]).json();
        let machine = Self { cluster, home: TempDir::new().unwrap(), kubeconfig, environment: vec![], flags: vec![] };
        machine.save();
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn save(&self) {
        self.write("config", self.kubeconfig.to_string());
    }

    fn set_user(&mut self, user: Value) {
        self.kubeconfig["users"][0]["user"] = user;
        self.save();
    }

    fn set_in_cluster_entry(&mut self, field: &str, value: &str) {
        self.kubeconfig["clusters"][0]["cluster"][field] = json!(value);
        self.save();
    }

    /// The API server's IP address, which is not a loopback address.
    fn server_ip(&self) -> String {
        let server = text(&self.kubeconfig, "/clusters/0/cluster/server");
        server.trim_start_matches("https://").trim_end_matches(":6443").to_owned()
    }

    fn prepare(&self, mut command: Command, args: &[&str]) -> Command {
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.home.path());
        command.env("KUBECONFIG", self.path("config")).envs(self.environment.clone());
        command.current_dir(self.home.path()).args(args).args(&self.flags);
        command
    }

    fn kubectl(&self) -> Command {
        self.prepare(Command::new("kubectl"), &["get", "--raw", "/api/v1/namespaces/kube-public/pods"])
    }

    fn poddiag(&self, args: &[&str]) -> Command {
        self.prepare(poddiag(), args)
    }

    /// It lists pods, which only a user with rights may do.
    #[track_caller]
    fn poddiag_connects(&self) {
        let report = self.poddiag(&["explain", "-n", "kube-public", "-o", "json"]).json();
        assert_eq!(report["items"], json!([]));
    }

    #[track_caller]
    fn both_connect(&self) {
        self.kubectl().run();
        self.poddiag_connects();
    }

    /// Returns the message.
    #[track_caller]
    fn poddiag_fails(&self, expected: &str) -> String {
        let Outcome { code, stderr, .. } = self.poddiag(&["explain", "-n", "kube-public"]).outcome();
        assert!(code == Some(1) && stderr.contains(expected), "{code:?}, expected {expected:?} in: {stderr}");
        stderr
    }

    #[track_caller]
    fn both_fail(&self, expected: &str) -> String {
        assert_eq!(self.kubectl().outcome().code, Some(1));
        self.poddiag_fails(expected)
    }

    /// Makes NAME.key and NAME.crt, signed by the lab's CA. Without extensions the certificate is X.509 v1.
    fn issue_certificate(&self, name: &str, subject: &str, extensions: &[&str]) {
        let file = |path: PathBuf| path.display().to_string();
        let (key, certificate) = (file(self.path(&format!("{name}.key"))), file(self.path(&format!("{name}.crt"))));
        let ca = ["ca.crt", "tls.key.ca"].map(|name| file(self.cluster.kubeconfig().with_file_name(name)));
        Command::new("openssl").args(["genrsa", "-traditional", "-out", &key, "2048"]).run();

        // Only root may read the CA's key.
        let mut sign = vec!["exec", "openssl", "req", "-x509", "-config", "/dev/null", "-subj", subject];
        sign.extend(["-key", &key, "-CA", &ca[0], "-CAkey", &ca[1], "-out", &certificate]);
        sign.extend(extensions.iter().flat_map(|extension| ["-addext", extension]));
        // From 3.2 on, OpenSSL makes v1 only when asked.
        if Command::new("openssl").args(["req", "-help"]).outcome().stderr.contains("-x509v1") {
            sign.push("-x509v1");
        }
        self.cluster.control(&sign);
    }

    /// The lab's CA, as a file in the home folder.
    fn authority(&self) -> PathBuf {
        fs::copy(self.cluster.kubeconfig().with_file_name("ca.crt"), self.path("ca.crt")).unwrap();
        self.path("ca.crt")
    }
}
