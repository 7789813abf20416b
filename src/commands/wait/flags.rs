//! The flags of `poddiag wait`.

use std::{path::PathBuf, process::ExitCode};

use kube::core::Selector;

use super::{WaitOptions, own_mistakes, traces, wanted::Wanted};
use crate::{
    api::ObjectName,
    commands::{
        Connection, Output,
        output::{Format, Markdown, Terminal},
        parse_duration, print, say,
        target::{Target, parse_selector},
    },
    error::Error,
    model::Seconds,
};

#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:
  kubectl apply -f app.yaml && poddiag wait -f app.yaml --timeout 10m
  helm upgrade shop ./chart || helm=1; poddiag wait release/shop && exit ${helm:-0}
  poddiag wait deployment/web job/migrate
  poddiag wait -l app.kubernetes.io/part-of=shop")]
pub struct Wait {
    /// Deployments, StatefulSets, DaemonSets, Jobs or Helm releases, such as deployment/web or release/shop
    #[arg(value_name = "TYPE/NAME", required_unless_present_any = ["filename", "selector"])]
    targets: Vec<Target>,
    /// The workloads in this manifest or folder of manifests, or in standard input with -
    #[arg(short, long, value_name = "FILE")]
    filename: Vec<PathBuf>,
    /// The workloads that have these labels, or whose pods do, such as app=web
    #[arg(short = 'l', long, value_parser = parse_selector, conflicts_with_all = ["targets", "filename"])]
    selector: Option<Selector>,
    /// Overlook trouble that heals within this time [default: none for a crash, a few seconds for a pod that cannot start]
    #[arg(long, value_parser = parse_duration, value_name = "DURATION")]
    tolerance: Option<Seconds>,
    /// How long a container without a readiness probe must have run before it counts as working
    #[arg(long, default_value = "30s", value_parser = parse_duration, value_name = "DURATION")]
    min_uptime: Seconds,
    /// Give up after this long and exit 3; 0 waits for ever
    #[arg(long, default_value = "0", value_parser = parse_duration, value_name = "DURATION")]
    timeout: Seconds,
    /// markdown suits a pull request or a job summary; json and yaml print a List of diagnoses, which is empty on success
    #[arg(short, long, default_value = "text", ignore_case = true)]
    output: Format,
}

impl Wait {
    pub async fn execute(self, connection: &Connection) -> Result<ExitCode, Error> {
        // A wrong target is reported even where there is no cluster.
        self.targets.iter().try_for_each(|target| Wanted::of_target(target, "").map(drop))?;
        let (client, default) = connection.client().await?;
        let (mut notes, mut ways) = (Vec::new(), Vec::new());
        let wanted = self.wanted(
            &connection.one_namespace()?.unwrap_or(default),
            connection.all_namespaces,
            &mut ways,
            &mut notes,
        )?;
        let mut hooks = Vec::new();
        for wanted in &wanted {
            if let Wanted::Release { namespace, name } = wanted {
                hooks.push(traces::read(&client, namespace, name, &mut notes).await?);
            }
        }
        notes.iter().for_each(|note| say(note));
        let (home, timeout) = (connection.operator_namespace.clone(), (self.timeout > 0).then_some(self.timeout));
        let options = WaitOptions { wanted, home, tolerance: self.tolerance, min_uptime: self.min_uptime, timeout };
        let mut outcome = super::wait(client.clone(), &options, hooks).await?;
        if outcome.exit_code() == 0 {
            own_mistakes::add_to(&mut outcome.answer, &client, &options.wanted, &ways, &options.home).await;
        }
        outcome.answer.notes.iter().for_each(|note| say(note));
        outcome.answer.notes.splice(..0, notes);
        let terminal = Terminal { cluster_flags: connection.flags() };
        if matches!(self.output, Format::Json | Format::Yaml) {
            // What is no diagnosis goes to standard error.
            anstream::eprint!("{}", outcome.summary(&terminal));
        }
        print(&match self.output {
            Format::Text => outcome.render(&terminal),
            Format::Markdown => outcome.render(&Markdown { cluster_flags: connection.context_flag() }),
            Format::Json => Output::Json.of(&outcome.answer.as_list())?,
            Format::Yaml => Output::Yaml.of(&outcome.answer.as_list())?,
        })?;
        Ok(outcome.exit_code().into())
    }

    fn wanted(
        &self,
        namespace: &str,
        is_everywhere: bool,
        ways: &mut Vec<ObjectName>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Wanted>, Error> {
        if let Some(selector) = self.selector.clone() {
            return Ok(vec![Wanted::Labelled { namespace: (!is_everywhere).then(|| namespace.into()), selector }]);
        }
        let mut wanted: Vec<_> =
            self.targets.iter().map(|target| Wanted::of_target(target, namespace)).collect::<Result<_, _>>()?;
        for input in &self.filename {
            wanted.extend(Wanted::of_manifests(input, namespace, ways, notes)?);
        }
        // Success would pass the wrong file for a good rollout.
        if !wanted.iter().any(Wanted::must_have_pods) {
            return Err(Error::input(
                &self.filename[0],
                "it holds no Deployment, StatefulSet, DaemonSet or Job".into(),
            ));
        }
        Ok(wanted)
    }
}
