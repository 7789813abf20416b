//! The flags of `poddiag report`.

use jiff::Timestamp;

use super::{
    episode::{Period, ReportScope},
    from_diagnoses, html,
    page::ReportPage,
    sources,
    tally::{By, Tally},
};
use crate::{
    commands::{
        Connection, Output,
        output::{Markdown, Terminal},
        parse_duration, print,
        prometheus::PrometheusFlags,
        target::Target,
    },
    error::Error,
    model::{self, Seconds},
    prometheus::Limits,
};

#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:
  poddiag report --prometheus service/monitoring/prometheus:9090
  poddiag report --since 30d --by cause -o html > failures.html
  poddiag report deployment/checkout -n shop --since 2d -o markdown")]
pub struct ReportFlags {
    /// One workload, such as deployment/web, for its timeline [default: all, in all namespaces unless -n names some]
    #[arg(value_name = "TYPE/NAME")]
    target: Option<Target>,
    /// How far to look back, up to 400d. It is compared with the same time before that
    #[arg(long, default_value = "7d", value_parser = parse_length, value_name = "DURATION")]
    since: Seconds,
    /// When the period ends, such as 2027-01-31T09:00:00Z [default: now]
    #[arg(long, value_name = "TIME")]
    until: Option<Timestamp>,
    /// What to add the figures up by [default: team, or namespace where there are no teams]
    #[arg(long, ignore_case = true)]
    by: Option<By>,
    /// html is one file with charts, which fetches nothing
    #[arg(short, long, default_value = "text", ignore_case = true)]
    output: ReportFormat,
    #[command(flatten)]
    prometheus: PrometheusFlags,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum ReportFormat {
    Text,
    Markdown,
    Html,
    Json,
}

fn parse_length(text: &str) -> Result<Seconds, String> {
    let seconds = parse_duration(text)?;
    (60..=400 * 86_400).contains(&seconds).then_some(seconds).ok_or_else(|| "expected from 1m to 400d".into())
}

impl ReportFlags {
    pub async fn execute(self, connection: &Connection) -> Result<(), Error> {
        // Prometheus alone is enough for all but the fixes.
        let cluster = match connection.client().await {
            Err(error) if !self.prometheus.is_given() || self.prometheus.needs_a_cluster() => return Err(error),
            cluster => cluster,
        };
        let (client, of_the_context) =
            cluster.as_ref().map_or((None, None), |(client, name)| (Some(client), Some(name)));
        let asked = self.scope(connection, of_the_context)?;
        let prometheus = self.prometheus.connect(client, Limits::FOR_A_REPORT)?;
        let stored = match cluster {
            Ok((client, own)) => {
                from_diagnoses::read(&client, &asked, (!connection.all_namespaces).then_some(&own)).await
            }
            Err(error) => Err(error),
        };
        let (input, scope) = sources::choose(prometheus.as_ref(), stored, asked).await?;
        let tally = Tally::of(&input, &scope, self.by);
        let page = ReportPage { tally: &tally, scope: &scope };
        print(&match self.output {
            ReportFormat::Text => page.render(&Terminal::default()),
            ReportFormat::Markdown => page.render(&Markdown::default()),
            ReportFormat::Html => html::render(&page),
            ReportFormat::Json => Output::Json.of(&tally)?,
        })
    }

    /// A workload is looked for in the context's namespace, as kubectl would.
    fn scope(&self, connection: &Connection, of_the_context: Option<&String>) -> Result<ReportScope, Error> {
        let mut namespaces = connection.namespace.clone();
        let mut target = self.target.clone();
        namespaces.extend(target.take_if(|target| target.kind == "Namespace").map(|target| target.name));
        if let Some(other) = target.as_ref().filter(|target| matches!(&*target.kind, "Service" | "Node")) {
            return Err(Error::Usage(format!("cannot report on {other}: name a workload, such as deployment/web")));
        }
        if connection.all_namespaces {
            namespaces.clear();
        } else if target.is_some() && namespaces.is_empty() {
            namespaces.extend(of_the_context.cloned());
        }
        let now = model::now() + 1;
        let to = self.until.map_or(now, |until| until.as_second().clamp(2 * self.since, now));
        Ok(ReportScope { period: Period { from: to - self.since, to }, namespaces, target })
    }
}
