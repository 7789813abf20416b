//! `poddiag fix`: works a fix out from the live cluster, and prints it, or applies it and sees whether it heals.

mod apply;
mod change;
mod field_owners;
mod in_source;
mod mend;
mod next_run;
mod proposal;
mod progress;
mod proof;
mod safeguards;
mod way_back;
mod workload;

use serde_json::json;
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use apply::Apply;
use change::{LiveChange, WriteMode};
pub use in_source::{InSource, Writing};
use kube::Client;
use proof::Proof;
pub use proposal::Proposal;
use way_back::WayBack;
use workload::LiveWorkload;

use super::{
    Connection, Output,
    output::Terminal,
    parse_duration, print,
    prometheus::PrometheusFlags,
    provenance, say,
    snapshot::Snapshot,
    sources::{RenderFlags, SourceFolder},
    target::{Selection, Target},
};
use crate::{api::FixKind, cluster::Kind, error::Error, model::Seconds, prometheus::Limits};

#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:
  poddiag fix deployment/api -n shop
  poddiag fix deployment/api -n shop --source . --write
  poddiag fix deployment/api -n shop --source charts/shop --values envs/prod.yaml | git apply
  poddiag fix deployment/api -n shop --apply")]
pub struct FixFlags {
    /// A workload, Job, pod, Service, Ingress or route, such as deployment/web or service/web
    #[arg(value_name = "TYPE/NAME")]
    target: Target,
    /// Make the change, follow the workload until it has healed, and undo the change if it does not help
    #[arg(long, group = "changing")]
    apply: bool,
    /// Print the fix as a diff of the manifest, kustomize overlay or Helm chart in this folder that makes the object
    #[arg(long, value_name = "DIR", conflicts_with_all = ["apply", "undo"])]
    source: Option<PathBuf>,
    #[command(flatten)]
    render: RenderFlags,
    /// Edit the files of --source, if rendering them again shows this change and no other
    #[arg(long, requires = "source", group = "changing")]
    write: bool,
    /// Let --apply or --write make a change that grants a right or loosens a mode
    #[arg(long, requires = "changing")]
    allow_access: bool,
    /// How long --apply waits while the workload makes no progress
    #[arg(long, default_value = "5m", value_parser = parse_duration, value_name = "DURATION")]
    timeout: Seconds,
    /// Undo a change, with the file that --apply named
    #[arg(long, value_name = "FILE", conflicts_with_all = ["apply", "output"])]
    undo: Option<PathBuf>,
    /// patch prints what goes into Git: a JSON patch as kubectl and kustomize take it, or the objects to add.
    /// json prints the answer for programs
    #[arg(short, long, ignore_case = true, conflicts_with = "apply")]
    output: Option<FixFormat>,
    #[command(flatten)]
    prometheus: PrometheusFlags,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum FixFormat {
    Patch,
    Json,
}

impl FixFlags {
    pub async fn execute(self, connection: &Connection) -> Result<ExitCode, Error> {
        Proposal::check_target(&self.target)?;
        self.render.need(self.source.as_deref())?;
        if self.source.is_some() && matches!(self.output, Some(FixFormat::Patch)) {
            return Err(Error::Usage("--source prints a diff of the files, so leave out -o patch".into()));
        }
        let (client, default) = connection.client().await?;
        let namespace = connection.one_namespace()?.unwrap_or(default);
        if let Some(file) = &self.undo {
            return undo(client, &WayBack::load(file, &self.target, &namespace)?).await;
        }
        let prometheus = self.prometheus.connect(Some(&client), Limits::FOR_A_DIAGNOSIS)?;
        let (mut proposal, snapshot) =
            Proposal::work_out(&client, &self.target, &namespace, &connection.operator_namespace, prometheus).await?;
        match (&self.source, &proposal.fix) {
            (Some(_), Some(_)) => {}
            (Some(folder), None) => {
                SourceFolder::open(folder, &self.render, &snapshot)
                    .await?
                    .add_lines(&mut proposal.answer, &snapshot)
                    .await
            }
            (None, _) => proposal.answer.provenance = provenance::of(&proposal.answer, &snapshot).await,
        }
        proposal.answer.notes.iter().for_each(|note| say(note));
        let terminal = Terminal { cluster_flags: connection.flags() };
        if let Some(folder) = self.source.as_ref().filter(|_| proposal.fix.is_some()) {
            return self.in_source(folder, &proposal, &snapshot, &terminal).await;
        }
        if self.apply && proposal.fix.is_some() {
            return self.apply(client, proposal, connection).await;
        }
        self.show(&client, &proposal, &terminal).await
    }

    async fn in_source(
        &self,
        folder: &Path,
        proposal: &Proposal,
        snapshot: &Snapshot,
        terminal: &Terminal,
    ) -> Result<ExitCode, Error> {
        let writing = match (self.write, self.allow_access) {
            (false, _) => Writing::Nothing,
            (true, false) => Writing::UnlessItWidensAccess,
            (true, true) => Writing::Anything,
        };
        let mut edit = InSource::of(proposal, snapshot, folder, &self.render, writing).await?;
        anstream::eprint!("{}", proposal.in_words(terminal, false));
        let next = match &*edit.root {
            _ if edit.diff.is_empty() || !edit.is_settled => String::new(),
            _ if edit.is_written => " Commit and deploy it.".into(),
            _ if edit.is_masked => " A secret in the diff is masked, so git cannot apply it: add --write.".into(),
            "." => " Add --write, or give the diff to git apply.".into(),
            root => format!(" Add --write, or give the diff to git apply in {root}."),
        };
        edit.remarks.last_mut().into_iter().for_each(|last| *last += &next);
        edit.remarks.iter().for_each(|remark| say(remark));
        if self.output.is_some() {
            let mut list = proposal.as_list(&terminal.cluster_flags);
            list["edit"] = json!({"diff": edit.diff, "alsoChanges": edit.also_changes, "written": edit.is_written});
            print(&Output::Json.of(&list)?)?;
        } else {
            print(&edit.diff)?;
        }
        Ok(if edit.is_settled { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    async fn show(&self, client: &Client, proposal: &Proposal, terminal: &Terminal) -> Result<ExitCode, Error> {
        if let Some((fix, patch)) = proposal.fix.as_ref().filter(|(fix, _)| !fix.needs_a_new_object()) {
            let mut change = LiveChange::new(fix.object.clone(), patch.clone());
            let checked = change.make(client, WriteMode::Dry).await;
            checked.map_err(|why| Error::Api { action: format!("change {}", change.name()), why: why.to_string() })?;
        }
        let target = &self.target;
        match (&proposal.fix, self.output) {
            (_, Some(FixFormat::Json)) => print(&Output::Json.of(&proposal.as_list(&terminal.cluster_flags))?)?,
            (Some(_), None) => print(&proposal.in_words(terminal, true))?,
            (Some((fix, patch)), Some(FixFormat::Patch)) => {
                fix.source().inspect(|source| say(source));
                print(&proposal::for_git(fix, patch)?)?;
            }
            (None, _) => match proposal.in_words(terminal, false).as_str() {
                "" => say(&format!("there is nothing to fix: {target} shows no failure.")),
                words => {
                    say(&format!("there is no fix for {target}: no single, safe change follows from the facts."));
                    anstream::eprint!("{words}");
                }
            },
        }
        Ok(if proposal.fix.is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    async fn apply(&self, client: Client, proposal: Proposal, connection: &Connection) -> Result<ExitCode, Error> {
        print(&proposal.in_words(&Terminal { cluster_flags: connection.flags() }, false))?;
        let refuse =
            |why: &str| Err(Error::Usage(format!("nothing was changed, since {why}. -o patch prints the change")));
        let Proposal { answer, fix, pods } = proposal;
        let (fix, patch) = fix.expect("only a fix is applied");
        let (diagnosis, namespace) = (answer.diagnoses.first(), fix.object.namespace.clone());
        let object = diagnosis.map_or(fix.object.reference(), |it| it.workload());
        let proof = answer.mistakes.first().filter(|_| diagnosis.is_none()).map(|it| Proof {
            client: client.clone(),
            home: connection.operator_namespace.clone(),
            selection: self.selection(&namespace),
            mistake: it.mistake.clone(),
            has_a_symptom: it.has_a_symptom,
        });
        let change = LiveChange::new(fix.object.clone(), patch);
        // A Service or route takes effect at once. Anything else is read only by pods.
        let shows_by_itself = Kind::of(&object).is_some_and(Kind::leads_requests);
        if proof.as_ref().is_some_and(|it| !it.has_a_symptom && !shows_by_itself) {
            return refuse("no pod fails, and so none could show that the fix heals");
        }
        if fix.would_be_reverted() {
            return refuse("it would not last");
        }
        let replaces_no_pod = proof.is_some() && !change.is_to_a_template();
        let can_be_tried =
            diagnosis.map_or(!fix.needs_a_new_object() && object.kind != "CronJob", |it| it.can_try_a_fix());
        if !can_be_tried {
            return refuse(&format!("nothing would start {object} again with the fix"));
        }
        if !replaces_no_pod && !self.target.is(&object.kind, &object.name) {
            return refuse(&format!("the fix is for all of {object}: name that to apply it"));
        }
        if fix.kind == FixKind::WidensAccess && !self.allow_access {
            return Err(Error::Usage(
                "this fix widens access, so nothing was changed. Add --allow-access if you agree to it".into(),
            ));
        }
        let command = format!("poddiag fix {} -n {namespace}{}", object.to_string().to_lowercase(), connection.flags());
        if let Some(proof) = proof.as_ref().filter(|_| replaces_no_pod) {
            return mend::execute(change, proof, self.timeout, &command).await;
        }
        let workload = LiveWorkload { client, namespace: namespace.as_str().into(), object };
        Apply::prepare(workload, diagnosis, &pods, change, self.timeout, &command).await?.execute(proof.as_ref()).await
    }

    fn selection(&self, namespace: &str) -> Selection {
        Selection { namespace: Some(namespace.into()), target: Some(self.target.clone()), selector: None }
    }
}

async fn undo(client: Client, way_back: &WayBack) -> Result<ExitCode, Error> {
    let action = format!("undo the change to {}", way_back.change.name());
    let (namespace, object) = (way_back.workload.namespace.as_str().into(), way_back.workload.reference());
    let workload = LiveWorkload { client, namespace, object };
    way_back.take(&workload).await.map_err(|why| Error::Api { action, why: why.to_string() })?;
    say("the change was undone.");
    Ok(ExitCode::SUCCESS)
}
