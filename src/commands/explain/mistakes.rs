//! Runs the checks on what has not failed: workloads, the logs of their ready pods, and the objects around them.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use super::{
    ready_logs::{self, AtWork},
    scope::Scope,
};
use crate::{
    api::{Certainty, MistakeRecord, PodFailureDiagnosis},
    cluster::{Cluster, Kind},
    commands::{output::Standalone, snapshot::Snapshot},
    diagnose::{
        classify::Failed,
        context::LastEdit,
        gather,
        review::{self, Others, Review},
        subject::Subject,
        symptoms::Symptoms,
        world::{Query, World},
    },
    model::{Name, ObjectKey, Pod, Reference, Seconds, Workload},
};

/// Each costs two requests.
const MOST_CUSTOM_OBJECTS: usize = 50;
/// An older edit is unlikely to be news.
const RECENT_EDIT: Seconds = 3600;
/// The check that only quotes a log, and names no line.
const ONLY_QUOTES: &str = "errors-repeat";

pub enum Checked {
    /// With its namespace, which is empty for a kind that has none.
    Object(Name, Reference),
    Workload(Workload),
    ReadyContainer(Box<AtWork>),
}

/// The mistakes that none of these diagnoses tells of, the surest first.
pub async fn beside(diagnoses: &[PodFailureDiagnosis], snapshot: &mut Snapshot, scope: &Scope) -> Vec<Standalone> {
    let active = || diagnoses.iter().filter(|diagnosis| diagnosis.is_active());
    let failing: HashSet<_> = active().filter(|it| it.is_failing()).map(|it| it.workload_key()).collect();
    let reviewed: HashSet<_> =
        active().filter(|it| !it.status.mistakes.is_empty()).map(|it| it.workload_key()).collect();

    let of_its_own = if scope.is_by_name() { Others::All } else { Others::Proven };
    let mut all = objects(snapshot, scope, of_its_own);
    let workloads =
        workloads(snapshot.cluster(), &scope.pods, &scope.owners).filter(|it| !reviewed.contains(&it.key()));
    all.extend(workloads.map(|workload| (Checked::Workload(workload), of_its_own)));
    let at_work = ready_logs::read(snapshot, scope, &failing).await;
    all.extend(at_work.into_iter().map(|it| (Checked::ReadyContainer(it.into()), Others::Proven)));

    let mut found = review(snapshot, &all).await;
    keep_those_in_scope(&mut found, snapshot, scope);
    let told: HashSet<_> = active().flat_map(|it| &it.status.mistakes).map(|it| (&it.check, &it.object)).collect();
    found.retain(|Standalone { mistake, has_a_symptom, .. }| {
        // The caller of a server that fails is only its victim.
        let is_of_a_victim = *has_a_symptom && failing.contains(&mistake.object.key()) && !scope.is_by_name();
        !is_of_a_victim && !told.contains(&(&mistake.check, &mistake.object))
    });
    found.sort_by_key(|it| {
        (it.mistake.certainty != Certainty::Proven, it.mistake.check == ONLY_QUOTES, it.has_a_symptom)
    });
    // Several workloads may lead to the same line, each with an error of its own.
    let (mut lines, mut seen) = (HashSet::new(), HashSet::new());
    found.retain(|Standalone { mistake, has_a_symptom, .. }| {
        let line = (mistake.object.clone(), mistake.field.clone());
        (lines.insert(line.clone()) || !has_a_symptom) && seen.insert((line, mistake.message.clone()))
    });
    found
}

/// All of the namespace, since only an object's mistake shows whom it concerns.
fn objects(snapshot: &mut Snapshot, scope: &Scope, of_its_own: Others) -> Vec<(Checked, Others)> {
    let is_covered = |(namespace, _): &(Name, Reference)| namespace.is_empty() || scope.asked().covers(namespace);
    let mut custom: Vec<_> =
        snapshot.objects().custom_with_a_warning().filter(|it| scope.is_whole() && is_covered(it)).collect();
    custom.sort();
    if custom.len() > MOST_CUSTOM_OBJECTS && snapshot.supplier.is_complete() {
        let left_out = custom.split_off(MOST_CUSTOM_OBJECTS).len();
        snapshot.pipeline.unread.insert(format!("{left_out} more custom objects with a Warning"));
    }
    let mut all: Vec<_> =
        snapshot.objects().checked().filter(is_covered).chain(custom).chain(scope.named.clone()).collect();
    all.sort();
    all.dedup();
    for (namespace, object) in scope.named.iter().filter(|(_, it)| it.kind == "Service" && scope.is_by_name()) {
        if snapshot.cluster().services.get(namespace, &object.name).is_some_and(|it| it.selector.is_empty()) {
            snapshot
                .notes
                .add(format!("Service {} has no selector, so no pods are known to be behind it", object.name));
        }
    }
    let others = |it: &(Name, Reference)| {
        if of_its_own == Others::All && scope.named.contains(it) { Others::All } else { Others::Proven }
    };
    all.into_iter()
        .map(|it| (others(&it), it))
        .map(|(others, (namespace, object))| (Checked::Object(namespace, object), others))
        .collect()
}

fn keep_those_in_scope(found: &mut Vec<Standalone>, snapshot: &Snapshot, scope: &Scope) {
    let mut related = if scope.is_whole() { HashSet::new() } else { scope.related(snapshot.cluster()) };
    let own_namespace = scope.asked().namespace.as_deref().filter(|_| scope.is_whole());
    related.extend(own_namespace.map(ObjectKey::of_namespace));
    let is_about_a_node = scope.asked().target.as_ref().is_some_and(|target| target.kind == "Node");
    found.retain(|Standalone { mistake, concerns, has_a_symptom, .. }| match concerns {
        // The errors of a saved log may be long over, so the objects must show the mistake too.
        _ if *has_a_symptom && !snapshot.supplier.is_complete() && !scope.is_by_name() => {
            mistake.certainty == Certainty::Proven || matches!(&*mistake.object.kind, "Service" | "NetworkPolicy")
        }
        None => true,
        Some(_) if scope.is_whole() && (own_namespace.is_none() || !mistake.object.namespace.is_empty()) => true,
        // Of what is around a node's pods, only a budget bears on the node.
        Some(_) if is_about_a_node && Kind::of(&mistake.object.reference()) != Some(Kind::PodDisruptionBudget) => false,
        Some(concerns) => concerns.iter().any(|key| related.contains(key)),
    });
}

/// Those that have pods, or are meant to start some.
fn workloads(cluster: &Cluster, pods: &[Arc<Pod>], owners: &[ObjectKey]) -> impl Iterator<Item = Workload> {
    let running = pods.iter().filter(|pod| !pod.is_finished() && pod.deletion().is_none());
    let starting = owners.iter().filter_map(|&key| cluster.owner(key)).filter(|owner| match &*owner.this.kind {
        "CronJob" => !owner.suspended,
        _ => owner.this.rolls_out() && owner.rollout.wanted > 0,
    });
    let all = running.map(|pod| gather::workload_of_pod(cluster, pod));
    let all = all.chain(starting.map(|owner| gather::workload_of_owner(cluster, owner)));
    all.map(|it| ((it.namespace.clone(), it.name.clone()), it)).collect::<BTreeMap<_, _>>().into_values()
}

/// Fetches what the checks ask for, until they ask for nothing new.
pub async fn review(snapshot: &mut Snapshot, all: &[(Checked, Others)]) -> Vec<Standalone> {
    let (mut open, mut found): (Vec<_>, BTreeMap<_, _>) = (all.iter().enumerate().collect(), BTreeMap::new());
    while !open.is_empty() {
        let mut wanted = HashSet::new();
        open.retain(|&(position, (checked, others))| {
            let (mistakes, missed) = checked.review(snapshot, *others);
            let objects = snapshot.objects();
            if let Checked::Workload(workload) = checked {
                objects.forget_the_parsed_spec(workload, None);
            }
            // A request for each workload of a namespace would take longer than listing its pods.
            let may_fetch = *others != Others::Proven || !matches!(checked, Checked::Workload(_));
            let (queries, unread): (Vec<_>, Vec<_>) =
                missed.into_iter().partition(|it| may_fetch && !objects.was_asked(it));
            snapshot.pipeline.unread.extend(unread.iter().map(Query::to_string));
            found.insert(position, mistakes);
            let is_open = !queries.is_empty();
            wanted.extend(queries);
            is_open
        });
        for (query, reply) in snapshot.reply_to(wanted).await {
            snapshot.objects().take_in(query, reply);
        }
    }
    found.into_values().flatten().collect()
}

impl Checked {
    pub fn key(&self) -> ObjectKey {
        match self {
            Self::Object(namespace, object) => object.key(namespace),
            Self::Workload(workload) => workload.key(),
            Self::ReadyContainer(it) => it.workload.key(),
        }
    }

    fn review(&self, snapshot: &Snapshot, others: Others) -> (Vec<Standalone>, Vec<Query>) {
        let (cluster, none) = (snapshot.cluster(), Symptoms::default());
        let (workload, pod, container, symptoms) = match self {
            Self::Object(namespace, object) => {
                let world = snapshot.world(namespace);
                let review = Review::of_object(&world, object, others);
                let mask = |text: &str| review::policy_of(&world, object).redacted(text);
                return (standalone(review, &world, Some(object.key(namespace)), mask), world.missed());
            }
            Self::Workload(workload) => {
                let is_deployed = others != Others::BeforeADeploy;
                (
                    workload,
                    cluster.pod_by_key(workload.object.key(&workload.namespace)).filter(|_| is_deployed),
                    None,
                    &none,
                )
            }
            Self::ReadyContainer(it) => (&it.workload, Some(&it.pod), it.pod.container(&it.container), &it.symptoms),
        };
        let world = snapshot.world(&workload.namespace);
        let failed = Failed { workload, pod: pod.map(|pod| &**pod), container, run: None, usage: None };
        let subject = Subject::new(&world, failed, symptoms, None);
        let (review, policy) = (Review::of_workload(&subject, others), subject.policy());
        (standalone(review, &world, None, |text| policy.redacted(text)), world.missed())
    }
}

/// `checked` is the object that was checked by itself, if one was.
fn standalone(
    review: Review,
    world: &World,
    checked: Option<ObjectKey>,
    mask: impl Fn(&str) -> String,
) -> Vec<Standalone> {
    let Review { mistakes, concerns, fix, mut patch, .. } = review;
    let of_one = |(mut mistake, concerns): (MistakeRecord, Vec<ObjectKey>)| {
        let edit = world.json_at_hand(&mistake.object.reference(), "managedFields").and_then(|it| LastEdit::of(&it));
        if let Some(edit) = edit.filter(|it| world.now - it.time <= RECENT_EDIT && !it.is_its_creation) {
            mistake.message += &format!(" {} was {}.", mistake.object.reference(), edit.in_words(world.now));
        }
        Standalone {
            patch: patch.take_if(|_| mistake.fix == fix),
            has_a_symptom: mistake.explains_failure,
            concerns: checked.map(|own| [own, mistake.object.key()].into_iter().chain(concerns).collect()),
            mistake: MistakeRecord { explains_failure: false, ..mistake.masked(&mask) },
        }
    };
    mistakes.into_iter().zip(concerns).map(of_one).collect()
}
