//! `poddiag check`: renders a change, lays it over the cluster, and runs the checks before it is deployed.

mod batch;
mod dry_run;
mod removal;
mod report;
mod review;

use std::{path::PathBuf, process::ExitCode};

use self::{
    batch::Batch,
    report::{CheckFormat, Report},
};
use super::{
    Connection, print, say,
    sources::{LiveCluster, RenderFlags},
    target::Target,
};
use crate::{
    api::MistakeRecord,
    cause::catalogue,
    error::Error,
    source::{Edits, ObjectSource, Release, in_parallel},
};

/// So that a pipeline can tell a mistake from a check that could not be made.
const COULD_NOT_CHECK: u8 = 2;

#[derive(clap::Args, Debug)]
#[command(after_help = "Exits 0 without a proven mistake, 1 with one, and 2 if it could not check.

Examples:
  poddiag check k8s/ -n shop
  poddiag check overlays/prod -o github
  poddiag check charts/shop --values envs/prod.yaml --release shop -n shop
  helm template shop charts/shop | poddiag check - --offline")]
pub struct CheckFlags {
    /// A manifest, a kustomization, a chart, a folder of those, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    render: RenderFlags,
    /// The Helm release that this installs or upgrades [default: the chart's name]
    #[arg(long, value_name = "NAME")]
    release: Option<String>,
    /// Ask no cluster, and report only what the files themselves prove
    #[arg(long)]
    offline: bool,
    /// Let the mistakes of this check pass, everywhere or in one object, as in target-port-wrong:service/api
    #[arg(long, value_name = "CHECK[:TYPE/NAME]", value_delimiter = ',', value_parser = Accepted::parse)]
    accept: Vec<Accepted>,
    /// markdown suits a pull request, github prints annotations, and gitlab a Code Quality report
    #[arg(short, long, default_value = "text", ignore_case = true)]
    output: CheckFormat,
}

#[derive(Clone, Debug)]
struct Accepted {
    check: &'static str,
    object: Option<Target>,
}

impl Accepted {
    fn parse(text: &str) -> Result<Self, String> {
        let (check, object) = text.split_once(':').map_or((text, None), |(check, object)| (check, Some(object)));
        Ok(Self { check: catalogue::check_named(check)?, object: object.map(str::parse).transpose()? })
    }

    fn covers(&self, MistakeRecord { check, object, .. }: &MistakeRecord) -> bool {
        self.check == check && self.object.as_ref().is_none_or(|target| target.is(&object.kind, &object.name))
    }
}

impl CheckFlags {
    pub fn new(paths: Vec<PathBuf>, render: RenderFlags, release: Option<String>, offline: bool) -> Self {
        Self { paths, render, release, offline, accept: Vec::new(), output: CheckFormat::Json }
    }

    pub async fn execute(self, connection: &Connection) -> ExitCode {
        let printed = self.report(connection).await.and_then(|report| {
            print(&report.render(self.output)?)?;
            Ok(if report.proven() > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
        });
        printed.unwrap_or_else(|error| {
            say(&error.to_string());
            COULD_NOT_CHECK.into()
        })
    }

    pub async fn report(&self, connection: &Connection) -> Result<Report, Error> {
        let (mut live, mut namespace) = (None, connection.one_namespace()?);
        if !self.offline {
            let without_a_cluster = |error| Error::Usage(format!("{error}. To check without a cluster, add --offline"));
            let (client, default) = connection.client().await.map_err(without_a_cluster)?;
            (live, namespace) = (Some(LiveCluster::read(client).await?), namespace.or(Some(default)));
        }
        let namespace = namespace.unwrap_or("default".into());
        let release = Release { name: self.release.clone(), namespace: namespace.clone(), ..Release::default() };
        let search = self.render.search(release, live.as_ref());

        let mut sources = Vec::new();
        for path in &self.paths {
            sources.extend(search.sources_at(path)?);
        }
        if !self.render.values.is_empty() && !sources.iter().any(|source| matches!(source, ObjectSource::Chart(_))) {
            return Err(Error::Usage("--values is for a chart, and these paths hold none".into()));
        }
        let renderings: Result<Vec<_>, _> =
            in_parallel(&sources, |it| it.render(&Edits::default())).into_iter().collect();
        let renderings = renderings?;
        let batches = Batch::all_of(&sources, &renderings, &namespace, live.as_ref())?;
        // Success would pass a wrong path, or a render that has failed before the pipe, for a good change.
        if batches.is_empty() {
            return Err(Error::input(&self.paths[0], "it holds no Kubernetes objects".into()));
        }

        let mut report = Report::new(&sources, live.is_some());
        for batch in batches {
            review::add_to(&mut report, batch, live.as_ref(), self.release.as_deref(), &connection.operator_namespace)
                .await?;
        }
        report.accept(|mistake| self.accept.iter().any(|it| it.covers(mistake)));
        Ok(report)
    }
}
