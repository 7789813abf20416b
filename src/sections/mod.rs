//! What is said of a diagnosis or a mistake, before it is laid out for a terminal, a page or a chat.

mod curve;

use crate::{
    api::{self, Change, Fix, FixKind, MistakeRecord, Occurrence, PodFailureDiagnosis, Status},
    model::Time,
    text,
};

const LOG_LINES: usize = 5;

#[derive(Default)]
pub struct Sections(pub Vec<Section>);

pub struct Section {
    /// Empty where it goes on from the one before.
    pub label: &'static str,
    pub lines: Vec<String>,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Prose,
    /// A log or a field, which must not be wrapped.
    Verbatim,
    /// Commands or a snippet, which must paste as they are.
    Commands,
    Diff,
}

impl Sections {
    /// The diagnosis must have been sanitized. `chain` leads from its root cause to it.
    pub fn of_diagnosis(diagnosis: &PodFailureDiagnosis, chain: &[&PodFailureDiagnosis], now: Time) -> Self {
        let (status, mut sections) = (&diagnosis.status, Self::default());
        sections.prose("What", [&status.summary]);
        sections.memory(status);
        sections.errors(status);
        sections.prose("Chain", links(chain));
        sections.prose("Impact", &status.impact);
        status.change.iter().for_each(|change| sections.change(change));
        sections.root_first(diagnosis, chain);
        sections.remedy(diagnosis, diagnosis.is_active());
        sections.verbatim("Runbook", &status.runbook_url);
        sections.evidence(status);
        sections.timeline(status, now);
        sections
    }

    /// Only what is wrong and what to change. The diagnosis must have been sanitized.
    pub fn of_fix(diagnosis: &PodFailureDiagnosis, with_command: bool) -> Self {
        let mut sections = Self::default();
        sections.prose("What", [&diagnosis.status.summary]);
        sections.memory(&diagnosis.status);
        sections.remedy(diagnosis, with_command);
        sections
    }

    /// What happened, without the advice.
    pub fn of_the_failure(status: &Status) -> Self {
        let mut sections = Self::default();
        sections.prose("", [&status.summary]);
        sections.errors(status);
        sections.prose("Impact", &status.impact);
        sections
    }

    pub fn of_the_advice(diagnosis: &PodFailureDiagnosis, chain: &[&PodFailureDiagnosis]) -> Self {
        let mut sections = Self::default();
        sections.root_first(diagnosis, chain);
        sections.remedy(diagnosis, diagnosis.is_active());
        sections
    }

    /// Those of the runs of a task.
    pub fn of_the_errors(status: &Status) -> Self {
        let mut sections = Self::default();
        sections.errors(status);
        sections
    }

    pub fn of_the_rollout(change: &Change) -> Self {
        let mut sections = Self::default();
        sections.change(change);
        sections
    }

    /// `command` applies the fix.
    pub fn of_the_remedy(remedy: &str, fix: Option<&Fix>, command: Option<String>) -> Self {
        let mut sections = Self::default();
        sections.advice(remedy);
        if let Some(fix) = fix {
            sections.fix(fix, command);
        }
        sections
    }

    pub fn of_mistake(mistake: &MistakeRecord) -> Self {
        let mut sections = Self::of_words([&mistake.message], "");
        sections.verbatim("Where", Some(&mistake.field).filter(|field| !field.is_empty()));
        sections.verbatim("File", &mistake.source);
        sections.0.extend(Self::of_the_remedy(&mistake.remedy, mistake.fix.as_ref(), None).0);
        sections.verbatim("Check", [format!("poddiag checks {}", mistake.check)]);
        sections
    }

    pub fn of_words(what: impl IntoIterator<Item = impl AsRef<str>>, remedy: &str) -> Self {
        let mut sections = Self::default();
        sections.prose("What", what.into_iter().map(|line| text::sanitize(line.as_ref())));
        sections.advice(&text::sanitize(remedy));
        sections
    }

    fn root_first(&mut self, diagnosis: &PodFailureDiagnosis, chain: &[&PodFailureDiagnosis]) {
        let root = chain.iter().find(|link| link.is_failing()).filter(|root| root.key() != diagnosis.key());
        self.prose("First", root.map(|root| format!("Fix {}; this should then pass by itself.", root.workload())));
    }

    fn memory(&mut self, status: &Status) {
        self.verbatim("Memory", status.memory.iter().flat_map(|memory| curve::lines(memory)));
    }

    fn errors(&mut self, status: &Status) {
        if status.failed_tasks < 2 {
            return;
        }
        let errors = status.errors.iter().map(|error| format!("- {} x {}", error.count, error.message));
        self.prose("Errors", [format!("{} runs have failed.", status.failed_tasks)].into_iter().chain(errors));
    }

    fn change(&mut self, change: &Change) {
        let heading = format!("It began after the rollout of revision {}. {}", change.revision, change.previous_state);
        self.prose("Changed", [heading].into_iter().chain(change.differences.iter().map(|line| format!("- {line}"))));
        self.commands("Roll back", Some(&change.rollback).filter(|command| !command.is_empty()));
        self.prose("", &change.rollback_note);
    }

    fn remedy(&mut self, diagnosis: &PodFailureDiagnosis, with_command: bool) {
        let causes = diagnosis.status.mistakes.iter().filter(|mistake| mistake.explains_failure);
        self.verbatim("File", causes.filter_map(|mistake| mistake.source.as_ref()));
        let command = diagnosis.fix_command().filter(|_| with_command);
        self.0.extend(Self::of_the_remedy(&diagnosis.status.remedy, diagnosis.status.fix.as_deref(), command).0);
        for mistake in diagnosis.status.also_wrong() {
            self.prose("Also wrong", [mistake.in_one_line()]);
            self.commands("", mistake.remedy.lines().skip(1));
            self.verbatim("", &mistake.source);
        }
    }

    fn fix(&mut self, fix: &Fix, command: Option<String>) {
        let caution = match fix.kind {
            FixKind::Exact => "",
            FixKind::Estimate => " (an estimate)",
            FixKind::WidensAccess => " (widens access)",
        };
        self.prose("Change", [format!("{}/{}{caution}", fix.object.kind, fix.object.name)]);
        self.add("", fix.diff.lines(), Form::Diff);
        self.commands("Apply", command);
        self.prose("Source", fix.source());
    }

    /// Only the first line is prose. A command or snippet stands on lines of its own, and must paste as it is.
    fn advice(&mut self, remedy: &str) {
        self.prose("Fix", remedy.lines().take(1));
        self.commands("", remedy.lines().skip(1));
    }

    fn evidence(&mut self, status: &Status) {
        let (from_log, others): (Vec<_>, Vec<_>) =
            status.evidence.iter().partition(|evidence| evidence.source == "Log" && !status.log_tail.is_empty());
        self.prose("Evidence", others.iter().map(|evidence| format!("{}: {}", evidence.source, evidence.detail)));
        if from_log.is_empty() {
            let lines: Vec<_> = status.log_tail.lines().filter(|line| !line.trim().is_empty()).collect();
            let last_lines = &lines[lines.len().saturating_sub(LOG_LINES)..];
            self.verbatim("Log ends", last_lines.iter().map(|line| text::clip(line, 200)));
        } else {
            self.verbatim("Log", from_log.iter().map(|evidence| &evidence.detail));
        }
    }

    fn timeline(&mut self, status: &Status, now: Time) {
        let next = status.latest.as_ref().and_then(|latest| latest.next_restart).filter(|next| next.as_second() >= now);
        let next = next.map(|next| format!("{}  next restart, {}", clock(next), relative(next.as_second(), now)));
        self.verbatim("Timeline", status.recent.iter().rev().filter_map(|run| moment(run, now)).chain(next));
    }

    fn prose(&mut self, label: &'static str, lines: impl IntoIterator<Item = impl ToString>) {
        self.add(label, lines, Form::Prose);
    }

    fn verbatim(&mut self, label: &'static str, lines: impl IntoIterator<Item = impl ToString>) {
        self.add(label, lines, Form::Verbatim);
    }

    fn commands(&mut self, label: &'static str, lines: impl IntoIterator<Item = impl ToString>) {
        self.add(label, lines, Form::Commands);
    }

    /// A section with no lines is left out.
    fn add(&mut self, label: &'static str, lines: impl IntoIterator<Item = impl ToString>, form: Form) {
        let lines: Vec<_> = lines.into_iter().map(|line| line.to_string()).collect();
        if !lines.is_empty() {
            self.0.push(Section { label, lines, form });
        }
    }
}

/// "Deployment/web, container app, namespace shop", as far as that is known.
pub fn subject(diagnosis: &PodFailureDiagnosis) -> String {
    let workload = (!diagnosis.spec.workload.name.is_empty()).then(|| diagnosis.workload().to_string());
    let container = diagnosis.spec.container.as_ref().map(|name| format!("container {name}"));
    let namespace = diagnosis.metadata.namespace.as_ref().map(|name| format!("namespace {name}"));
    Vec::from_iter([workload, container, namespace].into_iter().flatten()).join(", ")
}

/// "Critical, High confidence, 3 failures, last 5s ago"
pub fn standing(diagnosis: &PodFailureDiagnosis, now: Time) -> String {
    let status = &diagnosis.status;
    if status.last_seen.is_none() {
        return format!("{} confidence", status.confidence);
    }
    let failures = text::count(status.occurrences.unsigned_abs(), "failure");
    let unseen = if status.unseen > 0 { format!(" (and {} unseen)", status.unseen) } else { String::new() };
    let last = relative(api::unstamp(status.last_seen), now);
    let team = status.team.as_ref().map(|team| format!(", team {team}")).unwrap_or_default();
    format!("{}, {} confidence, {failures}{unseen}, last {last}{team}", state(diagnosis), status.confidence)
}

pub fn state(diagnosis: &PodFailureDiagnosis) -> String {
    if diagnosis.is_recovering() {
        "Recovering".into()
    } else if diagnosis.is_active() {
        diagnosis.status.severity.to_string()
    } else {
        how_it_ended(diagnosis).unwrap_or("Resolved").into()
    }
}

/// Only what is known to work again is called resolved.
pub fn how_it_ended(diagnosis: &PodFailureDiagnosis) -> Option<&str> {
    let is_a_task = diagnosis.status.failed_tasks > 0 || diagnosis.spec.workload.kind == "Job";
    Some(match &*diagnosis.resolution()?.reason {
        "Recovered" if is_a_task => "No new failures",
        "Recovered" | "Completed" => "Resolved",
        "WorkloadGone" if is_a_task => "Deleted, not fixed",
        "WorkloadGone" => "Deleted",
        reason => reason,
    })
}

/// The numbers of the lines of the stored log that the verdict rests on. Of equal lines it is the last.
pub fn decisive_lines(status: &Status) -> Vec<usize> {
    let lines: Vec<_> = status.log_tail.lines().map(|line| text::one_line(line, usize::MAX)).collect();
    let quoted = status.evidence.iter().filter(|it| it.source == "Log").flat_map(|it| it.detail.lines());
    let find = |quote: &str| {
        // A long line is quoted without its middle or its end.
        let pieces: Vec<_> =
            quote.split('…').map(|it| text::one_line(it, usize::MAX)).filter(|it| !it.is_empty()).collect();
        lines.iter().rposition(|line| !pieces.is_empty() && pieces.iter().all(|piece| line.contains(piece)))
    };
    quoted.filter_map(find).collect()
}

fn links(chain: &[&PodFailureDiagnosis]) -> Option<String> {
    let beyond =
        chain.first()?.status.caused_by.as_ref().filter(|link| chain.iter().all(|member| member.key() != link.key()));
    let beyond = beyond.map(|link| format!("diagnosis {} in namespace {}", link.name, link.namespace));
    let links: Vec<_> = beyond
        .into_iter()
        .chain(chain.iter().map(|link| format!("{} ({})", link.workload(), link.spec.cause)))
        .collect();
    (links.len() > 1).then(|| links.join(" → "))
}

fn moment(run: &Occurrence, now: Time) -> Option<String> {
    let words = run_in_words(run)?;
    Some(match run.finished_at.filter(|_| run.exit_code.is_some()) {
        Some(finished) => format!("{}  {words}, {}", clock(finished), relative(finished.as_second(), now)),
        None => words,
    })
}

/// "run 3 of web-0 on node-a exited 1 after 2s"
pub fn run_in_words(run: &Occurrence) -> Option<String> {
    let on = run.node.as_ref().map(|node| format!(" on {node}")).unwrap_or_default();
    let Some((finished, code)) = run.finished_at.zip(run.exit_code) else {
        return (!run.pod.is_empty()).then(|| format!("pod {}{on}", run.pod));
    };
    let lived = run.started_at.filter(|&started| started <= finished);
    let after = lived
        .map(|started| format!(" after {}", text::duration(finished.as_second() - started.as_second())))
        .unwrap_or_default();
    let number = run.restart_count.unwrap_or(0).saturating_add(1);
    Some(format!("run {number} of {}{on} exited {code}{after}", run.pod))
}

fn clock(time: jiff::Timestamp) -> String {
    time.strftime("%H:%M:%SZ").to_string()
}

pub fn relative(time: Time, now: Time) -> String {
    if time > now {
        format!("in {}", text::duration(time - now))
    } else {
        format!("{} ago", text::duration(now - time))
    }
}
