//! The flags of `poddiag run`.

use std::{collections::BTreeSet, io::IsTerminal, num::NonZeroUsize, path::PathBuf};

use tracing_subscriber::EnvFilter;

use crate::{
    announce::webhooks::{QUIET_LIBRARIES, Webhooks},
    cluster::DEFAULT_TEAM_LABEL,
    commands::{Connection, parse_duration, prometheus::PrometheusFlags},
    error::Error,
    model::Seconds,
    record,
};

#[derive(clap::Args, Debug)]
pub struct RunFlags {
    /// Where to serve /metrics, /livez and /readyz: IP:PORT, or :PORT for every IPv6 and IPv4 address
    #[arg(long, default_value = ":8080", value_name = "ADDR")]
    listen: super::ListenAddress,
    /// Install or upgrade the CRDs at start
    #[arg(long)]
    install_crds: bool,
    /// Elect a leader among replicas. The others keep a warm cache and write nothing
    #[arg(long)]
    leader_elect: bool,
    /// The Lease of the election. Installs that watch different namespaces need different ones
    #[arg(long, default_value = "poddiag", value_name = "NAME")]
    lease_name: String,
    /// The namespace of the Lease, and of the ConfigMap that lists what receivers take for open [default: the pod's, or the context's]
    #[arg(long, value_name = "NAME")]
    lease_namespace: Option<String>,
    /// The most diagnoses in one namespace. Resolved ones make way first
    #[arg(long, default_value = "500", value_name = "COUNT")]
    max_per_namespace: NonZeroUsize,
    /// The most diagnoses in all
    #[arg(long, default_value = "5000", value_name = "COUNT")]
    max_diagnoses: NonZeroUsize,
    /// Resolve a diagnosis once nothing has failed for this long
    #[arg(long, default_value = "10m", value_parser = parse_duration, value_name = "DURATION")]
    resolve_after: Seconds,
    /// Keep resolved diagnoses this long, and ignore failures that are older
    #[arg(long, default_value = "24h", value_parser = parse_duration, value_name = "DURATION")]
    retention: Seconds,
    /// Read no container logs; causes then come from statuses, Events and termination messages
    #[arg(long)]
    no_logs: bool,
    /// Do not watch the control plane's health; -n implies this
    #[arg(long)]
    no_control_plane: bool,
    /// Send notices to the receivers in this YAML or JSON file, which is read again when it changes
    #[arg(long, value_name = "FILE")]
    webhooks: Option<PathBuf>,
    /// What notices call this cluster
    #[arg(long, value_name = "NAME")]
    cluster_name: Option<String>,
    /// The label of workloads, pods or namespaces that names the team which owns them
    #[arg(long, default_value = DEFAULT_TEAM_LABEL, value_parser = parse_label_key, value_name = "KEY")]
    team_label: String,
    /// How the operator writes its own log
    #[arg(long, default_value = "text", ignore_case = true)]
    log_format: LogFormat,
    /// A level, or a tracing filter such as info,poddiag=debug
    #[arg(long, default_value = "info", env = "RUST_LOG", value_parser = parse_filter, value_name = "LEVEL")]
    log_level: String,
    #[command(flatten)]
    prometheus: PrometheusFlags,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum LogFormat {
    Text,
    Json,
}

fn parse_filter(filter: &str) -> Result<String, tracing_subscriber::filter::ParseError> {
    EnvFilter::try_new(filter).map(|_| filter.to_owned())
}

fn parse_label_key(key: &str) -> Result<String, &'static str> {
    let is_valid = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    is_valid.then(|| key.to_owned()).ok_or("expected the key of a label, such as team or example.com/owner")
}

impl RunFlags {
    pub async fn execute(self, connection: &Connection) -> Result<(), Error> {
        self.start_logging();
        let chosen = connection.namespace.iter().filter(|_| !connection.all_namespaces).map(|name| name.trim());
        let namespaces: BTreeSet<_> = chosen.filter(|name| !name.is_empty()).collect();
        let webhooks = self
            .webhooks
            .as_deref()
            .map(|file| Webhooks::start(file, self.cluster_name.as_deref()))
            .transpose()?
            .unwrap_or_default();
        let config = connection.config().await?;
        let lease_namespace = self.lease_namespace.unwrap_or_else(|| config.default_namespace.clone());
        let options = super::Options {
            elects_a_leader: self.leader_elect,
            lease: (lease_namespace, self.lease_name),
            listen: self.listen,
            install_crds: self.install_crds,
            // A person wants to hear of a wrong context at once. A pod would only be restarted, later each time.
            waits_for_server: !std::io::stderr().is_terminal(),
            watches_control_plane: !self.no_control_plane && namespaces.is_empty(),
            namespaces: namespaces.into_iter().map(Into::into).collect(),
            home: connection.operator_namespace.as_str().into(),
            team_label: self.team_label.as_str().into(),
            reads_logs: !self.no_logs,
            prometheus: self.prometheus,
            record: record::RecorderSettings {
                resolve_after: self.resolve_after,
                retention: self.retention,
                max_per_namespace: self.max_per_namespace.get(),
                max_in_cluster: self.max_diagnoses.get(),
                max_pending: record::MAX_PENDING,
            },
        };
        super::run(config, options, webhooks).await
    }

    fn start_logging(&self) {
        // kube logs each failed request; we log the same faults once, with what to do.
        let filter = EnvFilter::new(format!("kube_client=off,kube_runtime=off,{QUIET_LIBRARIES},{}", self.log_level));
        let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
        match self.log_format {
            LogFormat::Text => log.with_ansi(std::io::stderr().is_terminal()).init(),
            LogFormat::Json => log.json().flatten_event(true).init(),
        }
    }
}
