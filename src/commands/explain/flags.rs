//! The flags of `poddiag explain`.

use std::{mem::ManuallyDrop, path::PathBuf};

use crate::{
    commands::{
        Connection, Output,
        output::{Answer, Format, Markdown, Terminal},
        print,
        prometheus::PrometheusFlags,
        provenance, say, snapshot,
        sources::{RenderFlags, SourceFolder},
        target::TargetFlags,
    },
    error::Error,
    prometheus::Limits,
};

#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:
  poddiag explain deployment/checkout -n shop
  poddiag explain service/checkout -n shop
  poddiag explain -A --prometheus service/monitoring/prometheus:9090
  kubectl logs web --previous | poddiag explain -f -
  kubectl describe pod web | poddiag explain -f -
  poddiag explain -f must-gather.tar.gz")]
pub struct Explain {
    #[command(flatten)]
    question: TargetFlags,
    /// Read a log, describe text, objects or a bundle from a file, folder or archive, or from standard input with -; up to 256 MiB a file
    #[arg(short, long, value_name = "FILE")]
    filename: Vec<PathBuf>,
    /// A folder that holds <container>.log or <pod>/<container>.log
    #[arg(long, value_name = "DIR", requires = "filename")]
    logs: Option<PathBuf>,
    /// Name the file and line of each mistake, in the manifests, kustomize overlay or Helm chart in this folder
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    #[command(flatten)]
    render: RenderFlags,
    /// With many workloads, also tell of resolved diagnoses and of every victim
    #[arg(long)]
    all: bool,
    /// json and yaml print a List of all diagnoses, the most important first, with mistakes, notReady and unknown beside it
    #[arg(short, long, default_value = "text", ignore_case = true)]
    output: Format,
    #[command(flatten)]
    prometheus: PrometheusFlags,
}

impl Explain {
    pub async fn execute(self, connection: &Connection) -> Result<(), Error> {
        self.render.need(self.source.as_deref())?;
        let home = &connection.operator_namespace;
        let is_live = self.filename.is_empty();
        let cluster =
            if is_live || self.prometheus.needs_a_cluster() { Some(connection.client().await?) } else { None };
        let prometheus =
            self.prometheus.connect(cluster.as_ref().map(|(client, _)| client), Limits::FOR_A_DIAGNOSIS)?;
        let live = cluster.filter(|_| is_live);
        let selection = self.question.selection(connection, live.as_ref().map(|(_, default)| default.clone()))?;
        let mut snapshot = match live {
            Some((client, _)) => {
                snapshot::read_cluster(&client, selection.namespace.as_deref(), home, snapshot::WithStored::Read)
                    .await?
            }
            None => snapshot::read_files(&self.filename, self.logs.as_deref(), home)?,
        };
        let selection = snapshot.narrow(selection)?;
        snapshot.look_back_with(prometheus);
        let mut answer = super::explain(&mut snapshot, &selection).await?;
        match &self.source {
            Some(folder) => {
                SourceFolder::open(folder, &self.render, &snapshot).await?.add_lines(&mut answer, &snapshot).await
            }
            None => answer.provenance = provenance::of(&answer, &snapshot).await,
        }
        // The program is about to end, and freeing a large dump piece by piece would only delay that.
        std::mem::forget(snapshot);
        answer.notes.iter().for_each(|note| say(note));
        let answer = ManuallyDrop::new(Answer { lists_all: self.all, ..answer });
        print(&match self.output {
            Format::Text => answer.render(&Terminal { cluster_flags: connection.flags() }),
            Format::Markdown => answer.render(&Markdown { cluster_flags: connection.context_flag() }),
            Format::Json => Output::Json.of(&answer.as_list())?,
            Format::Yaml => Output::Yaml.of(&answer.as_list())?,
        })
    }
}
