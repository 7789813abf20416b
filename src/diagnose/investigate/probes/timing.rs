//! A probe that asks too soon, or waits too briefly for its answer.

use serde_json::{Value, json};

use super::{failures, field, had_its_turn, others};
use crate::diagnose::{
    classify::ProbeKind,
    investigate::{Mistake, Scene, fix::Proposal},
    logs,
};

/// How long a startup probe that a fix adds waits, in seconds.
const START_ALLOWED: i64 = 300;
/// An answer that takes longer than this many seconds is a stall, which a probe should catch.
const SLOWEST_ANSWER: f64 = 10.0;

/// The port is the right one, and nothing listened on it before the kill.
pub(super) fn slow_start(scene: &Scene, container: &Value, kind: ProbeKind, port: u16) -> Option<Mistake> {
    if let Some(error) = logs::ongoing_trouble(scene.log) {
        let finding = format!("It was not yet listening: by its own account, {}.", error.summary());
        return Some(Mistake::new(finding, error.remedy(logs::Process::Running)));
    }
    let has_more_time = kind != ProbeKind::Liveness || container.get("startupProbe").is_some();
    if has_more_time || logs::fatal_error(scene.log).is_some() {
        return None;
    }
    let remedy = format!("Add a startupProbe that asks the same and allows {} minutes.", START_ALLOWED / 60);
    let proposal = Proposal::estimate(&remedy)
        .adds("startupProbe:")
        .adds("  # the handler of the livenessProbe")
        .adds("  periodSeconds: 5")
        .adds(format!("  failureThreshold: {}", START_ALLOWED / 5));
    let fix = scene.fix_container(proposal, |container| {
        let mut probe = container.get("livenessProbe")?.as_object()?.clone();
        probe.extend([("periodSeconds".into(), json!(5)), ("failureThreshold".into(), json!(START_ALLOWED / 5))]);
        container.as_object_mut()?.entry("startupProbe").or_insert(probe.into());
        Some(())
    });
    let finding = format!("Port {port} is its own, so it was most likely still starting.");
    // The verdict's remedy has the probe to paste.
    Some(Mistake::note(finding).with_fix(fix))
}

/// A hung program times out too, so a longer wait is offered only where something shows that an answer comes.
pub(super) fn short_time_out(scene: &Scene, kind: ProbeKind) -> Option<Mistake> {
    if !times_out(scene, kind) {
        return None;
    }
    let container = scene.container()?;
    let probe = container.get(field(kind))?;
    let (finding, longer) = answered_in_the_log(scene, probe)
        .or_else(|| passes_with_more_time(scene, container, kind))
        .or_else(|| shortened_by_the_rollout(scene, kind))
        .filter(|(_, longer)| *longer > time_out(probe))?;
    let remedy = format!("Raise the timeoutSeconds of the {} to {longer}.", field(kind));
    let proposal = Proposal::estimate(&remedy).under(format!("{}:", field(kind)));
    let fix = scene.fix_container(proposal.changes("timeoutSeconds", time_out(probe), longer), |container| {
        container.get_mut(field(kind))?.as_object_mut()?.insert("timeoutSeconds".into(), json!(longer));
        Some(())
    });
    Some(Mistake::new(finding, remedy).with_fix(fix))
}

fn times_out(scene: &Scene, kind: ProbeKind) -> bool {
    let says_so = |message: &str| message.contains("deadline exceeded") || message.contains("timed out");
    failures(scene, kind).iter().any(|event| says_so(&event.message))
}

fn time_out(probe: &Value) -> i64 {
    probe["timeoutSeconds"].as_i64().unwrap_or(1)
}

/// An access log, such as "GET /healthz 200 2.4s".
fn answered_in_the_log(scene: &Scene, probe: &Value) -> Option<(String, i64)> {
    let path = probe["httpGet"]["path"].as_str()?;
    let mut slowest: f64 = 0.0;
    for line in scene.log.lines().map(|line| line.replace(" ms", "ms")) {
        let words: Vec<_> = line.split([' ', '"', '=', ',', '(', ')', '|']).collect();
        if words.contains(&path) && words.contains(&"200") {
            slowest = words.into_iter().filter_map(seconds).fold(slowest, f64::max);
        }
    }
    let is_only_slow = (time_out(probe) as f64..=SLOWEST_ANSWER).contains(&slowest);
    let finding = format!("Its log shows that {path} is answered, in up to {slowest:.1}s.");
    is_only_slow.then_some((finding, (2.0 * slowest).ceil() as i64))
}

fn seconds(word: &str) -> Option<f64> {
    match word.strip_suffix("ms") {
        Some(number) => Some(number.parse::<f64>().ok()? / 1000.0),
        None => word.strip_suffix('s')?.parse().ok(),
    }
}

fn passes_with_more_time(scene: &Scene, container: &Value, kind: ProbeKind) -> Option<(String, i64)> {
    let own = &container[field(kind)];
    let asks_the_same =
        |probe: &Value| ["httpGet", "grpc", "exec"].iter().all(|handler| probe[handler] == own[handler]);
    // A startup probe stops once it has passed, and until then the others are not tried.
    let (other, probe) = others(container, kind).find(|(other, probe)| {
        let runs_beside_it = ![kind, *other].contains(&ProbeKind::Startup) && had_its_turn(scene, probe);
        runs_beside_it && asks_the_same(probe) && time_out(probe) > time_out(own) && !times_out(scene, *other)
    })?;
    let longer = time_out(probe);
    Some((format!("Its {other} probe asks the same, waits {longer}s, and does not time out."), longer))
}

fn shortened_by_the_rollout(scene: &Scene, kind: ProbeKind) -> Option<(String, i64)> {
    let rollout = scene.since_it_ran_well()?;
    let before = time_out(rollout.container(scene.name())?.0.get(field(kind))?);
    Some((format!("In revision {} it waited {before}s.", rollout.from.number), before))
}
