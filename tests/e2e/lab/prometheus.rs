//! A real Prometheus as a child process.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::process::{Child, Command};
use std::thread;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Cluster, Run, eventually, free_address};

/// Killed when dropped. A failing test prints its log.
pub struct Prometheus {
    pub address: SocketAddr,
    server: Child,
    folder: TempDir,
}

impl Prometheus {
    pub fn with_config(config: &Value) -> Self {
        Self::start(TempDir::new().unwrap(), free_address(), config, &json!({}))
    }

    /// It listens where the node can reach it, and keeps the series of the namespaces that match.
    pub fn scraping_the_kubelet(cluster: &Cluster, namespaces: &str) -> Self {
        let [host, node] = cluster.link();
        let job = |path| {
            let [cert, key] = ["tls.crt", "tls.key"].map(|file| cluster.credential(file));
            json!({
                "job_name": path, "metrics_path": path, "scheme": "https",
                "tls_config": {"cert_file": cert, "key_file": key, "insecure_skip_verify": true},
                "static_configs": [{"targets": [format!("{node}:10250")], "labels": {"cluster": "lab"}}],
                "metric_relabel_configs": [{"source_labels": ["namespace"], "regex": namespaces, "action": "keep"}],
            })
        };
        let config =
            json!({"global": {"scrape_interval": "8s"}, "scrape_configs": [job("/metrics/cadvisor"), job("/metrics")]});
        let address = SocketAddr::new(host.parse().unwrap(), free_address().port());
        Self::start(TempDir::new().unwrap(), address, &config, &json!({}))
    }

    /// Loads series in the OpenMetrics format. `web` is its configuration of TLS and passwords.
    pub fn with_series(series: &str, web: &Value) -> Self {
        Self::start(Self::folder_with(series), free_address(), &json!({}), web)
    }

    pub fn with_series_and_config(series: &str, config: &Value) -> Self {
        Self::start(Self::folder_with(series), free_address(), config, &json!({}))
    }

    fn folder_with(series: &str) -> TempDir {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("series"), format!("{series}# EOF\n")).unwrap();
        let load = ["tsdb", "create-blocks-from", "--max-block-duration=1000h", "openmetrics", "series", "tsdb"];
        Command::new("promtool").current_dir(&folder).args(load).run();
        folder
    }

    fn start(folder: TempDir, address: SocketAddr, config: &Value, web: &Value) -> Self {
        fs::write(folder.path().join("config"), config.to_string()).unwrap();
        fs::write(folder.path().join("web"), web.to_string()).unwrap();
        let mut command = Command::new("prometheus");
        command.current_dir(&folder).arg(format!("--web.listen-address={address}"));
        command.args([
            "--config.file=config",
            "--web.config.file=web",
            "--storage.tsdb.path=tsdb",
            "--storage.tsdb.retention.time=10y",
        ]);
        let server = command
            .stderr(File::create(folder.path().join("log")).unwrap())
            .spawn()
            .expect("tests/run installs Prometheus");
        let prometheus = Self { address, server, folder };
        eventually("Prometheus to be ready", || prometheus.log().contains("Server is ready"));
        prometheus
    }

    pub fn flag(&self) -> String {
        format!("--prometheus=http://{}", self.address)
    }

    #[track_caller]
    pub fn query(&self, query: &str) -> Vec<Value> {
        let server = format!("http://{}", self.address);
        serde_json::from_str(&Command::new("promtool").args(["query", "instant", "-ojson", &server, query]).run())
            .unwrap()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        drop(self.server.kill());
        drop(self.server.wait());
        if thread::panicking() {
            eprintln!("--- the log of Prometheus\n{}", self.log());
        }
    }
}
