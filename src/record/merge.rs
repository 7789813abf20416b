//! Folds one finding into a diagnosis.

use super::{Finding, desired::Context, ledger::Ledger, metadata, tasks};
use crate::{
    api::{
        self, DETAIL_BYTES, Dependency, EVIDENCE_ITEMS, EvidenceItem, Occurrence, PodFailureDiagnosis, RECENT_ITEMS,
        REMEDY_BYTES, SUMMARY_BYTES, Severity, State, Status,
    },
    cluster::Cluster,
    diagnose::classify::OccurrenceUnit,
    model::Time,
    text,
};

/// The last places of the evidence are kept for what `surroundings` adds.
const VERDICT_EVIDENCE_ITEMS: usize = EVIDENCE_ITEMS - 4;
const HOST_BYTES: usize = 253;

/// Counts the finding if it is new, and says whether it was. One that is not may still add to the newest failure.
pub fn merge(diagnosis: &mut PodFailureDiagnosis, ledger: &mut Ledger, finding: &Finding, context: &Context) -> bool {
    let (object, failure) = finding.counted_as();
    let is_ongoing = finding.verdict.scope == OccurrenceUnit::Ongoing;
    let is_open = diagnosis.is_active() && diagnosis.status.episode > 0;
    // An ongoing state can return to a pod that the ledger already holds.
    let is_new = !ledger.has_counted(object, failure) || is_ongoing && !is_open;

    if is_new && !is_open {
        open_episode(diagnosis, context.now);
    }
    let status = &mut diagnosis.status;
    if is_new {
        tasks::count(status, ledger, finding, context.cluster);
        ledger.insert(object, failure, finding.at);
        count(status, finding);
        let is_provisional = finding.verdict.is_provisional() && (!is_open || status.provisional_runs > 0);
        status.provisional_runs = if is_provisional { status.provisional_runs.saturating_add(1) } else { 0 };
        if !is_open || finding.at >= api::unstamp(status.last_seen) {
            add_as_latest(status, finding, context.cluster);
        } else {
            add_as_earlier(status, finding.occurrence());
        }
    } else if is_about_the_latest(status, finding) {
        refresh_latest(status, finding, context.cluster);
    }
    if is_new || is_ongoing {
        status.last_seen = status.last_seen.max(api::stamp(finding.at));
    }
    metadata::update_links(diagnosis, context.cluster.ui.as_ref());
    is_new
}

pub fn is_about_the_latest(status: &Status, finding: &Finding) -> bool {
    let Some(latest) = &status.latest else { return false };
    let own = finding.occurrence();
    let is_same_pod = latest.pod_uid == own.pod_uid && latest.pod == own.pod;
    match finding.verdict.scope {
        OccurrenceUnit::Run => {
            is_same_pod && latest.finished_at == own.finished_at && latest.restart_count == own.restart_count
        }
        OccurrenceUnit::Ongoing => is_same_pod,
        OccurrenceUnit::Pod(_) => is_same_pod && finding.ended.is_some(),
        OccurrenceUnit::Job => latest.job == own.job && finding.ended.is_some(),
    }
}

fn open_episode(diagnosis: &mut PodFailureDiagnosis, now: Time) {
    let ended = diagnosis.current_episode();
    let status = &mut diagnosis.status;
    status.earlier_episodes.splice(..0, ended);
    status.earlier_episodes.truncate(api::EPISODE_ITEMS);
    status.state = State::Active;
    status.episode = status.episode.saturating_add(1);
    status.opened_at = api::stamp(now);
    // Severity only rises during an episode, so it starts from the lowest.
    status.severity = Severity::Info;
    status.provisional_runs = 0;
    status.change = None;
    status.caused_by = None;
    status.recovering_since = None;
}

fn count(status: &mut Status, finding: &Finding) {
    status.occurrences = status.occurrences.saturating_add(1);
    let (_, failure) = finding.counted_as();
    if failure.run_number().is_some() {
        let missed = finding.ended.as_ref().and_then(|ended| ended.missed).unwrap_or(0);
        status.unseen = status.unseen.saturating_add(missed.into());
    }
    let first_seen = status.first_seen.map_or(finding.at, |first| first.as_second().min(finding.at));
    status.first_seen = api::stamp(first_seen);
}

fn add_as_latest(status: &mut Status, finding: &Finding, cluster: &Cluster) {
    status.recent.insert(0, finding.occurrence());
    status.recent.truncate(RECENT_ITEMS);
    status.log_tail.clear();
    set_latest(status, finding, cluster);
}

/// A failure that comes out of order only takes its place among the recent ones.
fn add_as_earlier(status: &mut Status, occurrence: Occurrence) {
    let newer = status.recent.iter().take_while(|recent| recent.finished_at > occurrence.finished_at).count();
    status.recent.insert(newer, occurrence);
    status.recent.truncate(RECENT_ITEMS);
}

/// For when more is known of the newest failure, such as its log.
fn refresh_latest(status: &mut Status, finding: &Finding, cluster: &Cluster) {
    if let Some(newest) = status.recent.first_mut() {
        *newest = finding.occurrence();
    }
    set_latest(status, finding, cluster);
}

/// Makes this finding the one that the status describes.
fn set_latest(status: &mut Status, finding: &Finding, cluster: &Cluster) {
    set_verdict(status, finding);
    set_mistakes(status, finding, cluster);
    status.declared_severity = finding.severity;
    status.runbook_url = finding.runbook.clone();
    status.latest = Some(finding.occurrence());
    if !finding.log_tail.is_empty() {
        status.log_tail.clone_from(&finding.log_tail);
    }
}

fn set_mistakes(status: &mut Status, finding: &Finding, cluster: &Cluster) {
    (status.fix, status.mistakes) = Default::default();
    let Some(review) = &finding.review else { return };
    let policy = finding.policy(cluster);
    status.fix = review.fix.as_ref().map(|fix| fix.masked(|text| policy.redacted(text)).into());
    status.mistakes = review.mistakes.iter().map(|mistake| mistake.masked(|text| policy.redacted(text))).collect();
}

fn set_verdict(status: &mut Status, finding: &Finding) {
    let Finding { verdict, words, dependency, .. } = finding;
    status.confidence = verdict.confidence;
    status.summary = text::one_line(&words.summary, SUMMARY_BYTES);
    status.remedy = text::clip(&words.remedy, REMEDY_BYTES);
    let memory = finding.usage.as_ref().and_then(|usage| usage.memory.as_ref());
    status.memory = memory.map(|memory| memory.description().into());
    let details = verdict.evidence.iter().take(VERDICT_EVIDENCE_ITEMS);
    status.evidence = details
        .map(|(source, detail)| EvidenceItem {
            source: source.to_string(),
            detail: text::one_line(detail, DETAIL_BYTES),
        })
        .collect();

    // A run whose log was lost inherits its cause, and so its dependency.
    if let Some(endpoint) = dependency {
        let host = text::clip(&endpoint.host, HOST_BYTES);
        status.dependency = Some(Dependency { host, port: endpoint.port.map(Into::into) });
    } else if !verdict.is_inherited() {
        status.dependency = None;
    }
}
