//! `poddiag fix`: works a fix out from the live cluster, and prints it, or applies it and sees whether it heals.

mod apply;
mod change;
mod field_owners;
mod next_run;
mod patch;
mod progress;
mod safeguards;
mod way_back;
mod workload;

use std::{collections::HashSet, io::Write, path::PathBuf, process::ExitCode, time::Duration};

use apply::Apply;
use change::{Change, Run};
use way_back::WayBack;
use workload::Workload;

use super::{
    Connection, explain,
    output::Terminal,
    parse_duration, print,
    prometheus::PrometheusFlags,
    snapshot::{self, Snapshot, Stored},
    target::{Selection, Target},
};
use crate::{
    api::{self, FixKind, PodFailureDiagnosis},
    cluster::Kind,
    diagnose::investigate::Edit,
    error::Error,
    model::{Seconds, Uid},
    prometheus::Limits,
    record, text,
};

const LOG_RETRIES: usize = 3;
const LOG_RETRY_AFTER: Duration = Duration::from_secs(2);

#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:
  poddiag fix deployment/api -n shop
  poddiag fix deployment/api -n shop -o patch > api.patch.yaml
  poddiag fix deployment/api -n shop --apply")]
pub struct Fix {
    /// A Deployment, StatefulSet, DaemonSet or CronJob, such as deployment/web
    #[arg(value_name = "TYPE/NAME")]
    target: Target,
    /// Make the change, follow the workload until it has healed, and undo the change if it does not help
    #[arg(long)]
    apply: bool,
    /// Let --apply make a change that grants a right or loosens a mode
    #[arg(long, requires = "apply")]
    allow_access: bool,
    /// How long --apply waits while the workload makes no progress
    #[arg(long, default_value = "5m", value_parser = parse_duration, value_name = "DURATION")]
    timeout: Seconds,
    /// Undo a change, with the file that --apply named
    #[arg(long, value_name = "FILE", conflicts_with_all = ["apply", "output"])]
    undo: Option<PathBuf>,
    /// patch prints what goes into Git: a JSON patch as kubectl and kustomize take it, or the objects to add
    #[arg(short, long, ignore_case = true, conflicts_with = "apply")]
    output: Option<Output>,
    #[command(flatten)]
    prometheus: PrometheusFlags,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Output {
    Patch,
}

struct Found {
    diagnosis: PodFailureDiagnosis,
    /// Those whose failures it counts.
    pods: HashSet<Uid>,
    fix: api::Fix,
    edit: Edit,
}

impl Fix {
    pub async fn execute(self, connection: &Connection) -> Result<ExitCode, Error> {
        let kinds = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::CronJob];
        let Some(kind) = self.target.kind.parse().ok().filter(|kind| kinds.contains(kind)) else {
            return Err(Error::Usage(format!(
                "cannot fix {}: name a deployment, statefulset, daemonset or cronjob",
                self.target
            )));
        };
        let (client, default) = connection.client().await?;
        let namespace = connection.one_namespace()?.unwrap_or(default);
        let workload = Workload { client, kind, namespace: namespace.as_str().into(), name: self.target.name.clone() };
        if let Some(file) = &self.undo {
            return undo(&workload, &WayBack::load(file, &workload)?).await;
        }
        let Some(found) = self.work_out(&workload, &connection.operator_namespace).await? else {
            return Ok(ExitCode::FAILURE);
        };
        if self.apply { self.apply(workload, found, connection).await } else { self.show(&workload, found).await }
    }

    async fn show(&self, workload: &Workload, Found { diagnosis, fix, edit, .. }: Found) -> Result<ExitCode, Error> {
        let mut change = Change::new(fix.object.clone(), edit.clone());
        let checked = change.make(&workload.client, Run::Dry).await;
        checked.map_err(|why| Error::Api { action: format!("change {}", change.name()), why: why.to_string() })?;
        if self.output.is_some() {
            fix.source().inspect(|source| say(source));
            print(&patch::for_git(&fix, &edit)?)?;
        } else {
            print(&Terminal::fix(&diagnosis, true))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn apply(&self, workload: Workload, found: Found, connection: &Connection) -> Result<ExitCode, Error> {
        let Found { diagnosis, pods, fix, edit } = found;
        print(&Terminal::fix(&diagnosis, false))?;
        if fix.would_be_reverted() {
            return Err(Error::Usage(
                "nothing was changed, since it would not last. -o patch prints the change".into(),
            ));
        }
        if fix.kind == FixKind::WidensAccess && !self.allow_access {
            return Err(Error::Usage(
                "this fix widens access, so nothing was changed. Add --allow-access if you agree to it".into(),
            ));
        }
        let target = workload.to_string().to_lowercase();
        let command = format!("poddiag fix {target} -n {}{}", workload.namespace, connection.flags());
        let change = Change::new(fix.object, edit);
        Apply::prepare(workload, &diagnosis, &pods, change, self.timeout, &command).await?.execute().await
    }

    /// The most important diagnosis that has a fix. If none has, it says why and gives `None`.
    async fn work_out(&self, workload: &Workload, home: &str) -> Result<Option<Found>, Error> {
        let (mut snapshot, mut failing) = self.diagnose(workload, home).await?;
        // While a container restarts, the log of its last run cannot be read for a moment.
        let lacks_its_log = |diagnosis: &PodFailureDiagnosis| {
            diagnosis.status.provisional_runs > 0 && diagnosis.status.log_tail.is_empty()
        };
        for _ in 0..LOG_RETRIES {
            if !failing.first().is_some_and(lacks_its_log) {
                break;
            }
            tokio::time::sleep(LOG_RETRY_AFTER).await;
            (snapshot, failing) = self.diagnose(workload, home).await?;
        }
        snapshot.notes.0.iter().for_each(|note| say(note));

        for diagnosis in &failing {
            let edit = snapshot.pipeline.fix_for(diagnosis.key()).and_then(|fix| fix.edit.clone());
            if let Some((fix, edit)) = diagnosis.status.fix.as_deref().cloned().zip(edit) {
                let whole = snapshot.pipeline.recorder.diagnosis(diagnosis.key()).map(|stored| stored.unpack());
                let pods = whole.iter().flat_map(record::counted_pods).collect();
                return Ok(Some(Found { diagnosis: diagnosis.clone(), pods, fix, edit }));
            }
        }
        match failing.first() {
            Some(diagnosis) => {
                say(&format!("there is no fix for {}: no single, safe change follows from the facts.", self.target));
                anstream::eprint!("{}", Terminal::fix(diagnosis, false));
            }
            None => say(&format!("there is nothing to fix: {} shows no failure.", self.target)),
        }
        Ok(None)
    }

    /// The workload's active diagnoses, and the snapshot that they come from.
    async fn diagnose(&self, workload: &Workload, home: &str) -> Result<(Snapshot, Vec<PodFailureDiagnosis>), Error> {
        let (client, namespace) = (&workload.client, workload.namespace.to_string());
        // Anyone who may edit a diagnosis could have written what is stored.
        let mut snapshot = snapshot::read_cluster(client, Some(&namespace), home, Stored::LeftOut).await?;
        snapshot.look_back_with(self.prometheus.connect(Some(client), Limits::FOR_A_DIAGNOSIS)?);
        let selection = Selection { namespace: Some(namespace), target: Some(self.target.clone()), selector: None };
        let mut report = explain::explain(&mut snapshot, &selection).await?;
        snapshot.notes.0 = report.notes;
        report.diagnoses.retain(|it| {
            it.is_active() && it.spec.workload.kind == self.target.kind && it.spec.workload.name == self.target.name
        });
        Ok((snapshot, report.diagnoses))
    }
}

async fn undo(workload: &Workload, way_back: &WayBack) -> Result<ExitCode, Error> {
    let action = format!("undo the change to {}", way_back.change.name());
    way_back.take(workload).await.map_err(|why| Error::Api { action, why: why.to_string() })?;
    say("the change was undone.");
    Ok(ExitCode::SUCCESS)
}

/// The terminal may be gone, and that must not keep a change from being undone.
fn say(message: &str) {
    drop(writeln!(anstream::stderr(), "poddiag: {}", text::sanitize(message)));
}
