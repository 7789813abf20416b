//! Real proxies on loopback. Their own logs say whether they were used.

use std::fs::{self, File};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};

use tempfile::TempDir;

use super::Machine;
use crate::lab::{Cluster, Operator, Run, eventually, free_address};

struct ProxyServer {
    child: Child,
    address: SocketAddr,
    folder: TempDir,
    /// What it logs before each address that it connects to.
    marker: &'static str,
}

impl ProxyServer {
    fn http(more_settings: &str) -> Self {
        let (address, folder) = (free_address(), TempDir::new().unwrap());
        let (settings, log) = (folder.path().join("settings"), folder.path().join("log"));
        let basics = format!("Listen 127.0.0.1\nPort {}\nLogFile {log:?}\nLogLevel Connect\n", address.port());
        fs::write(&settings, basics + more_settings).unwrap();
        Self::start(Command::new("tinyproxy").arg("-dc").arg(settings), address, folder, "): CONNECT ")
    }

    fn socks(flags: &[&str]) -> Self {
        let (address, folder) = (free_address(), TempDir::new().unwrap());
        let mut command = Command::new("microsocks");
        command.args(["-i", "127.0.0.1", "-p", &address.port().to_string()]).args(flags);
        command.stderr(File::create(folder.path().join("log")).unwrap());
        Self::start(&mut command, address, folder, "connected to ")
    }

    fn start(command: &mut Command, address: SocketAddr, folder: TempDir, marker: &'static str) -> Self {
        let child = command.spawn().expect("tests/run installs the proxies");
        let proxy = Self { child, address, folder, marker };
        eventually("the proxy to listen", || TcpStream::connect(address).is_ok());
        // tinyproxy listens before it opens its log.
        eventually("the proxy to open its log", || proxy.folder.path().join("log").exists());
        proxy
    }

    fn tunnels(&self) -> usize {
        fs::read_to_string(self.folder.path().join("log")).unwrap().matches(self.marker).count()
    }

    fn is_used_by(&self, action: impl FnOnce()) -> bool {
        let before = self.tunnels();
        action();
        self.tunnels() > before
    }

    #[track_caller]
    fn assert_used_by_both(&self, machine: &Machine, expected: bool) {
        let by_kubectl = self.is_used_by(|| drop(machine.kubectl().run()));
        let by_poddiag = self.is_used_by(|| machine.poddiag_connects());
        assert_eq!((by_kubectl, by_poddiag), (expected, expected), "with {:?}", machine.environment);
    }
}

impl Drop for ProxyServer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn the_environment_names_the_proxy() {
    let (mut machine, proxy) = (Machine::new(Cluster::shared()), ProxyServer::http(""));
    let url = format!("http://{}", proxy.address);
    let cases = [
        (vec![("HTTPS_PROXY", url.clone())], true),
        (vec![("https_proxy", url.clone())], true),
        (vec![("HTTPS_PROXY", proxy.address.to_string())], true),
        (vec![("HTTPS_PROXY", String::new()), ("https_proxy", url.clone())], true),
        (vec![("HTTP_PROXY", url.clone()), ("ALL_PROXY", url.clone())], false),
        (vec![("HTTPS_PROXY", url.clone()), ("no_proxy", "*".into())], false),
        (vec![("HTTPS_PROXY", url.clone()), ("no_proxy", "*".into()), ("NO_PROXY", "other".into())], true),
    ];
    for (environment, is_used) in cases {
        machine.environment = environment;
        proxy.assert_used_by_both(&machine, is_used);
    }
}

#[test]
fn no_proxy_exempts_the_server() {
    let (mut machine, proxy) = (Machine::new(Cluster::shared()), ProxyServer::http(""));
    let ip = machine.server_ip();
    let cases = [
        (ip.clone(), false),
        (format!("{ip}:6443"), false),
        (format!("{ip}:443"), true),
        (format!("{ip}/30"), false),
        (format!("{ip}0,192.0.2.0/24,.svc,"), true),
        (format!("<local>, not a host,, {ip} ,"), false),
        ("other, *".into(), false),
    ];
    for (no_proxy, is_used) in cases {
        machine.environment = vec![("HTTPS_PROXY", proxy.address.to_string()), ("NO_PROXY", no_proxy)];
        proxy.assert_used_by_both(&machine, is_used);
    }
}

#[test]
fn loopback_is_never_proxied() {
    let (mut machine, proxy) = (Machine::new(Cluster::shared()), ProxyServer::http(""));
    let on_loopback = crate::lab::Proxy::to(&machine.cluster.kubeconfig());
    let url = proxy.address.to_string();
    machine.environment = vec![("HTTPS_PROXY", url.clone()), ("HTTP_PROXY", url)];
    fs::copy(on_loopback.kubeconfig(), machine.path("config")).unwrap();
    proxy.assert_used_by_both(&machine, false);
}

#[test]
fn proxy_url_wins_over_the_environment() {
    let mut machine = Machine::new(Cluster::shared());
    let (chosen, other) = (ProxyServer::http(""), ProxyServer::http(""));
    machine.set_in_cluster_entry("proxy-url", &format!("http://{}", chosen.address));
    for no_proxy in ["", "*"] {
        machine.environment = vec![("HTTPS_PROXY", other.address.to_string()), ("NO_PROXY", no_proxy.into())];
        chosen.assert_used_by_both(&machine, true);
    }
    assert_eq!(other.tunnels(), 0);
}

#[test]
fn socks_works_from_the_kubeconfig_and_the_environment() {
    let (mut machine, proxy) = (Machine::new(Cluster::shared()), ProxyServer::socks(&[]));
    for scheme in ["socks5", "socks5h"] {
        machine.environment = vec![("HTTPS_PROXY", format!("{scheme}://{}", proxy.address))];
        proxy.assert_used_by_both(&machine, true);
    }
    machine.environment = vec![];
    machine.set_in_cluster_entry("proxy-url", &format!("socks5://{}", proxy.address));
    proxy.assert_used_by_both(&machine, true);
    // In a kubeconfig, kubectl refuses this scheme.
    machine.set_in_cluster_entry("proxy-url", &format!("socks5h://{}", proxy.address));
    assert!(machine.kubectl().outcome().stderr.contains("unsupported scheme"));
    assert!(proxy.is_used_by(|| machine.poddiag_connects()));
}

#[test]
fn a_proxy_gets_its_password_and_no_message_does() {
    let mut machine = Machine::new(Cluster::shared());
    let http = ProxyServer::http("BasicAuth me hunter2\n");
    let socks = ProxyServer::socks(&["-u", "me", "-P", "hunter2"]);
    for (scheme, proxy) in [("http", http), ("socks5", socks)] {
        machine.environment = vec![("HTTPS_PROXY", format!("{scheme}://me:hunter%32@{}", proxy.address))];
        proxy.assert_used_by_both(&machine, true);
        let named = format!("through the proxy {scheme}://{}", proxy.address);
        let health = machine.poddiag(&["cluster"]).outcome().stdout;
        assert!(health.contains(&named) && !health.contains("hunter"), "{health}");

        machine.environment = vec![("HTTPS_PROXY", format!("{scheme}://me:hunter3@{}", proxy.address))];
        let message = machine.both_fail(&named);
        assert!(!message.contains("hunter"), "{message}");
    }
}

#[test]
fn every_command_names_a_proxy_that_is_down() {
    let (mut machine, address) = (Machine::new(Cluster::shared()), free_address());
    for scheme in ["http", "socks5"] {
        let named = format!("through the proxy {scheme}://{address}");
        machine.environment = vec![("HTTPS_PROXY", format!("{scheme}://{address}"))];
        machine.both_fail(&named);
        for command in [&["cluster"][..], &["wait", "deployment/web"]] {
            let outcome = machine.poddiag(command).outcome();
            assert!(outcome.code != Some(0) && outcome.stderr.contains(&named), "{command:?}: {outcome:?}");
            assert_eq!(outcome.stdout, "", "nothing is known about the cluster");
        }
    }
}

#[test]
fn a_silent_proxy_is_named() {
    let mut machine = Machine::new(Cluster::shared());
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    machine.environment = vec![("HTTPS_PROXY", url.clone())];
    machine.poddiag_fails(&format!("through the proxy {url}"));
}

#[test]
fn the_operator_watches_through_a_proxy() {
    let ns = Cluster::shared().namespace("proxied");
    let (mut machine, proxy) = (Machine::new(ns.cluster.clone()), ProxyServer::http(""));
    machine.set_in_cluster_entry("proxy-url", &format!("http://{}", proxy.address));
    assert!(proxy.is_used_by(|| drop(Operator::run(&machine.path("config"), &["-n", &ns.name]))));
}

#[test]
fn a_service_account_goes_to_the_api_server_directly() {
    let ns = Cluster::shared().namespace("in-cluster");
    let machine = Machine::new(ns.cluster.clone());
    machine.authority();
    machine.write("namespace", &ns.name);
    machine.write("token", ns.kubectl(&["create", "token", "default"]).run().trim());

    // A mount namespace on the node stands in for a pod. Nothing listens at the proxy's address.
    let script = r#"
        set -e
        mount -t tmpfs tmpfs /run
        mkdir -p /run/secrets/kubernetes.io
        ln -s "$1" /run/secrets/kubernetes.io/serviceaccount
        env -i HOME="$1" KUBERNETES_SERVICE_HOST="$2" KUBERNETES_SERVICE_PORT=6443 HTTPS_PROXY=http://127.0.0.1:3128 \
            "$3" explain 2>&1 | tee /dev/stderr | grep -F "$4"
    "#;
    let (home, ip) = (machine.home.path().to_str().unwrap(), machine.server_ip());
    let refused_account = format!("system:serviceaccount:{}:default", ns.name);
    let arguments = [home, &ip, env!("CARGO_BIN_EXE_poddiag"), &refused_account];
    ns.cluster.control(&[&["exec", "unshare", "--mount", "sh", "-c", script, "pod"], &arguments[..]].concat());
}
