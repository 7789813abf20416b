//! What the page shows at one moment. All of its text is sanitized.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use super::excerpt::Excerpt;
use crate::{
    api::{self, MistakeRecord, ObjectName, PodFailureDiagnosis, State},
    cluster::Kind,
    commands::{
        explain::{self, Scope, Way},
        output::{Answer, Coverage, Unready, order},
        snapshot::Snapshot,
        target::{Selection, Target},
    },
    diagnose::review,
    model::{ContainerKey, DiagnosisKey, Seconds, Time},
};

/// Each takes a pass over all pods.
const MOST_WAYS: usize = 100;
/// Without the operator, nothing in the cluster tells of a failure whose pods are gone.
const KEEPS_WHAT_IS_OVER: Seconds = 3600;
const MOST_NOTES: usize = 10;
const MOST_THAT_ARE_OVER: usize = 500;

#[derive(Clone, Default)]
pub struct Picture {
    pub state: PictureState,
    /// The most important first.
    pub diagnoses: Vec<Arc<PodFailureDiagnosis>>,
    /// Those that belong to no diagnosis.
    pub mistakes: Vec<Arc<MistakeRecord>>,
    /// By the object and field of each mistake.
    pub excerpts: HashMap<(ObjectName, String), Arc<Excerpt>>,
    /// Through each Service or route that has a mistake.
    pub ways: HashMap<ObjectName, Vec<Way>>,
    pub unready: Unready,
    /// What could not be seen.
    pub unknown: Vec<String>,
    /// The kinds whose changes do not come in.
    pub unwatched: BTreeSet<String>,
    /// Whether it has only what the operator has stored, and of that only what one person may read.
    pub is_stored: bool,
    pub coverage: Coverage,
    /// What was looked at, in words.
    pub scope: String,
    /// The flags that lead a command to this cluster, each after a space.
    pub cluster_flags: String,
    /// Since when and why it is no longer kept fresh.
    pub lost: Option<(Time, String)>,
    /// When each diagnosis that only this picture remembers was last found.
    vanished: HashMap<DiagnosisKey, Time>,
}

#[derive(Clone, Default, PartialEq)]
pub enum PictureState {
    #[default]
    Loading,
    Ready,
    Failed(String),
}

impl Picture {
    pub async fn of(answer: Answer, snapshot: &mut Snapshot) -> Self {
        let mut picture = Self {
            state: PictureState::Ready,
            unknown: answer.unknown(),
            coverage: answer.coverage,
            scope: crate::text::sanitize(&answer.scope),
            diagnoses: answer.diagnoses.into_iter().map(Arc::new).collect(),
            mistakes: answer.mistakes.into_iter().map(|it| Arc::new(it.mistake)).collect(),
            unready: answer.unready,
            ..Self::default()
        };
        let of_diagnoses = picture.diagnoses.iter().filter(|it| it.is_active()).flat_map(|it| &it.status.mistakes);
        for mistake in of_diagnoses.chain(picture.mistakes.iter().map(|it| &**it)) {
            let object = &mistake.object;
            picture
                .excerpts
                .extend(excerpt_of(mistake, snapshot).map(|it| ((object.clone(), mistake.field.clone()), it.into())));
            let is_on_a_way = Kind::of(&object.reference()).is_some_and(Kind::leads_requests);
            if is_on_a_way && picture.ways.len() < MOST_WAYS {
                picture.ways.insert(object.clone(), ways_through(mistake, snapshot).await);
            }
        }
        picture
    }

    pub fn diagnoses(&self) -> impl Iterator<Item = &PodFailureDiagnosis> + Clone {
        self.diagnoses.iter().map(|it| &**it)
    }

    /// Drops what lies in other namespaces. An object that has none has the empty one.
    pub fn keep_only(&mut self, is_chosen: impl Fn(&str) -> bool) {
        self.diagnoses.retain(|it| is_chosen(it.namespace()));
        self.mistakes.retain(|it| is_chosen(&it.object.namespace));
        self.excerpts.retain(|(object, _), _| is_chosen(&object.namespace));
        self.ways.retain(|object, _| is_chosen(&object.namespace));
        self.unready = self.unready.without(|namespace, _, _| !is_chosen(namespace));
    }

    /// Puts a newer picture of one namespace in the place of what it has of that.
    pub fn replace(&mut self, namespace: &str, mut newer: Self) {
        self.keep_only(|own| own != namespace);
        newer.keep_only(|own| own == namespace);
        self.diagnoses.extend(newer.diagnoses);
        self.mistakes.extend(newer.mistakes);
        self.excerpts.extend(newer.excerpts);
        self.ways.extend(newer.ways);
        self.unready.add(newer.unready);
        self.coverage = self.coverage.max(newer.coverage);
        let news: Vec<_> = newer.unknown.into_iter().filter(|note| !self.unknown.contains(note)).collect();
        self.unknown.extend(news.into_iter().take(MOST_NOTES.saturating_sub(self.unknown.len())));
    }

    /// Keeps, as resolved, the failures of an older picture that are no longer found, so that a repair shows.
    pub fn remember(&mut self, older: &Self, now: Time) {
        let remembered: HashSet<_> =
            older.diagnoses.iter().filter(|it| older.vanished.contains_key(&it.key())).map(Arc::as_ptr).collect();
        self.diagnoses.retain(|it| !remembered.contains(&Arc::as_ptr(it)));
        self.vanished.clear();
        let found: HashSet<DiagnosisKey> = self.diagnoses().map(PodFailureDiagnosis::key).collect();
        let failing: HashSet<ContainerKey> =
            self.diagnoses().filter(|it| it.is_active()).map(|it| it.container_key()).collect();
        for gone in older.diagnoses.iter().filter(|it| !found.contains(&it.key())) {
            let since = older.vanished.get(&gone.key()).copied();
            // A better diagnosis of the same container is no repair.
            let is_superseded = since.is_none() && failing.contains(&gone.container_key());
            let Some(since) = since.or(gone.is_active().then_some(now)).filter(|_| !is_superseded) else { continue };
            if now - since < KEEPS_WHAT_IS_OVER && self.vanished.len() < MOST_THAT_ARE_OVER {
                self.vanished.insert(gone.key(), since);
                self.diagnoses.push(if gone.is_active() { as_over(gone, now).into() } else { gone.clone() });
            }
        }
    }

    pub fn put_in_order(&mut self) {
        let in_order = order::arrange(self.diagnoses(), |_| true);
        let places: HashMap<_, _> = in_order.into_iter().map(std::ptr::from_ref).zip(0_usize..).collect();
        self.diagnoses.sort_by_key(|it| places.get(&Arc::as_ptr(it)).copied());
        self.mistakes.sort_by_cached_key(|it| (it.certainty != api::Certainty::Proven, it.object.namespace.clone()));
    }
}

fn as_over(diagnosis: &PodFailureDiagnosis, now: Time) -> PodFailureDiagnosis {
    let mut over = diagnosis.clone();
    (over.status.state, over.status.recovering_since) = (State::Resolved, api::stamp(now));
    over.status.conditions.clear();
    over
}

fn excerpt_of(mistake: &MistakeRecord, snapshot: &Snapshot) -> Option<Excerpt> {
    let field = mistake.written_field()?;
    let (namespace, object) = (mistake.object.namespace.as_str().into(), mistake.object.reference());
    let world = snapshot.world(&namespace);
    let (json, policy) = (world.json_at_hand(&object, "metadata")?, review::policy_of(&world, &object));
    Excerpt::of(&mistake.object, &json, field, |line| policy.redacted(line))
}

async fn ways_through(mistake: &MistakeRecord, snapshot: &mut Snapshot) -> Vec<Way> {
    let (namespace, target) = (Some(mistake.object.namespace.clone()), Some(Target::of(&mistake.object.reference())));
    let Ok(scope) = Scope::of(&Selection { namespace, target, selector: None }, snapshot).await else {
        return Vec::new();
    };
    let broken = (mistake.certainty == api::Certainty::Proven).then(|| mistake.object.key());
    explain::ways_to(&scope, snapshot.cluster(), &broken.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failing(causes: &[&str]) -> Picture {
        let diagnosis = |cause: &&str| {
            let mut diagnosis = PodFailureDiagnosis::default();
            (diagnosis.metadata.name, diagnosis.spec.cause) = (Some(cause.to_lowercase()), cause.to_string());
            Arc::new(diagnosis)
        };
        Picture { diagnoses: causes.iter().map(diagnosis).collect(), ..Picture::default() }
    }

    fn after(older: &Picture, causes: &[&str], now: Time) -> Picture {
        let mut newer = failing(causes);
        newer.remember(older, now);
        newer
    }

    fn states(picture: &Picture) -> Vec<(&str, State)> {
        picture.diagnoses().map(|it| (&*it.spec.cause, it.status.state)).collect()
    }

    #[test]
    fn a_failure_that_is_no_longer_found_is_over_for_an_hour_unless_it_comes_back() {
        let repaired = after(&failing(&["OOMKilled"]), &[], 100);
        assert_eq!(states(&repaired), [("OOMKilled", State::Resolved)]);
        let mut untouched = repaired.clone();
        untouched.remember(&repaired, 200);
        assert_eq!(states(&untouched), [("OOMKilled", State::Resolved)]);
        assert_eq!(states(&after(&untouched, &["OOMKilled"], 300)), [("OOMKilled", State::Active)]);
        assert_eq!(states(&after(&untouched, &[], 100 + KEEPS_WHAT_IS_OVER)), []);
    }

    #[test]
    fn a_better_diagnosis_is_not_shown_as_a_repair() {
        assert_eq!(
            states(&after(&failing(&["ApplicationError"]), &["ConfigError"], 100)),
            [("ConfigError", State::Active)]
        );
    }
}
