//! The command line. Each command joins the core to a cluster, or to files.

mod causes;
mod changes;
mod check;
mod checks;
mod cluster;
mod collect;
mod connection;
mod crds;
mod explain;
mod fix;
mod http;
mod mcp;
mod output;
mod prometheus;
mod provenance;
mod report;
mod run;
mod signals;
mod snapshot;
mod sources;
mod target;
mod ui;
mod wait;

use std::{io::Write, process::ExitCode};

use anstream::AutoStream;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use connection::Connection;
use tokio::sync::mpsc;

use crate::{
    cluster::{Source, Update},
    error::Error,
    k8s,
    model::Seconds,
    text::{self, shell_word},
};

/// Says why Kubernetes pods fail.
#[derive(Parser, Debug)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Subcommand, Debug)]
enum Command {
    /// Run the operator: watch pods, write diagnoses and emit Events
    Run(run::RunFlags),
    /// Say what is broken and why, on a live cluster or from a log, describe text or a bundle. Read-only, and needs nothing installed
    Explain(explain::Explain),
    /// Save what explain reads as one masked file, for a ticket or a vendor
    Collect(collect::Collect),
    /// List what was changed in a namespace, newest first, and by whom
    Changes(changes::ChangesFlags),
    /// Show the change that should heal a workload. With --source, make it in Git, and with --apply, in the cluster
    Fix(fix::FixFlags),
    /// Say what would fail if these manifests, this overlay or this chart were deployed, with the file and line
    Check(check::CheckFlags),
    /// Wait for rollouts, Jobs or a Helm release. Exits 0 when all are done, and 1 with the cause at the first real failure
    Wait(wait::Wait),
    /// Say what failed most, for how long and whose it was. For one workload, print its timeline
    Report(report::ReportFlags),
    /// Show what is broken, with each cause and fix, as a page in your browser. Read-only, and needs nothing installed
    Ui(ui::UiFlags),
    /// Serve read-only tools to a coding agent, over the Model Context Protocol on standard input and output
    Mcp(mcp::McpFlags),
    /// Check the control plane and the nodes. Exits 1 if a component is Unhealthy or a node is not ready
    Cluster(cluster::ClusterFlags),
    /// Look up a cause or an exit code: what it means and how to fix it
    Causes(causes::Causes),
    /// List the mistakes that poddiag looks for, or explain one
    Checks(checks::Checks),
    /// Print the CRDs, in the form that suits the cluster's version
    Crds(crds::Crds),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Output {
    Json,
    Yaml,
}

impl Output {
    fn of(self, value: &impl serde::Serialize) -> Result<String, Error> {
        match self {
            Self::Json => {
                serde_json::to_string_pretty(value).map(|json| json + "\n").map_err(|error| error.to_string())
            }
            Self::Yaml => text::yaml(value),
        }
        .map_err(Error::Output)
    }
}

/// Runs the command that the program's arguments name.
pub async fn main() -> ExitCode {
    Cli::from_arguments().execute().await.unwrap_or_else(|error| {
        say(&error.to_string());
        ExitCode::FAILURE
    })
}

impl Cli {
    /// As a kubectl plugin, help and errors call the program what the user did.
    fn from_arguments() -> Self {
        let is_plugin =
            std::env::args_os().next().is_some_and(|program| program.to_string_lossy().ends_with("kubectl-poddiag"));
        let matches = Self::command().bin_name(if is_plugin { "kubectl poddiag" } else { "poddiag" }).get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    async fn execute(self) -> Result<ExitCode, Error> {
        match self.command {
            Command::Run(run) => run.execute(&self.connection).await?,
            Command::Explain(explain) => explain.execute(&self.connection).await?,
            Command::Collect(collect) => collect.execute(&self.connection).await?,
            Command::Changes(changes) => changes.execute(&self.connection).await?,
            Command::Report(report) => report.execute(&self.connection).await?,
            Command::Ui(ui) => ui.execute(&self.connection).await?,
            Command::Mcp(mcp) => mcp.execute(self.connection).await?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "poddiag", &mut script);
                print(&String::from_utf8_lossy(&script))?;
            }
            Command::Cluster(cluster) => return cluster.execute(&self.connection).await,
            Command::Fix(fix) => return fix.execute(&self.connection).await,
            Command::Check(check) => return Ok(check.execute(&self.connection).await),
            Command::Wait(wait) => return wait.execute(&self.connection).await,
            Command::Causes(causes) => causes.execute()?,
            Command::Checks(checks) => checks.execute()?,
            Command::Crds(crds) => crds.execute(&self.connection).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Writes to standard output, in colour only on a terminal. A reader that has left, like `head`, is no error.
pub fn print(text: &str) -> Result<(), Error> {
    // Stripping colours as it goes would take a write for each piece between them.
    let mut whole = AutoStream::new(Vec::new(), AutoStream::choice(&std::io::stdout()));
    match whole.write_all(text.as_bytes()).and_then(|()| std::io::stdout().write_all(&whole.into_inner())) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(Error::Output(error.to_string())),
        _ => Ok(()),
    }
}

/// Writes a line to standard error. The terminal may be gone, and that must not keep a fix from being undone.
fn say(message: &str) {
    drop(writeln!(anstream::stderr(), "poddiag: {}", text::sanitize(message)));
}

fn start_watches<'a>(client: &kube::Client, sources: impl IntoIterator<Item = &'a Source>) -> mpsc::Receiver<Update> {
    let (sender, updates) = mpsc::channel(64);
    for source in sources {
        tokio::spawn(k8s::follow(client.clone(), source.clone(), sender.clone()));
    }
    updates
}

/// For a server's handlers: an answer takes long stretches of CPU, and its state cannot move between threads.
async fn on_its_own_thread<T: Send + 'static>(work: impl AsyncFnOnce() -> T + Send + 'static) -> T {
    let runtime = tokio::runtime::Handle::current();
    tokio::task::spawn_blocking(move || runtime.block_on(work())).await.expect("the work does not panic")
}

fn parse_duration(text: &str) -> Result<Seconds, String> {
    let span = text.parse::<jiff::Span>().and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    let seconds = if text == "0" { Some(0) } else { span.ok().map(|duration| duration.as_secs()) };
    seconds.filter(|&seconds| seconds >= 0).ok_or_else(|| "expected a duration such as 30s, 10m, 1h30m or 7d".into())
}
