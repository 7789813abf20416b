//! Which failures a diagnosis has counted. It is stored with the count, so the two cannot disagree.

use std::fmt;

use crate::{
    api::{self, LEDGER_ITEMS, PodFailureDiagnosis, Status},
    model::{ContainerId, Run, Seconds, Time, Uid},
};

/// How long a line outlives its pod, for a standby that has yet to hear of the count.
const KEEP_WITHOUT_POD: Seconds = 600;
/// What an owner did is not tied to a pod, and its Job may stay for ever.
const KEEP_FOR_OWNER: Seconds = 7 * 86_400;
/// Containers that one blow ends do not all end in the same second.
const SAME_EPISODE: Seconds = 60;

/// Tells one failure of a pod or owner from its others. The ledger keeps only the last, which covers those before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FailureId {
    Run {
        number: u32,
        finished: Time,
        id: ContainerId,
    },
    /// Something that befell the whole pod, or a state that lasts, since this time. For an owner the time is 0.
    Episode(Time),
}

impl FailureId {
    pub fn of_run(run: &Run) -> Self {
        Self::Run { number: run.number, finished: run.finished.unwrap_or_default(), id: run.id.unwrap_or_default() }
    }

    /// Whether a ledger that has got this far has counted the other. Either a higher number or a later end makes a
    /// run new, since a runtime can lose count and a clock can go back.
    pub fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Run { number, finished, id }, Self::Run { number: its_number, finished: its_end, id: its_id }) => {
                let is_same_container = id == its_id && id != ContainerId::default();
                is_same_container || its_number <= number && its_end <= finished
            }
            (Self::Episode(since), Self::Episode(its_time)) => its_time <= since + SAME_EPISODE,
            _ => false,
        }
    }

    pub fn run_number(self) -> Option<u32> {
        if let Self::Run { number, .. } = self { Some(number) } else { None }
    }

    fn time(self) -> Time {
        match self {
            Self::Run { finished, .. } => finished,
            Self::Episode(since) => since,
        }
    }

    fn kind(self) -> FailureKind {
        match self {
            Self::Run { .. } => FailureKind::Run,
            Self::Episode(_) => FailureKind::Episode,
        }
    }
}

/// A pod has one line for each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum FailureKind {
    Episode,
    Run,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    /// Sorted by object and kind. Most ledgers have one, for which a map would take ten times the memory.
    lines: Vec<LedgerLine>,
    /// Lines that this version cannot read, kept for the one that wrote them.
    foreign: Vec<String>,
    /// Failures up to this time count as counted, because their lines were dropped. 0 if none were.
    floor: Time,
}

impl Ledger {
    pub fn of(status: &Status) -> Self {
        let lines = Vec::with_capacity(status.ledger.len());
        let mut ledger = Self { lines, foreign: Vec::new(), floor: api::unstamp(status.ledger_floor) };
        for text in &status.ledger {
            match LedgerLine::parse(text) {
                Some(line) => ledger.insert(line.object, line.failure, line.at),
                None => ledger.foreign.push(text.clone()),
            }
        }
        ledger
    }

    pub fn insert(&mut self, object: Uid, mut failure: FailureId, at: Time) {
        // After a clock has gone back, the run before still shows in the pod with the later end.
        if let FailureId::Run { finished, .. } = &mut failure
            && let Some(before) = self.last_run(object)
        {
            *finished = before.time().max(*finished);
        }
        let line = LedgerLine { object, at, failure };
        match self.place_of(object, failure.kind()) {
            Ok(index) => self.lines[index] = line,
            Err(index) => self.lines.insert(index, line),
        }
    }

    fn place_of(&self, object: Uid, kind: FailureKind) -> Result<usize, usize> {
        self.lines.binary_search_by_key(&(object, kind), |line| (line.object, line.failure.kind()))
    }

    fn line(&self, object: Uid, kind: FailureKind) -> Option<&LedgerLine> {
        self.lines.get(self.place_of(object, kind).ok()?)
    }

    pub fn last_run(&self, pod: Uid) -> Option<FailureId> {
        self.line(pod, FailureKind::Run).map(|line| line.failure)
    }

    pub fn has_counted(&self, object: Uid, failure: FailureId) -> bool {
        match self.line(object, failure.kind()) {
            Some(line) => line.failure.covers(failure),
            None => self.floor > 0 && failure.time() <= self.floor,
        }
    }

    /// Whether any failure of this pod or owner has been counted of late.
    pub fn knows(&self, object: Uid) -> bool {
        [FailureKind::Episode, FailureKind::Run].into_iter().any(|kind| self.line(object, kind).is_some())
    }

    /// The last counted failures, each with its pod or owner.
    pub fn failures(&self) -> impl Iterator<Item = (Uid, FailureId)> {
        self.lines.iter().map(|line| (line.object, line.failure))
    }

    /// The pod or owner of each line.
    pub fn objects(&self) -> impl Iterator<Item = Uid> {
        self.lines.iter().map(|line| line.object)
    }

    /// Writes itself into the status, without the lines of pods that are long gone.
    pub fn store(self, status: &mut Status, pod_exists: impl Fn(Uid) -> bool, now: Time) {
        let is_needed = |line: &LedgerLine| now - line.at < line.kept_for() || pod_exists(line.object);
        let mut lines: Vec<LedgerLine> = self.lines.into_iter().filter(is_needed).collect();
        lines.sort_by_key(|line| line.at);

        let room = LEDGER_ITEMS.saturating_sub(self.foreign.len());
        let (dropped, kept) = lines.split_at(lines.len().saturating_sub(room));
        // A pod that still exists would be counted again without its line.
        if let Some(newest_dropped) = dropped.iter().rfind(|line| pod_exists(line.object)) {
            status.approximate = true;
            status.ledger_floor = api::stamp(newest_dropped.at.max(self.floor));
        }
        status.ledger = self.foreign.into_iter().chain(kept.iter().map(LedgerLine::to_string)).collect();
    }
}

/// The pods whose failures the diagnosis has counted of late.
pub fn counted_pods(diagnosis: &PodFailureDiagnosis) -> impl Iterator<Item = Uid> {
    Ledger::of(&diagnosis.status).lines.into_iter().map(|line| line.object)
}

/// Stored as `OBJECT AT run NUMBER FINISHED ID` or `OBJECT AT episode SINCE`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct LedgerLine {
    /// The pod or owner that failed.
    object: Uid,
    /// When it failed, by our clock.
    at: Time,
    failure: FailureId,
}

impl LedgerLine {
    fn parse(text: &str) -> Option<Self> {
        let words: Vec<_> = text.split(' ').collect();
        let [object, at, rest @ ..] = &words[..] else { return None };
        let failure = match rest {
            ["run", number, finished, id] => {
                FailureId::Run { number: number.parse().ok()?, finished: parse_time(finished)?, id: id.parse().ok()? }
            }
            ["episode", since] => FailureId::Episode(parse_time(since)?),
            _ => return None,
        };
        Some(Self { object: object.parse().ok()?, at: parse_time(at)?, failure })
    }

    /// How long it is kept when there is no such pod.
    fn kept_for(&self) -> Seconds {
        if self.failure == FailureId::Episode(0) { KEEP_FOR_OWNER } else { KEEP_WITHOUT_POD }
    }
}

impl fmt::Display for LedgerLine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { object, at, failure } = self;
        match failure {
            FailureId::Run { number, finished, id } => write!(formatter, "{object} {at} run {number} {finished} {id}"),
            FailureId::Episode(since) => write!(formatter, "{object} {at} episode {since}"),
        }
    }
}

/// Anybody may have edited the line, so a time is refused if arithmetic on it could overflow.
fn parse_time(word: &str) -> Option<Time> {
    let time: u64 = word.parse().ok()?;
    (time < 1 << 40).then_some(time as Time)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(number: u32, finished: Time, id: &str) -> FailureId {
        FailureId::Run { number, finished, id: ContainerId::of(id) }
    }

    #[test]
    fn a_run_is_new_if_its_number_or_its_end_is() {
        let counted = run(5, 1000, "a");
        assert!(counted.covers(run(4, 900, "b")));
        assert!(counted.covers(run(6, 1000, "a")), "the same container under another number");
        assert!(!counted.covers(run(0, 1100, "c")), "the runtime lost count");
        assert!(!counted.covers(run(6, 500, "d")), "the clock went back");
    }

    #[test]
    fn both_runs_stay_counted_when_the_clock_goes_back_between_them() {
        let pod = Uid::of("pod");
        let mut ledger = Ledger::default();
        let runs = [run(5, 1000, "a"), run(6, 500, "b")];
        runs.iter().for_each(|&failure| ledger.insert(pod, failure, 400));
        assert!(runs.iter().all(|&failure| ledger.has_counted(pod, failure)));
        assert!(!ledger.has_counted(pod, run(7, 510, "c")));
    }

    #[test]
    fn it_survives_storage_and_keeps_lines_that_it_cannot_read() {
        let pod = Uid::of("pod");
        let mut status = Status { ledger: vec!["from the future".into()], ..Default::default() };
        let mut ledger = Ledger::of(&status);
        ledger.insert(pod, run(5, 1000, "a"), 1000);
        ledger.insert(Uid::of("gone"), run(1, 10, "b"), 10);
        ledger.store(&mut status, |id| id == pod, 9000);
        assert_eq!(status.ledger.len(), 2);
        assert_eq!(status.ledger[0], "from the future");
        assert!(Ledger::of(&status).has_counted(pod, run(5, 1000, "a")) && !status.approximate);
    }

    #[test]
    fn past_its_bound_it_says_so_and_never_counts_twice() {
        let mut ledger = Ledger::default();
        let mut status = Status::default();
        let pods = (1..=LEDGER_ITEMS as i64 + 10).map(|n| (Uid::of(&n.to_string()), run(0, n, "x"), n));
        pods.clone().for_each(|(pod, failure, at)| ledger.insert(pod, failure, at));
        ledger.store(&mut status, |_| true, 0);
        let stored = Ledger::of(&status);
        assert!(status.approximate && status.ledger.len() == LEDGER_ITEMS);
        assert!(pods.into_iter().all(|(pod, failure, _)| stored.has_counted(pod, failure)));
    }
}
